/* What an observed statement can be plotted against, and its fitted value. */
#ifndef BSMC_PREDICTOR_H
#define BSMC_PREDICTOR_H

#include "runs/points.h"

typedef struct {
  const char *name;
  Expr *value;        /* at a point */
  Variable *variable; /* NULL for the index of the rows */
  int column;         /* of a matrix, from 1; or 0 */
  bool direct;        /* the statement reads it at the point, so that it can be set at will */
} Predictor;

/* The predictors of a scalar statement, best first. The first `*sensible` make a good default. */
Predictor *predictors_of(Opened *run, const Points *points, ptrdiff_t *sensible);

/* A copy of the statement, only for drawing from, that reads `value` for a direct predictor. */
const Statement *predictor_set(const Statement *statement, const Predictor *predictor, Expr *value);

/* The mean or the median of a branch, whichever has a formula; or NULL. */
Expr *predictor_centre(const Branch *branch, const char **name);
/* The number of trials, if a branch counts the successes in a known number; or NULL. */
Expr *predictor_trials(const Branch *branch);

#endif
