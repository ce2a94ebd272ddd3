/* Prints a model's kernels and descriptor as one module, with the headers' functions that it
 * calls. */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/TargetMachine.h>
#include <string.h>

#include "jit/printer.h"

extern const char jit_inline_2[], jit_inline_end_2[], jit_inline_4[], jit_inline_end_4[],
    jit_inline_8[], jit_inline_end_8[];

/* Widest first, with what meson.build lets each use. */
static const struct Width {
  int lanes;
  const char *needs[2];
  const char *start, *end;
} WIDTHS[] = {{8, {"+avx512dq,", "+avx512vl,"}, jit_inline_8, jit_inline_end_8},
              {4, {"+avx2,", ""}, jit_inline_4, jit_inline_end_4},
              {2, {"", ""}, jit_inline_2, jit_inline_end_2}};

static const struct Width *widest(int most_lanes)
{
  char *found = LLVMGetHostCPUFeatures();
  const char *features = format("%s,", found);
  LLVMDisposeMessage(found);
  const struct Width *width = WIDTHS;
  while (width->lanes > 2 && (width->lanes > most_lanes || !strstr(features, width->needs[0]) ||
                              !strstr(features, width->needs[1])))
    width++;
  return width;
}

/* The functions are to be linked only if they are used, and compiled for this processor. */
static LLVMModuleRef read_inlines(LLVMContextRef context, const struct Width *width)
{
  static const char *const PROCESSOR[] = {"target-cpu", "target-features", "tune-cpu",
                                          "min-legal-vector-width"};
  LLVMModuleRef module = jit_read(context, width->start, width->end - width->start);
  each_function (function, module) {
    if (!LLVMIsDeclaration(function))
      LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    for (size_t k = 0; k < sizeof PROCESSOR / sizeof *PROCESSOR; k++)
      LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, PROCESSOR[k],
                                       strlen(PROCESSOR[k]));
  }
  return module;
}

static LLVMTypeRef result_of(Printer *p, const char *symbol)
{
  return LLVMGetReturnType(LLVMGlobalGetValueType(LLVMGetNamedFunction(p->inlines, symbol)));
}

static void find_types(Printer *p)
{
  p->types[IR_VOID] = LLVMVoidTypeInContext(p->context);
  p->types[IR_BOOL] = LLVMInt1TypeInContext(p->context);
  p->types[IR_INT] = LLVMInt64TypeInContext(p->context);
  p->types[IR_REAL] = LLVMDoubleTypeInContext(p->context);
  p->types[IR_MASK] = result_of(p, "bsm_all_lanes");
  p->types[IR_VECTOR] = result_of(p, "bsm_splat");
  p->types[IR_LOGS] = LLVMArrayType2(p->types[IR_VECTOR], 2);
  p->types[IR_POINTER] = LLVMPointerTypeInContext(p->context, 0);
}

/* Such a kernel takes no time to compile, and no more to run than the call of it does. */
static bool is_trivial(LLVMValueRef function)
{
  enum { BLOCKS = 2, MOST_INSTRUCTIONS = 64 }; /* the first block has only slots */
  if (LLVMCountBasicBlocks(function) > BLOCKS)
    return false;
  int count = 0;
  for (LLVMValueRef step = LLVMGetFirstInstruction(LLVMGetLastBasicBlock(function)); step;
       step = LLVMGetNextInstruction(step), count++)
    if (LLVMGetTypeKind(LLVMTypeOf(step)) == LLVMVectorTypeKind)
      return false;
  return count <= MOST_INSTRUCTIONS;
}

/* Every run calls these, and hardly more than once. */
static bool is_for_setting_up(const Datum *datum)
{
  return datum->kernel->cold && strstr(" prepare allocate work ", format(" %s ", datum->field));
}

/* A kernel that the descriptor points to directly is compiled with it, and not optimised. */
static LLVMValueRef kernel_pointer(Printer *p, const Datum *datum)
{
  LLVMValueRef function = hmget(p->globals, datum->kernel);
  if (is_for_setting_up(datum) || is_trivial(function))
    return function;
  size_t length;
  return print_function_pointer(p, format(JIT_STUB "%s", LLVMGetValueName2(function, &length)));
}

static void add_words(Printer *p, LLVMValueRef **words, const Datum *datum);

static void add_record(Printer *p, LLVMValueRef **words, const Datum *record)
{
  const size_t end = arrlenu(*words) + record->integer / sizeof(int64_t);
  each (item, record->items)
    add_words(p, words, item);
  while (arrlenu(*words) < end)
    arrput(*words, print_integer(p, 0));
}

static void add_words(Printer *p, LLVMValueRef **words, const Datum *datum)
{
  LLVMValueRef word = NULL;
  switch (datum->kind) {
  case DATUM_ZERO:
  case DATUM_INTEGER: word = print_integer(p, datum->integer); break;
  case DATUM_REAL: word = LLVMConstReal(p->types[IR_REAL], datum->real); break;
  case DATUM_LANES: word = print_integer(p, p->lanes); break;
  case DATUM_TEXT: word = print_text(p, datum->text); break;
  case DATUM_KERNEL: word = kernel_pointer(p, datum); break;
  case DATUM_TABLE: word = hmget(p->globals, datum->table); break;
  case DATUM_RECORD: add_record(p, words, datum); return;
  }
  arrput(*words, word);
}

static void print_descriptor(Printer *p, Table **tables)
{
  LLVMValueRef global = NULL;
  each (table, tables) {
    LLVMValueRef *words = NULL;
    each (item, (*table)->items)
      add_words(p, &words, item);
    global = print_constant(p, LLVMConstStructInContext(p->context, words, arrlenu(words), false));
    hmput(p->globals, *table, global);
  }
  LLVMSetValueName2(global, JIT_DESCRIPTOR, strlen(JIT_DESCRIPTOR));
  LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

/* Kernels go by number, since their names are the user's, and symbols become names of files. */
static void print_kernels(Printer *p, const Kernels *kernels)
{
  p->builder = LLVMCreateBuilderInContext(p->context);
  p->slots = LLVMCreateBuilderInContext(p->context);
  each (kernel, kernels->kernels) {
    const char *symbol = format("kernel-%td", kernel - kernels->kernels);
    LLVMValueRef function = print_kernel(p, *kernel, symbol, kernels);
    LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    hmput(p->globals, *kernel, function);
  }
  LLVMDisposeBuilder(p->slots);
  LLVMDisposeBuilder(p->builder);
}

Bytes print_bitcode(const Kernels *kernels, int most_lanes)
{
  const struct Width *width = widest(most_lanes);
  Printer p = {LLVMContextCreate(), .lanes = width->lanes};
  p.module = LLVMModuleCreateWithNameInContext("", p.context);
  p.inlines = read_inlines(p.context, width);
  find_types(&p);
  print_kernels(&p, kernels);
  print_descriptor(&p, kernels->tables);
  jit_link(p.module, p.inlines);

  char *fault = NULL;
  if (LLVMVerifyModule(p.module, LLVMReturnStatusAction, &fault))
    jit_fail(fault);
  LLVMDisposeMessage(fault);
  const Bytes bitcode = jit_bytes(LLVMWriteBitcodeToMemoryBuffer(p.module));
  LLVMContextDispose(p.context); /* and its modules */
  return bitcode;
}
