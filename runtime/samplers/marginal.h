/* The posterior with the sweep's largest Gaussian block integrated out, by numbers and not by
 * algebra. Few coordinates are left, and the funnels between scales and effects are gone. */
#ifndef BSM_MARGINAL_H
#define BSM_MARGINAL_H

#include "samplers/density.h"

/* Whether the plan has such a block, beside nothing but real unknowns with no `require`. */
bool bsm_marginal_exists(const bsm_crew *crew);
/* NULL if too many coordinates would be left, or the block is too large to factor. The first chain
 * must be at a point with density. */
bsm_density *bsm_marginal_new(const bsm_crew *crew);

/* For bsm_density_at. It takes numbers from the chain's stream. */
double bsm_marginal_at(const bsm_density *density, bsm_chain *chain, const double *x,
                       double *gradient);

#endif
