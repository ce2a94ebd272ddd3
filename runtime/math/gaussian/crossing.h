/* The inside of the shortcut for crossed effects. */
#ifndef BSM_GAUSSIAN_CROSSING_H
#define BSM_GAUSSIAN_CROSSING_H

#include "math/gaussian/colouring.h"
#include "math/gaussian/shortcut.h"

/* What is drawn at once: a wide colour, perhaps another in which it is nested, and a shift of all
 * the elements of each colour besides. */
typedef struct {
  int colour, outer; /* or -1 */
  int *parents;      /* by row of the first: a row of the other */
} bsm_tier;

struct bsm_crossing {
  bsm_shortcut shortcut;
  const bsm_colouring *colouring;
  int size; /* the elements in all the colours */
  bsm_tier *parts;
  int part_count;

  /* The rest is each chain's own. First the slabs times these multipliers, a column at a time; the
   * precision of the shifts; and each colour's sum of squared pulls over the diagonal. */
  double multipliers[BSM_GAUSSIAN_GROUPS];
  double *sums, *pull, *whole;
  double reaches[BSM_MOST_COLOURS];

  /* The part under way, and each group's links times x. */
  const bsm_tier *part;
  double *x, *linked[BSM_GAUSSIAN_GROUPS];
  int shift_count, shifted[BSM_MOST_COLOURS];
  /* Its factor: the rows for the shifts, with the gradient after them, and their corner. */
  double *rows, *corner, *reciprocals, *to_parents;
  double shifts[BSM_MOST_COLOURS];
  double least; /* of the shares of the diagonal that the pivots keep */
  double *noise;

  bsm_crossing_visit *visit;
  void *visitor;
  double first_multipliers[BSM_GAUSSIAN_GROUPS], squares[BSM_GAUSSIAN_GROUPS]; /* NaN if unknown */
  double *probe; /* the slowest direction so far */
};

/* The steps in a part's draw. It may be factored any number of times, and that is false if rounding
 * errors might show. Without a stream, x goes to the conditional mean. */
void bsm_crossing_enter(bsm_crossing *self, const bsm_tier *part);
bool bsm_crossing_factor(bsm_crossing *self, const double *multipliers);
void bsm_crossing_draw(bsm_crossing *self, bsm_rng *rng);

/* Once it is factored, the log of the density's integral over the part, over its value at x. */
double bsm_crossing_log_width(const bsm_crossing *self);
/* Brings `sums` and `pull` up to date, as far as the multipliers have changed. */
void bsm_crossing_combine(bsm_crossing *self, const double *multipliers);

#endif
