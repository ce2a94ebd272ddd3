/* R-hat and the effective sample size of chains that lie one after another in memory. They are
 * those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), before splitting and ranking. */
#ifndef BSM_MIXING_H
#define BSM_MIXING_H

#include "bsm_model.h"

typedef struct {
  bsm_int chains, length; /* at least 2 of each */
  double *scratch;        /* bsm_mixing_room doubles */
} bsm_chains;

bsm_int bsm_mixing_room(bsm_int chains, bsm_int length);

typedef struct {
  double ess, rhat; /* NaN if the values are all the same */
} bsm_mixing;

/* The values' squares must neither overflow nor vanish. */
bsm_mixing bsm_mixing_of(bsm_chains chains, const double *values);
double bsm_rhat_of(bsm_chains chains, const double *values);

/* The ESS of values that are 1 at the given places and 0 elsewhere. */
double bsm_indicator_ess(bsm_chains chains, const uint32_t *places, bsm_int count);

#endif
