/* Calls the runtime's random draws by the names that OP_DRAW nodes hold. */
#ifndef BSMC_DRAWS_H
#define BSMC_DRAWS_H

#include <stdbool.h>

#include "bsm_model.h"

enum { DRAW_ARGUMENTS = 5 };

/* Argument k is in `numbers` or in `arrays`, as the function needs. */
typedef struct {
  double numbers[DRAW_ARGUMENTS];
  const double *arrays[DRAW_ARGUMENTS];
} DrawArguments;

/* Writes a scalar, a vector or a matrix to `out`. It is false if there is no such function. */
bool draw_by_name(const char *symbol, bsm_rng *rng, const DrawArguments *arguments, double *out,
                  double rows);

#endif
