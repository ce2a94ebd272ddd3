/* Dense linear algebra, against GSL and the definitions. */
#include "bsm_linear.h"
#include "math/dense.h"
#include "numbers.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <string.h>

static const bsm_int sizes[] = {1, 2, 3, 7, 16, 17, 41, 70, 275};

static double *product(bsm_int n, const double *a, const double *b, bool transposed)
{
  double *c = calloc(n * n, sizeof *c);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans, (int)n, (int)n,
              (int)n, 1, a, (int)n, b, (int)n, 0, c, (int)n);
  return c;
}

static double *covariance(bsm_rng *rng, bsm_int n)
{
  double *root = normals(rng, n * n);
  double *a = product(n, root, root, true);
  for (bsm_int i = 0; i < n; i++)
    a[i * n + i] += 1;
  free(root);
  return a;
}

static void expect_same(bsm_int n, const double *got, const double *wanted)
{
  for (bsm_int i = 0; i < n; i++)
    EXPECT_WITHIN(got[i], wanted[i], 1e-9);
}

START_TEST(products)
{
  const bsm_int n = sizes[_i];
  bsm_rng rng = stream(_i);
  double *a = normals(&rng, 2 * n * n);
  double *b = a + n * n;
  double *wanted = product(n, a, b, true);
  double *got = calloc(n * n, sizeof *got);
  bsm_add_product(n, n, n, 1, (bsm_view){a, n, 1}, (bsm_view){b, 1, n}, got, n);
  expect_same(n * n, got, wanted);
  bsm_matrix_times(n, n, b, a, got);
  expect_same(n, got, wanted);
  EXPECT_WITHIN(bsm_dot(n, a, b), wanted[0], 1e-12);
  free(wanted);
  wanted = product(n, a, b, false);
  bsm_transpose_times(n, n, b, a, got);
  expect_same(n, got, wanted);
  bsm_fill(n * n, 0, got);
  bsm_add_product(n, n, n, -1, (bsm_view){b, 1, n}, (bsm_view){a, 1, n}, got, n);
  for (bsm_int i = 0; i < n * n; i++)
    EXPECT_WITHIN(got[i], -wanted[i % n * n + i / n], 1e-9);
  free(a);
  free(wanted);
  free(got);
}

START_TEST(cholesky_and_its_solves)
{
  const bsm_int n = sizes[_i];
  bsm_rng rng = stream(_i);
  double *a = covariance(&rng, n);
  double *l = normals(&rng, n * n);
  double *x = normals(&rng, 3 * n);
  bsm_cholesky(l, (double)n, a);
  double *squared = product(n, l, l, true);
  expect_same(n * n, squared, a);
  bsm_lower_transpose_times(n, l, x, x + n);
  bsm_lower_times(n, l, x + n, x + 2 * n);
  bsm_matrix_times(n, n, a, x, x + n);
  expect_same(n, x + n, x + 2 * n);
  bsm_lower_solve(n, l, x + n);
  bsm_lower_transpose_solve(n, l, x + n);
  expect_same(n, x + n, x);
  a[n * n - 1] = 0;
  bsm_cholesky(l, (double)n, a);
  EXPECT_WITHIN(l[0], NAN, 0);
  free(a);
  free(l);
  free(x);
  free(squared);
}

/* Each lane is a multiple of one matrix, and the second is not positive definite. */
START_TEST(cholesky_in_lanes)
{
  const bsm_int n = sizes[_i], lanes = 1 << _i % 4;
  bsm_rng rng = stream(_i);
  double *a = covariance(&rng, n);
  double *all = normals(&rng, n * n * lanes);
  for (bsm_int i = 0; i < n * n * lanes; i++)
    all[i] =
        i / lanes % n > i / lanes / n ? NAN : a[i / lanes] * (i % lanes == 1 ? -1 : 1 + i % lanes);
  bsm_cholesky_lanes(all, (double)n, (double)lanes);
  bsm_cholesky_in_place(n, a);
  for (bsm_int i = 0; i < n * n * lanes; i++) {
    const bool failed = i % lanes == 1 && i / lanes % n <= i / lanes / n;
    EXPECT_WITHIN(all[i], failed ? NAN : a[i / lanes] * sqrt((double)(1 + i % lanes)), 1e-9);
  }
  free(a);
  free(all);
}

START_TEST(cholesky_adjoint_matches_differences)
{
  const bsm_int n = _i == 0 ? 6 : 71, cells = n * n;
  bsm_rng rng = stream(0);
  double *a = covariance(&rng, n);
  double *weights = normals(&rng, cells);
  double *l = calloc(3 * cells, sizeof *l);
  double *seed = memcpy(l + cells, weights, cells * sizeof *l);
  double *adjoint = seed + cells;
  bsm_cholesky(l, (double)n, a);
  bsm_cholesky_adjoint(adjoint, (double)n, l, seed);
  for (bsm_int i = 0; i < cells; i += 1 + n / 7) {
    const double kept = a[i];
    double slope = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
      a[i] = kept + sign * 1e-5;
      bsm_cholesky(l, (double)n, a);
      slope += sign * bsm_dot(cells, weights, l) / 2e-5;
    }
    a[i] = kept;
    EXPECT_WITHIN(adjoint[i], slope, 1e-6);
  }
  free(a);
  free(weights);
  free(l);
}

START_TEST(inverse)
{
  const bsm_int n = sizes[_i];
  bsm_rng rng = stream(_i);
  double *a = normals(&rng, 2 * n * n);
  bsm_inverse(a + n * n, (double)n, a);
  double *identity = product(n, a, a + n * n, false);
  for (bsm_int i = 0; i < n * n; i++)
    EXPECT_WITHIN(identity[i], i % (n + 1) == 0, 1e-9);
  bsm_fill(n, 0, a);
  bsm_inverse(identity, (double)n, a);
  EXPECT_WITHIN(identity[0], NAN, 0);
  free(a);
  free(identity);
}

/* Full, of rank one, and diagonal with repeats. */
START_TEST(eigen)
{
  const bsm_int n = sizes[_i / 3];
  bsm_rng rng = stream(_i);
  double *a = covariance(&rng, n);
  for (bsm_int i = 0; i < n * n && _i % 3 != 0; i++)
    a[i] = _i % 3 == 1 ? -1 : (double)((i % (n + 1) == 0) * (i % 3));
  double *vectors = normals(&rng, n * n);
  double *values = normals(&rng, 3 * n);
  memcpy(vectors, a, n * n * sizeof *a);
  ck_assert(bsm_symmetric_eigen(n, vectors, values, values + n));
  double *images = product(n, vectors, a, false);
  double *identity = product(n, vectors, vectors, true);
  for (bsm_int i = 0; i < n * n; i++) {
    EXPECT_WITHIN(images[i], values[i / n] * vectors[i], 1e-10);
    EXPECT_WITHIN(identity[i], i % (n + 1) == 0, 1e-12);
    EXPECT(values[i / n] <= values[(i + 1 < n * n ? i + 1 : i) / n], "the values must ascend");
  }
  a[0] = NAN;
  ck_assert(!bsm_symmetric_eigen(n, a, values, values + n));
  free(a);
  free(vectors);
  free(values);
  free(images);
  free(identity);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("dense");
  tcase_add_loop_test(tests, products, 0, COUNT(sizes));
  tcase_add_loop_test(tests, cholesky_and_its_solves, 0, COUNT(sizes));
  tcase_add_loop_test(tests, cholesky_in_lanes, 0, COUNT(sizes));
  tcase_add_loop_test(tests, cholesky_adjoint_matches_differences, 0, 2);
  tcase_add_loop_test(tests, inverse, 0, COUNT(sizes));
  tcase_add_loop_test(tests, eigen, 0, 3 * COUNT(sizes));
  return suite_of("dense", tests);
}
