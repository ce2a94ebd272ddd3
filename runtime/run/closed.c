/* Closed posteriors: their families as text, and their exact summaries. */
#include "math/family.h"
#include "results/table.h"
#include "run/run.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
  const char **items;
  size_t count;
} Lines;

static bsm_family family_at(const bsm_update *update, const double *parameters, bsm_int element)
{
  const double *p = parameters + 4 * element;
  return (bsm_family){update->family, p[0], p[1], p[2], p[3]};
}

/* A cut Normal with no precision may still slope, which its parameters cannot say. */
static bool is_stated(const bsm_series *series, const bsm_update *update, const double *parameters)
{
  for (bsm_int element = 0; element < series->shape.count; element++) {
    const bsm_family family = family_at(update, parameters, element);
    if (family.kind == BSM_NORMAL && isinf(family.first))
      return false;
  }
  return true;
}

static void summarise(bsm_series *series, const bsm_update *update, const double *parameters)
{
  series->exact = true;
  for (bsm_int column = 0; column < series->width; column++) {
    if (!bsm_column_exists(series, column))
      continue;
    const bsm_family family = family_at(update, parameters, bsm_series_element(series, column));
    bsm_summary *summary = &series->summaries[column];
    summary->mean = bsm_family_mean(&family);
    summary->sd = bsm_family_sd(&family);
    summary->lower = bsm_family_quantile(&family, 0.025);
    summary->median = bsm_family_quantile(&family, 0.5);
    summary->upper = bsm_family_quantile(&family, 0.975);
    summary->mcse = 0;
  }
}

static void state_families(bsm_context *context, const bsm_series *series, const bsm_update *update,
                           const double *parameters, Lines *lines)
{
  const bsm_excerpt excerpt = bsm_excerpt_of(series);
  for (bsm_int k = 0; k < excerpt.count; k++) {
    if (k == excerpt.gap_at)
      *BSM_APPEND(context, lines->items, lines->count) =
          bsm_format(context, "... %" PRId64 " more", excerpt.left_out);
    const bsm_int column = excerpt.columns[k];
    const bsm_family family = family_at(update, parameters, bsm_series_element(series, column));
    char text[BSM_FAMILY_TEXT_SIZE];
    bsm_family_text(&family, text);
    *BSM_APPEND(context, lines->items, lines->count) =
        bsm_format(context, "%s ~ %s", bsm_column_name(context, series, column), text);
  }
}

static const bsm_update *find_family(const bsm_model *model, const bsm_series *series)
{
  const bsm_int variable = bsm_find_variable(model, series->name);
  for (bsm_int u = 0; u < model->plan->update_count; u++) {
    const bsm_update *update = &model->plan->updates[u];
    if (update->family != BSM_NO_FAMILY && update->parameters && update->variable_count == 1 &&
        update->variables[0] == variable)
      return update;
  }
  return NULL;
}

bsm_words bsm_close_posterior(bsm_context *context, const bsm_instance *instance,
                              bsm_results *results)
{
  if (!instance->model->plan->closed || !instance->complete || instance->holds ||
      instance->prior_only)
    return (bsm_words){0};
  State *state = bsm_state_new(instance, bsm_context_error(context));
  if (!state)
    bsm_abandon(context);
  Lines lines = {0};
  for (bsm_int s = 0; s < results->series_count; s++) {
    bsm_series *series = &results->series[s];
    const bsm_update *update = find_family(instance->model, series);
    if (!update)
      continue;
    double *parameters = bsm_allocate(context, 4 * (double)series->shape.count);
    update->parameters(instance->data, state, parameters);
    if (!is_stated(series, update, parameters))
      continue;
    summarise(series, update, parameters);
    state_families(context, series, update, parameters, &lines);
  }
  return (bsm_words){lines.items, lines.count};
}
