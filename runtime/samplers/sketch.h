/* The same density on a sample of the rows. A search climbs that, and scores where it ends on all
 * of them. No draw is ever made from it. */
#ifndef BSM_SKETCH_H
#define BSM_SKETCH_H

#include "samplers/optimiser.h"

typedef struct {
  const bsm_density *whole, *density;
  bsm_optimiser **optimisers; /* for each chain */
  /* A peak of the sketch is seldom this far below the whole's own, in the whole's log density. */
  double blur;
} bsm_sketch;

/* NULL if there are too few rows, or the coordinates depend on them. */
const bsm_sketch *bsm_sketch_new(const bsm_density *whole);

/* The sketch's counterpart of one of the whole's chains. */
bsm_chain *bsm_sketch_chain(const bsm_sketch *sketch, const bsm_chain *chain);

/* Climbs the sketch, and leaves the point with the whole's density and gradient. */
void bsm_sketch_climb(const bsm_sketch *sketch, bsm_chain *chain, bsm_climb climb,
                      bsm_point *point);

#endif
