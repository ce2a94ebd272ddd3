/* The summary of one value's draws by the walkers of an ensemble, which are not independent. */
#ifndef BSM_WALKERS_H
#define BSM_WALKERS_H

#include "results/summary.h"

/* These are like bsm_summary_room and bsm_summarise, but make their own scores. */
bsm_int bsm_walkers_room(bsm_summariser summariser);
bsm_summary bsm_summarise_walkers(bsm_summariser summariser, double *draws, double *scratch);

#endif
