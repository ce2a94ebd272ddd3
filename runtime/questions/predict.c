/* The `predict` command: for each saved draw, carries the unknowns over to the rows in question,
 * draws those that are new from their priors, and then draws the outcomes. */
#include "questions/answers.h"
#include "results/save.h"
#include "results/saved.h"
#include "results/survey.h"
#include "results/table.h"
#include "run/recorder.h"
#include "samplers/density.h"

#include <inttypes.h>
#include <math.h>
#include <sys/stat.h>

enum { WIDEST_KEPT = 2000, FEWEST_DRAWS = 400, MOST_ATTEMPTS = 100000 };
static const double affordable_numbers = 1e6;

typedef struct {
  bsm_call *call;
  const bsm_model *model;
  const bsm_saved *saved;
  bsm_instance *instance;        /* as fitted */
  const bsm_crew *fitted, *rows; /* each has a chain for each saved one */
  bool new_data;
  bool summarises;   /* the new rows need summaries of the fitted ones that differ by draw */
  bsm_int *series;   /* of each variable in the saved run, or -1 if it has no draws */
  bsm_int **sources; /* for each variable, the fitted element of each one here, or -1 */
  const bsm_density *restorer; /* draws back the unknowns that were not kept; or NULL */
  double **points;
  bsm_sampler *sampler; /* makes the draws afresh, if they cannot be drawn back; or NULL */
  bool has_new_unknowns;
  double *wanted, *replicated; /* by the two passes of `forward`; the second may be NULL */
  bsm_results results;
  bsm_recorder *recorder;
  const bsm_block *block;
  bsm_int length, end;
  bool *stuck; /* for each chain: no new unknowns met the `require` statements */
} Prediction;

/* ---- From the fitted unknowns to those of the rows ---- */

static bool is_given(const Prediction *p, bsm_int input)
{
  const char *source = bsm_input_source(p->rows->instance, input);
  return source && strcmp(source, p->saved->data_path) != 0;
}

/* Whether the new data give an array along this size, or the size itself. */
static bool has_new_rows(const Prediction *p, const char *size)
{
  for (bsm_int i = 0; i < p->model->input_count; i++) {
    const bsm_input *input = &p->model->inputs[i];
    const bsm_int along = input->kind == BSM_DIMENSION ? i
                          : input->rank > 0            ? input->dimensions->input
                                                       : -1;
    if (is_given(p, i) && (size ? along >= 0 && strcmp(p->model->inputs[along].name, size) == 0
                                : input->rank > 0 || along >= 0))
      return true;
  }
  return false;
}

/* New rows are other rows, whatever their numbers; but a label stays the same label. */
static bool is_per_row(const Prediction *p, bsm_int v)
{
  const bsm_variable *variable = &p->model->variables[v];
  for (bsm_int a = 0; p->new_data && variable->per_observation && a < variable->rank; a++)
    if (variable->axes[a].over_rows && variable->axes[a].label_set < 0 &&
        has_new_rows(p, variable->axes[a].name))
      return true;
  return false;
}

static bsm_int fitted_element(const bsm_shape *fitted, const bsm_shape *shape, bsm_int element)
{
  bsm_int found = 0;
  for (bsm_int a = shape->rank - 1, stride = 1; a >= 0; stride *= fitted->axes[a--].extent) {
    const bsm_int place = shape->axes[a].lo + element % shape->axes[a].extent - fitted->axes[a].lo;
    if (place < 0 || place >= fitted->axes[a].extent)
      return -1;
    found += place * stride;
    element /= shape->axes[a].extent;
  }
  return bsm_element_exists(fitted, found) ? found : -1;
}

/* Returns whether any element is carried over. Those that are not stay free. */
static bool match_elements(Prediction *p, bsm_int v)
{
  const bsm_variable *variable = &p->model->variables[v];
  const bsm_shape *shape = &p->rows->instance->shapes[v];
  const bool per_row = is_per_row(p, v);
  for (bsm_int a = 0; a < shape->rank && !per_row; a++)
    if (variable->axes[a].joint && shape->axes[a].extent != p->instance->shapes[v].axes[a].extent)
      bsm_fail(p->call->context,
               "%s:%" PRId64
               ": the new data change the length of '%s', whose elements have one joint prior; "
               "fit the old and new rows together, with the new outcomes missing",
               p->model->file, variable->line, variable->name);
  bool carried = false;
  p->sources[v] = BSM_NEW(p->call->context, bsm_int, shape->count);
  for (bsm_int e = 0; e < shape->count; e++) {
    const bsm_int source = per_row ? -1 : fitted_element(&p->fitted->instance->shapes[v], shape, e);
    const bool is_new = source < 0 && bsm_element_exists(shape, e);
    p->sources[v][e] = source;
    carried |= source >= 0;
    p->has_new_unknowns |= is_new;
    if (is_new && !variable->drawable)
      bsm_fail(p->call->context,
               "%s:%" PRId64
               ": the new data need new elements of '%s', and its prior cannot be drawn from",
               p->model->file, variable->line, variable->name);
    for (bsm_int c = 0; c < p->rows->count; c++)
      bsm_state_mask(p->rows->instance, p->rows->chains[c]->state, v)[e] = is_new;
  }
  return carried;
}

static bool can_restore(const Prediction *p, const bsm_target *target)
{
  for (bsm_int k = 0; k < p->fitted->sampled_count; k++) {
    const bsm_int v = p->fitted->sampled[k];
    if (p->series[v] < 0 && !bsm_is_listed(target->removed, target->removed_count, v))
      return false;
  }
  return true;
}

/* The sampler that made the run, brought to the method that it settled on. */
static void sample_again(Prediction *p, bsm_int missing)
{
  bsm_context *context = p->call->context;
  const bsm_record *record = &p->saved->record;
  if (p->saved->results.coupled || bsm_find_method(record->choices.method) < 0)
    bsm_fail(context, "%s: this run did not keep the draws of '%s'; sample again with --keep %s",
             p->saved->folder, p->model->variables[missing].name,
             bsm_crew_names(p->fitted, p->fitted->sampled, p->fitted->sampled_count));
  bsm_sampler_settings settings = bsm_settings_of(&record->choices);
  settings.ess = record->planned_ess;
  settings.pool = p->call->pool;
  p->sampler = bsm_open_sampler(context, p->instance, &settings);
  for (bsm_int attempt = 0; attempt <= record->attempt; attempt++) {
    if (attempt > 0)
      bsm_sampler_start_again(p->sampler);
    if (bsm_sampler_warm_up(p->sampler, bsm_context_error(context)) == BSM_FAILED)
      bsm_abandon(context);
  }
  for (int chain = 0; chain < settings.chains; chain++)
    for (bsm_int d = 0; d < record->discarded; d++)
      bsm_sampler_advance(p->sampler, chain);
}

static void prepare_restoring(Prediction *p, bsm_int missing)
{
  const bsm_crew *crew = p->fitted;
  const bsm_target *target = crew->plain ? crew->plan->fast : crew->plan->general;
  if (!can_restore(p, target)) {
    sample_again(p, missing);
    return;
  }
  p->restorer = bsm_density_new(crew, target);
  p->points = BSM_NEW(crew->context, double *, crew->count);
  for (bsm_int c = 0; c < crew->count; c++)
    p->points[c] = bsm_crew_doubles(crew, p->restorer->size);
}

static bsm_int find_draws(const Prediction *p, bsm_int v)
{
  const bsm_int s = bsm_find_series(&p->saved->results, p->model->variables[v].name);
  if (s < 0 || !p->saved->results.series[s].kept)
    return -1;
  if (p->saved->results.series[s].shape.count != p->fitted->instance->shapes[v].count)
    bsm_fail(p->call->context, "%s: the draws of '%s' do not match the run's data",
             p->saved->folder, p->model->variables[v].name);
  return s;
}

static void match_unknowns(Prediction *p)
{
  bsm_context *context = p->call->context;
  p->series = BSM_NEW(context, bsm_int, p->model->variable_count);
  p->sources = BSM_NEW(context, bsm_int *, p->model->variable_count);
  for (bsm_int v = 0; v < p->model->variable_count; v++)
    p->series[v] = bsm_is_sampled(p->fitted, v) ? find_draws(p, v) : -1;
  p->summarises = p->model->summarise && p->new_data && has_new_rows(p, NULL);
  for (bsm_int v = 0; v < p->model->variable_count; v++) {
    const bsm_variable *variable = &p->model->variables[v];
    const bool carried = variable->role == BSM_UNKNOWN && match_elements(p, v);
    if ((carried || (p->summarises && variable->summarised)) && bsm_is_sampled(p->fitted, v) &&
        p->series[v] < 0 && !p->restorer && !p->sampler)
      prepare_restoring(p, v);
  }
}

/* ---- One draw ---- */

static void recall(const Prediction *p, bsm_chain *chain, bsm_int draw)
{
  const bsm_block *block = p->saved->results.blocks;
  for (bsm_int v = 0; v < p->model->variable_count; v++) {
    if (p->series[v] < 0)
      continue;
    const bsm_series *series = &p->saved->results.series[p->series[v]];
    const double *row =
        block->values[p->series[v]] + (chain->index * block->length + draw) * series->width;
    const bsm_bounds bounds = bsm_variable_bounds(p->fitted, v);
    double *values = bsm_chain_values(p->fitted, chain, v);
    /* The kernels index by a discrete value unchecked, and the file may hold anything. */
    for (bsm_int column = 0; column < series->width; column++)
      values[bsm_series_element(series, column)] = fmin(bounds.hi, fmax(bounds.lo, row[column]));
  }
  if (p->restorer) {
    bsm_density_read(p->restorer, chain, p->points[chain->index]);
    bsm_density_write(p->restorer, chain, p->points[chain->index]);
    bsm_density_restore(p->restorer, chain);
  }
}

static void redraw(const Prediction *p, bsm_chain *chain)
{
  for (bsm_int k = 0; k == 0 || k < p->saved->results.length / p->length; k++)
    bsm_sampler_advance(p->sampler, (int)chain->index);
  bsm_state_copy(p->instance, chain->state, bsm_sampler_state(p->sampler, (int)chain->index));
}

static void carry_over(const Prediction *p, const bsm_chain *from, const bsm_chain *to)
{
  for (bsm_int v = 0; v < p->model->variable_count; v++) {
    if (!p->sources[v])
      continue;
    const double *fitted = bsm_chain_values(p->fitted, from, v);
    double *values = bsm_chain_values(p->rows, to, v);
    for (bsm_int e = 0; e < p->rows->instance->shapes[v].count; e++)
      if (p->sources[v][e] >= 0)
        values[e] = fitted[p->sources[v][e]];
  }
  if (p->summarises)
    bsm_state_keep_fitted(p->rows->instance, to->state, p->instance, from->state);
}

static void free_outcome(const Prediction *p, State *state, bsm_int v)
{
  const bsm_instance *instance = p->rows->instance;
  bsm_state_fill_observed(instance, state, v);
  for (bsm_int e = 0; e < instance->shapes[v].count; e++)
    bsm_state_mask(instance, state, v)[e] = bsm_element_exists(&instance->shapes[v], e);
}

/* Observed data that the model also reads keep their given values in the first pass, for the sake
 * of what depends on them, and are themselves predicted in a second. */
static bool draw_outcomes(const Prediction *p, bsm_chain *chain)
{
  const Data *data = p->rows->data;
  for (bsm_int v = 0; p->replicated && v < p->model->variable_count; v++)
    if (p->replicated[v] != 0 && p->model->variables[v].imputed)
      bsm_state_fill_observed(p->rows->instance, chain->state, v);
  bsm_int attempts = 0;
  do {
    if (attempts++ == MOST_ATTEMPTS)
      return false;
    p->model->forward(data, chain->state, &chain->rng, p->wanted);
  } while (p->has_new_unknowns && p->model->has_require &&
           !(p->model->plan->log_prior(data, chain->state) > -INFINITY));
  if (!p->replicated)
    return true;
  for (bsm_int v = 0; v < p->model->variable_count; v++)
    if (p->replicated[v] != 0 && p->model->variables[v].imputed)
      free_outcome(p, chain->state, v);
  p->model->forward(data, chain->state, &chain->rng, p->replicated);
  return true;
}

static void predict_chain(void *shared, bsm_int index)
{
  const Prediction *p = shared;
  bsm_chain *fitted = p->fitted->chains[index], *chain = p->rows->chains[index];
  for (bsm_int d = p->results.length; d < p->end && !p->stuck[index]; d++) {
    if (p->sampler)
      redraw(p, fitted);
    else
      recall(p, fitted, d * p->saved->results.length / p->length);
    carry_over(p, fitted, chain);
    p->stuck[index] = !draw_outcomes(p, chain);
    p->block->steps[index * p->block->length + d - p->block->first] = (bsm_step){NAN, 1, 1, 0, 0};
    bsm_store_draw(p->recorder, index, chain->state, p->block, d);
  }
}

/* ---- The whole command ---- */

static void plan_passes(Prediction *p)
{
  const bsm_int count = p->model->variable_count;
  double *second = bsm_crew_doubles(p->rows, count);
  p->wanted = bsm_crew_doubles(p->rows, count);
  for (bsm_int v = 0; v < count; v++) {
    const bsm_variable *variable = &p->model->variables[v];
    p->wanted[v] = variable->role <= BSM_PREDICTION || variable->role == BSM_OBSERVED ||
                   variable->stored || bsm_find_series(&p->results, variable->name) >= 0;
    second[v] = variable->stored;
    if (variable->role != BSM_OBSERVED)
      continue;
    if (!variable->drawable)
      bsm_fail(p->call->context,
               "%s:%" PRId64 ": '%s' cannot be predicted: its distribution has no way of drawing",
               p->model->file, variable->line, variable->name);
    for (bsm_int c = 0; !variable->imputed && c < p->rows->count; c++)
      free_outcome(p, p->rows->chains[c]->state, v);
    /* Gaps in new rows say which values are wanted, as at the end of a series. */
    if (variable->imputed && !(p->new_data && p->rows->instance->shapes[v].gaps > 0)) {
      second[v] = 1;
      p->replicated = second;
    }
  }
}

static void choose_results(Prediction *p)
{
  bsm_context *context = p->call->context;
  const bsm_words keep = p->call->options.choices.keep;
  bool *named = BSM_NEW(context, bool, p->model->variable_count);
  for (size_t i = 0; i < keep.count; i++) {
    const bsm_int v = bsm_find_variable(p->model, keep.items[i]);
    if (v < 0)
      bsm_misuse(context, "--keep %s: the model has no variable of that name", keep.items[i]);
    named[v] = true;
  }
  p->results = (bsm_results){p->rows->count, BSM_NEW(context, bsm_series, p->model->variable_count),
                             .coupled = p->saved->results.coupled};
  double width = 0;
  for (bsm_int v = 0; v < p->model->variable_count; v++) {
    if (keep.count > 0 ? !named[v] : p->model->variables[v].role != BSM_OBSERVED)
      continue;
    bsm_series series = bsm_series_of(context, p->rows->instance, v, true);
    series.kept = named[v] || series.width <= WIDEST_KEPT;
    width += (double)series.width;
    p->results.series[p->results.series_count++] = series;
  }
  if (p->results.series_count == 0)
    bsm_fail(context, "%s: the model observes nothing, so there is nothing to predict",
             p->model->file);
  const double draws =
      ceil(fmax(FEWEST_DRAWS, affordable_numbers / width) / (double)p->rows->count);
  const bsm_int asked = p->call->options.choices.draws;
  if (asked > BSM_MOST_DRAWS / p->rows->count)
    bsm_misuse(context, "--draws times the run's chains may be at most %d", BSM_MOST_DRAWS);
  p->length = asked ? asked : (bsm_int)fmin(draws, (double)p->saved->results.length);
}

static void load(Prediction *p)
{
  bsm_call *call = p->call;
  bsm_sources sources = call->options.sources;
  if (sources.files.count == 0)
    bsm_misuse(call->context, "predict needs a saved run: %s predict RUN [DATA...]", call->program);
  const bsm_saved *saved = p->saved = bsm_saved_read(call->context, sources.files.items[0]);
  if (!bsm_record_is_of(&saved->record, p->model))
    bsm_fail(call->context,
             "%s: this is a run of another model, or of this one before it was edited",
             saved->folder);
  const bsm_choices *choices = &saved->record.choices;
  const bsm_instance *fitted = p->instance =
      bsm_load_data(call, &(bsm_sources){{&saved->data_path, 1},
                                         .fix = choices->fix,
                                         .init = choices->init,
                                         .prior_only = choices->prior_only});
  bsm_saved_check_data(call->context, saved, bsm_data_digest(fitted));
  sources.files = (bsm_words){sources.files.items + 1, sources.files.count - 1};
  sources.outcomes_optional = true;
  sources.fallback = saved->data_path;
  sources.fitted = fitted;
  p->new_data = sources.files.count > 0 || sources.set.count > 0;
  p->fitted = bsm_crew_for(call, fitted, saved->results.chains, 0);
  p->rows = bsm_crew_for(call, p->new_data ? bsm_load_data(call, &sources) : fitted,
                         saved->results.chains, 1);
}

static void check_output(Prediction *p)
{
  const char *output = p->call->options.output;
  struct stat to, from;
  if (stat(output, &to) == 0 && stat(p->saved->folder, &from) == 0 && to.st_dev == from.st_dev &&
      to.st_ino == from.st_ino)
    bsm_misuse(p->call->context, "--output %s would replace the run that is predicted from",
               output);
  p->results.spill_folder = bsm_save_check(p->call->context, output, &p->results);
}

static void draw_all(Prediction *p)
{
  bsm_call *call = p->call;
  p->stuck = BSM_NEW(call->context, bool, p->rows->count);
  p->recorder = bsm_recorder_new(call->context, p->rows->instance, &p->results, 0, 0);
  while (p->results.length < p->length) {
    p->block = bsm_results_extend(call->context, &p->results, p->length);
    p->end = p->block->first + p->block->length < p->length ? p->block->first + p->block->length
                                                            : p->length;
    bsm_pool_run(call->pool, p->rows->count, predict_chain, p);
    p->results.length = p->end;
  }
  for (bsm_int c = 0; c < p->rows->count; c++)
    if (p->stuck[c])
      bsm_fail(call->context,
               "%s: no draw of the new rows' own unknowns met the require statements",
               p->model->file);
  bsm_recorder_summarise(p->recorder);
  bsm_survey(call->context, &p->results, call->pool, bsm_kept_columns(call->context, &p->results));
}

static bsm_record record_of(const Prediction *p)
{
  const bsm_record *run = &p->saved->record;
  return (bsm_record){p->model->version,
                      p->model->file,
                      p->model->text,
                      p->model->includes,
                      p->model->include_count,
                      .choices = {p->call->options.choices.seed, p->results.chains, 0, p->length,
                                  -1, .method = "predict"},
                      .method = "predict",
                      .reasons = bsm_format(p->call->context,
                                            "outcomes of the %s rows, drawn from the run in %s",
                                            p->new_data ? "new" : "fitted", p->saved->folder),
                      .thin = 1,
                      .trusted = run->trusted,
                      .warnings = run->warnings};
}

int bsm_predict_command(bsm_call *call)
{
  Prediction p = {call, .model = call->model};
  load(&p);
  choose_results(&p);
  match_unknowns(&p);
  plan_passes(&p);
  if (call->options.output)
    check_output(&p);
  draw_all(&p);
  bsm_record record = record_of(&p);
  (call->options.json ? bsm_write_result : bsm_write_overview)(call->context, &record, &p.results,
                                                               stdout);
  fflush(stdout);
  bsm_write_warnings(&record, stderr);
  if (call->options.output) {
    record.data_digest = bsm_data_digest(p.rows->instance);
    record.observed_digest = bsm_observed_digest(p.rows->instance);
    bsm_save(call->context, call->options.output,
             &(bsm_saving){&record, &p.results, p.rows->instance, bsm_span_of(""), false},
             call->pool);
  }
  return record.trusted ? BSM_SUCCESS : BSM_DOUBTFUL;
}
