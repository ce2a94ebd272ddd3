/* Writes `find_zero_density`, which explains a start that failed. */
#include <math.h>

#include "algebra/simplify.h"
#include "kernels/checks.h"

static Expr *current(const Checks *checks, Expr *e)
{
  return frame_imputing(checks->frame, e);
}

/* `prepare` has checked what depends on data alone. */
static void check_condition(Step **steps, const Checks *checks, const Branch *branch,
                            Condition condition)
{
  condition.holds = simplify(current(checks, condition.holds));
  if (!condition.holds->varies && !current(checks, branch->guard)->varies)
    return;
  Scope inner = NULL;
  for (ptrdiff_t k = arrlen(checks->statement->scope); k < arrlen(condition.scope); k++)
    if (condition.scope[k].index)
      inner = scope_with_index(inner, condition.scope[k].index);
    else if (condition.scope[k].condition != branch->guard)
      inner = scope_with_condition(inner, current(checks, condition.scope[k].condition));
  Expr **shown = NULL;
  each (value, condition.shown) {
    Expr *now = current(checks, *value);
    arrput(shown, now);
  }
  condition.shown = shown;
  condition.message = format("the density is zero: %s", condition.message);
  Step *body = NULL;
  checks_fail_unless(&body, checks, condition, NULL);
  steps_within(steps, inner, LOOP_ASCENDING, body);
}

static void check_finite(Step **steps, const Checks *checks, Expr *log_density)
{
  const Statement *statement = checks->statement;
  Expr *value = steps_let(steps, "log_density", simplify(current(checks, log_density)));
  Expr *evidence = statement->target && !statement->event ? expr_add(statement->target, log_density)
                                                          : log_density;
  checks_fail_unless(
      steps, checks,
      (Condition){statement->scope, expr_less(expr_call1(FN_ABS, value), expr_number(INFINITY)),
                  statement->span, "the density is zero or undefined: its log is {}", EXPRS(value)},
      evidence);
}

static Step *check_sample(const Checks *checks, const Statement *statement)
{
  Step *steps = NULL;
  each (branch, statement->branches) {
    Step *body = NULL;
    each (condition, branch->conditions)
      check_condition(&body, checks, branch, *condition);
    check_finite(&body, checks, branch->log_density);
    steps_if(&steps, current(checks, branch->guard), body, NULL);
  }
  const Slot *slot = frame_slot(checks->frame, statement->target->variable);
  if (!slot->variable->declaration->observed || slot->imputed || statement->event)
    return steps;
  Step *present = NULL;
  steps_if(&present, expr_not(expr_call1(FN_IS_NAN, statement->target)), steps, NULL);
  return present;
}

static void write_element(Step **steps, const Statement *statement, void *context)
{
  Checks *checks = context;
  checks->statement = statement;
  if (statement->prediction)
    return;
  Step *body = NULL;
  switch (statement->kind) {
  case STATEMENT_SAMPLE: steps_append(steps, check_sample(checks, statement)); break;
  case STATEMENT_DEFINE:
    if (statement->target->variable->declaration->stored &&
        current(checks, statement->target)->variable->storage == STORE_STATE)
      steps_set(steps, current(checks, statement->target), current(checks, statement->value));
    break;
  case STATEMENT_REQUIRE:
    checks_fail_unless(steps, checks,
                       (Condition){statement->scope, current(checks, statement->value),
                                   statement->span,
                                   "the density is zero: this requirement is not met", NULL},
                       NULL);
    break;
  case STATEMENT_FACTOR:
    check_finite(&body, checks, statement->value);
    steps_if(steps, expr_ref(checks->frame->use_factors, NULL), body, NULL);
    break;
  }
}

/* Rows are tried in order, so that the first at fault is the one named. */
static void put_in_order(Step *steps)
{
  each (step, steps) {
    if (step->kind == STEP_LOOP && step->order == LOOP_ANY_ORDER)
      step->order = LOOP_ASCENDING;
    put_in_order(step->body);
  }
}

Procedure *zero_density_write(const Frame *frame)
{
  Checks checks = {.frame = frame};
  each (group, frame->model->schedule) {
    Step *body = NULL;
    frame_run_group(&body, frame, group, write_element, &checks);
    checks_turn_to(&checks, group->statements[0]);
    checks_put(&checks, NULL, body);
  }
  put_in_order(checks.steps);
  Procedure *procedure = frame_procedure(frame, SECTION_PLAIN, "find_zero_density",
                                         "Says why the density is zero at a start that failed.");
  arrput(procedure->parameters, frame->program->context);
  procedure->steps = checks.steps;
  procedure->cold = true;
  return procedure;
}
