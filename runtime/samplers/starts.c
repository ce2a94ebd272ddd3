/* Proposes starting points, mends those that the data forbid, and explains when none will do. */
#include "samplers/starts.h"

#include "samplers/moves.h"
#include "samplers/propriety.h"

#include <math.h>
#include <stdlib.h>

enum {
  NEAR_ATTEMPTS = 96,
  FEWEST_ATTEMPTS = 200,
  MOST_ATTEMPTS = 20000,
  MENDING_PERIOD = 16,
  MENDING_SWEEPS = 20,
  EXPLANATIONS = 100,
};
static const double search_cost = 2e9;
/* A logarithm or logit beyond this comes from a prior too vague to say where to start. */
static const double wildest_raw = 30;

struct bsm_starts {
  const bsm_density *density;
  double *wanted, *wanted_often, *wanted_leftovers; /* for `forward` */
  bool given;
  double *trial, *gradient;
  bsm_parcel best;
};

/* Such as the labels of a mixture's rows, which cost much to draw and move no start. */
static bool is_bulky_and_removed(const bsm_density *density, bsm_int variable)
{
  return bsm_is_listed(density->target->removed, density->target->removed_count, variable) &&
         density->crew->instance->shapes[variable].count > 4 * (density->size + 4);
}

bsm_starts *bsm_starts_new(const bsm_density *density)
{
  const bsm_crew *crew = density->crew;
  const bsm_int variable_count = crew->model->variable_count;
  bsm_starts *starts = BSM_NEW(crew->context, bsm_starts, 1);
  starts->density = density;
  starts->wanted = bsm_crew_doubles(crew, variable_count);
  starts->wanted_often = bsm_crew_doubles(crew, variable_count);
  starts->wanted_leftovers = bsm_crew_doubles(crew, variable_count);
  starts->trial = bsm_crew_doubles(crew, density->size);
  starts->gradient = bsm_crew_doubles(crew, density->size);
  for (bsm_int v = 0; v < variable_count; v++) {
    const bool stored = crew->model->variables[v].stored;
    starts->wanted[v] = stored || bsm_is_sampled(crew, v);
    starts->wanted_often[v] = starts->wanted[v] != 0 && !is_bulky_and_removed(density, v);
    starts->wanted_leftovers[v] =
        stored || bsm_is_listed(density->leftovers, density->leftover_count, v);
    starts->given |= crew->instance->shapes[v].initial && bsm_is_sampled(crew, v);
  }
  bsm_parcel_carry_values(&starts->best, crew, crew->chains[0]);
  starts->best.bytes = bsm_crew_bytes(crew, starts->best.size);
  return starts;
}

bool bsm_starts_are_given(const bsm_starts *starts)
{
  return starts->given;
}

static double draw_reach(bsm_rng *rng, bsm_int attempt, bool bounded)
{
  if (attempt < NEAR_ATTEMPTS)
    return 2;
  const double decades = bounded || attempt % 2 ? log10(wildest_raw) + 1 : 13;
  return pow(10, decades * bsm_rng_uniform(rng) - 1);
}

static int ascending(const void *a, const void *b)
{
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int descending(const void *a, const void *b)
{
  return ascending(b, a);
}

static void blend_part(const bsm_crew *crew, const bsm_part *part, bsm_int attempt, bsm_rng *rng,
                       double *x)
{
  const bsm_bounds bounds = bsm_variable_bounds(crew, part->fields->variable);
  const bool bounded = isfinite(bounds.lo) || isfinite(bounds.hi);
  const bool drawn = crew->model->variables[part->fields->variable].drawable;
  const bsm_int turn = attempt % 4;
  const bool near_zero = turn == 1 || (turn == 3 && bsm_rng_uniform(rng) < 0.5) ||
                         (!drawn && attempt >= NEAR_ATTEMPTS);
  const double reach = draw_reach(rng, attempt, bounded);
  for (bsm_int j = part->first; j < part->first + part->count; j++)
    if (near_zero || !(fabs(x[j]) < (bounded && turn != 0 ? wildest_raw : 1e150)))
      x[j] = reach * (2 * bsm_rng_uniform(rng) - 1);
  /* A long chain of inequalities is never met by chance. */
  if (crew->model->has_require && part->count > 1 && bsm_rng_uniform(rng) < 0.5)
    qsort(x + part->first, (size_t)part->count, sizeof *x,
          bsm_rng_uniform(rng) < 0.7 ? ascending : descending);
}

static void propose(const bsm_starts *starts, bsm_chain *chain, bsm_int attempt, bool whole,
                    double *x)
{
  const bsm_density *density = starts->density;
  const bsm_crew *crew = density->crew;
  crew->model->forward(crew->data, chain->state, &chain->rng,
                       whole ? starts->wanted : starts->wanted_often);
  bsm_density_read(density, chain, x);
  for (bsm_int k = 0; k < density->part_count; k++)
    blend_part(crew, &density->parts[k], attempt, &chain->rng, x);
  if (density->leftover_count > 0) {
    bsm_density_write(density, chain, x);
    crew->model->forward(crew->data, chain->state, &chain->rng, starts->wanted_leftovers);
  }
}

void bsm_starts_propose(const bsm_starts *starts, bsm_chain *chain, bsm_int attempt, double *x)
{
  propose(starts, chain, attempt, attempt == 0, x);
}

void bsm_starts_draw(const bsm_starts *starts, bsm_chain *chain, double *x)
{
  propose(starts, chain, 0, false, x);
}

static bool is_within(const bsm_crew *crew, bsm_int variable, double value)
{
  const bsm_bounds bounds = bsm_variable_bounds(crew, variable);
  return bounds.lo <= value && value <= bounds.hi;
}

static void apply_given(const bsm_crew *crew, bsm_chain *chain)
{
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    const bsm_int v = crew->sampled[k];
    const bsm_shape *shape = &crew->instance->shapes[v];
    for (bsm_int e = 0; shape->initial && e < shape->count; e++) {
      if (isnan(shape->initial[e]) || !bsm_is_free(crew, v, e))
        continue;
      if (!is_within(crew, v, shape->initial[e]))
        bsm_fail(crew->context, "--init gives '%s' a value outside its range",
                 crew->model->variables[v].name);
      bsm_chain_values(crew, chain, v)[e] = shape->initial[e];
    }
  }
}

/* Whether the kernels may be run on the chain's values of these variables. */
static bool are_within(const bsm_crew *crew, const bsm_chain *chain, const bsm_int *variables,
                       bsm_int count)
{
  for (bsm_int k = 0; k < count; k++) {
    const bsm_shape *shape = &crew->instance->shapes[variables[k]];
    const double *values = bsm_chain_values(crew, chain, variables[k]);
    for (bsm_int e = 0; e < shape->count; e++)
      if (bsm_element_exists(shape, e) && !is_within(crew, variables[k], values[e]))
        return false;
  }
  return true;
}

static bool all_within(const bsm_crew *crew, const bsm_chain *chain)
{
  return are_within(crew, chain, crew->sampled, crew->sampled_count);
}

/* When each of many elements has a constraint of its own, no draw from the prior meets them all,
 * but their conditionals can meet them one by one. */
static void mend(const bsm_crew *crew, bsm_chain *chain, bsm_int attempt)
{
  const bsm_int count = crew->plan->update_count;
  for (bsm_int k = 0; k < MENDING_SWEEPS * count && all_within(crew, chain); k++) {
    const bsm_update *update = &crew->plan->updates[(attempt / MENDING_PERIOD + k) % count];
    if (isfinite(bsm_chain_log_joint(crew, chain)))
      return;
    if (update->kind == BSM_EXACT)
      update->draw(crew->data, chain->state, &chain->rng);
    else if (update->kind == BSM_ELEMENTWISE && k < count)
      bsm_elementwise_mend(crew, update, chain);
  }
}

static double try_start(const bsm_starts *starts, bsm_chain *chain, bsm_int attempt, bool mending)
{
  const bsm_density *density = starts->density;
  const bsm_crew *crew = density->crew;
  propose(starts, chain, attempt, attempt == 0 || mending, starts->trial);
  if (mending || starts->given) {
    bsm_density_write(density, chain, starts->trial);
    if (mending)
      mend(crew, chain, attempt);
    apply_given(crew, chain);
    bsm_density_read(density, chain, starts->trial);
  }
  if (!are_within(crew, chain, density->leftovers, density->leftover_count))
    return -INFINITY;
  const double log_density = bsm_density_at(density, chain, starts->trial, starts->gradient);
  for (bsm_int j = 0; j < density->size; j++)
    if (!isfinite(starts->gradient[j]) || !isfinite(starts->trial[j]))
      return -INFINITY;
  return log_density;
}

/* Each point fails at its first zero. The zero that comes latest in the model and the data is the
 * one that other values of the unknowns did not cure. */
_Noreturn static void explain_failure(const bsm_starts *starts, bsm_chain *chain)
{
  const bsm_crew *crew = starts->density->crew;
  bsm_error *latest = BSM_NEW(crew->context, bsm_error, 2), *found = latest + 1;
  bool possible = false;
  for (bsm_int attempt = 0; attempt < EXPLANATIONS && !possible; attempt++) {
    propose(starts, chain, attempt, true, starts->trial);
    bsm_density_write(starts->density, chain, starts->trial);
    apply_given(crew, chain);
    if (!all_within(crew, chain))
      continue;
    found->text[0] = '\0';
    possible = bsm_state_check_density(crew->instance, chain->state, found);
    if (strverscmp(found->text, latest->text) > 0)
      *latest = *found;
  }
  if (!possible && latest->text[0])
    bsm_fail(crew->context, "%s\nno starting values make the data possible; %s", latest->text,
             starts->given ? "check those of --init"
                           : "if you know of some, give them with --init");
  const char *improper = bsm_improper_priors(crew);
  if (improper)
    bsm_fail(crew->context,
             "the posterior has no finite density, and seems improper: give %s a proper prior",
             improper);
  bsm_fail(crew->context, "found no values of %s with a finite density; give some with --init",
           bsm_crew_names(crew, crew->sampled, crew->sampled_count));
}

double bsm_starts_find(const bsm_starts *starts, bsm_chain *chain, bsm_int count, double *x)
{
  const bsm_density *density = starts->density;
  const bsm_crew *crew = density->crew;
  const double limit = fmin(MOST_ATTEMPTS, fmax(FEWEST_ATTEMPTS, search_cost / density->cost));
  double best = -INFINITY;
  for (bsm_int attempt = 0, found = 0; found < count && (double)attempt < limit; attempt++) {
    bsm_crew_stop_if_called_off(crew);
    if (found > 0 && attempt >= FEWEST_ATTEMPTS)
      break;
    const bool mending = crew->plain && attempt % MENDING_PERIOD == MENDING_PERIOD - 1 &&
                         attempt < 4 * FEWEST_ATTEMPTS;
    /* The offset gives mended points a turn at each kind of proposal. */
    const double log_density =
        try_start(starts, chain, attempt + (mending ? bsm_rng_below(&chain->rng, 4) : 0), mending);
    found += isfinite(log_density);
    if (log_density > best) {
      best = log_density;
      bsm_copy(density->size, starts->trial, x);
      bsm_parcel_carry_values(&(bsm_parcel){.bytes = starts->best.bytes}, crew, chain);
    }
  }
  if (!isfinite(best))
    explain_failure(starts, chain);
  bsm_parcel_carry_values(&(bsm_parcel){.bytes = starts->best.bytes, .loading = true}, crew, chain);
  bsm_density_write(density, chain, x);
  bsm_density_restore(density, chain);
  return best;
}
