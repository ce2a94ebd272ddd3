/* Loading a model's inputs without compiling it. */
#ifndef BSMC_INPUTS_H
#define BSMC_INPUTS_H

#include "data/instance.h"
#include "model/model.h"

/* Its inputs are `inputs`, an stb_ds array of all the model's, as the runtime reads them from
 * one file. None of the model's own checks is made. Call it within a job (base/context.h). */
const bsm_instance *inputs_load(bsm_context *context, Variable **inputs, const char *path);

#endif
