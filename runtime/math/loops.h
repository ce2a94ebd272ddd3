/* The innermost loops, for array kernels to inline. */
#ifndef BSM_LOOPS_H
#define BSM_LOOPS_H

#include "base/kernel.h"
#include "bsm_model.h"

BSM_INLINE bsm_int bsm_fewer(bsm_int a, bsm_int b)
{
  return a < b ? a : b;
}

/* The coefficients start with the constant, and their count is known when compiling. */
BSM_INLINE double bsm_loop_polynomial(double x, int count, const double *coefficients)
{
  double sum = coefficients[count - 1];
#ifndef __clang__ /* it would unroll before it knows the count */
#pragma GCC unroll 16
#endif
  for (int i = count - 2; i >= 0; i--)
    sum = sum * x + coefficients[i];
  return sum;
}

#define BSM_POLYNOMIAL(x, table) bsm_loop_polynomial(x, sizeof(table) / sizeof *(table), table)

/* Long vectors are cut in four, so that no addition waits for the one before. */
BSM_INLINE double bsm_loop_dot(bsm_int n, const double *x, const double *y)
{
  double sum = 0;
  bsm_int done = 0;
  if (n >= 64) {
    const bsm_int part = n / 32 * 8;
    double a = 0;
    double b = 0;
    double c = 0;
#pragma omp simd reduction(+ : sum, a, b, c)
    for (bsm_int i = 0; i < part; i++) {
      sum += x[i] * y[i];
      a += x[part + i] * y[part + i];
      b += x[2 * part + i] * y[2 * part + i];
      c += x[3 * part + i] * y[3 * part + i];
    }
    sum = (sum + a) + (b + c);
    done = 4 * part;
  }
  if (n - done >= 8) {
    const bsm_int end = n / 8 * 8;
    double lanes[8] = {0};
    for (; done < end; done += 8)
#pragma omp simd
      for (int l = 0; l < 8; l++)
        lanes[l] += x[done + l] * y[done + l];
    sum += ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) +
           ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
  }
  for (; done < n; done++)
    sum += x[done] * y[done];
  return sum;
}

BSM_INLINE void bsm_loop_axpy(bsm_int n, double a, const double *x, double *y)
{
#pragma omp simd
  for (bsm_int i = 0; i < n; i++)
    y[i] += a * x[i];
}

/* (x, y) becomes (c x + s y, c y - s x). */
BSM_INLINE void bsm_loop_rotate(bsm_int n, double c, double s, double *x, double *y)
{
#pragma omp simd
  for (bsm_int i = 0; i < n; i++) {
    const double turned = c * x[i] + s * y[i];
    y[i] = c * y[i] - s * x[i];
    x[i] = turned;
  }
}

BSM_INLINE void bsm_loop_exchange(bsm_int n, double *x, double *y, bsm_int step)
{
  for (bsm_int i = 0; i < n * step; i += step) {
    const double kept = x[i];
    x[i] = y[i];
    y[i] = kept;
  }
}

#endif
