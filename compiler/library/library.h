/* The distributions and functions that are built into the compiler, as .bsm text. */
#ifndef BSMC_LIBRARY_H
#define BSMC_LIBRARY_H

#include "syntax/ast.h"

/* A list of function and distribution nodes. */
const Node *library_parse(void);

/* The text of docs/distributions.md. */
const char *library_reference(void);

#endif
