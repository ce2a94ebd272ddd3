/* Measures the parabola that a normal posterior's log density is, in units of its own spread. */
#include "questions/normal.h"

#include "math/dense.h"
#include "samplers/laplace.h"

#include <math.h>

static void draw_closed(const bsm_density *density, double *x)
{
  const bsm_crew *crew = density->crew;
  bsm_chain *chain = crew->chains[0];
  for (bsm_int u = 0; u < crew->plan->update_count; u++)
    crew->plan->updates[u].draw(crew->data, chain->state, &chain->rng);
  bsm_density_read(density, chain, x);
}

/* Its rows are the gradient's falls along each axis, in units of `steps`. */
static double *measure_precision(const bsm_density *density, const bsm_point *at,
                                 const double *steps)
{
  const bsm_int size = density->size;
  double *precision = bsm_crew_doubles(density->crew, size * size);
  for (bsm_int i = 0; i < size; i++) {
    double *row = precision + i * size;
    const double old = at->x[i];
    at->x[i] += steps[i];
    bsm_density_at(density, density->crew->chains[0], at->x, row);
    at->x[i] = old;
    for (bsm_int j = 0; j < size; j++)
      row[j] = (at->gradient[j] - row[j]) * steps[j];
  }
  return precision;
}

static bool may_be_normal(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  bool normal = crew->plain && crew->plan->closed && !crew->model->has_require &&
                density->leftover_count == 0;
  for (bsm_int k = 0; k < density->part_count; k++) {
    const bsm_bounds bounds = bsm_variable_bounds(crew, density->parts[k].fields->variable);
    normal &= isinf(bounds.lo) && isinf(bounds.hi);
  }
  return normal;
}

/* Each variance is the squared length of a column of the factor's inverse. */
static double *find_sds(const bsm_density *density, const double *factor, const double *steps)
{
  const bsm_int size = density->size;
  double *sds = bsm_crew_doubles(density->crew, size),
         *column = bsm_crew_doubles(density->crew, size);
  for (bsm_int j = 0; j < size; j++) {
    bsm_clear(size, column);
    column[j] = steps[j];
    bsm_lower_solve(size, factor, column);
    sds[j] = sqrt(bsm_dot(size, column, column));
  }
  return sds;
}

bsm_normal bsm_normal_of(const bsm_density *density, bsm_int most_coordinates)
{
  const bsm_crew *crew = density->crew;
  const bsm_int size = density->size;
  const bsm_normal none = {.log_mass = NAN};
  if (size > most_coordinates || !may_be_normal(density))
    return none;
  bsm_point at = bsm_point_new(density);
  double *steps = bsm_crew_doubles(crew, size), *other = bsm_crew_doubles(crew, size);
  draw_closed(density, at.x);
  for (int k = 0; k < 4; k++) {
    draw_closed(density, other);
    for (bsm_int j = 0; j < size; j++)
      steps[j] = fmax(steps[j], fabs(other[j] - at.x[j]));
  }
  const double other_height = bsm_density_at(density, crew->chains[0], other, NULL);
  at.log_density = bsm_density_at(density, crew->chains[0], at.x, at.gradient);
  double *factor = measure_precision(density, &at, steps);
  if (!bsm_cholesky_in_place(size, factor))
    return none;
  double log_mass =
      at.log_density + 0.5 * log(2 * M_PI) * (double)size - bsm_factor_log_volume(size, factor);
  for (bsm_int j = 0; j < size; j++) {
    log_mass += log(steps[j]);
    at.gradient[j] *= steps[j];
    other[j] = (other[j] - at.x[j]) / steps[j];
  }
  /* The parabola must also pass through the other draw. */
  double *whitened = bsm_crew_doubles(crew, size);
  bsm_lower_transpose_times(size, factor, other, whitened);
  const double rise = bsm_dot(size, at.gradient, other) - bsm_dot(size, whitened, whitened) / 2;
  if (!(fabs(at.log_density + rise - other_height) < 1e-7 + 1e-13 * fabs(other_height)))
    return none;
  bsm_lower_solve(size, factor, at.gradient);
  log_mass += bsm_dot(size, at.gradient, at.gradient) / 2;
  bsm_lower_transpose_solve(size, factor, at.gradient);
  for (bsm_int j = 0; j < size; j++)
    at.x[j] += steps[j] * at.gradient[j];
  return (bsm_normal){log_mass, at.x, find_sds(density, factor, steps)};
}
