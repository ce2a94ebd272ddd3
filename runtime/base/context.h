/* An arena, and the way out when a job fails. All that is allocated lasts until the context is
 * freed, so a failure needs no tidying: it jumps straight back to bsm_context_try. */
#ifndef BSM_CONTEXT_H
#define BSM_CONTEXT_H

#include "base/error.h"
#include "bsm_model.h"

#include <stdbool.h>
#include <stddef.h>

/* AddressSanitizer sees no overrun within an arena, so for the fuzzer each block stands alone. */
#ifndef BSM_BLOCKS_APART
#define BSM_BLOCKS_APART 0
#endif

/* `owner` is for jobs that are handed nothing but the context. NULL if memory has run out. */
bsm_context *bsm_context_new(void *owner);
void bsm_context_free(bsm_context *context); /* NULL is allowed */
void *bsm_context_owner(const bsm_context *context);

/* Runs the job. If it fails, the reason is added to `error` and the result is false. Calls may
 * nest, and threads take turns. All that follows may be called only from within a job. */
typedef void bsm_job(bsm_context *context, void *argument);
bool bsm_context_try(bsm_context *context, bsm_job *job, void *argument, bsm_error *error);

/* Adds a line to the message, and abandons the job. */
_Noreturn void bsm_fail(bsm_context *context, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));
/* For a message of several lines: add them to this error, then abandon the job. */
bsm_error *bsm_context_error(bsm_context *context);
_Noreturn void bsm_abandon(bsm_context *context);

/* Zeroed room for `count` things, aligned to 16 bytes. Pages cost nothing until they are touched.
 * Any block may be read 64 bytes past its end. Doubles for kernels come from bsm_allocate, in
 * bsm_model.h. */
void *bsm_allocate_bytes(bsm_context *context, size_t count, size_t size);
#define BSM_NEW(context, type, count) ((type *)bsm_allocate_bytes(context, count, sizeof(type)))
/* Makes room for one more thing in a list that started as NULL, and returns the list. */
void *bsm_grow(bsm_context *context, void *list, size_t count, size_t size);
#define BSM_APPEND(context, list, count)                                                           \
  ((list) =                                                                                        \
       (__typeof__(list))bsm_grow(context, (void *)(list), count, sizeof(__typeof__(*(list)))),    \
   &(list)[(count)++])
/* Says that these bytes are about to be filled: one call is quicker than a fault for each page. */
void bsm_expect_writes(void *bytes, size_t size);
/* Gives the whole pages among these bytes back to the system; they must not be read again. */
void bsm_release(void *bytes, size_t size);

char *bsm_copy_text(bsm_context *context, const char *text, size_t length);
char *bsm_format(bsm_context *context, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Calls `cleanup(resource)` when the context is freed, latest first and before any memory goes. */
void bsm_defer(bsm_context *context, void (*cleanup)(void *), void *resource);

#endif
