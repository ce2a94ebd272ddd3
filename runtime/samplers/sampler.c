/* Takes the candidates in turn, and keeps the record of what became of each. */
#include "samplers/sampler.h"

#include "questions/engines.h"
#include "samplers/candidates.h"
#include "samplers/marginal.h"
#include "samplers/propriety.h"
#include "samplers/spikes.h"

enum { MOST_CAREFUL = 12 };
static const double converging_rhat = 1.2;

struct bsm_sampler {
  bsm_context *context;
  bsm_instance *instance;
  bsm_sampler_settings settings;
  bsm_crew *crew;
  bsm_survey survey;
  bsm_candidates candidates;
  bsm_int current, attempt;
  bsm_engine *engine;
  const char *notes;    /* on the candidates that were passed over */
  const char *reasons;  /* those, and one on the engine */
  const char *distrust; /* what no other candidate could cure, or NULL */
  const char *fault;    /* what the latest review found, or NULL */
  const bsm_progress *progress;
  double sweep_cost; /* of an effective draw, if a sweep was given up for being slow; else 0 */
  bsm_int warmup_evaluations;
  size_t chain_size;
  bsm_spikes *spikes;
};

static void set_up(bsm_context *context, void *argument)
{
  bsm_sampler *sampler = argument;
  const bsm_sampler_settings *settings = &sampler->settings;
  bsm_crew *crew = sampler->crew =
      bsm_crew_new(context, sampler->instance, settings->chains, settings->seed);
  crew->pool = settings->pool;
  crew->interrupt = settings->interrupt;
  const bsm_density *density = bsm_density_new(crew, bsm_crew_target(crew));
  const bool forced = settings->method != BSM_METHOD_AUTO && settings->method != BSM_METHOD_GIBBS;
  if (forced && density->size == 0)
    density = bsm_density_new(crew, crew->plan->general);
  else if (settings->method == BSM_METHOD_QUADRATURE)
    density = bsm_quadrature_density(density);
  sampler->survey = (bsm_survey){settings, density, .starts = bsm_starts_new(density)};
  sampler->candidates = bsm_candidates_rank(density, settings->method);
  sampler->spikes = bsm_spikes_new(density);
  sampler->notes = sampler->reasons = "";
}

static void allocate_sampler(bsm_context *context, void *argument)
{
  *(bsm_sampler **)argument = BSM_NEW(context, bsm_sampler, 1);
}

bsm_sampler *bsm_sampler_create(bsm_instance *instance, const bsm_sampler_settings *settings,
                                bsm_error *error)
{
  bsm_context *context = bsm_context_new(NULL);
  if (!context) {
    bsm_error_add(error, "out of memory");
    return NULL;
  }
  bsm_sampler *sampler = NULL;
  if (bsm_context_try(context, allocate_sampler, (void *)&sampler, error)) {
    *sampler = (bsm_sampler){.context = context, .instance = instance, .settings = *settings};
    if (bsm_context_try(context, set_up, sampler, error))
      return sampler;
  }
  bsm_context_free(context);
  return NULL;
}

void bsm_sampler_destroy(bsm_sampler *sampler)
{
  if (sampler)
    bsm_context_free(sampler->context);
}

/* ---- Chains ---- */

bsm_draw bsm_sampler_advance(bsm_sampler *sampler, int chain)
{
  return sampler->engine->advance(sampler->engine, sampler->crew->chains[chain]);
}

void bsm_sampler_step(bsm_sampler *sampler)
{
  if (sampler->engine->step)
    sampler->engine->step(sampler->engine);
}

bsm_engine *bsm_sampler_engine(const bsm_sampler *sampler)
{
  return sampler->engine;
}

State *bsm_sampler_state(bsm_sampler *sampler, int chain)
{
  return sampler->crew->chains[chain]->state;
}

static size_t carry_chain(const bsm_sampler *sampler, int index, bsm_parcel parcel)
{
  bsm_chain *chain = sampler->crew->chains[index];
  bsm_rng *rng = &chain->rng;
  bsm_parcel_carry(&parcel, rng, sizeof *rng);
  if (rng->uniforms_left < 0 || rng->uniforms_left > BSM_RNG_BUFFER || rng->normals_left < 0 ||
      rng->normals_left > BSM_RNG_BUFFER)
    rng->uniforms_left = rng->normals_left = 0;
  bsm_parcel_carry(&parcel, &chain->evaluations, sizeof chain->evaluations);
  bsm_parcel_carry_values(&parcel, sampler->crew, chain);
  if (sampler->engine->carry)
    sampler->engine->carry(sampler->engine, chain, &parcel);
  return parcel.size;
}

size_t bsm_sampler_chain_size(const bsm_sampler *sampler)
{
  return sampler->chain_size;
}

void bsm_sampler_save_chain(const bsm_sampler *sampler, int chain, void *bytes)
{
  carry_chain(sampler, chain, (bsm_parcel){.bytes = bytes});
}

void bsm_sampler_load_chain(bsm_sampler *sampler, int chain, const void *bytes)
{
  carry_chain(sampler, chain, (bsm_parcel){.bytes = (char *)bytes, .loading = true});
}

/* ---- Warm-up ---- */

static const char *name_of(const bsm_candidate *candidate)
{
  switch (candidate->kind) {
  case BSM_PROPOSALS: return "independent proposals";
  case BSM_REFITTED_PROPOSALS: return "refitted proposals";
  case BSM_MARGINAL_PROPOSALS: return "proposals without the Gaussian block";
  case BSM_GIBBS: return "the Gibbs sweep";
  case BSM_JOINT: return candidate->kernel == BSM_CAREFUL_NUTS ? "small steps" : "the joint move";
  case BSM_FORWARD_DRAWS: return "forward draws";
  case BSM_REJECTION: return "an envelope";
  default: return "exact draws";
  }
}

static bool is_last(const bsm_sampler *sampler)
{
  return sampler->current + 1 >= sampler->candidates.count;
}

static void pass_over(bsm_sampler *sampler, const char *reason)
{
  sampler->notes = bsm_format(sampler->context, "%sgave up %s, because %s\n", sampler->notes,
                              name_of(&sampler->candidates.list[sampler->current]), reason);
}

static void distrust_as_improper(bsm_sampler *sampler, const char *names)
{
  sampler->distrust = bsm_format(sampler->context,
                                 "the posterior seems improper: the data leave %s free to grow "
                                 "without limit\ngive a proper prior, such as a wide Normal",
                                 names);
}

static void find_modes(bsm_sampler *sampler)
{
  bsm_survey *survey = &sampler->survey;
  const bsm_density *density = survey->density;
  const bsm_crew *crew = sampler->crew;
  if (survey->modes || density->size == 0 || density->size > BSM_LAPLACE_SIZE ||
      density->leftover_count > 0)
    return;
  survey->modes = bsm_modes_find(density, survey->starts);
  if (survey->modes->list->flat && bsm_improper_priors(crew))
    distrust_as_improper(sampler, bsm_improper_priors(crew));
  else if (survey->modes->crowded && crew->plan->mixture_count == 0)
    sampler->distrust = bsm_format(
        sampler->context,
        "the posterior of %s has too many modes to weigh\nnarrow the priors to the ones you mean",
        bsm_crew_names(crew, crew->sampled, crew->sampled_count));
}

static bsm_engine *make_proposals(bsm_survey *survey, bsm_int effort, const char **reason)
{
  *reason =
      survey->modes->crowded ? "there are too many modes" : "the mode has no finite curvature";
  if (survey->modes->crowded || !bsm_mode_is_usable(survey->modes->list))
    return NULL;
  return bsm_independence_new(survey, effort, reason);
}

static bsm_engine *make_marginal_proposals(bsm_sampler *sampler, const char **reason)
{
  const bsm_crew *crew = sampler->crew;
  bsm_starts_find(sampler->survey.starts, crew->chains[0], 1,
                  bsm_crew_doubles(crew, sampler->survey.density->size));
  const bsm_density *density = sampler->distrust ? NULL : bsm_marginal_new(crew);
  *reason = "it cannot be integrated out";
  if (!density)
    return NULL;
  bsm_survey survey = {&sampler->settings, density, .starts = bsm_starts_new(density)};
  survey.modes = bsm_modes_find(density, survey.starts);
  bsm_engine *engine = make_proposals(&survey, 1, reason);
  if (engine)
    engine->description = bsm_format(
        sampler->context, "%s, with %s integrated out", engine->description,
        bsm_crew_names(sampler->crew, density->target->removed, density->target->removed_count));
  return engine;
}

/* Long steps seldom enter a thin tail, and the run may meet its goal before they do. */
static bsm_kernel kernel_for(const bsm_sampler *sampler, const bsm_candidate *candidate)
{
  const bsm_survey *survey = &sampler->survey;
  const bool careful = survey->tailed && survey->density->size <= MOST_CAREFUL;
  return sampler->distrust ? BSM_WALK : careful ? BSM_CAREFUL_NUTS : candidate->kernel;
}

static bsm_engine *make_engine(bsm_sampler *sampler, const bsm_candidate *candidate,
                               const char **reason)
{
  bsm_survey *survey = &sampler->survey;
  if (candidate->kind == BSM_EXACT_DRAWS)
    return bsm_exact_new(survey);
  if (candidate->kind == BSM_FORWARD_DRAWS)
    return bsm_forward_new(survey, reason);
  if (candidate->kind == BSM_MARGINAL_PROPOSALS)
    return make_marginal_proposals(sampler, reason);
  find_modes(sampler);
  survey->hasty = candidate->kind == BSM_GIBBS && !is_last(sampler) &&
                  candidate[1].kind == BSM_MARGINAL_PROPOSALS;
  if (candidate->kind == BSM_ENSEMBLE)
    return bsm_ensemble_new(survey);
  if (candidate->kind == BSM_QUADRATURE)
    return bsm_quadrature_new(survey);
  if (candidate->kind == BSM_REJECTION)
    return bsm_rejection_new(survey, sampler->engine);
  if (candidate->kind == BSM_GIBBS)
    return bsm_gibbs_new(survey, candidate->kernel, candidate->interweaves, reason);
  if (candidate->kind == BSM_JOINT)
    return bsm_joint_new(survey, kernel_for(sampler, candidate), reason);
  survey->hasty = bsm_marginal_exists(sampler->crew);
  return make_proposals(survey, candidate->kind == BSM_PROPOSALS ? 1 : 4, reason);
}

static void check_propriety(bsm_sampler *sampler)
{
  const bsm_crew *crew = sampler->crew;
  if (sampler->distrust || !bsm_improper_priors(crew))
    return;
  void *saved = bsm_crew_bytes(crew, sampler->chain_size);
  bsm_sampler_save_chain(sampler, 0, saved);
  const char *names = bsm_find_improper(sampler->engine, crew, crew->chains[0]);
  bsm_sampler_load_chain(sampler, 0, saved);
  if (names)
    distrust_as_improper(sampler, names);
}

static void warm_up(bsm_context *context, void *argument)
{
  bsm_sampler *sampler = argument;
  const bsm_candidates *candidates = &sampler->candidates;
  const char *reason = "no way of sampling is left";
  for (; sampler->current < candidates->count; sampler->current++) {
    const bsm_candidate *candidate = &candidates->list[sampler->current];
    /* A refit is for a proposal that passed in warm-up, and failed afterwards. */
    if (candidate->kind == BSM_REFITTED_PROPOSALS && sampler->attempt == 0)
      continue;
    sampler->engine = make_engine(sampler, candidate, &reason);
    if (sampler->engine || bsm_crew_interrupted(sampler->crew))
      break;
    pass_over(sampler, reason);
  }
  if (bsm_crew_interrupted(sampler->crew))
    return;
  if (sampler->current >= candidates->count)
    bsm_fail(context, "%s", sampler->distrust ? sampler->distrust : reason);
  sampler->chain_size = carry_chain(sampler, 0, (bsm_parcel){0});
  /* Its draws would wait for ever if an interrupt left no point any density. */
  sampler->crew->warming = false;
  check_propriety(sampler);
  sampler->reasons = bsm_format(context, "%s%s", sampler->notes, sampler->engine->description);
  sampler->warmup_evaluations = bsm_crew_evaluations(sampler->crew);
}

bsm_verdict bsm_sampler_warm_up(bsm_sampler *sampler, bsm_error *error)
{
  sampler->crew->warming = true;
  const bool warm = bsm_context_try(sampler->context, warm_up, sampler, error);
  sampler->crew->warming = false;
  return warm || bsm_crew_interrupted(sampler->crew) ? BSM_GO_ON : BSM_FAILED;
}

/* ---- Reviews ---- */

/* A sweep that was merely slow comes round again as the last candidate, so those in between must
 * do better than it did. */
static const char *judge_mixing(bsm_sampler *sampler)
{
  const bsm_candidate *candidate = &sampler->candidates.list[sampler->current];
  const bsm_progress *progress = sampler->progress;
  const double cost = bsm_cost_of_effective_draw(sampler->engine, progress);
  const char *fault =
      bsm_candidate_judge(candidate, is_last(sampler), sampler->engine, &sampler->survey, progress);
  if (fault && candidate->kind == BSM_GIBBS && progress->rhat < converging_rhat)
    sampler->sweep_cost = cost;
  const bool outdone = sampler->sweep_cost > 0 && cost > 2 * sampler->sweep_cost;
  if (!fault && outdone && !is_last(sampler) && !progress->last)
    return "it is slower than the Gibbs sweep";
  return fault;
}

static void check_for_spikes(bsm_sampler *sampler)
{
  const bsm_int variable = bsm_spikes_find(sampler->spikes);
  if (variable >= 0)
    sampler->distrust = bsm_format(
        sampler->context,
        "the posterior seems improper: the likelihood has no ceiling at extreme values of %s, as "
        "when tied data are fitted exactly\nsay how the data were rounded, with `censored`, or "
        "give a prior that rules those values out, such as a LogNormal",
        sampler->crew->model->variables[variable].name);
}

static void find_fault(bsm_context *context, void *argument)
{
  (void)context;
  bsm_sampler *sampler = argument;
  bsm_engine *engine = sampler->engine;
  sampler->fault = engine->find_fault ? engine->find_fault(engine) : NULL;
  if (!sampler->fault)
    sampler->fault = judge_mixing(sampler);
  /* A wild proposal can find a spike that is only rounding, and the next candidate will not. */
  if (sampler->fault && !is_last(sampler))
    pass_over(sampler, sampler->fault);
  else
    check_for_spikes(sampler);
}

void bsm_sampler_start_again(bsm_sampler *sampler)
{
  const bsm_crew *crew = sampler->crew;
  sampler->attempt++;
  sampler->current++;
  /* The next warm-up must not depend on how many draws were taken, or it could not be replayed. */
  for (bsm_int c = 0; c < crew->count; c++)
    bsm_rng_start(&crew->chains[c]->rng, sampler->settings.seed,
                  (uint64_t)(sampler->attempt * crew->count + c));
}

bsm_verdict bsm_sampler_review(bsm_sampler *sampler, const bsm_progress *progress,
                               bsm_error *message)
{
  sampler->progress = progress;
  if (!sampler->distrust && !bsm_context_try(sampler->context, find_fault, sampler, message))
    return BSM_FAILED;
  if (sampler->distrust) {
    bsm_error_add(message, "%s", sampler->distrust);
    return BSM_UNTRUSTED;
  }
  if (!sampler->fault)
    return BSM_GO_ON;
  if (!is_last(sampler)) {
    bsm_sampler_start_again(sampler);
    return BSM_START_AGAIN;
  }
  bsm_error_add(message, "sampling has failed, because %s", sampler->fault);
  bsm_error_add(message, "%s",
                sampler->settings.method == BSM_METHOD_AUTO && !sampler->crew->plan->overridden
                    ? "give these tighter priors, or tell their modes apart with 'require'"
                    : "leave the choice of method to the sampler, or give these tighter priors");
  return BSM_UNTRUSTED;
}

bsm_sampler_record bsm_sampler_describe(bsm_sampler *sampler)
{
  static const bsm_engine none = {.method = "none", .thin = 1, .ess_per_draw = 1};
  const bsm_engine *engine = sampler->engine ? sampler->engine : &none;
  bsm_sampler_record record = {.method = engine->method,
                               .reasons = sampler->reasons,
                               .attempt = sampler->attempt,
                               .thin = engine->thin,
                               .warmup_evaluations = sampler->warmup_evaluations,
                               .ess_per_draw = engine->ess_per_draw,
                               .cost = engine->cost,
                               .independent = engine->independent};
  record.evaluations = bsm_crew_evaluations(sampler->crew) - sampler->warmup_evaluations;
  return record;
}
