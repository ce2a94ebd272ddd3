/* Rewrites costly functions so that they have parts in common, which lowering computes once. */
#ifndef BSMC_SHARE_H
#define BSMC_SHARE_H

#include "kernels/step.h"

/* softplus, inv_logit and log_add, from exp(-|x|). Without derivatives to share with, loops do
 * better to keep the functions whole. */
Step *share_exponentials(const Step *steps, bool in_loops);
/* 1 / x from the square root of x, in loops that take that anyway. */
void share_roots(Step *steps);

#endif
