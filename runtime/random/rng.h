/* Random streams. Uniforms and normals are made many at a time, and handed out from buffers. */
#ifndef BSM_RNG_H
#define BSM_RNG_H

#include "bsm_random.h"

enum { BSM_RNG_LANES = 8, BSM_RNG_BUFFER = 64 };

/* Plain data, with no padding: a copy goes on with the same draws. */
struct bsm_rng {
  uint64_t state[4][BSM_RNG_LANES];
  bsm_int uniforms_left, normals_left; /* each buffer is used from its end */
  double uniforms[BSM_RNG_BUFFER + BSM_PADDING];
  double normals[BSM_RNG_BUFFER + BSM_PADDING];
};

/* Each pair of seed and stream gives an independent stream. */
void bsm_rng_start(bsm_rng *rng, uint64_t seed, uint64_t stream);

void bsm_rng_fill_uniforms(bsm_rng *rng, double *out, bsm_int count); /* strictly within (0, 1) */
void bsm_rng_fill_normals(bsm_rng *rng, double *out, bsm_int count);
uint64_t bsm_rng_bits(bsm_rng *rng);
bsm_int bsm_rng_below(bsm_rng *rng, bsm_int count); /* 0 to count - 1, equally likely */

/* bsm_uniform_draw and bsm_standard_normal_draw, inline. */
static inline double bsm_rng_uniform(bsm_rng *rng)
{
  return rng->uniforms_left > 0 ? rng->uniforms[--rng->uniforms_left] : *bsm_uniform_draws(rng, 1);
}

static inline double bsm_rng_normal(bsm_rng *rng)
{
  return rng->normals_left > 0 ? rng->normals[--rng->normals_left]
                               : *bsm_standard_normal_draws(rng, 1);
}

#endif
