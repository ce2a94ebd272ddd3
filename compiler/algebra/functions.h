/* The scalar primitives: everything else is written in terms of these. */
#ifndef BSMC_FUNCTIONS_H
#define BSMC_FUNCTIONS_H

#include <stdbool.h>

/* X(constant, name in .bsm, arguments, scalar C function). bsm_math.h defines the bsm_ ones. */
#define FUNCTIONS(X)                                                                               \
  X(EXP, "exp", 1, exp)                                                                            \
  X(LOG, "log", 1, log)                                                                            \
  X(LOG10, "log10", 1, log10)                                                                      \
  X(LOG1P, "log1p", 1, log1p)                                                                      \
  X(EXPM1, "expm1", 1, expm1)                                                                      \
  X(ABS, "abs", 1, fabs)                                                                           \
  X(FLOOR, "floor", 1, floor)                                                                      \
  X(CEIL, "ceil", 1, ceil)                                                                         \
  X(ROUND, "round", 1, round)                                                                      \
  X(SIN, "sin", 1, sin)                                                                            \
  X(COS, "cos", 1, cos)                                                                            \
  X(TAN, "tan", 1, tan)                                                                            \
  X(ASIN, "asin", 1, asin)                                                                         \
  X(ACOS, "acos", 1, acos)                                                                         \
  X(ATAN, "atan", 1, atan)                                                                         \
  X(ATAN2, "atan2", 2, atan2)                                                                      \
  X(SINH, "sinh", 1, sinh)                                                                         \
  X(COSH, "cosh", 1, cosh)                                                                         \
  X(TANH, "tanh", 1, tanh)                                                                         \
  X(ERF, "erf", 1, erf)                                                                            \
  X(MIN, "min", 2, bsm_min)                                                                        \
  X(MAX, "max", 2, bsm_max)                                                                        \
  X(IS_NAN, "is_nan", 1, bsm_is_nan)                                                               \
  X(TIMES, "times", 2, bsm_times)                                                                  \
  X(INV_LOGIT, "inv_logit", 1, bsm_inv_logit)                                                      \
  X(SOFTPLUS, "softplus", 1, bsm_softplus)                                                         \
  X(LOG_ADD, "log_add", 2, bsm_log_add)                                                            \
  X(LOG_SUBTRACT, "log_subtract", 2, bsm_log_subtract)                                             \
  X(LGAMMA, "lgamma", 1, bsm_lgamma)                                                               \
  X(DIGAMMA, "digamma", 1, bsm_digamma)                                                            \
  X(TRIGAMMA, "trigamma", 1, bsm_trigamma)                                                         \
  X(LOG_RISING, "log_rising", 2, bsm_log_rising)                                                   \
  X(PHI, "Phi", 1, bsm_phi)                                                                        \
  X(LOG_PHI, "log_Phi", 1, bsm_log_phi)                                                            \
  X(INV_PHI, "inv_Phi", 1, bsm_inv_phi)                                                            \
  X(LOG_GAMMA_P, "log_gamma_p", 2, bsm_log_gamma_p)                                                \
  X(LOG_GAMMA_Q, "log_gamma_q", 2, bsm_log_gamma_q)                                                \
  X(LOG_BETA_P, "log_beta_p", 3, bsm_log_beta_p)                                                   \
  X(LOG_BESSEL_I, "log_bessel_i", 2, bsm_log_bessel_i)                                             \
  X(LOG_VON_MISES_P, "log_von_mises_p", 2, bsm_log_von_mises_p)

typedef enum {
#define X(constant, name, arity, symbol) FN_##constant,
  FUNCTIONS(X)
#undef X
      FN_COUNT
} Function;

const char *function_name(Function function);
const char *function_symbol(Function function);
bool function_is_costly(Function function); /* beside an addition */
int function_arity(Function function);
double function_apply(Function function, const double *arguments);

#endif
