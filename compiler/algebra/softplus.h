/* The successes and the failures of a logistic likelihood, from one exponential. */
#ifndef BSMC_SOFTPLUS_H
#define BSMC_SOFTPLUS_H

#include "algebra/expr.h"

/* Joins each a softplus(x) + b softplus(-x) whose weights depend on data alone. The result is not
 * in normal form. */
Expr *softplus_paired(Expr *e);

#endif
