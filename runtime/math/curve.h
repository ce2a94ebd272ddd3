/* A truncated density of one variable x, seen along a coordinate t in which its log is concave or
 * convex throughout. t is 0 at the highest point, so far tails and narrow peaks keep their digits.
 */
#ifndef BSM_CURVE_H
#define BSM_CURVE_H

#include <stdbool.h>

/* Up to a shift and a scale, t is x, log x or logit x. */
typedef enum { BSM_ON_LINE, BSM_ON_LOG, BSM_ON_LOGIT } bsm_coordinate;

typedef struct {
  bsm_coordinate coordinate;
  bool convex;
  double a, b, c;      /* coefficients: see bsm_curve_height */
  double centre, rest; /* x at t = 0, and 1 - x for logits */
  double unit;         /* dx / dt at t = 0 */
  double lo, hi;       /* the range of x */
  double from, to;     /* the range of t */
  double valley;       /* if convex, t at the lowest point */
} bsm_curve;

/* Each is false unless the density is proper. The parameters are those of the draws. */
bool bsm_curve_normal(bsm_curve *curve, double mean, double sd, double lo, double hi);
bool bsm_curve_gig(bsm_curve *curve, double order, double rate, double scale, double lo, double hi);
bool bsm_curve_beta(bsm_curve *curve, double a, double b, double lo, double hi);

double bsm_curve_height(const bsm_curve *curve, double t); /* the log density of t, 0 at 0 */
double bsm_curve_slope(const bsm_curve *curve, double t);
/* About how far from t the height stays within 1 of its value there. */
double bsm_curve_width(const bsm_curve *curve, double t);
double bsm_curve_offset(const bsm_curve *curve, double t); /* (x - centre) / unit */
double bsm_curve_x(const bsm_curve *curve, double t);
double bsm_curve_t(const bsm_curve *curve, double x);

/* The integral of offset^power exp(height), for a power from 0 to 2. */
double bsm_curve_integral(const bsm_curve *curve, int power);
double bsm_curve_quantile(const bsm_curve *curve, double p); /* of x */

/* The integral of exp(-rate t) from 0 to `length`, and the length that gives an integral. */
double bsm_decay_mass(double rate, double length);
double bsm_decay_length(double rate, double mass);

#endif
