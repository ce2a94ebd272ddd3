/* Finds a target's coordinates, and moves flat vectors of them into and out of a State. */
#include "samplers/density.h"

#include "math/dense.h"
#include "samplers/marginal.h"

#include <math.h>

enum { CALLING_COST = 300 };

/* A variable's free mask, to be exchanged with the State's: a scalar's own, or an array's place. */
struct bsm_mask {
  union {
    double scalar;
    double *array;
  } other;
};

static void exchange_masks(const bsm_density *density, bsm_chain *chain)
{
  if (!density->masks)
    return;
  struct bsm_mask *masks = density->masks + chain->index * density->leftover_count;
  for (bsm_int k = 0; k < density->leftover_count; k++) {
    const bsm_field field = density->crew->model->variables[density->leftovers[k]].free;
    if (!field)
      continue;
    void *place = bsm_field_values(chain->state, field, 0);
    const struct bsm_mask waiting = masks[k];
    memcpy(&masks[k], place, sizeof waiting);
    memcpy(place, &waiting, sizeof waiting);
  }
}

void bsm_density_enter(const bsm_density *density, bsm_chain *chain)
{
  exchange_masks(density, chain);
}

void bsm_density_leave(const bsm_density *density, bsm_chain *chain)
{
  exchange_masks(density, chain);
}

static const double unwritten = -0x1.23456789abcdep+999;

/* Collects the elements that `unconstrain` wrote, and clears the rest. */
static bsm_part find_part(const bsm_crew *crew, const bsm_coordinates *fields, bsm_int first)
{
  const bsm_shape *shape = &crew->instance->shapes[fields->variable];
  double *raw = bsm_field_values(crew->chains[0]->state, fields->raw, shape->rank);
  bsm_part part = {.fields = fields, .rank = shape->rank, .first = first};
  for (bsm_int e = 0; e < shape->count; e++)
    part.count += raw[e] != unwritten;
  if (part.count < shape->count) {
    bsm_int *elements = BSM_NEW(crew->context, bsm_int, part.count);
    for (bsm_int e = 0, k = 0; e < shape->count; e++)
      if (raw[e] != unwritten)
        elements[k++] = e;
    part.elements = elements;
  }
  bsm_clear(shape->count, raw);
  return part;
}

static void find_parts(bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_target *target = density->target;
  bsm_chain *chain = crew->chains[0];
  for (bsm_int k = 0; k < target->coordinates_count; k++) {
    const bsm_shape *shape = &crew->instance->shapes[target->coordinates[k].variable];
    double *raw = bsm_field_values(chain->state, target->coordinates[k].raw, shape->rank);
    for (bsm_int e = 0; e < shape->count; e++)
      raw[e] = unwritten;
  }
  bsm_density_enter(density, chain);
  if (target->coordinates_count > 0)
    target->unconstrain(crew->data, chain->state);
  bsm_density_leave(density, chain);
  density->parts = BSM_NEW(crew->context, bsm_part, target->coordinates_count);
  for (bsm_int k = 0; k < target->coordinates_count; k++) {
    const bsm_part part = find_part(crew, &target->coordinates[k], density->size);
    if (part.count > 0)
      density->parts[density->part_count++] = part;
    density->size += part.count;
  }
}

static bool has_coordinates(const bsm_target *target, bsm_int variable)
{
  for (bsm_int k = 0; k < target->coordinates_count; k++)
    if (target->coordinates[k].variable == variable)
      return true;
  return false;
}

static void make_masks(bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_int count = density->leftover_count;
  density->masks = BSM_NEW(crew->context, struct bsm_mask, crew->count * count);
  for (bsm_int k = 0; k < count; k++) {
    const bsm_shape *shape = &crew->instance->shapes[density->leftovers[k]];
    double *zeros = shape->rank > 0 ? bsm_crew_doubles(crew, shape->count) : NULL;
    for (bsm_int c = 0; zeros && c < crew->count; c++)
      density->masks[c * count + k].other.array = zeros;
  }
}

static bsm_density *new_density(const bsm_crew *crew, const bsm_target *target,
                                const bsm_int *block, bsm_int block_count, bool sums_out)
{
  bsm_density *density = BSM_NEW(crew->context, bsm_density, 1);
  density->crew = crew;
  density->target = target;
  density->leftovers = BSM_NEW(crew->context, bsm_int, crew->sampled_count);
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    const bsm_int v = crew->sampled[k];
    const bool moved = block ? bsm_is_listed(block, block_count, v) : has_coordinates(target, v);
    if (!moved && !(sums_out && bsm_is_listed(target->removed, target->removed_count, v)))
      density->leftovers[density->leftover_count++] = v;
  }
  if (block)
    make_masks(density);
  find_parts(density);
  density->cost = CALLING_COST + target->work(crew->data, crew->chains[0]->state);
  density->points = BSM_NEW(crew->context, double *, crew->count);
  for (bsm_int c = 0; !target->batch && c < crew->count; c++)
    density->points[c] = bsm_crew_doubles(crew, density->size);
  return density;
}

bsm_density *bsm_density_new(const bsm_crew *crew, const bsm_target *target)
{
  return new_density(crew, target, NULL, 0, true);
}

bsm_density *bsm_density_of_block(const bsm_crew *crew, const bsm_int *variables, bsm_int count)
{
  return new_density(crew, crew->plan->general, variables, count, true);
}

bsm_density *bsm_density_of_reals(const bsm_crew *crew)
{
  bsm_int count = 0, *reals = BSM_NEW(crew->context, bsm_int, crew->sampled_count);
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (!bsm_is_discrete(crew, crew->sampled[k]))
      reals[count++] = crew->sampled[k];
  return new_density(crew, crew->plan->general, reals, count, false);
}

static void scatter(const bsm_density *density, State *state, const double *x)
{
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    double *raw = bsm_field_values(state, part->fields->raw, part->rank);
    if (part->elements)
      for (bsm_int k = 0; k < part->count; k++)
        raw[part->elements[k]] = x[part->first + k];
    else if (part->count == 1)
      *raw = x[part->first];
    else
      bsm_copy(part->count, x + part->first, raw);
  }
}

static void gather(const bsm_density *density, const State *state, bool gradient, double *x)
{
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    const bsm_field field = gradient ? part->fields->gradient : part->fields->raw;
    const double *from = bsm_field_values(state, field, part->rank);
    if (part->elements)
      for (bsm_int k = 0; k < part->count; k++)
        x[part->first + k] = from[part->elements[k]];
    else if (part->count == 1)
      x[part->first] = *from;
    else
      bsm_copy(part->count, from, x + part->first);
  }
}

static double finite_or_impossible(double log_density)
{
  return isfinite(log_density) ? log_density : -INFINITY;
}

static double target_at(const bsm_density *density, bsm_chain *chain, const double *x,
                        double *gradient)
{
  scatter(density, chain->state, x);
  const double log_density = density->target->gradient(density->crew->data, chain->state);
  if (gradient)
    gather(density, chain->state, true, gradient);
  return log_density;
}

double bsm_density_at(const bsm_density *density, bsm_chain *chain, const double *x,
                      double *gradient)
{
  if (bsm_crew_called_off(density->crew))
    return -INFINITY;
  double log_density = density->marginal ? bsm_marginal_at(density, chain, x, gradient)
                                         : target_at(density, chain, x, gradient);
  if (density->tether.precision > 0) {
    const double offset = x[density->tether.coordinate] - density->tether.centre;
    log_density -= density->tether.precision * offset * offset / 2;
    if (gradient)
      gradient[density->tether.coordinate] -= density->tether.precision * offset;
  }
  chain->evaluations++;
  return finite_or_impossible(log_density);
}

static void fill_lanes(const bsm_density *density, State *state, const double *strip)
{
  const bsm_int lanes = density->crew->model->lanes;
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++) {
    double *points = bsm_field_values(state, part->fields->points, 1);
    for (bsm_int k = 0; k < part->count; k++)
      bsm_copy(lanes, strip + (part->first + k) * BSM_STRIP,
               points + (part->elements ? part->elements[k] : k) * lanes);
  }
}

void bsm_density_of_points(const bsm_density *density, bsm_chain *chain, const double *strip,
                           bsm_int count, double *log_densities)
{
  if (!density->target->batch) {
    double *x = density->points[chain->index];
    for (bsm_int p = 0; p < count; p++) {
      bsm_strip_get(density->size, strip, p, x);
      log_densities[p] = bsm_density_at(density, chain, x, NULL);
    }
    return;
  }
  /* A kernel's vector store may overhang. */
  _Alignas(64) double scores[BSM_STRIP + BSM_PADDING];
  for (bsm_int p = 0; p < count; p += density->crew->model->lanes) {
    if (bsm_crew_called_off(density->crew)) {
      bsm_fill(count, -INFINITY, log_densities);
      return;
    }
    fill_lanes(density, chain->state, strip + p);
    density->target->batch(density->crew->data, chain->state, scores + p);
  }
  for (bsm_int p = 0; p < count; p++)
    log_densities[p] = finite_or_impossible(scores[p]);
  chain->evaluations += count;
}

void bsm_density_of_strip(const bsm_density *density, bsm_chain *chain, const double *strip,
                          double *log_densities)
{
  bsm_density_of_points(density, chain, strip, BSM_STRIP, log_densities);
}

void bsm_density_read(const bsm_density *density, bsm_chain *chain, double *x)
{
  if (density->size > 0)
    density->target->unconstrain(density->crew->data, chain->state);
  gather(density, chain->state, false, x);
}

void bsm_density_write(const bsm_density *density, bsm_chain *chain, const double *x)
{
  scatter(density, chain->state, x);
  if (density->target->constrain)
    density->target->constrain(density->crew->data, chain->state);
}

void bsm_density_restore(const bsm_density *density, bsm_chain *chain)
{
  if (density->target->restore)
    density->target->restore(density->crew->data, chain->state, &chain->rng);
  if (density->marginal)
    bsm_chain_log_joint(density->crew, chain); /* for the stored named values */
}

bool bsm_density_removes(const bsm_density *density, const double *wanted)
{
  for (bsm_int k = 0; k < density->target->removed_count; k++)
    if (!wanted || wanted[density->target->removed[k]] != 0)
      return true;
  return false;
}

bsm_int bsm_density_variable(const bsm_density *density, bsm_int coordinate)
{
  const bsm_part *part = density->parts;
  while (coordinate >= part->first + part->count)
    part++;
  return part->fields->variable;
}
