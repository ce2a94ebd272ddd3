/* With the labels dealt out at random and held, every component fits all the data. Starts are then
 * spread about that fit, each coordinate by as much as one datum could tell of it. */
#include "samplers/revival.h"

#include "math/dense.h"

#include <math.h>

enum {
  MOST_VALUES = 64,
  FEWEST_ROWS = 8, /* for each value */
  SPREADING_PASSES = 2,
  MOST_COORDINATES = 200,
  MOST_PASSES = 30,
  MOST_HALVINGS = 30,
  SHORT_CLIMB = 50, /* evaluations */
  LONG_CLIMB = 150,
  SORTING_ROUNDS = 4,
  STARTS = 12,
  MOST_ATTEMPTS = 4
};
static const double idle_share = 0.005, least_gain = 2, tolerance = 0.02, probe_step = 1e-5,
                    hard_choice = 1e3;
static const double search_cost = 1e9; /* in operations, beyond the first attempt */

typedef struct {
  bsm_int variable, count, values; /* its elements, and how many values each can take */
  double first;
} Labels;

/* It has no values unless it is long enough for a mixture's. */
static Labels labels_of(const bsm_crew *crew, bsm_int variable)
{
  const bsm_bounds bounds = bsm_variable_bounds(crew, variable);
  const bsm_int count = crew->instance->shapes[variable].count;
  const double values = bounds.hi - bounds.lo + 1;
  const bool suits = bsm_is_discrete(crew, variable) && values >= 2 && values <= MOST_VALUES &&
                     (double)count >= FEWEST_ROWS * values;
  return (Labels){variable, count, suits ? (bsm_int)values : 0, bounds.lo};
}

static bool has_idle_value(const bsm_crew *crew, Labels labels)
{
  const double *values = bsm_chain_values(crew, crew->chains[0], labels.variable);
  for (bsm_int v = 0; v < labels.values; v++) {
    double uses = 0;
    for (bsm_int e = 0; e < labels.count; e++)
      uses += values[e] == labels.first + (double)v;
    if (uses <= 2 + idle_share * (double)labels.count)
      return true;
  }
  return false;
}

static void deal(const bsm_crew *crew, Labels labels)
{
  bsm_chain *chain = crew->chains[0];
  double *values = bsm_chain_values(crew, chain, labels.variable);
  for (bsm_int e = 0; e < labels.count; e++)
    if (bsm_element_exists(&crew->instance->shapes[labels.variable], e))
      values[e] = labels.first + (double)bsm_rng_below(&chain->rng, labels.values);
}

typedef struct {
  const bsm_density *held; /* of the reals, given the labels */
  bsm_point centre, probe;
  double *widths;
} Fit;

static double try_step(Fit *fit, bsm_int j, double step)
{
  bsm_point *probe = &fit->probe;
  bsm_copy(fit->held->size, fit->centre.x, probe->x);
  probe->x[j] += step;
  probe->log_density =
      bsm_density_at(fit->held, fit->held->crew->chains[0], probe->x, probe->gradient);
  return probe->log_density;
}

/* Newton's method on one coordinate, which a wall across another does not stop. */
static void fit_coordinate(Fit *fit, bsm_int j, double rows)
{
  bsm_point *centre = &fit->centre;
  double step = probe_step * (1 + fabs(centre->x[j]));
  if (!isfinite(try_step(fit, j, step)) && !isfinite(try_step(fit, j, step *= -1)))
    return;
  const double curvature = (centre->gradient[j] - fit->probe.gradient[j]) / step;
  fit->widths[j] = curvature > 0 ? sqrt(rows / curvature) : 0;
  step = curvature > 0 ? centre->gradient[j] / curvature : centre->gradient[j];
  for (int k = 0; k < MOST_HALVINGS && step * centre->gradient[j] > tolerance; k++, step /= 2)
    if (try_step(fit, j, step) > centre->log_density) {
      bsm_point_copy(fit->held->size, &fit->probe, centre);
      return;
    }
}

static Fit fit_to_all_rows(const bsm_crew *crew, Labels labels)
{
  bsm_chain *chain = crew->chains[0];
  const bsm_density *held = bsm_density_of_reals(crew);
  Fit fit = {held, bsm_point_new(held), bsm_point_new(held), bsm_crew_doubles(crew, held->size)};
  bsm_point *centre = &fit.centre;
  deal(crew, labels);
  if (held->size > MOST_COORDINATES || !isfinite(bsm_chain_log_joint(crew, chain)))
    return fit;
  /* Unlike a climb, draws get past an order among the components, one of them in each sweep. */
  bsm_chain_sweep_exactly(crew, chain, labels.values + 1, true);
  bsm_density_enter(held, chain);
  bsm_density_read(held, chain, centre->x);
  centre->log_density = bsm_density_at(held, chain, centre->x, centre->gradient);
  double before = -INFINITY;
  for (int pass = 0; pass < MOST_PASSES && centre->log_density > before + least_gain; pass++) {
    before = centre->log_density;
    for (bsm_int j = 0; j < held->size; j++)
      fit_coordinate(&fit, j, (double)labels.count / (double)labels.values);
  }
  bsm_density_leave(held, chain);
  return fit;
}

static bool is_location(const bsm_density *density, bsm_int j)
{
  const bsm_part *part = density->parts;
  while (j >= part->first + part->count)
    part++;
  return isinf(bsm_variable_bounds(density->crew, part->fields->variable).lo);
}

/* Sets the chain's values. Each coordinate moves alone, and goes back if it breaks a `require`. */
static void spread(const Fit *fit, double share, bool only_locations, double *x)
{
  const bsm_density *held = fit->held;
  const bsm_crew *crew = held->crew;
  bsm_chain *chain = crew->chains[0];
  bsm_copy(held->size, fit->centre.x, x);
  for (bsm_int k = 0; k < SPREADING_PASSES * held->size; k++) {
    const bsm_int j = k % held->size;
    const double before = x[j];
    if (only_locations && !is_location(held, j))
      continue;
    x[j] = fit->centre.x[j] + share * fit->widths[j] * bsm_rng_normal(&chain->rng);
    bsm_density_write(held, chain, x);
    if (!isfinite(crew->plan->log_prior(crew->data, chain->state)))
      x[j] = before;
  }
  bsm_density_write(held, chain, x);
}

/* As in k-means, each row goes to the component that suits it best. That parts components which a
 * climb would let slide together. */
static void sort_rows(const bsm_crew *crew)
{
  bsm_chain *chain = crew->chains[0];
  double *sharpness = bsm_field_values(chain->state, crew->plan->sharpness, 0);
  for (int round = 0; round < SORTING_ROUNDS && isfinite(bsm_chain_log_joint(crew, chain));
       round++) {
    *sharpness = hard_choice;
    crew->plan->general->restore(crew->data, chain->state, &chain->rng);
    *sharpness = 1;
    bsm_chain_sweep_exactly(crew, chain, 1, true);
  }
}

/* Each start is taken a short way, and the best of them to the top. */
static void climb_from(const Fit *fit, const bsm_density *density, bsm_point *best)
{
  const bsm_crew *crew = density->crew;
  bsm_chain *chain = crew->chains[0];
  bsm_optimiser *optimiser = bsm_optimiser_new(density);
  bsm_point trial = bsm_point_new(density);
  double *x = bsm_crew_doubles(crew, fit->held->size);
  for (int k = 0; k < STARTS; k++) {
    const bool sorts = k % 2;
    spread(fit, 0.5 * (1 + k % 3), sorts, x);
    if (sorts)
      sort_rows(crew);
    bsm_density_read(density, chain, trial.x);
    bsm_optimise(optimiser, chain, (bsm_climb){NULL, tolerance, .evaluations = SHORT_CLIMB},
                 &trial);
    if (trial.log_density > best->log_density)
      bsm_point_copy(density->size, &trial, best);
  }
  bsm_optimise(optimiser, chain, (bsm_climb){NULL, tolerance, .evaluations = LONG_CLIMB}, best);
}

static bool try_labels(const bsm_density *density, Labels labels, bool pinned, bsm_point *point)
{
  const bsm_crew *crew = density->crew;
  bsm_density_write(density, crew->chains[0], point->x);
  bsm_density_restore(density, crew->chains[0]);
  const bool suspect = pinned || has_idle_value(crew, labels);
  /* Of three components, two may share a cluster. Labels that index axes have a search for that. */
  if (!suspect && (labels.values == 2 || crew->plan->mixture_count > 0))
    return false;
  const Fit fit = fit_to_all_rows(crew, labels);
  const double affordable = search_cost / (STARTS * SHORT_CLIMB * density->cost);
  const int attempts = suspect ? (int)fmax(1, fmin(MOST_ATTEMPTS, affordable)) : 1;
  bsm_point best = bsm_point_new(density);
  for (int k = 0; k < attempts && isfinite(fit.centre.log_density); k++) {
    climb_from(&fit, density, &best);
    if (best.log_density > point->log_density + least_gain) {
      bsm_point_copy(density->size, &best, point);
      return true;
    }
  }
  return false;
}

bool bsm_revive(const bsm_density *density, bool pinned, bsm_point *point)
{
  const bsm_crew *crew = density->crew;
  bool moved = false;
  for (bsm_int k = 0; crew->plain && !density->marginal && k < density->target->removed_count;
       k++) {
    const Labels labels = labels_of(crew, density->target->removed[k]);
    if (labels.values > 0 && bsm_is_sampled(crew, labels.variable))
      moved |= try_labels(density, labels, pinned, point);
  }
  return moved;
}
