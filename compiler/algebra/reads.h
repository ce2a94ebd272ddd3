/* Reads that stay in range when they are moved out of the guards and loops that protected them. */
#ifndef BSMC_READS_H
#define BSMC_READS_H

#include "algebra/expr.h"

/* Appends those of lo <= value and value <= hi that cannot be proved. */
void reads_require(Expr ***conditions, Expr *lo, Expr *value, Expr *hi);
/* The unproved conditions under which an OP_REF or OP_ELEMENT is in range. */
Expr **reads_conditions(Expr *read);
Expr *reads_all(Expr **conditions);
/* `e`, in which a read that is out of range gives 0. */
Expr *reads_checked(Expr *e);

#endif
