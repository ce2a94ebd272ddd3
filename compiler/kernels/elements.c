/* Checks on the elements of arrays: in range, defined once, and set before they are read. */
#include "algebra/range.h"
#include "algebra/simplify.h"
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
  if (use->variable && use->variable->role != ROLE_INPUT && arrlen(use->indices) == 1 && certain) {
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
    if (!index->whole && !index->varies)
      checks_add(checks,
                 (Condition){reach.scope, expr_equal(index, expr_call1(FN_FLOOR, index)), use->span,
                             "an index must be a whole number, but this is {}", EXPRS(index)});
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

/* The indices of a vector or matrix that is drawn whole, as a scope. */
static Scope event_scope(const Statement *statement)
{
  Scope scope = NULL;
  each (index, statement->event)
    scope = scope_with_index(scope, *index);
  return scope;
}

void elements_mark(Checks *checks, const Variable *variable, StatementKind kind, Variable *defined)
{
  each (each_statement, variable->declaration->statements) {
    const Statement *statement = *each_statement;
    if (statement->kind != kind)
      continue;
    checks_turn_to(checks, statement);
    Scope scope = scope_join(statement->scope, event_scope(statement));
    Expr *mark = expr_ref(defined, statement->target->args);
    Expr **shown = expr_list(mark->args, arrlenu(mark->args));
    arrput(shown, mark);
    const char *message =
        format("%s is %s more than once: line {} has done so already", checks_element(variable),
               variable->role == ROLE_INPUT ? "observed" : "defined");
    Step *body = NULL;
    checks_fail_unless(&body, checks,
                       (Condition){scope, is_zero(mark), statement->span, message, shown}, NULL);
    steps_set(&body, mark, expr_number(statement->span.line));
    checks_put(checks, scope, body);
  }
  checks_section(checks, format("Every element of %s is now marked.", variable->name));
}

static bool is_descending(const Group *group, const Index *index)
{
  each (descending, group->descending)
    if (*descending == index)
      return true;
  return false;
}

/* Whether whatever `writer` sets of the element is set before `reader` reads it. It is so if they
 * are level in the outer shared loops and the reader is ahead in the next, or later in the group.
 */
static bool is_written_first(const Group *group, Statement **writer, Statement **reader,
                             const Use *use)
{
  Expr **written = (*writer)->target->args;
  for (int depth = 0; depth < group->shared; depth++) {
    Index *index = (*writer)->scope[depth].index;
    bool level = !index;
    for (int k = 0; index && k < arrlen(written); k++) {
      if (simplify(expr_sub(written[k], expr_index(index)))->op != OP_NUMBER)
        continue;
      if (is_descending(group, index) ? range_at_most(expr_plus(written[k], 1), use->indices[k])
                                      : range_at_most(expr_plus(use->indices[k], 1), written[k]))
        return true;
      level |= simplify(written[k]) == simplify(use->indices[k]);
    }
    if (!level)
      return false;
  }
  return writer < reader;
}

static bool is_in_order(const Group *group, Statement **reader, const Use *use)
{
  each (writer, group->statements)
    if ((*writer)->target && (*writer)->target->variable == use->variable &&
        !is_written_first(group, writer, reader, use))
      return false;
  return true;
}

typedef struct {
  const Variable *key;
  Variable *value; /* 1 for each element that the group has yet to set */
} Pending;

typedef struct {
  Checks *checks;
  const Group *group;
  Pending *pending;
} Rehearsal;

static bool is_left_side(const Statement *statement, const Use *use)
{
  return use->variable == statement->target->variable && use->may_be_missing;
}

/* The uses of a statement whose order cannot be proved. */
static const Use **doubtful_uses(const Group *group, const Statement *statement)
{
  const Use **uses = NULL;
  each (reader, group->statements)
    each (use, (*reader)->uses)
      if (*reader == statement && use->variable && !is_left_side(statement, use) &&
          use->variable->role != ROLE_INPUT && !is_in_order(group, reader, use))
        arrput(uses, use);
  return uses;
}

static void set_pending(Step **steps, Rehearsal *rehearsal, const Statement *statement,
                        double value)
{
  Variable *pending = hmget(rehearsal->pending, statement->target->variable);
  if (!pending)
    return;
  Step *body = NULL;
  steps_set(&body, expr_ref(pending, statement->target->args), expr_number(value));
  steps_within(steps, event_scope(statement), LOOP_ASCENDING, body);
}

static void rehearse(Step **steps, const Statement *statement, void *context)
{
  Rehearsal *rehearsal = context;
  each (each_use, doubtful_uses(rehearsal->group, statement)) {
    Use use = **each_use;
    Scope whole = use.scope;
    use.scope = NULL;
    for (ptrdiff_t k = arrlen(statement->scope); k < arrlen(whole); k++)
      use.scope = whole[k].index ? scope_with_index(use.scope, whole[k].index)
                                 : scope_with_condition(use.scope, whole[k].condition);
    const Reach reach = elements_read(rehearsal->checks->frame, &use);
    Expr *pending = expr_ref(hmget(rehearsal->pending, use.variable), reach.indices);
    const char *message = format("%s is used before it is defined: the elements depend on each "
                                 "other in a cycle, or are not in the order of their loop",
                                 checks_element(use.variable));
    Step *body = NULL;
    checks_fail_unless(&body, rehearsal->checks,
                       (Condition){scope_join(statement->scope, reach.scope), is_zero(pending),
                                   use.span, message, reach.indices},
                       NULL);
    steps_within(steps, reach.scope, LOOP_ASCENDING, body);
  }
  set_pending(steps, rehearsal, statement, 0);
}

void elements_check_order(Checks *checks, const Group *group)
{
  Rehearsal rehearsal = {checks, group, NULL};
  each (statement, group->statements)
    each (use, doubtful_uses(group, *statement)) {
      const Variable *variable = (*use)->variable;
      if (hmgeti(rehearsal.pending, variable) >= 0)
        continue;
      Variable *pending =
          variable_new(format("%s_pending", variable->name), STORE_DATA, TYPE_BOOL, variable->axes);
      hmput(rehearsal.pending, variable, pending);
    }
  if (hmlen(rehearsal.pending) == 0)
    return;
  Step *steps = NULL;
  each (statement, group->statements) {
    Step *body = NULL;
    set_pending(&body, &rehearsal, *statement, 1);
    steps_within(&steps, (*statement)->scope, LOOP_ASCENDING, body);
  }
  frame_run_group(&steps, group, rehearse, &rehearsal);
  checks_section(checks, "Runs through a recurrence, to see that each element is set in time.");
  checks_put(checks, NULL, steps);
}
