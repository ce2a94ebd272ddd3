/* Logistic, gamma and normal functions. */
#include "math/special.h"

#include "math/boost.h"
#include "math/loops.h"

/* From here on, the asymptotic series below are right to rounding. */
static const double large = 10;

double bsm_inv_logit(double x)
{
  const double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

double bsm_softplus(double x)
{
  return bsm_max(0, x) + log1p(exp(-fabs(x)));
}

double bsm_log_add(double a, double b)
{
  return a == b ? a + M_LN2 : bsm_max(a, b) + log1p(exp(-fabs(a - b)));
}

double bsm_log_subtract(double a, double b)
{
  if (b == -INFINITY)
    return a;
  return a + (b - a > -M_LN2 ? log(-expm1(b - a)) : log1p(-exp(b - a)));
}

/* What Stirling's formula for lgamma leaves out. */
static double stirling_error(double x)
{
  static const double series[] = {1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                                  1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  const double r = 1 / x;
  return r * BSM_POLYNOMIAL(r * r, series);
}

double bsm_lgamma(double x)
{
  if (x >= large)
    return (x - 0.5) * (log(x) - 1) + (BSM_LOG_SQRT_2PI - 0.5) + stirling_error(x);
  int sign;
  return lgamma_r(x, &sign);
}

double bsm_digamma(double x)
{
  static const double series[] = {1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                                  1.0 / 132, -691.0 / 32760, 1.0 / 12};
  if (!(x > 0))
    return isfinite(x) ? bsm_boost_digamma(x) : NAN;
  double skipped = 0;
  if (x < large) {
    /* The sum of 1 / (x + k) for k below 10. Pairs from the two ends have one numerator. */
    const double p = x * (x + 9);
    const double b = (p + 8) * (p + 14);
    const double c = (p + 18) * (p + 20);
    skipped = (2 * x + 9) * (1 / p + ((2 * p + 22) * c + (2 * p + 38) * b) / (b * c));
    x += large;
  }
  const double r = 1 / x;
  return log(x) - r * (0.5 + r * BSM_POLYNOMIAL(r * r, series)) - skipped;
}

double bsm_trigamma(double x)
{
  return x > -INFINITY ? bsm_boost_trigamma(x) : NAN;
}

double bsm_log_rising(double x, double n)
{
  if (n == 0 && !isnan(x))
    return 0;
  const double end = x + n;
  if (x < large || end < large)
    return bsm_lgamma(end) - bsm_lgamma(x);
  if (isinf(end))
    return n * INFINITY;
  return (x - 0.5) * log1p(n / x) + n * (log(end) - 1) + (stirling_error(end) - stirling_error(x));
}

double bsm_log_poisson(double k, double rate)
{
  const double excess = k - rate;
  if (k < large || fabs(excess) > rate / 2)
    return bsm_times(k, log(rate)) - rate - bsm_lgamma(k + 1);
  return excess - k * log1p(excess / rate) - 0.5 * log(k) - BSM_LOG_SQRT_2PI - stirling_error(k);
}

double bsm_phi(double x)
{
  return 0.5 * erfc(-M_SQRT1_2 * x);
}

double bsm_log_phi(double x)
{
  static const double mills_series[] = {1, -1, 3, -15, 105, -945, 10395};
  if (x > 0)
    return log1p(-bsm_phi(-x));
  if (x > -37)
    return log(bsm_phi(x));
  return -0.5 * x * x - BSM_LOG_SQRT_2PI + log(BSM_POLYNOMIAL(1 / (x * x), mills_series) / -x);
}

double bsm_inv_phi(double p)
{
  if (p > 0 && p < 1)
    return 0 - M_SQRT2 * bsm_boost_erfc_inverse(2 * p);
  return p == 0 || p == 1 ? (p - 0.5) * INFINITY : NAN;
}
