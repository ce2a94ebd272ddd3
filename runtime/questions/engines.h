/* The engines that the sampler uses on request. One that cannot serve the model abandons the crew's
 * job, and says why. */
#ifndef BSM_QUESTIONS_ENGINES_H
#define BSM_QUESTIONS_ENGINES_H

#include "samplers/engine.h"

/* Draws from the prior. NULL, with the reason, if too few of them meet the model's conditions. */
bsm_engine *bsm_forward_new(const bsm_survey *survey, const char **reason);

bsm_engine *bsm_ensemble_new(const bsm_survey *survey);

/* The density to integrate: the general one, if that spares drawing real unknowns back. */
const bsm_density *bsm_quadrature_density(const bsm_density *fast);
bsm_engine *bsm_quadrature_new(const bsm_survey *survey);

/* `exceeded` is the engine whose envelope proved too low, or NULL. */
bsm_engine *bsm_rejection_new(bsm_survey *survey, const bsm_engine *exceeded);

#endif
