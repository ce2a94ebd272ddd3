/* The normal form, and what can be proved of a value from its variables' bounds. */
#ifndef BSMC_SIMPLIFY_H
#define BSMC_SIMPLIFY_H

#include "algebra/expr.h"

/* Flattens and sorts sums and products, merges like terms and powers, turns division into powers,
 * cancels logs against exps, and decides the conditions that bounds decide. It never multiplies
 * out, and leaves division alone wherever rounding could change a whole number or a comparison. */
Expr *simplify(Expr *e);

#endif
