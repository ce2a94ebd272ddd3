/* Prints a kernel's statements as basic blocks. */
#include <string.h>

#include "jit/printer.h"

LLVMBasicBlockRef print_new_block(Printer *p)
{
  return LLVMAppendBasicBlockInContext(p->context, p->function, "");
}

LLVMValueRef print_slot(Printer *p, IrType type)
{
  LLVMValueRef slot = LLVMBuildAlloca(p->slots, p->types[type], "");
  LLVMSetAlignment(slot, p->lanes * sizeof(double));
  return slot;
}

void print_attribute(Printer *p, LLVMValueRef function, LLVMAttributeIndex index, const char *name,
                     uint64_t value)
{
  const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  LLVMAddAttributeAtIndex(function, index, LLVMCreateEnumAttribute(p->context, kind, value));
}

/* `value` is NULL if there is none yet. */
static void declare(Printer *p, const Local *local, LLVMValueRef value)
{
  LLVMValueRef held = local->changes ? print_slot(p, local->type) : value;
  if (local->changes && value)
    print_store(p, value, held);
  hmput(p->locals, local, held);
}

/* Ends the current block with a jump, and goes on in another. */
static void jump(Printer *p, LLVMBasicBlockRef target, LLVMBasicBlockRef next)
{
  LLVMBuildBr(p->builder, target);
  LLVMPositionBuilderAtEnd(p->builder, next);
}

static void print_block(Printer *p, const Code *block);

static void print_loop_body(Printer *p, const Code *body, LLVMBasicBlockRef after)
{
  LLVMBasicBlockRef outer = p->after_loop;
  p->after_loop = after;
  print_block(p, body);
  p->after_loop = outer;
}

static void print_for(Printer *p, const Code *code)
{
  LLVMValueRef counter = print_slot(p, IR_INT);
  print_store(p, print_value(p, code->value), counter);
  LLVMBasicBlockRef test = print_new_block(p), body = print_new_block(p),
                    after = print_new_block(p);
  jump(p, test, test);
  LLVMValueRef now = print_load(p, IR_INT, counter);
  LLVMValueRef held = code->local->changes ? counter : now;
  hmput(p->locals, code->local, held);
  LLVMValueRef goes_on = LLVMBuildICmp(p->builder, code->descends ? LLVMIntSGE : LLVMIntSLT, now,
                                       print_value(p, code->limit), "");
  LLVMBuildCondBr(p->builder, goes_on, body, after);
  LLVMPositionBuilderAtEnd(p->builder, body);
  print_loop_body(p, code->body, after);
  LLVMValueRef stride = print_value(p, code->stride);
  print_store(p,
              print_arithmetic(p, code->descends ? VALUE_SUBTRACT : VALUE_ADD,
                               print_load(p, IR_INT, counter), stride),
              counter);
  jump(p, test, after);
}

static void print_repeat(Printer *p, const Code *code)
{
  LLVMBasicBlockRef body = print_new_block(p), after = print_new_block(p);
  jump(p, body, body);
  print_loop_body(p, code->body, after);
  jump(p, body, after);
}

static void print_if(Printer *p, const Code *code)
{
  LLVMValueRef holds = print_value(p, code->value);
  LLVMBasicBlockRef then = print_new_block(p), otherwise = print_new_block(p);
  LLVMBasicBlockRef after = arrlen(code->otherwise) ? print_new_block(p) : otherwise;
  LLVMBuildCondBr(p->builder, holds, then, otherwise);
  LLVMPositionBuilderAtEnd(p->builder, then);
  print_block(p, code->body);
  jump(p, after, otherwise);
  if (after != otherwise) {
    print_block(p, code->otherwise);
    jump(p, after, after);
  }
}

static void print_assignment(Printer *p, const Code *code)
{
  LLVMValueRef value = print_value(p, code->value);
  LLVMValueRef address = print_address(p, code->place);
  if (code->kind == CODE_ADD)
    value = print_arithmetic(p, VALUE_ADD, print_load(p, code->place->type, address), value);
  print_store(p, value, address);
}

/* What follows a break or a return goes into a block that nothing reaches. */
static void print_code(Printer *p, const Code *code)
{
  switch (code->kind) {
  case CODE_COMMENT: break;
  case CODE_DECLARE:
    declare(p, code->local, code->value ? print_value(p, code->value) : NULL);
    break;
  case CODE_ASSIGN:
  case CODE_ADD: print_assignment(p, code); break;
  case CODE_CALL: print_value(p, code->value); break;
  case CODE_FOR: print_for(p, code); break;
  case CODE_IF: print_if(p, code); break;
  case CODE_REPEAT: print_repeat(p, code); break;
  case CODE_BREAK: jump(p, p->after_loop, print_new_block(p)); break;
  case CODE_RETURN:
    LLVMBuildRet(p->builder, code->value ? print_value(p, code->value) : NULL);
    LLVMPositionBuilderAtEnd(p->builder, print_new_block(p));
    break;
  }
}

static void print_block(Printer *p, const Code *block)
{
  each (code, block)
    print_code(p, code);
}

static bool points_to(const Local *parameter, const char *pointee)
{
  return parameter->type == IR_POINTER && strcmp(parameter->pointee, pointee) == 0;
}

/* C knows from their types that a store to an array changes no size or pointer. Here, nothing else
 * reaches Data or State while a kernel runs, unless it hands the runtime a context. */
static void describe_parameters(Printer *p, const Kernel *kernel, const Kernels *kernels)
{
  each (parameter, kernel->parameters)
    if (points_to(*parameter, "bsm_context"))
      return;
  each (parameter, kernel->parameters) {
    Field **fields = points_to(*parameter, "const Data") ? kernels->data
                     : points_to(*parameter, "State")    ? kernels->state
                                                         : NULL;
    if (!fields)
      continue;
    const LLVMAttributeIndex index = 1 + (parameter - kernel->parameters);
    print_attribute(p, p->function, index, "noalias", 0);
    print_attribute(p, p->function, index, "align", sizeof(double));
    print_attribute(p, p->function, index, "dereferenceable",
                    arrlast(fields)->offset + sizeof(double));
  }
}

LLVMValueRef print_kernel(Printer *p, const Kernel *kernel, const char *symbol,
                          const Kernels *kernels)
{
  LLVMTypeRef *types = NULL;
  each (parameter, kernel->parameters)
    arrput(types, p->types[(*parameter)->type]);
  p->function = LLVMAddFunction(
      p->module, symbol, LLVMFunctionType(p->types[kernel->result], types, arrlenu(types), false));
  print_attribute(p, p->function, LLVMAttributeFunctionIndex, "nounwind", 0);
  describe_parameters(p, kernel, kernels);

  LLVMPositionBuilderAtEnd(p->slots, print_new_block(p));
  LLVMBasicBlockRef start = print_new_block(p);
  LLVMPositionBuilderAtEnd(p->builder, start);
  each (parameter, kernel->parameters)
    declare(p, *parameter, LLVMGetParam(p->function, parameter - kernel->parameters));
  print_block(p, kernel->body);
  if (kernel->result == IR_VOID)
    LLVMBuildRetVoid(p->builder);
  else
    LLVMBuildUnreachable(p->builder);
  LLVMBuildBr(p->slots, start);
  return p->function;
}
