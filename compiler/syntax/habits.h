/* Hints for those who come from BUGS, Stan, R and Python. */
#ifndef BSMC_HABITS_H
#define BSMC_HABITS_H

#include "syntax/diagnostics.h"

/* Adds a hint if the line of a syntax error shows a known habit; says whether it did. */
bool habits_hint_at(Span span, Diagnostics *diag);
/* What to write for another language's function, distribution or constant; or NULL. */
const char *habits_for_name(const char *name);

#endif
