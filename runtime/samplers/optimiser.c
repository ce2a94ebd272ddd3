/* Limited-memory BFGS, with the diagonal scaling of Gilbert and Lemarechal (1989). libLBFGS stops
 * at an infinite value and has one scale for all coordinates, and posteriors need better. */
#include "samplers/optimiser.h"

#include "math/dense.h"

#include <math.h>

enum { MEMORY = 8, MOST_TRIALS = 40 };

struct bsm_optimiser {
  const bsm_density *density;
  double *steps, *changes; /* the latest steps, and how the gradient fell over each */
  double products[MEMORY];
  bsm_int pair_count;
  const double *factor; /* the variances are of the coordinates that this whitens */
  double *variances, *direction, *whitened;
  bsm_point before, trial;
};

bsm_point bsm_point_new(const bsm_density *density)
{
  return (bsm_point){bsm_crew_doubles(density->crew, density->size),
                     bsm_crew_doubles(density->crew, density->size), -INFINITY};
}

void bsm_point_copy(bsm_int size, const bsm_point *from, bsm_point *to)
{
  bsm_copy(size, from->x, to->x);
  bsm_copy(size, from->gradient, to->gradient);
  to->log_density = from->log_density;
}

bsm_optimiser *bsm_optimiser_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  bsm_optimiser *optimiser = bsm_crew_bytes(crew, sizeof *optimiser);
  *optimiser = (bsm_optimiser){.density = density,
                               .steps = bsm_crew_doubles(crew, MEMORY * density->size),
                               .changes = bsm_crew_doubles(crew, MEMORY * density->size),
                               .variances = bsm_crew_doubles(crew, density->size),
                               .direction = bsm_crew_doubles(crew, density->size),
                               .whitened = bsm_crew_doubles(crew, density->size),
                               .before = bsm_point_new(density),
                               .trial = bsm_point_new(density)};
  return optimiser;
}

const double *bsm_optimiser_variances(const bsm_optimiser *optimiser)
{
  return optimiser->variances;
}

void bsm_optimiser_factor(const bsm_optimiser *optimiser, double *factor)
{
  const bsm_int size = optimiser->density->size;
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j < size; j++)
      factor[i * size + j] = (optimiser->factor ? optimiser->factor[i * size + j] : i == j) *
                             sqrt(optimiser->variances[j]);
}

bool bsm_line_search(const bsm_density *density, bsm_chain *chain, const double *direction,
                     bsm_point *point, bsm_point *trial)
{
  const bsm_int size = density->size;
  const double first_slope = bsm_dot(size, point->gradient, direction);
  double slope = first_slope, length = 1;
  bool moved = false, shortened = false;
  for (bsm_int k = 0; k < MOST_TRIALS && slope > 0; k++) {
    bsm_copy(size, point->x, trial->x);
    bsm_axpy(size, length, direction, trial->x);
    trial->log_density = bsm_density_at(density, chain, trial->x, trial->gradient);
    const double gain = trial->log_density - point->log_density;
    const double new_slope = bsm_dot(size, trial->gradient, direction);
    if (gain > 1e-4 * length * slope && isfinite(new_slope)) {
      bsm_point_copy(size, trial, point);
      moved = true;
      slope = new_slope;
      if (shortened || slope < 0.8 * first_slope)
        break;
      length *= 4;
    } else if (moved || length * slope < 1e-14 * (1 + fabs(point->log_density))) {
      break;
    } else {
      /* The top of the parabola through both ends, within limits that widen with each failure. */
      const double top = isfinite(gain) ? 0.5 * length * slope / (length * slope - gain) : 0;
      length *= fmin(0.5, fmax(top, k < 4 ? 0.2 : 0.02));
      shortened = true;
    }
  }
  return moved;
}

static void apply_guess(const bsm_optimiser *o, double *vector)
{
  const bsm_int size = o->density->size;
  double *whitened = o->factor ? o->whitened : vector;
  if (o->factor)
    bsm_lower_transpose_times(size, o->factor, vector, whitened);
  for (bsm_int j = 0; j < size; j++)
    whitened[j] *= o->variances[j];
  if (o->factor)
    bsm_lower_times(size, o->factor, whitened, vector);
}

static void choose_direction(bsm_optimiser *o, const double *gradient)
{
  const bsm_int size = o->density->size;
  const bsm_int oldest = o->pair_count > MEMORY ? o->pair_count - MEMORY : 0;
  double shares[MEMORY], *direction = o->direction;
  bsm_copy(size, gradient, direction);
  for (bsm_int pair = o->pair_count - 1; pair >= oldest; pair--) {
    const bsm_int k = pair % MEMORY;
    shares[k] = bsm_dot(size, o->steps + k * size, direction) / o->products[k];
    bsm_axpy(size, -shares[k], o->changes + k * size, direction);
  }
  apply_guess(o, direction);
  for (bsm_int pair = oldest; pair < o->pair_count; pair++) {
    const bsm_int k = pair % MEMORY;
    const double share = bsm_dot(size, o->changes + k * size, direction) / o->products[k];
    bsm_axpy(size, shares[k] - share, o->steps + k * size, direction);
  }
  /* With no curvature known, go one supposed sd. */
  const double length = o->pair_count == 0 ? sqrt(bsm_dot(size, direction, gradient)) : 0;
  for (bsm_int j = 0; length > 1 && j < size; j++)
    direction[j] /= length;
}

static void rescale(bsm_optimiser *o, const double *step, const double *change, double product)
{
  const bsm_int size = o->density->size;
  double changes = 0, steps = 0;
  for (bsm_int j = 0; j < size; j++) {
    changes += change[j] * change[j] * o->variances[j];
    steps += step[j] * step[j] / o->variances[j];
  }
  for (bsm_int j = 0; j < size; j++) {
    const double unexplored = 1 - step[j] * step[j] / (o->variances[j] * steps);
    const double variance =
        product / (changes * unexplored / o->variances[j] + change[j] * change[j]);
    if (variance > 0 && isfinite(variance))
      o->variances[j] = variance;
  }
}

static void remember(bsm_optimiser *o, const bsm_point *point)
{
  const bsm_int size = o->density->size, k = o->pair_count % MEMORY;
  double *step = o->trial.x, *change = o->trial.gradient;
  for (bsm_int j = 0; j < size; j++) {
    step[j] = point->x[j] - o->before.x[j];
    change[j] = o->before.gradient[j] - point->gradient[j];
  }
  const double product = bsm_dot(size, step, change);
  if (!(product > 1e-10 * bsm_dot(size, step, o->before.gradient)))
    return;
  bsm_copy(size, step, o->steps + k * size);
  bsm_copy(size, change, o->changes + k * size);
  o->products[k] = product;
  o->pair_count++;
  if (o->factor) {
    bsm_lower_solve(size, o->factor, step);
    bsm_lower_transpose_times(size, o->factor, change, o->whitened);
  }
  rescale(o, step, o->factor ? o->whitened : change, product);
}

static void forget(bsm_optimiser *o)
{
  o->pair_count = 0;
  for (bsm_int j = 0; j < o->density->size; j++)
    o->variances[j] = 1;
}

void bsm_optimise(bsm_optimiser *optimiser, bsm_chain *chain, bsm_climb climb, bsm_point *point)
{
  const bsm_density *density = optimiser->density;
  const bsm_int limit = chain->evaluations + climb.evaluations;
  point->log_density = bsm_density_at(density, chain, point->x, point->gradient);
  optimiser->factor = climb.factor;
  forget(optimiser);
  const double ceiling = climb.most_gain > 0 ? point->log_density + climb.most_gain : INFINITY;
  bsm_int small_gains = 0;
  while (small_gains < 2 && isfinite(point->log_density) && point->log_density < ceiling &&
         chain->evaluations < limit && !bsm_crew_interrupted(density->crew)) {
    choose_direction(optimiser, point->gradient);
    bsm_point_copy(density->size, point, &optimiser->before);
    if (bsm_line_search(density, chain, optimiser->direction, point, &optimiser->trial)) {
      const double gain = point->log_density - optimiser->before.log_density;
      small_gains = gain < climb.tolerance ? small_gains + 1 : 0;
      remember(optimiser, point);
    } else if (optimiser->pair_count > 0 && small_gains++ == 0) {
      forget(optimiser);
    } else {
      return;
    }
  }
}
