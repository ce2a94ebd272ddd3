/* What the files that map coordinates to values share. Private to rewrite/. */
#ifndef BSMC_TRANSFORM_H
#define BSMC_TRANSFORM_H

#include "algebra/substitute.h"
#include "rewrite/coordinates.h"
#include "rewrite/series.h"

/* The work on one statement. The steps run inside its scope. */
typedef struct {
  const Joint *joint;
  const Statement *statement;
  Coordinates *coordinates;
  Expr *x; /* its target */
  Step *constrain, *unconstrain;
  Expr *log_jacobian;
  ExprMap *identities; /* better ways to write parts of the statement's own density */
} Transform;

static inline Expr *log_of(Expr *x)
{
  return expr_call1(FN_LOG, x);
}

static inline Expr *log_complement_of(Expr *x)
{
  return expr_call1(FN_LOG1P, expr_neg(x));
}

/* The element of a companion that goes with `ref`. It makes the companion if need be. */
Expr *transform_companion(Variable **companion, const char *suffix, const char *comment, Expr *ref);
Expr *transform_raw(const Transform *t, Expr *ref);
/* `then` where the element is free, and `otherwise` where it is held. */
Expr *transform_if_free(const Transform *t, Expr *ref, Expr *then, Expr *otherwise);
/* Sets an element, and its logarithms if the density reads them. */
void transform_set(const Transform *t, Step **steps, Expr *ref, Expr *value);
void transform_set_raw(const Transform *t, Step **steps, Expr *ref, Expr *value);

/* If x is roughly a normal that is cut to the interval, `normal` is its mean and sd; else NULL. */
void transform_interval(Transform *t, Expr *lower, Expr *upper, const Fit *normal);
void transform_simplex(Transform *t);
void transform_matrix(Transform *t); /* a covariance or a correlation */

/* The parabola that warm-up fits to an element's data. */
Parabola standardise_parabola(Coordinates *c, Expr *ref);
/* `location` and `scale` are as in Branch. */
void standardise_scalar(Transform *t, Parabola parabola, Expr *location, Expr *scale,
                        Scaling scaling);
void standardise_bounded(Transform *t, Expr *location, Expr *scale, Expr *lower, Expr *upper);
/* For a plate of effects beside an intercept: their mean is scaled by the prior alone. */
void standardise_effects(Transform *t, Expr *location, Expr *scale);
void standardise_vector(Transform *t, Expr *location, Expr *scale);
/* Steps that fit a parabola to each element's log likelihood; NULL if it has no derivatives. */
Step *standardise_fit(const Joint *joint, Coordinates *coordinates, Scaling scaling);

/* The element that `effects` are added to wherever the data see them, or NULL. `written` is the
 * model's joint before any rewrite. */
Expr *intercept_of(const Joint *joint, const Joint *written, const Variable *effects);
/* x = raw - shift, for an unbounded x. */
void transform_shifted(Transform *t, Expr *shift);
/* The mean of `e` over a plate of effects `x`, weighted by their data precisions, so that an effect
 * which the data hardly see does not drag the others along. It is 0 if the plate is empty. */
Expr *mean_of_effects(Coordinates *c, Expr *x, Index *plate, Expr *e);

#endif
