/* Messages about a model: collected while checking goes on, then rendered together. */
#ifndef BSMC_DIAGNOSTICS_H
#define BSMC_DIAGNOSTICS_H

#include "base/session.h"
#include "syntax/source.h"

typedef enum { DIAG_ERROR, DIAG_WARNING, DIAG_NOTE, DIAG_HINT } Severity;

typedef struct {
  Severity severity;
  Span span; /* with no source, or at line 0, there is no place to show */
  const char *text;
} Message;

/* A zeroed Diagnostics is empty. */
typedef struct {
  Message *messages;
  int errors;    /* repeats, and those too many to show, included */
  bool dropping; /* the last error or warning was not kept, so neither are its notes and hints */
} Diagnostics;

#define DIAG_FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

void diag_error(Diagnostics *diag, Span span, const char *pattern, ...) DIAG_FORMAT(3);
void diag_warning(Diagnostics *diag, Span span, const char *pattern, ...) DIAG_FORMAT(3);
/* These two add to the last error or warning: a second place, and a way to put it right. */
void diag_note(Diagnostics *diag, Span span, const char *pattern, ...) DIAG_FORMAT(3);
void diag_hint(Diagnostics *diag, const char *pattern, ...) DIAG_FORMAT(2);

/* Every message in order of place, each with its line and a caret; "" if there is none. */
const char *diag_render(const Diagnostics *diag);

#endif
