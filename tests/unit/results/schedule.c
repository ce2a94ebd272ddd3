/* The rule for stopping, on made-up chains whose worth is known. */
#include "run/schedule.h"
#include "../suite.h"
#include "base/context.h"
#include "random/rng.h"

#include <math.h>

enum { CHAINS = 4 };

/* The last column has the autocorrelation, and its chains lie `apart`; the others are independent.
 */
typedef struct {
  bsm_int width;
  double correlation, apart;
  double goal, forecast;
  uint64_t seed;

  bsm_check check;
  bsm_int length, checks, full_checks;
} Trial;

static void draw_up_to(bsm_context *context, bsm_results *results, bsm_int length,
                       const Trial *trial, bsm_rng *rng, double *last)
{
  while (results->length < length) {
    const bsm_block *block = bsm_results_extend(context, results, length);
    for (bsm_int row = 0; row < CHAINS * block->length; row++) {
      const bsm_int chain = row / block->length;
      double *values = block->values[0] + row * trial->width;
      bsm_rng_fill_normals(rng, values, trial->width);
      last[chain] = trial->correlation * last[chain] + values[trial->width - 1];
      values[trial->width - 1] = last[chain] + trial->apart * (double)chain;
    }
    results->length += block->length;
  }
}

static void run_job(bsm_context *context, void *argument)
{
  Trial *trial = argument;
  bsm_series series = {"x", .width = trial->width, .kept = true,
                       .summaries = BSM_NEW(context, bsm_summary, trial->width)};
  bsm_results results = {CHAINS, &series, .series_count = 1};
  const bsm_columns columns = bsm_kept_columns(context, &results);
  bsm_schedule schedule = bsm_schedule_for_ess(&results, columns, trial->goal, trial->forecast, 1);
  bsm_rng rng;
  bsm_rng_start(&rng, trial->seed, 0);
  double last[CHAINS] = {0};
  do {
    draw_up_to(context, &results, schedule.next, trial, &rng, last);
    trial->check = bsm_check_due(context, &schedule, &results, columns, NULL);
    trial->checks++;
    trial->full_checks += trial->check.complete;
  } while (!trial->check.met && !trial->check.hopeless);
  trial->length = results.length;
}

static Trial run(Trial trial)
{
  bsm_context *context = bsm_context_new(NULL);
  ck_assert(bsm_context_try(context, run_job, &trial, &(bsm_error){""}));
  bsm_context_free(context);
  return trial;
}

START_TEST(a_run_ends_soon_after_its_goal)
{
  static const Trial kinds[] = {
      {2, .goal = 4000, .forecast = 1},
      {300, .goal = 4000, .forecast = 1},
      {3, 0.7, .goal = 4000, .forecast = 1},
      {100, 0.7, .goal = 4000, .forecast = 0.5},
  };
  enum { SEEDS = 10 };
  double ess = 0;
  double full_checks = 0;
  for (int seed = 0; seed < SEEDS; seed++) {
    Trial trial = kinds[_i];
    trial.seed = seed;
    trial = run(trial);
    ck_assert(trial.check.met && trial.check.complete);
    ck_assert(trial.check.worst.ess >= 4000 && trial.check.worst.rhat <= 1.01);
    ess += trial.check.worst.ess / SEEDS;
    full_checks += (double)trial.full_checks / SEEDS;
  }
  ck_assert_double_lt(ess, 5200);
  ck_assert_double_lt(full_checks, kinds[_i].width > 24 ? 1.5 : 3.5);
}
END_TEST

START_TEST(a_slow_run_is_given_its_time)
{
  const Trial trial = run((Trial){1, 0.997, .goal = 1000, .forecast = 1});
  ck_assert(trial.check.met);
  ck_assert_int_gt(CHAINS * trial.length, 400000);
}
END_TEST

START_TEST(chains_that_disagree_are_given_up)
{
  const Trial trial = run((Trial){30, 0, 0.5, .goal = 1e6, .forecast = 1});
  ck_assert(trial.check.hopeless && !trial.check.met);
  ck_assert_int_lt(CHAINS * trial.length, 1000000);
}
END_TEST

/* One chain spends its first 5 draws of 1,000 this far below the rest, too few for R-hat to see. */
static bool began_low(double fall, bool only_witnesses)
{
  enum { LENGTH = 1000, STRAYS = 5 };
  static bsm_step steps[CHAINS * LENGTH];
  bsm_rng rng;
  bsm_rng_start(&rng, 1, 0);
  for (int k = 0; k < CHAINS * LENGTH; k++)
    steps[k].log_density = -bsm_gamma_draw(&rng, 3, 1) - (k / STRAYS == LENGTH / STRAYS ? fall : 0);
  bsm_block block = {.length = LENGTH, .steps = steps};
  const bsm_results results = {CHAINS, .length = LENGTH, .blocks = &block, .block_count = 1};
  for (int k = 0; only_witnesses && k < CHAINS * LENGTH; k++)
    if (!bsm_is_witness(&results, k % LENGTH))
      steps[k].log_density = NAN;
  return bsm_began_low(&results);
}

START_TEST(a_false_start_is_noticed)
{
  ck_assert(began_low(40, _i));
  ck_assert(!began_low(0, _i));
  ck_assert(!began_low(NAN, _i));
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("schedule");
  tcase_set_timeout(tests, 200);
  tcase_add_loop_test(tests, a_run_ends_soon_after_its_goal, 0, 4);
  tcase_add_loop_test(tests, a_false_start_is_noticed, 0, 2);
  tcase_add_test(tests, a_slow_run_is_given_its_time);
  tcase_add_test(tests, chains_that_disagree_are_given_up);
  Suite *suite = suite_create("schedule");
  suite_add_tcase(suite, tests);
  return suite;
}
