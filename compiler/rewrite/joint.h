/* The joint density as a list of factors: what rewrites read and produce. */
#ifndef BSMC_JOINT_H
#define BSMC_JOINT_H

#include "kernels/frame.h"

/* A log density to be summed over the scope, or a condition that must hold throughout it. */
typedef struct {
  Scope scope; /* depends on data alone */
  Expr *value; /* in the normal form */
  bool constraint;
  const Statement *statement; /* where it came from, or one of the places */
  double cost;                /* how many times rewrites have multiplied its work */
} Factor;

/* Predictions are left out. Rewrites return a changed copy, and never change the arrays of another.
 */
typedef struct {
  const Frame *frame;
  bool imputing;       /* it reads imputed data from State, as unknowns */
  bool only_gaps;      /* of imputed data, it reads from State just the elements that are missing */
  bool masked;         /* it honours the free masks and --prior-only */
  bool partial;        /* the true density is its mean over the ranks: see shares.h */
  Variable **unknowns; /* those not yet removed, in the order of the schedule */
  Factor *factors;
  Variable **stored;  /* the recurrences in State that factors read, the model's and rewrites' */
  Variable **hidden;  /* the unknowns that those read, which algebra cannot see */
  Variable **crowded; /* the unknowns that share a factor with a great many others */
  Step *recurrences;  /* computes those that rewrites made */
} Joint;

Joint joint_of_model(const Frame *frame, bool imputing);
/* The densities of the elements that `forward` draws: of the unknowns and imputed gaps, with the
 * `require` statements; or of the predictions. */
Joint joint_of_draws(const Frame *frame, bool predictions);
Joint joint_masked(const Joint *joint);

/* An expression of the model, as this joint reads it, in the normal form. */
Expr *joint_reading(const Joint *joint, Expr *e);

/* One end of the range of a branch's values. --prior-only leaves out any censoring. */
Expr *joint_support_end(const Joint *joint, const Branch *branch, bool upper);

Scope joint_scope(const Joint *joint, Scope scope);

/* Appends a factor unless it is trivial. Levels of the scope that vary move into the value. */
void factors_add(Factor **factors, Factor factor);
/* The sum of the factors, which is -inf where a constraint fails. */
Expr *factors_density(const Factor *factors);

/* The factors whose value may change with any of these variables. */
Factor *joint_factors_of(const Joint *joint, Variable **variables);
/* Why nothing is derived of this unknown by itself, or NULL. */
const char *joint_obstacle(const Joint *joint, const Variable *variable);
/* Whether `e` can be computed before the removed unknowns are drawn back. */
bool joint_provides(const Joint *joint, Expr *e);
/* Computes the model's recurrences that the joint reads. */
void joint_refresh(const Joint *joint, Step **steps);
/* Computes one element of a statement, if it defines such a recurrence. */
void joint_refresh_statement(Step **steps, const Statement *statement, void *joint);

/* The procedure that fills the tables in Data which this joint reads. */
Procedure *joint_loading(const Joint *joint);

/* The statements that give an unknown, or imputed data, a distribution. */
Statement **joint_priors(const Joint *joint, const Variable *variable);

bool variables_have(Variable *const *variables, const Variable *variable);
Variable **variables_just(Variable *variable);
bool variables_read_by(Variable *const *variables, Expr *e); /* any of them */
const char *variables_names(Variable *const *variables);     /* "a, b and c" */

#endif
