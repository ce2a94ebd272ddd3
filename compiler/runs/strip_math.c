/* Loops over strips, in the vector functions that generated code uses. STRIP_MATH names the set. */
#include "runs/strip_math.h"

#include "bsm_lanes.h"

#define EACH_VECTOR(at) for (int64_t at = 0; at < length; at += BSM_LANES)

BSM_INLINE bsm_vec vector_at(Strip strip, int64_t at)
{
  return strip.values ? bsm_load(strip.values + at) : bsm_splat(strip.same);
}

#define A vector_at(a, at)
#define B vector_at(b, at)
#define FILL(value)                                                                                \
  EACH_VECTOR (at)                                                                                 \
    bsm_store(out + at, value);                                                                    \
  return true

/* Only the exponents that densities are full of. */
static bool power(int64_t length, Strip a, double exponent, double *out)
{
  if (exponent == 2) {
    FILL(A * A);
  } else if (exponent == -1) {
    FILL(1 / A);
  } else if (exponent == -2) {
    FILL(1 / (A * A));
  } else if (exponent == 0.5) {
    FILL(bsm_vec_sqrt(A));
  } else if (exponent == -0.5) {
    FILL(1 / bsm_vec_sqrt(A));
  }
  return false;
}

static bool apply(int operation, int64_t length, const Strip *arguments, double *out)
{
  const Strip a = arguments[0], b = arguments[1], c = arguments[2];
  switch (operation) {
  case STRIP_COPY: FILL(A);
  case STRIP_ADD: FILL(A + B);
  case STRIP_MULTIPLY: FILL(A * B);
  case STRIP_DIVIDE: FILL(A / B);
  case STRIP_POWER: return !b.values && power(length, a, b.same, out);
  case STRIP_LESS: FILL(bsm_ones(bsm_less(A, B)));
  case STRIP_LESS_EQUAL: FILL(bsm_ones(bsm_less_equal(A, B)));
  case STRIP_EQUAL: FILL(bsm_ones(bsm_equal(A, B)));
  case STRIP_SELECT: FILL(bsm_select(bsm_nonzero(A), B, vector_at(c, at)));
  case FN_ABS: FILL(bsm_vec_abs(A));
  case FN_MIN: FILL(bsm_vec_min(A, B));
  case FN_MAX: FILL(bsm_vec_max(A, B));
  case FN_TIMES: FILL(bsm_vec_times(A, B));
  case FN_EXP: FILL(bsm_vec_exp(A));
  case FN_EXPM1: FILL(bsm_vec_expm1(A));
  case FN_LOG: FILL(bsm_vec_log(A));
  case FN_LOG1P: FILL(bsm_vec_log1p(A));
  case FN_SIN: FILL(bsm_vec_sin(A));
  case FN_COS: FILL(bsm_vec_cos(A));
  case FN_TANH: FILL(bsm_vec_tanh(A));
  case FN_INV_LOGIT: FILL(bsm_vec_inv_logit(A));
  case FN_SOFTPLUS: FILL(bsm_vec_softplus(A));
  case FN_LOG_ADD: FILL(bsm_vec_log_add(A, B));
  case FN_LGAMMA: FILL(bsm_vec_lgamma(A));
  case FN_LOG_RISING: FILL(bsm_vec_log_rising(A, B));
  case FN_PHI: FILL(bsm_vec_Phi(A));
  case FN_LOG_PHI: FILL(bsm_vec_log_Phi(A));
  default: return false;
  }
}

static void add_rows(int64_t length, int count, const double *weights, const double *const *rows,
                     double *out)
{
  int k = 0;
  for (; k + 4 <= count; k += 4) {
    const double *a = rows[k], *b = rows[k + 1], *c = rows[k + 2], *d = rows[k + 3];
    const double w[] = {weights[k], weights[k + 1], weights[k + 2], weights[k + 3]};
    EACH_VECTOR (at)
      bsm_store(out + at, bsm_load(out + at) + w[0] * bsm_load(a + at) + w[1] * bsm_load(b + at) +
                              w[2] * bsm_load(c + at) + w[3] * bsm_load(d + at));
  }
  for (; k < count; k++)
    EACH_VECTOR (at)
      bsm_store(out + at, bsm_load(out + at) + weights[k] * bsm_load(rows[k] + at));
}

static void find_ends(int64_t length, const double *values, double ends[2])
{
  bsm_vec least = bsm_load(values), greatest = least, poison = {0};
  EACH_VECTOR (at) {
    const bsm_vec x = bsm_load(values + at);
    least = bsm_vec_min(least, x);
    greatest = bsm_vec_max(greatest, x);
    poison += 0 * x;
  }
  ends[0] = ends[1] = values[0] + bsm_sum(poison);
  for (int lane = 0; lane < BSM_LANES; lane++) {
    ends[0] = bsm_min(least[lane], ends[0]);
    ends[1] = bsm_max(greatest[lane], ends[1]);
  }
}

static double exponentials(int64_t length, const double *values, double scale, double shift,
                           double *out)
{
  bsm_vec sum = {0};
  EACH_VECTOR (at) {
    const bsm_vec x = bsm_vec_exp(scale * bsm_load(values + at) + shift);
    bsm_store(out + at, x);
    sum += x;
  }
  return bsm_sum(sum);
}

/* One logarithm serves a product of as many terms as cannot overflow. */
static void sums_of_logs(int64_t length, const double *slopes, int64_t count, const double *x,
                         double *out)
{
  enum { FACTORS = 16 };
  EACH_VECTOR (at) {
    const bsm_vec slope = bsm_load(slopes + at);
    bsm_vec sum = {0};
    for (int64_t first = 0; first < count; first += FACTORS) {
      bsm_vec product = bsm_splat(1);
      for (int64_t k = first; k < count && k < first + FACTORS; k++)
        product *= 1 + slope * x[k];
      sum += bsm_vec_log(product);
    }
    bsm_store(out + at, sum);
  }
}

const StripMath STRIP_MATH = {apply, add_rows, find_ends, exponentials, sums_of_logs};
