/* Failures, and moving bytes into and out of LLVM. */
#include "jit/support.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void jit_fail(const char *reason)
{
  (void)fprintf(stderr, "bsmc: LLVM could not compile the model: %s. Try --backend c\n", reason);
  _Exit(1);
}

void jit_check(LLVMErrorRef error)
{
  if (error)
    jit_fail(LLVMGetErrorMessage(error));
}

LLVMModuleRef jit_read(LLVMContextRef context, const char *start, size_t size)
{
  LLVMModuleRef module;
  /* The module takes over the buffer, which only points to the bytes. */
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(start, size, "", 0);
  if (LLVMGetBitcodeModuleInContext2(context, buffer, &module))
    jit_fail("its bitcode cannot be read");
  return module;
}

void jit_link(LLVMModuleRef module, LLVMModuleRef source)
{
  LLVMSetTarget(module, LLVMGetTarget(source));
  LLVMSetDataLayout(module, LLVMGetDataLayoutStr(source));
  if (LLVMLinkModules2(module, source))
    jit_fail("its bitcode cannot be linked");
}

Bytes jit_bytes(LLVMMemoryBufferRef buffer)
{
  const size_t size = LLVMGetBufferSize(buffer);
  char *start = malloc(size);
  if (!start)
    jit_fail("out of memory");
  memcpy(start, LLVMGetBufferStart(buffer), size);
  LLVMDisposeMemoryBuffer(buffer);
  return (Bytes){start, size};
}
