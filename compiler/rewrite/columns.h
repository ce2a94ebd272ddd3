/* An unknown that has a pair of values for each group, as with correlated intercepts and slopes.
 * Its elements are tied together, but those of any one column are not. */
#ifndef BSMC_COLUMNS_H
#define BSMC_COLUMNS_H

#include "rewrite/elements.h"

typedef struct {
  Variable *variable;
  Elements *list;  /* for each column, of a new variable that stands for it */
  Factor *factors; /* the variable's, reading those instead */
} Columns;

/* The list is NULL if the variable is not of that kind, or some factor does not read it by fixed
 * columns. */
Columns columns_of(const Joint *joint, Variable *variable);
/* `e`, reading the variable again. */
Expr *columns_joined(const Columns *columns, Expr *e);

#endif
