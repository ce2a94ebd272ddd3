/* Saving a run. It may replace an earlier run, but touches nothing else in the folder; if it fails,
 * the earlier run is left whole. Call these within a job (base/context.h). */
#ifndef BSM_SAVE_H
#define BSM_SAVE_H

#include "base/file.h"
#include "base/pool.h"
#include "results/record.h"

/* Fails if these series could not be saved there, so that no time is spent on drawing them. It
 * returns a folder on the same disk that exists already. */
const char *bsm_save_check(bsm_context *context, const char *folder, const bsm_results *results);

typedef struct {
  const bsm_record *record;
  const bsm_results *results;
  const bsm_instance *instance;
  bsm_span state; /* see bsm_saved_state */
  bool durable;   /* wait for the disk, so that the run outlasts a power cut */
} bsm_saving;

void bsm_save(bsm_context *context, const char *folder, const bsm_saving *saving, bsm_pool *pool);

#endif
