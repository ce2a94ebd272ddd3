/* The affine-invariant stretch move (Goodman and Weare 2010). Each chain is a walker. Half of them
 * move at a time, along lines through walkers of the other half, and are scored in strips. */
#include "questions/engines.h"
#include "samplers/moves.h"
#include "samplers/weights.h"

#include <inttypes.h>
#include <math.h>

enum { PILOT_POINTS = 4096, PLACING_TRIES = 100, STEPS_FOR_COORDINATE = 150 };
static const double stretch = 2, jitter = 0.1, least_acceptance = 0.02;

typedef struct {
  double log_density, acceptances; /* in the latest kept draw */
  double all_acceptances, all_steps;
  double x[];
} Walker;

typedef struct {
  bsm_engine engine;
  const bsm_density *density;
  bsm_int count;
  Walker **walkers;
  double **strips;
  bsm_int first, end; /* the half that is moving */
  bsm_move *jumps;    /* between modes, which stretches seldom cross; or NULL */
} Ensemble;

static size_t walker_size(const Ensemble *self)
{
  return sizeof(Walker) + sizeof(double) * (size_t)self->density->size;
}

/* Returns the stretch factor, whose density goes as its inverse square root. */
static double propose(const Ensemble *self, bsm_rng *rng, const Walker *walker, double *column)
{
  const bsm_int others = self->count - (self->end - self->first);
  const bsm_int place = (bsm_int)((double)others * bsm_rng_uniform(rng));
  const double *pivot = self->walkers[self->first == 0 ? self->end + place : place]->x;
  const double root = 1 + (stretch - 1) * bsm_rng_uniform(rng), z = root * root / stretch;
  for (bsm_int j = 0; j < self->density->size; j++)
    column[j * BSM_STRIP] = pivot[j] + z * (walker->x[j] - pivot[j]);
  return z;
}

/* The chain with a strip's number lends it a stream and a State. */
static void move_strip(void *shared, bsm_int index)
{
  const Ensemble *self = shared;
  const bsm_int size = self->density->size, first = self->first + index * BSM_STRIP;
  const bsm_int count = self->end - first < BSM_STRIP ? self->end - first : BSM_STRIP;
  bsm_chain *chain = self->density->crew->chains[index];
  double *strip = self->strips[index], stretches[BSM_STRIP], scores[BSM_STRIP];
  for (bsm_int p = 0; p < count; p++)
    stretches[p] = propose(self, &chain->rng, self->walkers[first + p], strip + p);
  bsm_density_of_points(self->density, chain, strip, count, scores);
  for (bsm_int p = 0; p < count; p++) {
    Walker *walker = self->walkers[first + p];
    const double log_ratio =
        (double)(size - 1) * log(stretches[p]) + scores[p] - walker->log_density;
    if (!bsm_chain_accepts(chain, log_ratio))
      continue;
    bsm_strip_get(size, strip, p, walker->x);
    walker->log_density = scores[p];
    walker->acceptances++;
  }
}

static void move_all(Ensemble *self)
{
  enum { WAKING_COST = 20000 };
  bsm_pool *pool = self->density->cost > WAKING_COST ? self->density->crew->pool : NULL;
  for (int half = 0; half < 2; half++) {
    self->first = half ? self->count / 2 : 0;
    self->end = half ? self->count : self->count / 2;
    bsm_pool_run(pool, (self->end - self->first + BSM_STRIP - 1) / BSM_STRIP, move_strip, self);
  }
}

static void step(bsm_engine *engine)
{
  Ensemble *self = (Ensemble *)engine;
  for (bsm_int w = 0; w < self->count; w++)
    self->walkers[w]->acceptances = 0;
  for (bsm_int k = 0; k < engine->thin; k++)
    move_all(self);
}

static void try_jump(const Ensemble *self, bsm_chain *chain, Walker *walker)
{
  bsm_draw draw = {.repeated = true};
  bsm_density_write(self->density, chain, walker->x);
  self->jumps->step(self->jumps, chain, &(bsm_phase){.stage = BSM_KEEPING}, &draw);
  if (draw.repeated)
    return;
  bsm_density_read(self->density, chain, walker->x);
  walker->log_density = bsm_density_at(self->density, chain, walker->x, NULL);
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Ensemble *self = (const Ensemble *)engine;
  Walker *walker = self->walkers[chain->index];
  walker->all_acceptances += walker->acceptances;
  walker->all_steps += (double)engine->thin;
  if (self->jumps)
    try_jump(self, chain, walker);
  bsm_density_write(self->density, chain, walker->x);
  if (engine->restores)
    bsm_density_restore(self->density, chain);
  return (bsm_draw){.log_density = walker->log_density,
                    .acceptance = walker->acceptances / (double)engine->thin,
                    .evaluations = (int)engine->thin};
}

static void carry(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel)
{
  const Ensemble *self = (const Ensemble *)engine;
  bsm_parcel_carry(parcel, self->walkers[chain->index], walker_size(self));
}

static const char *find_fault(bsm_engine *engine)
{
  const Ensemble *self = (const Ensemble *)engine;
  for (bsm_int w = 0; w < self->count; w++)
    if (self->walkers[w]->all_acceptances + 10 < least_acceptance * self->walkers[w]->all_steps)
      return "a walker is stranded, and next to none of its moves are accepted";
  return NULL;
}

/* Near a point picked by importance, so that each mode starts with about its share of walkers. */
static void place_by_weight(const Ensemble *self, const bsm_sample *sample, const bsm_mode *mode,
                            bsm_chain *chain)
{
  const bsm_density *density = self->density;
  Walker *walker = self->walkers[chain->index];
  double *z = self->strips[0];
  bsm_mode around = *mode;
  around.peak.x = z + density->size;
  for (bsm_int k = 0; k < PLACING_TRIES && !isfinite(walker->log_density); k++) {
    bsm_sample_pick(sample, &chain->rng, around.peak.x);
    for (bsm_int j = 0; j < density->size; j++)
      z[j] = jitter * bsm_rng_normal(&chain->rng) / (double)(1 + k);
    bsm_mode_colour(density->size, &around, z, walker->x);
    walker->log_density = bsm_density_at(density, chain, walker->x, NULL);
  }
}

static void place_walkers(const Ensemble *self, const bsm_survey *survey)
{
  const bsm_crew *crew = self->density->crew;
  bsm_sample *sample = survey->modes ? bsm_sample_new(self->density, PILOT_POINTS) : NULL;
  if (sample)
    bsm_sample_draw(sample, bsm_proposal_new(survey->modes), PILOT_POINTS);
  for (bsm_int w = 0; w < self->count; w++) {
    Walker *walker = self->walkers[w];
    walker->log_density = -INFINITY;
    if (sample)
      place_by_weight(self, sample, survey->modes->list, crew->chains[w]);
    if (!isfinite(walker->log_density))
      walker->log_density = bsm_starts_find(survey->starts, crew->chains[w], 4, walker->x);
  }
}

static void check_suits(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  if (density->leftover_count > 0)
    bsm_fail(crew->context, "--method ensemble moves only real unknowns, and cannot sum out %s",
             bsm_crew_names(crew, density->leftovers, density->leftover_count));
  if (crew->count < 2 * density->size + 2)
    bsm_fail(crew->context,
             "%" PRId64 " walkers are too few for %" PRId64 " coordinates; give --walkers %" PRId64
             " or more",
             crew->count, density->size, 2 * density->size + 2);
}

bsm_engine *bsm_ensemble_new(const bsm_survey *survey)
{
  const bsm_density *density = survey->density;
  const bsm_crew *crew = density->crew;
  const bsm_sampler_settings *settings = survey->settings;
  check_suits(density);
  /* A walker forgets where it was in about this many steps. */
  const double memory = 20 + 8 * (double)density->size;
  const bsm_int thin = settings->thin > 0 ? settings->thin : (bsm_int)(memory / 3);
  Ensemble *self = BSM_NEW(crew->context, Ensemble, 1);
  *self = (Ensemble){{.method = "ensemble",
                      .thin = thin,
                      .ess_per_draw = fmin(1, (double)thin / memory),
                      .cost = density->cost * (double)thin,
                      .restores = bsm_density_removes(density, settings->wanted),
                      .advance = advance,
                      .step = step,
                      .carry = carry,
                      .find_fault = find_fault},
                     density,
                     crew->count,
                     BSM_NEW(crew->context, Walker *, crew->count),
                     .strips = BSM_NEW(crew->context, double *, crew->count)};
  for (bsm_int w = 0; w < self->count; w++)
    self->walkers[w] = bsm_crew_bytes(crew, walker_size(self));
  for (bsm_int s = 0; s <= self->count / BSM_STRIP; s++)
    self->strips[s] = bsm_crew_doubles(crew, BSM_STRIP * density->size);
  if (survey->modes && survey->modes->count > 1 && !survey->modes->crowded)
    self->jumps = bsm_jumps_new(survey->modes);
  place_walkers(self, survey);
  const bsm_int warmup =
      settings->warmup >= 0 ? settings->warmup : STEPS_FOR_COORDINATE * (density->size + 1);
  for (bsm_int k = 0; k < warmup && !bsm_crew_interrupted(crew); k++)
    move_all(self);
  self->engine.description = bsm_format(
      crew->context, "stretch moves of %" PRId64 " walkers, after %" PRId64 " steps of warm-up",
      self->count, warmup);
  return &self->engine;
}
