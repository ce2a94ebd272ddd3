/* The curves that go over a histogram. */
#ifndef BSMC_DENSITIES_H
#define BSMC_DENSITIES_H

#include "report/report.h"

/* Heights are probabilities for each bin's width. Both arrays are NULL if there is no curve. */
typedef struct {
  double *x, *y;
} Curve;

/* The prior of each of the report's shown values, over its bins. */
Curve *densities_prior(Report *report, const Bins *bins);
/* The posterior, if the run found it in closed form. */
Curve densities_exact(const Report *report, const Shown *shown, Bins bins);

#endif
