/* Continuous draws over their whole support. */
#include "random/continuous.h"

#include "bsm_math.h"

#include <stdbool.h>

static bool is_positive(double x)
{
  return x > 0 && x < INFINITY;
}

double bsm_standard_exponential_draw(bsm_rng *rng)
{
  return -log(bsm_rng_uniform(rng));
}

/* Marsaglia and Tsang (2000), for a shape of at least 1. */
static double standard_gamma(bsm_rng *rng, double shape)
{
  const double d = shape - 1.0 / 3;
  const double c = 1 / (3 * sqrt(d));
  for (;;) {
    const double z = bsm_rng_normal(rng);
    const double root = 1 + c * z;
    if (root <= 0)
      continue;
    const double v = root * root * root;
    const double u = bsm_rng_uniform(rng);
    /* The log of the chance to accept is at least -z^4 / (108 d (1 - |c z|)), which spares most
     * logarithms: it is 3 d times the remainder of log(root) after three terms. */
    if ((1 - u) * 108 * d * (1 - fabs(c * z)) > (z * z) * (z * z) ||
        log(u) < 0.5 * z * z + d * ((1 - v) + log(v)))
      return d * v;
  }
}

double bsm_log_gamma_draw(bsm_rng *rng, double shape)
{
  if (!is_positive(shape))
    return NAN;
  if (shape >= 1)
    return log(standard_gamma(rng, shape));
  const double larger = log(standard_gamma(rng, shape + 1));
  return larger - bsm_standard_exponential_draw(rng) / shape;
}

double bsm_gamma_draw(bsm_rng *rng, double shape, double rate)
{
  if (!is_positive(shape) || !(rate > 0))
    return NAN;
  if (shape >= 1)
    return standard_gamma(rng, shape) / rate;
  return exp(bsm_log_gamma_draw(rng, shape) - log(rate));
}

double bsm_beta_draw(bsm_rng *rng, double a, double b)
{
  if (!is_positive(a) || !is_positive(b))
    return NAN;
  if (a >= 1 && b >= 1) {
    const double x = standard_gamma(rng, a);
    return x / (x + standard_gamma(rng, b));
  }
  const double log_x = bsm_log_gamma_draw(rng, a);
  return bsm_inv_logit(log_x - bsm_log_gamma_draw(rng, b));
}

/* Rejection from a wrapped Cauchy, written in the tangent of half the angle, where no concentration
 * loses digits. It accepts over half the time. */
double bsm_von_mises_draw(bsm_rng *rng, double mean, double concentration)
{
  if (!(concentration >= 0))
    return NAN;
  for (;;) {
    const double t = tan(M_PI * (bsm_rng_uniform(rng) - 0.5)) / sqrt(1 + 2 * concentration);
    const double drop = bsm_times(t * t / (1 + t * t), 2 * concentration);
    if (bsm_rng_uniform(rng) < (1 + drop) * exp(-drop))
      return remainder(mean + 2 * atan(t), 2 * M_PI);
  }
}
