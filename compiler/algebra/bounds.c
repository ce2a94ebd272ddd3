/* Symbolic bounds: those that are expressions of data and indices. */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"

enum { DEEPEST_SYMBOLIC_BOUND = 12 };

static Expr *numeric_bound(Expr *e, bool upper)
{
  const Range r = range_of(e);
  return expr_number(upper ? r.hi : r.lo);
}

static bool is_unbounded(const Expr *e)
{
  return e->op == OP_NUMBER && !isfinite(e->number);
}

Expr *range_bound_of_sum(Expr *sum, bool upper, Expr *(*bound)(Expr *term, bool upper))
{
  Expr *total = expr_number(0);
  each (arg, sum->args) {
    Expr *part = bound(*arg, upper);
    if (is_unbounded(part))
      return part;
    total = expr_add(total, part);
  }
  return total;
}

static Expr *bound(Expr *e, bool upper);

/* A product with one factor that varies, whose other factors have a known sign. */
static Expr *bound_of_product(Expr *e, bool upper)
{
  Expr *scale = expr_number(1), *rest = NULL;
  each (arg, e->args) {
    if ((*arg)->varies && rest)
      return numeric_bound(e, upper);
    if ((*arg)->varies)
      rest = *arg;
    else
      scale = expr_mul(scale, *arg);
  }
  const Range sign = range_of(scale);
  Expr *part = rest && (sign.lo >= 0 || sign.hi <= 0) ? bound(rest, upper == (sign.lo >= 0)) : NULL;
  return part && !is_unbounded(part) ? expr_mul(scale, part) : numeric_bound(e, upper);
}

static Expr *combine(Function function, Expr *a, Expr *b)
{
  const double neutral = function == FN_MIN ? INFINITY : -INFINITY;
  if (expr_is(a, neutral) || expr_is(b, -neutral))
    return b;
  return expr_is(b, neutral) || expr_is(a, -neutral) ? a : expr_call2(function, a, b);
}

static Expr *bound(Expr *e, bool upper)
{
  if (!e->varies)
    return e;
  if (e->depth > DEEPEST_SYMBOLIC_BOUND || expr_is_condition(e))
    return numeric_bound(e, upper);
  switch (e->op) {
  case OP_REF: {
    Expr *declared = upper ? e->variable->upper : e->variable->lower;
    return declared ? declared : numeric_bound(e, upper);
  }
  case OP_INDEX:
  case OP_PICK: return bound(upper ? e->index->hi : e->index->lo, upper);
  case OP_ADD: return range_bound_of_sum(e, upper, bound);
  case OP_MUL: return bound_of_product(e, upper);
  case OP_SELECT: {
    Expr *then = bound(e->args[1], upper), *otherwise = bound(e->args[2], upper);
    return e->args[0]->varies ? combine(upper ? FN_MAX : FN_MIN, then, otherwise)
                              : expr_select(e->args[0], then, otherwise);
  }
  case OP_SUM: {
    const bool fixed = !e->index->lo->varies && !e->index->hi->varies;
    Expr *term = fixed ? bound(e->args[0], upper) : NULL;
    return term && !is_unbounded(term) ? expr_sum(e->index, term) : numeric_bound(e, upper);
  }
  case OP_CALL:
    if (e->function == FN_MIN || e->function == FN_MAX)
      return combine(e->function, bound(e->args[0], upper), bound(e->args[1], upper));
    return numeric_bound(e, upper);
  case OP_HELD: return bound(e->args[0], upper);
  default: return numeric_bound(e, upper);
  }
}

Expr *range_lower(Expr *e)
{
  return bound(e, false);
}

Expr *range_upper(Expr *e)
{
  return bound(e, true);
}

static bool provably_nonnegative(Expr *e, int budget);

/* Tries `e` with one of its terms, scale * atom, moved to where the term is least. */
static bool holds_at_worst(Expr *e, Expr *term, int budget)
{
  const bool scaled = term->op == OP_MUL && expr_arity(term) == 2 && term->args[0]->op == OP_NUMBER;
  Expr *atom = scaled ? term->args[1] : term, *rest = expr_sub(e, term);
  const double scale = scaled ? term->args[0]->number : 1;
  Expr **worst = NULL;
  if (atom->op == OP_INDEX)
    worst = EXPRS(scale > 0 ? atom->index->lo : atom->index->hi);
  else if (atom->op == OP_REF)
    worst = EXPRS(scale > 0 ? atom->variable->lower : atom->variable->upper);
  else if (expr_is_call(atom, scale > 0 ? FN_MAX : FN_MIN))
    worst = atom->args;
  each (end, worst)
    if (*end && provably_nonnegative(expr_add(rest, expr_scaled(scale, *end)), budget - 1))
      return true;
  if (!expr_is_call(atom, scale > 0 ? FN_MIN : FN_MAX))
    return false;
  return provably_nonnegative(expr_add(rest, expr_scaled(scale, atom->args[0])), budget - 1) &&
         provably_nonnegative(expr_add(rest, expr_scaled(scale, atom->args[1])), budget - 1);
}

static bool provably_nonnegative(Expr *e, int budget)
{
  e = simplify(e);
  if (range_nonnegative(e))
    return true;
  if (budget == 0 || expr_arity(e) > 5)
    return false;
  each (term, e->op == OP_ADD ? e->args : EXPRS(e))
    if (holds_at_worst(e, *term, budget))
      return true;
  return false;
}

bool range_at_most(Expr *a, Expr *b)
{
  return a == b || provably_nonnegative(expr_sub(b, a), 3);
}

static bool find_gap(Expr *e, void *context)
{
  *(bool *)context |= e->op == OP_REF && e->variable->may_have_gaps;
  return e->op == OP_REF || !expr_is_condition(e);
}

Expr *range_presence(Expr *e)
{
  bool found = false;
  expr_walk(e, find_gap, &found);
  return found ? expr_not(expr_call1(FN_IS_NAN, e)) : expr_number(1);
}

bool range_within(Expr *lo, Expr *e, Expr *hi)
{
  return range_at_most(lo, e) && range_at_most(e, hi) && expr_is(range_presence(e), 1);
}

bool range_in_bounds(Expr *ref)
{
  for (int k = 0; k < expr_arity(ref); k++) {
    const Axis *axis = &ref->variable->axes[k];
    if (!range_within(axis->lo, ref->args[k], axis->hi))
      return false;
  }
  return true;
}
