/* Measures curvature by differences of gradients. Each pass works in the units that the pass
 * before it found, so that neither scale nor correlation costs digits. */
#include "samplers/laplace.h"

#include "math/dense.h"

#include <float.h>
#include <math.h>

enum { MOST_PASSES = 12, MOST_PROBES = 16, MOST_NARROWINGS = 32 };
/* A probe aims to span a third of an sd, so that a kink or rounding does not mislead it. */
static const double aimed_bend = 0.1;
static const double close_gain = 0.02;
/* In log density for each sd; and as a ratio of variances that one pass can resolve. */
static const double steepest_slope = 30, greatest_narrowing = 1e8;
static const double finest_ratio = 1e-12, wide_sd = 1e8, widest_sd = 1e100;

struct bsm_laplace {
  const bsm_density *density;
  bsm_mode *mode;
  double *lengths; /* of each probe, in columns of the factor; negative if it went backwards */
  double *changes; /* row k: the fall in the gradient over probe k */
  double *curvature, *inverse, *eigenvalues, *work;
  bsm_point *probes; /* for each chain */
};

bsm_mode bsm_mode_new(const bsm_density *density)
{
  return (bsm_mode){.peak = bsm_point_new(density),
                    .factor = bsm_crew_doubles(density->crew, density->size * density->size)};
}

bsm_laplace *bsm_laplace_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_int size = density->size;
  bsm_laplace *laplace = BSM_NEW(crew->context, bsm_laplace, 1);
  *laplace = (bsm_laplace){.density = density,
                           .lengths = bsm_crew_doubles(crew, size),
                           .changes = bsm_crew_doubles(crew, size * size),
                           .curvature = bsm_crew_doubles(crew, size * size),
                           .inverse = bsm_crew_doubles(crew, size * size),
                           .eigenvalues = bsm_crew_doubles(crew, size),
                           .work = bsm_crew_doubles(crew, 2 * size),
                           .probes = BSM_NEW(crew->context, bsm_point, crew->count)};
  for (bsm_int c = 0; c < crew->count; c++)
    laplace->probes[c] = bsm_point_new(density);
  return laplace;
}

double bsm_mode_whiten(bsm_int size, const bsm_mode *mode, const double *x, double *z)
{
  for (bsm_int j = 0; j < size; j++)
    z[j] = x[j] - mode->peak.x[j];
  bsm_lower_solve(size, mode->factor, z);
  return bsm_dot(size, z, z);
}

void bsm_mode_colour(bsm_int size, const bsm_mode *mode, const double *z, double *x)
{
  bsm_lower_times(size, mode->factor, z, x);
  bsm_axpy(size, 1, mode->peak.x, x);
}

void bsm_factor_stretch(bsm_int size, double *factor, const double *lower)
{
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j <= i; j++) {
      double sum = 0;
      for (bsm_int k = j; k <= i; k++)
        sum += factor[i * size + k] * lower[k * size + j];
      factor[i * size + j] = sum;
    }
}

double bsm_factor_log_volume(bsm_int size, const double *factor)
{
  double log_volume = 0;
  for (bsm_int j = 0; j < size; j++)
    log_volume += log(factor[j * size + j]);
  return log_volume;
}

/* Steps along one column. It gives the squared length in sds, or NaN beyond a wall. */
static double measure_bend(const bsm_laplace *laplace, bsm_chain *chain, bsm_int column,
                           double length)
{
  const bsm_int size = laplace->density->size;
  const bsm_mode *mode = laplace->mode;
  bsm_point *probe = &laplace->probes[chain->index];
  for (bsm_int j = 0; j < size; j++)
    probe->x[j] = mode->peak.x[j] + length * mode->factor[j * size + column];
  if (!isfinite(bsm_density_at(laplace->density, chain, probe->x, probe->gradient)))
    return NAN;
  double bend = 0;
  for (bsm_int j = 0; j < size; j++) {
    probe->gradient[j] = mode->peak.gradient[j] - probe->gradient[j];
    bend += probe->gradient[j] * length * mode->factor[j * size + column];
  }
  if (!isfinite(bend))
    return NAN;
  bsm_copy(size, probe->gradient, laplace->changes + column * size);
  laplace->lengths[column] = length;
  return fabs(bend);
}

static void probe_column(const bsm_laplace *laplace, bsm_chain *chain, bsm_int column)
{
  double length = sqrt(aimed_bend), too_short = 0, too_long = INFINITY;
  laplace->lengths[column] = 1e-3;
  bsm_clear(laplace->density->size, laplace->changes + column * laplace->density->size);
  for (bsm_int k = 0; k < MOST_PROBES && too_long > 2 * too_short; k++) {
    double bend = measure_bend(laplace, chain, column, length);
    if (isnan(bend))
      bend = measure_bend(laplace, chain, column, -length);
    if (bend > aimed_bend / 30 && bend < aimed_bend * 6)
      return;
    *(bend < aimed_bend ? &too_short : &too_long) = length;
    length *= isnan(bend) ? 0.03 : fmin(1e3, fmax(1e-3, sqrt(aimed_bend / bend)));
    if (length <= too_short || length >= too_long)
      length = sqrt(too_short * too_long);
  }
}

static void probe_columns(void *shared, bsm_chain *chain)
{
  const bsm_laplace *laplace = shared;
  for (bsm_int k = chain->index; k < laplace->density->size; k += laplace->density->crew->count)
    probe_column(laplace, chain, k);
}

/* Scales the factor's columns to the probes, and finds the curvature in those units. */
static void measure_curvature(bsm_laplace *laplace)
{
  const bsm_density *density = laplace->density;
  const bsm_int size = density->size;
  double *factor = laplace->mode->factor, *curvature = laplace->curvature;
  bsm_crew_run(density->crew, density->cost * (double)size, probe_columns, laplace);
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j <= i; j++)
      factor[i * size + j] *= fabs(laplace->lengths[j]) / sqrt(aimed_bend);
  for (bsm_int k = 0; k < size; k++) {
    bsm_lower_transpose_times(size, factor, laplace->changes + k * size, curvature + k * size);
    for (bsm_int j = 0; j < size; j++)
      curvature[k * size + j] /= copysign(sqrt(aimed_bend), laplace->lengths[k]);
  }
  for (bsm_int i = 0; i < size; i++) {
    for (bsm_int j = 0; j < i; j++)
      curvature[i * size + j] = curvature[j * size + i] =
          (curvature[i * size + j] + curvature[j * size + i]) / 2;
    /* A probe that found no bend before the walls has at least measured the room between them. */
    if (fabs(curvature[i * size + i]) < 0.03)
      curvature[i * size + i] = 0.03;
  }
}

/* Makes the curvature's inverse the new unit. Returns the least eigenvalue that it had. */
static double absorb_curvature(bsm_laplace *laplace)
{
  const bsm_int size = laplace->density->size;
  double *vectors = laplace->curvature, *inverse = laplace->inverse;
  if (!bsm_symmetric_eigen(size, vectors, laplace->eigenvalues, laplace->work))
    return NAN;
  bsm_clear(size * size, inverse);
  for (bsm_int k = 0; k < size; k++) {
    const double variance = 1 / fmax(fabs(laplace->eigenvalues[k]), 1e-8);
    for (bsm_int i = 0; i < size; i++)
      bsm_axpy(i + 1, variance * vectors[k * size + i], vectors + k * size, inverse + i * size);
  }
  if (!bsm_cholesky_in_place(size, inverse))
    return NAN;
  bsm_factor_stretch(size, laplace->mode->factor, inverse);
  return laplace->eigenvalues[0];
}

double bsm_laplace_climb(bsm_laplace *laplace, bsm_mode *mode)
{
  const bsm_density *density = laplace->density;
  double *whitened = laplace->work, *direction = laplace->work + density->size;
  const double start = mode->peak.log_density;
  for (bsm_int k = 0; k < 4; k++) {
    bsm_lower_transpose_times(density->size, mode->factor, mode->peak.gradient, whitened);
    bsm_lower_times(density->size, mode->factor, whitened, direction);
    if (bsm_dot(density->size, whitened, whitened) < 1e-4 ||
        !bsm_line_search(density, density->crew->chains[0], direction, &mode->peak,
                         &laplace->probes[0]))
      break;
  }
  return mode->peak.log_density - start;
}

/* A peak against a wall may have a slope and no curvature. The slope then sets its width. */
static void narrow_to_slope(bsm_laplace *laplace)
{
  const bsm_int size = laplace->density->size;
  double *slope = laplace->work;
  for (bsm_int pass = 0; pass < MOST_NARROWINGS; pass++) {
    bsm_lower_transpose_times(size, laplace->mode->factor, laplace->mode->peak.gradient, slope);
    const double squared = bsm_dot(size, slope, slope);
    if (!(squared > steepest_slope * steepest_slope))
      return;
    const double weight = fmin(0.25, greatest_narrowing / squared);
    for (bsm_int i = 0; i < size; i++)
      for (bsm_int j = 0; j < size; j++)
        laplace->curvature[i * size + j] = (i == j) + weight * slope[i] * slope[j];
    absorb_curvature(laplace);
  }
}

typedef enum { SOUND, FLAT, PINCHED } Shape;

/* Whether some direction is too wide beside the others for doubles to resolve, or too narrow. */
static Shape judge_shape(bsm_int size, const bsm_mode *mode)
{
  Shape shape = SOUND;
  for (bsm_int i = 0; i < size; i++) {
    const double *row = mode->factor + i * size;
    const double sd = sqrt(bsm_dot(i + 1, row, row));
    if (!(sd < widest_sd) || (row[i] < finest_ratio * sd && sd > wide_sd))
      return FLAT;
    if (row[i] < finest_ratio * sd || row[i] < 100 * DBL_EPSILON * fabs(mode->peak.x[i]))
      shape = PINCHED;
  }
  return shape;
}

void bsm_laplace_fit(bsm_laplace *laplace, bsm_mode *mode)
{
  const bsm_int size = laplace->density->size;
  laplace->mode = mode;
  mode->converged = false;
  Shape shape = SOUND;
  for (bsm_int pass = 0; pass < MOST_PASSES && !mode->converged && shape == SOUND; pass++) {
    measure_curvature(laplace);
    const double least = absorb_curvature(laplace);
    if (isnan(least) || bsm_crew_interrupted(laplace->density->crew))
      break;
    mode->converged =
        bsm_laplace_climb(laplace, mode) < close_gain * (double)(1 + pass) && least > 0.02;
    if (mode->converged)
      narrow_to_slope(laplace);
    shape = judge_shape(size, mode);
  }
  mode->flat = shape == FLAT;
  mode->converged &= shape == SOUND;
  mode->log_volume = bsm_factor_log_volume(size, mode->factor);
  mode->log_mass = mode->peak.log_density + mode->log_volume + 0.5 * log(2 * M_PI) * (double)size;
  if (shape == PINCHED || isnan(mode->log_mass))
    mode->log_mass = -INFINITY;
}

double bsm_mode_regression(bsm_int size, const bsm_mode *mode, bsm_int axis, double *direction)
{
  double row[BSM_LAPLACE_SIZE];
  const double sd = sqrt(bsm_dot(size, mode->factor + axis * size, mode->factor + axis * size));
  for (bsm_int j = 0; j < size; j++)
    row[j] = mode->factor[axis * size + j] / sd;
  bsm_lower_times(size, mode->factor, row, direction);
  return sd;
}
