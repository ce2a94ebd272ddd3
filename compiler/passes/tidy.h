/* Cleans up after the other passes. */
#ifndef BSMC_TIDY_H
#define BSMC_TIDY_H

#include "kernels/step.h"

/* Without the assignments that nothing reads, and the blocks that this leaves empty. Only locals,
 * and State whose id is at least `first_private`, are taken to be read nowhere else. */
Step *tidy_unused(const Step *steps, int first_private);
/* With a local for each element that its own pass of a loop adds to and uses again. */
Step *tidy_promote(const Step *steps);
/* With loops over the same range made into one, where no order matters between them. */
Step *tidy_fuse(const Step *steps);
/* With x = e in place of x = 0 and a later x += e. */
Step *tidy_first_additions(const Step *steps);

/* With its number in place of each private local that only ever holds one. */
Step *tidy_constants(const Step *steps, int first_private);

#endif
