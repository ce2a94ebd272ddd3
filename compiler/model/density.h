/* The density of a model as it was written, by the direct evaluator: the oracle for tests. */
#ifndef BSMC_DENSITY_H
#define BSMC_DENSITY_H

#include "algebra/evaluate.h"
#include "model/model.h"

/* Each needs the inputs to be bound, and the unknowns that it reads. */

/* Binds every stored named value that is not bound yet, and computes all of them in order. With
 * `data_only`, just those in Data: the axes of unknowns may need them. */
void density_compute_named(Environment *environment, const Model *model, bool data_only);

/* Runs the `chosen` statements of a group, an stb_ds array, element by element in their order. */
typedef void StatementVisitor(Environment *environment, const Statement *statement, void *context);
void density_run_group(Environment *environment, const Group *group, const Statement **chosen,
                       StatementVisitor *visit, void *context);
/* The visitor that computes an element of a stored named value. */
StatementVisitor density_store;

/* At the current indices: the branch of a `~` whose guard holds, or NULL; and its log density. */
const Branch *density_branch(Environment *environment, const Statement *statement);
double density_of_branch(Environment *environment, const Statement *statement,
                         const Branch *branch);
/* How many values of a `~` statement's left side are missing; `element` reads one of them. */
Expr *density_gaps(const Statement *statement, Expr *element);

/* The sum over one statement's scope, given current named values: -inf where a condition fails or
 * the value is NaN. A missing observation adds nothing. A Density lacks its numerical constant. */
double density_of_statement(Environment *environment, const Statement *statement);

/* Computes the named values, and sums over the statements. */
double density_of_model(Environment *environment, const Model *model, bool with_predictions);

#endif
