/* Reading a whole file, and writing a long one. */
#ifndef BSM_FILE_H
#define BSM_FILE_H

#include "base/text.h"
#include "bsm_model.h"

/* A large file is mapped, not copied. */
typedef struct bsm_mapping bsm_mapping;

/* Call these within a job (base/context.h). "-" is standard input. The bytes are followed by a NUL,
 * and 64 bytes in all may be read past the end. They last as long as the context. */
bsm_span bsm_read_file(bsm_context *context, const char *path);
/* The same; it sets `mapping`, to NULL if the bytes are a copy. */
bsm_span bsm_map_file(bsm_context *context, const char *path, const bsm_mapping **mapping);

/* Says that this part has been read, so that a very large file does not fill the memory. It can
 * still be read again. Both functions take NULL. */
void bsm_mapping_passed(const bsm_mapping *mapping, bsm_span part);
/* False if the file has been written to, so that its bytes must not be read any more. */
bool bsm_mapping_intact(const bsm_mapping *mapping);

/* Writes at the end of a file, whose size `offset` keeps. False leaves errno set. */
bool bsm_append_bytes(int file, size_t *offset, const void *start, size_t size);

#endif
