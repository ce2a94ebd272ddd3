/* The search for a density's modes. It must suit bsm_laplace. */
#ifndef BSM_MODES_H
#define BSM_MODES_H

#include "samplers/laplace.h"
#include "samplers/starts.h"

enum { BSM_MOST_MODES = 24 };

typedef struct {
  const bsm_density *density;
  bsm_int count;     /* at least 1 */
  bsm_mode *list;    /* those that may have mass, the heaviest first */
  bool crowded;      /* there were more of them than the list holds */
  double best_start; /* the highest log density of any start; -inf if one climb was enough */
} bsm_modes;

/* It first fits the density's parabolas, if it has any. If no point has density, it abandons the
 * crew's job. */
bsm_modes *bsm_modes_find(const bsm_density *density, const bsm_starts *starts);

/* Whether the density dips between two evaluated points. `work` has room for a point. */
bool bsm_has_valley(const bsm_density *density, bsm_chain *chain, const bsm_point *a,
                    const bsm_point *b, double *work);

/* Finds the first mode again from the first chain's values, after the parabolas have changed. */
void bsm_modes_refit(bsm_modes *modes);

#endif
