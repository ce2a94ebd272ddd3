/* What printing, compiling and linking share. None of it touches the session. */
#ifndef BSMC_JIT_SUPPORT_H
#define BSMC_JIT_SUPPORT_H

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include "base/bytes.h"

/* The parts of a model's bitcode are its descriptor and its kernels. The descriptor points to a
 * kernel `k` through the undefined function JIT_STUB `k`, unless the two are compiled together. */
#define JIT_DESCRIPTOR "descriptor"
#define JIT_STUB "stub."

/* Exits at once, as other threads may be in the middle of a kernel. */
_Noreturn void jit_fail(const char *reason);
void jit_check(LLVMErrorRef error);

/* A module whose functions are read only when needed. The bytes must outlast it. */
LLVMModuleRef jit_read(LLVMContextRef context, const char *start, size_t size);
/* Brings in what `module` refers to, and destroys `source`. */
void jit_link(LLVMModuleRef module, LLVMModuleRef source);
/* Disposes of the buffer, and gives a copy from malloc. */
Bytes jit_bytes(LLVMMemoryBufferRef buffer);

#define each_function(function, module)                                                            \
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;                             \
       function = LLVMGetNextFunction(function))

#endif
