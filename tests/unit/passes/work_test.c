/* The passes remove the work that they promise to, and keep NaN out of gradients. */
#include <math.h>

#include "../suite.h"
#include "bench.h"

enum { MANY_ROWS = 200 };

static Bench *b;

static void begin(void)
{
  b = bench_begin(1, MANY_ROWS);
}

static int64_t work(Step *steps, Style style, Function function)
{
  return count_work(b->environment, bench_check(b, steps, style), function);
}

static Expr *only_if(Expr *condition, Expr *e)
{
  return expr_select(condition, e, expr_number(0));
}

static Expr *residual(Index *row)
{
  return expr_sub(at(b->y, row), at0(b->mu));
}

START_TEST(invariants_leave_their_loops)
{
  Expr *scale = expr_call1(FN_LOG, at0(b->sigma));
  Expr *term = expr_call1(FN_SIN, expr_mul(scale, residual(b->i)));
  ck_assert_int_eq(
      work(returning(expr_sum(b->i, term)), (Style[]){AS_HOT, AS_GRADIENT}[_i], FN_LOG), 1);
}
END_TEST

START_TEST(what_depends_on_data_alone_is_precomputed)
{
  Expr *log_gamma = expr_call1(FN_LGAMMA, expr_plus(at(b->y, b->i), 2));
  Expr *term = expr_add(log_gamma, expr_call1(FN_SIN, expr_mul(log_gamma, at0(b->mu))));
  ck_assert_int_eq(work(returning(expr_sum(b->i, term)), AS_GRADIENT, FN_LGAMMA), 0);
}
END_TEST

START_TEST(a_sum_that_is_linear_in_data_needs_no_loop)
{
  Expr *term = expr_sub(expr_mul(at(b->y, b->i), at0(b->mu)), expr_call1(FN_EXP, at0(b->mu)));
  ck_assert_int_eq(work(returning(expr_sum(b->i, term)), AS_GRADIENT, FN_COUNT), GROUPS + COLUMNS);
}
END_TEST

START_TEST(a_power_of_data_needs_no_loop)
{
  Expr *log_y = expr_call1(FN_LOG, expr_plus(at(b->y, b->i), 2));
  Expr *term = expr_call2(FN_TIMES, at0(b->mu), log_y);
  bench_values(b, b->mu)[0] = _i;
  ck_assert_int_eq(work(returning(expr_sum(b->i, term)), AS_GRADIENT, FN_COUNT), GROUPS + COLUMNS);
}
END_TEST

START_TEST(a_gathered_function_is_computed_once_for_each_group)
{
  Expr *rate = expr_call1(FN_EXP, at1(b->a, at(b->g, b->i)));
  ck_assert_int_eq(work(returning(expr_sum(b->i, expr_mul(rate, residual(b->i)))), AS_HOT, FN_EXP),
                   GROUPS);
}
END_TEST

START_TEST(a_value_that_skips_the_outer_loop_gets_a_table)
{
  Expr *term = expr_call1(FN_SIN, expr_mul(expr_call1(FN_EXP, at(b->a, b->j)), at(b->y, b->i)));
  ck_assert_int_eq(work(returning(expr_sum(b->i, expr_sum(b->j, term))), AS_HOT, FN_EXP), GROUPS);
}
END_TEST

/* Each pass reads its own element before it overwrites it. */
START_TEST(sums_over_groups_become_one_scatter)
{
  Variable *mean = bench_output(b, "mean", b->j);
  Expr *member = expr_equal(at(_i ? b->h : b->g, b->i), expr_index(b->j));
  Expr *gap = expr_sub(at(b->y, b->i), at(mean, b->j));
  Step *body = NULL, *steps = NULL;
  steps_set(&body, at(mean, b->j),
            expr_div(expr_sum(b->i, only_if(member, gap)),
                     expr_sum(b->i, only_if(member, expr_power(gap, 2)))));
  steps_loop(&steps, b->j, LOOP_ANY_ORDER, body);
  ck_assert_int_le(work(steps, AS_HOT, FN_COUNT), MANY_ROWS + 2 * GROUPS);
}
END_TEST

START_TEST(a_sum_over_a_rows_group_is_not_quadratic)
{
  Index *other = index_unique(b->i);
  Expr *same = expr_equal(at(b->g, other), at(b->g, b->i));
  Expr *group = expr_sum(other, only_if(same, expr_mul(residual(other), at(b->y, b->i))));
  Expr *total = expr_sum(b->i, expr_call1(FN_SIN, group));
  ck_assert_int_le(work(returning(total), (Style)_i, FN_COUNT), 4 * MANY_ROWS);
}
END_TEST

START_TEST(two_keys_share_one_scatter)
{
  Index *second = index_unique(b->j);
  Expr *cell = expr_and(expr_equal(at(b->g, b->i), expr_index(b->j)),
                        expr_equal(at(b->h, b->i), expr_index(second)));
  Expr *term = expr_call1(FN_SIN, expr_sum(b->i, only_if(cell, residual(b->i))));
  ck_assert_int_le(work(returning(expr_sum(b->j, expr_sum(second, term))), AS_HOT, FN_COUNT),
                   2 * MANY_ROWS);
}
END_TEST

START_TEST(sibling_sums_share_a_pass)
{
  Index *other = index_unique(b->i);
  Expr *ratio =
      expr_div(expr_sum(b->i, residual(b->i)), expr_sum(other, expr_power(residual(other), 2)));
  ck_assert_int_eq(work(returning(ratio), AS_HOT, FN_COUNT), MANY_ROWS);
}
END_TEST

START_TEST(a_gathered_matrix_is_factored_once_for_each_group)
{
  Index *column = index_unique(b->k);
  Expr *scale = expr_call1(FN_COSH, expr_mul(at1(b->a, at(b->g, b->i)), expr_index(b->k)));
  Expr *entry =
      expr_select(expr_equal(expr_index(b->k), expr_index(column)), scale, expr_number(0.1));
  Expr *matrix = expr_reduce(OP_ARRAY, b->k, expr_reduce(OP_ARRAY, column, entry));
  Expr *row =
      expr_reduce(OP_ARRAY, b->k, expr_ref(b->x, EXPRS(expr_index(b->i), expr_index(b->k))));
  Expr *term =
      expr_add(expr_make(OP_LOG_DET, EXPRS(matrix)), expr_make(OP_MAHALANOBIS, EXPRS(row, matrix)));
  /* A gradient goes over the elements once more. */
  ck_assert_int_le(work(returning(expr_sum(b->i, term)), (Style)_i, FN_COSH),
                   (_i >= AS_GRADIENT ? 2 : 1) * GROUPS * COLUMNS * COLUMNS);
}
END_TEST

/* No array is shared between rows, so the loops over them may run in any order. */
START_TEST(rows_are_solved_together)
{
  Index *column = index_unique(b->k);
  Expr *entry = expr_select(expr_equal(expr_index(b->k), expr_index(column)), at0(b->sigma),
                            expr_number(0.1));
  Expr *matrix = expr_reduce(OP_ARRAY, b->k, expr_reduce(OP_ARRAY, column, entry));
  Expr *gap = expr_sub(expr_ref(b->x, EXPRS(expr_index(b->i), expr_index(b->k))), at(b->b, b->k));
  Expr *distance = expr_make(OP_MAHALANOBIS, EXPRS(expr_reduce(OP_ARRAY, b->k, gap), matrix));
  Step *steps = bench_check(b, returning(expr_sum(b->i, distance)), AS_GRADIENT);
  each (step, steps)
    ck_assert(!step->index || step->index->hi != b->i->hi || step->order == LOOP_ANY_ORDER);
}
END_TEST

/* Each is finite, but gives no weight to a part whose derivative is not. */
static Expr *masked_infinity(int kind)
{
  Expr *zero = expr_sub(at(b->y, b->i), at(b->y, b->i)), *mu = at0(b->mu);
  Expr *nothing = expr_call1(FN_LOG, expr_mul(zero, at0(b->sigma)));
  Expr *never = expr_less(expr_number(2), at(b->y, b->i));
  Expr *first = expr_equal(expr_index(b->k), expr_number(1));
  switch (kind) {
  case 0: return expr_call2(FN_TIMES, zero, nothing);
  case 1: return expr_call2(FN_LOG_ADD, nothing, mu);
  case 2: return expr_call2(FN_LOG_ADD, expr_call2(FN_LOG_ADD, nothing, expr_plus(nothing, 1)), mu);
  case 3: return expr_reduce(OP_LOG_SUM_EXP, b->k, expr_select(first, nothing, mu));
  case 4: return expr_call2(FN_LOG_SUBTRACT, mu, nothing);
  case 5: return expr_call2(FN_MAX, nothing, mu);
  case 6: return expr_call1(FN_LOG_PHI, expr_neg(nothing));
  case 7: return expr_power(expr_mul(zero, mu), 0.5);
  default: return only_if(never, expr_call1(FN_SIN, expr_power(expr_neg(at0(b->sigma)), 0.5)));
  }
}

START_TEST(what_has_no_weight_adds_nothing_to_a_gradient)
{
  bench_check(b, returning(expr_sum(b->i, masked_infinity(_i / 2))),
              _i % 2 ? AS_COLD_GRADIENT : AS_GRADIENT);
}
END_TEST

START_TEST(a_bound_is_not_read_outside_its_guard)
{
  Expr *group = at(b->h, b->i);
  Index *upto = index_new("m", expr_number(1), at1(b->g, group));
  Expr *ragged = expr_sum(upto, expr_call1(FN_SIN, expr_index(upto)));
  Expr *term =
      only_if(expr_less(expr_number(0), group), expr_call1(FN_COS, expr_mul(ragged, at0(b->mu))));
  bench_check(b, returning(expr_sum(b->i, term)), AS_GRADIENT);
}
END_TEST

START_TEST(a_while_tests_its_sum_anew)
{
  Variable *level = bench_output(b, "level", NULL);
  Expr *above = expr_sum(b->i, expr_less(at0(level), at(b->y, b->i)));
  Step *body = NULL, *steps = NULL;
  steps_set(&body, at0(level), expr_plus(at0(level), 0.25));
  steps_set(&steps, at0(level), expr_number(-1));
  steps_while(&steps, expr_less(expr_number(0), above), body);
  bench_check(b, steps, AS_HOT);
  ck_assert_double_eq(*bench_values(b, level), 1);
}
END_TEST

START_TEST(a_long_model_stays_in_proportion)
{
  enum { STATEMENTS = 2000 };
  b = bench_begin(1, 2);
  Step *steps = NULL;
  Expr **terms = NULL, *last = at0(b->mu);
  for (int k = 0; k < STATEMENTS; k++) {
    last = steps_let(&steps, "x", expr_call1(FN_SIN, expr_plus(last, k)));
    Expr *gap = expr_div(expr_sub(at(b->y, b->i), last), at0(b->sigma));
    arrput(terms, expr_sum(b->i, expr_power(gap, 2)));
  }
  steps_return(&steps, expr_make(OP_ADD, terms));
  ck_assert_int_le(arrlen(bench_check(b, steps, AS_GRADIENT)), 4 * STATEMENTS);
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("work");
  TCase *tests = tcase_create("work");
  tcase_set_timeout(tests, 120);
  tcase_add_checked_fixture(tests, begin, session_end);
  tcase_add_loop_test(tests, invariants_leave_their_loops, 0, 2);
  tcase_add_test(tests, what_depends_on_data_alone_is_precomputed);
  tcase_add_test(tests, a_sum_that_is_linear_in_data_needs_no_loop);
  tcase_add_loop_test(tests, a_power_of_data_needs_no_loop, 0, 2);
  tcase_add_test(tests, a_gathered_function_is_computed_once_for_each_group);
  tcase_add_test(tests, a_value_that_skips_the_outer_loop_gets_a_table);
  tcase_add_loop_test(tests, sums_over_groups_become_one_scatter, 0, 2);
  tcase_add_loop_test(tests, a_sum_over_a_rows_group_is_not_quadratic, 0, STYLES);
  tcase_add_test(tests, two_keys_share_one_scatter);
  tcase_add_test(tests, sibling_sums_share_a_pass);
  tcase_add_loop_test(tests, a_gathered_matrix_is_factored_once_for_each_group, 0, STYLES);
  tcase_add_loop_test(tests, what_has_no_weight_adds_nothing_to_a_gradient, 0, 18);
  tcase_add_test(tests, a_bound_is_not_read_outside_its_guard);
  tcase_add_test(tests, rows_are_solved_together);
  tcase_add_test(tests, a_while_tests_its_sum_anew);
  tcase_add_test(tests, a_long_model_stays_in_proportion);
  suite_add_tcase(suite, tests);
  return suite;
}
