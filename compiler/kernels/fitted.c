/* Gives each summary of the fitted rows, such as mean(x), a place of its own, so that a prediction
 * for new rows can keep its fitted value. So too for a summary over labels, which new ones would
 * change. One that depends on data alone is in Data. One that reads unknowns or imputed data
 * differs from draw to draw, and is in State. */
#include "algebra/reads.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "kernels/parts.h"

bool fitted_is_over_rows(const Frame *frame, Expr *end)
{
  each (slot, frame->slots) {
    const Variable *variable = slot->variable;
    if (!variable->declaration->observed || variable_rank(variable) == 0)
      continue;
    Expr *rows = variable->axes[0].hi;
    if (rows == end || (rows->op == OP_REF && expr_mentions(end, rows->variable)))
      return true;
  }
  return false;
}

static bool counts_labels(const Expr *end)
{
  const Declaration *declaration = end->op == OP_REF ? end->variable->declaration : NULL;
  return declaration && declaration->kind == INPUT_LABEL_SET;
}

/* Whether this end of a range counts things of which new data may bring others. */
static bool may_grow(const Frame *frame, Expr *end)
{
  return counts_labels(end) || fitted_is_over_rows(frame, end);
}

static bool is_reduction(const Frame *frame, const Expr *e)
{
  return expr_is_binder(e) && e->op != OP_ARRAY && !e->random && may_grow(frame, e->index->hi);
}

static bool belongs_to_no_row(const Frame *frame, const Expr *e)
{
  each (index, e->free)
    if (arrlen(expr_index(*index)->free) > 1 || fitted_is_over_rows(frame, (*index)->hi) ||
        (*index)->lo->varies || (*index)->hi->varies)
      return false;
  return true;
}

/* ---- Places ---- */

static const Fitted *find_place(const Plain *plain, Expr *e)
{
  each (old, plain->fitted)
    if (old->value == e || (!e->free && !old->count && simplify(old->value) == simplify(e)))
      return old;
  return NULL;
}

static Expr *place_of(Plain *plain, Expr *e)
{
  const Fitted *old = find_place(plain, e);
  if (old)
    return old->ref;
  Axis *axes = NULL;
  Expr **indices = NULL;
  each (index, e->free) {
    arrput(axes, ((Axis){(*index)->lo, (*index)->hi, NULL}));
    arrput(indices, expr_index(*index));
  }
  const char *name = e->op == OP_REF ? format("fitted_%s", e->variable->name)
                     : e->label      ? format("fitted_%s", e->label)
                                     : "fitted";
  Variable *values = variable_new(name, e->varies ? STORE_STATE : STORE_DATA,
                                  e->whole ? TYPE_INT : TYPE_REAL, axes);
  Variable *count =
      axes ? variable_new(format("%s_count", name), STORE_DATA, TYPE_SIZE, NULL) : NULL;
  arrput(plain->fitted, ((Fitted){e, expr_ref(values, indices), count}));
  if (e->varies && !plain->use_fitted) {
    plain->use_fitted = variable_new("use_fitted", STORE_STATE, TYPE_BOOL, NULL);
    plain->use_fitted->comment = "1 once the summaries of the fitted rows have been copied here";
  }
  return arrlast(plain->fitted).ref;
}

/* The reduction's fitted value where that applies, and else itself. */
static Expr *stand_in(Plain *plain, Expr *e)
{
  Expr *place = place_of(plain, e), *end = e->index->hi;
  Expr *applies = fitted_is_over_rows(plain->frame, end) ? expr_number(1)
                                                         : expr_less(place_of(plain, end), end);
  if (e->varies) {
    applies = expr_and(expr_ref(plain->use_fitted, NULL), applies);
    each (index, e->free)
      if ((*index)->hi->op != OP_NUMBER && !(*index)->hi->free)
        applies =
            expr_and(applies, expr_less_equal(expr_index(*index), place_of(plain, (*index)->hi)));
  }
  return expr_select(applies, place, e);
}

/* ---- Finding the summaries ---- */

typedef struct {
  Plain *plain;
  const Statement *statement;
  ExprMap *done[2]; /* outside a summary, and inside one */
} Keeper;

static bool reads_predictions(Expr *e)
{
  each (read, expr_variables(e))
    if ((*read)->declaration && (*read)->declaration->statements &&
        (*read)->declaration->statements[0]->prediction)
      return true;
  return false;
}

/* A summary of data over rows is always kept. Any other is kept if the fit rests on it, so that a
 * report may still sum up what is predicted. A vector that spans the rows has its own totals. */
static bool is_kept(const Keeper *keeper, Expr *e)
{
  const Frame *frame = keeper->plain->frame;
  const Statement *statement = keeper->statement;
  if (!is_reduction(frame, e) || !belongs_to_no_row(frame, e))
    return false;
  if (!e->varies && fitted_is_over_rows(frame, e->index->hi))
    return true;
  if (e->index->hi->op == OP_NUMBER ||
      (statement->event && statement->event[0]->hi == e->index->hi))
    return false;
  const bool fits = statement->kind == STATEMENT_SAMPLE && !statement->prediction;
  return (fits && !reads_predictions(e)) || find_place(keeper->plain, e);
}

/* A reduction that depends on a row only through its group, as in sum(x[j] ... if g[j] == g[i]). */
typedef struct {
  Expr *general; /* for any group; the reduction itself if it has no such form */
  Index *group;
  Expr *member; /* g[i] */
} Grouped;

static bool find_member(Expr *e, void *context)
{
  Grouped *grouped = context;
  if (grouped->member || !expr_has_index(e, grouped->general->free[0]))
    return false;
  const Variable *read = e->op == OP_REF && !e->varies && arrlen(e->free) == 1 ? e->variable : NULL;
  if (read && e->whole && read->lower && read->upper && expr_is(read->lower, 1) &&
      read->upper->op == OP_REF)
    grouped->member = e;
  return true;
}

static Grouped by_group(const Frame *frame, Expr *e)
{
  Grouped grouped = {.general = e};
  if (is_reduction(frame, e) && arrlen(e->free) == 1 && !belongs_to_no_row(frame, e))
    expr_walk(e, find_member, &grouped);
  if (grouped.member) {
    grouped.group = index_new("group", expr_number(1), grouped.member->variable->upper);
    grouped.general = expr_replace(e, grouped.member, expr_index(grouped.group));
  }
  return grouped;
}

/* Whether an expression has reductions that are kept, and others that follow the new rows. */
typedef struct {
  const Keeper *keeper;
  bool kept, following;
} Reductions;

static bool note_reduction(Expr *e, void *context)
{
  Reductions *found = context;
  const Frame *frame = found->keeper->plain->frame;
  const bool kept = is_kept(found->keeper, by_group(frame, e).general);
  found->kept |= kept;
  found->following |= !kept && is_reduction(frame, e);
  return !kept;
}

static Reductions reductions_in(const Keeper *keeper, Expr *e)
{
  Reductions found = {.keeper = keeper};
  expr_walk(e, note_reduction, &found);
  return found;
}

/* Whether `count` is the number of terms in `total`, as for a mean, or one fewer, as for an sd. */
static bool counts_terms(const Expr *count, const Expr *total)
{
  if (count->op == OP_ADD)
    return expr_arity(count) == 2 && expr_is(count->args[1], -1) &&
           counts_terms(count->args[0], total);
  if (count->op == OP_SUM)
    return total->op == OP_SUM && count->index == total->index &&
           counts_terms(count->args[0], total->args[0]);
  if (total->op != OP_SELECT || expr_is(count, 1))
    return expr_is(count, 1);
  return count == total->args[0] || (count->op == OP_SELECT && count->args[0] == total->args[0] &&
                                     counts_terms(count->args[1], total->args[1]));
}

static Expr *keeping(Keeper *keeper, Expr *e, bool inside);

/* A count of the new rows, whose conditions may still read summaries of the fitted ones. */
static Expr *recounting(Keeper *keeper, Expr *count)
{
  if (count->op != OP_ADD && count->op != OP_SUM && count->op != OP_SELECT)
    return keeping(keeper, count, false);
  Expr **args = NULL;
  each (arg, count->args) {
    Expr *changed = recounting(keeper, *arg);
    arrput(args, changed);
  }
  return expr_remake(count, args);
}

/* Only the reductions are kept, and the counts that they are divided by: any other input beside
 * them may be given anew. A total that follows the new rows takes its count from them too. */
static Expr *keeping(Keeper *keeper, Expr *e, bool inside)
{
  const Frame *frame = keeper->plain->frame;
  if (e->op == OP_REF && inside && e->variable->type == TYPE_SIZE && may_grow(frame, e))
    return place_of(keeper->plain, e);
  const Grouped grouped = by_group(frame, e);
  if (is_kept(keeper, grouped.general)) {
    Expr *kept = stand_in(keeper->plain, grouped.general);
    return grouped.member ? expr_substitute(kept, grouped.group, grouped.member) : kept;
  }
  Expr *result = hmget(keeper->done[inside], e);
  if (result)
    return result;
  const Reductions found = reductions_in(keeper, e);
  const bool arithmetic = e->op != OP_REF && !expr_is_binder(e);
  if (!(inside && arithmetic && e->args) && !found.kept)
    return e;
  const bool summary = arithmetic && !e->random && !found.following && belongs_to_no_row(frame, e);
  const bool recounts = e->op == OP_DIV && counts_terms(e->args[1], e->args[0]) &&
                        reductions_in(keeper, e->args[0]).following;
  Expr **args = NULL;
  each (arg, e->args) {
    Expr *changed = recounts && args ? recounting(keeper, *arg) : keeping(keeper, *arg, summary);
    arrput(args, changed);
  }
  result = expr_remake(e, args);
  hmput(keeper->done[inside], e, result);
  return result;
}

Expr *fitted_keep(Plain *plain, const Statement *statement, Expr *e)
{
  return keeping(&(Keeper){.plain = plain, .statement = statement}, e, false);
}

/* ---- Computing them ---- */

static Scope scope_of(const Fitted *fitted)
{
  Scope scope = NULL;
  each (index, fitted->value->free)
    scope = scope_with_index(scope, *index);
  return scope;
}

/* It has left the guards that kept its reads in range. */
static void compute(Step **steps, const Fitted *fitted)
{
  Step *body = NULL;
  steps_set(&body, fitted->ref, reads_checked(fitted->value));
  steps_within(steps, scope_of(fitted), LOOP_ANY_ORDER, body);
}

void fitted_compute(const Plain *plain, Step **steps)
{
  if (plain->fitted)
    steps_comment(steps,
                  "Summaries of the rows, which keep these values when new rows are predicted.");
  each (fitted, plain->fitted) {
    if (!fitted->value->varies)
      compute(steps, fitted);
    Expr *count = expr_number(1);
    each (index, fitted->value->free)
      count = expr_mul(count, index_count(*index));
    if (fitted->count)
      steps_set(steps, expr_ref(fitted->count, NULL), count);
  }
}

static bool is_computed_in_state(const Slot *slot)
{
  return slot->variable->role == ROLE_NAMED && slot->variable->declaration->stored &&
         (slot->replayed || slot->value == slot->variable);
}

static bool reads_stored(const Plain *plain)
{
  each (fitted, plain->fitted)
    each (slot, plain->frame->slots)
      if (is_computed_in_state(slot) && expr_mentions(fitted->value, slot->value))
        return true;
  return false;
}

bool fitted_reads(const Plain *plain, const Slot *slot)
{
  each (fitted, plain->fitted)
    if (expr_mentions(fitted->value, slot->value))
      return true;
  return reads_stored(plain);
}

static void refresh_stored(Step **steps, const Statement *statement, void *context)
{
  const Frame *frame = context;
  if (statement->kind != STATEMENT_DEFINE || statement->prediction)
    return;
  const Slot *slot = frame_slot(frame, statement->target->variable);
  if (is_computed_in_state(slot))
    steps_set(steps, expr_ref(slot->value, statement->target->args),
              frame_imputing(frame, statement->value));
}

Procedure *fitted_summarise_write(const Plain *plain)
{
  const Frame *frame = plain->frame;
  if (!plain->use_fitted)
    return NULL;
  Procedure *procedure = frame_procedure(frame, SECTION_PLAIN, "summarise",
                                         "The summaries of the rows in one draw, which keep these "
                                         "values when new rows are predicted.");
  each (group, reads_stored(plain) ? frame->model->schedule : NULL)
    frame_run_group(&procedure->steps, frame, group, refresh_stored, (void *)frame);
  each (fitted, plain->fitted)
    if (fitted->value->varies)
      compute(&procedure->steps, fitted);
  procedure->cold = true;
  return procedure;
}
