/* Writes softplus, log_add and their derivatives in terms of exp(-|x|), so that they share it. */
#include "algebra/derivative.h"
#include "algebra/substitute.h"
#include "passes/gradient.h"

static Expr *decay(Expr *x)
{
  if (x->op == OP_MUL && expr_is(x->args[0], -1))
    x = expr_neg(x);
  return expr_call1(FN_EXP, expr_neg(expr_call1(FN_ABS, x)));
}

static Expr *share_exponential(Expr *e, void *context)
{
  (void)context;
  if (e->op != OP_CALL)
    return e;
  Expr *x = e->args[0], *zero = expr_number(0);
  switch (e->function) {
  case FN_SOFTPLUS: return expr_add(expr_call2(FN_MAX, zero, x), expr_call1(FN_LOG1P, decay(x)));
  case FN_INV_LOGIT:
    return expr_mul(expr_select(expr_less(zero, x), expr_number(1), decay(x)),
                    expr_power(expr_plus(decay(x), 1), -1));
  case FN_LOG_ADD:
    return expr_add(expr_call2(FN_MAX, x, e->args[1]),
                    expr_call1(FN_LOG1P, decay(derivative_gap(x, e->args[1]))));
  default: return e;
  }
}

static Expr *share_exponentials(Expr *e, void *context)
{
  return expr_transform(e, share_exponential, context);
}

void gradient_share_exponentials(Procedure *procedure)
{
  each (step, procedure->steps) {
    step->body = steps_map(step->body, share_exponentials, NULL);
    step->otherwise = steps_map(step->otherwise, share_exponentials, NULL);
  }
}
