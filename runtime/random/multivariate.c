/* Draws of vectors and matrices. */
#include "bsm_math.h"
#include "math/dense.h"
#include "random/continuous.h"

#include <stdlib.h>

/* Gammas are normalised in logs, since all of them may underflow. */
void bsm_dirichlet_draw(bsm_rng *rng, double *out, double rows, const double *alpha)
{
  const bsm_int n = (bsm_int)rows;
  double most = -INFINITY;
  for (bsm_int i = 0; i < n; i++) {
    out[i] = bsm_log_gamma_draw(rng, alpha[i]);
    most = bsm_max(most, out[i]);
  }
  double total = 0;
  for (bsm_int i = 0; i < n; i++) {
    out[i] = exp(out[i] - most);
    total += out[i];
  }
  for (bsm_int i = 0; i < n; i++)
    out[i] /= total;
}

void bsm_multinomial_draw(bsm_rng *rng, double *out, double rows, double n, const double *weights)
{
  const bsm_int count = (bsm_int)rows;
  double total = 0;
  for (bsm_int i = count - 1; i >= 0; i--) {
    total += weights[i] >= 0 ? weights[i] : NAN;
    out[i] = total; /* the weight from here on */
  }
  if (!(total > 0 && total < INFINITY)) {
    bsm_fill(count, NAN, out);
    return;
  }
  for (bsm_int i = 0; i < count; i++) {
    out[i] = bsm_binomial_draw(rng, n, weights[i] > 0 ? weights[i] / out[i] : 0);
    n -= out[i];
  }
}

static void spread_normals(bsm_rng *rng, double *out, bsm_int n, const double *location,
                           double scale, const double *cholesky)
{
  bsm_rng_fill_normals(rng, out, n);
  for (bsm_int i = n - 1; i >= 0; i--)
    out[i] = location[i] + scale * bsm_dot(i + 1, cholesky + i * n, out);
}

void bsm_mv_normal_draw(bsm_rng *rng, double *out, double rows, const double *mean,
                        const double *cholesky)
{
  spread_normals(rng, out, (bsm_int)rows, mean, 1, cholesky);
}

void bsm_mv_student_t_draw(bsm_rng *rng, double *out, double rows, double df,
                           const double *location, const double *cholesky)
{
  const double scale = df == INFINITY ? 1 : 1 / sqrt(bsm_gamma_draw(rng, df / 2, df / 2));
  spread_normals(rng, out, (bsm_int)rows, location, scale, cholesky);
}

static double chi_draw(bsm_rng *rng, double df)
{
  return sqrt(bsm_gamma_draw(rng, df / 2, 0.5));
}

/* out = A A'. */
static void square(bsm_int n, bsm_view a, double *out)
{
  bsm_fill(n * n, 0, out);
  bsm_add_product(n, n, n, 1, a, (bsm_view){a.at, a.across, a.down}, out, n);
}

/* With the matrix as L L', and Bartlett's lower triangular A, the Wishart is the square of L'^-1 A,
 * and its inverse that of L A'^-1. */
static void wishart(bsm_rng *rng, double *out, bsm_int n, double df, const double *matrix,
                    bool inverse)
{
  double *root = calloc(n * n + 1, sizeof *root);
  double *l = inverse ? root : out;
  double *a = inverse ? out : root;
  if (root && df > (double)(n - 1) && bsm_cholesky_of_mean(n, matrix, l)) {
    for (bsm_int i = 0; i < n; i++) {
      /* Without the inverse, rows hold A's columns. */
      bsm_rng_fill_normals(rng, a + i * n + (inverse ? 0 : i + 1), inverse ? i : n - 1 - i);
      a[i * n + i] = chi_draw(rng, df - (double)i);
    }
    for (bsm_int i = 0; i < n; i++)
      (inverse ? bsm_lower_solve : bsm_lower_transpose_solve)(n, out, root + i * n);
    square(n, inverse ? (bsm_view){root, n, 1} : (bsm_view){root, 1, n}, out);
  } else {
    bsm_fill(n * n, NAN, out);
  }
  free(root);
}

void bsm_wishart_draw(bsm_rng *rng, double *out, double rows, double df, const double *rate)
{
  wishart(rng, out, (bsm_int)rows, df, rate, false);
}

void bsm_inverse_wishart_draw(bsm_rng *rng, double *out, double rows, double df,
                              const double *scale)
{
  wishart(rng, out, (bsm_int)rows, df, scale, true);
}

/* The correlations of a Wishart with 2 eta + n - 1 degrees of freedom. */
void bsm_lkj_draw(bsm_rng *rng, double *out, double rows, double eta)
{
  const bsm_int n = (bsm_int)rows;
  if (!(eta > 0 && eta < INFINITY)) {
    bsm_fill(n * n, NAN, out);
    return;
  }
  for (bsm_int i = 0; i < n; i++) {
    double *row = out + i * n;
    bsm_rng_fill_normals(rng, row, i);
    row[i] = i == 0 ? 1 : chi_draw(rng, 2 * eta + (double)(n - 1 - i));
    const double length = sqrt(bsm_dot(i + 1, row, row));
    for (bsm_int j = 0; j <= i; j++)
      row[j] /= length;
  }
  /* Going upwards, each row of the factor is overwritten after its last use. */
  for (bsm_int i = n - 1; i >= 0; i--) {
    for (bsm_int j = i - 1; j >= 0; j--)
      out[j * n + i] = out[i * n + j] = bsm_dot(j + 1, out + i * n, out + j * n);
    out[i * n + i] = 1;
  }
}
