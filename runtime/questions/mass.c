/* Chooses how to integrate, and does it exactly, by quadrature or by importance sampling. */
#include "questions/mass.h"

#include "bsm_math.h"
#include "math/dense.h"
#include "math/family.h"
#include "questions/cubature.h"
#include "questions/lattice.h"
#include "questions/normal.h"
#include "questions/prior.h"
#include "samplers/weights.h"

#include <math.h>

enum { MOST_NORMAL = 2000 };
enum {
  MOST_PROPOSED = 48,
  BATCH = 1024,
  FEWEST_HITS = 400,
  DRAWING_COST = 100,
  QUICK_COUNT = 20000
};

/* Each error is sought until the work passes its cost, in operations. */
static const struct {
  double error, cost;
} aims[] = {{0.002, 1e8}, {0.01, 1e9}, {0.02, 4e9}, {0.1, 3e10}};
static const double most_cost = 3e12, quick_cubature = 2e9, rough_cubature = 0.01;

bool bsm_mass_wants_more(const bsm_call *call, double error, double spent)
{
  if (call->options.error > 0)
    return !(error <= call->options.error) && spent < most_cost;
  for (size_t k = 0; k < sizeof aims / sizeof *aims; k++)
    if (!(error <= aims[k].error) && spent < aims[k].cost)
      return true;
  return false;
}

/* ---- Exactly ---- */

static double score_leftovers(void *shared, bsm_chain *chain)
{
  return bsm_density_at(shared, chain, NULL, NULL);
}

/* Sets the values to their means, and returns their log density there. */
static double at_dirichlet_means(const bsm_shape *shape, const double *p, double *values)
{
  const bsm_int length = shape->axes[shape->rank - 1].extent;
  double log_density = 0;
  for (bsm_int e = 0; e < shape->count; e++, p += 4) {
    if (!bsm_element_exists(shape, e))
      continue;
    const double total = p[0] + p[1];
    values[e] = p[0] / total;
    log_density += (p[0] - 1) * log(values[e]) - bsm_lgamma(p[0]);
    log_density += e % length == 0 ? bsm_lgamma(total) : 0;
  }
  return log_density;
}

/* At any point, the joint density is the evidence times the posterior's density. */
static double by_families(const bsm_crew *crew)
{
  bsm_chain *chain = crew->chains[0];
  double log_posterior = 0;
  if (!crew->plain || !crew->plan->closed)
    return NAN;
  for (const bsm_update *u = crew->plan->updates;
       u < crew->plan->updates + crew->plan->update_count; u++) {
    if (u->family == BSM_NO_FAMILY || !u->parameters || u->variable_count != 1)
      return NAN;
    const bsm_shape *shape = &crew->instance->shapes[u->variables[0]];
    double *p = bsm_crew_doubles(crew, 4 * shape->count);
    double *values = bsm_chain_values(crew, chain, u->variables[0]);
    u->parameters(crew->data, chain->state, p);
    if (u->family == BSM_DIRICHLET) {
      log_posterior += at_dirichlet_means(shape, p, values);
      continue;
    }
    for (bsm_int e = 0; e < shape->count; e++, p += 4) {
      if (!bsm_element_exists(shape, e))
        continue;
      const bsm_family family = {u->family, p[0], p[1], p[2], p[3]};
      values[e] = bsm_family_quantile(&family, 0.5);
      log_posterior += bsm_family_log_density(&family, values[e]);
    }
  }
  return bsm_chain_log_joint(crew, chain) - log_posterior;
}

/* Not finite if there is no exact answer. */
static double exactly(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_slots leftovers = bsm_slots_of(crew, density->leftovers, density->leftover_count);
  if (density->size == 0 && bsm_lattice_is_small(&leftovers, density->cost))
    return bsm_lattice_enumerate(&leftovers, crew->chains[0],
                                 (bsm_score){score_leftovers, (void *)density});
  const double log_mass = by_families(crew);
  return isfinite(log_mass) ? log_mass : bsm_normal_of(density, MOST_NORMAL).log_mass;
}

/* ---- By sampling ---- */

static double cost_of_counting(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  double elements = 0;
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    elements += (double)crew->instance->shapes[crew->sampled[k]].count;
  return DRAWING_COST * (1 + elements);
}

/* The share of forward draws that meet the conditions is the mass of the prior. */
static bool by_counting(const bsm_call *call, const bsm_density *density, bsm_mass *mass)
{
  const bsm_crew *crew = density->crew;
  if (!crew->instance->prior_only || crew->instance->holds || bsm_find_undrawable(crew) >= 0)
    return false;
  const bsm_prior prior = bsm_prior_of(crew);
  if (!bsm_prior_is_ordered(&prior, crew->chains[0]))
    return false;
  double hits = 0, count = 0, error = INFINITY;
  while (count == 0 || bsm_mass_wants_more(call, error, count * cost_of_counting(density))) {
    hits += 4 * BATCH * bsm_prior_yield(&prior, crew->chains[0], 4 * (bsm_int)BATCH);
    count += 4 * BATCH;
    error = sqrt((count - hits + 1) / (count * hits));
    if (hits < count / FEWEST_HITS)
      return false;
  }
  *mass = (bsm_mass){log(hits / count), error, "forward draws", NULL};
  return true;
}

static bool by_importance(const bsm_call *call, bsm_survey *survey, bsm_mass *mass)
{
  const bsm_density *density = survey->density;
  const char *reason;
  const bsm_engine *engine = bsm_independence_new(survey, 1, &reason);
  if (!engine)
    return false;
  bsm_sample *sample = bsm_sample_new(density, BATCH);
  bsm_tally tally = {0};
  double log_unit = NAN, error = INFINITY;
  while (tally.count == 0 || bsm_mass_wants_more(call, error, tally.count * density->cost)) {
    bsm_sample_draw(sample, bsm_independence_proposal(engine), BATCH);
    log_unit = isnan(log_unit) ? sample->log_mass : log_unit;
    const double scale = exp(sample->log_mass - log_unit);
    for (bsm_int p = 0; p < BATCH; p++)
      sample->weights[p] *= scale;
    bsm_tally_add(&tally, sample->weights, BATCH);
    error = sqrt(fmax(0, 1 / bsm_tally_efficiency(&tally) - 1) / tally.count);
    if (bsm_tally_is_heavy(&tally) || !isfinite(error))
      return false;
  }
  *mass = (bsm_mass){log_unit + log(tally.sum / tally.count), error, "importance sampling", NULL};
  return true;
}

static bsm_mass by_quadrature(const bsm_modes *modes)
{
  const bsm_cubature *cubature = bsm_cubature_new(modes);
  return (bsm_mass){cubature->log_mass, cubature->error, "quadrature",
                    modes->crowded ? "there are too many modes to weigh" : NULL};
}

static bool from_modes(const bsm_call *call, bsm_survey *survey, bsm_mass *mass)
{
  const bsm_density *density = survey->density;
  if (density->size == 0 || density->size > MOST_PROPOSED || density->leftover_count > 0)
    return false;
  survey->modes = bsm_modes_find(density, survey->starts);
  if (density->size <= BSM_CUBATURE_SIZE && bsm_cubature_cost(density) < quick_cubature) {
    *mass = by_quadrature(survey->modes);
    if (mass->error < rough_cubature && !mass->doubt)
      return true;
  }
  return !survey->modes->crowded && !survey->modes->list->flat && by_importance(call, survey, mass);
}

/* Counting assumes nothing about the prior's shape, but is slow if it draws what is summed out. */
static bool without_chains(const bsm_call *call, bsm_survey *survey, bsm_mass *mass)
{
  const bsm_density *density = survey->density;
  const bool count_first =
      density->size > BSM_CUBATURE_SIZE && cost_of_counting(density) < QUICK_COUNT;
  return (count_first && by_counting(call, density, mass)) || from_modes(call, survey, mass) ||
         (!count_first && by_counting(call, density, mass));
}

bsm_mass bsm_mass_of(bsm_call *call, bsm_instance *instance, bsm_method method)
{
  const bsm_crew *crew = bsm_crew_for(call, instance, BSM_ANSWER_CHAINS, instance->prior_only);
  const bsm_density *density = bsm_density_new(crew, bsm_crew_target(crew));
  const bsm_sampler_settings settings = {.ess = 10000};
  bsm_survey survey = {&settings, density, .starts = bsm_starts_new(density)};
  /* It shows whether the data are possible at all. */
  bsm_starts_find(survey.starts, crew->chains[0], 1, bsm_crew_doubles(crew, density->size));
  if (method == BSM_METHOD_AUTO || density->size == 0) {
    const double exact = exactly(density);
    if (isfinite(exact))
      return (bsm_mass){exact, 0, "exact", NULL};
  }
  if (method == BSM_METHOD_QUADRATURE) {
    bsm_cubature_check(density);
    return by_quadrature(bsm_modes_find(density, survey.starts));
  }
  bsm_mass mass;
  if (method == BSM_METHOD_AUTO && without_chains(call, &survey, &mass))
    return mass;
  return bsm_bridge(call, instance, density, method);
}
