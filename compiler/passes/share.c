/* Gives exponentials and roots common parts. */
#include "passes/share.h"

#include "algebra/derivative.h"
#include "algebra/substitute.h"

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
                    expr_power(expr_add(expr_number(1), decay(x)), -1));
  case FN_LOG_ADD:
    return expr_add(expr_call2(FN_MAX, x, e->args[1]),
                    expr_call1(FN_LOG1P, decay(derivative_gap(x, e->args[1]))));
  default: return e;
  }
}

static Expr *with_shared_exponentials(Expr *e, void *context)
{
  return expr_transform(e, share_exponential, context);
}

Step *share_exponentials(const Step *steps, bool in_loops)
{
  Step *shared = steps_map(steps, with_shared_exponentials, NULL);
  for (ptrdiff_t k = 0; k < arrlen(shared) && !in_loops; k++)
    if (steps[k].body)
      shared[k] = steps[k];
  return shared;
}

/* Only a root that is always taken shows that its argument cannot be negative. */
static bool find_root(Expr *e, void *context)
{
  ExprMap **powers = context;
  if (e->op == OP_POW && expr_is(e->args[1], -0.5)) {
    Expr *root = expr_power(e->args[0], 0.5);
    hmput(*powers, e, expr_power(root, -1));
    hmput(*powers, expr_power(e->args[0], -1), expr_power(root, -2));
  }
  return e->op != OP_SELECT && !expr_is_condition(e) && !expr_is_binder(e);
}

void share_roots(Step *steps)
{
  each (step, steps) {
    ExprMap *powers = NULL;
    each (inner, step->body)
      if (step->kind == STEP_LOOP && inner->target && inner->value)
        expr_walk(inner->value, find_root, (void *)&powers);
    if (powers)
      step->body = steps_replaced(step->body, powers);
    share_roots(step->body);
    share_roots(step->otherwise);
  }
}
