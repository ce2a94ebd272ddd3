/* Loads a sample of the rows as a model of its own, with a crew to match. */
#include "samplers/sketch.h"

enum { FEWEST_ROWS = 12000, LEAST_STRIDE = 6, LONGEST_STRIDE = 32 };

/* The input that is the greatest length of any observed data, or -1. */
static bsm_int find_row_count(const bsm_instance *instance)
{
  const bsm_model *model = instance->model;
  bsm_int found = -1;
  for (const bsm_input *input = model->inputs; input < model->inputs + model->input_count;
       input++) {
    const bsm_int length = input->observed && input->rank > 0 ? input->dimensions[0].input : -1;
    if (length >= 0 &&
        (found < 0 || instance->inputs[length].values[0] > instance->inputs[found].values[0]))
      found = length;
  }
  return found;
}

static bool have_same_parts(const bsm_density *a, const bsm_density *b)
{
  bool same = a->part_count == b->part_count && b->leftover_count == 0;
  for (bsm_int k = 0; same && k < a->part_count; k++)
    same = a->parts[k].count == b->parts[k].count;
  return same;
}

static void release(void *instance)
{
  bsm_instance_free(instance);
}

const bsm_sketch *bsm_sketch_new(const bsm_density *whole)
{
  const bsm_crew *crew = whole->crew;
  const bsm_instance *all = crew->instance;
  const bsm_int rows = find_row_count(all);
  if (rows < 0 || !crew->plain || all->prior_only || all->share || whole->target->fit_parabolas)
    return NULL;
  const double stride = fmin(LONGEST_STRIDE, floor(all->inputs[rows].values[0] / FEWEST_ROWS));
  bsm_error ignored = {0};
  bsm_instance *some =
      stride < LEAST_STRIDE ? NULL : bsm_instance_of_sample(all, rows, (bsm_int)stride, &ignored);
  if (!some)
    return NULL;
  bsm_defer(crew->context, release, some);
  bsm_crew *other =
      bsm_crew_new(crew->context, some, crew->count, bsm_rng_bits(&crew->chains[0]->rng));
  other->interrupt = crew->interrupt;
  const bsm_density *density = bsm_density_new(other, whole->target);
  if (!other->plain || !have_same_parts(whole, density))
    return NULL;
  bsm_sketch *sketch = BSM_NEW(crew->context, bsm_sketch, 1);
  /* On average it is stride times size / 2 below. */
  *sketch = (bsm_sketch){whole, density, BSM_NEW(crew->context, bsm_optimiser *, crew->count),
                         3 * stride * (double)(whole->size + 5)};
  for (bsm_int c = 0; c < crew->count; c++)
    sketch->optimisers[c] = bsm_optimiser_new(density);
  return sketch;
}

bsm_chain *bsm_sketch_chain(const bsm_sketch *sketch, const bsm_chain *chain)
{
  return sketch->density->crew->chains[chain->index];
}

void bsm_sketch_climb(const bsm_sketch *sketch, bsm_chain *chain, bsm_climb climb, bsm_point *point)
{
  bsm_optimise(sketch->optimisers[chain->index], bsm_sketch_chain(sketch, chain), climb, point);
  point->log_density = bsm_density_at(sketch->whole, chain, point->x, point->gradient);
}
