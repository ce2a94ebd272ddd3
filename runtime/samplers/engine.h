/* The ways of making draws, among which the sampler chooses. Each is made warm. */
#ifndef BSM_ENGINE_H
#define BSM_ENGINE_H

#include "samplers/proposal.h"
#include "samplers/sampler.h"

typedef struct bsm_engine bsm_engine;

struct bsm_engine {
  const char *method, *description;
  bsm_int thin;
  double ess_per_draw, cost;
  bool independent;
  bool restores; /* what the target removes is drawn back for each kept draw */
  bsm_draw (*advance)(bsm_engine *engine, bsm_chain *chain);
  void (*step)(bsm_engine *engine); /* see bsm_sampler_step; or NULL */
  /* Carries the chain's position, beyond its stream and its values. Or NULL. */
  void (*carry)(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel);
  /* Says what is wrong with the kept draws, which follows "because"; or gives NULL. Or NULL. */
  const char *(*find_fault)(bsm_engine *engine);
};

/* What is known before an engine is made. */
typedef struct {
  const bsm_sampler_settings *settings;
  const bsm_density *density; /* of the whole posterior */
  const bsm_starts *starts;
  bsm_modes *modes; /* NULL if the density does not suit a search, or they have gone stale */
  bool hasty;       /* a good candidate is waiting, so one that starts badly is not worth long */
  bool tailed;      /* a proposal has shown a thin tail that it could not cover */
  /* With no modes, each chain's values at the end of the last warm-up; or NULL. */
  bsm_parcel *places;
} bsm_survey;

bsm_engine *bsm_sampler_engine(const bsm_sampler *sampler);

/* Independent draws: by one sweep if the plan is closed, and else by `restore`. */
bsm_engine *bsm_exact_new(const bsm_survey *survey);

/* NULL, with the reason, if no good proposal is found. `effort` scales the warm-up. */
bsm_engine *bsm_independence_new(bsm_survey *survey, bsm_int effort, const char **reason);

/* What such an engine proposes from. */
const bsm_proposal *bsm_independence_proposal(const bsm_engine *engine);

typedef enum { BSM_HMC, BSM_NUTS, BSM_CAREFUL_NUTS, BSM_WALK, BSM_SLICE } bsm_kernel;

/* Each gives NULL, with the reason, if its warm-up breaks down. The first moves all the
 * coordinates as one block, and the second follows the plan's updates. A block that is moved with
 * its scales held pins them down, so a sweep that has one and `interweaves` ends with the joint
 * move. */
bsm_engine *bsm_joint_new(bsm_survey *survey, bsm_kernel kernel, const char **reason);
bsm_engine *bsm_gibbs_new(bsm_survey *survey, bsm_kernel kernel, bool interweaves,
                          const char **reason);

#endif
