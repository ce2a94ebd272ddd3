/* Rewrites the terms of a density so that each row takes at most one logarithm, which lowering then
 * puts off. A row's error is a part in 10^16 of 1, not of its log: that suits only densities. */
#ifndef BSMC_LOGS_H
#define BSMC_LOGS_H

#include "algebra/expr.h"

Expr *logs_combined(Expr *e);

#endif
