/* Normal approximations to the cross-sections of a posterior along its least normal axis. In a
 * hierarchy that is a scale, on which the spread of all else depends. */
#ifndef BSM_SECTIONS_H
#define BSM_SECTIONS_H

#include "samplers/modes.h"

/* Their sum approximates the posterior about its first mode. NULL if they would not help. */
bsm_modes *bsm_sections_find(const bsm_modes *modes);

#endif
