/* Rejection sampling. The envelope is the highest ratio of posterior to proposal that a search
 * finds. If a proposal ever exceeds it, the sampler discards the draws and asks for a higher one.
 */
#include "questions/engines.h"
#include "questions/offers.h"
#include "questions/swarm.h"
#include "samplers/weights.h"

#include <math.h>

enum {
  PILOT_STRIPS = 256,
  HINT_STRIPS = 32,
  HINT_SAMPLE = 4096,
  CLIMBING_ROUNDS = 200,
  MOST_COVERS = 8
};
static const double first_margin = 0.02, rounding = 1e-9;
static const double good_acceptance = 0.02, fair_acceptance = 0.005, least_acceptance = 1e-6,
                    affordable_cost = 3e11;

/* A chain's strip of proposals. */
typedef struct {
  double log_envelope, highest;
  bsm_int left;
  double log_weights[BSM_STRIP];
  _Alignas(64) double strip[]; /* and after it, room for a point */
} Queue;

typedef struct {
  bsm_engine engine;
  const bsm_crew *crew;
  const bsm_offer *offer;
  double log_envelope, margin;
  double acceptance; /* expected */
  Queue **queues;
} Rejection;

static size_t queue_size(const Rejection *self)
{
  return sizeof(Queue) + sizeof(double) * (BSM_STRIP + 1) * (size_t)self->offer->size;
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Rejection *self = (const Rejection *)engine;
  const bsm_offer *offer = self->offer;
  Queue *queue = self->queues[chain->index];
  const bsm_int before = chain->evaluations;
  bsm_int proposals = 0;
  double log_weight;
  do {
    if (queue->left == 0) {
      offer->draw(offer, chain, queue->strip);
      offer->weigh(offer, chain, queue->strip, queue->log_weights);
      queue->left = BSM_STRIP;
    }
    log_weight = queue->log_weights[--queue->left];
    queue->highest = fmax(queue->highest, log_weight);
    proposals++;
  } while (!bsm_chain_accepts(chain, log_weight - queue->log_envelope));
  double *x = queue->strip + BSM_STRIP * offer->size;
  bsm_strip_get(offer->size, queue->strip, queue->left, x);
  offer->write(offer, chain, x);
  chain->evaluations = before + proposals;
  return (bsm_draw){
      .log_density = NAN, .acceptance = 1 / (double)proposals, .evaluations = (int)proposals};
}

static void carry(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel)
{
  const Rejection *self = (const Rejection *)engine;
  Queue *queue = self->queues[chain->index];
  bsm_parcel_carry(parcel, queue, queue_size(self));
  if (queue->left < 0 || queue->left > BSM_STRIP)
    queue->left = 0;
}

static double highest_seen(const Rejection *self)
{
  double highest = -INFINITY;
  for (bsm_int c = 0; c < self->crew->count; c++)
    highest = fmax(highest, self->queues[c]->highest);
  return highest;
}

static const char *find_fault(bsm_engine *engine)
{
  const Rejection *self = (const Rejection *)engine;
  const double excess = highest_seen(self) - self->queues[0]->log_envelope;
  if (excess <= 0)
    return NULL;
  return bsm_format(self->crew->context, "a proposal exceeded the envelope by a factor of %.3g",
                    exp(excess));
}

/* ---- The envelope ---- */

/* Far out in a tail that a proposal leaves uncovered, there is no mass to miss. */
static void weigh_covered(void *shared, const double *strip, double *log_weights)
{
  const Rejection *self = shared;
  self->offer->weigh(self->offer, self->crew->chains[0], strip, log_weights);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    log_weights[p] = log_weights[p] == INFINITY ? -INFINITY : log_weights[p];
}

/* Rough draws from the posterior show where the proposal is too thin, or is absent. */
static void recruit_hints(const Rejection *self, const bsm_modes *modes, bsm_swarm *swarm)
{
  const bsm_offer *offer = self->offer;
  bsm_chain *chain = self->crew->chains[0];
  bsm_sample *sample = bsm_sample_new(modes->density, HINT_SAMPLE);
  bsm_sample_draw(sample, bsm_proposal_new(modes), HINT_SAMPLE);
  double *x = bsm_crew_doubles(self->crew, offer->size + modes->density->size), scores[BSM_STRIP];
  for (bsm_int strip = 0; strip < HINT_STRIPS; strip++) {
    for (bsm_int p = 0; p < BSM_STRIP; p++) {
      bsm_sample_pick(sample, &chain->rng, x);
      bsm_density_write(modes->density, chain, x);
      bsm_density_restore(modes->density, chain);
      offer->read(offer, chain, x);
      bsm_strip_put(offer->size, swarm->trials, p, x);
    }
    offer->weigh(offer, chain, swarm->trials, scores);
    for (bsm_int p = 0; p < BSM_STRIP; p++)
      if (scores[p] == INFINITY)
        bsm_fail(self->crew->context, "part of the posterior lies beyond the proposal %s; widen it",
                 offer->name);
    bsm_swarm_recruit(swarm, scores);
  }
}

/* Returns the point at which the proposal is thinnest. */
static const double *find_envelope(Rejection *self, const bsm_survey *survey)
{
  const bsm_offer *offer = self->offer;
  bsm_chain *chain = self->crew->chains[0];
  bsm_swarm swarm = bsm_swarm_new(self->crew, offer->size);
  swarm.slots = offer->slots;
  swarm.score = weigh_covered;
  swarm.shared = self;
  double *pilot = bsm_crew_doubles(self->crew, (bsm_int)PILOT_STRIPS * BSM_STRIP);
  for (bsm_int strip = 0; strip < PILOT_STRIPS && !bsm_crew_interrupted(self->crew); strip++) {
    offer->draw(offer, chain, swarm.trials);
    bsm_swarm_recruit(&swarm, pilot + strip * BSM_STRIP);
  }
  if (survey->modes)
    recruit_hints(self, survey->modes, &swarm);
  const bsm_int worst = bsm_swarm_climb(&swarm, &chain->rng, CLIMBING_ROUNDS);
  const double top = swarm.scores[worst];
  double total = 0, at_top = 0;
  for (bsm_int p = 0; p < (bsm_int)PILOT_STRIPS * BSM_STRIP; p++) {
    total += exp(pilot[p] - top);
    at_top += pilot[p] > top - rounding / 2;
  }
  /* A flat top needs no margin, and the share accepted is then a ratio of volumes. */
  self->margin = at_top > 1 ? rounding : first_margin;
  self->log_envelope = top + self->margin;
  self->acceptance = total > 0 ? total / exp(self->margin) / (PILOT_STRIPS * BSM_STRIP) : 0;
  bsm_strip_get(offer->size, swarm.strip, worst, swarm.trials);
  return swarm.trials;
}

/* A fit that serves the bulk can leave a far ridge bare, and that one place sets the envelope. So
 * such places are covered in turn. `self` becomes the best that it has seen. */
static void try_offer(Rejection *self, const bsm_offer *offer, const bsm_survey *survey)
{
  for (int covers = 0; offer; covers++) {
    Rejection trial = *self;
    trial.offer = offer;
    const double *thinnest = find_envelope(&trial, survey);
    if (!self->offer || trial.acceptance > self->acceptance)
      *self = trial;
    const bool done = trial.acceptance > fair_acceptance || covers == MOST_COVERS || !offer->cover;
    offer = done ? NULL : offer->cover(offer, thinnest);
  }
}

static bsm_offer_maker *named_maker(bsm_words proposal)
{
  if (proposal.count == 1 && strcmp(proposal.items[0], "prior") == 0)
    return bsm_offer_prior;
  if (proposal.count == 1 && strcmp(proposal.items[0], "fitted") == 0)
    return bsm_offer_fitted;
  return bsm_offer_by_element;
}

static void take_named_offer(Rejection *self, bsm_survey *survey)
{
  const bsm_words proposal = survey->settings->proposal;
  const char *reason = NULL;
  try_offer(self, named_maker(proposal)(survey, &reason), survey);
  if (!self->offer)
    bsm_fail(self->crew->context, "--proposal %s: %s", proposal.items[0], reason);
}

/* The plainest that is good enough, or else the best. */
static void choose_offer(Rejection *self, bsm_survey *survey)
{
  bsm_offer_maker *const makers[] = {bsm_offer_by_element, bsm_offer_prior, bsm_offer_fitted};
  const char *reason = NULL;
  for (size_t k = 0; k < sizeof makers / sizeof *makers && self->acceptance < good_acceptance; k++)
    try_offer(self, makers[k](survey, &reason), survey);
  if (!self->offer)
    bsm_fail(self->crew->context, "--method rejection has no proposal for this model: a box, the "
                                  "prior and a fitted one all fail; use another method");
}

static void raise_envelope(Rejection *self, const Rejection *exceeded)
{
  self->offer = exceeded->offer;
  self->margin = fmax(0.1, 2 * exceeded->margin);
  self->log_envelope = fmax(highest_seen(exceeded), exceeded->log_envelope) + self->margin;
  self->acceptance = exceeded->acceptance * exp(exceeded->log_envelope - self->log_envelope);
}

bsm_engine *bsm_rejection_new(bsm_survey *survey, const bsm_engine *exceeded)
{
  const bsm_crew *crew = survey->density->crew;
  Rejection *self = BSM_NEW(crew->context, Rejection, 1);
  self->crew = crew;
  if (!survey->modes) /* it shows whether the data are possible at all */
    bsm_starts_find(survey->starts, crew->chains[0], 1,
                    bsm_crew_doubles(crew, survey->density->size));
  if (exceeded)
    raise_envelope(self, (const Rejection *)exceeded);
  else if (survey->settings->proposal.count > 0)
    take_named_offer(self, survey);
  else
    choose_offer(self, survey);
  const double cost = survey->density->cost / self->acceptance;
  if (self->acceptance < least_acceptance || cost * survey->settings->ess > affordable_cost)
    bsm_fail(crew->context,
             "rejection from %s would accept too few proposals (a share of about %.1g)\n"
             "give a --proposal that is nearer the posterior and has heavier tails, or use another "
             "method",
             self->offer->name, self->acceptance);
  self->queues = BSM_NEW(crew->context, Queue *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++) {
    self->queues[c] = bsm_crew_bytes(crew, queue_size(self));
    *self->queues[c] = (Queue){self->log_envelope, .highest = -INFINITY};
  }
  self->engine =
      (bsm_engine){.method = "rejection",
                   .description = bsm_format(
                       crew->context, "independent draws, by rejection from %s", self->offer->name),
                   .thin = 1,
                   .ess_per_draw = 1,
                   .cost = cost,
                   .independent = true,
                   .advance = advance,
                   .carry = carry,
                   .find_fault = find_fault};
  return &self->engine;
}
