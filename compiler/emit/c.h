/* Kernels as C. */
#ifndef BSMC_EMIT_C_H
#define BSMC_EMIT_C_H

#include "lower/ir.h"

/* A whole file, which includes "bsm.h". Compiled with -DBSM_MODEL=name, it has no `main`, and
 * exports its descriptor under that name. */
const char *emit_c(const Kernels *kernels);

/* What gcc or clang should be given for that file, besides the processor to compile for. */
#define EMIT_C_FLAGS                                                                               \
  "-O2", "-fno-tree-vectorize", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=fast"

#endif
