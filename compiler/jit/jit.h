/* The back end that needs no C compiler. It is a module that bsmc loads only in order to use it.
 *
 * A model is printed as bitcode. Each kernel becomes machine code when it is first called, on
 * whichever thread calls it, since a run uses few of them. */
#ifndef BSMC_JIT_H
#define BSMC_JIT_H

#include "base/bytes.h"
#include "bsm_model.h"
#include "lower/ir.h"

/* Where the machine code of one model's parts is kept between runs. Any thread may call these. */
typedef struct {
  Bytes (*find)(const char *entry, const char *part); /* from malloc, or empty */
  void (*keep)(const char *entry, const char *part, Bytes code);
  const char *entry; /* NULL to keep nothing */
} JitStore;

typedef struct Jit Jit;

typedef struct {
  /* Bitcode from malloc, for the widest vectors that this processor has, up to `most_lanes`. */
  Bytes (*print)(const Kernels *kernels, int most_lanes);
  /* It takes over the bitcode. The program must export the runtime. If LLVM fails, now or at a
   * kernel's first call, it says why and the program exits. `hasty` code is not optimised, for
   * tests that run little of it. */
  Jit *(*open)(Bytes bitcode, JitStore store, bool hasty, const bsm_model **model);
  void (*close)(Jit *jit);
} JitBackend;

enum { JIT_ALL_LANES = 8 };

/* All that the module exports. */
extern const JitBackend JIT_BACKEND __attribute__((visibility("default")));

#endif
