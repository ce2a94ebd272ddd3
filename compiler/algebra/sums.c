/* Reductions under guards: solving for indices, and moving what is invariant outward. */
#include "algebra/sums.h"

#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"

static void gather_conjuncts(Expr ***list, Expr *condition)
{
  if (condition->op == OP_AND) {
    gather_conjuncts(list, condition->args[0]);
    gather_conjuncts(list, condition->args[1]);
    return;
  }
  each (known, *list)
    if (*known == condition)
      return;
  if (!expr_is(condition, 1))
    arrput(*list, condition);
}

Expr **conjuncts_of(Expr *condition)
{
  Expr **list = NULL;
  gather_conjuncts(&list, condition);
  return list;
}

static bool find_unsafe_read(Expr *e, void *context)
{
  bool *unsafe = context;
  *unsafe = *unsafe || (e->op == OP_REF && !range_in_bounds(e));
  return !*unsafe;
}

bool reads_safely(Expr *e)
{
  bool unsafe = false;
  expr_walk(e, find_unsafe_read, &unsafe);
  return !unsafe;
}

static Expr *neutral_of(Op op)
{
  return expr_number(op == OP_SUM ? 0 : op == OP_MAXIMUM ? -INFINITY : INFINITY);
}

/* A value where all of the guards hold, and the neutral element elsewhere. */
typedef struct {
  Expr **guards;
  Expr *value;
} Guarded;

static bool is_delta(const Expr *e)
{
  return e->op == OP_SELECT && expr_is(e->args[2], 0);
}

static Guarded take_guards(Op op, Expr *e)
{
  Guarded result = {0};
  for (;;) {
    Expr *neutral = neutral_of(op), **delta = NULL, **factors = NULL;
    if (op == OP_SUM && e->op == OP_MUL) {
      factors = expr_list(e->args, arrlenu(e->args));
      each (factor, factors)
        delta = is_delta(*factor) ? factor : delta;
    }
    if (delta) {
      gather_conjuncts(&result.guards, (*delta)->args[0]);
      *delta = (*delta)->args[1];
      e = normal_product(factors);
    } else if (e->op == OP_SELECT && (e->args[1] == neutral || e->args[2] == neutral)) {
      const bool inverted = e->args[1] == neutral;
      gather_conjuncts(&result.guards, inverted ? expr_not(e->args[0]) : e->args[0]);
      e = e->args[inverted ? 2 : 1];
    } else {
      result.value = e;
      return result;
    }
  }
}

static Expr *put_guards(Op op, Expr **guards, Expr *value)
{
  Expr *condition = expr_number(1);
  each (guard, guards)
    condition = expr_and(condition, *guard);
  return expr_select(condition, value, neutral_of(op));
}

/* The one value of the index at which this guard holds, or NULL. */
static Expr *solve(Expr *guard, Index *index)
{
  if (guard->op != OP_EQUAL || !guard->args[0]->whole || !guard->args[1]->whole)
    return NULL;
  Expr *difference = simplify(expr_sub(guard->args[0], guard->args[1]));
  for (int sign = -1; sign <= 1; sign += 2) {
    Expr *value = normal_add(expr_index(index), normal_scaled(sign, difference));
    if (!expr_has_index(value, index))
      return value;
  }
  return NULL;
}

static Expr *factored_sum(Index *index, Expr **guards, Expr *value)
{
  Expr **outside = NULL, **inside = NULL;
  each (factor, normal_factors(value)) {
    if (expr_has_index(*factor, index) || (*factor)->random)
      arrput(inside, *factor);
    else
      arrput(outside, *factor);
  }
  Expr *body = put_guards(OP_SUM, guards, expr_make(OP_MUL, inside));
  Expr *sum = expr_is(body, 1) ? index_count(index) : expr_sum(index, body);
  /* Where the sum is empty, the factors outside may be undefined. */
  Expr *scale = expr_make(OP_MUL, outside);
  if (!reads_safely(scale))
    return expr_sum(index, put_guards(OP_SUM, guards, value));
  return expr_call2(FN_TIMES, sum, scale);
}

/* Of a value that is the same in every row, it matters only whether there is a row. */
static Expr *extreme(Op op, Index *index, Expr **guards, Expr *value)
{
  if (expr_has_index(value, index) || value->random)
    return expr_reduce(op, index, put_guards(op, guards, value));
  Expr *rows = factored_sum(index, guards, expr_number(1));
  return expr_select(expr_less(expr_number(0), rows), value, neutral_of(op));
}

static Expr *reduce(Op op, Index *index, Expr *body)
{
  if (body == neutral_of(op))
    return body;
  const Guarded guarded = take_guards(op, body);
  Expr **outside = NULL, **inside = NULL;
  each (guard, guarded.guards) {
    Expr *value = solve(*guard, index);
    if (value && reads_safely(value)) {
      Expr *within = expr_and(expr_less_equal(index->lo, value), expr_less_equal(value, index->hi));
      within = expr_and(range_presence(value), within);
      Expr *rest =
          expr_replace(put_guards(op, guarded.guards, guarded.value), *guard, expr_number(1));
      return expr_select(within, expr_substitute(rest, index, value), neutral_of(op));
    }
    if (!expr_has_index(*guard, index) && (!inside || reads_safely(*guard)))
      arrput(outside, *guard);
    else
      arrput(inside, *guard);
  }
  return put_guards(op, outside,
                    op == OP_SUM ? factored_sum(index, inside, guarded.value)
                                 : extreme(op, index, inside, guarded.value));
}

Expr *reduce_over(Op op, Scope scope, Expr *body)
{
  body = simplify(body);
  for (ptrdiff_t k = arrlen(scope) - 1; k >= 0; k--)
    body = simplify(scope[k].index ? reduce(op, scope[k].index, body)
                                   : expr_select(scope[k].condition, body, neutral_of(op)));
  return body;
}

Expr *sum_over(Scope scope, Expr *body)
{
  return reduce_over(OP_SUM, scope, body);
}

/* Whether a count of failures is 0. */
static Expr *is_none(Expr *count)
{
  if (count->op == OP_SELECT)
    return expr_select(count->args[0], is_none(count->args[1]), is_none(count->args[2]));
  return expr_is_condition(count) ? expr_not(count) : expr_equal(count, expr_number(0));
}

Expr *all_over(Scope scope, Expr *condition)
{
  Expr *failures = sum_over(scope_with_condition(scope, expr_not(condition)), expr_number(1));
  return simplify(is_none(failures));
}
