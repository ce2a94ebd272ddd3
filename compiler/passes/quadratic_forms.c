/* Writes log determinants and Mahalanobis distances as sums over a Cholesky factor, or for the
 * smallest matrices as scalar formulas, which a loop over rows can compute in vectors. */
#include "passes/quadratic_forms.h"

#include "algebra/elimination.h"
#include "algebra/substitute.h"

static Expr *by_factor(Expr *e)
{
  Expr *factor = expr_make(OP_CHOLESKY, EXPRS(arrlast(e->args)));
  Index *index = index_apart(index_new("row", expr_number(1), expr_rows(factor)), &e, 1);
  Expr *row = expr_index(index);
  if (e->op == OP_LOG_DET) {
    Expr *diagonal = expr_make(OP_ELEMENT, EXPRS(factor, row, row));
    return expr_scaled(2, expr_sum(index, expr_call1(FN_LOG, diagonal)));
  }
  Expr *solved = expr_make(OP_SOLVE, EXPRS(factor, e->args[0]));
  return expr_sum(index, expr_power(expr_make(OP_ELEMENT, EXPRS(solved, row)), 2));
}

static Expr *expand(Expr *e, void *context)
{
  const Procedure *procedure = context;
  if (e->op != OP_LOG_DET && e->op != OP_MAHALANOBIS)
    return e;
  const bool written_out = array_is_small(arrlast(e->args)) && !procedure->cold && !e->random;
  return written_out ? formula_of_quadratic(e) : by_factor(e);
}

Expr *quadratic_forms_expand(Expr *e, const Procedure *procedure)
{
  return expr_transform(e, expand, (void *)procedure);
}
