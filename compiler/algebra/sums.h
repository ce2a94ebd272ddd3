/* Sums, maxima and minima that do as little work as algebra allows. */
#ifndef BSMC_SUMS_H
#define BSMC_SUMS_H

#include "algebra/scope.h"

/* OP_SUM, OP_MAXIMUM or OP_MINIMUM of `body` over the scope, in the normal form. A guard that fixes
 * an index removes its loop, and guards and factors move out of the loops that they do not need. */
Expr *reduce_over(Op op, Scope scope, Expr *body);
Expr *sum_over(Scope scope, Expr *body);

/* Whether the condition holds throughout the scope. */
Expr *all_over(Scope scope, Expr *condition);

/* The conditions that `condition` is the conjunction of, in order. */
Expr **conjuncts_of(Expr *condition);

/* Whether `e` reads no element that may be out of range. */
bool reads_safely(Expr *e);

#endif
