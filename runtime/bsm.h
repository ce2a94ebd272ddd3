/* All that generated code sees of the runtime. */
#ifndef BSM_H
#define BSM_H

#include "bsm_lanes.h"
#include "bsm_linear.h"
#include "bsm_math.h"
#include "bsm_model.h"
#include "bsm_plain.h"
#include "bsm_plan.h"
#include "bsm_random.h"

/* The whole of a generated executable. */
int bsm_main(const bsm_model *model, int argc, char **argv);

#endif
