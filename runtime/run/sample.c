/* The `sample` command: warm up, draw until the goal is met, then save and print.
 *
 * The chains move in step, a slice at a time. Between slices the run heeds signals and writes
 * checkpoints. The clock sets the slices' lengths, which do not affect the draws. */
#include "bsm_plan.h"
#include "cluster/cluster.h"
#include "questions/questions.h"
#include "results/save.h"
#include "results/table.h"
#include "run/run.h"
#include "run/watch.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In seconds. Checkpoints grow rarer as a run goes on, and take a small share of its time. */
static const double slice_time = 0.05;
static const double first_checkpoint = 1, longest_between_checkpoints = 60;
static const double checkpoint_share = 0.05;
static const double operations_in_a_second = 1e9;
/* A density that has no top would rise for ever. */
enum { MOST_FALSE_STARTS = 4 };

typedef struct {
  const volatile sig_atomic_t *signal;
  bsm_progress_line *line;
  double start, checkpoint_due;
  double draw_time;    /* for one draw of every chain */
  double ess_per_draw; /* at the last check, or 0 */
} Pace;

/* Whatever the clock decides, every rank of a cluster must decide alike. */
static double agreed(const bsm_run *run, double value)
{
  return run->call->cluster ? run->call->cluster->agree(value) : value;
}

static bool leads(const bsm_run *run)
{
  return !run->call->cluster || run->call->cluster->leads;
}

/* ---- Setting out ---- */

static void create_sampler(bsm_run *run, const Pace *pace)
{
  bsm_sampler_settings settings = bsm_settings_of(&run->record.choices);
  settings.ess = run->record.planned_ess;
  settings.pool = run->call->pool;
  settings.wanted = bsm_recorder_reads(run->recorder);
  settings.interrupt = pace->signal;
  run->sampler = bsm_open_sampler(run->context, run->instance, &settings);
}

static void set_out(bsm_run *run, const bsm_saved *saved)
{
  const bsm_call *call = run->call;
  bsm_choices *choices = &run->record.choices;
  if (saved) {
    bsm_resume_choices(run, saved);
  } else {
    *choices = call->options.choices;
    run->record.planned_ess =
        choices->draws ? (double)choices->draws * (double)choices->chains : choices->ess;
    run->instance = bsm_load_data(run->call, &call->options.sources);
  }
  if (choices->draws > BSM_MOST_DRAWS / choices->chains)
    bsm_misuse(run->context, "--draws times --chains may be at most %d", BSM_MOST_DRAWS);
  run->results = bsm_choose_series(run->context, run->instance, choices->keep, choices->chains);
  run->columns = bsm_kept_columns(run->context, &run->results);
  if (run->output && leads(run))
    run->results.spill_folder = bsm_save_check(run->context, run->output, &run->results);
  run->results.frugal = run->output && !call->cluster;
  run->results.pool = call->pool;
  run->recorder = bsm_recorder_new(run->context, run->instance, &run->results, choices->seed,
                                   BSM_SAMPLER_STREAMS);
}

static int status_of_signal(int signal)
{
  return signal == SIGALRM ? BSM_DOUBTFUL : BSM_SIGNALLED + signal;
}

static void start_draws(bsm_run *run, Pace *pace)
{
  const bsm_sampler_record sampler = bsm_sampler_describe(run->sampler);
  const bsm_choices *choices = &run->record.choices;
  bsm_results_clear(&run->results);
  run->independent = sampler.independent;
  run->results.coupled = strcmp(sampler.method, "ensemble") == 0;
  run->schedule = choices->draws ? bsm_schedule_for_length(choices->draws)
                                 : bsm_schedule_for_ess(&run->results, run->columns, choices->ess,
                                                        sampler.ess_per_draw, sampler.cost);
  pace->draw_time = (double)choices->chains * fmax(sampler.cost, 100) / operations_in_a_second;
  pace->ess_per_draw = 0;
}

static void warm_up(bsm_run *run, Pace *pace)
{
  bsm_progress_show(pace->line, "warming up");
  bsm_error error;
  error.text[0] = '\0';
  const bsm_verdict verdict = bsm_sampler_warm_up(run->sampler, &error);
  if (*pace->signal) {
    run->call->status = status_of_signal(*pace->signal);
    bsm_fail(run->context, "%s: %s during warm-up, so there are no draws to report or save",
             run->call->program, *pace->signal == SIGALRM ? "out of time" : "interrupted");
  }
  if (verdict == BSM_FAILED)
    bsm_fail(run->context, "%s", error.text);
  start_draws(run, pace);
}

/* ---- Drawing ---- */

typedef struct {
  const bsm_run *run;
  const bsm_block *block;
  bsm_int end;
} Slice;

/* NaN where a value has been rounded to the edge of its range. */
static double log_joint_of(const bsm_instance *instance, State *state)
{
  const double log_joint = instance->model->plan->log_joint(instance->data, state);
  return isfinite(log_joint) ? log_joint : NAN;
}

static void take_draw(const Slice *slice, bsm_int chain, bsm_int d)
{
  const bsm_run *run = slice->run;
  const bsm_block *block = slice->block;
  bsm_draw draw = bsm_sampler_advance(run->sampler, (int)chain);
  State *state = bsm_sampler_state(run->sampler, (int)chain);
  /* A sweep has no log density of its own by which to notice a false start. */
  if (isnan(draw.log_density) && !run->independent && bsm_is_witness(&run->results, d))
    draw.log_density = log_joint_of(run->instance, state);
  block->steps[chain * block->length + d - block->first] = (bsm_step){
      draw.log_density, (float)draw.acceptance,
      draw.evaluations < UINT16_MAX ? draw.evaluations : UINT16_MAX, draw.depth, draw.divergent};
  bsm_record_draw(run->recorder, chain, state, block, d);
}

static void advance_chain(void *shared, bsm_int chain)
{
  const Slice *slice = shared;
  for (bsm_int d = slice->run->results.length; d < slice->end; d++)
    take_draw(slice, chain, d);
}

static void advance_together(const Slice *slice)
{
  const bsm_run *run = slice->run;
  for (bsm_int d = run->results.length; d < slice->end; d++) {
    bsm_sampler_step(run->sampler);
    for (bsm_int chain = 0; chain < run->results.chains; chain++)
      take_draw(slice, chain, d);
  }
}

static double time_left(const bsm_run *run, const Pace *pace)
{
  return (double)(run->schedule.likely - run->results.length) * pace->draw_time;
}

static void show_progress(const bsm_run *run, const Pace *pace)
{
  const bsm_int length = run->results.length;
  const bsm_duration_text left = bsm_duration(time_left(run, pace));
  if (pace->ess_per_draw > 0)
    bsm_progress_show(pace->line, "%" PRId64 " draws, ESS about %.0f of %.0f, about %s left",
                      length, pace->ess_per_draw * (double)length, run->schedule.ess, left.text);
  else
    bsm_progress_show(pace->line, "%" PRId64 " of %" PRId64 " draws, about %s left", length,
                      run->schedule.likely, left.text);
}

static void draw_slice(bsm_run *run, Pace *pace)
{
  bsm_results *results = &run->results;
  const bsm_block *block = bsm_results_extend(run->context, results, run->schedule.next);
  const double room = (double)(block->first + block->length - results->length);
  const double count = agreed(run, fmin(ceil(slice_time / pace->draw_time), room));
  Slice slice = {run, block, results->length + (bsm_int)count};
  const double start = bsm_seconds();
  if (results->coupled)
    advance_together(&slice);
  else if (run->call->cluster)
    run->call->cluster->advance(run, block, slice.end, advance_chain, &slice);
  else
    bsm_pool_run(run->call->pool, results->chains, advance_chain, &slice);
  if (run->unsigned_attempt)
    bsm_sign_attempt(run, block);
  results->length = slice.end;
  /* Draws that are made in batches can seem free, so slices grow by degrees. */
  pace->draw_time = fmax((bsm_seconds() - start) / count, pace->draw_time / 3);
  if (pace->line)
    show_progress(run, pace);
}

/* ---- Saving ---- */

static void note_sampler(bsm_run *run)
{
  const bsm_sampler_record sampler = bsm_sampler_describe(run->sampler);
  bsm_record *record = &run->record;
  record->method = bsm_copy_text(run->context, sampler.method, strlen(sampler.method));
  /* A resumed run has the fuller story of the attempts that it only replayed. */
  if (!record->reasons || record->attempt != sampler.attempt)
    record->reasons = bsm_format(run->context, "%s", sampler.reasons ? sampler.reasons : "");
  record->attempt = sampler.attempt;
  record->thin = sampler.thin;
  record->warmup_evaluations = sampler.warmup_evaluations;
  record->evaluations = sampler.evaluations;
  record->divergences = bsm_count_divergences(&run->results);
}

typedef struct {
  bsm_run *run;
  bool durable;
} Saving;

static void save_job(bsm_context *context, void *argument)
{
  const Saving *job = argument;
  bsm_run *run = job->run;
  run->record.data_digest = bsm_data_digest(run->instance);
  run->record.observed_digest = bsm_observed_digest(run->instance);
  if (!leads(run)) {
    bsm_pass_on_rows(run->instance);
    return;
  }
  const bsm_span state = run->last_state.start ? run->last_state : bsm_pack_run(run, context);
  const bsm_saving saving = {&run->record, &run->results, run->instance, state, job->durable};
  bsm_save(context, run->output, &saving, run->call->pool);
}

/* A short run is quicker to repeat than to flush to the disk. */
static bool save(bsm_run *run, bsm_context *context, const Pace *pace)
{
  Saving job = {run, .durable = bsm_seconds() - pace->start > longest_between_checkpoints};
  return bsm_context_try(context, save_job, &job, bsm_context_error(run->context));
}

static bsm_check check_all(bsm_run *run)
{
  return bsm_check_all(run->context, &run->schedule, &run->results, run->columns, run->call->pool);
}

/* Brings the record and the summaries up to date. */
static void conclude(bsm_run *run, bsm_ending ending, bsm_check check, bsm_verdict verdict,
                     const char *message)
{
  if (!check.complete) {
    const bool hopeless = check.hopeless;
    check = check_all(run);
    check.hopeless = hopeless;
  }
  bsm_recorder_summarise(run->recorder);
  run->record.ending = ending;
  bsm_judge(run, &check, verdict, message);
}

/* One that falls just before the end is put off. */
static bool checkpoint_is_due(const bsm_run *run, const Pace *pace)
{
  const double delay = time_left(run, pace) < first_checkpoint ? first_checkpoint : 0;
  return run->output && agreed(run, bsm_seconds() >= pace->checkpoint_due + delay) != 0;
}

static void checkpoint(bsm_run *run, Pace *pace)
{
  const double start = bsm_seconds();
  note_sampler(run);
  conclude(run, BSM_RUNNING, (bsm_check){0}, BSM_GO_ON, "");
  bsm_context *passing = bsm_context_new(NULL);
  const bool saved = save(run, passing ? passing : run->context, pace);
  bsm_context_free(passing);
  if (!saved)
    bsm_abandon(run->context);
  const double now = bsm_seconds();
  pace->checkpoint_due = now + fmax(fmin(now - pace->start, longest_between_checkpoints),
                                    (now - start) / checkpoint_share);
}

/* ---- The whole run ---- */

static bsm_verdict review(bsm_run *run, const bsm_check *check, bool last, bsm_error *message)
{
  const bsm_results *results = &run->results;
  const bool varies = !isnan(check->worst.ess);
  const bsm_progress progress = {
      results->length, varies ? check->worst.ess : (double)(results->chains * results->length),
      varies ? check->worst.rhat : 1, bsm_name_worst(run, check), last};
  note_sampler(run);
  message->text[0] = '\0';
  const bsm_verdict verdict = bsm_sampler_review(run->sampler, &progress, message);
  if (verdict == BSM_FAILED)
    bsm_fail(run->context, "%s", message->text);
  return verdict;
}

/* Whether the run has ended. */
static bool check_draws(bsm_run *run, Pace *pace)
{
  /* Warm-up ended too soon, and its end is among the draws, where R-hat may not see it. */
  if (run->false_starts < MOST_FALSE_STARTS && bsm_began_low(&run->results)) {
    run->false_starts++;
    run->record.discarded += run->results.length;
    start_draws(run, pace);
    return false;
  }
  const bsm_check check =
      bsm_check_due(run->context, &run->schedule, &run->results, run->columns, run->call->pool);
  pace->ess_per_draw = check.worst.ess / (double)run->results.length;
  bsm_error message;
  const bsm_verdict verdict = review(run, &check, check.met || check.hopeless, &message);
  if (verdict == BSM_START_AGAIN) {
    run->record.discarded = 0;
    warm_up(run, pace);
    run->unsigned_attempt = true;
    return false;
  }
  if (verdict == BSM_GO_ON && !check.met && !check.hopeless)
    return false;
  conclude(run, BSM_FINISHED, check, verdict, message.text);
  return true;
}

static void stop_early(bsm_run *run, int signal)
{
  const bsm_check check = check_all(run);
  if (signal != SIGALRM) {
    note_sampler(run);
    conclude(run, BSM_INTERRUPTED, check, BSM_GO_ON, "");
    return;
  }
  if (run->output)
    run->last_state = bsm_pack_run(run, run->context);
  bsm_error message;
  const bsm_verdict verdict = review(run, &check, true, &message);
  conclude(run, BSM_OUT_OF_TIME, check, verdict, message.text);
}

static void draw(bsm_run *run, Pace *pace)
{
  for (;;) {
    if (run->results.length < run->schedule.next)
      draw_slice(run, pace);
    if (run->results.length >= run->schedule.next && check_draws(run, pace))
      return;
    if (run->results.length == 0)
      continue;
    if (*pace->signal) {
      stop_early(run, *pace->signal);
      return;
    }
    if (checkpoint_is_due(run, pace))
      checkpoint(run, pace);
  }
}

static bsm_run *begin(bsm_call *call, const bsm_saved **saved)
{
  const bsm_options *options = &call->options;
  const bsm_model *model = call->model;
  bsm_run *run = BSM_NEW(call->context, bsm_run, 1);
  *run = (bsm_run){call, call->context, options->output ? options->output : options->resume,
                   .record = {model->version, model->file, model->text, model->includes,
                              .include_count = model->include_count}};
  *saved = options->resume ? bsm_saved_read(run->context, options->resume) : NULL;
  set_out(run, *saved);
  return run;
}

static void replay_first_draw(bsm_run *run, Pace *pace)
{
  run->unsigned_attempt = true;
  run->schedule.next = 1;
  draw_slice(run, pace);
  start_draws(run, pace);
}

static void resume(bsm_run *run, const bsm_saved *saved, Pace *pace)
{
  const bsm_span state = bsm_resume_state(run, saved);
  for (bsm_int attempt = 0; attempt < saved->record.attempt; attempt++) {
    bsm_sampler_start_again(run->sampler);
    warm_up(run, pace);
  }
  if (saved->record.attempt > 0)
    replay_first_draw(run, pace);
  bsm_resume_chains(run, saved, state);
}

static void carry_out(bsm_run *run, const bsm_saved *saved, Pace *pace)
{
  pace->checkpoint_due = pace->start + first_checkpoint;
  create_sampler(run, pace);
  warm_up(run, pace);
  if (run->output)
    run->warm_up_digest = bsm_warm_up_digest(run);
  if (saved)
    resume(run, saved, pace);
  bsm_quadrature_summarise(run->context, run->sampler, &run->results);
  if (run->independent)
    run->record.posterior = bsm_close_posterior(run->context, run->instance, &run->results);
  draw(run, pace);
}

static int status_of(const bsm_run *run, const Pace *pace)
{
  if (run->record.ending == BSM_INTERRUPTED)
    return status_of_signal(*pace->signal);
  return run->record.trusted ? BSM_SUCCESS : BSM_DOUBTFUL;
}

const bsm_run *bsm_sample_quietly(bsm_call *call, const volatile sig_atomic_t *stop)
{
  Pace pace = {.signal = stop, .start = bsm_seconds()};
  const bsm_saved *saved;
  bsm_run *run = begin(call, &saved);
  carry_out(run, saved, &pace);
  if (run->output && !save(run, run->context, &pace))
    bsm_abandon(run->context);
  call->status = status_of(run, &pace);
  return run;
}

int bsm_sample_command(bsm_call *call)
{
  const bsm_options *options = &call->options;
  Pace pace = {.start = bsm_seconds()};
  const bsm_saved *saved;
  bsm_run *run = begin(call, &saved);
  const double allowed = fmax(options->max_time - (bsm_seconds() - pace.start), 1e-6);
  pace.signal = bsm_catch_signals(run->context, options->max_time > 0 ? allowed : 0);
  if (call->cluster)
    pace.signal = call->cluster->watch(pace.signal);
  pace.line = bsm_progress_start(run->context);
  carry_out(run, saved, &pace);

  /* If saving fails, the summary is still worth having. */
  bsm_progress_show(pace.line, "saving");
  const bool safe = !run->output || save(run, run->context, &pace);
  bsm_progress_end(pace.line);
  (options->json ? bsm_write_result : bsm_write_overview)(run->context, &run->record, &run->results,
                                                          stdout);
  fflush(stdout);
  bsm_write_warnings(&run->record, stderr);
  if (!safe)
    bsm_abandon(run->context);
  return status_of(run, &pace);
}
