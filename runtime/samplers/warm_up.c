/* Warms a sweep up: places the chains, then runs windows of growing length until the density has
 * stopped rising, the moves have settled, and the window is long beside the chains' memory. */
#include "samplers/sweep.h"

#include "samplers/components.h"
#include "samplers/revival.h"
#include "samplers/scouts.h"

#include <math.h>

enum {
  MOST_GAUGES = 33,
  PLACING_TRIES = 8,
  SHORT_CLIMB = 16, /* evaluations */
  LONG_CLIMB = 100,
  FIRST_LENGTH = 8,
  BLOCK_LENGTH = 64, /* the least last window from which a metric is fitted */
  GIBBS_LENGTH = 32,
  LONGEST_FOR_BLOCK = 512,
  LONGEST_IN_HASTE = 256,
  LONGEST = 4096,
  PACING_LENGTH = 16,
  TRYING_LENGTH = 40,
  MOST_THIN = 1000,
};
/* In one chain, no window follows one that took so many operations, or evaluations. */
static const double window_cost = 1e11, window_evaluations = 30000;
static const double hopeful_forecast = 0.6;

/* One number's course through a window, taken from its first value. */
typedef struct {
  double origin, last;
  double count, sum, squares, jumps;
} Trace;

typedef struct {
  Trace halves[2]; /* of the log density */
  Trace gauges[MOST_GAUGES];
} Chart;

typedef struct {
  bsm_sweep *sweep;
  const bsm_survey *survey;
  bsm_phase phase;
  bsm_int gauge_count;
  struct {
    bsm_int variable, element;
  } gauges[MOST_GAUGES];
  Chart **charts;
  bsm_optimiser **optimisers;
  bsm_point *points;
  double step_cost;
} WarmUp;

/* ---- Placing the chains ---- */

/* Draws lie size / 2 below the mode, and a long climb leads a hierarchy into the neck of its
 * funnel, from which a chain is slow to return. */
static bsm_climb climb_for(const bsm_density *density)
{
  return (bsm_climb){NULL, 0.05 + 0.02 * (double)density->size,
                     .evaluations = density->target->log_concave ? LONG_CLIMB : SHORT_CLIMB};
}

static void climb(void *shared, bsm_chain *chain)
{
  const WarmUp *w = shared;
  const bsm_density *density = w->survey->density;
  bsm_point *point = &w->points[chain->index];
  bsm_optimise(w->optimisers[chain->index], chain, climb_for(density), point);
  bsm_density_write(density, chain, point->x);
  bsm_density_restore(density, chain);
}

static void place_near_mode(const bsm_modes *modes, bsm_chain *chain, bsm_point *point)
{
  const bsm_density *density = modes->density;
  const bsm_mode *mode = &modes->list[chain->index % modes->count];
  const double floor = mode->peak.log_density - 10 - 2 * (double)density->size;
  bool placed = false;
  for (int k = 0; k < PLACING_TRIES && !placed; k++) {
    for (bsm_int j = 0; j < density->size; j++)
      point->gradient[j] = ldexp(bsm_rng_normal(&chain->rng), -k);
    bsm_mode_colour(density->size, mode, point->gradient, point->x);
    placed = bsm_density_at(density, chain, point->x, NULL) > floor;
  }
  bsm_density_write(density, chain, placed ? point->x : mode->peak.x);
  bsm_density_restore(density, chain);
}

/* Each chain has a search of its own, so that R-hat can still show that they end in other modes. */
static void arrange_components(const WarmUp *w, bsm_components *components)
{
  const bsm_density *density = w->survey->density;
  const bsm_crew *crew = density->crew;
  for (bsm_int c = 0; c < crew->count; c++) {
    bsm_components_arrange(components, &w->points[c]);
    if (bsm_revive(density, false, &w->points[c]))
      bsm_components_arrange(components, &w->points[c]);
  }
  for (bsm_int c = 0; c < crew->count; c++) {
    bsm_density_write(density, crew->chains[c], w->points[c].x);
    bsm_density_restore(density, crew->chains[c]);
  }
}

/* Chains that disagreed must not be given fresh starts until they happen to agree. */
static void carry_places(bsm_survey *survey, bool loading)
{
  const bsm_crew *crew = survey->density->crew;
  if (!survey->places) {
    survey->places = BSM_NEW(crew->context, bsm_parcel, 1);
    bsm_parcel_carry_values(survey->places, crew, crew->chains[0]);
    survey->places->bytes = bsm_crew_bytes(crew, (size_t)crew->count * survey->places->size);
  }
  bsm_parcel parcel = {survey->places->bytes, .loading = loading};
  for (bsm_int c = 0; c < crew->count; c++) {
    bsm_parcel_carry_values(&parcel, crew, crew->chains[c]);
    if (loading)
      bsm_chain_log_joint(crew, crew->chains[c]); /* for the stored named values */
  }
}

static void place_chains(WarmUp *w)
{
  const bsm_survey *survey = w->survey;
  const bsm_crew *crew = w->sweep->crew;
  const bool given = bsm_starts_are_given(survey->starts);
  const bool at_modes = !given && survey->modes && bsm_mode_is_usable(survey->modes->list);
  const bool climbs = !given && !at_modes && survey->density->size > 0 && w->sweep->has_block;
  w->optimisers = BSM_NEW(crew->context, bsm_optimiser *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++) {
    w->optimisers[c] = climbs ? bsm_optimiser_new(survey->density) : NULL;
    if (at_modes)
      place_near_mode(survey->modes, crew->chains[c], &w->points[c]);
    else
      bsm_starts_find(survey->starts, crew->chains[c], 4, w->points[c].x);
  }
  bsm_components *components =
      given || at_modes ? NULL : bsm_components_new(survey->density, survey->starts);
  if (components) {
    arrange_components(w, components);
  } else if (climbs) {
    bsm_crew_run(crew, 30 * survey->density->cost * (double)crew->count, climb, w);
    bsm_scouts_send(survey->density, survey->starts, climb_for(survey->density), w->points);
  }
}

/* ---- Windows ---- */

static void note(Trace *trace, double value)
{
  if (!isfinite(value))
    return;
  if (trace->count++ == 0)
    trace->origin = value;
  value -= trace->origin;
  trace->sum += value;
  trace->squares += value * value;
  trace->jumps += (value - trace->last) * (value - trace->last);
  trace->last = value;
}

static double mean_of(const Trace *trace)
{
  return trace->count > 0 ? trace->origin + trace->sum / trace->count : -INFINITY;
}

static double squares_of(const Trace *trace)
{
  return trace->count > 0 ? trace->squares - trace->sum * trace->sum / trace->count : 0;
}

static void choose_gauges(WarmUp *w)
{
  const bsm_crew *crew = w->sweep->crew;
  for (bsm_int k = 0; k < crew->sampled_count && w->gauge_count < MOST_GAUGES - 1; k++) {
    const bsm_int variable = crew->sampled[k], count = crew->instance->shapes[variable].count;
    for (bsm_int end = 0; end < 2 && end < count; end++) {
      w->gauges[w->gauge_count].variable = variable;
      w->gauges[w->gauge_count++].element = end * (count - 1);
    }
  }
}

static void run_share(void *shared, bsm_chain *chain)
{
  const WarmUp *w = shared;
  const bsm_crew *crew = w->sweep->crew;
  Chart *chart = w->charts[chain->index];
  *chart = (Chart){0};
  bsm_phase phase = w->phase;
  for (phase.step = 0; phase.step < phase.length && !bsm_crew_interrupted(crew); phase.step++) {
    const bsm_draw draw = bsm_sweep_step(w->sweep, chain, &phase);
    if (bsm_chain_find_nan(crew, chain) >= 0)
      return;
    if (phase.stage == BSM_FITTING)
      note(&chart->halves[2 * phase.step >= phase.length],
           w->sweep->lone_block ? draw.log_density : bsm_chain_log_joint(crew, chain));
    for (bsm_int g = 0; g < w->gauge_count; g++)
      note(&chart->gauges[g],
           bsm_chain_values(crew, chain, w->gauges[g].variable)[w->gauges[g].element]);
  }
}

/* The sd of the log density within a chain, late in the window. */
static double find_spread(const WarmUp *w)
{
  double squares = 0, count = 1;
  for (bsm_int c = 0; c < w->sweep->crew->count; c++) {
    squares += squares_of(&w->charts[c]->halves[1]);
    count += w->charts[c]->halves[1].count;
  }
  return sqrt(fmax(0, squares) / count);
}

static bool has_risen(const WarmUp *w)
{
  const bsm_int count = w->sweep->crew->count;
  double rise = 0;
  for (bsm_int c = 0; c < count; c++)
    rise += mean_of(&w->charts[c]->halves[1]) - mean_of(&w->charts[c]->halves[0]);
  return fabs(rise) / (double)count > find_spread(w);
}

/* Whether there is clearly less mass around one chain than another. A wide mode makes up for being
 * low, and each slope is about the reciprocal of a width, with an error whose log has sd 1.1. */
static bool is_lighter(const WarmUp *w, bsm_int chain, bsm_int other)
{
  const bsm_density *density = w->survey->density;
  const bsm_int pair[] = {chain, other};
  for (int k = 0; k < 2; k++) {
    bsm_point *point = &w->points[pair[k]];
    bsm_chain *owner = density->crew->chains[pair[k]];
    bsm_density_read(density, owner, point->x);
    if (!bsm_all_finite(density->size, point->x))
      return k == 0;
    bsm_density_at(density, owner, point->x, point->gradient);
  }
  double shortfall = mean_of(&w->charts[other]->halves[1]) - mean_of(&w->charts[chain]->halves[1]);
  for (bsm_int j = 0; j < density->size; j++) {
    const double ratio = fabs(w->points[chain].gradient[j] / w->points[other].gradient[j]);
    shortfall += ratio > 0 && isfinite(ratio) ? log(ratio) : 0;
  }
  return shortfall > 10 + 5 * sqrt((double)density->size);
}

/* A chain far below the best has next to no mass around it, so it joins the best. */
static bool rescue_chains(const WarmUp *w)
{
  const bsm_crew *crew = w->sweep->crew;
  if (w->survey->modes && w->survey->modes->count > 1)
    return false;
  bsm_int best = 0;
  for (bsm_int c = 1; c < crew->count; c++)
    if (mean_of(&w->charts[c]->halves[1]) > mean_of(&w->charts[best]->halves[1]))
      best = c;
  const Trace *top = &w->charts[best]->halves[1];
  const double floor = mean_of(top) - 20 - 6 * sqrt(fmax(0, squares_of(top)) / (top->count + 1));
  bool rescued = false;
  for (bsm_int c = 0; c < crew->count; c++)
    if (mean_of(&w->charts[c]->halves[1]) < floor && is_lighter(w, c, best)) {
      bsm_state_copy(crew->instance, crew->chains[c]->state, crew->chains[best]->state);
      rescued = true;
    }
  return rescued;
}

/* Steps for each effective draw of the slowest gauge, if its correlations fall geometrically. */
static double find_memory(const WarmUp *w)
{
  double memory = 1;
  for (bsm_int g = 0; g < w->gauge_count; g++) {
    double squares = 0, jumps = 0;
    for (bsm_int c = 0; c < w->sweep->crew->count; c++) {
      squares += squares_of(&w->charts[c]->gauges[g]);
      jumps += w->charts[c]->gauges[g].jumps;
    }
    if (jumps > 0 && isfinite(jumps + squares))
      memory = fmax(memory, 4 * squares / jumps - 1);
  }
  return memory;
}

static bsm_int find_broken(const bsm_crew *crew)
{
  bsm_int broken = -1;
  for (bsm_int c = 0; c < crew->count && broken < 0; c++)
    broken = bsm_chain_find_nan(crew, crew->chains[c]);
  return broken;
}

static bool can_go_on(const WarmUp *w)
{
  return find_broken(w->sweep->crew) < 0 && !bsm_crew_interrupted(w->sweep->crew);
}

/* Returns whether the moves have settled. */
static bool run_window(WarmUp *w, bsm_stage stage, bsm_int length)
{
  bsm_sweep *sweep = w->sweep;
  const bsm_crew *crew = sweep->crew;
  if (length == 0 || !can_go_on(w))
    return true;
  const bsm_int before = bsm_crew_evaluations(crew);
  const double steps = (double)(length * crew->count);
  w->phase.stage = stage;
  w->phase.length = length;
  bsm_crew_run(crew, w->step_cost * steps, run_share, w);
  if (!can_go_on(w))
    return true;
  w->step_cost = w->survey->density->cost * (double)(bsm_crew_evaluations(crew) - before) / steps;
  bool settled = true;
  for (bsm_int k = 0; k < sweep->move_count; k++)
    if (sweep->moves[k]->adapt)
      settled &= sweep->moves[k]->adapt(sweep->moves[k], &w->phase);
  if (stage == BSM_FITTING && w->phase.window >= 2)
    settled &= !rescue_chains(w);
  w->phase.window++;
  return settled;
}

static bsm_int next_length(const WarmUp *w)
{
  return w->phase.window < 2 ? FIRST_LENGTH : 2 * w->phase.length;
}

/* False if it gave up. */
static bool run_as_needed(WarmUp *w)
{
  const bsm_sweep *sweep = w->sweep;
  const bsm_int shortest = sweep->has_block ? BLOCK_LENGTH : GIBBS_LENGTH;
  const bsm_int longest = sweep->hamiltonian ? LONGEST_FOR_BLOCK : LONGEST;
  for (bool ready = false; !ready && can_go_on(w);) {
    const bsm_int length = next_length(w);
    const bool settled = run_window(w, BSM_FITTING, length) && !has_risen(w) &&
                         (double)length > (sweep->hamiltonian ? 3 : 8) * find_memory(w);
    const bool spent =
        length >= longest || w->step_cost * (double)length >
                                 fmin(window_cost, window_evaluations * w->survey->density->cost);
    ready = length >= shortest && (settled || spent);
    if (w->survey->hasty && !settled && length >= LONGEST_IN_HASTE)
      return false;
  }
  const bsm_int last = sweep->hamiltonian ? 0 : w->phase.length / 2;
  run_window(w, BSM_PACING, sweep->has_block ? PACING_LENGTH : 0);
  run_window(w, BSM_TRYING, last > TRYING_LENGTH ? last : TRYING_LENGTH);
  return true;
}

static void run_for(WarmUp *w, bsm_int steps)
{
  const bsm_int pacing = steps / 8, trying = steps / 5;
  for (bsm_int left = steps - pacing - trying; left > 0 && can_go_on(w); left -= w->phase.length) {
    const bsm_int length = next_length(w);
    run_window(w, BSM_FITTING, left < 3 * length ? left : length);
  }
  run_window(w, BSM_PACING, pacing);
  run_window(w, BSM_TRYING, trying);
}

const char *bsm_sweep_warm_up(bsm_sweep *sweep, bsm_survey *survey)
{
  const bsm_crew *crew = sweep->crew;
  const bsm_sampler_settings *settings = survey->settings;
  WarmUp w = {.sweep = sweep,
              .survey = survey,
              .phase = {.restores = true},
              .charts = BSM_NEW(crew->context, Chart *, crew->count),
              .points = BSM_NEW(crew->context, bsm_point, crew->count),
              .step_cost = 10 * survey->density->cost};
  for (bsm_int c = 0; c < crew->count; c++) {
    w.charts[c] = bsm_crew_bytes(crew, sizeof(Chart));
    w.points[c] = bsm_point_new(survey->density);
  }
  choose_gauges(&w);
  if (survey->places)
    carry_places(survey, true);
  else
    place_chains(&w);
  for (bsm_int k = 0; k < sweep->move_count; k++)
    if (sweep->moves[k]->begin)
      sweep->moves[k]->begin(sweep->moves[k]);
  bool hopeful = true;
  if (settings->warmup >= 0)
    run_for(&w, settings->warmup);
  else
    hopeful = run_as_needed(&w);

  /* Keeping one step in a third of the memory loses few effective draws. */
  const double memory = find_memory(&w);
  const double thin = sweep->hamiltonian ? 1 : fmin(MOST_THIN, fmax(1, floor(memory / 3)));
  sweep->engine.thin = settings->thin > 0 ? settings->thin : (bsm_int)thin;
  /* Trajectories are costly, and a hopeful forecast brings the first look at them forward. */
  sweep->engine.ess_per_draw =
      fmin(1, fmax(sweep->has_block ? hopeful_forecast : 0, (double)sweep->engine.thin / memory));
  sweep->engine.cost = w.step_cost * (double)sweep->engine.thin;
  const bsm_int broken = find_broken(crew);
  if (broken < 0 && !survey->modes)
    carry_places(survey, false);
  if (broken >= 0)
    return bsm_format(crew->context, "the conditional of %s is improper or overflows",
                      crew->model->variables[broken].name);
  return hopeful ? NULL : "the chains mix too slowly in warm-up";
}
