/* What steps read and write. */
#ifndef BSMC_LOWER_USES_H
#define BSMC_LOWER_USES_H

#include "passes/effects.h"

bool uses_any_of(VariableSet *set, Expr *e); /* whether `e` reads any of them */

typedef struct {
  VariableSet *read, *set, *written; /* an addition writes its target, and does not read it */
  int returns;
} Uses;

void uses_add_step(Uses *uses, const Step *step);
Uses uses_of(const Step *steps);

/* Each step, parents first. */
void uses_walk_steps(const Step *steps, void (*visit)(const Step *step, void *context),
                     void *context);
/* An expr_walk over all that the steps evaluate. Of a target, that is the indices. */
void uses_walk_operands(const Step *steps, bool (*visit)(Expr *e, void *context), void *context);

#endif
