/* The chain rule in reverse, for one expression. */
#ifndef BSMC_ADJOINT_H
#define BSMC_ADJOINT_H

#include "algebra/substitute.h"
#include "passes/effects.h"

typedef struct {
  Variable *key, *value;
} VariableMap; /* an stb_ds map */

typedef struct {
  Expr *key;
  bool value;
} ExprFlags; /* an stb_ds map */

typedef struct {
  VariableSet *active;   /* the variables that depend on those differentiated by */
  VariableMap *adjoints; /* of each of them that is in scope */
  bool doubts_data;      /* data may be infinite or missing */
  ExprFlags *is_active, *is_smooth;
} Adjoints;

bool adjoint_is_active(Adjoints *a, Expr *e);
/* Whether a weight of 0 surely makes all of its derivatives 0, and none NaN. */
bool adjoint_is_smooth(Adjoints *a, Expr *e);
/* The adjoint of an element. */
Expr *adjoint_of(Adjoints *a, Expr *ref);

/* `amount`, where `guard` holds; elsewhere nothing, whatever `amount` would be. */
typedef struct {
  Expr *guard, *amount;
} Weight;

/* Appends steps that add weight * de/dx to the adjoint of each x. `stored` reads the value of `e`,
 * or is NULL. Within a loop, the loops made here are left scalar. */
void adjoint_spread(Adjoints *a, Step **steps, Expr *e, Expr *stored, Weight weight, bool in_loop);

#endif
