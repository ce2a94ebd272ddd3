/* The interval to which constraints confine each element of an unknown. */
#ifndef BSMC_LIMITS_H
#define BSMC_LIMITS_H

#include "rewrite/elements.h"

/* Finds the current element's bounds, each NULL if there is none, from the variable's own and the
 * constraints among `factors`. Returns the constraints that are no such interval. */
Factor *limits_of(const Elements *elements, const Factor *factors, Expr **lower, Expr **upper);

/* The earlier element that a `require` puts the current one above, or -inf at those with none; NULL
 * if there is no such `require`. */
Expr *limit_by_order(const Elements *elements, const Factor *factors);

#endif
