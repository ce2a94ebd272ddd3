/* Keeps running sums of a target's parabolas, and shares their means among the chains. */
#include "samplers/parabolas.h"

#include <float.h>
#include <math.h>

/* In the units of an element's parabola: how far out its likelihood is looked at, and the greatest
 * slope there that counts as level. */
static const double probing_distance = 50, level_slope = 0.01;
static const double longest_log = 100; /* of a factor that cannot overflow */

typedef struct {
  bsm_field field;
  bsm_int rank, first, count;
  const bsm_coordinates *owner;
} Array;

struct bsm_parabolas {
  const bsm_density *density;
  bsm_int array_count, size;
  Array *arrays;   /* a precision and a pull for each variable */
  double **in_use; /* for each chain */
  double **sums;   /* likewise; after the `size` sums comes how many terms they have */
};

static void add_array(bsm_parabolas *parabolas, bsm_field field, const bsm_coordinates *owner)
{
  if (!field)
    return;
  const bsm_shape *shape = &parabolas->density->crew->instance->shapes[owner->variable];
  parabolas->arrays[parabolas->array_count++] =
      (Array){field, shape->rank, parabolas->size, shape->count, owner};
  parabolas->size += shape->count;
}

bsm_parabolas *bsm_parabolas_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  if (!density->target->fit_parabolas)
    return NULL;
  bsm_parabolas *parabolas = BSM_NEW(crew->context, bsm_parabolas, 1);
  parabolas->density = density;
  parabolas->arrays = BSM_NEW(crew->context, Array, 2 * density->target->coordinates_count);
  for (bsm_int k = 0; k < density->target->coordinates_count; k++) {
    const bsm_coordinates *fields = &density->target->coordinates[k];
    add_array(parabolas, fields->precision, fields);
    add_array(parabolas, fields->pull, fields);
  }
  if (parabolas->size == 0)
    return NULL;
  parabolas->in_use = BSM_NEW(crew->context, double *, crew->count);
  parabolas->sums = BSM_NEW(crew->context, double *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++) {
    parabolas->in_use[c] = bsm_crew_doubles(crew, parabolas->size);
    parabolas->sums[c] = bsm_crew_doubles(crew, parabolas->size + 1);
  }
  return parabolas;
}

static double *values_of(const Array *array, const bsm_chain *chain)
{
  return bsm_field_values(chain->state, array->field, array->rank);
}

static bool all_finite(const bsm_parabolas *parabolas, const bsm_chain *chain)
{
  for (const Array *a = parabolas->arrays; a < parabolas->arrays + parabolas->array_count; a++)
    if (!bsm_all_finite(a->count, values_of(a, chain)))
      return false;
  return true;
}

static void install(const bsm_parabolas *parabolas, const double *values, bsm_chain *chain)
{
  for (const Array *a = parabolas->arrays; a < parabolas->arrays + parabolas->array_count; a++)
    bsm_copy(a->count, values + a->first, values_of(a, chain));
}

void bsm_parabolas_observe(bsm_parabolas *parabolas, bsm_chain *chain)
{
  const Array *end = parabolas->arrays + parabolas->array_count;
  double *in_use = parabolas->in_use[chain->index], *sums = parabolas->sums[chain->index];
  for (const Array *a = parabolas->arrays; a < end; a++)
    bsm_copy(a->count, values_of(a, chain), in_use + a->first);
  parabolas->density->target->fit_parabolas(parabolas->density->crew->data, chain->state);
  chain->evaluations++;
  if (all_finite(parabolas, chain)) {
    for (const Array *a = parabolas->arrays; a < end; a++)
      for (bsm_int e = 0; e < a->count; e++)
        sums[a->first + e] += values_of(a, chain)[e];
    sums[parabolas->size]++;
  }
  install(parabolas, in_use, chain);
}

/* Adds `side` to the tally of each element whose likelihood rises to a plateau on that side. */
static void find_plateaus(const bsm_parabolas *parabolas, const bsm_coordinates *fields,
                          double side, const double *precisions, double *tallies)
{
  const bsm_crew *crew = parabolas->density->crew;
  bsm_chain *chain = crew->chains[0];
  const bsm_shape *shape = &crew->instance->shapes[fields->variable];
  const bool on_log_scale = bsm_variable_bounds(crew, fields->variable).lo == 0;
  double *values = bsm_chain_values(crew, chain, fields->variable), *saved = parabolas->in_use[0];
  bsm_copy(shape->count, values, saved);
  for (bsm_int e = 0; e < shape->count; e++) {
    const double shift = precisions[e] > 0 ? side * probing_distance / sqrt(precisions[e]) : 0;
    values[e] = on_log_scale ? values[e] * exp(fmax(-longest_log, fmin(longest_log, shift)))
                             : values[e] + shift;
  }
  parabolas->density->target->fit_parabolas(crew->data, chain->state);
  chain->evaluations++;
  const double *bends = bsm_field_values(chain->state, fields->precision, shape->rank);
  const double *pulls = bsm_field_values(chain->state, fields->pull, shape->rank);
  for (bsm_int e = 0; e < shape->count; e++) {
    const double slope = pulls[e] - bends[e] * (on_log_scale ? log(values[e]) : values[e]);
    const double rise = side * slope / sqrt(precisions[e]);
    tallies[e] += -DBL_EPSILON < rise && rise < level_slope ? side : 0;
  }
  bsm_copy(shape->count, saved, values);
}

/* A group with no events bounds its effect on one side only. A parabola would hold it on both, and
 * so hide the values of the prior's scale at which the effect ranges far along its plateau. */
static void drop_one_sided(const bsm_parabolas *parabolas, const bsm_coordinates *fields,
                           bsm_int count, double *precisions, double *pulls)
{
  double *tallies = parabolas->in_use[0] + count;
  bsm_clear(count, tallies);
  find_plateaus(parabolas, fields, -1, precisions, tallies);
  find_plateaus(parabolas, fields, 1, precisions, tallies);
  for (bsm_int e = 0; e < count; e++)
    if (tallies[e] != 0)
      precisions[e] = pulls[e] = 0;
}

void bsm_parabolas_adopt(bsm_parabolas *parabolas)
{
  const bsm_crew *crew = parabolas->density->crew;
  const bsm_int size = parabolas->size;
  double *mean = parabolas->sums[0];
  for (bsm_int c = 1; c < crew->count; c++)
    for (bsm_int k = 0; k <= size; k++)
      mean[k] += parabolas->sums[c][k];
  if (mean[size] == 0)
    return;
  for (bsm_int k = 0; k < size; k++)
    mean[k] /= mean[size];
  for (const Array *a = parabolas->arrays; a < parabolas->arrays + parabolas->array_count; a += 2)
    if (a->owner->separate)
      drop_one_sided(parabolas, a->owner, a->count, mean + a[0].first, mean + a[1].first);
  for (bsm_int c = 0; c < crew->count; c++)
    install(parabolas, mean, crew->chains[c]);
  for (bsm_int c = 0; c < crew->count; c++)
    bsm_clear(size + 1, parabolas->sums[c]);
}

void bsm_parabolas_copy(const bsm_density *density, const bsm_chain *from, bsm_chain *to)
{
  for (bsm_int k = 0; k < density->target->coordinates_count; k++) {
    const bsm_coordinates *fields = &density->target->coordinates[k];
    const bsm_shape *shape = &density->crew->instance->shapes[fields->variable];
    const Array arrays[] = {{fields->precision, shape->rank, 0, shape->count, fields},
                            {fields->pull, shape->rank, 0, shape->count, fields}};
    for (const Array *a = arrays; a < arrays + 2; a++)
      if (a->field)
        bsm_copy(a->count, values_of(a, from), values_of(a, to));
  }
}
