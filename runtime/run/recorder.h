/* From a chain's State to its results: which variables are followed, computing those that are not
 * sampled, and storing a draw. Call these within a command's job (run/command.h). */
#ifndef BSM_RECORDER_H
#define BSM_RECORDER_H

#include "results/results.h"

/* Results with no draws yet, for the variables in `keep`, or by default if that is empty. */
bsm_results bsm_choose_series(bsm_context *context, const bsm_instance *instance, bsm_words keep,
                              bsm_int chains);

/* One variable, with no draws. Of observed data, it has just the gaps unless it is `whole`. */
bsm_series bsm_series_of(bsm_context *context, const bsm_instance *instance, bsm_int variable,
                         bool whole);

typedef struct bsm_recorder bsm_recorder;

/* It uses one random stream for each chain, from `first_stream` on. */
bsm_recorder *bsm_recorder_new(bsm_context *context, const bsm_instance *instance,
                               const bsm_results *results, uint64_t seed, uint64_t first_stream);
/* For each variable, whether its sampled value is read; NULL if any may be. */
const double *bsm_recorder_reads(const bsm_recorder *recorder);

/* A chain's draws must come in order, counted from 0. Any thread may call it for its own chain. */
void bsm_record_draw(bsm_recorder *recorder, bsm_int chain, State *state, const bsm_block *block,
                     bsm_int draw);
/* The same, for a State in which everything has been computed already. */
void bsm_store_draw(bsm_recorder *recorder, bsm_int chain, const State *state,
                    const bsm_block *block, bsm_int draw);
/* Puts the running means and sds in the summaries of the series that are neither kept nor exact. */
void bsm_recorder_summarise(const bsm_recorder *recorder);

/* All that changes as a chain is recorded, as bytes to save and to load. */
void *bsm_recorder_memory(const bsm_recorder *recorder, bsm_int chain);
size_t bsm_recorder_memory_size(const bsm_recorder *recorder);

#endif
