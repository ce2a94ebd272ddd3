/* What steps read and write. */
#ifndef BSMC_EFFECTS_H
#define BSMC_EFFECTS_H

#include "kernels/step.h"

/* An stb_ds map, in order of insertion. */
typedef struct {
  Variable *key;
  bool value;
} VariableSet;

bool set_has(VariableSet *set, Variable *variable);

enum { USE_READ = 1, USE_SET = 2, USE_ADD = 4 };

/* Calls `visit`, once or more, on each OP_REF of the step and of those within it. What a call is
 * given the address of, it both reads and sets. */
void effects_visit(const Step *step, void (*visit)(Expr *ref, int use, void *context),
                   void *context);
/* Adds the variables that the step puts to any of these uses. */
void effects_collect(const Step *step, int uses, VariableSet **set);

/* Whether the step, or one within it, passes the test. */
bool effects_any(const Step *step, bool (*test)(const Step *step));
/* Whether it calls, draws or returns, so that its variables do not tell all that it does. */
bool effects_hidden(const Step *step);

/* Whether it takes a root or a function of unknowns, whose result is long in coming. */
bool effects_slow(const Step *step);

#endif
