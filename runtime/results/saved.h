/* Reading a saved run. Everything in it is checked, and nothing outside its folder is read. Call
 * these within a job (base/context.h); what they give lasts as long as the context. */
#ifndef BSM_SAVED_H
#define BSM_SAVED_H

#include "base/file.h"
#include "results/record.h"

typedef struct {
  const char *folder;
  bsm_record record;
  /* With the summaries that were saved, which lack histograms, and one block of draws that must not
   * be written to. bsm_survey summarises them afresh. */
  bsm_results results;
  const char *data_path; /* a regular file, for bsm_sources */
} bsm_saved;

bsm_saved *bsm_saved_read(bsm_context *context, const char *folder);

/* Only run.json: there are no draws, and no data_path. */
bsm_saved *bsm_saved_read_record(bsm_context *context, const char *folder);

/* What the run left for going on from where it stopped. */
bsm_span bsm_saved_state(bsm_context *context, const bsm_saved *saved);

/* Abandons the job unless this is the digest of the data that the draws were fitted to. */
void bsm_saved_check_data(bsm_context *context, const bsm_saved *saved, uint64_t digest);

#endif
