/* The memory of one compilation, and the containers that live in it.
 *
 * Everything the compiler makes lasts until the session ends, so nothing need be freed; an stb_ds
 * array or map may be, where many are made and dropped. The session is the compiler's only ambient
 * state, and each thread has its own. */
#ifndef BSMC_SESSION_H
#define BSMC_SESSION_H

#include <stdbool.h>
#include <stddef.h>

void session_begin(void);
void session_end(void);

/* Zeroed memory. */
void *session_alloc(size_t size);
/* For stb_ds. What is freed serves a later request of about its size. */
void *session_realloc(void *old, size_t size);
void session_free(void *old);
#define NEW(type, ...) ((type *)session_copy(&(type){__VA_ARGS__}, sizeof(type)))
void *session_copy(const void *bytes, size_t size);

/* How many bytes the session holds: for limits on expansion. */
size_t session_size(void);
/* From now on, a session that outgrows `size` prints the complaint and ends the program. */
void session_limit(size_t size, const char *complaint);

/* The interning tables of algebra/expr.c, which last as long as the session. */
struct Graph **session_graph(void);

/* printf into the session. */
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* Text that grows at its end. A zeroed Text is empty. */
typedef struct {
  char *bytes;
} Text;
void text_add(Text *text, const char *pattern, ...) __attribute__((format(printf, 2, 3)));
const char *text_string(const Text *text);

#define STBDS_REALLOC(context, old, size) session_realloc(old, size)
#define STBDS_FREE(context, old) session_free(old)
#include <stb/stb_ds.h>

/* Runs `item` over pointers to the elements of an stb_ds array, which must not grow meanwhile. */
#define each(item, array)                                                                          \
  for (__typeof__(*(array)) *item = (array), *item##_end = item ? item + arrlen(item) : item;      \
       item != item##_end; item++)

#endif
