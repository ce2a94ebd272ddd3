/* Follows rays out from a draw, along the differences between draws. Where the mass is finite,
 * the density cannot stay as high a million times further out. */
#include "samplers/propriety.h"

#include <math.h>

enum { MOST_DRAWS = 50, MOST_SINGLE_RAYS = 32 };
static const double slack = 2;

static bool is_suspect(const bsm_crew *crew, bsm_int variable)
{
  return crew->model->has_factor || !crew->model->variables[variable].proper;
}

const char *bsm_improper_priors(const bsm_crew *crew)
{
  bsm_int count = 0, *suspects = BSM_NEW(crew->context, bsm_int, crew->sampled_count);
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (is_suspect(crew, crew->sampled[k]))
      suspects[count++] = crew->sampled[k];
  return count > 0 ? bsm_crew_names(crew, suspects, count) : NULL;
}

typedef struct {
  const bsm_density *density;
  bsm_chain *chain;
  double *origin, *other, *x;
  double log_density;
} Rays;

/* Along the difference in `count` coordinates from the first, either way. */
static bool stays_high(const Rays *rays, bsm_int first, bsm_int count)
{
  static const double distances[] = {1e3, 1e6};
  for (int sign = -1; sign <= 1; sign += 2) {
    bool high = true, moved = false;
    for (size_t k = 0; k < sizeof distances / sizeof *distances && high; k++) {
      bsm_copy(rays->density->size, rays->origin, rays->x);
      for (bsm_int j = first; j < first + count; j++) {
        rays->x[j] += sign * distances[k] * (rays->other[j] - rays->origin[j]);
        moved |= rays->x[j] != rays->origin[j];
      }
      high = bsm_density_at(rays->density, rays->chain, rays->x, NULL) > rays->log_density - slack;
    }
    if (high && moved)
      return true;
  }
  return false;
}

static bool part_stays_high(const Rays *rays, const bsm_part *part)
{
  for (bsm_int j = 0; j < part->count && j < MOST_SINGLE_RAYS; j++)
    if (stays_high(rays, part->first + j, 1))
      return true;
  return part->count > 1 && stays_high(rays, part->first, part->count);
}

/* Two draws that differ, if the chain moves at all. */
static void take_draws(bsm_engine *engine, Rays *rays)
{
  const bool restores = engine->restores;
  const size_t size = sizeof(double) * (size_t)rays->density->size;
  engine->restores = true;
  engine->advance(engine, rays->chain);
  bsm_density_read(rays->density, rays->chain, rays->other);
  for (bsm_int k = 0, changes = 0; k < MOST_DRAWS && changes < 3; k++) {
    changes += engine->advance(engine, rays->chain).acceptance > 0.5;
    bsm_density_read(rays->density, rays->chain, rays->origin);
    changes -= changes == 3 && memcmp(rays->origin, rays->other, size) == 0;
  }
  engine->restores = restores;
}

const char *bsm_find_improper(bsm_engine *engine, const bsm_crew *crew, bsm_chain *chain)
{
  const bsm_density *density = bsm_density_new(crew, crew->plan->general);
  Rays rays = {density,
               chain,
               bsm_crew_doubles(crew, density->size),
               bsm_crew_doubles(crew, density->size),
               bsm_crew_doubles(crew, density->size),
               0};
  take_draws(engine, &rays);
  if (bsm_chain_find_nan(crew, chain) >= 0)
    return bsm_improper_priors(crew);
  rays.log_density = bsm_density_at(density, chain, rays.origin, NULL);
  if (!isfinite(rays.log_density))
    return NULL;
  bsm_int count = 0, *culprits = BSM_NEW(crew->context, bsm_int, density->part_count);
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    if (!is_suspect(crew, part->fields->variable))
      bsm_copy(part->count, rays.origin + part->first, rays.other + part->first);
    else if (part_stays_high(&rays, part))
      culprits[count++] = part->fields->variable;
  }
  if (count > 0)
    return bsm_crew_names(crew, culprits, count);
  return stays_high(&rays, 0, density->size) ? bsm_improper_priors(crew) : NULL;
}
