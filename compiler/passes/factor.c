/* Splits and factors sums, and writes out the shortest ones. */
#include "passes/factor.h"

#include <math.h>

#include "algebra/range.h"
#include "algebra/reads.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

enum { UNROLLED_TERMS = 4, UNROLLED_LOG_TERMS = 2, UNROLLED_NODES = 100 };

/* select(guard, outer * inner, 0), where only `guard` and `inner` depend on the sum's index. */
typedef struct {
  Expr *guard, *outer, *inner;
  bool vanishes; /* it is 0 wherever `outer` is, as with `times` */
} Term;

double factor_literal_count(const Index *index)
{
  const bool literal = index->lo->op == OP_NUMBER && index->hi->op == OP_NUMBER;
  return literal ? fmax(index->hi->number - index->lo->number + 1, 0) : INFINITY;
}

static Expr *product(Expr *a, Expr *b)
{
  if (a->op != OP_MUL || b->op == OP_NUMBER)
    return expr_mul(a, b);
  Expr **factors = expr_list(a->args, arrlenu(a->args));
  arrput(factors, b);
  return expr_make(OP_MUL, factors);
}

static bool is_plain(const Expr *e)
{
  if (e->op == OP_HELD || (e->op == OP_MUL && expr_arity(e) == 2 && e->args[0]->op == OP_NUMBER))
    return is_plain(arrlast(e->args));
  return e->op == OP_REF || e->op == OP_NUMBER;
}

/* Such as y[i] - mu, whose digits would be lost if its terms were summed apart. */
static bool is_residual(const Expr *e)
{
  bool all_plain = true, has_data = false;
  each (arg, e->args) {
    all_plain &= is_plain(*arg);
    has_data |= is_plain(*arg) && (*arg)->op != OP_NUMBER && !(*arg)->varies;
  }
  return all_plain || (has_data && e->varies);
}

/* Where z[i] == k, sigma[z[i]] is sigma[k], which can leave the sum. */
static Expr *given(Expr *e, Expr *guard, const Index *index)
{
  Expr **conjuncts = conjuncts_of(guard);
  each (conjunct, conjuncts)
    for (int side = 0; side < 2 && (*conjunct)->op == OP_EQUAL; side++) {
      Expr *inside = (*conjunct)->args[side], *outside = (*conjunct)->args[!side];
      if (inside->op == OP_REF && inside->whole && outside->whole &&
          expr_has_index(inside, index) && !expr_has_index(outside, index))
        e = expr_replace(e, inside, outside);
    }
  return e;
}

static void split(Term term, Expr *e, const Index *index, Term **terms);

static void split_times(Term term, Expr *e, const Index *index, Term **terms)
{
  Expr *first = e->args[0], *second = e->args[1];
  term.vanishes = !expr_has_index(first, index) && !second->varies && !term.guard->varies;
  const bool second_leaves = !expr_has_index(second, index) && range_nonnegative(first);
  term.inner = term.vanishes ? second : second_leaves ? first : e;
  if (term.inner != e)
    term.outer = product(term.outer, term.vanishes ? first : second);
  arrput(*terms, term);
}

static void split_product(Term term, Expr *e, const Index *index, Term **terms)
{
  Expr **inner = NULL;
  each (factor, e->args) {
    if (!expr_has_index(*factor, index))
      term.outer = product(term.outer, *factor);
    else if ((*factor)->op == OP_EQUAL)
      term.guard = expr_and(term.guard, *factor);
    else
      arrput(inner, *factor);
  }
  term.inner = expr_make(OP_MUL, inner);
  if (arrlen(inner) == 1 && (term.inner->op != OP_ADD || term.outer->op == OP_NUMBER))
    split(term, term.inner, index, terms);
  else
    arrput(*terms, term);
}

static void split(Term term, Expr *e, const Index *index, Term **terms)
{
  if (!expr_has_index(e, index)) {
    arrput(*terms, ((Term){term.guard, product(term.outer, e), expr_number(1), false}));
  } else if (e->op == OP_SELECT && expr_is(e->args[2], 0)) {
    term.guard = expr_and(term.guard, e->args[0]);
    split(term, given(e->args[1], e->args[0], index), index, terms);
  } else if (e->op == OP_ADD && !is_residual(e)) {
    each (arg, e->args)
      split(term, *arg, index, terms);
  } else if (e->op == OP_MUL) {
    split_product(term, e, index, terms);
  } else if (e->op == OP_CALL && e->function == FN_TIMES) {
    split_times(term, e, index, terms);
  } else if (e->op == OP_EQUAL) {
    arrput(*terms, ((Term){expr_and(term.guard, e), term.outer, expr_number(1), false}));
  } else {
    term.inner = e;
    arrput(*terms, term);
  }
}

/* Whether the guard picks the rows that match something outside the sum. */
static bool is_keyed(Expr *guard, const Index *index)
{
  Expr **conjuncts = conjuncts_of(guard);
  each (conjunct, conjuncts) {
    if ((*conjunct)->op != OP_EQUAL)
      continue;
    const Expr *a = (*conjunct)->args[0], *b = (*conjunct)->args[1];
    const Expr *outside = expr_has_index(a, index) ? b : a;
    if (!expr_has_index(outside, index) && (outside->free || outside->varies))
      return true;
  }
  return false;
}

static Expr *guarded(Expr *guard, Expr *e)
{
  return expr_select(guard, e, expr_number(0));
}

/* An stb_ds map, which keeps the order in which keys were first given. */
typedef struct {
  Expr *key;
  Expr **value;
} Groups;

static void group(Groups **groups, Expr *key, Expr *member)
{
  Expr **members = hmget(*groups, key);
  arrput(members, member);
  hmput(*groups, key, members);
}

/* The sum of the members of each group, under the guard that is its key. */
static Expr *sum_by_guard(Index *index, Groups *groups)
{
  Expr **terms = NULL;
  for (int k = 0; k < hmlen(groups); k++)
    arrput(terms, guarded(groups[k].key, expr_make(OP_ADD, groups[k].value)));
  return expr_sum(index, expr_make(OP_ADD, terms));
}

/* The sum of `body`, times a factor that does not count if there are no terms. */
static Expr *scaled_sum(Index *index, Expr *body, Expr *factor)
{
  Expr *total = expr_is(body, 1) ? index_count(index) : expr_sum(index, body);
  factor = reads_checked(factor);
  return range_finite(factor) ? product(factor, total) : expr_call2(FN_TIMES, total, factor);
}

static Expr *split_sum(Expr *e, const Procedure *procedure)
{
  Index *index = e->index;
  Term *terms = NULL;
  split((Term){.guard = expr_number(1), .outer = expr_number(1)}, e->args[0], index, &terms);
  Groups *apart = NULL, *fixed = NULL, *rest = NULL;
  Expr **parts = NULL;
  /* A gradient is taken in the same pass as its sum only if the sum's weight is known before. */
  const bool alone = arrlen(terms) == 1 && !procedure->gradient && !procedure->cold;
  each (term, terms) {
    const bool is_data = !procedure->cold && !term->guard->varies && !term->inner->varies;
    const bool is_count = expr_is(term->inner, 1) && expr_is(term->guard, 1);
    const bool keyed = is_keyed(term->guard, index);
    if (term->vanishes)
      arrput(parts, expr_call2(FN_TIMES, reads_checked(term->outer),
                               expr_sum(index, guarded(term->guard, term->inner))));
    else if (is_data && !keyed && !is_count && term->outer->op == OP_NUMBER)
      group(&fixed, term->guard, product(term->outer, term->inner));
    else if (is_data || keyed || alone)
      group(&apart, guarded(term->guard, term->inner), term->outer);
    else
      group(&rest, term->guard, product(term->outer, term->inner));
  }
  if (!parts && !apart && (!fixed || !rest))
    return e;
  arrput(parts, sum_by_guard(index, fixed));
  for (int k = 0; k < hmlen(apart); k++)
    arrput(parts, scaled_sum(index, apart[k].key, expr_make(OP_ADD, apart[k].value)));
  arrput(parts, sum_by_guard(index, rest));
  return expr_make(OP_ADD, parts);
}

static Expr *factor_sum(Expr *e, const Procedure *procedure)
{
  if (e->op != OP_SUM)
    return e;
  Expr *body = e->args[0];
  if (procedure->cold || body->op != OP_SELECT || expr_has_index(body->args[0], e->index))
    return split_sum(e, procedure);
  return expr_select(reads_checked(body->args[0]),
                     factor_sum(expr_sum(e->index, body->args[1]), procedure),
                     factor_sum(expr_sum(e->index, body->args[2]), procedure));
}

static Expr *unrolled(Expr *e)
{
  Expr **terms = NULL;
  for (int k = 0; k < (int)factor_literal_count(e->index); k++)
    arrput(terms, expr_substitute(e->args[0], e->index, expr_plus(e->index->lo, k)));
  if (e->op == OP_SUM)
    return expr_make(OP_ADD, terms);
  Expr *total = terms ? terms[0] : expr_number(-INFINITY);
  for (int k = 1; k < arrlen(terms); k++)
    total = expr_call2(FN_LOG_ADD, total, terms[k]);
  return total;
}

static bool count_node(Expr *e, void *context)
{
  int *budget = context;
  *budget -= expr_is_binder(e) ? UNROLLED_NODES : 1;
  return *budget >= 0;
}

static bool is_short(Expr *e)
{
  const double count = factor_literal_count(e->index);
  if (count > (e->op == OP_SUM ? UNROLLED_TERMS : UNROLLED_LOG_TERMS))
    return false;
  int budget = UNROLLED_NODES;
  expr_walk(e->args[0], count_node, &budget);
  return budget >= 0;
}

static Expr *factor_node(Expr *e, void *context)
{
  const Procedure *procedure = context;
  if ((e->op != OP_SUM && e->op != OP_LOG_SUM_EXP) || e->random)
    return e;
  /* Outside any loop, a short sum costs nothing and reads better as it is. */
  if (!procedure->cold && e->free && is_short(e))
    return unrolled(e);
  return factor_sum(e, procedure);
}

Expr *factor_sums(Expr *e, const Procedure *procedure)
{
  return expr_transform(e, factor_node, (void *)procedure);
}
