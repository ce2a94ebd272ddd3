/* Plans both ways of sampling a model: a Gibbs sweep, and a joint move. */
#include "plan/choices.h"
#include "rewrite/gaps.h"
#include "rewrite/rows.h"
#include "rewrite/shares.h"
#include "rewrite/statistics.h"

static Variable *switch_new(const char *name, const char *comment)
{
  Variable *variable = variable_new(name, STORE_STATE, TYPE_REAL, NULL);
  variable->comment = comment;
  variable->lower = expr_number(0);
  return variable;
}

static Procedure *write_density(const Joint *joint, const char *name, const char *comment)
{
  Procedure *procedure = frame_procedure(joint->frame, SECTION_DENSITIES, name, comment);
  procedure->returns_value = true;
  joint_refresh(joint, &procedure->steps);
  steps_append(&procedure->steps, joint->recurrences);
  steps_return(&procedure->steps, factors_density(joint->factors));
  return procedure;
}

static Procedure *write_draws_density(const Frame *frame, bool predictions)
{
  const Joint joint = joint_of_draws(frame, predictions);
  if (predictions && !joint.factors)
    return NULL;
  Procedure *procedure =
      predictions ? write_density(&joint, "log_predictive", "The log density of the predictions.")
                  : write_density(&joint, "log_prior", "The log prior of the free elements.");
  procedure->cold = true;
  return procedure;
}

/* Whether a default run may spend its time on the general target. */
static bool sweep_needs_general(const Plan *plan)
{
  each (update, plan->updates)
    if (update->kind == UPDATE_COUPLED && update->override)
      return true;
  return false;
}

/* No rank can draw from a conditional of rows that it lacks. */
static Update *one_block(const Joint *joint)
{
  Update *updates = NULL;
  arrput(updates, ((Update){UPDATE_COUPLED, joint->unknowns, .reason = "the rows are shared out",
                            .summary = "together, on the mean of the ranks' densities"}));
  return updates;
}

static Target *target_without_gaps(const Frame *frame, TargetArrays *arrays)
{
  Joint joint = joint_of_model(frame, true);
  Removal *removed = NULL;
  if (!joint_close_gaps(&joint, &removed))
    return NULL;
  const Target target = target_of(&joint, removed, arrays, false);
  return session_copy(&target, sizeof target);
}

/* Plans all that follows from the joints. */
static Plan *finish(Plan *plan, Joint general, bool imputes)
{
  const Frame *frame = plan->frame;
  general = joint_masked(&general);

  plan->updates = general.partial ? one_block(&general) : sweep_of(&plan->complete);
  each (update, plan->updates)
    plan->closed = plan->closed && update->independent;
  plan->mixtures = mixtures_of(&plan->written);

  plan->arrays.use_jacobian =
      switch_new("use_jacobian", "0 puts the general density on the model's own scale");
  plan->arrays.sharpness =
      switch_new("sharpness", "the power to which general_restore raises its weights");
  plan->fast = target_of(&plan->complete, NULL, &plan->arrays, plan->closed);
  plan->gapped = imputes ? target_without_gaps(frame, &plan->arrays) : NULL;
  plan->general = target_of(&general, NULL, &plan->arrays,
                            (!imputes || plan->gapped) && !sweep_needs_general(plan));
  plan->log_joint = write_density(&general, "log_joint",
                                  "The log joint density, with nothing removed or transformed.");
  plan->log_prior = write_draws_density(frame, false);
  plan->log_predictive = write_draws_density(frame, true);
  return plan;
}

Plan *plan_model(const Frame *frame)
{
  Plan *plan = NEW(Plan, .frame = frame, .closed = true);
  const bool imputes = frame->prior_only != NULL;
  /* With nothing to impute, one set of statistics serves every purpose. */
  plan->written = joint_of_model(frame, !imputes);
  plan->complete = joint_with_statistics(&plan->written);
  Joint general = plan->complete;
  if (imputes) {
    general = joint_of_model(frame, true);
    general = joint_with_statistics(&general);
  }
  return finish(plan, general, imputes);
}

static Expr *find_own_rows(Expr *e, void *context)
{
  Variable **count = context;
  each (read, *count ? expr_variables(e) : NULL)
    if (((*read)->role == ROLE_INTERNAL && (*read)->storage == STORE_DATA) ||
        (*count && expr_reads_rows(e, *count)))
      *count = NULL;
  return e;
}

/* Whether a coordinate means the same on every rank. */
static bool maps_alike(const Target *target, Variable *count)
{
  steps_map(target->constrain->steps, find_own_rows, (void *)&count);
  steps_map(target->unconstrain->steps, find_own_rows, (void *)&count);
  return count;
}

Split plan_split(const Frame *frame)
{
  const Rows rows = rows_of(frame->model);
  if (!rows.count)
    return (Split){.refusal = rows.refusal};
  Plan *plan = NEW(Plan, .frame = frame, .closed = true);
  plan->complete = plan->written = joint_of_model(frame, !frame->prior_only);
  const char *refusal = joint_share(&plan->complete, rows.count);
  if (refusal)
    return (Split){.refusal = refusal};
  const bool partial = plan->complete.partial;
  finish(plan, plan->complete, false);
  if (partial && !(maps_alike(&plan->fast, rows.count) && maps_alike(&plan->general, rows.count)))
    return (Split){.refusal = rows_refusal(frame->model, rows.count->span,
                                           "the rows set the range of an unknown")};
  return (Split){plan, NULL, rows.count->name, partial};
}
