/* Seeded random procedures: compiled, they must do what the interpreter does. */
#include <math.h>
#include <stdlib.h>

#include "algebra/simplify.h"
#include "rig.h"
#include "suite.h"

enum { PROGRAMS = 6, PROCEDURES = 8 };

typedef struct {
  Rig *rig;
  unsigned short seed[3];
  Index *row, *column; /* those in scope, or NULL */
  Expr **shared;       /* values in scope, to be used again */
  Expr *total;
} Maker;

static int choose(Maker *m, int count)
{
  return (int)(erand48(m->seed) * count);
}

static Expr *scalar(Variable *variable)
{
  return expr_ref(variable, NULL);
}

static Expr *at(Variable *variable, Expr *index)
{
  return expr_ref(variable, EXPRS(index));
}

static Expr *row_leaf(Maker *m)
{
  const Rig *rig = m->rig;
  Expr *i = expr_index(m->row), *group = at(rig->group, i);
  Expr *far = expr_sub(i, expr_scaled(2, scalar(rig->m)));
  switch (choose(m, 9)) {
  case 0: return at(rig->b, group);
  case 1: return expr_scaled(0.1, i);
  case 2: return expr_select(expr_less(expr_number(0), far), at(rig->x, far), scalar(rig->a));
  case 3: return at(rig->c, expr_less(at(rig->x, i), expr_number(0.5)));
  case 4: return expr_ref(rig->by_col, EXPRS(m->column ? expr_index(m->column) : group, i));
  case 5:
    return expr_ref(rig->by_row, EXPRS(i, m->column ? expr_index(m->column) : expr_number(1)));
  default: return at(rig->x, i);
  }
}

static Expr *leaf(Maker *m)
{
  if (arrlen(m->shared) > 0 && choose(m, 3) == 0)
    return m->shared[choose(m, (int)arrlen(m->shared))];
  if (m->column && choose(m, 3) == 0)
    return at(m->rig->b, expr_index(m->column));
  if (m->row && choose(m, 3) > 0)
    return row_leaf(m);
  switch (choose(m, 4)) {
  case 0: return expr_number(choose(m, 9) * 0.5 - 1.75);
  case 1: return at(m->rig->c, expr_number(choose(m, 3)));
  default: return scalar(m->rig->a);
  }
}

static Expr *real(Maker *m, int depth);

static Expr *positive(Maker *m, int depth)
{
  return expr_plus(expr_power(real(m, depth), 2), 0.25);
}

/* Of reals, it compares with a number that nothing else equals, so rounding cannot tip it. */
static Expr *condition(Maker *m, int depth)
{
  Index *index = m->column && choose(m, 2) ? m->column : m->row;
  const int kind = choose(m, depth > 0 ? 6 : 3);
  if (kind == 0 && index)
    return expr_make(OP_LESS + choose(m, 3),
                     EXPRS(expr_index(index), expr_number(1 + choose(m, 4))));
  if (kind < 3)
    return expr_less(real(m, depth - 1), expr_number(0.3217));
  Expr *first = condition(m, depth - 1);
  return kind == 3 ? expr_not(first) : (kind == 4 ? expr_and : expr_or)(first, condition(m, 0));
}

static Index *column_index(const Maker *m)
{
  return index_new("k", expr_number(1), scalar(m->rig->m));
}

static Index *row_index(const Maker *m)
{
  return index_new("i", expr_number(1), scalar(m->rig->n));
}

/* Its index may hide one that is in scope. */
static Expr *binder(Maker *m, int depth)
{
  const Maker outer = *m;
  m->shared = expr_list(m->shared, arrlenu(m->shared));
  const int range = choose(m, 4);
  Index *index = range == 0   ? (m->row = row_index(m))
                 : range == 1 ? index_new("j", expr_number(0), expr_number(1 + choose(m, 2)))
                              : (m->column = column_index(m));
  Expr *body = real(m, depth);
  if (range == 3 && m->row && choose(m, 2)) {
    Expr *i = expr_index(m->row), *k = expr_index(index);
    body = expr_mul(at(m->rig->b, k), choose(m, 2) ? expr_ref(m->rig->by_row, EXPRS(i, k))
                                                   : expr_ref(m->rig->by_col, EXPRS(k, i)));
  }
  if (range == 1)
    body = expr_mul(body, at(m->rig->c, expr_index(index)));
  m->row = outer.row, m->column = outer.column, m->shared = outer.shared;
  const Op op = range == 0 || choose(m, 3) == 0 ? OP_SUM : OP_SUM + choose(m, 6);
  if (op == OP_PICK)
    return expr_pick(index, body, expr_number(0.1 + 0.8 * erand48(m->seed)));
  return expr_reduce(op, index, op == OP_PRODUCT ? expr_call1(FN_COS, body) : body);
}

static Expr *log_term(Maker *m, int depth)
{
  Expr *first = real(m, depth);
  switch (choose(m, 4)) {
  case 0: return expr_call1(FN_SOFTPLUS, first);
  case 1: return expr_call1(FN_LOG1P, expr_plus(expr_power(first, 2), -0.5 * choose(m, 2)));
  case 2: return expr_call2(FN_LOG_ADD, first, real(m, depth));
  default: return expr_call1(FN_LOG, expr_plus(expr_power(first, 2), 0.5));
  }
}

static Expr *operation(Maker *m, int depth)
{
  static const Function of_reals[] = {FN_INV_LOGIT, FN_ABS, FN_TANH, FN_PHI};
  static const Function of_positives[] = {FN_LGAMMA, FN_DIGAMMA, FN_LOG};
  static const Function of_two[] = {FN_MIN, FN_MAX, FN_TIMES};
  static const double powers[] = {-2, -1, -1, -0.5, 0.5, 1.5, -3, 0.3};
  const int kind = choose(m, 13);
  if (kind < 2)
    return kind ? binder(m, depth) : log_term(m, depth);
  Expr *first = kind < 5 ? positive(m, depth) : real(m, depth);
  const int variant = choose(m, 24);
  switch (kind) {
  case 2: return expr_call1(of_positives[variant % 3], first);
  case 3: return expr_div(real(m, depth), first);
  case 4: return expr_mul(real(m, depth), expr_power(first, powers[variant % 8]));
  case 5: return expr_call1(of_reals[variant % 4], first);
  case 6: return expr_call2(of_two[variant % 3], first, real(m, depth));
  case 7: return expr_mul(first, real(m, depth));
  case 8: return expr_sub(first, real(m, depth));
  case 9: return expr_add(first, variant % 2 ? real(m, depth) : condition(m, depth));
  case 10: return expr_call1(FN_EXP, expr_neg(expr_call1(FN_ABS, first)));
  default: {
    Expr *otherwise = variant % 3 ? real(m, depth) : expr_number(0);
    return expr_select(condition(m, depth), first, otherwise);
  }
  }
}

static Expr *real(Maker *m, int depth)
{
  if (depth <= 0 || choose(m, 5) == 0)
    return leaf(m);
  Expr *e = operation(m, depth - 1);
  arrput(m->shared, e);
  return e;
}

static Expr *term(Maker *m)
{
  Expr *e = real(m, 2);
  if (choose(m, 2)) {
    Expr *coefficient = leaf(m), *log = log_term(m, 1);
    e = expr_add(e, choose(m, 4) ? expr_mul(coefficient, log)
                                 : expr_call2(FN_TIMES, coefficient, log));
  }
  if (choose(m, 5) == 0)
    e = expr_select(condition(m, 0), e, leaf(m));
  return choose(m, 2) ? simplify(e) : e;
}

static Expr *target(Maker *m)
{
  const Rig *rig = m->rig;
  const int kind = choose(m, 7);
  if (kind < 2 && m->column)
    return at(rig->groups, expr_index(m->column));
  if (kind == 2 && m->row)
    return at(rig->groups, at(rig->group, expr_index(m->row)));
  if (kind == 3 && m->row)
    return at(rig->rows, expr_index(m->row));
  return kind == 4 ? scalar(rig->scalar) : m->total;
}

static Step *block(Maker *m, int depth);

static void add_loop(Maker *m, Step **steps, int depth)
{
  Index **slot = m->row || (!m->column && choose(m, 4) == 0) ? &m->column : &m->row;
  *slot = slot == &m->row ? row_index(m) : column_index(m);
  Step *body = block(m, depth);
  steps_loop(steps, *slot, choose(m, 5) ? LOOP_ANY_ORDER : LOOP_ASCENDING + choose(m, 2), body);
  *slot = NULL;
}

/* A local that is given another value under a condition. */
static void add_local(Maker *m, Step **steps)
{
  Expr *local = scalar(variable_new("value", STORE_LOCAL, TYPE_REAL, NULL));
  steps_set(steps, local, real(m, 2));
  arrput(m->shared, local);
  Step *change = NULL;
  if (choose(m, 2))
    (choose(m, 2) ? steps_set : steps_add)(&change, local, real(m, 1));
  steps_if(steps, condition(m, 1), change, NULL);
}

static Step *block(Maker *m, int depth)
{
  const ptrdiff_t in_scope = arrlen(m->shared);
  Step *steps = NULL;
  for (int count = 1 + choose(m, 2); count > 0; count--) {
    const int kind = choose(m, 7);
    if (depth > 0 && kind < (m->row ? 2 : 6) && !(m->row && m->column)) {
      add_loop(m, &steps, depth - 1);
    } else if (depth > 0 && kind == 2) {
      Expr *holds = condition(m, 1);
      Step *body = block(m, depth - 1);
      steps_if(&steps, holds, body, choose(m, 2) ? block(m, 0) : NULL);
    } else {
      if (kind == 3)
        add_local(m, &steps);
      Expr *place = target(m);
      steps_add(&steps, place, term(m));
    }
  }
  arrsetlen(m->shared, in_scope);
  return steps;
}

/* rows[t] from rows[t - 1] or rows[t + 1], or the other way round, as in an adjoint. */
static void add_recurrence(Maker *m, Step **steps)
{
  const int back = choose(m, 2), guarded = back && choose(m, 2);
  m->row = index_new("t", expr_number(1 + back - guarded), expr_plus(scalar(m->rig->n), back - 1));
  Expr *t = expr_index(m->row), *last = at(m->rig->rows, expr_plus(t, back ? -1 : 1));
  Step *body = NULL;
  Expr *current = at(m->rig->rows, t);
  const bool adjoint = choose(m, 2);
  if (adjoint) {
    steps_add(&body, last, expr_add(expr_scaled(0.5, current), real(m, 2)));
    steps_add(&body, m->total, current);
  } else {
    steps_set(&body, current, expr_add(expr_scaled(0.5, last), real(m, 2)));
    steps_add(&body, m->total, expr_mul(last, current));
  }
  if (guarded) {
    Step *inner = body, *first = NULL;
    body = NULL;
    steps_add(&first, m->total, at(m->rig->x, t));
    steps_if(&body, expr_less(expr_number(1), t), inner, first);
  }
  steps_loop(steps, m->row, back != adjoint ? LOOP_ASCENDING : LOOP_DESCENDING, body);
  m->row = NULL;
  m->shared = NULL;
}

static Step *procedure(Maker *m)
{
  m->total = scalar(variable_new("total", STORE_LOCAL, TYPE_REAL, NULL));
  Step *steps = NULL, *leave = NULL;
  steps_set(&steps, m->total, expr_number(0));
  steps_append(&steps, block(m, 3));
  if (choose(m, 4) == 0) {
    steps_return(&leave, expr_number(-INFINITY));
    steps_if(&steps, condition(m, 0), leave, NULL);
  }
  m->shared = NULL;
  if (choose(m, 3) == 0)
    add_recurrence(m, &steps);
  Index *k = column_index(m);
  Expr *results = expr_add(scalar(m->rig->scalar), expr_sum(k, at(m->rig->groups, expr_index(k))));
  steps_return(&steps, expr_add(m->total, results));
  return steps;
}

START_TEST(kernels_match_the_interpreter)
{
  Maker maker = {.rig = rig_new(), .seed = {7, 8, (unsigned short)_i}};
  for (int k = 0; k < PROCEDURES; k++)
    rig_add(maker.rig, procedure(&maker), k == 0, k % 2);
  rig_compile(maker.rig, _i % RIG_WIDTHS);
  ck_assert_int_eq(rig_check(maker.rig), PROCEDURES / 2);
}
END_TEST

/* BSMC_TEST_PROGRAMS asks for a longer search. */
Suite *test_suite(void)
{
  const char *asked = getenv("BSMC_TEST_PROGRAMS");
  Suite *suite = suite_create("random procedures");
  TCase *tests = tcase_create("random procedures");
  tcase_set_timeout(tests, 240);
  tcase_add_loop_test(tests, kernels_match_the_interpreter, 0, asked ? atoi(asked) : PROGRAMS);
  suite_add_tcase(suite, tests);
  return suite;
}
