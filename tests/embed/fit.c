/* The embedding interface, through a shared model of groups.bsm, whose posterior is conjugate. */
#include "bsm_fit.h"
#include "suite.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 500, DRAWS = 4 * LENGTH, THREADS = 4 };

#define succeeds(fit, call) ck_assert_msg((call) == BSM_FIT_OK, "%s", bsm_fit_message(fit))
#define fails(fit, call, status, words)                                                            \
  do {                                                                                             \
    ck_assert_int_eq(call, status);                                                                \
    ck_assert_msg(strstr(bsm_fit_message(fit), words), "%s", bsm_fit_message(fit));                \
  } while (0)

static void set_y(bsm_fit *fit, double a, double b, double c)
{
  succeeds(fit, bsm_fit_set_array(fit, "y", (double[]){a, b, c}, 1, (int64_t[]){3}));
}

static bsm_fit *new_fit(void)
{
  bsm_fit *fit = bsm_fit_new();
  ck_assert_ptr_nonnull(fit);
  succeeds(fit, bsm_fit_set_json(fit, "group", "[\"b\", \"a\", \"b\"]"));
  set_y(fit, 1, 4, 2);
  succeeds(fit, bsm_fit_set_option(fit, "seed", "1"));
  succeeds(fit, bsm_fit_set_option(fit, "draws", "500"));
  return fit;
}

static double mean_of(bsm_fit *fit, const char *name)
{
  bsm_fit_figures figures;
  succeeds(fit, bsm_fit_summary(fit, bsm_fit_find_column(fit, name), &figures));
  return figures.mean;
}

static double log_normal(double z)
{
  return -z * z / 2 - log(2 * M_PI) / 2;
}

START_TEST(density_and_gradient)
{
  bsm_fit *fit = new_fit();
  int64_t dimension;
  succeeds(fit, bsm_fit_dimension(fit, &dimension));
  ck_assert_int_eq(dimension, 3);
  ck_assert_str_eq(bsm_fit_coordinate_name(fit, 1), "mu[b]");
  ck_assert_str_eq(bsm_fit_coordinate_name(fit, 2), "rate");
  ck_assert_ptr_null(bsm_fit_coordinate_name(fit, 3));

  const double a = 0.5, b = -1, u = 0.25, point[] = {a, b, u};
  double found, gradient[3], rate;
  succeeds(fit, bsm_fit_log_density(fit, point, &found, gradient));
  const double normals =
      log_normal(a) + log_normal(b) + log_normal(4 - a) + log_normal(1 - b) + log_normal(2 - b);
  ck_assert_double_eq_tol(found, normals + 5 * u - 2 * exp(u) - log(6), 1e-12);
  ck_assert_double_eq_tol(gradient[0], 4 - 2 * a, 1e-12);
  ck_assert_double_eq_tol(gradient[1], 3 - 3 * b, 1e-12);
  ck_assert_double_eq_tol(gradient[2], 5 - 2 * exp(u), 1e-12);
  succeeds(fit, bsm_fit_constrain(fit, (double[]){0, 0, 2}, "rate", &rate, 1));
  ck_assert_double_eq_tol(rate, exp(2), 1e-12);
  fails(fit, bsm_fit_constrain(fit, point, "mu", &rate, 1), BSM_FIT_MISUSE, "has 2 values");

  set_y(fit, 1, 10, 2);
  succeeds(fit, bsm_fit_set_option(fit, "fix", "rate=1"));
  succeeds(fit, bsm_fit_dimension(fit, &dimension));
  ck_assert_int_eq(dimension, 2);
  succeeds(fit, bsm_fit_log_density(fit, point, &found, gradient));
  ck_assert_double_eq_tol(gradient[0], 10 - 2 * a, 1e-12);
  bsm_fit_free(fit);
}

START_TEST(draws_follow_the_data)
{
  bsm_fit *fit = new_fit();
  succeeds(fit, bsm_fit_sample(fit));
  ck_assert_int_eq(bsm_fit_columns(fit), 3);
  ck_assert_int_eq(bsm_fit_chains(fit) * bsm_fit_length(fit), DRAWS);
  double draws[DRAWS], sum = 0;
  succeeds(fit, bsm_fit_draws(fit, bsm_fit_find_column(fit, "mu[a]"), draws));
  for (int k = 0; k < DRAWS; k++)
    sum += draws[k];
  ck_assert_double_eq_tol(sum / DRAWS, 2, 5 * sqrt(0.5 / DRAWS));
  ck_assert_double_eq_tol(mean_of(fit, "rate"), 2.5, 1e-9);

  set_y(fit, NAN, 4, 2);
  succeeds(fit, bsm_fit_set_array(fit, "offset", (double[]){0, 6, 0, 0}, 2, (int64_t[]){2, 2}));
  succeeds(fit, bsm_fit_set_array(fit, "count", &(double){8}, 0, NULL));
  succeeds(fit, bsm_fit_sample(fit));
  ck_assert_double_eq_tol(mean_of(fit, "mu[b]"), 4, 0.15);
  ck_assert_double_eq_tol(mean_of(fit, "y[1]"), 4, 0.25);
  ck_assert_double_eq_tol(mean_of(fit, "rate"), 5, 0.25);
  bsm_fit_free(fit);
}

START_TEST(faults_are_returned_in_silence)
{
  FILE *heard = tmpfile();
  ck_assert_ptr_nonnull(heard);
  const int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  dup2(fileno(heard), STDOUT_FILENO);
  dup2(fileno(heard), STDERR_FILENO);

  bsm_fit *fit = new_fit();
  fails(fit, bsm_fit_draws(fit, 0, NULL), BSM_FIT_MISUSE, "no column 0");
  fails(fit, bsm_fit_set_option(fit, "chians", "2"), BSM_FIT_MISUSE, "--chains");
  fails(fit, bsm_fit_set_option(fit, "chains", "0"), BSM_FIT_MISUSE, "from 1");
  fails(fit, bsm_fit_set_option(fit, "chains", NULL), BSM_FIT_MISUSE, "needs a value");
  fails(fit, bsm_fit_set_option(fit, "max-time", "1"), BSM_FIT_MISUSE, "executable");
  fails(fit, bsm_fit_set_option(fit, "refits", "50"), BSM_FIT_MISUSE, "does not apply");
  fails(fit, bsm_fit_set_json(fit, "z", "1"), BSM_FIT_MISUSE, "no data named 'z'");
  fails(fit, bsm_fit_set_array(fit, "y", NULL, 1, (int64_t[]){-1}), BSM_FIT_MISUSE, "negative");
  succeeds(fit, bsm_fit_set_json(fit, "count", "-1"));
  fails(fit, bsm_fit_sample(fit), BSM_FIT_FAULT, "count");
  ck_assert_int_eq(bsm_fit_columns(fit), 0);

  succeeds(fit, bsm_fit_set_json(fit, "count", "1"));
  succeeds(fit, bsm_fit_set_json(fit, "group", "[\"a\", \"A\", \"b\"]"));
  succeeds(fit, bsm_fit_set_option(fit, "method", "metropolis"));
  succeeds(fit, bsm_fit_set_option(fit, "draws", "3"));
  fails(fit, bsm_fit_sample(fit), BSM_FIT_DOUBTFUL, "too few draws");
  ck_assert_int_eq(bsm_fit_length(fit), 3);
  succeeds(fit, bsm_fit_add_file(fit, "absent.csv"));
  fails(fit, bsm_fit_sample(fit), BSM_FIT_FAULT, "absent.csv");
  bsm_fit_free(fit);

  fflush(NULL);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  ck_assert_int_eq(lseek(fileno(heard), 0, SEEK_END), 0);
  fclose(heard);
}

START_TEST(a_stop_ends_one_run)
{
  bsm_fit *fit = new_fit();
  bsm_fit_stop(fit);
  fails(fit, bsm_fit_sample(fit), BSM_FIT_STOPPED, "interrupted");
  succeeds(fit, bsm_fit_sample(fit));
  bsm_fit_free(fit);
}

typedef struct {
  bsm_fit *fit;
  int status;
  double draws[DRAWS];
} Job;

static void *draw(void *argument)
{
  Job *job = argument;
  job->status = bsm_fit_set_option(job->fit, "method", "nuts");
  job->status |= bsm_fit_sample(job->fit);
  job->status |= bsm_fit_draws(job->fit, 0, job->draws);
  return NULL;
}

START_TEST(threads_do_not_meet)
{
  Job together[THREADS], alone;
  pthread_t threads[THREADS];
  for (int k = 0; k < THREADS; k++) {
    together[k].fit = new_fit();
    set_y(together[k].fit, 1, k, 2);
    ck_assert_int_eq(pthread_create(&threads[k], NULL, draw, &together[k]), 0);
  }
  for (int k = 0; k < THREADS; k++)
    pthread_join(threads[k], NULL);
  for (int k = 0; k < THREADS; k++) {
    alone.fit = together[k].fit;
    draw(&alone);
    ck_assert_int_eq(together[k].status | alone.status, BSM_FIT_OK);
    ck_assert_mem_eq(together[k].draws, alone.draws, sizeof alone.draws);
    ck_assert_double_eq_tol(mean_of(alone.fit, "mu[a]"), k / 2.0, 0.15);
    bsm_fit_free(alone.fit);
  }
}

Suite *test_suite(void)
{
  Suite *suite = suite_create("embedding");
  TCase *tests = tcase_create("fit");
  tcase_set_timeout(tests, 120);
  tcase_add_test(tests, density_and_gradient);
  tcase_add_test(tests, draws_follow_the_data);
  tcase_add_test(tests, faults_are_returned_in_silence);
  tcase_add_test(tests, a_stop_ends_one_run);
  tcase_add_test(tests, threads_do_not_meet);
  suite_add_tcase(suite, tests);
  return suite;
}
