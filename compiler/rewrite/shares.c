/* Statistics stand for any rows by an identity, so those of all the rows may replace a rank's own.
 * A partial joint is linear in the rows instead: prior + ranks * own rows has the right mean. */
#include "rewrite/shares.h"

#include <math.h>
#include <string.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/remove.h"
#include "rewrite/rows.h"
#include "rewrite/statistics.h"

static const char *refusal_of(const Joint *joint, const Variable *variable, const char *reason)
{
  return rows_refusal(joint->frame->model, variable->span,
                      format("'%s' %s", variable->name, reason));
}

static const char *sum_out_rows(Joint *joint, const Variable *count)
{
  Variable **unknowns = joint->unknowns;
  Removal *removals = NULL;
  for (ptrdiff_t k = arrlen(unknowns) - 1; k >= 0; k--)
    if (variable_is_by_row(unknowns[k], count) &&
        (unknowns[k]->type == TYPE_REAL || !joint_sum_out_one(joint, unknowns[k], &removals)))
      return refusal_of(joint, unknowns[k], "is an unknown of each row that cannot be summed out");
  return NULL;
}

static bool loops_over_rows(Scope scope, const Variable *count)
{
  each (index, scope_indices(scope))
    if (expr_mentions((*index)->hi, count))
      return true;
  return false;
}

/* ---- Statistics of all the rows ---- */

typedef struct {
  Variable *count;
  Step *steps;
  ExprMap *totals;
} Totals;

/* Reads a table, which loading fills with `sum` and then adds up over the ranks. */
static Expr *total_of(Totals *totals, Expr *sum)
{
  Axis *axes = NULL;
  Expr **at = NULL, **first = NULL, *size = expr_number(1);
  Scope scope = NULL;
  each (index, sum->free) {
    arrput(axes, ((Axis){(*index)->lo, (*index)->hi, NULL}));
    arrput(at, expr_index(*index));
    arrput(first, (*index)->lo);
    scope = scope_with_index(scope, *index);
    size = expr_mul(size, index_count(*index));
  }
  if (!axes) {
    arrput(axes, ((Axis){expr_number(0), expr_number(0), NULL}));
    at = first = EXPRS(expr_number(0));
  }
  Variable *table = variable_new("total", STORE_DATA, TYPE_REAL, axes);
  table->comment = "a sum over the rows of all ranks";
  table->lower = expr_number(range_of(sum).lo >= 0 ? 0 : -INFINITY);
  Step *entry = NULL;
  steps_set(&entry, expr_ref(table, at), sum);
  steps_within(&totals->steps, scope, LOOP_ANY_ORDER, entry);
  steps_call(&totals->steps, NULL, "bsm_add_shares",
             EXPRS(expr_make(OP_ADDRESS, EXPRS(expr_ref(table, first))), simplify(size)));
  return expr_ref(table, at);
}

static bool is_statistic(const Totals *totals, Expr *e)
{
  if (e->op == OP_REF)
    return e->variable == totals->count;
  if (e->op != OP_SUM || e->varies || !expr_mentions(e->index->hi, totals->count))
    return false;
  each (index, e->free)
    if (arrlen(expr_index(*index)->free) > 1 || index_is_by_row(*index, totals->count))
      return false;
  return !e->free || reads_safely(e);
}

static bool find_statistics(Expr *e, void *context)
{
  Totals *totals = context;
  if (!is_statistic(totals, e))
    return !expr_is_binder(e) || !index_is_by_row(e->index, totals->count);
  if (hmgeti(totals->totals, e) < 0) {
    Expr *total = total_of(totals, e);
    hmput(totals->totals, e, total);
  }
  return false;
}

static bool reads_rows(const Factor *factor, const Variable *count)
{
  each (level, factor->scope)
    if (level->index ? index_is_by_row(level->index, count)
                     : expr_reads_rows(level->condition, count))
      return true;
  return expr_reads_rows(factor->value, count);
}

/* False if the factor needs more of the rows than sums of data. */
static bool add_totalled(Factor **factors, Totals *totals, Factor factor)
{
  if (loops_over_rows(factor.scope, totals->count)) {
    if (factor.value->varies || factor.constraint)
      return false;
    factor.value = sum_over(factor.scope, factor.value);
    factor.scope = NULL;
  }
  expr_walk(factor.value, find_statistics, totals);
  factor.value = simplify(expr_replace_all(factor.value, totals->totals));
  factors_add(factors, factor);
  return !reads_rows(&factor, totals->count);
}

static bool calls(const Step *step, const char *symbol)
{
  return step->kind == STEP_CALL && strcmp(step->text, symbol) == 0;
}

/* For each sum of squares that the loading steps compress, from `start` on. */
static void merge_squares(Step **steps, const Step *loading, ptrdiff_t start)
{
  Expr **layout = NULL;
  for (const Step *step = loading + start; step < loading + arrlen(loading); step++)
    if (calls(step, "bsm_squares_new"))
      layout = step->args;
    else if (layout && calls(step, "bsm_squares_finish"))
      steps_call(steps, NULL, "bsm_merge_shares",
                 EXPRS(layout[0], layout[1], layout[2], layout[3], step->args[1], step->args[2]));
}

/* ---- A partial joint ---- */

static const char *add_partial(Joint *joint, const Factor *factors, Procedure *loading)
{
  each (unknown, joint->unknowns)
    if ((*unknown)->type != TYPE_REAL)
      return refusal_of(joint, *unknown, "is a discrete unknown, which ties the rows together");
  Variable *ranks = variable_new("ranks", STORE_DATA, TYPE_REAL, NULL);
  ranks->comment = "how many share the rows; the log density is the mean of theirs";
  ranks->lower = expr_number(1);
  steps_call(&loading->steps, expr_ref(ranks, NULL), "bsm_count_shares", NULL);
  each (old, factors) {
    Factor factor = *old;
    if (!factor.constraint)
      factor.value = normal_mul(expr_ref(ranks, NULL), factor.value);
    arrput(joint->factors, factor);
  }
  joint->partial = true;
  return NULL;
}

const char *joint_share(Joint *joint, Variable *count)
{
  const char *refusal = sum_out_rows(joint, count);
  if (refusal)
    return refusal;
  Joint rows = *joint, others = *joint;
  rows.factors = others.factors = NULL;
  each (factor, joint->factors)
    if (loops_over_rows(factor->scope, count))
      arrput(rows.factors, *factor);
    else if (!reads_rows(factor, count))
      arrput(others.factors, *factor);
    else
      return rows_refusal(joint->frame->model, factor->statement->span,
                          "this density is not a sum over the rows");

  *joint = joint_with_statistics(&others);
  Procedure *loading = joint_loading(joint);
  const ptrdiff_t start = arrlen(loading->steps);
  rows = joint_with_statistics(&rows);
  Totals totals = {.count = count};
  Factor *totalled = NULL;
  each (factor, rows.factors)
    if (!add_totalled(&totalled, &totals, *factor))
      return add_partial(joint, rows.factors, loading);
  merge_squares(&totals.steps, loading->steps, start);
  steps_append(&loading->steps, totals.steps);
  each (factor, totalled)
    arrput(joint->factors, *factor);
  return NULL;
}
