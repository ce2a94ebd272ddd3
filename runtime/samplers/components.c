/* Takes the component that is least missed, tries it beside each of the others, and climbs. This is
 * the split and merge of Ueda et al. (2000), made from nothing but the axes that labels index. */
#include "samplers/components.h"

#include "samplers/moves.h"

enum {
  FEWEST_LABELS = 3,
  MOST_LABELS = 64,
  MOST_COORDINATES = 1000,
  SPARES_TRIED = 2,
  MOST_TRIES = 5,
  SWEEPS = 5,
  SHORT_CLIMB = 10, /* evaluations */
  LONG_CLIMB = 150,
};
static const bsm_placing merged = {.distance = 0.01}, halved = {.distance = 0.3, .weight = 0.5},
                         scattered = {.weight = 0.2};
static const double least_gain = 2, tolerance = 0.05;
static const double sure_loss = 5; /* times a sketch's blur */

struct bsm_components {
  const bsm_density *density;
  const bsm_starts *starts;
  bsm_optimiser **optimisers; /* for each chain */
  bsm_point trials[MOST_LABELS];
  const bsm_mixture *mixture;
  const bsm_point *best;
  bsm_int start_count, count, spare;
  bsm_placing placing;
  const bsm_sketch *sketch; /* or NULL */
  double least_loss;        /* from merging any component into its neighbour */
};

static bsm_int count_movable(const bsm_density *density, const bsm_mixture *mixture)
{
  const bsm_int count = bsm_labels_count(density->crew, mixture);
  return count >= FEWEST_LABELS && count <= MOST_LABELS ? count : 0;
}

bsm_components *bsm_components_new(const bsm_density *density, const bsm_starts *starts)
{
  const bsm_crew *crew = density->crew;
  bsm_int most = 0;
  for (bsm_int m = 0; m < crew->plan->mixture_count; m++)
    most = (bsm_int)fmax((double)most, (double)count_movable(density, &crew->plan->mixtures[m]));
  if (most == 0 || density->leftover_count > 0 || density->size == 0 ||
      density->size > MOST_COORDINATES)
    return NULL;
  bsm_components *search = BSM_NEW(crew->context, bsm_components, 1);
  search->density = density;
  search->starts = starts;
  search->start_count = most;
  search->sketch = bsm_sketch_new(density);
  search->optimisers = BSM_NEW(crew->context, bsm_optimiser *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++)
    search->optimisers[c] = bsm_optimiser_new(density);
  for (bsm_int k = 0; k < most; k++)
    search->trials[k] = bsm_point_new(density);
  return search;
}

/* Writes the best point, with the spare moved beside one of the others, which `host` numbers. It
 * goes between two neighbours, so that any order among the components still holds. */
static void move_spare(const bsm_components *search, bsm_chain *chain, bsm_int spare, bsm_int host,
                       bsm_placing placing, double *x)
{
  const bsm_crew *crew = search->density->crew;
  const bool last = host == search->count - 2;
  const bsm_int place = last ? host : host + 1;
  bsm_density_write(search->density, chain, search->best->x);
  for (bsm_int k = spare; k != place; k += k < place ? 1 : -1)
    bsm_labels_exchange_components(crew, search->mixture, chain, k, k < place ? k + 1 : k - 1);
  placing.label = place;
  placing.host = last ? place + 1 : host;
  bsm_labels_place(crew, search->mixture, chain, placing);
  bsm_density_read(search->density, chain, x);
}

static void score_merges(void *shared, bsm_chain *chain)
{
  bsm_components *search = shared;
  for (bsm_int k = chain->index; k < search->count; k += search->density->crew->count) {
    bsm_point *trial = &search->trials[k];
    move_spare(search, chain, k, k > 0 ? k - 1 : 0, merged, trial->x);
    trial->log_density = bsm_density_at(search->density, chain, trial->x, NULL);
  }
}

/* A climb from far away can pile all the components in one place. Conditionals spread them over the
 * data instead, whatever its scale. */
static void sweep_exactly(const bsm_density *density, bsm_chain *chain, double *x)
{
  bsm_density_restore(density, chain);
  if (bsm_chain_sweep_exactly(density->crew, chain, SWEEPS, false))
    bsm_density_read(density, chain, x);
}

static void settle(const bsm_components *search, bsm_chain *chain, bsm_point *point)
{
  const bsm_sketch *sketch = search->sketch;
  const bsm_density *density = sketch ? sketch->density : search->density;
  bsm_chain *sweeper = sketch ? bsm_sketch_chain(sketch, chain) : chain;
  if (density->crew->plain && isfinite(bsm_density_at(density, sweeper, point->x, NULL)))
    sweep_exactly(density, sweeper, point->x);
  const bsm_climb climb = {NULL, tolerance, .evaluations = SHORT_CLIMB};
  if (sketch)
    bsm_sketch_climb(sketch, chain, climb, point);
  else
    bsm_optimise(search->optimisers[chain->index], chain, climb, point);
}

static void climb_starts(void *shared, bsm_chain *chain)
{
  bsm_components *search = shared;
  for (bsm_int k = chain->index; k < search->start_count; k += search->density->crew->count) {
    bsm_point *trial = &search->trials[k];
    if (k == 0)
      bsm_copy(search->density->size, search->best->x, trial->x);
    else if (!bsm_crew_called_off(search->density->crew))
      bsm_starts_propose(search->starts, chain, 2 * k, trial->x);
    settle(search, chain, trial);
  }
}

static void climb_splits(void *shared, bsm_chain *chain)
{
  bsm_components *search = shared;
  for (bsm_int k = chain->index; k < search->count - 1; k += search->density->crew->count) {
    move_spare(search, chain, search->spare, k, search->placing, search->trials[k].x);
    settle(search, chain, &search->trials[k]);
  }
}

static bsm_int highest_trial(const bsm_components *search, bsm_int count)
{
  bsm_int top = 0;
  for (bsm_int k = 1; k < count; k++)
    if (search->trials[k].log_density > search->trials[top].log_density)
      top = k;
  return top;
}

/* It stops at the sketch's peak if that shows clearly whether the point will pass `rival`. */
static void climb_far(const bsm_components *search, bsm_point *point, double rival)
{
  const bsm_climb climb = {NULL, tolerance, .evaluations = LONG_CLIMB};
  bsm_chain *chain = search->density->crew->chains[0];
  if (search->sketch)
    bsm_sketch_climb(search->sketch, chain, climb, point);
  if (!search->sketch || fabs(point->log_density - rival) < search->sketch->blur)
    bsm_optimise(search->optimisers[0], chain, climb, point);
}

static bool improve(bsm_components *search, bsm_point *point)
{
  const bsm_density *density = search->density;
  const double cost = density->cost * (double)search->count;
  bsm_int spares[SPARES_TRIED];
  bsm_crew_run(density->crew, cost, score_merges, search);
  search->least_loss =
      point->log_density - search->trials[highest_trial(search, search->count)].log_density;
  for (bsm_int k = 0; k < SPARES_TRIED; k++) {
    spares[k] = highest_trial(search, search->count);
    search->trials[spares[k]].log_density = -INFINITY;
  }
  for (bsm_int k = 0; k < MOST_TRIES && 2 * (k + 1) <= search->count; k++) {
    search->spare = spares[k % SPARES_TRIED];
    search->placing = k == 0 ? halved : scattered;
    bsm_crew_run(density->crew, SHORT_CLIMB * cost, climb_splits, search);
    bsm_point *trial = &search->trials[highest_trial(search, search->count - 1)];
    climb_far(search, trial, point->log_density);
    if (trial->log_density > point->log_density + least_gain) {
      bsm_point_copy(density->size, trial, point);
      return true;
    }
  }
  return false;
}

/* Returns the least loss in any mixture. */
static double arrange(bsm_components *search, bsm_point *point)
{
  const bsm_density *density = search->density;
  const bsm_plan *plan = density->crew->plan;
  search->best = point;
  bsm_crew_run(density->crew, SHORT_CLIMB * density->cost * (double)search->start_count,
               climb_starts, search);
  const bsm_point *start = &search->trials[highest_trial(search, search->start_count)];
  if (isfinite(start->log_density))
    bsm_point_copy(density->size, start, point);
  climb_far(search, point, -INFINITY);
  double least_loss = INFINITY;
  for (bsm_int m = 0; m < plan->mixture_count && isfinite(point->log_density); m++) {
    search->mixture = &plan->mixtures[m];
    search->count = count_movable(search->density, search->mixture);
    for (bsm_int round = 0; round < 2 * search->count; round++)
      if (!improve(search, point))
        break;
    least_loss = search->count > 0 ? fmin(least_loss, search->least_loss) : least_loss;
  }
  return least_loss;
}

/* A sketch may lack a small cluster. That can matter only if some component could be spared for it,
 * or if it is so remote that it pulls the whole's peak far from the sketch's. */
static bool sketch_serves(bsm_components *search, bsm_point *point, double least_loss)
{
  const bsm_sketch *sketch = search->sketch;
  if (!(least_loss > sure_loss * sketch->blur))
    return false;
  climb_far(search, point, INFINITY);
  const double rough = point->log_density;
  search->sketch = NULL;
  climb_far(search, point, INFINITY);
  search->sketch = sketch;
  return point->log_density - rough < sketch->blur;
}

void bsm_components_arrange(bsm_components *search, bsm_point *point)
{
  const double least_loss = arrange(search, point);
  if (!search->sketch || sketch_serves(search, point, least_loss))
    return;
  search->sketch = NULL;
  arrange(search, point);
}

const bsm_sketch *bsm_components_sketch(const bsm_components *search)
{
  return search->sketch;
}
