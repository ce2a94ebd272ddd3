/* Constructors that keep the normal form of simplify.h, given arguments that are in it.
 *
 * A sum has no sums among its terms, and no two terms that differ only by a number. A product has
 * at most one number, which comes first, and no two powers of one base. */
#ifndef BSMC_NORMAL_H
#define BSMC_NORMAL_H

#include "algebra/expr.h"

Expr *normal_sum(Expr **terms);
Expr *normal_product(Expr **factors);
Expr *normal_power(Expr *base, double exponent);
Expr *normal_call(Function function, Expr **args);

Expr *normal_add(Expr *a, Expr *b);
Expr *normal_mul(Expr *a, Expr *b);
Expr *normal_scaled(double constant, Expr *a);

/* Taking the normal form apart. */
Expr **normal_terms(Expr *e);
Expr **normal_factors(Expr *e);
double normal_coefficient(const Expr *term);
Expr *normal_unscaled(Expr *term); /* the term over its coefficient */
Expr *normal_base(Expr *factor);
double normal_exponent(const Expr *factor);

bool expr_is_call(const Expr *e, Function function);

#endif
