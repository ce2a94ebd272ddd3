/* Particular procedures: awkward names and text, draws, edge values, and what goes in lanes. */
#include <math.h>
#include <string.h>

#include "emit/c.h"
#include "lower/lower.h"
#include "random/rng.h"
#include "rig.h"
#include "suite.h"

static Expr *scalar(Variable *variable)
{
  return expr_ref(variable, NULL);
}

static Expr *at(Variable *variable, const Index *index)
{
  return expr_ref(variable, EXPRS(expr_index((Index *)index)));
}

static Index *up_to(const char *name, Variable *size)
{
  return index_new(name, expr_number(1), scalar(size));
}

static Step *returning(Expr *value)
{
  Step *steps = NULL;
  steps_return(&steps, value);
  return steps;
}

static void expect_text(const Rig *rig, const char *text)
{
  ck_assert_msg(strstr(rig->source, text), "no '%s' in\n%.3500s", text, rig->source);
}

START_TEST(names_change_only_on_a_clash)
{
  static const char *const names[] = {
      "double", "int",    "exp",      "NULL",     "M_PI",  "M_PI", "M_PI_2",  "d",
      "s",      "NAN",    "main",     "INT8_MAX", "_Bool", "Data", "bsm_vec", "BSM_LANES",
      "θ",      "größe",  "linux",    "x'",       "x_",    "rng",  "y0",      "2nd",
      "sqrt",   "FP_NAN", "SIZE_MAX", "__LINE__", "live"};
  Rig *rig = rig_new();
  rig->a->name = "signed";
  rig->b->name = rig->c->name = "μ";
  Index *index = up_to("while", rig->n);
  Step *steps = NULL, *body = NULL;
  Expr *sum = expr_number(0);
  for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
    Expr *value = expr_call1(FN_EXP, expr_scaled(0.01 * (double)k, at(rig->x, index)));
    sum = expr_add(sum, steps_let(&body, names[k], expr_power(expr_plus(value, 1), 0.5)));
  }
  steps_add(&body, scalar(rig->scalar), sum);
  steps_loop(&steps, index, LOOP_ANY_ORDER, body);
  steps_return(&steps, scalar(rig->a));
  rig_add(rig, steps, true, false);
  rig_add(rig, steps, false, false);
  rig_compile(rig, 2);
  rig_check(rig);
  expect_text(rig, "const double größe =");
  expect_text(rig, "const double y0 =");
  expect_text(rig, "d->x[while_]");
  expect_text(rig, "double *μ2;");
}
END_TEST

START_TEST(text_stays_text)
{
  Rig *rig = rig_new();
  rig->text =
      "a */ b /* c \"d\" ?\?/\n*\\\n/ e *\\ \r/ \\\n%s %n \1\2\3 \xff θ \xe2\x80\xae ?\?) "
      "\xe2\x80\xac\t0123456789012345678901234567890123456789θθθθθθθθθθθθθθθθθθθθθθθθθθθθθθθθ"
      "θθθθθθθθθθθθθθθθθθθθθθθθ*\\";
  rig->program->heading = rig->x->comment = rig->text;
  Step *steps = NULL;
  steps_comment(&steps, rig->text);
  steps_return(&steps, expr_number(1));
  rig_add(rig, steps, false, false);
  arrlast(rig->program->procedures)->comment = rig->text;
  rig_compile(rig, 0);
  ck_assert_str_eq(rig->model->text, rig->text);
  rig_check(rig);
}
END_TEST

START_TEST(numbers_keep_their_types)
{
  Rig *rig = rig_new();
  Expr *n = scalar(rig->n), *m = scalar(rig->m), *a = scalar(rig->a), *few = expr_less(n, m);
  Expr **values = EXPRS(expr_div(n, m), expr_div(expr_number(1), m), expr_div(few, expr_number(2)),
                        expr_div(expr_select(few, expr_number(1), n), expr_number(4)),
                        expr_div(a, expr_number(0)), expr_call1(FN_ABS, expr_sub(n, m)),
                        expr_mul(expr_scaled(1e14, n), expr_scaled(9e8, m)), expr_power(m, 16),
                        expr_select(few, expr_number(-INFINITY), expr_plus(expr_scaled(1e5, n), 1)),
                        expr_sub(a, expr_sub(n, expr_neg(a))), expr_equal(few, expr_less(a, m)),
                        expr_or(expr_and(few, a), expr_not(n)), expr_scaled(5e-324, m),
                        expr_neg(expr_div(expr_number(-1), a)), expr_less(n, expr_plus(n, 1)));
  each (value, values)
    rig_add(rig, returning(*value), false, true);
  rig_compile(rig, 2);
  rig_check(rig);
}
END_TEST

/* The coefficient is infinite, and the target is out of range, exactly when nothing is added. */
START_TEST(an_empty_loop_adds_nothing)
{
  Rig *rig = rig_new();
  Index *i = up_to("i", rig->n);
  Expr *n = scalar(rig->n), *log = expr_call1(FN_SOFTPLUS, at(rig->x, i));
  Expr *place = expr_add(n, expr_scaled(-1e9, expr_equal(n, expr_number(0))));
  Step *steps = NULL, *body = NULL;
  steps_add(&body, scalar(rig->scalar), expr_mul(expr_power(n, -1), log));
  steps_add(&body, expr_ref(rig->rows, EXPRS(place)), log);
  steps_loop(&steps, i, LOOP_ANY_ORDER, body);
  steps_return(&steps, expr_number(0));
  rig_add(rig, steps, false, false);
  rig_compile(rig, _i);
  rig_check(rig);
  expect_text(rig, "bsm_log1ps_add_softplus");
}
END_TEST

START_TEST(a_log_may_be_a_term_and_part_of_another)
{
  Rig *rig = rig_new();
  Index *i = up_to("i", rig->n);
  Expr *inner = expr_call1(FN_SOFTPLUS, expr_mul(scalar(rig->a), at(rig->x, i)));
  rig_add(rig, returning(expr_sum(i, expr_add(expr_call1(FN_LOG, inner), inner))), false, true);
  rig_compile(rig, 2);
  ck_assert_int_eq(rig_check(rig), 1);
}
END_TEST

/* The first pass is written out, and each later one takes the last value from a local. */
START_TEST(a_recurrence_stays_in_a_local)
{
  Rig *rig = rig_new();
  Index *t = up_to("t", rig->n);
  Expr *last = expr_ref(rig->rows, EXPRS(expr_plus(expr_index(t), -1)));
  Step *steps = NULL, *body = NULL, *first = NULL, *later = NULL;
  steps_set(&first, at(rig->rows, t), scalar(rig->a));
  steps_set(&later, at(rig->rows, t), expr_add(at(rig->x, t), expr_mul(scalar(rig->a), last)));
  steps_if(&body, expr_less(expr_number(1), expr_index(t)), later, first);
  steps_loop(&steps, t, LOOP_ASCENDING, body);
  steps_return(&steps, expr_sum(t, at(rig->rows, t)));
  rig_add(rig, steps, false, true);
  rig_compile(rig, 2);
  ck_assert_int_eq(rig_check(rig), 1);
  expect_text(rig, "d->x[t] + s->a * rows_previous;");
}
END_TEST

START_TEST(binders_at_the_edges)
{
  Rig *rig = rig_new();
  Index *i = up_to("i", rig->n), *k = up_to("k", rig->m);
  const double edges[] = {-INFINITY, INFINITY, NAN, -2000};
  for (int e = 0; e < 4; e++) {
    Expr *b = expr_add(at(rig->b, k), at(rig->x, i)), *edge = expr_number(edges[e]);
    Expr *term = e % 3 ? expr_select(expr_less(b, expr_number(-1)), edge, b) : expr_add(b, edge);
    for (Op op = OP_MINIMUM; op <= OP_LOG_SUM_EXP; op++) {
      Step *steps = NULL, *body = NULL;
      steps_set(&body, at(rig->rows, i), expr_reduce(op, k, term));
      steps_loop(&steps, i, LOOP_ANY_ORDER, body);
      steps_return(&steps, expr_number(0));
      rig_add(rig, steps, false, false);
    }
  }
  rig_compile(rig, _i);
  rig_check(rig);
}
END_TEST

/* Its gradient too, with the matrix laid out either way. */
START_TEST(a_logistic_regression)
{
  Rig *rig = rig_new();
  Index *i = up_to("i", rig->n), *k = up_to("k", rig->m);
  Expr *row = expr_index(i), *column = expr_index(k), *total = scalar(rig->scalar);
  Expr **layouts =
      EXPRS(expr_ref(rig->by_row, EXPRS(row, column)), expr_ref(rig->by_col, EXPRS(column, row)));
  each (x, layouts) {
    Step *steps = NULL, *body = NULL, *inner = NULL;
    Expr *eta = steps_let(&body, "eta", expr_sum(k, expr_mul(*x, at(rig->b, k))));
    steps_add(&body, total, expr_neg(expr_call1(FN_SOFTPLUS, eta)));
    Expr *slope = steps_let(&body, "slope", expr_call1(FN_INV_LOGIT, eta));
    steps_add(&inner, at(rig->groups, k), expr_mul(slope, *x));
    steps_loop(&body, k, LOOP_ASCENDING, inner);
    steps_loop(&steps, i, LOOP_ANY_ORDER, body);
    steps_return(&steps, total);
    rig_add(rig, steps, false, true);
  }
  rig_compile(rig, _i);
  ck_assert_int_eq(rig_check(rig), 2);
  expect_text(rig, "bsm_dot(d->m, s->b, 1, &d->by_col[i], d->n)");
  expect_text(rig, "bsm_dot(d->m, &d->by_row[i * d->m], 1, s->b_points, BSM_LANES)");
  expect_text(rig, "bsm_sum(s->groups_lanes");
}
END_TEST

/* rows[i] is a label from 1 to `count`, with weights 1, 2, ... */
static Step *labels(const Rig *rig, Expr *count)
{
  Index *i = up_to("i", rig->n), *k = index_new("k", expr_number(1), count);
  Expr *log_weight = expr_add(expr_call1(FN_LOG, expr_index(k)), at(rig->x, i));
  Step *steps = NULL, *body = NULL;
  steps_set(&body, at(rig->rows, i), expr_pick(k, log_weight, expr_draw("bsm_uniform_draw", NULL)));
  steps_loop(&steps, i, LOOP_ANY_ORDER, body);
  steps_return(&steps, expr_number(0));
  return steps;
}

START_TEST(each_row_has_its_own_draw)
{
  enum { ROWS = 20001 };
  Rig *rig = rig_new();
  rig_add(rig, labels(rig, expr_number(2)), false, false);
  rig_add(rig, labels(rig, scalar(rig->m)), false, false);
  rig_add(rig, labels(rig, scalar(rig->m)), true, false);
  rig_compile(rig, _i);
  expect_text(rig, "bsm_uniform_draws(rng, BSM_LANES)");
  for (int k = 0; k < 3; k++) {
    bsm_rng rng;
    bsm_rng_start(&rng, 1, (uint64_t)k);
    rig_load(rig, ROWS, 3);
    rig->model->kernels[k].scalar(rig->data, rig->state, &rng);
    const double *label = rig_values(rig, rig->rows), p = k == 0 ? 2.0 / 3 : 2.0 / 6;
    double twos = 0, pairs = 0;
    for (int i = 0; i < ROWS; i++) {
      twos += label[i] == 2;
      pairs += label[i] == 2 && label[i + 1] == 2;
    }
    ck_assert_double_eq_tol(twos / ROWS, p, 4 * sqrt(0.25 / ROWS));
    ck_assert_double_eq_tol(pairs / ROWS, p * p, 4 * sqrt(0.75 / ROWS));
  }
}
END_TEST

/* How long the loop runs depends on the point. */
START_TEST(a_batch_that_cannot_be_done_is_dropped)
{
  Rig *rig = rig_new();
  Step *steps = NULL, *body = NULL;
  Expr *x = steps_let(&steps, "x", scalar(rig->a));
  steps_add(&body, x, expr_number(0.75));
  steps_while(&steps, expr_less(x, scalar(rig->n)), body);
  steps_return(&steps, x);
  rig_add(rig, steps, false, true);
  rig_compile(rig, 0);
  ck_assert_int_eq(rig_check(rig), 0);
}
END_TEST

START_TEST(simple_code_reads_simply)
{
  Rig *rig = rig_new();
  Index *t = index_new("t", expr_number(2), scalar(rig->n));
  Expr *before = expr_ref(rig->x, EXPRS(expr_plus(expr_index(t), -1)));
  Expr *square = expr_power(expr_sub(at(rig->x, t), before), 2);
  Step *steps = NULL, *body = NULL;
  steps_set(&body, at(rig->rows, t),
            expr_make(OP_MUL, EXPRS(expr_number(-0.5), square, expr_power(scalar(rig->a), -1))));
  steps_loop(&steps, t, LOOP_ASCENDING, body);
  steps_return(&steps, expr_number(0));
  rig_add(rig, steps, true, false);
  rig_compile(rig, 0);
  expect_text(rig, "  for (bsm_int t = 1; t < d->n; t++) {\n"
                   "    const double x_gap = d->x[t] - d->x[t - 1];\n"
                   "    s->rows[t] = -0.5 * (x_gap * x_gap) / s->a;\n"
                   "  }\n");
  ck_assert_str_eq(emit_c(lower_program(rig->program)), rig->source);
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("lowering");
  TCase *tests = tcase_create("lowering");
  tcase_set_timeout(tests, 240);
  tcase_add_test(tests, names_change_only_on_a_clash);
  tcase_add_test(tests, text_stays_text);
  tcase_add_test(tests, numbers_keep_their_types);
  tcase_add_loop_test(tests, an_empty_loop_adds_nothing, 0, RIG_WIDTHS);
  tcase_add_loop_test(tests, a_logistic_regression, 0, RIG_WIDTHS);
  tcase_add_test(tests, a_log_may_be_a_term_and_part_of_another);
  tcase_add_test(tests, a_recurrence_stays_in_a_local);
  tcase_add_loop_test(tests, binders_at_the_edges, 0, RIG_WIDTHS);
  tcase_add_loop_test(tests, each_row_has_its_own_draw, 0, RIG_WIDTHS);
  tcase_add_test(tests, a_batch_that_cannot_be_done_is_dropped);
  tcase_add_test(tests, simple_code_reads_simply);
  suite_add_tcase(suite, tests);
  return suite;
}
