/* Takes one part out of a model's bitcode, optimises it briefly, and compiles it. */
#include "jit/machine.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "jit/support.h"

/* The compiler has already shared, hoisted, unrolled and vectorised. */
static const char PASSES[] = "always-inline,function(sroa,early-cse,simplifycfg,"
                             "instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),"
                             "early-cse<memssa>,simplifycfg)";
static const char FEWEST_PASSES[] = "always-inline";

static LLVMTargetMachineRef host_machine(const char *triple, LLVMCodeGenOptLevel level)
{
  LLVMTargetRef target;
  char *fault = NULL;
  if (LLVMGetTargetFromTriple(triple, &target, &fault))
    jit_fail(fault);
  char *processor = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
  LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, processor, features, level,
                                                         LLVMRelocPIC, LLVMCodeModelSmall);
  LLVMDisposeMessage(features);
  LLVMDisposeMessage(processor);
  return machine;
}

/* Linking brings in only what a module refers to. */
static LLVMModuleRef extract(LLVMContextRef context, Bytes bitcode, const char *part)
{
  LLVMModuleRef whole = jit_read(context, bitcode.start, bitcode.size);
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
  LLVMValueRef kernel = LLVMGetNamedFunction(whole, part);
  LLVMSetLinkage(kernel ? kernel : LLVMGetNamedGlobal(whole, part), LLVMExternalLinkage);
  jit_link(module, whole);
  each_function(function, module) if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
      LLVMSetLinkage(function, LLVMInternalLinkage);
  return module;
}

Bytes machine_compile(Machines *machines, Bytes bitcode, const char *part)
{
  const bool plain = strcmp(part, JIT_DESCRIPTOR) == 0;
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = extract(context, bitcode, part);
  LLVMTargetMachineRef machine = plain ? NULL : atomic_exchange(&machines->spare, NULL);
  if (!machine)
    machine =
        host_machine(LLVMGetTarget(module), plain ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  jit_check(LLVMRunPasses(module, plain ? FEWEST_PASSES : PASSES, machine, options));
  LLVMDisposePassBuilderOptions(options);

  LLVMMemoryBufferRef object;
  char *fault = NULL;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &fault, &object))
    jit_fail(fault);
  LLVMDisposeTargetMachine(plain ? machine : atomic_exchange(&machines->spare, machine));
  LLVMContextDispose(context); /* and its modules */
  return jit_bytes(object);
}

void machine_free(Machines *machines)
{
  LLVMDisposeTargetMachine(machines->spare);
}
