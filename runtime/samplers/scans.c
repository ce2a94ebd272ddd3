/* Along a frequency, or the place of a narrow line, noise makes countless low peaks and the true
 * one is seldom climbed by chance. So a coordinate in which the known peaks are far apart is tried
 * at many values from its prior, with the others held at each peak that has mass. */
#include "samplers/search.h"

#include "math/dense.h"

enum { FEWEST_PEAKS = 3, MOST_TRIES = 16, MOST_IN_VAIN = 5, MOST_POINTS = 1 << 17 };
static const double apart = 6, points_for_sd = 4; /* in the best peak's sds */
static const double scan_cost = 3e9, least_valley = 0.1;

typedef struct {
  bsm_int coordinate;
  double sd, span; /* the second in units of the first */
} Axis;

/* The widest of those that have not been tried from this peak. */
static Axis find_axis(const bsm_search *search, const bsm_mode *best, const bool *tried)
{
  Axis widest = {0};
  for (bsm_int j = 0; j < search->size; j++) {
    const double *row = best->factor + j * search->size;
    Axis axis = {j, sqrt(bsm_dot(j + 1, row, row)), 0};
    bsm_int peaks = 1;
    for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++) {
      const double distance = fabs(peak->peak.x[j] - best->peak.x[j]) / axis.sd;
      peaks += distance > apart;
      axis.span = fmax(axis.span, 2 * distance);
    }
    if (!tried[j] && peaks >= FEWEST_PEAKS && axis.span > widest.span)
      widest = axis;
  }
  return widest;
}

/* Peaks far apart on a smooth axis, as in a hierarchy that can explain its mean away, need no scan.
 */
static bool is_rough(bsm_search *search, const bsm_mode *best, Axis axis)
{
  double low = INFINITY, high = -INFINITY, scores[BSM_STRIP];
  for (const bsm_mode *peak = search->peaks; peak < search->peaks + search->peak_count; peak++) {
    low = fmin(low, peak->peak.x[axis.coordinate]);
    high = fmax(high, peak->peak.x[axis.coordinate]);
  }
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_strip_put(search->size, search->strip, p, best->peak.x);
    search->strip[axis.coordinate * BSM_STRIP + p] =
        low + (high - low) * (double)p / (BSM_STRIP - 1);
  }
  bsm_density_of_strip(search->density, search->density->crew->chains[0], search->strip, scores);
  bsm_int valleys = 0;
  for (bsm_int p = 1; p < BSM_STRIP - 1; p++)
    valleys += scores[p] < fmin(scores[p - 1], scores[p + 1]) - least_valley;
  return valleys >= FEWEST_PEAKS - 1;
}

/* The climbers are the highest points so far that are apart from each other. */
static void offer_climber(bsm_search *search, Axis axis, bsm_int point, double score)
{
  const double place = search->strip[axis.coordinate * BSM_STRIP + point];
  bsm_point *rival = search->climbers;
  for (bsm_point *other = search->climbers; other < search->climbers + BSM_WAVE; other++) {
    if (fabs(other->x[axis.coordinate] - place) < apart * axis.sd) {
      rival = other;
      break;
    }
    rival = other->log_density < rival->log_density ? other : rival;
  }
  if (score > rival->log_density) {
    rival->log_density = score;
    bsm_strip_get(search->size, search->strip, point, rival->x);
  }
}

static void scan(bsm_search *search, const bsm_starts *starts, const bsm_mode *best, Axis axis)
{
  const bsm_density *density = search->density;
  bsm_chain *chain = density->crew->chains[0];
  /* With too many modes the run is lost, unless one is found that outweighs them all. */
  const double needed = bsm_search_is_crowded(search) ? INFINITY : points_for_sd * axis.span;
  const double count = fmin(needed, fmin(MOST_POINTS, scan_cost / density->cost));
  for (bsm_int p = 0, k = 0; p < BSM_STRIP; k = (k + 1) % search->peak_count)
    if (bsm_search_has_mass(search, &search->peaks[k]))
      bsm_strip_put(search->size, search->strip, p++, search->peaks[k].peak.x);
  for (bsm_int k = 0; k < BSM_WAVE; k++) {
    bsm_copy(search->size, best->peak.x, search->climbers[k].x);
    search->climbers[k].log_density = k == 0 ? best->peak.log_density : -INFINITY;
  }
  for (bsm_int done = 0; (double)done < count; done += BSM_STRIP) {
    bsm_crew_stop_if_called_off(density->crew);
    double scores[BSM_STRIP];
    for (bsm_int p = 0; p < BSM_STRIP; p++) {
      bsm_starts_draw(starts, chain, search->x);
      search->strip[axis.coordinate * BSM_STRIP + p] = search->x[axis.coordinate];
    }
    bsm_density_of_strip(density, chain, search->strip, scores);
    for (bsm_int p = 0; p < BSM_STRIP; p++)
      offer_climber(search, axis, p, scores[p]);
  }
  search->climber_count = BSM_WAVE;
  bsm_search_finish_wave(search);
}

bool bsm_search_scan(bsm_search *search, const bsm_starts *starts)
{
  bool tried[BSM_LAPLACE_SIZE] = {0}, scanned = false;
  for (int tries = 0, in_vain = 0; tries < MOST_TRIES && in_vain < MOST_IN_VAIN; tries++) {
    const bsm_mode *best = bsm_search_heaviest(search);
    const double before = best->log_mass;
    const Axis axis = bsm_mode_is_usable(best) ? find_axis(search, best, tried) : (Axis){0};
    if (axis.span == 0)
      break;
    if (is_rough(search, best, axis)) {
      scan(search, starts, best, axis);
      scanned = true;
    }
    tried[axis.coordinate] = true;
    in_vain++;
    if (bsm_search_heaviest(search)->log_mass > before + 1) {
      memset(tried, 0, sizeof tried);
      in_vain = 0;
      search->full &= bsm_search_count_heavy(search) > BSM_WAVE;
    }
  }
  return scanned;
}
