/* What the front end's tests share. */
#ifndef TESTS_FRONT_SUPPORT_H
#define TESTS_FRONT_SUPPORT_H

#include "../suite.h"
#include "model/density.h"
#include "model/read.h"

#define COUNT(table) ((int)(sizeof(table) / sizeof *(table)))

/* A case whose tests each run in a session of their own. */
TCase *case_in_session(Suite *suite, const char *name);

/* The test fails if there are errors. */
Model *read_model(const char *text);
const char *messages_for(const char *text);
Variable *variable_named(const Model *model, const char *name);

/* Binds values written as "n = 2; y = 0.5 nan", sizes first, and computes the stored values. */
Environment *bind_values(const Model *model, const char *values, bsm_rng *rng);

/* Relative to the larger of 1 and the expected value. */
void assert_near(double found, double expected, double tolerance, const char *what);

#endif
