/* A run's draws as text that other programs read. Call these within a job (base/context.h). */
#ifndef BSMC_EXPORT_TEXT_H
#define BSMC_EXPORT_TEXT_H

#include "results/saved.h"

/* One table, with a row for each draw or a row for each number. "-" is standard output. */
void export_csv(bsm_context *context, const bsm_saved *saved, const char *path);
void export_long(bsm_context *context, const bsm_saved *saved, const char *path);

/* Both write several files, whose names start with `path` less its extension, and list them on
 * standard output. */
void export_cmdstan(bsm_context *context, const bsm_saved *saved, const char *path);
void export_coda(bsm_context *context, const bsm_saved *saved, const char *path);

#endif
