/* Gives each unknown the best update that its conditional allows. */
#include <string.h>

#include "plan/update.h"

bool update_is_exact(const Update *update)
{
  return update->kind < UPDATE_ELEMENTWISE;
}

Variable *array_parameter(const char *name, const Axis *axes, int extra)
{
  Variable *parameter = variable_new(name, STORE_PARAMETER, TYPE_REAL, NULL);
  each (axis, axes)
    arrput(parameter->axes, *axis);
  if (extra)
    arrput(parameter->axes, ((Axis){expr_number(0), expr_number(extra - 1), NULL}));
  return parameter;
}

static const char *file_name(const Statement *statement)
{
  const char *path = statement->span.source->path, *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* Starts a procedure whose comment quotes the statements that it serves. */
static Procedure *procedure_for(const Joint *joint, const Update *update, const char *verb,
                                const char *remark, Variable *parameter)
{
  Text comment = {0};
  each (variable, update->variables)
    each (statement, joint_priors(joint, *variable))
      text_add(&comment, "%s:%d  %s\n", file_name(*statement), (*statement)->span.line,
               (*statement)->text);
  text_add(&comment, "%s", remark);
  const char *name = format("%s_%s%s", verb, update->variables[0]->name,
                            arrlen(update->variables) > 1 ? "_block" : "");
  Procedure *procedure =
      frame_procedure(joint->frame, SECTION_UPDATES, name, text_string(&comment));
  procedure->needs_complete_data = !joint->imputing;
  arrput(procedure->parameters, parameter);
  each (factor, joint_factors_of(joint, update->variables))
    if (variables_read_by(joint->stored, factor->value)) {
      joint_refresh(joint, &procedure->steps);
      break;
    }
  return procedure;
}

static Step **start_draw(const Joint *joint, Update *update, UpdateKind kind, const char *summary)
{
  update->kind = kind;
  update->summary = summary;
  update->draw =
      procedure_for(joint, update, "update", format("%s.", summary), joint->frame->program->rng);
  update->independent = true;
  each (factor, joint_factors_of(joint, update->variables))
    each (read, expr_variables(factor->value))
      if ((*read)->storage != STORE_DATA && !variables_have(update->variables, *read))
        update->independent = false;
  return &update->draw->steps;
}

static void plan_conjugate(const Joint *joint, Update *update, const Conditional *conditional)
{
  const char *summary = format("Gibbs, from its %s%s conditional",
                               conditional->lower || conditional->upper ? "truncated " : "",
                               family_name(conditional->family));
  conjugate_draw(start_draw(joint, update, UPDATE_CONJUGATE, summary), conditional,
                 joint->frame->program);
  update->conditional = session_copy(conditional, sizeof *conditional);
  update->independent = update->independent && !conditional->constraints;

  Step *steps = NULL;
  Variable *out = array_parameter("parameters", update->variables[0]->axes, 4);
  if (update->independent && conjugate_parameters(&steps, conditional, out)) {
    update->parameters =
        procedure_for(joint, update, "posterior_of", "Its parameters and range.", out);
    update->parameters->cold = true;
    steps_append(&update->parameters->steps, steps);
  }
}

static void plan_gaussian(const Joint *joint, Update *update, Variable **block)
{
  update->variables = block;
  Step *remainder = NULL;
  Step **steps =
      start_draw(joint, update, UPDATE_GAUSSIAN, "Gibbs, from one multivariate Normal conditional");
  update->gaussian = gaussian_draw(steps, joint, update->variables, &remainder);
  if (!remainder || update->independent)
    return;
  Procedure *procedure = update->remainder = frame_procedure(
      joint->frame, SECTION_UPDATES, format("density_beside_%s", update->variables[0]->name),
      format("The log joint density, but for the terms of the block of %s.",
             variables_names(update->variables)));
  procedure->needs_complete_data = !joint->imputing;
  procedure->returns_value = true;
  joint_refresh(joint, &procedure->steps);
  steps_append(&procedure->steps, joint->recurrences);
  steps_append(&procedure->steps, remainder);
}

/* Crowded unknowns make two blocks at most: those that could be Gaussian, and the others. */
static bool plan_crowd(const Joint *joint, Update *update, Variable **candidates)
{
  const bool admitted = gaussian_admits(joint, update->variables[0]);
  update->reason = joint_obstacle(joint, update->variables[0]);
  update->variables = NULL;
  each (other, candidates)
    if ((*other)->type == TYPE_REAL && variables_have(joint->crowded, *other) &&
        gaussian_admits(joint, *other) == admitted)
      arrput(update->variables, *other);
  if (!admitted || !gaussian_is_block(joint, update->variables))
    return false;
  plan_gaussian(joint, update, update->variables);
  return true;
}

static bool plan_continuous(const Joint *joint, Update *update, Variable **candidates)
{
  Variable *variable = update->variables[0];
  if (variables_have(joint->crowded, variable))
    return plan_crowd(joint, update, candidates);
  Variable **block = gaussian_block(joint, variable, candidates);
  const Conditional conditional = conditional_of(joint, variable);
  if (arrlen(block) > 1 || (block && conditional.family == FAMILY_NONE)) {
    plan_gaussian(joint, update, block);
    return true;
  }
  update->reason = conditional.reason;
  if (conditional.family != FAMILY_NONE)
    plan_conjugate(joint, update, &conditional);
  return conditional.family != FAMILY_NONE;
}

static bool plan_in_turn(const Joint *joint, Update *update)
{
  const Finite finite = finite_in_turn(joint, update->variables[0]);
  if (!finite.log_weight)
    return false;
  finite_draw(start_draw(joint, update, UPDATE_IN_TURN,
                         "Gibbs, one element at a time, from a table of its values"),
              &finite, expr_number(1));
  update->independent = false;
  return true;
}

static bool plan_finite(const Joint *joint, Update *update)
{
  const Finite finite = finite_of(joint, update->variables[0]);
  update->reason = finite.reason;
  if (!finite.log_weight)
    return plan_in_turn(joint, update);
  Step **steps = finite.log_transition
                     ? start_draw(joint, update, UPDATE_CHAIN,
                                  "Gibbs, by forward filtering and backward sampling")
                     : start_draw(joint, update, UPDATE_TABLE, "Gibbs, from a table of its values");
  finite_draw(steps, &finite, expr_number(1));
  return true;
}

static const char *inexact_summary(const Update *update)
{
  static const char *const ASKED[] = {[METHOD_METROPOLIS] = "adaptive Metropolis",
                                      [METHOD_SLICE] = "slice sampling",
                                      [METHOD_NUTS] = "NUTS"};
  if (update->override)
    return ASKED[update->override->method];
  if (update->kind == UPDATE_ELEMENTWISE)
    return "slice or adaptive Metropolis";
  return update->variables[0]->type == TYPE_REAL ? "Metropolis or NUTS, as one block"
                                                 : "Metropolis, moving one element or a few";
}

static void plan_inexact(const Joint *joint, Update *update)
{
  Variable *variable = update->variables[0];
  bool separable = arrlen(update->variables) == 1 && !variables_have(joint->crowded, variable) &&
                   !(update->override && update->override->method == METHOD_NUTS);
  each (statement, joint_priors(joint, variable))
    separable = separable && (*statement)->form <= FORM_VECTOR;
  const Elements elements = elements_of(joint, variable);
  Expr *density = separable ? local_density(joint, &elements) : NULL;
  update->kind = density ? UPDATE_ELEMENTWISE : UPDATE_COUPLED;
  update->summary = inexact_summary(update);
  if (!density)
    return;
  Variable *out = array_parameter("log_densities", variable->axes, !variable->axes);
  update->local =
      procedure_for(joint, update, "score", "The conditional log density of each element.", out);
  Step *body = NULL;
  steps_set(&body, expr_ref(out, variable->axes ? elements.ref->args : EXPRS(expr_number(0))),
            density);
  steps_within(&update->local->steps, elements.scope, LOOP_ANY_ORDER, body);
}

static const Override *override_of(const Joint *joint, const Variable *variable)
{
  each (override, joint->frame->model->overrides)
    if (override->method != METHOD_GIBBS && variables_have(override->variables, variable))
      return override;
  return NULL;
}

/* What an `update` statement names, but for predictions. Discrete unknowns move by themselves. */
static Variable **overridden_block(const Override *override, Variable *first, Variable **waiting)
{
  Variable **block = variables_just(first);
  each (variable, first->type == TYPE_REAL ? override->variables : NULL)
    if (*variable != first && (*variable)->type == TYPE_REAL && variables_have(waiting, *variable))
      arrput(block, *variable);
  return block;
}

static Update plan_update(const Joint *joint, Variable **waiting)
{
  Update update = {.variables = variables_just(waiting[0]),
                   .override = override_of(joint, waiting[0])};
  if (update.override) {
    update.variables = overridden_block(update.override, waiting[0], waiting);
    update.reason = format("line %d asks for this", update.override->span.line);
    plan_inexact(joint, &update);
    return update;
  }
  Variable **candidates = NULL;
  arrsetcap(candidates, arrlenu(waiting));
  each (variable, waiting)
    if (!override_of(joint, *variable))
      arrput(candidates, *variable);
  if (!(waiting[0]->type == TYPE_REAL ? plan_continuous(joint, &update, candidates)
                                      : plan_finite(joint, &update)))
    plan_inexact(joint, &update);
  arrfree(candidates);
  return update;
}

Update *sweep_of(const Joint *joint)
{
  Update *updates = NULL;
  for (Variable **waiting = joint->unknowns; arrlen(waiting) > 0;) {
    const Update update = plan_update(joint, waiting);
    arrput(updates, update);
    Variable **left = NULL;
    arrsetcap(left, arrlenu(waiting));
    each (variable, waiting)
      if (!variables_have(update.variables, *variable))
        arrput(left, *variable);
    waiting = left;
  }
  return updates;
}
