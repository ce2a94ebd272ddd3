/* Breaks long lines of code. */
#ifndef BSMC_WRAP_H
#define BSMC_WRAP_H

#include "base/session.h"

enum { WRAP_COLUMNS = 100 };

/* Marks within a line. A gap is a space, or a new line that aligns with the start of its group. */
#define WRAP_OPEN "\1"
#define WRAP_CLOSE "\2"
#define WRAP_GAP "\3"
#define WRAP_BREAK "\4" /* a gap that always starts a new line */

void wrap_line(Text *out, int indent, const char *marked);

#endif
