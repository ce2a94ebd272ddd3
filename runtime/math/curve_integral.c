/* Integrals and quantiles of curves. A curve is two descents, each walked from its top in panels as
 * wide as the curve allows. */
#include "bsm_math.h"
#include "math/curve.h"
#include "math/quadrature.h"

/* Further out than this, x is at the edge of the doubles, and the height is a straight line. */
static const double far = 700;
static const double widest_panel = 2;
static const double negligible = 1e-18;

typedef struct {
  const bsm_curve *curve;
  int power;
  double at, end;
  double sum; /* of the integrand, from the top to `at` */
} descent;

static double integrand(const void *shared, double t)
{
  const descent *d = shared;
  const double height = bsm_curve_height(d->curve, t);
  if (d->power == 0)
    return exp(height);
  const double offset = bsm_curve_offset(d->curve, t);
  const double size = exp(height + d->power * log(fabs(offset)));
  return d->power == 1 ? copysign(size, offset) : size;
}

static descent start_descent(const bsm_curve *curve, int power, bool upper)
{
  const double edge = upper ? curve->to : curve->from;
  return curve->convex ? (descent){curve, power, edge, curve->valley, 0}
                       : (descent){curve, power, 0, edge, 0};
}

static double direction(const descent *d)
{
  return d->end > d->at ? 1 : -1;
}

/* How fast the integrand decays where the height is straight. */
static double decay_rate(const descent *d)
{
  const bool grows = d->curve->coordinate == BSM_ON_LOG && d->end > d->at;
  return -direction(d) * bsm_curve_slope(d->curve, d->at) - (grows ? d->power : 0);
}

/* Newton's method, for the point in the next panel at which the sum reaches `goal`. The density
 * falls along the way, so no step overshoots. */
static double find_within(const descent *d, double next, double goal)
{
  double t = d->at;
  double sum = d->sum;
  for (int i = 0; i < 100; i++) {
    const double step = fmin((goal - sum) / integrand(d, t), fabs(next - t));
    if (!(step > 1e-15 * fabs(next - d->at)))
      break;
    sum += bsm_integrate_panel(integrand, d, t, t + direction(d) * step);
    t += direction(d) * step;
  }
  return t;
}

/* Walks to the end, or until the sum reaches `goal`. */
static descent walk(descent d, double goal)
{
  while (d.at != d.end) {
    if (direction(&d) * d.at >= far) {
      const double density = integrand(&d, d.at);
      const double rate = decay_rate(&d);
      const double length = fabs(d.end - d.at);
      d.at += direction(&d) * fmin(length, bsm_decay_length(rate, (goal - d.sum) / density));
      d.sum += bsm_times(density, bsm_decay_mass(rate, length));
      break;
    }
    const double step = fmin(widest_panel, 2 * bsm_curve_width(d.curve, d.at));
    const double next = step < fabs(d.end - d.at) ? d.at + direction(&d) * step : d.end;
    const double part = bsm_integrate_panel(integrand, &d, d.at, next);
    if (d.sum + part >= goal) {
      d.at = find_within(&d, next, goal);
      break;
    }
    d.sum += part;
    d.at = next;
    if (!(fabs(part) > negligible * fabs(d.sum)))
      break;
  }
  return d;
}

static double descent_total(const bsm_curve *curve, int power, bool upper)
{
  return walk(start_descent(curve, power, upper), NAN).sum;
}

double bsm_curve_integral(const bsm_curve *curve, int power)
{
  const bool power_tail = curve->coordinate == BSM_ON_LOG && curve->to == INFINITY && curve->b == 0;
  if (power_tail && curve->a + power >= 0)
    return INFINITY;
  return descent_total(curve, power, false) + descent_total(curve, power, true);
}

double bsm_curve_quantile(const bsm_curve *curve, double p)
{
  if (!(p > 0 && p < 1))
    return p == 0 ? curve->lo : p == 1 ? curve->hi : NAN;
  const double below = descent_total(curve, 0, false);
  const double above = descent_total(curve, 0, true);
  const double past_middle = p * above - (1 - p) * below;
  const bool upper = past_middle > 0;
  const double goal = curve->convex ? (upper ? 1 - p : p) * (below + above) : fabs(past_middle);
  return bsm_curve_x(curve, walk(start_descent(curve, 0, upper), goal).at);
}
