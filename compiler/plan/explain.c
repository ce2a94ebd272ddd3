/* The plan in prose. Formulas come from the model as written, not from its sufficient statistics.
 */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/print.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "plan/choices.h"

/* Formulas leave out what a reader takes for granted: that a missing outcome's row is skipped, that
 * sizes are not negative, and the last bits of folded constants. */
static Expr *for_reading(Expr *e, void *context)
{
  (void)context;
  if (e->op == OP_NUMBER && isfinite(e->number) && !e->whole) {
    const double unit = pow(10, 9 - floor(log10(fabs(e->number))));
    return isfinite(unit) ? expr_number(round(e->number * unit) / unit) : e;
  }
  const Variable *read =
      e->args && arrlast(e->args)->op == OP_REF ? arrlast(e->args)->variable : NULL;
  if (expr_is_call(e, FN_IS_NAN) && read && read->declaration && read->declaration->observed)
    return expr_number(0);
  if (expr_is_call(e, FN_MAX) && read && read->type == TYPE_SIZE && e->args[0]->op == OP_NUMBER)
    return e->args[1];
  return e;
}

/* Simplifying folds more constants, which are then rounded in their turn. */
static const char *formula(Expr *e)
{
  return print_expr(
      expr_transform(simplify(expr_transform(e, for_reading, NULL)), for_reading, NULL));
}

static const char *plates(Scope scope)
{
  Scope shown = NULL;
  each (level, scope)
    shown = level->index
                ? scope_with_index(shown, level->index)
                : scope_with_condition(shown, expr_transform(level->condition, for_reading, NULL));
  return shown ? format(" %s", print_scope(shown)) : "";
}

static void explain_conditional(Text *text, const Conditional *c)
{
  const char *x = formula(expr_power(c->elements.ref, c->power));
  text_add(text, "    %s ~ %s(", x, family_name(c->family));
  for (int k = 0; k < arrlen(c->parameters); k++)
    text_add(text, "%s%s", k ? ", " : "", family_parameter(c->family, k));
  text_add(text, ")");
  if (c->lower || c->upper)
    text_add(text, " cut to [%s, %s]", formula(conjugate_lower(c)), formula(conjugate_upper(c)));
  text_add(text, "%s\n", plates(c->elements.scope));
  const Expr *precision = c->family == FAMILY_NORMAL ? c->parameters[1] : NULL;
  for (int k = 0; k < arrlen(c->parameters); k++) {
    const char *shown = formula(c->parameters[k]);
    if (precision && k == 0)
      shown = format("(%s) / precision", formula(c->pull));
    text_add(text, "      %s = %s\n", family_parameter(c->family, k), shown);
  }
  each (factor, c->constraints)
    text_add(text, "    A draw is refused unless %s (line %d).\n", formula(factor->value),
             factor->statement->span.line);
}

static void explain_finite(Text *text, const Finite *finite)
{
  const char *x = formula(finite->elements.ref), *value = formula(expr_index(finite->value));
  text_add(text, "    %s takes each %s in %s..%s%s\n      log weight = %s\n", x, value,
           formula(finite->value->lo), formula(finite->value->hi), plates(finite->elements.scope),
           formula(finite->log_weight));
  if (finite->log_transition)
    text_add(text, "      and after %s, also %s\n", formula(expr_index(finite->previous)),
             formula(finite->log_transition));
}

static void explain_gaussian(Text *text, const Joint *joint, Variable **block)
{
  text_add(text,
           "    Their log density is quadratic; the runtime finds its sparsity, and factors it.\n");
  each (variable, block) {
    const Conditional alone = conditional_of(joint, *variable);
    if (alone.family == FAMILY_NONE)
      continue;
    text_add(text, "    Given the others,\n");
    explain_conditional(text, &alone);
  }
  each (factor, joint_factors_of(joint, block))
    text_add(text, "    line %d adds %s%s\n", factor->statement->span.line, formula(factor->value),
             plates(factor->scope));
}

static void explain_update(Text *text, const Plan *plan, const Update *update)
{
  Variable *variable = update->variables[0];
  text_add(text, "\n  %s: %s\n", variables_names(update->variables), update->summary);
  if (update->kind == UPDATE_CONJUGATE) {
    const Conditional written = conditional_of(&plan->written, variable);
    explain_conditional(text, written.family == update->conditional->family ? &written
                                                                            : update->conditional);
  } else if (update->kind == UPDATE_GAUSSIAN) {
    explain_gaussian(text, &plan->written, update->variables);
  } else if (update_is_exact(update)) {
    Finite (*derive)(const Joint *, Variable *) =
        update->kind == UPDATE_IN_TURN ? finite_in_turn : finite_of;
    Finite finite = derive(&plan->written, variable);
    finite = finite.log_weight ? finite : derive(&plan->complete, variable);
    explain_finite(text, &finite);
  } else {
    const char *reason = variable->type == TYPE_REAL && !update->override
                             ? conditional_of(&plan->written, variable).reason
                             : NULL;
    text_add(text, "    No exact draw: %s.\n", reason ? reason : update->reason);
  }
}

static void explain_removal(Text *text, const Removal *removal)
{
  const char *name = removal->variable->name;
  if (removal->conditional)
    text_add(text, "  %s is integrated out, and drawn back from its %s conditional.\n", name,
             family_name(removal->conditional->family));
  else if (removal->series)
    text_add(text, "  %s is integrated out by a Kalman filter, and drawn back.\n", name);
  else
    text_add(text, "  %s is summed out%s, and drawn back.\n", name,
             removal->finite->log_transition ? " along its chain" : "");
}

static void explain_target(Text *text, const Target *target)
{
  text_add(text, "\nJoint move\n\n");
  each (removal, target->removals)
    if (!removal->goes_on)
      explain_removal(text, removal);
  each (variable, target_moved(target, true))
    text_add(text,
             "  %s is standardised by its prior and a data precision fitted in warm-up, since its "
             "prior's scale is unknown.\n",
             (*variable)->name);
  Variable **moved = target_moved(target, false), **discrete = NULL;
  if (moved)
    text_add(text, "  One block, on the whole real line: %s.\n", variables_names(moved));
  each (unknown, target->reduced.unknowns)
    if ((*unknown)->type != TYPE_REAL)
      arrput(discrete, *unknown);
  if (discrete)
    text_add(text, "  Updated as in the sweep, between moves: %s.\n", variables_names(discrete));
  if (moved)
    text_add(text, "  %s\n",
             target->log_concave ? "The density is log-concave, so it has one mode."
                                 : "Modes are searched for from dispersed starts.");
}

static Variable **predictions_of(const Model *model)
{
  Variable **variables = NULL;
  each (variable, model->variables)
    if ((*variable)->role == ROLE_UNKNOWN && (*variable)->declaration->statements[0]->prediction)
      arrput(variables, *variable);
  return variables;
}

static const char *choice_of(const Plan *plan)
{
  if (plan->closed)
    return "The posterior is closed: each sweep is an independent draw from it.";
  if (plan->frame->model->overrides)
    return "The model has `update` statements, so the sweep is used.";
  return "The choice waits for the data's sizes. A small block moves jointly, by Metropolis with a "
         "fitted\n"
         "proposal; a large one by the sweep if that is exact, and otherwise by NUTS. A choice "
         "that mixes\n"
         "poorly gives way to the next, and the run says which it used. --method overrides this.";
}

const char *plan_explain(const Plan *plan)
{
  Text text = {0};
  Variable **predictions = predictions_of(plan->frame->model);
  if (predictions)
    text_add(&text, "Predictions, drawn forward because no data depend on them: %s.\n\n",
             variables_names(predictions));
  if (!plan->updates) {
    text_add(&text, "Nothing is left to sample.\n");
    return text_string(&text);
  }
  text_add(&text, "Gibbs sweep\n");
  each (update, plan->updates)
    explain_update(&text, plan, update);
  each (mixture, plan->mixtures)
    text_add(&text,
             "\n  A swap move exchanges two values of %s, and passes a Metropolis-Hastings test.\n",
             mixture->labels->name);
  if (!plan->closed)
    explain_target(&text, &plan->fast);
  if (plan->gapped)
    text_add(&text, "\nIf data are missing: %s.\n", target_description(plan->gapped));
  text_add(&text, "\n%s\n", choice_of(plan));
  return text_string(&text);
}

const char *plan_outline(const Plan *plan)
{
  Text text = {0};
  each (update, plan->updates)
    text_add(&text, "%s: %s\n", variables_names(update->variables), update->summary);
  if (!plan->closed)
    text_add(&text, "Or one joint move: %s\n", target_description(&plan->fast));
  return text_string(&text);
}
