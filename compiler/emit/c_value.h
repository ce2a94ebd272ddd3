/* Values as C expressions, with the marks of wrap.h in them. */
#ifndef BSMC_C_VALUE_H
#define BSMC_C_VALUE_H

#include "lower/ir.h"

/* For a place where C converts numbers by itself, such as the right of an assignment. */
const char *c_value(const Value *value);
const char *c_real(double real);
const char *c_string(const char *text);

#endif
