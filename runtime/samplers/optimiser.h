/* Climbs a density by limited-memory BFGS. It backs away from points with no density. */
#ifndef BSM_OPTIMISER_H
#define BSM_OPTIMISER_H

#include "samplers/density.h"

typedef struct {
  double *x, *gradient;
  double log_density;
} bsm_point;

bsm_point bsm_point_new(const bsm_density *density);
void bsm_point_copy(bsm_int size, const bsm_point *from, bsm_point *to);

typedef struct bsm_optimiser bsm_optimiser;

/* It serves one thread at a time. */
bsm_optimiser *bsm_optimiser_new(const bsm_density *density);

typedef struct {
  const double *factor; /* the Cholesky factor of a guess at the covariance, or NULL */
  double tolerance;     /* it stops once its steps gain less log density than this */
  bsm_int evaluations;  /* or after about this many */
  double most_gain;     /* or once it has gained this much in all, unless this is 0 */
} bsm_climb;

/* Moves point->x uphill, and fills in the rest of the point. */
void bsm_optimise(bsm_optimiser *optimiser, bsm_chain *chain, bsm_climb climb, bsm_point *point);
/* What the last climb made of the covariance, as a Cholesky factor. */
void bsm_optimiser_factor(const bsm_optimiser *optimiser, double *factor);
/* After a climb with no factor, each coordinate's variance given the others. */
const double *bsm_optimiser_variances(const bsm_optimiser *optimiser);

/* Moves an evaluated point along a direction, trying the whole step first. False if it finds
 * nothing higher. `trial` is scratch. */
bool bsm_line_search(const bsm_density *density, bsm_chain *chain, const double *direction,
                     bsm_point *point, bsm_point *trial);

#endif
