/* Dispersed starting points, which assume nothing about the scale of the unknowns. */
#ifndef BSM_STARTS_H
#define BSM_STARTS_H

#include "samplers/density.h"

typedef struct bsm_starts bsm_starts;

bsm_starts *bsm_starts_new(const bsm_density *density);
bool bsm_starts_are_given(const bsm_starts *starts); /* by --init */

/* A point that may have no density. The attempts take turns among draws from the prior, points
 * near zero, and blends of them; later ones range further. It sets the leftovers too. */
void bsm_starts_propose(const bsm_starts *starts, bsm_chain *chain, bsm_int attempt, double *x);

/* One that is drawn from the prior, as far as that can be done. */
void bsm_starts_draw(const bsm_starts *starts, bsm_chain *chain, double *x);

/* The best of `count` points that have density and honour --init, with all the chain's values set
 * to it. If there is none, it abandons the crew's job with the reason. */
double bsm_starts_find(const bsm_starts *starts, bsm_chain *chain, bsm_int count, double *x);

#endif
