/* The proposals of rejection sampling. Each has its own vector of numbers for a point. */
#ifndef BSM_OFFERS_H
#define BSM_OFFERS_H

#include "questions/slots.h"
#include "samplers/engine.h"

typedef struct bsm_offer bsm_offer;

struct bsm_offer {
  const char *name;
  bsm_int size;
  const bsm_slot *slots; /* of its numbers, if they are values; or NULL */
  void (*draw)(const bsm_offer *offer, bsm_chain *chain, double *strip);
  /* The log of the posterior's density over the proposal's, up to a constant. It is never NaN, and
   * is +inf where only the posterior has density. */
  void (*weigh)(const bsm_offer *offer, bsm_chain *chain, const double *strip, double *log_weights);
  void (*read)(const bsm_offer *offer, bsm_chain *chain, double *x); /* from the chain's values */
  void (*write)(const bsm_offer *offer, bsm_chain *chain, const double *x); /* all of them */
  /* Gives an offer that is denser at x, or NULL. Or NULL. */
  const bsm_offer *(*cover)(const bsm_offer *offer, const double *x);
};

/* Each gives NULL, with the reason, if the model does not suit it. */
typedef bsm_offer *bsm_offer_maker(bsm_survey *survey, const char **reason);
/* The families that the settings name, and a uniform box for the other unknowns. */
bsm_offer_maker bsm_offer_by_element;
bsm_offer_maker bsm_offer_prior;
bsm_offer_maker bsm_offer_fitted;

#endif
