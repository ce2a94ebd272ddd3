/* The evaluator's operations on whole vectors and matrices. */
#include <math.h>

#include "algebra/evaluator.h"
#include "bsm_linear.h"

/* Overwrites v with L^-1 v, or with L^-T v. */
static void solve(const double *factor, int64_t n, bool transposed, double *v)
{
  for (int64_t step = 0; step < n; step++) {
    const int64_t i = transposed ? n - 1 - step : step;
    for (int64_t j = transposed ? i + 1 : 0; j < (transposed ? n : i); j++)
      v[i] -= (transposed ? factor[j * n + i] : factor[i * n + j]) * v[j];
    v[i] /= factor[i * n + i];
  }
}

/* A square matrix, or NULL. `rows` is what it must have, or -1. */
static const Memo *square(Environment *environment, Expr *e, int64_t rows)
{
  const Memo *matrix = memo_of(environment, e);
  if (arrlen(matrix->elements) == matrix->rows * matrix->rows && (rows < 0 || rows == matrix->rows))
    return matrix;
  environment_fail(environment, "a matrix has the wrong shape");
  return NULL;
}

void matrix_fill(Environment *environment, const Expr *e, Memo *memo)
{
  const Memo *matrix = square(environment, e->args[0], -1);
  memo->rows = matrix ? matrix->rows : 0;
  if (memo->rows == 0)
    return;
  memo_append(memo, matrix);
  (e->op == OP_CHOLESKY ? bsm_cholesky : bsm_inverse)(memo->elements, (double)memo->rows,
                                                      matrix->elements);
}

void matrix_fill_solution(Environment *environment, const Expr *e, Memo *memo)
{
  memo_append(memo, memo_of(environment, e->args[1]));
  memo->rows = arrlen(memo->elements);
  const Memo *factor = square(environment, e->args[0], memo->rows);
  if (factor && memo->elements)
    solve(factor->elements, memo->rows, e->op == OP_SOLVE_TRANSPOSED, memo->elements);
}

double matrix_read(Environment *environment, const Expr *e)
{
  const Memo *array = memo_of(environment, e->args[0]);
  const double rows = (double)array->rows, columns = (double)arrlen(array->elements) / rows;
  const double row = memo_of(environment, e->args[1])->value;
  const double column = expr_arity(e) > 2 ? memo_of(environment, e->args[2])->value : 1;
  if (!(row >= 1 && row <= rows && column >= 1 && column <= columns) || !array->elements)
    return environment_fail(environment, "an index of a computed array is out of range");
  return array->elements[(int64_t)((row - 1) * columns + column - 1)];
}

double matrix_log_det(Environment *environment, const Expr *e)
{
  const Memo *factor = square(environment, expr_make(OP_CHOLESKY, EXPRS(e->args[0])), -1);
  double sum = factor ? 0 : NAN;
  for (int64_t k = 0; factor && k < factor->rows; k++)
    sum += 2 * log(factor->elements[k * factor->rows + k]);
  return sum;
}

double matrix_mahalanobis(Environment *environment, const Expr *e)
{
  Expr *factor = expr_make(OP_CHOLESKY, EXPRS(e->args[1]));
  double sum = 0;
  each (element, memo_of(environment, expr_make(OP_SOLVE, EXPRS(factor, e->args[0])))->elements)
    sum += *element * *element;
  return sum;
}
