/* The normal form of sums, products and powers. */
#include "algebra/normal.h"

#include <math.h>
#include <stdlib.h>

#include "algebra/range.h"

/* A term's coefficient, or a base's exponent. */
typedef struct {
  Expr *key;
  double value;
} Weighted;

bool expr_is_call(const Expr *e, Function function)
{
  return e->op == OP_CALL && e->function == function;
}

Expr **normal_terms(Expr *e)
{
  return e->op == OP_ADD ? e->args : EXPRS(e);
}

Expr **normal_factors(Expr *e)
{
  return e->op == OP_MUL ? e->args : EXPRS(e);
}

double normal_coefficient(const Expr *term)
{
  const Expr *first = term->op == OP_MUL ? term->args[0] : term;
  return first->op == OP_NUMBER ? first->number : 1;
}

Expr *normal_unscaled(Expr *term)
{
  if (term->op == OP_NUMBER)
    return expr_number(1);
  if (term->op != OP_MUL || term->args[0]->op != OP_NUMBER)
    return term;
  return expr_make(OP_MUL, expr_list(term->args + 1, arrlenu(term->args) - 1));
}

static bool is_constant_power(const Expr *e)
{
  return e->op == OP_POW && e->args[1]->op == OP_NUMBER;
}

Expr *normal_base(Expr *factor)
{
  return is_constant_power(factor) ? factor->args[0] : factor;
}

double normal_exponent(const Expr *factor)
{
  return is_constant_power(factor) ? factor->args[1]->number : 1;
}

static void weigh(Weighted **weights, Expr *key, double weight)
{
  const double total = hmget(*weights, key) + weight;
  hmput(*weights, key, total);
}

/* Data come first, then a constant, so that a large offset cancels before anything is added to it.
 */
static int by_rank(const void *left, const void *right)
{
  const Expr *a = ((const Weighted *)left)->key, *b = ((const Weighted *)right)->key;
  const int rank_a = a->varies ? 2 : a->op == OP_NUMBER,
            rank_b = b->varies ? 2 : b->op == OP_NUMBER;
  return rank_a != rank_b ? rank_a - rank_b : a->id - b->id;
}

/* Turns the map into a list. */
static Weighted *sorted(Weighted *weights)
{
  Weighted *list = NULL;
  for (int k = 0; k < hmlen(weights); k++)
    if (weights[k].value != 0)
      arrput(list, weights[k]);
  hmfree(weights);
  if (list)
    qsort(list, arrlenu(list), sizeof *list, by_rank);
  return list;
}

static Expr *with_coefficient(double coefficient, Expr **factors)
{
  Expr **args = EXPRS(expr_number(coefficient));
  each (factor, factors)
    arrput(args, *factor);
  Expr *product = expr_make(OP_MUL, args);
  arrfree(args);
  return product;
}

static void gather_terms(Weighted **terms, Expr *e, double scale)
{
  each (term, normal_terms(e)) {
    Expr *rest = normal_unscaled(*term);
    if (rest->op == OP_ADD)
      gather_terms(terms, rest, scale * normal_coefficient(*term));
    else
      weigh(terms, rest, scale * normal_coefficient(*term));
  }
}

Expr *normal_sum(Expr **terms)
{
  Weighted *weights = NULL;
  each (term, terms)
    gather_terms(&weights, *term, 1);
  const double constant = hmget(weights, expr_number(1));
  Expr **args = NULL;
  each (term, sorted(weights)) {
    Expr *scaled = with_coefficient(term->value, normal_factors(term->key));
    arrput(args, scaled);
  }
  if (isinf(constant) && !range_of(expr_make(OP_ADD, args)).maybe_nan)
    return expr_number(constant);
  return expr_make(OP_ADD, args);
}

/* exp(x) inv_logit(-x) = inv_logit(x) */
static void merge_logistic(Weighted **powers)
{
  for (int k = 0; k < hmlen(*powers); k++) {
    const Weighted power = (*powers)[k];
    if (power.value != 1 || !expr_is_call(power.key, FN_EXP))
      continue;
    Expr *x = power.key->args[0], *complement = expr_call1(FN_INV_LOGIT, normal_scaled(-1, x));
    if (hmget(*powers, complement) != 1)
      continue;
    weigh(powers, power.key, -1);
    weigh(powers, complement, -1);
    weigh(powers, expr_call1(FN_INV_LOGIT, x), 1);
  }
}

Expr *normal_product(Expr **factors)
{
  double coefficient = 1;
  Weighted *powers = NULL;
  each (product, factors)
    each (factor, normal_factors(*product)) {
      if ((*factor)->op == OP_NUMBER)
        coefficient *= (*factor)->number;
      else
        weigh(&powers, normal_base(*factor), normal_exponent(*factor));
    }
  if (coefficient == 0)
    return expr_number(0);
  merge_logistic(&powers);
  Expr **args = NULL;
  bool nested = false;
  each (power, sorted(powers)) {
    Expr *factor = normal_power(power->key, power->value);
    nested = nested || normal_base(factor) != power->key || factor->op == OP_MUL;
    arrput(args, factor);
  }
  if (nested) {
    arrput(args, expr_number(coefficient));
    return normal_product(args);
  }
  if (coefficient == -1 && arrlen(args) == 1 && args[0]->op == OP_ADD)
    return normal_sum(EXPRS(expr_scaled(coefficient, args[0])));
  return with_coefficient(coefficient, args);
}

static bool is_whole(double x)
{
  return x == floor(x);
}

/* A fractional power goes only into the factors that cannot be negative; nor 0, if that could hide
 * another's sign. */
static Expr *power_of_product(Expr *base, double exponent)
{
  Expr **outside = NULL, **inside = NULL;
  bool any_signed = false;
  each (factor, is_whole(exponent) ? NULL : base->args)
    any_signed |= range_of(*factor).lo < 0;
  each (factor, base->args) {
    if (!any_signed || range_positive(*factor)) {
      Expr *power = normal_power(*factor, exponent);
      arrput(outside, power);
    } else {
      arrput(inside, *factor);
    }
  }
  if (!outside)
    return expr_power(base, exponent);
  Expr *rest = normal_power(expr_make(OP_MUL, inside), exponent);
  arrput(outside, rest);
  return normal_product(outside);
}

Expr *normal_power(Expr *base, double exponent)
{
  if (exponent == 1 || exponent == 0 || base->op == OP_NUMBER)
    return expr_power(base, exponent);
  if (base->op == OP_MUL)
    return power_of_product(base, exponent);
  if (is_constant_power(base)) {
    const double inner = normal_exponent(base);
    if (is_whole(exponent) || !is_whole(inner / 2) || range_of(base->args[0]).lo >= 0)
      return normal_power(base->args[0], inner * exponent);
  }
  if (expr_is_call(base, FN_EXP))
    return normal_call(FN_EXP, EXPRS(normal_scaled(exponent, base->args[0])));
  if (expr_is_call(base, FN_ABS) && is_whole(exponent / 2))
    return normal_power(base->args[0], exponent);
  if (exponent > 0 && expr_is_condition(base))
    return base;
  if (exponent == -1 && base->op == OP_ADD) { /* 1 / (1 + exp(x)) = inv_logit(-x) */
    Expr *rest = normal_add(base, expr_number(-1));
    if (expr_is_call(rest, FN_EXP))
      return expr_call1(FN_INV_LOGIT, normal_scaled(-1, rest->args[0]));
  }
  return expr_power(base, exponent);
}

Expr *normal_add(Expr *a, Expr *b)
{
  return normal_sum(EXPRS(a, b));
}

Expr *normal_mul(Expr *a, Expr *b)
{
  return normal_product(EXPRS(a, b));
}

Expr *normal_scaled(double constant, Expr *a)
{
  return normal_mul(expr_number(constant), a);
}
