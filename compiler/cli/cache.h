/* What `bsmc run` has compiled, in XDG_CACHE_HOME/bsmc. */
#ifndef BSMC_CACHE_H
#define BSMC_CACHE_H

#include "base/bytes.h"

/* `key` is text that says all that an executable was built from. Each gives a descriptor of the
 * executable, which stays good whatever other runs do to the cache; or -1. */
int cache_find(const char *key);
/* Builds in a temporary folder if the cache cannot be written. It says what went wrong. */
int cache_build(const char *key, const char *c_text);

/* The JIT's entries have several parts, any of which may be absent. This gives the entry's name, or
 * NULL if there is no cache. */
const char *cache_entry(const char *key);
/* Makes room for a new entry. */
void cache_prepare(void);
/* These two need no session. A part is from malloc, or empty; one that cannot be kept is dropped.
 */
Bytes cache_read(const char *entry, const char *part);
void cache_write(const char *entry, const char *part, Bytes bytes);

#endif
