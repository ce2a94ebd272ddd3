/* Rewrites sums so that their loops hold as little as they can. */
#ifndef BSMC_FACTOR_H
#define BSMC_FACTOR_H

#include "kernels/program.h"

/* Takes out of each sum the terms and factors that do not depend on its index, and gives what
 * depends on data alone, or on a key, a sum of its own. */
Expr *factor_sums(Expr *e, const Procedure *procedure);

/* The number of values of an index whose bounds are numbers, or else infinity. */
double factor_literal_count(const Index *index);

#endif
