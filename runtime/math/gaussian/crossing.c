/* Draws crossed effects one factor at a time. Each is drawn together with every lone coefficient,
 * which extends the collapsed sampler of Papaspiliopoulos, Roberts and Zanella (2020), and with a
 * shift of all the levels of each other factor, so that it does not matter which is centred. A
 * factor that is nested in another is drawn with that one too. */
#include "math/gaussian/crossing.h"

#include "base/context.h"
#include "math/dense.h"
#include "random/rng.h"

#include <math.h>
#include <string.h>

enum { PROBE_STEPS = 10 };

/* Only a real move, which has a stream, is visited. */
static bool draw_parts(bsm_crossing *self, const bsm_gaussian *block, bsm_rng *rng)
{
  for (int k = 0; k < self->part_count; k++) {
    bsm_crossing_enter(self, &self->parts[k]);
    if (rng && self->visit) {
      memcpy(self->first_multipliers, block->multipliers, sizeof self->first_multipliers);
      bsm_fill(block->group_count, NAN, self->squares);
      self->visit(self->visitor, k);
    }
    if (!bsm_crossing_factor(self, block->multipliers))
      return false;
    bsm_crossing_draw(self, rng);
  }
  return true;
}

static bool move(bsm_shortcut *shortcut, bsm_gaussian *block, bsm_rng *rng, double *values)
{
  bsm_crossing *self = (bsm_crossing *)shortcut;
  const int *element = self->colouring->element;
  for (int i = 0; i < self->size; i++)
    self->x[i] = isfinite(values[element[i]]) ? values[element[i]] : 0;
  if (!draw_parts(self, block, rng))
    return false;
  for (int i = 0; i < self->size; i++)
    values[element[i]] = self->x[i];
  return true;
}

/* With no noise and no pull, a move shrinks its start as it does correlations, and soon only the
 * slowest direction is left. */
static double shrink_probe(bsm_crossing *self, const bsm_gaussian *block)
{
  double length = 0;
  for (int step = 0; step < PROBE_STEPS; step++) {
    if (!draw_parts(self, block, NULL))
      return 1;
    length = sqrt(bsm_dot(self->size, self->x, self->x));
    if (!(length > 1e-100 && length < 1e100))
      return length < 1 ? 0 : 1;
    for (int i = 0; i < self->size; i++)
      self->x[i] *= 1 / length;
  }
  memcpy(self->probe, self->x, self->size * sizeof *self->x);
  return fmin(length, 1);
}

static double correlation(bsm_shortcut *shortcut, const bsm_gaussian *block)
{
  bsm_crossing *self = (bsm_crossing *)shortcut;
  /* A little of every direction is put back, since the slowest may have changed. */
  bsm_rng rng;
  bsm_rng_start(&rng, 0, 0);
  bsm_rng_fill_normals(&rng, self->x, self->size);
  bsm_axpy(self->size, 100 * sqrt(self->size), self->probe, self->x);
  bsm_crossing_combine(self, block->multipliers);
  bsm_fill(self->size, 0, self->pull);
  const double found = shrink_probe(self, block);
  bsm_fill(block->group_count, NAN, self->multipliers);
  return self->part_count == 1 && found < 1 ? 0 : found;
}

static bsm_shortcut *another(const bsm_shortcut *shortcut, bsm_context *context)
{
  bsm_crossing *self =
      (bsm_crossing *)bsm_allocate(context, 1 + (double)sizeof *self / sizeof(double));
  *self = *(const bsm_crossing *)shortcut;
  const double size = self->size, count = self->colouring->count;
  double **vectors[] = {&self->pull,        &self->x,          &self->probe,
                        &self->reciprocals, &self->to_parents, &self->noise};
  for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
    *vectors[k] = bsm_allocate(context, size);
  for (int group = 0; group < self->colouring->group_count; group++) {
    self->linked[group] = bsm_allocate(context, size);
    self->multipliers[group] = NAN;
  }
  self->sums = bsm_allocate(context, count * size);
  self->rows = bsm_allocate(context, count * size);
  self->whole = bsm_allocate(context, count * count);
  self->corner = bsm_allocate(context, count * count);
  self->visit = NULL;
  return &self->shortcut;
}

/* ---- A part integrated out ---- */

void bsm_crossing_set_visit(bsm_shortcut *crossing, bsm_crossing_visit *visit, void *visitor)
{
  ((bsm_crossing *)crossing)->visit = visit;
  ((bsm_crossing *)crossing)->visitor = visitor;
}

static bool reaches(const bsm_colouring *c, const bool *groups, int colour)
{
  for (int group = 0; group < c->group_count; group++)
    if (groups[group] && c->slabs[colour][group].sums[colour])
      return true;
  return false;
}

int bsm_crossing_find_part(const bsm_shortcut *crossing, const bool *groups)
{
  const bsm_crossing *self = (const bsm_crossing *)crossing;
  for (int k = 0; k < self->part_count; k++) {
    bool holds = true;
    for (int colour = 0; colour < self->colouring->wide; colour++)
      holds &= colour == self->parts[k].colour || colour == self->parts[k].outer ||
               !reaches(self->colouring, groups, colour);
    if (holds)
      return k;
  }
  return -1;
}

int bsm_crossing_count_forms(const bsm_shortcut *crossing, int group)
{
  return ((const bsm_crossing *)crossing)->colouring->forms[group].count;
}

static double form_at(const bsm_crossing *self, const bsm_quadratic *terms, const bsm_form *form)
{
  double sum = form->offset;
  for (int e = form->start; e < form->end; e++)
    sum += terms->coefficients[e] * self->x[self->colouring->numbers[terms->elements[e]]];
  return sum;
}

static double sum_of_squares(const bsm_crossing *self, const bsm_quadratic *terms, int group)
{
  const bsm_group forms = self->colouring->forms[group];
  double sum = 0;
  for (int f = forms.first; f < forms.end; f++) {
    const bsm_form *form = &terms->forms[f];
    if (form->group != group || form->own == 0)
      continue;
    const double value = form_at(self, terms, form);
    sum += form->own * value *
           (form->partner == f ? value : form_at(self, terms, &terms->forms[form->partner]));
  }
  return sum;
}

double bsm_crossing_log_mass(bsm_shortcut *crossing, const bsm_gaussian *block)
{
  bsm_crossing *self = (bsm_crossing *)crossing;
  if (!bsm_crossing_factor(self, block->multipliers))
    return NAN;
  double log_mass = bsm_crossing_log_width(self);
  for (int group = 0; group < block->group_count; group++) {
    const double change = block->multipliers[group] - self->first_multipliers[group];
    if (change == 0 || self->colouring->forms[group].count == 0)
      continue;
    if (isnan(self->squares[group]))
      self->squares[group] = sum_of_squares(self, &block->terms, group);
    log_mass -= change * self->squares[group] / 2;
  }
  return log_mass;
}

/* ---- Choosing the parts ---- */

/* Whether the colours are linked, but no row of the first to two of the other. A row with no link
 * may have any parent. */
static bool find_parents(const bsm_colouring *c, int colour, int outer, int *parents)
{
  bool linked = false;
  for (int row = 0; row < bsm_colour_size(c, colour); row++) {
    int parent = -1;
    for (const bsm_slab *s = c->slabs[colour]; s < c->slabs[colour] + c->group_count; s++)
      for (bsm_int k = s->values ? s->links.starts[row] : 0;
           s->values && k < s->links.starts[row + 1]; k++) {
        const int other = s->links.items[k] - c->starts[outer];
        if (other < 0 || other >= bsm_colour_size(c, outer))
          continue;
        if (parent >= 0 && parent != other)
          return false;
        parent = other;
      }
    linked |= parent >= 0;
    parents[row] = parent >= 0 ? parent : 0;
  }
  return linked;
}

static void choose_parts(bsm_crossing *self, bsm_context *context)
{
  const bsm_colouring *c = self->colouring;
  bool paired[BSM_MOST_WIDE] = {false};
  int *parents = BSM_NEW(context, int, self->size);
  for (int a = 0; a < c->wide; a++) {
    for (int b = a + 1; b < c->wide; b++) {
      const bool inner = find_parents(c, a, b, parents);
      if (!inner && !find_parents(c, b, a, parents))
        continue;
      *BSM_APPEND(context, self->parts, self->part_count) =
          (bsm_tier){inner ? a : b, inner ? b : a, parents};
      paired[a] = paired[b] = true;
      parents = BSM_NEW(context, int, self->size);
    }
    if (!paired[a])
      *BSM_APPEND(context, self->parts, self->part_count) = (bsm_tier){a, -1, NULL};
  }
}

static double cost_of_colour(const bsm_colouring *c, int colour)
{
  const int size = bsm_colour_size(c, colour);
  double cost = size * (6 + c->count * (1 + c->count / 16.0)) + 10.0 * c->count * c->count;
  for (const bsm_slab *s = c->slabs[colour]; s < c->slabs[colour] + c->group_count; s++)
    cost += s->values ? (double)s->links.starts[size] : 0;
  return cost;
}

bsm_shortcut *bsm_crossing_new(bsm_context *context, const bsm_gaussian *block, const bsm_int *ends)
{
  const bsm_colouring *c = bsm_colouring_new(context, block, ends);
  if (!c)
    return NULL;
  bsm_crossing self = {{"draws of one factor at a time", 0, move, correlation, another},
                       c,
                       .size = c->starts[c->count]};
  choose_parts(&self, context);
  for (const bsm_tier *part = self.parts; part < self.parts + self.part_count; part++)
    self.shortcut.cost +=
        cost_of_colour(c, part->colour) + (part->parents ? cost_of_colour(c, part->outer) : 0);
  if (self.part_count == 1)
    self.shortcut.description = "exact draws";
  return another(&self.shortcut, context);
}
