/* Names for temporaries, from what they hold. */
#ifndef BSMC_NAMES_H
#define BSMC_NAMES_H

#include "algebra/expr.h"

/* Such as log_sigma or sum_y. Printers make it unique. */
const char *name_for(Expr *e);
/* What a field that holds it should say in its comment: the formula, if that is short; or NULL. */
const char *formula_for(Expr *e);

bool is_negation(const Expr *e);
/* The x of exp(-abs(x)), which lies between 0 and 1; or NULL. */
Expr *decay_argument(const Expr *e);

#endif
