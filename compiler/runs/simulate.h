/* Drawing the variables of an opened run from their distributions, by the evaluator. */
#ifndef BSMC_SIMULATE_H
#define BSMC_SIMULATE_H

#include "runs/opened.h"

/* An expression, not for evaluating, that reads all that a statement reads but its left side. */
Expr *simulate_right_side(const Statement *statement);
/* The variables that a statement's right side reads, in order of first use. */
Variable **simulate_parents(const Statement *statement);
/* The unknowns that these variables' distributions depend on, however indirectly. */
Variable **simulate_ancestors(Variable **variables);
/* Whether an array's elements follow from one another, or are drawn together. */
bool simulate_is_sequence(const Variable *variable);
/* What must be drawn afresh before a statement can be, because its draws were not kept. */
Variable **simulate_lacking(const Opened *run, const Statement *statement);

/* Draws these variables afresh, in the model's order, each given the current values of the rest;
 * of observed data, just the gaps. With their ancestors that is a draw from the prior, before any
 * `require`. What cannot be drawn, such as Flat(), is NaN. opened_set_draw undoes it. */
void simulate_variables(Opened *run, Variable **variables);

/* One draw of a scalar statement's left side at the current indices, which is not stored; or NaN.
 * A censored row is drawn as if it had been seen. */
double simulate_value(Opened *run, const Statement *statement);
/* The same for a vector or a square matrix, row-major. It lasts until the next draw. */
const double *simulate_array(Opened *run, const Statement *statement, int64_t *rows);
/* A scalar from within the range of a truncated or censored branch, which must have a draw. */
double simulate_within(Opened *run, const Statement *statement, const Branch *range);

/* Both are of a scalar statement at the current indices. The first is its normalised log density at
 * `value`. The second is the log of a branch's numerical constant, or 0 if it needs none. */
double simulate_log_density(Opened *run, const Statement *statement, double value);
double simulate_log_constant(Opened *run, const Statement *statement, const Branch *branch);

#endif
