/* A closed posterior of unbounded unknowns is normal, unless a `require` cuts it. */
#ifndef BSM_NORMAL_H
#define BSM_NORMAL_H

#include "samplers/density.h"

typedef struct {
  double log_mass; /* of the joint density; NaN if it is not normal, or has too many coordinates */
  double *means, *sds; /* of the coordinates */
} bsm_normal;

/* From the gradient along each axis. It uses chain 0, within the crew's job. */
bsm_normal bsm_normal_of(const bsm_density *density, bsm_int most_coordinates);

#endif
