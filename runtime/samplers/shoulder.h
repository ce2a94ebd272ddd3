/* A posterior may have a wide, low shoulder beside its peak, as where the data may be noise. It has
 * no mode to be found, and a proposal that fits the peak seldom lands there; draws from the prior
 * do. */
#ifndef BSM_SHOULDER_H
#define BSM_SHOULDER_H

#include "samplers/engine.h"
#include "samplers/weights.h"

/* True if the proposal is far too thin at several draws from the prior. It then has a new component
 * that covers them, and needs refitting. The sample gives the posterior's mass. */
bool bsm_shoulder_add(const bsm_survey *survey, const bsm_sample *sample, bsm_proposal *proposal);

#endif
