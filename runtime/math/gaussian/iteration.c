/* Conjugate gradients, for Gaussian blocks whose factor would fill in. Large crossed effects do
 * that, and for the same reason they need few iterations. */
#include "math/dense.h"
#include "math/gaussian/shortcut.h"
#include "random/rng.h"

#include <math.h>
#include <string.h>

enum { USUAL_STEPS = 200, MOST_STEPS = 20000 };

int bsm_iteration_budget(const bsm_pattern *pattern, const bsm_quadratic *terms)
{
  /* In a step, an entry takes about as long as 40 of a dense factorisation's multiplications. */
  const double steps = pattern->multiplications / (40.0 * terms->entry_count + 1e4);
  if (steps < USUAL_STEPS)
    return 0;
  for (int f = 0; f < terms->form_count; f++)
    if (terms->forms[f].partner != f || !(terms->forms[f].weight >= 0))
      return 0;
  return (int)fmin(2 * steps, MOST_STEPS);
}

void bsm_iteration_perturb(const bsm_pattern *pattern, const bsm_quadratic *terms, bsm_rng *rng,
                           double *x)
{
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++)
    if (form->weight > 0)
      bsm_form_spread(form, pattern, terms, sqrt(form->weight) * bsm_rng_normal(rng), x);
}

static void multiply(const bsm_pattern *pattern, const bsm_quadratic *terms, const double *x,
                     double *y)
{
  bsm_fill(pattern->count, 0, y);
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++)
    if (form->weight > 0)
      bsm_form_spread(form, pattern, terms, form->weight * bsm_form_at(form, pattern, terms, x), y);
}

/* `scales` is the preconditioner. The squares of single elements bound the precision from below, so
 * `variances` bounds the covariance from above, wherever the condition number is under 1e20. */
static void find_scales(const bsm_pattern *pattern, const bsm_quadratic *terms, double *scales,
                        double *variances)
{
  bsm_fill(pattern->count, 0, scales);
  bsm_fill(pattern->count, 0, variances);
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++)
    for (int e = form->start; e < form->end && form->weight > 0; e++) {
      const double share = form->weight * terms->coefficients[e] * terms->coefficients[e];
      scales[pattern->places[e]] += share;
      variances[pattern->places[e]] += form->end - form->start == 1 ? share : 1e-20 * share;
    }
  for (int i = 0; i < pattern->count; i++) {
    scales[i] = 1 / scales[i];
    variances[i] = 1 / variances[i];
  }
}

static double weighted_square(int n, const double *weights, const double *x)
{
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += weights[i] * x[i] * x[i];
  return sum;
}

/* It stops when the whole error is under 1e-4 sds. Rounding makes the running residual drift, so
 * the true one has to be small too. */
bsm_solution bsm_iteration_solve(const bsm_pattern *pattern, const bsm_quadratic *terms, int budget,
                                 const double *b, double *x, double *work)
{
  const int n = pattern->count;
  double *residual = work;
  double *direction = residual + n;
  double *image = direction + n;
  double *scales = image + n;
  double *variances = scales + n;
  find_scales(pattern, terms, scales, variances);
  memcpy(residual, b, n * sizeof *b);
  bsm_fill(n, 0, x);
  bsm_fill(n, 0, direction);
  double last = 1;
  for (int step = 0; weighted_square(n, variances, residual) > 1e-8; step++) {
    if (step == budget)
      return BSM_UNSOLVED;
    const double size = weighted_square(n, scales, residual);
    const double kept = size / last;
    for (int i = 0; i < n; i++)
      direction[i] = scales[i] * residual[i] + kept * direction[i];
    last = size;
    multiply(pattern, terms, direction, image);
    const double length = size / bsm_dot(n, direction, image);
    bsm_axpy(n, length, direction, x);
    bsm_axpy(n, -length, image, residual);
  }
  multiply(pattern, terms, x, image);
  bsm_axpy(n, -1, b, image);
  return weighted_square(n, scales, image) < 1e-6 ? BSM_SOLVED : BSM_SOLVED_ROUGHLY;
}

double bsm_draw_cost(const bsm_gaussian *block)
{
  const bsm_quadratic *terms = &block->terms;
  const double count = block->pattern.count, entries = terms->entry_count;
  if (!bsm_gaussian_is_factored(block))
    return 2.0 * USUAL_STEPS * entries;
  if (block->pattern.all_dense)
    return 2 * entries + count * (count * (count / 200 + 1) + 20);
  double cost = 3 * entries + 30 * count + block->pattern.multiplications / 20;
  for (const bsm_form *form = terms->forms; form < terms->forms + terms->form_count; form++)
    cost += (double)(form->end - form->start) * (form->end - form->start);
  return cost;
}
