/* The normal, generalised inverse Gaussian and beta densities as curves. */
#include "math/curve.h"

#include "bsm_math.h"

#include <float.h>

static double clamp(double x, double lo, double hi)
{
  return bsm_min(bsm_max(x, lo), hi);
}

/* log(q + p exp(t)), where p + q = 1. */
static double log_mixture(double p, double q, double t)
{
  const double change = p * expm1(t);
  if (fabs(change) < 0.5)
    return log1p(change);
  return t > 0 ? t + log(p + q * exp(-t)) : log(q + p * exp(t));
}

static double logit_of(const bsm_curve *curve, double t)
{
  return log(curve->centre) - log(curve->rest) + t;
}

double bsm_curve_height(const bsm_curve *curve, double t)
{
  const double a = curve->a;
  const double b = curve->b;
  if (curve->coordinate == BSM_ON_LINE)
    return t * (a - b * t / 2);
  if (curve->coordinate == BSM_ON_LOG)
    return a * t - (b == 0 ? 0 : b * expm1(t)) - (curve->c == 0 ? 0 : curve->c * expm1(-t));
  return -a * log_mixture(curve->rest, curve->centre, -t) -
         b * log_mixture(curve->centre, curve->rest, t);
}

/* The first two derivatives of the height. */
static void derivatives(const bsm_curve *curve, double t, double *slope, double *bend)
{
  if (curve->coordinate == BSM_ON_LINE) {
    *slope = curve->a - curve->b * t;
    *bend = -curve->b;
  } else if (curve->coordinate == BSM_ON_LOG) {
    const double growth = exp(t);
    const double up = bsm_times(curve->b, growth);
    const double down = bsm_times(curve->c, 1 / growth);
    *slope = curve->a - up + down;
    *bend = -up - down;
  } else {
    const double odds = curve->centre * exp(t) / curve->rest;
    const double x = 1 / (1 + 1 / odds);
    const double rest = 1 / (1 + odds);
    *slope = curve->a * rest - curve->b * x;
    *bend = -(curve->a + curve->b) * x * rest;
  }
}

double bsm_curve_slope(const bsm_curve *curve, double t)
{
  double slope;
  double bend;
  derivatives(curve, t, &slope, &bend);
  return slope;
}

double bsm_curve_width(const bsm_curve *curve, double t)
{
  double slope;
  double bend;
  derivatives(curve, t, &slope, &bend);
  return 1 / (fabs(slope) + sqrt(fabs(bend) / 2));
}

double bsm_curve_offset(const bsm_curve *curve, double t)
{
  if (curve->coordinate == BSM_ON_LINE)
    return t;
  if (curve->coordinate == BSM_ON_LOG)
    return expm1(t);
  return t < 0 ? expm1(t) / (curve->rest + curve->centre * exp(t))
               : -expm1(-t) / (curve->centre + curve->rest * exp(-t));
}

double bsm_curve_x(const bsm_curve *curve, double t)
{
  double x;
  if (curve->coordinate == BSM_ON_LINE || fabs(t) < 1)
    x = curve->centre + curve->unit * bsm_curve_offset(curve, t);
  else if (curve->coordinate == BSM_ON_LOG)
    x = exp(log(curve->centre) + t);
  else
    x = bsm_inv_logit(logit_of(curve, t));
  return isnan(x) ? x : clamp(x, curve->lo, curve->hi);
}

/* log(x / base), given also their difference. */
static double log_ratio(double x, double base, double difference)
{
  return fabs(difference) < base / 2 ? log1p(difference / base) : log(x) - log(base);
}

double bsm_curve_t(const bsm_curve *curve, double x)
{
  const double offset = x - curve->centre;
  if (curve->coordinate == BSM_ON_LINE)
    return offset / curve->unit;
  const double t = x == 0 ? -INFINITY : log_ratio(x, curve->centre, offset);
  if (curve->coordinate == BSM_ON_LOG)
    return t;
  return x == 1 ? INFINITY : t - log_ratio(1 - x, curve->rest, -offset);
}

static void find_ends(bsm_curve *curve)
{
  curve->from = bsm_min(0, bsm_curve_t(curve, curve->lo));
  curve->to = bsm_max(0, bsm_curve_t(curve, curve->hi));
}

bool bsm_curve_normal(bsm_curve *curve, double mean, double sd, double lo, double hi)
{
  const double unit = fmin(sd, hi - lo);
  if (sd == INFINITY && !isinf(mean))
    mean = lo;
  if (!(sd > 0 && lo < hi && isfinite(mean) && isfinite(unit)))
    return false;
  const double centre = clamp(mean, lo, hi);
  *curve = (bsm_curve){.coordinate = BSM_ON_LINE,
                       .a = (mean - centre) / sd * (unit / sd),
                       .b = (unit / sd) * (unit / sd),
                       .centre = centre,
                       .unit = unit,
                       .lo = lo,
                       .hi = hi};
  find_ends(curve);
  return true;
}

/* Where order - rate x + scale / x falls through 0, or the end that the density rises towards. */
static double gig_peak(double order, double rate, double scale)
{
  const double root = hypot(order, 2 * sqrt(rate) * sqrt(scale));
  if (order < 0)
    return 2 * scale / (root - order);
  if (rate > 0)
    return (order + root) / (2 * rate);
  return INFINITY;
}

/* A convex curve is highest at an end, though never at one that is infinite in t. */
static double higher_end(double lo, double hi, double top, double rise)
{
  return lo > 0 && (hi == top || rise < 0) ? lo : hi;
}

bool bsm_curve_gig(bsm_curve *curve, double order, double rate, double scale, double lo, double hi)
{
  lo = bsm_max(0, lo);
  const bool convex = rate < 0 || scale < 0;
  const bool fades_below = lo > 0 || scale > 0 || (scale == 0 && order > 0);
  const bool fades_above = hi < INFINITY || rate > 0 || (rate == 0 && order < 0);
  if (!(lo < hi && isfinite(order) && isfinite(rate) && isfinite(scale) && fades_below &&
        fades_above) ||
      (convex && rate != 0 && scale != 0))
    return false;
  double centre;
  if (convex)
    centre = higher_end(lo, hi, INFINITY,
                        order * (log(hi) - log(lo)) - rate * (hi - lo) - scale * (1 / hi - 1 / lo));
  else
    centre = clamp(clamp(gig_peak(order, fabs(rate), fabs(scale)), DBL_MIN, DBL_MAX), lo, hi);
  *curve = (bsm_curve){.coordinate = BSM_ON_LOG,
                       .convex = convex,
                       .a = order,
                       .b = rate * centre,
                       .c = scale / centre,
                       .centre = centre,
                       .unit = centre,
                       .lo = lo,
                       .hi = hi};
  find_ends(curve);
  if (convex) {
    const double lowest = rate < 0 ? fmax(order / rate, 0) : order > 0 ? -scale / order : INFINITY;
    curve->valley = bsm_curve_t(curve, clamp(lowest, lo, hi));
  }
  return isfinite(curve->b) && isfinite(curve->c);
}

bool bsm_curve_beta(bsm_curve *curve, double a, double b, double lo, double hi)
{
  lo = bsm_max(0, lo);
  hi = bsm_min(1, hi);
  if (!(lo < hi && isfinite(a + b) && (lo > 0 || a > 0) && (hi < 1 || b > 0)))
    return false;
  const bool convex = a + b < 0;
  const double level = a + b == 0 ? a > 0 : a / (a + b); /* where the slope is 0 */
  double centre = clamp(level, fmax(lo, DBL_MIN), hi);
  if (convex)
    centre = higher_end(lo, hi, 1, a * (log(hi) - log(lo)) + b * (log1p(-hi) - log1p(-lo)));
  const double rest = !convex && centre == level ? b / (a + b) : 1 - centre;
  *curve = (bsm_curve){.coordinate = BSM_ON_LOGIT,
                       .convex = convex,
                       .a = a,
                       .b = b,
                       .centre = centre,
                       .rest = rest,
                       .unit = centre * rest,
                       .lo = lo,
                       .hi = hi};
  find_ends(curve);
  if (convex)
    curve->valley = bsm_curve_t(curve, clamp(level, lo, hi));
  return true;
}

double bsm_decay_mass(double rate, double length)
{
  return rate == 0 ? length : -expm1(-rate * length) / rate;
}

double bsm_decay_length(double rate, double mass)
{
  return rate == 0 ? mass : -log1p(-bsm_min(1, rate * mass)) / rate;
}
