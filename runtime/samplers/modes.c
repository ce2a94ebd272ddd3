/* Scores many starts at once, and climbs from the best, from those that a valley parts from every
 * known peak, and from the relabellings of each mode. */
#include "samplers/modes.h"

#include "samplers/components.h"
#include "samplers/moves.h"
#include "samplers/parabolas.h"
#include "samplers/twins.h"

#include <math.h>

enum {
  START_COUNT = 2 * BSM_STRIP,
  MOST_STRIPS = 32,
  WAVE = 4,        /* climbs made at once */
  BLIND_WAVES = 1, /* those that are made whatever the valleys say; one more for each new mode */
  VALLEY_WAVES = 3,
  MOST_PEAKS = 2 * BSM_MOST_MODES,
  PARABOLA_ROUNDS = 2,
  SHORT_CLIMB = 80, /* evaluations, after which Newton's method is the quicker */
  LONG_CLIMB = 200,
};
static const double negligible_log_mass = 14, valley_depth = 0.5, tolerance = 0.02;
static const double rounded_pinch = 1e5;
/* Beyond the first mode, the search may take these operations, or else about as many evaluations
 * as the draws will. */
static const double search_cost = 1e10, search_evaluations = 500;

typedef struct {
  const bsm_density *density;
  bsm_int size;
  bsm_laplace *laplace;
  bsm_optimiser *optimisers[WAVE];
  bsm_point climbers[WAVE];
  bsm_int climber_count;
  double *factor; /* of the heaviest mode, once one is known */
  bool has_factor;
  double *starts, scores[START_COUNT]; /* a used start scores -inf */
  bool parted[START_COUNT];
  bsm_int start_count;
  bsm_point best_start;
  bsm_mode peaks[MOST_PEAKS]; /* one that is far too low to matter has a mass of -inf */
  bsm_int peak_count, discoveries;
  bool full;
  const bsm_sketch *sketch; /* or NULL */
  double least_hope;        /* a climb that ends lower than this by the sketch goes no further */
  double last_evaluation;   /* of the crew's, after which no wave begins */
  double *strip, *x, *z;
} Search;

static Search *new_search(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  Search *search = BSM_NEW(crew->context, Search, 1);
  search->density = density;
  search->size = density->size;
  search->laplace = bsm_laplace_new(density);
  for (bsm_int k = 0; k < WAVE; k++) {
    search->optimisers[k] = bsm_optimiser_new(density);
    search->climbers[k] = bsm_point_new(density);
  }
  search->factor = bsm_crew_doubles(crew, density->size * density->size);
  search->starts = bsm_crew_doubles(crew, START_COUNT * density->size);
  search->best_start = bsm_point_new(density);
  search->best_start.log_density = -INFINITY;
  search->strip = bsm_crew_doubles(crew, BSM_STRIP * density->size);
  search->x = bsm_crew_doubles(crew, density->size);
  search->z = bsm_crew_doubles(crew, density->size);
  return search;
}

static void gather_starts(Search *search, const bsm_starts *starts, bsm_int wanted)
{
  bsm_chain *chain = search->density->crew->chains[0];
  double scores[BSM_STRIP];
  search->start_count = 0;
  for (bsm_int strip = 0; strip < MOST_STRIPS && search->start_count < wanted; strip++) {
    for (bsm_int p = 0; p < BSM_STRIP; p++) {
      bsm_crew_stop_if_called_off(search->density->crew);
      bsm_starts_propose(starts, chain, strip * BSM_STRIP + p, search->x);
      bsm_strip_put(search->size, search->strip, p, search->x);
    }
    bsm_density_of_strip(search->density, chain, search->strip, scores);
    for (bsm_int p = 0; p < BSM_STRIP && search->start_count < START_COUNT; p++) {
      if (!isfinite(scores[p]))
        continue;
      bsm_strip_get(search->size, search->strip, p,
                    search->starts + search->start_count * search->size);
      search->scores[search->start_count++] = scores[p];
      if (scores[p] > search->best_start.log_density) {
        search->best_start.log_density = scores[p];
        bsm_strip_get(search->size, search->strip, p, search->best_start.x);
      }
    }
  }
}

static void climb_share(void *shared, bsm_chain *chain)
{
  Search *search = shared;
  const bsm_climb climb = {search->has_factor ? search->factor : NULL, tolerance,
                           .evaluations =
                               search->has_factor ? LONG_CLIMB : SHORT_CLIMB + search->size};
  for (bsm_int k = chain->index; k < search->climber_count; k += search->density->crew->count) {
    if (search->sketch)
      bsm_sketch_climb(search->sketch, chain, climb, &search->climbers[k]);
    if (!search->sketch || search->climbers[k].log_density > search->least_hope)
      bsm_optimise(search->optimisers[k], chain, climb, &search->climbers[k]);
  }
}

static void climb_all(Search *search)
{
  const double cost = 30 * search->density->cost * (double)(search->climber_count - 1);
  bsm_crew_run(search->density->crew, cost, climb_share, search);
}

static bsm_mode *nearest_peak(Search *search, const double *x, double *distance)
{
  bsm_mode *nearest = search->peaks;
  *distance = INFINITY;
  for (bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++) {
    const double squared = bsm_mode_whiten(search->size, peak, x, search->z);
    if (squared < *distance) {
      *distance = squared;
      nearest = peak;
    }
  }
  return nearest;
}

static void interpolate(bsm_int size, const double *from, const double *to, double share, double *x)
{
  for (bsm_int j = 0; j < size; j++)
    x[j] = from[j] + share * (to[j] - from[j]);
}

bool bsm_has_valley(const bsm_density *density, bsm_chain *chain, const bsm_point *a,
                    const bsm_point *b, double *work)
{
  static const double shares[] = {0.5, 0.2, 0.8};
  for (size_t k = 0; k < sizeof shares / sizeof *shares; k++) {
    interpolate(density->size, a->x, b->x, shares[k], work);
    if (bsm_density_at(density, chain, work, NULL) <
        fmin(a->log_density, b->log_density) - valley_depth)
      return true;
  }
  return false;
}

/* A fit climbs on, and may reach a peak that is known already. */
static bool repeats_another(Search *search, const bsm_mode *peak)
{
  for (const bsm_mode *other = search->peaks; other < search->peaks + search->peak_count; other++)
    if (other != peak && other->converged && isfinite(other->log_mass) &&
        bsm_mode_whiten(search->size, other, peak->peak.x, search->z) < 1)
      return true;
  return false;
}

static const bsm_mode *heaviest(const Search *search)
{
  const bsm_mode *best = search->peaks;
  for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++)
    if (peak->log_mass > best->log_mass)
      best = peak;
  return best;
}

/* So far below the best that its curvature is not worth measuring. */
static bool is_low(const Search *search, const bsm_point *point)
{
  const bsm_mode *best = heaviest(search);
  const double margin = negligible_log_mass + 15 + 3 * (double)search->size;
  return search->peak_count > 0 && isfinite(best->log_mass) &&
         point->log_density < best->peak.log_density - margin;
}

/* Whether the point is on a known hill. If it is clearly higher, that hill's peak moves to it. */
static bool joins_known_peak(Search *search, const bsm_point *point, const bsm_optimiser *climber)
{
  double distance;
  bsm_mode *nearest = nearest_peak(search, point->x, &distance);
  if (search->peak_count == 0 ||
      (distance > 1 && bsm_has_valley(search->density, search->density->crew->chains[0], point,
                                      &nearest->peak, search->x)))
    return false;
  if (point->log_density > nearest->peak.log_density + 1) {
    bsm_point_copy(search->size, point, &nearest->peak);
    if (!isfinite(nearest->log_mass) && is_low(search, point))
      return true;
    bsm_optimiser_factor(climber, nearest->factor);
    bsm_laplace_fit(search->laplace, nearest);
    if (repeats_another(search, nearest))
      nearest->log_mass = -INFINITY;
  }
  return true;
}

static bool has_mass(const Search *search, const bsm_mode *peak)
{
  return isfinite(peak->log_mass) &&
         peak->log_mass >= heaviest(search)->log_mass - negligible_log_mass;
}

static void add_peak(Search *search, const bsm_point *point, const bsm_optimiser *climber)
{
  const bsm_mode *best = heaviest(search);
  const bool low = is_low(search, point);
  if (search->peak_count >= (low ? BSM_MOST_MODES : MOST_PEAKS)) {
    search->full |= !low && isfinite(best->log_mass);
    return;
  }
  bsm_mode peak = bsm_mode_new(search->density);
  bsm_point_copy(search->size, point, &peak.peak);
  if (low) {
    bsm_copy(search->size * search->size, best->factor, peak.factor);
    peak.log_mass = -INFINITY;
  } else {
    bsm_optimiser_factor(climber, peak.factor);
    bsm_laplace_fit(search->laplace, &peak);
    if (joins_known_peak(search, &peak.peak, climber))
      return;
  }
  search->peaks[search->peak_count++] = peak;
  search->discoveries += has_mass(search, &peak);
}

static void note_factor(Search *search)
{
  bsm_copy(search->size * search->size, heaviest(search)->factor, search->factor);
  search->has_factor = heaviest(search)->converged;
}

/* The highest climber is taken first, so that the curvature at low ones is never measured. */
static void finish_wave(Search *search)
{
  climb_all(search);
  for (bsm_int done = 0; done < search->climber_count; done++) {
    bsm_int top = 0;
    for (bsm_int k = 1; k < search->climber_count; k++)
      if (search->climbers[k].log_density > search->climbers[top].log_density)
        top = k;
    bsm_point *point = &search->climbers[top];
    const bsm_optimiser *climber = search->optimisers[top];
    if (isfinite(point->log_density) && !joins_known_peak(search, point, climber))
      add_peak(search, point, climber);
    point->log_density = -INFINITY;
  }
  search->climber_count = 0;
  if (search->peak_count > 0)
    note_factor(search);
}

/* Adds the best unused starts to the wave, up to `count` climbers. */
static void enlist(Search *search, bsm_int count, bool only_parted)
{
  while (search->climber_count < count) {
    bsm_int best = -1;
    for (bsm_int k = 0; k < search->start_count; k++)
      if (isfinite(search->scores[k]) && (search->parted[k] || !only_parted) &&
          (best < 0 || search->scores[k] > search->scores[best]))
        best = k;
    if (best < 0)
      return;
    search->scores[best] = -INFINITY;
    bsm_copy(search->size, search->starts + best * search->size,
             search->climbers[search->climber_count++].x);
  }
}

/* Marks the starts from which the way to the nearest peak is not uphill all along. */
static void mark_parted(Search *search)
{
  enum { STOPS = 2, STARTS = BSM_STRIP / STOPS };
  double scores[BSM_STRIP], distance;
  for (bsm_int first = 0; first < search->start_count; first += STARTS) {
    const bsm_int count =
        search->start_count - first < STARTS ? search->start_count - first : STARTS;
    for (bsm_int k = 0; k < count; k++) {
      const double *start = search->starts + (first + k) * search->size;
      const bsm_mode *nearest = nearest_peak(search, start, &distance);
      for (bsm_int stop = 0; stop < STOPS; stop++) {
        interpolate(search->size, start, nearest->peak.x, (double)(stop + 1) / (STOPS + 1),
                    search->x);
        bsm_strip_put(search->size, search->strip, k * STOPS + stop, search->x);
      }
    }
    bsm_density_of_strip(search->density, search->density->crew->chains[0], search->strip, scores);
    for (bsm_int k = 0; k < count; k++)
      search->parted[first + k] = scores[k * STOPS] < search->scores[first + k] - valley_depth ||
                                  scores[k * STOPS + 1] < scores[k * STOPS] - valley_depth;
  }
}

static void try_relabelling(Search *search, const bsm_mode *mode, const bsm_mixture *mixture,
                            bsm_int a, bsm_int b)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = density->crew->chains[0];
  bsm_density_write(density, chain, mode->peak.x);
  bsm_density_restore(density, chain);
  bsm_labels_exchange(density->crew, mixture, chain, a, b);
  double distance, *x = search->climbers[search->climber_count].x;
  bsm_density_read(density, chain, x);
  nearest_peak(search, x, &distance);
  if (distance > 1 && ++search->climber_count == WAVE)
    finish_wave(search);
}

static bool is_spent(const Search *search)
{
  return (double)bsm_crew_evaluations(search->density->crew) > search->last_evaluation;
}

/* The list grows as it is walked, so exchanges of neighbours reach every order of the labels. */
static void relabel_peaks(Search *search)
{
  const bsm_crew *crew = search->density->crew;
  for (bsm_int k = 0; k < search->peak_count && !search->full; k++) {
    for (bsm_int m = 0; m < crew->plan->mixture_count && has_mass(search, &search->peaks[k]); m++) {
      const bsm_mixture *mixture = &crew->plan->mixtures[m];
      for (bsm_int a = 1; a < bsm_labels_count(crew, mixture) && !search->full; a++)
        try_relabelling(search, &search->peaks[k], mixture, a - 1, a);
    }
    finish_wave(search);
    /* Exchanges under a Metropolis test are then the cheaper way to the rest. */
    search->full |= crew->plan->mixture_count > 0 && is_spent(search) && k > 0 &&
                    has_mass(search, &search->peaks[k]) && k + 1 < search->peak_count;
  }
}

static bsm_int count_heavy_peaks(const Search *search)
{
  bsm_int count = 0;
  for (bsm_int k = 0; k < search->peak_count; k++)
    count += has_mass(search, &search->peaks[k]);
  return count;
}

static void climb_from_twins(Search *search)
{
  for (double before = -INFINITY; heaviest(search)->peak.log_density > before + 1;) {
    before = heaviest(search)->peak.log_density;
    if (!bsm_twins_find(search->density, heaviest(search), search->climbers[0].x))
      return;
    search->climber_count = 1;
    finish_wave(search);
  }
}

static void explore(Search *search)
{
  const bsm_crew *crew = search->density->crew;
  bsm_int marked_peaks = 0;
  search->last_evaluation = (double)bsm_crew_evaluations(crew) +
                            fmax(search_evaluations, search_cost / search->density->cost);
  for (bsm_int wave = 0; !search->full && !bsm_crew_interrupted(crew); wave++) {
    if (is_spent(search)) {
      search->full = count_heavy_peaks(search) > WAVE;
      break;
    }
    const bsm_int earned = search->discoveries - 1 + (crew->plan->mixture_count > 0);
    if (wave >= VALLEY_WAVES + earned)
      break;
    if (marked_peaks < search->peak_count)
      mark_parted(search);
    marked_peaks = search->peak_count;
    enlist(search, WAVE, true);
    if (wave < BLIND_WAVES + earned)
      enlist(search, WAVE, false);
    if (search->climber_count == 0)
      break;
    finish_wave(search);
  }
  climb_from_twins(search);
  relabel_peaks(search);
}

/* Takes the parabolas at the top of the first climber's hill, and climbs again with them. */
static void standardise(Search *search, bsm_parabolas *parabolas)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = density->crew->chains[0];
  for (bsm_int round = 0; round < PARABOLA_ROUNDS; round++) {
    climb_all(search);
    bsm_density_write(density, chain, search->climbers[0].x);
    bsm_density_restore(density, chain);
    bsm_parabolas_observe(parabolas, chain);
    bsm_parabolas_adopt(parabolas);
    bsm_density_read(density, chain, search->climbers[0].x);
  }
}

/* The density of a hierarchy may rise all the way down the neck of a funnel, where there is no
 * mass, until rounding ends the climb. A start shows that up, by being lower only about as much as
 * it has more room; each of its slopes is about the reciprocal of a width. */
static bool is_in_neck(const Search *search, const bsm_mode *peak)
{
  const bsm_point *start = &search->best_start;
  const double size = (double)search->size, fall = peak->peak.log_density - start->log_density;
  double room = 0, pinch = 0;
  for (bsm_int j = 0; j < search->size; j++) {
    const double width = fmin(1 / fabs(start->gradient[j]), fabs(start->x[j] - peak->peak.x[j]));
    const double ratio = width / peak->factor[j * search->size + j];
    room += log(ratio);
    pinch = fmax(pinch, ratio);
  }
  const bool rounded = pinch > rounded_pinch && !peak->converged;
  return fall < (rounded ? 1.5 * room + size : room - 5 - 3 * sqrt(size));
}

static void discount_necks(Search *search)
{
  bsm_point *start = &search->best_start;
  if (!isfinite(start->log_density))
    return;
  bsm_density_at(search->density, search->density->crew->chains[0], start->x, start->gradient);
  for (bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++)
    if (isfinite(peak->log_mass) && is_in_neck(search, peak)) {
      peak->log_mass = -INFINITY;
      peak->converged = false;
      search->full &= count_heavy_peaks(search) > WAVE;
    }
}

static bsm_modes *list_modes(Search *search)
{
  bsm_context *context = search->density->crew->context;
  bsm_modes *modes = BSM_NEW(context, bsm_modes, 1);
  *modes = (bsm_modes){search->density, 0, BSM_NEW(context, bsm_mode, search->peak_count),
                       search->full, search->best_start.log_density};
  for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++) {
    if (peak != heaviest(search) && !has_mass(search, peak))
      continue;
    bsm_int place = modes->count++;
    for (; place > 0 && modes->list[place - 1].log_mass < peak->log_mass; place--)
      modes->list[place] = modes->list[place - 1];
    modes->list[place] = *peak;
  }
  if (modes->count > BSM_MOST_MODES) {
    modes->count = BSM_MOST_MODES;
    modes->crowded = true;
  }
  return modes;
}

/* Climbs from a start that is sure to have density. */
static void find_any_peak(Search *search, const bsm_starts *starts)
{
  bsm_starts_find(starts, search->density->crew->chains[0], 4, search->climbers[0].x);
  search->climber_count = 1;
}

bsm_modes *bsm_modes_find(const bsm_density *density, const bsm_starts *starts)
{
  Search *search = new_search(density);
  bsm_parabolas *parabolas = bsm_parabolas_new(density);
  const bool single = density->target->log_concave;
  const bsm_int wanted = 3 * START_COUNT / 4;
  if (!single && !parabolas)
    gather_starts(search, starts, wanted);
  if (!bsm_starts_are_given(starts))
    enlist(search, 1, false);
  if (search->climber_count == 0)
    find_any_peak(search, starts);
  if (parabolas)
    standardise(search, parabolas);
  bsm_components *components =
      single || bsm_starts_are_given(starts) ? NULL : bsm_components_new(density, starts);
  if (components)
    bsm_components_arrange(components, &search->climbers[0]);
  finish_wave(search);
  if (search->peak_count == 0) {
    find_any_peak(search, starts);
    finish_wave(search);
  }
  search->sketch = components ? bsm_components_sketch(components) : NULL;
  if (search->sketch)
    search->least_hope = search->peaks[0].peak.log_density - search->sketch->blur;
  if (!single && parabolas)
    gather_starts(search, starts, wanted);
  if (!single && !search->peaks[0].flat)
    explore(search);
  discount_necks(search);
  return list_modes(search);
}

void bsm_modes_refit(bsm_modes *modes)
{
  const bsm_density *density = modes->density;
  bsm_chain *chain = density->crew->chains[0];
  bsm_mode *mode = &modes->list[0];
  bsm_density_read(density, chain, mode->peak.x);
  bsm_optimise(bsm_optimiser_new(density), chain,
               (bsm_climb){mode->factor, tolerance, .evaluations = LONG_CLIMB}, &mode->peak);
  bsm_laplace_fit(bsm_laplace_new(density), mode);
}
