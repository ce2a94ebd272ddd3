/* A series: an unknown whose prior centres each element on an affine function of an earlier one,
 * as in a random walk or an autoregression. */
#ifndef BSMC_SERIES_H
#define BSMC_SERIES_H

#include "rewrite/elements.h"

/* What is known of an element, apart from its prior: pull * x - precision * x^2 / 2. */
typedef struct {
  Expr *precision, *pull;
} Parabola;

/* The mean and sd of (x - location) / scale, under a normal prior and a parabola together. */
typedef struct {
  Expr *centre, *spread;
} Fit;

Fit parabola_fit(Parabola parabola, Expr *location, Expr *scale);

bool is_series(const Joint *joint, Variable *variable);

/* What each element's own data and all later elements say of it: a backward information filter. */
typedef struct {
  Variable *precision, *pull;
  Step *steps;
} Filter;

/* `own` is in terms of the current one of `elements`. */
Filter series_filter(const Joint *joint, const Elements *elements, Parabola own);
Parabola filter_at(const Filter *filter, const Expr *ref);

/* A series whose prior and data are all Gaussian, and which is therefore integrated exactly. */
typedef struct {
  Variable *mean;       /* of its conditional */
  Step *filter, *means; /* the first comes before the second, and before `draw` */
  Step *draw;
  Factor *normalisers; /* the integral is these and the density at the mean */
  Expr *log_density;   /* of its conditional */
} GaussianSeries;

/* NULL if the variable is not one. */
GaussianSeries *gaussian_series_of(const Joint *joint, Variable *variable);

#endif
