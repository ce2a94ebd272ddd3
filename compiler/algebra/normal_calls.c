/* The normal form of calls: identities between logarithms and exponentials. */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"

static Expr *call(Function function, Expr *x)
{
  return normal_call(function, EXPRS(x));
}

static Expr *negated(Expr *x)
{
  return normal_scaled(-1, x);
}

static double constant_term(Expr *sum)
{
  each (term, normal_terms(sum))
    if ((*term)->op == OP_NUMBER)
      return (*term)->number;
  return 0;
}

static Expr *log_of(Expr *x);

/* log(a b) = log(a) + log(b) wherever the left side is defined, provided that a is positive. */
static Expr *log_of_product(Expr *product)
{
  Expr **terms = NULL, **rest = NULL;
  each (factor, product->args) {
    if (range_positive(*factor)) {
      Expr *term = log_of(*factor);
      arrput(terms, term);
    } else {
      arrput(rest, *factor);
    }
  }
  if (!terms)
    return expr_call1(FN_LOG, product);
  Expr *remainder = log_of(expr_make(OP_MUL, rest));
  arrput(terms, remainder);
  return normal_sum(terms);
}

/* log(1 + x) */
static Expr *log_of_successor(Expr *x)
{
  if (expr_is_call(x, FN_EXP))
    return call(FN_SOFTPLUS, x->args[0]);
  Expr *subtracted = negated(x);
  if (expr_is_call(subtracted, FN_INV_LOGIT) || expr_is_call(subtracted, FN_PHI))
    return log_of(call(subtracted->function, negated(subtracted->args[0])));
  if (expr_is_call(subtracted, FN_EXP))
    return call(FN_LOG, negated(call(FN_EXPM1, subtracted->args[0])));
  return expr_call1(FN_LOG1P, x);
}

static Expr *log_of(Expr *x)
{
  if (x->op == OP_MUL)
    return log_of_product(x);
  if (x->op == OP_ADD && constant_term(x) == 1)
    return log_of_successor(normal_add(x, expr_number(-1)));
  if (x->op == OP_POW && range_positive(x->args[0]))
    return normal_mul(x->args[1], log_of(x->args[0]));
  const double exponent = normal_exponent(x);
  if (exponent != 1 && exponent / 2 != floor(exponent / 2))
    return normal_scaled(exponent, log_of(x->args[0]));
  if (expr_is_call(x, FN_EXP))
    return x->args[0];
  if (expr_is_call(x, FN_INV_LOGIT))
    return negated(call(FN_SOFTPLUS, negated(x->args[0])));
  if (expr_is_call(x, FN_PHI))
    return call(FN_LOG_PHI, x->args[0]);
  return expr_call1(FN_LOG, x);
}

/* exp(a + c log(x)) = exp(a) x^c, which shows a rate or scale that was written on the log scale. */
static Expr *exp_of(Expr *x)
{
  Expr **factors = NULL, **rest = NULL;
  each (term, normal_terms(x)) {
    Expr *logarithm = normal_unscaled(*term);
    const bool plain = expr_is_call(logarithm, FN_LOG) && logarithm->args[0]->op == OP_REF;
    if (plain && logarithm->varies && range_positive(logarithm->args[0])) {
      Expr *power = normal_power(logarithm->args[0], normal_coefficient(*term));
      arrput(factors, power);
    } else {
      arrput(rest, *term);
    }
  }
  if (!factors)
    return expr_call1(FN_EXP, x);
  Expr *remainder = expr_call1(FN_EXP, normal_sum(rest));
  arrput(factors, remainder);
  return normal_product(factors);
}

static Expr *times(Expr *a, Expr *b)
{
  if (a->op == OP_NUMBER || range_finite(b) || range_positive(a))
    return normal_mul(a, b);
  const double coefficient = normal_coefficient(b);
  if (coefficient != 1 && b->op == OP_MUL && isfinite(coefficient))
    return normal_scaled(coefficient, times(a, normal_unscaled(b)));
  return expr_call2(FN_TIMES, a, b);
}

static Expr *extreme(Function function, Expr *a, Expr *b)
{
  const Range first = range_of(a), second = range_of(b);
  if (first.maybe_nan || second.maybe_nan || (first.hi > second.lo && second.hi > first.lo))
    return expr_call2(function, a, b);
  return (first.hi <= second.lo) == (function == FN_MIN) ? a : b;
}

Expr *normal_call(Function function, Expr **args)
{
  Expr *x = args[0];
  if (x->op == OP_NUMBER && arrlen(args) == 1)
    return expr_call(function, args);
  switch (function) {
  case FN_LOG: return log_of(x);
  case FN_LOG1P: return log_of(normal_add(x, expr_number(1)));
  case FN_EXP: return exp_of(x);
  case FN_TIMES: return times(x, args[1]);
  case FN_MIN:
  case FN_MAX: return extreme(function, x, args[1]);
  case FN_ABS: return range_of(x).lo >= 0 ? x : expr_call(function, args);
  case FN_FLOOR:
  case FN_CEIL:
  case FN_ROUND: return x->whole ? x : expr_call(function, args);
  case FN_LOG_ADD:
    if (expr_is(x, -INFINITY) || expr_is(args[1], -INFINITY))
      return expr_is(x, -INFINITY) ? args[1] : x;
    return expr_call(function, args);
  default: return expr_call(function, args);
  }
}
