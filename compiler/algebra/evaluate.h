/* The direct evaluator: what an expression means. Generated code is tested against it. */
#ifndef BSMC_EVALUATE_H
#define BSMC_EVALUATE_H

#include "algebra/scope.h"
#include "bsm_model.h"

/* The values of one variable, row-major. They are the caller's, who may change them at any time. */
typedef struct {
  double *values;
  const double *recorded; /* what OP_RECORDED reads; NULL if the same */
  int64_t *lo, *hi;       /* the range of each axis */
  int64_t count;
} Array;

/* Binds variables to arrays and indices to values. It lives in the session. */
typedef struct Environment Environment;

/* `rng` serves OP_DRAW, and may be NULL. */
Environment *environment_new(bsm_rng *rng);
/* Evaluates the variable's axes, and binds it to `values`, or to new zeros if that is NULL. */
Array *environment_bind(Environment *environment, const Variable *variable, double *values);
/* For ranges that are known already. */
Array *environment_bind_ranges(Environment *environment, const Variable *variable, double *values,
                               const int64_t *lo, const int64_t *hi);
Array *environment_array(Environment *environment, const Variable *variable); /* or NULL */
void environment_set_index(Environment *environment, const Index *index, double value);
/* The same, but an index that has the value already is left alone. */
void environment_move_index(Environment *environment, const Index *index, double value);
double environment_index(const Environment *environment, const Index *index);
/* The first read that was out of range, or of something unbound, since the last call; or NULL.
 * Such a read gives NaN. */
const char *environment_take_fault(Environment *environment);

/* Promises that no value that has been read will change before the next call of this function, so
 * that what does not depend on an index, such as mean(x), is computed only once until then. */
void environment_freeze(Environment *environment);
/* The same again, when nothing in Data has changed since the last call. */
void environment_freeze_state(Environment *environment);

/* How many nodes have been computed: a measure of time that is the same on every machine. */
int64_t environment_work(const Environment *environment);

/* Within one call, a node is computed once for each value of its free indices in turn. */
double evaluate(Environment *environment, Expr *e);
/* A whole array, row-major, which lasts until `e` is evaluated again. `count` may be NULL. */
const double *evaluate_array(Environment *environment, Expr *e, int64_t *count);
/* Where the element of an OP_REF is; NULL after a fault. */
double *evaluate_address(Environment *environment, Expr *ref);
/* The draw of a whole vector or matrix, as Branch describes it. */
void evaluate_array_draw(Environment *environment, Expr *e, double *out, double rows);

/* Calls `visit` with the scope's indices set to each value that passes its guards. The loops of
 * `descending`, an stb_ds array, run from hi to lo. */
void evaluate_scope(Environment *environment, Scope scope, Index **descending,
                    void (*visit)(Environment *environment, void *context), void *context);

#endif
