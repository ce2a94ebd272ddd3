/* The leapfrog integrator, and the transitions that need no tree: Hamiltonian with a given length,
 * random-walk Metropolis, and slice sampling along the metric's axes. */
#include "samplers/transitions.h"

#include "math/dense.h"

enum { FEWEST_WALKS = 4, MOST_WALKS = 64, MOST_STEPS_OUT = 32, MOST_SHRINKS = 200 };
static const double slice_width = 3;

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

/* Evaluates ends[0] at a distance from here along its velocity. */
static double try_along(bsm_walker *walker, double distance)
{
  const bsm_int size = walker->density->size;
  bsm_point *point = &walker->ends[0].point;
  bsm_copy(size, walker->here.x, point->x);
  bsm_axpy(size, distance, walker->ends[0].velocity, point->x);
  point->log_density = bsm_density_at(walker->density, walker->chain, point->x, point->gradient);
  return point->log_density;
}

bsm_draw bsm_walk_move(bsm_walker *walker, double step)
{
  const bsm_int size = walker->density->size;
  const bsm_int count = size < FEWEST_WALKS ? FEWEST_WALKS : size > MOST_WALKS ? MOST_WALKS : size;
  bsm_draw all = {.repeated = true};
  for (bsm_int k = 0; k < count; k++) {
    bsm_rng_fill_normals(&walker->chain->rng, walker->ends[0].velocity, size);
    bsm_metric_make_displacement(walker->metric, walker->work, walker->ends[0].velocity);
    const double acceptance = bsm_acceptance(try_along(walker, step) - walker->here.log_density);
    all.repeated &= bsm_walker_settle(walker, (bsm_draw){.acceptance = acceptance}).repeated;
    all.acceptance += acceptance / (double)count;
  }
  return all;
}

/* Neal (2003), "Slice sampling": stepping out, then shrinkage. */
static void slice_along(bsm_walker *walker)
{
  bsm_rng *rng = &walker->chain->rng;
  const double level = walker->here.log_density - bsm_standard_exponential_draw(rng);
  double left = -slice_width * bsm_rng_uniform(rng), right = left + slice_width;
  const bsm_int leftward = bsm_rng_below(rng, MOST_STEPS_OUT);
  for (bsm_int k = leftward; k > 0 && try_along(walker, left) > level; k--)
    left -= slice_width;
  for (bsm_int k = leftward + 1; k < MOST_STEPS_OUT && try_along(walker, right) > level; k++)
    right += slice_width;
  for (bsm_int k = 0; k < MOST_SHRINKS; k++) {
    const double distance = left + (right - left) * bsm_rng_uniform(rng);
    if (try_along(walker, distance) > level) {
      bsm_walker_settle(walker, (bsm_draw){.acceptance = 1});
      return;
    }
    *(distance < 0 ? &left : &right) = distance;
  }
}

bsm_draw bsm_slice_move(bsm_walker *walker)
{
  const bsm_int size = walker->density->size;
  double *axis = walker->ends[0].velocity;
  for (bsm_int j = 0; j < size; j++) {
    bsm_clear(size, axis);
    axis[j] = 1;
    bsm_metric_make_displacement(walker->metric, walker->work, axis);
    slice_along(walker);
  }
  return (bsm_draw){.acceptance = 1};
}
