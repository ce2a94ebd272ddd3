/* Maps from the real line to intervals, simplexes, and covariance and correlation matrices. */
#include "rewrite/transform.h"

#include <math.h>

#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"

Expr *transform_companion(Variable **companion, const char *suffix, const char *comment, Expr *ref)
{
  if (!*companion) {
    *companion = companion_of(ref->variable, suffix, comment);
    variable_assume_finite(*companion);
  }
  return expr_ref(*companion, ref->args);
}

Expr *transform_raw(const Transform *t, Expr *ref)
{
  return expr_ref(t->coordinates->raw, ref->args);
}

static Expr *is_free(const Transform *t, const Expr *ref)
{
  if (!t->joint->masked)
    return expr_number(1);
  return expr_ref(frame_slot(t->joint->frame, ref->variable)->free, ref->args);
}

Expr *transform_if_free(const Transform *t, Expr *ref, Expr *then, Expr *otherwise)
{
  return expr_select(is_free(t, ref), then, otherwise);
}

/* f(if c then a else b), as a choice, so that f can cancel against each branch. */
static Expr *through_choices(Expr *(*f)(Expr *), Expr *e)
{
  if (e->op != OP_SELECT)
    return simplify(f(e));
  return expr_select(e->args[0], through_choices(f, e->args[1]), through_choices(f, e->args[2]));
}

void transform_set(const Transform *t, Step **steps, Expr *ref, Expr *value)
{
  const Coordinates *c = t->coordinates;
  value = transform_if_free(t, ref, simplify(value), expr_make(OP_HELD, EXPRS(ref)));
  if (c->log_value)
    steps_set(steps, expr_ref(c->log_value, ref->args), through_choices(log_of, value));
  if (c->log_complement)
    steps_set(steps, expr_ref(c->log_complement, ref->args),
              through_choices(log_complement_of, value));
  steps_set(steps, ref, value);
}

void transform_set_raw(const Transform *t, Step **steps, Expr *ref, Expr *value)
{
  Step *body = NULL;
  steps_set(&body, transform_raw(t, ref), simplify(value));
  steps_if(steps, is_free(t, ref), body, NULL);
}

/* Whether a bound is finite. Data may give an infinite one. */
static Expr *is_finite(Expr *bound, double sign)
{
  bool reads_real_data = false;
  each (variable, expr_variables(bound))
    reads_real_data |= (*variable)->storage == STORE_DATA && (*variable)->type == TYPE_REAL;
  if (range_finite(bound) && !reads_real_data)
    return expr_number(1);
  return simplify(expr_less(expr_scaled(sign, bound), expr_number(INFINITY)));
}

static Expr *by_ends(Expr *has_lower, Expr *has_upper, Expr **cases)
{
  return expr_select(has_lower, expr_select(has_upper, cases[0], cases[1]),
                     expr_select(has_upper, cases[2], cases[3]));
}

/* The mode and width of log(gap), where gap is Normal(mean, sd) cut to be positive. The mode of
 * gap / sd is the root h of h - 1 / h = mean / sd, and the curvature there is 1 + h^2. */
static Fit fit_log_gap(Expr *mean, Expr *sd)
{
  Expr *a = expr_div(mean, sd), *root = expr_power(expr_plus(expr_power(a, 2), 4), 0.5);
  Expr *h = expr_select(expr_less(a, expr_number(0)), expr_div(expr_number(2), expr_sub(root, a)),
                        expr_scaled(0.5, expr_add(root, a)));
  return (Fit){log_of(expr_mul(sd, h)), expr_power(expr_plus(expr_power(h, 2), 1), -0.5)};
}

/* Where a normal that is cut to an interval lies on that interval's log or logit scale. */
static Fit fit_interval(Fit normal, Expr *lower, Expr *upper)
{
  const Fit a = fit_log_gap(expr_sub(normal.centre, lower), normal.spread);
  const Fit b = fit_log_gap(expr_sub(upper, normal.centre), normal.spread);
  Expr *has_lower = is_finite(lower, -1), *has_upper = is_finite(upper, 1);
  return (Fit){by_ends(has_lower, has_upper,
                       EXPRS(expr_sub(a.centre, b.centre), a.centre, b.centre, normal.centre)),
               by_ends(has_lower, has_upper,
                       EXPRS(expr_add(a.spread, b.spread), a.spread, b.spread, normal.spread))};
}

void transform_interval(Transform *t, Expr *lower, Expr *upper, const Fit *normal)
{
  const Fit fit =
      normal ? fit_interval(*normal, lower, upper) : (Fit){expr_number(0), expr_number(1)};
  Expr *x = t->x, *width = expr_sub(upper, lower);
  Expr *u = expr_add(fit.centre, expr_mul(fit.spread, transform_raw(t, x)));
  Expr *has_lower = is_finite(lower, -1), *has_upper = is_finite(upper, 1);
  Expr *gap = expr_call1(FN_EXP, u), *share = expr_call1(FN_INV_LOGIT, u);
  Expr *above = log_of(expr_sub(x, lower)), *below = log_of(expr_sub(upper, x));
  Expr *slope = expr_add(log_of(width), expr_add(log_of(share), log_complement_of(share)));

  Step *constrain = NULL, *unconstrain = NULL;
  transform_set(t, &constrain, x,
                by_ends(has_lower, has_upper,
                        EXPRS(expr_add(lower, expr_mul(width, share)), expr_add(lower, gap),
                              expr_sub(upper, gap), u)));
  Expr *current = by_ends(has_lower, has_upper, EXPRS(expr_sub(above, below), above, below, x));
  transform_set_raw(t, &unconstrain, x, expr_div(expr_sub(current, fit.centre), fit.spread));
  Scope event = NULL;
  each (index, t->statement->event)
    event = scope_with_index(event, *index);
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, constrain);
  steps_within(&t->unconstrain, event, LOOP_ANY_ORDER, unconstrain);
  Expr *log_slope = expr_add(by_ends(has_lower, has_upper, EXPRS(slope, u, u, expr_number(0))),
                             log_of(fit.spread));
  t->log_jacobian = scope_sum(event, transform_if_free(t, x, log_slope, expr_number(0)));
}

void transform_shifted(Transform *t, Expr *shift)
{
  transform_set(t, &t->constrain, t->x, expr_sub(transform_raw(t, t->x), shift));
  transform_set_raw(t, &t->unconstrain, t->x, expr_add(t->x, shift));
  t->log_jacobian = expr_number(0);
}

/* The free elements share what the held ones leave, by the softmax of raw; the last one's is taken
 * as 0. The Jacobian is the product of their values, over their total. */
void transform_simplex(Transform *t)
{
  Index *k = t->statement->event[0];
  Expr *x = t->x, *zero = expr_number(0), *last = k->hi;
  if (t->joint->masked)
    last = expr_reduce(OP_MAXIMUM, k, transform_if_free(t, x, expr_index(k), k->lo));
  Expr *is_coordinate = expr_less(expr_index(k), last);
  Expr *held = expr_sum(k, transform_if_free(t, x, zero, expr_make(OP_HELD, EXPRS(x))));
  Expr *log_total = log_complement_of(held);
  Expr *logit = transform_if_free(t, x, expr_select(is_coordinate, transform_raw(t, x), zero),
                                  expr_number(-INFINITY));
  Expr *log_share = expr_add(expr_sub(logit, expr_reduce(OP_LOG_SUM_EXP, k, logit)), log_total);
  Scope event = scope_with_index(NULL, k);

  Step *constrain = NULL, *unconstrain = NULL;
  Expr *log_x = transform_companion(&t->coordinates->log_value, "log", NULL, x);
  transform_set(t, &constrain, x, expr_call1(FN_EXP, log_share));
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, constrain);
  transform_set_raw(t, &unconstrain, x, expr_sub(log_of(x), log_of(expr_substitute(x, k, last))));
  steps_within(&t->unconstrain, scope_with_condition(event, is_coordinate), LOOP_ANY_ORDER,
               unconstrain);
  Expr *log_slope = expr_sub(log_x, expr_select(is_coordinate, zero, log_total));
  t->log_jacobian = expr_sum(k, transform_if_free(t, x, log_slope, zero));
}

static Expr *matrix_at(const Transform *t, Expr *e, Expr *row, Expr *column)
{
  ExprMap *at = NULL;
  hmput(at, expr_index(t->statement->event[0]), row);
  hmput(at, expr_index(t->statement->event[1]), column);
  return expr_replace_all(e, at);
}

/* One way of filling a lower triangular F, where the matrix is F F'. */
typedef struct {
  Expr *below, *diagonal; /* F's elements */
  Expr *raw;              /* the way back, given the Cholesky factor; NULL where there is none */
  Expr *is_coordinate;
  Expr *log_jacobian; /* of one row */
} Triangle;

/* The diagonal is on the log scale. */
static Triangle covariance_triangle(const Transform *t, Expr *factor)
{
  Expr *a = expr_index(t->statement->event[0]), *b = expr_index(t->statement->event[1]);
  Expr *u = transform_raw(t, t->x), *on_diagonal = matrix_at(t, u, a, a);
  Expr *weight = expr_plus(expr_sub(a->index->hi, a), 2);
  return (Triangle){u, expr_call1(FN_EXP, on_diagonal),
                    expr_select(expr_less(b, a), factor, log_of(factor)), expr_less_equal(b, a),
                    expr_plus(expr_mul(weight, on_diagonal), M_LN2)};
}

/* Each row is (sinh(raw), 1) scaled to length 1; sinh gives raw light tails. */
static Triangle correlation_triangle(const Transform *t, Expr *factor)
{
  Expr *a = expr_index(t->statement->event[0]), *b = expr_index(t->statement->event[1]);
  Index *c = index_unique(index_new("c", expr_number(1), expr_plus(a, -1)));
  Expr *u = transform_raw(t, t->x), *earlier = matrix_at(t, u, a, expr_index(c));
  Expr *length2 = expr_plus(expr_sum(c, expr_power(expr_call1(FN_SINH, earlier), 2)), 1);
  Expr *slope = expr_div(factor, matrix_at(t, factor, a, a));
  Expr *log_jacobian =
      expr_sub(expr_sum(c, log_of(expr_call1(FN_COSH, earlier))),
               expr_mul(expr_scaled(0.5, expr_plus(a->index->hi, 1)), log_of(length2)));
  return (Triangle){expr_mul(expr_call1(FN_SINH, u), expr_power(length2, -0.5)),
                    expr_power(length2, -0.5),
                    log_of(expr_add(slope, expr_power(expr_plus(expr_power(slope, 2), 1), 0.5))),
                    expr_less(b, a), log_jacobian};
}

void transform_matrix(Transform *t)
{
  Index *row = t->statement->event[0], *column = t->statement->event[1];
  Expr *x = t->x, *a = expr_index(row), *b = expr_index(column);
  Expr *whole = expr_reduce(OP_ARRAY, row, expr_reduce(OP_ARRAY, column, x));
  Expr *factor = expr_make(OP_ELEMENT, EXPRS(expr_make(OP_CHOLESKY, EXPRS(whole)), a, b));
  const bool unit = t->statement->form == FORM_CORRELATION;
  const Triangle triangle = unit ? correlation_triangle(t, factor) : covariance_triangle(t, factor);
  Scope event = scope_with_index(scope_with_index(NULL, row), column);

  Expr *f = transform_companion(&t->coordinates->deviation, "factor", "its Cholesky factor", x);
  Step *fill = NULL, *multiply = NULL, *unconstrain = NULL;
  steps_set(
      &fill, f,
      simplify(expr_select(expr_less(b, a), triangle.below,
                           expr_select(expr_equal(a, b), triangle.diagonal, expr_number(0)))));
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, fill);
  Index *c = index_unique(index_new("c", row->lo, row->hi));
  Expr *product =
      expr_sum(c, expr_mul(matrix_at(t, f, a, expr_index(c)), matrix_at(t, f, b, expr_index(c))));
  transform_set(t, &multiply, x,
                unit ? expr_select(expr_equal(a, b), expr_number(1), product) : product);
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, multiply);

  transform_set_raw(t, &unconstrain, x, triangle.raw);
  steps_within(&t->unconstrain, scope_with_condition(event, triangle.is_coordinate), LOOP_ANY_ORDER,
               unconstrain);
  t->log_jacobian = expr_sum(
      row, transform_if_free(t, matrix_at(t, x, a, a), triangle.log_jacobian, expr_number(0)));
}
