/* The posterior as one density over real coordinates: what bsm_target describes. */
#ifndef BSMC_TARGET_H
#define BSMC_TARGET_H

#include "rewrite/coordinates.h"
#include "rewrite/remove.h"

/* What the targets of one model share. */
typedef struct {
  Coordinates **coordinates;
  Variable *use_jacobian, *sharpness;
} TargetArrays;

typedef struct {
  Joint reduced; /* after the removals, on the model's own scale */
  Removal *removals;
  Unconstrained unconstrained;
  bool log_concave;
  Procedure *gradient, *batch, *constrain, *unconstrain, *restore, *fit_parabolas;
} Target;

/* The general target of a masked joint, and otherwise a fast one. `removed` are gone already. */
Target target_of(const Joint *joint, Removal *removed, TargetArrays *arrays, bool cold);

/* The variables that it sums out, integrates out, has coordinates for, and standardises. */
Variable **target_removed(const Target *target, bool summed);
Variable **target_moved(const Target *target, bool only_standardised);
const char *target_description(const Target *target);

/* Whether the density is provably log-concave in its unknowns. */
bool joint_is_log_concave(const Joint *joint);

#endif
