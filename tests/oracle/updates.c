/* Checks of a sweep's updates. */
#include <assert.h>
#include <math.h>

#include "checks.h"
#include "math/gaussian/block.h"

enum { GAUSSIAN_DRAWS = 200, EVALUATED_DRAWS = 20 };

static double conditional_density(Specimen *specimen, const Update *update,
                                  const bsm_update *generated)
{
  if (update->kind == UPDATE_CONJUGATE)
    return log_conditional(specimen, update->conditional);
  if (update->kind != UPDATE_ELEMENTWISE) {
    const Finite finite = finite_of(&specimen->plan->complete, update->variables[0]);
    return log_finite(specimen, &finite);
  }
  const int64_t count = specimen_values(specimen, update->variables[0])->count;
  double *each_element = session_alloc((size_t)(count + 2 * BSM_PADDING) * sizeof(double)),
         total = 0;
  check_forget(specimen, specimen->plan->complete.stored);
  generated->local(specimen->data, specimen->state, each_element + BSM_PADDING);
  for (int64_t k = 0; k < count; k++)
    total += each_element[BSM_PADDING + k];
  return total;
}

/* The update's variables take their values from another point, and the rest keep theirs. */
static void check_ratio(Specimen *specimen, const Update *update, const bsm_update *generated)
{
  Variable **all = specimen->plan->complete.unknowns;
  const double *here = specimen_save(specimen, all);
  const double joint = specimen_density(specimen),
               conditional = conditional_density(specimen, update, generated);
  specimen_move(specimen);
  const double *there = specimen_save(specimen, update->variables);
  specimen_restore(specimen, all, here);
  specimen_restore(specimen, update->variables, there);
  const double ratio = specimen_density(specimen) - joint;
  specimen_expect(specimen, format("the log ratio of %s's conditional", update->variables[0]->name),
                  conditional_density(specimen, update, generated) - conditional, ratio,
                  1e-8 * (1 + fabs(joint) + fabs(ratio)));
  specimen_restore(specimen, all, here);
}

static double density_along(Specimen *specimen, Variable **block, const double *from,
                            const double *direction, double distance)
{
  double *point = NULL;
  for (int k = 0; k < arrlen(from); k++)
    arrput(point, from[k] + distance * direction[k]);
  specimen_restore(specimen, block, point);
  return specimen_quick_density(specimen);
}

/* Along any direction, the slope of a Gaussian's log density at its own draws is normal, with mean
 * 0 and the curvature for its variance. */
static void check_gaussian(Specimen *specimen, const Update *update, const bsm_update *generated)
{
  assert(generated->draw);
  Variable **block = update->variables;
  const double *start = specimen_save(specimen, block);
  double *direction = NULL, sum = 0, squares = 0;
  for (int k = 0; k < arrlen(start); k++)
    arrput(direction, bsm_rng_normal(&specimen->rng));
  for (int draw = 0; draw < GAUSSIAN_DRAWS && direction; draw++) {
    check_forget(specimen, specimen->plan->complete.stored);
    generated->draw(specimen->data, specimen->state, &specimen->rng);
    const double *x = specimen_save(specimen, block);
    const double ahead = density_along(specimen, block, x, direction, 1);
    const double behind = density_along(specimen, block, x, direction, -1);
    if (draw < EVALUATED_DRAWS)
      check_joint(specimen);
    const double z = (ahead - behind) / 2 /
                     sqrt(2 * density_along(specimen, block, x, direction, 0) - ahead - behind);
    sum += z;
    squares += z * z - 1;
  }
  specimen_expect(specimen, "a Gaussian block's mean score", sum / sqrt(GAUSSIAN_DRAWS), 0, 5);
  specimen_expect(specimen, "a Gaussian block's excess variance",
                  squares / sqrt(2.0 * GAUSSIAN_DRAWS), 0, 5);
  specimen_restore(specimen, block, start);
}

/* With the terms that a steady block holds, it makes up the joint density. */
static void check_remainder(Specimen *specimen, const Update *update, const bsm_update *generated)
{
  check_forget(specimen, specimen->plan->complete.stored);
  double total = generated->remainder(specimen->data, specimen->state);
  const bsm_gaussian *block =
      *(const bsm_gaussian **)bsm_field_values(specimen->state, generated->gaussian, 0);
  const bsm_quadratic *terms = &block->terms;
  const double *x = specimen_save(specimen, update->variables);
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++) {
    const bsm_form *pair[] = {form, &terms->forms[form->partner]};
    double values[] = {pair[0]->offset, pair[1]->offset};
    for (int k = 0; k < 2; k++)
      for (int e = pair[k]->start; e < pair[k]->end; e++)
        values[k] += terms->coefficients[e] * x[terms->elements[e]];
    if (form->own != 0)
      total -= form->own * block->multipliers[form->group] * values[0] * values[1] / 2;
  }
  const double right = specimen_density(specimen);
  specimen_expect(specimen, "a steady block's terms and remainder", total, right,
                  1e-8 * (1 + fabs(right)));
}

typedef struct {
  Specimen *specimen;
  Finite finite;
} Turns;

/* Changes just the current element, to the next value in its range. */
static void check_turn(Environment *environment, void *context)
{
  const Turns *turns = context;
  const Finite *finite = &turns->finite;
  double *x = evaluate_address(environment, finite->elements.ref);
  const double values[] = {*x, *x < evaluate(environment, finite->value->hi)
                                   ? *x + 1
                                   : evaluate(environment, finite->value->lo)};
  double weights[2], joints[2];
  for (int k = 0; k < 2; k++) {
    environment_set_index(environment, finite->value, values[k]);
    weights[k] = evaluate(environment, finite->log_weight);
  }
  Expr **at = finite->elements.ref->args;
  double place[BSM_MAX_RANK] = {0};
  for (int k = 0; k < arrlen(at); k++)
    place[k] = evaluate(environment, at[k]);
  for (int k = 1; k >= 0; k--) {
    *x = values[k];
    joints[k] = specimen_density(turns->specimen);
  }
  /* The density's own loops may have moved the indices. */
  for (int k = 0; k < arrlen(at); k++)
    environment_set_index(environment, at[k]->index, place[k]);
  specimen_expect(turns->specimen, "the log odds of one element", weights[1] - weights[0],
                  joints[1] - joints[0], 1e-8 * (1 + fabs(joints[0]) + fabs(joints[1])));
}

void check_update(Specimen *specimen, const Update *update, const bsm_update *generated)
{
  const Conditional *c = update->conditional;
  if (generated->draw && update->kind != UPDATE_GAUSSIAN)
    check_draws(specimen, generated->draw, update->variables,
                c ? !c->constraints && c->family < FAMILY_DIRICHLET
                  : update->kind != UPDATE_IN_TURN);
  if (update->kind == UPDATE_GAUSSIAN) {
    check_gaussian(specimen, update, generated);
    if (generated->remainder)
      check_remainder(specimen, update, generated);
  } else if (update->kind == UPDATE_IN_TURN) {
    Turns turns = {specimen, finite_in_turn(&specimen->plan->complete, update->variables[0])};
    evaluate_scope(specimen->environment, turns.finite.elements.scope, NULL, check_turn, &turns);
  } else if (update->kind != UPDATE_COUPLED)
    check_ratio(specimen, update, generated);
}
