/* Sums, products, powers and functions, as a person would write them. */
#include <math.h>

#include "lower/lowering.h"

enum { HIGHEST_MULTIPLIED_POWER = 16, FUNCTION_WORK = 20 };

/* What `e` is the negative of, if it has a minus sign; else NULL. */
static Expr *magnitude_of(Expr *e)
{
  const Expr *sign = e->op == OP_MUL ? e->args[0] : e;
  if (sign->op != OP_NUMBER || !(sign->number < 0))
    return NULL;
  if (e == sign)
    return expr_number(-e->number);
  Expr **factors = expr_list(e->args, arrlenu(e->args));
  factors[0] = expr_number(-sign->number);
  return expr_make(OP_MUL, factors);
}

typedef struct {
  Value *value;
  bool inverse; /* it is subtracted, or divided by */
} Operand;

/* Uniform operands go first, where they cost less. */
static Operand *uniform_first(const Operand *operands)
{
  Operand *sorted = NULL;
  for (int lanes = 0; lanes < 2; lanes++)
    each (operand, operands)
      if (value_has_lanes(operand->value) == lanes)
        arrput(sorted, *operand);
  return sorted;
}

Value *lower_sum(Lowering *l, Expr *e)
{
  bool all_negative = true;
  each (arg, e->args)
    all_negative &= magnitude_of(*arg) != NULL;
  Operand *terms = NULL;
  each (arg, e->args) {
    const bool leads = all_negative && arg == e->args && !is_negation(*arg);
    Expr *magnitude = leads || known_value(l, *arg) ? NULL : magnitude_of(*arg);
    const Operand term = {lower_expr(l, magnitude ? magnitude : *arg), magnitude != NULL};
    arrput(terms, term);
  }
  if (arrlen(terms) > 2)
    terms = uniform_first(terms);
  const Operand *first =
      arrlen(terms) > 1 && terms[0].inverse && !terms[1].inverse ? terms + 1 : terms;
  Value *sum = first->inverse ? value_negate(first->value) : first->value;
  each (term, terms)
    if (term != first)
      sum = value_arithmetic(term->inverse ? VALUE_SUBTRACT : VALUE_ADD, sum, term->value);
  return sum;
}

static bool is_negative_power(const Expr *e)
{
  return e->op == OP_POW && e->args[1]->op == OP_NUMBER && e->args[1]->number < 0;
}

static bool has_shared_inverse(Lowering *l, const Expr *power)
{
  return !l->procedure->cold && power->args[1]->whole && hmget(l->divisors, power->args[0]) > 1;
}

/* Whether to divide by a factor's inverse, rather than multiply by the factor. */
static bool divides(Lowering *l, Expr *factor)
{
  return is_negative_power(factor) && !known_value(l, factor) && !has_shared_inverse(l, factor) &&
         (l->lanes == LANES_NONE || is_varying(l, factor));
}

static Expr *inverse_of(const Expr *power)
{
  return expr_power(power->args[0], -power->args[1]->number);
}

static Value *multiply(const Operand *factors, bool inverse, bool negated)
{
  Value *product = NULL;
  each (factor, factors) {
    if (factor->inverse != inverse)
      continue;
    if (product)
      product = value_arithmetic(VALUE_MULTIPLY, product, factor->value);
    else
      product = negated ? value_negate(factor->value) : value_number(factor->value);
  }
  return product;
}

Value *lower_product(Lowering *l, Expr *e)
{
  const bool negated = expr_is(e->args[0], -1);
  Operand *factors = NULL;
  for (int k = negated; k < expr_arity(e); k++) {
    const bool inverse = divides(l, e->args[k]);
    const Operand factor = {lower_expr(l, inverse ? inverse_of(e->args[k]) : e->args[k]), inverse};
    arrput(factors, factor);
  }
  factors = uniform_first(factors);
  Value *above = multiply(factors, false, negated), *below = multiply(factors, true, false);
  if (!above)
    above = value_real(negated ? -1 : 1);
  return below ? value_arithmetic(VALUE_DIVIDE, above, below) : above;
}

static Value *call(Lowering *l, const char *scalar, const char *vector, Value **args)
{
  IrType type = IR_REAL;
  each (arg, args)
    if (value_has_lanes(*arg))
      type = IR_VECTOR;
  each (arg, args)
    *arg = value_as(type, *arg);
  if (type == IR_REAL)
    return value_call(type, scalar, args);
  l->work += FUNCTION_WORK;
  if (vector)
    return value_call(type, vector, args);
  l->masked_values++;
  const char *by_lane = format("bsm_by_lane%d", (int)arrlen(args));
  arrins(args, 0, NEW(Value, VALUE_FUNCTION, IR_POINTER, .symbol = scalar));
  arrins(args, 0, code_mask(l));
  return value_call(type, by_lane, args);
}

static Value *times(Lowering *l, Expr *a, Expr *b)
{
  Value *first = lower_expr(l, a);
  return value_arithmetic(VALUE_MULTIPLY, first, lower_expr(l, b));
}

Value *lower_power(Lowering *l, Expr *e)
{
  Expr *base = e->args[0];
  const double n = e->args[1]->op == OP_NUMBER ? e->args[1]->number : NAN;
  if (!(fabs(n) <= HIGHEST_MULTIPLIED_POWER && 2 * n == floor(2 * n))) {
    Value *first = lower_expr(l, base);
    return call(l, "pow", "bsm_vec_pow", VALUES(first, lower_expr(l, e->args[1])));
  }
  if (n < -1 && has_shared_inverse(l, e))
    return lower_expr(l, expr_power(expr_power(base, -1), -n));
  if (n < 0)
    return value_arithmetic(VALUE_DIVIDE, value_real(1), lower_expr(l, inverse_of(e)));
  if (n == 0.5)
    return call(l, "sqrt", "bsm_vec_sqrt", VALUES(lower_expr(l, base)));
  const double part = n == floor(n) ? ceil(n / 2) : floor(n);
  return times(l, expr_power(base, part), expr_power(base, n - part));
}

/* Outside loops, a call saves more in compiling than it costs in running. */
static const char *vector_form(const Lowering *l, const Expr *e)
{
  const Function function = e->function;
  if (function == FN_LOG1P && decay_argument(e->args[0]) && arrlen(l->loops) > 0)
    return "bsm_bounded_log1p";
  switch (function) {
  case FN_EXP: return arrlen(l->loops) > 0 ? "bsm_vec_exp" : "bsm_call_exp";
  case FN_LOG: return arrlen(l->loops) > 0 ? "bsm_vec_log" : "bsm_call_log";
  case FN_LOG1P:
  case FN_EXPM1:
  case FN_SIN:
  case FN_COS:
  case FN_TANH:
  case FN_ABS:
  case FN_FLOOR:
  case FN_CEIL:
  case FN_MIN:
  case FN_MAX:
  case FN_TIMES:
  case FN_INV_LOGIT:
  case FN_SOFTPLUS:
  case FN_LOG_ADD:
  case FN_LOG_RISING:
  case FN_PHI:
  case FN_LOG_PHI:
  case FN_LGAMMA:
  case FN_DIGAMMA: return format("bsm_vec_%s", function_name(function));
  default: return NULL;
  }
}

Value *lower_function(Lowering *l, Expr *e)
{
  if (decay_argument(e) && is_varying(l, e) && arrlen(l->loops) > 0) {
    Value *x = lower_expr(l, decay_argument(e));
    if (value_has_lanes(x))
      return call(l, NULL, "bsm_decay", VALUES(x));
  }
  Value **args = NULL;
  each (arg, e->args) {
    Value *value = lower_expr(l, *arg);
    arrput(args, value);
  }
  if (e->function == FN_IS_NAN) {
    Value *x = value_number(lower_expr(l, e->args[0]));
    return value_has_lanes(x) ? value_call(IR_MASK, "bsm_vec_is_nan", VALUES(x))
                              : value_call(IR_BOOL, "isnan", VALUES(x));
  }
  return call(l, function_symbol(e->function), vector_form(l, e), args);
}
