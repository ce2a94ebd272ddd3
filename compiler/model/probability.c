/* A distribution's density or CDF as a value in an expression. */
#include <math.h>
#include <string.h>

#include "model/law.h"

static bool has_rank(Reader *r, Value value, const Node *shaped, Span span)
{
  const int rank = node_subscript_count(shaped);
  if (value_rank(value) != rank)
    reader_fail(r, span, "this must be %s, but it is %s", value_kind(rank),
                value_kind(value_rank(value)));
  return !r->failed;
}

/* Whether the `require` lines on the value, or the others, all hold. */
static Expr *requirements(Reader *r, const Law *law, bool on_value)
{
  Condition *conditions = NULL;
  law_conditions(r, law, on_value, &conditions);
  Expr *all = expr_number(1);
  const Scope outer = r->here.scope;
  each (condition, conditions) {
    r->here.scope = condition->scope;
    Expr *faults = reader_fold(r, outer, OP_SUM, expr_not(condition->holds));
    all = expr_and(all, expr_equal(faults, expr_number(0)));
  }
  r->here.scope = outer;
  return all;
}

static Expr *in_support(Reader *r, const Law *law)
{
  const Scope outer = r->here.scope;
  Expr *x = value_at(law->value, reader_loops(r, law->value.axes));
  Expr *inside = expr_and(expr_less_equal(law->support.lo, x), expr_less_equal(x, law->support.hi));
  if (law_type(law->declared) != TYPE_REAL)
    inside = expr_and(inside, expr_equal(x, expr_call1(FN_FLOOR, x)));
  Expr *faults = reader_fold(r, outer, OP_SUM, expr_not(inside));
  r->here.scope = outer;
  return expr_equal(faults, expr_number(0));
}

static Expr *density(Reader *r, const Law *law, Value x)
{
  const Scope outer = r->here.scope;
  Expr *possible = expr_and(in_support(r, law), requirements(r, law, true));
  if (expr_is(possible, 0))
    return expr_number(-INFINITY);
  r->here.scope = scope_with_condition(outer, possible);
  Expr *inside = law_scalar(r, law, "log_density", x);
  r->here.scope = outer;
  return expr_select(possible, inside, expr_number(-INFINITY));
}

Value law_evaluate(Reader *r, const Node *call)
{
  if (!builtin_check_count(r, call, 2, 2))
    return value_none();
  const Node *named = call->parts[0];
  if (named->kind != NODE_CALL || r->here.in_distribution) {
    reader_fail(r, named->span, "'%s' takes a distribution first, and only in a model's statements",
                call->name);
    return value_none();
  }
  Law law = law_match(r, named);
  Value x = expression_value(r, call->parts[1]);
  each (argument, r->failed ? NULL : law.arguments)
    (void)has_rank(r, argument->value, argument->parameter, argument->written->span);
  if (r->failed || !has_rank(r, x, law.declared->parts[0], call->parts[1]->span))
    return value_none();
  law_bind(r, &law);
  law_apply(r, &law, x, call->parts[1]);
  if (r->failed)
    return value_none();
  const bool discrete = law_type(law.declared) != TYPE_REAL;
  Value at = x;
  at.body = discrete && !x.body->whole ? expr_call1(FN_FLOOR, x.body) : x.body;
  Expr *result = !strcmp(call->name, "log_density") ? density(r, &law, at)
                 : value_rank(x)                    ? NULL
                                                    : tail_below(r, &law, at.body);
  if (!result)
    reader_fail(r, named->span, "%s has no CDF", named->name);
  return r->failed
             ? value_none()
             : value_scalar(expr_select(requirements(r, &law, false), result, expr_number(NAN)));
}
