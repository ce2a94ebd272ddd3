/* Evaluating an expression in many draws at once. Indices and data are looked at once for all the
 * draws, and the arithmetic runs in vectors. */
#ifndef BSMC_STRIPS_H
#define BSMC_STRIPS_H

#include "runs/opened.h"
#include "runs/strip_math.h"

typedef struct Strips Strips;

/* For `count` draws spread over the run; for all of them, in order, if that is run->draws. */
Strips *strips_new(Opened *run, int64_t count);

/* Settings of some indices. With no indices there is one. */
typedef struct {
  Index **indices;
  const double *values; /* shaped (place, index) */
  int64_t count;
} Places;

/* The scope depends on data alone. */
Places places_of(Opened *run, Scope scope);
void places_visit(Opened *run, Places places, int64_t place);

/* `values` has one for each draw, with the last repeated up to strip_padded(count). */
typedef void StripVisitor(int64_t place, const double *values, void *context);

/* Visits the places in order. A read that is out of range gives NaN. The data may have changed
 * since the last call, if the environment was frozen again. */
void strips_each(Strips *strips, Expr *e, Places places, StripVisitor *visit, void *context);
/* The same for an expression with no free index. The result lasts until the next call. */
const double *strips_values(Strips *strips, Expr *e);

/* Binds a new variable in State, and sets `target` to `value` throughout the scope, so that later
 * expressions can read it. False if `value` needs the draws one at a time. */
bool strips_define(Strips *strips, Expr *target, Expr *value, Scope scope, Index **descending);

#endif
