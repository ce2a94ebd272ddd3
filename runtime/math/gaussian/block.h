/* The inside of a Gaussian block: its terms, the order of its elements, and its Cholesky factor. */
#ifndef BSM_GAUSSIAN_BLOCK_H
#define BSM_GAUSSIAN_BLOCK_H

#include "bsm_linear.h"

#include <stdbool.h>
#include <stdlib.h>

/* An affine form. The log density is the sum of -weight (form) (its partner) / 2. A square is its
 * own partner; a product is two forms, each with half of the weight. */
typedef struct {
  int start, end; /* its entries */
  int partner, group;
  double offset, weight;
  double own; /* the weight, but for its group's multiplier */
} bsm_form;

typedef struct {
  int form_count, entry_count;
  bsm_form *forms;
  int *elements; /* by entry */
  double *coefficients;
  double *linear; /* by element */
} bsm_quadratic;

/* Lists of numbers, one after another. */
typedef struct {
  bsm_int *starts;
  int *items;
} bsm_lists;

/* The elements that are mentioned, numbered by their place in the order of elimination. The
 * factor's first `sparse` columns are sparse, and the rest, its tail, are dense. */
typedef struct {
  int count;
  int *place;           /* by element, or -1 */
  int *element;         /* by place */
  int *places, *owners; /* by entry: its place and its form */
  bsm_lists entries;    /* by place */
  bool all_dense;
  double multiplications; /* in one factorisation, roughly */
  bool has_columns;
  int sparse, tail;
  bsm_lists rows; /* by sparse column: those under the diagonal, ascending */
} bsm_pattern;

/* The low parts are there only once double precision has proved too little. */
typedef struct {
  double *high, *low;
} bsm_numbers;

typedef struct {
  bsm_numbers columns, tail, work;
  double *reciprocals; /* of the sparse pivots */
  double *diagonal;    /* of the precision matrix */
  int *waiting, *next_waiting;
  bsm_int *next_row;
  /* The long squares' share of the tail, over the first one's weight. */
  double *gram, *batch;
  bool gram_is_current;
  double condition; /* an estimate, with the diagonal scaled to 1 */
} bsm_factor;

struct bsm_gaussian {
  int size;
  bsm_quadratic terms;
  int form_room, entry_room;
  int last_forms, last_entries; /* the counts at the last draw */
  bool second;                  /* the form being written is the second of a product */
  bool out_of_memory;
  bool ordered, factored;
  unsigned changes;
  bsm_pattern pattern;
  bsm_factor factor;
  double *centre, *step, *noise; /* by place */
  double *iteration;
  int group, group_count; /* there are none unless it is steady */
  double multipliers[BSM_GAUSSIAN_GROUPS];
  struct bsm_shortcut *shortcut; /* which stands in for draws, or NULL */
};

/* Gives a steady block these multipliers, which need not be its own, and brings the order of the
 * elements up to date; and then the factor. Each is false if it fails. */
bool bsm_block_order(bsm_gaussian *block, const double *multipliers);
bool bsm_block_factor(bsm_gaussian *block);

/* Resizes an array, keeping what it held. False, with the array gone, if memory has run out. */
#define BSM_RESIZE(array, count)                                                                   \
  (((array) = (__typeof__(array))bsm_resize(array, count, sizeof *(array))) != NULL)
void *bsm_resize(void *array, bsm_int count, size_t size);

/* Each is false if memory runs out. */
bool bsm_pattern_order(bsm_pattern *pattern, const bsm_quadratic *terms, int size);
bool bsm_pattern_find_columns(bsm_pattern *pattern, const bsm_quadratic *terms);
void bsm_pattern_free(bsm_pattern *pattern);

/* False too unless the precision matrix is positive definite. Vectors are by place. */
bool bsm_factor_compute(bsm_factor *factor, const bsm_pattern *pattern, const bsm_quadratic *terms);
void bsm_factor_solve(const bsm_factor *factor, const bsm_pattern *pattern, double *x);
void bsm_factor_transpose_solve(const bsm_factor *factor, const bsm_pattern *pattern, double *x);
void bsm_factor_free(bsm_factor *factor);

/* The most steps of conjugate gradients that are worth taking to avoid a factorisation, or 0. */
int bsm_iteration_budget(const bsm_pattern *pattern, const bsm_quadratic *terms);
/* Adds a draw from Normal(0, precision). Every term must be a square with no negative weight. */
void bsm_iteration_perturb(const bsm_pattern *pattern, const bsm_quadratic *terms, bsm_rng *rng,
                           double *x);
/* Solves precision x = b. It is rough if x is so large that rounding shows. `work` holds
 * BSM_ITERATION_VECTORS vectors. */
typedef enum { BSM_UNSOLVED, BSM_SOLVED_ROUGHLY, BSM_SOLVED } bsm_solution;
enum { BSM_ITERATION_VECTORS = 5 };
bsm_solution bsm_iteration_solve(const bsm_pattern *pattern, const bsm_quadratic *terms, int budget,
                                 const double *b, double *x, double *work);

/* The linear part of a form at x, and the transpose of that. */
static inline double bsm_form_at(const bsm_form *form, const bsm_pattern *pattern,
                                 const bsm_quadratic *terms, const double *x)
{
  double sum = 0;
  for (int e = form->start; e < form->end; e++)
    sum += terms->coefficients[e] * x[pattern->places[e]];
  return sum;
}

static inline void bsm_form_spread(const bsm_form *form, const bsm_pattern *pattern,
                                   const bsm_quadratic *terms, double multiple, double *x)
{
  for (int e = form->start; e < form->end; e++)
    x[pattern->places[e]] += multiple * terms->coefficients[e];
}

#endif
