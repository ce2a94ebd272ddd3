/* Summaries and diagnostics, held to a plain implementation on many kinds of draws. */
#include "../suite.h"
#include "reference.h"
#include "results/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
  NORMAL,
  CORRELATED,
  ANTITHETIC,
  REPEATS,
  FEW_REPEATS,
  COUNTS,
  RARE,
  COMMON,
  CAUCHY,
  EVERY_MAGNITUDE,
  OFFSET,
  TINY,
  HUGE,
  APART,
  UNEQUAL_SPREAD,
  KINDS,
} Kind;

static double normal(unsigned short *seed)
{
  return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

static double next_draw(Kind kind, int chain, double last, unsigned short *seed)
{
  const double z = normal(seed);
  const double u = erand48(seed);
  switch (kind) {
  case CORRELATED: return 0.9 * last + z;
  case ANTITHETIC: return -0.6 * last + z;
  case REPEATS: return u < 0.4 ? last : z;
  case FEW_REPEATS: return u < 0.005 ? last : z;
  case COUNTS: return floor(0.5 * last + 2 * z);
  case RARE: return u < 0.02;
  case COMMON: return u < 0.3;
  case CAUCHY: return pow(z / normal(seed), 3);
  case EVERY_MAGNITUDE: return pow(u, 1000);
  case OFFSET: return 1e9 + z / 4;
  case TINY: return 1e-300 * z;
  case HUGE: return 1e300 * z;
  case APART: return z + chain;
  case UNEQUAL_SPREAD: return z * (1 + 3 * chain);
  default: return z;
  }
}

static double *draws_of(Kind kind, int chains, int length)
{
  unsigned short seed[3] = {kind, chains, length};
  double *draws = calloc((size_t)chains * length, sizeof *draws);
  for (int i = 0; i < chains * length; i++)
    draws[i] = next_draw(kind, i / length, i % length ? draws[i - 1] : 0, seed);
  return draws;
}

static bsm_summary summarise(const double *draws, int chains, int length)
{
  const size_t count = (size_t)chains * length;
  const bsm_summariser summariser = {chains, length, calloc(count, sizeof(double))};
  double *copy = memcpy(calloc(count, sizeof *copy), draws, count * sizeof *copy);
  const size_t room = bsm_summary_room(summariser) * sizeof(double);
  double *scratch = memset(malloc(room), 0xff, room);
  bsm_summariser_prepare(summariser);
  const bsm_summary summary = bsm_summarise(summariser, copy, scratch);
  free(summariser.scores);
  free(copy);
  free(scratch);
  return summary;
}

#define ASSERT_NEAR(field, scale)                                                                  \
  ck_assert_msg(fabs(got.field - right.field) <= 1e-8 * (scale),                                   \
                "kind %d, %d by %d: " #field " is %.15g, not %.15g", kind, chains, length,         \
                got.field, right.field)

static void check_against_reference(Kind kind, int chains, int length)
{
  double *draws = draws_of(kind, chains, length);
  const bsm_summary got = summarise(draws, chains, length);
  const bsm_summary right = reference_summary(draws, chains, length);
  free(draws);
  ASSERT_NEAR(mean, right.sd + 1e-7 * fabs(right.mean));
  ASSERT_NEAR(sd, right.sd);
  ASSERT_NEAR(lower, 1e-6 * fabs(right.lower));
  ASSERT_NEAR(median, 1e-6 * fabs(right.median));
  ASSERT_NEAR(upper, 1e-6 * fabs(right.upper));
  ASSERT_NEAR(mcse, right.mcse);
  ASSERT_NEAR(ess_bulk, right.ess_bulk);
  ASSERT_NEAR(ess_tail, right.ess_tail);
  ASSERT_NEAR(ess_least, right.ess_least);
  ASSERT_NEAR(rhat, 1);
}

START_TEST(agrees_with_the_reference)
{
  check_against_reference(_i, 4, 500);
  check_against_reference(_i, 3, 257);
  check_against_reference(_i, 1, 1024);
}
END_TEST

START_TEST(agrees_on_short_chains)
{
  for (int length = 4; length < 40; length++)
    check_against_reference(CORRELATED, 2, length);
}
END_TEST

START_TEST(agrees_where_the_transform_takes_over)
{
  check_against_reference(APART, 3, 8400);
}
END_TEST

START_TEST(a_constant_has_no_diagnostics)
{
  const double draws[] = {0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1};
  const bsm_summary s = summarise(draws, 2, 4);
  ck_assert(s.mean == 0.1 && s.sd == 0 && s.lower == 0.1 && s.upper == 0.1 && s.mcse == 0);
  ck_assert(isnan(s.rhat) && isnan(s.ess_bulk) && isnan(s.ess_least));
}
END_TEST

START_TEST(chains_stuck_apart_have_an_infinite_rhat)
{
  double draws[200];
  for (int i = 0; i < 200; i++)
    draws[i] = i < 100 ? 0.1 : 0.7;
  const bsm_summary s = summarise(draws, 2, 100);
  ck_assert(isinf(s.rhat));
  ck_assert_double_lt(s.ess_least, 3);
}
END_TEST

START_TEST(a_nan_leaves_no_figures_and_an_infinity_leaves_the_ranks)
{
  double *draws = draws_of(NORMAL, 2, 200);
  draws[7] = 1e9;
  const bsm_summary finite = summarise(draws, 2, 200);
  draws[7] = INFINITY;
  const bsm_summary infinite = summarise(draws, 2, 200);
  ck_assert(infinite.mean == INFINITY && isnan(infinite.sd) && isnan(infinite.mcse));
  ck_assert(infinite.median == finite.median && infinite.rhat == finite.rhat);
  draws[7] = NAN;
  const bsm_summary none = summarise(draws, 2, 200);
  ck_assert(isnan(none.mean) && isnan(none.median) && isnan(none.rhat));
  free(draws);
}
END_TEST

START_TEST(three_draws_have_moments_only)
{
  const bsm_summary s = summarise((double[]){1, 2, 6}, 1, 3);
  ck_assert_double_eq_tol(s.mean, 3, 1e-15);
  ck_assert_double_eq_tol(s.sd, sqrt(7), 1e-15);
  ck_assert(s.median == 2 && isnan(s.rhat));
}
END_TEST

START_TEST(whole_numbers_get_a_bin_each)
{
  const bsm_summary s = summarise((double[]){3, 3, 3, 3, 4, 4, 6, 3}, 1, 8);
  ck_assert_mem_eq(s.histogram, ((uint8_t[BSM_HISTOGRAM_BINS]){8, 4, 0, 2}), BSM_HISTOGRAM_BINS);
}
END_TEST

START_TEST(sorts_and_keeps_the_places)
{
  enum { COUNT = 70000 };
  double *values = draws_of(_i, 1, COUNT);
  values[5] = -0.0;
  values[6] = 0.0;
  double lo = INFINITY;
  double hi = -INFINITY;
  for (int i = 0; i < COUNT; i++) {
    lo = fmin(lo, values[i]);
    hi = fmax(hi, values[i]);
  }
  const bsm_sorted sorted = {calloc(COUNT, sizeof(double)), calloc(COUNT, sizeof(uint32_t))};
  uint64_t *scratch = calloc(2 * (size_t)COUNT, sizeof *scratch);
  bsm_sort(values, COUNT, lo, hi, sorted, scratch);
  int faults = 0;
  for (int i = 0; i < COUNT; i++) {
    faults += sorted.values[i] != values[sorted.order[i]];
    faults += i > 0 && sorted.values[i] < sorted.values[i - 1];
    values[sorted.order[i]] = NAN; /* so that no place can come twice */
  }
  ck_assert_int_eq(faults, 0);
  free(values);
  free(sorted.values);
  free(sorted.order);
  free(scratch);
}
END_TEST

Suite *test_suite(void)
{
  TCase *tests = tcase_create("summary");
  tcase_set_timeout(tests, 200);
  tcase_add_loop_test(tests, agrees_with_the_reference, 0, KINDS);
  tcase_add_test(tests, agrees_on_short_chains);
  tcase_add_test(tests, agrees_where_the_transform_takes_over);
  tcase_add_test(tests, a_constant_has_no_diagnostics);
  tcase_add_test(tests, chains_stuck_apart_have_an_infinite_rhat);
  tcase_add_test(tests, a_nan_leaves_no_figures_and_an_infinity_leaves_the_ranks);
  tcase_add_test(tests, three_draws_have_moments_only);
  tcase_add_test(tests, whole_numbers_get_a_bin_each);
  tcase_add_loop_test(tests, sorts_and_keeps_the_places, 0, KINDS);
  Suite *suite = suite_create("summary");
  suite_add_tcase(suite, tests);
  return suite;
}
