/* Room for draws and for the work of summarising them. Call these within a job (base/context.h),
 * with a store that starts as NULL. The room is aligned to 64 bytes, and is not cleared. */
#ifndef BSM_STORAGE_H
#define BSM_STORAGE_H

#include "bsm_model.h"

typedef struct bsm_storage bsm_storage;

/* Past a limit, the room is in a nameless file in `folder`, or in the system's temporary folder if
 * that is NULL. So the disk bounds a long run, and memory does not. */
void *bsm_storage_draws(bsm_context *context, bsm_storage **store, const char *folder, size_t size);
/* It lasts until the next call. */
void *bsm_storage_scratch(bsm_context *context, bsm_storage **store, size_t size);
/* Gives back all the room. NULL is allowed. */
void bsm_storage_clear(bsm_storage *store);

#endif
