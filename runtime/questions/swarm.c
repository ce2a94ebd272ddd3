/* Each member tries a step towards the best one, plus the difference between two others. */
#include "questions/swarm.h"

#include "math/dense.h"

#include <math.h>

bsm_swarm bsm_swarm_new(const bsm_crew *crew, bsm_int size)
{
  bsm_swarm swarm = {size, .strip = bsm_crew_doubles(crew, BSM_STRIP * size),
                     .trials = bsm_crew_doubles(crew, BSM_STRIP * size)};
  bsm_fill(BSM_STRIP, -INFINITY, swarm.scores);
  return swarm;
}

/* The best member for a sign of 1, and the worst for -1. */
static bsm_int extreme(const bsm_swarm *swarm, double sign)
{
  bsm_int found = 0;
  for (bsm_int p = 1; p < BSM_STRIP; p++)
    if (sign * swarm->scores[p] > sign * swarm->scores[found])
      found = p;
  return found;
}

static void challenge(bsm_swarm *swarm, bsm_int member, bsm_int trial, double score)
{
  if (!(score > swarm->scores[member]))
    return;
  swarm->scores[member] = score;
  for (bsm_int j = 0; j < swarm->size; j++)
    swarm->strip[j * BSM_STRIP + member] = swarm->trials[j * BSM_STRIP + trial];
}

void bsm_swarm_recruit(bsm_swarm *swarm, double *scores)
{
  swarm->score(swarm->shared, swarm->trials, scores);
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    challenge(swarm, extreme(swarm, -1), p, scores[p]);
}

static void breed(bsm_swarm *swarm, bsm_rng *rng, bsm_int best)
{
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    const bsm_int a = bsm_rng_below(rng, BSM_STRIP), b = bsm_rng_below(rng, BSM_STRIP);
    const double pull = bsm_rng_uniform(rng), reach = 0.4 + 0.7 * bsm_rng_uniform(rng);
    for (bsm_int j = 0; j < swarm->size; j++) {
      const double *x = swarm->strip + j * BSM_STRIP;
      const double trial = x[p] + pull * (x[best] - x[p]) + reach * (x[a] - x[b]);
      swarm->trials[j * BSM_STRIP + p] =
          swarm->slots && swarm->slots[j].whole ? round(trial) : trial;
    }
  }
}

bsm_int bsm_swarm_climb(bsm_swarm *swarm, bsm_rng *rng, bsm_int rounds)
{
  double scores[BSM_STRIP];
  for (bsm_int round = 0; round < rounds; round++) {
    const bsm_int best = extreme(swarm, 1);
    const double top = swarm->scores[best];
    if (!(top - swarm->scores[extreme(swarm, -1)] > 1e-15 * (1 + fabs(top))))
      break;
    breed(swarm, rng, best);
    swarm->score(swarm->shared, swarm->trials, scores);
    for (bsm_int p = 0; p < BSM_STRIP; p++)
      challenge(swarm, p, p, scores[p]);
  }
  return extreme(swarm, 1);
}
