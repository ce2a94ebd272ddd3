/* One sort serves the quantiles, the histogram, the ranks, the folded ranks and the tails. */
#include "results/summary.h"

#include "base/kernel.h"
#include "bsm_math.h"
#include "results/mixing.h"
#include "results/sort.h"

#include <stdbool.h>
#include <string.h>

bsm_summary bsm_summary_unknown(void)
{
  return (bsm_summary){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, {0}};
}

/* Each chain is split in two, and loses its middle draw if it has one. */
static bsm_int split_count(bsm_summariser summariser)
{
  return summariser.chains * (summariser.length / 2 * 2);
}

/* scores[j] is the normal score of rank 1 + j / 2, since tied draws share their mean rank. Away
 * from the ends, a Taylor series gives a whole stretch of scores to 13 digits. */
BSM_KERNEL static void fill_scores(double *scores, bsm_int count)
{
  const double step = 0.5 / ((double)count + 0.25);
  for (bsm_int start = 0; start < count;) {
    const int reach = (int)(start / 128);
    const double z = bsm_inv_phi(((double)(start + reach) + 1.25) * step);
    const double slope = step * sqrt(2 * M_PI) * exp(z * z / 2);
    const double third = (1 + 2 * z * z) / 6;
    const double fourth = z * (7 + 6 * z * z) / 24;
    const double fifth = (7 + z * z * (46 + 24 * z * z)) / 120;
    const int last = start + 2 * reach < count ? reach : (int)(count - 1 - start - reach);
    for (int k = -reach; k <= last; k++) {
      const double u = k * slope;
      scores[start + reach + k] =
          z + u * (1 + u * (z / 2 + u * (third + u * (fourth + u * fifth))));
    }
    start += 2 * reach + 1;
  }
}

/* The table stops at the median, as the scores are symmetric about it. */
BSM_INLINE double score_at(const double *scores, bsm_int count, bsm_int j)
{
  return j < count ? scores[j] : -scores[2 * count - 2 - j];
}

void bsm_summariser_prepare(bsm_summariser summariser)
{
  fill_scores(summariser.scores, split_count(summariser));
}

static bsm_int whole_lines(bsm_int doubles)
{
  return (doubles + 7) / 8 * 8;
}

/* The scratch holds the sorted draws and their order, and then a stretch that is used in turn for
 * sorting, for folding and for autocovariances. */
bsm_int bsm_summary_room(bsm_summariser summariser)
{
  const bsm_int count = whole_lines(summariser.chains * summariser.length);
  const bsm_int mixing = bsm_mixing_room(2 * summariser.chains, summariser.length / 2);
  return count + whole_lines(count / 2) + whole_lines(mixing > 2 * count ? mixing : 2 * count);
}

typedef struct {
  double *draws;
  bsm_int count;
  bsm_sorted sorted;
  double *spare;
  const double *scores;
  bsm_chains halves;
} Work;

typedef struct {
  double lo, hi;
  bool has_nan;
} Range;

BSM_KERNEL static Range range_of(const double *x, bsm_int count)
{
  double lo = INFINITY;
  double hi = -INFINITY;
  bsm_int nans = 0;
#pragma omp simd reduction(min : lo) reduction(max : hi) reduction(+ : nans)
  for (bsm_int i = 0; i < count; i++) {
    lo = x[i] < lo ? x[i] : lo;
    hi = x[i] > hi ? x[i] : hi;
    nans += isnan(x[i]) != 0;
  }
  return (Range){lo, hi, nans > 0};
}

static double quantile(const Work *work, double p)
{
  const double place = p * (double)(work->count - 1);
  const double *at = work->sorted.values + (bsm_int)place;
  const double share = place - floor(place);
  if (share == 0 || at[0] == at[1])
    return at[0];
  const double gap = at[1] - at[0];
  return isfinite(gap) ? at[0] + share * gap : (1 - share) * at[0] + share * at[1];
}

static bsm_int count_below(const Work *work, double value)
{
  bsm_int lo = 0;
  for (bsm_int hi = work->count; lo < hi;) {
    const bsm_int middle = (lo + hi) / 2;
    if (work->sorted.values[middle] < value)
      lo = middle + 1;
    else
      hi = middle;
  }
  return lo;
}

static bsm_int count_up_to(const Work *work, double value)
{
  return value == INFINITY ? work->count : count_below(work, nextafter(value, INFINITY));
}

/* Of the middle 99%. Whole numbers get bins of a whole width, which would otherwise be uneven. */
static void draw_histogram(const Work *work, uint8_t *heights)
{
  double lo = work->sorted.values[work->count / 200];
  const double hi = work->sorted.values[work->count - 1 - work->count / 200];
  double width = (hi - lo) / BSM_HISTOGRAM_BINS;
  if (!isfinite(width))
    return;
  if (lo == floor(lo) && hi == floor(hi)) {
    width = floor(width) + 1;
    lo -= 0.5;
  }
  bsm_int counts[BSM_HISTOGRAM_BINS];
  bsm_int most = 1;
  for (bsm_int bin = 0, before = count_below(work, lo); bin < BSM_HISTOGRAM_BINS; bin++) {
    counts[bin] = count_up_to(work, fmin(lo + (double)(bin + 1) * width, hi)) - before;
    before += counts[bin];
    most = counts[bin] > most ? counts[bin] : most;
  }
  for (int bin = 0; bin < BSM_HISTOGRAM_BINS; bin++)
    heights[bin] = (uint8_t)((counts[bin] * BSM_HISTOGRAM_LEVELS + most - 1) / most);
}

/* Writes the draws less their median, in a unit near their size, so that squares keep their digits
 * both near 1e9 and near 1e-300. */
BSM_KERNEL static void find_moments(const Work *work, Range range, double *scaled,
                                    bsm_summary *summary)
{
  const double *x = work->draws;
  const double count = (double)work->count;
  const double scale = exp2(-fmax(logb(fmax(-range.lo, range.hi)), -1000));
  const double origin = summary->median * scale;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (bsm_int i = 0; i < work->count; i++) {
    scaled[i] = x[i] * scale - origin;
    sum += scaled[i];
  }
  const double mean = sum / count;
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (bsm_int i = 0; i < work->count; i++)
    squares += (scaled[i] - mean) * (scaled[i] - mean);
  summary->mean = (origin + mean) / scale;
  summary->sd = sqrt(squares / (count - 1)) / scale;
}

static void drop_middles(double *values, bsm_summariser summariser)
{
  const bsm_int half = summariser.length / 2;
  for (bsm_int h = 1; h < 2 * summariser.chains; h++)
    memmove(values + h * half, values + h * half + (h + 1) / 2, half * sizeof *values);
}

/* Writes the normal score of each sorted value's rank, at its place among the draws. */
BSM_KERNEL static void score(const Work *work, bsm_sorted sorted, double *out)
{
  const double *x = sorted.values;
  const double *scores = work->scores;
  const bsm_int count = work->count;
  bsm_int ties = 0;
  for (bsm_int i = 1; i < count; i++)
    ties += x[i] == x[i - 1];
  if (ties < count / 64) {
    for (bsm_int i = 0; i < count; i++)
      out[sorted.order[i]] = score_at(scores, count, 2 * i);
    for (bsm_int first = 0; ties > 0; first++) {
      bsm_int last = first;
      while (last + 1 < count && x[last + 1] == x[first])
        last++;
      for (bsm_int i = first; last > first && i <= last; i++)
        out[sorted.order[i]] = score_at(scores, count, first + last);
      ties -= last - first;
      first = last;
    }
    return;
  }
  /* Ties are too many to predict: find the two ends of each one's run without branching. */
  uint32_t *firsts = (uint32_t *)work->spare + count;
  firsts[0] = 0;
  for (bsm_int i = 1; i < count; i++)
    firsts[i] = x[i] > x[i - 1] ? (uint32_t)i : 0;
  for (uint32_t *at = firsts, first = 0; at < firsts + count; at++)
    *at = first = *at > first ? *at : first;
  for (bsm_int i = count - 1, last = i; i >= 0; i--) {
    out[sorted.order[i]] = score_at(scores, count, firsts[i] + last);
    last = firsts[i] == i ? i - 1 : last;
  }
}

/* Sorts the draws by their distance from the median. Those distances fall and then rise, so it is
 * a merge, which is made from both ends at once so that the processor can overlap the two. */
BSM_KERNEL static bsm_sorted fold(const Work *work)
{
  const bsm_int count = work->count;
  double *distances = work->sorted.values;
  const uint32_t *order = work->sorted.order;
  const double median = distances[count / 2 - 1] / 2 + distances[count / 2] / 2;
  for (bsm_int i = 0; i < count; i++)
    distances[i] = distances[i] == median ? 0 : fabs(distances[i] - median);

  /* Distances order as their bits do, and whole numbers are quicker to compare. */
  typedef uint64_t __attribute__((may_alias)) Bits;
  const Bits *bits = (const Bits *)distances;
  const bsm_sorted folded = {work->draws, (uint32_t *)work->spare};
  bsm_int inner = count / 2 - 1;
  bsm_int outer = 0;
  for (bsm_int near = 0, far = count - 1; near < far; near++, far--) {
    const bsm_int inner_right = inner + 1 + near;
    const bool inner_left = bits[inner] <= bits[inner_right];
    const bsm_int nearest = inner_right - (-(bsm_int)inner_left & (near + 1));
    inner -= inner_left;
    const bool outer_left = bits[outer] > bits[outer + far];
    const bsm_int farthest = outer + (((bsm_int)outer_left - 1) & far);
    outer += outer_left;
    folded.values[near] = distances[nearest];
    folded.order[near] = order[nearest];
    folded.values[far] = distances[farthest];
    folded.order[far] = order[farthest];
  }
  return folded;
}

/* The ESS of whether a draw is among the lowest so many; NaN if all or none are. */
static double cut_ess(const Work *work, bsm_int cut)
{
  if (cut == 0 || cut == work->count)
    return NAN;
  return 2 * cut < work->count
             ? bsm_indicator_ess(work->halves, work->sorted.order, cut)
             : bsm_indicator_ess(work->halves, work->sorted.order + cut, work->count - cut);
}

static void diagnose(const Work *work, double low_point, double high_point, bsm_summary *summary)
{
  const bsm_int high_cut = count_up_to(work, high_point);
  const bsm_int tied_cut = count_below(work, high_point);
  const double low = cut_ess(work, count_up_to(work, low_point));
  const double high = cut_ess(work, high_cut);
  const double tied = tied_cut == high_cut ? NAN : cut_ess(work, tied_cut);
  /* As in ArviZ, a constant indicator is worth its number of draws. */
  summary->ess_tail = fmin(fmin(low, high), isnan(low + high) ? (double)work->count : INFINITY);

  /* The draws and the sorted values are overwritten in turn, which spares the memory. */
  score(work, work->sorted, work->draws);
  const bsm_mixing bulk = bsm_mixing_of(work->halves, work->draws);
  score(work, fold(work), work->sorted.values);
  summary->ess_bulk = bulk.ess;
  summary->rhat = fmax(bulk.rhat, bsm_rhat_of(work->halves, work->sorted.values));
  summary->ess_least = fmin(fmin(bulk.ess, low), fmin(high, tied));
}

static bsm_summary constant_summary(double value)
{
  bsm_summary summary = bsm_summary_unknown();
  summary.mean = summary.lower = summary.median = summary.upper = value;
  summary.sd = summary.mcse = 0;
  return summary;
}

bsm_summary bsm_summarise(bsm_summariser summariser, double *draws, double *scratch)
{
  const bsm_int count = summariser.chains * summariser.length;
  const Range range = range_of(draws, count);
  bsm_summary summary = bsm_summary_unknown();
  if (range.has_nan)
    return summary;
  if (range.lo == range.hi)
    return constant_summary(range.lo);

  double *order = scratch + whole_lines(count);
  double *spare = order + whole_lines(whole_lines(count) / 2);
  Work work = {draws,
               count,
               {scratch, (uint32_t *)order},
               spare,
               summariser.scores,
               {2 * summariser.chains, summariser.length / 2, spare}};
  bsm_sort(draws, count, range.lo, range.hi, work.sorted, (uint64_t *)spare);
  summary.lower = quantile(&work, 0.025);
  summary.median = quantile(&work, 0.5);
  summary.upper = quantile(&work, 0.975);
  const double low_point = quantile(&work, 0.05);
  const double high_point = quantile(&work, 0.95);
  draw_histogram(&work, summary.histogram);

  const bool finite = isfinite(range.lo) && isfinite(range.hi);
  const bool odd = summariser.length % 2;
  /* The moments are taken in place, but the ranks of an odd chain need the draws once more. */
  if (odd)
    memcpy(work.sorted.values, draws, count * sizeof *draws);
  if (finite)
    find_moments(&work, range, draws, &summary);
  else
    summary.mean = range.lo + range.hi;
  if (summariser.length < 4)
    return summary;
  if (odd)
    drop_middles(draws, summariser);
  if (finite)
    summary.mcse = summary.sd / sqrt(bsm_mixing_of(work.halves, draws).ess);
  if (odd) {
    memcpy(draws, work.sorted.values, count * sizeof *draws);
    drop_middles(draws, summariser);
    work.count = split_count(summariser);
    bsm_sort(draws, work.count, range.lo, range.hi, work.sorted, (uint64_t *)spare);
  }
  diagnose(&work, low_point, high_point, &summary);
  return summary;
}
