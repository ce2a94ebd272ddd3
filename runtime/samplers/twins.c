/* Scores the trials a strip at a time, the widest coordinates first. */
#include "samplers/twins.h"

#include "math/dense.h"

#include <math.h>

enum { MOST_STRIPS = 4, TRIALS_OF_A_PAIR = 8 };
static const double least_ratio = 30, greatest_fall = 3;
/* In the narrow one's sds. Its data are spread wider than that by the root of their number. */
static const double distances[TRIALS_OF_A_PAIR] = {5, -5, 25, -25, 125, -125, 625, -625};

typedef struct {
  const bsm_density *density;
  double *strip, *best;
  double height; /* of the best */
  bsm_int count; /* of all trials so far */
} Trials;

static void score_strip(Trials *trials, bsm_int filled)
{
  const bsm_density *density = trials->density;
  double scores[BSM_STRIP];
  bsm_density_of_strip(density, density->crew->chains[0], trials->strip, scores);
  for (bsm_int p = 0; p < filled; p++)
    if (scores[p] > trials->height) {
      trials->height = scores[p];
      bsm_strip_get(density->size, trials->strip, p, trials->best);
    }
}

static void try_pair(Trials *trials, const double *mode, bsm_int wide, bsm_int narrow, double sd)
{
  for (int k = 0; k < TRIALS_OF_A_PAIR; k++) {
    const bsm_int place = trials->count++ % BSM_STRIP;
    bsm_strip_put(trials->density->size, trials->strip, place, mode);
    trials->strip[wide * BSM_STRIP + place] = mode[narrow] + distances[k] * sd;
  }
  if (trials->count % BSM_STRIP == 0)
    score_strip(trials, BSM_STRIP);
}

bool bsm_twins_find(const bsm_density *density, const bsm_mode *mode, double *x)
{
  const bsm_int size = density->size, most = (bsm_int)MOST_STRIPS * BSM_STRIP;
  const double floor = mode->peak.log_density - greatest_fall;
  Trials trials = {density, bsm_crew_doubles(density->crew, BSM_STRIP * size), x, floor, 0};
  double sds[BSM_LAPLACE_SIZE];
  for (bsm_int j = 0; j < size; j++)
    sds[j] = sqrt(bsm_dot(j + 1, mode->factor + j * size, mode->factor + j * size));
  for (bsm_int round = 0; round < size && trials.count < most; round++) {
    bsm_int wide = 0;
    for (bsm_int j = 1; j < size; j++)
      wide = sds[j] > sds[wide] ? j : wide;
    for (bsm_int j = 0; j < size && trials.count < most; j++)
      if (sds[j] > 0 && sds[wide] > least_ratio * sds[j])
        try_pair(&trials, mode->peak.x, wide, j, sds[j]);
    sds[wide] = 0;
  }
  if (trials.count % BSM_STRIP != 0)
    score_strip(&trials, trials.count % BSM_STRIP);
  return trials.height > floor;
}
