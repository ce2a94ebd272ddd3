/* Carries a weight from the top of an expression down to the elements that it reads. Guards travel
 * with the weights, so that a derivative that is not needed is never multiplied by 0. */
#include "passes/adjoint.h"

#include "algebra/derivative.h"
#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/sums.h"
#include "passes/names.h"

static bool is_active_argument(Adjoints *a, Expr *e, int argument)
{
  return derivative_flows(e, argument) && adjoint_is_active(a, e->args[argument]);
}

bool adjoint_is_active(Adjoints *a, Expr *e)
{
  if (!e->varies || e->op == OP_REF)
    return e->varies && set_has(a->active, e->variable);
  if (hmgeti(a->is_active, e) < 0) {
    bool active = false;
    for (int k = 0; k < expr_arity(e) && !active; k++)
      active = is_active_argument(a, e, k);
    hmput(a->is_active, e, active);
  }
  return hmget(a->is_active, e);
}

static bool is_finite(const Adjoints *a, Expr *e)
{
  Variable **variables = a->doubts_data ? expr_variables(e) : NULL;
  each (variable, variables)
    if ((*variable)->storage == STORE_DATA && (*variable)->type != TYPE_SIZE)
      return false;
  return range_finite(e);
}

static bool is_linear(const Expr *e)
{
  return e->op == OP_ADD || e->op == OP_SELECT || e->op == OP_SUM || e->op == OP_RECORDED;
}

bool adjoint_is_smooth(Adjoints *a, Expr *e)
{
  if (hmgeti(a->is_smooth, e) < 0) {
    bool smooth = true;
    for (int k = 0; k < expr_arity(e) && smooth; k++)
      if (is_active_argument(a, e, k))
        smooth = (is_linear(e) || (!e->index && is_finite(a, derivative_partial(e, k)))) &&
                 adjoint_is_smooth(a, e->args[k]);
    hmput(a->is_smooth, e, smooth);
  }
  return hmget(a->is_smooth, e);
}

Expr *adjoint_of(Adjoints *a, Expr *ref)
{
  return expr_ref(hmget(a->adjoints, ref->variable), ref->args);
}

static Expr *where(Weight weight)
{
  Expr *zero = expr_number(0);
  const bool says_nothing = weight.guard == expr_not(expr_equal(weight.amount, zero));
  return says_nothing ? weight.amount : expr_select(weight.guard, weight.amount, zero);
}

static bool are_opposite(Expr *a, Expr *b)
{
  return (a->op == OP_NOT && a->args[0] == b) || (b->op == OP_NOT && b->args[0] == a);
}

/* Makes one weight of two that have the same guard, or come from the two branches of a select. */
static bool combine(Weight *a, Weight b)
{
  Expr *g = a->guard, *h = b.guard;
  if (g == h)
    a->amount = expr_add(a->amount, b.amount);
  else if (are_opposite(g, h))
    *a = (Weight){expr_number(1), expr_select(g, a->amount, b.amount)};
  else if (g->op == OP_AND && h->op == OP_AND && g->args[0] == h->args[0] &&
           are_opposite(g->args[1], h->args[1]))
    *a = (Weight){g->args[0], expr_select(g->args[1], a->amount, b.amount)};
  else
    return false;
  return true;
}

static Weight total_of(Weight *weights)
{
  enum { LOOK_BACK = 16 };
  Weight *merged = NULL;
  Expr **unguarded = NULL;
  each (next, weights) {
    Weight weight = *next;
    for (ptrdiff_t k = arrlen(merged) - 1; k >= 0 && k >= arrlen(merged) - LOOK_BACK; k--) {
      Weight earlier = merged[k];
      if (combine(&earlier, weight)) {
        weight = earlier;
        arrdel(merged, k);
        k = arrlen(merged);
      }
    }
    if (expr_is(weight.guard, 1))
      arrput(unguarded, weight.amount);
    else
      arrput(merged, weight);
  }
  if (!unguarded && arrlen(merged) == 1)
    return merged[0];
  Expr *guard = expr_number(unguarded != NULL);
  each (weight, merged) {
    guard = expr_or(guard, weight->guard);
    arrput(unguarded, where(*weight));
  }
  return (Weight){guard, expr_make(OP_ADD, unguarded)};
}

typedef struct {
  Adjoints *adjoints;
  Step **steps;
  bool in_loop;
  Expr *root, *stored;
  Expr **order; /* of the active nodes: arguments before their users */
  struct {
    Expr *key;
    Weight *value;
  } * weights;
} Spread;

static void list_nodes(Spread *s, Expr *e)
{
  if (hmgeti(s->weights, e) >= 0)
    return;
  hmput(s->weights, e, NULL);
  /* Backwards, so that the steps come out in the order of the formula. */
  for (int k = expr_arity(e) - 1; k >= 0 && !expr_is_binder(e); k--)
    if (is_active_argument(s->adjoints, e, k))
      list_nodes(s, e->args[k]);
  arrput(s->order, e);
}

static void give(Spread *s, Expr *e, Weight weight)
{
  if (expr_is(weight.amount, 0) || expr_is(weight.guard, 0))
    return;
  Weight *weights = hmget(s->weights, e);
  arrput(weights, weight);
  hmput(s->weights, e, weights);
}

static bool is_simple(const Expr *e)
{
  return !e->args ||
         (e->op == OP_MUL && expr_arity(e) == 2 && !e->args[0]->args && !e->args[1]->args);
}

static Expr *named(Spread *s, const Expr *owner, Weight weight)
{
  if (is_simple(weight.amount) || weight.amount->op == OP_REF)
    return weight.amount;
  return steps_let(s->steps, owner->label ? format("%s_grad", owner->label) : "slope",
                   where(weight));
}

static void add_to_element(Spread *s, Expr *ref, Weight weight)
{
  Expr *target = adjoint_of(s->adjoints, ref);
  if (expr_is(weight.guard, 1) || reads_safely(ref)) {
    steps_add(s->steps, target, where(weight));
    return;
  }
  Step *body = NULL;
  steps_add(&body, target, weight.amount);
  steps_if(s->steps, weight.guard, body, NULL);
}

/* The weight of an argument, which gets none where its partial derivative is 0. */
static Weight through(Spread *s, Weight weight, Expr *partial, Expr *argument, bool may_vanish)
{
  if (expr_is_condition(partial) && partial->op != OP_REF)
    return (Weight){expr_and(weight.guard, partial), weight.amount};
  if (may_vanish && !adjoint_is_smooth(s->adjoints, argument))
    weight.guard = expr_and(weight.guard, expr_not(expr_equal(partial, expr_number(0))));
  return (Weight){weight.guard, derivative_chain(weight.amount, partial)};
}

static void spread_binder(Spread *s, Expr *e, Weight weight)
{
  Step *steps = NULL, *body = NULL;
  Weight inner = {expr_number(1), named(s, e, weight)};
  if (e->op != OP_SUM) {
    Expr *value = e == s->root && s->stored ? s->stored : steps_let(&steps, name_for(e), e);
    Expr *share = steps_let(&body, "share", derivative_of_binder(e, value));
    inner = through(s, inner, share, e->args[0], true);
  }
  adjoint_spread(s->adjoints, &body, e->args[0], NULL, inner, true);
  steps_loop(&steps, e->index, s->in_loop ? LOOP_ASCENDING : LOOP_ANY_ORDER, body);
  if (expr_is(weight.guard, 1))
    steps_append(s->steps, steps);
  else
    steps_if(s->steps, weight.guard, steps, NULL);
}

static bool may_vanish(const Expr *e)
{
  return e->op == OP_CALL && e->function != FN_LOG && e->function != FN_LOG1P &&
         e->function != FN_LGAMMA && e->function != FN_LOG_RISING;
}

/* What decides whether an argument's derivatives are finite. The sign that an outcome gives a
 * softplus does not: where it is missing, the softplus has no value either. */
static Expr *core_of(const Expr *e, Expr *argument)
{
  const bool has_sign = expr_is_call(e, FN_SOFTPLUS) && argument->op == OP_MUL &&
                        expr_arity(argument) == 2 && !argument->args[0]->varies &&
                        argument->args[0]->whole && range_finite(argument->args[0]);
  return has_sign ? argument->args[1] : argument;
}

static void spread_operation(Spread *s, Expr *e, Weight weight)
{
  int *active = NULL;
  for (int k = 0; k < expr_arity(e); k++)
    if (is_active_argument(s->adjoints, e, k))
      arrput(active, k);
  if (arrlen(active) > 1)
    weight.amount = named(s, e, weight);
  each (k, active) {
    Expr *partial = e->op == OP_SELECT ? expr_not(*k == 1 ? expr_not(e->args[0]) : e->args[0])
                                       : derivative_partial(e, *k);
    if (e == s->root && s->stored)
      partial = expr_replace(partial, e, s->stored);
    if (e->op == OP_SELECT)
      give(s, e->args[*k], (Weight){expr_and(weight.guard, partial), weight.amount});
    else
      give(s, e->args[*k], through(s, weight, partial, core_of(e, e->args[*k]), may_vanish(e)));
  }
}

void adjoint_spread(Adjoints *a, Step **steps, Expr *e, Expr *stored, Weight weight, bool in_loop)
{
  if (!adjoint_is_active(a, e))
    return;
  Spread s = {.adjoints = a, .steps = steps, .in_loop = in_loop, .root = e, .stored = stored};
  list_nodes(&s, e);
  give(&s, e, weight);
  while (arrlen(s.order) > 0) {
    Expr *node = arrpop(s.order);
    Weight *weights = hmget(s.weights, node);
    if (weights && node->op == OP_REF)
      add_to_element(&s, node, total_of(weights));
    else if (weights && expr_is_binder(node))
      spread_binder(&s, node, total_of(weights));
    else if (weights)
      spread_operation(&s, node, total_of(weights));
  }
}
