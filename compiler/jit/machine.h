/* From bitcode to this processor's code. */
#ifndef BSMC_JIT_MACHINE_H
#define BSMC_JIT_MACHINE_H

#include "base/bytes.h"

/* An object file, from malloc, that defines the symbol `part` and no other. Several threads may
 * call it at once. */
Bytes machine_compile(Bytes bitcode, const char *part);

#endif
