/* The functions of the von Mises distribution. */
#include "math/loops.h"
#include "math/quadrature.h"
#include "math/special.h"

/* The power series has positive terms, so it is right until it overflows. */
static double log_bessel_by_series(double order, double x)
{
  double term = 1;
  double sum = 0;
  for (int k = 1; term > 1e-17 * sum; k++) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return bsm_times(order, log(x) - M_LN2) - bsm_lgamma(order + 1) + log1p(sum);
}

/* Debye's expansion (DLMF 10.41), in powers of 1 / radius so that it also serves order 0. */
static double log_bessel_by_expansion(double order, double x, double radius)
{
  static const double first[] = {3, -5};
  static const double second[] = {81, -462, 385};
  static const double third[] = {30375, -369603, 765765, -425425};
  static const double fourth[] = {4465125, -94121676, 349922430, -446185740, 185910725};
  const double p = (order / radius) * (order / radius);
  const double terms[] = {1, BSM_POLYNOMIAL(p, first) / 24, BSM_POLYNOMIAL(p, second) / 1152,
                          BSM_POLYNOMIAL(p, third) / 414720, BSM_POLYNOMIAL(p, fourth) / 39813120};
  return radius - order * asinh(order / x) - 0.5 * log(radius) - BSM_LOG_SQRT_2PI +
         log(BSM_POLYNOMIAL(1 / radius, terms));
}

double bsm_log_bessel_i(double order, double x)
{
  if (order == floor(order))
    order = fabs(order);
  if (!(order > -1 && x >= 0))
    return NAN;
  if (x == INFINITY)
    return x;
  const double radius = hypot(order, x);
  return radius < 300 ? log_bessel_by_series(order, x) : log_bessel_by_expansion(order, x, radius);
}

typedef struct {
  double concentration, start;
} tail;

/* The density at start + t, over that at start. */
static double tail_density(const void *shared, double t)
{
  const tail *at = shared;
  return exp(-2 * at->concentration * sin(at->start + t / 2) * sin(t / 2));
}

/* The integral of tail_density as far as pi. */
static double tail_mass(double concentration, double start)
{
  const tail at = {concentration, start};
  const double end = M_PI - start;
  double sum = 0;
  for (double t = 0; t < end && tail_density(&at, t) > 1e-17;) {
    const double step = 6 / (concentration * sin(start + t) + 3 * sqrt(concentration) + 3);
    sum += bsm_integrate_panel(tail_density, &at, t, fmin(t + step, end));
    t += step;
  }
  return sum;
}

double bsm_log_von_mises_p(double concentration, double x)
{
  if (!(concentration >= 0 && concentration < 1e300) || isnan(x))
    return NAN;
  if (fabs(x) >= M_PI)
    return x < 0 ? -INFINITY : 0;
  const double beyond = log(tail_mass(concentration, fabs(x)) / (2 * tail_mass(concentration, 0))) -
                        2 * concentration * sin(x / 2) * sin(x / 2);
  return x < 0 ? beyond : bsm_log_subtract(0, beyond);
}
