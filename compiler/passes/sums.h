/* Rewrites sums so that their loops hold as little as they can. */
#ifndef BSMC_SUMS_H
#define BSMC_SUMS_H

#include "kernels/program.h"

/* Takes out of each sum the terms and factors that do not depend on its index, and gives what
 * depends on data alone, or on a key, a sum of its own. */
Expr *sums_factor(Expr *e, const Procedure *procedure);

/* Appends the conditions that must all hold for `condition` to. */
void sums_conjuncts(Expr *condition, Expr ***conjuncts);
/* The number of values of an index whose bounds are numbers, or else infinity. */
double sums_literal_count(const Index *index);

#endif
