/* Sorting doubles in linear time, keeping track of where each came from. */
#ifndef BSM_SORT_H
#define BSM_SORT_H

#include "bsm_model.h"

typedef struct {
  double *values;  /* ascending */
  uint32_t *order; /* the place of each among the unsorted values */
} bsm_sorted;

/* No value may be NaN, and all lie in [lo, hi]. `scratch` has room for 2 * count words. */
void bsm_sort(const double *values, bsm_int count, double lo, double hi, bsm_sorted sorted,
              uint64_t *scratch);

#endif
