/* The returned value of a density, arranged for one pass over each range. */
#ifndef BSMC_TOTAL_H
#define BSMC_TOTAL_H

#include "algebra/expr.h"

/* `e` with its sums over the same range as one, so that what they share is computed once and
 * differentiated once. */
Expr *total_merged(Expr *e);

#endif
