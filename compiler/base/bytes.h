/* A run of bytes that is not text, and belongs to no session. */
#ifndef BSMC_BYTES_H
#define BSMC_BYTES_H

#include <stddef.h>

typedef struct {
  char *start; /* NULL if there are none */
  size_t size;
} Bytes;

#endif
