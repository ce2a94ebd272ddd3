/* Under vague priors, climbs often leave a mixture's component far from all the data, where it has
 * no weight and feels no slope. This starts again with every component among the data. It needs
 * only the labels, and not to know what they select. */
#ifndef BSM_REVIVAL_H
#define BSM_REVIVAL_H

#include "samplers/optimiser.h"

/* If a summed-out label may be ill used at point->x, or that is `pinned` against a wall, looks for
 * a higher mode, and moves the point there. True if it did. It disturbs the values of the first
 * chain. */
bool bsm_revive(const bsm_density *density, bool pinned, bsm_point *point);

#endif
