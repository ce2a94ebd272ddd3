/* Numeric intervals of expressions. */
#include "algebra/range.h"

#include <math.h>

#include "algebra/graph.h"

static const Range FINITE = {-INFINITY, INFINITY, true, true, false};
static const Range ANYTHING = {-INFINITY, INFINITY, false, false, true};

/* One end of a range. */
typedef struct {
  double at;
  bool open;
} End;

static End low_end(Range r)
{
  return (End){r.lo, r.lo_open};
}

static End high_end(Range r)
{
  return (End){r.hi, r.hi_open};
}

static Range point(End end)
{
  return (Range){end.at, end.at, end.open, end.open, false};
}

static Range hull(Range a, Range b)
{
  if (b.lo < a.lo || (b.lo == a.lo && !b.lo_open))
    a.lo = b.lo, a.lo_open = b.lo_open;
  if (b.hi > a.hi || (b.hi == a.hi && !b.hi_open))
    a.hi = b.hi, a.hi_open = b.hi_open;
  a.maybe_nan |= b.maybe_nan;
  return a;
}

static bool has(Range r, double x)
{
  return r.lo == r.hi
             ? x == r.lo
             : (r.lo < x && x < r.hi) || (x == r.lo && !r.lo_open) || (x == r.hi && !r.hi_open);
}

static bool is_finite(Range r)
{
  return !r.maybe_nan && !has(r, INFINITY) && !has(r, -INFINITY);
}

static Range add(Range a, Range b)
{
  if ((has(a, INFINITY) && has(b, -INFINITY)) || (has(a, -INFINITY) && has(b, INFINITY)) ||
      isnan(a.lo + b.lo) || isnan(a.hi + b.hi))
    return ANYTHING;
  return (Range){a.lo + b.lo, a.hi + b.hi,
                 (a.lo_open || b.lo_open) && !has(a, -INFINITY) && !has(b, -INFINITY),
                 (a.hi_open || b.hi_open) && !has(a, INFINITY) && !has(b, INFINITY),
                 a.maybe_nan || b.maybe_nan};
}

static Range corner(End a, End b)
{
  if (a.at == 0 || b.at == 0)
    return point((End){0, !(a.at == 0 && !a.open) && !(b.at == 0 && !b.open)});
  const bool reached = (isinf(a.at) && !a.open) || (isinf(b.at) && !b.open);
  return point((End){a.at * b.at, (a.open || b.open) && !reached});
}

static Range multiply(Range a, Range b)
{
  Range r = hull(hull(corner(low_end(a), low_end(b)), corner(low_end(a), high_end(b))),
                 hull(corner(high_end(a), low_end(b)), corner(high_end(a), high_end(b))));
  r.maybe_nan =
      a.maybe_nan || b.maybe_nan || (has(a, 0) && !is_finite(b)) || (has(b, 0) && !is_finite(a));
  return r;
}

/* The part of `r` inside a function's domain. */
static Range within(Range r, double lo, double hi)
{
  if (r.lo < lo)
    r.lo = lo, r.lo_open = false, r.maybe_nan = true;
  if (r.hi > hi)
    r.hi = hi, r.hi_open = false, r.maybe_nan = true;
  return r.lo <= r.hi ? r : ANYTHING;
}

/* The image of `r` under a strictly monotone function that takes its ends to these values. */
static Range image(Range r, double of_lo, double of_hi)
{
  if (isnan(of_lo) || isnan(of_hi))
    return ANYTHING;
  Range result = hull(point((End){of_lo, r.lo_open}), point((End){of_hi, r.hi_open}));
  result.maybe_nan = r.maybe_nan;
  return result;
}

static Range magnitude(Range r)
{
  const Range result = image(r, fabs(r.lo), fabs(r.hi));
  return has(r, 0) ? hull(result, point((End){0, false})) : result;
}

static Range power(Range base, double exponent)
{
  const bool whole = exponent == floor(exponent);
  if (whole && fmod(exponent, 2) == 0)
    base = magnitude(base);
  else if (!whole)
    base = within(base, 0, INFINITY);
  if (exponent < 0 && base.lo < 0 && base.hi >= 0)
    return (Range){-INFINITY, INFINITY, false, false, base.maybe_nan};
  return image(base, pow(base.lo, exponent), pow(base.hi, exponent));
}

static Range increasing(Function function, Range r)
{
  return image(r, function_apply(function, &r.lo), function_apply(function, &r.hi));
}

static Range closed(Range r)
{
  r.lo_open &= isinf(r.lo) != 0;
  r.hi_open &= isinf(r.hi) != 0;
  return r;
}

static Range extreme(Range a, Range b, bool largest)
{
  Range r = hull(a, b);
  const Range inner = largest ? (a.lo > b.lo ? a : b) : (a.hi < b.hi ? a : b);
  if (a.maybe_nan) /* then the result is the second argument */
    return r;
  if (largest)
    r.lo = inner.lo, r.lo_open = inner.lo_open;
  else
    r.hi = inner.hi, r.hi_open = inner.hi_open;
  return r;
}

static Range of_call(Expr *e)
{
  const Range a = range_of(e->args[0]), b = range_of(arrlast(e->args));
  switch (e->function) {
  case FN_EXP:
  case FN_EXPM1:
  case FN_ATAN:
  case FN_SINH:
  case FN_TANH:
  case FN_ERF:
  case FN_INV_LOGIT:
  case FN_SOFTPLUS:
  case FN_PHI:
  case FN_LOG_PHI: return increasing(e->function, a);
  case FN_LOG:
  case FN_LOG10: return increasing(e->function, within(a, 0, INFINITY));
  case FN_LOG1P: return increasing(FN_LOG1P, within(a, -1, INFINITY));
  case FN_FLOOR:
  case FN_CEIL:
  case FN_ROUND: return closed(increasing(e->function, a));
  case FN_ABS: return magnitude(a);
  case FN_SIN:
  case FN_COS: return (Range){-1, 1, false, false, !is_finite(a)};
  case FN_COSH: return (Range){1, INFINITY, false, is_finite(a), a.maybe_nan};
  case FN_MIN:
  case FN_MAX: return extreme(a, b, e->function == FN_MAX);
  case FN_TIMES: return has(a, 0) ? hull(multiply(a, b), point((End){0, false})) : multiply(a, b);
  case FN_LOG_ADD: return is_finite(a) && is_finite(b) ? FINITE : ANYTHING;
  case FN_LGAMMA: return is_finite(a) && a.lo >= 0 && !has(a, 0) ? FINITE : ANYTHING;
  default: return ANYTHING;
  }
}

static Range of_variable(const Variable *variable)
{
  Range r = FINITE;
  const bool strict = variable->role == ROLE_UNKNOWN && variable->type == TYPE_REAL;
  if (variable->lower) {
    const Range lower = range_of(variable->lower);
    r.lo = lower.lo, r.lo_open = strict || lower.lo_open || isinf(lower.lo);
  }
  if (variable->upper) {
    const Range upper = range_of(variable->upper);
    r.hi = upper.hi, r.hi_open = strict || upper.hi_open || isinf(upper.hi);
  }
  /* Nothing vouches for what the compiler or a recurrence has computed. */
  const bool computed = variable->role == ROLE_INTERNAL || variable->role == ROLE_NAMED;
  return computed && variable->type == TYPE_REAL && !variable->lower ? ANYTHING : r;
}

static Range of_index(const Index *index)
{
  const double lo = range_of(index->lo).lo, hi = range_of(index->hi).hi;
  return (Range){lo, fmax(lo, hi), isinf(lo), isinf(hi), false};
}

static double fewest_terms(const Expr *e)
{
  return fmax(range_of(e->index->hi).lo - range_of(e->index->lo).hi + 1, 0);
}

static Range of_sum(Expr *e)
{
  return multiply((Range){fewest_terms(e), INFINITY, false, true, false}, range_of(e->args[0]));
}

static Range of_log_sum(Expr *e)
{
  if (!is_finite(range_of(e->args[0])))
    return ANYTHING;
  return fewest_terms(e) > 0 ? FINITE : hull(FINITE, point((End){-INFINITY, false}));
}

static Range of_power(Expr *e)
{
  const Range base = range_of(e->args[0]), exponent = range_of(e->args[1]);
  if (e->args[1]->op == OP_NUMBER)
    return power(base, e->args[1]->number);
  const bool tame = base.lo >= 0 && !has(base, 0) && is_finite(base) && is_finite(exponent);
  return base.lo >= 0 ? (Range){0, INFINITY, tame, tame, base.maybe_nan || exponent.maybe_nan}
                      : ANYTHING;
}

static Range compute(Expr *e)
{
  if (e->op != OP_NUMBER && expr_is_condition(e))
    return (Range){0, 1, false, false, false};
  if (e->op == OP_NUMBER)
    return isnan(e->number) ? ANYTHING : point((End){e->number, false});
  if (e->op == OP_INDEX || e->op == OP_PICK)
    return of_index(e->index);
  if (e->op == OP_REF)
    return of_variable(e->variable);
  if (!e->args)
    return ANYTHING;
  Range r;
  switch (e->op) {
  case OP_ADD:
  case OP_MUL:
    r = range_of(e->args[0]);
    for (int k = 1; k < expr_arity(e); k++)
      r = (e->op == OP_ADD ? add : multiply)(r, range_of(e->args[k]));
    return r;
  case OP_DIV: return multiply(range_of(e->args[0]), power(range_of(e->args[1]), -1));
  case OP_POW: return of_power(e);
  case OP_SELECT: return hull(range_of(e->args[1]), range_of(e->args[2]));
  case OP_CALL: return of_call(e);
  case OP_SUM: return of_sum(e);
  case OP_MINIMUM:
  case OP_MAXIMUM: /* over an empty range, it is infinite */
    return hull(range_of(e->args[0]),
                point((End){e->op == OP_MINIMUM ? INFINITY : -INFINITY, false}));
  case OP_LOG_SUM_EXP: return of_log_sum(e);
  case OP_MAHALANOBIS: return (Range){0, INFINITY, false, true, true};
  case OP_HELD:
  case OP_GIVEN: return range_of(e->args[0]);
  default: return ANYTHING;
  }
}

Range range_of(Expr *e)
{
  if (!e->args) /* the front end may still be settling a variable's bounds */
    return compute(e);
  Graph *graph = graph_current();
  const ptrdiff_t known = hmgeti(graph->ranges, e);
  if (known >= 0)
    return graph->ranges[known].value;
  const Range r = compute(e);
  hmput(graph->ranges, e, r);
  return r;
}

void range_forget(void)
{
  graph_current()->ranges = NULL;
  graph_current()->simplified = NULL;
}

bool range_positive(Expr *e)
{
  const Range r = range_of(e);
  return r.lo >= 0 && !has(r, 0) && !r.maybe_nan;
}

bool range_nonnegative(Expr *e)
{
  const Range r = range_of(e);
  return r.lo >= 0 && !r.maybe_nan;
}

bool range_finite(Expr *e)
{
  return is_finite(range_of(e));
}
