/* Moves that leave a steady Gaussian block's density invariant, for far less than a draw costs. */
#ifndef BSM_GAUSSIAN_SHORTCUT_H
#define BSM_GAUSSIAN_SHORTCUT_H

#include "math/gaussian/block.h"

/* Each serves one chain. */
typedef struct bsm_shortcut bsm_shortcut;
struct bsm_shortcut {
  const char *description;
  double cost; /* in the units of bsm_draw_cost */
  /* False, changing no value, if rounding errors might show. The multipliers alone decide that, so
   * a draw may take its place. */
  bool (*move)(bsm_shortcut *shortcut, bsm_gaussian *block, bsm_rng *rng, double *values);
  /* The greatest correlation between successive values of any linear function of the elements,
   * under the block's multipliers. An estimate may improve with each call. */
  double (*correlation)(bsm_shortcut *shortcut, const bsm_gaussian *block);
  bsm_shortcut *(*another)(const bsm_shortcut *shortcut, bsm_context *context);
};

/* What follows takes a steady block that has been ordered. */

/* Roughly, in nanoseconds. */
double bsm_draw_cost(const bsm_gaussian *block);

/* Each is NULL if it does not suit the block. `ends` says where each variable's elements end. */
bsm_shortcut *bsm_crossing_new(bsm_context *context, const bsm_gaussian *block,
                               const bsm_int *ends);
bsm_shortcut *bsm_rounding_new(bsm_context *context, bsm_gaussian *block);

/* A crossing draws its parts in turn. Before each, a visitor may change the multipliers, given all
 * the elements outside the part. */
typedef struct bsm_crossing bsm_crossing;
typedef void bsm_crossing_visit(void *visitor, int part);
void bsm_crossing_set_visit(bsm_shortcut *crossing, bsm_crossing_visit *visit, void *visitor);
/* One that holds every factor which the marked groups reach; or -1. */
int bsm_crossing_find_part(const bsm_shortcut *crossing, const bool *groups);
int bsm_crossing_count_forms(const bsm_shortcut *crossing, int group);
/* The log of the integral of the block's terms over the part being visited, but for a constant of
 * that visit; NaN where rounding errors might show. */
double bsm_crossing_log_mass(bsm_shortcut *crossing, const bsm_gaussian *block);

#endif
