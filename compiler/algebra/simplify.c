/* Brings a whole expression into the normal form, and decides conditions. */
#include "algebra/simplify.h"

#include <math.h>

#include "algebra/graph.h"
#include "algebra/normal.h"
#include "algebra/range.h"

enum { LONGEST_UNROLLED = 4, DEEP = 64 };

/* What `e` must be for `0 < e`, or `0 <= e`: it drops the parts that cannot change the sign. */
static Expr *sign_of(Expr *e, bool strict)
{
  Expr **kept = NULL;
  each (factor, normal_factors(e))
    if (!range_positive(*factor))
      arrput(kept, *factor);
  e = expr_make(OP_MUL, kept);
  const double exponent = normal_exponent(e);
  const bool keeps_sign = exponent / 2 != floor(exponent / 2) && (exponent > 0 || strict);
  /* 1 / 0 is positive, but no distribution takes it as a parameter. */
  return exponent != 1 && keeps_sign ? sign_of(e->args[0], strict) : e;
}

static Expr *ordering(Op op, Expr *a, Expr *b)
{
  const bool strict = op == OP_LESS;
  if (expr_is(a, 0))
    b = sign_of(b, strict);
  const Range left = range_of(a), right = range_of(b);
  const bool touching = left.hi == right.lo;
  const bool apart = touching && (left.hi_open || right.lo_open) && isfinite(left.hi);
  if (!left.maybe_nan && !right.maybe_nan && (left.hi < right.lo || apart || (touching && !strict)))
    return expr_number(1);
  if (left.lo > right.hi || (left.lo == right.hi && strict && isfinite(left.lo)))
    return expr_number(0);
  if (a->whole && b->whole && !left.maybe_nan && !right.maybe_nan) {
    if (range_at_most(strict ? expr_plus(a, 1) : a, b))
      return expr_number(1);
    if (range_at_most(strict ? b : expr_plus(b, 1), a))
      return expr_number(0);
  }
  return expr_make(op, EXPRS(a, b));
}

static Expr *equality(Expr *a, Expr *b)
{
  const Range left = range_of(a), right = range_of(b);
  if (a == b && !left.maybe_nan)
    return expr_number(1);
  if (left.lo > right.hi || right.lo > left.hi)
    return expr_number(0);
  const Expr *gap = a->whole && b->whole ? normal_add(a, normal_scaled(-1, b)) : NULL;
  if (gap && gap->op == OP_NUMBER && gap->number != 0)
    return expr_number(0);
  if (a->op == OP_NUMBER && b->op != OP_NUMBER)
    return equality(b, a);
  return expr_equal(a, b);
}

typedef struct {
  const Index *index;
  bool found;
} Branching;

static bool find_branching(Expr *e, void *context)
{
  Branching *search = context;
  if (e->op == OP_SELECT && expr_has_index(e->args[0], search->index) && !e->args[0]->reads)
    search->found = true;
  return expr_has_index(e, search->index);
}

/* Whether this is the sum of a softmax of finite numbers, which is 1 if it has any terms. */
static bool sums_softmax(Expr *e)
{
  if (e->op != OP_SUM || !expr_is_call(e->args[0], FN_EXP))
    return false;
  Expr *exponent = e->args[0]->args[0];
  each (term, normal_terms(exponent)) {
    Expr *total = normal_scaled(-1, *term);
    if (total->op == OP_LOG_SUM_EXP && !expr_has_index(total, e->index) &&
        total->index->lo == e->index->lo && total->index->hi == e->index->hi &&
        range_finite(total->args[0]) &&
        normal_add(exponent, total) ==
            simplify(expr_substitute(total->args[0], total->index, expr_index(e->index))))
      return true;
  }
  return false;
}

/* Short sums over literal vectors, and short mixtures, simplify further once written out. */
static Expr *reduction(Expr *e)
{
  Index *index = e->index;
  if (sums_softmax(e))
    return ordering(OP_LESS_EQUAL, index->lo, index->hi);
  if (index->lo->op != OP_NUMBER || index->hi->op != OP_NUMBER)
    return e;
  const double count = index->hi->number - index->lo->number + 1;
  Branching search = {index, e->op == OP_LOG_SUM_EXP && count <= 2};
  expr_walk(e->args[0], find_branching, &search);
  if (count > LONGEST_UNROLLED || !search.found || e->random)
    return e;
  Expr *total = expr_number(e->op == OP_SUM ? 0 : -INFINITY);
  for (int k = 0; k < count; k++) {
    Expr *term = simplify(expr_substitute(e->args[0], index, expr_plus(index->lo, k)));
    total = e->op == OP_SUM ? normal_add(total, term) : normal_call(FN_LOG_ADD, EXPRS(total, term));
  }
  return total;
}

/* Takes the positive scalars out of a matrix, and returns their product. */
static Expr *take_scale(Expr **matrix)
{
  Expr *row = (*matrix)->op == OP_ARRAY ? (*matrix)->args[0] : NULL;
  if (!row || row->op != OP_ARRAY)
    return expr_number(1);
  Expr **scale = NULL, **rest = NULL;
  each (factor, normal_factors(row->args[0])) {
    if (expr_has_index(*factor, (*matrix)->index) || expr_has_index(*factor, row->index) ||
        !range_positive(*factor))
      arrput(rest, *factor);
    else
      arrput(scale, *factor);
  }
  *matrix = expr_remake(*matrix, EXPRS(expr_remake(row, EXPRS(expr_make(OP_MUL, rest)))));
  return expr_make(OP_MUL, scale);
}

/* A scalar multiple of a matrix needs no factorisation of its own. */
static Expr *matrix_rule(Expr *e)
{
  Expr **args = expr_list(e->args, arrlenu(e->args));
  Expr *scale = take_scale(&arrlast(args)), *plain = expr_remake(e, args);
  if (e->op == OP_MAHALANOBIS)
    return normal_mul(plain, normal_power(scale, -1));
  return normal_add(plain, normal_mul(expr_rows(args[0]), normal_call(FN_LOG, EXPRS(scale))));
}

/* A choice between truth values is a condition, and a guard lets a number out. */
static Expr *selection(Expr *e)
{
  Expr *condition = e->args[0], *then = e->args[1], *otherwise = e->args[2];
  if (expr_is(otherwise, 1) && expr_is_condition(then))
    return expr_or(expr_not(condition), then);
  if (expr_is(then, 1) && expr_is_condition(otherwise) && !expr_is(otherwise, 0))
    return expr_or(condition, otherwise);
  const double coefficient = normal_coefficient(then);
  if (expr_is(otherwise, 0) && then->op == OP_MUL && coefficient != 1 && isfinite(coefficient))
    return normal_scaled(coefficient, expr_select(condition, normal_unscaled(then), otherwise));
  return e;
}

static Expr *rule(Expr *e);

static bool find_division(Expr *e, void *context)
{
  *(bool *)context |= e->op == OP_DIV;
  return e->op == OP_ADD || e->op == OP_MUL;
}

/* Where the last bit decides the result, a quotient must not become a product of reciprocals. */
static bool rounds_a_quotient(Expr *e)
{
  const bool rounds = (e->op >= OP_LESS && e->op <= OP_EQUAL) || expr_is_call(e, FN_FLOOR) ||
                      expr_is_call(e, FN_CEIL) || expr_is_call(e, FN_ROUND) || e->op == OP_REF;
  if (!rounds || (e->op != OP_REF && expr_is(e->args[0], 0)))
    return false;
  bool found = false;
  each (arg, e->args)
    expr_walk(*arg, find_division, &found);
  return found;
}

/* a + b + c + ... is read as sums within sums. A long one is taken whole, since to simplify each of
 * its beginnings would take time that goes as the square of its length. */
static void add_summands(Expr ***summands, Expr *sum)
{
  each (arg, sum->args) {
    if (arg == sum->args && (*arg)->op == OP_ADD && (*arg)->depth > DEEP && !(*arg)->label)
      add_summands(summands, *arg);
    else
      arrput(*summands, *arg);
  }
}

static Expr *with_simple_arguments(Expr *e)
{
  if (expr_is_binder(e)) {
    Index *index = index_new(e->index->name, simplify(e->index->lo), simplify(e->index->hi));
    if (index->lo != e->index->lo || index->hi != e->index->hi) {
      Expr moved = *e;
      moved.index = index_apart(index, &e, 1);
      Expr **args = expr_list(e->args, arrlenu(e->args));
      args[0] = expr_substitute(args[0], e->index, expr_index(moved.index));
      e = expr_remake(&moved, args);
    }
  }
  Expr **args = NULL, **summands = NULL;
  if (e->op == OP_ADD)
    add_summands(&summands, e);
  each (arg, summands ? summands : e->args) {
    Expr *simple = simplify(*arg);
    if (e->op == OP_SELECT && !args && simple->op == OP_NUMBER)
      return simplify(e->args[simple->number != 0 ? 1 : 2]);
    arrput(args, simple);
  }
  arrfree(summands);
  /* Sums and products go straight to their rules, whose order the constructors would not keep. */
  if (e->op == OP_ADD || e->op == OP_MUL)
    return e->op == OP_ADD ? normal_sum(args) : normal_product(args);
  if (e->op == OP_CALL)
    return normal_call(e->function, args);
  return rule(expr_remake(e, args));
}

static Expr *rule(Expr *e)
{
  Expr **args = e->args;
  switch (e->op) {
  case OP_DIV: return normal_mul(args[0], normal_power(args[1], -1));
  case OP_POW: return args[1]->op == OP_NUMBER ? normal_power(args[0], args[1]->number) : e;
  case OP_LESS:
  case OP_LESS_EQUAL: return ordering(e->op, args[0], args[1]);
  case OP_EQUAL: return equality(args[0], args[1]);
  case OP_SELECT: return selection(e);
  case OP_SUM:
  case OP_LOG_SUM_EXP: return reduction(e);
  case OP_LOG_DET:
  case OP_MAHALANOBIS: return matrix_rule(e);
  default: return e;
  }
}

Expr *simplify(Expr *e)
{
  if (!e->args)
    return e;
  Graph *graph = graph_current();
  Expr *simple = hmget(graph->simplified, e);
  if (simple)
    return simple;
  simple = rounds_a_quotient(e) ? e : with_simple_arguments(e);
  if (!simple->label && simple->op > OP_REF)
    simple->label = e->label;
  hmput(graph->simplified, e, simple);
  return simple;
}
