/* The algebra never changes a value: seeded random expressions, against the direct evaluator. */
#include <math.h>

#include "../suite.h"
#include "algebra/evaluate.h"
#include "algebra/expand.h"
#include "algebra/print.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "random/rng.h"

enum { TRIALS = 3000, LENGTH = 4 };

typedef struct {
  bsm_rng rng;
  Environment *environment;
  Variable *real, *positive, *share, *data, *group;
  Index *i, *j;
} World;

static Variable *array_of(World *w, const char *name, Role role, double lo, double hi)
{
  Axis *axes = NULL;
  arrput(axes, ((Axis){expr_number(1), expr_number(LENGTH), NULL}));
  const bool whole = lo == 1;
  Variable *v = variable_new(name, role == ROLE_INPUT ? STORE_DATA : STORE_STATE,
                             whole ? TYPE_INT : TYPE_REAL, axes);
  v->role = role;
  v->lower = expr_number(lo);
  v->upper = expr_number(hi);
  double *values = environment_bind(w->environment, v, NULL)->values;
  for (int k = 0; k < LENGTH; k++) {
    const double u = bsm_rng_uniform(&w->rng), from = fmax(lo, -2), to = fmin(hi, 2.5);
    values[k] = whole ? 1 + floor(u * LENGTH) : from + u * (to - from);
  }
  return v;
}

static World *world_new(int seed)
{
  session_begin();
  World *w = session_alloc(sizeof *w);
  bsm_rng_start(&w->rng, (uint64_t)seed, 0);
  w->environment = environment_new(NULL);
  w->real = array_of(w, "x", ROLE_UNKNOWN, -INFINITY, INFINITY);
  w->positive = array_of(w, "s", ROLE_UNKNOWN, 0, INFINITY);
  w->share = array_of(w, "p", ROLE_UNKNOWN, 0, 1);
  w->data = array_of(w, "y", ROLE_INPUT, -INFINITY, INFINITY);
  w->group = array_of(w, "g", ROLE_INPUT, 1, LENGTH);
  w->i = index_new("i", expr_number(1), expr_number(LENGTH));
  w->j = index_new("j", expr_number(1), expr_number(LENGTH));
  environment_set_index(w->environment, w->i, 2);
  environment_set_index(w->environment, w->j, 3);
  return w;
}

static int below(World *w, int count)
{
  return (int)bsm_rng_below(&w->rng, count);
}

static Expr *random_place(World *w)
{
  Expr *index = expr_index(below(w, 2) ? w->i : w->j);
  return below(w, 4) ? index : below(w, 2) ? expr_number(1) : expr_ref(w->group, EXPRS(index));
}

static Expr *random_expr(World *w, int depth)
{
  static const double NUMBERS[] = {1, -1, 2, 0.5, -2, 3, -0.5};
  static const Function UNARY[] = {FN_EXP, FN_LOG, FN_LOG1P,   FN_INV_LOGIT,
                                   FN_ABS, FN_PHI, FN_SOFTPLUS};
  Variable *variables[] = {w->real, w->positive, w->positive, w->share, w->data};
  if (depth == 0)
    return below(w, 4) ? expr_ref(variables[below(w, 5)], EXPRS(random_place(w)))
                       : expr_number(NUMBERS[below(w, 7)]);
  Expr *a = random_expr(w, depth - 1), *b = random_expr(w, below(w, depth));
  switch (below(w, 12)) {
  case 0: return expr_add(a, b);
  case 1: return expr_sub(b, a);
  case 2:
  case 3: return expr_mul(a, b);
  case 4: return expr_div(b, a);
  case 5: return expr_power(a, NUMBERS[below(w, 7)]);
  case 6: return expr_select(expr_less(expr_number(0), b), a, random_expr(w, 0));
  case 7: return expr_select(expr_equal(random_place(w), random_place(w)), a, expr_number(0));
  case 8: return expr_sum(below(w, 2) ? w->i : w->j, a);
  case 9: return expr_call2(below(w, 2) ? FN_TIMES : FN_MAX, b, a);
  default: return expr_call1(UNARY[below(w, 7)], a);
  }
}

typedef struct {
  World *world;
  bool tame;
} Taming;

static void check_everywhere(Environment *environment, void *context)
{
  Expr **e = context;
  const double value = fabs(evaluate(environment, *e));
  if (!(value < 1e4) || (value < 1e-6 && !expr_is_condition(*e) && (*e)->op != OP_SELECT))
    e[1] = NULL;
}

/* The algebra promises nothing where a part overflows, vanishes or is undefined. */
static bool find_wild(Expr *e, void *context)
{
  Taming *taming = context;
  Scope all = scope_with_index(scope_with_index(NULL, taming->world->i), taming->world->j);
  Expr *pair[] = {e, e};
  if (!expr_is(e, 0))
    evaluate_scope(taming->world->environment, all, NULL, check_everywhere, pair);
  taming->tame = taming->tame && pair[1];
  return taming->tame;
}

static Expr *tame_expr(World *w)
{
  for (;;) {
    Expr *e = random_expr(w, 2 + below(w, 3));
    Taming taming = {w, true};
    expr_walk(e, find_wild, &taming);
    environment_set_index(w->environment, w->i, 2);
    environment_set_index(w->environment, w->j, 3);
    if (taming.tame)
      return e;
  }
}

static void assert_same(World *w, Expr *found, Expr *right)
{
  const double a = evaluate(w->environment, found), b = evaluate(w->environment, right);
  if (a != b && !(fabs(a - b) <= 1e-7 * (1 + fabs(b))))
    ck_abort_msg("%s = %.12g, but %s = %.12g", print_expr(found), a, print_expr(right), b);
}

START_TEST(simplifying_keeps_the_value)
{
  for (int seed = 0; seed < TRIALS; seed++) {
    World *w = world_new(seed);
    Expr *e = tame_expr(w);
    assert_same(w, simplify(e), e);
  }
}

START_TEST(ranges_hold_the_value)
{
  for (int seed = 0; seed < TRIALS; seed++) {
    World *w = world_new(seed);
    Expr *e = tame_expr(w);
    const double value = evaluate(w->environment, e), slack = 1e-9 * (1 + fabs(value));
    const Range range = range_of(e);
    if (value < range.lo - slack || value > range.hi + slack ||
        value < evaluate(w->environment, range_lower(e)) - slack ||
        value > evaluate(w->environment, range_upper(e)) + slack)
      ck_abort_msg("%s = %g is out of its range", print_expr(e), value);
  }
}

START_TEST(solved_sums_keep_the_value)
{
  for (int seed = 0; seed < TRIALS; seed++) {
    World *w = world_new(seed);
    Expr *e = tame_expr(w);
    Scope scope = scope_with_index(NULL, w->i);
    if (below(w, 2))
      scope = scope_with_condition(
          scope, expr_equal(expr_plus(random_place(w), below(w, 3)), random_place(w)));
    assert_same(w, sum_over(scope, e), scope_sum(scope, e));
  }
}

START_TEST(terms_add_up)
{
  for (int seed = 0; seed < TRIALS; seed++) {
    World *w = world_new(seed);
    Expr *e = tame_expr(w), *total = expr_number(0);
    const Subject subject = subject_of(below(w, 2) ? w->real : w->positive);
    Scope scope = scope_with_index(scope_with_index(NULL, w->i), w->j);
    each (term, expand(simplify(e), subject, scope)) {
      ck_assert(!subject_involves(subject, term_coefficient(term)));
      total = expr_add(total, scope_sum(term->scope, expr_mul(term_coefficient(term), term->part)));
    }
    assert_same(w, total, scope_sum(scope, e));
  }
}

START_TEST(substitution_does_not_capture)
{
  for (int seed = 0; seed < TRIALS; seed++) {
    World *w = world_new(seed);
    Expr *e = tame_expr(w);
    assert_same(w, expr_substitute(e, w->i, expr_index(w->j)),
                expr_substitute(e, w->i, expr_number(3)));
  }
}

START_TEST(equivalent_spellings_meet)
{
  World *w = world_new(1);
  Expr *x = expr_ref(w->real, EXPRS(expr_number(1))),
       *s = expr_ref(w->positive, EXPRS(expr_number(1)));
  Expr *one = expr_number(1), *sd = expr_div(one, expr_power(s, 0.5));
  ck_assert_ptr_eq(simplify(expr_power(expr_div(x, sd), 2)), simplify(expr_mul(s, expr_mul(x, x))));
  ck_assert_ptr_eq(simplify(expr_call1(FN_LOG, sd)),
                   simplify(expr_scaled(-0.5, expr_call1(FN_LOG, s))));
  Expr *logistic = expr_div(one, expr_plus(expr_call1(FN_EXP, expr_neg(x)), 1));
  ck_assert_ptr_eq(simplify(logistic), expr_call1(FN_INV_LOGIT, x));
  ck_assert_ptr_eq(simplify(expr_call1(FN_LOG, expr_sub(one, logistic))),
                   expr_neg(expr_call1(FN_SOFTPLUS, x)));
}

START_TEST(a_rounded_quotient_stays_a_quotient)
{
  World *w = world_new(1);
  Expr *multiple = expr_scaled(49, expr_index(w->i));
  ck_assert_double_eq(
      evaluate(w->environment, simplify(expr_call1(FN_FLOOR, expr_div(multiple, expr_number(49))))),
      2);
}

START_TEST(a_condition_that_may_meet_nan_is_not_decided)
{
  World *w = world_new(1);
  Expr *x = expr_ref(w->real, EXPRS(expr_number(1))), *zero = expr_number(0);
  ck_assert_ptr_eq(simplify(expr_less_equal(zero, expr_power(x, 0.5))), expr_less_equal(zero, x));
  ck_assert(expr_is(simplify(expr_less_equal(zero, expr_power(x, 2))), 1));
}

START_TEST(a_mask_still_hides_an_infinite_sum)
{
  World *w = world_new(1);
  Expr *x = expr_ref(w->real, EXPRS(expr_number(1)));
  Expr *zero = expr_plus(expr_index(w->i), -2);
  Expr *impossible = expr_sub(expr_number(-INFINITY), expr_call1(FN_SOFTPLUS, x));
  ck_assert(!range_finite(impossible));
  ck_assert_double_eq(evaluate(w->environment, simplify(expr_call2(FN_TIMES, zero, impossible))),
                      0);
}

Suite *test_suite(void)
{
  Suite *suite = suite_create("identities");
  TCase *tests = tcase_create("algebra");
  tcase_set_timeout(tests, 120);
  tcase_add_checked_fixture(tests, NULL, session_end);
  tcase_add_test(tests, simplifying_keeps_the_value);
  tcase_add_test(tests, ranges_hold_the_value);
  tcase_add_test(tests, solved_sums_keep_the_value);
  tcase_add_test(tests, terms_add_up);
  tcase_add_test(tests, substitution_does_not_capture);
  tcase_add_test(tests, equivalent_spellings_meet);
  tcase_add_test(tests, a_rounded_quotient_stays_a_quotient);
  tcase_add_test(tests, a_condition_that_may_meet_nan_is_not_decided);
  tcase_add_test(tests, a_mask_still_hides_an_infinite_sum);
  suite_add_tcase(suite, tests);
  return suite;
}
