/* Dense linear algebra. Matrices are row-major, and an output never overlaps an input. */
#ifndef BSM_DENSE_H
#define BSM_DENSE_H

#include "bsm_model.h"

#include <stdbool.h>

void bsm_fill(bsm_int n, double value, double *x);
bool bsm_all_zero(bsm_int n, const double *x);
double bsm_dot(bsm_int n, const double *x, const double *y);
void bsm_axpy(bsm_int n, double a, const double *x, double *y); /* y += a x */

/* y = A x and y = A' x, where A has `rows` rows. */
void bsm_matrix_times(bsm_int rows, bsm_int columns, const double *a, const double *x, double *y);
void bsm_transpose_times(bsm_int rows, bsm_int columns, const double *a, const double *x,
                         double *y);

/* These read only the lower triangle of L, which is n by n. */
void bsm_lower_times(bsm_int n, const double *l, const double *x, double *y); /* y = L x */
void bsm_lower_transpose_times(bsm_int n, const double *l, const double *x, double *y);
void bsm_lower_solve(bsm_int n, const double *l, double *x); /* x becomes L^-1 x */
void bsm_lower_transpose_solve(bsm_int n, const double *l, double *x);

/* A matrix whose element (i, j) is at[i * down + j * across], so that it may be part of a larger
 * one, or a transpose. */
typedef struct {
  const double *at;
  bsm_int down, across;
} bsm_view;

/* C += scale A B. C is `rows` by `columns`, and its rows are `stride` apart. */
void bsm_add_product(bsm_int rows, bsm_int columns, bsm_int inner, double scale, bsm_view a,
                     bsm_view b, double *c, bsm_int stride);

/* Replaces a symmetric matrix, of which it reads the lower triangle, by its lower Cholesky factor,
 * with zeros above. False, leaving rubbish, unless it is finite and positive definite. */
bool bsm_cholesky_in_place(bsm_int n, double *a);
/* The same for the mean of a matrix and its transpose. */
bool bsm_cholesky_of_mean(bsm_int n, const double *a, double *factor);

/* Replaces a symmetric matrix by its unit eigenvectors, one in each row, with `values` ascending.
 * `work` has room for 2 n numbers. False if the matrix is not finite. */
bool bsm_symmetric_eigen(bsm_int n, double *a, double *values, double *work);

#endif
