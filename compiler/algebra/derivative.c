/* The partial derivatives of each primitive, and the chain rule in forward mode. */
#include "algebra/derivative.h"

#include <math.h>

#include "algebra/range.h"
#include "algebra/substitute.h"

/* Beyond these, differences of logs lose more digits than asymptotic series do. */
static const double far_normal_tail = -100;
static const double far_gamma_tail = 1e6;
static const double large_base = 1e3;

static Expr *reciprocal(Expr *x)
{
  return expr_power(x, -1);
}

static Expr *one_minus(Expr *x)
{
  return expr_sub(expr_number(1), x);
}

static Expr *exp_of(Expr *x)
{
  return expr_call1(FN_EXP, x);
}

static Expr *log_gamma(Expr *x)
{
  return expr_call1(FN_LGAMMA, x);
}

static void add_factors(Expr ***factors, double *constant, Expr *e)
{
  if (e->op == OP_NUMBER) {
    *constant *= e->number;
  } else if (e->op == OP_MUL && e->args[0]->op == OP_NUMBER) {
    each (arg, e->args)
      add_factors(factors, constant, *arg);
  } else {
    arrput(*factors, e);
  }
}

Expr *derivative_chain(Expr *a, Expr *b)
{
  Expr **factors = NULL;
  double constant = 1;
  add_factors(&factors, &constant, a);
  add_factors(&factors, &constant, b);
  if (constant == 0 || !factors)
    return expr_number(constant);
  if (constant != 1)
    arrins(factors, 0, expr_number(constant));
  return arrlen(factors) == 1 ? factors[0] : expr_make(OP_MUL, factors);
}

Expr *derivative_gap(Expr *a, Expr *b)
{
  const bool one_is_finite =
      (a->op == OP_NUMBER && isfinite(a->number)) || (b->op == OP_NUMBER && isfinite(b->number));
  return one_is_finite ? expr_sub(a, b)
                       : expr_select(expr_equal(a, b), expr_number(0), expr_sub(a, b));
}

Expr *derivative_shift(Expr *greatest)
{
  if (!range_finite(greatest))
    greatest = expr_call2(FN_MAX, expr_number(-1e308), greatest);
  return expr_make(OP_HELD, EXPRS(greatest));
}

static Expr *with_argument(Expr *e, int argument, Expr *value)
{
  Expr **args = expr_list(e->args, (size_t)expr_arity(e));
  args[argument] = value;
  return expr_remake(e, args);
}

/* By a shape, which acts on the scale of itself when small, and of its root when large. */
static Expr *central_difference(Expr *e, int argument)
{
  Expr *x = e->args[argument];
  Expr *size = expr_call1(FN_ABS, x);
  Expr *step = expr_scaled(1e-5, expr_call2(FN_MIN, size, expr_power(size, 0.5)));
  Expr *rise = expr_sub(with_argument(e, argument, expr_add(x, step)),
                        with_argument(e, argument, expr_sub(x, step)));
  return expr_div(rise, expr_scaled(2, step));
}

/* A log CDF is flat outside its support. */
static Expr *inside(Expr *x, double lo, double hi, Expr *slope)
{
  return expr_select(expr_and(expr_less(expr_number(lo), x), expr_less(x, expr_number(hi))), slope,
                     expr_number(0));
}

static Expr *normal_log_density(Expr *x)
{
  return expr_plus(expr_scaled(-0.5, expr_power(x, 2)), -0.5 * log(2 * M_PI));
}

static Expr *log_phi_slope(Expr *e)
{
  Expr *x = e->args[0];
  Expr *series = expr_make(OP_ADD, EXPRS(expr_neg(x), expr_neg(reciprocal(x)),
                                         expr_scaled(2, expr_power(x, -3)),
                                         expr_scaled(-10, expr_power(x, -5))));
  return expr_select(expr_less(x, expr_number(far_normal_tail)), series,
                     exp_of(expr_sub(normal_log_density(x), e)));
}

static Expr *log_gamma_slope(Expr *e)
{
  Expr *shape = e->args[0], *x = e->args[1];
  Expr *log_density = expr_sub(expr_sub(expr_mul(expr_plus(shape, -1), expr_call1(FN_LOG, x)), x),
                               log_gamma(shape));
  Expr *ratio = exp_of(expr_sub(log_density, e));
  if (e->function == FN_LOG_GAMMA_P)
    return ratio;
  Expr *far = expr_less(expr_scaled(far_gamma_tail, expr_plus(shape, 1)), x);
  return expr_select(far, expr_plus(expr_div(expr_plus(shape, -1), x), -1), expr_neg(ratio));
}

static Expr *log_beta_slope(Expr *e)
{
  Expr *a = e->args[0], *b = e->args[1], *x = e->args[2];
  return exp_of(expr_make(
      OP_ADD, EXPRS(expr_mul(expr_plus(a, -1), expr_call1(FN_LOG, x)),
                    expr_mul(expr_plus(b, -1), expr_call1(FN_LOG1P, expr_neg(x))),
                    expr_call2(FN_LOG_RISING, a, b), expr_neg(log_gamma(b)), expr_neg(e))));
}

static Expr *log_von_mises_slope(Expr *e)
{
  Expr *concentration = e->args[0];
  Expr *log_total =
      expr_plus(expr_call2(FN_LOG_BESSEL_I, expr_number(0), concentration), log(2 * M_PI));
  Expr *log_height = expr_mul(concentration, expr_call1(FN_COS, e->args[1]));
  return exp_of(expr_sub(expr_sub(log_height, log_total), e));
}

static Expr *log_bessel_slope(Expr *e)
{
  Expr *order = e->args[0], *x = e->args[1];
  Expr *ratio = exp_of(expr_sub(with_argument(e, 0, expr_plus(order, 1)), e));
  return expr_add(ratio, expr_call2(FN_TIMES, order, reciprocal(x)));
}

/* digamma(x + n) - digamma(x). */
static Expr *log_rising_slope(Expr *x, Expr *n)
{
  Expr *end = expr_add(x, n);
  Expr *gap = expr_div(n, expr_mul(x, end));
  Expr *weight = expr_plus(expr_scaled(1.0 / 12, expr_add(reciprocal(x), reciprocal(end))), 0.5);
  Expr *series = expr_add(expr_call1(FN_LOG1P, expr_div(n, x)), expr_mul(gap, weight));
  return expr_select(expr_less(expr_number(large_base), expr_call2(FN_MIN, x, end)), series,
                     expr_sub(expr_call1(FN_DIGAMMA, end), expr_call1(FN_DIGAMMA, x)));
}

static Expr *unary_partial(Expr *e)
{
  Expr *x = e->args[0], *zero = expr_number(0);
  switch (e->function) {
  case FN_EXP: return e;
  case FN_LOG: return reciprocal(x);
  case FN_LOG1P: return reciprocal(expr_add(expr_number(1), x)); /* as the normal form has it */
  case FN_EXPM1: return exp_of(x);
  case FN_ABS: return expr_sub(expr_less(zero, x), expr_less(x, zero));
  case FN_SIN: return expr_call1(FN_COS, x);
  case FN_COS: return expr_neg(expr_call1(FN_SIN, x));
  case FN_TAN: return expr_plus(expr_power(e, 2), 1);
  case FN_LOG10: return expr_div(expr_number(M_LOG10E), x);
  case FN_ASIN: return expr_power(one_minus(expr_power(x, 2)), -0.5);
  case FN_ACOS: return expr_neg(expr_power(one_minus(expr_power(x, 2)), -0.5));
  case FN_ATAN: return reciprocal(expr_plus(expr_power(x, 2), 1));
  case FN_SINH: return expr_call1(FN_COSH, x);
  case FN_COSH: return expr_call1(FN_SINH, x);
  case FN_TANH: return expr_power(expr_call1(FN_COSH, x), -2);
  case FN_ERF: return expr_scaled(M_2_SQRTPI, exp_of(expr_neg(expr_power(x, 2))));
  case FN_INV_LOGIT: return expr_mul(e, expr_call1(FN_INV_LOGIT, expr_neg(x)));
  case FN_SOFTPLUS: return expr_call1(FN_INV_LOGIT, x);
  case FN_LGAMMA: return expr_call1(FN_DIGAMMA, x);
  case FN_DIGAMMA: return expr_call1(FN_TRIGAMMA, x);
  case FN_TRIGAMMA: return central_difference(e, 0);
  case FN_PHI: return exp_of(normal_log_density(x));
  case FN_LOG_PHI: return log_phi_slope(e);
  case FN_INV_PHI: return exp_of(expr_neg(normal_log_density(e)));
  default: return zero;
  }
}

static Expr *call_partial(Expr *e, int argument)
{
  if (expr_arity(e) == 1)
    return unary_partial(e);
  Expr *a = e->args[0], *b = e->args[1];
  const bool first = argument == 0;
  switch (e->function) {
  case FN_ATAN2:
    return expr_div(first ? b : expr_neg(a), expr_add(expr_power(a, 2), expr_power(b, 2)));
  case FN_MIN: return first ? expr_less(a, b) : expr_not(expr_less(a, b));
  case FN_MAX: return first ? expr_less(b, a) : expr_not(expr_less(b, a));
  case FN_TIMES: return first ? b : a;
  case FN_LOG_ADD:
    return expr_call1(FN_INV_LOGIT, expr_scaled(first ? 1 : -1, derivative_gap(a, b)));
  case FN_LOG_SUBTRACT:
    return expr_neg(reciprocal(expr_call1(FN_EXPM1, first ? expr_sub(b, a) : expr_sub(a, b))));
  case FN_LOG_RISING:
    return first ? log_rising_slope(a, b) : expr_call1(FN_DIGAMMA, expr_add(a, b));
  case FN_LOG_GAMMA_P:
  case FN_LOG_GAMMA_Q:
    return inside(b, 0, INFINITY, first ? central_difference(e, 0) : log_gamma_slope(e));
  case FN_LOG_BETA_P:
    return inside(e->args[2], 0, 1,
                  argument < 2 ? central_difference(e, argument) : log_beta_slope(e));
  case FN_LOG_BESSEL_I: return first ? central_difference(e, 0) : log_bessel_slope(e);
  case FN_LOG_VON_MISES_P:
    return inside(b, -M_PI, M_PI, first ? central_difference(e, 0) : log_von_mises_slope(e));
  default: return expr_number(0);
  }
}

static Expr *power_partial(Expr *e, int argument)
{
  Expr *base = e->args[0], *exponent = e->args[1];
  if (argument == 1)
    return expr_call2(FN_TIMES, e, expr_call1(FN_LOG, base));
  if (exponent->op != OP_NUMBER)
    return expr_call2(FN_TIMES, exponent, expr_pow(base, expr_plus(exponent, -1)));
  const double power = exponent->number;
  if (power < 0)
    return derivative_chain(expr_scaled(power, e), reciprocal(base));
  Expr *slope = expr_scaled(power, power == 0.5 ? reciprocal(e) : expr_power(base, power - 1));
  if (power > 1 || range_positive(base))
    return slope;
  /* A root's argument that rests at 0, like the distance from a point to itself, adds nothing. */
  return expr_select(expr_equal(base, expr_number(0)), expr_number(0), slope);
}

bool derivative_flows(const Expr *e, int argument)
{
  if (e->op == OP_REF || e->op == OP_HELD || e->op == OP_DRAW || e->op == OP_PICK ||
      expr_is_condition(e))
    return false;
  if (e->op == OP_CALL)
    return e->function != FN_FLOOR && e->function != FN_CEIL && e->function != FN_ROUND &&
           e->function != FN_IS_NAN;
  return e->op != OP_SELECT || argument > 0;
}

Expr *derivative_partial(Expr *e, int argument)
{
  switch (e->op) {
  case OP_MUL: {
    Expr **others = expr_list(e->args, (size_t)expr_arity(e));
    arrdel(others, argument);
    return arrlen(others) == 1 ? others[0] : expr_make(OP_MUL, others);
  }
  case OP_DIV:
    return argument == 0 ? reciprocal(e->args[1])
                         : derivative_chain(expr_neg(e), reciprocal(e->args[1]));
  case OP_POW: return power_partial(e, argument);
  case OP_CALL: return call_partial(e, argument);
  default: return expr_number(1);
  }
}

/* The same binder over another index, with `body` made of that index and the old body at it. */
static Expr *over_others(Expr *e, Op op, Expr *(*body)(Expr *e, Expr *other, Expr *term))
{
  Index *other = index_apart(e->index, (Expr *[]){e->args[0], expr_index(e->index)}, 2);
  Expr *term = expr_substitute(e->args[0], e->index, expr_index(other));
  return expr_reduce(op, other, body(e, expr_index(other), term));
}

static Expr *other_factor(Expr *e, Expr *other, Expr *term)
{
  return expr_select(expr_equal(other, expr_index(e->index)), expr_number(1), term);
}

static Expr *tie(Expr *e, Expr *other, Expr *term)
{
  (void)other;
  return expr_equal(term, e->args[0]);
}

Expr *derivative_of_binder(Expr *e, Expr *value)
{
  Expr *body = e->args[0];
  switch (e->op) {
  case OP_LOG_SUM_EXP:
    return expr_select(expr_equal(body, expr_number(-INFINITY)), expr_number(0),
                       exp_of(expr_sub(body, value)));
  case OP_PRODUCT:
    return expr_select(expr_equal(body, expr_number(0)), over_others(e, OP_PRODUCT, other_factor),
                       expr_div(value, body));
  case OP_MINIMUM:
  case OP_MAXIMUM:
    /* Ties share it. */
    return expr_select(expr_equal(body, value), reciprocal(over_others(e, OP_SUM, tie)),
                       expr_number(0));
  default: return expr_number(1);
  }
}

typedef struct {
  Expr *by;
  ExprMap *done;
  bool failed;
} Forward;

static Expr *forward(Forward *f, Expr *e);

/* Guards move outward, where they protect the partial, and where a sum can find them. */
static Expr *chained(Expr *partial, Expr *inner)
{
  if (inner->op == OP_SELECT && expr_is(inner->args[2], 0))
    return expr_select(inner->args[0], chained(partial, inner->args[1]), inner->args[2]);
  if (expr_is_condition(inner) && inner->op != OP_NUMBER)
    return expr_select(inner, partial, expr_number(0));
  return derivative_chain(partial, inner);
}

/* As chained, but 0 wherever the partial is, whatever the inner derivative. */
static Expr *weighted(Expr *weight, Expr *inner)
{
  if (inner->op == OP_SELECT && expr_is(inner->args[2], 0))
    return expr_select(inner->args[0], weighted(weight, inner->args[1]), inner->args[2]);
  return inner->whole ? chained(weight, inner) : expr_call2(FN_TIMES, weight, inner);
}

static Expr *same_element(Expr *a, Expr *b)
{
  Expr *same = expr_number(1);
  for (int i = 0; i < expr_arity(a); i++)
    if (a->args[i] != b->args[i])
      same = expr_and(same, expr_equal(a->args[i], b->args[i]));
  return same;
}

static Expr *forward_binder(Forward *f, Expr *e)
{
  Index *index = index_apart(e->index, &f->by, 1);
  if (index != e->index) {
    index = index_unique(e->index);
    e = expr_reduce(e->op, index, expr_substitute(e->args[0], e->index, expr_index(index)));
  }
  Expr *inner = forward(f, e->args[0]);
  return expr_sum(index, e->op == OP_SUM ? inner : weighted(derivative_of_binder(e, e), inner));
}

static bool may_vanish(const Expr *e)
{
  return e->op == OP_CALL && expr_arity(e) > 1;
}

static Expr *forward_node(Forward *f, Expr *e)
{
  if (e->op == OP_REF)
    return e->variable == f->by->variable ? same_element(e, f->by) : expr_number(0);
  if (e->op == OP_SELECT)
    return expr_select(e->args[0], forward(f, e->args[1]), forward(f, e->args[2]));
  if (e->op >= OP_SUM && e->op <= OP_LOG_SUM_EXP)
    return forward_binder(f, e);
  f->failed |= e->op >= OP_ARRAY && e->op <= OP_MAHALANOBIS;
  Expr **terms = NULL;
  for (int i = 0; i < expr_arity(e) && !f->failed; i++) {
    Expr *inner = derivative_flows(e, i) ? forward(f, e->args[i]) : expr_number(0);
    if (!expr_is(inner, 0))
      arrput(terms, (may_vanish(e) ? weighted : chained)(derivative_partial(e, i), inner));
  }
  if (arrlen(terms) < 2)
    return terms ? terms[0] : expr_number(0);
  return expr_make(OP_ADD, terms);
}

static Expr *forward(Forward *f, Expr *e)
{
  Expr *result = hmget(f->done, e);
  if (!result) {
    result = expr_mentions(e, f->by->variable) ? forward_node(f, e) : expr_number(0);
    hmput(f->done, e, result);
  }
  return result;
}

Expr *expr_derivative(Expr *e, Expr *by)
{
  Forward f = {.by = by};
  Expr *result = forward(&f, e);
  return f.failed ? NULL : result;
}
