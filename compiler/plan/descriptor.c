/* The plan as the records of bsm_plan.h. */
#include "bsm_plan.h"
#include "plan/choices.h"

#define ENUMERATOR(field, name) constant_integer(field, name, #name)

static Constant count_of(const char *field, ptrdiff_t count)
{
  return constant_integer(field, count, NULL);
}

static Constant number_of(const Plan *plan, const char *field, const Variable *variable)
{
  return constant_integer(field, frame_slot(plan->frame, variable)->number, NULL);
}

static Constant numbers_of(const Plan *plan, const char *field, Variable **variables)
{
  Constant *numbers = NULL;
  each (variable, variables)
    arrput(numbers, number_of(plan, NULL, *variable));
  return constant_list(field, "bsm_int", numbers);
}

static Constant describe_target(const Plan *plan, const char *field, const Target *target)
{
  Constant *coordinates = NULL;
  each (mapped, target->unconstrained.mapped) {
    const Coordinates *c = mapped->coordinates;
    arrput(coordinates,
           RECORD(NULL, bsm_coordinates, number_of(plan, "variable", c->variable),
                  constant_field("raw", c->raw), constant_field("gradient", c->gradient),
                  constant_field("points", target->batch ? c->points : NULL),
                  constant_field("precision", mapped->standardised ? c->precision : NULL),
                  constant_field("pull", mapped->standardised ? c->pull : NULL),
                  count_of("separate", mapped->separate)));
  }
  Variable **removed = NULL;
  each (removal, target->removals)
    if (!removal->goes_on)
      arrput(removed, removal->variable);
  return RECORD(field, bsm_target, constant_text("description", target_description(target)),
                count_of("coordinates_count", arrlen(coordinates)),
                constant_list("coordinates", "bsm_coordinates", coordinates),
                count_of("removed_count", arrlen(removed)), numbers_of(plan, "removed", removed),
                count_of("log_concave", target->log_concave),
                constant_procedure("gradient", target->gradient),
                constant_procedure("batch", target->batch),
                constant_procedure("constrain", target->constrain),
                constant_procedure("unconstrain", target->unconstrain),
                constant_procedure("restore", target->restore),
                constant_procedure("fit_parabolas", target->fit_parabolas),
                constant_procedure("work", target->gradient->counter));
}

static Constant kind_of(const Update *update)
{
  if (update_is_exact(update))
    return ENUMERATOR("kind", BSM_EXACT);
  return update->local ? ENUMERATOR("kind", BSM_ELEMENTWISE) : ENUMERATOR("kind", BSM_COUPLED);
}

static Constant method_of(const Update *update)
{
  switch (update->override ? update->override->method : METHOD_GIBBS) {
  case METHOD_METROPOLIS: return ENUMERATOR("method", BSM_BY_METROPOLIS);
  case METHOD_SLICE: return ENUMERATOR("method", BSM_BY_SLICE);
  case METHOD_NUTS: return ENUMERATOR("method", BSM_BY_NUTS);
  default: return ENUMERATOR("method", BSM_ANY_METHOD);
  }
}

static Constant family_of(const Update *update)
{
  switch (update->parameters ? update->conditional->family : FAMILY_NONE) {
  case FAMILY_NORMAL: return ENUMERATOR("family", BSM_NORMAL);
  case FAMILY_GAMMA: return ENUMERATOR("family", BSM_GAMMA);
  case FAMILY_INVERSE_GAMMA: return ENUMERATOR("family", BSM_INVERSE_GAMMA);
  case FAMILY_BETA: return ENUMERATOR("family", BSM_BETA);
  case FAMILY_DIRICHLET: return ENUMERATOR("family", BSM_DIRICHLET);
  default: return ENUMERATOR("family", BSM_NO_FAMILY);
  }
}

static Constant describe_update(const Plan *plan, const Update *update)
{
  const char *description = format("%s: %s", variables_names(update->variables), update->summary);
  return RECORD(NULL, bsm_update, constant_text("description", description), kind_of(update),
                method_of(update), count_of("variable_count", arrlen(update->variables)),
                numbers_of(plan, "variables", update->variables),
                constant_procedure("draw", update->draw),
                constant_procedure("local", update->local), family_of(update),
                constant_procedure("parameters", update->parameters),
                constant_field("gaussian", update->gaussian),
                constant_procedure("remainder", update->remainder));
}

static Constant describe_mixture(const Plan *plan, const Mixture *mixture)
{
  Constant *axes = NULL;
  each (axis, mixture->axes) {
    arrput(axes, number_of(plan, NULL, axis->variable));
    arrput(axes, count_of(NULL, axis->axis));
  }
  return RECORD(NULL, bsm_mixture, number_of(plan, "labels", mixture->labels),
                count_of("axis_count", arrlen(mixture->axes)),
                constant_list("axes", "bsm_int", axes));
}

Constant plan_descriptor(const Plan *plan)
{
  Constant *updates = NULL, *mixtures = NULL;
  each (update, plan->updates)
    arrput(updates, describe_update(plan, update));
  each (mixture, plan->mixtures)
    arrput(mixtures, describe_mixture(plan, mixture));
  return RECORD("plan", bsm_plan, describe_target(plan, "general", &plan->general),
                describe_target(plan, "fast", &plan->fast),
                plan->gapped ? describe_target(plan, "gapped", plan->gapped)
                             : constant_list("gapped", "bsm_target", NULL),
                constant_field("use_jacobian", plan->arrays.use_jacobian),
                constant_field("sharpness", plan->arrays.sharpness),
                constant_procedure("log_joint", plan->log_joint),
                constant_procedure("log_prior", plan->log_prior),
                constant_procedure("log_predictive", plan->log_predictive),
                count_of("update_count", arrlen(updates)),
                constant_list("updates", "bsm_update", updates), count_of("closed", plan->closed),
                count_of("overridden", plan->frame->model->overrides != NULL),
                count_of("mixture_count", arrlen(mixtures)),
                constant_list("mixtures", "bsm_mixture", mixtures));
}
