/* Autocovariances are summed directly, a few lags at a time, as most chains forget within a few
 * draws. One that does not is handed to a Fourier transform, so the cost is never quadratic. */
#include "results/mixing.h"

#include "base/kernel.h"
#include "results/fourier.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 8, LANES = 2 * BATCH, MOST_DIRECT_LAGS = 1024, MOST_BIT_LAGS = 4096, WORD = 64 };

/* Each chain is followed by zeros, which a batch of lags may run into. */
static bsm_int padded(bsm_int length)
{
  return (length + BATCH - 1) / BATCH * BATCH + BATCH;
}

static bsm_int padded_words(bsm_int length)
{
  return length / WORD + 2;
}

bsm_int bsm_mixing_room(bsm_int chains, bsm_int length)
{
  return chains * (padded(length) + 1 + padded_words(length));
}

/* The products of deviations from each chain's mean, summed over the chains, lag by lag. */
typedef struct {
  bsm_int chains, length;
  double *centred, *means;
  uint64_t *bits;
  bool from_bits;
  double edges; /* see bit_batch */
  double batch[BATCH];
  bsm_int next_lag;
  double *all; /* every lag, once the transform has been made */
} Lags;

static Lags lags_in(bsm_chains chains)
{
  double *means = chains.scratch + chains.chains * padded(chains.length);
  return (Lags){.chains = chains.chains,
                .length = chains.length,
                .centred = chains.scratch,
                .means = means,
                .bits = (uint64_t *)(means + chains.chains)};
}

/* The sum of the deviations from `origin`, and of their squares. */
BSM_INLINE double deviations(const double *x, bsm_int count, double origin, double *squares)
{
  double sums[2][LANES] = {{0}};
  const bsm_int whole = count / LANES * LANES;
  for (bsm_int i = 0; i < whole; i += LANES)
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) {
      sums[0][lane] += x[i + lane] - origin;
      sums[1][lane] += (x[i + lane] - origin) * (x[i + lane] - origin);
    }
  double sum = 0;
  *squares = 0;
  for (bsm_int i = whole; i < count; i++) {
    sum += x[i] - origin;
    *squares += (x[i] - origin) * (x[i] - origin);
  }
  for (int lane = 0; lane < LANES; lane++) {
    sum += sums[0][lane];
    *squares += sums[1][lane];
  }
  return sum;
}

/* Fills in `means`, and returns the sum of squares about them. Each chain is measured from one of
 * its own values, so that little cancels and a constant chain gives exact zeros. */
BSM_KERNEL static double find_means(const Lags *lags, const double *values)
{
  const bsm_int n = lags->length;
  double total = 0;
  for (bsm_int c = 0; c < lags->chains; c++) {
    double squares;
    const double sum = deviations(values + c * n, n, values[c * n], &squares);
    lags->means[c] = values[c * n] + sum / (double)n;
    total += squares - sum * sum / (double)n;
  }
  return total;
}

BSM_KERNEL static void centre(const Lags *lags, const double *values)
{
  const bsm_int n = lags->length;
  for (bsm_int c = 0; c < lags->chains; c++) {
    double *centred = lags->centred + c * padded(n);
    const double mean = lags->means[c];
    memset(centred + padded(n) - LANES, 0, LANES * sizeof *centred);
#pragma omp simd
    for (bsm_int i = 0; i < n; i++)
      centred[i] = values[c * n + i] - mean;
  }
}

BSM_KERNEL static void real_batch(Lags *lags)
{
  double sums[BATCH][BATCH] = {{0}};
  for (bsm_int c = 0; c < lags->chains; c++) {
    const double *x = lags->centred + c * padded(lags->length);
    const double *later = x + lags->next_lag;
    for (bsm_int i = 0; i < lags->length - lags->next_lag; i += BATCH)
#pragma GCC unroll 8
      for (int lag = 0; lag < BATCH; lag++)
#pragma omp simd
        for (int lane = 0; lane < BATCH; lane++)
          sums[lag][lane] += x[i + lane] * later[i + lag + lane];
  }
  for (int lag = 0; lag < BATCH; lag++) {
    lags->batch[lag] = 0;
    for (int lane = 0; lane < BATCH; lane++)
      lags->batch[lag] += sums[lag][lane];
  }
}

BSM_INLINE int bit_at(const uint64_t *bits, bsm_int place)
{
  return (int)(bits[place / WORD] >> place % WORD & 1);
}

/* For a chain of n bits with mean m, the sum at lag t is the count of pairs that are both set, less
 * (n + t) m^2, plus m times the bits set among its first t and its last t, which `edges` tracks. */
BSM_KERNEL static void bit_batch(Lags *lags)
{
  const bsm_int n = lags->length;
  for (bsm_int lag = lags->next_lag; lag < lags->next_lag + BATCH && lag < n; lag++) {
    const int shift = (int)(lag % WORD);
    double sum = lags->edges;
    for (bsm_int c = 0; c < lags->chains; c++) {
      const uint64_t *bits = lags->bits + c * padded_words(n);
      const uint64_t *later = bits + lag / WORD;
      bsm_int pairs = 0;
      for (bsm_int w = 0; w <= (n - lag) / WORD; w++)
        pairs += __builtin_popcountll(
            bits[w] & (later[w] >> shift | later[w + 1] << 1 << (WORD - 1 - shift)));
      const double mean = lags->means[c];
      sum += (double)pairs - (double)(n + lag) * mean * mean;
      lags->edges += mean * (bit_at(bits, lag) + bit_at(bits, n - 1 - lag));
    }
    lags->batch[lag % BATCH] = sum;
  }
}

static void transform(Lags *lags)
{
  const bsm_int n = lags->length;
  for (bsm_int c = 0; lags->from_bits && c < lags->chains; c++)
    for (bsm_int i = 0; i < n; i++)
      lags->centred[c * padded(n) + i] =
          bit_at(lags->bits + c * padded_words(n), i) - lags->means[c];
  lags->all = bsm_lagged_products(lags->centred, lags->chains, n, padded(n));
}

/* Lags must be asked for in order. */
static double sum_at(Lags *lags, bsm_int lag)
{
  if (lag == (lags->from_bits ? MOST_BIT_LAGS : MOST_DIRECT_LAGS))
    transform(lags);
  if (lags->all)
    return lags->all[lag];
  if (lag == lags->next_lag) {
    (lags->from_bits ? bit_batch : real_batch)(lags);
    lags->next_lag += BATCH;
  }
  return lags->batch[lag % BATCH];
}

typedef struct {
  double within, total;
} Variances;

static Variances variances_of(const Lags *lags, double squares)
{
  const double chains = (double)lags->chains;
  const double n = (double)lags->length;
  double offset = 0;
  for (bsm_int c = 0; c < lags->chains; c++)
    offset += (lags->means[c] - lags->means[0]) / chains;
  double between = 0;
  for (bsm_int c = 0; c < lags->chains; c++) {
    const double deviation = lags->means[c] - lags->means[0] - offset;
    between += deviation * deviation / (chains - 1);
  }
  return (Variances){squares / (chains * (n - 1)), squares / (chains * n) + between};
}

static double correlation(Lags *lags, Variances variances, bsm_int lag)
{
  const double covariance = sum_at(lags, lag) / (double)(lags->chains * lags->length);
  return 1 - (variances.within - covariance) / variances.total;
}

/* Geyer's initial monotone sequence, with the last even lag added where it is positive. */
static bsm_mixing mixing_of(Lags *lags)
{
  const Variances variances = variances_of(lags, fmax(sum_at(lags, 0), 0));
  if (!(variances.total > 0))
    return (bsm_mixing){NAN, NAN};
  double even = 1;
  double pair = even + correlation(lags, variances, 1);
  double least_pair = pair;
  double time = -1;
  for (bsm_int lag = 2; lag < lags->length - 2 && pair > 0; lag += 2) {
    least_pair = pair < least_pair ? pair : least_pair;
    time += 2 * least_pair;
    even = correlation(lags, variances, lag);
    pair = even + correlation(lags, variances, lag + 1);
  }
  free(lags->all);
  time += even > 0 || pair >= 0 ? even : 0;
  const double count = (double)(lags->chains * lags->length);
  return (bsm_mixing){count / fmax(time, 1 / log10(count)),
                      sqrt(variances.total / variances.within)};
}

bsm_mixing bsm_mixing_of(bsm_chains chains, const double *values)
{
  Lags lags = lags_in(chains);
  find_means(&lags, values);
  centre(&lags, values);
  return mixing_of(&lags);
}

double bsm_rhat_of(bsm_chains chains, const double *values)
{
  const Lags lags = lags_in(chains);
  const Variances variances = variances_of(&lags, find_means(&lags, values));
  return sqrt(variances.total / variances.within);
}

double bsm_indicator_ess(bsm_chains chains, const uint32_t *places, bsm_int count)
{
  Lags lags = lags_in(chains);
  lags.from_bits = true;
  const bsm_int words = padded_words(chains.length);
  memset(lags.bits, 0, chains.chains * words * sizeof *lags.bits);
  memset(lags.means, 0, chains.chains * sizeof *lags.means);
  for (bsm_int i = 0; i < count; i++) {
    const uint32_t chain = places[i] / (uint32_t)chains.length;
    const uint32_t draw = places[i] % (uint32_t)chains.length;
    lags.bits[chain * words + draw / WORD] |= (uint64_t)1 << draw % WORD;
    lags.means[chain]++;
  }
  for (bsm_int c = 0; c < chains.chains; c++)
    lags.means[c] /= (double)chains.length;
  return mixing_of(&lags).ess;
}
