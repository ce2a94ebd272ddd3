/* Kernels as LLVM's IR. Like the printer of C, it decides nothing. */
#ifndef BSMC_JIT_PRINTER_H
#define BSMC_JIT_PRINTER_H

#include "jit/support.h"
#include "lower/ir.h"

typedef struct {
  LLVMContextRef context;
  LLVMModuleRef module, inlines; /* the second is the bitcode of inlines.h */
  int lanes;
  LLVMTypeRef types[IR_POINTER + 1];

  /* Within a kernel. The second builder stays in its first block, where all stack slots are. */
  LLVMValueRef function;
  LLVMBuilderRef builder, slots;
  LLVMBasicBlockRef after_loop;
  struct {
    const Local *key;
    LLVMValueRef value; /* its slot if it has one, else its value */
  } * locals;

  struct {
    const void *key; /* a Kernel or a Table */
    LLVMValueRef value;
  } * globals;
} Printer;

Bytes print_bitcode(const Kernels *kernels, int most_lanes);

/* code.c */
LLVMValueRef print_kernel(Printer *p, const Kernel *kernel, const char *symbol,
                          const Kernels *kernels);
LLVMBasicBlockRef print_new_block(Printer *p);
LLVMValueRef print_slot(Printer *p, IrType type);
void print_attribute(Printer *p, LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                     uint64_t value);

/* value.c */
LLVMValueRef print_value(Printer *p, const Value *value);
LLVMValueRef print_address(Printer *p, const Value *place);
LLVMValueRef print_load(Printer *p, IrType type, LLVMValueRef address);
void print_store(Printer *p, LLVMValueRef value, LLVMValueRef address);
LLVMValueRef print_arithmetic(Printer *p, ValueKind kind, LLVMValueRef a, LLVMValueRef b);
LLVMValueRef print_integer(Printer *p, int64_t integer);
LLVMValueRef print_constant(Printer *p, LLVMValueRef contents); /* its address */
LLVMValueRef print_text(Printer *p, const char *text);

/* call.c */
LLVMValueRef print_call(Printer *p, const Value *call);
LLVMValueRef print_function_pointer(Printer *p, const char *symbol);

#endif
