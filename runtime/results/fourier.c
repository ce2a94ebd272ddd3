/* The transform of the power spectrum gives the lagged products. The way there leaves the
 * frequencies in bit-reversed order and the way back expects them so, which saves reordering. */
#include "results/fourier.h"

#include "base/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  bsm_int size; /* a power of two */
  double *re, *im;
  double *cos, *sin; /* of pi k / half, at half + k, for each power of two `half` */
} Transform;

static void fill_angles(Transform t)
{
  const bsm_int top = t.size / 2;
  for (bsm_int k = 0; k < top; k++)
    sincos(M_PI * (double)k / (double)top, &t.sin[top + k], &t.cos[top + k]);
  for (bsm_int place = top - 1; place > 0; place--) {
    t.cos[place] = t.cos[2 * place];
    t.sin[place] = t.sin[2 * place];
  }
}

BSM_KERNEL static void to_frequencies(Transform t)
{
  for (bsm_int half = t.size / 2; half > 0; half /= 2)
    for (bsm_int start = 0; start < t.size; start += 2 * half)
#pragma omp simd
      for (bsm_int k = 0; k < half; k++) {
        const bsm_int a = start + k;
        const double re = t.re[a] - t.re[a + half];
        const double im = t.im[a] - t.im[a + half];
        t.re[a] += t.re[a + half];
        t.im[a] += t.im[a + half];
        t.re[a + half] = re * t.cos[half + k] + im * t.sin[half + k];
        t.im[a + half] = im * t.cos[half + k] - re * t.sin[half + k];
      }
}

BSM_KERNEL static void from_frequencies(Transform t)
{
  for (bsm_int half = 1; half < t.size; half *= 2)
    for (bsm_int start = 0; start < t.size; start += 2 * half)
#pragma omp simd
      for (bsm_int k = 0; k < half; k++) {
        const bsm_int a = start + k;
        const double re = t.re[a + half] * t.cos[half + k] - t.im[a + half] * t.sin[half + k];
        const double im = t.im[a + half] * t.cos[half + k] + t.re[a + half] * t.sin[half + k];
        t.re[a + half] = t.re[a] - re;
        t.im[a + half] = t.im[a] - im;
        t.re[a] += re;
        t.im[a] += im;
      }
}

double *bsm_lagged_products(const double *values, bsm_int chains, bsm_int length, bsm_int stride)
{
  bsm_int size = 2;
  while (size < 2 * length)
    size *= 2;
  double *power = calloc(5 * size, sizeof *power);
  if (!power)
    return NULL;
  Transform t = {size, power + size, power + 2 * size, power + 3 * size, power + 4 * size};
  fill_angles(t);

  /* Two chains go through together: their cross products all land in the imaginary part. */
  for (bsm_int c = 0; c < chains; c += 2) {
    memset(t.re, 0, 2 * size * sizeof *t.re);
    memcpy(t.re, values + c * stride, length * sizeof *values);
    if (c + 1 < chains)
      memcpy(t.im, values + (c + 1) * stride, length * sizeof *values);
    to_frequencies(t);
    for (bsm_int k = 0; k < size; k++)
      power[k] += (t.re[k] * t.re[k] + t.im[k] * t.im[k]) / (double)size;
  }
  t.re = power;
  memset(t.im, 0, size * sizeof *t.im);
  from_frequencies(t);
  return power;
}
