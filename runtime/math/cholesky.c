/* The dense Cholesky factorisation, and what generated code asks of it. */
#include "bsm_linear.h"
#include "math/dense.h"
#include "math/loops.h"

#include <math.h>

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

BSM_KERNEL static bool factorise(bsm_int n, double *a)
{
  for (bsm_int j = 0; j < n; j += PANEL) {
    const bsm_int width = bsm_fewer(PANEL, n - j);
    double *block = a + j * n + j;
    double reciprocals[PANEL];
    if (j > 0)
      bsm_add_product(n - j, width, j, -1, (bsm_view){a + j * n, n, 1}, (bsm_view){a + j * n, 1, n},
                      block, n);
    if (!factor_block(width, block, n, reciprocals))
      return false;
    for (bsm_int i = j + PANEL; i < n; i += LANES)
      solve_rows(bsm_fewer(LANES, n - i), a + i * n + j, block, n, reciprocals);
  }
  for (bsm_int i = 0; i < n; i++)
    bsm_fill(n - 1 - i, 0, a + i * n + i + 1);
  return true;
}

bool bsm_cholesky_in_place(bsm_int n, double *a)
{
  return factorise(n, a);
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

/* Runs the row-by-row factorisation backwards, which leaves the adjoint of
 * the lower triangle in place of the factor's. */
BSM_KERNEL static void unfactorise(double *matrix_adjoint, double rows, const double *factor,
                                   double *factor_adjoint)
{
  const bsm_int n = (bsm_int)rows;
  if (bsm_all_zero(n * n, factor_adjoint)) /* a factor that nothing used may be NaN */
    return;
  for (bsm_int i = n - 1; i >= 0; i--) {
    const double *row = factor + i * n;
    double *adjoint = factor_adjoint + i * n;
    adjoint[i] /= 2 * row[i];
    bsm_loop_axpy(i, -2 * adjoint[i], row, adjoint);
    matrix_adjoint[i * n + i] += adjoint[i];
    for (bsm_int j = i - 1; j >= 0; j--) {
      adjoint[j] /= factor[j * n + j];
      bsm_loop_axpy(j, -adjoint[j], factor + j * n, adjoint);
      bsm_loop_axpy(j + 1, -adjoint[j], row, factor_adjoint + j * n);
      matrix_adjoint[i * n + j] += adjoint[j] / 2;
      matrix_adjoint[j * n + i] += adjoint[j] / 2;
    }
  }
}

void bsm_cholesky_adjoint(double *matrix_adjoint, double rows, const double *factor,
                          double *factor_adjoint)
{
  unfactorise(matrix_adjoint, rows, factor, factor_adjoint);
}
