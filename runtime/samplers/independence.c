/* The engine that draws from a fitted proposal. Each point is kept for a whole number of draws
 * whose mean is in proportion to its importance weight. That is a Markov chain with the posterior
 * as its limit (Sahu and Zhigljavsky 2003), and it wastes less than a Metropolis test would. */
#include "samplers/engine.h"
#include "samplers/fitter.h"
#include "samplers/parabolas.h"

#include <math.h>

enum { MOST_ROUNDS = 10, PARABOLA_POINTS = 32, STORING_COST = 600 };
static const double good_efficiency = 0.8, least_efficiency = 0.12, failing_efficiency = 0.05;
static const double longest_stay = 1e15;

/* A chain's strip of proposals. */
typedef struct {
  bsm_int next; /* the point to be tried next */
  double stay;  /* how many more draws the one before it is kept for */
  double log_densities[BSM_STRIP], weights[BSM_STRIP];
  bsm_tally tally;
  double strip[];
} Queue;

typedef struct {
  bsm_engine engine;
  const bsm_density *density;
  bsm_proposal *proposal;
  bsm_sample *sample;
  double efficiency;
  double rate;      /* draws for each proposal */
  bsm_int settling; /* draws to discard at the start */
  Queue **queues;
} Independence;

static size_t queue_size(const Independence *self)
{
  return sizeof(Queue) + sizeof(double) * BSM_STRIP * (size_t)self->density->size;
}

static void refill(const Independence *self, bsm_chain *chain, Queue *queue)
{
  double *work = self->sample->work[chain->index];
  const double log_scale = self->sample->log_mass + self->proposal->log_unit;
  bsm_proposal_draw(self->proposal, &chain->rng, work, queue->strip);
  bsm_proposal_density(self->proposal, queue->strip, work, queue->weights);
  bsm_density_of_strip(self->density, chain, queue->strip, queue->log_densities);
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    const double weight = exp(queue->log_densities[p] - log_scale) / queue->weights[p];
    queue->weights[p] = weight < longest_stay ? weight : longest_stay;
  }
  bsm_tally_add(&queue->tally, queue->weights, BSM_STRIP);
  queue->next = 0;
}

/* Returns how many proposals it took. */
static int take_draw(const Independence *self, bsm_chain *chain, Queue *queue)
{
  int tried = 0;
  for (; queue->stay < 1; tried++) {
    if (queue->next == BSM_STRIP)
      refill(self, chain, queue);
    /* Its whole part rounds the mean stay up or down, without bias. */
    queue->stay = self->rate * queue->weights[queue->next++] + bsm_rng_uniform(&chain->rng);
  }
  queue->stay--;
  return tried;
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Independence *self = (const Independence *)engine;
  Queue *queue = self->queues[chain->index];
  /* The first stays are too short on average, since none was under way at the start. */
  const bool first = queue->tally.count == 0;
  for (bsm_int k = first ? self->settling : 0; k > 0; k--)
    take_draw(self, chain, queue);
  const int tried = take_draw(self, chain, queue);
  const bool moved = first || tried > 0;
  if (moved || engine->restores) {
    double *x = self->sample->work[chain->index];
    bsm_strip_get(self->density->size, queue->strip, queue->next - 1, x);
    bsm_density_write(self->density, chain, x);
  }
  if (engine->restores)
    bsm_density_restore(self->density, chain);
  return (bsm_draw){.log_density = queue->log_densities[queue->next - 1],
                    .acceptance = moved,
                    .evaluations = tried,
                    .repeated = !moved && !engine->restores};
}

static void carry(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel)
{
  const Independence *self = (const Independence *)engine;
  Queue *queue = self->queues[chain->index];
  bsm_parcel_carry(parcel, queue, queue_size(self));
  if (queue->next < 1 || queue->next > BSM_STRIP)
    *queue = (Queue){.next = BSM_STRIP};
}

static const char *find_fault(bsm_engine *engine)
{
  const Independence *self = (const Independence *)engine;
  bsm_tally tally = {0};
  for (bsm_int c = 0; c < self->density->crew->count; c++)
    bsm_tally_merge(&tally, &self->queues[c]->tally);
  if (bsm_tally_is_heavy(&tally))
    return "the weights of its proposals have a heavy tail";
  if (tally.count > 0 && bsm_tally_efficiency(&tally) < failing_efficiency)
    return "a few of its proposals have most of the weight";
  return NULL;
}

/* ---- Warm-up ---- */

static bsm_int whole_strips(double count)
{
  enum { UNIT = 4 * BSM_STRIP };
  return UNIT * (bsm_int)ceil(count / UNIT);
}

/* The posterior's mean parabolas serve better than those at its mode. */
static void restandardise(Independence *self, bsm_modes *modes, bsm_parabolas *parabolas)
{
  const bsm_density *density = self->density;
  bsm_chain *chain = density->crew->chains[0];
  double *x = self->sample->work[0];
  for (bsm_int k = 0; k < PARABOLA_POINTS; k++) {
    bsm_sample_pick(self->sample, &chain->rng, x);
    bsm_density_write(density, chain, x);
    bsm_density_restore(density, chain);
    bsm_parabolas_observe(parabolas, chain);
  }
  bsm_density_write(density, chain, modes->list[0].peak.x);
  bsm_parabolas_adopt(parabolas);
  bsm_modes_refit(modes);
  self->proposal = bsm_proposal_new(modes);
}

/* Draws and refits, with more points each time, until a better fit would not repay its cost. */
static void fit_proposal(Independence *self, bsm_survey *survey, bsm_int effort)
{
  const bsm_density *density = self->density;
  const double size = (double)density->size, goal = fmax(survey->settings->ess, 1000);
  const bsm_int most = whole_strips((double)effort * fmax(2048, 6 * size * size));
  bsm_int count = whole_strips((double)effort * fmax(256, 12 * size));
  bsm_parabolas *parabolas = survey->modes->count == 1 ? bsm_parabolas_new(density) : NULL;
  bsm_fitter *fitter = NULL;
  self->proposal = bsm_proposal_new(survey->modes);
  self->sample = bsm_sample_new(density, most);
  for (bsm_int round = 0, full_rounds = 0;; round++) {
    bsm_sample_draw(self->sample, self->proposal, count);
    const double before = self->efficiency;
    self->efficiency = bsm_tally_efficiency(&self->sample->tally);
    const double effective = self->efficiency * (double)count;
    const bool stalled = count == most && ++full_rounds > 1 && self->efficiency < 1.3 * before;
    if (round == MOST_ROUNDS || stalled || effective == 0 || bsm_crew_interrupted(density->crew))
      return;
    if (parabolas && effective > 8 && self->efficiency < good_efficiency) {
      restandardise(self, survey->modes, parabolas);
      parabolas = NULL;
      continue;
    }
    fitter = fitter ? fitter : bsm_fitter_new(self->proposal, most);
    const double forecast = bsm_fitter_improve(fitter, self->sample, self->proposal);
    count = 3 * count < most ? 3 * count : most;
    const double saving = goal / forecast - goal / 0.9;
    if (effective > 150 * (double)effort && saving < 1.5 * (double)count &&
        !bsm_tally_is_heavy(&self->sample->tally)) {
      self->efficiency = forecast;
      return;
    }
  }
}

/* Proposals for each effective draw. Rounding the stays adds a variance of about 1/6. */
static double proposals_needed(double efficiency, double rate)
{
  return fmax(1 / rate, 1 / efficiency + 1 / (6 * rate * rate));
}

static double cost_of_keeping(const Independence *self, const double *wanted)
{
  const bsm_crew *crew = self->density->crew;
  double cost = self->engine.restores ? self->density->cost : 0;
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (!wanted || wanted[crew->sampled[k]] != 0)
      cost += STORING_COST * (double)crew->instance->shapes[crew->sampled[k]].count;
  return cost + STORING_COST;
}

/* Costly proposals are all kept, some more than once; cheap ones are sifted. */
static void choose_rate(Independence *self, const bsm_sampler_settings *settings)
{
  const double keeping = cost_of_keeping(self, settings->wanted);
  const double proposing = self->density->cost / 2 + STORING_COST;
  double least = INFINITY;
  for (int k = -8; k <= 2; k++) {
    const double rate = exp2(k / 2.0);
    const double cost = (proposing + rate * keeping) * proposals_needed(self->efficiency, rate);
    if (cost < least) {
      least = cost;
      self->rate = rate;
    }
  }
  if (settings->thin > 0)
    self->rate = 1 / (double)settings->thin;
  self->engine.thin = settings->thin > 0 ? settings->thin : 1;
  self->engine.ess_per_draw = 1 / (self->rate * proposals_needed(self->efficiency, self->rate));
  self->settling = (bsm_int)(8 * self->rate * (1 / self->efficiency - 1));
  self->engine.cost = proposing / self->rate + keeping;
}

bsm_engine *bsm_independence_new(bsm_survey *survey, bsm_int effort, const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  Independence *self = BSM_NEW(crew->context, Independence, 1);
  self->density = survey->density;
  self->engine =
      (bsm_engine){.method = "independence",
                   .restores = bsm_density_removes(self->density, survey->settings->wanted),
                   .advance = advance,
                   .carry = carry,
                   .find_fault = find_fault};
  fit_proposal(self, survey, effort);
  if (self->efficiency < least_efficiency || bsm_tally_is_heavy(&self->sample->tally) ||
      bsm_crew_interrupted(crew)) {
    *reason = "no proposal fits the posterior well enough";
    return NULL;
  }
  choose_rate(self, survey->settings);
  self->queues = BSM_NEW(crew->context, Queue *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++) {
    self->queues[c] = bsm_crew_bytes(crew, queue_size(self));
    self->queues[c]->next = BSM_STRIP;
  }
  self->engine.description = bsm_format(
      crew->context,
      "independent proposals for %lld coordinate%s, from %lld Student-t densit%s, %d%% efficient",
      (long long)self->density->size, self->density->size == 1 ? "" : "s",
      (long long)self->proposal->count, self->proposal->count == 1 ? "y" : "ies",
      (int)(100 * self->efficiency));
  return &self->engine;
}
