/* Turns the planner's procedures into fast ones: loops, tables and gradients. */
#ifndef BSMC_PASSES_H
#define BSMC_PASSES_H

#include "kernels/program.h"

/* Rewrites every procedure, and adds to the two that precompute. Afterwards no gradient is left to
 * take, and no whole array is left in any expression. Scalar binders may remain. */
void passes_run(Program *program);

#endif
