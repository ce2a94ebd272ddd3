/* A model under test: compiled, loaded with its data, and with the direct evaluator bound to the
 * same memory as the generated code. */
#ifndef TESTS_SPECIMEN_H
#define TESTS_SPECIMEN_H

#include "algebra/evaluate.h"
#include "bsm_plan.h"
#include "data/instance.h"
#include "jit/jit.h"
#include "plan/choices.h"
#include "random/rng.h"

typedef struct {
  const Model *model;
  const Plan *plan;
  void *library;
  const JitBackend *backend;
  Jit *jit;
  bsm_instance *instance;
  const bsm_plan *generated;
  const Data *data;
  State *state;
  Environment *environment;
  bsm_rng rng;
  const char *fault; /* the first thing found wrong */
} Specimen;

/* It lives in the session. If it cannot be loaded, `fault` says why. `optimisation` is the C
 * compiler's flag; or -jit for the JIT, and -jit2 or -jit4 for that with narrow vectors. */
Specimen *specimen_load(const Source *source, const bsm_sources *data, const char *optimisation);
void specimen_free(Specimen *specimen);

/* Moves to a random point of positive density. False if none is found. */
bool specimen_move(Specimen *specimen);
/* By the direct evaluator, on the model as it was written. */
double specimen_density(Specimen *specimen);
Array *specimen_values(Specimen *specimen, const Variable *variable);
/* A copy of some variables' values, and putting it back. */
double *specimen_save(Specimen *specimen, Variable **variables);
void specimen_restore(Specimen *specimen, Variable **variables, const double *saved);

/* Records a fault unless the two agree to within `tolerance`, or are both -inf. */
void specimen_expect(Specimen *specimen, const char *what, double found, double right,
                     double tolerance);

#endif
