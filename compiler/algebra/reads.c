/* Range checks for reads that have been moved. */
#include "algebra/reads.h"

#include "algebra/range.h"
#include "algebra/substitute.h"

void reads_require(Expr ***conditions, Expr *lo, Expr *value, Expr *hi)
{
  const bool above = range_at_most(lo, value), below = range_at_most(value, hi);
  if (!above)
    arrput(*conditions, expr_less_equal(lo, value));
  if (!below)
    arrput(*conditions, expr_less_equal(value, hi));
  if (above && below && !range_within(lo, value, hi))
    arrput(*conditions, range_presence(value));
}

Expr **reads_conditions(Expr *read)
{
  Expr **conditions = NULL;
  for (int k = read->op == OP_ELEMENT; k < expr_arity(read); k++) {
    const Axis axis = read->op == OP_REF
                          ? read->variable->axes[k]
                          : (Axis){.lo = expr_number(1), .hi = expr_rows(read->args[0])};
    reads_require(&conditions, axis.lo, read->args[k], axis.hi);
  }
  return conditions;
}

Expr *reads_all(Expr **conditions)
{
  Expr *all = expr_number(1);
  each (condition, conditions)
    all = expr_and(all, *condition);
  return all;
}

static Expr *check(Expr *e, void *context)
{
  (void)context;
  if (e->op != OP_REF && e->op != OP_ELEMENT)
    return e;
  return expr_select(reads_all(reads_conditions(e)), e, expr_number(0));
}

Expr *reads_checked(Expr *e)
{
  return expr_transform(e, check, NULL);
}
