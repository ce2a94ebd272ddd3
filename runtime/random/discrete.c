/* Draws of counts: by inversion when they are small, and otherwise by Hörmann's (1993) transformed
 * rejection, whose time does not grow with them. */
#include "math/special.h"
#include "random/rng.h"

#include <stdbool.h>

static const double small_mean = 10;

/* For probabilities that start at `first` and follow p(k) = p(k - 1) (a / k - b). */
static double search(bsm_rng *rng, double first, double a, double b, double most)
{
  for (;;) { /* again only if rounding leaves some of u over */
    double u = bsm_rng_uniform(rng);
    double p = first;
    for (int k = 0; k <= most && p > 0; k++) {
      if (u <= p)
        return k;
      u -= p;
      p *= a / (k + 1) - b;
    }
  }
}

typedef struct {
  double a, b, centre, squeeze; /* the papers' a, b, c and v_r */
} hat;

/* True if k is accepted at once. If not, it is when `height` is below its scaled probability. */
static inline bool propose(bsm_rng *rng, const hat *h, double *k, double *height)
{
  const double u = bsm_rng_uniform(rng) - 0.5;
  const double v = bsm_rng_uniform(rng);
  const double edge = 0.5 - fabs(u);
  *k = floor((2 * h->a / edge + h->b) * u + h->centre);
  if (edge >= 0.07 && v <= h->squeeze)
    return true;
  *height = v / (h->a / (edge * edge) + h->b);
  return false;
}

double bsm_poisson_draw(bsm_rng *rng, double rate)
{
  if (!(rate >= 0))
    return NAN;
  if (rate < small_mean)
    return search(rng, exp(-rate), rate, 0, INFINITY);
  if (rate == INFINITY)
    return rate;
  const double b = 0.931 + 2.53 * sqrt(rate);
  const hat h = {-0.059 + 0.02483 * b, b, rate + 0.43, 0.9277 - 3.6224 / (b - 2)};
  for (;;) {
    double k;
    double height;
    if (propose(rng, &h, &k, &height) ||
        (k >= 0 && log(height * (1.1239 + 1.1328 / (b - 3.4))) <= bsm_log_poisson(k, rate)))
      return k;
  }
}

/* Up to a constant. */
static double log_binomial(double k, double n, double p)
{
  return bsm_log_poisson(k, n * p) + bsm_log_poisson(n - k, n - n * p);
}

/* For p of at most a half. */
static double binomial(bsm_rng *rng, double n, double p)
{
  if (n * p < small_mean) {
    const double odds = p / (1 - p);
    return search(rng, exp(n * log1p(-p)), (n + 1) * odds, odds, n);
  }
  const double sd = sqrt(n * p * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  const hat h = {-0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, 0.92 - 4.2 / b};
  for (;;) {
    double k;
    double height;
    if (propose(rng, &h, &k, &height) ||
        (k >= 0 && k <= n &&
         log(height * (2.83 + 5.1 / b) * sd) <=
             log_binomial(k, n, p) - log_binomial(floor((n + 1) * p), n, p)))
      return k;
  }
}

double bsm_binomial_draw(bsm_rng *rng, double n, double p)
{
  if (!(n >= 0 && n < INFINITY && n == floor(n) && p >= 0 && p <= 1))
    return NAN;
  return p <= 0.5 ? binomial(rng, n, p) : n - binomial(rng, n, 1 - p);
}
