/* Makes the chains of one job, and answers small questions about their variables. */
#include "samplers/crew.h"

#include <math.h>
#include <string.h>

enum { WAKING_COST = 200000, MOST_NAMES = 8 };

bool bsm_is_free(const bsm_crew *crew, bsm_int variable, bsm_int element)
{
  const double *mask = bsm_state_mask(crew->instance, crew->chains[0]->state, variable);
  return mask ? mask[element] != 0 : bsm_element_exists(&crew->instance->shapes[variable], element);
}

static bool needs_sampling(const bsm_crew *crew, bsm_int variable)
{
  const bsm_variable *v = &crew->model->variables[variable];
  const bsm_shape *shape = &crew->instance->shapes[variable];
  if (v->role != BSM_UNKNOWN)
    return v->role == BSM_OBSERVED && v->imputed && shape->gaps > 0;
  for (bsm_int e = 0; e < shape->count; e++)
    if (bsm_is_free(crew, variable, e))
      return true;
  return false;
}

bsm_chain *bsm_chain_new(const bsm_crew *crew, bsm_int index)
{
  bsm_chain *chain = bsm_crew_bytes(crew, sizeof *chain);
  chain->index = index;
  chain->state = bsm_state_new(crew->instance, bsm_context_error(crew->context));
  if (!chain->state)
    bsm_abandon(crew->context);
  return chain;
}

bsm_crew *bsm_crew_new(bsm_context *context, const bsm_instance *instance, bsm_int count,
                       uint64_t seed)
{
  const bsm_model *model = instance->model;
  bsm_crew *crew = BSM_NEW(context, bsm_crew, 1);
  *crew = (bsm_crew){.instance = instance,
                     .model = model,
                     .plan = model->plan,
                     .data = instance->data,
                     .context = context,
                     .count = count,
                     .chains = BSM_NEW(context, bsm_chain *, count),
                     .sampled = BSM_NEW(context, bsm_int, model->variable_count),
                     .plain = instance->complete && !instance->holds &&
                              !(instance->prior_only && model->has_factor)};
  for (bsm_int c = 0; c < count; c++) {
    crew->chains[c] = bsm_chain_new(crew, c);
    bsm_rng_start(&crew->chains[c]->rng, seed, (uint64_t)c);
  }
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (needs_sampling(crew, v))
      crew->sampled[crew->sampled_count++] = v;
  return crew;
}

double *bsm_crew_doubles(const bsm_crew *crew, bsm_int count)
{
  return bsm_allocate(crew->context, (double)count);
}

void *bsm_crew_bytes(const bsm_crew *crew, size_t size)
{
  return bsm_crew_doubles(crew, (bsm_int)(size / sizeof(double)) + 1);
}

typedef struct {
  const bsm_crew *crew;
  bsm_chain_task *task;
  void *shared;
} Errand;

static void run_errand(void *shared, bsm_int index)
{
  const Errand *errand = shared;
  errand->task(errand->shared, errand->crew->chains[index]);
}

void bsm_crew_run(const bsm_crew *crew, double cost, bsm_chain_task *task, void *shared)
{
  Errand errand = {crew, task, shared};
  bsm_pool_run(cost < WAKING_COST ? NULL : crew->pool, crew->count, run_errand, &errand);
  bsm_crew_stop_if_called_off(crew);
}

void bsm_crew_stop_if_called_off(const bsm_crew *crew)
{
  if (bsm_crew_called_off(crew))
    bsm_fail(crew->context, "interrupted");
}

bsm_int bsm_crew_evaluations(const bsm_crew *crew)
{
  bsm_int evaluations = 0;
  for (bsm_int c = 0; c < crew->count; c++)
    evaluations += crew->chains[c]->evaluations;
  return evaluations;
}

double bsm_chain_log_joint(const bsm_crew *crew, bsm_chain *chain)
{
  if (bsm_crew_called_off(crew))
    return -INFINITY;
  chain->evaluations++;
  const double log_joint = crew->plan->log_joint(crew->data, chain->state);
  return isnan(log_joint) ? -INFINITY : log_joint;
}

bool bsm_chain_accepts(bsm_chain *chain, double log_ratio)
{
  return log_ratio >= 0 || -bsm_standard_exponential_draw(&chain->rng) < log_ratio;
}

bsm_int bsm_chain_find_nan(const bsm_crew *crew, const bsm_chain *chain)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    const bsm_shape *shape = &crew->instance->shapes[crew->sampled[k]];
    const double *values = bsm_chain_values(crew, chain, crew->sampled[k]);
    for (bsm_int e = 0; e < shape->count; e++)
      if (isnan(values[e]) && bsm_element_exists(shape, e))
        return crew->sampled[k];
  }
  return -1;
}

bool bsm_chain_sweep_exactly(const bsm_crew *crew, bsm_chain *chain, bsm_int sweeps,
                             bool only_reals)
{
  for (bsm_int k = 0; k < sweeps * crew->plan->update_count; k++) {
    const bsm_update *update = &crew->plan->updates[k % crew->plan->update_count];
    if (bsm_crew_called_off(crew) || bsm_chain_find_nan(crew, chain) >= 0)
      return false;
    if (update->kind == BSM_EXACT && !(only_reals && bsm_is_discrete(crew, update->variables[0])))
      update->draw(crew->data, chain->state, &chain->rng);
  }
  return true;
}

bool bsm_is_listed(const bsm_int *list, bsm_int count, bsm_int variable)
{
  for (bsm_int k = 0; k < count; k++)
    if (list[k] == variable)
      return true;
  return false;
}

bool bsm_is_sampled(const bsm_crew *crew, bsm_int variable)
{
  return bsm_is_listed(crew->sampled, crew->sampled_count, variable);
}

bool bsm_is_discrete(const bsm_crew *crew, bsm_int variable)
{
  return crew->model->variables[variable].type != BSM_REAL;
}

bsm_bounds bsm_variable_bounds(const bsm_crew *crew, bsm_int variable)
{
  const bsm_variable *v = &crew->model->variables[variable];
  bsm_bounds bounds = {v->lower ? *bsm_field_values(crew->data, v->lower, 0) : -INFINITY,
                       v->upper ? *bsm_field_values(crew->data, v->upper, 0) : INFINITY};
  if (v->type == BSM_BOOL)
    bounds = (bsm_bounds){fmax(bounds.lo, 0), fmin(bounds.hi, 1)};
  return v->type == BSM_REAL ? bounds : (bsm_bounds){ceil(bounds.lo), floor(bounds.hi)};
}

const char *bsm_crew_names(const bsm_crew *crew, const bsm_int *variables, bsm_int count)
{
  const char *text = "";
  for (bsm_int k = 0; k < count && k < MOST_NAMES; k++)
    text = bsm_format(crew->context, "%s%s%s", text, k ? ", " : "",
                      crew->model->variables[variables[k]].name);
  return count > MOST_NAMES ? bsm_format(crew->context, "%s and others", text) : text;
}

void bsm_parcel_carry(bsm_parcel *parcel, void *thing, size_t size)
{
  if (parcel->bytes && parcel->loading)
    memcpy(thing, parcel->bytes + parcel->size, size);
  else if (parcel->bytes)
    memcpy(parcel->bytes + parcel->size, thing, size);
  parcel->size += size;
}

void bsm_parcel_carry_values(bsm_parcel *parcel, const bsm_crew *crew, bsm_chain *chain)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    bsm_parcel_carry(parcel, bsm_chain_values(crew, chain, crew->sampled[k]),
                     sizeof(double) * (size_t)crew->instance->shapes[crew->sampled[k]].count);
}

const bsm_target *bsm_crew_target(const bsm_crew *crew)
{
  if (crew->plain)
    return crew->plan->fast;
  const bool only_gaps = !crew->instance->holds && !crew->instance->prior_only;
  return only_gaps && crew->plan->gapped ? crew->plan->gapped : crew->plan->general;
}
