/* Solves conditions that are affine in one element. */
#include "rewrite/limits.h"

#include <math.h>

#include "algebra/expand.h"
#include "algebra/simplify.h"

typedef struct {
  const Elements *elements;
  Subject subject;
  Expr *ends[2]; /* lower, upper */
} Limits;

static void tighten(Limits *limits, bool upper, Scope scope, Expr *ref, Expr *end)
{
  Expr *tightest =
      elements_gather(limits->elements, upper ? OP_MINIMUM : OP_MAXIMUM, scope, ref, end);
  Expr **known = &limits->ends[upper];
  if (!expr_is(tightest, upper ? INFINITY : -INFINITY))
    *known = *known ? simplify(expr_call2(upper ? FN_MIN : FN_MAX, *known, tightest)) : tightest;
}

/* gap >= 0 bounds the element from below where its slope is positive, and from above where
 * negative. */
static bool add_gap(Limits *limits, Scope scope, Expr *gap)
{
  const Affine form = affine_of(simplify(gap), limits->subject, scope);
  const Term *slope = affine_only_slope(&form);
  if (!slope)
    return false;
  Expr *root = expr_div(expr_neg(form.offset), slope->coefficient), *zero = expr_number(0);
  tighten(limits, false, scope_with_condition(scope, expr_less(zero, slope->coefficient)),
          slope->part, root);
  tighten(limits, true, scope_with_condition(scope, expr_less(slope->coefficient, zero)),
          slope->part, root);
  return true;
}

static bool add_condition(Limits *limits, Scope scope, Expr *e, bool holds);

static bool add_either(Limits *limits, Scope scope, Expr *test, Expr *then, Expr *otherwise,
                       bool holds)
{
  return add_condition(limits, scope_with_condition(scope, test), then, holds) &&
         add_condition(limits, scope_with_condition(scope, expr_not(test)), otherwise, holds);
}

/* Adds the bounds under which `e` holds, or fails. False if they may not be all that it takes. */
static bool add_condition(Limits *limits, Scope scope, Expr *e, bool holds)
{
  if (!subject_involves(limits->subject, e))
    return true;
  if (e->op == OP_LESS || e->op == OP_LESS_EQUAL)
    return add_gap(limits, scope, expr_sub(e->args[holds], e->args[!holds]));
  if (e->op == OP_NOT)
    return add_condition(limits, scope, e->args[0], !holds);
  if (e->op == OP_SELECT && !subject_involves(limits->subject, e->args[0]))
    return add_either(limits, scope, e->args[0], e->args[1], e->args[2], holds);
  if (e->op != OP_AND && e->op != OP_OR && e->op != OP_EQUAL)
    return false;
  if (e->op == (holds ? OP_AND : OP_OR))
    return add_condition(limits, scope, e->args[0], holds) &&
           add_condition(limits, scope, e->args[1], holds);
  const bool first_is_free = !subject_involves(limits->subject, e->args[0]);
  Expr *free = e->args[!first_is_free], *own = e->args[first_is_free];
  if (subject_involves(limits->subject, free))
    return false;
  if (e->op != OP_EQUAL)
    return add_condition(limits, scope_with_condition(scope, holds ? expr_not(free) : free), own,
                         holds);
  return expr_is_condition(own) && expr_is_condition(free) &&
         add_either(limits, scope, free, own, expr_not(own), holds);
}

static Expr *finite_end(Expr *end)
{
  return end && !expr_is_infinite(end) ? simplify(end) : NULL;
}

Factor *limits_of(const Elements *elements, const Factor *factors, Expr **lower, Expr **upper)
{
  Variable *variable = elements->variable;
  Limits limits = {
      elements, subject_of(variable), {finite_end(variable->lower), finite_end(variable->upper)}};
  Factor *others = NULL;
  each (factor, factors)
    if (factor->constraint && !add_condition(&limits, factor->scope, factor->value, true))
      arrput(others, *factor);
  *lower = limits.ends[0];
  *upper = limits.ends[1];
  return others;
}

Expr *limit_by_order(const Elements *elements, const Factor *factors)
{
  Limits limits = {.elements = elements};
  each (factor, factors) {
    const Expr *e = factor->value;
    if (factor->constraint && (e->op == OP_LESS || e->op == OP_LESS_EQUAL) &&
        e->args[0]->variable == elements->variable && e->args[1]->variable == elements->variable &&
        ref_precedes(e->args[0], e->args[1]))
      tighten(&limits, false, factor->scope, e->args[1], e->args[0]);
  }
  return limits.ends[0];
}
