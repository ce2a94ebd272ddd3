/* Describes an expression in a word or three. */
#include "passes/names.h"

#include <string.h>

enum { LONGEST = 28, LONGEST_PAIR = 12, DEEPEST = 6 };

static const char *describe(Expr *e, int depth);

/* Gives up the detail when the name would be too long to read. */
static const char *joined(const char *first, const char *second)
{
  if (!first || !second)
    return first ? first : second;
  const char *name = format("%s_%s", first, second);
  return strlen(name) <= LONGEST ? name : first;
}

static const char *describe_power(Expr *e, const char *base)
{
  const double exponent = e->args[1]->op == OP_NUMBER ? e->args[1]->number : 0;
  const double size = exponent < 0 ? -exponent : exponent;
  const char *name = size == 1     ? base
                     : size == 2   ? joined(base, "sq")
                     : size == 0.5 ? joined("sqrt", base)
                                   : joined(base, "power");
  return exponent < 0 ? joined("inv", name) : name;
}

/* The first two arguments that have a name, with `link` between them. */
static const char *describe_pair(Expr *e, const char *link, int depth)
{
  const char *first = NULL;
  each (arg, e->args) {
    const char *name = describe(*arg, depth + 1);
    if (first && name && strcmp(first, name) != 0)
      return strlen(first) + strlen(name) <= LONGEST_PAIR ? joined(first, joined(link, name))
                                                          : first;
    first = first ? first : name;
  }
  return first;
}

static const char *describe_sum(Expr *e, const char *body)
{
  const Expr *term = e->args[0];
  while (term->op == OP_SELECT || term->op == OP_SUM)
    term = term->args[term->op == OP_SELECT];
  return term->op == OP_NUMBER || (expr_is_condition(term) && term->op != OP_REF) ? "count"
         : body && strncmp(body, "sum_", 4) == 0                                  ? body
                                                 : joined("sum", body);
}

static const char *describe(Expr *e, int depth)
{
  if (e->op == OP_REF)
    return e->variable->name;
  if (e->label || !e->args || depth > DEEPEST)
    return e->label;
  if (e->op == OP_NOT && e->args[0]->op == OP_CALL && e->args[0]->function == FN_IS_NAN)
    return depth == 0 ? joined("has", describe(e->args[0]->args[0], 1)) : NULL;
  if (e->op == OP_ADD || e->op == OP_MUL || e->op == OP_DIV)
    return describe_pair(e, e->op == OP_DIV ? "per" : NULL, depth);
  const char *inner = describe(e->args[e->op == OP_SELECT], depth + 1);
  switch (e->op) {
  case OP_POW: return describe_power(e, inner);
  case OP_CALL:
    return e->function == FN_TIMES ? describe_pair(e, NULL, depth)
                                   : joined(function_name(e->function), inner);
  case OP_SUM: return describe_sum(e, inner);
  case OP_PRODUCT: return joined("product", inner);
  case OP_MINIMUM: return joined("min", inner);
  case OP_MAXIMUM: return joined("max", inner);
  case OP_LOG_SUM_EXP: return "log_total";
  case OP_PICK: return "choice";
  case OP_CHOLESKY: return joined("chol", inner);
  case OP_INVERSE: return joined("inv", inner);
  case OP_SOLVE:
  case OP_SOLVE_TRANSPOSED: return joined("solved", describe(e->args[1], depth + 1));
  default: return !expr_is_condition(e) ? inner : depth == 0 ? joined(inner, "ok") : NULL;
  }
}

static bool is_negation(const Expr *e)
{
  return e->op == OP_MUL && expr_arity(e) == 2 && expr_is(e->args[0], -1);
}

static bool ends_with(const char *name, const char *suffix)
{
  const size_t length = strlen(name), count = strlen(suffix);
  return length >= count && strcmp(name + length - count, suffix) == 0;
}

/* A shifted or scaled variable must not pass for the variable. */
static const char *describe_arithmetic(Expr *e, const char *name)
{
  if (is_negation(e))
    return format("minus_%s", name);
  if (e->op == OP_ADD && !e->varies && !e->free && expr_arity(e) > 2)
    return "constant";
  const bool is_pair = expr_arity(e) == 2 && e->args[0]->op == OP_REF;
  if (e->op == OP_ADD && is_pair && is_negation(e->args[1]) && e->args[1]->args[1]->op == OP_REF) {
    const char *gap =
        format("%s_less_%s", e->args[0]->variable->name, e->args[1]->args[1]->variable->name);
    if (strlen(gap) <= LONGEST)
      return gap;
  }
  if (ends_with(name, "_term") || ends_with(name, "_factor"))
    return name;
  return format("%s_%s", name, e->op == OP_MUL ? "factor" : "term");
}

const char *name_for(Expr *e)
{
  const char *name = describe(e, 0);
  if (!name)
    return "value";
  const bool is_arithmetic = e->op == OP_ADD || e->op == OP_MUL || e->op == OP_SELECT;
  return is_arithmetic && !e->label ? describe_arithmetic(e, name) : name;
}
