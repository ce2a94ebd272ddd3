/* The integral of a loaded model's joint density over all its unknowns. Call these within a
 * command's job (run/command.h). */
#ifndef BSM_MASS_H
#define BSM_MASS_H

#include "questions/answers.h"
#include "samplers/engine.h"

typedef struct {
  double log_mass, error;
  const char *method;
  const char *doubt; /* why it is not to be trusted, or NULL */
} bsm_mass;

/* By the most accurate way that applies, or by what `method` asks for: quadrature, or bridge
 * sampling from that sampler's draws. */
bsm_mass bsm_mass_of(bsm_call *call, bsm_instance *instance, bsm_method method);

/* Whether an estimate that has cost so many operations should be improved. */
bool bsm_mass_wants_more(const bsm_call *call, double error, double spent);

bsm_mass bsm_bridge(bsm_call *call, bsm_instance *instance, const bsm_density *density,
                    bsm_method method);

#endif
