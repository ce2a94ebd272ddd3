/* Moves a block with a factor that was made for other multipliers. Their ratios to the largest
 * group's are rounded up to a coarse grid, so that a few factors serve a whole run.
 *
 * The rounded precision is R = Q + E, where the excess E is a sum of squares. Given x, let u be
 * Normal(E x, E); then x given u has precision R, and R times its mean is the pull plus u (Geman
 * and Yang 1995). Drawing each in turn is exact. */
#include "base/context.h"
#include "math/dense.h"
#include "math/gaussian/shortcut.h"
#include "random/rng.h"

#include <math.h>
#include <string.h>

enum { KEPT = 6, STEPS_IN_OCTAVE = 2 };
static const double most_numbers = 1e7; /* in one chain's factors, unless there are only two */

typedef struct {
  double ratios[BSM_GAUSSIAN_GROUPS];
  bsm_factor factor; /* just what its solves read */
  bsm_int last_use;  /* or 0 */
} Kept;

typedef struct {
  bsm_shortcut shortcut;
  int size, lead, room;
  int *others; /* the forms of the other groups */
  int other_count;
  /* For each group: the gradient at zero, by place, and the weighted sum of squares there. */
  double *pulls, squares[BSM_GAUSSIAN_GROUPS];
  bool used[BSM_GAUSSIAN_GROUPS];
  /* The rest is each chain's own. */
  double *x, *y;
  Kept kept[KEPT];
  bsm_int moves;
} Rounding;

static bool round_ratios(const Rounding *self, const bsm_gaussian *block, double *ratios)
{
  for (int group = 0; group < block->group_count; group++) {
    if (!self->used[group])
      continue;
    const double ratio = block->multipliers[group] / block->multipliers[self->lead];
    if (!(block->multipliers[group] > 0 && ratio > 1e-100 && ratio < 1e100))
      return false;
    ratios[group] = exp2(ceil(STEPS_IN_OCTAVE * log2(ratio)) / STEPS_IN_OCTAVE);
  }
  return true;
}

static void exchange(double **a, double **b)
{
  double *kept = *a;
  *a = *b;
  *b = kept;
}

static const bsm_factor *find_factor(Rounding *self, bsm_gaussian *block, const double *ratios)
{
  Kept *oldest = self->kept;
  for (Kept *kept = self->kept; kept < self->kept + self->room; kept++) {
    bool same = kept->last_use > 0;
    for (int group = 0; group < block->group_count; group++)
      same &= kept->ratios[group] == ratios[group];
    if (same) {
      kept->last_use = ++self->moves;
      return &kept->factor;
    }
    oldest = kept->last_use < oldest->last_use ? kept : oldest;
  }
  if (!bsm_block_order(block, ratios) || !bsm_block_factor(block))
    return NULL;
  exchange(&oldest->factor.columns.high, &block->factor.columns.high);
  exchange(&oldest->factor.tail.high, &block->factor.tail.high);
  exchange(&oldest->factor.reciprocals, &block->factor.reciprocals);
  block->factored = false;
  oldest->factor.condition = block->factor.condition;
  memcpy(oldest->ratios, ratios, sizeof oldest->ratios);
  oldest->last_use = ++self->moves;
  return &oldest->factor;
}

/* The sum of squares at zero bounds the squared distance to the mean, in sds. */
static bool mean_is_near(const Rounding *self, const bsm_gaussian *block, const bsm_factor *factor)
{
  double squares = self->size;
  for (int group = 0; group < block->group_count; group++)
    squares += self->used[group] ? block->multipliers[group] * self->squares[group] : 0;
  return sqrt(squares) * factor->condition < 1e10;
}

static void draw_pull(const Rounding *self, const bsm_gaussian *block, const double *ratios,
                      bsm_rng *rng, double *pull)
{
  bsm_fill(self->size, 0, pull);
  for (bsm_int group = 0; group < block->group_count; group++)
    if (self->used[group])
      bsm_axpy(self->size, block->multipliers[group], self->pulls + group * self->size, pull);
  for (int k = 0; k < self->other_count; k++) {
    const bsm_form *form = &block->terms.forms[self->others[k]];
    const double excess = form->own * fmax(0, block->multipliers[self->lead] * ratios[form->group] -
                                                  block->multipliers[form->group]);
    const double value = bsm_form_at(form, &block->pattern, &block->terms, self->x);
    bsm_form_spread(form, &block->pattern, &block->terms,
                    excess * value + sqrt(excess) * bsm_rng_normal(rng), pull);
  }
}

static bool move(bsm_shortcut *shortcut, bsm_gaussian *block, bsm_rng *rng, double *values)
{
  Rounding *self = (Rounding *)shortcut;
  double ratios[BSM_GAUSSIAN_GROUPS] = {0};
  const bsm_factor *factor =
      round_ratios(self, block, ratios) ? find_factor(self, block, ratios) : NULL;
  if (!factor || !mean_is_near(self, block, factor))
    return false;
  const int *element = block->pattern.element;
  for (int i = 0; i < self->size; i++)
    self->x[i] = isfinite(values[element[i]]) ? values[element[i]] : 0;
  const double sd = 1 / sqrt(block->multipliers[self->lead]);
  draw_pull(self, block, ratios, rng, self->y);
  bsm_factor_solve(factor, &block->pattern, self->y);
  bsm_rng_fill_normals(rng, self->x, self->size);
  bsm_axpy(self->size, sd, self->y, self->x);
  bsm_factor_transpose_solve(factor, &block->pattern, self->x);
  for (int i = 0; i < self->size; i++)
    values[element[i]] = sd * self->x[i];
  return true;
}

/* The greatest share of R that E can be. */
static double correlation(bsm_shortcut *shortcut, const bsm_gaussian *block)
{
  (void)shortcut, (void)block;
  return 1 - exp2(-1.0 / STEPS_IN_OCTAVE);
}

static void release(void *resource)
{
  Rounding *self = resource;
  for (int k = 0; k < KEPT; k++)
    bsm_factor_free(&self->kept[k].factor);
}

static bsm_shortcut *another(const bsm_shortcut *shortcut, bsm_context *context)
{
  Rounding *self = BSM_NEW(context, Rounding, 1);
  *self = *(const Rounding *)shortcut;
  memset(self->kept, 0, sizeof self->kept);
  self->x = bsm_allocate(context, self->size);
  self->y = bsm_allocate(context, self->size);
  bsm_defer(context, release, self);
  return &self->shortcut;
}

/* Finds the largest group. False unless every term is a square with no negative weight. */
static bool sum_groups(Rounding *self, const bsm_gaussian *block)
{
  bsm_int entries[BSM_GAUSSIAN_GROUPS] = {0};
  for (int f = 0; f < block->terms.form_count; f++) {
    const bsm_form *form = &block->terms.forms[f];
    if (form->partner != f || !(form->own >= 0))
      return false;
    if (form->own == 0)
      continue;
    self->used[form->group] = true;
    self->squares[form->group] += form->own * form->offset * form->offset;
    bsm_form_spread(form, &block->pattern, &block->terms, -form->own * form->offset,
                    self->pulls + (bsm_int)form->group * self->size);
    entries[form->group] += form->end - form->start;
    self->lead = entries[form->group] > entries[self->lead] ? form->group : self->lead;
  }
  return self->used[self->lead];
}

bsm_shortcut *bsm_rounding_new(bsm_context *context, bsm_gaussian *block)
{
  const bsm_pattern *pattern = &block->pattern;
  Rounding self = {{"draws with a few kept factors", 0, move, correlation, another},
                   pattern->count,
                   .pulls = bsm_allocate(context, (double)block->group_count * pattern->count)};
  if (!bsm_gaussian_is_factored(block) || !sum_groups(&self, block) ||
      !bsm_pattern_find_columns(&block->pattern, &block->terms))
    return NULL;
  self.shortcut.cost = 0.3 * pattern->tail * pattern->tail + 20.0 * pattern->count +
                       2 * (double)pattern->rows.starts[pattern->sparse];
  const double numbers =
      (double)pattern->tail * pattern->tail + (double)pattern->rows.starts[pattern->sparse];
  self.room = (int)fmax(2, fmin(KEPT, most_numbers / numbers));
  for (int f = 0; f < block->terms.form_count; f++) {
    const bsm_form *form = &block->terms.forms[f];
    if (form->group == self.lead || form->own == 0)
      continue;
    *BSM_APPEND(context, self.others, self.other_count) = f;
    self.shortcut.cost += 5 + 2 * (form->end - form->start);
  }
  return another(&self.shortcut, context);
}
