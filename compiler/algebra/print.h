/* Expressions as formulas, in the syntax and the names of the model. */
#ifndef BSMC_PRINT_H
#define BSMC_PRINT_H

#include "algebra/scope.h"

/* A part of a formula that is too long to read becomes its label, or else "...". */
const char *print_expr(Expr *e);
/* As in "for i in 1..n if x[i] > 0"; empty for an empty scope. */
const char *print_scope(Scope scope);
/* The shortest text that reads back as `value`. */
const char *print_number(double value);

#endif
