/* The transitions that need no gradient. They leave that of `here` out of date. */
#ifndef BSM_WALKS_H
#define BSM_WALKS_H

#include "samplers/transitions.h"

void bsm_walker_add_trials(bsm_walker *walker);

bsm_draw bsm_walk_move(bsm_walker *walker, double step);
bsm_draw bsm_slice_move(bsm_walker *walker);

#endif
