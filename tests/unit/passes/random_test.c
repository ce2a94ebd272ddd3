/* Seeded random procedures mean the same after the passes, and have the right gradients. */
#include <math.h>

#include "../suite.h"
#include "algebra/simplify.h"
#include "bench.h"

enum { CASES = 600 };

typedef struct {
  Bench *bench;
  Index **open;
  Expr **made;                 /* in scope, for sharing */
  Variable *by_row, *by_group; /* outputs that may be read, or NULL */
} Maker;

static Expr *any(Maker m, int depth);

static int choice(Maker m, int count)
{
  return (int)(bench_uniform(m.bench) * count);
}

/* An open index whose values lie in the range of `like`; or NULL. */
static Expr *open_index(Maker m, const Index *like)
{
  Expr **fitting = NULL;
  each (index, m.open)
    if ((*index)->name[0] == like->name[0])
      arrput(fitting, expr_index(*index));
  return fitting ? fitting[choice(m, (int)arrlen(fitting))] : NULL;
}

static Expr *any_group(Maker m)
{
  Expr *row = open_index(m, m.bench->i), *group = open_index(m, m.bench->j);
  if (row && (!group || choice(m, 2)))
    return at1(m.bench->g, row);
  return group ? group : expr_number(2);
}

static Expr *leaf(Maker m)
{
  const Bench *b = m.bench;
  Expr *row = open_index(m, b->i), *column = open_index(m, b->k);
  switch (choice(m, 10)) {
  case 0: return at0(b->mu);
  case 1: return expr_power(at0(b->sigma), -1 - choice(m, 2));
  case 2: return at1(b->a, any_group(m));
  case 3: return m.by_group ? at1(m.by_group, any_group(m)) : at1(b->a, any_group(m));
  case 4: return at1(b->b, column ? column : expr_number(1));
  case 5: return row && column ? expr_ref(b->x, EXPRS(row, column)) : expr_number(0.7);
  case 6: return row && m.by_row ? at1(m.by_row, row) : at0(b->sigma);
  case 7: return m.made ? m.made[choice(m, (int)arrlen(m.made))] : at0(b->mu);
  default: return row ? at1(b->y, row) : expr_number(-0.3);
  }
}

static Maker with_index(Maker m, Index *index)
{
  Index **open = NULL;
  Expr **made = NULL;
  each (other, m.open)
    if (*other != index && !expr_has_index(expr_index(*other), index))
      arrput(open, *other);
  each (e, m.made)
    if (!expr_has_index(*e, index))
      arrput(made, *e);
  arrput(open, index);
  m.open = open, m.made = made;
  return m;
}

/* Some hide an outer index, some are ragged, and some are short. */
static Index *any_index(Maker m)
{
  const Bench *b = m.bench;
  Index *const plain[] = {b->i, b->j, b->k};
  Index *like = plain[choice(m, 3)];
  Expr *outer = open_index(m, like);
  switch (choice(m, 6)) {
  case 0: return outer ? index_unique(index_new(like->name, like->lo, expr_plus(outer, -1))) : like;
  case 1: return index_unique(index_new("k", expr_number(1), expr_number(2)));
  case 2: return like;
  default: return index_unique(like);
  }
}

static Expr *keyed_sum(Maker m, int depth)
{
  Index *row = index_unique(m.bench->i);
  Expr *key = expr_equal(at(choice(m, 2) ? m.bench->g : m.bench->h, row), any_group(m));
  if (choice(m, 3) == 0)
    key = expr_and(expr_less(expr_number(-0.5), at(m.bench->y, row)), key);
  return expr_sum(row, expr_select(key, any(with_index(m, row), depth), expr_number(0)));
}

static Expr *fold(Maker m, int depth)
{
  Index *index = index_unique(choice(m, 2) ? m.bench->k : m.bench->j);
  static const Op ops[] = {OP_LOG_SUM_EXP, OP_LOG_SUM_EXP, OP_PRODUCT, OP_MAXIMUM};
  const Op op = ops[choice(m, 4)];
  Expr *term = any(with_index(m, index), depth);
  return expr_reduce(op, index, op == OP_PRODUCT ? expr_call1(FN_TANH, term) : term);
}

/* A read that is in range only under its guard. */
static Expr *guarded_read(Maker m, int depth)
{
  Expr *row = open_index(m, m.bench->i);
  if (!row)
    return any(m, depth);
  Expr *group = at1(m.bench->h, row);
  Expr *value = expr_call1(FN_SIN, expr_mul(at1(m.bench->a, group), any(m, depth)));
  return expr_select(expr_less(expr_number(0), group), value, any(m, depth - 1));
}

/* A value and a derivative that are NaN outside their guard. */
static Expr *guarded_root(Maker m, int depth)
{
  Expr *x = any(m, depth);
  return expr_select(expr_less(expr_number(0.11), x), expr_call1(FN_LOG, x), any(m, depth - 1));
}

static Expr *roots(Maker m, int depth)
{
  Expr *base = expr_plus(expr_power(any(m, depth), 2), 1);
  return expr_add(expr_power(base, -0.5), expr_power(base, -1));
}

static Expr *matrix_value(Maker m, int depth)
{
  Expr *outer = open_index(m, m.bench->k);
  Expr *one = expr_number(1), *size = outer && choice(m, 2) ? outer : m.bench->k->hi;
  if (choice(m, 3) == 0)
    size = expr_number(1 + choice(m, COLUMNS));
  Index *r = index_unique(index_new("k", one, size)), *c = index_unique(r);
  Expr *gap = expr_power(expr_sub(expr_index(r), expr_index(c)), 2);
  Expr *decay = expr_plus(expr_call1(FN_INV_LOGIT, any(m, depth - 1)), 0.5);
  Expr *entry = expr_add(expr_call1(FN_EXP, expr_neg(expr_mul(decay, gap))),
                         expr_equal(expr_index(r), expr_index(c)));
  Expr *matrix = expr_reduce(OP_ARRAY, r, expr_reduce(OP_ARRAY, c, entry));
  Expr *vector = expr_reduce(OP_ARRAY, r, any(with_index(m, r), depth - 1));
  Expr *factor = expr_make(OP_CHOLESKY, EXPRS(matrix));
  switch (choice(m, 4)) {
  case 0:
    return expr_add(expr_make(OP_LOG_DET, EXPRS(matrix)),
                    expr_make(OP_MAHALANOBIS, EXPRS(vector, matrix)));
  case 1: return expr_make(OP_ELEMENT, EXPRS(expr_make(OP_INVERSE, EXPRS(matrix)), size, one));
  case 2: return expr_make(OP_ELEMENT, EXPRS(factor, size, one));
  default:
    return expr_make(OP_ELEMENT, EXPRS(expr_make(OP_SOLVE_TRANSPOSED, EXPRS(factor, vector)), one));
  }
}

static Expr *several(Maker m, Op op, int depth)
{
  Expr **args = NULL;
  m.made = expr_list(m.made, arrlenu(m.made));
  for (int k = 2 + choice(m, 2); k > 0; k--) {
    Expr *arg = any(m, k == 1 ? depth : choice(m, depth + 1));
    arrput(args, arg);
    arrput(m.made, arg);
  }
  return expr_make(op, args);
}

static Expr *any(Maker m, int depth)
{
  static const Function functions[] = {FN_SOFTPLUS, FN_INV_LOGIT, FN_SIN, FN_ATAN};
  if (depth-- <= 0)
    return leaf(m);
  const bool may_loop = arrlen(m.open) < 3;
  switch (choice(m, may_loop ? 14 : 8)) {
  case 0:
  case 1: return several(m, OP_ADD, depth);
  case 2: return several(m, OP_MUL, depth);
  case 3:
    return choice(m, 2) ? several(m, OP_MUL, depth)
                        : expr_call(FN_TIMES, EXPRS(leaf(m), any(m, depth)));
  case 4:
    return choice(m, 5) ? expr_call1(functions[choice(m, 4)], any(m, depth)) : roots(m, depth);
  case 5: return expr_call(FN_LOG_ADD, EXPRS(any(m, depth), leaf(m)));
  case 6: return guarded_read(m, depth);
  case 7: return guarded_root(m, depth);
  case 8: return keyed_sum(m, depth);
  case 9: return fold(m, depth);
  case 10: return matrix_value(m, depth);
  default: {
    Index *index = any_index(m);
    return expr_sum(index, any(with_index(m, index), depth));
  }
  }
}

static Expr *term(Maker m, int depth)
{
  Expr *e = any(m, depth);
  return choice(m, 2) ? simplify(e) : e;
}

/* A table, a recurrence that reads it, and a total that reads both. */
static Step *any_density(Bench *b)
{
  Maker m = {.bench = b};
  Step *steps = NULL, *table = NULL, *chain = NULL;
  Variable *by_group = bench_output(b, "t", b->j), *by_row = bench_output(b, "v", b->i);
  steps_set(&table, at(by_group, b->j), expr_call1(FN_ATAN, term(with_index(m, b->j), 2)));
  steps_loop(&steps, b->j, LOOP_ANY_ORDER, table);
  m.by_group = by_group;
  Expr *row = expr_index(b->i);
  Expr *last = expr_select(expr_less(b->i->lo, row), at1(by_row, expr_plus(row, -1)), at0(b->mu));
  Expr *news = steps_let(&chain, "news", term(with_index(m, b->i), 2));
  steps_set(&chain, at1(by_row, row), expr_call1(FN_ATAN, expr_add(last, news)));
  steps_loop(&steps, b->i, LOOP_ASCENDING, chain);
  m.by_row = by_row;
  steps_return(&steps, expr_add(expr_sum(b->i, term(with_index(m, b->i), 3)), term(m, 3)));
  return steps;
}

/* An update that reads what it has just written. */
static Step *any_sweep(Bench *b)
{
  const Maker m = {.bench = b, .by_group = bench_output(b, "t", b->j)};
  Step *steps = NULL, *body = NULL;
  for (int k = 0; k < 2; k++)
    steps_set(&body, at(m.by_group, b->j), expr_call1(FN_ATAN, term(with_index(m, b->j), 3)));
  Expr *before = steps_let(&steps, "before", term(m, 2));
  steps_loop(&steps, b->j, LOOP_ASCENDING, body);
  steps_return(&steps, expr_add(before, term(m, 2)));
  return steps;
}

static int rows_for(int seed)
{
  return seed % 7 == 0 ? 0 : 5;
}

START_TEST(densities_keep_their_values_and_gain_gradients)
{
  Bench *b = bench_begin(_i, rows_for(_i));
  bench_check(b, any_density(b), (Style)(_i % STYLES));
  session_end();
}
END_TEST

START_TEST(sweeps_keep_their_results)
{
  Bench *b = bench_begin(_i, rows_for(_i));
  bench_check(b, any_sweep(b), _i % 3 ? AS_HOT : AS_COLD);
  session_end();
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("random procedures");
  TCase *tests = tcase_create("random");
  tcase_set_timeout(tests, 120);
  tcase_add_loop_test(tests, densities_keep_their_values_and_gain_gradients, 0, CASES);
  tcase_add_loop_test(tests, sweeps_keep_their_results, 0, CASES / 3);
  suite_add_tcase(suite, tests);
  return suite;
}
