/* Exact summaries: closed forms over a family's whole support, and quadrature otherwise. */
#include "math/family.h"

#include "bsm_math.h"
#include "math/boost.h"
#include "math/curve.h"

#include <stdio.h>

static bool find_curve(const bsm_family *f, bsm_curve *curve)
{
  switch (f->kind) {
  case BSM_NORMAL: return bsm_curve_normal(curve, f->first, f->second, f->lo, f->hi);
  case BSM_GAMMA: return bsm_curve_gig(curve, f->first, f->second, 0, f->lo, f->hi);
  case BSM_INVERSE_GAMMA: return bsm_curve_gig(curve, -f->first, 0, f->second, f->lo, f->hi);
  case BSM_BETA: return bsm_curve_beta(curve, f->first, f->second, f->lo, f->hi);
  default: return false;
  }
}

static double lower_end(const bsm_family *f)
{
  return bsm_max(f->kind == BSM_NORMAL ? -INFINITY : 0, f->lo);
}

static double upper_end(const bsm_family *f)
{
  return bsm_min(f->kind == BSM_BETA ? 1 : INFINITY, f->hi);
}

static bool is_whole(const bsm_family *f)
{
  const bsm_family whole = {.kind = f->kind, .lo = -INFINITY, .hi = INFINITY};
  return f->lo <= lower_end(&whole) && f->hi >= upper_end(&whole);
}

static double mean_offset(const bsm_curve *curve)
{
  return bsm_curve_integral(curve, 1) / bsm_curve_integral(curve, 0);
}

/* With no curve, the density is improper or its range is one point. */
static double only_point(const bsm_family *f)
{
  return lower_end(f) == upper_end(f) ? lower_end(f) : NAN;
}

double bsm_family_mean(const bsm_family *family)
{
  bsm_curve curve;
  if (!find_curve(family, &curve))
    return only_point(family);
  if (!is_whole(family))
    return curve.centre + curve.unit * mean_offset(&curve);
  const double a = family->first;
  const double b = family->second;
  switch (family->kind) {
  case BSM_NORMAL: return a;
  case BSM_GAMMA: return a / b;
  case BSM_INVERSE_GAMMA: return a > 1 ? b / (a - 1) : INFINITY;
  default: return a / (a + b);
  }
}

double bsm_family_sd(const bsm_family *family)
{
  bsm_curve curve;
  if (!find_curve(family, &curve))
    return 0 * only_point(family);
  if (!is_whole(family)) {
    const double square = bsm_curve_integral(&curve, 2) / bsm_curve_integral(&curve, 0);
    const double mean = square < INFINITY ? mean_offset(&curve) : 0;
    return curve.unit * sqrt(square - mean * mean);
  }
  const double a = family->first;
  const double b = family->second;
  switch (family->kind) {
  case BSM_NORMAL: return b;
  case BSM_GAMMA: return sqrt(a) / b;
  case BSM_INVERSE_GAMMA: return a > 2 ? b / (a - 1) / sqrt(a - 2) : INFINITY;
  default: return sqrt(a) * sqrt(b) / (a + b) / sqrt(a + b + 1);
  }
}

/* Beyond these shapes, Boost's inverses are slow or underflow. */
static bool is_moderate(double shape)
{
  return shape >= 0.1 && shape <= 1e4;
}

double bsm_family_quantile(const bsm_family *family, double p)
{
  bsm_curve curve;
  if (!find_curve(family, &curve))
    return only_point(family);
  const double a = family->first;
  const double b = family->second;
  if (is_whole(family) && p > 0 && p < 1) {
    if (family->kind == BSM_NORMAL)
      return a + b * bsm_inv_phi(p);
    if (family->kind == BSM_GAMMA && is_moderate(a))
      return bsm_boost_gamma_p_inverse(a, p) / b;
    if (family->kind == BSM_INVERSE_GAMMA && is_moderate(a))
      return b / bsm_boost_gamma_p_inverse(a, 1 - p);
    if (family->kind == BSM_BETA && is_moderate(a) && is_moderate(b))
      return bsm_boost_beta_p_inverse(a, b, p);
  }
  return bsm_curve_quantile(&curve, p);
}

/* Where the log density has zero slope. */
static double level_point(const bsm_family *f)
{
  switch (f->kind) {
  case BSM_NORMAL: return f->first;
  case BSM_GAMMA: return (f->first - 1) / f->second;
  case BSM_INVERSE_GAMMA: return f->second / (f->first + 1);
  default: return (f->first - 1) / (f->first + f->second - 2);
  }
}

/* Up to a constant; at an end of the support, its limit. */
static double log_kernel(const bsm_family *f, const bsm_curve *curve, double x)
{
  const double a = f->first;
  const double b = f->second;
  if (isinf(x))
    return -INFINITY;
  switch (f->kind) {
  case BSM_NORMAL: return bsm_curve_height(curve, bsm_curve_t(curve, x));
  case BSM_GAMMA: return bsm_times(a - 1, log(x)) - b * x;
  case BSM_INVERSE_GAMMA:
    return x == 0 && b > 0 ? -INFINITY : -bsm_times(a + 1, log(x)) - bsm_times(b, 1 / x);
  default: return bsm_times(a - 1, log(x)) + bsm_times(b - 1, log1p(-x));
  }
}

double bsm_family_mode(const bsm_family *family)
{
  bsm_curve curve;
  if (!find_curve(family, &curve))
    return only_point(family);
  const double level = level_point(family);
  const double at_lo = log_kernel(family, &curve, curve.lo);
  const double at_hi = log_kernel(family, &curve, curve.hi);
  if (level > curve.lo && level < curve.hi &&
      log_kernel(family, &curve, level) > fmax(at_lo, at_hi))
    return level;
  return at_lo > at_hi ? curve.lo : at_hi > at_lo ? curve.hi : NAN;
}

double bsm_family_log_density(const bsm_family *family, double x)
{
  bsm_curve curve;
  if (!find_curve(family, &curve) || isnan(x))
    return NAN;
  if (x < curve.lo || x > curve.hi)
    return -INFINITY;
  const double at_centre = -log(curve.unit) - log(bsm_curve_integral(&curve, 0));
  const double t = bsm_curve_t(&curve, x);
  if (family->kind == BSM_NORMAL || isinf(t))
    return at_centre + log_kernel(family, &curve, x) - log_kernel(family, &curve, curve.centre);
  /* The height does not cancel when the shapes are huge, as the kernel would. */
  const double stretch = log(x) + (family->kind == BSM_BETA ? log1p(-x) : 0) - log(curve.unit);
  return at_centre + bsm_curve_height(&curve, t) - stretch;
}

void bsm_family_text(const bsm_family *family, char text[BSM_FAMILY_TEXT_SIZE])
{
  static const char *const names[] = {[BSM_NO_FAMILY] = "",
                                      [BSM_NORMAL] = "Normal",
                                      [BSM_GAMMA] = "Gamma",
                                      [BSM_INVERSE_GAMMA] = "InverseGamma",
                                      [BSM_BETA] = "Beta"};
  const bool flat = family->kind == BSM_NORMAL && family->second == INFINITY;
  const int length = snprintf(
      text, BSM_FAMILY_TEXT_SIZE, "%s(%.12g, %.12g)", flat ? "Uniform" : names[family->kind],
      flat ? family->lo : family->first, flat ? family->hi : family->second);
  if (!flat && !is_whole(family))
    snprintf(text + length, BSM_FAMILY_TEXT_SIZE - length, " in [%.12g, %.12g]", lower_end(family),
             upper_end(family));
}
