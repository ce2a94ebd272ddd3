/* An expression that a user asks about, read in the scope of an opened run. */
#ifndef BSMC_ASKED_H
#define BSMC_ASKED_H

#include "model/read.h"
#include "runs/strips.h"

typedef struct {
  const Query *query;
  bsm_shape shape;
  Places places; /* of its elements, row-major */
} Asked;

/* `origin` stands for the file in messages, and `extra` is as in model_read_expression; those
 * variables must be bound. It fails the run's job if the text is wrong, needs draws that were not
 * kept, or reads outside an array in any draw. `strips` covers every draw. */
Asked asked_read(Opened *run, Strips *strips, const char *origin, const char *text,
                 Variable **extra);

#endif
