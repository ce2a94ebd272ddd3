/* Making a chain's State, and copying between States. */
#include "base/context.h"
#include "bsm_plan.h"
#include "data/instance.h"

#include <math.h>
#include <string.h>

typedef struct {
  const bsm_instance *instance;
  State *state;
} Request;

static void set_switch(State *state, bsm_field field, double value)
{
  if (field)
    *bsm_field_values(state, field, 0) = value;
}

/* Puts in the --init and --fix values, and holds the latter. */
static void apply_options(const bsm_instance *instance, State *state, bsm_int variable)
{
  const bsm_shape *shape = &instance->shapes[variable];
  double *values = bsm_state_values(instance, state, variable);
  double *mask = bsm_state_mask(instance, state, variable);
  for (bsm_int e = 0; values && shape->initial && e < shape->count; e++)
    if (!isnan(shape->initial[e]))
      values[e] = shape->initial[e];
  for (bsm_int e = 0; values && mask && shape->fixed && e < shape->count; e++) {
    if (!isnan(shape->fixed[e])) {
      values[e] = shape->fixed[e];
      mask[e] = 0;
    }
  }
}

/* What is left out still gives a start, and so the totals in Multinomial(sum(y), p). */
const double *bsm_given_values(const bsm_instance *instance, bsm_int variable)
{
  const bsm_model *model = instance->model;
  for (bsm_int i = 0; instance->prior_only && i < model->input_count; i++)
    if (model->inputs[i].field == model->variables[variable].recorded)
      return instance->inputs[i].values;
  return bsm_recorded(instance, variable);
}

void bsm_state_fill_observed(const bsm_instance *instance, State *state, bsm_int variable)
{
  const bsm_shape *shape = &instance->shapes[variable];
  const double *recorded = bsm_recorded(instance, variable);
  double *values = bsm_state_values(instance, state, variable);
  double *mask = bsm_state_mask(instance, state, variable);
  if (!recorded || !values)
    return;
  memcpy(values, bsm_given_values(instance, variable), (size_t)shape->count * sizeof *values);
  for (bsm_int e = 0; mask && e < shape->count; e++)
    mask[e] = isnan(recorded[e]) && bsm_element_exists(shape, e);
  apply_options(instance, state, variable);
}

static void free_unknown(const bsm_instance *instance, State *state, bsm_int variable)
{
  const bsm_shape *shape = &instance->shapes[variable];
  double *mask = bsm_state_mask(instance, state, variable);
  for (bsm_int e = 0; mask && e < shape->count; e++)
    mask[e] = bsm_element_exists(shape, e);
  apply_options(instance, state, variable);
}

static void allocate(bsm_context *context, void *argument)
{
  Request *request = argument;
  const bsm_model *model = request->instance->model;
  /* As doubles, it has cache lines to itself. */
  request->state = (State *)bsm_allocate(context, ceil((double)model->state_size / sizeof(double)));
  if (model->allocate)
    model->allocate(request->instance->data, request->state, context);
}

State *bsm_state_new(const bsm_instance *instance, bsm_error *error)
{
  const bsm_model *model = instance->model;
  Request request = {instance, NULL};
  if (!bsm_context_try(instance->context, allocate, &request, error))
    return NULL;
  State *state = request.state;
  for (bsm_int v = 0; v < model->variable_count; v++) {
    const bsm_variable *variable = &model->variables[v];
    if (variable->role <= BSM_PREDICTION)
      free_unknown(instance, state, v);
    else if (variable->role == BSM_OBSERVED && (variable->imputed || instance->shapes[v].gaps > 0))
      bsm_state_fill_observed(instance, state, v);
  }
  set_switch(state, model->use_factors, !instance->prior_only);
  if (model->plan) {
    set_switch(state, model->plan->use_jacobian, 1);
    set_switch(state, model->plan->sharpness, 1);
  }
  return state;
}

void bsm_state_copy(const bsm_instance *instance, State *to, const State *from)
{
  for (bsm_int v = 0; v < instance->model->variable_count; v++) {
    const bsm_shape *shape = &instance->shapes[v];
    double *values = bsm_state_values(instance, to, v);
    if (values && (instance->model->variables[v].role <= BSM_PREDICTION || shape->gaps > 0))
      memmove(values, bsm_state_values(instance, from, v), (size_t)shape->count * sizeof *values);
  }
}

static void find_zero_density(bsm_context *context, void *argument)
{
  const Request *request = argument;
  const bsm_instance *instance = request->instance;
  if (instance->model->find_zero_density)
    instance->model->find_zero_density(instance->data, request->state, context);
}

bool bsm_state_check_density(const bsm_instance *instance, State *state, bsm_error *error)
{
  Request request = {instance, state};
  return bsm_context_try(instance->context, find_zero_density, &request, error);
}
