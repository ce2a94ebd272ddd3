/* Short log-sum-exps, and pairs of logs of which an outcome picks one. */
#include "passes/logs.h"

#include "algebra/derivative.h"
#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/substitute.h"
#include "passes/factor.h"

enum { FEWEST_TERMS = 3, MOST_TERMS = 8, MOST_NODES = 400 };

static bool count_node(Expr *e, void *count)
{
  (void)e;
  return ++*(int *)count <= MOST_NODES;
}

static void add_terms(Expr ***terms, Expr *e)
{
  if (expr_is_call(e, FN_LOG_ADD)) {
    add_terms(terms, e->args[0]);
    add_terms(terms, e->args[1]);
  } else {
    arrput(*terms, e);
  }
}

/* NULL if `e` is no log-sum-exp, or too long to write out. */
static Expr **terms_of(Expr *e)
{
  Expr **terms = NULL;
  if (expr_is_call(e, FN_LOG_ADD))
    add_terms(&terms, e);
  if (e->op != OP_LOG_SUM_EXP)
    return terms;
  const double count = factor_literal_count(e->index);
  int nodes = 0;
  expr_walk(e->args[0], count_node, &nodes);
  for (int k = 0; k < count && count <= MOST_TERMS && count * nodes <= MOST_NODES; k++)
    arrput(terms, expr_substitute(e->args[0], e->index, expr_plus(e->index->lo, k)));
  return terms;
}

/* The exponentials then serve the gradient too. */
static Expr *written_out(Expr *e)
{
  Expr **terms = terms_of(e), **weights = NULL;
  if (arrlen(terms) < FEWEST_TERMS)
    return e;
  Expr *greatest = terms[0];
  for (int k = 1; k < arrlen(terms); k++)
    greatest = expr_call2(FN_MAX, greatest, terms[k]);
  Expr *shift = derivative_shift(greatest);
  each (term, terms)
    arrput(weights, expr_call1(FN_EXP, expr_sub(*term, shift)));
  return expr_add(shift, expr_call1(FN_LOG, expr_make(OP_ADD, weights)));
}

/* A term that is a logarithm if `outcome` is 1, and nothing if it is 0. */
typedef struct {
  Expr *outcome, *log;
} Picked;

static Picked picked_of(Expr *term)
{
  if (expr_arity(term) != 2 || term->args[1]->op != OP_CALL)
    return (Picked){0};
  /* Unlike `times`, a product with 0 has no value unless the logarithm is finite. */
  if (!expr_is_call(term, FN_TIMES) && !(term->op == OP_MUL && range_finite(term->args[1])))
    return (Picked){0};
  const Range range = range_of(term->args[0]);
  const bool binary = term->args[0]->whole && range.lo >= 0 && range.hi <= 1 && !range.maybe_nan;
  return binary ? (Picked){term->args[0], term->args[1]} : (Picked){0};
}

static Expr *number_logged(Expr *log)
{
  if (log->function == FN_LOG1P)
    return expr_add(expr_number(1), log->args[0]);
  return log->function == FN_LOG ? log->args[0] : NULL;
}

/* One call in place of two; or NULL. */
static Expr *either(Picked a, Picked b)
{
  if (!a.log || !b.log || !expr_is(normal_add(a.outcome, b.outcome), 1))
    return NULL;
  Expr *test = expr_equal(a.outcome, expr_number(1));
  if (a.log->function == b.log->function && expr_arity(a.log) == 1)
    return expr_call1(a.log->function, expr_select(test, a.log->args[0], b.log->args[0]));
  Expr *first = number_logged(a.log), *second = number_logged(b.log);
  return first && second ? expr_call1(FN_LOG, expr_select(test, first, second)) : NULL;
}

static Expr *with_pair_joined(Expr *sum)
{
  for (int a = 0; a < expr_arity(sum); a++) {
    const Picked first = picked_of(sum->args[a]);
    for (int b = a + 1; first.log && b < expr_arity(sum); b++) {
      Expr *joined = either(first, picked_of(sum->args[b]));
      if (!joined)
        continue;
      Expr **terms = expr_list(sum->args, arrlenu(sum->args));
      terms[a] = joined;
      arrdel(terms, b);
      return expr_make(OP_ADD, terms);
    }
  }
  return sum;
}

static Expr *combine(Expr *e, void *context)
{
  (void)context;
  if (!e->varies || !e->free)
    return e;
  return e->op == OP_ADD ? with_pair_joined(e) : written_out(e);
}

Expr *logs_combined(Expr *e)
{
  return expr_transform(e, combine, NULL);
}
