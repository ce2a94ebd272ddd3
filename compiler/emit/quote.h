/* Any text at all, as a C comment or string that it cannot break out of. */
#ifndef BSMC_QUOTE_H
#define BSMC_QUOTE_H

#include "base/session.h"

/* Whole lines. */
void quote_comment(Text *out, int indent, const char *text);
/* One literal for each line of the text, or for each part of a long line. */
const char **quote_string(const char *text);

#endif
