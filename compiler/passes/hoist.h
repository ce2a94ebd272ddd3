/* Computes each value only as often as its indices and variables change. */
#ifndef BSMC_HOIST_H
#define BSMC_HOIST_H

#include "kernels/program.h"
#include "passes/effects.h"

/* What the procedures of one program share: their tables in Data. */
typedef struct Hoisting Hoisting;

Hoisting *hoisting_new(Program *program);
/* Appends the steps that fill the tables to the procedures that precompute. */
void hoisting_finish(Hoisting *hoisting);
/* The tables made so far. Each is filled in a block that holds all its uses. */
VariableSet *hoisting_tables(const Hoisting *hoisting);

/* Rewrites the procedure's steps without whole arrays, and with tables and locals for what would
 * be computed again and again. One that has a gradient returns a local that it only adds to. */
void hoist_procedure(Hoisting *hoisting, Procedure *procedure);

/* Reads matrices of data that a vector loop would cross with a stride from transposed copies. */
void hoist_transposes(Hoisting *hoisting, Procedure *procedure);

#endif
