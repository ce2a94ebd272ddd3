/* The front end: from text to a checked model. */
#ifndef BSMC_READ_H
#define BSMC_READ_H

#include "model/model.h"
#include "syntax/diagnostics.h"
#include "syntax/load.h"

/* NULL if there were errors. There may be warnings either way. */
Model *model_read(const Source *source, Diagnostics *diag);

/* An expression that stands outside its model. */
typedef struct {
  Expr *value;       /* one element, if it is an array */
  Index **axes;      /* none for a scalar */
  Use *uses;         /* as in a statement */
  Condition *shapes; /* as in a statement */
} Query;

/* Reads `source` as one expression in the scope of `model`; NULL if there were errors. `extra` is
 * an stb_ds array of further variables, which hide the model's. Named values are seen through as
 * in the model. A label that only the expression quotes is a new INPUT_LABEL variable, which is
 * not among the model's. */
Query *model_read_expression(const Model *model, const Source *source, Variable **extra,
                             Diagnostics *diag);

#endif
