/* A small world of data and unknowns, in which a procedure is compared with its rewritten self. */
#ifndef TESTS_BENCH_H
#define TESTS_BENCH_H

#include "interpret.h"
#include "kernels/program.h"

enum { ROWS = 12, GROUPS = 5, COLUMNS = 3 };

typedef struct {
  Environment *environment;
  unsigned short seed[3];
  Index *i, *j, *k;             /* over rows, groups and columns */
  Variable *y, *x;              /* data: by row, and by row and column */
  Variable *g;                  /* each row's group, with declared bounds */
  Variable *h;                  /* the same with none declared, and 0 for some rows */
  Variable *mu, *sigma, *a, *b; /* unknowns: two scalars, one by group and one by column */
  Variable **outputs;           /* State that the procedure is to write */
} Bench;

/* Begins a session. */
Bench *bench_begin(int seed, int rows);
double bench_uniform(Bench *bench);
Variable *bench_output(Bench *bench, const char *name, Index *index);
double *bench_values(const Bench *bench, const Variable *variable);

Expr *at0(Variable *variable);
Expr *at1(Variable *variable, Expr *index);
Expr *at(Variable *variable, Index *index);

typedef enum { AS_HOT, AS_COLD, AS_BATCH, AS_GRADIENT, AS_COLD_GRADIENT, STYLES } Style;

/* Runs the passes. The result and the outputs must not change, and a gradient must equal finite
 * differences. Returns the new steps. */
Step *bench_check(Bench *bench, Step *steps, Style style);
Step *returning(Expr *e);

#endif
