/* What the files that write the plain kernels share. */
#ifndef BSMC_PARTS_H
#define BSMC_PARTS_H

#include "kernels/plain.h"

/* A scalar in Data that holds an expression's value, for the descriptor to point to. */
typedef struct {
  Expr *value;
  Variable *field;
} Kept;

/* A summary of the fitted rows: a scalar, or a table over the indices that are free in it. */
typedef struct {
  Expr *value;
  Expr *ref;
  Variable *count; /* of a table's elements */
} Fitted;

struct Plain {
  const Frame *frame;
  Kept *sizes, *bounds;
  Fitted *fitted;
  Variable *use_fitted; /* in State; NULL unless some of those are too */
  Procedure *prepare, *forward, *summarise, *find_zero_density;
};

/* prepare.c */
Procedure *prepare_write(Plain *plain);
Variable *prepare_size(const Plain *plain, Expr *end); /* of an axis; NULL if it has none yet */
Variable *prepare_bound(const Plain *plain, const Slot *slot, bool upper);

/* supports.c */
void supports_find(const Frame *frame);

/* forward.c */
Procedure *forward_write(Plain *plain);
bool forward_draws(const Variable *variable); /* from its prior, with no guessing */

/* zero_density.c */
Procedure *zero_density_write(const Frame *frame);

/* fitted.c */
bool fitted_is_over_rows(const Frame *frame, Expr *end); /* of a range: it counts observed rows */
/* `e`, reading its summaries of the fitted rows from their own places. */
Expr *fitted_keep(Plain *plain, const Statement *statement, Expr *e);
void fitted_compute(const Plain *plain, Step **steps); /* those in Data */
Procedure *fitted_summarise_write(const Plain *plain); /* those in State; NULL if there are none */
bool fitted_reads(const Plain *plain, const Slot *slot); /* whether those need its values */

#endif
