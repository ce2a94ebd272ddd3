/* The largest weights are replaced by the quantiles of a generalised Pareto fit to them. */
#include "answers/psis.h"

#include <math.h>

#include "base/session.h"
#include "results/sort.h"
#include "runs/strip_math.h"

enum { SHORTEST_TAIL = 5, SAMPLED = 64 };

struct PsisRoom {
  const StripMath *math;
  int64_t count, tail;
  double *weights, *large;
  bsm_sorted sorted;
  uint64_t *scratch;
  double *excesses, *smoothed;
  double *log_shares; /* of the mass that lies beyond each place in a tail of `shares_for` */
  int64_t shares_for;
  int64_t grid;
  double *offsets, *slopes, *sums;
};

static double *doubles(int64_t count)
{
  return session_alloc((size_t)strip_padded(count + 1) * sizeof(double));
}

PsisRoom *psis_room(int64_t count)
{
  const int64_t tail = (int64_t)ceil(fmin((double)count / 5, 3 * sqrt((double)count)));
  const int64_t grid = 30 + (int64_t)sqrt((double)tail);
  PsisRoom *room = NEW(PsisRoom, strip_math(), count, tail, doubles(count), doubles(count),
                       {doubles(count), (uint32_t *)doubles(count)}, (uint64_t *)doubles(2 * count),
                       doubles(tail), doubles(tail), doubles(tail), 0, grid, doubles(grid),
                       doubles(grid), doubles(grid));
  for (int64_t j = 0; j < grid; j++)
    room->offsets[j] = (sqrt((double)grid / ((double)j + 0.5)) - 1) / 3;
  return room;
}

double psis_limit(int64_t count)
{
  return fmin(0.7, 1 - 1 / log10((double)count));
}

/* Sorts at least the tail and one more of the weights, which are at most 1, and says how many. A
 * sample gives a floor that spares sorting the rest. */
static int64_t sort_largest(PsisRoom *room)
{
  double floor = 0;
  int64_t above = (int64_t)(1.3 * SAMPLED * (double)room->tail / (double)room->count) + 3;
  if (room->count > 4 * SAMPLED) {
    for (int64_t k = 0; k < SAMPLED; k++)
      room->large[k] = room->weights[k * room->count / SAMPLED];
    bsm_sort(room->large, SAMPLED, 0, 1, room->sorted, room->scratch);
  } else {
    above = SAMPLED;
  }
  for (;; above *= 2) {
    floor = above < SAMPLED ? room->sorted.values[SAMPLED - above] : 0;
    int64_t count = 0;
    for (int64_t k = 0; k < room->count; k++) {
      room->large[count] = room->weights[k];
      count += room->weights[k] >= floor;
    }
    if (count > room->tail || floor == 0) {
      bsm_sort(room->large, count, floor, 1, room->sorted, room->scratch);
      return count;
    }
  }
}

typedef struct {
  double k, scale;
} Pareto;

static double mean_log(PsisRoom *room, int64_t count, double slope)
{
  double slopes[STRIP_GRAIN] = {slope}, sums[STRIP_GRAIN];
  room->math->sums_of_logs(STRIP_GRAIN, slopes, count, room->excesses, sums);
  return sums[0] / (double)count;
}

/* Zhang and Stephens (2009): the mean of k / scale under its profile likelihood, on a grid. Then a
 * weak prior draws k towards 1/2. The excesses ascend. */
static Pareto fit_tail(PsisRoom *room, int64_t count)
{
  const double n = (double)count, *x = room->excesses;
  const double quartile = x[(int64_t)(n / 4 + 0.5) - 1];
  const int64_t length = strip_padded(room->grid);
  for (int64_t j = 0; j < length; j++)
    room->slopes[j] = room->offsets[j] / quartile - 1 / x[count - 1];
  room->math->sums_of_logs(strip_padded(room->grid), room->slopes, count, x, room->sums);
  double best = -INFINITY, total = 0, slope = 0;
  for (int64_t j = 0; j < room->grid; j++) {
    const double k = room->sums[j] / n;
    room->sums[j] = k == 0 || isinf(k) ? -INFINITY : n * (log(room->slopes[j] / k) - k - 1);
    best = room->sums[j] > best ? room->sums[j] : best;
  }
  room->math->exponentials(length, room->sums, 1, -best, room->sums);
  for (int64_t j = 0; j < room->grid; j++) {
    total += room->sums[j];
    slope += room->sums[j] * room->slopes[j];
  }
  slope /= total;
  const double k = mean_log(room, count, slope);
  return (Pareto){(n * k + 10 * 0.5) / (n + 10), k / slope};
}

static void smooth(PsisRoom *room, int64_t count, Pareto fit, double cutoff)
{
  for (int64_t j = 0; j < count && room->shares_for != count; j++)
    room->log_shares[j] = log1p(-((double)j + 0.5) / (double)count);
  room->shares_for = count;
  room->math->exponentials(strip_padded(count), room->log_shares, -fit.k, 0, room->smoothed);
  const double stretch = fit.scale / fit.k;
  for (int64_t j = 0; j < count; j++) {
    const double weight = cutoff + stretch * (room->smoothed[j] - 1);
    room->smoothed[j] = weight < 1 ? weight : 1;
  }
}

/* The sum over the draws, without their padding, of exp(sign * (value - top)). */
static double exponentials(PsisRoom *room, const double *values, double sign, double top)
{
  const int64_t length = strip_padded(room->count);
  const double sum = room->math->exponentials(length, values, sign, -sign * top, room->weights);
  return sum - (double)(length - room->count) * room->weights[length - 1];
}

Psis psis_of(PsisRoom *room, const double *log_likelihood)
{
  const double draws = (double)room->count;
  double ends[2];
  room->math->ends(strip_padded(room->count), log_likelihood, ends);
  if (!(ends[1] - ends[0] > 1e-9))
    return (Psis){ends[0], ends[0], 0};
  Psis result = {.fitted = ends[1] + log(exponentials(room, log_likelihood, 1, ends[1]) / draws)};

  /* A weight is 1 / likelihood, scaled so that the greatest is 1. */
  double total = exponentials(room, log_likelihood, -1, ends[0]), shares = draws;
  const double *end = room->sorted.values + sort_largest(room);
  const double cutoff = room->count > room->tail ? end[-room->tail - 1] : 1;
  int64_t count = room->tail;
  while (count > 0 && end[-count] <= cutoff)
    count--;
  for (int64_t j = 0; j < count; j++)
    room->excesses[j] = end[j - count] - cutoff;
  const Pareto fit = count >= SHORTEST_TAIL ? fit_tail(room, count) : (Pareto){NAN, NAN};
  if (isfinite(fit.k) && isfinite(fit.scale) && end[-count] < 1) {
    smooth(room, count, fit, cutoff);
    for (int64_t j = 0; j < count; j++) {
      total += room->smoothed[j] - end[j - count];
      shares += room->smoothed[j] / end[j - count] - 1;
    }
    result.k = fit.k;
  } else {
    /* Weights with few values, from discrete unknowns, are safe if no draw has a large share. */
    result.k = total >= 20 ? 0 : INFINITY;
  }
  result.elpd = ends[0] + log(shares / total);
  return result;
}
