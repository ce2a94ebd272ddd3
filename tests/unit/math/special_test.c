/* Special functions, against Rmath and GSL. */
#include "bsm_math.h"
#include "numbers.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_sf_bessel.h>

static const double positives[] = {1e-100, 1e-8, 0.001, 0.3, 1,   1.5, 2,   7.7,
                                   9.999,  10,   33.3,  171, 250, 1e3, 1e5, 1e9};

START_TEST(logistic_functions)
{
  for (int i = -800; i <= 800; i += 7) {
    const double x = i * 0.99;
    EXPECT_WITHIN(bsm_inv_logit(x), plogis(x, 0, 1, 1, 0), 1e-14 * bsm_inv_logit(x) + 1e-308);
    EXPECT_CLOSE(bsm_softplus(x), log1pexp(x), 1e-14);
    EXPECT_CLOSE(bsm_log_add(x, 3), logspace_add(x, 3), 1e-14);
    EXPECT_CLOSE(bsm_log_subtract(x, 3), logspace_sub(x, 3), 1e-14);
  }
  EXPECT_WITHIN(bsm_log_add(-INFINITY, -INFINITY), -INFINITY, 0);
  EXPECT_WITHIN(bsm_log_add(-INFINITY, 2), 2, 0);
  EXPECT_WITHIN(bsm_log_add(NAN, 2), NAN, 0);
  EXPECT_WITHIN(bsm_log_subtract(-INFINITY, -INFINITY), -INFINITY, 0);
  EXPECT_WITHIN(bsm_log_subtract(2, 2), -INFINITY, 0);
  EXPECT_WITHIN(bsm_softplus(INFINITY), INFINITY, 0);
}

START_TEST(gamma_functions)
{
  const double x = positives[_i];
  EXPECT_CLOSE(bsm_lgamma(x), lgammafn(x), 1e-14);
  EXPECT_CLOSE(bsm_digamma(x), digamma(x), 1e-13);
  EXPECT_CLOSE(bsm_trigamma(x), trigamma(x), 1e-13);
  for (int k = 0; k < COUNT(positives); k++) {
    const double n = positives[k];
    const double wanted = lgammafn(n) - lbeta(x, n);
    EXPECT_WITHIN(bsm_log_rising(x, n), wanted, 1e-13 * (fabs(wanted) + 10));
  }
}

START_TEST(gamma_functions_at_the_edges)
{
  EXPECT_CLOSE(bsm_digamma(-2.3), digamma(-2.3), 1e-13);
  EXPECT_CLOSE(bsm_log_rising(1e16, 7), 7 * log(1e16), 1e-15);
  EXPECT_WITHIN(bsm_log_rising(0, 0), 0, 0);
  EXPECT_WITHIN(bsm_lgamma(INFINITY), INFINITY, 0);
  EXPECT_WITHIN(bsm_trigamma(INFINITY), 0, 0);
  EXPECT_WITHIN(bsm_digamma(NAN), NAN, 0);
  EXPECT_WITHIN(bsm_log_gamma_p(-1, 1), NAN, 0);
  EXPECT_WITHIN(bsm_log_gamma_p(2, -1), -INFINITY, 0);
  EXPECT_WITHIN(bsm_log_gamma_q(2, -1), 0, 0);
  EXPECT_WITHIN(bsm_log_gamma_q(2, INFINITY), -INFINITY, 0);
  EXPECT_WITHIN(bsm_log_beta_p(2, 3, 1.5), 0, 0);
}

START_TEST(normal_functions)
{
  for (int i = -600; i < 370; i++) {
    EXPECT_CLOSE(bsm_log_phi(i / 10.0), pnorm(i / 10.0, 0, 1, 1, 1), 1e-12);
    EXPECT_WITHIN(bsm_phi(i / 10.0), pnorm(i / 10.0, 0, 1, 1, 0),
                  1e-12 * bsm_phi(i / 10.0) + 1e-300);
  }
  for (int i = 0; i <= 300; i++) {
    EXPECT_CLOSE(bsm_inv_phi(i / 300.0), qnorm(i / 300.0, 0, 1, 1, 0), 1e-14);
    EXPECT_CLOSE(bsm_inv_phi(pow(0.1, i)), qnorm(pow(0.1, i), 0, 1, 1, 0), 1e-14);
  }
  EXPECT_WITHIN(bsm_log_phi(-INFINITY), -INFINITY, 0);
  EXPECT_WITHIN(bsm_inv_phi(1.5), NAN, 0);
}

static const double sds[] = {-300, -45, -36, -25, -5, -1, 0, 0.5, 3, 25, 36, 45, 300};

static void expect_log(double got, double wanted, double a, double b, double x)
{
  EXPECT(fabs(got - wanted) <= (1e-11 + 1e-14 * (a + b)) * fabs(wanted) + 1e-90,
         "at (%g, %g, %.17g): %.17g, not %.17g", a, b, x, got, wanted);
}

START_TEST(incomplete_gamma)
{
  const double a = positives[_i];
  for (int k = 0; k < COUNT(positives) + COUNT(sds); k++) {
    const double x = k < COUNT(sds) ? fabs(a + sds[k] * sqrt(a)) + 1e-9 : positives[k - COUNT(sds)];
    expect_log(bsm_log_gamma_p(a, x), pgamma(x, a, 1, 1, 1), a, 0, x);
    expect_log(bsm_log_gamma_q(a, x), pgamma(x, a, 1, 0, 1), a, 0, x);
  }
}

START_TEST(incomplete_gamma_of_huge_shapes)
{
  const double a = 2e9 * pow(100, _i);
  for (int k = 0; k < COUNT(sds); k++) {
    const double x = a + sds[k] * sqrt(a);
    EXPECT_CLOSE(bsm_log_gamma_p(a, x), pgamma(x, a, 1, 1, 1), 1e-7);
    EXPECT_CLOSE(bsm_log_gamma_q(a, x), pgamma(x, a, 1, 0, 1), 1e-7);
  }
}

/* Rmath gives up on some far tails, which a sum of binomial probabilities checks instead. */
START_TEST(incomplete_beta)
{
  const double a = positives[_i];
  for (int j = 1; j < COUNT(positives); j++)
    for (int k = 4; k < 9; k++) {
      const double b = positives[j];
      const double x = (a + sds[k] * sqrt(a * b / (a + b + 1))) / (a + b);
      if (x > 0 && x < 1)
        expect_log(bsm_log_beta_p(a, b, x), pbeta(x, a, b, 1, 1), a, b, x);
    }
  const int wins = 1 + 20 * _i * _i;
  for (int losses = 0; losses < 5000; losses = 4 * losses + 1)
    for (int k = 1; k < 60; k += 3) {
      const double x = pow(0.9, k * k / 4.0) * wins / (wins + losses + 1);
      double sum = dbinom(wins, wins + losses, x, 1);
      for (int more = 1; more <= losses; more++)
        sum = logspace_add(sum, dbinom(wins + more, wins + losses, x, 1));
      expect_log(bsm_log_beta_p(wins, losses + 1, x), sum, wins, losses + 1, x);
    }
}

START_TEST(bessel)
{
  const double x = positives[_i];
  for (int order = 0; order < 3; order++) {
    const double wanted =
        x + log(x > 1e-50 && x < 1 ? bessel_i(x, order, 2) : gsl_sf_bessel_In_scaled(order, x));
    EXPECT_WITHIN(bsm_log_bessel_i(order, x), wanted, 1e-14 * (fabs(wanted) + 1));
  }
  if (x > 30 && x < 1e4) {
    EXPECT_CLOSE(bsm_log_bessel_i(2.5, x), x + log(bessel_i(x, 2.5, 2)), 1e-13);
    EXPECT_CLOSE(bsm_log_bessel_i(310, x), x + log(gsl_sf_bessel_In_scaled(310, x)), 1e-12);
  }
  EXPECT_WITHIN(bsm_log_bessel_i(0, 0), 0, 0);
  EXPECT_WITHIN(bsm_log_bessel_i(1, 0), -INFINITY, 0);
}

static double von_mises_kernel(double t, void *shared)
{
  const double *given = shared;
  return exp(given[0] * (cos(t) - cos(fmin(given[1], 0))));
}

START_TEST(von_mises)
{
  const double k = _i * _i * _i * _i * 0.3;
  gsl_integration_workspace *space = gsl_integration_workspace_alloc(200);
  for (int i = -6; i <= 6; i++) {
    double given[] = {k, i / 2.0};
    double mass;
    double error;
    gsl_integration_qag(&(gsl_function){von_mises_kernel, given}, -M_PI, given[1], 0, 1e-11, 200,
                        GSL_INTEG_GAUSS61, space, &mass, &error);
    EXPECT_WITHIN(bsm_log_von_mises_p(k, given[1]),
                  log(mass / (2 * M_PI * gsl_sf_bessel_I0_scaled(k))) +
                      k * (cos(fmin(given[1], 0)) - 1),
                  1e-10);
  }
  gsl_integration_workspace_free(space);
  EXPECT_CLOSE(bsm_log_von_mises_p(1e14, -3e-7), pnorm(-3, 0, 1, 1, 1), 1e-10);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("special");
  tcase_add_test(tests, logistic_functions);
  tcase_add_loop_test(tests, gamma_functions, 0, COUNT(positives));
  tcase_add_test(tests, gamma_functions_at_the_edges);
  tcase_add_test(tests, normal_functions);
  tcase_add_loop_test(tests, incomplete_gamma, 0, COUNT(positives));
  tcase_add_loop_test(tests, incomplete_gamma_of_huge_shapes, 0, 4);
  tcase_add_loop_test(tests, incomplete_beta, 1, COUNT(positives));
  tcase_add_loop_test(tests, bessel, 0, COUNT(positives));
  tcase_add_loop_test(tests, von_mises, 0, 9);
  return suite_of("special", tests);
}
