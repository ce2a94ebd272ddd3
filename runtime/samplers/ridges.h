/* A thin, curved tail, as of a ratio whose divisor may be near zero, can hold a few hundredths of
 * the mass where a fitted proposal all but never lands. Climbs can follow it. */
#ifndef BSM_RIDGES_H
#define BSM_RIDGES_H

#include "samplers/weights.h"

/* True if the proposal was too thin somewhere. It then has new components there, which are better
 * left unfitted. The sample gives the posterior's mass. Unless it `follows` ridges, it looks at the
 * modes alone. */
bool bsm_ridges_cover(const bsm_modes *modes, bsm_sample *sample, bsm_proposal *proposal,
                      bool follows);
/* Adds points along the ridges to a sample that has been drawn. They have log densities, but no
 * weights. */
void bsm_ridges_add_points(const bsm_modes *modes, bsm_sample *sample, bsm_int capacity);

#endif
