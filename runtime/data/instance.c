/* Loading, step by step: the sources, the inputs, the model's own checks, and its shapes. */
#include "data/loader.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
  bsm_instance *instance;
  const bsm_sources *sources;
  const bsm_instance *parent; /* with `state`, instead of sources */
  const State *state;
  bsm_int rows, stride; /* for a sample of the parent's rows */
} Request;

static void *field_of(Data *data, bsm_field field)
{
  return (char *)data + field - 1;
}

static void store_inputs(bsm_instance *instance)
{
  const bsm_model *model = instance->model;
  instance->data = bsm_allocate_bytes(instance->context, 1, (size_t)model->data_size);
  for (bsm_int i = 0; i < model->input_count; i++) {
    const bsm_input *input = &model->inputs[i];
    const double *values = instance->inputs[i].values;
    if (!input->field)
      continue;
    void *field = field_of(instance->data, input->field);
    if (input->rank > 0)
      *(const double **)field = values;
    else if (input->type == BSM_SIZE)
      *(bsm_int *)field = (bsm_int)*values;
    else
      *(double *)field = *values;
  }
}

static bsm_extent find_extent(const bsm_instance *instance, const bsm_axis *axis)
{
  const bsm_int lo = *(bsm_int *)field_of(instance->data, axis->lo);
  const bsm_int hi = *(bsm_int *)field_of(instance->data, axis->hi);
  bsm_extent extent = {lo, hi >= lo ? hi - lo + 1 : 0, NULL};
  const bsm_loaded *set = axis->label_set >= 0 ? &instance->inputs[axis->label_set] : NULL;
  if (set && set->labels && lo >= 1 && (double)hi <= set->values[0] && extent.extent > 0)
    extent.labels = set->labels + lo - 1;
  return extent;
}

static bsm_shape find_shape(const bsm_instance *instance, const bsm_variable *variable)
{
  bsm_shape shape = {.rank = variable->rank};
  if (shape.rank > BSM_MAX_RANK)
    bsm_fail(instance->context, "'%s' has more than %d dimensions", variable->name, BSM_MAX_RANK);
  double count = 1;
  for (bsm_int axis = 0; axis < shape.rank; axis++) {
    shape.axes[axis] = find_extent(instance, &variable->axes[axis]);
    count *= (double)shape.axes[axis].extent;
  }
  if (count > 0x1p40)
    bsm_fail(instance->context, "'%s' has %.0f elements, which is too many", variable->name, count);
  shape.count = (bsm_int)count;
  shape.defined = bsm_field_values(instance->data, variable->defined, variable->rank);
  return shape;
}

const double *bsm_recorded(const bsm_instance *instance, bsm_int variable)
{
  const bsm_variable *v = &instance->model->variables[variable];
  return bsm_field_values(instance->data, v->recorded, v->rank);
}

/* For --prior-only. The input keeps its values, to be saved with the run; Data gets a copy. */
static void leave_out(bsm_instance *instance, bsm_int variable, const bsm_shape *shape)
{
  const bsm_variable *v = &instance->model->variables[variable];
  const double *recorded = bsm_recorded(instance, variable);
  void *field = field_of(instance->data, v->recorded);
  double *values = v->rank > 0 ? bsm_allocate(instance->context, (double)shape->count) : field;
  for (bsm_int e = 0; e < shape->count; e++)
    values[e] = bsm_element_exists(shape, e) ? NAN : recorded[e];
  if (v->rank > 0)
    *(double **)field = values;
}

static void count_gaps(bsm_instance *instance, bsm_int variable, bsm_shape *shape)
{
  const double *recorded = bsm_recorded(instance, variable);
  bsm_int gaps = 0;
  for (bsm_int e = 0; e < shape->count; e++)
    gaps += isnan(recorded[e]) && bsm_element_exists(shape, e);
  shape->gaps = gaps;
  if (gaps > 0) {
    instance->has_gaps = true;
    instance->complete = instance->complete && !instance->model->variables[variable].imputed;
  }
}

static bsm_shape *prepare(bsm_instance *instance)
{
  const bsm_model *model = instance->model;
  store_inputs(instance);
  if (model->prior_only)
    *bsm_field_values(instance->data, model->prior_only, 0) = instance->prior_only;
  if (model->prepare)
    model->prepare(instance->data, instance->context);
  bsm_shape *shapes = BSM_NEW(instance->context, bsm_shape, (size_t)model->variable_count);
  instance->shapes = shapes;
  instance->complete = !(instance->prior_only && model->prior_only);
  for (bsm_int v = 0; v < model->variable_count; v++) {
    shapes[v] = find_shape(instance, &model->variables[v]);
    if (!model->variables[v].recorded)
      continue;
    if (instance->prior_only)
      leave_out(instance, v, &shapes[v]);
    count_gaps(instance, v, &shapes[v]);
  }
  return shapes;
}

/* `to` and `from` are the two instances' Data, or a State of each. */
static void copy_summaries(const bsm_instance *instance, void *to, const bsm_instance *fitted,
                           const void *from, bool in_state)
{
  for (bsm_int i = 0; i < instance->model->fitted_count; i++) {
    const bsm_fitted *summary = &instance->model->fitted[i];
    if ((summary->in_state != 0) != in_state)
      continue;
    const bool array = summary->count != 0;
    const bsm_int old = array ? *(bsm_int *)field_of(fitted->data, summary->count) : 1;
    const bsm_int now = array ? *(bsm_int *)field_of(instance->data, summary->count) : 1;
    memcpy(bsm_field_values(to, summary->values, array),
           bsm_field_values(from, summary->values, array),
           (size_t)(old < now ? old : now) * sizeof(double));
  }
}

static void keep_fitted(bsm_instance *instance, const bsm_instance *fitted)
{
  copy_summaries(instance, instance->data, fitted, fitted->data, false);
}

void bsm_state_keep_fitted(const bsm_instance *instance, State *state, const bsm_instance *fitted,
                           State *draw)
{
  instance->model->summarise(fitted->data, draw);
  copy_summaries(instance, state, fitted, draw, true);
  *bsm_field_values(state, instance->model->use_fitted, 0) = 1;
}

static void precompute(bsm_instance *instance)
{
  const bsm_model *model = instance->model;
  if (model->precompute)
    model->precompute(instance->data, instance->context);
  if (model->precompute_complete && instance->complete)
    model->precompute_complete(instance->data, instance->context);
}

static void load(bsm_context *context, void *argument)
{
  const Request *request = argument;
  bsm_instance *instance = request->instance;
  const bsm_sources *sources = request->sources;
  const bsm_model *model = instance->model;
  bsm_loader loader = {context, model, sources, sources->outcomes_optional || sources->prior_only,
                       .bindings = BSM_NEW(context, bsm_binding, (size_t)model->input_count)};
  for (bsm_int i = 0; i < model->input_count; i++)
    loader.bindings[i].found = BSM_NEW(context, bsm_found, sources->files.count + 1);
  bsm_read_sources(&loader);
  bsm_check_names(&loader);
  bsm_loaded *inputs = bsm_bind_inputs(&loader);
  instance->inputs = inputs;
  instance->share = sources->share;
  if (instance->share)
    bsm_take_share(instance, inputs);
  instance->warning = loader.warning;
  instance->prior_only = sources->prior_only;
  bsm_shape *shapes = prepare(instance);
  if (instance->share && !instance->complete)
    bsm_fail(context, "--shard cannot impute missing values that the model reads; fill them in, or "
                      "leave out their rows");
  if (sources->fitted)
    keep_fitted(instance, sources->fitted);
  bsm_read_held(instance, shapes, sources);
  for (bsm_int v = 0; v < model->variable_count; v++)
    instance->holds = instance->holds || shapes[v].held > 0;
  precompute(instance);
}

const double *bsm_outcome(const bsm_instance *instance, bsm_int input, const State *simulated)
{
  const bsm_model *model = instance->model;
  for (bsm_int v = 0; simulated && v < model->variable_count; v++)
    if (model->variables[v].recorded && model->variables[v].recorded == model->inputs[input].field)
      return bsm_state_values(instance, simulated, v);
  return instance->inputs[input].values;
}

static void load_outcomes(bsm_context *context, void *argument)
{
  const Request *request = argument;
  bsm_instance *instance = request->instance;
  const bsm_instance *parent = request->parent;
  const bsm_model *model = instance->model;
  bsm_loaded *inputs = BSM_NEW(context, bsm_loaded, (size_t)model->input_count);
  for (bsm_int i = 0; i < model->input_count; i++) {
    inputs[i] = parent->inputs[i];
    const double *values = bsm_outcome(parent, i, request->state);
    if (values == inputs[i].values)
      continue;
    inputs[i].values = memcpy(bsm_allocate(context, (double)inputs[i].count), values,
                              (size_t)inputs[i].count * sizeof *values);
    inputs[i].entry = NULL;
  }
  instance->inputs = inputs;
  instance->prior_only = !request->state;
  bsm_shape *shapes = prepare(instance);
  for (bsm_int v = 0; v < model->variable_count; v++) {
    if (shapes[v].count != parent->shapes[v].count)
      bsm_fail(context, "the size of '%s' depends on the simulated values",
               model->variables[v].name);
    shapes[v].fixed = parent->shapes[v].fixed;
    shapes[v].held = parent->shapes[v].held;
  }
  instance->holds = parent->holds;
  precompute(instance);
}

/* The place within each stride follows the golden ratio, so that it keeps step with no period. */
static void sample_input(bsm_context *context, bsm_loaded *loaded, bsm_int stride)
{
  const bsm_int width = loaded->count / loaded->extents[0], count = loaded->extents[0] / stride;
  double *values = bsm_allocate(context, (double)(count * width));
  for (bsm_int k = 0; k < count; k++) {
    const bsm_int row = k * stride + (bsm_int)(fmod(0.6180339887 * (double)k, 1) * (double)stride);
    memcpy(values + k * width, loaded->values + row * width, (size_t)width * sizeof *values);
  }
  loaded->values = values;
  loaded->extents[0] = count;
  loaded->count = count * width;
  loaded->entry = NULL;
}

static void load_sample(bsm_context *context, void *argument)
{
  const Request *request = argument;
  bsm_instance *instance = request->instance;
  const bsm_model *model = instance->model;
  bsm_loaded *inputs = BSM_NEW(context, bsm_loaded, (size_t)model->input_count);
  for (bsm_int i = 0; i < model->input_count; i++) {
    inputs[i] = request->parent->inputs[i];
    for (bsm_int axis = 0; axis < model->inputs[i].rank; axis++) {
      if (model->inputs[i].dimensions[axis].input != request->rows)
        continue;
      if (axis > 0)
        bsm_fail(context, "the rows of '%s' are not its first axis", model->inputs[i].name);
      sample_input(context, &inputs[i], request->stride);
    }
  }
  double *count = BSM_NEW(context, double, 1);
  *count = floor(inputs[request->rows].values[0] / (double)request->stride);
  inputs[request->rows].values = count;
  instance->inputs = inputs;
  prepare(instance);
  keep_fitted(instance, request->parent);
  precompute(instance);
}

static bsm_instance *create(const bsm_model *model, bsm_job *job, Request request, bsm_error *error)
{
  bsm_instance *instance = calloc(1, sizeof *instance);
  bsm_context *context = instance ? bsm_context_new(instance) : NULL;
  if (!context) {
    free(instance);
    bsm_error_add(error, "not enough memory");
    return NULL;
  }
  *instance = (bsm_instance){.model = model, .context = context};
  request.instance = instance;
  if (bsm_context_try(context, job, &request, error))
    return instance;
  bsm_instance_free(instance);
  return NULL;
}

bsm_instance *bsm_instance_load(const bsm_model *model, const bsm_sources *sources,
                                bsm_error *error)
{
  return create(model, load, (Request){.sources = sources}, error);
}

bsm_instance *bsm_instance_with_outcomes(const bsm_instance *instance, const State *state,
                                         bsm_error *error)
{
  return create(instance->model, load_outcomes, (Request){.parent = instance, .state = state},
                error);
}

bsm_instance *bsm_instance_without_outcomes(const bsm_instance *instance, bsm_error *error)
{
  return bsm_instance_with_outcomes(instance, NULL, error);
}

bsm_instance *bsm_instance_of_sample(const bsm_instance *instance, bsm_int rows, bsm_int stride,
                                     bsm_error *error)
{
  return create(instance->model, load_sample,
                (Request){.parent = instance, .rows = rows, .stride = stride}, error);
}

void bsm_instance_free(bsm_instance *instance)
{
  if (instance)
    bsm_context_free(instance->context);
  free(instance);
}
