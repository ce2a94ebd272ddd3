/* Gradients, in reverse mode and with no tape. */
#ifndef BSMC_GRADIENT_H
#define BSMC_GRADIENT_H

#include "kernels/program.h"
#include "passes/effects.h"

/* Makes a hoisted procedure store its gradient too, and clears `gradient`. `tables` are the arrays
 * that hoisting made. */
void gradient_add(Procedure *procedure, VariableSet *tables);

#endif
