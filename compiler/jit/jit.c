/* Links a model's parts into this process through ORC, each when it is first needed. */
#include "jit/jit.h"

#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <stdlib.h>
#include <string.h>

#include "jit/machine.h"
#include "jit/printer.h"

struct Jit {
  Bytes bitcode;
  JitStore store;
  Machines machines;
  LLVMOrcLLJITRef orc;
  LLVMOrcJITDylibRef library;
  LLVMOrcLazyCallThroughManagerRef first_calls;
  LLVMOrcIndirectStubsManagerRef stubs;
};

static const LLVMJITSymbolFlags CALLABLE = {
    LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0};

static LLVMMemoryBufferRef object_of(Jit *jit, const char *part)
{
  const JitStore *store = &jit->store;
  Bytes code = store->entry ? store->find(store->entry, part) : (Bytes){0};
  if (!code.start) {
    code = machine_compile(&jit->machines, jit->bitcode, part);
    if (store->entry)
      store->keep(store->entry, part, code);
  }
  LLVMMemoryBufferRef object =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(code.start, code.size, part);
  free(code.start);
  return object;
}

/* ORC calls this once for a kernel, and holds back other threads that want the same one. */
static void supply_kernel(void *argument, LLVMOrcMaterializationResponsibilityRef duty)
{
  Jit *jit = argument;
  size_t count;
  LLVMOrcCSymbolFlagsMapPairs symbols =
      LLVMOrcMaterializationResponsibilityGetSymbols(duty, &count);
  LLVMMemoryBufferRef object = object_of(jit, LLVMOrcSymbolStringPoolEntryStr(symbols->Name));
  LLVMOrcDisposeCSymbolFlagsMap(symbols);
  /* It takes over the duty and the object. */
  LLVMOrcObjectLayerEmit(LLVMOrcLLJITGetObjLinkingLayer(jit->orc), duty, object);
}

/* A kernel that is never called holds nothing. */
static void discard_kernel(void *jit, LLVMOrcJITDylibRef library,
                           LLVMOrcSymbolStringPoolEntryRef symbol)
{
  (void)jit, (void)library, (void)symbol;
}

static void destroy_kernel(void *jit)
{
  (void)jit;
}

/* Each unit takes over the names given to it, and the library takes over the units. */
static void define_stub(Jit *jit, const char *stub)
{
  const char *kernel = stub + strlen(JIT_STUB);
  LLVMOrcCSymbolFlagsMapPair body = {LLVMOrcLLJITMangleAndIntern(jit->orc, kernel), CALLABLE};
  jit_check(LLVMOrcJITDylibDefine(jit->library, LLVMOrcCreateCustomMaterializationUnit(
                                                    kernel, jit, &body, 1, NULL, supply_kernel,
                                                    discard_kernel, destroy_kernel)));
  LLVMOrcCSymbolAliasMapPair alias = {LLVMOrcLLJITMangleAndIntern(jit->orc, stub),
                                      {LLVMOrcLLJITMangleAndIntern(jit->orc, kernel), CALLABLE}};
  jit_check(LLVMOrcJITDylibDefine(
      jit->library, LLVMOrcLazyReexports(jit->first_calls, jit->stubs, jit->library, &alias, 1)));
}

/* ORC goes on to seek any other symbol in the program. */
static LLVMErrorRef define_stubs(LLVMOrcDefinitionGeneratorRef generator, void *jit,
                                 LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                                 LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                                 LLVMOrcCLookupSet missing, size_t count)
{
  (void)generator, (void)state, (void)kind, (void)library, (void)flags;
  for (size_t k = 0; k < count; k++) {
    const char *symbol = LLVMOrcSymbolStringPoolEntryStr(missing[k].Name);
    if (strncmp(symbol, JIT_STUB, strlen(JIT_STUB)) == 0)
      define_stub(jit, symbol);
  }
  return LLVMErrorSuccess;
}

static void report(void *unused, LLVMErrorRef error)
{
  (void)unused;
  jit_check(error);
}

static void missing_kernel(void)
{
  jit_fail("a kernel is missing");
}

static Jit *open_model(Bytes bitcode, JitStore store, bool hasty, const bsm_model **model)
{
  Jit *jit = malloc(sizeof *jit);
  if (!jit)
    jit_fail("out of memory");
  *jit = (Jit){bitcode, .store = store, .machines.hasty = hasty};
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  jit_check(LLVMOrcCreateLLJIT(&jit->orc, NULL));
  LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(jit->orc);
  LLVMOrcExecutionSessionSetErrorReporter(session, report, NULL);

  const char *triple = LLVMOrcLLJITGetTripleString(jit->orc);
  jit->library = LLVMOrcLLJITGetMainJITDylib(jit->orc);
  jit->stubs = LLVMOrcCreateLocalIndirectStubsManager(triple);
  jit_check(LLVMOrcCreateLocalLazyCallThroughManager(triple, session, (uintptr_t)missing_kernel,
                                                     &jit->first_calls));
  LLVMOrcJITDylibAddGenerator(jit->library,
                              LLVMOrcCreateCustomCAPIDefinitionGenerator(define_stubs, jit, NULL));

  LLVMOrcExecutorAddress address;
  jit_check(LLVMOrcLLJITAddObjectFile(jit->orc, jit->library, object_of(jit, JIT_DESCRIPTOR)));
  jit_check(LLVMOrcLLJITLookup(jit->orc, &address, JIT_DESCRIPTOR));
  *model = (const bsm_model *)address; // NOLINT(performance-no-int-to-ptr): so ORC gives it
  return jit;
}

static void close_model(Jit *jit)
{
  LLVMOrcDisposeIndirectStubsManager(jit->stubs);
  LLVMOrcDisposeLazyCallThroughManager(jit->first_calls);
  jit_check(LLVMOrcDisposeLLJIT(jit->orc));
  machine_free(&jit->machines);
  free(jit->bitcode.start);
  free(jit);
}

const JitBackend JIT_BACKEND = {print_bitcode, open_model, close_model};
