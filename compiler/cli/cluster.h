/* `bsmc model.bsm --mpi`. */
#ifndef BSMC_CLUSTER_H
#define BSMC_CLUSTER_H

#include "cli/toolchain.h"
#include "model/model.h"

/* With `shard`, the executable always shares out the rows, so a model that forbids it is a fault.
 * It returns a status. */
int cluster_build(const Model *model, const char *output, BuildOptions options, bool shard);

#endif
