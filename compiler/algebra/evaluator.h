/* What the two files of the evaluator share. */
#ifndef BSMC_EVALUATOR_H
#define BSMC_EVALUATOR_H

#include "algebra/evaluate.h"

/* A reduction of frozen data, at one value of its only free index. */
typedef struct {
  double key, value;
  int64_t time;
} Total;

/* Values are dated by a clock that ticks whenever an index is set or a call begins. */
typedef struct {
  double value;
  double *elements; /* of a whole array */
  int64_t rows;
  int64_t time;
  bool recorded;
  Total *totals; /* an stb_ds map */
} Memo;

/* evaluate.c */
Memo *memo_of(Environment *environment, Expr *e); /* brought up to date */
void memo_append(Memo *memo, const Memo *more);
/* Records the fault if it is the first, and returns NaN. */
double environment_fail(Environment *environment, const char *fault);

/* evaluate_matrices.c */
void matrix_fill(Environment *environment, const Expr *e, Memo *memo); /* a factor or an inverse */
void matrix_fill_solution(Environment *environment, const Expr *e, Memo *memo);
double matrix_read(Environment *environment, const Expr *e);
double matrix_log_det(Environment *environment, const Expr *e);
double matrix_mahalanobis(Environment *environment, const Expr *e);

#endif
