/* The ranks of true values among posterior draws: testing that they are uniform, and showing them.
 */
#ifndef BSM_RANKS_H
#define BSM_RANKS_H

#include "base/context.h"

#include <stdio.h>

enum { BSM_RANK_BINS = 16, BSM_RANK_TERMS = 4 };

typedef struct {
  const char *name;
  double count, bins[BSM_RANK_BINS];
  double terms[BSM_RANK_TERMS]; /* sums of the ranks' Legendre polynomials */
} bsm_ranks;

/* The rank is scaled to lie between 0 and 1. */
void bsm_ranks_add(bsm_ranks *ranks, double rank);
/* By Neyman's smooth test, which is keenest against a wrong centre, spread, skew or tail. */
double bsm_ranks_p_value(const bsm_ranks *ranks);
/* What most marks them out from uniform ranks, for people. */
const char *bsm_ranks_symptom(const bsm_ranks *ranks);

/* Histograms of them all, or of those with the least p-values if there are many. One whose p-value
 * is below `level` is marked. */
typedef struct {
  const bsm_ranks *list;
  bsm_int count;
  double level;
} bsm_rank_plot;

void bsm_ranks_write_text(bsm_context *context, bsm_rank_plot plot, FILE *file);
void bsm_ranks_write_svg(bsm_context *context, bsm_rank_plot plot, FILE *file);

#endif
