/* Draws of everything in a model, outcomes included, from its prior. Call these within a command's
 * job (run/command.h). */
#ifndef BSM_WORLDS_H
#define BSM_WORLDS_H

#include "questions/answers.h"
#include "questions/prior.h"
#include "questions/trace.h"

typedef struct {
  const bsm_instance *given; /* its inputs are the data as they were given */
  const bsm_crew *crew;      /* of one chain, which holds the latest world */
  bsm_prior prior;
  bsm_trace *trace; /* the sampler of a prior that cannot be drawn forward; or NULL */
  double *wanted;   /* the rest */
} bsm_worlds;

/* Loads the data with the outcomes left out, and refuses a model that cannot be simulated. If
 * `conditional`, censored rows, factors and values that --fix holds bear on the unknowns, as they
 * do in sampling. */
bsm_worlds bsm_worlds_open(bsm_call *call, bool conditional);
State *bsm_worlds_next(const bsm_worlds *worlds);

/* An observed variable with censored values, or NULL. */
const char *bsm_find_censored(const bsm_model *model);

#endif
