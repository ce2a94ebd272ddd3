/* The chains of one job, and what they share. Only the calling thread allocates, from the crew's
 * context; so whatever takes a crew and makes something must run within bsm_context_try. */
#ifndef BSM_CREW_H
#define BSM_CREW_H

#include "base/context.h"
#include "base/pool.h"
#include "bsm_plan.h"
#include "data/instance.h"
#include "random/rng.h"

#include <signal.h>

typedef struct {
  bsm_int index;
  State *state;
  bsm_int evaluations; /* passes over the model */
  bsm_rng rng;
} bsm_chain;

typedef struct {
  const bsm_instance *instance;
  const bsm_model *model;
  const bsm_plan *plan;
  const Data *data;
  bsm_context *context;
  bsm_pool *pool;                         /* or NULL */
  const volatile sig_atomic_t *interrupt; /* or NULL */
  bool warming;                           /* all that is under way may be dropped at an interrupt */
  bsm_int count;
  bsm_chain **chains;
  bsm_int sampled_count;
  bsm_int *sampled; /* the unknowns with a free element, and the imputed variables with a gap */
  bool plain;       /* the data are complete and nothing is held, so the whole plan applies */
} bsm_crew;

/* Chain c draws from stream c. */
bsm_crew *bsm_crew_new(bsm_context *context, const bsm_instance *instance, bsm_int count,
                       uint64_t seed);

/* The quickest that applies. */
const bsm_target *bsm_crew_target(const bsm_crew *crew);

/* One more chain, which the crew does not count, with no stream of its own. */
bsm_chain *bsm_chain_new(const bsm_crew *crew, bsm_int index);

/* Zeroed, and sharing no cache line with anything else. */
void *bsm_crew_bytes(const bsm_crew *crew, size_t size);
double *bsm_crew_doubles(const bsm_crew *crew, bsm_int count);

/* Does the task for each chain: on the pool, unless `cost`, a count of the operations in all of
 * them, would not repay waking it. */
typedef void bsm_chain_task(void *shared, bsm_chain *chain);
void bsm_crew_run(const bsm_crew *crew, double cost, bsm_chain_task *task, void *shared);

bsm_int bsm_crew_evaluations(const bsm_crew *crew);

static inline bool bsm_crew_interrupted(const bsm_crew *crew)
{
  return crew->interrupt && *crew->interrupt;
}

/* Whether warm-up has been called off. Then no point has density, so that every search ends at
 * once, and bsm_crew_run abandons the crew's job. */
static inline bool bsm_crew_called_off(const bsm_crew *crew)
{
  return crew->warming && bsm_crew_interrupted(crew);
}
void bsm_crew_stop_if_called_off(const bsm_crew *crew);

static inline double *bsm_chain_values(const bsm_crew *crew, const bsm_chain *chain,
                                       bsm_int variable)
{
  return bsm_state_values(crew->instance, chain->state, variable);
}

static inline struct bsm_gaussian *bsm_chain_gaussian(const bsm_chain *chain,
                                                      const bsm_update *update)
{
  return *(struct bsm_gaussian **)bsm_field_values(chain->state, update->gaussian, 0);
}

/* The log joint density of the chain's values; never NaN. */
double bsm_chain_log_joint(const bsm_crew *crew, bsm_chain *chain);
/* A Metropolis test, which a NaN fails. */
bool bsm_chain_accepts(bsm_chain *chain, double log_ratio);
/* A sampled variable that has a NaN, or -1. */
bsm_int bsm_chain_find_nan(const bsm_crew *crew, const bsm_chain *chain);
/* Sweeps by the plan's exact updates alone. False if a NaN or a call to stop cut that short. */
bool bsm_chain_sweep_exactly(const bsm_crew *crew, bsm_chain *chain, bsm_int sweeps,
                             bool only_reals);

bool bsm_is_listed(const bsm_int *list, bsm_int count, bsm_int variable);
bool bsm_is_sampled(const bsm_crew *crew, bsm_int variable);
bool bsm_is_discrete(const bsm_crew *crew, bsm_int variable);
bool bsm_is_free(const bsm_crew *crew, bsm_int variable, bsm_int element);

/* What bounds every element. The kernels take values beyond it to be impossible, unchecked. */
typedef struct {
  double lo, hi;
} bsm_bounds;
bsm_bounds bsm_variable_bounds(const bsm_crew *crew, bsm_int variable);

/* "a, b, c", cut short if there are many. */
const char *bsm_crew_names(const bsm_crew *crew, const bsm_int *variables, bsm_int count);

/* Bytes on their way to or from a chain. With no bytes, it only measures. */
typedef struct {
  char *bytes;
  size_t size;
  bool loading;
} bsm_parcel;
void bsm_parcel_carry(bsm_parcel *parcel, void *thing, size_t size);
void bsm_parcel_carry_values(bsm_parcel *parcel, const bsm_crew *crew, bsm_chain *chain);

#endif
