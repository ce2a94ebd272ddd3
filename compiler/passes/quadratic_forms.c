/* Writes log determinants and Mahalanobis distances as sums over a Cholesky factor, or for the
 * smallest matrices as scalar formulas, which a loop over rows can compute in vectors. */
#include "passes/quadratic_forms.h"

#include <math.h>

#include "algebra/substitute.h"

enum { LARGEST_FORMULA = 3 };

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

/* Gaussian elimination, on the lower triangle and the vector beside it. */
static Expr *by_elimination(Expr *e, int rows)
{
  Expr *matrix[LARGEST_FORMULA][LARGEST_FORMULA], *vector[LARGEST_FORMULA], **terms = NULL;
  for (int r = 0; r < rows; r++) {
    Expr *row = expr_number(r + 1);
    vector[r] = e->op == OP_LOG_DET ? row : expr_make(OP_ELEMENT, EXPRS(e->args[0], row));
    for (int c = 0; c <= r; c++)
      matrix[r][c] = expr_make(OP_ELEMENT, EXPRS(arrlast(e->args), row, expr_number(c + 1)));
  }
  for (int p = 0; p < rows; p++) {
    Expr *pivot =
        expr_select(expr_less(expr_number(0), matrix[p][p]), matrix[p][p], expr_number(NAN));
    Expr *inverse = expr_power(pivot, -1);
    arrput(terms, e->op == OP_LOG_DET ? expr_call1(FN_LOG, pivot)
                                      : expr_mul(inverse, expr_power(vector[p], 2)));
    for (int r = p + 1; r < rows; r++) {
      Expr *ratio = expr_mul(matrix[r][p], inverse);
      vector[r] = expr_sub(vector[r], expr_mul(ratio, vector[p]));
      for (int c = p + 1; c <= r; c++)
        matrix[r][c] = expr_sub(matrix[r][c], expr_mul(ratio, matrix[c][p]));
    }
  }
  return expr_make(OP_ADD, terms);
}

static Expr *expand(Expr *e, void *context)
{
  const Procedure *procedure = context;
  if (e->op != OP_LOG_DET && e->op != OP_MAHALANOBIS)
    return e;
  const Expr *rows = expr_rows(arrlast(e->args));
  const bool is_small = rows->op == OP_NUMBER && rows->number <= LARGEST_FORMULA;
  return is_small && !procedure->cold && !e->random ? by_elimination(e, (int)rows->number)
                                                    : by_factor(e);
}

Expr *quadratic_forms_expand(Expr *e, const Procedure *procedure)
{
  return expr_transform(e, expand, (void *)procedure);
}
