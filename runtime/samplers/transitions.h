/* Markov transitions of one chain's point under a density and a metric, with nothing to adapt. */
#ifndef BSM_TRANSITIONS_H
#define BSM_TRANSITIONS_H

#include "samplers/metric.h"
#include "samplers/sampler.h"

#include <math.h>

enum { BSM_MOST_DEPTH = 10, BSM_DIVERGENT_RISE = 1000 };

typedef struct {
  const bsm_density *density;
  const bsm_metric *metric;
  bsm_chain *chain;
  bool rotates; /* the metric fits, so the posterior is roughly a standard normal in its units */
  bsm_point here;
  bsm_particle ends[2];
  double *work;
  struct bsm_tree *tree;     /* room for bsm_nuts_move */
  struct bsm_trials *trials; /* room for the moves of walks.h */

} bsm_walker;

bsm_walker *bsm_walker_new(const bsm_density *density, const bsm_metric *metric, bsm_chain *chain);
void bsm_walker_add_tree(bsm_walker *walker);

/* Puts ends[0] here, with a new momentum, and returns its energy. */
double bsm_walker_launch(bsm_walker *walker);
/* Takes leapfrog steps, and returns the energy after them: infinite if they met a wall. */
double bsm_walker_leap(bsm_walker *walker, bsm_particle *particle, double step, bsm_int count);

/* A finite rise in energy that only an unstable trajectory gives. */
static inline bool bsm_is_divergent(double rise)
{
  return rise > BSM_DIVERGENT_RISE && rise < INFINITY;
}

double bsm_acceptance(double log_ratio);
/* Moves to ends[0] with the chance that the draw gives. */
bsm_draw bsm_walker_settle(bsm_walker *walker, bsm_draw draw);

/* Each moves `here`, and reports on the move. */
bsm_draw bsm_hmc_move(bsm_walker *walker, double step, bsm_int count);
bsm_draw bsm_refining_move(bsm_walker *walker, double step, bsm_int count);
bsm_draw bsm_nuts_move(bsm_walker *walker, double step, int most_depth);

/* Doubles or halves the step until one leapfrog step is only fairly likely to be accepted. */
double bsm_walker_find_step(bsm_walker *walker, double step);

#endif
