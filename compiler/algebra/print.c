/* Writes formulas for people, rebuilding subtraction, division and roots from the normal form. */
#include "algebra/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How tightly a formula binds, from loosest to tightest. */
typedef enum {
  BINDS_CHOICE,
  BINDS_OR,
  BINDS_AND,
  BINDS_NOT,
  BINDS_COMPARISON,
  BINDS_SUM,
  BINDS_PRODUCT,
  BINDS_NEGATION,
  BINDS_POWER,
  BINDS_ATOM,
} Binding;

typedef struct {
  const char *text;
  Binding binding;
} Formula;

/* What has been written so far: an stb_ds map. */
typedef struct {
  Expr *key;
  Formula value;
} Written;

enum { LONGEST_FORMULA = 2000 };

static Formula formula_of(Written **written, Expr *e);

const char *print_number(double value)
{
  if (!isfinite(value))
    return isnan(value) ? "NaN" : value > 0 ? "inf" : "-inf";
  if (value == floor(value) && fabs(value) < 1e15)
    return format("%lld", (long long)value);
  for (int digits = 1;; digits++) {
    const char *text = format("%.*g", digits, value);
    if (strtod(text, NULL) == value)
      return text;
  }
}

static const char *enclosed(Formula formula, Binding needed)
{
  return formula.binding < needed ? format("(%s)", formula.text) : formula.text;
}

static const char *operand(Written **written, Expr *e, Binding needed)
{
  return enclosed(formula_of(written, e), needed);
}

static Expr *unmarked(Expr *e)
{
  while (e->op == OP_HELD || e->op == OP_RECORDED || e->op == OP_GIVEN || e->op == OP_ADDRESS)
    e = e->args[0];
  return e;
}

static const char *listed(Written **written, Expr **items, int from)
{
  Text text = {0};
  for (int k = from; k < arrlen(items); k++)
    text_add(&text, "%s%s", k > from ? ", " : "", operand(written, items[k], BINDS_CHOICE));
  return text_string(&text);
}

static Formula applied(Written **written, const char *name, Expr **args)
{
  return (Formula){format("%s(%s)", name, listed(written, args, 0)), BINDS_ATOM};
}

static Formula infix(Written **written, const Expr *e, const char *sign, Binding binding)
{
  const Binding needed = binding == BINDS_COMPARISON ? BINDS_SUM : binding;
  return (Formula){format("%s %s %s", operand(written, e->args[0], needed), sign,
                          operand(written, e->args[1], needed)),
                   binding};
}

/* A product as a signed fraction. */
typedef struct {
  bool negative;
  Expr **above, **below;
} Fraction;

static void add_factor(Fraction *fraction, Expr *e, int depth)
{
  e = unmarked(e);
  const bool open = depth < 8;
  if (open && (e->op == OP_MUL || (e->op == OP_CALL && e->function == FN_TIMES))) {
    each (factor, e->args)
      add_factor(fraction, *factor, depth + 1);
  } else if (open && e->op == OP_DIV) {
    add_factor(fraction, e->args[0], depth + 1);
    arrput(fraction->below, e->args[1]);
  } else if (e->op == OP_POW && e->args[1]->op == OP_NUMBER && e->args[1]->number < 0) {
    arrput(fraction->below, expr_power(e->args[0], -e->args[1]->number));
  } else if (e->op == OP_NUMBER) {
    fraction->negative ^= e->number < 0;
    if (fabs(e->number) != 1)
      arrput(fraction->above, expr_number(fabs(e->number)));
  } else {
    arrput(fraction->above, e);
  }
}

static Formula multiplied(Written **written, Expr **factors)
{
  if (arrlen(factors) <= 1)
    return arrlen(factors) ? formula_of(written, factors[0]) : (Formula){"1", BINDS_ATOM};
  Text text = {0};
  each (factor, factors)
    text_add(&text, "%s%s", factor == factors ? "" : " * ",
             operand(written, *factor, BINDS_PRODUCT));
  return (Formula){text_string(&text), BINDS_PRODUCT};
}

/* A term without its sign. */
static Formula magnitude(Written **written, Expr *e, bool *negative)
{
  Fraction fraction = {0};
  add_factor(&fraction, e, 0);
  *negative = fraction.negative;
  const Formula above = multiplied(written, fraction.above);
  if (!fraction.below)
    return above;
  return (Formula){format("%s / %s", enclosed(above, BINDS_PRODUCT),
                          enclosed(multiplied(written, fraction.below), BINDS_NEGATION)),
                   BINDS_PRODUCT};
}

static Formula product(Written **written, Expr *e)
{
  bool negative;
  const Formula size = magnitude(written, e, &negative);
  if (!negative)
    return size;
  return (Formula){format("-%s", enclosed(size, BINDS_PRODUCT)),
                   size.binding == BINDS_PRODUCT ? BINDS_PRODUCT : BINDS_NEGATION};
}

typedef struct {
  Formula size;
  bool negative;
} Term;

/* A sum starts with a positive term if it has one, and an offset such as t - 1 ends with its. */
static Formula sum(Written **written, const Expr *e)
{
  Term *terms = NULL;
  each (arg, e->args) {
    Term term;
    term.size = magnitude(written, *arg, &term.negative);
    arrput(terms, term);
  }
  ptrdiff_t lead = 0;
  while (lead < arrlen(terms) && terms[lead].negative)
    lead++;
  if (lead == arrlen(terms))
    lead = 0;
  Text text = {0};
  for (ptrdiff_t k = -1; terms && k < arrlen(terms); k++) {
    if (k == lead)
      continue;
    const Term *term = &terms[k < 0 ? lead : k];
    const char *sign = term->negative ? (k < 0 ? "-" : " - ") : (k < 0 ? "" : " + ");
    text_add(&text, "%s%s", sign, enclosed(term->size, term->negative ? BINDS_PRODUCT : BINDS_SUM));
  }
  return (Formula){text_string(&text), BINDS_SUM};
}

static Formula power(Written **written, Expr *e)
{
  Expr *base = e->args[0], *exponent = e->args[1];
  if (exponent->op == OP_NUMBER && exponent->number < 0)
    return product(written, e);
  if (expr_is(exponent, 0.5))
    return applied(written, "sqrt", EXPRS(base));
  return (Formula){
      format("%s^%s", operand(written, base, BINDS_ATOM), operand(written, exponent, BINDS_POWER)),
      BINDS_POWER};
}

/* A number goes on the right, as in x > 0. */
static Formula comparison(Written **written, const Expr *e, const char *sign, const char *mirrored)
{
  if (e->args[0]->op != OP_NUMBER)
    return infix(written, e, sign, BINDS_COMPARISON);
  return (Formula){format("%s %s %s", operand(written, e->args[1], BINDS_SUM), mirrored,
                          operand(written, e->args[0], BINDS_SUM)),
                   BINDS_COMPARISON};
}

static Formula negation(Written **written, const Expr *e)
{
  if (e->args[0]->op == OP_EQUAL)
    return comparison(written, e->args[0], "!=", "!=");
  return (Formula){format("not %s", operand(written, e->args[0], BINDS_NOT)), BINDS_NOT};
}

static const char *index_name(const Index *index)
{
  return format("%s%.*s", index->name, index->primes, "'''");
}

static const char *loop(Written **written, const Index *index)
{
  return format("%s in %s..%s", index_name(index), operand(written, index->lo, BINDS_SUM),
                operand(written, index->hi, BINDS_SUM));
}

/* Nested sums share one generator, and a body that is 0 unless a condition holds is filtered. */
static const char *generator(Written **written, const Expr *e)
{
  Text clauses = {0};
  text_add(&clauses, "for %s", loop(written, e->index));
  Expr *body = unmarked(e->args[0]), *filter = NULL;
  for (; e->op == OP_SUM && body->op == OP_SUM; body = unmarked(body->args[0]))
    text_add(&clauses, ", %s", loop(written, body->index));
  for (; e->op == OP_SUM && body->op == OP_SELECT && expr_is(body->args[2], 0);
       body = unmarked(body->args[1]))
    filter = filter ? expr_and(filter, body->args[0]) : body->args[0];
  if (filter)
    text_add(&clauses, " if %s", operand(written, filter, BINDS_OR));
  return format("%s %s", operand(written, body, BINDS_CHOICE), text_string(&clauses));
}

static Formula reduction(Written **written, const char *name, const Expr *e)
{
  return (Formula){format("%s(%s)", name, generator(written, e)), BINDS_ATOM};
}

static Formula reference(Written **written, const Expr *e)
{
  if (expr_arity(e) == 0)
    return (Formula){e->variable->name, BINDS_ATOM};
  return (Formula){format("%s[%s]", e->variable->name, listed(written, e->args, 0)), BINDS_ATOM};
}

/* An array that lists a variable's elements in order is that variable. */
static Formula array(Written **written, Expr *e)
{
  Expr *body = e, **indices = NULL;
  for (; body->op == OP_ARRAY; body = unmarked(body->args[0]))
    arrput(indices, expr_index(body->index));
  bool whole = body->op == OP_REF && expr_arity(body) == arrlen(indices);
  for (int k = 0; whole && k < expr_arity(body); k++)
    whole = body->args[k] == indices[k] && indices[k]->index->hi == body->variable->axes[k].hi &&
            indices[k]->index->lo == body->variable->axes[k].lo;
  return (Formula){whole ? body->variable->name : format("[%s]", generator(written, e)),
                   BINDS_ATOM};
}

static Formula choice(Written **written, const Expr *e)
{
  return (Formula){format("if %s then %s else %s", operand(written, e->args[0], BINDS_OR),
                          operand(written, e->args[1], BINDS_OR),
                          operand(written, e->args[2], BINDS_CHOICE)),
                   BINDS_CHOICE};
}

static Formula call(Written **written, Expr *e)
{
  if (e->function == FN_TIMES)
    return product(written, e);
  return applied(written, e->function == FN_IS_NAN ? "missing" : function_name(e->function),
                 e->args);
}

static Formula write_formula(Written **written, Expr *e)
{
  switch (e->op) {
  case OP_NUMBER:
    return (Formula){print_number(e->number), e->number < 0 ? BINDS_NEGATION : BINDS_ATOM};
  case OP_INDEX: return (Formula){index_name(e->index), BINDS_ATOM};
  case OP_REF: return reference(written, e);
  case OP_ADD: return sum(written, e);
  case OP_MUL:
  case OP_DIV: return product(written, e);
  case OP_POW: return power(written, e);
  case OP_LESS: return comparison(written, e, "<", ">");
  case OP_LESS_EQUAL: return comparison(written, e, "<=", ">=");
  case OP_EQUAL: return comparison(written, e, "==", "==");
  case OP_NOT: return negation(written, e);
  case OP_AND: return infix(written, e, "and", BINDS_AND);
  case OP_OR: return infix(written, e, "or", BINDS_OR);
  case OP_SELECT: return choice(written, e);
  case OP_CALL: return call(written, e);
  case OP_DRAW: return applied(written, e->symbol, e->args);
  case OP_SUM: return reduction(written, "sum", e);
  case OP_PRODUCT: return reduction(written, "prod", e);
  case OP_MINIMUM: return reduction(written, "min", e);
  case OP_MAXIMUM: return reduction(written, "max", e);
  case OP_LOG_SUM_EXP: return reduction(written, "log_sum_exp", e);
  case OP_PICK: return reduction(written, "pick", e);
  case OP_ARRAY: return array(written, e);
  case OP_CHOLESKY: return applied(written, "cholesky", e->args);
  case OP_INVERSE: return applied(written, "inverse", e->args);
  case OP_SOLVE: return applied(written, "solve", e->args);
  case OP_SOLVE_TRANSPOSED: return applied(written, "solve_transposed", e->args);
  case OP_LOG_DET: return applied(written, "log_det", e->args);
  case OP_MAHALANOBIS: return applied(written, "mahalanobis", e->args);
  case OP_ELEMENT:
    return (Formula){
        format("%s[%s]", operand(written, e->args[0], BINDS_ATOM), listed(written, e->args, 1)),
        BINDS_ATOM};
  case OP_TEXT: return (Formula){format("\"%s\"", e->symbol), BINDS_ATOM};
  default: return formula_of(written, unmarked(e));
  }
}

static Formula formula_of(Written **written, Expr *e)
{
  const ptrdiff_t known = hmgeti(*written, e);
  if (known >= 0)
    return (*written)[known].value;
  Formula formula = write_formula(written, e);
  if (strlen(formula.text) > LONGEST_FORMULA)
    formula = (Formula){e->label ? e->label : "...", BINDS_ATOM};
  hmput(*written, e, formula);
  return formula;
}

const char *print_expr(Expr *e)
{
  Written *written = NULL;
  return formula_of(&written, e).text;
}

const char *print_scope(Scope scope)
{
  Written *written = NULL;
  Text text = {0};
  each (level, scope) {
    const bool first = level == scope, same = !first && !level->index == !level[-1].index;
    if (level->index)
      text_add(&text, "%s%s", same ? ", " : first ? "for " : " for ", loop(&written, level->index));
    else
      text_add(&text, "%s%s",
               same    ? " and "
               : first ? "if "
                       : " if ",
               operand(&written, level->condition, BINDS_AND));
  }
  return text_string(&text);
}
