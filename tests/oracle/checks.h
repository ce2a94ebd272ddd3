/* Holds what the compiler derived and generated to the model as it was written. Each check works
 * at the specimen's current point, and leaves any fault in the specimen. */
#ifndef TESTS_CHECKS_H
#define TESTS_CHECKS_H

#include "specimen.h"

/* Everything, at a few random points. */
void check_specimen(Specimen *specimen);

/* The generated joint density. Returns the evaluator's. */
double check_joint(Specimen *specimen);
/* The transform and its inverse, the gradient, the batch, and that the density with its Jacobian
 * and the conditionals of what was removed make up the joint density. */
void check_target(Specimen *specimen, const Target *target, const bsm_target *generated);
/* That the conditional's log ratio between this point and another is the joint density's. */
void check_update(Specimen *specimen, const Update *update, const bsm_update *generated);

/* That `forward` gives each named value what its statements say, and draws predictions, and gaps
 * that are not imputed, from their distributions. */
void check_forward(Specimen *specimen);
bool check_is_predicted(const bsm_variable *variable);

/* That the variables' draws are possible and, if they are independent, have the right distribution.
 */
typedef void Draw(const Data *data, State *state, bsm_rng *rng); /* NULL for `forward` */
void check_draws(Specimen *specimen, Draw *draw, Variable **variables, bool independent);
/* Spoils values that generated code must compute for itself. */
void check_forget(Specimen *specimen, Variable **variables);

/* The log density of the current values. It is normalised for a finite unknown, and for an
 * untruncated Normal, Gamma, InverseGamma or Beta. */
double log_conditional(Specimen *specimen, const Conditional *conditional);
double log_finite(Specimen *specimen, const Finite *finite);

#endif
