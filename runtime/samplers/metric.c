/* Fits a metric as the geometric mean of the draws' covariance and the inverse covariance of their
 * gradients. For a normal posterior that is exact, however little the chains have moved. */
#include "samplers/metric.h"

#include "base/kernel.h"
#include "math/dense.h"

#include <math.h>

enum { LEAST_RANK = 16, GREATEST_RANK = 128, SUBSPACE_ROUNDS = 2, FEW = 16 };
static const double ridge = 1e-10, least_variance = 1e-15;
static const double notable_ratio = 1.4, least_haste = 1.3, most_haste = 2;

bsm_metric *bsm_metric_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_int size = density->size;
  const double affordable = fmax(LEAST_RANK, fmin(GREATEST_RANK, density->cost / 8 / (double)size));
  bsm_metric *metric = BSM_NEW(crew->context, bsm_metric, 1);
  metric->size = size;
  metric->most_rank = size <= BSM_LAPLACE_SIZE ? size : (bsm_int)fmin(affordable, (double)size / 2);
  metric->scales = bsm_crew_doubles(crew, size);
  metric->directions = bsm_crew_doubles(crew, metric->most_rank * size);
  metric->variances = bsm_crew_doubles(crew, metric->most_rank);
  metric->fitted = bsm_crew_doubles(crew, size);
  for (bsm_int j = 0; j < size; j++)
    metric->scales[j] = metric->fitted[j] = 1;
  return metric;
}

static bsm_int padded(bsm_int size)
{
  return (size + BSM_PADDING - 1) / BSM_PADDING * BSM_PADDING;
}

static void make_rows(bsm_metric *metric, const bsm_crew *crew)
{
  const bsm_int size = metric->size, stride = padded(size);
  const bool dense = bsm_metric_is_dense(metric);
  metric->rows = bsm_crew_doubles(crew, (metric->rank + 3) * stride);
  for (bsm_int i = 0; i < metric->rank; i++) {
    double *row = metric->rows + i * stride;
    for (bsm_int k = 0; dense && k < size; k++)
      bsm_axpy(size, metric->variances[k] * metric->directions[k * size + i] * metric->scales[i],
               metric->directions + k * size, row);
    for (bsm_int j = 0; j < size; j++)
      row[j] = (dense ? row[j] : metric->directions[i * size + j]) * metric->scales[j];
  }
}

/* a b', for matrices of `inner` columns. */
static double *times_transpose(const bsm_crew *crew, bsm_int rows, bsm_int columns, bsm_int inner,
                               const double *a, const double *b)
{
  double *c = bsm_crew_doubles(crew, rows * columns);
  bsm_add_product(rows, columns, inner, 1, (bsm_view){a, inner, 1}, (bsm_view){b, 1, inner}, c,
                  columns);
  return c;
}

static void times(bsm_int rows, bsm_int columns, bsm_int inner, const double *a, const double *b,
                  double *c)
{
  bsm_clear(rows * columns, c);
  bsm_add_product(rows, columns, inner, 1, (bsm_view){a, inner, 1}, (bsm_view){b, columns, 1}, c,
                  columns);
}

void bsm_metric_from_factor(bsm_metric *metric, const bsm_crew *crew, const double *factor)
{
  const bsm_int size = metric->size;
  const double *covariance = times_transpose(crew, size, size, size, factor, factor);
  for (bsm_int i = 0; i < size; i++)
    metric->scales[i] = metric->fitted[i] = sqrt(covariance[i * size + i]);
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j < size; j++)
      metric->directions[i * size + j] =
          covariance[i * size + j] / (metric->scales[i] * metric->scales[j]);
  if (!bsm_symmetric_eigen(size, metric->directions, metric->variances,
                           bsm_crew_doubles(crew, 2 * size)))
    return;
  for (bsm_int k = 0; k < size; k++)
    metric->variances[k] = fmax(metric->variances[k], least_variance);
  metric->rank = size;
  make_rows(metric, crew);
}

/* Fits the scales, and puts the history in those units, with sums of squares as variances. */
static double fit_scales(bsm_metric *metric, const bsm_crew *crew, bsm_history history)
{
  const bsm_int size = metric->size;
  const double count = (double)history.count;
  double *spreads = bsm_crew_doubles(crew, size), *slopes = bsm_crew_doubles(crew, size);
  for (bsm_int row = 0; row < history.count * size; row += size)
    for (bsm_int j = 0; j < size; j++) {
      spreads[j] += history.points[row + j] * history.points[row + j];
      slopes[j] += history.gradients[row + j] * history.gradients[row + j];
    }
  double change = 1;
  for (bsm_int j = 0; j < size; j++) {
    const double variance =
        fmin(sqrt(spreads[j] / slopes[j]), history.ceiling * spreads[j] / count);
    /* A coordinate that has not moved at all is lost in rounding. */
    const double scale = variance > 0 && isfinite(variance) ? sqrt(variance) : metric->scales[j];
    change = fmax(change, fmax(scale / metric->fitted[j], metric->fitted[j] / scale));
    metric->scales[j] = metric->fitted[j] = scale;
  }
  const double share = 1 / sqrt(count);
  for (bsm_int row = 0; row < history.count * size; row += size)
    for (bsm_int j = 0; j < size; j++) {
      history.points[row + j] *= share / metric->scales[j];
      history.gradients[row + j] *= share * metric->scales[j];
    }
  return change;
}

/* Returns how many of the rows are independent. */
static bsm_int orthonormalise(bsm_int rows, bsm_int size, double *basis)
{
  bsm_int kept = 0;
  for (bsm_int k = 0; k < rows; k++) {
    double *row = basis + k * size;
    const double before = bsm_dot(size, row, row);
    for (bsm_int pass = 0; pass < 2; pass++)
      for (bsm_int i = 0; i < kept; i++)
        bsm_axpy(size, -bsm_dot(size, row, basis + i * size), basis + i * size, row);
    const double after = bsm_dot(size, row, row), length = sqrt(after);
    if (!(after > 1e-20 * before))
      continue;
    for (bsm_int j = 0; j < size; j++)
      basis[kept * size + j] = row[j] / length;
    kept++;
  }
  return kept;
}

/* Where the scales alone are right, a point and its gradient cancel. What is left of their sum
 * spans the directions that are too wide or too narrow. */
static bsm_int find_misfits(const bsm_crew *crew, bsm_history history, bsm_int rank, bsm_int size,
                            double *basis)
{
  double *sums = bsm_crew_doubles(crew, history.count * size);
  bsm_copy(history.count * size, history.points, sums);
  bsm_axpy(history.count * size, 1, history.gradients, sums);
  for (bsm_int k = 0; k < rank; k++)
    bsm_copy(size, sums + k * history.count / rank * size, basis + k * size);
  for (bsm_int round = 0; round < SUBSPACE_ROUNDS && rank > 0; round++) {
    times(rank, size, history.count, times_transpose(crew, rank, history.count, size, basis, sums),
          sums, basis);
    rank = orthonormalise(rank, size, basis);
  }
  bsm_release(sums, sizeof(double) * (size_t)(history.count * size));
  return rank;
}

static double *covariance_within(const bsm_crew *crew, bsm_int rank, bsm_int size,
                                 const double *basis, bsm_int count, const double *rows)
{
  const double *projected = times_transpose(crew, rank, count, size, basis, rows);
  double *covariance = times_transpose(crew, rank, rank, count, projected, projected);
  for (bsm_int k = 0; k < rank; k++)
    covariance[k * rank + k] += ridge * (1e-6 + covariance[k * rank + k]);
  return covariance;
}

/* The S with S b S = a. If b = L L', it is L'^-1 (L' a L)^(1/2) L^-1. NULL if it fails. */
static double *geometric_mean(const bsm_crew *crew, bsm_int n, const double *a, double *b)
{
  double *values = bsm_crew_doubles(crew, 3 * n), *half = bsm_crew_doubles(crew, n * n);
  double *middle = bsm_crew_doubles(crew, n * n), *mean = bsm_crew_doubles(crew, n * n);
  if (!bsm_cholesky_in_place(n, b))
    return NULL;
  times(n, n, n, a, b, half);
  bsm_add_product(n, n, n, 1, (bsm_view){b, 1, n}, (bsm_view){half, n, 1}, middle, n);
  if (!bsm_symmetric_eigen(n, middle, values, values + n))
    return NULL;
  for (bsm_int k = 0; k < n; k++) {
    double *vector = middle + k * n;
    bsm_lower_transpose_solve(n, b, vector);
    const double root = sqrt(fmax(values[k], 1e-12 * values[n - 1]));
    for (bsm_int i = 0; i < n; i++)
      bsm_axpy(n, root * vector[i], vector, mean + i * n);
  }
  return mean;
}

/* A direction costs four operations for each coordinate at every step, so the more of them there
 * are, the further from 1 a variance must be. The values ascend. */
static double least_notable(const bsm_metric *metric, bsm_int count, const double *values)
{
  double least = log(notable_ratio);
  for (bsm_int low = 0, high = count - 1, taken = 1; low <= high; taken++) {
    const bool narrow = values[low] * values[high] < 1;
    const double ratio = narrow ? 1 / values[low++] : values[high--];
    least = log(notable_ratio) + (double)taken / (double)metric->most_rank;
    if (log(ratio) < least)
      return fmax(log(ratio) * 1.001, least - 1 / (double)metric->most_rank);
  }
  return least;
}

static void fit_directions(bsm_metric *metric, const bsm_crew *crew, bsm_history history)
{
  const bsm_int size = metric->size;
  bsm_int rank = metric->most_rank < history.count / 3 ? metric->most_rank : history.count / 3;
  double *basis = bsm_crew_doubles(crew, rank * size);
  for (bsm_int k = 0; rank == size && k < size; k++)
    basis[k * size + k] = 1;
  rank = rank == size ? size : find_misfits(crew, history, rank, size, basis);
  if (rank == 0)
    return;
  const double *spread = covariance_within(crew, rank, size, basis, history.count, history.points);
  double *vectors =
      geometric_mean(crew, rank, spread,
                     covariance_within(crew, rank, size, basis, history.count, history.gradients));
  double *values = bsm_crew_doubles(crew, 3 * rank), *work = values + rank;
  if (!vectors || !bsm_symmetric_eigen(rank, vectors, values, work))
    return;
  const double least_log = least_notable(metric, rank, values);
  for (bsm_int k = 0; k < rank; k++) {
    bsm_matrix_times(rank, rank, spread, vectors + k * rank, work);
    const double ceiling = history.ceiling * bsm_dot(rank, work, vectors + k * rank);
    const double variance = fmax(least_variance, fmin(values[k], ceiling));
    if (rank < size && fabs(log(variance)) < least_log)
      continue;
    bsm_transpose_times(rank, size, basis, vectors + k * rank,
                        metric->directions + metric->rank * size);
    metric->variances[metric->rank++] = variance;
  }
}

/* A coordinate's sd in the history, over the metric's. */
static double find_width(const bsm_metric *metric, bsm_history history, bsm_int j)
{
  double squares = 0, variance = 1;
  for (bsm_int row = 0; row < history.count; row++)
    squares += pow(history.points[row * metric->size + j], 2);
  for (bsm_int k = 0; k < metric->rank; k++)
    variance += (metric->variances[k] - 1) * pow(metric->directions[k * metric->size + j], 2);
  return sqrt(squares / variance);
}

/* The scale of a hierarchy ranges further than any linear fit allows, and is the slowest to mix.
 * Among many coordinates a few can be sped up at no cost, since all of them share the error that
 * limits the step, which goes as the fourth power of each one's speed. */
static void hasten_slow_coordinates(bsm_metric *metric, const bsm_density *density,
                                    bsm_history history)
{
  double *hastes = bsm_crew_doubles(density->crew, metric->size), count = 0;
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
    for (bsm_int j = part->first; j < part->first + part->count; j++) {
      const double width = part->count * FEW <= metric->size ? find_width(metric, history, j) : 1;
      hastes[j] = pow(width, 3); /* a short history understates the width */
      count += hastes[j] > least_haste;
    }
  const double most = fmin(most_haste, pow(1 + (double)metric->size / (3 * count), 0.25));
  for (bsm_int j = 0; j < metric->size; j++)
    if (hastes[j] > least_haste)
      metric->scales[j] *= fmin(hastes[j], most);
}

double bsm_metric_fit(bsm_metric *metric, const bsm_density *density, bsm_history history)
{
  const bsm_crew *crew = density->crew;
  const double change = fit_scales(metric, crew, history);
  metric->rank = 0;

  if (!history.diagonal && metric->size > 1)
    fit_directions(metric, crew, history);
  if (history.hastens && metric->size > BSM_LAPLACE_SIZE)
    hasten_slow_coordinates(metric, density, history);
  make_rows(metric, crew);
  return change;
}

/* ---- Applying it ---- */

/* Adds multiples of four rows, each of `count` vectors. */
BSM_INLINE void add_rows(bsm_int count, const bsm_octet *rows, const double *multiples,
                         bsm_octet *sums)
{
  const double a = multiples[0], b = multiples[1], c = multiples[2], d = multiples[3];
  for (bsm_int j = 0; j < count; j++)
    sums[j] +=
        (a * rows[j] + b * rows[count + j]) + (c * rows[2 * count + j] + d * rows[3 * count + j]);
}

BSM_INLINE void project_rows(bsm_int count, const bsm_octet *rows, const bsm_octet *vector,
                             double *products)
{
  bsm_octet sums[4] = {0};
  for (bsm_int j = 0; j < count; j++)
    for (int k = 0; k < 4; k++)
      sums[k] += rows[k * count + j] * vector[j];
  for (int k = 0; k < 4; k++)
    products[k] = ((sums[k][0] + sums[k][4]) + (sums[k][1] + sums[k][5])) +
                  ((sums[k][2] + sums[k][6]) + (sums[k][3] + sums[k][7]));
}

BSM_KERNEL static void push(const bsm_metric *metric, double kick, double drift,
                            const bsm_particle *particle)
{
  const bsm_int count = padded(metric->size) / BSM_PADDING;
  const double diagonal = bsm_metric_is_dense(metric) ? 0 : 1;
  const bool dense = bsm_metric_is_dense(metric);
  const bsm_octet *scales = (const bsm_octet *)metric->scales,
                  *rows = (const bsm_octet *)metric->rows;
  const bsm_octet *gradient = (const bsm_octet *)particle->point.gradient;
  bsm_octet *momentum = (bsm_octet *)particle->momentum,
            *velocity = (bsm_octet *)particle->velocity;
  bsm_octet *x = (bsm_octet *)particle->point.x;
  for (bsm_int j = 0; j < count; j++) {
    momentum[j] += kick * gradient[j];
    velocity[j] = diagonal * scales[j] * scales[j] * momentum[j];
  }
  for (bsm_int k = 0; k < metric->rank; k += 4) {
    double multiples[4];
    if (!dense)
      project_rows(count, rows + k * count, momentum, multiples);
    for (int i = 0; !dense && i < 4; i++)
      multiples[i] *= metric->variances[k + i] - 1;
    add_rows(count, rows + k * count, dense ? particle->momentum + k : multiples, velocity);
  }
  for (bsm_int j = 0; j < count; j++)
    x[j] += drift * velocity[j];
}

void bsm_metric_push(const bsm_metric *metric, double kick, double drift, bsm_particle *particle)
{
  push(metric, kick, drift, particle);
}

/* By the root of the metric within its units, or by that root's inverse. */
static void stretch(const bsm_metric *metric, bool inverse, double *work, double *vector)
{
  const bsm_int size = metric->size;
  const bool dense = bsm_metric_is_dense(metric);
  if (dense) /* a standard normal is the same along any axes */
    bsm_copy(size, vector, work);
  else
    bsm_matrix_times(metric->rank, size, metric->directions, vector, work);
  for (bsm_int k = 0; k < metric->rank; k++) {
    const double root = sqrt(metric->variances[k]);
    work[k] *= (inverse ? 1 / root : root) - (dense ? 0 : 1);
  }
  if (dense)
    bsm_clear(size, vector);
  for (bsm_int k = 0; k < metric->rank; k++)
    bsm_axpy(size, work[k], metric->directions + k * size, vector);
}

void bsm_metric_make_momentum(const bsm_metric *metric, double *work, double *z)
{
  stretch(metric, true, work, z);
  for (bsm_int j = 0; j < metric->size; j++)
    z[j] /= metric->scales[j];
}

void bsm_metric_make_displacement(const bsm_metric *metric, double *work, double *z)
{
  stretch(metric, false, work, z);
  for (bsm_int j = 0; j < metric->size; j++)
    z[j] *= metric->scales[j];
}
