/* The engine for a posterior that the compiler has solved. */
#include "samplers/engine.h"

#include <math.h>

typedef struct {
  bsm_engine engine;
  const bsm_density *density;
  bool sweeps;
} Exact;

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const Exact *exact = (const Exact *)engine;
  const bsm_crew *crew = exact->density->crew;
  if (exact->sweeps) {
    for (bsm_int k = 0; k < crew->plan->update_count; k++)
      crew->plan->updates[k].draw(crew->data, chain->state, &chain->rng);
  } else {
    bsm_density_write(exact->density, chain, NULL);
    bsm_density_restore(exact->density, chain);
  }
  chain->evaluations++;
  return (bsm_draw){.log_density = NAN, .acceptance = 1, .evaluations = 1};
}

bsm_engine *bsm_exact_new(const bsm_survey *survey)
{
  const bsm_crew *crew = survey->density->crew;
  Exact *exact = BSM_NEW(crew->context, Exact, 1);
  *exact = (Exact){.engine = {.method = "exact",
                              .description = "independent draws, since the posterior is solved",
                              .thin = 1,
                              .ess_per_draw = 1,
                              .cost = survey->density->cost,
                              .independent = true,
                              .advance = advance},
                   .density = survey->density,
                   .sweeps = crew->plain && crew->plan->closed};
  /* It shows whether the data are possible at all. */
  bsm_starts_find(survey->starts, crew->chains[0], 1,
                  bsm_crew_doubles(crew, survey->density->size));
  for (bsm_int c = 1; c < crew->count; c++)
    bsm_state_copy(crew->instance, crew->chains[c]->state, crew->chains[0]->state);
  return &exact->engine;
}
