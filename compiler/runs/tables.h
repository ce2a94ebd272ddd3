/* A variable's draws turned on their side, so that those of one element lie together. */
#ifndef BSMC_TABLES_H
#define BSMC_TABLES_H

#include "runs/opened.h"
#include "runs/strip_math.h"

/* It holds `count` draws spread over the run, with the last repeated up to strip_padded(count). */
typedef struct {
  const Opened *run;
  const Array *array;
  const bsm_series *series; /* NULL if its values are computed and not read */
  const double *draws;
  int64_t count;
  double *rows;
  bool *turned; /* of each group of neighbouring columns, once it has been asked for */
} Table;

/* The variable must be bound. If it has no draws, all values start as NaN. */
Table *table_new(Opened *run, const Variable *variable, int64_t count);

/* An element's values, which may be written; NULL for an element of data that was recorded. */
double *table_row(Table *table, int64_t element);

/* Room for doubles that is on disk if the memory holds too many. It is not cleared. */
double *table_room(Opened *run, int64_t count);

#endif
