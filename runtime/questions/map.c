/* The `map` command: the mode of the real unknowns, then the most probable discrete values given
 * them, then the mode of the predictions given all those. */
#include "math/family.h"
#include "questions/answers.h"
#include "questions/lattice.h"
#include "questions/summit.h"
#include "questions/swarm.h"

#include <math.h>

enum { MOST_PREDICTED = 12, PILOT_STRIPS = 16, PROBES = 32 };
static const double sharpness = 1e12, near_bound = 1e-9;

typedef struct {
  const bsm_crew *crew;
  const bsm_density *density;
  bsm_chain *chain;
  double log_density;
  const char *method;
  bool doubtful;
  double *shown;
  const char **warnings;
  size_t warning_count;
} Mode;

static void note(Mode *mode, bool doubt, const char *warning)
{
  *BSM_APPEND(mode->crew->context, mode->warnings, mode->warning_count) = warning;
  mode->doubtful |= doubt;
}

static double score_joint(void *shared, bsm_chain *chain)
{
  return bsm_chain_log_joint(shared, chain);
}

/* ---- Real unknowns ---- */

static bool take_family_modes(const Mode *mode, const bsm_update *update)
{
  const bsm_crew *crew = mode->crew;
  if (update->family == BSM_NO_FAMILY || update->family == BSM_DIRICHLET || !update->parameters ||
      update->variable_count != 1)
    return false;
  const bsm_shape *shape = &crew->instance->shapes[update->variables[0]];
  double *p = bsm_crew_doubles(crew, 4 * shape->count);
  double *values = bsm_chain_values(crew, mode->chain, update->variables[0]);
  update->parameters(crew->data, mode->chain->state, p);
  for (bsm_int e = 0; e < shape->count; e++, p += 4) {
    if (!bsm_element_exists(shape, e))
      continue;
    values[e] = bsm_family_mode(&(bsm_family){update->family, p[0], p[1], p[2], p[3]});
    if (!isfinite(values[e]))
      return false;
  }
  return true;
}

static bool solve(Mode *mode)
{
  const bsm_plan *plan = mode->crew->plan;
  bool solved = mode->crew->plain && plan->closed;
  for (bsm_int u = 0; u < plan->update_count && solved; u++)
    solved = take_family_modes(mode, &plan->updates[u]);
  mode->log_density = solved ? bsm_chain_log_joint(mode->crew, mode->chain) : NAN;
  return isfinite(mode->log_density);
}

/* A climb ends a rounding error short of a bound. Each variable's values move onto it together. */
static void snap_to_bounds(const Mode *mode, bsm_int variable)
{
  const bsm_slots slots = bsm_slots_of(mode->crew, &variable, 1);
  double *old = bsm_crew_doubles(mode->crew, slots.count),
         *snapped = bsm_crew_doubles(mode->crew, slots.count);
  bsm_slots_get(&slots, mode->chain->state, old);
  bool moved = false;
  for (bsm_int k = 0; k < slots.count; k++) {
    const bsm_bounds bounds = slots.items[k].bounds;
    const double bound = old[k] - bounds.lo < bounds.hi - old[k] ? bounds.lo : bounds.hi;
    const bool near = isfinite(bound) && fabs(old[k] - bound) < near_bound * (1 + fabs(bound));
    snapped[k] = near ? bound : old[k];
    moved |= near;
  }
  if (!moved)
    return;
  const double before = bsm_chain_log_joint(mode->crew, mode->chain);
  bsm_slots_put(&slots, mode->chain->state, snapped);
  const double after = bsm_chain_log_joint(mode->crew, mode->chain);
  if (!isfinite(after) || after < before - 1e-13 * (1 + fabs(before)))
    bsm_slots_put(&slots, mode->chain->state, old);
}

static void climb(Mode *mode, const bsm_starts *starts)
{
  const bsm_crew *crew = mode->crew;
  const bsm_summit summit = bsm_summit_find(mode->density, starts);
  mode->log_density = summit.runaway >= 0 && !summit.local ? INFINITY : summit.log_density;
  mode->method = "optimisation";
  if (summit.runaway >= 0)
    note(mode, !summit.local,
         bsm_format(crew->context, "the density grows without limit as %s nears its bound, so %s",
                    crew->model->variables[summit.runaway].name,
                    summit.local ? "this is only the highest proper peak"
                                 : "there is no mode; sample the posterior instead"));
  else if (summit.doubt)
    note(mode, true, summit.doubt);
  if (mode->density->leftover_count > 0)
    note(mode, false,
         bsm_format(crew->context,
                    "%s cannot be summed out, so this is a joint mode with the real unknowns",
                    bsm_crew_names(crew, mode->density->leftovers, mode->density->leftover_count)));
}

/* ---- Discrete unknowns ---- */

/* A sharp `restore` maximises one variable exactly. Of several, it takes each in turn with the
 * later ones summed out, which gives only a good start. */
static void choose_discrete(Mode *mode)
{
  const bsm_crew *crew = mode->crew;
  const bsm_density *density = mode->density;
  bsm_int count = 0, *variables = BSM_NEW(crew->context, bsm_int, crew->sampled_count);
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    const bsm_int v = crew->sampled[k];
    if (bsm_is_discrete(crew, v) &&
        (density->size == 0 || !bsm_is_listed(density->leftovers, density->leftover_count, v)))
      variables[count++] = v;
  }
  if (count == 0)
    return;
  *bsm_field_values(mode->chain->state, crew->plan->sharpness, 0) = sharpness;
  bsm_density_restore(density, mode->chain);
  if (count == 1 && (density->size > 0 || density->leftover_count == 0))
    return;
  const bsm_slots slots = bsm_slots_of(crew, variables, count);
  const bsm_score score = {score_joint, (void *)crew};
  if (bsm_lattice_is_small(&slots, density->cost)) {
    bsm_lattice_enumerate(&slots, mode->chain, score);
    return;
  }
  bsm_lattice_ascend(&slots, mode->chain, score, 1e9 / density->cost);
  bsm_lattice_anneal(&slots, mode->chain, score, density->cost);
  bsm_lattice_ascend(&slots, mode->chain, score, 1e9 / density->cost);
  mode->method = density->size > 0 ? mode->method : "annealing";
  if (slots.count > 1)
    note(mode, false,
         bsm_format(crew->context,
                    "%s can take too many values to try, so these are the best that a search found",
                    bsm_crew_names(crew, variables, count)));
}

/* ---- Predictions and reports ---- */

typedef struct {
  const Mode *mode;
  bsm_slots slots;
  double *x;
} Predictions;

static void score_predictions(void *shared, const double *strip, double *scores)
{
  const Predictions *predictions = shared;
  const bsm_crew *crew = predictions->mode->crew;
  State *state = predictions->mode->chain->state;
  for (bsm_int p = 0; p < BSM_STRIP; p++) {
    bsm_strip_get(predictions->slots.count, strip, p, predictions->x);
    scores[p] = bsm_slots_put(&predictions->slots, state, predictions->x)
                    ? fmax(-INFINITY, crew->plan->log_predictive(crew->data, state))
                    : -INFINITY;
  }
}

/* Returns the log density at their mode, where it leaves them; or NaN if they have none. */
static double climb_predictions(Predictions *predictions, double *wanted)
{
  enum { ROUNDS = 4000 };
  const bsm_crew *crew = predictions->mode->crew;
  bsm_chain *chain = predictions->mode->chain;
  bsm_swarm swarm = bsm_swarm_new(crew, predictions->slots.count);
  swarm.slots = predictions->slots.items;
  swarm.score = score_predictions;
  swarm.shared = predictions;
  double scores[BSM_STRIP];
  for (bsm_int strip = 0; strip < PILOT_STRIPS; strip++) {
    for (bsm_int p = 0; p < BSM_STRIP; p++) {
      crew->model->forward(crew->data, chain->state, &chain->rng, wanted);
      bsm_slots_get(&predictions->slots, chain->state, predictions->x);
      bsm_strip_put(swarm.size, swarm.trials, p, predictions->x);
    }
    bsm_swarm_recruit(&swarm, scores);
  }
  const double start = swarm.scores[bsm_swarm_climb(&swarm, &chain->rng, 0)];
  const bsm_int best = bsm_swarm_climb(&swarm, &chain->rng, ROUNDS);
  const double top = swarm.scores[best];
  for (bsm_int p = 0; p < BSM_STRIP; p++)
    if (!(top - swarm.scores[p] < 1e-9))
      return NAN;
  bsm_strip_get(swarm.size, swarm.strip, best, predictions->x);
  bsm_slots_put(&predictions->slots, chain->state, predictions->x);
  /* So far above the best of the draws, it has run into a pole. */
  return top < start + 12 + 2 * (double)swarm.size ? top : NAN;
}

static void choose_predictions(Mode *mode, double *wanted)
{
  const bsm_crew *crew = mode->crew;
  bsm_int count = 0, *variables = BSM_NEW(crew->context, bsm_int, crew->model->variable_count);
  for (bsm_int v = 0; v < crew->model->variable_count; v++)
    if (crew->model->variables[v].role == BSM_PREDICTION)
      variables[count++] = v;
  Predictions predictions = {mode, .slots = bsm_slots_of(crew, variables, count)};
  predictions.x = bsm_crew_doubles(crew, predictions.slots.count);
  const double top = predictions.slots.count == 0 ? 0
                     : predictions.slots.count <= MOST_PREDICTED && crew->plan->log_predictive
                         ? climb_predictions(&predictions, wanted)
                         : NAN;
  if (isnan(top)) {
    note(mode, crew->sampled_count == 0,
         bsm_format(crew->context,
                    "the predictions %s are left out: they are too many, or have no mode",
                    bsm_crew_names(crew, variables, count)));
    return;
  }
  if (crew->sampled_count == 0 && count > 0) {
    mode->log_density += top;
    mode->method = "optimisation";
  }
  for (bsm_int k = 0; k < count; k++) {
    mode->shown[variables[k]] = 1;
    wanted[variables[k]] = 0;
  }
}

/* A report that reads a prediction with no mode varies, and is left out. */
static void compute_reports(const Mode *mode, double *wanted)
{
  const bsm_crew *crew = mode->crew;
  for (bsm_int v = 0; v < crew->model->variable_count; v++)
    if (crew->model->variables[v].role == BSM_REPORTED)
      wanted[v] = mode->shown[v] = 1;
  double **first = BSM_NEW(crew->context, double *, crew->model->variable_count);
  const bsm_int probes = crew->plan->log_predictive ? PROBES : 1;
  for (bsm_int probe = 0; probe < probes; probe++) {
    crew->model->forward(crew->data, mode->chain->state, &mode->chain->rng, wanted);
    for (bsm_int v = 0; v < crew->model->variable_count; v++) {
      if (crew->model->variables[v].role != BSM_REPORTED)
        continue;
      const size_t size = sizeof(double) * (size_t)crew->instance->shapes[v].count;
      const double *values = bsm_chain_values(crew, mode->chain, v);
      if (!first[v])
        first[v] = memcpy(bsm_crew_bytes(crew, size), values, size);
      mode->shown[v] *= memcmp((const char *)first[v], (const char *)values, size) == 0;
    }
  }
}

static void write_mode(const bsm_call *call, const Mode *mode)
{
  if (call->options.json) {
    bsm_json_writer w = {.file = stdout, .indented = 2};
    bsm_json_open(&w, '{');
    bsm_write_values(mode->crew, mode->chain->state, mode->shown, bsm_json_key(&w, "mode"));
    bsm_json_number(bsm_json_key(&w, "log_density"), mode->log_density);
    bsm_json_string(bsm_json_key(&w, "method"), mode->method);
    bsm_json_bool(bsm_json_key(&w, "trusted"), !mode->doubtful);
    bsm_json_close(&w, '}');
  } else {
    bsm_write_values(mode->crew, mode->chain->state, mode->shown, NULL);
    printf("\nlog density %.10g (%s)\n", mode->log_density, mode->method);
  }
  for (size_t k = 0; k < mode->warning_count; k++)
    bsm_warn("%s", mode->warnings[k]);
}

static void find_mode(Mode *mode)
{
  const bsm_density *density = mode->density;
  if (mode->crew->sampled_count > 0 && solve(mode))
    return;
  const bsm_starts *starts = bsm_starts_new(density);
  if (density->size > 0)
    climb(mode, starts);
  else
    bsm_starts_find(starts, mode->chain, PROBES, bsm_crew_doubles(mode->crew, 0));
  choose_discrete(mode);
  for (bsm_int k = 0; k < density->part_count; k++)
    snap_to_bounds(mode, density->parts[k].fields->variable);
  if (density->size == 0)
    mode->log_density = bsm_chain_log_joint(mode->crew, mode->chain);
}

int bsm_map_command(bsm_call *call)
{
  const bsm_model *model = call->model;
  /* The answer should not vary from one run to the next unless that is asked for. */
  if (!bsm_option_given(&call->options, "seed"))
    call->options.choices.seed = 1;
  const bsm_crew *crew =
      bsm_crew_for(call, bsm_load_data(call, &call->options.sources), BSM_ANSWER_CHAINS, 0);
  Mode mode = {crew, bsm_density_new(crew, crew->plan->general), crew->chains[0], .method = "exact",
               .shown = bsm_crew_doubles(crew, model->variable_count)};
  find_mode(&mode);
  double *wanted = bsm_crew_doubles(crew, model->variable_count);
  for (bsm_int v = 0; v < model->variable_count; v++) {
    mode.shown[v] = model->variables[v].role == BSM_UNKNOWN || bsm_is_sampled(crew, v);
    wanted[v] = model->variables[v].stored || model->variables[v].role == BSM_PREDICTION;
  }
  choose_predictions(&mode, wanted);
  compute_reports(&mode, wanted);
  write_mode(call, &mode);
  return mode.doubtful ? BSM_DOUBTFUL : BSM_SUCCESS;
}
