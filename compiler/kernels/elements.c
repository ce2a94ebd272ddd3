/* Checks on the elements of arrays: that they are in range, and defined just once. */
#include "algebra/range.h"
#include "kernels/checks.h"

/* The end of an axis, from its field if it has one: it may be a costly maximum. */
static Expr *kept_end(const Plain *plain, Expr *end)
{
  Variable *size = end->op == OP_NUMBER ? NULL : prepare_size(plain, end);
  return size ? expr_ref(size, NULL) : end;
}

/* What is left to check of an index being on its axis, once all that can be is proved. */
static Expr *on_axis(const Plain *plain, Expr *index, const Axis *axis)
{
  Expr *lo = reach_end(index, false), *hi = reach_end(index, true);
  Expr *holds = expr_number(1);
  if (!range_at_most(axis->lo, lo))
    holds = expr_less_equal(kept_end(plain, axis->lo), lo);
  if (!range_at_most(hi, axis->hi))
    holds = expr_and(holds, expr_less_equal(hi, kept_end(plain, axis->hi)));
  return holds;
}

/* Whether an index that is off its axis is likelier a missing statement than a wrong datum. */
static bool blames_model(const Use *use)
{
  if (!use->variable || use->variable->role == ROLE_INPUT || arrlen(use->indices) != 1)
    return false;
  each (variable, expr_variables(use->indices[0]))
    if (variable_rank(*variable) > 0)
      return false;
  return true;
}

static void check_on_axis(Checks *checks, const Plain *plain, const Use *use, const Reach *reach,
                          int k, bool certain)
{
  Expr *index = reach->indices[k];
  Expr *lo = kept_end(plain, use->axes[k].lo), *hi = kept_end(plain, use->axes[k].hi);
  const char *name = use->variable ? format("'%s'", use->variable->name) : "this array";
  const char *which = arrlen(use->indices) > 1 ? format("index %d", k + 1) : "the index";
  Condition condition = {reach->scope, on_axis(plain, index, &use->axes[k]), use->span, NULL, NULL};
  if (index->varies) {
    condition.message =
        format("%s of %s could be anything from {} to {}, but must be in {}..{}", which, name);
    condition.shown = EXPRS(reach_end(index, false), reach_end(index, true), lo, hi);
  } else {
    condition.message =
        format("%s of %s %s {}, but must be in {}..{}", which, name, certain ? "is" : "could be");
    condition.shown = EXPRS(index, lo, hi);
  }
  if (certain && blames_model(use)) {
    condition.message = format("%s[{}] is used but never defined: its index must be in {}..{}",
                               use->variable->name);
  }
  checks_add(checks, condition);
}

void elements_check_range(Checks *checks, const Plain *plain, const Use *use)
{
  const Reach reach = reach_of(checks->frame, use->scope, use->indices);
  for (int k = 0; k < arrlen(use->indices); k++) {
    Expr *index = reach.indices[k];
    const bool bare = index->op == OP_REF && index->variable->storage != STORE_DATA;
    const bool exact = !reach.guards && (!index->varies || bare);
    if (exact) {
      check_on_axis(checks, plain, use, &reach, k, !index->varies);
      continue;
    }
    /* Bounds are quick but may be too wide: where they fail, try each value of the unknowns. */
    Expr *roughly = on_axis(plain, index, &use->axes[k]);
    if (expr_is(roughly, 1))
      continue;
    Reach doubtful = reach;
    doubtful.scope = scope_with_condition(reach.scope, expr_not(roughly));
    doubtful = reach_enumerated(doubtful);
    check_on_axis(checks, plain, use, &doubtful, k, false);
  }
}

/* The elements that a use could read, with no unknown left in their indices. */
static Reach elements_read(const Frame *frame, const Use *use)
{
  return reach_on_axes(reach_enumerated(reach_of(frame, use->scope, use->indices)),
                       use->variable->axes);
}

static Expr *is_zero(Expr *e)
{
  return expr_equal(e, expr_number(0));
}

void elements_check_defined(Checks *checks, const Use *use, Variable *defined)
{
  const Reach reach = elements_read(checks->frame, use);
  checks_add(checks,
             (Condition){reach.scope, expr_not(is_zero(expr_ref(defined, reach.indices))),
                         use->span,
                         format("%s is used but never defined", checks_element(use->variable)),
                         reach.indices});
}

void elements_mark(Checks *checks, const Variable *variable, StatementKind kind, Variable *defined)
{
  each (each_statement, variable->declaration->statements) {
    const Statement *statement = *each_statement;
    if (statement->kind != kind)
      continue;
    checks_turn_to(checks, statement);
    Scope scope = frame_element_scope(statement);
    Expr *mark = expr_ref(defined, statement->target->args);
    Expr **shown = expr_list(mark->args, arrlenu(mark->args));
    arrput(shown, mark);
    const char *message = format(
        "%s is %s more than once: line {} has done so already", checks_element(variable),
        kind == STATEMENT_SAMPLE && variable->declaration->observed ? "observed" : "defined");
    Step *body = NULL;
    checks_fail_unless(&body, checks,
                       (Condition){scope, is_zero(mark), statement->span, message, shown}, NULL);
    steps_set(&body, mark, expr_number(statement->span.line));
    checks_put(checks, scope, body);
  }
  checks_section(checks, format("Every element of %s is now marked.", variable->name));
}
