/* Sums and other binders, as loops over locals of their own. */
#include <math.h>

#include "lower/lowering.h"

typedef struct {
  Lowering *l;
  Index *index;
  bool varying;
  Step *steps;
} Expansion;

static Expr *new_local(Expansion *x, Step **steps, const char *name, Expr *value)
{
  Expr *local = expr_ref(variable_new(name, STORE_LOCAL, TYPE_REAL, NULL), NULL);
  steps_set(steps, local, value);
  if (x->varying)
    hmput(x->l->varying, local->variable, true);
  return local;
}

static Expr *combine(Op op, Expr *so_far, Expr *next)
{
  if (op == OP_PRODUCT)
    return expr_mul(so_far, next);
  if (op == OP_LOG_SUM_EXP)
    return expr_call2(FN_LOG_ADD, so_far, next);
  return expr_select(expr_call1(FN_IS_NAN, so_far), so_far,
                     expr_call2(op == OP_MINIMUM ? FN_MIN : FN_MAX, so_far, next));
}

static Expr *expand_fold(Expansion *x, Op op, const char *name, Expr *term)
{
  const double start = op == OP_SUM       ? 0
                       : op == OP_PRODUCT ? 1
                       : op == OP_MINIMUM ? INFINITY
                                          : -INFINITY;
  Expr *result = new_local(x, &x->steps, name, expr_number(start));
  Step *body = NULL;
  if (op == OP_SUM)
    steps_add(&body, result, term);
  else
    steps_set(&body, result, combine(op, result, term));
  steps_loop(&x->steps, x->index, op == OP_SUM ? LOOP_ANY_ORDER : LOOP_ASCENDING, body);
  return result;
}

typedef struct {
  Expr *each, *total, *shift; /* each weight is exp(term - shift) */
} Weights;

/* Takes out the largest term, so that exp cannot overflow; unless that is infinite. */
static Weights expand_weights(Expansion *x, Expr *term)
{
  Axis *axes = NULL;
  arrput(axes, ((Axis){.lo = x->index->lo, .hi = x->index->hi}));
  Variable *array = layout_scratch(x->l->layout, "weights", axes, x->varying);
  home_add(x->l, array, memory_field(x->l, array), x->varying);
  if (x->varying)
    hmput(x->l->varying, array, true);
  Weights weights = {.each = expr_ref(array, EXPRS(expr_index(x->index)))};

  Expr *largest = new_local(x, &x->steps, "largest", expr_number(-INFINITY));
  Step *first = NULL, *second = NULL;
  steps_set(&first, weights.each, term);
  steps_set(&first, largest, expr_call2(FN_MAX, largest, weights.each));
  steps_loop(&x->steps, x->index, LOOP_ASCENDING, first);

  Expr *finite = expr_less(expr_call1(FN_ABS, largest), expr_number(INFINITY));
  weights.shift = new_local(x, &x->steps, "shift", expr_select(finite, largest, expr_number(0)));
  weights.total = new_local(x, &x->steps, "total_weight", expr_number(0));
  steps_set(&second, weights.each, expr_call1(FN_EXP, expr_sub(weights.each, weights.shift)));
  steps_add(&second, weights.total, weights.each);
  steps_loop(&x->steps, x->index, LOOP_ANY_ORDER, second);
  return weights;
}

static Expr *expand_log_sum_exp(Expansion *x, Expr *e)
{
  if (!has_scratch(x->l, x->index))
    return expand_fold(x, OP_LOG_SUM_EXP, name_for(e), e->args[0]);
  const Weights weights = expand_weights(x, e->args[0]);
  return expr_add(weights.shift, expr_call1(FN_LOG, weights.total));
}

/* If no weight is positive the result is NaN, but in an update, whose result may be used as an
 * index at once: there it is the first index. */
static Expr *expand_pick(Expansion *x, Expr *e)
{
  Weights weights = {.total = expr_number(1)};
  Expr *uniform = new_local(x, &x->steps, "uniform", e->args[1]);
  if (has_scratch(x->l, x->index)) {
    weights = expand_weights(x, e->args[0]);
  } else {
    weights.shift = expand_fold(x, OP_LOG_SUM_EXP, "log_total", e->args[0]);
    weights.each = expr_call1(FN_EXP, expr_sub(e->args[0], weights.shift));
  }
  const bool updating = x->l->procedure->section == SECTION_UPDATES;
  Expr *left = new_local(x, &x->steps, "left", expr_mul(uniform, weights.total));
  Expr *picked = new_local(x, &x->steps, name_for(e), updating ? x->index->lo : expr_number(NAN));
  Step *body = NULL;
  Expr *weight = new_local(x, &body, "weight", weights.each), *zero = expr_number(0);
  Expr *reached = expr_and(expr_less_equal(zero, left), expr_less(zero, weight));
  steps_set(&body, picked, expr_select(reached, expr_index(x->index), picked));
  steps_set(&body, left, expr_sub(left, weight));
  steps_loop(&x->steps, x->index, LOOP_ASCENDING, body);
  return picked;
}

/* A sum of uniform elements times varying ones; or NULL. */
static Value *lower_dot(Lowering *l, const Expr *e)
{
  const Expr *term = e->args[0];
  Index *index = e->index;
  if (l->lanes == LANES_NONE || e->op != OP_SUM || term->op != OP_MUL || expr_arity(term) != 2 ||
      !is_integer(index->lo) || !is_integer(index->hi) || is_varying(l, index->lo))
    return NULL;
  const Run runs[] = {memory_run(l, term->args[0], index), memory_run(l, term->args[1], index)};
  if (!runs[0].start || !runs[1].start || runs[0].lanes == runs[1].lanes)
    return NULL;
  const Run *numbers = &runs[runs[0].lanes], *vectors = &runs[runs[1].lanes];
  const Whole count = whole_sum(lower_whole(l, index->hi), -1, lower_whole(l, index->lo));
  return value_call(IR_VECTOR, "bsm_dot",
                    VALUES(whole_value(whole_plus(count, 1)), numbers->start, numbers->step,
                           vectors->start, vectors->step));
}

Value *lower_binder(Lowering *l, Expr *e)
{
  Value *dot = lower_dot(l, e);
  if (dot)
    return dot;
  lower_certain_parts(l, e->args[0]);
  Expansion x = {.l = l, .index = e->index, .varying = is_varying(l, e)};
  Expr *result = e->op == OP_PICK          ? expand_pick(&x, e)
                 : e->op == OP_LOG_SUM_EXP ? expand_log_sum_exp(&x, e)
                                           : expand_fold(&x, e->op, name_for(e), e->args[0]);
  lower_steps(l, x.steps);
  return lower_expr(l, result);
}
