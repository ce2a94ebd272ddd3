/* Holds every distribution of the library, in every form, to Rmath and GSL. */
#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sf_bessel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "library/library.h"
#include "random/rng.h"
#include "support.h"

typedef struct {
  double density, below, above; /* logs */
} Truth;

/* An Rmath family, with any parameters. */
#define R(family, ...)                                                                             \
  ((Truth){d##family(__VA_ARGS__, 1), p##family(__VA_ARGS__, 1, 1), p##family(__VA_ARGS__, 0, 1)})
#define GSL(family, ...)                                                                           \
  ((Truth){log(gsl_ran_##family##_pdf(__VA_ARGS__)), log(gsl_cdf_##family##_P(__VA_ARGS__)),       \
           log(gsl_cdf_##family##_Q(__VA_ARGS__))})

static Truth stretched(Truth t, double by)
{
  return (Truth){t.density - log(by), t.below, t.above};
}

static Truth folded(Truth t)
{
  return (Truth){t.density + M_LN2, log1p(-2 * exp(t.above)), t.above + M_LN2};
}

static Truth reciprocal(Truth t, double x)
{
  return (Truth){t.density - 2 * log(x), t.above, t.below};
}

static Truth tabulated(double x, int first, int count, const double *weights)
{
  double below = 0, above = 0;
  for (int k = 0; k < count; k++)
    *(first + k <= x ? &below : &above) += weights[k];
  const double total = below + above;
  return (Truth){log(weights[(int)x - first] / total), log(below / total), log(above / total)};
}

#define TABLE(x, first, ...)                                                                       \
  tabulated(x, first, sizeof(double[]){__VA_ARGS__} / sizeof(double), (double[]){__VA_ARGS__})

static Truth beta_binomial(double x)
{
  double weights[8];
  for (int k = 0; k <= 7; k++)
    weights[k] = choose(7, k) * beta(k + 1.5, 7 - k + 2.5);
  return tabulated(x, 0, 8, weights);
}

static Truth ordered_logistic(double x)
{
  const double low = plogis(-1, 0.4, 1, 1, 0), high = plogis(1.5, 0.4, 1, 1, 0);
  return TABLE(x, 1, low, high - low, 1 - high);
}

static double von_mises_density(double x, void *mean)
{
  return exp(3 * cos(x - *(double *)mean)) / (2 * M_PI * gsl_sf_bessel_I0(3));
}

static Truth von_mises(double x, double mean)
{
  const gsl_function density = {von_mises_density, &mean};
  gsl_integration_glfixed_table *nodes = gsl_integration_glfixed_table_alloc(64);
  const Truth truth = {log(von_mises_density(x, &mean)),
                       log(gsl_integration_glfixed(&density, -M_PI, x, nodes)),
                       log(gsl_integration_glfixed(&density, x, M_PI, nodes))};
  gsl_integration_glfixed_table_free(nodes);
  return truth;
}

/* X(the call, the truth at x, three values of x) */
#define SCALARS(X)                                                                                 \
  X("Normal(1, 2)", R(norm, x, 1, 2), -90, 0.3, 90)                                                \
  X("Normal(1, variance = 4)", R(norm, x, 1, 2), -3, 0.3, 9)                                       \
  X("Normal(precision = 4, mean = 1)", R(norm, x, 1, 0.5), -3, 0.3, 9)                             \
  X("LogNormal(1, 0.5)", R(lnorm, x, 1, 0.5), 1e-9, 2, 1e10)                                       \
  X("LogNormal(1, variance = 4)", R(lnorm, x, 1, 2), 0.1, 2, 50)                                   \
  X("LogNormal(1, precision = 4)", R(lnorm, x, 1, 0.5), 0.1, 2, 50)                                \
  X("HalfNormal(2)", folded(R(norm, x, 0, 2)), 1e-3, 1, 90)                                        \
  X("HalfCauchy(2)", folded(R(cauchy, x, 0, 2)), 1e-3, 1, 1e20)                                    \
  X("StudentT(3, 1, 2)", stretched(R(t, (x - 1) / 2, 3), 2), -1e9, 1 + 1e-7, 40)                   \
  X("StudentT(1e9, 1, 2)", stretched(R(t, (x - 1) / 2, 1e9), 2), -3, 0.5, 1)                       \
  X("Cauchy(1, 2)", R(cauchy, x, 1, 2), -1e20, 0.3, 1e20)                                          \
  X("Laplace(1, 2)", GSL(laplace, x - 1, 2), -900, 0.3, 900)                                       \
  X("Logistic(1, 2)", R(logis, x, 1, 2), -2000, 0.3, 2000)                                         \
  X("Gumbel(1, 2)", GSL(gumbel1, x - 1, 0.5, 1), -10, 0.3, 200)                                    \
  X("Gamma(2.5, 4)", R(gamma, x, 2.5, 0.25), 1e-200, 0.7, 900)                                     \
  X("Gamma(1, scale = 4)", R(gamma, x, 1, 4), 0, 0.7, 90)                                          \
  X("Exponential(4)", R(exp, x, 0.25), 1e-30, 0.7, 900)                                            \
  X("Exponential(scale = 4)", R(exp, x, 4), 0, 0.7, 90)                                            \
  X("Weibull(1.5, 4)", R(weibull, x, 1.5, 4), 1e-30, 3, 900)                                       \
  X("Weibull(2, rate = 4)", R(weibull, x, 2, 0.5), 1e-3, 0.7, 90)                                  \
  X("InverseGamma(3, 4)", reciprocal(R(gamma, 1 / x, 3, 0.25), x), 1e-3, 2, 1e30)                  \
  X("Pareto(3, 2)", GSL(pareto, x, 3, 2), 2.001, 3, 1e30)                                          \
  X("ChiSquared(3)", R(chisq, x, 3), 1e-30, 2, 2000)                                               \
  X("F(3, 7.5)", R(f, x, 3, 7.5), 1e-30, 2, 1e30)                                                  \
  X("ScaledGamma(2, 3)", stretched(R(f, 4 * x, 3, 1), 0.25), 1e-30, 2, 1e30)                       \
  X("GeneralizedGamma(1, 0.25, 1.5)", R(weibull, x, 1.5, 4), 1e-30, 3, 900)                        \
  X("GeneralizedGamma(2.5, 4, 1)", R(gamma, x, 2.5, 0.25), 1e-30, 0.7, 900)                        \
  X("NoncentralChiSquared(1.5, 4)", R(nchisq, x, 1.5, 4), 1e-3, 3, 30)                             \
  X("NoncentralT(3, 1.5, 2)", stretched(R(nt, x / 2, 3, 1.5), 2), -1, 0, 9)                        \
  X("Hypergeometric(7, 4, 6, 1)", R(hyper, x, 7, 4, 6), 2, 4, 6)                                   \
  X("Hypergeometric(3, 2, 3, 2)", TABLE(x, 1, 3 * 2, 6 * 4, 8), 1, 2, 3)                           \
  X("Beta(2.5, 40)", R(beta, x, 2.5, 40), 1e-200, 0.1, 0.999999999)                                \
  X("Uniform(-1, 3)", R(unif, x, -1, 3), -1, 0.3, 3)                                               \
  X("VonMises(0, 3)", von_mises(x, 0), -3.1, 0.3, 3.1)                                             \
  X("VonMises(2.5, 3)", von_mises(x, 2.5), -3, 0.3, 3)                                             \
  X("VonMises(-8, 3)", von_mises(x, -8), -3, 0.3, 3)                                               \
  X("Bernoulli(0.3)", R(binom, x, 1, 0.3), 0, 1, 1)                                                \
  X("Bernoulli(1)", R(binom, x, 1, 1), 0, 1, 1)                                                    \
  X("Bernoulli(logit = 0.7)", R(binom, x, 1, plogis(0.7, 0, 1, 1, 0)), 0, 1, 1)                    \
  X("Bernoulli(probit = 0.7)", R(binom, x, 1, pnorm(0.7, 0, 1, 1, 0)), 0, 1, 1)                    \
  X("Binomial(2000, 0.3)", R(binom, x, 2000, 0.3), 0, 610, 1999)                                   \
  X("Binomial(0, 0.3)", R(binom, x, 0, 0.3), 0, 0, 0)                                              \
  X("Binomial(9, logit = 0.7)", R(binom, x, 9, plogis(0.7, 0, 1, 1, 0)), 0, 4, 9)                  \
  X("Binomial(9, probit = 0.7)", R(binom, x, 9, pnorm(0.7, 0, 1, 1, 0)), 0, 4, 9)                  \
  X("Poisson(800)", R(pois, x, 800), 0, 790, 5000)                                                 \
  X("Poisson(0)", R(pois, x, 0), 0, 1, 2)                                                          \
  X("Poisson(log = 1.5)", R(pois, x, exp(1.5)), 0, 4, 50)                                          \
  X("NegativeBinomial(4, 1.5)", R(nbinom_mu, x, 1.5, 4), 0, 3, 3000)                               \
  X("NegativeBinomial(4, 1e16)", R(pois, x, 4), 0, 3, 30)                                          \
  X("NegativeBinomial(log = 1, 8)", R(nbinom_mu, x, 8, M_E), 0, 3, 30)                             \
  X("BetaBinomial(7, 1.5, 2.5)", beta_binomial(x), 0, 3, 7)                                        \
  X("BetaBinomial(7, 1e16, 3e16)", R(binom, x, 7, 0.25), 0, 3, 7)                                  \
  X("Geometric(0.25)", R(geom, x, 0.25), 0, 3, 5000)                                               \
  X("Geometric(1)", R(geom, x, 1), 0, 1, 2)                                                        \
  X("DiscreteUniform(-1, 2)", TABLE(x, -1, 1, 1, 1, 1), -1, 0, 2)                                  \
  X("Categorical([1, 0, 3, 4])", TABLE(x, 1, 1, 0, 3, 4), 1, 2, 4)                                 \
  X("Categorical(logits = [800, 801, 799])", TABLE(x, 1, 1, M_E, 1 / M_E), 1, 2, 3)                \
  X("OrderedLogistic(0.4, [-1, 1.5])", ordered_logistic(x), 1, 2, 3)

static const struct {
  const char *call;
  double at[3];
} scalars[] = {
#define X(call, truth, ...) {call, {__VA_ARGS__}},
    SCALARS(X)
#undef X
};

static Truth truth_of(const char *wanted, double x)
{
#define X(call, truth, ...)                                                                        \
  if (!strcmp(wanted, call))                                                                       \
    return truth;
  SCALARS(X)
#undef X
  return (Truth){NAN, NAN, NAN};
}

START_TEST(scalar_matches_the_oracle)
{
  const char *call = scalars[_i].call;
  const Model *model = read_model(format("data x\nx ~ %s", call));
  const Branch *branch = model->statements[0]->branches;
  for (int k = 0; k < 3; k++) {
    const char *at = format("x = %.17g", scalars[_i].at[k]), *what = format("%s at %s", call, at);
    Environment *environment = bind_values(model, at, NULL);
    const Truth truth = truth_of(call, scalars[_i].at[k]);
    assert_near(density_of_model(environment, model, true), truth.density, 1e-10, what);
    if (strstr(call, "Noncentral")) /* these have no CDF */
      continue;
    assert_near(evaluate(environment, branch->log_cdf), truth.below, 1e-7, what);
    assert_near(evaluate(environment, branch->log_ccdf), truth.above, 1e-7, what);
  }
}
END_TEST

enum { DRAWS = 4000 };

static int rising(const void *a, const void *b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* By the Dvoretzky-Kiefer-Wolfowitz inequality, a right draw fails once in 100,000 seeds. */
START_TEST(scalar_draw_follows_the_oracle)
{
  const Model *model = read_model(format("x ~ %s", scalars[_i].call));
  bsm_rng rng;
  bsm_rng_start(&rng, 1, (uint64_t)_i);
  Environment *environment = environment_new(&rng);
  double draws[DRAWS];
  for (int k = 0; k < DRAWS; k++)
    draws[k] = evaluate(environment, model->statements[0]->branches->draw);
  qsort(draws, DRAWS, sizeof *draws, rising);
  for (int k = 0; k < DRAWS; k++)
    if (k == DRAWS - 1 || draws[k] != draws[k + 1])
      assert_near((k + 1.0) / DRAWS, exp(truth_of(scalars[_i].call, draws[k]).below),
                  sqrt(log(2e5) / (2 * DRAWS)), scalars[_i].call);
}
END_TEST

/* S = [[4, 2], [2, 5]] has this factor and this inverse. */
#define MATRICES "S = [[4, 2], [2, 5]]; L = [[2, 0], [1, 2]]; P = [[5, -2], [-2, 4]] / 16\n"
static const double factor[] = {2, 0, 1, 2};

static double mv_normal(void)
{
  const gsl_vector_const_view x = gsl_vector_const_view_array((const double[]){0.5, 3}, 2);
  const gsl_vector_const_view mean = gsl_vector_const_view_array((const double[]){1, -1}, 2);
  const gsl_matrix_const_view root = gsl_matrix_const_view_array(factor, 2, 2);
  gsl_vector_view work = gsl_vector_view_array((double[2]){0}, 2);
  double result;
  gsl_ran_multivariate_gaussian_log_pdf(&x.vector, &mean.vector, &root.matrix, &result,
                                        &work.vector);
  return result;
}

/* The first element is a t, and so is the second given the first. */
static double mv_student_t(void)
{
  const double z = (0.5 - 1) / 2, scale = 2 * sqrt((7 + z * z) / 8);
  return dt(z, 7, 1) - log(2) + dt((3 - (-1 + z)) / scale, 8, 1) - log(scale);
}

/* Bartlett's decomposition, with 9 degrees of freedom. */
static double wishart_at(const double *x, const double *scale)
{
  const double slope = scale[1] / scale[0], rest = scale[3] - slope * scale[1];
  return dgamma(x[0], 4.5, 2 * scale[0], 1) + dnorm(x[1], slope * x[0], sqrt(rest * x[0]), 1) +
         dgamma(x[3] - x[1] * x[1] / x[0], 4, 2 * rest, 1);
}

static double wishart(void)
{
  return wishart_at((const double[]){3, 1, 1, 2}, (const double[]){4, 2, 2, 5});
}

static double inverse_wishart(void)
{
  return wishart_at((const double[]){0.4, -0.2, -0.2, 0.6},
                    (const double[]){5.0 / 16, -2.0 / 16, -2.0 / 16, 4.0 / 16}) -
         3 * log(5);
}

static double dirichlet(void)
{
  return gsl_ran_dirichlet_lnpdf(3, (const double[]){0.5, 2, 1.5}, (const double[]){0.2, 0.3, 0.5});
}

static double multinomial(void)
{
  return gsl_ran_multinomial_lnpdf(3, (const double[]){1, 3, 4}, (const unsigned[]){2, 0, 4});
}

/* Two correlations and the partial correlation of the third pair are independent betas. */
static double lkj(void)
{
  const double a = 0.3, b = -0.2, room = sqrt((1 - a * a) * (1 - b * b));
  const double partial = (0.5 - a * b) / room;
  return dbeta((a + 1) / 2, 2.5, 2.5, 1) + dbeta((b + 1) / 2, 2.5, 2.5, 1) +
         dbeta((partial + 1) / 2, 2, 2, 1) - 3 * M_LN2 - log(room);
}

static const struct {
  const char *call, *at;
  double (*density)(void);
  double mean, variance; /* of the second element */
} arrays[] = {
    {"MvNormal([1, -1], S)", "0.5 3", mv_normal, -1, 5},
    {"MvNormal([1, -1], precision = P)", "0.5 3", mv_normal, -1, 5},
    {"MvNormal([1, -1], cholesky = L)", "0.5 3", mv_normal, -1, 5},
    {"MvStudentT(7, [1, -1], S)", "0.5 3", mv_student_t, -1, 7},
    {"MvStudentT(7, [1, -1], precision = P)", "0.5 3", mv_student_t, -1, 7},
    {"MvStudentT(7, [1, -1], cholesky = L)", "0.5 3", mv_student_t, -1, 7},
    {"Wishart(9, S)", "3 1 1 2", wishart, 18, 216},
    {"Wishart(9, rate = P)", "3 1 1 2", wishart, 18, 216},
    {"InverseWishart(9, S)", "3 1 1 2", inverse_wishart, 1.0 / 3, 152.0 / 1008},
    {"Dirichlet([0.5, 2, 1.5])", "0.2 0.3 0.5", dirichlet, 0.5, 0.05},
    {"Multinomial(6, [1, 3, 4])", "2 0 4", multinomial, 2.25, 1.40625},
    {"Multinomial(6, logits = log([1, 3, 4]))", "2 0 4", multinomial, 2.25, 1.40625},
    {"LKJ(3, 2)", "1 0.3 -0.2 0.3 1 0.5 -0.2 0.5 1", lkj, 0, 1.0 / 6},
};

START_TEST(array_matches_the_oracle)
{
  const char *call = arrays[_i].call;
  const Model *model = read_model(format(MATRICES "x ~ %s", call));
  bsm_rng rng;
  bsm_rng_start(&rng, 2, (uint64_t)_i);
  Environment *environment = bind_values(model, format("x = %s", arrays[_i].at), &rng);
  assert_near(density_of_model(environment, model, true), arrays[_i].density(), 1e-12, call);

  const Statement *statement = arrlast(model->statements);
  double draw[9], sum = 0, squares = 0, fourth = 0;
  for (int k = 0; k < DRAWS; k++) {
    evaluate_array_draw(environment, statement->branches->draw, draw,
                        statement->event[0]->hi->number);
    const double z = (draw[1] - arrays[_i].mean) / sqrt(arrays[_i].variance);
    sum += z;
    squares += z * z;
    fourth += pow(z, 4);
  }
  assert_near(sum / DRAWS, 0, 5 / sqrt(DRAWS), call);
  assert_near(squares / DRAWS, 1, 5 * sqrt(fourth) / DRAWS, call);
}
END_TEST

static bool is_tested(const char *name, const char *form)
{
  const char *start = format("%s(", name);
  for (int k = 0; k < COUNT(scalars) + COUNT(arrays); k++) {
    const char *call = k < COUNT(scalars) ? scalars[k].call : arrays[k - COUNT(scalars)].call;
    if (!strncmp(call, start, strlen(start)) && strstr(call, form))
      return true;
  }
  return false;
}

START_TEST(every_normalised_form_is_in_a_table)
{
  each (node, library_parse()->parts) {
    if ((*node)->kind != NODE_DISTRIBUTION || node_find_name(*node, "normalise"))
      continue;
    ck_assert_msg(is_tested((*node)->name, ""), "%s is not tested", (*node)->name);
    each (line, (*node)->parts[1]->parts)
      if ((*line)->kind == NODE_FORM)
        ck_assert_msg(is_tested((*node)->name, format("%s =", (*line)->name)),
                      "%s is not tested with '%s'", (*node)->name, (*line)->name);
  }
}
END_TEST

START_TEST(the_reference_is_current)
{
  const char *path = SOURCE_ROOT "/docs/distributions.md";
  if (getenv("BSMC_WRITE_DOCS")) {
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(library_reference(), file) >= 0 && !fclose(file));
  }
  const Source *committed = source_load(path, &(Diagnostics){0});
  ck_assert_msg(committed && !strcmp(committed->text, library_reference()),
                "docs/distributions.md is stale: run this test with BSMC_WRITE_DOCS=1");
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("library");
  TCase *tests = case_in_session(suite, "library");
  tcase_add_loop_test(tests, scalar_matches_the_oracle, 0, COUNT(scalars));
  tcase_add_loop_test(tests, scalar_draw_follows_the_oracle, 0, COUNT(scalars));
  tcase_add_loop_test(tests, array_matches_the_oracle, 0, COUNT(arrays));
  tcase_add_test(tests, every_normalised_form_is_in_a_table);
  tcase_add_test(tests, the_reference_is_current);
  return suite;
}
