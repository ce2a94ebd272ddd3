/* The files of a saved run's folder, and replacing them all at once.
 *
 * A new run is written to the subfolder BSM_STAGING. Renaming that to BSM_STAGED is the one step
 * that makes it the run. Its files then move to their places, and until they have, a reader finds
 * them there first. Call these within a job (base/context.h). */
#ifndef BSM_FOLDER_H
#define BSM_FOLDER_H

#include "base/file.h"

#include <stdbool.h>

#define BSM_RECORD_FILE "run.json"
#define BSM_DATA_FILE "data.json"
#define BSM_STEPS_FILE "sampler.npy"
#define BSM_STATE_FILE "resume.bin"
#define BSM_STAGING ".bsm-saving"
#define BSM_STAGED ".bsm-saved"

/* Whether there is anything by that name, and whether the folder holds more than a run in the
 * making. */
bool bsm_folder_has(bsm_context *context, const char *folder, const char *name);
bool bsm_folder_is_used(bsm_context *context, const char *folder);

/* The path or the bytes of one of the run's files, which must be regular and reached by no link. */
const char *bsm_folder_find(bsm_context *context, const char *folder, const char *name);
bsm_span bsm_folder_map(bsm_context *context, const char *folder, const char *name);

/* Moves the files out of BSM_STAGED, if it is there. */
void bsm_folder_settle(bsm_context *context, const char *folder);
/* Removes a folder that a run was being written to, if it is there. */
void bsm_folder_discard(bsm_context *context, const char *staging);

#endif
