/* Prints values and places, with the meaning that C gives them. */
#include <string.h>

#include "jit/printer.h"

enum { ALIGNMENT = 8 };

LLVMValueRef print_integer(Printer *p, int64_t integer)
{
  return LLVMConstInt(p->types[IR_INT], (uint64_t)integer, true);
}

LLVMValueRef print_constant(Printer *p, LLVMValueRef contents)
{
  LLVMValueRef global = LLVMAddGlobal(p->module, LLVMTypeOf(contents), "");
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, true);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, ALIGNMENT);
  return global;
}

LLVMValueRef print_text(Printer *p, const char *text)
{
  return print_constant(p, LLVMConstStringInContext2(p->context, text, strlen(text), false));
}

LLVMValueRef print_load(Printer *p, IrType type, LLVMValueRef address)
{
  LLVMValueRef load = LLVMBuildLoad2(p->builder, p->types[type], address, "");
  LLVMSetAlignment(load, ALIGNMENT);
  return load;
}

void print_store(Printer *p, LLVMValueRef value, LLVMValueRef address)
{
  LLVMSetAlignment(LLVMBuildStore(p->builder, value, address), ALIGNMENT);
}

/* Not `inbounds`: a vector may start before its array, or in one that is absent. */
LLVMValueRef print_address(Printer *p, const Value *place)
{
  if (place->kind == VALUE_LOCAL)
    return hmget(p->locals, place->local);
  LLVMValueRef base = print_value(p, place->args[0]);
  const bool is_field = place->kind == VALUE_FIELD;
  LLVMValueRef offset =
      is_field ? print_integer(p, place->field->offset) : print_value(p, place->args[1]);
  LLVMTypeRef unit = is_field ? LLVMInt8TypeInContext(p->context) : p->types[place->type];
  return LLVMBuildGEP2(p->builder, unit, base, &offset, 1, "");
}

static LLVMValueRef print_local(Printer *p, const Value *value)
{
  LLVMValueRef held = hmget(p->locals, value->local);
  return value->local->changes ? print_load(p, value->local->type, held) : held;
}

static LLVMValueRef print_conversion(Printer *p, const Value *value)
{
  if (value->type == IR_VECTOR)
    return print_call(p, &(Value){.type = IR_VECTOR, .symbol = "bsm_splat", .args = value->args});
  LLVMValueRef from = print_value(p, value->args[0]);
  LLVMTypeRef type = p->types[value->type];
  if (value->args[0]->type == IR_BOOL)
    return (value->type == IR_INT ? LLVMBuildZExt : LLVMBuildUIToFP)(p->builder, from, type, "");
  if (value->type == IR_REAL)
    return LLVMBuildSIToFP(p->builder, from, type, "");
  /* A NaN gives some integer, as it does on the processor, and poisons nothing. */
  return LLVMBuildFreeze(p->builder, LLVMBuildFPToSI(p->builder, from, type, ""), "");
}

LLVMValueRef print_arithmetic(Printer *p, ValueKind kind, LLVMValueRef a, LLVMValueRef b)
{
  typedef LLVMValueRef Build(LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *);
  static Build *const BUILDS[][2] = {[VALUE_ADD] = {LLVMBuildFAdd, LLVMBuildNSWAdd},
                                     [VALUE_SUBTRACT] = {LLVMBuildFSub, LLVMBuildNSWSub},
                                     [VALUE_MULTIPLY] = {LLVMBuildFMul, LLVMBuildNSWMul},
                                     [VALUE_DIVIDE] = {LLVMBuildFDiv, LLVMBuildSDiv}};
  const bool whole = LLVMTypeOf(a) == p->types[IR_INT];
  LLVMValueRef result = BUILDS[kind][whole](p->builder, a, b, "");
  if (!whole && LLVMIsAInstruction(result))
    LLVMSetFastMathFlags(result, LLVMFastMathAllowContract);
  return result;
}

static LLVMValueRef print_comparison(Printer *p, ValueKind kind, LLVMValueRef a, LLVMValueRef b)
{
  static const struct {
    LLVMIntPredicate whole;
    LLVMRealPredicate real;
  } TESTS[] = {[VALUE_LESS] = {LLVMIntSLT, LLVMRealOLT},
               [VALUE_LESS_EQUAL] = {LLVMIntSLE, LLVMRealOLE},
               [VALUE_EQUAL] = {LLVMIntEQ, LLVMRealOEQ}};
  return LLVMTypeOf(a) == p->types[IR_REAL]
             ? LLVMBuildFCmp(p->builder, TESTS[kind].real, a, b, "")
             : LLVMBuildICmp(p->builder, TESTS[kind].whole, a, b, "");
}

/* Computes only the side that is chosen. */
static LLVMValueRef print_choice(Printer *p, const Value *condition, const Value *then,
                                 const Value *otherwise)
{
  LLVMValueRef holds = print_value(p, condition), results[2];
  LLVMBasicBlockRef blocks[] = {print_new_block(p), print_new_block(p)}, after = print_new_block(p);
  LLVMBuildCondBr(p->builder, holds, blocks[0], blocks[1]);
  for (int k = 0; k < 2; k++) {
    LLVMPositionBuilderAtEnd(p->builder, blocks[k]);
    results[k] = print_value(p, k == 0 ? then : otherwise);
    blocks[k] = LLVMGetInsertBlock(p->builder);
    LLVMBuildBr(p->builder, after);
  }
  LLVMPositionBuilderAtEnd(p->builder, after);
  LLVMValueRef result = LLVMBuildPhi(p->builder, p->types[then->type], "");
  LLVMAddIncoming(result, results, blocks, 2);
  return result;
}

static LLVMValueRef print_binary(Printer *p, const Value *value)
{
  static const Value NO = {VALUE_CONSTANT, .type = IR_BOOL},
                     YES = {VALUE_CONSTANT, .type = IR_BOOL, .integer = 1};
  if (value->kind == VALUE_AND && value->type == IR_BOOL)
    return print_choice(p, value->args[0], value->args[1], &NO);
  if (value->kind == VALUE_OR && value->type == IR_BOOL)
    return print_choice(p, value->args[0], &YES, value->args[1]);
  LLVMValueRef a = print_value(p, value->args[0]);
  LLVMValueRef b = print_value(p, value->args[1]);
  if (value->type == IR_BOOL)
    return print_comparison(p, value->kind, a, b);
  if (value->type == IR_MASK)
    return (value->kind == VALUE_AND ? LLVMBuildAnd : LLVMBuildOr)(p->builder, a, b, "");
  return print_arithmetic(p, value->kind, a, b);
}

LLVMValueRef print_value(Printer *p, const Value *value)
{
  switch (value->kind) {
  case VALUE_CONSTANT:
    return value->type == IR_REAL
               ? LLVMConstReal(p->types[IR_REAL], value->real)
               : LLVMConstInt(p->types[value->type], (uint64_t)value->integer, false);
  case VALUE_LANES: return print_integer(p, p->lanes);
  case VALUE_TEXT: return print_text(p, value->symbol);
  case VALUE_FUNCTION: return print_function_pointer(p, value->symbol);
  case VALUE_LOCAL: return print_local(p, value);
  case VALUE_FIELD:
  case VALUE_ELEMENT: return print_load(p, value->type, print_address(p, value));
  case VALUE_ADDRESS: return print_address(p, value->args[0]);
  case VALUE_CONVERT: return print_conversion(p, value);
  case VALUE_NEGATE:
    return (value->type == IR_INT ? LLVMBuildNSWNeg
                                  : LLVMBuildFNeg)(p->builder, print_value(p, value->args[0]), "");
  case VALUE_NOT: return LLVMBuildNot(p->builder, print_value(p, value->args[0]), "");
  case VALUE_SELECT: return print_choice(p, value->args[0], value->args[1], value->args[2]);
  case VALUE_CALL: return print_call(p, value);
  case VALUE_ADD:
  case VALUE_SUBTRACT:
  case VALUE_MULTIPLY:
  case VALUE_DIVIDE:
  case VALUE_LESS:
  case VALUE_LESS_EQUAL:
  case VALUE_EQUAL:
  case VALUE_AND:
  case VALUE_OR: break;
  }
  return print_binary(p, value);
}
