/* Removes what can be removed, maps the rest to the real line, and writes the procedures. */
#include "plan/target.h"

#include "algebra/sums.h"
#include "plan/update.h"
#include "rewrite/merge.h"

Variable **target_removed(const Target *target, bool summed)
{
  Variable **variables = NULL;
  each (removal, target->removals)
    if ((removal->finite != NULL) == summed && !removal->goes_on)
      arrput(variables, removal->variable);
  return variables;
}

Variable **target_moved(const Target *target, bool only_standardised)
{
  Variable **variables = NULL;
  each (mapped, target->unconstrained.mapped)
    if (mapped->standardised || !only_standardised)
      arrput(variables, mapped->coordinates->variable);
  return variables;
}

/* Imputed data go by their own names, not those of their copies in State. */
static const char *names_as_written(const Target *target, Variable **variables)
{
  Variable **written = NULL;
  each (variable, variables)
    arrput(written, frame_slot(target->reduced.frame, *variable)->variable);
  return variables_names(written);
}

const char *target_description(const Target *target)
{
  Text text = {0};
  Variable **moved = target_moved(target, false);
  text_add(&text, "%s", moved ? names_as_written(target, moved) : "nothing left to move");
  Variable **lists[] = {target_removed(target, true), target_removed(target, false),
                        target_moved(target, true)};
  static const char *const TREATMENTS[] = {"summed out", "integrated out", "standardised"};
  for (int k = 0; k < 3; k++)
    if (lists[k])
      text_add(&text, "; %s %s", names_as_written(target, lists[k]), TREATMENTS[k]);
  return text_string(&text);
}

typedef struct {
  const Joint *joint;
  bool cold;
} Writer;

static Procedure *write(const Writer *w, const char *name, const char *comment, const Step *steps)
{
  const char *prefix = w->joint->masked ? "general_" : w->joint->only_gaps ? "gapped_" : "";
  Procedure *procedure =
      frame_procedure(w->joint->frame, SECTION_DENSITIES, format("%s%s", prefix, name), comment);
  procedure->cold = w->cold;
  procedure->needs_complete_data = !w->joint->imputing;
  steps_append(&procedure->steps, steps);
  return procedure;
}

static TermSources *sources_of(const Target *target)
{
  TermSources *sources = NULL;
  Variable **summed = target_removed(target, true), **integrated = target_removed(target, false);
  each (factor, target->unconstrained.joint.factors) {
    if (factor->constraint)
      continue;
    const Statement *statement = factor->statement;
    const Variable *variable = statement->target ? statement->target->variable : NULL;
    const char *remark = variables_have(summed, variable) ? ", summed out with all that reads it"
                         : variables_have(integrated, variable) ? ", integrated out"
                                                                : "";
    hmput(sources, sum_over(factor->scope, factor->value),
          format("Line %d: %s%s", statement->span.line, statement->text, remark));
  }
  return sources;
}

static void write_densities(const Writer *w, Target *target)
{
  const Unconstrained *u = &target->unconstrained;
  Step *steps = NULL;
  if (u->prepare)
    steps_comment(&steps, "The unknowns on their own scale, and what is computed from them.");
  steps_append(&steps, u->prepare);
  steps_append(&steps, u->joint.recurrences);
  steps_return(&steps, factors_density(u->joint.factors));

  const char *what = target_description(target);
  target->gradient = write(
      w, "log_density",
      format("The log density and its gradient: %s.%s", what,
             w->joint->masked ? "\nElements that are not free are held at their values." : ""),
      steps);
  target->gradient->returns_value = true;
  target->gradient->sources = sources_of(target);
  target->gradient->prominent = !w->joint->masked && !w->joint->only_gaps;
  each (mapped, u->mapped)
    arrput(target->gradient->gradient,
           ((Argument){mapped->coordinates->raw, mapped->coordinates->gradient}));
  target->gradient->counter = write(&(Writer){w->joint, true}, "work",
                                    "Roughly how many operations the gradient takes.", NULL);
  target->gradient->counter->returns_value = true;
  if (w->joint->masked || !u->mapped)
    return;
  target->batch = write(w, "log_densities", "The log density at one point in each lane.", steps);
  arrput(target->batch->parameters, array_parameter("out", NULL, 1));
  each (mapped, u->mapped)
    arrput(target->batch->batch,
           ((Argument){mapped->coordinates->raw, mapped->coordinates->points}));
}

static void write_restore(const Writer *w, Target *target, Expr *sharpness)
{
  Program *program = w->joint->frame->program;
  Step *steps = NULL;
  steps_append(&steps, target->unconstrained.refresh);
  for (ptrdiff_t k = arrlen(target->removals) - 1; k >= 0; k--) {
    const Removal *removal = &target->removals[k];
    if (!removal->goes_on)
      steps_comment(&steps, joint_priors(w->joint, removal->variable)[0]->text);
    if (removal->finite)
      finite_draw(&steps, removal->finite, sharpness);
    if (removal->conditional)
      conjugate_draw(&steps, removal->conditional, program);
    if (removal->series) {
      steps_append(&steps, removal->series->filter);
      steps_append(&steps, removal->series->draw);
    }
  }
  target->restore = write(w, "restore", "Draws back what was summed or integrated out.", steps);
  target->restore->prominent = !w->joint->masked && !w->joint->only_gaps;
  arrput(target->restore->parameters, program->rng);
}

Target target_of(const Joint *joint, Removal *removed, TargetArrays *arrays, bool cold)
{
  Target target = {.removals = removed};
  target.reduced = joint_sum_out(joint, &target.removals);
  if (!joint->masked) {
    const Joint merged = joint_with_merged_rows(&target.reduced);
    target.reduced = joint->partial ? merged : joint_integrate_out(&merged, &target.removals);
  }
  target.log_concave = !removed && joint_is_log_concave(joint);
  target.unconstrained =
      joint_unconstrained(&target.reduced, &arrays->coordinates, arrays->use_jacobian);

  const Unconstrained *u = &target.unconstrained;
  const Writer writer = {joint, cold}, seldom = {joint, true};
  target.constrain =
      write(&writer, "constrain", "From the real line to the model's own scale.", u->constrain);
  target.unconstrain =
      write(&seldom, "unconstrain", "From the model's own scale to the real line.", u->unconstrain);
  write_densities(&writer, &target);
  if (target.removals || u->refresh)
    write_restore(&writer, &target,
                  joint->masked ? expr_ref(arrays->sharpness, NULL) : expr_number(1));
  if (u->fit_parabolas)
    target.fit_parabolas =
        write(&seldom, "fit_parabolas",
              "What the data say of each standardised element, to second order.", u->fit_parabolas);
  return target;
}
