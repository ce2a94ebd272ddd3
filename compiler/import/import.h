/* Translates a BUGS model into .bsm. */
#ifndef BSMC_IMPORT_H
#define BSMC_IMPORT_H

#include "data/instance.h"
#include "syntax/diagnostics.h"

typedef struct {
  bsm_sources data;      /* its files, --set and --column show which names are data */
  const char **reported; /* names to report, besides the usual ones */
} ImportOptions;

/* Whether the path ends as those of BUGS models do. */
bool import_is_bugs(const char *path);

/* The translation, which cites the path and the lines of the original; NULL after errors. It has
 * yet to be checked as a model. */
const Source *import_bugs(const Source *source, const ImportOptions *options, Diagnostics *diag);

#endif
