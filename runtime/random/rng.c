/* Random streams: lanes of xoshiro256++ (Blackman and Vigna 2021), started by Philox. */
#include "random/rng.h"

#include "math/loops.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>

static const uint64_t bits_of_one = 0x3ff0000000000000;

typedef union {
  uint64_t bits;
  double number;
} word;

void bsm_rng_start(bsm_rng *rng, uint64_t seed, uint64_t stream)
{
  memset(rng, 0, sizeof *rng);
  const philox4x64_key_t key = {{seed, stream}};
  for (int lane = 0; lane < BSM_RNG_LANES; lane++) {
    const philox4x64_ctr_t block = philox4x64((philox4x64_ctr_t){{lane}}, key);
    for (int i = 0; i < 4; i++)
      rng->state[i][lane] = block.v[i];
  }
}

BSM_INLINE uint64_t rotate(uint64_t x, int by)
{
  return x << by | x >> (64 - by);
}

BSM_INLINE uint64_t advance(uint64_t state[4][BSM_RNG_LANES], int lane)
{
  const uint64_t a = state[0][lane];
  const uint64_t b = state[1][lane];
  const uint64_t c = state[2][lane] ^ a;
  const uint64_t d = state[3][lane];
  state[0][lane] = a ^ d ^ b;
  state[1][lane] = b ^ c;
  state[2][lane] = c ^ (b << 17);
  state[3][lane] = rotate(d ^ b, 45);
  return rotate(a + d, 23) + a;
}

/* The count is a multiple of the lanes. */
BSM_KERNEL static void make_uniforms(bsm_rng *rng, double *restrict out, bsm_int count)
{
  uint64_t state[4][BSM_RNG_LANES];
  memcpy(state, rng->state, sizeof state);
  for (bsm_int i = 0; i < count; i += BSM_RNG_LANES)
#pragma omp simd
    for (int lane = 0; lane < BSM_RNG_LANES; lane++)
      out[i + lane] = (word){advance(state, lane) >> 12 | bits_of_one}.number - (1 - 0x1p-53);
  memcpy(rng->state, state, sizeof state);
}

/* With u = 2^e m and m near 1, log u = e log 2 + 2 atanh((m - 1) / (m + 1)). */
BSM_INLINE double log_of_uniform(double u)
{
  static const double series[] = {2,        2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                  2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  const uint64_t bits = (word){.number = u}.bits;
  const uint64_t biased = (bits + bits_of_one - (word){.number = M_SQRT1_2}.bits) >> 52;
  const double m = (word){bits + bits_of_one - (biased << 52)}.number;
  const double e = (word){biased | (word){.number = 0x1p52}.bits}.number - (0x1p52 + 1023);
  const double z = (m - 1) / (m + 1);
  return e * M_LN2 + z * BSM_POLYNOMIAL(z * z, series);
}

/* Box and Muller's transform, which has no branch. The angle is four times one that is small enough
 * for a short series. */
BSM_KERNEL static void uniforms_to_normals(double *restrict x, double *restrict y, bsm_int count)
{
  static const double sine[] = {1,
                                -1.0 / 6,
                                1.0 / 120,
                                -1.0 / 5040,
                                1.0 / 362880,
                                -1.0 / 39916800,
                                1.0 / 6227020800,
                                -1.0 / 1307674368000};
  static const double cosine[] = {1,
                                  -1.0 / 2,
                                  1.0 / 24,
                                  -1.0 / 720,
                                  1.0 / 40320,
                                  -1.0 / 3628800,
                                  1.0 / 479001600,
                                  -1.0 / 87178291200,
                                  1.0 / 20922789888000};
#pragma omp simd
  for (bsm_int i = 0; i < count; i++) {
    const double radius = sqrt(-2 * log_of_uniform(x[i]));
    const double angle = M_PI_2 * (y[i] - 0.5);
    const double s = angle * BSM_POLYNOMIAL(angle * angle, sine);
    const double c = BSM_POLYNOMIAL(angle * angle, cosine);
    const double s2 = 2 * s * c;
    const double c2 = (c - s) * (c + s);
    x[i] = radius * (c2 - s2) * (c2 + s2);
    y[i] = radius * 2 * s2 * c2;
  }
}

/* The count is a multiple of twice the lanes. */
static void make_normals(bsm_rng *rng, double *out, bsm_int count)
{
  enum { STRIP = 512 };
  for (bsm_int done = 0; done < count; done += STRIP) {
    const bsm_int half = bsm_fewer(STRIP, count - done) / 2;
    make_uniforms(rng, out + done, 2 * half);
    uniforms_to_normals(out + done, out + done + half, half);
  }
}

typedef void maker(bsm_rng *rng, double *out, bsm_int count);

BSM_INLINE const double *take(bsm_rng *rng, maker *make, double *buffer, bsm_int *left,
                              bsm_int count)
{
  if (*left < count) {
    make(rng, buffer, BSM_RNG_BUFFER);
    *left = BSM_RNG_BUFFER;
  }
  *left -= count;
  return buffer + *left;
}

const double *bsm_uniform_draws(bsm_rng *rng, bsm_int count)
{
  return take(rng, make_uniforms, rng->uniforms, &rng->uniforms_left, count);
}

const double *bsm_standard_normal_draws(bsm_rng *rng, bsm_int count)
{
  return take(rng, make_normals, rng->normals, &rng->normals_left, count);
}

void bsm_rng_fill_uniforms(bsm_rng *rng, double *out, bsm_int count)
{
  const bsm_int rest = count % BSM_RNG_LANES;
  if (count > rest)
    make_uniforms(rng, out, count - rest);
  for (bsm_int i = count - rest; i < count; i++)
    out[i] = bsm_rng_uniform(rng);
}

void bsm_rng_fill_normals(bsm_rng *rng, double *out, bsm_int count)
{
  const bsm_int rest = count % (BSM_RNG_BUFFER / 2);
  make_normals(rng, out, count - rest);
  for (bsm_int i = count - rest; i < count; i++)
    out[i] = bsm_rng_normal(rng);
}

double bsm_uniform_draw(bsm_rng *rng)
{
  return bsm_rng_uniform(rng);
}

double bsm_standard_normal_draw(bsm_rng *rng)
{
  return bsm_rng_normal(rng);
}

uint64_t bsm_rng_bits(bsm_rng *rng)
{
  return advance(rng->state, 0);
}

/* Lemire's (2019) method: the high half of a product, drawn again where it would be biased. */
bsm_int bsm_rng_below(bsm_rng *rng, bsm_int count)
{
  const uint64_t n = count;
  for (;;) {
    const __uint128_t product = (__uint128_t)bsm_rng_bits(rng) * n;
    if ((uint64_t)product >= n || (uint64_t)product >= -n % n)
      return (bsm_int)(product >> 64);
  }
}
