/* Checks of a joint target. */
#include <gsl/gsl_linalg.h>
#include <math.h>

#include "checks.h"

static const double UNSET = 1.2345e300, STEP = 1e-5;

typedef struct {
  const Coordinates *arrays;
  int64_t element;
  double *raw, *gradient, *value;
} Coordinate;

static void randomise_parabolas(Specimen *specimen, const Mapped *mapped)
{
  const Array *precision = specimen_values(specimen, mapped->coordinates->precision);
  const Array *pull = specimen_values(specimen, mapped->coordinates->pull);
  for (int64_t k = 0; k < precision->count; k++) {
    precision->values[k] = 2 * bsm_rng_uniform(&specimen->rng);
    pull->values[k] = bsm_rng_normal(&specimen->rng);
  }
}

/* The coordinates are the elements that `unconstrain` writes. */
static Coordinate *find_coordinates(Specimen *specimen, const Target *target,
                                    const bsm_target *generated)
{
  each (mapped, target->unconstrained.mapped) {
    if (mapped->standardised)
      randomise_parabolas(specimen, mapped);
    const Array *raw = specimen_values(specimen, mapped->coordinates->raw);
    for (int64_t k = 0; k < raw->count; k++)
      raw->values[k] = UNSET;
  }
  generated->unconstrain(specimen->data, specimen->state);
  Coordinate *coordinates = NULL;
  each (mapped, target->unconstrained.mapped) {
    const Coordinates *c = mapped->coordinates;
    const Array *raw = specimen_values(specimen, c->raw);
    for (int64_t k = 0; k < raw->count; k++) {
      if (raw->values[k] == UNSET)
        raw->values[k] = 0;
      else
        arrput(coordinates, ((Coordinate){c, k, raw->values + k,
                                          specimen_values(specimen, c->gradient)->values + k,
                                          specimen_values(specimen, c->variable)->values + k}));
    }
  }
  return coordinates;
}

/* Checks the gradient by central differences, and returns the log Jacobian found from the same. */
static double differentiate(Specimen *specimen, const bsm_target *generated,
                            const Coordinate *coordinates)
{
  const size_t count = arrlenu(coordinates);
  const double density = generated->gradient(specimen->data, specimen->state);
  double *gradient = NULL, *jacobian = session_alloc(count * count * sizeof *jacobian);
  each (coordinate, coordinates)
    arrput(gradient, *coordinate->gradient);
  for (size_t k = 0; k < count; k++) {
    const double centre = *coordinates[k].raw;
    double slope = 0;
    for (int side = -1; side <= 1; side += 2) {
      *coordinates[k].raw = centre + side * STEP;
      slope += side * generated->gradient(specimen->data, specimen->state) / (2 * STEP);
      for (size_t j = 0; j < count; j++)
        jacobian[k * count + j] += side * *coordinates[j].value / (2 * STEP);
    }
    *coordinates[k].raw = centre;
    specimen_expect(specimen,
                    format("the gradient by %s #%d", coordinates[k].arrays->raw->name,
                           (int)coordinates[k].element),
                    gradient[k], slope, 1e-5 * (1 + fabs(slope)) + 1e-9 * fabs(density));
  }
  if (count == 0)
    return 0;
  gsl_matrix_view matrix = gsl_matrix_view_array(jacobian, count, count);
  gsl_permutation order = {count, session_alloc(count * sizeof(size_t))};
  int sign;
  gsl_linalg_LU_decomp(&matrix.matrix, &order, &sign);
  return gsl_linalg_LU_lndet(&matrix.matrix);
}

static double *points_of(Specimen *specimen, const bsm_target *generated,
                         const Coordinate *coordinate)
{
  const bsm_coordinates *record = generated->coordinates;
  while (record->variable !=
         frame_slot(specimen->plan->frame, coordinate->arrays->variable)->number)
    record++;
  return bsm_field_values(specimen->state, record->points, 1) +
         coordinate->element * specimen->instance->model->lanes;
}

static void check_batch(Specimen *specimen, const bsm_target *generated,
                        const Coordinate *coordinates)
{
  const bsm_int lanes = specimen->instance->model->lanes;
  _Alignas(64) double densities[BSM_PADDING];
  each (coordinate, coordinates)
    for (int lane = 0; lane < lanes; lane++)
      points_of(specimen, generated, coordinate)[lane] =
          *coordinate->raw + 0.1 * lane * bsm_rng_normal(&specimen->rng);
  check_forget(specimen, specimen->plan->complete.stored);
  generated->batch(specimen->data, specimen->state, densities);
  for (bsm_int lane = lanes - 1; lane >= 0; lane--) {
    each (coordinate, coordinates)
      *coordinate->raw = points_of(specimen, generated, coordinate)[lane];
    const double alone = fmax(generated->gradient(specimen->data, specimen->state), -INFINITY);
    specimen_expect(specimen, "the batch's density", densities[lane], alone,
                    1e-8 * (1 + fabs(alone)));
  }
}

/* A series' conditional reads tables that the gradient has filled. */
static double log_removed(Specimen *specimen, const Target *target)
{
  double total = 0;
  specimen_read_recorded(specimen, true);
  each (removal, target->removals)
    total += removal->finite        ? log_finite(specimen, removal->finite)
             : removal->conditional ? log_conditional(specimen, removal->conditional)
                                    : evaluate(specimen->environment, removal->series->log_density);
  specimen_read_recorded(specimen, false);
  return total;
}

void check_target(Specimen *specimen, const Target *target, const bsm_target *generated)
{
  const double joint = specimen_density(specimen);
  Variable **moved = target_moved(target, false);
  const double *before = specimen_save(specimen, moved);
  const Coordinate *coordinates = find_coordinates(specimen, target, generated);
  generated->constrain(specimen->data, specimen->state);
  const double *after = specimen_save(specimen, moved);
  for (int k = 0; k < arrlen(before); k++)
    if (!isnan(before[k]))
      specimen_expect(specimen, "a value, mapped there and back", after[k], before[k],
                      1e-7 * (1 + fabs(before[k])));

  Variable **restored = NULL;
  each (removal, target->removals)
    if (!removal->goes_on)
      arrput(restored, removal->variable);
  if (restored)
    check_draws(specimen, generated->restore, restored, true);

  check_forget(specimen, specimen->plan->complete.stored);
  const double density = generated->gradient(specimen->data, specimen->state);
  const double removed = log_removed(specimen, target);
  const double log_jacobian = differentiate(specimen, generated, coordinates);
  specimen_expect(specimen, format("the joint density by way of %s", target->gradient->name),
                  density - log_jacobian + removed, joint,
                  1e-4 + 1e-9 * (fabs(joint) + fabs(removed)));
  if (generated->batch)
    check_batch(specimen, generated, coordinates);
  specimen_restore(specimen, moved, before);
}
