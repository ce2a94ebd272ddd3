/* Weighs draws from the prior under a proposal, and covers those that it neglects. */
#include "samplers/shoulder.h"

#include "math/dense.h"

enum { MOST_STRIPS = 8 };
static const double neglected_weight = 20, first_share = 0.3;
static const double probe_cost = 2e5; /* after the first strip, in operations */

/* The draws at which the proposal is too thin, as offsets from its first component's mean. */
typedef struct {
  double count;
  double *products; /* their sums, in a lower triangle */
} Neglect;

/* Data that put every start this far below the peak leave no mass where the prior's draws are. */
static bool is_out_of_reach(const bsm_modes *modes)
{
  const double fall = modes->list->peak.log_density - modes->best_start;
  return fall > 20 + 10 * (double)modes->density->size;
}

/* Leaves the draws in `strip`, on the proposal's axes. */
static void weigh_prior_draws(const bsm_survey *survey, const bsm_sample *sample,
                              const bsm_proposal *proposal, double *strip, double *weights)
{
  const bsm_density *density = survey->density;
  bsm_chain *chain = density->crew->chains[0];
  double *work = sample->work[0];
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_starts_draw(survey->starts, chain, work);
    bsm_strip_put(density->size, strip, p, work);
  }
  bsm_density_of_strip(density, chain, strip, weights);
  bsm_sample_weigh(sample, proposal, strip, weights);
}

static Neglect find_neglect(const bsm_survey *survey, const bsm_sample *sample,
                            const bsm_proposal *proposal)
{
  const bsm_int size = proposal->size;
  const double strips = fmin(MOST_STRIPS, probe_cost / (BSM_STRIP * survey->density->cost));
  double *strip = bsm_crew_doubles(proposal->crew, BSM_STRIP * size), *offset = sample->work[0];
  Neglect neglect = {0, bsm_crew_doubles(proposal->crew, size * size)};
  for (int k = 0; k < strips; k++) {
    double weights[BSM_STRIP];
    weigh_prior_draws(survey, sample, proposal, strip, weights);
    for (bsm_int p = 0; p < BSM_STRIP; p++) {
      if (!(weights[p] > neglected_weight && isfinite(weights[p])))
        continue;
      bsm_strip_get(size, strip, p, offset);
      bsm_axpy(size, -1, proposal->components->mean, offset);
      for (bsm_int i = 0; i < size; i++)
        bsm_axpy(i + 1, offset[i], offset, neglect.products + i * size);
      neglect.count++;
    }
  }
  return neglect;
}

bool bsm_shoulder_add(const bsm_survey *survey, const bsm_sample *sample, bsm_proposal *proposal)
{
  if (is_out_of_reach(survey->modes) || proposal->count == BSM_MOST_COMPONENTS)
    return false;
  const bsm_int size = proposal->size;
  /* With a stream of its own, a check that finds nothing changes no draw. */
  bsm_rng *rng = &proposal->crew->chains[0]->rng;
  const bsm_rng saved = *rng;
  bsm_rng_start(rng, survey->settings->seed, (uint64_t)(BSM_SAMPLER_STREAMS - proposal->count));
  const Neglect neglect = find_neglect(survey, sample, proposal);
  *rng = saved;
  if (neglect.count == 0)
    return false;
  const bsm_component *first = proposal->components;
  double *shape = neglect.products;
  for (bsm_int i = 0; i < size; i++)
    for (bsm_int j = 0; j <= i; j++)
      shape[i * size + j] = shape[i * size + j] / neglect.count +
                            bsm_dot(j + 1, first->factor + i * size, first->factor + j * size);
  if (!bsm_cholesky_in_place(size, shape))
    return false;
  bsm_proposal_add(proposal, &(bsm_component){first_share, first->mean, shape, 0, 0});
  bsm_proposal_prepare(proposal);
  return true;
}
