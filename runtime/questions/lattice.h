/* Sums and maxima over the values of discrete unknowns. */
#ifndef BSM_LATTICE_H
#define BSM_LATTICE_H

#include "questions/slots.h"

/* Whether all the combinations of values may be scored, at this cost for each. */
bool bsm_lattice_is_small(const bsm_slots *slots, double cost);

/* Scores them all, leaves the chain at the best, and returns the log of their total. */
double bsm_lattice_enumerate(const bsm_slots *slots, bsm_chain *chain, bsm_score score);

/* Anneals from the chain's values, and leaves it at the best that it met. */
void bsm_lattice_anneal(const bsm_slots *slots, bsm_chain *chain, bsm_score score, double cost);
/* Changes one value at a time while that gains, with at most so many scores. Returns the gain. */
double bsm_lattice_ascend(const bsm_slots *slots, bsm_chain *chain, bsm_score score, double most);

#endif
