/* Gradients, in reverse mode and with no tape. */
#ifndef BSMC_GRADIENT_H
#define BSMC_GRADIENT_H

#include "kernels/program.h"
#include "passes/effects.h"

/* Makes a hoisted procedure store its gradient too, and clears `gradient`. `scratch` are the arrays
 * that loops fill anew in each pass. */
void gradient_add(Procedure *procedure, VariableSet *scratch);

#endif
