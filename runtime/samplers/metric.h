/* A covariance for a block's moves: a scale for each coordinate, and then, in those units, some
 * directions whose variance is not 1. With none it is diagonal, and with all it is dense. */
#ifndef BSM_METRIC_H
#define BSM_METRIC_H

#include "samplers/laplace.h"

typedef struct {
  bsm_int size, rank, most_rank;
  double *scales;
  double *directions; /* orthonormal rows */
  double *variances;
  /* Padded rows, for speed: of the covariance if it is dense, and else the scaled directions. */
  double *rows;
  double *fitted; /* the scales, before slow coordinates were sped up */
} bsm_metric;

bsm_metric *bsm_metric_new(const bsm_density *density); /* the identity */
/* From the Cholesky factor of a covariance of at most BSM_LAPLACE_SIZE rows. */
void bsm_metric_from_factor(bsm_metric *metric, const bsm_crew *crew, const double *factor);

typedef struct {
  bsm_int count;
  double *points, *gradients; /* centred rows, which the fit spoils */
  bool diagonal;
  double ceiling; /* no variance exceeds the points' own by a greater factor */
  bool hastens;   /* slow coordinates are to be sped up */
} bsm_history;

/* Returns the largest factor by which a scale changed. */
double bsm_metric_fit(bsm_metric *metric, const bsm_density *density, bsm_history history);

static inline bool bsm_metric_is_dense(const bsm_metric *metric)
{
  return metric->rank == metric->size;
}

/* A point with its momentum, and the velocity that the metric makes of that. */
typedef struct {
  bsm_point point;
  double *momentum, *velocity;
} bsm_particle;

/* Adds kick * gradient to the momentum, finds the velocity, and adds drift * velocity to x. Each
 * array must be a whole one from bsm_allocate, since the loops run on into its padding. */
void bsm_metric_push(const bsm_metric *metric, double kick, double drift, bsm_particle *particle);

/* These turn a standard normal vector into a momentum, or into a displacement. `work` has room
 * for `size` numbers. */
void bsm_metric_make_momentum(const bsm_metric *metric, double *work, double *z);
void bsm_metric_make_displacement(const bsm_metric *metric, double *work, double *z);

#endif
