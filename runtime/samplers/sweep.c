/* Puts sweeps together from the plan, and runs them. */
#include "samplers/sweep.h"

#include <math.h>

/* Each move of a few discrete elements scores the whole model, so these bound their number. */
enum { FEW_DISCRETE = 16, FEW_CONSTRAINED = 64 };

bsm_draw bsm_sweep_step(const bsm_sweep *sweep, bsm_chain *chain, const bsm_phase *phase)
{
  bsm_draw draw = {.log_density = NAN, .acceptance = 1};
  for (bsm_int k = 0; k < sweep->move_count; k++)
    sweep->moves[k]->step(sweep->moves[k], chain, phase, &draw);
  return draw;
}

static bsm_draw advance(bsm_engine *engine, bsm_chain *chain)
{
  const bsm_sweep *sweep = (const bsm_sweep *)engine;
  const bsm_int before = chain->evaluations;
  bsm_draw all = {.repeated = true};
  for (bsm_int k = 1; k <= engine->thin; k++) {
    const bsm_phase phase = {.stage = BSM_KEEPING,
                             .restores =
                                 !sweep->lone_block || (engine->restores && k == engine->thin)};
    const bsm_draw draw = bsm_sweep_step(sweep, chain, &phase);
    all.log_density = draw.log_density;
    all.acceptance += draw.acceptance / (double)engine->thin;
    all.depth = draw.depth > all.depth ? draw.depth : all.depth;
    all.divergent |= draw.divergent;
    all.repeated &= draw.repeated;
  }
  all.evaluations = (int)(chain->evaluations - before);
  return all;
}

static void carry(bsm_engine *engine, bsm_chain *chain, bsm_parcel *parcel)
{
  const bsm_sweep *sweep = (const bsm_sweep *)engine;
  for (bsm_int k = 0; k < sweep->move_count; k++)
    if (sweep->moves[k]->carry)
      sweep->moves[k]->carry(sweep->moves[k], chain, parcel);
}

static const char *find_fault(bsm_engine *engine)
{
  const bsm_sweep *sweep = (const bsm_sweep *)engine;
  const char *fault = NULL;
  for (bsm_int k = 0; k < sweep->move_count && !fault; k++)
    if (sweep->moves[k]->find_fault)
      fault = sweep->moves[k]->find_fault(sweep->moves[k]);
  return fault;
}

/* ---- Putting one together ---- */

static void add_move(bsm_sweep *sweep, bsm_move *move, const bsm_int *variables, bsm_int count)
{
  bsm_context *context = sweep->crew->context;
  bsm_int subject_count = sweep->move_count;
  *BSM_APPEND(context, sweep->subjects, subject_count) =
      count > 0 ? bsm_crew_names(sweep->crew, variables, count) : NULL;
  *BSM_APPEND(context, sweep->moves, sweep->move_count) = move;
}

typedef struct {
  bsm_int *variables;
  bsm_int count, elements;
} Choice;

/* Those of the variables that are sampled, and discrete or not. */
static Choice choose(const bsm_crew *crew, const bsm_int *variables, bsm_int count, bool discrete)
{
  Choice choice = {.variables = BSM_NEW(crew->context, bsm_int, count)};
  for (bsm_int k = 0; k < count; k++)
    if (bsm_is_sampled(crew, variables[k]) && bsm_is_discrete(crew, variables[k]) == discrete) {
      choice.variables[choice.count++] = variables[k];
      choice.elements += crew->instance->shapes[variables[k]].count;
    }
  return choice;
}

static bool are_few(const bsm_crew *crew, Choice choice)
{
  return choice.elements <= (crew->model->has_require ? FEW_CONSTRAINED : FEW_DISCRETE);
}

static void add_discrete(bsm_sweep *sweep, Choice choice, const bsm_density *density, bool singly)
{
  if (choice.count > 0)
    add_move(sweep, bsm_discrete_new(sweep->crew, choice.variables, choice.count, density, singly),
             choice.variables, choice.count);
}

/* For variables about which the plan has nothing better to say. */
static void add_coupled(bsm_sweep *sweep, const bsm_int *variables, bsm_int count,
                        bsm_kernel kernel)
{
  const bsm_crew *crew = sweep->crew;
  const Choice real = choose(crew, variables, count, false);
  const bsm_density *density =
      real.count > 0 ? bsm_density_of_block(crew, real.variables, real.count) : NULL;
  if (density && density->size > 0) {
    add_move(sweep, bsm_block_new(density, (bsm_block_options){.kernel = kernel}), real.variables,
             real.count);
    sweep->has_block = true;
  }
  add_discrete(sweep, choose(crew, variables, count, true), NULL, true);
}

static bsm_kernel kernel_asked(const bsm_update *update, bsm_kernel otherwise)
{
  switch (update->method) {
  case BSM_BY_METROPOLIS: return BSM_WALK;
  case BSM_BY_SLICE: return BSM_SLICE;
  case BSM_BY_NUTS: return otherwise == BSM_CAREFUL_NUTS ? otherwise : BSM_NUTS;
  default: return otherwise;
  }
}

static bool moves_any(const bsm_update *update, const bsm_int *variables, bsm_int count)
{
  for (bsm_int k = 0; k < update->variable_count; k++)
    if (bsm_is_listed(variables, count, update->variables[k]))
      return true;
  return false;
}

/* Adds the updates of these variables. */
static void add_updates(bsm_sweep *sweep, const bsm_int *variables, bsm_int count,
                        bsm_kernel kernel)
{
  const bsm_crew *crew = sweep->crew;
  for (const bsm_update *update = crew->plan->updates;
       update < crew->plan->updates + crew->plan->update_count; update++) {
    if (!moves_any(update, variables, count))
      continue;
    if (update->kind == BSM_EXACT)
      add_move(sweep, bsm_conditional_new(crew, update), update->variables, update->variable_count);
    else if (update->kind == BSM_ELEMENTWISE && update->method != BSM_BY_NUTS)
      add_move(sweep, bsm_elementwise_new(crew, update), update->variables, 1);
    else
      add_coupled(sweep, update->variables, update->variable_count, kernel_asked(update, kernel));
  }
}

static bsm_int count_modes(const bsm_survey *survey)
{
  return survey->modes ? survey->modes->count : 0;
}

/* With few modes, the jumps have found all the relabellings that have mass. */
static bool needs_exchanges(const bsm_survey *survey, const bsm_mixture *mixture)
{
  const bsm_modes *modes = survey->modes;
  return (!modes || modes->crowded || !bsm_mode_is_usable(modes->list)) &&
         bsm_labels_count(survey->density->crew, mixture) > 1;
}

static void add_mode_moves(bsm_sweep *sweep, const bsm_survey *survey)
{
  const bsm_plan *plan = sweep->crew->plan;
  for (bsm_int k = 0; k < plan->mixture_count; k++)
    if (needs_exchanges(survey, &plan->mixtures[k]))
      add_move(sweep, bsm_labels_new(sweep->crew, &plan->mixtures[k]), &plan->mixtures[k].labels,
               1);
  if (count_modes(survey) > 1 && !survey->modes->crowded)
    add_move(sweep, bsm_jumps_new(survey->modes), NULL, 0);
}

static bsm_sweep *new_sweep(const bsm_survey *survey, const char *method)
{
  const bsm_crew *crew = survey->density->crew;
  bsm_sweep *sweep = BSM_NEW(crew->context, bsm_sweep, 1);
  sweep->crew = crew;
  sweep->engine =
      (bsm_engine){.method = method,
                   .restores = bsm_density_removes(survey->density, survey->settings->wanted),
                   .advance = advance,
                   .carry = carry,
                   .find_fault = find_fault};
  return sweep;
}

static bsm_engine *finish(bsm_sweep *sweep, bsm_survey *survey, const char **reason)
{
  bsm_context *context = sweep->crew->context;
  *reason = bsm_sweep_warm_up(sweep, survey);
  const char *text = "";
  for (bsm_int k = 0; k < sweep->move_count; k++)
    text = bsm_format(context, "%s%s%s%s%s", text, k ? "; " : "",
                      sweep->subjects[k] ? sweep->subjects[k] : "",
                      sweep->subjects[k] ? " by " : "", sweep->moves[k]->description);
  sweep->engine.description = text;
  return *reason ? NULL : &sweep->engine;
}

static void add_leftovers(bsm_sweep *sweep, const bsm_density *density, bsm_kernel kernel)
{
  const bsm_crew *crew = sweep->crew;
  const Choice discrete = choose(crew, density->leftovers, density->leftover_count, true);
  const bool few = are_few(crew, discrete);
  /* Judged by the target, they move free of all that it has integrated out. */
  if (few)
    add_discrete(sweep, discrete, density, true);
  if (crew->plain) {
    add_updates(sweep, density->leftovers, density->leftover_count, kernel);
  } else {
    const Choice real = choose(crew, density->leftovers, density->leftover_count, false);
    add_coupled(sweep, few ? real.variables : density->leftovers,
                few ? real.count : density->leftover_count, kernel);
  }
}

static void add_joint(bsm_sweep *sweep, const bsm_survey *survey, bsm_kernel kernel)
{
  const bsm_mode *mode = survey->modes ? survey->modes->list : NULL;
  sweep->has_block = true;
  sweep->lone_block = sweep->move_count == 0;
  sweep->hamiltonian = sweep->lone_block && kernel != BSM_WALK && kernel != BSM_SLICE;
  const bsm_block_options options = {kernel, mode && mode->converged ? mode : NULL,
                                     sweep->lone_block, .standardises = !mode, .whole = true};
  add_move(sweep, bsm_block_new(survey->density, options), NULL, 0);
}

bsm_engine *bsm_joint_new(bsm_survey *survey, bsm_kernel kernel, const char **reason)
{
  static const char *const methods[] = {[BSM_HMC] = "hmc",
                                        [BSM_NUTS] = "nuts",
                                        [BSM_CAREFUL_NUTS] = "nuts",
                                        [BSM_WALK] = "metropolis",
                                        [BSM_SLICE] = "slice"};
  const bsm_density *density = survey->density;
  bsm_sweep *sweep = new_sweep(survey, density->size > 0 ? methods[kernel] : "metropolis");
  add_leftovers(sweep, density, kernel);
  add_mode_moves(sweep, survey);
  if (density->size > 0)
    add_joint(sweep, survey, kernel);
  return finish(sweep, survey, reason);
}

bsm_engine *bsm_gibbs_new(bsm_survey *survey, bsm_kernel kernel, bool interweaves,
                          const char **reason)
{
  const bsm_crew *crew = survey->density->crew;
  bsm_sweep *sweep = new_sweep(survey, "gibbs");
  add_updates(sweep, crew->sampled, crew->sampled_count, kernel);
  const Choice discrete = choose(crew, crew->sampled, crew->sampled_count, true);
  if (discrete.elements > 1 && are_few(crew, discrete))
    add_discrete(sweep, discrete, NULL, false);
  add_mode_moves(sweep, survey);
  if (interweaves && sweep->has_block && survey->density->part_count > 1)
    add_joint(sweep, survey, kernel);
  return finish(sweep, survey, reason);
}
