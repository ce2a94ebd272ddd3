/* Log determinants and Mahalanobis distances, in simpler terms. */
#ifndef BSMC_QUADRATIC_FORMS_H
#define BSMC_QUADRATIC_FORMS_H

#include "kernels/program.h"

/* `e` with no OP_LOG_DET or OP_MAHALANOBIS. Those of one matrix share its factor. */
Expr *quadratic_forms_expand(Expr *e, const Procedure *procedure);

#endif
