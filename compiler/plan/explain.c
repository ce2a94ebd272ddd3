/* The plan in prose. Formulas come from the model as written, not from its sufficient statistics.
 */
#include "algebra/print.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "plan/choices.h"

static void explain_conditional(Text *text, const Conditional *c)
{
  const char *x = print_expr(expr_power(c->elements.ref, c->power));
  text_add(text, "    %s ~ %s(", x, family_name(c->family));
  for (int k = 0; k < arrlen(c->parameters); k++)
    text_add(text, "%s%s", k ? ", " : "", family_parameter(c->family, k));
  text_add(text, ")");
  if (c->lower || c->upper)
    text_add(text, ", cut to %s%s%s%s%s", c->lower ? print_expr(c->lower) : "",
             c->lower ? " <= " : "", print_expr(c->elements.ref), c->upper ? " <= " : "",
             c->upper ? print_expr(c->upper) : "");
  text_add(text, "%s%s\n", c->elements.scope ? " " : "", print_scope(c->elements.scope));
  const Expr *precision = c->family == FAMILY_NORMAL ? c->parameters[1] : NULL;
  for (int k = 0; k < arrlen(c->parameters); k++) {
    const char *formula = print_expr(c->parameters[k]);
    if (precision && k == 0)
      formula = format("(%s) / precision",
                       print_expr(simplify(expr_mul(c->parameters[0], c->parameters[1]))));
    text_add(text, "      %s = %s\n", family_parameter(c->family, k), formula);
  }
  each (factor, c->constraints)
    text_add(text, "    A draw is refused unless %s (line %d).\n", print_expr(factor->value),
             factor->statement->span.line);
}

static void explain_finite(Text *text, const Finite *finite)
{
  const char *x = print_expr(finite->elements.ref), *value = print_expr(expr_index(finite->value));
  text_add(text, "    %s takes each %s in %s..%s%s%s\n      log weight = %s\n", x, value,
           print_expr(finite->value->lo), print_expr(finite->value->hi),
           finite->elements.scope ? ", " : "", print_scope(finite->elements.scope),
           print_expr(finite->log_weight));
  if (finite->log_transition)
    text_add(text, "      and after %s, also %s\n", print_expr(expr_index(finite->previous)),
             print_expr(finite->log_transition));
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
    text_add(text, "    line %d adds %s%s%s\n", factor->statement->span.line,
             print_expr(factor->value), factor->scope ? " " : "", print_scope(factor->scope));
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
    Finite finite = finite_of(&plan->written, variable);
    finite = finite.log_weight ? finite : finite_of(&plan->complete, variable);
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
  else
    text_add(text, "  %s is summed out%s, and drawn back.\n", name,
             removal->finite->log_transition ? " along its chain" : "");
}

static void explain_target(Text *text, const Target *target)
{
  text_add(text, "\nJoint move\n\n");
  each (removal, target->removals)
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
