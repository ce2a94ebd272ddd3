/* Averages the parabolas that standardise a target's hierarchies. They define its coordinates, so
 * a change of parabolas makes every stored point stale; the chains' values stay as they were. */
#ifndef BSM_PARABOLAS_H
#define BSM_PARABOLAS_H

#include "samplers/density.h"

typedef struct bsm_parabolas bsm_parabolas;

/* NULL if the density standardises nothing. */
bsm_parabolas *bsm_parabolas_new(const bsm_density *density);
/* Counts the parabolas at the chain's values, which must include the restored ones. */
void bsm_parabolas_observe(bsm_parabolas *parabolas, bsm_chain *chain);
/* Gives every chain the mean of those counted, and starts a new count. */
void bsm_parabolas_adopt(bsm_parabolas *parabolas);

/* Gives a chain the parabolas that another is using. */
void bsm_parabolas_copy(const bsm_density *density, const bsm_chain *from, bsm_chain *to);

#endif
