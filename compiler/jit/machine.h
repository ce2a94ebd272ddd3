/* From bitcode to this processor's code. */
#ifndef BSMC_JIT_MACHINE_H
#define BSMC_JIT_MACHINE_H

#include <llvm-c/TargetMachine.h>
#include <stdbool.h>

#include "base/bytes.h"

/* LLVM's description of the processor is slow to make, and serves one thread at a time. */
typedef struct {
  _Atomic(LLVMTargetMachineRef) spare; /* or NULL */
  bool hasty;                          /* nothing is optimised */
} Machines;

/* An object file, from malloc, that defines the symbol `part` and no other. Several threads may
 * call it at once. */
Bytes machine_compile(Machines *machines, Bytes bitcode, const char *part);
void machine_free(Machines *machines);

#endif
