/* Merges the sums of a total, and its like terms. */
#include "passes/total.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "algebra/derivative.h"
#include "algebra/softplus.h"
#include "algebra/substitute.h"

enum { MOST_MERGED = 16, DEEPEST_TERM = 8, DEEPEST_PLAIN = 2 };

typedef struct {
  Index *index;
  Expr **bodies;
  const char **sources;
} Pass;

/* Terms that differ only by a number. */
typedef struct {
  Expr *key; /* their other factors, in a fixed order */
  Expr *term;
  double coefficient;
  const char **sources;
} Alike;

typedef struct {
  TermSources *sources;
  const char *source; /* of what is being collected */
  Alike *others;
  TotalPart *nests; /* sums that hold other binders */
  Pass *passes;
} Total;

/* A statement's terms come together, so only the last few sources can be the same. */
static void note_source(const char ***sources, const char *source)
{
  enum { LOOK_BACK = 16 };
  if (!source)
    return;
  for (ptrdiff_t k = arrlen(*sources) - 1; k >= 0 && k >= arrlen(*sources) - LOOK_BACK; k--)
    if (strcmp((*sources)[k], source) == 0)
      return;
  arrput(*sources, source);
}

static int by_id(const void *a, const void *b)
{
  return (*(Expr *const *)a)->id - (*(Expr *const *)b)->id;
}

static Expr *in_fixed_order(Op op, Expr **args)
{
  Expr **sorted = expr_list(args, arrlenu(args));
  if (sorted)
    qsort((void *)sorted, arrlenu(sorted), sizeof(Expr *), by_id);
  return expr_make(op, sorted);
}

/* Returns the product of the finite numbers among the factors, and lists the rest. */
static double split_product(Expr *e, Expr ***factors, int depth)
{
  if (e->op == OP_NUMBER && isfinite(e->number))
    return e->number;
  if (e->op != OP_MUL || depth == 0) {
    arrput(*factors, e);
    return 1;
  }
  double coefficient = 1;
  each (arg, e->args)
    coefficient *= split_product(*arg, factors, depth - 1);
  return coefficient;
}

static void add_other(Total *total, Expr *term)
{
  Expr **factors = NULL;
  const double coefficient = split_product(term, &factors, 2);
  Expr *key = in_fixed_order(OP_MUL, factors);
  Alike *alike = hmgetp_null(total->others, key);
  if (alike) {
    alike->coefficient += coefficient;
    alike->term = alike->coefficient == 0 ? expr_number(0) : expr_scaled(alike->coefficient, key);
  } else {
    hmputs(total->others, ((Alike){key, term, coefficient, NULL}));
    alike = hmgetp(total->others, key);
  }
  note_source(&alike->sources, total->source);
}

static void add_nest(Total *total, Expr *term)
{
  TotalPart part = {.value = term};
  note_source(&part.sources, total->source);
  arrput(total->nests, part);
}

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
    arrput(total->passes, ((Pass){.index = index}));
    pass = &arrlast(total->passes);
  }
  note_source(&pass->sources, total->source);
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
  if (depth <= 1 && hmget(total->sources, e))
    total->source = hmget(total->sources, e);
  const bool may_split = depth < DEEPEST_TERM && has_binder(e);
  const int summed = may_split && e->op == OP_MUL ? summed_factor(e) : -1;
  if (may_split && e->op == OP_SUM) {
    if (has_binder(e->args[0]))
      add_nest(total, expr_mul(factor, e));
    else
      add_to_pass(total, factor, e);
  } else if (e->op == OP_ADD && (may_split || (depth <= DEEPEST_PLAIN && expr_is(factor, 1)))) {
    const char *source = total->source;
    each (term, e->args) {
      collect(total, factor, *term, depth + 1);
      total->source = source;
    }
  } else if (summed >= 0) {
    collect(total, derivative_chain(factor, derivative_partial(e, summed)), e->args[summed],
            depth + 1);
  } else {
    add_other(total, expr_mul(factor, e));
  }
}

/* Sums or products of the same arguments all take the order of the first that was met. */
static Expr *first_order(Expr *e, void *context)
{
  ExprMap **met = context;
  if (e->op != OP_ADD && e->op != OP_MUL)
    return e;
  Expr *key = in_fixed_order(e->op, e->args);
  if (hmgeti(*met, key) < 0)
    hmput(*met, key, e);
  return hmget(*met, key);
}

TotalPart *total_parts(Expr *e, TermSources *sources)
{
  Total total = {.sources = sources};
  collect(&total, expr_number(1), e, 0);
  Expr **others = NULL;
  const char **other_sources = NULL;
  for (int k = 0; k < hmlen(total.others); k++) {
    arrput(others, total.others[k].term);
    each (source, total.others[k].term->varies ? total.others[k].sources : NULL)
      note_source(&other_sources, *source);
  }
  TotalPart *parts = NULL;
  arrput(parts, ((TotalPart){softplus_paired(expr_make(OP_ADD, others)), other_sources}));
  each (nest, total.nests)
    arrput(parts, *nest);
  each (pass, total.passes) {
    ExprMap *met = NULL;
    Expr *body = softplus_paired(expr_make(OP_ADD, pass->bodies));
    body = expr_transform(body, first_order, (void *)&met);
    arrput(parts, ((TotalPart){expr_sum(pass->index, body), pass->sources}));
  }
  return parts;
}
