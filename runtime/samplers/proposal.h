/* A mixture of multivariate Student-t densities that stands in for a posterior. A small share of
 * each component is Cauchy, so that the posterior's tails are covered wherever they lie. */
#ifndef BSM_PROPOSAL_H
#define BSM_PROPOSAL_H

#include "samplers/modes.h"
#include "samplers/warp.h"

enum { BSM_MOST_COMPONENTS = BSM_MOST_MODES + 104 };

typedef struct {
  double weight;
  double *mean, *factor;
  double body_height, tail_height; /* of its two parts at the mean, over exp(log_unit) */
} bsm_component;

typedef struct {
  const bsm_crew *crew;
  bsm_int size, count;
  bsm_component components[BSM_MOST_COMPONENTS];
  bsm_int df;
  double tail_share;
  bool unimodal, warped;
  bsm_warp *warps; /* if it is warped: the components lie on these bent axes */
  double log_unit; /* its densities are given as multiples of exp(log_unit) */
} bsm_proposal;

/* One component for each mode. */
bsm_proposal *bsm_proposal_new(const bsm_modes *modes);
bsm_proposal *bsm_proposal_clone(const bsm_proposal *proposal);
void bsm_proposal_copy(const bsm_proposal *from, bsm_proposal *to);
/* Adds a copy of one of its components. */
bsm_component *bsm_proposal_add(bsm_proposal *proposal, const bsm_component *like);
/* Adds one whose mean and factor are on the unbent axes, and prepares. False if there is no room.
 */
bool bsm_proposal_cover(bsm_proposal *proposal, const double *mean, const double *factor,
                        double weight);
/* Call it after any change. */
void bsm_proposal_prepare(bsm_proposal *proposal);

/* A strip of points, with their densities. `work` has room for a strip. */
void bsm_proposal_draw(const bsm_proposal *proposal, bsm_rng *rng, double *work, double *strip,
                       double *densities);

/* Puts a strip on the bent axes, and keeps densities of its points true to them. */
void bsm_proposal_bend(const bsm_proposal *proposal, double *strip, double *densities);
/* Of a strip on the bent axes. */
void bsm_proposal_density(const bsm_proposal *proposal, const double *strip, double *work,
                          double *densities);

/* One component's view of a strip of points. */
typedef struct {
  double distances[BSM_STRIP]; /* squared, in its standard units */
  double body[BSM_STRIP], tail[BSM_STRIP];
} bsm_terms;
void bsm_proposal_terms(const bsm_proposal *proposal, const bsm_component *component,
                        const double *strip, double *whitened, bsm_terms *terms);

#endif
