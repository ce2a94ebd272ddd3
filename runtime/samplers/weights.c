/* Draws importance samples on the whole crew, and keeps tallies of their weights. */
#include "samplers/weights.h"

#include "math/dense.h"

#include <math.h>

enum { TAIL_COUNT = 20, LOWEST_TAIL_OCTAVE = 2 };
/* Vehtari et al. (2024), "Pareto smoothed importance sampling". */
static const double heaviest_shape = 0.7;
/* The shape of a tail that ends below this weight, or share of all, does no harm. */
static const double harmless_weight = 40, harmless_share = 0.05;

void bsm_tally_add(bsm_tally *tally, const double *weights, bsm_int count)
{
  tally->count += (double)count;
  for (bsm_int p = 0; p < count; p++) {
    const double weight = weights[p];
    tally->sum += weight;
    tally->squares += weight * weight;
    if (weight > tally->largest)
      tally->largest = weight;
    if (weight >= 1 << LOWEST_TAIL_OCTAVE)
      tally->octaves[weight < 1 << BSM_OCTAVES ? ilogb(weight) : BSM_OCTAVES - 1]++;
  }
}

void bsm_tally_merge(bsm_tally *tally, const bsm_tally *other)
{
  tally->count += other->count;
  tally->sum += other->sum;
  tally->squares += other->squares;
  tally->largest = fmax(tally->largest, other->largest);
  for (bsm_int k = 0; k < BSM_OCTAVES; k++)
    tally->octaves[k] += other->octaves[k];
}

double bsm_tally_efficiency(const bsm_tally *tally)
{
  const double efficiency = tally->sum * tally->sum / (tally->squares * tally->count);
  return efficiency > 0 ? efficiency : 0;
}

bool bsm_tally_is_heavy(const bsm_tally *tally)
{
  /* Under a Pareto tail of shape k, a weight reaches each further octave with chance 2^(-1/k). */
  double count = 0, excess = 0;
  for (bsm_int k = BSM_OCTAVES - 1; k >= LOWEST_TAIL_OCTAVE && count < TAIL_COUNT; k--) {
    excess += count;
    count += tally->octaves[k];
  }
  return tally->largest > fmax(harmless_weight, harmless_share * tally->count) &&
         excess > (excess + count) * exp2(-1 / heaviest_shape);
}

bsm_sample *bsm_sample_new(const bsm_density *density, bsm_int capacity)
{
  const bsm_crew *crew = density->crew;
  bsm_sample *sample = BSM_NEW(crew->context, bsm_sample, 1);
  sample->density = density;
  sample->scorers = bsm_scorers_new(density);
  sample->strips = bsm_crew_doubles(crew, capacity * density->size);
  sample->log_densities = bsm_crew_doubles(crew, capacity);
  sample->densities = bsm_crew_doubles(crew, capacity);
  sample->weights = bsm_crew_doubles(crew, capacity);
  sample->work = BSM_NEW(crew->context, double *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++)
    sample->work[c] = bsm_crew_doubles(crew, BSM_STRIP * density->size);
  return sample;
}

typedef struct {
  bsm_sample *sample;
  const bsm_proposal *proposal;
} Round;

static void draw_share(void *shared, bsm_chain *chain)
{
  const Round *round = shared;
  bsm_sample *sample = round->sample;
  const bsm_crew *crew = sample->density->crew;
  double *work = sample->work[chain->index];
  for (bsm_int first = chain->index * BSM_STRIP;
       first < sample->count && !bsm_crew_interrupted(crew); first += crew->count * BSM_STRIP) {
    double *strip = bsm_sample_strip(sample, first);
    bsm_proposal_draw(round->proposal, &chain->rng, work, strip, sample->densities + first);
    bsm_scorers_score(sample->scorers, chain, strip, sample->log_densities + first);
  }
}

static void weigh(bsm_sample *sample)
{
  double highest = -INFINITY, sum = 0;
  for (bsm_int p = 0; p < sample->count; p++)
    if (sample->log_densities[p] > highest)
      highest = sample->log_densities[p];
  for (bsm_int p = 0; p < sample->count; p++) {
    sample->weights[p] = exp(sample->log_densities[p] - highest) / sample->densities[p];
    sum += sample->weights[p];
  }
  const double mean = sum / (double)sample->count;
  for (bsm_int p = 0; p < sample->count; p++)
    sample->weights[p] = isfinite(mean) ? sample->weights[p] / mean : 0;
  sample->log_mass = highest + log(mean) - sample->log_unit;
  sample->tally = (bsm_tally){0};
  bsm_tally_add(&sample->tally, sample->weights, sample->count);
}

void bsm_sample_draw(bsm_sample *sample, const bsm_proposal *proposal, bsm_int count)
{
  sample->count = count;
  sample->log_unit = proposal->log_unit;
  bsm_crew_run(sample->density->crew, sample->density->cost * (double)count / 2, draw_share,
               &(Round){sample, proposal});
  weigh(sample);
}

void bsm_sample_weigh(const bsm_sample *sample, const bsm_proposal *proposal, double *strip,
                      double *weights)
{
  double slopes[BSM_STRIP], densities[BSM_STRIP];
  bsm_fill(BSM_STRIP, 1, slopes);
  bsm_proposal_bend(proposal, strip, slopes);
  bsm_proposal_density(proposal, strip, sample->work[0], densities);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    weights[p] = exp(weights[p] - sample->log_mass - proposal->log_unit) * slopes[p] / densities[p];
}

void bsm_sample_pick(const bsm_sample *sample, bsm_rng *rng, double *x)
{
  double left = bsm_rng_uniform(rng) * sample->tally.sum;
  bsm_int p = 0;
  for (; p < sample->count - 1 && left > sample->weights[p]; p++)
    left -= sample->weights[p];
  bsm_strip_get(sample->density->size, bsm_sample_strip(sample, p - p % BSM_STRIP), p % BSM_STRIP,
                x);
}
