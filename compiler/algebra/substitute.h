/* Walking and rebuilding expressions. Each visits a shared node once. */
#ifndef BSMC_SUBSTITUTE_H
#define BSMC_SUBSTITUTE_H

#include "algebra/expr.h"

typedef struct {
  Expr *key, *value;
} ExprMap; /* an stb_ds map */

/* Calls `visit` on each distinct node, parents first, and goes below it if that returns true. */
void expr_walk(Expr *e, bool (*visit)(Expr *e, void *context), void *context);

/* Rebuilds `e` from the leaves up, passing each rebuilt node through `change`. What `change`
 * returns may have no free index that its argument lacks. */
Expr *expr_transform(Expr *e, Expr *(*change)(Expr *e, void *context), void *context);

/* Replaces each key by its value, all at once, renaming bound indices that would capture. */
Expr *expr_replace_all(Expr *e, ExprMap *replacements);
Expr *expr_replace(Expr *e, Expr *old, Expr *replacement);
Expr *expr_substitute(Expr *e, Index *index, Expr *value);

/* Reads `replacement`, which has the same axes, wherever `e` reads `old` unmarked by OP_RECORDED.
 */
Expr *expr_redirect(Expr *e, Variable *old, Variable *replacement);

#endif
