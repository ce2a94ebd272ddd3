/* The summary and diagnostics of one value's draws. */
#ifndef BSM_SUMMARY_H
#define BSM_SUMMARY_H

#include "bsm_model.h"

enum { BSM_HISTOGRAM_BINS = 12, BSM_HISTOGRAM_LEVELS = 8 };

/* A figure that does not exist is NaN: all of them if a draw is NaN, and the diagnostics if the
 * draws are all the same or a chain has fewer than four. */
typedef struct {
  double mean, sd;
  double lower, median, upper; /* the 2.5%, 50% and 97.5% points */
  double mcse;                 /* of the mean */
  double ess_bulk, ess_tail, rhat;
  /* The least ESS of the bulk and the tails, with ties at the 95% point counted on either side. */
  double ess_least;
  uint8_t histogram[BSM_HISTOGRAM_BINS]; /* heights from 0 to BSM_HISTOGRAM_LEVELS */
} bsm_summary;

bsm_summary bsm_summary_unknown(void);

/* What the summaries of many values with the same number of draws have in common. */
typedef struct {
  bsm_int chains, length; /* their product is from 1 to BSM_MOST_DRAWS */
  double *scores;         /* room for chains * length doubles */
} bsm_summariser;

enum { BSM_MOST_CHAINS = 4096, BSM_MOST_DRAWS = 2000000000 };

/* Fills in the scores. */
void bsm_summariser_prepare(bsm_summariser summariser);
/* How many doubles of scratch a summary needs; a multiple of 8. */
bsm_int bsm_summary_room(bsm_summariser summariser);
/* The chains lie one after another in `draws`, which is overwritten. */
bsm_summary bsm_summarise(bsm_summariser summariser, double *draws, double *scratch);

#endif
