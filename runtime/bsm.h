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

#ifdef BSM_MODEL
#define BSM_DESCRIPTOR BSM_MODEL
#else
#define BSM_DESCRIPTOR bsm_generated_model
#endif

/* Of a function that seldom runs, and should cost little to compile. */
#define BSM_COLD __attribute__((cold))

static inline bsm_vec *bsm_allocate_vectors(bsm_context *context, double count)
{
  return (bsm_vec *)bsm_allocate(context, count * BSM_LANES);
}

/* The whole of a generated executable. */
int bsm_main(const bsm_model *model, int argc, char **argv);
/* And of a shared model: see bsm_fit.h. */
struct bsm_fit *bsm_open_fit(const bsm_model *model);

#endif
