/* Checks of what is computed and drawn after sampling. */
#include <math.h>

#include "checks.h"

bool check_is_predicted(const bsm_variable *variable)
{
  return variable->role == BSM_PREDICTION || (variable->role == BSM_OBSERVED && !variable->imputed);
}

static bool is_reported(const bsm_variable *variable)
{
  return variable->role == BSM_REPORTED;
}

typedef struct {
  Specimen *specimen;
  const Statement *statement;
  Variable *copy;
} Reported;

static void check_element(Environment *environment, void *context)
{
  const Reported *reported = context;
  const double found =
      evaluate(environment, expr_ref(reported->copy, reported->statement->target->args));
  const double right = evaluate(environment, reported->statement->value);
  if (found != right && !(isnan(found) && isnan(right)))
    specimen_expect(reported->specimen, reported->copy->name, found, right,
                    1e-9 * (1 + fabs(right)));
}

static void check_reported(Specimen *specimen)
{
  specimen_forward(specimen, is_reported);
  each (slot, specimen->plan->frame->slots)
    each (statement, slot->variable->declaration->statements)
      if ((*statement)->kind == STATEMENT_DEFINE &&
          is_reported(&specimen->instance->model->variables[slot->number]))
        evaluate_scope(specimen->environment, (*statement)->scope, NULL, check_element,
                       &(Reported){specimen, *statement, slot->value});
}

static void check_predictions(Specimen *specimen)
{
  const bsm_instance *instance = specimen->instance;
  Variable **drawn = NULL;
  each (slot, specimen->plan->frame->slots) {
    const bsm_variable *variable = &instance->model->variables[slot->number];
    const bool gaps = instance->shapes[slot->number].gaps > 0;
    if (!check_is_predicted(variable) || (variable->role == BSM_OBSERVED && !gaps))
      continue;
    if (gaps)
      specimen_read_copy(specimen, slot);
    /* One element of a simplex or a matrix cannot take a step alone. */
    if (slot->variable->declaration->statements[0]->form <= FORM_VECTOR)
      arrput(drawn, slot->value);
  }
  specimen->predicting = true;
  specimen_forward(specimen, check_is_predicted);
  if (drawn)
    check_draws(specimen, NULL, drawn, true);
}

void check_forward(Specimen *specimen)
{
  check_predictions(specimen);
  check_reported(specimen);
}
