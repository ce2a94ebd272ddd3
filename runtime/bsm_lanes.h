/* Functions of vectors. Each is right to about 2 ulp unless it says otherwise, and treats
 * infinities, NaN, subnormal numbers and underflow as its scalar form does, at no extra cost.
 *
 * The polynomials interpolate at Chebyshev nodes. Never compile this with -ffast-math. */
#ifndef BSM_LANES_H
#define BSM_LANES_H

#include "bsm_math.h"
#include "bsm_vector.h"

/* log 2 in two parts; whole multiples of the first are exact. */
#define BSM_LOG2_HIGH 0x1.62e42feep-1
#define BSM_LOG2_LOW 1.9082149292705877e-10

BSM_INLINE bsm_vec bsm_vec_ceil(bsm_vec x)
{
  return -bsm_vec_floor(-x);
}

BSM_INLINE bsm_mask bsm_vec_is_nan(bsm_vec x)
{
  return bsm_not(bsm_equal(x, x));
}

BSM_INLINE bsm_mask bsm_nonzero(bsm_vec x)
{
  return bsm_not(bsm_equal(x, bsm_splat(0)));
}

/* 1 where the mask is set, and 0 elsewhere. */
BSM_INLINE bsm_vec bsm_ones(bsm_mask mask)
{
  return bsm_keep(mask, bsm_splat(1));
}

BSM_INLINE bsm_vec bsm_vec_times(bsm_vec a, bsm_vec b)
{
  return bsm_keep(bsm_nonzero(a), a * b);
}

/* A scalar function, one lane at a time; 0 where the mask is not set. */
BSM_OUTLINE bsm_vec bsm_by_lane1(bsm_mask mask, double (*f)(double), bsm_vec a)
{
  bsm_vec result = {0};
  BSM_EACH_LANE (lane, mask)
    result[lane] = f(a[lane]);
  return result;
}

BSM_OUTLINE bsm_vec bsm_by_lane2(bsm_mask mask, double (*f)(double, double), bsm_vec a, bsm_vec b)
{
  bsm_vec result = {0};
  BSM_EACH_LANE (lane, mask)
    result[lane] = f(a[lane], b[lane]);
  return result;
}

BSM_OUTLINE bsm_vec bsm_by_lane3(bsm_mask mask, double (*f)(double, double, double), bsm_vec a,
                                 bsm_vec b, bsm_vec c)
{
  bsm_vec result = {0};
  BSM_EACH_LANE (lane, mask)
    result[lane] = f(a[lane], b[lane], c[lane]);
  return result;
}

/* The whole number nearest to x / log 2. */
BSM_INLINE bsm_vec bsm_doublings(bsm_vec x)
{
  return (x * 1.4426950408889634 + BSM_ROUNDER) - BSM_ROUNDER;
}

/* exp(x) / 2^n - 1. Even and odd terms are summed apart, which halves the chain of latencies. */
BSM_INLINE bsm_vec bsm_reduced_expm1(bsm_vec x, bsm_vec n)
{
  const bsm_vec r = x - n * BSM_LOG2_HIGH - n * BSM_LOG2_LOW, q = r * r;
  bsm_vec even = 2.7620078203806394e-07 * q + 2.4801521317484083e-05;
  bsm_vec odd = 2.5100377619606372e-08 * q + 2.7557268476553695e-06;
  even = ((even * q + 0.0013888888917199863) * q + 0.04166666666662416) * q + 0.5000000000000001;
  odd = ((odd * q + 0.00019841269863042963) * q + 0.008333333333330063) * q + 0.16666666666666669;
  return (odd * r + even) * q + r;
}

/* For x that is at most 710. */
BSM_INLINE bsm_vec bsm_bounded_exp(bsm_vec x)
{
  x = bsm_vec_max(bsm_splat(-746), x);
#if BSM_LANES == 8
  /* With the powers 2^(k/16) at hand, a shorter polynomial will do. */
  const bsm_vec low = {1.0,
                       1.0442737824274138,
                       1.0905077326652577,
                       1.1387886347566916,
                       1.189207115002721,
                       1.241857812073484,
                       1.2968395546510096,
                       1.3542555469368927};
  const bsm_vec high = {1.4142135623730951, 1.4768261459394993, 1.5422108254079407,
                        1.6104903319492543, 1.681792830507429,  1.7562521603732995,
                        1.8340080864093424, 1.9152065613971474};
  const bsm_vec rounded = x * 1.4426950408889634 + BSM_ROUNDER / 16, n = rounded - BSM_ROUNDER / 16;
  const bsm_vec r = x - n * BSM_LOG2_HIGH - n * BSM_LOG2_LOW, q = r * r;
  const bsm_vec power = bsm_look_up(low, high, (bsm_bits)rounded);
  const bsm_vec tail = (0.0013889063600070752 * r + 0.008333473092960017) * q +
                       (0.04166666666358972 * r + 0.16666666664205554);
  return bsm_vec_scale(
      (tail * q + (0.5000000000000001 * r + 1.0000000000000007)) * (r * power) + power, n);
#else
  const bsm_vec n = bsm_doublings(x);
  return bsm_vec_scale(1 + bsm_reduced_expm1(x, n), n);
#endif
}

BSM_INLINE bsm_vec bsm_vec_exp(bsm_vec x)
{
  return bsm_bounded_exp(bsm_vec_min(bsm_splat(710), x));
}

/* exp(-|x|), which a softplus and its derivative share. */
BSM_INLINE bsm_vec bsm_decay(bsm_vec x)
{
  return bsm_bounded_exp((bsm_vec)((bsm_bits)x | INT64_MIN));
}

BSM_OUTLINE bsm_vec bsm_vec_expm1(bsm_vec x)
{
  x = bsm_vec_max(bsm_splat(-40), bsm_vec_min(bsm_splat(710), x));
  const bsm_vec n = bsm_doublings(x);
  return bsm_vec_scale(bsm_reduced_expm1(x, n) + (1 - bsm_vec_scale(bsm_splat(1), -n)), n);
}

/* n log 2 + log(1 + f), for 1 + f within a factor of sqrt 2 of 1. The series is that of
 * 2 atanh(s), whose first term is f - s f. */
BSM_INLINE bsm_vec bsm_reduced_log(bsm_vec f, bsm_vec n)
{
  const bsm_vec s = f / (2 + f), z = s * s, w = z * z;
  bsm_vec even = (0.14616576421644387 * w + 0.18182889433757515) * w + 0.28571428626001427;
  const bsm_vec odd = (0.15331711346672997 * w + 0.22222211130560726) * w + 0.3999999999989945;
  even = even * w + 0.666666666666667;
  return n * BSM_LOG2_HIGH + (f - s * (f - z * (odd * z + even)) + n * BSM_LOG2_LOW);
}

BSM_INLINE bsm_vec bsm_vec_log(bsm_vec x)
{
  const bsm_vec mantissa = bsm_vec_mantissa(x);
  const bsm_mask high = bsm_less(bsm_splat(1.4142135623730951), mantissa);
  return bsm_reduced_log(bsm_select(high, 0.5 * mantissa, mantissa) - 1,
                         bsm_vec_exponent(x) + bsm_ones(high));
}

/* The second term makes up for the rounding of 1 + x. */
BSM_OUTLINE bsm_vec bsm_vec_log1p(bsm_vec x)
{
  const bsm_vec u = 1 + x, correction = (x - (u - 1)) / u;
  return bsm_vec_log(u) + bsm_keep(bsm_equal(correction, correction), correction);
}

/* For x from 0 to 1. */
BSM_INLINE bsm_vec bsm_bounded_log1p(bsm_vec x)
{
  const bsm_mask high = bsm_less(bsm_splat(0.41421356237309503), x);
  return bsm_reduced_log(bsm_select(high, 0.5 * x - 0.5, x), bsm_ones(high));
}

BSM_INLINE bsm_vec bsm_vec_softplus(bsm_vec x)
{
  return bsm_vec_max(bsm_splat(0), x) + bsm_bounded_log1p(bsm_decay(x));
}

BSM_INLINE bsm_vec bsm_vec_inv_logit(bsm_vec x)
{
  const bsm_vec decay = bsm_decay(x);
  return bsm_select(bsm_less(x, bsm_splat(0)), decay, bsm_splat(1)) / (1 + decay);
}

/* The smaller of exp(a) and exp(b) over the larger. Equal infinities have no difference. */
BSM_INLINE bsm_vec bsm_lesser_share(bsm_vec a, bsm_vec b)
{
  return bsm_select(bsm_equal(a, b), bsm_splat(1), bsm_decay(a - b));
}

BSM_INLINE bsm_vec bsm_vec_log_add(bsm_vec a, bsm_vec b)
{
  return bsm_vec_max(a, b) + bsm_bounded_log1p(bsm_lesser_share(a, b));
}

/* The same as the inline ones, for where time to compile matters more than a call does. */
BSM_OUTLINE bsm_vec bsm_call_exp(bsm_vec x)
{
  return bsm_vec_exp(x);
}

BSM_OUTLINE bsm_vec bsm_call_log(bsm_vec x)
{
  return bsm_vec_log(x);
}

/* Its relative error is about 2 + |y log x| ulp: what a rounding of y would do. */
BSM_OUTLINE bsm_vec bsm_vec_pow(bsm_vec x, bsm_vec y)
{
  const bsm_vec power = y * bsm_call_log(x);
  const bsm_mask unusual = bsm_vec_is_nan(power);
  const bsm_vec result = bsm_call_exp(power);
  return bsm_any(unusual) ? bsm_select(unusual, bsm_by_lane2(unusual, pow, x, y), result) : result;
}

BSM_OUTLINE bsm_vec bsm_vec_tanh(bsm_vec x)
{
  const bsm_vec growth = bsm_vec_expm1(2 * bsm_vec_min(bsm_splat(20), bsm_vec_abs(x)));
  return (bsm_vec)((bsm_bits)(growth / (growth + 2)) | ((bsm_bits)x & INT64_MIN));
}

/* sin(x + pi phase), for a phase of 0 or 1/2. Pi is in four parts, whose products with the number
 * of half turns are exact up to the limit; beyond that, the scalar function serves. */
BSM_INLINE bsm_vec bsm_wave(bsm_vec x, double phase, double (*scalar)(double))
{
  const bsm_vec rounded = (x * 0.3183098861837907 + phase) + BSM_ROUNDER;
  const bsm_vec n = (rounded - BSM_ROUNDER) - phase;
  const bsm_vec r =
      x - n * 0x1.921fb58p+1 + n * 0x1.dde974p-26 - n * 0x1.1a6263p-53 - n * 0x1.8a2e03707344ap-80;
  const bsm_vec q = r * r, w = q * q;
  const bsm_vec even =
      (-7.643968760703259e-13 * w - 2.5052107616253936e-08) * w - 0.00019841269841254952;
  const bsm_vec odd =
      ((2.7314256159111054e-15 * w + 1.6058977264345972e-10) * w + 2.7557319219157402e-06) * w +
      0.008333333333333316;
  const bsm_vec sine = ((even * q + odd) * q - 0.16666666666666666) * q * r + r;
  const bsm_vec result = (bsm_vec)((bsm_unsigned_bits)sine ^ (bsm_unsigned_bits)rounded << 63);
  const bsm_mask far = bsm_less(bsm_splat(1e8), bsm_vec_abs(x));
  return bsm_any(far) ? bsm_select(far, bsm_by_lane1(far, scalar, x), result) : result;
}

BSM_OUTLINE bsm_vec bsm_vec_sin(bsm_vec x)
{
  return bsm_wave(x, 0, sin);
}

BSM_OUTLINE bsm_vec bsm_vec_cos(bsm_vec x)
{
  return bsm_wave(x, 0.5, cos);
}

/* lgamma and digamma use their asymptotic series from here on, and step up to it from below. */
#define BSM_ASYMPTOTIC 10

/* The product of x + k for k below 10. The factors k and 9 - k make x (x + 9) + k (9 - k). */
BSM_INLINE bsm_vec bsm_ten_steps(bsm_vec x)
{
  const bsm_vec t = x * (x + 9);
  return t * (t + 8) * ((t + 14) * (t + 18)) * (t + 20);
}

/* lgamma(z) less (z - 1/2) log z - z + log(2 pi) / 2, by Stirling's series. */
BSM_INLINE bsm_vec bsm_stirling_rest(bsm_vec z)
{
  const bsm_vec r = 1 / z, q = r * r;
  const bsm_vec tail = ((q / 156 - 691.0 / 360360) * q + 1.0 / 1188) * q - 1.0 / 1680;
  return (((tail * q + 1.0 / 1260) * q - 1.0 / 360) * q + 1.0 / 12) * r;
}

/* Below 10, its error is absolute: up to 2e-14. */
BSM_OUTLINE bsm_vec bsm_vec_lgamma(bsm_vec x)
{
  const bsm_mask low = bsm_less(x, bsm_splat(BSM_ASYMPTOTIC)), negative = bsm_less(x, bsm_splat(0));
  const bsm_vec z = x + bsm_keep(low, bsm_splat(BSM_ASYMPTOTIC));
  const bsm_vec result = (z - 0.5) * (bsm_vec_log(z) - 1) +
                         (0.4189385332046727 + bsm_stirling_rest(z)) -
                         bsm_keep(low, bsm_vec_log(bsm_ten_steps(x)));
  if (bsm_any(negative))
    return bsm_select(negative, bsm_by_lane1(negative, bsm_lgamma, x), result);
  return result;
}

/* Right to about 5 ulp, or 3e-15 near its zero. The ten steps share one denominator. */
BSM_OUTLINE bsm_vec bsm_vec_digamma(bsm_vec x)
{
  const bsm_mask low = bsm_less(x, bsm_splat(BSM_ASYMPTOTIC)), negative = bsm_less(x, bsm_splat(0));
  const bsm_vec z = x + bsm_keep(low, bsm_splat(BSM_ASYMPTOTIC)), r = 1 / z, q = r * r;
  const bsm_vec tail = ((q / 12 - 691.0 / 32760) * q + 1.0 / 132) * q - 1.0 / 240;
  const bsm_vec series = (((tail * q + 1.0 / 252) * q - 1.0 / 120) * q + 1.0 / 12) * q + 0.5 * r;
  const bsm_vec t = x * (x + 9);
  const bsm_vec slope = (((5 * t + 240) * t + 3924) * t + 24352) * t + 40320;
  const bsm_vec result =
      bsm_vec_log(z) - series - bsm_keep(low, (2 * x + 9) * slope / bsm_ten_steps(x));
  if (bsm_any(negative))
    return bsm_select(negative, bsm_by_lane1(negative, bsm_digamma, x), result);
  return result;
}

/* The difference of two of Stirling's formulas, with its large terms cancelled beforehand. */
BSM_OUTLINE bsm_vec bsm_vec_log_rising(bsm_vec x, bsm_vec n)
{
  const bsm_vec zero = bsm_splat(0);
  const bsm_mask low = bsm_less(x, bsm_splat(BSM_ASYMPTOTIC));
  const bsm_vec z = x + bsm_keep(low, bsm_splat(BSM_ASYMPTOTIC));
  const bsm_vec result = (z - 0.5) * bsm_vec_log1p(n / z) + n * (bsm_call_log(z + n) - 1) +
                         (bsm_stirling_rest(z + n) - bsm_stirling_rest(z)) -
                         bsm_keep(low, bsm_call_log(bsm_ten_steps(x + n) / bsm_ten_steps(x)));
  const bsm_mask unusual =
      bsm_not(bsm_less(zero, x) & bsm_less_equal(zero, n) & bsm_equal(result * 0, zero));
  if (bsm_any(unusual))
    return bsm_select(unusual, bsm_by_lane2(unusual, bsm_log_rising, x, n), result);
  return result;
}

/* Phi(-z) exp(z^2 / 2), for z >= 0: a polynomial in (z - 5) / (z + 5), over z + 5. */
BSM_OUTLINE bsm_vec bsm_scaled_normal_tail(bsm_vec z)
{
  static const double terms[] = {
      0.769193049750063,      -0.6653825028900568,     0.49530561596998063,
      -0.31353315667128584,   0.16502036617018967,     -0.06911863870695671,
      0.02079506680331947,    -0.002993376760347635,   -0.0007978694284287862,
      0.0005448989774454366,  -5.9375585163440916e-05, -4.976236467507681e-05,
      1.6680843519640492e-05, 3.979457180792049e-06,   -2.768861633372941e-06,
      -3.337060350835977e-07, 4.334561019475754e-07,   3.8753309224358393e-08,
      -6.740161179772032e-08, -7.068045653980904e-09,  9.268659037027118e-09,
      1.3221029627816932e-09, -7.842796363635921e-10,  -1.4191921893580588e-10};
  const bsm_vec r = 1 / (z + 5), u = 1 - 10 * r, q = u * u;
  bsm_vec even = {0}, odd = {0};
  for (int k = 22; k >= 0; k -= 2) {
    even = even * q + terms[k];
    odd = odd * q + terms[k + 1];
  }
  return (odd * u + even) * r;
}

/* The relative error of these two is up to 8 + x^2 ulp: what a rounding of x would do. */
BSM_OUTLINE bsm_vec bsm_vec_Phi(bsm_vec x)
{
  const bsm_vec tail = bsm_scaled_normal_tail(bsm_vec_abs(x)) * bsm_call_exp(-0.5 * x * x);
  return bsm_select(bsm_less(x, bsm_splat(0)), tail, 1 - tail);
}

BSM_OUTLINE bsm_vec bsm_vec_log_Phi(bsm_vec x)
{
  const bsm_vec scaled = bsm_scaled_normal_tail(bsm_vec_abs(x)), power = -0.5 * x * x;
  return bsm_select(bsm_less(x, bsm_splat(0)), bsm_call_log(scaled) + power,
                    bsm_vec_log1p(-scaled * bsm_call_exp(power)));
}

/* A sum of logs, most of whose terms wait in a product, so that one log serves for many. A term
 * that would take the product out of range, or is not a positive number, settles it instead. */
typedef struct {
  bsm_vec total, product;
} bsm_logs;

BSM_INLINE bsm_logs bsm_logs_begin(void)
{
  return (bsm_logs){bsm_splat(0), bsm_splat(1)};
}

BSM_INLINE bsm_vec bsm_logs_end(bsm_logs logs)
{
  return logs.total + bsm_call_log(logs.product);
}

BSM_OUTLINE bsm_vec bsm_logs_settle(bsm_vec total, bsm_vec product, bsm_vec x)
{
  return total + bsm_call_log(product) + bsm_call_log(x);
}

BSM_INLINE bsm_logs bsm_logs_add(bsm_mask mask, bsm_logs logs, bsm_vec x)
{
  x = bsm_select(mask, x, bsm_splat(1));
  const bsm_vec next = logs.product * x;
  const bsm_mask fits = bsm_less(bsm_splat(1e-300), next) & bsm_less(next, bsm_splat(1e300));
  if (__builtin_expect(bsm_all(fits), 1))
    return (bsm_logs){logs.total, next};
  return (bsm_logs){bsm_logs_settle(logs.total, logs.product, x), bsm_splat(1)};
}

/* The same for log(1 + x), with x >= 0. It keeps the product less 1, so tiny terms stay exact. */
BSM_INLINE bsm_logs bsm_log1ps_begin(void)
{
  return (bsm_logs){bsm_splat(0), bsm_splat(0)};
}

BSM_INLINE bsm_vec bsm_log1ps_end(bsm_logs logs)
{
  return logs.total + bsm_vec_log1p(logs.product);
}

BSM_OUTLINE bsm_vec bsm_log1ps_settle(bsm_vec total, bsm_vec product, bsm_vec x)
{
  return total + bsm_vec_log1p(product) + bsm_vec_log1p(x);
}

BSM_INLINE bsm_logs bsm_log1ps_add(bsm_mask mask, bsm_logs logs, bsm_vec x)
{
  x = bsm_keep(mask, x);
  const bsm_vec next = logs.product * (1 + x) + x;
  if (__builtin_expect(bsm_all(bsm_less(next, bsm_splat(1e300))), 1))
    return (bsm_logs){logs.total, next};
  return (bsm_logs){bsm_log1ps_settle(logs.total, logs.product, x), bsm_splat(0)};
}

/* For x of either sign. The product must not get small, where less 1 it would lose its digits. */
BSM_INLINE bsm_logs bsm_log1ps_add_any(bsm_mask mask, bsm_logs logs, bsm_vec x)
{
  x = bsm_keep(mask, x);
  if (__builtin_expect(bsm_any(bsm_less(x, bsm_splat(0))), 0))
    return (bsm_logs){logs.total + bsm_vec_log1p(x), logs.product};
  return bsm_log1ps_add(bsm_all_lanes(), logs, x);
}

BSM_INLINE bsm_logs bsm_log1ps_add_softplus(bsm_mask mask, bsm_logs logs, bsm_vec x)
{
  logs.total += bsm_keep(mask, bsm_vec_max(bsm_splat(0), x));
  return bsm_log1ps_add(mask, logs, bsm_decay(x));
}

BSM_INLINE bsm_logs bsm_log1ps_add_log_add(bsm_mask mask, bsm_logs logs, bsm_vec a, bsm_vec b)
{
  logs.total += bsm_keep(mask, bsm_vec_max(a, b));
  return bsm_log1ps_add(mask, logs, bsm_lesser_share(a, b));
}

#endif
