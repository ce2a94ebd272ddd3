/* The plain kernels, which every executable has whatever its plan, and the descriptor. */
#ifndef BSMC_PLAIN_H
#define BSMC_PLAIN_H

#include "kernels/frame.h"

typedef struct Plain Plain;

/* Adds `prepare`, `forward` and `find_zero_density` to the frame's program. */
Plain *plain_kernels(const Frame *frame);

/* Sets the program's descriptor. `plan` is its bsm_plan record. */
void plain_describe(Plain *plain, Constant plan);

#endif
