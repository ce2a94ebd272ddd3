/* Sums and integrates unknowns out of the joint density. */
#ifndef BSMC_REMOVE_H
#define BSMC_REMOVE_H

#include "rewrite/conditional.h"
#include "rewrite/finite.h"
#include "rewrite/series.h"

/* A removed unknown's conditional, given those that were left at the time. */
typedef struct {
  Variable *variable;
  Finite *finite; /* one of these three is set */
  Conditional *conditional;
  GaussianSeries *series;
  bool goes_on; /* it is of one column, and the next removal is of another */
} Removal;

/* Each removes what it can while the work stays bounded, and appends to `removals`. To draw the
 * unknowns back, go through those in reverse. */
Joint joint_sum_out(const Joint *joint, Removal **removals);
Joint joint_integrate_out(const Joint *joint, Removal **removals);
/* Sums one discrete unknown out of the joint itself, if it can. */
bool joint_sum_out_one(Joint *joint, Variable *variable, Removal **removals);

/* Just this one, if it is read an element at a time. False if it stays. */
bool joint_integrate_out_one(Joint *joint, Variable *variable, Removal **removals);

#endif
