/* Draws the unknowns forward where that is practical, and else takes distant draws of a sampler
 * that has no data. The outcomes and predictions follow forward from them. */
#include "questions/worlds.h"

#include <inttypes.h>
#include <math.h>

enum { SPACING = 64, MOST_ATTEMPTS = 1000, WARMING_ESS = 200 };

const char *bsm_find_censored(const bsm_model *model)
{
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (model->variables[v].censored)
      return model->variables[v].name;
  return NULL;
}

static bool is_input(const bsm_model *model, const bsm_variable *variable)
{
  for (bsm_int i = 0; i < model->input_count; i++)
    if (model->inputs[i].field == variable->recorded)
      return true;
  return false;
}

/* Why a variable cannot be simulated, or NULL. */
static const char *find_obstacle(const bsm_crew *crew, bsm_int v)
{
  const bsm_variable *variable = &crew->model->variables[v];
  const bool observed = variable->role == BSM_OBSERVED;
  if (observed && !is_input(crew->model, variable))
    return "it is computed from other data, which cannot be worked back from it";
  if (observed && !variable->drawable && !variable->imputed)
    return "its distribution has no way of drawing";
  if (bsm_is_sampled(crew, v) && !variable->proper)
    return "its prior is improper; give it a proper one, or a value with --fix";
  return NULL;
}

static void read_log_prior(void *shared, bsm_int chain, State *state, double *row)
{
  (void)chain;
  const bsm_crew *crew = shared;
  *row = crew->plan->log_prior(crew->data, state);
}

static void settle(bsm_trace *trace)
{
  if (!trace->doubt)
    bsm_trace_extend(trace, WARMING_ESS);
  if (trace->doubt)
    bsm_fail(trace->context, "the prior cannot be sampled: %s", trace->doubt);
}

static bsm_trace *warm_sampler(bsm_call *call, bsm_instance *instance, const bsm_crew *crew)
{
  const bsm_sampler_settings settings = {BSM_METHOD_AUTO,       BSM_ANSWER_CHAINS,
                                         bsm_seed_for(call, 1), -1,
                                         .ess = 1000,           .pool = call->pool};
  bsm_trace *trace = BSM_NEW(call->context, bsm_trace, 1);
  *trace = (bsm_trace){call->context,     bsm_open_sampler(call->context, instance, &settings),
                       settings.chains,   1,
                       read_log_prior,    (void *)crew,
                       .pool = call->pool};
  settle(trace);
  return trace;
}

/* A censored row or a factor is evidence that cannot be simulated, so it joins the prior. The other
 * outcomes are missing. */
static bsm_instance *hold_evidence(bsm_call *call, const bsm_instance *prior)
{
  State *state = bsm_crew_for(call, prior, 1, 0)->chains[0]->state;
  for (bsm_int v = 0; v < call->model->variable_count; v++) {
    const bsm_variable *variable = &call->model->variables[v];
    if (variable->role != BSM_OBSERVED)
      continue;
    if (variable->censored && !variable->bounded)
      bsm_fail(call->context,
               "%s:%" PRId64 ": '%s' cannot be simulated: which of its rows are censored must "
               "follow from a column of data, as in `when alive[i]`",
               call->model->file, variable->line, variable->name);
    if (variable->chooses)
      bsm_fail(call->context,
               "%s:%" PRId64 ": '%s' cannot be simulated beside censored rows or a factor, since "
               "it chooses statements\nlet a second input choose them; a missing outcome needs no "
               "condition",
               call->model->file, variable->line, variable->name);
    const double *bounded = bsm_field_values(prior->data, variable->bounded, variable->rank);
    bsm_state_fill_observed(prior, state, v);
    bsm_int simulated = 0;
    for (bsm_int e = 0; e < prior->shapes[v].count; e++)
      if (bsm_element_exists(&prior->shapes[v], e) && !(bounded && bounded[e] != 0)) {
        bsm_state_values(prior, state, v)[e] = NAN;
        simulated++;
      }
    if (bounded && simulated == 0)
      bsm_fail(call->context, "%s:%" PRId64 ": '%s' cannot be simulated: every row is censored",
               call->model->file, variable->line, variable->name);
  }
  return bsm_keep_instance(
      call->context, bsm_instance_with_outcomes(prior, state, bsm_context_error(call->context)));
}

bsm_worlds bsm_worlds_open(bsm_call *call, bool conditional)
{
  const bsm_model *model = call->model;
  bsm_sources sources = call->options.sources;
  sources.prior_only = true;
  bsm_instance *given = bsm_load_data(call, &sources);
  const bool informed = conditional && (model->has_factor || bsm_find_censored(model));
  bsm_instance *instance = informed ? hold_evidence(call, given) : given;
  const bsm_crew *crew = bsm_crew_for(call, instance, 1, 0);
  bsm_worlds worlds = {given, crew, bsm_prior_of(crew), NULL,
                       bsm_crew_doubles(crew, model->variable_count)};
  for (bsm_int v = 0; v < model->variable_count; v++) {
    const char *obstacle = find_obstacle(crew, v);
    if (obstacle)
      bsm_fail(call->context, "%s:%" PRId64 ": '%s' cannot be simulated: %s", model->file,
               model->variables[v].line, model->variables[v].name, obstacle);
    worlds.wanted[v] = !bsm_is_sampled(crew, v) &&
                       (model->variables[v].role != BSM_NAMED || model->variables[v].stored);
  }
  double yield;
  if (bsm_find_undrawable(crew) >= 0 || informed || (conditional && instance->holds) ||
      !bsm_prior_is_ordered(&worlds.prior, crew->chains[0]) ||
      !bsm_prior_is_practical(&worlds.prior, crew->chains[0], &yield))
    worlds.trace = warm_sampler(call, instance, crew);
  return worlds;
}

static void draw_unknowns(const bsm_worlds *worlds, bsm_chain *chain)
{
  if (!worlds->trace) {
    while (!bsm_prior_draw(&worlds->prior, chain))
      continue;
    return;
  }
  const int source = (int)bsm_rng_below(&chain->rng, BSM_ANSWER_CHAINS);
  bsm_sampler *sampler = worlds->trace->sampler;
  /* A fault that warm-up did not show would pass for one of the sampler under test. */
  for (;; settle(worlds->trace)) {
    for (bsm_int k = 0; k < SPACING; k++)
      bsm_sampler_advance(sampler, source);
    if (bsm_trace_is_sound(worlds->trace))
      break;
  }
  bsm_state_copy(worlds->crew->instance, chain->state, bsm_sampler_state(sampler, source));
}

/* An outcome with a parameter outside its domain, or -1. */
static bsm_int find_impossible(const bsm_crew *crew, const State *state)
{
  for (bsm_int v = 0; v < crew->model->variable_count; v++) {
    const bsm_shape *shape = &crew->instance->shapes[v];
    for (bsm_int e = 0; crew->model->variables[v].role == BSM_OBSERVED && e < shape->count; e++)
      if (bsm_element_exists(shape, e) && !isfinite(bsm_state_values(crew->instance, state, v)[e]))
        return v;
  }
  return -1;
}

State *bsm_worlds_next(const bsm_worlds *worlds)
{
  const bsm_crew *crew = worlds->crew;
  bsm_chain *chain = crew->chains[0];
  for (bsm_int attempt = 1;; attempt++) {
    draw_unknowns(worlds, chain);
    crew->model->forward(crew->data, chain->state, &chain->rng, worlds->wanted);
    const bsm_int impossible = find_impossible(crew, chain->state);
    if (impossible < 0)
      return chain->state;
    if (attempt == MOST_ATTEMPTS)
      bsm_fail(crew->context,
               "%s:%" PRId64 ": '%s' cannot be simulated: its parameters are outside their domain",
               crew->model->file, crew->model->variables[impossible].line,
               crew->model->variables[impossible].name);
  }
}
