/* Scores many starts at once, and climbs from the best, from those that a valley parts from every
 * known peak, and from the relabellings of each mode. */
#include "samplers/modes.h"

#include "samplers/moves.h"
#include "samplers/parabolas.h"
#include "samplers/revival.h"
#include "samplers/search.h"
#include "samplers/twins.h"

#include <math.h>

enum {
  MOST_STRIPS = 32,
  BLIND_WAVES = 1, /* those that are made whatever the valleys say; one more for each new mode */
  VALLEY_WAVES = 3,
  PARABOLA_ROUNDS = 2,
};
/* Beyond the first mode, the search may take these operations, or else about as many evaluations
 * as the draws will. */
static const double search_cost = 1e10, search_evaluations = 500;
static const double logit_of_end = 2, wrapping_fall = 10;

static bsm_search *new_search(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  bsm_search *search = BSM_NEW(crew->context, bsm_search, 1);
  search->density = density;
  search->size = density->size;
  search->laplace = bsm_laplace_new(density);
  for (bsm_int k = 0; k < BSM_WAVE; k++) {
    search->optimisers[k] = bsm_optimiser_new(density);
    search->climbers[k] = bsm_point_new(density);
  }
  search->factor = bsm_crew_doubles(crew, density->size * density->size);
  search->starts = bsm_crew_doubles(crew, BSM_START_COUNT * density->size);
  search->best_start = bsm_point_new(density);
  search->best_start.log_density = -INFINITY;
  search->strip = bsm_crew_doubles(crew, BSM_STRIP * density->size);
  search->x = bsm_crew_doubles(crew, density->size);
  search->z = bsm_crew_doubles(crew, density->size);
  return search;
}

static void gather_starts(bsm_search *search, const bsm_starts *starts, bsm_int wanted)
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
    for (bsm_int p = 0; p < BSM_STRIP && search->start_count < BSM_START_COUNT; p++) {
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

/* Adds the best unused starts to the wave, up to `count` climbers. */
static void enlist(bsm_search *search, bsm_int count, bool only_parted)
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
static void mark_parted(bsm_search *search)
{
  enum { STOPS = 2, STARTS = BSM_STRIP / STOPS };
  double scores[BSM_STRIP], distance;
  for (bsm_int first = 0; first < search->start_count; first += STARTS) {
    const bsm_int count =
        search->start_count - first < STARTS ? search->start_count - first : STARTS;
    for (bsm_int k = 0; k < count; k++) {
      const double *start = search->starts + (first + k) * search->size;
      const bsm_mode *nearest = bsm_search_nearest(search, start, &distance);
      for (bsm_int stop = 0; stop < STOPS; stop++) {
        bsm_interpolate(search->size, start, nearest->peak.x, (double)(stop + 1) / (STOPS + 1),
                        search->x);
        bsm_strip_put(search->size, search->strip, k * STOPS + stop, search->x);
      }
    }
    bsm_density_of_strip(search->density, search->density->crew->chains[0], search->strip, scores);
    for (bsm_int k = 0; k < count; k++)
      search->parted[first + k] =
          scores[k * STOPS] < search->scores[first + k] - BSM_VALLEY_DEPTH ||
          scores[k * STOPS + 1] < scores[k * STOPS] - BSM_VALLEY_DEPTH;
  }
}

static void try_relabelling(bsm_search *search, const bsm_mode *mode, const bsm_mixture *mixture,
                            bsm_int a, bsm_int b)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = density->crew->chains[0];
  bsm_density_write(density, chain, mode->peak.x);
  bsm_density_restore(density, chain);
  bsm_labels_exchange(density->crew, mixture, chain, a, b);
  double distance, *x = search->climbers[search->climber_count].x;
  bsm_density_read(density, chain, x);
  bsm_search_nearest(search, x, &distance);
  if (distance > 1 && ++search->climber_count == BSM_WAVE)
    bsm_search_finish_wave(search);
}

static bool is_spent(const bsm_search *search)
{
  return (double)bsm_crew_evaluations(search->density->crew) > search->last_evaluation;
}

/* The list grows as it is walked, so exchanges of neighbours reach every order of the labels. */
static void relabel_peaks(bsm_search *search)
{
  const bsm_crew *crew = search->density->crew;
  for (bsm_int k = 0; k < search->peak_count && !search->full; k++) {
    for (bsm_int m = 0;
         m < crew->plan->mixture_count && bsm_search_has_mass(search, &search->peaks[k]); m++) {
      const bsm_mixture *mixture = &crew->plan->mixtures[m];
      for (bsm_int a = 1; a < bsm_labels_count(crew, mixture) && !search->full; a++)
        try_relabelling(search, &search->peaks[k], mixture, a - 1, a);
    }
    bsm_search_finish_wave(search);
    /* Exchanges under a Metropolis test are then the cheaper way to the rest. */
    search->full |= crew->plan->mixture_count > 0 && is_spent(search) && k > 0 &&
                    bsm_search_has_mass(search, &search->peaks[k]) && k + 1 < search->peak_count;
  }
}

/* An angle's interval joins up, so a peak against one of its ends may be the foot of a hill that
 * goes on from the other. */
static void try_other_end(bsm_search *search, const bsm_mode *peak, bsm_int coordinate)
{
  const bsm_density *density = search->density;
  const bsm_bounds bounds =
      bsm_variable_bounds(density->crew, bsm_density_variable(density, coordinate));
  if (!isfinite(bounds.hi - bounds.lo) || fabs(peak->peak.x[coordinate]) < logit_of_end)
    return;
  double distance, *x = search->climbers[search->climber_count].x;
  bsm_copy(search->size, peak->peak.x, x);
  x[coordinate] = -copysign(fmax(fabs(x[coordinate]), logit_of_end + 2), x[coordinate]);
  bsm_search_nearest(search, x, &distance);
  if (distance > 1 &&
      bsm_density_at(density, density->crew->chains[0], x, NULL) >
          peak->peak.log_density - wrapping_fall &&
      ++search->climber_count == BSM_WAVE)
    bsm_search_finish_wave(search);
}

static void wrap_peaks(bsm_search *search)
{
  for (bsm_int k = 0; k < search->peak_count && !search->full; k++) {
    for (bsm_int j = 0; j < search->size && bsm_search_has_mass(search, &search->peaks[k]); j++)
      try_other_end(search, &search->peaks[k], j);
    bsm_search_finish_wave(search);
  }
}

/* The heaviest peak may leave a component unused. */
static void look_past_idle_components(bsm_search *search)
{
  bsm_point *point = &search->climbers[0];
  for (double before = -INFINITY; bsm_search_heaviest(search)->peak.log_density > before + 1;) {
    before = bsm_search_heaviest(search)->peak.log_density;
    bsm_point_copy(search->size, &bsm_search_heaviest(search)->peak, point);
    const bool revived =
        bsm_revive(search->density, !bsm_search_heaviest(search)->converged, point);
    if (revived && search->components)
      bsm_components_arrange(search->components, point);
    if (!revived && !bsm_twins_find(search->density, bsm_search_heaviest(search), point->x))
      return;
    search->climber_count = 1;
    search->has_factor = false;
    bsm_search_finish_wave(search);
  }
}

static void explore(bsm_search *search, const bsm_starts *starts)
{
  const bsm_crew *crew = search->density->crew;
  bsm_int marked_peaks = 0;
  bool scanned = crew->plan->mixture_count > 0; /* its peaks are relabellings */
  search->last_evaluation = (double)bsm_crew_evaluations(crew) +
                            fmax(search_evaluations, search_cost / search->density->cost);
  for (bsm_int wave = 0; !search->full && !bsm_crew_interrupted(crew); wave++) {
    if (is_spent(search)) {
      search->full = bsm_search_count_heavy(search) > BSM_WAVE;
      break;
    }
    const bsm_int earned = search->discoveries - 1 + (crew->plan->mixture_count > 0);
    if (wave >= VALLEY_WAVES + earned)
      break;
    if (marked_peaks < search->peak_count)
      mark_parted(search);
    marked_peaks = search->peak_count;
    enlist(search, BSM_WAVE, true);
    if (wave < BLIND_WAVES + earned)
      enlist(search, BSM_WAVE, false);
    if (search->climber_count == 0)
      break;
    bsm_search_finish_wave(search);
    scanned = scanned || bsm_search_scan(search, starts);
  }
  if (bsm_search_is_crowded(search) && crew->plan->mixture_count == 0)
    bsm_search_scan(search, starts);
  wrap_peaks(search);
  look_past_idle_components(search);
  relabel_peaks(search);
}

/* Takes the parabolas at the top of the first climber's hill, and climbs again with them. */
static void standardise(bsm_search *search, bsm_parabolas *parabolas)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = density->crew->chains[0];
  for (bsm_int round = 0; round < PARABOLA_ROUNDS; round++) {
    bsm_search_climb(search);
    bsm_density_write(density, chain, search->climbers[0].x);
    bsm_density_restore(density, chain);
    bsm_parabolas_observe(parabolas, chain);
    bsm_parabolas_adopt(parabolas);
    bsm_density_read(density, chain, search->climbers[0].x);
  }
}

static bsm_modes *list_modes(bsm_search *search)
{
  bsm_context *context = search->density->crew->context;
  bsm_modes *modes = BSM_NEW(context, bsm_modes, 1);
  *modes = (bsm_modes){search->density, 0, BSM_NEW(context, bsm_mode, search->peak_count),
                       bsm_search_is_crowded(search), search->best_start.log_density};
  for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++) {
    if (peak != bsm_search_heaviest(search) && !bsm_search_has_mass(search, peak))
      continue;
    bsm_int place = modes->count++;
    for (; place > 0 && modes->list[place - 1].log_mass < peak->log_mass; place--)
      modes->list[place] = modes->list[place - 1];
    modes->list[place] = *peak;
  }
  if (modes->count > BSM_MOST_MODES)
    modes->count = BSM_MOST_MODES;
  return modes;
}

/* Climbs from a start that is sure to have density. */
static void find_any_peak(bsm_search *search, const bsm_starts *starts)
{
  bsm_starts_find(starts, search->density->crew->chains[0], 4, search->climbers[0].x);
  search->climber_count = 1;
}

bsm_modes *bsm_modes_find(const bsm_density *density, const bsm_starts *starts)
{
  bsm_search *search = new_search(density);
  bsm_parabolas *parabolas = bsm_parabolas_new(density);
  const bool single = density->target->log_concave;
  const bsm_int wanted = 3 * BSM_START_COUNT / 4;
  if (!single && !parabolas)
    gather_starts(search, starts, wanted);
  if (!bsm_starts_are_given(starts))
    enlist(search, 1, false);
  if (search->climber_count == 0)
    find_any_peak(search, starts);
  if (parabolas)
    standardise(search, parabolas);
  bsm_components *components = search->components =
      single || bsm_starts_are_given(starts) ? NULL : bsm_components_new(density, starts);
  if (components)
    bsm_components_arrange(components, &search->climbers[0]);
  bsm_search_finish_wave(search);
  if (search->peak_count == 0) {
    find_any_peak(search, starts);
    bsm_search_finish_wave(search);
  }
  search->sketch = components ? bsm_components_sketch(components) : NULL;
  if (search->sketch)
    search->least_hope = search->peaks[0].peak.log_density - search->sketch->blur;
  if (!single && parabolas)
    gather_starts(search, starts, wanted);
  if (!single && !search->peaks[0].flat)
    explore(search, starts);
  bsm_search_discount_necks(search);
  return list_modes(search);
}

void bsm_modes_refit(bsm_modes *modes)
{
  const bsm_density *density = modes->density;
  bsm_chain *chain = density->crew->chains[0];
  bsm_mode *mode = &modes->list[0];
  bsm_density_read(density, chain, mode->peak.x);
  bsm_optimise(bsm_optimiser_new(density), chain,
               (bsm_climb){mode->factor, BSM_CLIMB_TOLERANCE, .evaluations = BSM_LONG_CLIMB},
               &mode->peak);
  bsm_laplace_fit(bsm_laplace_new(density), mode);
}
