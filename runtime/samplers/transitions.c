/* The leapfrog integrator, and the Hamiltonian transition of a given length. */
#include "samplers/transitions.h"

#include "math/dense.h"

bsm_walker *bsm_walker_new(const bsm_density *density, const bsm_metric *metric, bsm_chain *chain)
{
  const bsm_crew *crew = density->crew;
  bsm_walker *walker = bsm_crew_bytes(crew, sizeof *walker);
  *walker = (bsm_walker){.density = density,
                         .metric = metric,
                         .chain = chain,
                         .here = bsm_point_new(density),
                         .work = bsm_crew_doubles(crew, density->size)};
  for (int k = 0; k < 2; k++)
    walker->ends[k] = (bsm_particle){bsm_point_new(density), bsm_crew_doubles(crew, density->size),
                                     bsm_crew_doubles(crew, density->size)};
  return walker;
}

double bsm_walker_launch(bsm_walker *walker)
{
  const bsm_int size = walker->density->size;
  bsm_particle *particle = &walker->ends[0];
  bsm_point_copy(size, &walker->here, &particle->point);
  bsm_rng_fill_normals(&walker->chain->rng, particle->momentum, size);
  const double kinetic = bsm_dot(size, particle->momentum, particle->momentum) / 2;
  bsm_metric_make_momentum(walker->metric, walker->work, particle->momentum);
  return kinetic - walker->here.log_density;
}

double bsm_walker_leap(bsm_walker *walker, bsm_particle *particle, double step, bsm_int count)
{
  const bsm_int size = walker->density->size;
  const double start = particle->point.log_density;
  bsm_point *point = &particle->point;
  /* With this shorter drift each step is an exact rotation of a standard normal, so only the
   * posterior's departure from that costs energy. It stays reversible and keeps volume. */
  const double drift = walker->rotates ? step / (1 + step * step / 4) : step;
  for (bsm_int k = 0; k < count; k++) {
    bsm_metric_push(walker->metric, k == 0 ? step / 2 : step, drift, particle);
    const double before = point->log_density;
    point->log_density = bsm_density_at(walker->density, walker->chain, point->x, point->gradient);
    /* A fall before the wall shows that the trajectory blew up, and overflowed. */
    if (!isfinite(point->log_density))
      return bsm_is_divergent(start - before) ? -before : INFINITY;
  }
  bsm_metric_push(walker->metric, step / 2, 0, particle);
  const double energy =
      fabs(bsm_dot(size, particle->momentum, particle->velocity)) / 2 - point->log_density;
  return isnan(energy) ? INFINITY : energy;
}

double bsm_acceptance(double log_ratio)
{
  return log_ratio >= 0 ? 1 : log_ratio > -700 ? exp(log_ratio) : 0;
}

bsm_draw bsm_walker_settle(bsm_walker *walker, bsm_draw draw)
{
  bsm_point *there = &walker->ends[0].point;
  draw.repeated =
      !(bsm_rng_uniform(&walker->chain->rng) < draw.acceptance) || !isfinite(there->log_density);
  if (!draw.repeated) {
    const bsm_point left = walker->here;
    walker->here = *there;
    *there = left;
  }
  return draw;
}

bsm_draw bsm_hmc_move(bsm_walker *walker, double step, bsm_int count)
{
  const double energy = bsm_walker_launch(walker);
  const double rise = bsm_walker_leap(walker, &walker->ends[0], step, count) - energy;
  return bsm_walker_settle(
      walker, (bsm_draw){.acceptance = bsm_acceptance(-rise), .divergent = bsm_is_divergent(rise)});
}

double bsm_walker_find_step(bsm_walker *walker, double step)
{
  double factor = 0;
  for (bsm_int k = 0; k < 100; k++) {
    const double energy = bsm_walker_launch(walker);
    const bool easy = bsm_walker_leap(walker, &walker->ends[0], step, 1) - energy < 0.4;
    if (factor != 0 && easy != (factor > 1))
      return easy ? step : step / factor;
    factor = easy ? 2 : 0.5;
    step *= factor;
  }
  return step;
}
