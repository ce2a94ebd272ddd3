/* Proper priors can still give an improper posterior: where data lie exactly at a location, the
 * likelihood has no ceiling as their scale shrinks. Rounding ends the spike, so the draws that fill
 * it look sound. */
#ifndef BSM_SPIKES_H
#define BSM_SPIKES_H

#include "samplers/density.h"

typedef struct bsm_spikes bsm_spikes;

bsm_spikes *bsm_spikes_new(const bsm_density *density);

/* A variable that some chain has followed into such a spike, or -1. The chains are not disturbed.
 */
bsm_int bsm_spikes_find(bsm_spikes *self);

#endif
