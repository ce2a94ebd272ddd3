/* A pool of threads that run numbered tasks.
 *
 * A job ends when its tasks have, whichever threads ran them, so a worker that is slow to wake or
 * has no processor holds nobody up. */
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* A waiting thread looks this many times, giving way to other threads in between, then sleeps. */
enum { LOOKS = 400, STACK_BYTES = 8 << 20 };

struct bsm_pool {
  bsm_int threads, started;
  pthread_mutex_t lock;
  pthread_cond_t posted, ended;
  atomic_bool busy, closing;
  bsm_task *task;
  void *shared;
  bsm_int count;
  _Atomic bsm_int unclaimed, unfinished;
  pthread_t workers[];
};

bsm_int bsm_pool_processors(void)
{
  cpu_set_t sets[8]; /* room for the most processors that Linux supports */
  return sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
}

bsm_pool *bsm_pool_new(bsm_int threads)
{
  if (threads <= 1 || threads > INT32_MAX)
    return NULL;
  bsm_pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
  if (!pool)
    return NULL;
  pool->threads = threads;
  pthread_mutex_init(&pool->lock, NULL);
  pthread_cond_init(&pool->posted, NULL);
  pthread_cond_init(&pool->ended, NULL);
  return pool;
}

bsm_int bsm_pool_threads(const bsm_pool *pool)
{
  return pool ? pool->threads : 1;
}

static bool has_news(bsm_pool *pool)
{
  return pool->unclaimed > 0 || pool->closing;
}

static bool has_ended(bsm_pool *pool)
{
  return pool->unfinished == 0;
}

static void wait_until(bsm_pool *pool, bool (*holds)(bsm_pool *), pthread_cond_t *signal)
{
  for (int i = 0; i < LOOKS; i++) {
    if (holds(pool))
      return;
    sched_yield();
  }
  pthread_mutex_lock(&pool->lock);
  while (!holds(pool))
    pthread_cond_wait(signal, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
}

static void wake(bsm_pool *pool, pthread_cond_t *signal)
{
  /* Once the lock has been free, a waiter has either seen the change or gone to sleep. */
  pthread_mutex_lock(&pool->lock);
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_broadcast(signal);
}

/* The job is read only after a claim, which keeps it from ending. */
static void run_tasks(bsm_pool *pool)
{
  for (bsm_int left = pool->unclaimed; left > 0; left = pool->unclaimed) {
    if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
      continue;
    pool->task(pool->shared, pool->count - left);
    if (--pool->unfinished == 0)
      wake(pool, &pool->ended);
  }
}

static void *work(void *argument)
{
  bsm_pool *pool = argument;
  while (!pool->closing) {
    run_tasks(pool);
    wait_until(pool, has_news, &pool->posted);
  }
  return NULL;
}

/* If a thread cannot start, the others do its share. */
static void start_workers(bsm_pool *pool, bsm_int wanted)
{
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  while (pool->started < wanted &&
         pthread_create(&pool->workers[pool->started], &attributes, work, pool) == 0)
    pool->started++;
  pthread_attr_destroy(&attributes);
}

void bsm_pool_run(bsm_pool *pool, bsm_int count, bsm_task *task, void *shared)
{
  if (!pool || count <= 1 || atomic_exchange(&pool->busy, true)) {
    for (bsm_int index = 0; index < count; index++)
      task(shared, index);
    return;
  }
  pool->task = task;
  pool->shared = shared;
  pool->count = count;
  pool->unfinished = count;
  pool->unclaimed = count;
  wake(pool, &pool->posted);
  const bsm_int wanted = (count < pool->threads ? count : pool->threads) - 1;
  if (pool->started < wanted)
    start_workers(pool, wanted);
  run_tasks(pool);
  wait_until(pool, has_ended, &pool->ended);
  pool->busy = false;
}

void bsm_pool_free(bsm_pool *pool)
{
  if (!pool)
    return;
  pool->closing = true;
  wake(pool, &pool->posted);
  for (bsm_int i = 0; i < pool->started; i++)
    pthread_join(pool->workers[i], NULL);
  pthread_cond_destroy(&pool->ended);
  pthread_cond_destroy(&pool->posted);
  pthread_mutex_destroy(&pool->lock);
  free(pool);
}
