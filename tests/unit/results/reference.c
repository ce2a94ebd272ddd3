/* It shares no code with the runtime. */
#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double *sorted_copy(const double *x, int count)
{
  double *sorted = memcpy(calloc(count, sizeof *x), x, count * sizeof *x);
  qsort(sorted, count, sizeof *x, compare);
  return sorted;
}

static double quantile(const double *x, int count, double p)
{
  double *sorted = sorted_copy(x, count);
  const double place = p * (count - 1);
  const int below = (int)place;
  const double result = sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
  free(sorted);
  return result;
}

static long double mean(const double *x, int count)
{
  long double sum = 0;
  for (int i = 0; i < count; i++)
    sum += (long double)x[i] - x[0];
  return x[0] + sum / count;
}

static long double autocovariance(const double *x, int count, int lag)
{
  const long double centre = mean(x, count);
  long double sum = 0;
  for (int i = 0; i + lag < count; i++)
    sum += (x[i] - centre) * (x[i + lag] - centre);
  return sum / count;
}

static long double mean_autocovariance(const double *x, int chains, int n, int lag)
{
  long double sum = 0;
  for (int c = 0; c < chains; c++)
    sum += autocovariance(x + (size_t)c * n, n, lag);
  return sum / chains;
}

static long double total_variance(const double *x, int chains, int n)
{
  long double between = 0;
  for (int c = 0; c < chains; c++)
    between += powl(mean(x + (size_t)c * n, n) - mean(x, chains * n), 2) / (chains - 1);
  return mean_autocovariance(x, chains, n, 0) + between;
}

static double rhat(const double *x, int chains, int n)
{
  return (double)sqrtl(total_variance(x, chains, n) /
                       (mean_autocovariance(x, chains, n, 0) * n / (n - 1)));
}

static double ess(const double *x, int chains, int n)
{
  const long double within = mean_autocovariance(x, chains, n, 0) * n / (n - 1);
  const long double total = total_variance(x, chains, n);
  if (total == 0)
    return NAN;
  double *rho = calloc(n + 2, sizeof *rho);
  int end = 0; /* the first lag of the pair that is left out */
  for (;; end += 2) {
    for (int t = end; t < end + 2; t++)
      rho[t] = t == 0 ? 1 : (double)(1 - (within - mean_autocovariance(x, chains, n, t)) / total);
    if (end >= n - 4 || rho[end] + rho[end + 1] <= 0)
      break;
  }
  double time = -1 + (rho[end] > 0 || rho[end] + rho[end + 1] >= 0 ? rho[end] : 0);
  double bound = INFINITY;
  for (int t = 0; t < end; t += 2) {
    bound = fmin(bound, rho[t] + rho[t + 1]);
    time += 2 * bound;
  }
  free(rho);
  return chains * n / fmax(time, 1 / log10(chains * n));
}

static double normal_quantile(double p)
{
  double z = 0;
  for (int step = 0; step < 40; step++)
    z -= (erfc(-z / sqrt(2)) / 2 - p) * sqrt(2 * M_PI) * exp(z * z / 2);
  return z;
}

static void to_scores(const double *x, int count, double *z)
{
  double *sorted = sorted_copy(x, count);
  for (int i = 0; i < count; i++) {
    int first = (int)((double *)bsearch(&x[i], sorted, count, sizeof *x, compare) - sorted);
    int last = first;
    while (first > 0 && sorted[first - 1] == x[i])
      first--;
    while (last + 1 < count && sorted[last + 1] == x[i])
      last++;
    z[i] = normal_quantile(((first + last) / 2.0 + 1 - 0.375) / (count + 0.25));
  }
  free(sorted);
}

static double tail_ess(const double *x, int chains, int n, double point, int sign)
{
  double *indicator = calloc((size_t)chains * n, sizeof *x);
  for (int i = 0; i < chains * n; i++)
    indicator[i] = sign * x[i] <= sign * point;
  const double result = ess(indicator, chains, n);
  free(indicator);
  return result;
}

bsm_summary reference_summary(const double *draws, int chains, int length)
{
  const int all = chains * length;
  const int n = length / 2;
  const int count = 2 * chains * n;
  double *x = calloc(count, sizeof *x);
  double *z = calloc(count, sizeof *z);
  for (int i = 0; i < count; i++)
    x[i] = draws[i / (2 * n) * length + i / n % 2 * (length - n) + i % n];

  bsm_summary s = {(double)mean(draws, all),
                   .sd = (double)sqrtl(autocovariance(draws, all, 0) * all / (all - 1))};
  s.lower = quantile(draws, all, 0.025);
  s.median = quantile(draws, all, 0.5);
  s.upper = quantile(draws, all, 0.975);
  s.mcse = s.sd / sqrt(ess(x, 2 * chains, n));
  to_scores(x, count, z);
  s.ess_bulk = ess(z, 2 * chains, n);
  s.rhat = rhat(z, 2 * chains, n);

  const double low = tail_ess(x, 2 * chains, n, quantile(draws, all, 0.05), 1);
  const double high = tail_ess(x, 2 * chains, n, quantile(draws, all, 0.95), 1);
  const double other_high = tail_ess(x, 2 * chains, n, quantile(draws, all, 0.95), -1);
  s.ess_tail = fmin(isnan(low) ? count : low, isnan(high) ? count : high);
  s.ess_least = fmin(fmin(s.ess_bulk, low), fmin(high, other_high));

  double *sorted = sorted_copy(x, count);
  for (int i = 0; i < count; i++)
    x[i] = fabs(x[i] - (sorted[count / 2 - 1] + sorted[count / 2]) / 2);
  to_scores(x, count, z);
  s.rhat = fmax(s.rhat, rhat(z, 2 * chains, n));
  free(sorted);
  free(x);
  free(z);
  return s;
}
