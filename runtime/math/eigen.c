/* The symmetric eigenproblem: reflections to a tridiagonal matrix, then implicit QL steps. */
#include "math/dense.h"
#include "math/loops.h"

#include <float.h>
#include <math.h>

enum { MOST_STEPS = 100 }; /* for one eigenvalue; two or three are usual */

/* Leaves in row k the v of the reflection I - v v' that cleared it. beside[k] joins k and k + 1. */
BSM_KERNEL static void tridiagonalise(bsm_int n, double *a, double *beside, double *p)
{
  beside[n - 1] = 0;
  for (bsm_int k = n - 1; k > 0; k--) {
    double *v = a + k * n;
    const double length = copysign(sqrt(bsm_loop_dot(k, v, v)), v[k - 1]);
    beside[k - 1] = -length;
    v[k - 1] += length;
    const double scale = fabs(length) > 1e-140 ? 1 / sqrt(length * v[k - 1]) : 0;
    for (bsm_int i = 0; i < k; i++)
      v[i] *= scale;
    for (bsm_int i = 0; i < k; i++)
      p[i] = bsm_loop_dot(k, a + i * n, v);
    bsm_loop_axpy(k, -0.5 * bsm_loop_dot(k, p, v), v, p);
    for (bsm_int i = 0; i < k; i++) {
      bsm_loop_axpy(k, -v[i], p, a + i * n);
      bsm_loop_axpy(k, -p[i], v, a + i * n);
    }
  }
}

/* Replaces the reflections by their product, and takes out the diagonal. */
BSM_KERNEL static void multiply_reflections(bsm_int n, double *a, double *diagonal)
{
  for (bsm_int k = 0; k < n; k++) {
    double *v = a + k * n;
    for (bsm_int i = 0; i < k; i++) {
      bsm_loop_axpy(k, -bsm_loop_dot(k, a + i * n, v), v, a + i * n);
      a[i * n + k] = 0;
    }
    diagonal[k] = v[k];
    bsm_fill(k, 0, v);
    v[k] = 1;
  }
}

/* One step, with Wilkinson's shift, on the unbroken part from `first` to `last`. */
BSM_KERNEL static void chase_bulge(bsm_int n, double *a, double *diagonal, double *beside,
                                   bsm_int first, bsm_int last)
{
  const double gap = (diagonal[first + 1] - diagonal[first]) / (2 * beside[first]);
  double g =
      diagonal[last] - diagonal[first] + beside[first] / (gap + copysign(hypot(gap, 1), gap));
  double s = 1;
  double c = 1;
  double moved = 0;
  for (bsm_int i = last - 1; i >= first; i--) {
    const double bulge = s * beside[i];
    const double rest = c * beside[i];
    const double square = bulge * bulge + g * g;
    const double length = square > 1e-280 ? sqrt(square) : hypot(bulge, g);
    beside[i + 1] = length;
    s = length > 0 ? bulge / length : 0;
    c = length > 0 ? g / length : 1;
    const double lower = diagonal[i + 1] - moved;
    const double turned = (diagonal[i] - lower) * s + 2 * c * rest;
    moved = s * turned;
    diagonal[i + 1] = lower + moved;
    g = c * turned - rest;
    bsm_loop_rotate(n, c, s, a + (i + 1) * n, a + i * n);
  }
  diagonal[first] -= moved;
  beside[first] = g;
  beside[last] = 0;
}

static bool diagonalise(bsm_int n, double *a, double *diagonal, double *beside)
{
  for (bsm_int first = 0, steps = 0; first < n;) {
    bsm_int last = first;
    while (last < n - 1 &&
           fabs(beside[last]) >
               DBL_EPSILON * (fabs(diagonal[last]) + fabs(diagonal[last + 1]) + DBL_EPSILON))
      last++;
    if (last == first) {
      first++;
      steps = 0;
    } else if (steps++ < MOST_STEPS) {
      chase_bulge(n, a, diagonal, beside, first, last);
    } else {
      return false;
    }
  }
  return true;
}

static void sort_rows(bsm_int n, double *a, double *values)
{
  for (bsm_int i = 0; i < n; i++) {
    bsm_int least = i;
    for (bsm_int j = i + 1; j < n; j++)
      if (values[j] < values[least])
        least = j;
    bsm_loop_exchange(1, values + i, values + least, 1);
    bsm_loop_exchange(n, a + i * n, a + least * n, 1);
  }
}

bool bsm_symmetric_eigen(bsm_int n, double *a, double *values, double *work)
{
  if (n == 0)
    return true;
  double size = DBL_MIN;
  for (bsm_int i = 0; i < n; i++)
    for (bsm_int j = 0; j <= i; j++) {
      if (!isfinite(a[i * n + j]))
        return false;
      size = fmax(size, fabs(a[i * n + j]));
    }
  for (bsm_int i = 0; i < n; i++)
    for (bsm_int j = 0; j <= i; j++)
      a[j * n + i] = a[i * n + j] /= size;
  tridiagonalise(n, a, work, work + n);
  multiply_reflections(n, a, values);
  if (!diagonalise(n, a, values, work))
    return false;
  for (bsm_int i = 0; i < n; i++)
    values[i] *= size;
  sort_rows(n, a, values);
  return true;
}
