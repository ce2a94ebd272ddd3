/* Exact summaries, against Rmath, closed forms and GSL's quadrature. */
#include "math/family.h"
#include "numbers.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <gsl/gsl_integration.h>

static const double shapes[] = {0.01, 0.1, 0.5, 1, 2.01, 10, 3000, 1e6, 2.7e9};
static const double levels[] = {0.025, 0.05, 0.25, 0.5, 0.95, 0.975};

/* A bound that cuts off nothing makes the quadrature give what the closed forms do. */
START_TEST(whole_families)
{
  const double a = shapes[_i / 2];
  const double top = _i % 2 ? 1e300 : INFINITY;
  const bsm_family gamma = {BSM_GAMMA, a, 3, 0, top};
  const bsm_family inverse = {BSM_INVERSE_GAMMA, a, 3, 1 / top, INFINITY};
  const bsm_family normal = {BSM_NORMAL, 1e9, a, -top, top};
  for (int k = 0; k < COUNT(levels); k++) {
    const double p = levels[k];
    const double x = qgamma(p, a, 1.0 / 3, 1, 0);
    EXPECT_CLOSE(bsm_family_quantile(&gamma, p), x, 1e-9);
    EXPECT_WITHIN(bsm_family_log_density(&gamma, x), dgamma(x, a, 1.0 / 3, 1), 1e-9);
    EXPECT_CLOSE(bsm_family_quantile(&inverse, 1 - p), 1 / x, 1e-9);
    EXPECT_WITHIN(bsm_family_log_density(&inverse, 1 / x), dgamma(x, a, 1.0 / 3, 1) + 2 * log(x),
                  1e-9);
    EXPECT_CLOSE(bsm_family_quantile(&normal, p), qnorm(p, 1e9, a, 1, 0), 1e-12);
    for (int j = 1; j < COUNT(shapes); j++) {
      const bsm_family beta = {BSM_BETA, a, shapes[j], 0, 1};
      const double y = qbeta(p, a, shapes[j], 1, 0);
      EXPECT_CLOSE(bsm_family_quantile(&beta, p), y, 1e-8);
      EXPECT_WITHIN(bsm_family_log_density(&beta, y), dbeta(y, a, shapes[j], 1), 1e-5);
    }
  }
  EXPECT_CLOSE(bsm_family_mean(&gamma), a / 3, 1e-10);
  EXPECT_CLOSE(bsm_family_sd(&gamma), sqrt(a) / 3, 1e-10);
  EXPECT_CLOSE(bsm_family_mode(&gamma), fmax(a - 1, 0) / 3, 1e-14);
  EXPECT_CLOSE(bsm_family_mean(&inverse), a > 1 ? 3 / (a - 1) : INFINITY, 1e-10);
  EXPECT_CLOSE(bsm_family_sd(&inverse), a > 2 ? 3 / (a - 1) / sqrt(a - 2) : INFINITY, 1e-10);
  EXPECT_CLOSE(bsm_family_mode(&inverse), 3 / (a + 1), 1e-14);
  EXPECT_CLOSE(bsm_family_sd(&normal), a, 1e-12);
}

static const bsm_family cut[] = {{BSM_NORMAL, 0, 1, -0.3, 2},
                                 {BSM_NORMAL, 0, 1, 40, 40.02},
                                 {BSM_NORMAL, 1, 2, -90, -80},
                                 {BSM_NORMAL, 0, 1e9, 2, 5},
                                 {BSM_GAMMA, 2, 1, 800, 900},
                                 {BSM_GAMMA, -3, 0, 1, 7},
                                 {BSM_GAMMA, 0, 0, 1, 7},
                                 {BSM_GAMMA, 2.5, -4, 0, 6},
                                 {BSM_GAMMA, -6, -3, 0.5, 5},
                                 {BSM_INVERSE_GAMMA, 0.5, 2, 0, 30},
                                 {BSM_INVERSE_GAMMA, -3, -2, 0.2, 3},
                                 {BSM_INVERSE_GAMMA, 3, -2, 0.2, 3},
                                 {BSM_BETA, 10, 4, 0, 0.5},
                                 {BSM_BETA, 300, 200, 0.9, 1},
                                 {BSM_BETA, -1, -2, 0.1, 0.8},
                                 {BSM_BETA, 2, -5, 0, 0.9},
                                 {BSM_BETA, 3, -3, 0.2, 0.9},
                                 {BSM_BETA, 0, 0, 0.2, 0.9},
                                 {BSM_BETA, -1, 4, 0.2, 1}};

static double log_kernel(const bsm_family *f, double x)
{
  switch (f->kind) {
  case BSM_NORMAL: return -pow((x - f->first) / f->second, 2) / 2;
  case BSM_GAMMA: return (f->first - 1) * log(x) - f->second * x;
  case BSM_INVERSE_GAMMA: return -(f->first + 1) * log(x) - f->second / x;
  default: return (f->first - 1) * log(x) + (f->second - 1) * log1p(-x);
  }
}

typedef struct {
  const bsm_family *family;
  int power;
  double centre;
} moment;

static double integrand(double x, void *shared)
{
  const moment *m = shared;
  return pow(x - m->centre, m->power) *
         exp(log_kernel(m->family, x) - log_kernel(m->family, m->centre));
}

static double integral(moment m, double end)
{
  gsl_integration_workspace *space = gsl_integration_workspace_alloc(500);
  double value;
  double error;
  gsl_integration_qag(&(gsl_function){integrand, &m}, m.family->lo, end, 1e-11, 1e-11, 500,
                      GSL_INTEG_GAUSS61, space, &value, &error);
  gsl_integration_workspace_free(space);
  return value;
}

START_TEST(truncated_families)
{
  const bsm_family *f = &cut[_i];
  const double mean = bsm_family_mean(f);
  const double sd = bsm_family_sd(f);
  const double mass = integral((moment){f, 0, mean}, f->hi);
  EXPECT_WITHIN(integral((moment){f, 1, mean}, f->hi) / mass, 0, 1e-9 * sd);
  EXPECT_CLOSE(sd * sd, integral((moment){f, 2, mean}, f->hi) / mass, 1e-9);
  EXPECT_WITHIN(bsm_family_log_density(f, mean), -log(mass), 1e-9);
  for (int k = 0; k < COUNT(levels); k++) {
    const double x = bsm_family_quantile(f, levels[k]);
    EXPECT_WITHIN(integral((moment){f, 0, mean}, x) / mass, levels[k], 1e-9);
    EXPECT(log_kernel(f, bsm_family_mode(f)) >= log_kernel(f, x), "%g is above the mode", x);
  }
}

START_TEST(odd_cases_and_text)
{
  char text[BSM_FAMILY_TEXT_SIZE];
  bsm_family_text(&(bsm_family){BSM_BETA, 10, 4, -INFINITY, 1}, text);
  ck_assert_str_eq(text, "Beta(10, 4)");
  bsm_family_text(&(bsm_family){BSM_NORMAL, 0.1 + 0.2, 1, 0, INFINITY}, text);
  ck_assert_str_eq(text, "Normal(0.3, 1) in [0, inf]");
  const bsm_family flat = {BSM_NORMAL, NAN, INFINITY, 2, 5};
  bsm_family_text(&flat, text);
  ck_assert_str_eq(text, "Uniform(2, 5)");
  EXPECT_CLOSE(bsm_family_sd(&flat), 3 / sqrt(12), 1e-14);
  EXPECT_WITHIN(bsm_family_mode(&flat), NAN, 0);
  EXPECT_WITHIN(bsm_family_mode(&(bsm_family){BSM_BETA, 0.5, 0.5, 0, 1}), NAN, 0);
  EXPECT_WITHIN(bsm_family_mean(&(bsm_family){BSM_GAMMA, 0, 1, 0, INFINITY}), NAN, 0);
  const bsm_family pareto = {BSM_GAMMA, -1.01, 0, 2, INFINITY};
  EXPECT_CLOSE(bsm_family_mean(&pareto), 202, 1e-10);
  EXPECT_WITHIN(bsm_family_sd(&pareto), INFINITY, 0);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("family");
  tcase_add_loop_test(tests, whole_families, 0, 2 * COUNT(shapes));
  tcase_add_loop_test(tests, truncated_families, 0, COUNT(cut));
  tcase_add_test(tests, odd_cases_and_text);
  return suite_of("family", tests);
}
