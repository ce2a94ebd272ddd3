/* Drawing the sampled variables forward from their prior. */
#ifndef BSM_PRIOR_H
#define BSM_PRIOR_H

#include "samplers/crew.h"

/* A sampled variable that `forward` can only guess at, or -1. */
bsm_int bsm_find_undrawable(const bsm_crew *crew);

typedef struct {
  const bsm_crew *crew;
  double *wanted;
} bsm_prior;

bsm_prior bsm_prior_of(const bsm_crew *crew);
/* One attempt. False if it breaks a `require`, or puts a parameter outside its domain. */
bool bsm_prior_draw(const bsm_prior *prior, bsm_chain *chain);
/* The share of so many attempts that succeed. */
double bsm_prior_yield(const bsm_prior *prior, bsm_chain *chain, bsm_int attempts);
/* False if some outcome is read before it is drawn, as when the data say which row comes before
 * which. Forward draws are then not from the prior. */
bool bsm_prior_is_ordered(const bsm_prior *prior, const bsm_chain *chain);
/* Whether attempts succeed often enough to be repeated until one does. */
bool bsm_prior_is_practical(const bsm_prior *prior, bsm_chain *chain, double *yield);

/* The log density of the data, and of the `factor` statements, given the chain's values. */
double bsm_log_likelihood(const bsm_instance *instance, State *state);

#endif
