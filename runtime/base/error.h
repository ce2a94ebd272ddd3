/* A message for the user, built up where the fault is found. The runtime's library code never
 * prints or exits: it returns false or NULL, and leaves the reason here. */
#ifndef BSM_ERROR_H
#define BSM_ERROR_H

#include <stdbool.h>

enum { BSM_ERROR_SIZE = 4096 };

typedef struct {
  char text[BSM_ERROR_SIZE]; /* one line or several, with no final line end; cut if too long */
} bsm_error;

/* Adds a line. It returns false, for `return bsm_error_add(...)`. */
bool bsm_error_add(bsm_error *error, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

#endif
