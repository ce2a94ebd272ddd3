/* Lagged products at every lag at once, by the fast Fourier transform. */
#ifndef BSM_FOURIER_H
#define BSM_FOURIER_H

#include "bsm_model.h"

/* For each lag below `length`, the sum of x[i] * x[i + lag] over all the chains, which start
 * `stride` apart. The caller frees it. NULL if memory has run out. */
double *bsm_lagged_products(const double *values, bsm_int chains, bsm_int length, bsm_int stride);

#endif
