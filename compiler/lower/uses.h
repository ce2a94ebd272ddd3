/* What steps read and write. */
#ifndef BSMC_LOWER_USES_H
#define BSMC_LOWER_USES_H

#include "kernels/step.h"

/* An stb_ds map, which lists its members in the order that they joined. */
typedef struct {
  Variable *key;
  bool value;
} VariableSet;

bool variables_have(VariableSet *set, Variable *variable);
bool variables_meet(VariableSet *set, Expr *e); /* whether `e` reads any of them */

typedef struct {
  VariableSet *read, *set, *written; /* an addition writes its target, and does not read it */
  int returns;
} Uses;

void uses_add_step(Uses *uses, const Step *step);
Uses uses_of(const Step *steps);

/* Each step, parents first. */
void uses_walk_steps(const Step *steps, void (*visit)(const Step *step, void *context),
                     void *context);
/* What a step evaluates, apart from the steps within it. Of its target, that is the indices. */
Expr **uses_operands(const Step *step);
/* An expr_walk over each operand of each step. */
void uses_walk_operands(const Step *steps, bool (*visit)(Expr *e, void *context), void *context);

#endif
