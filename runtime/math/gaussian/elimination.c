/* Draws one part of some crossed effects given the rest. Its precision matrix has the shape of an
 * arrow, so elimination fills nothing in, and goes a whole colour at a time. */
#include "base/kernel.h"
#include "math/dense.h"
#include "math/gaussian/crossing.h"
#include "random/rng.h"

#include <math.h>
#include <string.h>

/* The gradient is a difference of numbers as large as the pull; small pivots magnify its error. */
static const double least_pivot = 1e-9, greatest_reach = 1e20;

static double *sums_over(const bsm_crossing *self, int colour)
{
  return self->sums + (bsm_int)colour * self->size;
}

static double *row_of(const bsm_crossing *self, int shift)
{
  return self->rows + (bsm_int)shift * self->size;
}

BSM_KERNEL static double add_up(bsm_int n, const double *x)
{
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (bsm_int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

BSM_KERNEL static double find_reach(bsm_int n, const double *pull, const double *diagonal)
{
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (bsm_int i = 0; i < n; i++)
    sum += pull[i] * pull[i] / diagonal[i];
  return sum;
}

static const double *share_of(const bsm_slab *slab, int other)
{
  return other < 0 ? slab->pull : slab->sums[other];
}

/* Of the sums over the other colour, or of the pull if that is -1. True if it has changed. */
static bool combine_column(const bsm_crossing *self, const double *multipliers, int colour,
                           int other)
{
  const bsm_colouring *c = self->colouring;
  const bsm_slab *slabs = c->slabs[colour];
  bool changed = false;
  for (int group = 0; group < c->group_count; group++)
    changed |= multipliers[group] != self->multipliers[group] && share_of(&slabs[group], other);
  if (!changed)
    return false;
  const int size = bsm_colour_size(c, colour);
  double *column = (other < 0 ? self->pull : sums_over(self, other)) + c->starts[colour];
  memset(column, 0, size * sizeof *column);
  for (int group = 0; group < c->group_count; group++)
    if (share_of(&slabs[group], other))
      bsm_axpy(size, multipliers[group], share_of(&slabs[group], other), column);
  if (other >= 0)
    self->whole[colour * c->count + other] = add_up(size, column);
  return true;
}

void bsm_crossing_combine(bsm_crossing *self, const double *multipliers)
{
  const bsm_colouring *c = self->colouring;
  for (int colour = 0; colour < c->count; colour++) {
    bool changed = false;
    for (int other = -1; other < c->count; other++)
      changed |= combine_column(self, multipliers, colour, other);
    if (changed)
      self->reaches[colour] = find_reach(bsm_colour_size(c, colour), self->pull + c->starts[colour],
                                         sums_over(self, colour) + c->starts[colour]);
  }
  memcpy(self->multipliers, multipliers, sizeof self->multipliers);
}

static void follow_links(const bsm_crossing *self, int colour)
{
  const bsm_colouring *c = self->colouring;
  const double *x = self->x;
  for (int group = 0; group < c->group_count; group++) {
    const bsm_slab *slab = &c->slabs[colour][group];
    for (int row = 0; slab->values && row < bsm_colour_size(c, colour); row++) {
      double sum = 0;
      for (bsm_int k = slab->links.starts[row]; k < slab->links.starts[row + 1]; k++)
        sum += slab->values[k] * x[slab->links.items[k]];
      self->linked[group][c->starts[colour] + row] = sum;
    }
  }
}

void bsm_crossing_enter(bsm_crossing *self, const bsm_tier *part)
{
  self->part = part;
  self->shift_count = 0;
  for (int colour = 0; colour < self->colouring->count; colour++)
    if (colour == part->colour || colour == part->outer)
      follow_links(self, colour);
    else
      self->shifted[self->shift_count++] = colour;
}

/* Copies a colour's columns into the factor, and finds its gradient. */
BSM_KERNEL static void load_colour(bsm_crossing *self, int colour)
{
  const bsm_colouring *c = self->colouring;
  const int first = c->starts[colour], size = bsm_colour_size(c, colour);
  const double *diagonal = sums_over(self, colour), *pull = self->pull, *x = self->x;
  double *gradient = row_of(self, self->shift_count), *pivots = self->reciprocals;
#pragma omp simd
  for (int i = first; i < first + size; i++) {
    pivots[i] = diagonal[i];
    gradient[i] = pull[i] - diagonal[i] * x[i];
  }
  for (int lone = c->wide; lone < c->count; lone++)
    bsm_axpy(size, -x[c->starts[lone]], sums_over(self, lone) + first, gradient + first);
  for (int group = 0; group < c->group_count; group++)
    if (c->slabs[colour][group].values)
      bsm_axpy(size, -self->multipliers[group], self->linked[group] + first, gradient + first);
  for (int k = 0; k < self->shift_count; k++)
    memcpy(row_of(self, k) + first, sums_over(self, self->shifted[k]) + first, size * sizeof *x);
}

static void load_shifts(bsm_crossing *self)
{
  const bsm_colouring *c = self->colouring;
  const int count = self->shift_count;
  for (int k = 0; k < count; k++) {
    const int colour = self->shifted[k];
    self->shifts[k] = add_up(bsm_colour_size(c, colour), self->pull + c->starts[colour]) -
                      bsm_dot(self->size, sums_over(self, colour), self->x);
    for (int l = 0; l <= k; l++)
      self->corner[k * count + l] = self->whole[colour * c->count + self->shifted[l]];
  }
}

BSM_KERNEL static void eliminate_colour(bsm_crossing *self, int colour)
{
  const int first = self->colouring->starts[colour], end = self->colouring->starts[colour + 1];
  const int count = self->shift_count;
  const double *diagonal = sums_over(self, colour);
  double *reciprocals = self->reciprocals, lost = 0;
#pragma omp simd reduction(+ : lost)
  for (int i = first; i < end; i++) {
    lost += reciprocals[i] > least_pivot * diagonal[i] ? 0 : 1;
    reciprocals[i] = 1 / sqrt(reciprocals[i]);
  }
  self->least = lost > 0 ? 0 : self->least;
  for (int k = 0; k <= count; k++) {
    double *row = row_of(self, k);
#pragma omp simd
    for (int i = first; i < end; i++)
      row[i] *= reciprocals[i];
  }
  for (int k = 0; k < count; k++) {
    const double *row = row_of(self, k) + first;
    self->shifts[k] -= bsm_dot(end - first, row, row_of(self, count) + first);
    for (int l = 0; l <= k; l++)
      self->corner[k * count + l] -= bsm_dot(end - first, row, row_of(self, l) + first);
  }
}

static void pass_to_parents(bsm_crossing *self)
{
  const bsm_tier *part = self->part;
  const bsm_colouring *c = self->colouring;
  const int first = c->starts[part->colour], size = bsm_colour_size(c, part->colour);
  for (int i = 0; i < size; i++) {
    self->to_parents[i] = sums_over(self, part->outer)[first + i] * self->reciprocals[first + i];
    self->reciprocals[c->starts[part->outer] + part->parents[i]] -=
        self->to_parents[i] * self->to_parents[i];
  }
  for (int k = 0; k <= self->shift_count; k++) {
    double *row = row_of(self, k);
    for (int i = 0; i < size; i++)
      row[c->starts[part->outer] + part->parents[i]] -= self->to_parents[i] * row[first + i];
  }
}

static bool eliminate_shifts(bsm_crossing *self)
{
  const bsm_int count = self->shift_count, colours = self->colouring->count;
  if (!bsm_cholesky_in_place(count, self->corner))
    return false;
  for (bsm_int k = 0; k < count; k++) {
    const double root = self->corner[k * (count + 1)];
    self->least = fmin(self->least, root * root / self->whole[self->shifted[k] * (colours + 1)]);
  }
  bsm_lower_solve(count, self->corner, self->shifts);
  return true;
}

bool bsm_crossing_factor(bsm_crossing *self, const double *multipliers)
{
  const bsm_tier *part = self->part;
  bsm_crossing_combine(self, multipliers);
  self->least = 1;
  load_shifts(self);
  load_colour(self, part->colour);
  eliminate_colour(self, part->colour);
  if (part->parents) {
    load_colour(self, part->outer);
    pass_to_parents(self);
    eliminate_colour(self, part->outer);
  }
  bool sound = eliminate_shifts(self) && self->least > least_pivot;
  for (int colour = 0; colour < self->colouring->count; colour++)
    sound &= self->reaches[colour] < greatest_reach * self->least;
  return sound;
}

static double log_width_of(const bsm_crossing *self, int colour)
{
  enum { RUN = 8 }; /* few enough that their product is within range */
  const int first = self->colouring->starts[colour], end = self->colouring->starts[colour + 1];
  const double *gradient = row_of(self, self->shift_count) + first;
  double sum = bsm_dot(end - first, gradient, gradient) / 2;
  for (int i = first; i < end; i += RUN) {
    double product = 1;
    for (int k = i; k < i + RUN && k < end; k++)
      product *= self->reciprocals[k];
    sum += log(product);
  }
  return sum;
}

double bsm_crossing_log_width(const bsm_crossing *self)
{
  const bsm_int count = self->shift_count;
  double sum = bsm_dot(count, self->shifts, self->shifts) / 2;
  for (bsm_int k = 0; k < count; k++)
    sum -= log(self->corner[k * (count + 1)]);
  sum += log_width_of(self, self->part->colour);
  return self->part->parents ? sum + log_width_of(self, self->part->outer) : sum;
}

static void add_noise(const bsm_crossing *self, bsm_rng *rng, int count, double *x)
{
  if (!rng)
    return;
  bsm_rng_fill_normals(rng, self->noise, count);
  bsm_axpy(count, 1, self->noise, x);
}

/* It leaves the steps where the gradient was. */
BSM_KERNEL static void draw_colour(const bsm_crossing *self, int colour, bsm_rng *rng, double *x)
{
  const int first = self->colouring->starts[colour];
  const int size = bsm_colour_size(self->colouring, colour);
  const double *reciprocals = self->reciprocals;
  double *steps = row_of(self, self->shift_count);
  add_noise(self, rng, size, steps + first);
  for (int k = 0; k < self->shift_count; k++)
    bsm_axpy(size, -self->shifts[k], row_of(self, k) + first, steps + first);
#pragma omp simd
  for (int i = first; i < first + size; i++) {
    steps[i] *= reciprocals[i];
    x[i] += steps[i];
  }
}

static void take_from_parents(const bsm_crossing *self)
{
  const bsm_tier *part = self->part;
  const bsm_colouring *c = self->colouring;
  double *steps = row_of(self, self->shift_count);
  for (int i = 0; i < bsm_colour_size(c, part->colour); i++)
    steps[c->starts[part->colour] + i] -=
        self->to_parents[i] * steps[c->starts[part->outer] + part->parents[i]];
}

BSM_KERNEL static void apply_shifts(const bsm_crossing *self, double *x)
{
  for (int k = 0; k < self->shift_count; k++) {
    const int *starts = self->colouring->starts + self->shifted[k], end = starts[1];
    const double shift = self->shifts[k];
#pragma omp simd
    for (int i = starts[0]; i < end; i++)
      x[i] += shift;
  }
}

void bsm_crossing_draw(bsm_crossing *self, bsm_rng *rng)
{
  add_noise(self, rng, self->shift_count, self->shifts);
  bsm_lower_transpose_solve(self->shift_count, self->corner, self->shifts);
  if (self->part->parents) {
    draw_colour(self, self->part->outer, rng, self->x);
    take_from_parents(self);
  }
  draw_colour(self, self->part->colour, rng, self->x);
  apply_shifts(self, self->x);
}
