/* The observations of an opened run, one by one: where they are, and replicates of them. */
#ifndef BSMC_POINTS_H
#define BSMC_POINTS_H

#include "runs/opened.h"

/* The times that a statement applies: a scalar each, or a whole vector or matrix. A missing value
 * is no point, unless it is censored. */
typedef struct {
  const Statement *statement;
  int64_t count, total; /* `count` is less if they are a sample */
  Index **indices;      /* of its scope */
  double *places;       /* their values at each point */
  double *constants;    /* the log of the integral of a Density at each; NULL if none needs one */
} Points;

/* Each `~` statement whose left side is observed, in source order. */
const Statement **points_statements(const Model *model);

/* All of a `~` statement's points in order, or a random sample of `most` if there are more. */
Points points_of(Opened *run, const Statement *statement, int64_t most);
/* All the points of each observed statement that has any. */
Points *points_observed(Opened *run);

/* Sets the statement's indices, so that its expressions can be evaluated. */
void points_visit(Opened *run, const Points *points, int64_t k);
/* Where point k is in the array on the left, row-major; for a vector or matrix, where it starts. */
int64_t points_element(Opened *run, const Points *points, int64_t k);

/* What the statement's distribution needs and the run did not keep; see opened_require. */
Variable **points_lacking(const Opened *run, const Statement *statement);

/* Writes a value for each point, at the current draw. A replicate is of a scalar, given the
 * recorded values of all the other data; it is NaN if it cannot be drawn. */
void points_replicate(Opened *run, const Points *points, double *out);

#endif
