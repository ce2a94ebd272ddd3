/* The executable's commands other than `sample`, and what that one needs of quadrature. */
#ifndef BSM_QUESTIONS_H
#define BSM_QUESTIONS_H

#include "run/command.h"

int bsm_map_command(bsm_call *call);
int bsm_evidence_command(bsm_call *call);
int bsm_simulate_command(bsm_call *call);
int bsm_predict_command(bsm_call *call);
int bsm_calibrate_command(bsm_call *call);

/* If the sampler works by quadrature, integrates each series that is a function of its coordinates,
 * and marks it exact. */
void bsm_quadrature_summarise(bsm_context *context, bsm_sampler *sampler, bsm_results *results);

#endif
