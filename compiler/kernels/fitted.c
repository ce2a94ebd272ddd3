/* Gives each summary of the fitted rows, such as mean(x), a place of its own in Data, so that a
 * prediction for new rows can keep its fitted value. */
#include "algebra/range.h"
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

typedef struct {
  const Frame *frame;
  bool reduces_rows;
  bool in_bounds;
} Survey;

static bool survey_node(Expr *e, void *context)
{
  Survey *survey = context;
  if (expr_is_binder(e) && e->op != OP_ARRAY && fitted_is_over_rows(survey->frame, e->index->hi))
    survey->reduces_rows = true;
  if (e->op == OP_REF && !range_in_bounds(e))
    survey->in_bounds = false;
  return true;
}

typedef struct {
  Plain *plain;
  bool guarded; /* parts of the expression may be skipped, with their indices out of range */
  ExprMap *kept;
} Keeper;

static bool find_guard(Expr *e, void *context)
{
  *(bool *)context |= e->op == OP_SELECT || e->op == OP_AND || e->op == OP_OR;
  return true;
}

static Expr *new_fitted(Plain *plain, Expr *e)
{
  each (old, plain->fitted)
    if (old->value == e)
      return old->ref;
  Axis *axes = NULL;
  Expr **indices = NULL;
  each (index, e->free) {
    arrput(axes, ((Axis){(*index)->lo, (*index)->hi, NULL}));
    arrput(indices, expr_index(*index));
  }
  const char *name = e->label ? format("fitted_%s", e->label) : "fitted";
  Variable *values = variable_new(name, STORE_DATA, e->whole ? TYPE_INT : TYPE_REAL, axes);
  Variable *count =
      axes ? variable_new(format("%s_count", name), STORE_DATA, TYPE_SIZE, NULL) : NULL;
  arrput(plain->fitted, ((Fitted){e, expr_ref(values, indices), count}));
  return arrlast(plain->fitted).ref;
}

static bool is_scalar(const Expr *e)
{
  if (e->op == OP_HELD || e->op == OP_RECORDED)
    return is_scalar(e->args[0]);
  return e->op < OP_ARRAY || e->op > OP_SOLVE_TRANSPOSED;
}

/* Takes the largest parts that depend on data alone, reduce the rows, and belong to no one row. */
static bool find_summary(Expr *e, void *context)
{
  Keeper *keeper = context;
  if (e->op == OP_INDEX)
    return false;
  if (e->varies || e->random || !is_scalar(e))
    return true;
  const Frame *frame = keeper->plain->frame;
  each (index, e->free)
    if (arrlen(expr_index(*index)->free) > 1 || fitted_is_over_rows(frame, (*index)->hi) ||
        (*index)->lo->varies || (*index)->hi->varies)
      return true;
  Survey survey = {frame, false, true};
  expr_walk(e, survey_node, &survey);
  if (survey.reduces_rows && (survey.in_bounds || !keeper->guarded)) {
    Expr *ref = new_fitted(keeper->plain, e);
    hmput(keeper->kept, e, ref);
  }
  return false;
}

Expr *fitted_keep(Plain *plain, const Statement *statement, Expr *e)
{
  Keeper keeper = {.plain = plain};
  expr_walk(e, find_guard, &keeper.guarded);
  each (level, statement->scope)
    keeper.guarded |= !level->index;
  expr_walk(e, find_summary, &keeper);
  return expr_replace_all(e, keeper.kept);
}

void fitted_compute(const Plain *plain, Step **steps)
{
  if (plain->fitted)
    steps_comment(steps,
                  "Summaries of the rows, which keep these values when new rows are predicted.");
  each (fitted, plain->fitted) {
    Scope scope = NULL;
    Expr *count = expr_number(1);
    each (index, fitted->value->free) {
      scope = scope_with_index(scope, *index);
      count = expr_mul(count, index_count(*index));
    }
    Step *body = NULL;
    steps_set(&body, fitted->ref, fitted->value);
    steps_within(steps, scope, LOOP_ANY_ORDER, body);
    if (fitted->count)
      steps_set(steps, expr_ref(fitted->count, NULL), count);
  }
}
