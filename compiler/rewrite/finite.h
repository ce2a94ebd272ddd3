/* Conditionals of unknowns with finite support: a table for each element, or a chain of them. */
#ifndef BSMC_FINITE_H
#define BSMC_FINITE_H

#include "rewrite/elements.h"

typedef struct {
  Elements elements;
  Index *value;     /* runs over the support */
  Expr *log_weight; /* of the current element taking `value`; NULL if there is no table */
  /* In a chain, which runs along the last axis: what is added if the element before is `previous`.
   */
  Index *previous;
  Expr *log_transition;
  const char *reason; /* why there is no table */
  bool in_turn;       /* the weights read other elements, which must be drawn one after another */
} Finite;

Finite finite_of(const Joint *joint, Variable *variable);

/* For elements that share factors in any other pattern, as on a lattice: each given the others. */
Finite finite_in_turn(const Joint *joint, Variable *variable);

/* Sets `target` to a value that is drawn by its log weight. */
void finite_pick(Step **steps, Expr *target, Index *value, Expr *log_weight);

/* Draws every element, from the weights raised to `sharpness`. */
void finite_draw(Step **steps, const Finite *finite, Expr *sharpness);

/* The log density of each element of an unknown at its current value, if no factor reads two of its
 * elements; otherwise NULL. */
Expr *local_density(const Joint *joint, const Elements *elements);

#endif
