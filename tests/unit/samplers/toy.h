/* A model written by hand: one real vector `x`, with whatever density a test gives it. */
#ifndef TESTS_TOY_H
#define TESTS_TOY_H

#include "bsm_plan.h"
#include "data/instance.h"

typedef double toy_density(bsm_int size, const double *x, double *gradient);

typedef struct {
  bsm_int size;
  toy_density *density;
  double prior_sd; /* of the starting points; 0 for a flat prior */
} toy;

/* One toy may be loaded at a time. */
bsm_instance *toy_load(toy description);

#endif
