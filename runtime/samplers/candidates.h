/* The ranking of the ways to sample a loaded model, and the signs that one of them is failing. */
#ifndef BSM_CANDIDATES_H
#define BSM_CANDIDATES_H

#include "samplers/engine.h"

enum { BSM_MOST_CANDIDATES = 8 };

typedef struct {
  enum {
    BSM_EXACT_DRAWS,
    BSM_PROPOSALS,
    BSM_REFITTED_PROPOSALS,
    BSM_MARGINAL_PROPOSALS,
    BSM_JOINT,
    BSM_GIBBS,
    BSM_FORWARD_DRAWS,
    BSM_ENSEMBLE,
    BSM_QUADRATURE,
    BSM_REJECTION
  } kind;
  bsm_kernel kernel; /* of its blocks */
  /* It yields to the next one if each step gives less than this share of an effective draw. */
  double least_yield;
  bool interweaves; /* see bsm_gibbs_new */

} bsm_candidate;

typedef struct {
  bsm_int count;
  bsm_candidate list[BSM_MOST_CANDIDATES];
} bsm_candidates;

bsm_candidates bsm_candidates_rank(const bsm_density *density, bsm_method method);

/* In one chain's operations. */
double bsm_cost_of_effective_draw(const bsm_engine *engine, const bsm_progress *progress);

/* Why the chains' mixing condemns the candidate, to follow "because"; or NULL. The `last`
 * candidate is given up only when there is no sign that it will ever converge. */
const char *bsm_candidate_judge(const bsm_candidate *candidate, bool last, const bsm_engine *engine,
                                const bsm_survey *survey, const bsm_progress *progress);

#endif
