/* Merges the sums of a total. */
#include "passes/total.h"

#include <stdlib.h>

#include "algebra/derivative.h"
#include "algebra/substitute.h"

enum { MOST_MERGED = 16, DEEPEST_TERM = 8 };

typedef struct {
  Index *index;
  Expr **bodies;
} Pass;

typedef struct {
  Expr **others;
  Pass *passes;
} Total;

static bool find_binder(Expr *e, void *context)
{
  bool *found = context;
  *found |= e->varies && expr_is_binder(e);
  return e->varies && !*found;
}

static bool has_binder(Expr *e)
{
  bool found = false;
  expr_walk(e, find_binder, &found);
  return found;
}

static void add_to_pass(Total *total, Expr *factor, Expr *sum)
{
  Index *index = sum->index;
  Pass *pass = NULL;
  each (other, total->passes)
    if (other->index->lo == index->lo && other->index->hi == index->hi &&
        arrlen(other->bodies) < MOST_MERGED)
      pass = other;
  if (!pass) {
    arrput(total->passes, ((Pass){index, NULL}));
    pass = &arrlast(total->passes);
  }
  Expr *body = expr_substitute(sum->args[0], index, expr_index(pass->index));
  /* A guard stays outermost, where it can become an `if`. */
  const bool is_guarded = body->op == OP_SELECT && expr_is(body->args[2], 0);
  Expr *scaled = derivative_chain(factor, is_guarded ? body->args[1] : body);
  arrput(pass->bodies, is_guarded ? expr_select(body->args[0], scaled, body->args[2]) : scaled);
}

/* The one factor of a product that holds binders; or -1. */
static int summed_factor(const Expr *e)
{
  int found = -1;
  for (int k = 0; k < expr_arity(e); k++) {
    if (!has_binder(e->args[k]))
      continue;
    if (found >= 0)
      return -1;
    found = k;
  }
  return found;
}

static void collect(Total *total, Expr *factor, Expr *e, int depth)
{
  const bool may_split = depth < DEEPEST_TERM && has_binder(e);
  const int summed = may_split && e->op == OP_MUL ? summed_factor(e) : -1;
  if (may_split && e->op == OP_SUM && !has_binder(e->args[0])) {
    add_to_pass(total, factor, e);
  } else if (may_split && e->op == OP_ADD) {
    each (term, e->args)
      collect(total, factor, *term, depth + 1);
  } else if (summed >= 0) {
    collect(total, derivative_chain(factor, derivative_partial(e, summed)), e->args[summed],
            depth + 1);
  } else {
    arrput(total->others, expr_mul(factor, e));
  }
}

static int by_id(const void *a, const void *b)
{
  return (*(Expr *const *)a)->id - (*(Expr *const *)b)->id;
}

/* Sums or products of the same arguments all take the order of the first that was met. */
static Expr *first_order(Expr *e, void *context)
{
  ExprMap **met = context;
  if (e->op != OP_ADD && e->op != OP_MUL)
    return e;
  Expr **sorted = expr_list(e->args, arrlenu(e->args));
  qsort((void *)sorted, arrlenu(sorted), sizeof(Expr *), by_id);
  Expr *key = expr_make(e->op, sorted);
  if (hmgeti(*met, key) < 0)
    hmput(*met, key, e);
  return hmget(*met, key);
}

Expr *total_merged(Expr *e)
{
  Total total = {0};
  collect(&total, expr_number(1), e, 0);
  each (pass, total.passes) {
    ExprMap *met = NULL;
    Expr *body = expr_transform(expr_make(OP_ADD, pass->bodies), first_order, (void *)&met);
    arrput(total.others, expr_sum(pass->index, body));
  }
  return expr_make(OP_ADD, total.others);
}
