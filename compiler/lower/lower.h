/* From procedures over expressions to typed loops over arrays. */
#ifndef BSMC_LOWER_H
#define BSMC_LOWER_H

#include "kernels/program.h"
#include "lower/ir.h"

/* The passes must have run: no whole arrays are left, and no gradients are still asked for. */
Kernels *lower_program(const Program *program);

#endif
