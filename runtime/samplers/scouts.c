/* Climbs from a few more starts, until a valley parts one from the first chain. */
#include "samplers/scouts.h"

#include "samplers/modes.h"

enum { SCOUTS = 8 };
static const double costly_gradient = 1e6;

/* The commonest second mode differs only in signs, and chance alone may never start there. */
static void reflect(const bsm_density *density, const double *x, double *image)
{
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    const bool is_signed = bsm_variable_bounds(density->crew, part->fields->variable).lo < 0;
    for (bsm_int j = part->first; j < part->first + part->count; j++)
      image[j] = is_signed ? -x[j] : x[j];
  }
}

void bsm_scouts_send(const bsm_density *density, const bsm_starts *starts, bsm_climb climb,
                     bsm_point *points)
{
  const bsm_crew *crew = density->crew;
  if (crew->count == 1 || density->target->log_concave || density->leftover_count > 0 ||
      density->cost > costly_gradient)
    return;
  bsm_chain *chain = crew->chains[crew->count - 1];
  bsm_point *last = &points[crew->count - 1], scout = bsm_point_new(density);
  bsm_optimiser *optimiser = bsm_optimiser_new(density);
  double *work = bsm_crew_doubles(crew, density->size), lowest = points->log_density;
  bool parted = false;
  for (bsm_int c = 1; c < crew->count; c++) {
    parted = parted || bsm_has_valley(density, chain, points, &points[c], work);
    lowest = fmin(lowest, points[c].log_density);
  }
  for (int k = 0; k < SCOUTS && !parted; k++) {
    if (k == 0)
      reflect(density, points->x, scout.x);
    else
      bsm_starts_find(starts, chain, 2, scout.x);
    bsm_optimise(optimiser, chain, climb, &scout);
    parted = scout.log_density > lowest - (double)density->size / 2 &&
             bsm_has_valley(density, chain, points, &scout, work);
    if (parted)
      bsm_point_copy(density->size, &scout, last);
  }
  bsm_density_write(density, chain, last->x);
  bsm_density_restore(density, chain);
}
