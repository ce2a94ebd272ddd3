/* Quantiles, ranges and histograms of lists of numbers. */
#include "report/sample.h"

#include "results/sort.h"

/* A heavy tail is cut this many interquartile ranges beyond its quartile. */
static const double FENCE = 5;

double *sample_sorted(const double *values)
{
  double *finite = NULL, *sorted = NULL;
  Extent extent = EXTENT_EMPTY;
  each (value, values)
    if (isfinite(*value)) {
      arrput(finite, *value);
      extent_hold(&extent, *value);
    }
  const size_t count = arrlenu(finite);
  if (count == 0)
    return NULL;
  uint64_t *scratch = NULL;
  arrsetlen(sorted, count);
  arrsetlen(scratch, 3 * count);
  bsm_sort(finite, (bsm_int)count, extent.lo, extent.hi,
           (bsm_sorted){sorted, (uint32_t *)(scratch + 2 * count)}, scratch);
  arrfree(scratch);
  arrfree(finite);
  return sorted;
}

double sample_quantile(const double *sorted, double p)
{
  if (arrlen(sorted) == 0)
    return NAN;
  const double place = p * (double)(arrlen(sorted) - 1), share = place - floor(place);
  const double below = sorted[(ptrdiff_t)floor(place)], above = sorted[(ptrdiff_t)ceil(place)];
  return below == above ? below : (1 - share) * below + share * above;
}

ptrdiff_t sample_rank(const double *sorted, double value)
{
  ptrdiff_t lo = 0, hi = arrlen(sorted);
  while (lo < hi) {
    const ptrdiff_t middle = (lo + hi) / 2;
    if (sorted[middle] < value)
      lo = middle + 1;
    else
      hi = middle;
  }
  return lo;
}

double *sample_distinct(const double *sorted)
{
  double *distinct = NULL;
  each (value, sorted)
    if (value == sorted || *value != value[-1])
      arrput(distinct, *value);
  return distinct;
}

Extent sample_extent(const double *sorted)
{
  if (arrlen(sorted) == 0)
    return EXTENT_EMPTY;
  const ptrdiff_t cut = arrlen(sorted) / 2000, last = arrlen(sorted) - 1;
  const double low = sample_quantile(sorted, 0.25), high = sample_quantile(sorted, 0.75);
  const double reach = high > low ? FENCE * (high - low) : INFINITY;
  return (Extent){fmax(sorted[cut], fmin(low - reach, sample_quantile(sorted, 0.02))),
                  fmin(sorted[last - cut], fmax(high + reach, sample_quantile(sorted, 0.98)))};
}

double sample_correlation(const double *x, const double *y)
{
  double count = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0, yy = 0;
  for (ptrdiff_t k = 0; k < arrlen(x); k++) {
    if (!isfinite(x[k]) || !isfinite(y[k]))
      continue;
    const double dx = x[k] - mean_x, dy = y[k] - mean_y;
    count++;
    mean_x += dx / count;
    mean_y += dy / count;
    xx += dx * (x[k] - mean_x);
    xy += dx * (y[k] - mean_y);
    yy += dy * (y[k] - mean_y);
  }
  return xy / (sqrt(xx) * sqrt(yy));
}

Spread sample_spread(const double *values)
{
  const double *sorted = sample_sorted(values);
  return (Spread){sample_quantile(sorted, 0.025), sample_quantile(sorted, 0.25),
                  sample_quantile(sorted, 0.5), sample_quantile(sorted, 0.75),
                  sample_quantile(sorted, 0.975)};
}

void bands_add(Bands *bands, double x, Spread spread)
{
  arrput(bands->x, x);
  arrput(bands->lower, spread.lower);
  arrput(bands->low, spread.low);
  arrput(bands->middle, spread.middle);
  arrput(bands->high, spread.high);
  arrput(bands->upper, spread.upper);
}

Bins bins_over(Extent extent, int most, bool whole)
{
  if (whole && extent.lo <= extent.hi && fmax(-extent.lo, extent.hi) < 1e12) {
    const double lo = floor(extent.lo), values = ceil(extent.hi) - lo + 1;
    const double width = ceil(values / most);
    return (Bins){lo - 0.5, width, (int)ceil(values / width)};
  }
  extent = extent_padded(extent, 1e-9);
  return (Bins){extent.lo, (extent.hi - extent.lo) / most, most};
}

Extent bins_extent(Bins bins)
{
  return (Extent){bins.lo, bins.lo + bins.count * bins.width};
}

int bins_find(Bins bins, double value)
{
  const double place = (value - bins.lo) / bins.width;
  return place >= 0 && place < bins.count ? (int)place : -1;
}

double *bins_shares(Bins bins, const double *values)
{
  double *shares = NULL, total = 0;
  for (int bin = 0; bin < bins.count; bin++)
    arrput(shares, 0);
  each (value, values) {
    const int bin = bins_find(bins, *value);
    total += !isnan(*value);
    if (shares && bin >= 0)
      shares[bin]++;
  }
  each (share, shares)
    *share /= fmax(total, 1);
  return shares;
}
