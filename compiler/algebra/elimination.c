/* Gaussian elimination and forward substitution, written out. */
#include "algebra/elimination.h"

#include <math.h>

bool array_is_small(const Expr *array)
{
  const Expr *rows = expr_rows(array);
  return rows->op == OP_NUMBER && rows->number <= LARGEST_FORMULA;
}

/* It works on the lower triangle and the vector beside it. */
Expr *formula_of_quadratic(Expr *e)
{
  const int rows = (int)expr_rows(arrlast(e->args))->number;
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

Expr *formula_of_solution(Expr *solve, int row)
{
  Expr *factor = solve->args[0], *r = expr_number(row);
  Expr *rest = expr_make(OP_ELEMENT, EXPRS(solve->args[1], r));
  for (int column = 1; column < row; column++)
    rest = expr_sub(rest, expr_mul(expr_make(OP_ELEMENT, EXPRS(factor, r, expr_number(column))),
                                   formula_of_solution(solve, column)));
  return expr_div(rest, expr_make(OP_ELEMENT, EXPRS(factor, r, r)));
}
