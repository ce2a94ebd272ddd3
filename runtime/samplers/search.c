/* Climbs, and keeps the list of the peaks that were reached. */
#include "samplers/search.h"

#include <math.h>

enum { SHORT_CLIMB = 80 }; /* evaluations, after which Newton's method is the quicker */
static const double negligible_log_mass = 14, rounded_pinch = 1e5;

static void climb_share(void *shared, bsm_chain *chain)
{
  bsm_search *search = shared;
  const bsm_climb climb = {search->has_factor ? search->factor : NULL, BSM_CLIMB_TOLERANCE,
                           .evaluations =
                               search->has_factor ? BSM_LONG_CLIMB : SHORT_CLIMB + search->size};
  for (bsm_int k = chain->index; k < search->climber_count; k += search->density->crew->count) {
    if (search->sketch)
      bsm_sketch_climb(search->sketch, chain, climb, &search->climbers[k]);
    if (!search->sketch || search->climbers[k].log_density > search->least_hope)
      bsm_optimise(search->optimisers[k], chain, climb, &search->climbers[k]);
  }
}

void bsm_search_climb(bsm_search *search)
{
  const double cost = 30 * search->density->cost * (double)(search->climber_count - 1);
  bsm_crew_run(search->density->crew, cost, climb_share, search);
}

bsm_mode *bsm_search_nearest(bsm_search *search, const double *x, double *distance)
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

void bsm_interpolate(bsm_int size, const double *from, const double *to, double share, double *x)
{
  for (bsm_int j = 0; j < size; j++)
    x[j] = from[j] + share * (to[j] - from[j]);
}

bool bsm_has_valley(const bsm_density *density, bsm_chain *chain, const bsm_point *a,
                    const bsm_point *b, double *work)
{
  static const double shares[] = {0.5, 0.2, 0.8};
  for (size_t k = 0; k < sizeof shares / sizeof *shares; k++) {
    bsm_interpolate(density->size, a->x, b->x, shares[k], work);
    if (bsm_density_at(density, chain, work, NULL) <
        fmin(a->log_density, b->log_density) - BSM_VALLEY_DEPTH)
      return true;
  }
  return false;
}

/* A fit climbs on, and may reach a peak that is known already. */
static bool repeats_another(bsm_search *search, const bsm_mode *peak)
{
  for (const bsm_mode *other = search->peaks; other < search->peaks + search->peak_count; other++)
    if (other != peak && other->converged && isfinite(other->log_mass) &&
        bsm_mode_whiten(search->size, other, peak->peak.x, search->z) < 1)
      return true;
  return false;
}

const bsm_mode *bsm_search_heaviest(const bsm_search *search)
{
  const bsm_mode *best = search->peaks;
  for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++)
    if (peak->log_mass > best->log_mass)
      best = peak;
  return best;
}

/* So far below the best that its curvature is not worth measuring. */
static bool is_low(const bsm_search *search, const bsm_point *point)
{
  const bsm_mode *best = bsm_search_heaviest(search);
  const double margin = negligible_log_mass + 15 + 3 * (double)search->size;
  return search->peak_count > 0 && isfinite(best->log_mass) &&
         point->log_density < best->peak.log_density - margin;
}

/* Whether the point is on a known hill. If it is clearly higher, that hill's peak moves to it. */
static bool joins_known_peak(bsm_search *search, const bsm_point *point,
                             const bsm_optimiser *climber)
{
  double distance;
  bsm_mode *nearest = bsm_search_nearest(search, point->x, &distance);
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

bool bsm_search_has_mass(const bsm_search *search, const bsm_mode *peak)
{
  return isfinite(peak->log_mass) &&
         peak->log_mass >= bsm_search_heaviest(search)->log_mass - negligible_log_mass;
}

static void drop_lightest(bsm_search *search)
{
  bsm_mode *lightest = search->peaks;
  for (bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++)
    if (peak->log_mass < lightest->log_mass)
      lightest = peak;
  *lightest = search->peaks[--search->peak_count];
}

static void add_peak(bsm_search *search, const bsm_point *point, const bsm_optimiser *climber)
{
  const bsm_mode *best = bsm_search_heaviest(search);
  const bool low = is_low(search, point);
  if (search->peak_count >= (low ? BSM_MOST_MODES : BSM_MOST_PEAKS)) {
    search->full |= !low && isfinite(best->log_mass);
    if (!(point->log_density > best->peak.log_density + 1))
      return;
    drop_lightest(search);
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
  search->discoveries += bsm_search_has_mass(search, &peak);
}

static void note_factor(bsm_search *search)
{
  bsm_copy(search->size * search->size, bsm_search_heaviest(search)->factor, search->factor);
  search->has_factor = bsm_search_heaviest(search)->converged;
}

/* The highest climber is taken first, so that the curvature at low ones is never measured. */
void bsm_search_finish_wave(bsm_search *search)
{
  bsm_search_climb(search);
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

bsm_int bsm_search_count_heavy(const bsm_search *search)
{
  bsm_int count = 0;
  for (bsm_int k = 0; k < search->peak_count; k++)
    count += bsm_search_has_mass(search, &search->peaks[k]);
  return count;
}

bool bsm_search_is_crowded(const bsm_search *search)
{
  return search->full || bsm_search_count_heavy(search) > BSM_MOST_MODES;
}

/* The density of a hierarchy may rise all the way down the neck of a funnel, where there is no
 * mass, until rounding ends the climb. A start shows that up, by being lower only about as much as
 * it has more room; each of its slopes is about the reciprocal of a width. */
static bool is_in_neck(const bsm_search *search, const bsm_mode *peak)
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

void bsm_search_discount_necks(bsm_search *search)
{
  bsm_point *start = &search->best_start;
  if (!isfinite(start->log_density))
    return;
  bsm_density_at(search->density, search->density->crew->chains[0], start->x, start->gradient);
  for (bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++)
    if (isfinite(peak->log_mass) && is_in_neck(search, peak)) {
      peak->log_mass = -INFINITY;
      peak->converged = false;
      search->full &= bsm_search_count_heavy(search) > BSM_WAVE;
    }
}
