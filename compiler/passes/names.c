/* Describes an expression in a word or two: an operation on something that has a plain name, or
 * else the operation alone. */
#include "passes/names.h"

#include <string.h>

#include "algebra/print.h"
#include "model/model.h"

enum { LONGEST = 20, DEEPEST = 2, DEEPEST_FORMULA = 10, LONGEST_FORMULA = 90 };

static const char *describe(Expr *e, int depth);

bool is_negation(const Expr *e)
{
  return e->op == OP_MUL && expr_arity(e) == 2 && expr_is(e->args[0], -1);
}

static bool is_call(const Expr *e, Function function)
{
  return e->op == OP_CALL && e->function == function;
}

Expr *decay_argument(const Expr *e)
{
  const Expr *size = is_call(e, FN_EXP) && is_negation(e->args[0]) ? e->args[0]->args[1] : NULL;
  return size && is_call(size, FN_ABS) ? size->args[0] : NULL;
}

/* NULL if a part is, or if the name would be too long to read. */
static const char *joined(const char *first, const char *second)
{
  const bool fits = first && second && strlen(first) + strlen(second) < LONGEST;
  return fits ? format("%s_%s", first, second) : NULL;
}

static const char *describe_power(Expr *e, int depth)
{
  const char *base = describe(e->args[0], depth + 1);
  const double exponent = e->args[1]->op == OP_NUMBER ? e->args[1]->number : 0;
  const double size = exponent < 0 ? -exponent : exponent;
  const char *name = size == 1     ? base
                     : size == 2   ? joined(base, "sq")
                     : size == 3   ? joined(base, "cubed")
                     : size == 0.5 ? joined("sqrt", base)
                                   : NULL;
  if (exponent >= 0)
    return name;
  return name && strncmp(name, "inv_", 4) != 0 ? joined("inv", name) : NULL;
}

static bool is_subtracted(const Expr *term)
{
  const Expr *sign = term->op == OP_MUL ? term->args[0] : term;
  return sign->op == OP_NUMBER && sign->number < 0;
}

static bool is_plainly_subtracted(const Expr *term)
{
  return is_negation(term) ? term->args[1]->op == OP_REF
                           : term->op == OP_NUMBER && term->number < 0;
}

static bool is_outcome(const Expr *e)
{
  return e->op == OP_REF && e->variable->declaration && e->variable->declaration->observed;
}

/* An outcome less its mean, or a variable less another or a number. */
static const char *describe_gap(Expr *e)
{
  each (term, e->args)
    if (is_outcome(*term) && e->varies && is_subtracted(e->args[term == e->args]))
      return "residual";
  for (int k = 0; k < 2 && expr_arity(e) == 2; k++)
    if (e->args[k]->op == OP_REF && is_plainly_subtracted(e->args[1 - k]))
      return joined(e->args[k]->variable->name, "gap");
  return NULL;
}

static const char *describe_sum(Expr *e, int depth)
{
  Expr *term = e->args[0];
  while (term->op == OP_SELECT || term->op == OP_SUM)
    term = term->args[term->op == OP_SELECT];
  if (term->op == OP_NUMBER || (expr_is_condition(term) && term->op != OP_REF))
    return "count";
  const char *name = joined("sum", describe(term, depth));
  if (name)
    return name;
  return term->op == OP_CALL && term->function != FN_TIMES
             ? joined("sum", function_name(term->function))
         : term->op == OP_POW && expr_is(term->args[1], 2) ? "sum_of_squares"
                                                           : NULL;
}

/* These two are what share.c writes for softplus and inv_logit. */
static bool is_softplus(const Expr *e)
{
  return expr_arity(e) == 2 && is_call(e->args[0], FN_MAX) && is_call(e->args[1], FN_LOG1P) &&
         decay_argument(e->args[1]->args[0]);
}

static bool is_logistic(const Expr *e)
{
  return expr_arity(e) == 2 && e->args[0]->op == OP_SELECT && decay_argument(e->args[0]->args[2]);
}

static const char *describe_call(Expr *e, int depth)
{
  if (decay_argument(e))
    return joined(describe(decay_argument(e), depth + 1), "decay");
  if (e->function == FN_LOG1P && is_negation(e->args[0]))
    return joined("log1m", describe(e->args[0]->args[1], depth + 1));
  if (expr_arity(e) > 1)
    return NULL;
  return joined(function_name(e->function), describe(e->args[0], depth + 1));
}

/* A name that says all of what `e` is; or NULL. */
static const char *describe(Expr *e, int depth)
{
  if (e->op == OP_REF)
    return e->variable->name;
  if (e->label || !e->args || depth >= DEEPEST)
    return e->label;
  switch (e->op) {
  case OP_ADD: return describe_gap(e);
  case OP_POW: return describe_power(e, depth);
  case OP_CALL: return describe_call(e, depth);
  case OP_SUM: return describe_sum(e, depth);
  case OP_NOT:
    return is_call(e->args[0], FN_IS_NAN) ? joined("has", describe(e->args[0]->args[0], DEEPEST))
                                          : NULL;
  case OP_MINIMUM: return joined("min", describe(e->args[0], depth + 1));
  case OP_MAXIMUM: return joined("max", describe(e->args[0], depth + 1));
  case OP_CHOLESKY: return joined("chol", describe(e->args[0], depth + 1));
  case OP_INVERSE: return joined("inv", describe(e->args[0], depth + 1));
  case OP_ARRAY:
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: return describe(e->args[0], depth);
  default: return NULL;
  }
}

static const char *word_for_sum(const Expr *e)
{
  if (is_softplus(e))
    return "softplus";
  if (!e->varies && !e->free)
    return "constant";
  return expr_arity(e) == 2 && is_negation(e->args[0]) != is_negation(e->args[1]) ? "gap" : "sum";
}

static const char *word_for_call(const Expr *e)
{
  switch (e->function) {
  case FN_EXP: return decay_argument(e) ? "decay" : "exponential";
  case FN_LOG: return "logarithm";
  case FN_LOG1P: return decay_argument(e->args[0]) ? "log1p_decay" : "logarithm";
  case FN_TIMES: return "product";
  case FN_INV_LOGIT: return "chance";
  case FN_MIN: return "least";
  case FN_MAX: return e->whole && !e->varies && !e->free ? "length" : "most";
  case FN_LOG_ADD: return "log_total";
  default: return format("%s_value", function_name(e->function));
  }
}

static const char *word_for(const Expr *e)
{
  switch (e->op) {
  case OP_ADD: return word_for_sum(e);
  case OP_MUL: return is_logistic(e) ? "chance" : "product";
  case OP_DIV: return "ratio";
  case OP_POW:
    return expr_is(e->args[1], 2)      ? "square"
           : expr_is(e->args[1], 0.5)  ? "root"
           : expr_is(e->args[1], -0.5) ? "inv_root"
           : expr_is(e->args[1], -1)   ? "inverse"
                                       : "power";
  case OP_SELECT:
    if (expr_is(e->args[1], -1) && expr_is(e->args[2], 1))
      return "sign";
    return expr_is(e->args[1], 0)   ? word_for(e->args[2])
           : expr_is(e->args[2], 0) ? word_for(e->args[1])
                                    : "choice";
  case OP_CALL: return word_for_call(e);
  case OP_DRAW: return "draw";
  case OP_SUM: return "sum";
  case OP_PRODUCT: return "product";
  case OP_MINIMUM: return "least";
  case OP_MAXIMUM: return "most";
  case OP_LOG_SUM_EXP: return "log_total";
  case OP_PICK: return "picked";
  case OP_ARRAY: return e->args[0]->op == OP_ARRAY ? "matrix" : "vector";
  case OP_CHOLESKY: return "chol";
  case OP_INVERSE: return "inverse";
  case OP_SOLVE:
  case OP_SOLVE_TRANSPOSED: return "solved";
  default: return expr_is_condition(e) ? "holds" : "term";
  }
}

const char *name_for(Expr *e)
{
  const char *name = describe(e, 0);
  return name ? name : word_for(e);
}

const char *formula_for(Expr *e)
{
  const char *formula = e->depth <= DEEPEST_FORMULA ? print_expr(e) : NULL;
  return formula && strlen(formula) <= LONGEST_FORMULA ? formula : NULL;
}
