/* Reading --fix and --init: whole variables, rows of them, or single elements. */
#include "base/number.h"
#include "base/suggest.h"
#include "data/loader.h"

#include <math.h>

typedef struct {
  const bsm_instance *instance;
  bsm_context *context;
  const char *option, *target; /* such as "--fix" and "a[2]" */
  bsm_int variable;
  const bsm_shape *shape;
  bsm_int axis;         /* the first that the target leaves open */
  bsm_int first, count; /* of the target's elements */
} Hold;

_Noreturn static void refuse(const Hold *h, const char *reason)
{
  bsm_fail(h->context, "%s %s: %s", h->option, h->target, reason);
}

static bsm_int find_unknown(const Hold *h, const char *name)
{
  const bsm_model *model = h->instance->model;
  const bsm_int found = bsm_find_variable(model, name);
  if (found >= 0 &&
      (model->variables[found].role <= BSM_PREDICTION || h->instance->shapes[found].gaps > 0))
    return found;
  if (bsm_find_input(model, name) >= 0)
    refuse(h, bsm_format(h->context, "'%s' is data; give it with --set", name));
  if (found >= 0)
    refuse(h,
           bsm_format(h->context, "'%s' is computed from other values, and is no unknown", name));
  bsm_suggestion suggestion = {.word = name};
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (model->variables[v].role <= BSM_PREDICTION)
      bsm_suggest(&suggestion, model->variables[v].name);
  refuse(h, bsm_format(h->context, "the model has no unknown named '%s'%s", name,
                       bsm_did_you_mean(h->context, suggestion.best)));
}

static bsm_int find_place(const Hold *h, const bsm_extent *axis, bsm_span text)
{
  text = bsm_trim(text);
  if (bsm_span_length(text) >= 2 && *text.start == '"' && text.end[-1] == '"')
    text = (bsm_span){text.start + 1, text.end - 1};
  const char *index = bsm_copy_text(h->context, text.start, bsm_span_length(text));
  if (axis->labels) {
    for (bsm_int i = 0; i < axis->extent; i++)
      if (strcmp(axis->labels[i], index) == 0)
        return i;
    const char *nearest = bsm_nearest(index, axis->labels, (size_t)axis->extent);
    refuse(h, bsm_format(h->context, "there is no label '%s'%s", index,
                         bsm_did_you_mean(h->context, nearest)));
  }
  double value = 0;
  const bsm_int hi = axis->lo + axis->extent - 1;
  if (!bsm_number_parse(index, &value) || bsm_type_fault(BSM_SIZE, value) ||
      value < (double)axis->lo || value > (double)hi)
    refuse(h, bsm_format(h->context, "the index '%s' is not in %ld..%ld", index, (long)axis->lo,
                         (long)hi));
  return (bsm_int)value - axis->lo;
}

/* The last axis takes all that is left, as its label may hold a comma. */
static void narrow(Hold *h, bsm_span indices)
{
  for (const char *p = indices.start; p <= indices.end; h->axis++) {
    if (h->axis == h->shape->rank)
      refuse(h, "it is a single value, and takes no index");
    const bsm_extent *axis = &h->shape->axes[h->axis];
    const char *comma = h->axis + 1 < h->shape->rank ? strchr(p, ',') : NULL;
    const char *end = comma ? comma : indices.end;
    const bsm_int place = find_place(h, axis, (bsm_span){p, end});
    h->count /= axis->extent;
    h->first += place * h->count;
    p = end + 1;
  }
}

static void check_value(const Hold *h, bsm_int element, double value)
{
  const bsm_variable *variable = &h->instance->model->variables[h->variable];
  const double *lower = bsm_field_values(h->instance->data, variable->lower, 0);
  const double *upper = bsm_field_values(h->instance->data, variable->upper, 0);
  const double *recorded = bsm_recorded(h->instance, h->variable);
  const char *fault = isinf(value) ? "is not finite" : bsm_type_fault(variable->type, value);
  if (!fault && lower && value < *lower)
    fault = bsm_format(h->context, "is below its lower bound, %s", bsm_number(*lower).text);
  if (!fault && upper && value > *upper)
    fault = bsm_format(h->context, "is above its upper bound, %s", bsm_number(*upper).text);
  if (!fault && recorded && !isnan(recorded[element]))
    fault = "would replace a value that was observed";
  if (fault)
    refuse(h, bsm_format(h->context, "%s %s", bsm_number(value).text, fault));
}

static void put(const Hold *h, double *values, bsm_int element, double value)
{
  if (isnan(value) || !bsm_element_exists(h->shape, element))
    return;
  check_value(h, element, value);
  values[element] = value;
}

/* One number serves for every element; null leaves an element alone. */
static void put_all(const Hold *h, double *values, const bsm_entry *entry)
{
  if (entry->problem)
    bsm_fail(h->context, "%s", entry->problem);
  if (entry->rank == 0 && isnan(entry->values[0]))
    refuse(h, "the value is missing");
  if (h->count == 1 && !bsm_element_exists(h->shape, h->first))
    refuse(h, "the model defines no such element");
  if (entry->keys)
    refuse(h, "give an array, or each element by itself, as in name[label]=1");
  bool fits = entry->rank == 0 || entry->count == h->count;
  for (int axis = 0; entry->rank > 1 && axis < entry->rank; axis++)
    fits = fits && h->axis + entry->rank == h->shape->rank &&
           entry->extents[axis] == h->shape->axes[h->axis + axis].extent;
  if (!fits)
    refuse(h, bsm_format(h->context, "it has %ld element%s, and the value has another shape",
                         (long)h->count, h->count == 1 ? "" : "s"));
  for (bsm_int e = 0; e < h->count; e++)
    put(h, values, h->first + e, entry->values[entry->rank == 0 ? 0 : e]);
}

static void read_option(const bsm_instance *instance, bsm_shape *shapes, bool fix, const char *text)
{
  Hold h = {instance, instance->context, .option = fix ? "--fix" : "--init"};
  const bsm_assignment assignment = bsm_split_option(h.context, h.option, text);
  const bsm_span target = bsm_span_of(assignment.name);
  const char *bracket = strchrnul(target.start, '[');
  h.target = target.start;
  h.variable = find_unknown(&h, bsm_copy_text(h.context, h.target, (size_t)(bracket - h.target)));
  bsm_shape *shape = &shapes[h.variable];
  h.shape = shape;
  h.count = shape->count;
  if (*bracket && target.end[-1] != ']')
    refuse(&h, "the [ is not closed");
  if (*bracket)
    narrow(&h, (bsm_span){bracket + 1, target.end - 1});

  const double **values = fix ? &shape->fixed : &shape->initial;
  if (!*values)
    *values = bsm_all_missing(h.context, (double)shape->count);
  put_all(&h, (double *)*values,
          bsm_read_value(h.context, h.option, h.target, assignment.value, BSM_AS_NUMBERS));
}

static bool is_given(const bsm_shape *shape, const double *recorded, bsm_int element)
{
  return (recorded && !isnan(recorded[element])) || (shape->fixed && !isnan(shape->fixed[element]));
}

/* The first element of the vector or matrix that this one is in. */
static bsm_int first_beside(const bsm_variable *variable, const bsm_shape *shape, bsm_int element)
{
  bsm_int first = element, stride = 1;
  for (bsm_int a = shape->rank - 1; a >= 0; stride *= shape->axes[a--].extent)
    if (variable->axes[a].joint)
      first -= element / stride % shape->axes[a].extent * stride;
  return first;
}

/* Whether some vector or matrix has elements that are given, and others that are not. */
static bool is_partly_given(const bsm_instance *instance, const bsm_shape *shape, bsm_int v)
{
  const double *recorded = bsm_recorded(instance, v);
  /* With nothing given, a size that no memory holds must not be walked before it is refused. */
  for (bsm_int e = 0; (recorded || shape->fixed) && e < shape->count; e++) {
    const bsm_int first = first_beside(&instance->model->variables[v], shape, e);
    if (bsm_element_exists(shape, e) && bsm_element_exists(shape, first) &&
        is_given(shape, recorded, e) != is_given(shape, recorded, first))
      return true;
  }
  return false;
}

/* No transform covers the positive definite matrices that have some given elements; and what is
 * drawn forward has no term in the density by which it could bear on anything. */
static void check_given(const bsm_instance *instance, const bsm_shape *shape, bsm_int v,
                        bool as_data)
{
  const bsm_variable *variable = &instance->model->variables[v];
  if (variable->matrices && is_partly_given(instance, shape, v))
    bsm_fail(instance->context,
             "only part of a covariance or correlation matrix in '%s' is given; give all of its "
             "elements, or none",
             variable->name);
  const bool observed = variable->role == BSM_OBSERVED;
  const bool predicted = observed ? !variable->imputed : variable->role == BSM_PREDICTION;
  if (as_data && predicted && shape->held > 0 &&
      (variable->has_parents || is_partly_given(instance, shape, v)))
    bsm_fail(instance->context,
             "--fix %s: this is a prediction, drawn after sampling, so it could not bear on the "
             "unknowns that it depends on\nhint: %s",
             variable->name,
             observed ? "put the value in the data"
                      : "declare it as `data`, and give it with --set");
}

void bsm_read_held(const bsm_instance *instance, bsm_shape *shapes, const bsm_sources *sources)
{
  for (size_t i = 0; i < sources->fix.count; i++)
    read_option(instance, shapes, true, sources->fix.items[i]);
  for (size_t i = 0; i < sources->init.count; i++)
    read_option(instance, shapes, false, sources->init.items[i]);
  for (bsm_int v = 0; v < instance->model->variable_count; v++) {
    for (bsm_int e = 0; shapes[v].fixed && e < shapes[v].count; e++)
      shapes[v].held += !isnan(shapes[v].fixed[e]);
    check_given(instance, &shapes[v], v, sources->fix_as_data);
  }
}
