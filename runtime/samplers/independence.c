/* The engine that draws from a fitted proposal. The chain stays at each proposed point for a time
 * in proportion to its importance weight, and a draw is taken at each whole time. That has the
 * posterior as its limit (Sahu and Zhigljavsky 2003), and wastes less than a Metropolis test. */
#include "samplers/engine.h"
#include "samplers/fitter.h"
#include "samplers/parabolas.h"
#include "samplers/ridges.h"
#include "samplers/sections.h"
#include "samplers/shoulder.h"
#include "samplers/transitions.h"

enum {
  MOST_ROUNDS = 10,
  HASTY_ROUNDS = 2,
  PARABOLA_POINTS = 32,
  LOCAL_TRIES = 4,
  MOST_SHOULDERS = 3,
  MOST_RIDGED = 12,
  MOST_UNCUT = 8,
  MOST_BENT = 30,
  SECTION_POINTS = 768
};
/* In the units of a density's cost: keeping a draw, and each of its elements; making a proposal,
 * and each of its coordinates. */
enum { DRAW_COST = 1000, ELEMENT_COST = 350, PROPOSAL_COST = 500, COORDINATE_COST = 80 };
static const double good_efficiency = 0.8, uncut_efficiency = 0.75, least_cut_efficiency = 0.35;
static const double middling_efficiency = 0.65;
static const double section_flattening = 0.6; /* the outer sections get more than their mass */
static const double greatest_weight = 1e15, telling_weight = 8;
/* Local steps begin at stays of this length, and are always tried at those of the second. */
static const double long_stay = 2, very_long_stay = 16;

/* A chain's point, and its strip of proposals. */
typedef struct {
  double weight, log_density;
  double time_left; /* given the point, it is uniform over the point's stay */
  bsm_int next;
  double log_densities[BSM_STRIP], weights[BSM_STRIP];
  bsm_tally tally;
  _Alignas(64) double strip[]; /* and after it, the point */
} Queue;

typedef struct {
  Queue *queue;
  double *point;
  bsm_walker *walker;
  double *strip; /* for the density of one point */
} Seat;

typedef struct {
  bsm_engine engine;
  const bsm_density *density;
  bsm_proposal *proposal;
  bsm_sample *sample;
  double efficiency;
  bool may_have_ridges; /* none was followed, for want of a sign */
  double rate;          /* the mean stay */
  bsm_int settling;     /* draws to discard at the start */
  Seat *seats;
} Independence;

static size_t queue_size(const Independence *self)
{
  return sizeof(Queue) + sizeof(double) * (BSM_STRIP + 1) * (size_t)self->density->size;
}

static double weight_of(const Independence *self, double log_density, double proposal_density)
{
  if (!isfinite(log_density))
    return 0;
  const double weight =
      exp(log_density - self->sample->log_mass - self->proposal->log_unit) / proposal_density;
  return weight < greatest_weight ? weight : greatest_weight;
}

static void refill(const Independence *self, bsm_chain *chain, Queue *queue)
{
  bsm_proposal_draw(self->proposal, &chain->rng, self->sample->work[chain->index], queue->strip,
                    queue->weights);
  bsm_scorers_score(self->sample->scorers, chain, queue->strip, queue->log_densities);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    queue->weights[p] = weight_of(self, queue->log_densities[p], queue->weights[p]);
  bsm_tally_add(&queue->tally, queue->weights, BSM_STRIP);
  queue->next = 0;
}

/* Lets one unit of time pass. True if the chain is then at a new point. */
static bool pass_time(const Independence *self, bsm_chain *chain, const Seat *seat)
{
  Queue *queue = seat->queue;
  if (--queue->time_left > 0)
    return false;
  while (queue->time_left <= 0) {
    if (queue->next == BSM_STRIP)
      refill(self, chain, queue);
    queue->time_left += self->rate * queue->weights[queue->next++];
  }
  queue->weight = queue->weights[queue->next - 1];
  queue->log_density = queue->log_densities[queue->next - 1];
  bsm_strip_get(self->density->size, queue->strip, queue->next - 1, seat->point);
  return true;
}

static double chance_of_stepping(const Independence *self, double weight)
{
  const double stay = weight * (self->rate < 1 ? self->rate : 1);
  return stay < very_long_stay ? (stay - long_stay) / (very_long_stay - long_stay) : 1;
}

static double weigh_point(const Independence *self, const Seat *seat, const bsm_point *point)
{
  double densities[BSM_STRIP], slopes[BSM_STRIP];
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    slopes[p] = 1;
  for (bsm_int e = 0; e < BSM_STRIP * self->density->size; e++)
    seat->strip[e] = point->x[e / BSM_STRIP];
  bsm_proposal_bend(self->proposal, seat->strip, slopes);
  bsm_proposal_density(self->proposal, seat->strip, self->sample->work[seat->walker->chain->index],
                       densities);
  return weight_of(self, point->log_density, densities[0] / slopes[0]);
}

/* Where the proposal is too thin, short Hamiltonian moves lead back toward where it is not, and
 * out to where it never goes. The chance of trying one depends on the weight, so a second test
 * corrects for that. Where the proposal fits, they cost nothing. */
static bool step_locally(const Independence *self, bsm_chain *chain, const Seat *seat)
{
  const bsm_int size = self->density->size;
  Queue *queue = seat->queue;
  bsm_point *here = &seat->walker->here;
  bool moved = false, placed = false;
  for (int k = 0; k < LOCAL_TRIES; k++) {
    const double chance = chance_of_stepping(self, queue->weight);
    if (bsm_rng_uniform(&chain->rng) > chance)
      continue;
    if (!placed) {
      bsm_copy(size, seat->point, here->x);
      here->log_density = bsm_density_at(self->density, chain, here->x, here->gradient);
    }
    placed = true;
    const double step = 1.5 / sqrt(sqrt((double)size)) * exp2(-2.5 * bsm_rng_uniform(&chain->rng));
    if (bsm_hmc_move(seat->walker, step, 1 + bsm_rng_below(&chain->rng, 2)).repeated)
      continue;
    const double weight = weigh_point(self, seat, here);
    placed = bsm_rng_uniform(&chain->rng) * chance < chance_of_stepping(self, weight);
    if (!placed)
      continue;
    queue->time_left *= weight / queue->weight;
    queue->weight = weight;
    queue->log_density = here->log_density;
    bsm_copy(size, here->x, seat->point);
    moved = true;
  }
  return moved;
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Independence *self = (const Independence *)engine;
  const Seat *seat = &self->seats[chain->index];
  const bsm_int before = chain->evaluations;
  bool moved = false, disturbed = false;
  /* The first stays are too short on average, since none was under way at the start. */
  for (bsm_int k = seat->queue->tally.count == 0 ? self->settling : 0; k >= 0; k--) {
    moved |= pass_time(self, chain, seat);
    disturbed = chance_of_stepping(self, seat->queue->weight) > 0;
    moved |= disturbed && step_locally(self, chain, seat);
  }
  if (moved || disturbed || engine->restores)
    bsm_density_write(self->density, chain, seat->point);
  if (engine->restores)
    bsm_density_restore(self->density, chain);
  return (bsm_draw){.log_density = seat->queue->log_density,
                    .acceptance = moved,
                    .evaluations = (int)(chain->evaluations - before),
                    .repeated = !moved && !engine->restores};
}

static void carry(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel)
{
  const Independence *self = (const Independence *)engine;
  Queue *queue = self->seats[chain->index].queue;
  bsm_parcel_carry(parcel, queue, queue_size(self));
  if (queue->next < 1 || queue->next > BSM_STRIP || !(queue->time_left >= 0))
    *queue = (Queue){.next = BSM_STRIP};
}

static const char *find_fault(bsm_engine *engine)
{
  const Independence *self = (const Independence *)engine;
  bsm_tally tally = {0};
  for (bsm_int c = 0; c < self->density->crew->count; c++)
    bsm_tally_merge(&tally, &self->seats[c].queue->tally);
  /* In a long run, a rare weight tells only if it could matter beside the Monte Carlo error. */
  const double telling = fmax(2 * telling_weight, sqrt(tally.count) / 6);
  const bool ridge = self->may_have_ridges && tally.largest > telling;
  return ridge || bsm_tally_is_heavy(&tally) ? "the weights of its proposals have a heavy tail"
                                             : NULL;
}

/* ---- Warm-up ---- */

static bsm_int whole_strips(double count)
{
  enum { UNIT = 4 * BSM_STRIP };
  return UNIT * (bsm_int)ceil(count / UNIT);
}

static bsm_int largest_sample(double size, bsm_int effort)
{
  return whole_strips((double)effort * fmax(2048, 6 * size * size));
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

/* With many coordinates, no affordable sample can place more components, but curvature can. They
 * serve the tails better than their efficiency shows, and are better left unfitted. */
static bool try_sections(Independence *self, const bsm_modes *modes, bsm_int count)
{
  const bsm_modes *sections = bsm_sections_find(modes);
  if (!sections)
    return false;
  bsm_proposal *proposal = bsm_proposal_new(sections);
  proposal->df = 2 * proposal->size;
  for (bsm_int k = 0; k < proposal->count; k++)
    proposal->components[k].weight = pow(proposal->components[k].weight, section_flattening);
  bsm_proposal_prepare(proposal);
  const bsm_int count_before = self->sample->count;
  bsm_sample_draw(self->sample, proposal, count);
  const double efficiency = bsm_tally_efficiency(&self->sample->tally);
  if (efficiency < fmax(least_cut_efficiency, 0.8 * self->efficiency)) {
    bsm_sample_draw(self->sample, self->proposal, count_before);
    return false;
  }
  self->proposal = proposal;
  self->efficiency = efficiency;
  return true;
}

/* Draws and refits, with more points each time, until a better fit would not repay its cost. */
static void fit_proposal(Independence *self, bsm_survey *survey, bsm_int effort, bool first)
{
  const bsm_density *density = self->density;
  const double size = (double)density->size, goal = fmax(survey->settings->ess, 1000);
  const bsm_int most = largest_sample(size, effort);
  bsm_int count = first ? whole_strips((double)effort * fmax(256, 12 * size)) : most;
  const bool single = first && survey->modes->count == 1;
  bsm_parabolas *parabolas = single ? bsm_parabolas_new(density) : NULL;
  bsm_fitter *fitter = NULL;
  /* Outside a hierarchy, many axes may be skewed, and bending them serves better. */
  bool may_cut = single && density->size > (parabolas ? MOST_UNCUT : MOST_BENT);
  for (bsm_int round = 0, full_rounds = 0;; round++) {
    bsm_sample_draw(self->sample, self->proposal, count);
    const double before = self->efficiency;
    self->efficiency = bsm_tally_efficiency(&self->sample->tally);
    const double effective = self->efficiency * (double)count;
    const bool stalled = count == most && ++full_rounds > 1 && self->efficiency < 1.3 * before;
    const bool hopeless =
        survey->hasty && round >= HASTY_ROUNDS && self->efficiency < least_cut_efficiency;
    if (round == MOST_ROUNDS || hopeless || stalled || effective == 0 ||
        bsm_crew_interrupted(density->crew))
      return;
    if (parabolas && effective > 8 && self->efficiency < good_efficiency) {
      restandardise(self, survey->modes, parabolas);
      parabolas = NULL;
      continue;
    }
    if (may_cut && self->efficiency < uncut_efficiency &&
        try_sections(self, survey->modes, whole_strips(SECTION_POINTS)))
      return;
    may_cut = false;
    fitter = fitter ? fitter : bsm_fitter_new(self->proposal, most);
    const double forecast = bsm_fitter_improve(fitter, self->sample, self->proposal);
    count = 3 * count < most ? 3 * count : most;
    const double saving = goal / forecast - goal / 0.9;
    /* A posterior that is far from normal shows its tails only to a larger sample. */
    const bool normal = !self->proposal->warped && self->efficiency > good_efficiency;
    const bool informed = effective > (normal ? 150 : 450) * (double)effort;
    if (informed && saving < 1.5 * (double)count && !bsm_tally_is_heavy(&self->sample->tally)) {
      self->efficiency = forecast;
      return;
    }
  }
}

/* Following ridges can cost as much as the draws, so it waits for a sign of them. */
static void cover_ridges(Independence *self, const bsm_modes *modes, bsm_int effort)
{
  const bool rough =
      self->efficiency < good_efficiency &&
      (modes->count > 1 || self->proposal->df < 4 || self->sample->tally.largest > telling_weight);
  const bool small = self->density->size <= MOST_RIDGED, follows = small && (rough || effort > 1);
  self->may_have_ridges = small && !follows && self->density->size > 1;
  if ((!follows && modes->count == 1) ||
      !bsm_ridges_cover(modes, self->sample, self->proposal, follows))
    return;
  bsm_sample_draw(self->sample, self->proposal, self->sample->count);
  self->efficiency = bsm_tally_efficiency(&self->sample->tally);
}

/* Proposals for each effective draw. Rounding the stays adds a variance of about 1/6, or less
 * if they are all near one whole number. */
static double proposals_needed(double efficiency, double rate)
{
  const double spread = rate * sqrt(fmax(1 / efficiency - 1, 0.005));
  const double rounding = rate == floor(rate) ? fmin(1.0 / 6, 0.7 * spread) : 1.0 / 6;
  return fmax(1 / rate, 1 / efficiency + rounding / (rate * rate));
}

static double cost_of_keeping(const Independence *self, const double *wanted)
{
  const bsm_crew *crew = self->density->crew;
  double cost = self->engine.restores ? self->density->cost : 0;
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (!wanted || wanted[crew->sampled[k]] != 0)
      cost += ELEMENT_COST * (double)crew->instance->shapes[crew->sampled[k]].count;
  return cost + DRAW_COST;
}

/* Costly proposals are all kept, some more than once; cheap ones are sifted. */
static void choose_rate(Independence *self, const bsm_sampler_settings *settings)
{
  const double keeping = cost_of_keeping(self, settings->wanted);
  const double proposing = self->density->cost / (self->density->target->batch ? 4 : 1) +
                           PROPOSAL_COST + COORDINATE_COST * (double)self->density->size;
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

static void make_seats(Independence *self, const bsm_modes *modes)
{
  const bsm_density *density = self->density;
  const bsm_crew *crew = density->crew;
  bsm_metric *metric = bsm_metric_new(density);
  bsm_metric_from_factor(metric, crew,
                         modes->list->converged ? modes->list->factor
                                                : self->proposal->components->factor);
  self->seats = BSM_NEW(crew->context, Seat, crew->count);
  for (bsm_int c = 0; c < crew->count; c++) {
    Queue *queue = bsm_crew_bytes(crew, queue_size(self));
    queue->next = BSM_STRIP;
    self->seats[c] = (Seat){queue, queue->strip + BSM_STRIP * density->size,
                            bsm_walker_new(density, metric, crew->chains[c]),
                            bsm_crew_doubles(crew, BSM_STRIP * density->size)};
  }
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
  self->proposal = bsm_proposal_new(survey->modes);
  self->sample = bsm_sample_new(self->density, largest_sample((double)self->density->size, effort));
  fit_proposal(self, survey, effort, true);
  int shoulders = 0;
  for (; shoulders < MOST_SHOULDERS && bsm_shoulder_add(survey, self->sample, self->proposal);
       shoulders++)
    fit_proposal(self, survey, effort, false);
  cover_ridges(self, survey->modes, effort);
  /* One great weight under a middling fit marks a thin tail that is mostly missed. Trajectories
   * follow such a tail, though they would not find another mode or a shoulder. */
  const bool tailed = survey->modes->count == 1 && shoulders == 0 &&
                      self->efficiency < middling_efficiency &&
                      self->sample->tally.largest > 14 + 2 * (double)self->density->size;
  /* With many coordinates, uneven weights mean that worse ones are waiting. */
  const double least_efficiency = fmin(self->proposal->count > 1 ? least_cut_efficiency : 0.6,
                                       0.05 + 0.025 * (double)self->density->size);
  if (self->efficiency < least_efficiency || tailed ||
      self->proposal->count == BSM_MOST_COMPONENTS || bsm_tally_is_heavy(&self->sample->tally) ||
      bsm_crew_interrupted(crew)) {
    survey->tailed |= tailed;
    *reason = "no proposal fits the posterior well enough";
    return NULL;
  }
  choose_rate(self, survey->settings);
  make_seats(self, survey->modes);
  self->engine.description = bsm_format(
      crew->context,
      "independent proposals for %lld coordinate%s, from %lld Student-t densit%s, %d%% efficient",
      (long long)self->density->size, self->density->size == 1 ? "" : "s",
      (long long)self->proposal->count, self->proposal->count == 1 ? "y" : "ies",
      (int)(100 * self->efficiency));
  return &self->engine;
}

const bsm_proposal *bsm_independence_proposal(const bsm_engine *engine)
{
  return ((const Independence *)engine)->proposal;
}
