/* Gradients, in reverse mode and with no tape. */
#ifndef BSMC_GRADIENT_H
#define BSMC_GRADIENT_H

#include "kernels/program.h"
#include "passes/effects.h"

/* Makes a hoisted procedure store its gradient too, and clears `gradient`. `tables` are the arrays
 * that hoisting made. */
void gradient_add(Procedure *procedure, VariableSet *tables);

/* Makes the values and the derivatives in its loops share their exponentials. */
void gradient_share_exponentials(Procedure *procedure);

#endif
