/* Forward draws, and the engine that makes nothing else. */
#include "questions/prior.h"

#include "questions/engines.h"

#include <math.h>

enum { ENOUGH_SUCCESSES = 8, MOST_ATTEMPTS = 8000, ORDER_TRIALS = 16 };

bsm_int bsm_find_undrawable(const bsm_crew *crew)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (!crew->model->variables[crew->sampled[k]].drawable)
      return crew->sampled[k];
  return -1;
}

bsm_prior bsm_prior_of(const bsm_crew *crew)
{
  const bsm_prior prior = {crew, bsm_crew_doubles(crew, crew->model->variable_count)};
  for (bsm_int v = 0; v < crew->model->variable_count; v++)
    prior.wanted[v] = crew->model->variables[v].stored || bsm_is_sampled(crew, v);
  return prior;
}

bool bsm_prior_draw(const bsm_prior *prior, bsm_chain *chain)
{
  const bsm_crew *crew = prior->crew;
  crew->model->forward(crew->data, chain->state, &chain->rng, prior->wanted);
  return bsm_chain_find_nan(crew, chain) < 0 &&
         (!crew->model->has_require || crew->plan->log_prior(crew->data, chain->state) > -INFINITY);
}

double bsm_prior_yield(const bsm_prior *prior, bsm_chain *chain, bsm_int attempts)
{
  double successes = 0;
  for (bsm_int k = 0; k < attempts; k++)
    successes += bsm_prior_draw(prior, chain);
  return successes / (double)attempts;
}

static bool samples_outcomes(const bsm_crew *crew)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (crew->model->variables[crew->sampled[k]].role == BSM_OBSERVED)
      return true;
  return false;
}

static bool are_alike(const bsm_crew *crew, const bsm_chain *a, const bsm_chain *b)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    const bsm_int v = crew->sampled[k];
    const double *x = bsm_chain_values(crew, a, v), *y = bsm_chain_values(crew, b, v);
    for (bsm_int e = 0; e < crew->instance->shapes[v].count; e++)
      if (x[e] != y[e] && !(isnan(x[e]) && isnan(y[e])))
        return false;
  }
  return true;
}

/* Two chains that are in different places make the same draw from the same stream, unless it reads
 * what was there before. */
bool bsm_prior_is_ordered(const bsm_prior *prior, const bsm_chain *chain)
{
  const bsm_crew *crew = prior->crew;
  if (!samples_outcomes(crew))
    return true;
  bsm_chain *a = bsm_chain_new(crew, 0), *b = bsm_chain_new(crew, 0);
  a->rng = chain->rng;
  for (int trial = 0; trial < ORDER_TRIALS; trial++) {
    bsm_prior_draw(prior, a);
    b->rng = a->rng;
    bsm_prior_draw(prior, a);
    bsm_prior_draw(prior, b);
    if (!are_alike(crew, a, b))
      return false;
  }
  return true;
}

bool bsm_prior_is_practical(const bsm_prior *prior, bsm_chain *chain, double *yield)
{
  bsm_int attempts = 0, successes = 0;
  for (; successes < ENOUGH_SUCCESSES && attempts < MOST_ATTEMPTS; attempts++)
    successes += bsm_prior_draw(prior, chain);
  *yield = (double)successes / (double)attempts;
  return successes == ENOUGH_SUCCESSES;
}

double bsm_log_likelihood(const bsm_instance *instance, State *state)
{
  const bsm_plan *plan = instance->model->plan;
  const double difference =
      plan->log_joint(instance->data, state) - plan->log_prior(instance->data, state);
  return isfinite(difference) ? difference : -INFINITY;
}

typedef struct {
  bsm_engine engine;
  bsm_prior prior;
} Forward;

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  int attempts = 1;
  while (!bsm_prior_draw(&((const Forward *)engine)->prior, chain))
    attempts++;
  chain->evaluations += attempts;
  return (bsm_draw){.log_density = NAN, .acceptance = 1, .evaluations = attempts};
}

bsm_engine *bsm_forward_new(const bsm_survey *survey, const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  const bsm_prior prior = bsm_prior_of(crew);
  double yield;
  if (!bsm_prior_is_ordered(&prior, crew->chains[0])) {
    *reason = "some outcomes are read before they are drawn";
    return NULL;
  }
  if (!bsm_prior_is_practical(&prior, crew->chains[0], &yield)) {
    *reason = "too few of them meet the model's conditions";
    return NULL;
  }
  Forward *forward = BSM_NEW(crew->context, Forward, 1);
  *forward = (Forward){{.method = "exact",
                        .description = "independent draws, forward from the prior",
                        .thin = 1,
                        .ess_per_draw = 1,
                        .cost = survey->density->cost / yield,
                        .independent = true,
                        .advance = advance},
                       prior};
  return &forward->engine;
}
