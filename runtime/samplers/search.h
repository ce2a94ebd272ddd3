/* The state of a search for modes. Private to modes.c and scans.c, which choose where to climb
 * from. */
#ifndef BSM_SEARCH_H
#define BSM_SEARCH_H

#include "samplers/components.h"
#include "samplers/modes.h"

enum {
  BSM_START_COUNT = 2 * BSM_STRIP,
  BSM_WAVE = 4, /* climbs made at once */
  BSM_MOST_PEAKS = 2 * BSM_MOST_MODES,
  BSM_LONG_CLIMB = 200, /* evaluations */
};
#define BSM_VALLEY_DEPTH 0.5
#define BSM_CLIMB_TOLERANCE 0.02

typedef struct {
  const bsm_density *density;
  bsm_int size;
  bsm_laplace *laplace;
  bsm_optimiser *optimisers[BSM_WAVE];
  bsm_point climbers[BSM_WAVE];
  bsm_int climber_count;
  double *factor; /* of the heaviest mode, once one is known */
  bool has_factor;
  double *starts, scores[BSM_START_COUNT]; /* a used start scores -inf */
  bool parted[BSM_START_COUNT];
  bsm_int start_count;
  bsm_point best_start;
  bsm_mode peaks[BSM_MOST_PEAKS]; /* one that is far too low to matter has a mass of -inf */
  bsm_int peak_count, discoveries;
  bool full;
  bsm_components *components; /* or NULL */
  const bsm_sketch *sketch;   /* or NULL */
  double least_hope;          /* a climb that ends lower than this by the sketch goes no further */
  double last_evaluation;     /* of the crew's, after which no wave begins */
  double *strip, *x, *z;
} bsm_search;

/* Takes the climbers uphill. The second also files where they end, and leaves none. */
void bsm_search_climb(bsm_search *search);
void bsm_search_finish_wave(bsm_search *search);

/* Looks along a coordinate in which the peaks are scattered. False if there is none. */
bool bsm_search_scan(bsm_search *search, const bsm_starts *starts);

/* The distance is squared, and in that peak's sds. */
bsm_mode *bsm_search_nearest(bsm_search *search, const double *x, double *distance);
const bsm_mode *bsm_search_heaviest(const bsm_search *search);
bool bsm_search_has_mass(const bsm_search *search, const bsm_mode *peak);
bsm_int bsm_search_count_heavy(const bsm_search *search);
bool bsm_search_is_crowded(const bsm_search *search);
/* Takes the mass from peaks that lie in the neck of a funnel. */
void bsm_search_discount_necks(bsm_search *search);

void bsm_interpolate(bsm_int size, const double *from, const double *to, double share, double *x);

#endif
