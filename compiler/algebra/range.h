/* Interval analysis: what the bounds of variables and indices say of an expression. */
#ifndef BSMC_RANGE_H
#define BSMC_RANGE_H

#include "algebra/expr.h"

typedef struct {
  double lo, hi;
  bool lo_open, hi_open; /* an open infinite end means "finite" */
  bool maybe_nan;
} Range;

/* The ends hold wherever the value is not NaN. Data are taken to be finite and present. */
Range range_of(Expr *e);
/* Drops what is remembered of ranges and normal forms, after a variable's bounds have changed. */
void range_forget(void);
bool range_positive(Expr *e);
bool range_nonnegative(Expr *e);
bool range_finite(Expr *e);

/* Bounds on `e` over all values of the unknowns, as expressions of data and of its free indices;
 * -inf or inf where none is known. */
Expr *range_lower(Expr *e);
Expr *range_upper(Expr *e);
/* A bound on a sum, from the bounds that `bound` gives its terms. */
Expr *range_bound_of_sum(Expr *sum, bool upper, Expr *(*bound)(Expr *term, bool upper));

/* Whether a <= b can be proved, using the bounds of indices too. */
bool range_at_most(Expr *a, Expr *b);
/* That a whole number is not missing, as a condition; 1 if it cannot be. Bounds say nothing of a
 * gap, which a value may meet once it has left the guards that the model put around it. */
Expr *range_presence(Expr *e);
/* Whether a whole number is provably present, and from lo to hi. */
bool range_within(Expr *lo, Expr *e, Expr *hi);
/* Whether every index of this OP_REF provably lies on its axis. */
bool range_in_bounds(Expr *ref);

#endif
