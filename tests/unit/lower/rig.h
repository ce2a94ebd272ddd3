/* Compiles procedures, runs them, and holds them to the interpreter. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "kernels/program.h"
#include "sample.h"

typedef struct {
  Program *program;
  const char *text; /* for the descriptor */

  Variable *n, *m;                  /* sizes */
  Variable *x, *group;              /* [n]: reals, and places in 1..m */
  Variable *by_row, *by_col;        /* [n, m] and [m, n] */
  Variable *a, *b, *c;              /* arguments: a scalar, [m] and [0..2] */
  Variable *rows, *groups, *scalar; /* results: [n], [m] and a scalar */
  Variable **variables;             /* all of those, and then the arguments' points */
  Constant *kernels;

  const char *source;
  const sample_model *model;
  Data *data;
  State *state;
} Rig;

Rig *rig_new(void);
/* The steps return a value. They are compiled cold or not, and if `batch`, for many points too. */
void rig_add(Rig *rig, Step *steps, bool cold, bool batch);

/* Each width of vector that this processor can run. */
enum { RIG_WIDTHS = 3 };
void rig_compile(Rig *rig, int width);

void rig_load(Rig *rig, int n, int m); /* with seeded values */
double *rig_values(const Rig *rig, const Variable *variable);
/* Checks every kernel, for all n up to 17. Returns how many have a batch. */
int rig_check(Rig *rig);

#endif
