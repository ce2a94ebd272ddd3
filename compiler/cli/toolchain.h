/* Turning generated C into an executable or a shared library. */
#ifndef BSMC_TOOLCHAIN_H
#define BSMC_TOOLCHAIN_H

#include <stdbool.h>

typedef struct {
  bool portable; /* for any processor of this one's family */
  bool shared;   /* a library with the interface of bsm_fit.h */
  bool mpi;      /* with MPI's compiler, and the runtime's cluster */
  bool verbose;  /* prints the command */
} BuildOptions;

/* It returns a status, having said what went wrong. */
int toolchain_build(const char *c_text, const char *output, BuildOptions options);

/* The same from two C files, for `options.mpi`. */
int toolchain_build_for_mpi(const char *c_text, const char *more, const char *output,
                            BuildOptions options);

/* Where the JIT's module is, if it was built. */
const char *toolchain_jit(void);

/* Text that changes whenever a build could: with bsmc, its runtime, its JIT, CC or the processor.
 */
const char *toolchain_identity(void);

#endif
