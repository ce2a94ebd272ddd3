/* Numbers of twice the precision, each the sum of two doubles (Dekker 1971). Unless `precise` is
 * true, which is known when compiling, only the high parts are used and all else falls away. */
#ifndef BSM_GAUSSIAN_WIDE_H
#define BSM_GAUSSIAN_WIDE_H

#include "base/kernel.h"
#include "math/gaussian/block.h"

#include <math.h>

typedef struct {
  double high, low;
} wide;

BSM_INLINE wide wide_of(double x)
{
  return (wide){x, 0};
}

BSM_INLINE wide wide_negated(wide x)
{
  return (wide){-x.high, -x.low};
}

BSM_INLINE wide wide_get(bsm_numbers numbers, bsm_int i, bool precise)
{
  return (wide){numbers.high[i], precise ? numbers.low[i] : 0};
}

BSM_INLINE void wide_set(bsm_numbers numbers, bsm_int i, wide x, bool precise)
{
  numbers.high[i] = x.high;
  if (precise)
    numbers.low[i] = x.low;
}

BSM_INLINE wide wide_times(wide x, wide y, bool precise)
{
  const double high = x.high * y.high;
  if (!precise)
    return wide_of(high);
  return (wide){high, fma(x.high, y.high, -high) + x.high * y.low + x.low * y.high};
}

BSM_INLINE wide wide_plus(wide x, wide y, bool precise)
{
  const double sum = x.high + y.high;
  if (!precise)
    return wide_of(sum);
  const double taken = sum - x.high;
  const double error = ((x.high - (sum - taken)) + (y.high - taken)) + (x.low + y.low);
  const double high = sum + error;
  return (wide){high, error - (high - sum)};
}

/* numbers[i] += x y. */
BSM_INLINE void wide_add_product(bsm_numbers numbers, bsm_int i, wide x, wide y, bool precise)
{
  const wide product = wide_times(x, y, precise);
  wide_set(numbers, i, wide_plus(wide_get(numbers, i, precise), product, precise), precise);
}

/* 1 / sqrt(x), with one step of Newton's method. */
BSM_INLINE wide wide_reciprocal_root(wide x, bool precise)
{
  const wide guess = wide_of(1 / sqrt(x.high));
  if (!precise)
    return guess;
  const wide nearly_one = wide_times(wide_times(x, guess, true), guess, true);
  return (wide){guess.high, guess.high * ((1 - nearly_one.high) - nearly_one.low) / 2};
}

#endif
