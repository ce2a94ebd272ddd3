/* A saved run, opened inside the compiler: its model, its data and its draws, for the evaluator.
 *
 * Nothing in the run is executed, and nothing outside its folder is read. A function here that
 * cannot go on fails the job of the run's context (base/context.h), and does not return. */
#ifndef BSMC_OPENED_H
#define BSMC_OPENED_H

#include "algebra/evaluate.h"
#include "base/context.h"
#include "model/model.h"
#include "results/saved.h"

typedef struct {
  bsm_context *context;
  bsm_saved *saved;
  const Model *model;
  /* Every input, unknown and stored named value is bound. What has no draws is NaN. The arrays are
   * only for reading, and the environment is frozen (see evaluate.h). */
  Environment *environment;
  bsm_rng *rng;  /* the environment's, started from the run's seed */
  int64_t draws; /* in all chains together; they count from 0, chain after chain */
  struct Binding *bindings;
  struct Sampling *sampling;   /* simulate.c keeps its workings here */
  struct bsm_storage *storage; /* and tables.c its room */
} Opened;

/* Call it within a job. The result lasts as long as both the context and the session. */
Opened *opened_read(bsm_context *context, const char *folder);

/* ---- Variables ---- */

Variable *opened_variable(const Opened *run, const char *name); /* or NULL */
/* Its results, which may be just a mean and sd; or NULL. */
const bsm_series *opened_series(const Opened *run, const Variable *variable);
/* Shaped (draw, column); NULL if they were not kept. */
const double *opened_draws(const Opened *run, const Variable *variable);
/* Of any input, unknown or named value, with the labels of its axes. */
bsm_shape opened_shape(const Opened *run, const Variable *variable);
/* "mu", "a[2,3]" or "a[AITKIN]". */
const char *opened_element_name(const Opened *run, const Variable *variable, int64_t element);
/* The members of a label set, in order. */
bsm_words opened_labels(const Opened *run, const Variable *set);
/* Binds the labels that a query quotes and the model does not; fails if one is not in its set. */
void opened_bind_labels(Opened *run, Expr *e);

/* Where the variable's values may be changed, until the next opened_set_draw. Freeze the
 * environment again afterwards. */
double *opened_writable(Opened *run, const Variable *variable);

/* A scalar that can be changed without freezing the environment again. */
typedef struct {
  Expr *value;
  double *place;
} Dial;

Dial opened_dial(Opened *run);
void opened_turn(Opened *run, Dial dial, double value);

/* ---- Draws ---- */

/* Gives the unknowns, the imputed data and the stored named values their values in one draw. */
void opened_set_draw(Opened *run, int64_t draw);
/* The k-th of `count` draws that are spread evenly over the run. */
int64_t opened_spread(const Opened *run, int64_t k, int64_t count);

/* The variables that `e` needs and whose draws were not kept; NULL if there are none. */
Variable **opened_lacking(const Opened *run, Expr *e);
/* "`purpose` needs the draws of z ... --keep mu,z". */
const char *opened_advice(const Opened *run, Variable **lacking, const char *purpose);
/* Fails with that advice, unless `lacking` is empty. */
void opened_require(const Opened *run, Variable **lacking, const char *purpose);

#endif
