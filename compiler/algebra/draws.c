/* The table of bsm_random.h's functions. */
#include "algebra/draws.h"

#include <string.h>

#include "bsm_random.h"

#define SCALAR_DRAWS(X)                                                                            \
  X(bsm_uniform_draw, rng)                                                                         \
  X(bsm_standard_normal_draw, rng)                                                                 \
  X(bsm_standard_exponential_draw, rng)                                                            \
  X(bsm_gamma_draw, rng, x[0], x[1])                                                               \
  X(bsm_beta_draw, rng, x[0], x[1])                                                                \
  X(bsm_poisson_draw, rng, x[0])                                                                   \
  X(bsm_binomial_draw, rng, x[0], x[1])                                                            \
  X(bsm_von_mises_draw, rng, x[0], x[1])                                                           \
  X(bsm_normal_draw_between, rng, x[0], x[1], x[2], x[3])                                          \
  X(bsm_gamma_draw_between, rng, x[0], x[1], x[2], x[3])                                           \
  X(bsm_beta_draw_between, rng, x[0], x[1], x[2], x[3])                                            \
  X(bsm_gig_draw, rng, x[0], x[1], x[2])                                                           \
  X(bsm_gig_draw_between, rng, x[0], x[1], x[2], x[3], x[4])

#define ARRAY_DRAWS(X)                                                                             \
  X(bsm_dirichlet_draw, a[0])                                                                      \
  X(bsm_multinomial_draw, x[0], a[1])                                                              \
  X(bsm_mv_normal_draw, a[0], a[1])                                                                \
  X(bsm_mv_student_t_draw, x[0], a[1], a[2])                                                       \
  X(bsm_wishart_draw, x[0], a[1])                                                                  \
  X(bsm_inverse_wishart_draw, x[0], a[1])                                                          \
  X(bsm_lkj_draw, x[0])

bool draw_by_name(const char *symbol, bsm_rng *rng, const DrawArguments *arguments, double *out,
                  double rows)
{
  const double *x = arguments->numbers;
  const double *const *a = arguments->arrays;
#define X(function, ...)                                                                           \
  if (strcmp(symbol, #function) == 0) {                                                            \
    *out = function(__VA_ARGS__);                                                                  \
    return true;                                                                                   \
  }
  SCALAR_DRAWS(X)
#undef X
#define X(function, ...)                                                                           \
  if (strcmp(symbol, #function) == 0) {                                                            \
    function(rng, out, rows, __VA_ARGS__);                                                         \
    return true;                                                                                   \
  }
  ARRAY_DRAWS(X)
#undef X
  return false;
}
