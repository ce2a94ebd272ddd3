/* The thread pool. */
#include "base/pool.h"
#include "numbers.h"

#include <stdatomic.h>
#include <unistd.h>

enum { TASKS = 37 };

typedef struct {
  bsm_pool *pool;
  int calls[TASKS][TASKS];
  atomic_int arrived;
} work;

static void count_call(void *shared, bsm_int index)
{
  ((int *)shared)[index]++;
}

static void count_row(void *shared, bsm_int index)
{
  work *w = shared;
  bsm_pool_run(w->pool, TASKS, count_call, w->calls[index]);
}

START_TEST(each_task_runs_once_even_when_nested)
{
  work w = {.pool = bsm_pool_new(_i)};
  ck_assert_int_eq(bsm_pool_threads(w.pool), _i);
  for (int round = 0; round < 50; round++)
    for (int count = 0; count <= TASKS; count++)
      bsm_pool_run(w.pool, count, count_row, &w);
  bsm_pool_free(w.pool);
  for (int i = 0; i < TASKS; i++)
    for (int j = 0; j < TASKS; j++)
      EXPECT_WITHIN(w.calls[i][j], 50 * (TASKS - i), 0);
}

static void meet(void *shared, bsm_int index)
{
  (void)index;
  work *w = shared;
  w->arrived++;
  while (w->arrived % 4 != 0)
    usleep(100);
}

START_TEST(sleeping_workers_wake_to_run_at_once)
{
  work w = {.pool = bsm_pool_new(4)};
  for (int round = 0; round < 3; round++) {
    bsm_pool_run(w.pool, 4, meet, &w);
    usleep(20000);
  }
  bsm_pool_free(w.pool);
  ck_assert_int_eq(w.arrived, 12);
  ck_assert_int_ge(bsm_pool_processors(), 1);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("pool");
  tcase_add_loop_test(tests, each_task_runs_once_even_when_nested, 1, 6);
  tcase_add_test(tests, sleeping_workers_wake_to_run_at_once);
  return suite_of("pool", tests);
}
