/* The filter has two forms. Scaled weights need no logarithm from one step to the next, but a value
 * whose weight underflows is lost. That is harmless only if every transition is likely enough to
 * bring the value back, so other chains are filtered in logarithms. */
#include "rewrite/chain.h"

#include <assert.h>

#include "algebra/derivative.h"
#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/merge.h"

/* With log transitions inside this, what underflows is less than exp(-200) of what is left. */
static const double tame_transition = 120;

typedef struct {
  const Finite *chain;
  Scope chains;        /* the loops but the last */
  Index *time, *later; /* that last one; and its part after the first element */
  Expr *transition;    /* the log weight of the step to `later` */
  Variable *own;       /* the log weight of each value, neighbours aside */
} Filter;

/* Where the steps between elements end: an axis from 1 to max(1, n) has those up to n. */
static Expr *last_of(const Index *time)
{
  for (int k = 0; k < 2 && expr_is_call(time->hi, FN_MAX); k++)
    if (time->hi->args[k] == time->lo)
      return time->hi->args[1 - k];
  return time->hi;
}

static Expr *has_elements(const Filter *f)
{
  return simplify(expr_less_equal(f->time->lo, f->time->hi));
}

/* A table has the chain's axes, and perhaps one for the value. That comes first where vectors run
 * along time, and last where each step needs the one before. */
typedef enum { VALUE_NONE, VALUE_FIRST, VALUE_LAST } Layout;

static Variable *table_of(const Finite *chain, Layout layout, const char *suffix,
                          const char *comment)
{
  Variable *table = companion_of(chain->elements.variable, suffix, comment);
  table->axes = NULL;
  each (axis, chain->elements.variable->axes)
    arrput(table->axes, *axis);
  const ptrdiff_t place = layout == VALUE_FIRST ? 0 : arrlen(table->axes);
  if (layout != VALUE_NONE)
    arrins(table->axes, place, ((Axis){chain->value->lo, chain->value->hi, NULL}));
  return table;
}

static Expr *cell(const Filter *f, Variable *table, Layout layout, Expr *time, Index *value)
{
  Expr **at = expr_list(f->chain->elements.ref->args, arrlenu(f->chain->elements.ref->args));
  arrlast(at) = time;
  const ptrdiff_t place = layout == VALUE_FIRST ? 0 : arrlen(at);
  if (layout != VALUE_NONE)
    arrins(at, place, expr_index(value));
  return simplify(expr_ref(table, at));
}

static Expr *element(const Filter *f, Variable *table, Expr *time)
{
  return cell(f, table, VALUE_NONE, time, NULL);
}

static Expr *weight(const Filter *f, Variable *table, Expr *time)
{
  return cell(f, table, VALUE_FIRST, time, f->chain->value);
}

static Expr *paths(const Filter *f, Variable *table, Expr *time, Index *value)
{
  return cell(f, table, VALUE_LAST, time, value);
}

/* Sets `target` for each value of one or two indices. */
static void fill(Step **steps, Index *outer, Index *inner, Expr *target, Expr *value)
{
  Scope scope = scope_with_index(NULL, outer);
  Step *set = NULL;
  steps_set(&set, target, value);
  steps_within(steps, inner ? scope_with_index(scope, inner) : scope, LOOP_ANY_ORDER, set);
}

static Filter filter_of(const Finite *chain, Expr *sharpness)
{
  Filter f = {chain, .time = arrlast(chain->elements.ref->args)->index};
  assert(f.time);
  each (level, chain->elements.scope)
    if (level->index != f.time)
      f.chains = scope_with_index(f.chains, level->index);
  f.later = index_new(f.time->name, simplify(expr_plus(f.time->lo, 1)), last_of(f.time));
  f.transition = simplify(
      expr_mul(sharpness, expr_substitute(chain->log_transition, f.time, expr_index(f.later))));
  f.own = table_of(chain, VALUE_FIRST, "weight", "the log weight of each value, neighbours aside");
  return f;
}

static void weigh(Step **steps, const Filter *f, Expr *sharpness)
{
  fill(steps, f->chain->value, f->time, weight(f, f->own, expr_index(f->time)),
       simplify(expr_mul(sharpness, f->chain->log_weight)));
}

static Expr *may_scale(const Filter *f)
{
  Scope all = scope_with_index(f->chains, f->later);
  all = scope_with_index(scope_with_index(all, f->chain->value), f->chain->previous);
  return all_over(all, expr_less(expr_call1(FN_ABS, f->transition), expr_number(tame_transition)));
}

static Variable *filter_in_logs(Step **steps, const Filter *f)
{
  Index *value = f->chain->value, *previous = f->chain->previous;
  Variable *filtered =
      table_of(f->chain, VALUE_LAST, "filtered", "the log weight of the paths to each value");
  Expr *first = f->time->lo, *t = expr_index(f->later);
  fill(steps, value, NULL, paths(f, filtered, first, value), weight(f, f->own, first));
  Expr *path = expr_add(paths(f, filtered, expr_plus(t, -1), previous), f->transition);
  Step *advance = NULL;
  fill(&advance, value, NULL, paths(f, filtered, t, value),
       simplify(expr_add(weight(f, f->own, t), expr_reduce(OP_LOG_SUM_EXP, previous, path))));
  steps_loop(steps, f->later, LOOP_ASCENDING, advance);
  return filtered;
}

typedef struct {
  Variable *shares;
  Expr *log_total;
} Scaled;

/* The total is the same whatever is divided out on the way, so no gradient flows through that. */
static Scaled filter_scaled(Step **steps, const Filter *f)
{
  const Finite *chain = f->chain;
  Index *value = chain->value, *previous = chain->previous;
  Variable *peak = table_of(chain, VALUE_NONE, "peak", "the greatest log weight of each element");
  Variable *fit = table_of(chain, VALUE_FIRST, "fit", "each weight over the greatest");
  Variable *scale = table_of(chain, VALUE_NONE, "scale", "makes the shares before it sum to 1");
  Variable *shares = table_of(chain, VALUE_LAST, "shares",
                              "in proportion to the weight of the paths to each value");
  Expr *any = expr_index(f->time), *first = f->time->lo, *t = expr_index(f->later);
  Expr *greatest = expr_reduce(OP_MAXIMUM, value, weight(f, f->own, any));
  fill(steps, f->time, NULL, element(f, peak, any), derivative_shift(greatest));
  fill(steps, value, f->time, weight(f, fit, any),
       expr_call1(FN_EXP, expr_sub(weight(f, f->own, any), element(f, peak, any))));
  fill(steps, value, NULL, paths(f, shares, first, value), weight(f, fit, first));

  Expr *before = paths(f, shares, expr_plus(t, -1), previous);
  Expr *arriving =
      expr_sum(previous, expr_mul(before, simplify(expr_call1(FN_EXP, f->transition))));
  Step *advance = NULL;
  steps_set(&advance, element(f, scale, t),
            expr_make(OP_HELD, EXPRS(expr_power(expr_sum(previous, before), -1))));
  fill(&advance, value, NULL, paths(f, shares, t, value),
       expr_mul(expr_mul(weight(f, fit, t), arriving), element(f, scale, t)));
  steps_loop(steps, f->later, LOOP_ASCENDING, advance);

  Expr *left = expr_call1(FN_LOG, expr_sum(value, paths(f, shares, f->time->hi, value)));
  Expr *divided_out = expr_sub(expr_sum(f->time, element(f, peak, any)),
                               expr_sum(f->later, expr_call1(FN_LOG, element(f, scale, t))));
  return (Scaled){shares, expr_add(divided_out, left)};
}

static void for_chains(Step **steps, const Filter *f, Expr *wanted, Step *body)
{
  steps_within(steps, scope_with_condition(f->chains, expr_and(has_elements(f), wanted)),
               LOOP_ASCENDING, body);
}

ChainTotal chain_total(const Joint *joint, const Finite *chain)
{
  Expr *one = expr_number(1);
  const Filter f = filter_of(chain, one);
  ChainTotal total = {
      .table = table_of(chain, VALUE_NONE, "total", "the log weight of all paths of each chain")};
  assert(total.table->axes);
  (void)arrpop(total.table->axes);
  Expr **at = expr_list(chain->elements.ref->args, arrlenu(chain->elements.ref->args) - 1);
  Expr *own_total = expr_ref(total.table, at);
  Expr *count = rows_represented(
      joint, &(Factor){f.chains, expr_add(chain->log_weight, chain->log_transition),
                       .statement = joint_priors(joint, chain->elements.variable)[0]});
  Expr *wanted = expr_less(expr_number(0), count);

  Step *body = NULL, *scaled = NULL, *in_logs = NULL;
  Expr *tame = joint->masked ? expr_number(0) : steps_let(&total.steps, "tame", may_scale(&f));
  weigh(&body, &f, one);
  Expr *scaled_total = filter_scaled(&scaled, &f).log_total;
  steps_set(&scaled, own_total, scaled_total);
  Expr *last = paths(&f, filter_in_logs(&in_logs, &f), f.time->hi, chain->value);
  steps_set(&in_logs, own_total, simplify(expr_reduce(OP_LOG_SUM_EXP, chain->value, last)));
  steps_if(&body, tame, scaled, in_logs);
  for_chains(&total.steps, &f, wanted, body);
  total.factor = (Factor){scope_with_condition(f.chains, expr_and(has_elements(&f), wanted)),
                          .value = expr_mul(count, own_total)};
  return total;
}

/* Each element is drawn given the one after it. */
static void draw_backward(Step **steps, const Filter *f, Variable *filtered, Expr *sharpness)
{
  const Finite *chain = f->chain;
  Variable *variable = chain->elements.variable;
  Index *earlier = index_new(f->time->name, f->time->lo, simplify(expr_plus(last_of(f->time), -1)));
  Expr *t = expr_index(earlier), *next = expr_plus(t, 1);
  finite_pick(steps, element(f, variable, f->time->hi), chain->value,
              paths(f, filtered, f->time->hi, chain->value));
  Expr *onward = expr_substitute(expr_substitute(chain->log_transition, f->time, next),
                                 chain->value, element(f, variable, next));
  Step *back = NULL;
  finite_pick(
      &back, element(f, variable, t), chain->previous,
      normal_add(paths(f, filtered, t, chain->previous), simplify(expr_mul(sharpness, onward))));
  steps_loop(steps, earlier, LOOP_DESCENDING, back);
}

void chain_draw(Step **steps, const Finite *chain, Expr *sharpness)
{
  const Filter f = filter_of(chain, sharpness);
  Step *body = NULL, *scaled = NULL, *in_logs = NULL;
  Expr *tame = expr_is(sharpness, 1) ? steps_let(steps, "tame", may_scale(&f)) : expr_number(0);
  weigh(&body, &f, sharpness);
  Variable *shares = filter_scaled(&scaled, &f).shares, *filtered = filter_in_logs(&in_logs, &f);
  Expr *any = expr_index(f.time);
  fill(&scaled, chain->value, f.time, paths(&f, filtered, any, chain->value),
       expr_call1(FN_LOG, paths(&f, shares, any, chain->value)));
  steps_if(&body, tame, scaled, in_logs);
  draw_backward(&body, &f, filtered, sharpness);
  for_chains(steps, &f, expr_number(1), body);
}
