/* Follows rays out from a draw, along the differences between draws. Where the mass is finite,
 * the density must in the end fall faster than one over the distance. */
#include "samplers/propriety.h"

#include <fenv.h>
#include <math.h>

enum { MOST_DRAWS = 50, MOST_SINGLE_RAYS = 32, DECADES = 6, BISECTIONS = 24 };
static const double slack = 0.05, conclusive_fall = 200;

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

/* Along the difference in `count` coordinates from the first. */
typedef struct {
  const Rays *rays;
  bsm_int first, count;
  double sign;
} Ray;

static double look(Ray ray, double distance)
{
  const Rays *rays = ray.rays;
  bsm_copy(rays->density->size, rays->origin, rays->x);
  for (bsm_int j = ray.first; j < ray.first + ray.count; j++)
    rays->x[j] += ray.sign * distance * (rays->other[j] - rays->origin[j]);
  return bsm_density_at(rays->density, rays->chain, rays->x, NULL);
}

/* A flat prior on a logarithm ends where its exponential leaves the range of a double. That makes
 * the mass finite, and the draws look sound. */
static bool runs_into_overflow(Ray ray, double near, double far, double log_density)
{
  for (bsm_int k = 0; k < BISECTIONS; k++) {
    const double middle = (near + far) / 2, there = look(ray, middle);
    if (isfinite(there) && there < log_density - log(10) - slack)
      return false;
    *(isfinite(there) ? &near : &far) = middle;
  }
  feclearexcept(FE_OVERFLOW | FE_UNDERFLOW);
  look(ray, near);
  look(ray, far);
  return fetestexcept(FE_OVERFLOW | FE_UNDERFLOW) != 0;
}

static bool has_endless_mass(Ray ray)
{
  double near = 0, log_density = ray.rays->log_density, fall = 0;
  for (bsm_int decade = 1; decade <= DECADES; decade++) {
    const double far = pow(10, (double)decade), there = look(ray, far);
    if (!isfinite(there))
      return runs_into_overflow(ray, near, far, log_density);
    if (there < ray.rays->log_density - conclusive_fall)
      return false;
    fall = log_density - there;
    log_density = there;
    near = far;
  }
  return fall < log(10) + slack;
}

static bool stays_high(const Rays *rays, bsm_int first, bsm_int count)
{
  return memcmp(rays->origin + first, rays->other + first, sizeof(double) * (size_t)count) != 0 &&
         (has_endless_mass((Ray){rays, first, count, -1}) ||
          has_endless_mass((Ray){rays, first, count, 1}));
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
