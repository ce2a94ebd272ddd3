/* Linear algebra that generated code calls. Matrices are row-major. */
#ifndef BSM_LINEAR_H
#define BSM_LINEAR_H

#include "bsm_model.h"

/* Each fills its result with NaN if it fails. The Cholesky factor is lower, with zeros above. */
void bsm_cholesky(double *factor, double rows, const double *matrix);
/* In place of the lower triangles of several matrices, whose elements take turns. */
void bsm_cholesky_lanes(void *matrices, double rows, double lanes);
void bsm_inverse(double *inverse, double rows, const double *matrix);
/* Adds to `matrix_adjoint`, symmetrically. It may overwrite `factor_adjoint`. */
void bsm_cholesky_adjoint(double *matrix_adjoint, double rows, const double *factor,
                          double *factor_adjoint);
/* Adds to `matrix_adjoint`. */
void bsm_inverse_adjoint(double *matrix_adjoint, double rows, const double *inverse,
                         const double *inverse_adjoint);

/* Sums of squares, compressed. Given rows x of `columns` numbers, each in one of `groups` groups,
 * it finds few rows r for which the sum of (r . u)^2 is that of (x . u)^2 for every u. The first
 * `leading` elements of u may differ between groups, and the rest are common to all. Each group
 * keeps the first `leading` rows of an upper triangle, and one pooled triangle over the other
 * columns takes what is left. It loses no more digits than a QR factorisation does. */
typedef struct bsm_squares bsm_squares;
bsm_squares *bsm_squares_new(bsm_context *context, double groups, double leading, double columns);
void bsm_squares_add(bsm_squares *squares, double group, const double *row); /* groups from 0 */
/* Writes `own` as [leading][columns][groups], so that a loop over groups reads it in order, and
 * `pooled` as [columns - leading][columns - leading]. One that is empty may be NULL. */
void bsm_squares_finish(bsm_squares *squares, double *own, double *pooled);

/* Rows that repeat. Each row's numbers are added in turn, and then it is ended under a name. */
typedef struct bsm_repeats bsm_repeats;
bsm_repeats *bsm_repeats_new(bsm_context *context, double rows); /* at most this many */
void bsm_repeats_add(bsm_repeats *repeats, double value);
void bsm_repeats_end_row(bsm_repeats *repeats, double name);
/* How many distinct rows there are; or 0, if too few repeat for merging them to pay. */
double bsm_repeats_count(const bsm_repeats *repeats);
/* Writes the name of the first row of each kind, and how many rows are of that kind. */
void bsm_repeats_finish(const bsm_repeats *repeats, double *names, double *counts);

/* A Gaussian block: a density over elements 0 to size - 1 whose log is a sum of terms, each
 * -weight (offset + sum of coefficient x[element])^2 / 2. One element may occur twice in a term.
 * The block finds the sparsity by itself, and keeps its factor while the terms stay the same. */
typedef struct bsm_gaussian bsm_gaussian;
bsm_gaussian *bsm_gaussian_new(bsm_context *context, double size);
void bsm_gaussian_begin(bsm_gaussian *block);
void bsm_gaussian_coefficient(bsm_gaussian *block, double element, double coefficient);
void bsm_gaussian_end_square(bsm_gaussian *block, double offset, double weight);
/* For -weight (first affine form) (second affine form) / 2: the coefficients given so far, with
 * this offset, are the first, and those up to the next bsm_gaussian_end_square the second. */
void bsm_gaussian_end_first(bsm_gaussian *block, double offset);
void bsm_gaussian_linear(bsm_gaussian *block, double element, double coefficient); /* + c x[e] */
/* A block is steady if it has no linear terms, and nothing in the others ever changes but one
 * multiplier for the weights of each group of them. Then the multipliers are given before each
 * draw, and the terms only while the block is empty, each after the number of its group. */
enum { BSM_GAUSSIAN_GROUPS = 32 };
void bsm_gaussian_multiplier(bsm_gaussian *block, double group, double multiplier);
double bsm_gaussian_is_empty(const bsm_gaussian *block);
void bsm_gaussian_group(bsm_gaussian *block, double group);
/* Replaces the current values by a draw; they also centre the sums, which saves digits. An element
 * that no term mentions is left alone. If the density is improper, the values become NaN. */
void bsm_gaussian_draw(bsm_gaussian *block, bsm_rng *rng, double *values);
/* Whether draws come from a factor, and not by iteration. Only then is the next of use. */
int bsm_gaussian_is_factored(const bsm_gaussian *block);
/* The log density of the last draw; NaN if there was none, or rounding has blurred it. */
double bsm_gaussian_log_density(const bsm_gaussian *block);

#endif
