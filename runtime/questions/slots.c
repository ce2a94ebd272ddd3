/* Lists free elements, and moves their values into and out of a State. */
#include "questions/slots.h"

#include <math.h>

bsm_slots bsm_slots_of(const bsm_crew *crew, const bsm_int *variables, bsm_int count)
{
  bsm_int most = 0;
  for (bsm_int k = 0; k < count; k++)
    most += crew->instance->shapes[variables[k]].count;
  bsm_slots slots = {crew, 0, BSM_NEW(crew->context, bsm_slot, most)};
  for (bsm_int k = 0; k < count; k++) {
    const bsm_int v = variables[k];
    const bsm_bounds bounds = bsm_variable_bounds(crew, v);
    for (bsm_int e = 0; e < crew->instance->shapes[v].count; e++)
      if (bsm_is_free(crew, v, e))
        slots.items[slots.count++] = (bsm_slot){v, e, bounds, bsm_is_discrete(crew, v)};
  }
  return slots;
}

void bsm_slots_get(const bsm_slots *slots, const State *state, double *x)
{
  for (bsm_int k = 0; k < slots->count; k++)
    x[k] = *bsm_slot_value(slots, state, k);
}

bool bsm_slots_allow(const bsm_slots *slots, bsm_int k, double value)
{
  const bsm_bounds bounds = slots->items[k].bounds;
  return isfinite(value) && bounds.lo <= value && value <= bounds.hi;
}

bool bsm_slots_put(const bsm_slots *slots, State *state, const double *x)
{
  for (bsm_int k = 0; k < slots->count; k++)
    if (!bsm_slots_allow(slots, k, x[k]))
      return false;
  for (bsm_int k = 0; k < slots->count; k++)
    *bsm_slot_value(slots, state, k) = x[k];
  return true;
}
