/* Ranks the engines by the plan's structure and the loaded sizes, and sets the limits of their
 * patience in counted work. */
#include "samplers/candidates.h"

#include "questions/prior.h"
#include "samplers/marginal.h"

enum { MOST_PROPOSED = 48, MOST_REFITTED = 12, FEWEST_STEPS = 500 };
static const double proposal_yield = 0.05, gibbs_yield = 0.008, hmc_yield = 0.01,
                    nuts_yield = 0.001;
static const double costly_gradient = 1e5, brisk_gibbs_yield = 0.1;
/* The last candidate gets this many steps in each chain, or these operations, to show progress. */
static const double patient_steps = 200000, patient_cost = 3e10;
static const double split_rhat = 1.1;

static void add(bsm_candidates *candidates, bsm_candidate candidate)
{
  candidates->list[candidates->count++] = candidate;
}

static bool has_update_of_kind(const bsm_plan *plan, bsm_int kind)
{
  for (bsm_int k = 0; k < plan->update_count; k++)
    if (plan->updates[k].kind == kind)
      return true;
  return false;
}

static bool has_steady_block(const bsm_plan *plan)
{
  for (bsm_int k = 0; k < plan->update_count; k++)
    if (plan->updates[k].remainder)
      return true;
  return false;
}

static bool draws_reals_exactly(const bsm_crew *crew)
{
  for (const bsm_update *update = crew->plan->updates;
       update < crew->plan->updates + crew->plan->update_count; update++)
    for (bsm_int k = 0; k < update->variable_count; k++)
      if (update->kind != BSM_EXACT && !bsm_is_discrete(crew, update->variables[k]))
        return false;
  return true;
}

static void add_sweeps(bsm_candidates *candidates, const bsm_plan *plan)
{
  add(candidates, (bsm_candidate){BSM_GIBBS, BSM_NUTS, .interweaves = !plan->overridden});
  if (has_update_of_kind(plan, BSM_COUPLED))
    add(candidates, (bsm_candidate){BSM_GIBBS, BSM_CAREFUL_NUTS, .least_yield = 0});
}

static void rank_automatically(bsm_candidates *candidates, const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bool proposable = density->size <= MOST_PROPOSED && density->leftover_count == 0;
  /* With few coordinates, the joint move is as cheap as a sweep and has shed its correlations;
   * but no one metric suits all the modes of a mixture, or all the values of discrete unknowns. */
  const bool awkward = density->size > MOST_PROPOSED || crew->plan->mixture_count > 0 ||
                       (density->leftover_count > 0 && density->size > 0);
  if (proposable) {
    add(candidates, (bsm_candidate){.kind = BSM_PROPOSALS, .least_yield = proposal_yield});
    if (density->size <= MOST_REFITTED)
      add(candidates,
          (bsm_candidate){.kind = BSM_REFITTED_PROPOSALS, .least_yield = proposal_yield});
  }
  /* Discrete leftovers slow every candidate alike. */
  const bool whole = density->leftover_count == 0;
  const bool sweepable = crew->plain && draws_reals_exactly(crew);
  if (bsm_marginal_exists(crew)) {
    /* A sweep may do as well as a proposal, and costs less: far less if it has a shortcut. */
    const double costly = has_steady_block(crew->plan) ? costly_gradient / 3 : costly_gradient;
    if (awkward && sweepable && density->cost > costly)
      add(candidates, (bsm_candidate){BSM_GIBBS, BSM_NUTS, .least_yield = brisk_gibbs_yield});
    add(candidates, (bsm_candidate){.kind = BSM_MARGINAL_PROPOSALS, .least_yield = proposal_yield});
  }
  if (awkward && sweepable)
    add(candidates,
        (bsm_candidate){BSM_GIBBS, BSM_NUTS, .least_yield = whole ? gibbs_yield : nuts_yield});
  add(candidates,
      (bsm_candidate){BSM_JOINT, BSM_HMC, .least_yield = whole ? hmc_yield : nuts_yield});
  if (!awkward && sweepable)
    add(candidates, (bsm_candidate){BSM_GIBBS, BSM_NUTS, .least_yield = nuts_yield});
  if (density->size > 0)
    add(candidates, (bsm_candidate){BSM_JOINT, BSM_CAREFUL_NUTS, .least_yield = nuts_yield});
  if (crew->plain)
    add(candidates, (bsm_candidate){BSM_GIBBS, BSM_CAREFUL_NUTS, .least_yield = 0});
}

bsm_candidates bsm_candidates_rank(const bsm_density *density, bsm_method method)
{
  const bsm_crew *crew = density->crew;
  const bool by_plan = method == BSM_METHOD_AUTO || method == BSM_METHOD_GIBBS;
  const bool overridden = crew->plain && crew->plan->overridden;
  const bool closed = crew->plain && crew->plan->closed;
  const bool solved = density->size == 0 && density->leftover_count == 0;
  bsm_candidates candidates = {0};
  if (method == BSM_METHOD_AUTO && crew->sampled_count > 0 && crew->instance->prior_only &&
      !crew->instance->holds && bsm_find_undrawable(crew) < 0)
    add(&candidates, (bsm_candidate){.kind = BSM_FORWARD_DRAWS});
  if (crew->sampled_count == 0 || (by_plan && closed) ||
      (solved && method != BSM_METHOD_REJECTION &&
       !(by_plan && crew->plain && (overridden || method == BSM_METHOD_GIBBS)))) {
    add(&candidates, (bsm_candidate){.kind = BSM_EXACT_DRAWS});
  } else if (by_plan && crew->plain && (overridden || method == BSM_METHOD_GIBBS)) {
    add_sweeps(&candidates, crew->plan);
  } else if (method == BSM_METHOD_AUTO) {
    rank_automatically(&candidates, density);
  } else if (method == BSM_METHOD_ENSEMBLE) {
    add(&candidates, (bsm_candidate){.kind = BSM_ENSEMBLE});
  } else if (method == BSM_METHOD_QUADRATURE) {
    add(&candidates, (bsm_candidate){.kind = BSM_QUADRATURE});
  } else if (method == BSM_METHOD_REJECTION) {
    while (candidates.count < BSM_MOST_CANDIDATES) /* each has a higher envelope than the last */
      add(&candidates, (bsm_candidate){.kind = BSM_REJECTION});
  } else if (method == BSM_METHOD_NUTS) {
    add(&candidates, (bsm_candidate){BSM_JOINT, BSM_NUTS, .least_yield = 0});
    add(&candidates, (bsm_candidate){BSM_JOINT, BSM_CAREFUL_NUTS, .least_yield = 0});
  } else {
    add(&candidates, (bsm_candidate){BSM_JOINT, method == BSM_METHOD_SLICE ? BSM_SLICE : BSM_WALK,
                                     .least_yield = 0});
  }
  return candidates;
}

double bsm_cost_of_effective_draw(const bsm_engine *engine, const bsm_progress *progress)
{
  return (double)progress->draws * engine->cost / progress->ess;
}

const char *bsm_candidate_judge(const bsm_candidate *candidate, bool last, const bsm_engine *engine,
                                const bsm_survey *survey, const bsm_progress *progress)
{
  const bsm_crew *crew = survey->density->crew;
  const double steps = (double)(progress->draws * engine->thin);
  const double yield = progress->ess / (steps * (double)crew->count);
  if (steps < FEWEST_STEPS || bsm_crew_interrupted(crew))
    return NULL;
  /* Draws so far apart that they are independent do not show how much each step yields. */
  const bool correlated = progress->ess < (double)(progress->draws * crew->count) / 2;
  /* A few effective draws for each chain are what even stuck chains seem to have. */
  const bool poor = !last && correlated && yield < candidate->least_yield &&
                    steps * candidate->least_yield > 5 && progress->ess < survey->settings->ess / 3;
  const bool spent = steps > patient_steps || (double)progress->draws * engine->cost > patient_cost;
  const bool split = progress->rhat > split_rhat && (spent || (progress->last && !last));
  if (!poor && !split)
    return NULL;
  const char *names =
      progress->worst ? progress->worst : bsm_crew_names(crew, crew->sampled, crew->sampled_count);
  if (progress->rhat > split_rhat)
    return bsm_format(crew->context, "the chains are stuck, or disagree, about %s", names);
  return bsm_format(crew->context, "the chains mix too slowly in %s", names);
}
