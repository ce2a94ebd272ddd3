/* Draws cut to a range. Each rejection loop accepts with a chance that no parameter makes small. */
#include "bsm_math.h"
#include "math/curve.h"
#include "random/rng.h"

#include <float.h>

/* How often to try a plain draw before building an envelope. */
enum { PLAIN_TRIES = 3 };

static bool accepts(bsm_rng *rng, double log_chance)
{
  const double u = bsm_rng_uniform(rng);
  return u < 1 + log_chance || u < exp(log_chance);
}

/* How far a standard normal lies above `start`, given that it does so by at most `width`. The
 * start is the end nearer to 0. The proposals are those of Robert (1995). */
static double normal_excess(bsm_rng *rng, double start, double width)
{
  const double end = start + width;
  if ((start > 0 ? width * (start + end) : end * end) < 2) {
    const double top = start > 0 ? 0 : start * start;
    for (;;) {
      const double excess = width * bsm_rng_uniform(rng);
      if (accepts(rng, -(excess * (2 * start + excess) + top) / 2))
        return excess;
    }
  }
  const double best = 2 / (start + sqrt(start * start + 4));
  for (;;) {
    const double excess = bsm_standard_exponential_draw(rng) / (start + best);
    if (excess <= width && accepts(rng, -(excess - best) * (excess - best) / 2))
      return excess;
  }
}

double bsm_normal_draw_between(bsm_rng *rng, double mean, double sd, double lo, double hi)
{
  if (sd == INFINITY && !isinf(mean) && lo <= hi && isfinite(hi - lo))
    return bsm_min(hi, lo + (hi - lo) * bsm_rng_uniform(rng));
  if (!(isfinite(mean) && sd >= 0 && sd < INFINITY && lo <= hi && lo < INFINITY && hi > -INFINITY))
    return NAN;
  /* Mirrored if need be, the range reaches further above the mean than below it. */
  const bool mirrored = hi - mean < mean - lo;
  const double sign = mirrored ? -1 : 1;
  const double start = (mirrored ? mean - hi : lo - mean) / sd;
  const double end = (mirrored ? mean - lo : hi - mean) / sd;
  if (sd == 0)
    return mean >= lo && mean <= hi ? mean : NAN;
  double x;
  if (start > DBL_MAX / 4) {
    x = mean;
  } else if (start < 0.7 && end > 1.4) {
    double z;
    do {
      z = bsm_rng_normal(rng);
      z = start >= 0 ? fabs(z) : z;
    } while (z < start || z > end);
    x = mean + sign * sd * z;
  } else {
    x = (mirrored ? hi : lo) + sign * sd * normal_excess(rng, start, (hi - lo) / sd);
  }
  return bsm_min(bsm_max(x, lo), hi);
}

/* One side of the envelope of a concave curve: level from the top, then along a tangent. */
typedef struct {
  double level, rate, tail_mass;
} flank;

/* The tangent touches where the curve has fallen by about 1. */
static flank find_flank(const bsm_curve *curve, double edge, double guess)
{
  const double length = fabs(edge);
  double near = 0;
  double beyond = INFINITY;
  double reach = bsm_min(guess, length);
  double fall = 0;
  for (int i = 0; i < 2 * DBL_MAX_EXP && length > 0; i++) {
    fall = -bsm_curve_height(curve, copysign(reach, edge));
    if (fall <= 3 && (fall >= 0.3 || reach == length))
      break;
    *(fall < 0.3 ? &near : &beyond) = reach;
    reach = beyond < INFINITY ? (near + beyond) / 2 : bsm_min(2 * reach, length);
  }
  if (fall < 0.3)
    return (flank){length, 0, 0};
  const double rate = fabs(bsm_curve_slope(curve, copysign(reach, edge)));
  const double level = bsm_max(0, reach - fall / rate);
  return (flank){level, rate, bsm_decay_mass(rate, length - level)};
}

static double draw_concave(bsm_rng *rng, const bsm_curve *curve)
{
  const double guess = bsm_min(bsm_curve_width(curve, 0), 4);
  const flank left = find_flank(curve, -fabs(curve->from), guess);
  const flank right = find_flank(curve, fabs(curve->to), guess);
  const double left_mass = left.level + left.tail_mass;
  const double mass = left_mass + right.level + right.tail_mass;
  /* The limit is met only if the parameters are beyond what doubles can resolve. */
  for (int i = 0; i < 1000; i++) {
    const double place = mass * bsm_rng_uniform(rng) - left_mass;
    const flank *side = place < 0 ? &left : &right;
    const double over = fabs(place) - side->level;
    const double along = over > 0 ? bsm_decay_length(side->rate, over) : 0;
    const double t = over > 0 ? copysign(side->level + along, place) : place;
    if (accepts(rng, bsm_curve_height(curve, t) + side->rate * along))
      return bsm_curve_x(curve, t);
  }
  return NAN;
}

static double draw_curve(bsm_rng *rng, const bsm_curve *curve)
{
  return curve->convex ? bsm_curve_quantile(curve, bsm_rng_uniform(rng)) : draw_concave(rng, curve);
}

double bsm_gig_draw_between(bsm_rng *rng, double order, double rate, double scale, double lo,
                            double hi)
{
  if (lo == hi)
    return lo >= 0 && lo < INFINITY ? lo : NAN;
  const bool is_gamma = scale == 0 && order > 0 && rate > 0;
  const bool is_inverse_gamma = rate == 0 && order < 0 && scale > 0;
  for (int i = 0; i < PLAIN_TRIES && (is_gamma || is_inverse_gamma); i++) {
    const double x =
        is_gamma ? bsm_gamma_draw(rng, order, rate) : 1 / bsm_gamma_draw(rng, -order, scale);
    if (x >= lo && x <= hi && hi > 0)
      return x;
  }
  bsm_curve curve;
  return bsm_curve_gig(&curve, order, rate, scale, lo, hi) ? draw_curve(rng, &curve) : NAN;
}

double bsm_gig_draw(bsm_rng *rng, double order, double rate, double scale)
{
  return bsm_gig_draw_between(rng, order, rate, scale, 0, INFINITY);
}

double bsm_gamma_draw_between(bsm_rng *rng, double shape, double rate, double lo, double hi)
{
  lo = bsm_max(0, lo);
  if (shape != 1 || !(lo < hi))
    return bsm_gig_draw_between(rng, shape, rate, 0, lo, hi);
  /* An exponential, from whichever end is higher. */
  const double mass = bsm_decay_mass(fabs(rate), hi - lo);
  if (!isfinite(mass) || (rate < 0 && hi == INFINITY))
    return NAN;
  const double along = bsm_decay_length(fabs(rate), mass * bsm_rng_uniform(rng));
  return rate < 0 ? bsm_max(lo, hi - along) : bsm_min(hi, lo + along);
}

double bsm_beta_draw_between(bsm_rng *rng, double a, double b, double lo, double hi)
{
  if (lo == hi)
    return lo >= 0 && lo <= 1 ? lo : NAN;
  for (int i = 0; i < PLAIN_TRIES && a > 0 && b > 0; i++) {
    const double x = bsm_beta_draw(rng, a, b);
    if (x >= lo && x <= hi)
      return x;
  }
  bsm_curve curve;
  return bsm_curve_beta(&curve, a, b, lo, hi) ? draw_curve(rng, &curve) : NAN;
}
