/* Keeps running sums of a target's parabolas, and shares their means among the chains. */
#include "samplers/parabolas.h"

#include <math.h>

typedef struct {
  bsm_field field;
  bsm_int rank, first, count;
} Array;

struct bsm_parabolas {
  const bsm_density *density;
  bsm_int array_count, size;
  Array *arrays;
  double **in_use; /* for each chain */
  double **sums;   /* likewise; after the `size` sums comes how many terms they have */
};

static void add_array(bsm_parabolas *parabolas, bsm_field field, const bsm_shape *shape)
{
  if (!field)
    return;
  parabolas->arrays[parabolas->array_count++] =
      (Array){field, shape->rank, parabolas->size, shape->count};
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
    add_array(parabolas, fields->precision, &crew->instance->shapes[fields->variable]);
    add_array(parabolas, fields->pull, &crew->instance->shapes[fields->variable]);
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
    const Array arrays[] = {{fields->precision, shape->rank, 0, shape->count},
                            {fields->pull, shape->rank, 0, shape->count}};
    for (const Array *a = arrays; a < arrays + 2; a++)
      if (a->field)
        bsm_copy(a->count, values_of(a, from), values_of(a, to));
  }
}
