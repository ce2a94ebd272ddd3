/* Model text, and places in it. */
#ifndef BSMC_SOURCE_H
#define BSMC_SOURCE_H

typedef struct {
  const char *path;
  const char *text;
} Source;

typedef struct {
  const Source *source;
  int start, end;   /* byte offsets; the end is exclusive */
  int line, column; /* of the start, from 1; columns count characters */
} Span;

#endif
