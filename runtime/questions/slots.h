/* The free elements of some variables, as one vector on the model's own scale. */
#ifndef BSM_SLOTS_H
#define BSM_SLOTS_H

#include "samplers/crew.h"

typedef struct {
  bsm_int variable, element;
  bsm_bounds bounds;
  bool whole;
} bsm_slot;

typedef struct {
  const bsm_crew *crew;
  bsm_int count;
  bsm_slot *items;
} bsm_slots;

bsm_slots bsm_slots_of(const bsm_crew *crew, const bsm_int *variables, bsm_int count);

static inline double *bsm_slot_value(const bsm_slots *slots, const State *state, bsm_int k)
{
  const bsm_slot *slot = &slots->items[k];
  return bsm_state_values(slots->crew->instance, state, slot->variable) + slot->element;
}

void bsm_slots_get(const bsm_slots *slots, const State *state, double *x);
/* False, leaving the State alone, unless the kernels may be run on these values. */
bool bsm_slots_put(const bsm_slots *slots, State *state, const double *x);
bool bsm_slots_allow(const bsm_slots *slots, bsm_int k, double value);

/* A log density of the chain's values, which is never NaN. */
typedef struct {
  double (*of)(void *shared, bsm_chain *chain);
  void *shared;
} bsm_score;

#endif
