/* The plates and guards around a statement. */
#ifndef BSMC_SCOPE_H
#define BSMC_SCOPE_H

#include "algebra/expr.h"

/* Either a loop or a guard. */
typedef struct {
  Index *index;
  Expr *condition;
} Level;

/* An stb_ds array, outermost first, that is never changed once made. No index occurs twice. */
typedef const Level *Scope;

Scope scope_with_index(Scope scope, Index *index);
Scope scope_with_condition(Scope scope, Expr *condition);
Scope scope_join(Scope outer, Scope inner);
Index **scope_indices(Scope scope);
bool scope_varies(Scope scope); /* a guard, or the end of a loop, does */
/* The sum of `body` over the scope. */
Expr *scope_sum(Scope scope, Expr *body);

#endif
