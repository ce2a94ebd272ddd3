/* Where there is no search for modes, R-hat is all that shows a second one, and four chains choose
 * the same of two in one run of eight. So scouts make the chains' climb from more starts. */
#ifndef BSM_SCOUTS_H
#define BSM_SCOUTS_H

#include "samplers/optimiser.h"
#include "samplers/starts.h"

/* `points` are where the chains' own climbs ended. If they share one hill and a scout finds another
 * as high, the last chain moves there. */
void bsm_scouts_send(const bsm_density *density, const bsm_starts *starts, bsm_climb climb,
                     bsm_point *points);

#endif
