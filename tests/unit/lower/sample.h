/* The descriptor of the programs that these tests generate. */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "bsm_model.h"

typedef struct {
  double (*scalar)(const Data *d, State *s, bsm_rng *rng);
  void (*batch)(const Data *d, State *s, double *results);
} sample_kernel;

typedef struct {
  bsm_int data_size, state_size, lanes;
  const char *text;
  void (*allocate)(const Data *d, State *s, bsm_context *context);
  const bsm_field *fields;
  const sample_kernel *kernels;
} sample_model;

#endif
