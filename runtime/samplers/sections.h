/* Normal approximations to the cross-sections of a posterior along its least normal axis. In a
 * hierarchy that is a scale, on which the spread of all else depends. */
#ifndef BSM_SECTIONS_H
#define BSM_SECTIONS_H

#include "samplers/modes.h"

/* Their sum approximates the posterior about its first mode. NULL if they would not help. */
bsm_modes *bsm_sections_find(const bsm_modes *modes);

typedef struct bsm_cutter bsm_cutter;
bsm_cutter *bsm_cutter_new(const bsm_density *density);
/* Fits one section, from a guess at its peak and factor. Returns what the climb gained, or NaN if
 * it found no peak. */
double bsm_cut(bsm_cutter *cutter, bsm_int axis, double centre, double spacing, bsm_mode *section);

#endif
