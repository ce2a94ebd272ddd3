/* Formulas read as a person would write them, with just the parentheses that they need. */
#include "algebra/print.h"

#include <string.h>

#include "../suite.h"

static Expr *named(const char *name)
{
  return expr_ref(variable_new(name, STORE_STATE, TYPE_REAL, NULL), NULL);
}

#define PRINTS(e, text) ck_assert_str_eq(print_expr(e), text)

START_TEST(arithmetic)
{
  Expr *a = named("a"), *b = named("b"), *c = named("c");
  PRINTS(expr_sub(a, expr_sub(b, c)), "a - (b - c)");
  PRINTS(expr_add(expr_neg(a), b), "b - a");
  PRINTS(expr_neg(expr_add(a, b)), "-(a + b)");
  PRINTS(expr_neg(expr_power(a, 2)), "-a^2");
  PRINTS(expr_power(expr_neg(a), 2), "(-a)^2");
  PRINTS(expr_pow(expr_pow(a, b), c), "(a^b)^c");
  PRINTS(expr_make(OP_MUL, EXPRS(a, expr_power(b, -2), expr_power(c, -0.5))),
         "a / (b^2 * sqrt(c))");
  PRINTS(expr_div(a, expr_div(b, c)), "a / (b / c)");
  PRINTS(expr_power(expr_plus(a, -0.1), -1), "1 / (a - 0.1)");
  PRINTS(expr_call2(FN_TIMES, expr_plus(a, -1), expr_call1(FN_LOG, b)), "(a - 1) * log(b)");
  PRINTS(expr_mul(expr_make(OP_HELD, EXPRS(expr_add(a, b))), c), "(a + b) * c");
}
END_TEST

START_TEST(conditions_and_sums)
{
  Expr *a = named("a"), *b = named("b"), *zero = expr_number(0);
  Index *i = index_new("i", expr_number(1), named("n"));
  Expr *chosen = expr_equal(expr_index(i), b);
  PRINTS(expr_sum(i, expr_select(chosen, a, zero)), "sum(a for i in 1..n if i == b)");
  PRINTS(expr_and(expr_or(expr_less(zero, a), chosen), expr_not(chosen)),
         "(a > 0 or i == b) and i != b");
  PRINTS(expr_plus(expr_select(chosen, a, b), 1), "(if i == b then a else b) + 1");
  ck_assert_str_eq(print_scope(scope_with_condition(scope_with_index(NULL, i), chosen)),
                   "for i in 1..n if i == b");
}
END_TEST

START_TEST(a_huge_graph_is_cut_short)
{
  Expr *e = named("a");
  for (int k = 0; k < 200; k++)
    e = expr_call2(FN_ATAN2, e, e);
  ck_assert_uint_le(strlen(print_expr(e)), 2000);
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("print");
  tcase_add_checked_fixture(tests, session_begin, session_end);
  tcase_add_test(tests, arithmetic);
  tcase_add_test(tests, conditions_and_sums);
  tcase_add_test(tests, a_huge_graph_is_cut_short);
  Suite *suite = suite_create("print");
  suite_add_tcase(suite, tests);
  return suite;
}
