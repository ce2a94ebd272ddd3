/* A Gaussian block. Each sweep writes its terms over the last sweep's, noting what has changed, and
 * a draw redoes only the work that the changes call for. */
#include "math/gaussian/block.h"

#include "base/context.h"
#include "math/dense.h"
#include "math/gaussian/shortcut.h"
#include "random/rng.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { PATTERN = 1, COEFFICIENTS = 2, WEIGHTS = 4, MOST_RECENTRINGS = 20 };

void *bsm_resize(void *array, bsm_int count, size_t size)
{
  void *resized = reallocarray(array, count + 1, size);
  if (!resized)
    free(array);
  return resized;
}

static void release(void *resource)
{
  bsm_gaussian *block = resource;
  free(block->terms.forms);
  free(block->terms.elements);
  free(block->terms.coefficients);
  free(block->iteration);
  bsm_pattern_free(&block->pattern);
  bsm_factor_free(&block->factor);
}

bsm_gaussian *bsm_gaussian_new(bsm_context *context, double size)
{
  if (!(size < INT_MAX))
    bsm_fail(context, "%.0f unknowns are too many to draw as one Gaussian block", size);
  bsm_gaussian *block = BSM_NEW(context, bsm_gaussian, 1);
  block->size = (int)size;
  block->terms.linear = bsm_allocate(context, size);
  block->centre = bsm_allocate(context, size);
  block->step = bsm_allocate(context, size);
  block->noise = bsm_allocate(context, size);
  bsm_defer(context, release, block);
  return block;
}

void bsm_gaussian_begin(bsm_gaussian *block)
{
  block->terms.form_count = 0;
  block->terms.entry_count = 0;
  block->second = false;
  bsm_fill(block->size, 0, block->terms.linear);
}

/* New room is zeroed, since each write first compares. Once memory has run out, the arrays stay
 * full and nothing more is written. */
static __attribute__((noinline)) bool grow(bsm_gaussian *block, bool forms)
{
  bsm_quadratic *terms = &block->terms;
  int *room = forms ? &block->form_room : &block->entry_room;
  const bsm_int old = *room;
  const bsm_int more = old / 2 + 64;
  if (block->out_of_memory || old + more > INT_MAX ||
      !(forms ? BSM_RESIZE(terms->forms, old + more)
              : BSM_RESIZE(terms->elements, old + more) &&
                    BSM_RESIZE(terms->coefficients, old + more))) {
    block->out_of_memory = true;
    block->form_room = block->entry_room = 0;
    return false;
  }
  if (forms) {
    memset(terms->forms + old, 0, more * sizeof *terms->forms);
  } else {
    memset(terms->elements + old, 0, more * sizeof *terms->elements);
    bsm_fill(more, 0, terms->coefficients + old);
  }
  *room = (int)(old + more);
  return true;
}

void bsm_gaussian_coefficient(bsm_gaussian *block, double element, double coefficient)
{
  bsm_quadratic *terms = &block->terms;
  const int at = terms->entry_count;
  if (at >= block->entry_room && !grow(block, false))
    return;
  terms->entry_count = at + 1;
  if (terms->elements[at] != (int)element) {
    terms->elements[at] = (int)element;
    block->changes |= PATTERN;
  }
  if (terms->coefficients[at] != coefficient) {
    terms->coefficients[at] = coefficient;
    block->changes |= COEFFICIENTS;
  }
}

/* `to_partner` is 0 for a square, 1 for the first form of a product, and -1 for the second. */
static inline bsm_form *end_form(bsm_gaussian *block, double offset, int to_partner)
{
  bsm_quadratic *terms = &block->terms;
  const int at = terms->form_count;
  if (at >= block->form_room && !grow(block, true))
    return NULL;
  terms->form_count = at + 1;
  bsm_form *form = &terms->forms[at];
  if (form->end != terms->entry_count || form->partner != at + to_partner) {
    form->end = terms->entry_count;
    form->partner = at + to_partner;
    block->changes |= PATTERN;
  }
  form->start = at > 0 ? form[-1].end : 0;
  form->offset = offset;
  form->group = block->group;
  return form;
}

void bsm_gaussian_end_first(bsm_gaussian *block, double offset)
{
  end_form(block, offset, 1);
  block->second = true;
}

void bsm_gaussian_end_square(bsm_gaussian *block, double offset, double weight)
{
  bsm_form *form = end_form(block, offset, -block->second);
  if (!form)
    return;
  if (block->second) {
    block->second = false;
    weight /= 2;
    form[-1].weight = form[-1].own = weight;
  }
  form->own = weight;
  if (form->weight != weight) {
    form->weight = weight;
    block->changes |= WEIGHTS;
  }
}

void bsm_gaussian_linear(bsm_gaussian *block, double element, double coefficient)
{
  block->terms.linear[(bsm_int)element] += coefficient;
}

void bsm_gaussian_multiplier(bsm_gaussian *block, double group, double multiplier)
{
  block->multipliers[(int)group] = multiplier;
  if (group >= block->group_count)
    block->group_count = (int)group + 1;
}

double bsm_gaussian_is_empty(const bsm_gaussian *block)
{
  return block->terms.form_count == 0;
}

void bsm_gaussian_group(bsm_gaussian *block, double group)
{
  block->group = (int)group;
}

static void multiply_weights(bsm_gaussian *block, const double *multipliers)
{
  for (int f = 0; f < block->terms.form_count; f++) {
    bsm_form *form = &block->terms.forms[f];
    const double weight = form->own == 0 ? 0 : form->own * multipliers[form->group];
    block->changes |= form->weight != weight ? WEIGHTS : 0;
    form->weight = weight;
  }
}

/* It forgets what the changes have spoilt. */
bool bsm_block_order(bsm_gaussian *block, const double *multipliers)
{
  const bsm_quadratic *terms = &block->terms;
  if (block->group_count > 0 && !block->out_of_memory)
    multiply_weights(block, multipliers);
  if (terms->form_count != block->last_forms || terms->entry_count != block->last_entries)
    block->changes |= PATTERN;
  block->last_forms = terms->form_count;
  block->last_entries = terms->entry_count;
  block->ordered &= !(block->changes & PATTERN);
  block->factor.gram_is_current &= !(block->changes & (PATTERN | COEFFICIENTS));
  block->factored &= !block->changes;
  block->changes = 0;
  if (!block->ordered && !block->out_of_memory)
    block->ordered = bsm_pattern_order(&block->pattern, terms, block->size);
  return block->ordered && !block->out_of_memory;
}

bool bsm_block_factor(bsm_gaussian *block)
{
  if (!block->factored)
    block->factored = bsm_pattern_find_columns(&block->pattern, &block->terms) &&
                      bsm_factor_compute(&block->factor, &block->pattern, &block->terms);
  return block->factored;
}

/* The gradient of the log density at the centre, from the residuals there. */
static void find_gradient(const bsm_gaussian *block, double *gradient)
{
  const bsm_pattern *pattern = &block->pattern;
  const bsm_quadratic *terms = &block->terms;
  for (int i = 0; i < pattern->count; i++)
    gradient[i] = terms->linear[pattern->element[i]];
  for (int f = 0; f < terms->form_count; f++) {
    const bsm_form *form = &terms->forms[f];
    const bsm_form *partner = &terms->forms[form->partner];
    if (form->weight == 0)
      continue;
    const double residual = partner->offset + bsm_form_at(partner, pattern, terms, block->centre);
    bsm_form_spread(form, pattern, terms, -form->weight * residual, gradient);
  }
}

/* The step to the mean is wrong by about its length in sds, times the factor's relative error.
 * While that could show, the centre moves to the mean and the sums are taken again. */
static bool step_by_factor(bsm_gaussian *block, bsm_rng *rng)
{
  if (!bsm_block_factor(block))
    return false;
  const bsm_pattern *pattern = &block->pattern;
  const int n = pattern->count;
  const double error = 1e-15 * fmin(block->factor.condition, 1e12);
  double last = INFINITY;
  for (int i = 0;; i++) {
    find_gradient(block, block->step);
    bsm_factor_solve(&block->factor, pattern, block->step);
    const double length = sqrt(bsm_dot(n, block->step, block->step));
    if (!(length * error > 1e-5) || length > last / 2 || i == MOST_RECENTRINGS)
      break;
    last = length;
    bsm_factor_transpose_solve(&block->factor, pattern, block->step);
    bsm_axpy(n, 1, block->step, block->centre);
  }
  bsm_rng_fill_normals(rng, block->noise, n);
  bsm_axpy(n, 1, block->noise, block->step);
  bsm_factor_transpose_solve(&block->factor, pattern, block->step);
  return true;
}

/* The solution for a perturbed gradient is a draw (Papandreou and Yuille 2010). If the iteration
 * fails, the factor solves the same equations, so the choice between them biases nothing. */
static bool step_by_iteration(bsm_gaussian *block, bsm_rng *rng, int budget)
{
  const bsm_pattern *pattern = &block->pattern;
  const int n = pattern->count;
  if (!BSM_RESIZE(block->iteration, (bsm_int)n * (1 + BSM_ITERATION_VECTORS)))
    return false;
  double *pull = block->iteration;
  bsm_fill(n, 0, block->noise);
  bsm_iteration_perturb(pattern, &block->terms, rng, block->noise);
  for (int i = 0;; i++) {
    find_gradient(block, pull);
    bsm_axpy(n, 1, block->noise, pull);
    if (!isfinite(bsm_dot(n, pull, pull)))
      return false;
    const bsm_solution found =
        bsm_iteration_solve(pattern, &block->terms, budget, pull, block->step, pull + n);
    if (found == BSM_SOLVED)
      return true;
    if (found == BSM_UNSOLVED || i == MOST_RECENTRINGS)
      break;
    bsm_axpy(n, 1, block->step, block->centre);
  }
  if (!bsm_block_factor(block))
    return false;
  memcpy(block->step, pull, n * sizeof *pull);
  bsm_factor_solve(&block->factor, pattern, block->step);
  bsm_factor_transpose_solve(&block->factor, pattern, block->step);
  return true;
}

void bsm_gaussian_draw(bsm_gaussian *block, bsm_rng *rng, double *values)
{
  if (block->shortcut && !block->out_of_memory &&
      block->shortcut->move(block->shortcut, block, rng, values))
    return;
  if (!bsm_block_order(block, block->multipliers)) {
    bsm_fill(block->size, NAN, values);
    return;
  }
  const bsm_pattern *pattern = &block->pattern;
  for (int i = 0; i < pattern->count; i++) {
    const double value = values[pattern->element[i]];
    block->centre[i] = isfinite(value) ? value : 0;
  }
  const int budget = bsm_iteration_budget(pattern, &block->terms);
  const bool proper =
      budget > 0 ? step_by_iteration(block, rng, budget) : step_by_factor(block, rng);
  for (int element = 0; element < block->size; element++) {
    const int i = pattern->place[element];
    if (i >= 0)
      values[element] = proper ? block->centre[i] + block->step[i] : NAN;
    else if (block->terms.linear[element] != 0)
      values[element] = NAN;
  }
}

int bsm_gaussian_is_factored(const bsm_gaussian *block)
{
  return block->ordered && bsm_iteration_budget(&block->pattern, &block->terms) == 0;
}

double bsm_gaussian_log_density(const bsm_gaussian *block)
{
  const bsm_pattern *pattern = &block->pattern;
  const bsm_factor *factor = &block->factor;
  if (!block->factored || !bsm_gaussian_is_factored(block))
    return NAN;
  double log_density = -0.5 * bsm_dot(pattern->count, block->noise, block->noise);
  for (bsm_int i = 0; i < pattern->count; i++) {
    const double rounding = DBL_EPSILON * (fabs(block->centre[i]) + fabs(block->step[i]));
    if (!(rounding * rounding * factor->diagonal[i] < 1e-8))
      return NAN;
    log_density += i < pattern->sparse
                       ? -log(factor->reciprocals[i])
                       : log(factor->tail.high[(i - pattern->sparse) * (pattern->tail + 1)]);
  }
  return log_density - 0.5 * log(2 * M_PI) * pattern->count;
}
