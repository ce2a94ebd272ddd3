/* What the tests of the runtime's mathematics share. */
#ifndef TESTS_NUMBERS_H
#define TESTS_NUMBERS_H

#include "../suite.h"
#include "base/context.h"
#include "random/rng.h"

#include <math.h>
#include <stdlib.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Check reports every passed assertion to another process, which is slow in a loop. */
#define EXPECT(condition, ...) ((condition) ? (void)0 : (void)(ck_abort_msg(__VA_ARGS__)))

static inline void expect_within(double got, double wanted, double error, const char *what,
                                 int line)
{
  EXPECT(got == wanted || (isfinite(wanted) && fabs(got - wanted) <= error) ||
             (isnan(got) && isnan(wanted)),
         "line %d: %s is %.17g, not %.17g", line, what, got, wanted);
}

#define EXPECT_WITHIN(got, wanted, error) expect_within(got, wanted, error, #got, __LINE__)
#define EXPECT_CLOSE(got, wanted, share)                                                           \
  expect_within(got, wanted, (share)*fabs((double)(wanted)), #got, __LINE__)

static inline bsm_rng stream(int number)
{
  bsm_rng rng;
  bsm_rng_start(&rng, 2718, number);
  return rng;
}

static inline double *normals(bsm_rng *rng, bsm_int count)
{
  double *x = calloc(count + 1, sizeof *x);
  bsm_rng_fill_normals(rng, x, count);
  return x;
}

static inline void in_context(bsm_job *job, void *argument)
{
  bsm_context *context = bsm_context_new(NULL);
  bsm_error error = {0};
  EXPECT(bsm_context_try(context, job, argument, &error), "%s", error.text);
  bsm_context_free(context);
}

static inline Suite *suite_of(const char *name, TCase *tests)
{
  Suite *suite = suite_create(name);
  tcase_set_timeout(tests, 120);
  suite_add_tcase(suite, tests);
  return suite;
}

#endif
