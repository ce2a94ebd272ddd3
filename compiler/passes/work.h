/* A rough count of a procedure's arithmetic, by which the runtime weighs its choices. */
#ifndef BSMC_WORK_H
#define BSMC_WORK_H

#include "kernels/step.h"

/* An expression of the loaded sizes. */
Expr *work_of(const Step *steps);

#endif
