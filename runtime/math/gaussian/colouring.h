/* A steady block's precision matrix, laid out by colours. A colour is a set of one variable's
 * elements of which no two share a term: the levels of a factor, which is wide, or one coefficient.
 */
#ifndef BSM_GAUSSIAN_COLOURING_H
#define BSM_GAUSSIAN_COLOURING_H

#include "math/gaussian/block.h"

enum { BSM_MOST_COLOURS = 64, BSM_MOST_WIDE = 16 };

/* One group's share of one colour's rows. Whatever would be all zeros is NULL. */
typedef struct {
  double *sums[BSM_MOST_COLOURS]; /* of each row over a colour's columns */
  double *pull;                   /* the gradient at zero */
  /* If the colour is wide, the entries in the columns of other wide colours. */
  bsm_lists links;
  double *values;
} bsm_slab;

/* Its forms lie within these, among others. */
typedef struct {
  int first, end, count;
} bsm_group;

/* Elements are numbered by colour, and the wide colours come first. */
typedef struct {
  int count, wide, group_count;
  int starts[BSM_MOST_COLOURS + 1];
  int *element, *numbers; /* each is the inverse of the other */
  bsm_group forms[BSM_GAUSSIAN_GROUPS];
  bsm_slab *slabs[BSM_MOST_COLOURS]; /* for each group */
} bsm_colouring;

/* NULL if there would be too many colours, or no wide one. */
const bsm_colouring *bsm_colouring_new(bsm_context *context, const bsm_gaussian *block,
                                       const bsm_int *ends);

static inline int bsm_colour_size(const bsm_colouring *colouring, int colour)
{
  return colouring->starts[colour + 1] - colouring->starts[colour];
}

#endif
