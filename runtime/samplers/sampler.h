/* From a loaded model to a stream of posterior draws. The sampler ranks its candidate methods,
 * warms the first one up, and moves to the next when a review finds it wanting. It decides by
 * counted work alone, so that a seed fixes the draws at any thread count.
 *
 *   create; warm_up; then `advance` each chain, and `review` at each check.
 */
#ifndef BSM_SAMPLER_H
#define BSM_SAMPLER_H

#include "base/error.h"
#include "base/pool.h"
#include "data/instance.h"

#include <signal.h>

typedef struct bsm_sampler bsm_sampler;

typedef enum {
  BSM_METHOD_AUTO,
  BSM_METHOD_GIBBS,
  BSM_METHOD_METROPOLIS,
  BSM_METHOD_SLICE,
  BSM_METHOD_NUTS,
  BSM_METHOD_ENSEMBLE, /* each chain is a walker */
  BSM_METHOD_QUADRATURE,
  BSM_METHOD_REJECTION,
} bsm_method;

/* What these point to must outlive the sampler. */
typedef struct {
  bsm_method method;
  int chains;
  uint64_t seed;  /* the sampler takes the streams numbered below BSM_SAMPLER_STREAMS */
  bsm_int warmup; /* steps for each chain, or -1 for as many as are needed */
  bsm_int thin;   /* steps for each kept draw, or 0 to let the sampler choose */
  double ess;     /* roughly how many effective draws are wanted; it sets what warm-up may cost */
  bsm_pool *pool;
  /* For each variable, not 0 if its value is read after a draw, even if only to compute a report
   * or a prediction; or NULL for all. The others may be stale. */
  const double *wanted;
  const volatile sig_atomic_t *interrupt; /* warm-up ends early once it is set; or NULL */
  bsm_words proposal;                     /* for rejection, as --proposal gives them */
} bsm_sampler_settings;

enum { BSM_SAMPLER_STREAMS = 1 << 30 };

/* NULL, with a message, if the method cannot serve this model or memory runs out. */
bsm_sampler *bsm_sampler_create(bsm_instance *instance, const bsm_sampler_settings *settings,
                                bsm_error *error);
void bsm_sampler_destroy(bsm_sampler *sampler);

typedef enum {
  BSM_GO_ON,
  BSM_START_AGAIN, /* discard the draws so far, and call `warm_up` again */
  BSM_UNTRUSTED,   /* stop, and report what there is with the message */
  BSM_FAILED,      /* there are no draws to be had; the message says why */
} bsm_verdict;

/* Finds starts and tunes the best candidate that is left, using the pool. It gives BSM_GO_ON or
 * BSM_FAILED. Nothing adapts after it. If it was interrupted, take no draws. */
bsm_verdict bsm_sampler_warm_up(bsm_sampler *sampler, bsm_error *error);

/* One kept draw. */
typedef struct {
  double log_density; /* of the target, up to a constant; NaN if the method never computes one */
  double acceptance;  /* the mean chance of acceptance; 1 for exact draws */
  int depth;          /* of a Hamiltonian tree, or 0 */
  int evaluations;    /* densities, gradients or sweeps */
  bool divergent;
  bool repeated; /* every wanted value is that of the chain's previous draw */
} bsm_draw;

/* Moves one chain on by one kept draw, and leaves the unknowns and imputed data in its State.
 * Different chains may be advanced at once; only a lone chain uses the pool. */
bsm_draw bsm_sampler_advance(bsm_sampler *sampler, int chain);
/* The walkers of an ensemble move together: call this before each round of `advance`. It uses the
 * pool, and does nothing for other methods. */
void bsm_sampler_step(bsm_sampler *sampler);
/* The caller may run `forward` on it between draws, for named values and predictions. */
State *bsm_sampler_state(bsm_sampler *sampler, int chain);

/* What the caller's diagnostics say of the draws since the last warm-up. */
typedef struct {
  bsm_int draws;     /* in each chain */
  double ess, rhat;  /* the worst of any kept element; 0 and infinity if a chain is stuck */
  const char *worst; /* the names of the worst elements, as in "mu[1], tau"; or NULL */
  bool last;         /* the caller would stop here, having met its goal or drawn a fixed number */
} bsm_progress;

/* Call it at every check, the last included, while no chain is moving. At the last check,
 * BSM_GO_ON means that the sampler knows of nothing wrong. It bounds the work of a run that shows
 * no sign of converging. */
bsm_verdict bsm_sampler_review(bsm_sampler *sampler, const bsm_progress *progress,
                               bsm_error *message);

/* What was chosen, and why. It lasts until the next warm-up or review. */
typedef struct {
  const char *method;  /* "exact", "independence", "gibbs", "hmc", "nuts", "metropolis", "slice" */
  const char *reasons; /* a few lines for people, on each candidate that was tried */
  bsm_int attempt;     /* how many times a review has said to start again */
  bsm_int thin;        /* steps in each kept draw */
  bsm_int warmup_evaluations, evaluations; /* in all chains */
  double ess_per_draw; /* a forecast from warm-up, to place the first check; at most 1 */
  double cost;         /* a rough count of arithmetic operations in one kept draw */
  bool independent;    /* the draws are exact and independent */
} bsm_sampler_record;

bsm_sampler_record bsm_sampler_describe(bsm_sampler *sampler);

/* To resume: create with the same settings, warm up, and then `start_again` and warm up once more
 * for each `attempt` in the saved record; then load each chain. */
void bsm_sampler_start_again(bsm_sampler *sampler);
size_t bsm_sampler_chain_size(const bsm_sampler *sampler);
void bsm_sampler_save_chain(const bsm_sampler *sampler, int chain, void *bytes);
void bsm_sampler_load_chain(bsm_sampler *sampler, int chain, const void *bytes);

#endif
