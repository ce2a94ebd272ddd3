/* Gives every continuous unknown coordinates that range over the whole real line. */
#ifndef BSMC_COORDINATES_H
#define BSMC_COORDINATES_H

#include "rewrite/elements.h"

/* An unknown's arrays, as bsm_coordinates describes them. Each is made when first needed. */
typedef struct {
  Variable *variable;
  Variable *raw, *gradient, *points;
  Variable *precision, *pull;
  Variable *deviation; /* (x - location) / scale, or a matrix's Cholesky factor */
  /* log(x) and log(1 - x), found from raw: they keep their digits where x rounds to a bound. */
  Variable *log_value, *log_complement;
} Coordinates;

typedef struct {
  Coordinates *coordinates;
  bool standardised;
  bool separate; /* each element by its own parabola alone, and with no bound in the way */

} Mapped;

typedef struct {
  Joint joint; /* with the Jacobian; it is valid after `prepare` */
  Mapped *mapped;
  Step *constrain, *unconstrain, *fit_parabolas;
  Step *prepare; /* `constrain`, and the stored logarithms too */
  Step *refresh; /* the recurrences that `constrain` leaves stale */
} Unconstrained;

/* Arrays are shared through `made`. A masked joint's Jacobian is multiplied by `use_jacobian`. */
Unconstrained joint_unconstrained(const Joint *joint, Coordinates ***made, Variable *use_jacobian);

#endif
