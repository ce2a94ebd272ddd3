/* Scalar formulas for the smallest matrices. */
#ifndef BSMC_ELIMINATION_H
#define BSMC_ELIMINATION_H

#include "algebra/expr.h"

enum { LARGEST_FORMULA = 3 };

/* Whether the whole array is known to have at most that many rows. */
bool array_is_small(const Expr *array);
/* Of an OP_LOG_DET or OP_MAHALANOBIS whose matrix is small. */
Expr *formula_of_quadratic(Expr *e);
/* Of one element, from 1, of a small OP_SOLVE. */
Expr *formula_of_solution(Expr *solve, int row);

#endif
