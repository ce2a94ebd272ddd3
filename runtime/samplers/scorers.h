/* Shares the scoring of a strip among the threads that a lone chain would leave idle. */
#ifndef BSM_SCORERS_H
#define BSM_SCORERS_H

#include "samplers/density.h"

typedef struct bsm_scorers bsm_scorers;

/* For a density with no leftovers. */
bsm_scorers *bsm_scorers_new(const bsm_density *density);

/* As bsm_density_of_strip, and with the same results. */
void bsm_scorers_score(const bsm_scorers *scorers, bsm_chain *chain, const double *strip,
                       double *log_densities);

#endif
