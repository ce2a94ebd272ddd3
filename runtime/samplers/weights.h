/* Importance samples, and what their weights say of the proposal. */
#ifndef BSM_WEIGHTS_H
#define BSM_WEIGHTS_H

#include "samplers/proposal.h"
#include "samplers/scorers.h"

enum { BSM_OCTAVES = 16 };

/* Of weights whose mean is about 1. */
typedef struct {
  double count, sum, squares, largest;
  double octaves[BSM_OCTAVES]; /* how many lie from 2^k up to twice that, the last with no limit */
} bsm_tally;

void bsm_tally_add(bsm_tally *tally, const double *weights, bsm_int count);
void bsm_tally_merge(bsm_tally *tally, const bsm_tally *other);
double bsm_tally_efficiency(const bsm_tally *tally); /* effective draws for each weight */
/* Whether the large weights have a Pareto tail too heavy for their mean to be trusted. */
bool bsm_tally_is_heavy(const bsm_tally *tally);

typedef struct {
  const bsm_density *density;
  bsm_scorers *scorers;
  bsm_int count;         /* of points: a multiple of BSM_STRIP */
  double *strips;        /* the points, strip after strip */
  double *log_densities; /* of the target */
  double *densities;     /* of the proposal, over exp(log_unit) */
  double log_unit;
  double *weights; /* their mean is 1, unless all are 0 */
  double log_mass; /* the estimate of the target's log integral */
  bsm_tally tally;
  double **work; /* room for a strip, for each chain */
} bsm_sample;

bsm_sample *bsm_sample_new(const bsm_density *density, bsm_int capacity);
/* Replaces it by `count` new points, which the whole crew draws and scores. */
void bsm_sample_draw(bsm_sample *sample, const bsm_proposal *proposal, bsm_int count);
/* Turns a strip's log densities into its weights, by the sample's estimate of the mass. It leaves
 * the strip on the proposal's axes. */
void bsm_sample_weigh(const bsm_sample *sample, const bsm_proposal *proposal, double *strip,
                      double *weights);
/* A point, with chance in proportion to its weight. */
void bsm_sample_pick(const bsm_sample *sample, bsm_rng *rng, double *x);

static inline double *bsm_sample_strip(const bsm_sample *sample, bsm_int first_point)
{
  return sample->strips + first_point * sample->density->size;
}

#endif
