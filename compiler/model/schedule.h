/* What statements read of one another. Private to the front end. */
#ifndef BSMC_SCHEDULE_H
#define BSMC_SCHEDULE_H

#include "model/reader.h"

/* Within `scope`, the reader reads an element that the writer may define. Both are places in the
 * model's list of definitions. */
typedef struct {
  int reader, writer;
  Scope scope;
  Expr *element;
  Expr *overlap; /* whether the writer defines it */
  bool observed; /* the element is data, so the order only matters to a simulation */
} Reading;

/* recurrence.c: orders statements that read one another, which may rearrange their scopes and add
 * conditions to check on loading. If `strictly`, it needs none, or else it changes nothing. On
 * failure, `cycle` lists readings that could not be ordered. */
bool recurrence_order(Definition **definitions, const int *members, const Reading *readings,
                      bool strictly, Group *group, const Reading **cycle);
/* The components of `members` under these readings, and the readings within one. */
int **schedule_components(const int *members, const Reading *readings);
Reading *schedule_within(const int *members, const Reading *readings);

/* rescope.c: gives a statement a new scope; `renamed` maps each index that changes. */
void rescope_statement(Statement *statement, Scope scope, ExprMap *renamed);
/* The levels with `renamed` applied, which gains the loops whose bounds change with it. */
Scope rescope_levels(Scope levels, ExprMap **renamed);
/* Marks the statement's readings of observed data with OP_GIVEN. */
void rescope_read_as_given(Statement *statement, Variable *data);

#endif
