/* The vector functions against the C library's, in long double. Built for each width of vector. */
#include <float.h>
#include <stdlib.h>

#include "bsm_lanes.h"
#include "suite.h"

static const double specials[] = {0,      -0.0,   1,       -1,       INFINITY, -INFINITY, NAN,
                                  5e-324, 1e-310, DBL_MIN, -DBL_MIN, DBL_MAX,  -DBL_MAX,  709.7,
                                  709.9,  -708.5, -745,    -746,     2,        10,        -2.5};
enum { SPECIALS = sizeof specials / sizeof *specials };

/* Of either sign: half are of any size, and half are modest. */
static double random_number(unsigned short *seed)
{
  const double spread = erand48(seed) < 0.5 ? 1400 : 14;
  return copysign(exp(spread * (erand48(seed) - 0.5)), erand48(seed) - 0.3);
}

static void expect_near(double x, double got, long double exact, double ulps, double least)
{
  const double want = (double)exact;
  if (got == want || (isnan(got) && isnan(want)))
    return;
  const double allowed = fmax(ulps * DBL_EPSILON * fabs(want), fmax(least, 1e-323));
  if (!isfinite(want) || !(fabsl(got - exact) <= allowed))
    ck_abort_msg("at %.17g: got %.17g, expected %.17g", x, got, want);
}

static long double softplus(long double x)
{
  return x > 0 ? x + log1pl(expl(-x)) : log1pl(expl(x));
}

static long double inv_logit(long double x)
{
  return 1 / (1 + expl(-x));
}

static long double digamma(long double x)
{
  if (x <= 0)
    return x == 0 ? -1 / x : bsm_digamma((double)x);
  long double steps = 0;
  for (int k = 0; k < 2000 && x < 2000; k++)
    steps += 1 / x++;
  return logl(x) - 1 / (2 * x) - 1 / (12 * x * x) + 1 / (120 * x * x * x * x) - steps;
}

static const struct {
  bsm_vec (*vector)(bsm_vec);
  long double (*exact)(long double);
  double ulps, least;
} unary[] = {
    {bsm_vec_exp, expl, 1.5, 0},         {bsm_vec_expm1, expm1l, 2, 0},
    {bsm_vec_log, logl, 1.5, 0},         {bsm_vec_log1p, log1pl, 2, 0},
    {bsm_vec_softplus, softplus, 2, 0},  {bsm_vec_inv_logit, inv_logit, 2, 0},
    {bsm_vec_lgamma, lgammal, 3, 2e-14}, {bsm_vec_digamma, digamma, 8, 3e-15},
    {bsm_vec_sqrt, sqrtl, 0.5, 0},       {bsm_vec_abs, fabsl, 0, 0},
    {bsm_vec_floor, floorl, 0, 0},       {bsm_vec_ceil, ceill, 0, 0},
    {bsm_vec_sin, sinl, 2, 0},           {bsm_vec_cos, cosl, 2, 0},
    {bsm_vec_tanh, tanhl, 2, 0},

};

START_TEST(functions_of_one_argument)
{
  unsigned short seed[3] = {1, 2, 3};
  for (int round = 0; round < 8000; round++) {
    bsm_vec x = {0};
    for (int lane = 0; lane < BSM_LANES; lane++)
      x[lane] = round < SPECIALS && lane == 1 ? specials[round] : random_number(seed);
    const bsm_vec got = unary[_i].vector(x);
    for (int lane = 0; lane < BSM_LANES; lane++)
      expect_near(x[lane], got[lane], unary[_i].exact(x[lane]), unary[_i].ulps, unary[_i].least);
  }
}
END_TEST

/* Beside a zero, every digit of pi matters. */
START_TEST(waves_near_their_zeros)
{
  for (int64_t quarters = 1; quarters < 200000000; quarters += 1 + quarters / 64) {
    const double x = (double)quarters * M_PI_2;
    expect_near(x, bsm_vec_sin(bsm_splat(x))[1], sinl(x), 2, 0);
    expect_near(x, bsm_vec_cos(bsm_splat(-x))[1], cosl(x), 2, 0);
  }
}
END_TEST

static long double log_add(long double a, long double b)
{
  if (a == b)
    return a + logl(2);
  return isnan(a + b) && (isnan(a) || isnan(b)) ? NAN : fmaxl(a, b) + softplus(-fabsl(a - b));
}

START_TEST(functions_of_two_arguments)
{
  for (int i = 0; i < SPECIALS; i++)
    for (int j = 0; j < SPECIALS; j++) {
      const double a = specials[i], b = specials[j];
      const bsm_vec x = bsm_splat(a), y = bsm_splat(b);
      expect_near(a, bsm_vec_log_add(x, y)[1], log_add(a, b), 2, 1e-16);
      expect_near(a, bsm_vec_min(x, y)[1], bsm_min(a, b), 0, 0);
      expect_near(a, bsm_vec_max(x, y)[1], bsm_max(a, b), 0, 0);
      expect_near(a, bsm_vec_times(x, y)[1], bsm_times(a, b), 0, 0);
      if (a != 0 || !signbit(a))
        expect_near(a, bsm_vec_pow(x, y)[1], powl(a, b), 2 + fmin(fabs(b * log(a)), 750), 0);
    }
}
END_TEST

START_TEST(normal_probabilities)
{
  unsigned short seed[3] = {2, 3, 4};
  for (int round = 0; round < 20000; round++) {
    const double x = round < SPECIALS ? specials[round] : random_number(seed);
    const long double tail = erfcl(fabs(x) / sqrtl(2)) / 2;
    const double ulps = 8 + fmin(x * x, 2000);
    expect_near(x, bsm_vec_Phi(bsm_splat(x))[1], x < 0 ? tail : 1 - tail, ulps, 0);
    const long double far = x < -100 ? bsm_log_phi(x) : logl(tail);
    expect_near(x, bsm_vec_log_Phi(bsm_splat(x))[1], x < 0 ? far : log1pl(-tail), x < 0 ? 8 : ulps,
                0);
  }
}
END_TEST

static void expect_rising(double x, double n, long double exact)
{
  const double got = bsm_vec_log_rising(bsm_splat(x), bsm_splat(n))[1];
  expect_near(x, got, exact, 8, 2e-14 * (1 - fmin(log(x), 0)));
}

START_TEST(rising_factorials)
{
  unsigned short seed[3] = {3, 4, 5};
  for (int round = 0; round < 4000; round++) {
    const double x = fabs(random_number(seed));
    long double sum = 0;
    for (int n = 0; n < 40; sum += logl((long double)x + n++))
      expect_rising(x, n, sum);
  }
  for (int k = 0; k < SPECIALS * SPECIALS; k++) {
    const double x = specials[k / SPECIALS], n = specials[k % SPECIALS];
    expect_rising(x, n, bsm_log_rising(x, n));
  }
}
END_TEST

/* Lane 0 has ordinary terms; lane 1 has one special among them, or is masked off at it. */
START_TEST(sums_of_logs)
{
  unsigned short seed[3] = {4, 5, 6};
  const double special = specials[_i / 2];
  const bsm_mask at_special = bsm_first_lanes(1 + _i % 2);
  bsm_logs logs = bsm_logs_begin(), softs = bsm_log1ps_begin();
  long double log_totals[2] = {0}, soft_totals[2] = {0};
  for (int row = 0; row < 3000; row++) {
    const double ordinary = fabs(random_number(seed));
    bsm_vec x = bsm_splat(ordinary), y = bsm_splat(log(ordinary));
    const bsm_mask mask = row == 100 ? at_special : bsm_all_lanes();
    if (row == 100)
      x[1] = y[1] = special;
    logs = bsm_logs_add(mask, logs, x);
    softs = bsm_log1ps_add_softplus(mask, softs, y);
    BSM_EACH_LANE (lane, mask & bsm_first_lanes(2)) {
      log_totals[lane] += logl(x[lane]);
      soft_totals[lane] += softplus(y[lane]);
    }
  }
  for (int lane = 0; lane < 2; lane++) {
    expect_near(special, bsm_logs_end(logs)[lane], log_totals[lane], 100, 1e-9);
    expect_near(special, bsm_log1ps_end(softs)[lane], soft_totals[lane], 100, 0);
  }
}
END_TEST

START_TEST(tiny_terms_keep_their_digits)
{
  bsm_logs logs = bsm_log1ps_begin();
  for (int row = 0; row < 100; row++)
    logs = bsm_log1ps_add(bsm_all_lanes(), logs, bsm_splat(1e-20));
  expect_near(1e-20, bsm_log1ps_end(logs)[0], 1e-18L, 50, 0);
}
END_TEST

START_TEST(masks_guard_memory)
{
  const int count = _i;
  const bsm_mask mask = bsm_first_lanes(count);
  const bsm_vec places = bsm_select(mask, count - 1 - bsm_lane_numbers(), bsm_splat(NAN));
  double values[BSM_LANES + 1] = {0};
  bsm_store_if(mask, values, 1 + bsm_lane_numbers());
  ck_assert(values[count] == 0);
  const bsm_vec reversed = bsm_gather(mask, values, places);
  ck_assert(reversed[0] == count);
  ck_assert(2 * bsm_sum(reversed) == count * (count + 1));
  double total = 0;
  bsm_scatter_add(mask, &total, bsm_splat(0), reversed);
  ck_assert(total == bsm_sum(reversed));
  ck_assert(bsm_any(mask) == (count > 0) && bsm_all(mask) == (count == BSM_LANES));
}
END_TEST

Suite *test_suite(void)
{
  Suite *suite = suite_create("lanes");
  TCase *tests = tcase_create("lanes");
  tcase_set_timeout(tests, 120);
  tcase_add_loop_test(tests, functions_of_one_argument, 0, sizeof unary / sizeof *unary);
  tcase_add_test(tests, functions_of_two_arguments);
  tcase_add_test(tests, waves_near_their_zeros);
  tcase_add_test(tests, normal_probabilities);
  tcase_add_test(tests, rising_factorials);
  tcase_add_loop_test(tests, sums_of_logs, 0, 2 * SPECIALS);
  tcase_add_test(tests, tiny_terms_keep_their_digits);
  tcase_add_loop_test(tests, masks_guard_memory, 0, BSM_LANES + 1);
  suite_add_tcase(suite, tests);
  return suite;
}
