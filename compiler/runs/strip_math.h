/* Arithmetic on strips: the values that one quantity has in many draws. */
#ifndef BSMC_STRIP_MATH_H
#define BSMC_STRIP_MATH_H

#include <stdbool.h>
#include <stdint.h>

#include "algebra/functions.h"

/* Every length here is a multiple of this. */
enum { STRIP_GRAIN = 8 };

static inline int64_t strip_padded(int64_t count)
{
  return (count + STRIP_GRAIN - 1) / STRIP_GRAIN * STRIP_GRAIN;
}

typedef struct {
  const double *values; /* NULL if all are `same` */
  double same;
} Strip;

static inline double strip_at(Strip strip, int64_t draw)
{
  return strip.values ? strip.values[draw] : strip.same;
}

/* These go on from the values of Function. */
enum {
  STRIP_COPY = FN_COUNT,
  STRIP_ADD,
  STRIP_MULTIPLY,
  STRIP_DIVIDE,
  STRIP_POWER,
  STRIP_LESS,
  STRIP_LESS_EQUAL,
  STRIP_EQUAL,
  STRIP_SELECT,
};

typedef struct {
  /* `out` may be one of the three arguments. False if there is no vector form of the operation. */
  bool (*apply)(int operation, int64_t length, const Strip *arguments, double *out);
  /* Adds weights[k] * rows[k] to `out`, for each k below `count`. */
  void (*add_rows)(int64_t length, int count, const double *weights, const double *const *rows,
                   double *out);
  /* The least and the greatest; NaN if any value is not finite. */
  void (*ends)(int64_t length, const double *values, double ends[2]);
  /* Writes exp(scale * value + shift), and returns their sum. */
  double (*exponentials)(int64_t length, const double *values, double scale, double shift,
                         double *out);
  /* For each of `length` slopes, the sum over x of log(1 + slope * x). No term is past e^40. */
  void (*sums_of_logs)(int64_t length, const double *slopes, int64_t count, const double *x,
                       double *out);
} StripMath;

extern const StripMath strip_math_plain, strip_math_avx2, strip_math_avx512;

/* The quickest that this processor can run. */
static inline const StripMath *strip_math(void)
{
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq"))
    return &strip_math_avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return &strip_math_avx2;
#endif
  return &strip_math_plain;
}

#endif
