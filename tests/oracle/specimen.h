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
  bool predicting;   /* the density takes in the predictions */
  const char *fault; /* the first thing found wrong */
} Specimen;

/* It lives in the session. If it cannot be loaded, `fault` says why. `optimisation` is the C
 * compiler's flag; or -jit for the JIT, and -jit2 or -jit4 for that with narrow vectors, any of
 * which may end in -O0. */
Specimen *specimen_load(const Source *source, const bsm_sources *data, const char *optimisation);
void specimen_free(Specimen *specimen);

/* Moves to a random point of positive density, and checks that generated code rules out the points
 * that it passes over. False if none is found. */
bool specimen_move(Specimen *specimen);
/* By the direct evaluator, on the model as it was written. */
double specimen_density(Specimen *specimen);
/* The same by generated code where there is any, for checks that need hundreds. They hold it to the
 * evaluator at some of their points. */
double specimen_quick_density(Specimen *specimen);
Array *specimen_values(Specimen *specimen, const Variable *variable);
/* Makes the evaluator read observed data from their copy in State, where gaps are filled. */
void specimen_read_copy(Specimen *specimen, const Slot *slot);
/* A joint's expressions name the copy where they mean it, and otherwise mean the recorded data. */
void specimen_read_recorded(Specimen *specimen, bool recorded);
/* Runs `forward` for the variables that `wants` picks. */
void specimen_forward(Specimen *specimen, bool (*wants)(const bsm_variable *variable));
/* A copy of some variables' values, and putting it back. */
double *specimen_save(Specimen *specimen, Variable **variables);
void specimen_restore(Specimen *specimen, Variable **variables, const double *saved);

/* Records a fault unless the two agree to within `tolerance`, or are both -inf. */
void specimen_expect(Specimen *specimen, const char *what, double found, double right,
                     double tolerance);

#endif
