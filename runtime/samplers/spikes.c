/* Looks about each chain that has taken a bounded unknown to an extreme. */
#include "samplers/spikes.h"

#include <float.h>

static const double extreme_ratio = 1e5;
/* As logarithms: the far end, where squares still exist; and a stretch short of the last digits. */
static const double nearest_end = 160, furthest_end = 340, stride = 20;
static const double plateau_start = 14, plateau_end = 27;
static const double rounding = 1e-11, level = 1e-5, last_digit = 8 * DBL_EPSILON;
/* An effect whose scale is below its last digit gives back a wild coordinate, which shows nothing.
 */
static const double least_log_density = -1e8;

struct bsm_spikes {
  const bsm_density *density, *general; /* the second is made with the rest, when it is needed */
  bsm_chain *spare;
  double *x;
};

bsm_spikes *bsm_spikes_new(const bsm_density *density)
{
  bsm_spikes *self = BSM_NEW(density->crew->context, bsm_spikes, 1);
  self->density = density;
  return self;
}

static bool has_extreme_value(const bsm_crew *crew, const bsm_chain *chain, bsm_int variable)
{
  const bsm_bounds bounds = bsm_variable_bounds(crew, variable);
  const bsm_shape *shape = &crew->instance->shapes[variable];
  const double *values = bsm_chain_values(crew, chain, variable);
  for (bsm_int e = 0; (isfinite(bounds.lo) || isfinite(bounds.hi)) && e < shape->count; e++) {
    const double gap = fmin(values[e] - bounds.lo, bounds.hi - values[e]);
    if ((gap < 1 / extreme_ratio || gap > extreme_ratio) && bsm_element_exists(shape, e))
      return true;
  }
  return false;
}

static void copy_place(bsm_spikes *self, const bsm_chain *chain)
{
  const bsm_crew *crew = self->density->crew;
  if (!self->spare) {
    self->spare = bsm_chain_new(crew, 0);
    self->general = bsm_density_new(crew, crew->plan->general);
    self->x = bsm_crew_doubles(crew, self->density->size + self->general->size);
  }
  self->spare->rng = chain->rng;
  bsm_state_copy(crew->instance, self->spare->state, chain->state);
  bsm_density_read(self->density, self->spare, self->x);
}

static double look(const bsm_spikes *self, const bsm_density *density)
{
  const double log_density = bsm_density_at(density, self->spare, self->x, NULL);
  return log_density > least_log_density ? log_density : NAN;
}

static double look_out(const bsm_spikes *self, double *coordinate, double distance)
{
  *coordinate = copysign(distance, *coordinate);
  return look(self, self->density);
}

/* Along the part's most extreme coordinate. Where a location has been integrated out, its rounding
 * ends a level spike early. */
static bool never_falls(bsm_spikes *self, const bsm_part *part, const bsm_chain *chain)
{
  copy_place(self, chain);
  double *extreme = self->x + part->first;
  for (bsm_int j = part->first; j < part->first + part->count; j++)
    extreme = fabs(self->x[j]) > fabs(*extreme) ? &self->x[j] : extreme;
  /* Past a fall, whatever is level is only rounding. */
  const double here = fabs(*extreme),
               nearby = look_out(self, extreme, fmin(here, plateau_start) + 1);
  if (look_out(self, extreme, plateau_end) < nearby - 1)
    return false;
  const double end = fmin(fmax(here + 2 * stride, nearest_end), furthest_end);
  const double before = look_out(self, extreme, end - stride);
  if (look_out(self, extreme, end) >= before - rounding * (1 + fabs(before)))
    return true;
  const double start = look_out(self, extreme, plateau_start);
  return self->density->target->removed_count > 0 &&
         bsm_variable_bounds(self->density->crew, part->fields->variable).lo == 0 &&
         fabs(look_out(self, extreme, plateau_end) - start) < level;
}

/* What a relative change in all the unknowns does to the log density. */
static double find_sharpness(bsm_spikes *self, const bsm_chain *chain, double change)
{
  copy_place(self, chain);
  bsm_density_write(self->density, self->spare, self->x);
  bsm_density_restore(self->density, self->spare);
  bsm_density_read(self->general, self->spare, self->x);
  const double before = look(self, self->general);
  for (bsm_int j = 0; j < self->general->size; j++)
    self->x[j] *= 1 + change;
  const double after = bsm_density_at(self->general, self->spare, self->x, NULL);
  return isfinite(after) ? fabs(after - before) : NAN; /* a wall is not a pinch */
}

/* Where the location is unknown too, the spike narrows until its digits run out. A chain that is
 * on the way there is far sharper than some other. */
static bool is_pinched(bsm_spikes *self, const bsm_chain *chain)
{
  const bsm_crew *crew = self->density->crew;
  if (!(find_sharpness(self, chain, rounding) > 1))
    return false;
  for (bsm_int c = 0; c < crew->count; c++)
    if (find_sharpness(self, crew->chains[c], rounding) < 1 / extreme_ratio)
      return true;
  return find_sharpness(self, chain, last_digit) > 1;
}

/* A likelihood of counts is at most 1, so under proper priors the posterior is proper. */
static bool is_surely_proper(const bsm_crew *crew)
{
  const bsm_model *model = crew->model;
  for (bsm_int v = 0; v < model->variable_count; v++) {
    const bsm_variable *variable = &model->variables[v];
    if (variable->role == BSM_OBSERVED ? !variable->proper || !bsm_is_discrete(crew, v)
                                       : bsm_is_sampled(crew, v) && !variable->proper)
      return false;
  }
  return !model->has_factor;
}

bsm_int bsm_spikes_find(bsm_spikes *self)
{
  const bsm_density *density = self->density;
  const bsm_crew *crew = density->crew;
  if (is_surely_proper(crew))
    return -1;
  for (bsm_chain **chain = crew->chains; chain < crew->chains + crew->count; chain++)
    for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
      if (has_extreme_value(crew, *chain, part->fields->variable) &&
          (never_falls(self, part, *chain) || is_pinched(self, *chain)))
        return part->fields->variable;
  return -1;
}
