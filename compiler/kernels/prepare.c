/* Writes `prepare`, which finds the sizes of arrays and checks all that depends on data alone.
 *
 * Nothing may be read before it is known to be in range. So values named from data come first, in
 * order; then what every other statement reads of them; then the shapes of the unknowns; and last
 * the uses of those, missing values, and the domains of distributions. */
#include <math.h>

#include "algebra/print.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "kernels/checks.h"

typedef struct {
  const void *key;
  bool value;
} Set;

typedef struct {
  Plain *plain;
  Checks checks;
  Set *done; /* variables that have their shapes, and uses and statements that are checked */
} Preparation;

/* True the first time. */
static bool claim(Preparation *preparation, const void *thing)
{
  if (hmgeti(preparation->done, thing) >= 0)
    return false;
  hmput(preparation->done, thing, true);
  return true;
}

static Variable *kept_field(const Kept *kept, const Expr *value)
{
  each (entry, kept)
    if (entry->value == value)
      return entry->field;
  return NULL;
}

Variable *prepare_size(const Plain *plain, Expr *end)
{
  if (end->op == OP_REF && end->variable->type == TYPE_SIZE && expr_arity(end) == 0)
    return end->variable;
  return kept_field(plain->sizes, end);
}

static Expr *bound_of(const Slot *slot, bool upper)
{
  Expr *bound = upper ? slot->value->upper : slot->value->lower;
  return bound ? bound : expr_number(upper ? INFINITY : -INFINITY);
}

Variable *prepare_bound(const Plain *plain, const Slot *slot, bool upper)
{
  return kept_field(plain->bounds, bound_of(slot, upper));
}

/* Variables share the field of a number, so that is named for its value. */
static const char *field_name(const Expr *value, const char *kind, const char *otherwise)
{
  if (value->op != OP_NUMBER || value->number != floor(value->number))
    return otherwise;
  return format("%s_%s%s", kind, value->number < 0 ? "minus_" : "",
                print_number(fabs(value->number)));
}

static void keep(Preparation *preparation, Kept **kept, Expr *value, const char *name, Type type)
{
  Variable *field = variable_new(name, STORE_DATA, type, NULL);
  arrput(*kept, ((Kept){value, field}));
  Step *steps = NULL;
  steps_set(&steps, expr_ref(field, NULL), value);
  checks_put(&preparation->checks, NULL, steps);
}

static void keep_size(Preparation *preparation, Expr *end, const char *name)
{
  if (!prepare_size(preparation->plain, end))
    keep(preparation, &preparation->plain->sizes, end, field_name(end, "index", name), TYPE_SIZE);
}

static bool find_loop(Expr *e, void *context)
{
  *(bool *)context |= expr_is_binder(e);
  return true;
}

/* Every address in an array needs its axes' ends, so one that takes a loop is read from its field.
 */
static Expr *quick_to_read(const Plain *plain, Expr *end)
{
  bool loops = false;
  expr_walk(end, find_loop, &loops);
  if (!loops)
    return end;
  Variable *field = prepare_size(plain, end);
  field->lower = field->upper = end;
  return expr_ref(field, NULL);
}

static void keep_bound(Preparation *preparation, const Slot *slot, bool upper)
{
  Expr *bound = bound_of(slot, upper);
  const char *name = format("%s_%s", slot->variable->name, upper ? "upper" : "lower");
  if (!prepare_bound(preparation->plain, slot, upper))
    keep(preparation, &preparation->plain->bounds, bound, field_name(bound, "bound", name),
         TYPE_REAL);
}

static bool is_observed_name(const Variable *variable)
{
  return variable->role == ROLE_NAMED && variable->declaration->observed;
}

/* Finds a variable's axes, and which of its elements exist. */
static void settle(Preparation *preparation, const Variable *variable)
{
  const Slot *slot = frame_slot(preparation->plain->frame, variable);
  if (!slot || !claim(preparation, variable))
    return;
  checks_section(&preparation->checks, format("The shape of %s.", variable->name));
  each (axis, variable->axes) {
    keep_size(preparation, axis->lo, format("%s_first", variable->name));
    keep_size(preparation, axis->hi, format("%s_last", variable->name));
    axis->lo = quick_to_read(preparation->plain, axis->lo);
    if (axis != variable->axes)
      axis->hi = quick_to_read(preparation->plain, axis->hi);
  }
  if (slot->defined && !is_observed_name(variable))
    elements_mark(&preparation->checks, variable,
                  variable->role == ROLE_NAMED ? STATEMENT_DEFINE : STATEMENT_SAMPLE,
                  slot->defined);
}

/* The ends of a loop must not be missing when anything runs it. */
static void check_loops(Preparation *preparation, Scope scope)
{
  Checks *checks = &preparation->checks;
  Scope outer = NULL;
  each (level, scope) {
    if (level->index ? expr_index(level->index)->varies : level->condition->varies)
      return;
    each (end, level->index ? EXPRS(level->index->lo, level->index->hi) : NULL) {
      if ((*end)->varies)
        return;
      gaps_check(checks, outer, *end, arrlen(outer) >= arrlen(checks->statement->scope));
    }
    outer = level->index ? scope_with_index(outer, level->index)
                         : scope_with_condition(outer, level->condition);
  }
}

static void check_shapes(Checks *checks, const Condition *shapes)
{
  each (shape, shapes) {
    Expr **parts = expr_list(shape->shown, arrlenu(shape->shown));
    arrput(parts, simplify(shape->holds));
    Reach reach = reach_of(checks->frame, shape->scope, parts);
    if (arrlast(reach.indices)->varies)
      reach = reach_enumerated(reach);
    Expr *holds = arrpop(reach.indices);
    if (!holds->varies)
      checks_add(checks,
                 (Condition){reach.scope, holds, shape->span, shape->message, reach.indices});
  }
}

static bool is_settled(Preparation *preparation, const Use *use)
{
  return !use->variable || use->variable->role == ROLE_INPUT ||
         hmgeti(preparation->done, (const void *)use->variable) >= 0;
}

static bool use_varies(const Frame *frame, const Use *use)
{
  const Reach reach = reach_of(frame, use->scope, use->indices);
  return reach_varies(&reach);
}

/* Nothing reads such a statement's value but the statements into which it was expanded. */
static bool is_seen_through(const Statement *statement)
{
  if (statement->kind != STATEMENT_DEFINE)
    return false;
  const Declaration *declaration = statement->target->variable->declaration;
  return !declaration->stored && !declaration->reported;
}

/* Extends a scope to where `e` can be evaluated, with no index missing. A gap is an error, unless
 * the statement is seen through: it is then an error only where the value is read. */
static Scope past_gaps(Checks *checks, Scope scope, Expr *e)
{
  if (is_seen_through(checks->statement))
    return scope_with_condition(scope, expr_not(gaps_among(e, false)));
  gaps_check(checks, scope, e, true);
  return scope;
}

static Use without_gaps(Checks *checks, const Use *use)
{
  Use whole = *use;
  whole.scope = NULL;
  each (level, use->scope)
    whole.scope = level->index
                      ? scope_with_index(whole.scope, level->index)
                      : scope_with_condition(past_gaps(checks, whole.scope, level->condition),
                                             level->condition);
  each (index, use->indices)
    whole.scope = past_gaps(checks, whole.scope, *index);
  return whole;
}

static void check_use(Preparation *preparation, const Use *written)
{
  Checks *checks = &preparation->checks;
  check_loops(preparation, written->scope);
  const Use whole = without_gaps(checks, written), *use = &whole;
  elements_check_range(checks, preparation->plain, use);
  const Slot *slot = use->variable ? frame_slot(checks->frame, use->variable) : NULL;
  if (slot && slot->defined && !use->variable->declaration->observed)
    elements_check_defined(checks, use, slot->defined);
}

/* Checks each use whose turn has come. Those that depend on unknowns wait until the `last` round.
 */
static void check_uses(Preparation *preparation, const Statement *statement, bool last)
{
  Checks *checks = &preparation->checks;
  checks_turn_to(checks, statement);
  each (use, statement->uses) {
    const bool ready = last || (is_settled(preparation, use) && !use_varies(checks->frame, use));
    if (ready && claim(preparation, use))
      check_use(preparation, use);
  }
  check_loops(preparation, statement->scope);
}

static void check_placing(Checks *checks, const Statement *statement)
{
  Scope outer = NULL;
  each (level, statement->scope) {
    if (!level->index)
      gaps_check(checks, outer, level->condition, false);
    outer = level->index ? scope_with_index(outer, level->index)
                         : scope_with_condition(outer, level->condition);
  }
  each (index, statement->target ? statement->target->args : NULL)
    if (!statement->event)
      gaps_check(checks, statement->scope, *index, false);
}

static bool names_data(const Statement *statement)
{
  if (statement->kind != STATEMENT_DEFINE)
    return false;
  const Variable *variable = statement->target->variable;
  bool fixed = true;
  each (other, variable->declaration->statements)
    fixed &= (*other)->kind != STATEMENT_DEFINE || !(*other)->value->varies;
  return fixed;
}

static bool is_stored_in_data(const Statement *statement)
{
  return statement->kind == STATEMENT_DEFINE && statement->target->variable->declaration->stored &&
         statement->target->variable->storage == STORE_DATA;
}

static void store_value(Step **steps, const Statement *statement, void *context)
{
  (void)context;
  if (is_stored_in_data(statement))
    steps_set(steps, statement->target, statement->value);
}

/* The first round of checks on a statement: all that its left side and its loops rest on. */
static void open_statement(Preparation *preparation, const Statement *statement)
{
  check_uses(preparation, statement, false);
  if (!claim(preparation, statement))
    return;
  check_shapes(&preparation->checks, statement->shapes);
  check_placing(&preparation->checks, statement);
}

/* An observed value that came to NaN would otherwise pass for a missing one. */
static void check_is_number(Checks *checks, const Statement *statement)
{
  checks_turn_to(checks, statement);
  Condition condition = {statement->scope, expr_not(expr_call1(FN_IS_NAN, statement->target)),
                         statement->span,
                         format("%s is not a number", checks_element(statement->target->variable)),
                         statement->target->args};
  Step *body = NULL;
  checks_fail_unless(&body, checks, condition, statement->value);
  checks_put(checks, statement->scope, body);
}

static void prepare_named_data(Preparation *preparation, const Group *group)
{
  Checks *checks = &preparation->checks;
  each (statement, group->statements) {
    const Variable *variable = (*statement)->target->variable;
    each (other, variable->declaration->statements)
      if ((*other)->kind == STATEMENT_DEFINE)
        open_statement(preparation, *other);
    settle(preparation, variable);
  }
  each (statement, group->statements) {
    check_uses(preparation, *statement, false);
    if (is_stored_in_data(*statement))
      gaps_check(checks, (*statement)->scope, (*statement)->value,
                 frame_slot(checks->frame, (*statement)->target->variable)->replayed);
  }

  Step *steps = NULL;
  frame_run_group(&steps, checks->frame, group, store_value, NULL);
  checks_turn_to(checks, group->statements[0]);
  checks_put(checks, NULL, steps);
  each (statement, group->statements)
    if ((*statement)->target->variable->declaration->observed)
      check_is_number(checks, *statement);
}

/* A recurrence on data may share its group with the statements that observe those data. */
static Group named_data_of(const Group *group)
{
  Group part = *group;
  part.statements = NULL;
  each (statement, group->statements)
    if (names_data(*statement))
      arrput(part.statements, *statement);
  return part;
}

/* A value named from data and then observed is marked twice over: where it is defined, to check
 * its uses, and where it is observed, for the runtime. */
static void check_observed_name(Preparation *preparation, const Slot *slot)
{
  Checks *checks = &preparation->checks;
  const Variable *variable = slot->variable;
  Variable *named =
      variable_new(format("%s_named", variable->name), STORE_DATA, TYPE_INT, variable->axes);
  if (!variable->declaration->covered)
    elements_mark(checks, variable, STATEMENT_DEFINE, named);
  if (slot->defined)
    elements_mark(checks, variable, STATEMENT_SAMPLE, slot->defined);
  each (statement, variable->declaration->covered ? NULL : checks->frame->model->statements) {
    checks_turn_to(checks, *statement);
    each (use, (*statement)->uses)
      if (use->variable == variable)
        elements_check_defined(checks, use, named);
  }
}

static void check_gaps(Checks *checks, const Statement *statement)
{
  if (statement->value && !is_seen_through(statement))
    gaps_check(checks, statement->scope, statement->value, true);
  each (branch, statement->branches) {
    Scope scope = scope_with_condition(statement->scope, branch->guard);
    gaps_check(checks, statement->scope, branch->guard, true);
    /* The conditions read each parameter plainly, which makes for the fewest checks. */
    each (condition, branch->conditions)
      each (shown, condition->shown)
        if (arrlen(condition->scope) <= arrlen(scope))
          gaps_check(checks, scope, *shown, true);
    gaps_check(checks, scope, branch->log_density, true);
  }
}

/* Checks the parts of a condition that depend on data alone, at the rows that have no gap. */
static void check_condition(Checks *checks, Condition condition)
{
  if (scope_varies(condition.scope))
    return;
  Expr **parts = NULL, *holds = expr_number(1);
  checks_split(simplify(condition.holds), &parts);
  each (part, parts)
    if (!(*part)->varies && !frame_reads_replayed(checks->frame, *part))
      holds = expr_and(holds, *part);
  Expr *gaps = gaps_among(holds, true);
  each (level, condition.scope)
    if (level->condition && frame_imputing(checks->frame, level->condition)->varies)
      gaps = expr_or(gaps, gaps_among(level->condition, true));
  condition.holds = expr_or(holds, gaps);
  checks_add(checks, condition);
}

/* The condition's scope, with the branch's guard after the statement's own levels. */
static Scope guarded_scope(const Statement *statement, const Branch *branch, Scope scope)
{
  Scope guarded = scope_with_condition(statement->scope, simplify(branch->guard));
  for (ptrdiff_t k = arrlen(statement->scope); k < arrlen(scope); k++)
    if (scope[k].index)
      guarded = scope_with_index(guarded, scope[k].index);
    else if (scope[k].condition != branch->guard)
      guarded = scope_with_condition(guarded, simplify(scope[k].condition));
  return guarded;
}

static void check_conditions(Checks *checks, const Statement *statement)
{
  if (statement->kind == STATEMENT_REQUIRE)
    check_condition(checks, (Condition){statement->scope, statement->value, statement->span,
                                        "the data do not meet this requirement", NULL});
  each (branch, statement->branches)
    each (each_condition, branch->conditions) {
      Condition condition = *each_condition;
      condition.scope = guarded_scope(statement, branch, condition.scope);
      check_condition(checks, condition);
    }
}

static void check_statements(Preparation *preparation)
{
  Checks *checks = &preparation->checks;
  const Frame *frame = checks->frame;
  each (group, frame->model->schedule) {
    const Group part = named_data_of(group);
    if (part.statements)
      prepare_named_data(preparation, &part);
  }
  declarations_check(checks, true);
  each (group, frame->model->schedule)
    each (statement, group->statements)
      open_statement(preparation, *statement);
  each (slot, frame->slots)
    settle(preparation, slot->variable);
  each (group, frame->model->schedule)
    each (statement, group->statements)
      check_uses(preparation, *statement, true);
  each (slot, frame->slots)
    if (is_observed_name(slot->variable))
      check_observed_name(preparation, slot);
  each (statement, frame->model->statements) {
    checks_turn_to(checks, *statement);
    check_gaps(checks, *statement);
    check_conditions(checks, *statement);
    if (frame_is_placed_by_outcomes(*statement))
      checks_add(checks,
                 (Condition){NULL, expr_not(expr_ref(frame->prior_only, NULL)), (*statement)->span,
                             "outcomes decide which elements this has, so they cannot be left out. "
                             "Give the same numbers as a second input, and use that here",
                             NULL});
  }
  checks_section(checks, "The types of imputed data.");
  each (slot, frame->slots)
    if (slot->imputed)
      gaps_check_type(checks, slot);
}

static void mark_censored(Checks *checks, const Slot *slot)
{
  checks_section(checks, format("Where %s is censored.", slot->variable->name));
  each (statement, slot->variable->declaration->statements)
    each (branch, (*statement)->branches) {
      if (!branch->censored)
        continue;
      Step *body = NULL;
      steps_set(&body, expr_ref(slot->bounded, (*statement)->target->args), expr_number(1));
      checks_put(checks, scope_with_condition((*statement)->scope, simplify(branch->guard)), body);
    }
}

static void copy_given(Checks *checks, const Slot *slot)
{
  checks_section(checks, format("%s as it is given.", slot->variable->name));
  Expr **at = NULL;
  Scope elements = checks_every_element(slot->variable, &at);
  Step *body = NULL;
  steps_set(&body, expr_ref(slot->given, at), expr_ref(slot->variable, at));
  checks_put(checks, elements, body);
}

Procedure *prepare_write(Plain *plain)
{
  const Frame *frame = plain->frame;
  Preparation preparation = {.plain = plain, .checks = {.frame = frame}};
  Checks *checks = &preparation.checks;
  declarations_check(checks, false);
  each (slot, frame->slots)
    if (slot->given)
      copy_given(checks, slot);
  check_statements(&preparation);
  each (slot, frame->slots)
    if (slot->bounded)
      mark_censored(checks, slot);
  checks_section(checks, "The bounds of the variables.");
  each (slot, frame->slots) {
    keep_bound(&preparation, slot, false);
    keep_bound(&preparation, slot, true);
  }
  each (normaliser, frame->normalisers)
    normalise_compute(checks, normaliser);
  fitted_compute(plain, &checks->steps);

  Procedure *procedure = frame_procedure(frame, SECTION_LOADING, "prepare",
                                         "Finds the sizes of arrays, and checks the data.");
  arrput(procedure->parameters, frame->program->context);
  procedure->steps = checks->steps;
  procedure->cold = true;
  return procedure;
}
