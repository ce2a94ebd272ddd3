/* Symbolic derivatives. */
#ifndef BSMC_DERIVATIVE_H
#define BSMC_DERIVATIVE_H

#include "algebra/expr.h"

/* The derivative of `e` by the element that the OP_REF `by` reads. Another read of that variable
 * counts where its indices equal those of `by`. NULL if the element reaches a matrix operation. */
Expr *expr_derivative(Expr *e, Expr *by);

/* Whether a derivative can flow from this argument to `e`. */
bool derivative_flows(const Expr *e, int argument);
/* The derivative of an arithmetic operation or a call by one argument. Of a scalar binder, it is
 * that by its body at one value of its index, given the binder's `value`. */
Expr *derivative_partial(Expr *e, int argument);
Expr *derivative_of_binder(Expr *e, Expr *value);

/* a * b as one flat product. */
Expr *derivative_chain(Expr *a, Expr *b);
/* a - b, but 0 if they are the same infinity: log_add's weights are inv_logit of this. */
Expr *derivative_gap(Expr *a, Expr *b);

/* What to take from log weights before exp, given the greatest. Any shift gives the same total, so
 * no gradient flows through it; and it is finite, so that a log weight of -inf stays that. */
Expr *derivative_shift(Expr *greatest);

#endif
