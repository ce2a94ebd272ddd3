/* The returned value of a density, arranged for one pass over each range. */
#ifndef BSMC_TOTAL_H
#define BSMC_TOTAL_H

#include "kernels/program.h"

typedef struct {
  Expr *value;
  const char **sources; /* each once, in the order of the terms */
} TotalPart;

/* Parts that add up to `e`: first all that is not a sum, with like terms as one, and then the sums.
 * Sums over the same range are one part, so that what they share is computed once and
 * differentiated once. */
TotalPart *total_parts(Expr *e, TermSources *sources);

#endif
