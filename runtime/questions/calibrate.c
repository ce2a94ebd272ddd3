/* The `calibrate` command: simulation-based calibration (Talts et al. 2018). If the sampler is
 * right, a value drawn from the prior has a uniform rank among the draws that are fitted to data
 * simulated from it. The log likelihood is ranked too, since a sampler that ignored the data would
 * pass every other test (Modrak et al. 2023). */
#include "base/text.h"
#include "questions/ranks.h"
#include "questions/slots.h"
#include "questions/trace.h"
#include "questions/worlds.h"
#include "run/watch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BATCH = 32, RANKED_DRAWS = 31, FIRST_PURPOSE = 16 };
static const double false_alarms = 0.002, refit_ess = 100, most_lost = 0.1;

typedef struct {
  const struct Calibration *calibration;
  State *world, *record; /* the second has gaps in its outcomes */
  uint64_t seed;
  bsm_instance *instance;
  double *ranks;
  bool done;
  bsm_error error; /* why not */
  bsm_rng rng;
} Refit;

typedef struct Calibration {
  bsm_call *call;
  bsm_worlds worlds;
  bsm_slots slots;
  double *predicted; /* the variables to draw forward, if there are no others to test; or NULL */
  bsm_ranks *tests;  /* for each slot, and then the log likelihood */
  bsm_int test_count;
  Refit refits[BATCH];
  bsm_int done, lost;
  const char *first_loss;
} Calibration;

static void read_tested(const Refit *refit, State *state, double *row)
{
  const bsm_slots *slots = &refit->calibration->slots;
  bsm_slots_get(slots, state, row);
  row[slots->count] = bsm_log_likelihood(refit->instance, state);
}

static void read_draw(void *shared, bsm_int chain, State *state, double *row)
{
  (void)chain;
  Refit *refit = shared;
  const bsm_instance *instance = refit->instance;
  if (refit->calibration->predicted)
    instance->model->forward(instance->data, state, &refit->rng, refit->calibration->predicted);
  read_tested(refit, state, row);
}

/* Where the given data have some gaps, so that imputing is tested too. */
static void leave_gaps(const bsm_instance *given, State *state)
{
  for (bsm_int v = 0; v < given->model->variable_count; v++) {
    if (given->model->variables[v].role != BSM_OBSERVED)
      continue;
    const double *values = bsm_given_values(given, v);
    const bsm_int count = given->shapes[v].count;
    bsm_int gaps = 0;
    for (bsm_int e = 0; e < count; e++)
      gaps += isnan(values[e]) != 0;
    for (bsm_int e = 0; gaps < count && e < count; e++)
      if (isnan(values[e]))
        bsm_state_values(given, state, v)[e] = NAN;
  }
}

/* Among draws spread evenly over the chains, and so further apart than the ESS asks. Ties are
 * broken at random, and the rank is spread over its step, so that it is exactly uniform. */
static double rank_of(const bsm_trace *trace, bsm_int column, double truth, bsm_rng *rng)
{
  double below = 0, ties = 0;
  for (bsm_int k = 0; k < RANKED_DRAWS; k++) {
    const bsm_int place = (2 * k + 1) * trace->chains * trace->length / (2 * (bsm_int)RANKED_DRAWS);
    const double value = bsm_trace_row(trace, place % trace->length, place / trace->length)[column];
    below += value < truth;
    ties += value == truth;
  }
  return (below + (ties + 1) * bsm_rng_uniform(rng)) / (RANKED_DRAWS + 1);
}

static void fit(bsm_context *context, void *argument)
{
  Refit *refit = argument;
  const Calibration *calibration = refit->calibration;
  const bsm_instance *prior = calibration->worlds.crew->instance;
  bsm_error *error = bsm_context_error(context);
  refit->instance =
      bsm_keep_instance(context, bsm_instance_with_outcomes(prior, refit->record, error));
  State *truth = bsm_state_new(refit->instance, error);
  if (!truth)
    bsm_abandon(context);
  bsm_state_copy(refit->instance, truth, refit->world);
  read_tested(refit, truth, refit->ranks);

  bsm_sampler_settings settings = bsm_settings_of(&calibration->call->options.choices);
  settings.seed = refit->seed;
  bsm_trace trace = {context,         bsm_open_sampler(context, refit->instance, &settings),
                     settings.chains, calibration->test_count,
                     read_draw,       .shared = refit};
  bsm_rng_start(&refit->rng, refit->seed, BSM_SAMPLER_STREAMS);
  bsm_trace_extend(&trace, refit_ess);
  if (trace.doubt || trace.ess < RANKED_DRAWS)
    bsm_fail(context, "%s", trace.doubt ? trace.doubt : "the chains mix too slowly");
  for (bsm_int k = 0; k < calibration->test_count; k++)
    refit->ranks[k] = rank_of(&trace, k, refit->ranks[k], &refit->rng);
}

static void run_refit(void *shared, bsm_int index)
{
  Refit *refit = &((Calibration *)shared)->refits[index];
  bsm_context *context = bsm_context_new(NULL);
  refit->error.text[0] = '\0';
  refit->done = context ? bsm_context_try(context, fit, refit, &refit->error)
                        : bsm_error_add(&refit->error, "out of memory");
  bsm_context_free(context);
}

static void run_batch(Calibration *calibration, bsm_int count)
{
  bsm_call *call = calibration->call;
  const bsm_worlds *worlds = &calibration->worlds;
  const bsm_int first = calibration->done + calibration->lost;
  for (bsm_int k = 0; k < count; k++) {
    Refit *refit = &calibration->refits[k];
    bsm_state_copy(worlds->crew->instance, refit->world, bsm_worlds_next(worlds));
    bsm_state_copy(worlds->crew->instance, refit->record, refit->world);
    leave_gaps(worlds->given, refit->record);
    refit->seed = bsm_seed_for(call, FIRST_PURPOSE + first + k);
  }
  bsm_pool_run(call->pool, count, run_refit, calibration);
  for (const Refit *refit = calibration->refits; refit < calibration->refits + count; refit++) {
    for (bsm_int k = 0; refit->done && k < calibration->test_count; k++)
      bsm_ranks_add(&calibration->tests[k], refit->ranks[k]);
    if (!refit->done && !calibration->first_loss)
      calibration->first_loss = bsm_format(call->context, "%s", refit->error.text);
    ++*(refit->done ? &calibration->done : &calibration->lost);
  }
  if (calibration->done == 0)
    bsm_fail(call->context,
             "none of %" PRId64 " simulated data sets could be fitted; of the first:\n%s",
             calibration->lost, calibration->first_loss);
}

static bsm_slots slots_in_role(const bsm_crew *crew, bsm_int role)
{
  bsm_int count = 0, *variables = BSM_NEW(crew->context, bsm_int, crew->model->variable_count);
  for (bsm_int v = 0; v < crew->model->variable_count; v++)
    if (crew->model->variables[v].role == role)
      variables[count++] = v;
  return bsm_slots_of(crew, variables, count);
}

static void list_tests(Calibration *calibration)
{
  const bsm_crew *crew = calibration->worlds.crew;
  calibration->slots = slots_in_role(crew, BSM_UNKNOWN);
  if (calibration->slots.count == 0) {
    calibration->slots = slots_in_role(crew, BSM_PREDICTION);
    calibration->predicted = bsm_crew_doubles(crew, crew->model->variable_count);
    for (bsm_int v = 0; v < crew->model->variable_count; v++)
      calibration->predicted[v] =
          crew->model->variables[v].role == BSM_PREDICTION || crew->model->variables[v].stored;
  }
  const bsm_slots slots = calibration->slots;
  if (slots.count == 0)
    bsm_fail(crew->context, "%s: the model has no unknowns, so there is nothing to calibrate",
             crew->model->file);
  calibration->test_count = slots.count + 1;
  calibration->tests = BSM_NEW(crew->context, bsm_ranks, calibration->test_count);
  for (bsm_int k = 0; k < slots.count; k++) {
    const bsm_int v = slots.items[k].variable;
    const bsm_series series = {crew->model->variables[v].name, .shape = crew->instance->shapes[v]};
    calibration->tests[k].name = bsm_column_name(crew->context, &series, slots.items[k].element);
  }
  calibration->tests[slots.count].name = "log likelihood";
}

static bool has_outcomes(const bsm_model *model)
{
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (model->variables[v].role == BSM_OBSERVED)
      return true;
  return false;
}

static Calibration *set_out(bsm_call *call)
{
  if (call->model->has_factor && !has_outcomes(call->model))
    bsm_fail(
        call->context,
        "%s: data cannot be simulated from a factor statement, so the model cannot be calibrated",
        call->model->file);
  Calibration *calibration = BSM_NEW(call->context, Calibration, 1);
  calibration->call = call;
  calibration->worlds = bsm_worlds_open(call, true);
  list_tests(calibration);
  const bsm_crew *holders =
      bsm_crew_for(call, calibration->worlds.crew->instance, 2 * (bsm_int)BATCH, 0);
  for (bsm_int k = 0; k < BATCH; k++)
    calibration->refits[k] =
        (Refit){calibration, holders->chains[k]->state, holders->chains[BATCH + k]->state,
                .ranks = bsm_crew_doubles(holders, calibration->test_count)};
  return calibration;
}

static void write_json(const Calibration *calibration, double p_value, bool passed)
{
  bsm_json_writer w = {.file = stdout, .indented = 2};
  bsm_json_open(&w, '{');
  bsm_json_bool(bsm_json_key(&w, "passed"), passed);
  bsm_json_number(bsm_json_key(&w, "p_value"), p_value);
  bsm_json_integer(bsm_json_key(&w, "refits"), calibration->done);
  bsm_json_integer(bsm_json_key(&w, "failed_refits"), calibration->lost);
  bsm_json_integer(bsm_json_key(&w, "seed"), calibration->call->options.choices.seed);
  bsm_json_open(bsm_json_key(&w, "tests"), '{');
  for (const bsm_ranks *test = calibration->tests;
       test < calibration->tests + calibration->test_count; test++) {
    bsm_json_open(bsm_json_key(&w, test->name), '{');
    bsm_json_number(bsm_json_key(&w, "p_value"), bsm_ranks_p_value(test));
    bsm_json_numbers(bsm_json_key(&w, "histogram"), test->bins, BSM_RANK_BINS);
    bsm_json_close(&w, '}');
  }
  bsm_json_close(&w, '}');
  bsm_json_close(&w, '}');
}

static void warn_of_circles(const bsm_model *model)
{
  for (bsm_int v = 0; v < model->variable_count; v++)
    if (model->variables[v].in_prior)
      bsm_warn("a prior reads '%s', so each refit has another prior than its true values had, and "
               "may fail for that alone; make that summary an input",
               model->variables[v].name);
}

static bool conclude(const Calibration *calibration)
{
  const bsm_call *call = calibration->call;
  const bsm_rank_plot plot = {calibration->tests, calibration->test_count,
                              false_alarms / (double)calibration->test_count};
  double p_value = 1; /* Bonferroni's, for all the tests together */
  for (bsm_int k = 0; k < plot.count; k++)
    p_value = fmin(p_value, (double)plot.count * bsm_ranks_p_value(&plot.list[k]));
  const bool fitted = (double)calibration->lost <= most_lost * (double)call->options.refits;
  const bool passed = fitted && p_value >= false_alarms;
  if (call->options.json) {
    write_json(calibration, p_value, passed);
  } else {
    bsm_ranks_write_text(call->context, plot, stdout);
    printf("\nCalibration %s: p = %.2g over %" PRId64 " tests, from %" PRId64
           " refits%s; seed %" PRId64 ".\n",
           passed ? "passed" : "FAILED", p_value, plot.count, calibration->done,
           fitted ? "" : ", but too many others failed", call->options.choices.seed);
  }
  if (!passed)
    warn_of_circles(call->model);
  if (calibration->lost > 0)
    bsm_warn("%" PRId64
             " simulated data sets could not be fitted, and were left out; of the first: %.*s",
             calibration->lost, (int)strcspn(calibration->first_loss, "\n"),
             calibration->first_loss);
  if (call->options.output) {
    FILE *file = bsm_create_file(call->context, call->options.output);
    bsm_ranks_write_svg(call->context, plot, file);
    bsm_finish_file(call->context, call->options.output, file);
  }
  return passed;
}

int bsm_calibrate_command(bsm_call *call)
{
  const char *plot = call->options.output;
  if (plot && !bsm_has_suffix(plot, ".svg"))
    bsm_misuse(call->context, "calibrate writes a .svg file, not '%s'", plot);
  Calibration *calibration = set_out(call);
  const bsm_int refits = call->options.refits;
  bsm_progress_line *line = bsm_progress_start(call->context);
  for (bsm_int first = 0; first < refits; first += BATCH) {
    bsm_progress_show(line, "%" PRId64 " of %" PRId64 " refits", first, refits);
    run_batch(calibration, refits - first < BATCH ? refits - first : BATCH);
  }
  bsm_progress_end(line);
  return conclude(calibration) ? BSM_SUCCESS : BSM_DOUBTFUL;
}
