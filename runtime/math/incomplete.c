/* Logs of the incomplete gamma and beta functions. Where the functions themselves underflow, their
 * continued fractions (DLMF 8.9 and 8.17) converge in a few steps. */
#include "math/boost.h"
#include "math/special.h"

#include <stdbool.h>

enum { MOST_STEPS = 10000 };
static const double underflow = 1e-290;

/* b0 + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
typedef struct {
  double value, above, below;
} fraction;

static fraction fraction_start(double b)
{
  return (fraction){b, b, 0};
}

/* True once a further term changes nothing. */
static bool fraction_extend(fraction *f, double a, double b)
{
  f->below = 1 / (b + a * f->below);
  f->above = b + a / f->above;
  f->value *= f->above * f->below;
  return !(fabs(f->above * f->below - 1) > 1e-15);
}

static double log_gamma_lower_tail(double shape, double x)
{
  fraction f = fraction_start(1);
  fraction_extend(&f, -x, shape + 1);
  for (int k = 1; k < MOST_STEPS; k++) {
    fraction_extend(&f, k * x, shape + 2 * k);
    if (fraction_extend(&f, -(shape + k) * x, shape + 2 * k + 1))
      break;
  }
  return bsm_log_poisson(shape, x) - log(f.value);
}

static double log_gamma_upper_tail(double shape, double x)
{
  fraction f = fraction_start(x - shape + 1);
  for (int k = 1; k < MOST_STEPS; k++)
    if (fraction_extend(&f, k * (shape - k), x - shape + 2 * k + 1))
      break;
  return bsm_log_poisson(shape, x) + log(shape) - log(f.value);
}

static double log_beta_lower_tail(double a, double b, double x)
{
  fraction f = fraction_start(1);
  fraction_extend(&f, -(a + b) * x / (a + 1), 1);
  for (int k = 1; k < MOST_STEPS; k++) {
    const double top = a + 2 * k;
    fraction_extend(&f, k * (b - k) * x / ((top - 1) * top), 1);
    if (fraction_extend(&f, -(a + k) * (a + b + k) * x / (top * (top + 1)), 1))
      break;
  }
  const double log_beta = bsm_lgamma(fmin(a, b)) - bsm_log_rising(fmax(a, b), fmin(a, b));
  return a * log(x) + b * log1p(-x) - log(a) - log_beta - log(f.value);
}

static bool is_shape(double shape)
{
  return shape > 0 && shape < INFINITY;
}

static double log_gamma_side(double shape, double x, bool upper)
{
  if (!is_shape(shape) || isnan(x))
    return NAN;
  if (x <= 0 || x == INFINITY)
    return (x <= 0) == upper ? 0 : -INFINITY;
  /* Boost cuts its series short for huge shapes, where the cube root is all but normal (Wilson
   * and Hilferty 1931). The last factor is the next term of the far tails. */
  if (shape > 1e9) {
    const double z = 3 * sqrt(shape) * (expm1(log1p((x - shape) / shape) / 3) + 1 / (9 * shape));
    if (fabs(z) < 40)
      return bsm_log_phi((upper ? -z : z) * (1 + z * z / (108 * shape)));
  }
  /* Boost overflows on the way to a lower tail that is 0 to rounding. */
  if (x < shape && bsm_log_poisson(shape, x) < -700) {
    const double tail = log_gamma_lower_tail(shape, x);
    return upper ? -exp(tail) : tail;
  }
  const double side = upper ? bsm_boost_gamma_q(shape, x) : bsm_boost_gamma_p(shape, x);
  if (side > 0.99)
    return log1p(upper ? -bsm_boost_gamma_p(shape, x) : -bsm_boost_gamma_q(shape, x));
  return upper && side < underflow && x > shape ? log_gamma_upper_tail(shape, x) : log(side);
}

double bsm_log_gamma_p(double shape, double x)
{
  return log_gamma_side(shape, x, false);
}

double bsm_log_gamma_q(double shape, double x)
{
  return log_gamma_side(shape, x, true);
}

double bsm_log_beta_p(double a, double b, double x)
{
  if (!is_shape(a) || !is_shape(b) || isnan(x))
    return NAN;
  if (x <= 0 || x >= 1)
    return x <= 0 ? -INFINITY : 0;
  const double p = bsm_boost_beta_p(a, b, x);
  if (p > 0.99)
    return log1p(-bsm_boost_beta_q(a, b, x));
  /* Boost's own intermediate powers underflow well before the result does. */
  return p > 1e-100 ? log(p) : log_beta_lower_tail(a, b, x);
}
