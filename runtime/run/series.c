/* Chooses the variables that a run follows, and which of them have their draws kept. */
#include "base/suggest.h"
#include "bsm_plan.h"
#include "run/command.h"
#include "run/recorder.h"

#include <math.h>
#include <string.h>

enum { LARGE_ARRAY = 200 };

/* Of observed data, only the gaps are results. */
static bool is_result(const bsm_instance *instance, bsm_int v)
{
  return instance->model->variables[v].role != BSM_OBSERVED || instance->shapes[v].gaps > 0;
}

static void list_gaps(bsm_context *context, const bsm_instance *instance, bsm_int v,
                      bsm_series *series)
{
  const double *recorded = bsm_recorded(instance, v);
  bsm_int *gaps = BSM_NEW(context, bsm_int, series->shape.gaps);
  series->width = 0;
  for (bsm_int element = 0; series->width < series->shape.gaps; element++)
    if (isnan(recorded[element]) && bsm_element_exists(&series->shape, element))
      gaps[series->width++] = element;
  series->elements = gaps;
}

bsm_series bsm_series_of(bsm_context *context, const bsm_instance *instance, bsm_int variable,
                         bool whole)
{
  const bsm_variable *declared = &instance->model->variables[variable];
  bsm_series series = {declared->name, declared->role, declared->type, instance->shapes[variable],
                       .width = instance->shapes[variable].count};
  for (bsm_int a = 0; a < declared->rank; a++)
    series.axis_names[a] = declared->axes[a].name;
  if (!whole && declared->role == BSM_OBSERVED && series.shape.gaps < series.shape.count)
    list_gaps(context, instance, variable, &series);
  series.summaries = BSM_NEW(context, bsm_summary, series.width);
  for (bsm_int column = 0; column < series.width; column++)
    series.summaries[column] = bsm_summary_unknown();
  return series;
}

static bsm_int find_result(bsm_context *context, const bsm_instance *instance, const char *name)
{
  const bsm_model *model = instance->model;
  const bsm_int found = bsm_find_variable(model, name);
  if (found >= 0 && is_result(instance, found))
    return found;
  if (found >= 0 || bsm_find_input(model, name) >= 0)
    bsm_misuse(context, "--keep %s: that is data with nothing missing, so it has no draws", name);
  bsm_suggestion suggestion = {.word = bsm_copy_text(context, name, strcspn(name, "["))};
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (is_result(instance, v))
      bsm_suggest(&suggestion, model->variables[v].name);
  bsm_misuse(context, "--keep %s: the model has no variable of that name%s", name,
             bsm_did_you_mean(context, suggestion.best));
}

/* Only kept draws are diagnosed, so some unknown must have them, unless the draws are exact. */
static void keep_some_unknown(const bsm_model *model, bsm_results *results)
{
  bsm_series *narrowest = NULL;
  for (bsm_series *s = results->series; s < results->series + results->series_count; s++)
    if (s->role == BSM_UNKNOWN && s->shape.held < s->width) {
      if (s->kept)
        return;
      narrowest = !narrowest || s->width < narrowest->width ? s : narrowest;
    }
  if (narrowest && !model->plan->closed)
    narrowest->kept = true;
}

bsm_results bsm_choose_series(bsm_context *context, const bsm_instance *instance, bsm_words keep,
                              bsm_int chains)
{
  const bsm_model *model = instance->model;
  bool *named = BSM_NEW(context, bool, model->variable_count);
  for (size_t i = 0; i < keep.count; i++)
    named[find_result(context, instance, keep.items[i])] = true;

  bsm_results results = {chains, .series = BSM_NEW(context, bsm_series, model->variable_count)};
  for (bsm_int v = 0; v < model->variable_count; v++) {
    const bsm_variable *variable = &model->variables[v];
    if (keep.count > 0 ? !named[v] : variable->role == BSM_NAMED || !is_result(instance, v))
      continue;
    bsm_series series = bsm_series_of(context, instance, v, false);
    const bool per_observation = variable->per_observation || variable->role == BSM_OBSERVED;
    series.kept = named[v] || !per_observation || series.width <= LARGE_ARRAY;
    results.series[results.series_count++] = series;
  }
  if (keep.count == 0)
    keep_some_unknown(model, &results);
  return results;
}
