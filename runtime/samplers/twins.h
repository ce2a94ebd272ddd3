/* A mixture's component that no data use stays where its prior leaves it, and feels no slope toward
 * them. However the mixture was written, its coordinate is then far wider than its sibling's. */
#ifndef BSM_TWINS_H
#define BSM_TWINS_H

#include "samplers/laplace.h"

/* Tries each wide coordinate of the mode at several distances from each narrow one. True if the
 * best such point, which it leaves in `x`, is nearly as high as the mode. */
bool bsm_twins_find(const bsm_density *density, const bsm_mode *mode, double *x);

#endif
