/* A run as a NetCDF file in ArviZ's layout. */
#ifndef BSMC_ARVIZ_H
#define BSMC_ARVIZ_H

#include "runs/opened.h"

typedef enum { LIKELIHOOD_IF_SMALL, LIKELIHOOD_ALWAYS, LIKELIHOOD_NEVER } LikelihoodChoice;

/* It returns why the pointwise log likelihood was left out unasked, or NULL. */
const char *export_arviz(Opened *run, const char *path, LikelihoodChoice choice);

#endif
