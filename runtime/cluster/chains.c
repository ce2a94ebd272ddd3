/* Moves the chains on by one slice. Afterwards every rank holds every draw, so all of them reach
 * the same verdict, and rank 0 can save a run like that of one process. */
#include "cluster/parts.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
  bsm_run *run;
  const bsm_block *block;
  bsm_int end;
  bsm_task *task;
  void *shared;
  bool apart;
} Slice;

/* Processors of different kinds may round differently, and then tune different samplers. */
static void require_same_chains(bsm_context *context, const bsm_run *run, void *room)
{
  uint64_t digest = 0;
  for (int chain = 0; chain < run->results.chains; chain++) {
    bsm_sampler_save_chain(run->sampler, chain, room);
    digest = XXH3_64bits_withSeed(room, bsm_sampler_chain_size(run->sampler), digest);
  }
  if (!bsm_job_match(digest))
    bsm_fail(context, "%s: the ranks' arithmetic differs; run them on processors of one kind",
             run->call->program);
}

static void advance_own(void *shared, bsm_int turn)
{
  const Slice *slice = shared;
  slice->task(slice->shared, turn * bsm_job_size() + bsm_job_rank());
}

static void hand_round(const Slice *slice, int chain, void *room)
{
  const bsm_run *run = slice->run;
  const bsm_results *results = &run->results;
  const bsm_block *block = slice->block;
  const bsm_int owner = chain % bsm_job_size();
  if (owner == bsm_job_rank())
    bsm_sampler_save_chain(run->sampler, chain, room);
  bsm_job_broadcast(room, bsm_sampler_chain_size(run->sampler), owner);
  if (owner != bsm_job_rank())
    bsm_sampler_load_chain(run->sampler, chain, room);
  bsm_job_broadcast(bsm_recorder_memory(run->recorder, chain),
                    bsm_recorder_memory_size(run->recorder), owner);

  const bsm_int row = chain * block->length + results->length - block->first;
  const size_t count = (size_t)(slice->end - results->length);
  bsm_job_broadcast(block->steps + row, count * sizeof *block->steps, owner);
  for (bsm_int s = 0; s < results->series_count; s++) {
    const bsm_int width = results->series[s].width;
    if (block->values[s])
      bsm_job_broadcast(block->values[s] + row * width, count * width * sizeof(double), owner);
  }
}

static void advance(bsm_context *passing, void *argument)
{
  Slice *slice = argument;
  const bsm_run *run = slice->run;
  const bsm_int chains = run->results.chains;
  void *room = BSM_NEW(passing, char, bsm_sampler_chain_size(run->sampler));
  if (!slice->apart) {
    bsm_pool_run(NULL, chains, slice->task, slice->shared);
    require_same_chains(passing, run, room);
    return;
  }
  if (run->results.length == 0)
    require_same_chains(passing, run, room);
  const bsm_int turns = (chains - bsm_job_rank() + bsm_job_size() - 1) / bsm_job_size();
  bsm_pool_run(run->call->pool, turns, advance_own, slice);
  for (int chain = 0; chain < chains; chain++)
    hand_round(slice, chain, room);
}

static void take_slice(Slice slice)
{
  bsm_context *lasting = slice.run->context;
  bsm_context *passing = bsm_context_new(NULL);
  const bool done =
      bsm_context_try(passing ? passing : lasting, advance, &slice, bsm_context_error(lasting));
  bsm_context_free(passing);
  if (!done)
    bsm_abandon(lasting);
}

void bsm_advance_apart(bsm_run *run, const bsm_block *block, bsm_int end, bsm_task *task,
                       void *shared)
{
  take_slice((Slice){run, block, end, task, shared, true});
}

void bsm_advance_in_step(bsm_run *run, const bsm_block *block, bsm_int end, bsm_task *task,
                         void *shared)
{
  take_slice((Slice){run, block, end, task, shared, false});
}
