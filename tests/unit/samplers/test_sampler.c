/* Holds the sampler to densities whose moments are known in closed form. */
#include "../suite.h"
#include "samplers/sampler.h"
#include "toy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHAINS = 4, BATCHES = 10, BATCH_LENGTH = 500 };

/* ---- Densities ---- */

/* An autoregression with correlation 0.9, whose element j has mean 3 sd and sd 10^(4 (j % 5 - 2)).
 */
static double sd_of(bsm_int j)
{
  return pow(10, 4 * (double)(j % 5 - 2));
}

static double correlated(bsm_int size, const double *x, double *gradient)
{
  double log_density = 0, before = 0;
  for (bsm_int j = 0; j < size; j++) {
    const double z = x[j] / sd_of(j) - 3, variance = j ? 0.19 : 1, residual = z - 0.9 * before;
    log_density -= residual * residual / (2 * variance);
    gradient[j] = -residual / variance / sd_of(j);
    if (j > 0)
      gradient[j - 1] += 0.9 * residual / variance / sd_of(j - 1);
    before = z;
  }
  return log_density;
}

/* Logarithms of standard exponentials. */
static double skewed(bsm_int size, const double *x, double *gradient)
{
  double log_density = 0;
  for (bsm_int j = 0; j < size; j++) {
    log_density += x[j] - exp(x[j]);
    gradient[j] = 1 - exp(x[j]);
  }
  return log_density;
}

/* A quarter of the mass has sd 0.1 about 5, and the rest has sd 0.5 about -5. */
static double two_modes(bsm_int size, const double *x, double *gradient)
{
  double narrow = log(0.25), wide = log(0.75);
  for (bsm_int j = 0; j < size; j++) {
    narrow -= log(0.1) + pow((x[j] - 5) / 0.1, 2) / 2;
    wide -= log(0.5) + pow((x[j] + 5) / 0.5, 2) / 2;
  }
  for (bsm_int j = 0; j < size; j++)
    gradient[j] = narrow > wide ? (5 - x[j]) / 0.01 : (-5 - x[j]) / 0.25;
  return fmax(narrow, wide);
}

/* The first is a standard normal, and the rest are normal with that as a quarter of their log sd.
 */
static double funnel(bsm_int size, const double *x, double *gradient)
{
  const double precision = exp(-x[0] / 2);
  double log_density = -x[0] * x[0] / 2;
  gradient[0] = -x[0];
  for (bsm_int j = 1; j < size; j++) {
    log_density -= x[0] / 4 + precision * x[j] * x[j] / 2;
    gradient[0] += (precision * x[j] * x[j] - 1) / 4;
    gradient[j] = -precision * x[j];
  }
  return log_density;
}

/* Most of the mass is standard normal, but 1 in 500 lies on a thin arm, out to 8 along the first
 * axis, which warm-up will hardly see. */
static double with_arm(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  const double body = 0.998 * exp(-(x[0] * x[0] + x[1] * x[1]) / 2);
  const double arm = 0.002 / 0.4 * exp(-(pow((x[0] - 4) / 2, 2) + pow(x[1] / 0.2, 2)) / 2);
  gradient[0] = -(body * x[0] + arm * (x[0] - 4) / 4) / (body + arm);
  gradient[1] = -(body * x[1] + arm * x[1] / 0.04) / (body + arm);
  return log(body + arm);
}

static double half_normal(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  gradient[0] = -x[0];
  return x[0] > 0 ? -x[0] * x[0] / 2 : -INFINITY;
}

static double cauchy(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  gradient[0] = -2 * x[0] / (1 + x[0] * x[0]);
  return -log1p(x[0] * x[0]);
}

static double endless_ridge(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  gradient[0] = gradient[1] = 1 - x[0] - x[1];
  return -gradient[0] * gradient[0] / 2;
}

static double endless_plateau(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  gradient[0] = 1 / (1 + exp(x[0]));
  return x[0] > 0 ? -log1p(exp(-x[0])) : x[0] - log1p(exp(x[0]));
}

/* Flat in the logarithm of a scale, until the scale underflows. */
static double vanishing_scale(bsm_int size, const double *x, double *gradient)
{
  (void)size;
  const double scale = exp(x[0]);
  gradient[0] = -scale;
  return scale > 0 ? -scale : NAN;
}

static double impossible(bsm_int size, const double *x, double *gradient)
{
  return skewed(size, x, gradient) - INFINITY;
}

/* ---- Running ---- */

typedef struct {
  bsm_int count, limit;
  volatile sig_atomic_t interrupt;
} Calls;

/* A toy's density has no argument to carry them. */
static Calls *toy_calls(void)
{
  static Calls calls;
  return &calls;
}

typedef struct {
  bsm_instance *instance;
  bsm_sampler *sampler;
  bsm_error error;
  int batch_length;
} Run;

static bsm_verdict start(Run *run, toy description, bsm_method method, bsm_pool *pool)
{
  const bsm_sampler_settings settings = {
      .method = method, .chains = CHAINS, .seed = 7, .warmup = -1, .ess = 4000, .pool = pool};
  *run = (Run){.instance = toy_load(description), .batch_length = BATCH_LENGTH};
  run->sampler = bsm_sampler_create(run->instance, &settings, &run->error);
  ck_assert_msg(run->sampler != NULL, "%s", run->error.text);
  return bsm_sampler_warm_up(run->sampler, &run->error);
}

static void finish(Run *run)
{
  bsm_sampler_destroy(run->sampler);
  bsm_instance_free(run->instance);
}

static const double *next(const Run *run, int chain)
{
  bsm_sampler_advance(run->sampler, chain);
  return bsm_state_values(run->instance, bsm_sampler_state(run->sampler, chain), 0);
}

static bsm_verdict review(Run *run)
{
  const bsm_progress progress = {.draws = BATCH_LENGTH, .ess = 4000, .rhat = 1, .last = true};
  return bsm_sampler_review(run->sampler, &progress, &run->error);
}

/* To five standard errors by batch means, which must also be no more than `precision`. */
static void expect(const Run *run, double (*statistic)(const double *x), double right,
                   double precision)
{
  double sum = 0, squares = 0;
  for (int batch = 0; batch < CHAINS * BATCHES; batch++) {
    double mean = 0;
    for (int k = 0; k < run->batch_length; k++)
      mean += statistic(next(run, batch % CHAINS)) / run->batch_length;
    sum += mean;
    squares += mean * mean;
  }
  const double count = CHAINS * BATCHES, mean = sum / count;
  const double error = sqrt((squares / count - mean * mean) / (count - 1));
  ck_assert_double_le(error, precision);
  ck_assert_double_eq_tol(mean, right, 5 * error);
}

static double first(const double *x)
{
  return x[0];
}

static double first_is_positive(const double *x)
{
  return x[0] > 0;
}

static double first_is_far_out(const double *x)
{
  return x[0] < -4;
}

static double first_is_on_arm(const double *x)
{
  return x[0] > 4;
}

static double second_squared(const double *x)
{
  return x[1] * x[1];
}

static double smallest_times_largest(const double *x)
{
  return (x[0] / sd_of(0) - 3) * (x[4] / sd_of(4) - 3);
}

static double largest_squared(const double *x)
{
  return pow(x[4] / sd_of(4) - 3, 2);
}

/* ---- Tests, most of them for each method ---- */

START_TEST(assumes_no_scale)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){5, correlated, 1}, _i, NULL), BSM_GO_ON);
  expect(&run, smallest_times_largest, pow(0.9, 4), 0.03);
  expect(&run, largest_squared, 1, 0.03);
  ck_assert_int_eq(review(&run), BSM_GO_ON);
  finish(&run);
}
END_TEST

START_TEST(follows_a_long_tail)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){3, skewed, 1}, _i, NULL), BSM_GO_ON);
  expect(&run, first, -0.5772156649, 0.03);
  expect(&run, first_is_far_out, -expm1(-exp(-4)), 0.003);
  finish(&run);
}
END_TEST

START_TEST(weighs_distant_modes)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){2, two_modes, 6}, _i, NULL), BSM_GO_ON);
  expect(&run, first_is_positive, 0.25, 0.01);
  finish(&run);
}
END_TEST

START_TEST(stays_within_a_wall)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){1, half_normal, 1}, _i, NULL), BSM_GO_ON);
  expect(&run, first, sqrt(2 / M_PI), 0.02);
  ck_assert_int_eq(review(&run), BSM_GO_ON);
  finish(&run);
}
END_TEST

START_TEST(draws_the_same_on_threads_and_after_loading)
{
  Run alone, shared;
  bsm_pool *pool = bsm_pool_new(3);
  start(&alone, (toy){4, skewed, 1}, _i, NULL);
  start(&shared, (toy){4, skewed, 1}, _i, pool);
  for (int k = 0; k < 50; k++)
    ck_assert_double_eq(next(&alone, 2)[0], next(&shared, 2)[0]);

  void *bytes = malloc(bsm_sampler_chain_size(alone.sampler));
  for (int k = 0; k < 37; k++)
    next(&alone, 1);
  bsm_sampler_save_chain(alone.sampler, 1, bytes);
  bsm_sampler_load_chain(shared.sampler, 1, bytes);
  for (int k = 0; k < 100; k++)
    ck_assert_double_eq(next(&alone, 1)[3], next(&shared, 1)[3]);
  free(bytes);
  finish(&alone);
  finish(&shared);
  bsm_pool_free(pool);
}
END_TEST

static double interrupting(bsm_int size, const double *x, double *gradient)
{
  if (++toy_calls()->count == toy_calls()->limit)
    toy_calls()->interrupt = 1;
  return skewed(size, x, gradient);
}

START_TEST(stops_warming_up_at_an_interrupt)
{
  static const bsm_int sizes[] = {10, 100};
  const bsm_sampler_settings settings = {
      .chains = CHAINS, .seed = 7, .warmup = -1, .ess = 4000, .interrupt = &toy_calls()->interrupt};
  for (bsm_int limit = 1; limit < 1000; limit *= 3) {
    *toy_calls() = (Calls){.limit = limit};
    Run run = {.instance = toy_load((toy){sizes[_i], interrupting, 1})};
    run.sampler = bsm_sampler_create(run.instance, &settings, &run.error);
    ck_assert_int_eq(bsm_sampler_warm_up(run.sampler, &run.error), BSM_GO_ON);
    ck_assert_int_eq(toy_calls()->count, limit);
    finish(&run);
  }
}
END_TEST

/* A flat prior is checked by a few draws, which wait for a point that has density. */
START_TEST(ends_warm_up_at_a_late_interrupt)
{
  static const bsm_method methods[] = {BSM_METHOD_AUTO, BSM_METHOD_QUADRATURE,
                                       BSM_METHOD_REJECTION};
  const bsm_sampler_settings settings = {
      methods[_i], CHAINS, 7, -1, .ess = 100, .interrupt = &toy_calls()->interrupt};
  bsm_int total = 0;
  for (bsm_int before_end = 0; before_end < 200; before_end += 5) {
    *toy_calls() = (Calls){.limit = total - before_end};
    Run run = {.instance = toy_load((toy){1, interrupting, 0})};
    run.sampler = bsm_sampler_create(run.instance, &settings, &run.error);
    ck_assert_int_eq(bsm_sampler_warm_up(run.sampler, &run.error), BSM_GO_ON);
    ck_assert_int_eq(toy_calls()->interrupt, total > 0);
    total = total ? total : toy_calls()->count;
    finish(&run);
  }
}
END_TEST

START_TEST(takes_many_coordinates_by_trajectories)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){100, skewed, 1}, BSM_METHOD_AUTO, NULL), BSM_GO_ON);
  ck_assert_str_eq(bsm_sampler_describe(run.sampler).method, "hmc");
  expect(&run, first, -0.5772156649, 0.03);
  expect(&run, first_is_far_out, -expm1(-exp(-4)), 0.003);
  finish(&run);
}
END_TEST

START_TEST(proposes_across_a_funnel)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){12, funnel, 1}, BSM_METHOD_AUTO, NULL), BSM_GO_ON);
  ck_assert_str_eq(bsm_sampler_describe(run.sampler).method, "independence");
  expect(&run, first, 0, 0.02);
  expect(&run, second_squared, exp(0.125), 0.04);
  finish(&run);
}
END_TEST

START_TEST(gives_a_rare_region_its_mass)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){2, with_arm, 1}, BSM_METHOD_AUTO, NULL), BSM_GO_ON);
  run.batch_length = 50000;
  expect(&run, first_is_on_arm, 0.001 + 0.998 * erfc(4 / M_SQRT2) / 2, 0.0001);
  finish(&run);
}
END_TEST

START_TEST(accepts_a_posterior_with_no_mean)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){1, cauchy, 0}, BSM_METHOD_AUTO, NULL), BSM_GO_ON);
  expect(&run, first_is_far_out, 0.5 - atan(4) / M_PI, 0.005);
  ck_assert_int_eq(review(&run), BSM_GO_ON);
  finish(&run);
}
END_TEST

START_TEST(distrusts_infinite_mass)
{
  const toy toys[] = {{2, endless_ridge, 0}, {1, endless_plateau, 0}, {1, vanishing_scale, 0}};
  Run run;
  ck_assert_int_eq(start(&run, toys[_i], BSM_METHOD_AUTO, NULL), BSM_GO_ON);
  ck_assert_int_eq(review(&run), BSM_UNTRUSTED);
  ck_assert_ptr_nonnull(strstr(run.error.text, "improper: the data leave x free"));
  finish(&run);
}
END_TEST

START_TEST(says_what_is_impossible)
{
  Run run;
  ck_assert_int_eq(start(&run, (toy){2, impossible, 1}, _i, NULL), BSM_FAILED);
  ck_assert_ptr_nonnull(strstr(run.error.text, "x is impossible"));
  finish(&run);
}
END_TEST

START_TEST(tries_each_candidate_before_giving_up)
{
  const bsm_progress stuck = {1000000, 4, 3, "x[2]", false};
  Run run;
  start(&run, (toy){2, skewed, 1}, BSM_METHOD_AUTO, NULL);
  const char *const methods[] = {"independence", "hmc", "nuts", "gibbs"};
  for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
    ck_assert_int_eq(bsm_sampler_review(run.sampler, &stuck, &run.error), BSM_START_AGAIN);
    ck_assert_int_eq(bsm_sampler_warm_up(run.sampler, &run.error), BSM_GO_ON);
    ck_assert_str_eq(bsm_sampler_describe(run.sampler).method, methods[k]);
  }
  ck_assert_int_eq(bsm_sampler_review(run.sampler, &stuck, &run.error), BSM_UNTRUSTED);
  ck_assert_ptr_nonnull(strstr(run.error.text, "x[2]"));
  finish(&run);
}
END_TEST

Suite *test_suite(void)
{
  enum { METHODS = BSM_METHOD_NUTS + 1 };
  Suite *suite = suite_create("sampler");
  TCase *tests = tcase_create("sampler");
  tcase_set_timeout(tests, 120);
  tcase_add_loop_test(tests, assumes_no_scale, 0, METHODS);
  tcase_add_loop_test(tests, follows_a_long_tail, 0, METHODS);
  tcase_add_loop_test(tests, weighs_distant_modes, 0, METHODS);
  tcase_add_loop_test(tests, stays_within_a_wall, 0, METHODS);
  tcase_add_loop_test(tests, draws_the_same_on_threads_and_after_loading, 0, METHODS);
  tcase_add_loop_test(tests, ends_warm_up_at_a_late_interrupt, 0, 3);
  tcase_add_loop_test(tests, stops_warming_up_at_an_interrupt, 0, 2);
  tcase_add_test(tests, takes_many_coordinates_by_trajectories);
  tcase_add_test(tests, proposes_across_a_funnel);
  tcase_add_test(tests, gives_a_rare_region_its_mass);
  tcase_add_test(tests, accepts_a_posterior_with_no_mean);
  tcase_add_loop_test(tests, distrusts_infinite_mass, 0, 3);
  tcase_add_loop_test(tests, says_what_is_impossible, 0, METHODS);
  tcase_add_test(tests, tries_each_candidate_before_giving_up);
  suite_add_tcase(suite, tests);
  return suite;
}
