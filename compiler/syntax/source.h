/* Model text, and places in it. */
#ifndef BSMC_SOURCE_H
#define BSMC_SOURCE_H

#include <stdbool.h>

/* What one `include` brought in: the text is "" if the file had been included already. */
typedef struct {
  const char *name, *text;
} Include;

typedef struct {
  const char *path;
  const char *text;
  /* A model from a saved run reads no file: each `include` takes the next of these in turn. */
  bool sealed;
  const Include *includes;
  /* Of a translation: for each of its lines, the line of the original that messages cite. */
  const int *lines;
} Source;

typedef struct {
  const Source *source;
  int start, end;   /* byte offsets; the end is exclusive */
  int line, column; /* of the start, from 1; columns count characters */
} Span;

#endif
