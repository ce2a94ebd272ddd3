/* Holds generated draws to the joint density, by detailed balance.
 *
 * Let one element step up or down by a fixed amount, with Metropolis's chance. Among draws from the
 * right distribution, as much crosses any point upward as downward. */
#include <math.h>

#include "checks.h"

enum { PILOT_DRAWS = 20, DRAWS = 300 };

/* Keeps a value that is seldom drawn, and so missed, from looking like a fault. */
static const double LEAST_VARIANCE = 9;

void check_forget(Specimen *specimen, Variable **variables)
{
  each (variable, variables) {
    const Array *array = specimen_values(specimen, *variable);
    for (int64_t k = 0; array && k < array->count; k++)
      array->values[k] = NAN;
  }
}

static void redraw(Specimen *specimen, Draw *draw)
{
  check_forget(specimen, specimen->plan->complete.stored);
  if (draw)
    draw(specimen->data, specimen->state, &specimen->rng);
  else
    specimen_forward(specimen, check_is_predicted);
}

static double possible(Specimen *specimen, double density)
{
  specimen_expect(specimen, "whether a draw has a positive density", density > -INFINITY, 1, 0);
  return density;
}

static void pilot_draw(Specimen *specimen, Draw *draw)
{
  redraw(specimen, draw);
  possible(specimen, check_joint(specimen));
}

typedef struct {
  double *value;
  double lower, upper; /* generated code takes it to lie between these */
} Element;

static double chance_of_step(Specimen *specimen, Element at, double step, double density)
{
  double *element = at.value;
  const double before = *element;
  if (before + step < at.lower || before + step > at.upper)
    return 0;
  *element += step;
  const double ratio = exp(specimen_quick_density(specimen) - density);
  *element = before;
  return isnan(ratio) ? 0 : fmin(ratio, 1);
}

/* The flow is weighted evenly, to test the location, and by its side, to test the spread. */
static void check_balance(Specimen *specimen, Draw *draw, const Variable *variable, double *element)
{
  double low = INFINITY, high = -INFINITY;
  for (int k = 0; k < PILOT_DRAWS; k++) {
    pilot_draw(specimen, draw);
    low = fmin(low, *element);
    high = fmax(high, *element);
  }
  const double step = variable->type == TYPE_REAL ? (high - low) / 4 : 1;
  const Element at = {
      element, variable->lower ? evaluate(specimen->environment, variable->lower) : -INFINITY,
      variable->upper ? evaluate(specimen->environment, variable->upper) : INFINITY};
  double flows[2] = {0}, variances[2] = {LEAST_VARIANCE, LEAST_VARIANCE};
  for (int k = 0; k < DRAWS && low < high; k++) {
    redraw(specimen, draw);
    const double density = possible(specimen, specimen_quick_density(specimen));
    const double up = chance_of_step(specimen, at, step, density);
    const double down = chance_of_step(specimen, at, -step, density);
    const double place = (*element - (low + high) / 2) / step;
    const double net[] = {up - down, up * tanh(place + 0.5) - down * tanh(place - 0.5)};
    for (int j = 0; j < 2; j++) {
      flows[j] += net[j];
      variances[j] += net[j] * net[j];
    }
  }
  for (int j = 0; j < 2; j++)
    specimen_expect(specimen, format("the imbalance of %s's draws", variable->name),
                    flows[j] / sqrt(variances[j]), 0, 5);
}

void check_draws(Specimen *specimen, Draw *draw, Variable **variables, bool independent)
{
  const double *before = specimen_save(specimen, variables);
  const Variable *variable = variables[bsm_rng_below(&specimen->rng, arrlen(variables))];
  const Array *array = specimen_values(specimen, variable);
  if (independent && array->count > 0)
    check_balance(specimen, draw, variable,
                  array->values + bsm_rng_below(&specimen->rng, array->count));
  else
    for (int k = 0; k < PILOT_DRAWS; k++)
      pilot_draw(specimen, draw);
  specimen_restore(specimen, variables, before);
}
