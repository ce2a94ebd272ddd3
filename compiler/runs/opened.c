/* Reads a saved run's model again, and binds its variables to the saved data and draws. */
#include "runs/opened.h"

#include <math.h>
#include <string.h>

#include "model/density.h"
#include "model/read.h"
#include "random/rng.h"
#include "runs/inputs.h"

/* No sampler uses this stream of the run's seed. */
static const uint64_t STREAM = UINT64_MAX;

typedef struct Binding {
  Variable *variable;
  Array *array;             /* NULL for a named value that is seen through */
  const bsm_series *series; /* or NULL */
  const double *draws;      /* or NULL */
  double *own;              /* room for values that are not a whole saved draw; made on demand */
  bool has_gaps;            /* it is observed, and some of it is unknown */
  bool changed;             /* since the last draw was set */
  bsm_words labels;
} Binding;

/* Bindings are by the ids of variables. */
static Binding *binding_of(const Opened *run, const Variable *variable)
{
  Binding *binding = variable->id < arrlen(run->bindings) ? &run->bindings[variable->id] : NULL;
  return binding && binding->variable ? binding : NULL;
}

static _Noreturn void refuse(const Opened *run, const Variable *variable)
{
  bsm_fail(run->context,
           "%s: the saved run is damaged: '%s' does not have the shape that its "
           "model and data give it",
           run->saved->folder, variable->name);
}

static const Model *read_model(bsm_context *context, const bsm_saved *saved)
{
  Diagnostics diag = {0};
  const Source *source =
      source_from_text(saved->record.model_file, saved->record.model_text, &diag);
  Include *includes = NULL;
  for (bsm_int k = 0; k < saved->record.include_count; k++)
    arrput(includes, ((Include){saved->record.includes[k].name, saved->record.includes[k].text}));
  const Model *model =
      source ? model_read(NEW(Source, source->path, source->text, true, includes, NULL), &diag)
             : NULL;
  if (!model)
    bsm_fail(context, "%s%s: the model in this run cannot be read", diag_render(&diag),
             saved->folder);
  return model;
}

static void bind_inputs(Opened *run)
{
  Variable **inputs = NULL;
  each (variable, run->model->variables)
    if ((*variable)->role == ROLE_INPUT)
      arrput(inputs, *variable);
  const bsm_instance *instance = inputs_load(run->context, inputs, run->saved->data_path);
  bsm_saved_check_data(run->context, run->saved, bsm_data_digest(instance));
  const bsm_loaded *loaded = instance->inputs;
  static const int64_t ONES[BSM_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (ptrdiff_t k = 0; k < arrlen(inputs); k++) {
    environment_bind_ranges(run->environment, inputs[k], (double *)loaded[k].values, ONES,
                            loaded[k].extents);
    if (inputs[k]->declaration->kind == INPUT_LABEL_SET)
      binding_of(run, inputs[k])->labels = (bsm_words){loaded[k].labels, loaded[k].values[0]};
  }
}

static double *fill_unknown(double *values, int64_t count)
{
  for (int64_t k = 0; k < count; k++)
    values[k] = NAN;
  return values;
}

static void bind_state(Opened *run, const Variable *variable)
{
  const bsm_shape shape = opened_shape(run, variable);
  double *values = fill_unknown(bsm_allocate(run->context, (double)shape.count), shape.count);
  environment_bind(run->environment, variable, values);
  binding_of(run, variable)->own = values;
}

static void attach_series(Opened *run, Binding *binding)
{
  const bsm_results *results = &run->saved->results;
  const bsm_int s = bsm_find_series(results, binding->variable->name);
  if (s < 0 || (binding->variable->role == ROLE_INPUT && !binding->variable->declaration->observed))
    return;
  const bsm_shape shape = opened_shape(run, binding->variable), *saved = &results->series[s].shape;
  if (saved->rank != shape.rank)
    refuse(run, binding->variable);
  for (bsm_int a = 0; a < shape.rank; a++)
    if (saved->axes[a].extent != shape.axes[a].extent)
      refuse(run, binding->variable);
  binding->series = &results->series[s];
  binding->draws = results->blocks[0].values[s];
}

static void note_gaps(const Opened *run, Binding *binding)
{
  Array *array = binding->array;
  array->recorded = array->values;
  binding->has_gaps = run->saved->record.choices.prior_only;
  for (int64_t k = 0; k < array->count && !binding->has_gaps; k++)
    binding->has_gaps = isnan(array->values[k]);
}

Opened *opened_read(bsm_context *context, const char *folder)
{
  bsm_saved *saved = bsm_saved_read(context, folder);
  bsm_rng *rng = BSM_NEW(context, bsm_rng, 1);
  bsm_rng_start(rng, (uint64_t)saved->record.choices.seed, STREAM);
  Opened *run = NEW(Opened, context, saved, read_model(context, saved), environment_new(rng), rng,
                    .draws = saved->results.chains * saved->results.length);
  each (variable, run->model->variables) {
    while (arrlen(run->bindings) <= (*variable)->id)
      arrput(run->bindings, (Binding){0});
    run->bindings[(*variable)->id].variable = *variable;
  }
  bind_inputs(run);
  environment_freeze(run->environment);
  density_compute_named(run->environment, run->model, true);
  each (variable, run->model->variables) {
    Binding *binding = binding_of(run, *variable);
    const Declaration *declaration = (*variable)->declaration;
    attach_series(run, binding);
    if (!environment_array(run->environment, *variable) &&
        ((*variable)->role == ROLE_UNKNOWN || declaration->stored || binding->draws))
      bind_state(run, *variable);
    binding->array = environment_array(run->environment, *variable);
    if (declaration->observed && binding->array)
      note_gaps(run, binding);
  }
  opened_set_draw(run, 0);
  return run;
}

Variable *opened_variable(const Opened *run, const char *name)
{
  each (variable, run->model->variables)
    if (strcmp((*variable)->name, name) == 0)
      return *variable;
  return NULL;
}

const bsm_series *opened_series(const Opened *run, const Variable *variable)
{
  const Binding *binding = binding_of(run, variable);
  return binding ? binding->series : NULL;
}

const double *opened_draws(const Opened *run, const Variable *variable)
{
  const Binding *binding = binding_of(run, variable);
  return binding ? binding->draws : NULL;
}

bsm_words opened_labels(const Opened *run, const Variable *set)
{
  const Binding *binding = set ? binding_of(run, set) : NULL;
  return binding ? binding->labels : (bsm_words){0};
}

bsm_shape opened_shape(const Opened *run, const Variable *variable)
{
  const bsm_series *series = opened_series(run, variable);
  if (series)
    return series->shape;
  if (variable_rank(variable) > BSM_MAX_RANK)
    refuse(run, variable);
  bsm_shape shape = {.rank = variable_rank(variable), .count = 1};
  for (bsm_int a = 0; a < shape.rank; a++) {
    const Axis *axis = &variable->axes[a];
    const double lo = ceil(evaluate(run->environment, axis->lo));
    const double hi = floor(evaluate(run->environment, axis->hi));
    const double extent = fmax(hi - lo + 1, 0);
    if (!(fabs(lo) < 0x1p53 && extent * fmax(1, (double)shape.count) < 0x1p40))
      refuse(run, variable);
    const bsm_words labels = opened_labels(run, axis->labels);
    const bool labelled = extent > 0 && lo >= 1 && hi <= (double)labels.count;
    shape.axes[a] = (bsm_extent){(bsm_int)lo, (bsm_int)extent,
                                 labelled ? labels.items + (bsm_int)lo - 1 : NULL};
    shape.count *= shape.axes[a].extent;
  }
  return shape;
}

const char *opened_element_name(const Opened *run, const Variable *variable, int64_t element)
{
  const bsm_series whole = {variable->name, .shape = opened_shape(run, variable)};
  return bsm_column_name(run->context, &whole, element);
}

void opened_bind_labels(Opened *run, Expr *e)
{
  Variable **variables = expr_variables(e);
  each (variable, variables) {
    const Declaration *declaration = (*variable)->declaration;
    if (!declaration || !declaration->label || environment_array(run->environment, *variable))
      continue;
    const bsm_words labels = opened_labels(run, declaration->label_set);
    size_t place = 0;
    while (place < labels.count && strcmp(labels.items[place], declaration->label) != 0)
      place++;
    if (place == labels.count)
      bsm_fail(run->context, "\"%s\" is not one of the %s", declaration->label,
               declaration->label_set->name);
    *environment_bind(run->environment, *variable, NULL)->values = (double)place + 1;
  }
  environment_freeze(run->environment);
}

double *opened_writable(Opened *run, const Variable *variable)
{
  Binding *binding = binding_of(run, variable);
  Array *array = binding->array;
  if (!binding->own)
    binding->own = bsm_allocate(run->context, (double)array->count);
  if (array->values != binding->own)
    array->values = memcpy(binding->own, array->values, (size_t)array->count * sizeof(double));
  binding->changed = true;
  return array->values;
}

/* A dial is the one element of an array. Setting its index again outdates just what reads it. */
Dial opened_dial(Opened *run)
{
  Axis *axes = NULL;
  arrput(axes, ((Axis){expr_number(1), expr_number(1), NULL}));
  Variable *variable = variable_new("value", STORE_STATE, TYPE_REAL, axes);
  Index *index = index_unique(index_new("dial", axes->lo, expr_number(2)));
  return (Dial){expr_ref(variable, EXPRS(expr_index(index))),
                environment_bind(run->environment, variable, NULL)->values};
}

void opened_turn(Opened *run, Dial dial, double value)
{
  *dial.place = value;
  environment_set_index(run->environment, dial.value->args[0]->index, 1);
}

static void set_values(Opened *run, Binding *binding, int64_t draw)
{
  Array *array = binding->array;
  const bsm_series *series = binding->series;
  if (binding->draws && !series->elements) {
    array->values = (double *)binding->draws + draw * series->width;
  } else if (binding->draws) {
    double *values = opened_writable(run, binding->variable);
    for (bsm_int column = 0; column < series->width; column++)
      values[series->elements[column]] = binding->draws[draw * series->width + column];
  } else if (binding->changed && array->recorded) {
    array->values = (double *)array->recorded;
  } else if (binding->changed) {
    fill_unknown(array->values, array->count);
  }
  binding->changed = false;
}

static bool is_computed(const Binding *binding)
{
  const Variable *variable = binding->variable;
  return variable->declaration->stored && variable->storage == STORE_STATE && !binding->draws;
}

void opened_set_draw(Opened *run, int64_t draw)
{
  each (binding, run->bindings) {
    if (!binding->array)
      continue;
    if (binding->array->recorded && (binding->draws || binding->changed))
      environment_freeze(run->environment);
    set_values(run, binding, draw);
  }
  environment_freeze_state(run->environment);
  each (group, run->model->schedule) {
    const Statement **chosen = NULL;
    each (statement, group->statements)
      if ((*statement)->kind == STATEMENT_DEFINE &&
          is_computed(binding_of(run, (*statement)->target->variable)))
        arrput(chosen, *statement);
    density_run_group(run->environment, group, chosen, density_store, NULL);
  }
}

int64_t opened_spread(const Opened *run, int64_t k, int64_t count)
{
  return (2 * k + 1) * run->draws / (2 * count);
}

static void find_lacking(const Opened *run, Expr *e, bool *seen, Variable ***lacking)
{
  Variable **variables = expr_variables(e);
  each (variable, variables) {
    const Binding *binding = binding_of(run, *variable);
    if (!binding || binding->draws || seen[(*variable)->id])
      continue;
    seen[(*variable)->id] = true;
    if ((*variable)->role == ROLE_UNKNOWN ? binding->array->count > 0 : binding->has_gaps)
      arrput(*lacking, *variable);
    else if (is_computed(binding))
      each (statement, (*variable)->declaration->statements)
        find_lacking(run, (*statement)->value, seen, lacking);
  }
}

Variable **opened_lacking(const Opened *run, Expr *e)
{
  Variable **lacking = NULL;
  find_lacking(run, e, session_alloc(arrlenu(run->bindings) * sizeof(bool)), &lacking);
  return lacking;
}

const char *opened_advice(const Opened *run, Variable **lacking, const char *purpose)
{
  Text names = {0}, keep = {0};
  each (binding, run->bindings)
    if (binding->draws)
      text_add(&keep, "%s,", binding->variable->name);
  each (variable, lacking) {
    text_add(&names, "%s%s", variable == lacking ? "" : ", ", (*variable)->name);
    text_add(&keep, "%s%s", variable == lacking ? "" : ",", (*variable)->name);
  }
  return format("%s needs the draws of %s, which were not kept; sample again with --keep %s",
                purpose, text_string(&names), text_string(&keep));
}

void opened_require(const Opened *run, Variable **lacking, const char *purpose)
{
  if (lacking)
    bsm_fail(run->context, "%s: %s", run->saved->folder, opened_advice(run, lacking, purpose));
}
