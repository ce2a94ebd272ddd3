/* Making sources, from files and from strings. */
#ifndef BSMC_LOAD_H
#define BSMC_LOAD_H

#include "syntax/diagnostics.h"

enum { SOURCE_SIZE_LIMIT = 4 << 20 };

/* Both drop a byte order mark and turn CRLF into LF. They give NULL, after an error, for text that
 * is not UTF-8 or is over the limit. */
const Source *source_load(const char *path, Diagnostics *diag);
const Source *source_from_text(const char *path, const char *text, Diagnostics *diag);
/* As source_load, for a path that is written at `named_at` in another source. */
const Source *source_load_at(const char *path, Span named_at, Diagnostics *diag);

/* The text of a span on one line: no comments, and single spaces. */
const char *span_text(Span span);

#endif
