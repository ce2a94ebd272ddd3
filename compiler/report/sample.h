/* What figures need to know about a list of numbers. Lists are stb_ds arrays. */
#ifndef BSMC_SAMPLE_H
#define BSMC_SAMPLE_H

#include "base/session.h"
#include "report/scale.h"

/* A copy of the finite values, ascending. */
double *sample_sorted(const double *values);
/* Of a sorted list; NaN if it is empty. */
double sample_quantile(const double *sorted, double p);
/* How many of a sorted list are below `value`. */
ptrdiff_t sample_rank(const double *sorted, double value);
double *sample_distinct(const double *sorted);
/* The range worth showing: all but the far ends of the tails. */
Extent sample_extent(const double *sorted);
/* Over the pairs that are finite; NaN if either list is constant. */
double sample_correlation(const double *x, const double *y);

/* The median, and the central 50% and 95%. */
typedef struct {
  double lower, low, middle, high, upper;
} Spread;

Spread sample_spread(const double *values);

/* A Spread at each of several places. */
typedef struct {
  double *x, *lower, *low, *middle, *high, *upper;
} Bands;

void bands_add(Bands *bands, double x, Spread spread);

typedef struct {
  double lo, width;
  int count;
} Bins;

/* At most `most` bins. For whole numbers, each holds equally many of them. */
Bins bins_over(Extent extent, int most, bool whole);
Extent bins_extent(Bins bins);
int bins_find(Bins bins, double value); /* or -1 */
/* For each bin, its share of all the values that are not NaN. */
double *bins_shares(Bins bins, const double *values);

#endif
