/* Prints calls: of the headers' own functions, of the C library, and of the runtime. */
#include <string.h>

#include "jit/printer.h"

static LLVMValueRef declared(Printer *p, const char *symbol, LLVMTypeRef type)
{
  LLVMValueRef function = LLVMGetNamedFunction(p->module, symbol);
  return function ? function : LLVMAddFunction(p->module, symbol, type);
}

LLVMValueRef print_function_pointer(Printer *p, const char *symbol)
{
  return declared(p, symbol, LLVMFunctionType(p->types[IR_REAL], NULL, 0, true));
}

/* The headers use C's `int` for some truths. */
static LLVMValueRef as_type(Printer *p, LLVMValueRef value, LLVMTypeRef type)
{
  if (LLVMTypeOf(value) == type)
    return value;
  if (type == p->types[IR_BOOL])
    return LLVMBuildIsNotNull(p->builder, value, "");
  return LLVMBuildZExt(p->builder, value, type, "");
}

/* Clang has given the function the processor's convention, by which a bsm_logs is passed in memory,
 * and returned through a first argument. */
static LLVMValueRef call_inline(Printer *p, const Value *call, LLVMTypeRef type, LLVMValueRef *args)
{
  LLVMValueRef result = call->type == IR_LOGS ? print_slot(p, IR_LOGS) : NULL;
  if (result)
    arrins(args, 0, result);
  LLVMTypeRef *wanted = session_alloc(LLVMCountParamTypes(type) * sizeof *wanted);
  LLVMGetParamTypes(type, wanted);
  each (arg, args) {
    if (LLVMTypeOf(*arg) == p->types[IR_LOGS]) {
      LLVMValueRef copy = print_slot(p, IR_LOGS);
      print_store(p, *arg, copy);
      *arg = copy;
    }
    *arg = as_type(p, *arg, wanted[arg - args]);
  }
  LLVMValueRef made =
      LLVMBuildCall2(p->builder, type, declared(p, call->symbol, type), args, arrlenu(args), "");
  if (result)
    return print_load(p, IR_LOGS, result);
  return call->type == IR_VOID ? made : as_type(p, made, p->types[call->type]);
}

/* LLVM knows most of the C library's mathematics by the same names, and that it is pure. */
static LLVMValueRef intrinsic(Printer *p, const char *symbol)
{
  const char *name = format("llvm.%s", symbol);
  const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
  return id ? LLVMGetIntrinsicDeclaration(p->module, id, &p->types[IR_REAL], 1) : NULL;
}

static LLVMValueRef call_external(Printer *p, const Value *call, LLVMValueRef *args)
{
  LLVMTypeRef *types = NULL;
  unsigned before_variadic = 0;
  bool pure = !call->has_effect;
  each (arg, call->args) {
    arrput(types, p->types[(*arg)->type]);
    pure &= (*arg)->type != IR_POINTER;
    if ((*arg)->kind == VALUE_TEXT)
      before_variadic = arrlenu(types);
  }
  LLVMTypeRef type =
      LLVMFunctionType(p->types[call->type], types,
                       before_variadic ? before_variadic : arrlenu(types), before_variadic > 0);
  LLVMValueRef function = pure ? intrinsic(p, call->symbol) : NULL;
  if (!function) {
    function = declared(p, call->symbol, type);
    print_attribute(p, function, LLVMAttributeFunctionIndex, "nounwind", 0);
  }
  if (pure) {
    print_attribute(p, function, LLVMAttributeFunctionIndex, "memory", 0);
    print_attribute(p, function, LLVMAttributeFunctionIndex, "willreturn", 0);
  }
  return LLVMBuildCall2(p->builder, type, function, args, arrlenu(args), "");
}

LLVMValueRef print_call(Printer *p, const Value *call)
{
  LLVMValueRef *args = NULL;
  each (arg, call->args) {
    LLVMValueRef value = print_value(p, *arg);
    arrput(args, value);
  }
  LLVMValueRef known = LLVMGetNamedFunction(p->inlines, call->symbol);
  return known && !LLVMIsDeclaration(known)
             ? call_inline(p, call, LLVMGlobalGetValueType(known), args)
             : call_external(p, call, args);
}
