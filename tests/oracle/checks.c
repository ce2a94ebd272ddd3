/* Runs every check on a specimen. */
#include "checks.h"

#include <math.h>

enum { POINTS = 3 };

double check_joint(Specimen *specimen)
{
  const double joint = specimen_density(specimen);
  specimen_expect(specimen, "log_joint", specimen_quick_density(specimen), joint,
                  1e-9 * (1 + fabs(joint)));
  return joint;
}

static void check_point(Specimen *specimen)
{
  const Plan *plan = specimen->plan;
  const bsm_plan *generated = specimen->generated;
  check_joint(specimen);
  check_target(specimen, &plan->general, generated->general);
  if (plan->gapped && !specimen->instance->holds && !specimen->instance->prior_only)
    check_target(specimen, plan->gapped, generated->gapped);
  if (!specimen->instance->complete || specimen->instance->holds)
    return;
  check_target(specimen, &plan->fast, generated->fast);
  for (int k = 0; k < arrlen(plan->updates); k++)
    check_update(specimen, &plan->updates[k], &generated->updates[k]);
}

void check_specimen(Specimen *specimen)
{
  for (int point = 0; point < POINTS && !specimen->fault; point++) {
    if (!specimen_move(specimen))
      specimen->fault = "no point of positive density was found";
    else
      check_point(specimen);
  }
  if (!specimen->fault)
    check_forward(specimen);
}
