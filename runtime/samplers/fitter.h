/* Improves a proposal from an importance sample that was drawn from it. */
#ifndef BSM_FITTER_H
#define BSM_FITTER_H

#include "samplers/weights.h"

typedef struct bsm_fitter bsm_fitter;

bsm_fitter *bsm_fitter_new(const bsm_proposal *proposal, bsm_int capacity);

/* Moves and reshapes the components, adds more while the sample supports them, and chooses the
 * weight of the tails. It returns the efficiency to be expected, or 0 if the sample cannot say. */
double bsm_fitter_improve(bsm_fitter *fitter, const bsm_sample *sample, bsm_proposal *proposal);

#endif
