/* Contours of the density of a cloud of points. */
#ifndef BSMC_CONTOUR_H
#define BSMC_CONTOUR_H

#include "report/sample.h"

/* Short lines in no order, each followed by a NaN. */
typedef struct {
  double *x, *y;
} Contour;

/* Around the densest part that holds `share` of the points, as far as it is within the ranges. */
Contour contour_of(const double *x, const double *y, Extent across, Extent up, double share);

#endif
