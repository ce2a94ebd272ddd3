/* Scalar functions that generated code calls, beyond the C library's. */
#ifndef BSM_MATH_H
#define BSM_MATH_H

#include <math.h>

/* Either gives NaN if its second argument is NaN. */
static inline double bsm_min(double a, double b)
{
  return a < b ? a : b;
}

static inline double bsm_max(double a, double b)
{
  return a > b ? a : b;
}

static inline double bsm_is_nan(double x)
{
  return isnan(x) ? 1 : 0;
}

/* A product that is 0 whenever its first factor is, as in 0 log 0. */
static inline double bsm_times(double a, double b)
{
  return a == 0 ? 0 : a * b;
}

double bsm_inv_logit(double x);
double bsm_softplus(double x);               /* log(1 + exp(x)) */
double bsm_log_add(double a, double b);      /* log(exp(a) + exp(b)) */
double bsm_log_subtract(double a, double b); /* log(exp(a) - exp(b)) */

double bsm_lgamma(double x);
double bsm_digamma(double x);
double bsm_trigamma(double x);
double bsm_log_rising(double x, double n); /* lgamma(x + n) - lgamma(x), right for huge x too */

double bsm_phi(double x);
double bsm_log_phi(double x);
double bsm_inv_phi(double p);

/* Logs of regularised incomplete functions, right where the functions themselves underflow. An x
 * outside the support gives the value at its nearer end. */
double bsm_log_gamma_p(double shape, double x);
double bsm_log_gamma_q(double shape, double x);
double bsm_log_beta_p(double a, double b, double x);

double bsm_log_bessel_i(double order, double x);
double bsm_log_von_mises_p(double concentration, double x); /* the log CDF about 0, from -pi */

#endif
