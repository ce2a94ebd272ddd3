/* Looks for signs that the posterior has infinite mass. */
#ifndef BSM_PROPRIETY_H
#define BSM_PROPRIETY_H

#include "samplers/engine.h"

/* The names of the sampled variables whose priors do not ensure finite mass; or NULL. */
const char *bsm_improper_priors(const bsm_crew *crew);

/* The names of the variables along which the density fails to fall off; or NULL. It moves the
 * chain, and leaves it with no valid place. */
const char *bsm_find_improper(bsm_engine *engine, const bsm_crew *crew, bsm_chain *chain);

#endif
