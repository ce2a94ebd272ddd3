/* The constants of densities, against closed forms. */
#include "bsm_plain.h"

#include <math.h>
#include <stdlib.h>

#include "../suite.h"

static double log_integral(double (*log_density)(double x), double lo, double hi, double whole)
{
  double *work = calloc(BSM_INTEGRAL_SIZE, sizeof *work);
  for (int count = (int)bsm_integral_begin(work, lo, hi, whole); count > 0;
       count = (int)bsm_integral_next(work))
    for (int k = 0; k < count; k++)
      work[k] = log_density(work[k]);
  const double result = work[0];
  free(work);
  return result;
}

static double needle(double x)
{
  return 5000 - pow((x - 1234.5) / 1e-4, 2) / 2;
}

static double two_peaks(double x)
{
  return log(exp(-pow(x + 30, 2) / 2) + exp(-pow(x - 100, 2) / 2));
}

static double cauchy(double x)
{
  return -log1p(x * x);
}

static double arcsine(double x)
{
  return -log(x * (1 - x)) / 2;
}

static double rectified_wave(double x)
{
  return log(fabs(sin(x))) - x;
}

static double ledge(double x)
{
  return x < 0.3 ? 0 : NAN;
}

static double inverse(double x)
{
  return -log(x);
}

static double inverse_square(double x)
{
  return -2 * log(x);
}

static double poisson(double k)
{
  return k * log(3000) - lgamma(k + 1);
}

START_TEST(integrals)
{
  const double log_root = log(2 * M_PI) / 2;
  ck_assert_double_eq_tol(log_integral(needle, -INFINITY, INFINITY, 0), 5000 + log(1e-4) + log_root,
                          1e-7);
  ck_assert_double_eq_tol(log_integral(two_peaks, -INFINITY, INFINITY, 0), log(2) + log_root, 1e-9);
  ck_assert_double_eq_tol(log_integral(cauchy, -INFINITY, INFINITY, 0), log(M_PI), 1e-9);
  ck_assert_double_eq_tol(log_integral(arcsine, 0, 1, 0), log(M_PI), 1e-6);
  ck_assert_double_eq_tol(log_integral(rectified_wave, 0, INFINITY, 0), -log(2 * tanh(M_PI / 2)),
                          1e-7);
  ck_assert_double_eq_tol(log_integral(ledge, 0, 1, 0), log(0.3), 1e-7);
}
END_TEST

START_TEST(sums)
{
  ck_assert_double_eq_tol(log_integral(inverse, 2, 4, 1), log(13.0 / 12), 1e-14);
  ck_assert_double_eq_tol(log_integral(inverse, 3, 3, 1), -log(3), 1e-14);
  ck_assert_double_eq_tol(log_integral(poisson, 0, INFINITY, 1), 3000, 1e-8);
  ck_assert_double_eq_tol(log_integral(inverse_square, 1, INFINITY, 1), log(M_PI * M_PI / 6), 1e-7);
}
END_TEST

START_TEST(improper_densities_have_no_constant)
{
  ck_assert(!isfinite(log_integral(inverse, 1, INFINITY, 0)));
  ck_assert(!isfinite(log_integral(inverse, 1, INFINITY, 1)));
  ck_assert(!isfinite(log_integral(inverse, 0, 1, 0)));
  ck_assert(!isfinite(log_integral(inverse_square, 0, 1, 0)));
  ck_assert(!isfinite(log_integral(ledge, 1, 2, 0)));
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("integral");
  tcase_add_test(tests, integrals);
  tcase_add_test(tests, sums);
  tcase_add_test(tests, improper_densities_have_no_constant);
  Suite *suite = suite_create("integral");
  suite_add_tcase(suite, tests);
  return suite;
}
