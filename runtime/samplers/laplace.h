/* The normal approximation at a mode, for densities of few coordinates and no leftovers. */
#ifndef BSM_LAPLACE_H
#define BSM_LAPLACE_H

#include "samplers/optimiser.h"

#include <math.h>

enum { BSM_LAPLACE_SIZE = 64 }; /* the most coordinates that are worth a dense curvature */

typedef struct {
  bsm_point peak;
  double *factor;    /* the lower Cholesky factor of the covariance */
  double log_volume; /* its log determinant */
  double log_mass;   /* the approximation's log integral; -inf in the neck of a funnel */
  bool converged;    /* the peak is a proper maximum, and was reached */
  bool flat;         /* in some direction the density never falls */
} bsm_mode;

/* Whether the approximation is worth starting from. */
static inline bool bsm_mode_is_usable(const bsm_mode *mode)
{
  return !mode->flat && isfinite(mode->log_mass);
}

typedef struct bsm_laplace bsm_laplace;

bsm_laplace *bsm_laplace_new(const bsm_density *density);
bsm_mode bsm_mode_new(const bsm_density *density);

/* From an evaluated mode->peak near the top, and a guess at mode->factor, finishes the climb by
 * Newton's method and fills in the rest. It uses the whole crew. */
void bsm_laplace_fit(bsm_laplace *laplace, bsm_mode *mode);

/* Takes a few Newton steps with the mode's factor as it stands, and returns their gain. */
double bsm_laplace_climb(bsm_laplace *laplace, bsm_mode *mode);

/* Writes x in the mode's standard units, and returns its squared length. */
double bsm_mode_whiten(bsm_int size, const bsm_mode *mode, const double *x, double *z);
void bsm_mode_colour(bsm_int size, const bsm_mode *mode, const double *z, double *x);

/* Writes how all coordinates are expected to move for one sd of this one, and returns that sd. */
double bsm_mode_regression(bsm_int size, const bsm_mode *mode, bsm_int axis, double *direction);

/* factor = factor * lower, both being lower triangular. */
void bsm_factor_stretch(bsm_int size, double *factor, const double *lower);
double bsm_factor_log_volume(bsm_int size, const double *factor);

#endif
