/* The direct evaluator, against values worked out on paper. */
#include "algebra/evaluate.h"

#include <math.h>

#include "../suite.h"

static Expr *number(double value)
{
  return expr_number(value);
}

static Variable *bound(Environment *environment, int rank, double lo, double hi, double *values)
{
  Axis *axes = NULL;
  for (int k = 0; k < rank; k++)
    arrput(axes, ((Axis){number(lo), number(hi), NULL}));
  Variable *variable = variable_new("v", STORE_STATE, TYPE_REAL, axes);
  environment_bind(environment, variable, values);
  return variable;
}

static Expr *at(Variable *variable, Index *index)
{
  return expr_ref(variable, EXPRS(expr_index(index)));
}

START_TEST(binders_run_over_their_ranges)
{
  Environment *environment = environment_new(NULL);
  Variable *v = bound(environment, 1, -1, 1, (double[]){2, 5, 3});
  Index *i = index_new("i", number(-1), number(1)), *none = index_new("k", number(1), number(0));
  ck_assert_double_eq(evaluate(environment, expr_sum(i, at(v, i))), 10);
  ck_assert_double_eq(evaluate(environment, expr_reduce(OP_PRODUCT, i, at(v, i))), 30);
  ck_assert_double_eq(evaluate(environment, expr_reduce(OP_MINIMUM, i, at(v, i))), 2);
  ck_assert_double_eq(evaluate(environment, expr_reduce(OP_MAXIMUM, i, at(v, i))), 5);
  ck_assert_double_eq(evaluate(environment, expr_reduce(OP_PRODUCT, none, at(v, none))), 1);
  Expr *weight = expr_plus(expr_call1(FN_LOG, at(v, i)), 1000);
  ck_assert_double_eq_tol(evaluate(environment, expr_reduce(OP_LOG_SUM_EXP, i, weight)),
                          1000 + log(10), 1e-12);
  ck_assert_double_eq(evaluate(environment, expr_pick(i, weight, number(0.19))), -1);
  ck_assert_double_eq(evaluate(environment, expr_pick(i, weight, number(0.69))), 0);
  ck_assert_double_eq(evaluate(environment, expr_pick(i, weight, number(0.71))), 1);
  ck_assert_ptr_null(environment_take_fault(environment));
}
END_TEST

START_TEST(an_inner_binder_gives_its_index_back)
{
  Environment *environment = environment_new(NULL);
  Variable *v = bound(environment, 1, 1, 3, (double[]){2, 5, 3});
  Index *i = index_new("i", number(1), number(3));
  Expr *share = expr_div(expr_sum(i, at(v, i)), at(v, i));
  ck_assert_double_eq_tol(evaluate(environment, expr_sum(i, share)), 5 + 2 + 10.0 / 3, 1e-14);
}
END_TEST

START_TEST(only_reads_that_happen_can_be_out_of_range)
{
  Environment *environment = environment_new(NULL);
  Variable *v = bound(environment, 1, 1, 2, (double[]){2, 5});
  Index *i = index_new("i", number(0), number(2));
  Expr *guarded = expr_select(expr_less(number(0), expr_index(i)), at(v, i), number(1));
  ck_assert_double_eq(evaluate(environment, expr_sum(i, guarded)), 8);
  ck_assert_ptr_null(environment_take_fault(environment));
  ck_assert_double_nan(evaluate(environment, expr_sum(i, at(v, i))));
  ck_assert_str_eq(environment_take_fault(environment), "an index of 'v' is 0, outside 1..2");
}
END_TEST

START_TEST(shared_nodes_are_computed_once_in_each_call)
{
  Environment *environment = environment_new(NULL);
  double x = 3;
  Expr *e = expr_ref(bound(environment, 0, 0, 0, &x), NULL);
  for (int k = 0; k < 200; k++)
    e = expr_add(e, e);
  ck_assert_double_eq(evaluate(environment, e), 3 * 0x1p200);
  x = 5;
  ck_assert_double_eq(evaluate(environment, e), 5 * 0x1p200);
}
END_TEST

START_TEST(recorded_values_are_apart_from_imputed_ones)
{
  Environment *environment = environment_new(NULL);
  Variable *y = bound(environment, 0, 0, 0, (double[]){7});
  environment_array(environment, y)->recorded = (double[]){2};
  Expr *ref = expr_ref(y, NULL);
  ck_assert_double_eq(evaluate(environment, expr_sub(ref, expr_make(OP_RECORDED, EXPRS(ref)))), 5);
}
END_TEST

START_TEST(matrices_are_factored_and_solved)
{
  Environment *environment = environment_new(NULL);
  Variable *c = bound(environment, 2, 1, 2, (double[]){4, 2, 2, 10});
  Variable *r = bound(environment, 1, 1, 2, (double[]){2, 7});
  Index *i = index_new("i", number(1), number(2)), *j = index_new("j", number(1), number(2));
  Expr *matrix = expr_reduce(
      OP_ARRAY, i, expr_reduce(OP_ARRAY, j, expr_ref(c, EXPRS(expr_index(i), expr_index(j)))));
  Expr *vector = expr_reduce(OP_ARRAY, i, at(r, i));
  Expr *factor = expr_make(OP_CHOLESKY, EXPRS(matrix)); /* [[2, 0], [1, 3]] */
  Expr *back = expr_make(OP_SOLVE_TRANSPOSED, EXPRS(factor, vector));
  Expr *inverse = expr_make(OP_INVERSE, EXPRS(matrix));
  const struct {
    Expr *e;
    double value;
  } cases[] = {
      {expr_make(OP_ELEMENT, EXPRS(factor, number(2), number(1))), 1},
      {expr_make(OP_ELEMENT, EXPRS(inverse, number(1), number(2))), -2.0 / 36},
      {expr_make(OP_ELEMENT, EXPRS(back, number(1))), -1.0 / 6},
      {expr_make(OP_LOG_DET, EXPRS(matrix)), log(36)},
      {expr_make(OP_MAHALANOBIS, EXPRS(vector, matrix)), 5},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
    ck_assert_double_eq_tol(evaluate(environment, cases[k].e), cases[k].value, 1e-14);
}
END_TEST

START_TEST(frozen_data_are_summed_once_for_each_column)
{
  Environment *environment = environment_new(NULL);
  double table[] = {1, 2, 30, 40};
  Variable *data = bound(environment, 2, 1, 2, table);
  data->storage = STORE_DATA;
  Index *i = index_new("i", number(1), number(2)), *k = index_new("k", number(1), number(2));
  Expr *total = expr_sum(i, expr_ref(data, EXPRS(expr_index(i), expr_index(k))));
  environment_freeze(environment);
  for (int round = 0; round < 4; round++) {
    const int64_t before = environment_work(environment);
    environment_freeze_state(environment);
    environment_set_index(environment, k, 1 + round % 2);
    ck_assert_double_eq(evaluate(environment, total), round % 2 ? 42 : 31);
    ck_assert_int_eq(environment_work(environment) - before == 1, round >= 2);
  }
  table[1] = 3;
  environment_freeze(environment);
  ck_assert_double_eq(evaluate(environment, total), 43);
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("evaluate");
  tcase_add_checked_fixture(tests, session_begin, session_end);
  tcase_add_test(tests, binders_run_over_their_ranges);
  tcase_add_test(tests, an_inner_binder_gives_its_index_back);
  tcase_add_test(tests, only_reads_that_happen_can_be_out_of_range);
  tcase_add_test(tests, shared_nodes_are_computed_once_in_each_call);
  tcase_add_test(tests, recorded_values_are_apart_from_imputed_ones);
  tcase_add_test(tests, frozen_data_are_summed_once_for_each_column);
  tcase_add_test(tests, matrices_are_factored_and_solved);
  Suite *suite = suite_create("evaluate");
  suite_add_tcase(suite, tests);
  return suite;
}
