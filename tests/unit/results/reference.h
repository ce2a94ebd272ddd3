/* The diagnostics as their paper states them, with no thought for speed. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "results/summary.h"

/* All but the histogram. */
bsm_summary reference_summary(const double *draws, int chains, int length);

#endif
