/* The search for the highest point of the general density, on the model's own scale. */
#ifndef BSM_SUMMIT_H
#define BSM_SUMMIT_H

#include "samplers/starts.h"

typedef struct {
  double log_density;
  bsm_int runaway;   /* a variable at whose bound the density grows without limit, or -1 */
  bool local;        /* the point is a proper peak, though there is such a variable */
  const char *doubt; /* why the point may not be the mode, or NULL */
} bsm_summit;

/* It leaves chain 0's values there, but for what the density sums out. The density must have
 * coordinates. If the data are impossible, it abandons the crew's job. */
bsm_summit bsm_summit_find(const bsm_density *density, const bsm_starts *starts);

#endif
