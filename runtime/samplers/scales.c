/* Given its effects, a scale can hardly move if the data say little about each of them. So just
 * before a factor is drawn, the log of its scale is slice sampled with the factor integrated out,
 * which takes no pass over the data. */
#include "samplers/scales.h"

#include <math.h>
#include <string.h>

enum { LONGEST_ARRAY = 8, MOST_SHRINKS = 60 };
static const double widest = 16, jumps_in_width = 16;
/* A scale's own update serves while its spread is within this many times that given the effects. */
static const double harmless_variance = 1.5;

typedef struct {
  bsm_int variable, element;
  int part; /* or -1, once it is given up */
  double width;
  double information; /* about its log, in the effects if they were known */
} Scale;

typedef struct {
  const bsm_scales *scales;
  bsm_chain *chain;
  bsm_shortcut *crossing;
  double *moves, *squares; /* by scale, in this window: the count of jumps, and their squares */
} Seat;

struct bsm_scales {
  const bsm_crew *crew;
  const bsm_update *update;
  Scale *list;
  bsm_int count;
  Seat *seats;
};

static double log_density_at(const Seat *seat, const Scale *scale, double value)
{
  const bsm_crew *crew = seat->scales->crew;
  const bsm_update *update = seat->scales->update;
  const bsm_bounds bounds = bsm_variable_bounds(crew, scale->variable);
  if (!(bounds.lo < value && value < bounds.hi))
    return -INFINITY;
  bsm_chain_values(crew, seat->chain, scale->variable)[scale->element] = value;
  double log_density = update->remainder(crew->data, seat->chain->state) + log(value);
  if (isfinite(log_density))
    log_density += bsm_crossing_log_mass(seat->crossing, bsm_chain_gaussian(seat->chain, update));
  return isfinite(log_density) ? log_density : -INFINITY;
}

/* Returns the jump in its log. The bracket is placed at random, and only shrinks (Neal 2003). */
static double slice(const Seat *seat, const Scale *scale)
{
  bsm_rng *rng = &seat->chain->rng;
  const double start =
      bsm_chain_values(seat->scales->crew, seat->chain, scale->variable)[scale->element];
  const double level = log_density_at(seat, scale, start) + log(bsm_rng_uniform(rng));
  if (level == -INFINITY)
    return 0;
  double ends[2] = {-scale->width * bsm_rng_uniform(rng)};
  ends[1] = ends[0] + scale->width;
  for (int k = 0; k < MOST_SHRINKS; k++) {
    const double jump = ends[0] + (ends[1] - ends[0]) * bsm_rng_uniform(rng);
    if (log_density_at(seat, scale, start * exp(jump)) > level)
      return jump;
    ends[jump > 0] = jump;
  }
  log_density_at(seat, scale, start);
  return 0;
}

static void visit(void *visitor, int part)
{
  const Seat *seat = visitor;
  for (bsm_int k = 0; k < seat->scales->count; k++)
    if (seat->scales->list[k].part == part) {
      const double jump = slice(seat, &seat->scales->list[k]);
      seat->moves[k]++;
      seat->squares[k] += jump * jump;
    }
}

void bsm_scales_adapt(bsm_scales *scales, bool judges)
{
  for (bsm_int k = 0; k < scales->count; k++) {
    double moves = 0, squares = 0;
    for (const Seat *seat = scales->seats; seat < scales->seats + scales->crew->count; seat++) {
      moves += seat->moves[k];
      squares += seat->squares[k];
      seat->moves[k] = seat->squares[k] = 0;
    }
    if (squares == 0)
      continue;
    Scale *scale = &scales->list[k];
    scale->width = fmin(widest, jumps_in_width * sqrt(squares / moves));
    if (judges && squares / moves / 2 * scale->information < harmless_variance)
      scale->part = -1;
  }
}

const char *bsm_scales_names(const bsm_scales *scales)
{
  bsm_int count = 0, *variables = BSM_NEW(scales->crew->context, bsm_int, scales->count);
  for (const Scale *scale = scales->list; scale < scales->list + scales->count; scale++)
    if (scale->part >= 0 && !bsm_is_listed(variables, count, scale->variable))
      variables[count++] = scale->variable;
  return count > 0 ? bsm_crew_names(scales->crew, variables, count) : NULL;
}

/* Nudges the element, to see which multipliers follow it, and as what power. */
static void consider(bsm_scales *scales, const bsm_shortcut *crossing, Scale scale)
{
  static const double nudge = 1e-6;
  const bsm_crew *crew = scales->crew;
  bsm_chain *chain = crew->chains[0];
  const bsm_gaussian *block = bsm_chain_gaussian(chain, scales->update);
  double *value = bsm_chain_values(crew, chain, scale.variable) + scale.element;
  double nudged[BSM_GAUSSIAN_GROUPS];
  const double start = *value;
  *value = start * exp(-nudge);
  scales->update->remainder(crew->data, chain->state);
  memcpy(nudged, block->multipliers, sizeof nudged);
  *value = start;
  scales->update->remainder(crew->data, chain->state);
  bool follows[BSM_GAUSSIAN_GROUPS] = {false};
  for (int group = 0; group < block->group_count; group++) {
    const double power = log(block->multipliers[group] / nudged[group]) / nudge;
    follows[group] = fabs(power) > 0;
    if (follows[group])
      scale.information += power * power * bsm_crossing_count_forms(crossing, group) / 2;
  }
  scale.part = bsm_crossing_find_part(crossing, follows);
  if (scale.information > 0 && scale.part >= 0)
    *BSM_APPEND(crew->context, scales->list, scales->count) = scale;
}

static bool may_be_scale(const bsm_crew *crew, bsm_int variable)
{
  const bsm_variable *v = &crew->model->variables[variable];
  for (bsm_int axis = 0; axis < v->rank; axis++)
    if (v->axes[axis].joint)
      return false;
  return !bsm_is_discrete(crew, variable) && bsm_variable_bounds(crew, variable).lo >= 0 &&
         crew->instance->shapes[variable].count <= LONGEST_ARRAY;
}

bsm_scales *bsm_scales_new(const bsm_crew *crew, const bsm_update *update, bsm_shortcut **crossings)
{
  bsm_scales *scales = BSM_NEW(crew->context, bsm_scales, 1);
  *scales = (bsm_scales){crew, update, .seats = BSM_NEW(crew->context, Seat, crew->count)};
  for (const bsm_int *v = crew->sampled; v < crew->sampled + crew->sampled_count; v++)
    for (bsm_int e = 0; may_be_scale(crew, *v) && e < crew->instance->shapes[*v].count; e++)
      if (bsm_is_free(crew, *v, e))
        consider(scales, crossings[0], (Scale){*v, e, .width = widest});
  for (bsm_int c = 0; c < crew->count; c++) {
    scales->seats[c] =
        (Seat){scales, crew->chains[c], crossings[c], bsm_crew_doubles(crew, scales->count),
               bsm_crew_doubles(crew, scales->count)};
    bsm_crossing_set_visit(crossings[c], visit, &scales->seats[c]);
  }
  return scales;
}
