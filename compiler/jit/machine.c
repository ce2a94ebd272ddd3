/* Takes one part out of a model's bitcode, optimises it briefly, and compiles it. */
#include "jit/machine.h"

#include <limits.h>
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
  each_function (function, module)
    if (LLVMGetLinkage(function) == LLVMLinkOnceODRLinkage)
      LLVMSetLinkage(function, LLVMInternalLinkage);
  return module;
}

/* The same byte, by way of an empty `asm` that the code generator cannot see through. */
static LLVMValueRef hidden(LLVMBuilderRef builder, LLVMValueRef mask)
{
  static const char SAME_REGISTER[] = "=r,0";
  LLVMTypeRef byte = LLVMTypeOf(mask), type = LLVMFunctionType(byte, &byte, 1, false);
  LLVMValueRef empty = LLVMGetInlineAsm(type, "", 0, SAME_REGISTER, strlen(SAME_REGISTER), false,
                                        false, LLVMInlineAsmDialectATT, false);
  return LLVMBuildCall2(builder, type, empty, &mask, 1, "");
}

static LLVMValueRef as_lanes(LLVMBuilderRef builder, LLVMValueRef mask, LLVMTypeRef lanes)
{
  if (LLVMIsABitCastInst(mask) && LLVMTypeOf(LLVMGetOperand(mask, 0)) == lanes)
    return LLVMGetOperand(mask, 0);
  if (LLVMIsAInstruction(mask) && !LLVMIsAPHINode(mask))
    mask = hidden(builder, mask);
  return LLVMBuildBitCast(builder, mask, lanes, "");
}

/* C holds a mask of 8 lanes in a byte, and LLVM in 8 truths. Its code generator can loop for ever
 * on logic that mixes the two, so all logic on bytes is done on truths instead, and how
 * other bytes were computed is hidden. */
static void unify_masks(LLVMContextRef context, LLVMValueRef function)
{
  LLVMTypeRef byte = LLVMInt8TypeInContext(context);
  LLVMTypeRef lanes = LLVMVectorType(LLVMInt1TypeInContext(context), CHAR_BIT);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block))
    for (LLVMValueRef step = LLVMGetFirstInstruction(block), next; step; step = next) {
      next = LLVMGetNextInstruction(step);
      const LLVMOpcode op = LLVMGetInstructionOpcode(step);
      if (LLVMTypeOf(step) != byte || (op != LLVMAnd && op != LLVMOr && op != LLVMXor))
        continue;
      LLVMPositionBuilderBefore(builder, step);
      LLVMValueRef a = as_lanes(builder, LLVMGetOperand(step, 0), lanes);
      LLVMValueRef b = as_lanes(builder, LLVMGetOperand(step, 1), lanes);
      LLVMReplaceAllUsesWith(
          step, LLVMBuildBitCast(builder, LLVMBuildBinOp(builder, op, a, b, ""), byte, ""));
      LLVMInstructionEraseFromParent(step);
    }
  LLVMDisposeBuilder(builder);
}

static int length_of(LLVMBasicBlockRef block)
{
  int length = 0;
  for (LLVMValueRef step = LLVMGetFirstInstruction(block); step;
       step = LLVMGetNextInstruction(step))
    length++;
  return length;
}

/* To allocate registers well, and to order a block, take time that goes as the square of length. */
static bool is_huge(LLVMModuleRef module)
{
  enum { MOST_IN_ALL = 50000, MOST_IN_A_BLOCK = 10000 };
  int total = 0;
  each_function (function, module)
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
      const int length = length_of(block);
      total += length;
      if (length > MOST_IN_A_BLOCK || total > MOST_IN_ALL)
        return true;
    }
  return false;
}

Bytes machine_compile(Machines *machines, Bytes bitcode, const char *part)
{
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = extract(context, bitcode, part);
  const bool plain = machines->hasty || strcmp(part, JIT_DESCRIPTOR) == 0 || is_huge(module);
  LLVMTargetMachineRef machine = plain ? NULL : atomic_exchange(&machines->spare, NULL);
  if (!machine)
    machine =
        host_machine(LLVMGetTarget(module), plain ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  jit_check(LLVMRunPasses(module, plain ? FEWEST_PASSES : PASSES, machine, options));
  LLVMDisposePassBuilderOptions(options);
  each_function (function, module)
    unify_masks(context, function);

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
