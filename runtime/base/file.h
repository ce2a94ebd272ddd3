/* Reading a whole file. */
#ifndef BSM_FILE_H
#define BSM_FILE_H

#include "bsm_model.h"

typedef struct {
  const char *start, *end;
} bsm_span;

/* Call it within a job (base/context.h). "-" is standard input. The bytes are followed by a NUL,
 * and BSM_OVERHANG bytes in all may be read past the end. They last as long as the context. */
enum { BSM_OVERHANG = 64 };
bsm_span bsm_read_file(bsm_context *context, const char *path);

#endif
