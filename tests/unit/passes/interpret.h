/* Runs and prints steps, so that a procedure can be compared with what the passes make of it. */
#ifndef TESTS_INTERPRET_H
#define TESTS_INTERPRET_H

#include "algebra/evaluate.h"
#include "kernels/step.h"

/* Binds the variables that are not bound yet, and gives the returned value, or 0. The test fails on
 * a read or write out of range, and on a local that is used out of its scope. */
double interpret(Environment *environment, const Step *steps);

/* How often the steps compute `function`, or with FN_COUNT, pass through a loop. */
int64_t count_work(Environment *environment, const Step *steps, Function function);

const char *print_steps(const Step *steps);

#endif
