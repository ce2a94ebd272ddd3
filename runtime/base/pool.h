/* A pool of threads that run numbered tasks. */
#ifndef BSM_POOL_H
#define BSM_POOL_H

#include "bsm_model.h"

typedef struct bsm_pool bsm_pool;
typedef void bsm_task(void *shared, bsm_int index);

/* How many processors this process may use. */
bsm_int bsm_pool_processors(void);

/* `threads` counts the caller. Workers start when they are first needed, and block all signals.
 * NULL, which is what one thread or a lack of memory gives, is a pool with no workers. */
bsm_pool *bsm_pool_new(bsm_int threads);
void bsm_pool_free(bsm_pool *pool);
bsm_int bsm_pool_threads(const bsm_pool *pool);

/* Calls task(shared, index) for each index below `count`, and returns when all have ended. The
 * caller works too. A call made while the pool is busy, as from a task, runs on its own thread. */
void bsm_pool_run(bsm_pool *pool, bsm_int count, bsm_task *task, void *shared);

#endif
