/* What other draws build on. */
#ifndef BSM_CONTINUOUS_H
#define BSM_CONTINUOUS_H

#include "random/rng.h"

/* The log of a Gamma(shape, 1) draw, which stays finite where the draw underflows. */
double bsm_log_gamma_draw(bsm_rng *rng, double shape);

#endif
