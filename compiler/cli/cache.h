/* The executables that `bsmc run` has built, in XDG_CACHE_HOME/bsmc. */
#ifndef BSMC_CACHE_H
#define BSMC_CACHE_H

/* `key` is text that says all that an executable was built from. Each gives a descriptor of the
 * executable, which stays good whatever other runs do to the cache; or -1. */
int cache_find(const char *key);
/* Builds in a temporary folder if the cache cannot be written. It says what went wrong. */
int cache_build(const char *key, const char *c_text);

#endif
