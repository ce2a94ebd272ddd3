/* Whether a model's rows can be dealt out among ranks. */
#ifndef BSMC_ROWS_H
#define BSMC_ROWS_H

#include "model/model.h"

typedef struct {
  Variable *count;     /* the input that counts the rows, or NULL */
  const char *refusal; /* why there is none */
} Rows;

/* Finds a plate of observations in which each row's statements read no other row, and which nothing
 * outside the plate reads. Any set of its rows is then the same model over again. */
Rows rows_of(const Model *model);

/* The message for a model that cannot be split. */
const char *rows_refusal(const Model *model, Span span, const char *reason);

bool variable_is_by_row(const Variable *variable, const Variable *count);
bool index_is_by_row(const Index *index, const Variable *count);
/* Whether `e` reads a row, or their number. */
bool expr_reads_rows(Expr *e, const Variable *count);

#endif
