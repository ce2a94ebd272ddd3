/* For any draw of the block, the joint density over the density of that draw is the marginal one
 * (Knorr-Held and Rue 2002). Gradients only guide the search, so differences serve. */
#include "samplers/marginal.h"

#include "bsm_linear.h"

enum { MOST_COORDINATES = 20, COST_IN_GRADIENTS = 4 };
static const double difference_step = 1e-6;

struct bsm_marginal {
  const bsm_density *conditional; /* of the other unknowns, given the block */
  const bsm_update *update;
  bsm_target target;
  double **points; /* for each chain */
};

static bsm_int count_elements(const bsm_crew *crew, const bsm_update *update)
{
  bsm_int count = 0;
  for (bsm_int k = 0; k < update->variable_count; k++)
    count += crew->instance->shapes[update->variables[k]].count;
  return count;
}

static const bsm_update *find_largest_block(const bsm_crew *crew)
{
  const bsm_update *largest = NULL, *updates = crew->plan->updates;
  for (const bsm_update *update = updates; update < updates + crew->plan->update_count; update++)
    if (update->gaussian &&
        (!largest || count_elements(crew, update) > count_elements(crew, largest)))
      largest = update;
  return largest;
}

bool bsm_marginal_exists(const bsm_crew *crew)
{
  const bsm_update *update = find_largest_block(crew);
  if (!update || !crew->plain || crew->model->has_require)
    return false;
  bsm_int others = -count_elements(crew, update);
  for (bsm_int k = 0; k < crew->sampled_count; k++) {
    if (bsm_is_discrete(crew, crew->sampled[k]))
      return false;
    others += crew->instance->shapes[crew->sampled[k]].count;
  }
  /* A symmetric matrix has about twice as many elements as coordinates. */
  return others > 0 && others <= 2 * (bsm_int)MOST_COORDINATES;
}

static double value_at(const struct bsm_marginal *marginal, bsm_chain *chain, const double *x)
{
  const bsm_density *conditional = marginal->conditional;
  if (bsm_crew_called_off(conditional->crew))
    return -INFINITY;
  bsm_density_enter(conditional, chain);
  bsm_density_write(conditional, chain, x);
  marginal->update->draw(conditional->crew->data, chain->state, &chain->rng);
  const double log_joint = bsm_density_at(conditional, chain, x, NULL);
  bsm_density_leave(conditional, chain);
  return log_joint - bsm_gaussian_log_density(bsm_chain_gaussian(chain, marginal->update));
}

double bsm_marginal_at(const bsm_density *density, bsm_chain *chain, const double *x,
                       double *gradient)
{
  const struct bsm_marginal *marginal = density->marginal;
  double *near = marginal->points[chain->index];
  const bsm_int before = chain->evaluations;
  for (bsm_int j = 0; gradient && j < density->size; j++) {
    bsm_copy(density->size, x, near);
    near[j] += difference_step * fmax(1, fabs(x[j]));
    gradient[j] = value_at(marginal, chain, near);
  }
  const double value = value_at(marginal, chain, x);
  for (bsm_int j = 0; gradient && j < density->size; j++)
    gradient[j] = (gradient[j] - value) / (difference_step * fmax(1, fabs(x[j])));
  chain->evaluations = before; /* the caller counts them as one */
  return value;
}

static const bsm_density *condition_on(const bsm_crew *crew, const bsm_update *update)
{
  bsm_int count = 0, *others = BSM_NEW(crew->context, bsm_int, crew->sampled_count);
  for (bsm_int k = 0; k < crew->sampled_count; k++)
    if (!bsm_is_listed(update->variables, update->variable_count, crew->sampled[k]))
      others[count++] = crew->sampled[k];
  return bsm_density_of_block(crew, others, count);
}

bsm_density *bsm_marginal_new(const bsm_crew *crew)
{
  const bsm_update *update = find_largest_block(crew);
  const bsm_density *conditional = condition_on(crew, update);
  bsm_chain *chain = crew->chains[0];
  update->draw(crew->data, chain->state, &chain->rng);
  bool suitable = conditional->size > 0 && conditional->size <= MOST_COORDINATES &&
                  conditional->target->removed_count == 0 &&
                  bsm_gaussian_is_factored(bsm_chain_gaussian(chain, update));
  /* The value at a standardised coordinate might move with the block. */
  for (bsm_int k = 0; k < conditional->part_count; k++)
    suitable &= !conditional->parts[k].fields->precision;
  if (!suitable)
    return NULL;

  struct bsm_marginal *marginal = BSM_NEW(crew->context, struct bsm_marginal, 1);
  *marginal = (struct bsm_marginal){conditional, update,
                                    .target = {.removed_count = update->variable_count,
                                               .removed = update->variables,
                                               .constrain = conditional->target->constrain,
                                               .unconstrain = conditional->target->unconstrain,
                                               .restore = update->draw},
                                    .points = BSM_NEW(crew->context, double *, crew->count)};
  bsm_density *density = BSM_NEW(crew->context, bsm_density, 1);
  *density = (bsm_density){crew,
                           &marginal->target,
                           conditional->size,
                           conditional->part_count,
                           conditional->parts,
                           .cost = COST_IN_GRADIENTS * conditional->cost,
                           .points = BSM_NEW(crew->context, double *, crew->count),
                           .marginal = marginal};
  for (bsm_int c = 0; c < crew->count; c++) {
    density->points[c] = bsm_crew_doubles(crew, density->size);
    marginal->points[c] = bsm_crew_doubles(crew, density->size);
  }
  return density;
}
