/* Every draw, against its distribution. */
#include "bsm_math.h"
#include "math/dense.h"
#include "numbers.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>
#include <string.h>

enum { DRAWS = 40000, BINS = 40 };

/* Values of a distribution function at its own draws are uniform. */
typedef struct {
  double count, bins[BINS];
} tally;

static void add(tally *t, double p)
{
  EXPECT(p >= 0 && p <= 1, "a draw has probability %g below it", p);
  t->bins[(int)fmin(p * BINS, BINS - 1)]++;
  t->count++;
}

static void expect_uniform(const tally *t)
{
  const double expected = t->count / BINS;
  double chi_square = 0;
  double gap = 0;
  for (int i = 0; i < BINS; i++) {
    chi_square += pow(t->bins[i] - expected, 2) / expected;
    gap += t->bins[i] - expected;
    EXPECT(fabs(gap) < 2.5 * sqrt(t->count), "Kolmogorov's test fails at bin %d, by %g", i, gap);
  }
  EXPECT(pchisq(chi_square, BINS - 1, 0, 0) > 1e-5, "chi-square is %g", chi_square);
}

/* For a draw that stands for a whole step of the distribution function. */
static void add_step(tally *t, bsm_rng *rng, double below, double through)
{
  add(t, below + bsm_uniform_draw(rng) * (through - below));
}

START_TEST(streams_are_keyed_and_can_be_copied)
{
  bsm_rng a = stream(1);
  bsm_rng other_stream = stream(2);
  bsm_rng other_seed;
  bsm_rng_start(&other_seed, 1, 2718);
  bsm_standard_normal_draw(&a);
  bsm_rng copy = a;
  tally sums = {0};
  tally integers = {0};
  for (int i = 0; i < DRAWS; i++) {
    const double u = bsm_uniform_draw(&a);
    EXPECT_WITHIN(bsm_uniform_draw(&copy), u, 0);
    add(&sums, fmod(1 + u - bsm_uniform_draw(&other_stream), 1));
    add(&sums, fmod(1 + u - bsm_uniform_draw(&other_seed), 1));
  }
  for (int i = 0; i < DRAWS; i++)
    add(&integers, ((double)bsm_rng_below(&a, BINS) + 0.5) / BINS);
  expect_uniform(&sums);
  expect_uniform(&integers);
}

START_TEST(bulk_draws_of_every_length)
{
  bsm_rng rng = stream(0);
  tally uniform = {0};
  tally normal = {0};
  tally sums = {0};
  tally tail = {0};
  double x[1200];
  for (int n = 1; n < COUNT(x); n++) {
    bsm_rng_fill_uniforms(&rng, x, n);
    memcpy(x, bsm_uniform_draws(&rng, 1 + n % 8), (1 + n % 8) * sizeof *x);
    for (int i = 0; i < n; i++)
      add(&uniform, x[i]);
    bsm_rng_fill_normals(&rng, x, n);
    memcpy(x, bsm_standard_normal_draws(&rng, 1 + n % 8), (1 + n % 8) * sizeof *x);
    double sum = 0;
    for (int i = 0; i < n; i++) {
      add(&normal, pnorm(x[i], 0, 1, 1, 0));
      if (fabs(x[i]) > 3)
        add(&tail, pnorm(fabs(x[i]), 0, 1, 0, 0) / pnorm(3, 0, 1, 0, 0));
      sum += x[i];
    }
    add(&sums, pnorm(sum, 0, sqrt(n), 1, 0));
  }
  expect_uniform(&uniform);
  expect_uniform(&normal);
  expect_uniform(&sums);
  expect_uniform(&tail);
}

START_TEST(normals_are_right_to_rounding)
{
  enum { HALF = 256 };
  bsm_rng rng = stream(0);
  bsm_rng copy = rng;
  double u[2 * HALF];
  double z[2 * HALF];
  bsm_rng_fill_uniforms(&rng, u, COUNT(u));
  bsm_rng_fill_normals(&copy, z, COUNT(z));
  for (int i = 0; i < HALF; i++) {
    EXPECT_WITHIN(z[i], sqrt(-2 * log(u[i])) * cos(2 * M_PI * (u[HALF + i] - 0.5)), 1e-14);
    EXPECT_WITHIN(z[HALF + i], sqrt(-2 * log(u[i])) * sin(2 * M_PI * (u[HALF + i] - 0.5)), 1e-14);
  }
}

static const double shapes[] = {0.001, 0.2, 1, 1.3, 6, 400, 1e9};

START_TEST(gamma_and_beta)
{
  const double a = shapes[_i / COUNT(shapes)];
  const double b = shapes[_i % COUNT(shapes)];
  bsm_rng rng = stream(_i);
  tally gamma = {0};
  tally beta = {0};
  for (int i = 0; i < DRAWS / 4; i++) {
    const double x = bsm_gamma_draw(&rng, a, b);
    add_step(&gamma, &rng, x < 1e-290 ? 0 : pgamma(x, a, 1 / b, 1, 0),
             pgamma(fmax(x, 1e-290), a, 1 / b, 1, 0));
    const double y = bsm_beta_draw(&rng, a, b);
    add_step(&beta, &rng, y < 1e-290 ? 0 : pbeta(fmin(y, 1 - 1e-14), a, b, 1, 0),
             y > 1 - 1e-14 ? 1 : pbeta(fmax(y, 1e-290), a, b, 1, 0));
  }
  expect_uniform(&gamma);
  expect_uniform(&beta);
}

static const double counts[][2] = {{1, 0.3},        {7, 0.9},     {19, 0.5},   {20, 0.5},
                                   {60, 0.2},       {1000, 0.97}, {1e9, 4e-9}, {1e9, 0.9},
                                   {1e15, 1.1e-14}, {1e15, 0.4}};

START_TEST(poisson_and_binomial)
{
  const double n = counts[_i][0];
  const double p = counts[_i][1];
  bsm_rng rng = stream(_i);
  tally poisson = {0};
  tally binomial = {0};
  for (int i = 0; i < DRAWS; i++) {
    const double j = bsm_poisson_draw(&rng, n * p);
    add_step(&poisson, &rng, ppois(j - 1, n * p, 1, 0), ppois(j, n * p, 1, 0));
    const double k = bsm_binomial_draw(&rng, n, p);
    add_step(&binomial, &rng, pbinom(k - 1, n, p, 1, 0), pbinom(k, n, p, 1, 0));
  }
  expect_uniform(&poisson);
  expect_uniform(&binomial);
}

enum { NORMAL, GAMMA, BETA, GIG, VON_MISES };

/* The draws are checked against the midpoint rule, from `from` to `to` in x, or in log x for the
 * positive ones. That range is the same as theirs where it is left out. */
typedef struct {
  int kind;
  double a, b, c, lo, hi, from, to;
} density;

static const density densities[] = {{NORMAL, 1, 2, 0, -INFINITY, INFINITY, -15, 17},
                                    {NORMAL, 0, 1, 0, -0.5, INFINITY, -0.5, 8},
                                    {NORMAL, 0, 1, 0, -INFINITY, -0.3, -8, -0.3},
                                    {NORMAL, 0, 1, 0, 0.8, INFINITY, 0.8, 8},
                                    {NORMAL, 0, 1, 0, -1.2, 0.7, 0, 0},
                                    {NORMAL, 0, 1, 0, -1.41, 1.41, 0, 0},
                                    {NORMAL, 0, 1, 0, 0.8, 1.9, 0, 0},
                                    {NORMAL, 0, 1, 0, 40, 40.02, 0, 0},
                                    {NORMAL, 0, 1, 0, -INFINITY, -40, -41, -40},
                                    {NORMAL, 3, INFINITY, 0, -2, 9, 0, 0},
                                    {NORMAL, 1e9, 1e4, 0, 0, 1, 0, 0},
                                    {GAMMA, 2, 1, 0, 800, INFINITY, 800, 840},
                                    {GAMMA, 3, 2, 0, 1, 2, 0, 0},
                                    {GAMMA, 500, 1, 0, 0, 3, 2.7, 3},
                                    {GAMMA, 0.001, 1, 0, 1e-200, INFINITY, 1e-200, 40},
                                    {GAMMA, 0, 1, 0, 1e-9, INFINITY, 1e-9, 40},
                                    {GAMMA, -4, 0, 0, 2, INFINITY, 2, 1e4},
                                    {GAMMA, 0, 0, 0, 2, 9, 0, 0},
                                    {GAMMA, 7, 0, 0, 0, 9, 0.1, 9},
                                    {GAMMA, 0.5, -2, 0, 0, 2, 1e-16, 2},
                                    {GAMMA, 1, -3, 0, 1, 2, 0, 0},
                                    {GAMMA, 1, 3, 0, 5, INFINITY, 5, 20},
                                    {GAMMA, -6, -3, 0, 0.5, 5, 0, 0},
                                    {GAMMA, 1e9, 1e9, 0, 1.001, INFINITY, 1.001, 1.00103},
                                    {BETA, 10, 4, 0, 0, 0.4, 0.01, 0.4},
                                    {BETA, 3000, 2000, 0, 0.9, 1, 0.9, 0.903},
                                    {BETA, 0.01, 0.02, 0, 1e-9, 0.99, 0, 0},
                                    {BETA, -1, -2, 0, 0.1, 0.8, 0, 0},
                                    {BETA, 0, 3, 0, 0.01, 1, 0.01, 0.9999},
                                    {BETA, 2, -2, 0, 0, 0.9, 1e-5, 0.9},
                                    {GIG, 0.5, 1, 1, 0, INFINITY, 0.01, 50},
                                    {GIG, 0, 1e-8, 1e-8, 0, INFINITY, 1e-10, 1e10},
                                    {GIG, -6000, 0.5, 3000, 0, INFINITY, 0.4, 0.6},
                                    {GIG, 6000, 3000, 1e-9, 0, INFINITY, 1.7, 2.3},
                                    {GIG, -0.5, 1e6, 1e6, 0, INFINITY, 0.99, 1.01},
                                    {GIG, -3, 0, 2, 0, INFINITY, 0.03, 1e4},
                                    {GIG, -3, 1e-200, 2, 0, INFINITY, 0.03, 1e4},
                                    {GIG, -30, 2, 5, 4, 5, 0, 0},
                                    {GIG, -2, 0, 5, 0, 0.1, 0.05, 0.1},
                                    {GIG, -2, 0, -1, 0.5, INFINITY, 0.5, 1e6},
                                    {VON_MISES, 0, 0, 0, -M_PI, M_PI, 0, 0},
                                    {VON_MISES, 3, 1.5, 0, -M_PI, M_PI, 0, 0},
                                    {VON_MISES, 0, 1e18, 0, -M_PI, M_PI, -1e-8, 1e-8}};

static double draw(bsm_rng *rng, const density *d)
{
  switch (d->kind) {
  case NORMAL: return bsm_normal_draw_between(rng, d->a, d->b, d->lo, d->hi);
  case GAMMA: return bsm_gamma_draw_between(rng, d->a, d->b, d->lo, d->hi);
  case BETA: return bsm_beta_draw_between(rng, d->a, d->b, d->lo, d->hi);
  case GIG: return bsm_gig_draw_between(rng, d->a, d->b, d->c, d->lo, d->hi);
  default: return bsm_von_mises_draw(rng, d->a, d->b);
  }
}

static double coordinate(const density *d, double x)
{
  return d->kind == NORMAL || d->kind == VON_MISES ? x : log(x);
}

static double log_density(const density *d, double t)
{
  switch (d->kind) {
  case NORMAL: return -pow((t - d->a) / d->b, 2) / 2;
  case BETA: return d->a * t + (d->b - 1) * log(-expm1(t));
  case VON_MISES: return -2 * d->b * pow(sin((t - d->a) / 2), 2);
  default: return d->a * t - d->b * exp(t) - d->c * exp(-t);
  }
}

START_TEST(draws_follow_their_density)
{
  enum { STEPS = 20000 };
  const density *d = &densities[_i];
  const double from = coordinate(d, d->from < d->to ? d->from : d->lo);
  const double step = (coordinate(d, d->from < d->to ? d->to : d->hi) - from) / STEPS;
  double *below = calloc(STEPS + 1, sizeof *below);
  double top = -INFINITY;
  for (int i = 0; i < STEPS; i++)
    top = fmax(top, log_density(d, from + (i + 0.5) * step));
  for (int i = 0; i < STEPS; i++)
    below[i + 1] = below[i] + exp(log_density(d, from + (i + 0.5) * step) - top);
  bsm_rng rng = stream(_i);
  tally t = {0};
  for (int i = 0; i < DRAWS; i++) {
    const double x = draw(&rng, d);
    const double cell = (coordinate(d, x) - from) / step;
    EXPECT(x >= d->lo && x <= d->hi && cell >= 0 && cell < STEPS, "%g is out of range", x);
    add_step(&t, &rng, below[(int)cell] / below[STEPS], below[(int)cell + 1] / below[STEPS]);
  }
  expect_uniform(&t);
  free(below);
}

START_TEST(edges_and_improper_cases)
{
  bsm_rng rng = stream(0);
  EXPECT_WITHIN(bsm_poisson_draw(&rng, 0), 0, 0);
  EXPECT_WITHIN(bsm_binomial_draw(&rng, 0, 0.5), 0, 0);
  EXPECT_WITHIN(bsm_binomial_draw(&rng, 1e12, 1), 1e12, 0);
  EXPECT_WITHIN(bsm_normal_draw_between(&rng, 0, 1, 3, 3), 3, 0);
  EXPECT_WITHIN(bsm_normal_draw_between(&rng, 0, 1e-200, 3, 4), 3, 0);
  const double faults[] = {bsm_poisson_draw(&rng, -1),
                           bsm_binomial_draw(&rng, 2.5, 0.5),
                           bsm_gamma_draw(&rng, 0, 1),
                           bsm_gamma_draw(&rng, 1, 0),
                           bsm_beta_draw(&rng, 1, NAN),
                           bsm_von_mises_draw(&rng, 0, -1),
                           bsm_normal_draw_between(&rng, 0, INFINITY, 0, INFINITY),
                           bsm_normal_draw_between(&rng, 0, 1, 2, 1),
                           bsm_normal_draw_between(&rng, 0, 0, 1, 2),
                           bsm_gamma_draw_between(&rng, 0, 1, 0, 1),
                           bsm_gamma_draw_between(&rng, 1, 0, 1, INFINITY),
                           bsm_gamma_draw_between(&rng, 1, -1, 1, INFINITY),
                           bsm_beta_draw_between(&rng, 1, 0, 0.5, 1),
                           bsm_gig_draw(&rng, 1, 0, 1),
                           bsm_gig_draw(&rng, -1, 1, 0)};
  for (int i = 0; i < COUNT(faults); i++)
    EXPECT(isnan(faults[i]), "case %d gives %g", i, faults[i]);
}

/* Whatever the parameters, a draw ends, and is within its range unless it is NaN. */
START_TEST(wild_parameters)
{
  static const double values[] = {-INFINITY, -1e300, -1e12, -3,   -1e-300, 0,        1e-310, 1e-20,
                                  0.5,       1,      7,     1e20, 1e300,   INFINITY, NAN};
  bsm_rng rng = stream(0);
  for (int i = 0; i < 100000; i++) {
    double v[5];
    for (int k = 0; k < COUNT(v); k++)
      v[k] = values[bsm_rng_below(&rng, COUNT(values))];
    const double x = draw(&rng, &(density){i % 4, v[0], v[1], v[2], v[3], v[4], 0, 0});
    EXPECT(!(x < v[3] || x > v[4]), "%g is outside [%g, %g]", x, v[3], v[4]);
    EXPECT(!(bsm_poisson_draw(&rng, v[0]) < 0 || bsm_binomial_draw(&rng, v[0], v[1]) > v[0] ||
             fabs(bsm_von_mises_draw(&rng, v[0], v[1])) > M_PI),
           "at %g and %g", v[0], v[1]);
  }
}

START_TEST(vectors)
{
  static const double alpha[] = {0.5, 2, 3.5};
  static const double tiny[] = {0.001, 0.002, 0.005};
  static const double l[] = {2, 0, 0, 1, 1, 0, -2, 1, 2};
  bsm_rng rng = stream(0);
  tally t[4] = {0};
  double high = 0;
  double x[3];
  for (int i = 0; i < DRAWS; i++) {
    bsm_dirichlet_draw(&rng, x, 3, alpha);
    add(&t[0], pbeta(x[i % 3], alpha[i % 3], 6 - alpha[i % 3], 1, 0));
    bsm_dirichlet_draw(&rng, x, 3, tiny);
    high += x[2] / DRAWS;
    bsm_multinomial_draw(&rng, x, 3, 50, alpha);
    EXPECT_WITHIN(x[0] + x[1] + x[2], 50, 0);
    add_step(&t[1], &rng, pbinom(x[i % 3] - 1, 50, alpha[i % 3] / 6, 1, 0),
             pbinom(x[i % 3], 50, alpha[i % 3] / 6, 1, 0));
    bsm_mv_normal_draw(&rng, x, 3, alpha, l);
    add(&t[2], pnorm(x[0] + x[1] + x[2], 6, 3, 1, 0));
    bsm_mv_student_t_draw(&rng, x, 3, 2.5, alpha, l);
    add(&t[3], pt((x[0] + x[1] + x[2] - 6) / 3, 2.5, 1, 0));
  }
  for (int k = 0; k < COUNT(t); k++)
    expect_uniform(&t[k]);
  EXPECT_WITHIN(high, 0.625, 0.01);
}

static double quadratic(const double *matrix, const double *u)
{
  double image[3];
  bsm_matrix_times(3, 3, matrix, u, image);
  return bsm_dot(3, u, image);
}

START_TEST(matrices)
{
  static const double m[] = {2, 1, 0, 1, 2, 1, 0, 1, 2};
  static const double inverse[] = {0.75, -0.5, 0.25, -0.5, 1, -0.5, 0.25, -0.5, 0.75};
  bsm_rng rng = stream(0);
  tally t[3] = {0};
  double w[9];
  double u[3];
  for (int i = 0; i < DRAWS; i++) {
    bsm_rng_fill_normals(&rng, u, 3);
    bsm_wishart_draw(&rng, w, 3, 4.5, m);
    add(&t[0], pchisq(quadratic(w, u) / quadratic(inverse, u), 4.5, 1, 0));
    EXPECT_WITHIN(w[1], w[3], 0);
    bsm_inverse_wishart_draw(&rng, w, 3, 4.5, m);
    add(&t[1], pchisq(quadratic(m, u) / quadratic(w, u), 2.5, 1, 0));
    bsm_lkj_draw(&rng, w, 3, 0.7);
    add(&t[2], pbeta((w[(int[]){1, 2, 7}[i % 3]] + 1) / 2, 1.2, 1.2, 1, 0));
    EXPECT_WITHIN(w[4], 1, 0);
  }
  for (int k = 0; k < COUNT(t); k++)
    expect_uniform(&t[k]);
  bsm_wishart_draw(&rng, w, 3, 2, m);
  EXPECT_WITHIN(w[0], NAN, 0);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("draws");
  tcase_add_test(tests, streams_are_keyed_and_can_be_copied);
  tcase_add_test(tests, bulk_draws_of_every_length);
  tcase_add_test(tests, normals_are_right_to_rounding);
  tcase_add_loop_test(tests, gamma_and_beta, 0, COUNT(shapes) * COUNT(shapes));
  tcase_add_loop_test(tests, poisson_and_binomial, 0, COUNT(counts));
  tcase_add_loop_test(tests, draws_follow_their_density, 0, COUNT(densities));
  tcase_add_test(tests, edges_and_improper_cases);
  tcase_add_test(tests, wild_parameters);
  tcase_add_test(tests, vectors);
  tcase_add_test(tests, matrices);
  return suite_of("draws", tests);
}
