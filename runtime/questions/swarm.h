/* Climbs without a gradient, by differential evolution (Storn and Price 1997) of a strip of points.
 * It follows walls and kinks, and suits a few coordinates. Its moves are affine, so a simplex stays
 * a simplex. */
#ifndef BSM_SWARM_H
#define BSM_SWARM_H

#include "questions/slots.h"
#include "samplers/density.h"

typedef struct {
  bsm_int size;
  const bsm_slot *slots; /* which say what is whole; or NULL */
  void (*score)(void *shared, const double *strip, double *scores);
  void *shared;
  double *strip, *trials;
  double scores[BSM_STRIP];
} bsm_swarm;

/* With no members. The caller sets `slots`, `score` and `shared`. */
bsm_swarm bsm_swarm_new(const bsm_crew *crew, bsm_int size);
/* Scores the strip in `trials`, and lets each of its points replace the worst member if it is
 * better. It leaves the scores in `scores`. */
void bsm_swarm_recruit(bsm_swarm *swarm, double *scores);
/* Returns the best member. It stops early once the members agree. */
bsm_int bsm_swarm_climb(bsm_swarm *swarm, bsm_rng *rng, bsm_int rounds);

#endif
