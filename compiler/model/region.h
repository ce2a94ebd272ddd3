/* The elements of an array that one statement defines. */
#ifndef BSMC_REGION_H
#define BSMC_REGION_H

#include "algebra/scope.h"
#include "algebra/substitute.h"

/* The element `at`, throughout `scope`. */
typedef struct {
  Scope scope;
  Expr **at;
} Region;

/* The value of each loop at which the region reaches `indices`, for the loops that they fix. */
ExprMap *region_solve(Region region, Expr **indices);
bool region_is_solvable(Region region);
/* Whether it holds an element: 0 or 1 where that follows from the guards of `known` and the bounds
 * of indices. */
Expr *region_contains(Region region, Expr **indices, Scope known);
bool region_disjoint(Region a, Region b);

/* The least box around some regions of one rank, and whether they provably fill it just once. */
Axis *region_axes(const Region *regions);
bool region_covers(const Region *regions, const Axis *axes);

/* The least or greatest value of `e` over a scope: for an empty one, anything or an infinity. */
Expr *region_extreme(Scope scope, Expr *e, bool greatest);

/* These decide what bounds can decide. */
Expr *region_at_most(Expr *a, Expr *b);
Expr *region_outer(Expr *a, Expr *b, bool greatest); /* the min or max */
/* Widens `bound` to hold for `e` throughout a scope, whatever the unknowns are. Where `e` differs
 * from row to row, the data are searched only if it must be found `exactly`. */
Expr *region_widen(Expr *bound, Scope scope, Expr *e, bool upper, bool exactly);
bool scope_has_guard(Scope scope);

#endif
