/* The inverse of any square matrix, by Gauss-Jordan elimination with row exchanges. */
#include "bsm_linear.h"
#include "math/dense.h"
#include "math/loops.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

BSM_KERNEL static bool invert(bsm_int n, double *a, bsm_int *pivots)
{
  for (bsm_int k = 0; k < n; k++) {
    pivots[k] = k;
    for (bsm_int i = k + 1; i < n; i++)
      if (fabs(a[i * n + k]) > fabs(a[pivots[k] * n + k]))
        pivots[k] = i;
    double *row = a + k * n;
    bsm_loop_exchange(n, row, a + pivots[k] * n, 1);
    const double reciprocal = 1 / row[k];
    if (!isfinite(reciprocal) || reciprocal == 0)
      return false;
    row[k] = 1;
    for (bsm_int j = 0; j < n; j++)
      row[j] *= reciprocal;
    for (bsm_int i = 0; i < n; i++) {
      if (i == k)
        continue;
      const double multiple = a[i * n + k];
      a[i * n + k] = 0;
      bsm_loop_axpy(n, -multiple, row, a + i * n);
    }
  }
  for (bsm_int k = n - 1; k >= 0; k--)
    bsm_loop_exchange(n, a + k, a + pivots[k], n);
  return true;
}

void bsm_inverse(double *inverse, double rows, const double *matrix)
{
  const bsm_int n = (bsm_int)rows;
  bsm_int *pivots = malloc(n * sizeof *pivots);
  memmove(inverse, matrix, n * n * sizeof *matrix);
  if (!pivots || !invert(n, inverse, pivots))
    bsm_fill(n * n, NAN, inverse);
  free(pivots);
}

/* For B = A^-1, the adjoint of A is -B' (that of B) B'. */
void bsm_inverse_adjoint(double *matrix_adjoint, double rows, const double *inverse,
                         const double *inverse_adjoint)
{
  const bsm_int n = (bsm_int)rows;
  for (bsm_int k = 0; k < n; k++)
    for (bsm_int j = 0; j < n && !bsm_all_zero(n, inverse_adjoint + k * n); j++) {
      const double right = bsm_dot(n, inverse_adjoint + k * n, inverse + j * n);
      for (bsm_int i = 0; i < n; i++)
        matrix_adjoint[i * n + j] -= inverse[k * n + i] * right;
    }
}
