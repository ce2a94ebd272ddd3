/* A fit's log density: the plan's general target, for one chain. */
#include "embed/fit.h"

#include <inttypes.h>

static const char *name_element(bsm_context *context, const bsm_instance *instance,
                                bsm_int variable, bsm_int element)
{
  const bsm_series whole = {.name = instance->model->variables[variable].name,
                            .shape = instance->shapes[variable]};
  return bsm_column_name(context, &whole, element);
}

static void load_job(bsm_context *context, void *argument)
{
  bsm_fit *fit = argument;
  const bsm_instance *instance = bsm_load_data(&fit->scoring, &fit->scoring.options.sources);
  const bsm_crew *crew = bsm_crew_new(context, instance, 1, 0);
  const bsm_density *density = fit->density = bsm_density_new(crew, crew->plan->general);
  if (density->leftover_count > 0)
    bsm_fail(context,
             "%s: there is no density over real coordinates, since %s cannot be summed out; hold "
             "that with the option 'fix'",
             fit->model->file, bsm_crew_names(crew, density->leftovers, density->leftover_count));
  fit->coordinate_names = BSM_NEW(context, const char *, density->size);
  for (const bsm_part *part = density->parts; part < density->parts + density->part_count; part++)
    for (bsm_int k = 0; k < part->count; k++)
      fit->coordinate_names[part->first + k] = name_element(
          context, instance, part->fields->variable, part->elements ? part->elements[k] : k);
  if (instance->warning)
    bsm_error_add(&fit->message, "%s", instance->warning);
}

static int load(bsm_fit *fit)
{
  return fit->scoring.context ? bsm_accept_call(fit)
                              : bsm_open_call(fit, &fit->scoring, load_job, fit);
}

int bsm_fit_dimension(bsm_fit *fit, int64_t *dimension)
{
  const int status = load(fit);
  *dimension = status == BSM_FIT_OK ? fit->density->size : 0;
  return status;
}

const char *bsm_fit_coordinate_name(bsm_fit *fit, int64_t coordinate)
{
  if (load(fit) != BSM_FIT_OK || coordinate < 0 || coordinate >= fit->density->size)
    return NULL;
  return fit->coordinate_names[coordinate];
}

int bsm_fit_log_density(bsm_fit *fit, const double *point, double *log_density, double *gradient)
{
  const int status = load(fit);
  if (status == BSM_FIT_OK)
    *log_density = bsm_density_at(fit->density, fit->density->crew->chains[0], point, gradient);
  return status;
}

int bsm_fit_constrain(bsm_fit *fit, const double *point, const char *name, double *values,
                      int64_t count)
{
  const int status = load(fit);
  if (status != BSM_FIT_OK)
    return status;
  const bsm_crew *crew = fit->density->crew;
  const bsm_int variable = bsm_find_variable(fit->model, name);
  if (variable < 0 || !bsm_is_sampled(crew, variable) || bsm_is_discrete(crew, variable))
    return bsm_refuse_call(fit, "'%s' is no real unknown of the log density", name);
  const bsm_int wanted = crew->instance->shapes[variable].count;
  if (count != wanted)
    return bsm_refuse_call(fit, "'%s' has %" PRId64 " values, not %" PRId64, name, wanted, count);
  bsm_density_write(fit->density, crew->chains[0], point);
  bsm_copy(count, bsm_chain_values(crew, crew->chains[0], variable), values);
  return BSM_FIT_OK;
}
