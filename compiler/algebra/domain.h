/* Where an expression has no value, such as the root of a negative number. */
#ifndef BSMC_DOMAIN_H
#define BSMC_DOMAIN_H

#include "algebra/expr.h"

/* The normal form may cancel what has no value, as in sqrt(x)^2, log(x) - log(x) or k / k. This
 * adds a term that is NaN in just those places, and otherwise 0, so that `simplify` changes no
 * value. Most expressions need none. */
Expr *domain_kept(Expr *e);

/* The condition under which a normal form meets no root, logarithm or the like outside its domain,
 * given that the `facts`, an stb_ds array of conditions, hold. */
Expr *domain_of(Expr *e, Expr **facts);

#endif
