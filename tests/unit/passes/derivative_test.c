/* Symbolic derivatives equal finite differences, and their limits in far tails. */
#include <math.h>

#include "../suite.h"
#include "algebra/derivative.h"
#include "algebra/print.h"
#include "bench.h"

static Bench *b;

static void begin(void)
{
  b = bench_begin(2, ROWS);
}

static Expr *unknown(int k)
{
  return at1(b->a, expr_number(k + 1));
}

static double slope_of(Expr *e, int k)
{
  return evaluate(b->environment, expr_derivative(e, unknown(k)));
}

static void check_slopes(Expr *e)
{
  const double step = 1e-6;
  double *values = bench_values(b, b->a);
  for (int k = 0; k < GROUPS; k++) {
    const double kept = values[k];
    values[k] = kept + step;
    const double above = evaluate(b->environment, e);
    values[k] = kept - step;
    const double expected = (above - evaluate(b->environment, e)) / (2 * step);
    values[k] = kept;
    ck_assert_msg(fabs(slope_of(e, k) - expected) < 1e-6 * (1 + fabs(expected)),
                  "%s by a[%d]: %g, not %g", print_expr(e), k + 1, slope_of(e, k), expected);
  }
}

static Expr *call_at(Function function, const double *point)
{
  Expr **args = NULL;
  for (int k = 0; k < function_arity(function); k++) {
    bench_values(b, b->a)[k] = point[k];
    arrput(args, unknown(k));
  }
  return expr_call(function, args);
}

START_TEST(every_function)
{
  check_slopes(call_at((Function)_i, (double[]){0.7, 0.4, 0.2}));
  check_slopes(call_at((Function)_i, (double[]){0.3, 0.15, 0.9}));
}
END_TEST

START_TEST(arithmetic)
{
  Expr *base = expr_plus(unknown(0), 2);
  check_slopes(expr_pow(base, unknown(1)));
  check_slopes(expr_div(unknown(1), base));
  check_slopes(expr_make(OP_MUL, EXPRS(base, unknown(1), base)));
  for (int halves = -4; halves <= 6; halves++)
    check_slopes(expr_power(base, halves / 2.0));
}
END_TEST

START_TEST(binders_over_gathers)
{
  Expr *term = expr_mul(at1(b->a, at(b->g, b->i)), expr_plus(at(b->y, b->i), 2));
  for (Op op = OP_SUM; op <= OP_LOG_SUM_EXP; op++)
    check_slopes(expr_reduce(op, b->i, term));
}
END_TEST

START_TEST(a_binder_does_not_capture_the_element)
{
  Expr *slope = expr_derivative(expr_sum(b->j, expr_power(at(b->a, b->j), 2)), at(b->a, b->j));
  environment_set_index(b->environment, b->j, 2);
  ck_assert_double_eq_tol(evaluate(b->environment, slope), 2 * bench_values(b, b->a)[1], 1e-14);
}
END_TEST

START_TEST(a_held_value_has_none)
{
  ck_assert_double_eq(slope_of(expr_make(OP_HELD, EXPRS(unknown(0))), 0), 0);
}
END_TEST

static const struct {
  Function function;
  int argument;
  double point[3], slope;
} tails[] = {
    {FN_LOG_PHI, 0, {-1e9}, 1e9},
    {FN_LOG_PHI, 0, {-50}, 50.01998403},
    {FN_LOG_PHI, 0, {INFINITY}, 0},
    {FN_LOG_GAMMA_Q, 1, {3, 1e15}, -1},
    {FN_LOG_GAMMA_P, 1, {3, 1e-200}, 3e200},
    {FN_LOG_GAMMA_P, 1, {3, INFINITY}, 0},
    {FN_LOG_GAMMA_P, 0, {3, INFINITY}, 0},
    {FN_LOG_BETA_P, 2, {5, 2, 1e-100}, 5e100},
    {FN_LOG_SUBTRACT, 0, {2, -INFINITY}, 1},
    {FN_LOG_SUBTRACT, 1, {2, -INFINITY}, 0},
    {FN_LOG_RISING, 0, {1e15, 4}, 4e-15},
    {FN_LOG_RISING, 0, {2000, 2}, 1.0 / 2000 + 1.0 / 2001},
    {FN_SOFTPLUS, 0, {1000}, 1},
};

START_TEST(far_tails)
{
  const double slope = slope_of(call_at(tails[_i].function, tails[_i].point), tails[_i].argument);
  ck_assert_double_le(fabs(slope - tails[_i].slope), 1e-8 * fabs(tails[_i].slope));
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("derivatives");
  TCase *tests = tcase_create("derivatives");
  tcase_add_checked_fixture(tests, begin, session_end);
  tcase_add_loop_test(tests, every_function, 0, FN_COUNT);
  tcase_add_test(tests, arithmetic);
  tcase_add_test(tests, binders_over_gathers);
  tcase_add_test(tests, a_binder_does_not_capture_the_element);
  tcase_add_test(tests, a_held_value_has_none);
  tcase_add_loop_test(tests, far_tails, 0, sizeof tails / sizeof *tails);
  suite_add_tcase(suite, tests);
  return suite;
}
