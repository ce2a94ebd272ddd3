/* The updates of a Gibbs sweep. */
#ifndef BSMC_UPDATE_H
#define BSMC_UPDATE_H

#include "rewrite/remove.h"

typedef enum {
  UPDATE_CONJUGATE,
  UPDATE_TABLE,
  UPDATE_CHAIN,
  UPDATE_IN_TURN,
  UPDATE_GAUSSIAN,
  UPDATE_ELEMENTWISE,
  UPDATE_COUPLED,
} UpdateKind;

typedef struct {
  UpdateKind kind;
  Variable **variables;
  const Override *override; /* the `update` statement that chose it, or NULL */
  const char *reason;       /* why it is not exact */
  const char *summary;      /* as in "Gibbs, from a Normal" */
  bool independent;         /* it draws from a conditional that mentions no other unknown */
  Conditional *conditional; /* of UPDATE_CONJUGATE */
  Variable *gaussian;       /* the handle of UPDATE_GAUSSIAN */
  Procedure *draw, *local, *parameters, *remainder;
} Update;

/* Gives each of the joint's unknowns an update. */
Update *sweep_of(const Joint *joint);
bool update_is_exact(const Update *update);

/* conjugate.c */
const char *family_name(Family family);
const char *family_parameter(Family family, int which);
/* The ends of its range, whether they are the family's own or not. */
Expr *conjugate_lower(const Conditional *conditional);
Expr *conjugate_upper(const Conditional *conditional);
void conjugate_draw(Step **steps, const Conditional *conditional, const Program *program);
/* Writes what bsm_update.parameters does, or returns false if the family is none of bsm_plan.h's.
 */
bool conjugate_parameters(Step **steps, const Conditional *conditional, Variable *out);

/* gaussian.c. The largest block found around `variable`, from among `candidates`; NULL if that is
 * not Gaussian by itself. */
Variable **gaussian_block(const Joint *joint, Variable *variable, Variable **candidates);
/* Whether it is the kind of unknown that a block holds; and whether several such make one. */
bool gaussian_admits(const Joint *joint, const Variable *variable);
bool gaussian_is_block(const Joint *joint, Variable **variables);
/* Returns the runtime's handle. If the block is steady, it also writes bsm_update.remainder. */
Variable *gaussian_draw(Step **steps, const Joint *joint, Variable **variables, Step **remainder);

/* An array parameter with these axes, and then `extra` places from 0 unless that is 0. */
Variable *array_parameter(const char *name, const Axis *axes, int extra);

#endif
