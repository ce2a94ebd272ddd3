/* Special functions that only the runtime calls. */
#ifndef BSM_SPECIAL_H
#define BSM_SPECIAL_H

#include "bsm_math.h"

#define BSM_LOG_SQRT_2PI 0.91893853320467274178

/* log(rate^k exp(-rate) / k!) for any real k >= 0, with no cancellation when both are huge. */
double bsm_log_poisson(double k, double rate);

#endif
