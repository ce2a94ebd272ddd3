/* The dense Cholesky factorisation, and what generated code asks of it. */
#include "bsm_linear.h"
#include "math/dense.h"
#include "math/loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PANEL = 16, LANES = 8 };

/* Factors a block on the diagonal, and gives the reciprocals of its pivots. */
BSM_INLINE bool factor_block(bsm_int width, double *a, bsm_int stride, double *reciprocals)
{
  for (bsm_int j = 0; j < width; j++) {
    double *pivot = a + j * stride + j;
    if (!(*pivot > 0 && *pivot < INFINITY))
      return false;
    *pivot = sqrt(*pivot);
    reciprocals[j] = 1 / *pivot;
    for (bsm_int i = j + 1; i < width; i++) {
      double *row = a + i * stride;
      row[j] *= reciprocals[j];
      for (bsm_int k = j + 1; k <= i; k++)
        row[k] -= row[j] * a[k * stride + j];
    }
  }
  return true;
}

/* Solves some rows under a factored block, one in each lane. */
BSM_INLINE void solve_rows(bsm_int count, double *rows, const double *block, bsm_int stride,
                           const double *reciprocals)
{
  double columns[PANEL][LANES];
  for (bsm_int i = 0; i < LANES; i++)
    for (bsm_int j = 0; j < PANEL; j++)
      columns[j][i] = rows[bsm_fewer(i, count - 1) * stride + j];
  for (bsm_int j = 0; j < PANEL; j++) {
#pragma omp simd
    for (int i = 0; i < LANES; i++)
      columns[j][i] *= reciprocals[j];
    for (bsm_int k = j + 1; k < PANEL; k++)
      bsm_loop_axpy(LANES, -block[k * stride + j], columns[j], columns[k]);
  }
  for (bsm_int i = 0; i < count; i++)
    for (bsm_int j = 0; j < PANEL; j++)
      rows[i * stride + j] = columns[j][i];
}

/* It leaves rubbish just above the diagonal. */
BSM_KERNEL static bool factorise(bsm_int n, double *a, bsm_int stride)
{
  for (bsm_int j = 0; j < n; j += PANEL) {
    const bsm_int width = bsm_fewer(PANEL, n - j);
    double *block = a + j * stride + j;
    double reciprocals[PANEL];
    if (j > 0)
      bsm_add_product(n - j, width, j, -1, (bsm_view){a + j * stride, stride, 1},
                      (bsm_view){a + j * stride, 1, stride}, block, stride);
    if (!factor_block(width, block, stride, reciprocals))
      return false;
    for (bsm_int i = j + PANEL; i < n; i += LANES)
      solve_rows(bsm_fewer(LANES, n - i), a + i * stride + j, block, stride, reciprocals);
  }
  return true;
}

bool bsm_cholesky_in_place(bsm_int n, double *a)
{
  if (!factorise(n, a, n))
    return false;
  for (bsm_int i = 0; i < n; i++)
    bsm_fill(n - 1 - i, 0, a + i * n + i + 1);
  return true;
}

/* Between the start of a row whose lanes take turns, and `lanes` runs that are `n` apart. */
BSM_INLINE void regroup_row(bsm_int n, bsm_int length, bsm_int lanes, bool apart, double *row,
                            double *restrict copy)
{
  if (apart)
    memcpy(copy, row, length * lanes * sizeof *row);
#ifndef __clang__ /* it cannot vectorise an outer loop, and warns if asked to */
#pragma omp simd
#endif
  for (bsm_int j = 0; j < length; j++)
    for (bsm_int l = 0; l < lanes; l++)
      if (apart)
        row[l * n + j] = copy[j * lanes + l];
      else
        copy[j * lanes + l] = row[l * n + j];
  if (!apart) {
    memcpy(row, copy, length * lanes * sizeof *row);
    memset(row + length * lanes, 0, (n - length) * lanes * sizeof *row);
  }
}

/* A known number of lanes turns the loops into shuffles. */
BSM_INLINE void regroup(bsm_int n, bsm_int lanes, bool apart, double *a, double *copy)
{
  for (bsm_int i = 0; i < n; i++)
    if (lanes == LANES)
      regroup_row(n, i + 1, LANES, apart, a + i * n * lanes, copy);
    else
      regroup_row(n, i + 1, lanes, apart, a + i * n * lanes, copy);
}

BSM_KERNEL static void factorise_lanes(bsm_int n, bsm_int lanes, double *a, double *copy)
{
  regroup(n, lanes, true, a, copy);
  for (bsm_int l = 0; l < lanes; l++)
    if (!factorise(n, a + l * n, n * lanes))
      for (bsm_int i = 0; i < n; i++)
        bsm_fill(i + 1, NAN, a + (i * lanes + l) * n);
  regroup(n, lanes, false, a, copy);
}

void bsm_cholesky_lanes(void *matrices, double rows, double lanes)
{
  double *copy = malloc((size_t)(rows * lanes) * sizeof *copy);
  if (copy)
    factorise_lanes((bsm_int)rows, (bsm_int)lanes, matrices, copy);
  else
    bsm_fill((bsm_int)(rows * rows * lanes), NAN, matrices);
  free(copy);
}

bool bsm_cholesky_of_mean(bsm_int n, const double *a, double *factor)
{
  for (bsm_int i = 0; i < n; i++)
    for (bsm_int j = 0; j <= i; j++)
      factor[i * n + j] = factor[j * n + i] = 0.5 * a[i * n + j] + 0.5 * a[j * n + i];
  return bsm_cholesky_in_place(n, factor);
}

void bsm_cholesky(double *factor, double rows, const double *matrix)
{
  const bsm_int n = (bsm_int)rows;
  if (!bsm_cholesky_of_mean(n, matrix, factor))
    bsm_fill(n * n, NAN, factor);
}

/* Runs the row-by-row factorisation of a panel backwards, which leaves the adjoint of the matrix in
 * place of the factor's. Both start on the diagonal, and have `height` rows that are n apart. */
BSM_INLINE void unfactor_panel(bsm_int n, bsm_int height, bsm_int width, const double *factor,
                               double *adjoints)
{
  for (bsm_int i = height - 1; i >= width; i--)
    for (bsm_int j = width - 1; j >= 0; j--) {
      adjoints[i * n + j] /= factor[j * n + j];
      bsm_loop_axpy(j, -adjoints[i * n + j], factor + j * n, adjoints + i * n);
    }
  bsm_add_product(width, width, height - width, -1, (bsm_view){adjoints + width * n, 1, n},
                  (bsm_view){factor + width * n, n, 1}, adjoints, n);
  for (bsm_int i = width - 1; i >= 0; i--) {
    const double *row = factor + i * n;
    double *adjoint = adjoints + i * n;
    adjoint[i] /= 2 * row[i];
    bsm_loop_axpy(i, -2 * adjoint[i], row, adjoint);
    for (bsm_int j = i - 1; j >= 0; j--) {
      adjoint[j] /= factor[j * n + j];
      bsm_loop_axpy(j, -adjoint[j], factor + j * n, adjoint);
      bsm_loop_axpy(j + 1, -adjoint[j], row, adjoints + j * n);
    }
  }
}

/* A panel of columns at a time, from the last (Murray 2016). */
BSM_KERNEL static void unfactorise(bsm_int n, const double *factor, double *adjoints)
{
  enum { WIDE = 2 * PANEL };
  for (bsm_int j = (n - 1) / WIDE * WIDE; j >= 0; j -= WIDE) {
    const bsm_int width = bsm_fewer(WIDE, n - j);
    double *panel = adjoints + j * n + j;
    unfactor_panel(n, n - j, width, factor + j * n + j, panel);
    if (j == 0)
      return;
    for (bsm_int i = 0; i < width; i++)
      bsm_fill(width - 1 - i, 0, panel + i * n + i + 1);
    const bsm_view before = {factor + j * n, n, 1};
    bsm_add_product(n - j, j, width, -1, (bsm_view){panel, n, 1}, before, adjoints + j * n, n);
    bsm_add_product(width, j, n - j, -1, (bsm_view){panel, 1, n}, before, adjoints + j * n, n);
  }
}

void bsm_cholesky_adjoint(double *matrix_adjoint, double rows, const double *factor,
                          double *factor_adjoint)
{
  const bsm_int n = (bsm_int)rows;
  if (bsm_all_zero(n * n, factor_adjoint)) /* a factor that nothing used may be NaN */
    return;
  unfactorise(n, factor, factor_adjoint);
  for (bsm_int i = 0; i < n; i++)
    for (bsm_int j = 0; j <= i; j++) {
      matrix_adjoint[i * n + j] += factor_adjoint[i * n + j] / 2;
      matrix_adjoint[j * n + i] += factor_adjoint[i * n + j] / 2;
    }
}
