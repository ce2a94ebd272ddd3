/* Going on with a saved run. Warm-up is done again from the same seed, which rebuilds all that was
 * tuned; resume.bin then restores what has changed since: the schedule and each chain. */
#include "results/folder.h"
#include "run/run.h"

#define XXH_INLINE_ALL
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
  uint64_t digest; /* of all that follows it */
  bsm_int seed, length;
  bsm_schedule schedule;
  bsm_int false_starts;
  uint64_t warm_up_digest;
} Header;

static size_t sampler_size(const bsm_run *run)
{
  return (bsm_sampler_chain_size(run->sampler) + 7) / 8 * 8;
}

static size_t chain_offset(const bsm_run *run, bsm_int chain)
{
  return sizeof(Header) + chain * (sampler_size(run) + bsm_recorder_memory_size(run->recorder));
}

static uint64_t digest_of(const char *bytes, size_t size)
{
  return XXH64(bytes + sizeof(uint64_t), size - sizeof(uint64_t), 0);
}

uint64_t bsm_warm_up_digest(const bsm_run *run)
{
  const bsm_sampler_record sampler = bsm_sampler_describe(run->sampler);
  const size_t size = bsm_sampler_chain_size(run->sampler);
  char *bytes = BSM_NEW(run->context, char, size);
  uint64_t digest = XXH64(&sampler.ess_per_draw, sizeof sampler.ess_per_draw, 0);
  for (int chain = 0; chain < run->results.chains; chain++) {
    bsm_sampler_save_chain(run->sampler, chain, bytes);
    digest = XXH64(bytes, size, digest);
  }
  return digest;
}

void bsm_sign_attempt(bsm_run *run, const bsm_block *block)
{
  run->attempt_digest = 0;
  for (bsm_int chain = 0; chain < run->results.chains; chain++)
    run->attempt_digest =
        XXH64(&block->steps[chain * block->length], sizeof(bsm_step), run->attempt_digest);
  run->unsigned_attempt = false;
}

static uint64_t digest_of_warm_ups(const bsm_run *run)
{
  return run->warm_up_digest ^ run->attempt_digest;
}

bsm_span bsm_pack_run(const bsm_run *run, bsm_context *context)
{
  const size_t size = chain_offset(run, run->results.chains);
  char *bytes = BSM_NEW(context, char, size);
  for (int chain = 0; chain < run->results.chains; chain++) {
    char *place = bytes + chain_offset(run, chain);
    bsm_sampler_save_chain(run->sampler, chain, place);
    memcpy(place + sampler_size(run), bsm_recorder_memory(run->recorder, chain),
           bsm_recorder_memory_size(run->recorder));
  }
  Header *header = (Header *)bytes;
  *header = (Header){.seed = run->record.choices.seed,
                     .length = run->results.length,
                     .schedule = run->schedule,
                     .false_starts = run->false_starts,
                     .warm_up_digest = digest_of_warm_ups(run)};
  header->digest = digest_of(bytes, size);
  return (bsm_span){bytes, bytes + size};
}

static bool same_words(bsm_words a, bsm_words b)
{
  bool same = a.count == b.count;
  for (size_t i = 0; same && i < a.count; i++)
    same = strcmp(a.items[i], b.items[i]) == 0;
  return same;
}

static void refuse_changes(const bsm_run *run, const bsm_saved *saved)
{
  const bsm_choices *new = &run->call->options.choices;
  const bsm_choices *old = &saved->record.choices;
  const struct {
    const char *option;
    bool same;
  } choices[] = {
      {"seed", new->seed == old->seed},
      {"chains", new->chains == old->chains},
      {"warmup", new->warmup == old->warmup},
      {"thin", new->thin == old->thin},
      {"method", strcmp(new->method, old->method) == 0},
      {"keep", same_words(new->keep, old->keep)},
      {"fix", same_words(new->fix, old->fix)},
      {"init", same_words(new->init, old->init)},
      {"walkers", run->call->options.walkers == old->chains},
      {"proposal", same_words(new->proposal, old->proposal)},
      {"prior-only", new->prior_only == old->prior_only},
  };
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
    if (!choices[i].same && bsm_option_given(&run->call->options, choices[i].option))
      bsm_misuse(run->context, "--%s differs from that of the run in %s; --resume cannot change it",
                 choices[i].option, saved->folder);
  if (new->draws > 0 && new->draws < saved->results.length)
    bsm_misuse(run->context, "--draws counts from the start, and %s has %" PRId64 " already",
               saved->folder, saved->results.length);
}

/* Data may be named again, as when a command is repeated with --resume added. */
static void load_data(bsm_run *run, const bsm_saved *saved)
{
  const bsm_choices *choices = &run->record.choices;
  bsm_sources sources = run->call->options.sources;
  const bool own = sources.files.count == 0 && sources.set.count == 0;
  if (own)
    sources = (bsm_sources){.files = {&saved->data_path, 1}};
  else if (sources.files.count == 0)
    sources.files = (bsm_words){&saved->data_path, 1};
  sources.fix = choices->fix;
  sources.init = choices->init;
  sources.prior_only = choices->prior_only;
  run->instance = bsm_load_data(run->call, &sources);
  const uint64_t digest = bsm_data_digest(run->instance);
  if (own)
    bsm_saved_check_data(run->context, saved, digest);
  if (digest == saved->record.data_digest)
    return;
  bsm_fail(
      run->context,
      "%s: these are not the data of the run in %s; --resume needs none, as a run holds its own",
      run->call->options.sources.files.count ? sources.files.items[0] : "--set", saved->folder);
}

void bsm_resume_choices(bsm_run *run, const bsm_saved *saved)
{
  const bsm_model *model = run->call->model;
  const bsm_options *options = &run->call->options;
  if (!bsm_record_is_of(&saved->record, model))
    bsm_fail(run->context,
             "%s: this is a run of another model, or of this one before it was edited",
             saved->folder);
  if (strcmp(saved->record.version, model->version) != 0)
    bsm_fail(run->context, "%s: only bsmc %s, which made this run, can resume it", saved->folder,
             saved->record.version);
  if (bsm_find_method(saved->record.choices.method) < 0)
    bsm_fail(run->context, "%s: a run of its method cannot be resumed", saved->folder);
  refuse_changes(run, saved);
  run->record.choices = saved->record.choices;
  run->record.reasons = saved->record.reasons;
  run->record.attempt = saved->record.attempt;
  run->record.discarded = saved->record.discarded;
  run->record.planned_ess = saved->record.planned_ess;
  if (bsm_option_given(options, "ess") || bsm_option_given(options, "draws")) {
    run->record.choices.ess = options->choices.ess;
    run->record.choices.draws = options->choices.draws;
  }
  load_data(run, saved);
}

static bool same_series(const bsm_results *a, const bsm_results *b)
{
  bool same = a->series_count == b->series_count;
  for (bsm_int s = 0; same && s < a->series_count; s++)
    same = strcmp(a->series[s].name, b->series[s].name) == 0 &&
           a->series[s].width == b->series[s].width && a->series[s].kept == b->series[s].kept;
  return same;
}

/* The chains' states mean something only beside the tuning that they were made with. */
static _Noreturn void refuse_other_warm_up(const bsm_run *run, const bsm_saved *saved)
{
  bsm_fail(run->context,
           "%s: warm-up went another way this time, so the run is left as it is\n"
           "hint: resume it with the executable or the bsmc that made it, on the same kind of "
           "processor; or start a new run",
           saved->folder);
}

bsm_span bsm_resume_state(const bsm_run *run, const bsm_saved *saved)
{
  const bsm_span state = bsm_saved_state(run->context, saved);
  const size_t size = state.end - state.start;
  const Header *header = (const Header *)state.start;
  if (size < sizeof *header || header->digest != digest_of(state.start, size) ||
      header->seed != saved->record.choices.seed || header->length != saved->results.length)
    bsm_fail(run->context, "%s/%s: the saved run is damaged, and cannot be resumed", saved->folder,
             BSM_STATE_FILE);
  return state;
}

void bsm_resume_chains(bsm_run *run, const bsm_saved *saved, bsm_span state)
{
  const Header *header = (const Header *)state.start;
  const bsm_sampler_record sampler = bsm_sampler_describe(run->sampler);
  if (header->warm_up_digest != digest_of_warm_ups(run) ||
      (size_t)(state.end - state.start) != chain_offset(run, run->results.chains) ||
      !same_series(&run->results, &saved->results) || sampler.thin != saved->record.thin ||
      strcmp(sampler.method, saved->record.method) != 0)
    refuse_other_warm_up(run, saved);
  for (int chain = 0; chain < run->results.chains; chain++) {
    const char *place = (const char *)header + chain_offset(run, chain);
    bsm_sampler_load_chain(run->sampler, chain, place);
    memcpy(bsm_recorder_memory(run->recorder, chain), place + sampler_size(run),
           bsm_recorder_memory_size(run->recorder));
  }
  *BSM_APPEND(run->context, run->results.blocks, run->results.block_count) =
      saved->results.blocks[0];
  run->results.length = saved->results.length;
  run->false_starts = header->false_starts;
  if (run->schedule.ess == 0)
    return;
  if (header->schedule.ess == run->schedule.ess)
    run->schedule = header->schedule;
  else
    run->schedule.next = run->results.length;
}
