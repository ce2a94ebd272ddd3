/* Room for draws and for the work of summarising them. Call these within a job (base/context.h),
 * with a store that starts as NULL. The room is aligned to 64 bytes, and is not cleared. */
#ifndef BSM_STORAGE_H
#define BSM_STORAGE_H

#include "bsm_model.h"

typedef struct bsm_storage bsm_storage;

enum { BSM_MOST_IN_MEMORY = 256 << 20 };

void *bsm_storage_memory(bsm_context *context, bsm_storage **handle, size_t size);
/* Past that many bytes, the room is a mapping of a temporary file. */
void *bsm_storage_table(bsm_context *context, bsm_storage **store, size_t size);
/* It lasts until the next call. */
void *bsm_storage_scratch(bsm_context *context, bsm_storage **store, size_t size);
/* Gives back all the room. NULL is allowed. */
void bsm_storage_clear(bsm_storage *store);

/* A nameless file in `folder`, or in the system's temporary folder if that is NULL. */
int bsm_storage_file(bsm_context *context, const char *folder);
_Noreturn void bsm_storage_fail(bsm_context *context, const char *folder, int fault);

#endif
