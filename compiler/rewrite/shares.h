/* The joint density, for ranks that each hold a share of the rows. */
#ifndef BSMC_SHARES_H
#define BSMC_SHARES_H

#include "rewrite/joint.h"

/* Sums out the rows' own unknowns. If statistics then say all there is of the rows, loading adds
 * them up over the ranks; otherwise the joint is left partial. `count` comes from rows_of. It
 * returns NULL, or a refusal. */
const char *joint_share(Joint *joint, Variable *count);

#endif
