/* Constructors of typed values, and simple questions about them. */
#include "lower/values.h"

#include <math.h>
#include <string.h>

Value **value_list(Value *const *items, size_t count)
{
  Value **list = NULL;
  for (size_t k = 0; k < count; k++)
    arrput(list, items[k]);
  return list;
}

Value *value_new(ValueKind kind, IrType type, Value **args)
{
  return NEW(Value, .kind = kind, .type = type, .args = args);
}

Value *value_int(int64_t integer)
{
  return NEW(Value, .kind = VALUE_CONSTANT, .type = IR_INT, .integer = integer,
             .real = (double)integer);
}

Value *value_real(double real)
{
  return NEW(Value, .kind = VALUE_CONSTANT, .type = IR_REAL, .real = real);
}

Value *value_bool(bool holds)
{
  return NEW(Value, .kind = VALUE_CONSTANT, .type = IR_BOOL, .integer = holds, .real = holds);
}

Value *value_local(Local *local)
{
  return NEW(Value, .kind = VALUE_LOCAL, .type = local->type, .local = local);
}

Value *value_element(IrType type, Value *array, Value *offset)
{
  return value_new(VALUE_ELEMENT, type, VALUES(array, offset));
}

Value *value_address(Value *place)
{
  if (place->kind == VALUE_ELEMENT && value_is(place->args[1], 0))
    return place->args[0];
  return value_new(VALUE_ADDRESS, IR_POINTER, VALUES(place));
}

Value *value_call(IrType type, const char *symbol, Value **args)
{
  return NEW(Value, .kind = VALUE_CALL, .type = type, .symbol = symbol, .args = args);
}

static Value *constant_as(IrType type, double real)
{
  if (type == IR_INT)
    return value_int((int64_t)fmax(-0x1p62, fmin(real, 0x1p62)));
  return type == IR_BOOL ? value_bool(real != 0) : value_real(real);
}

static Value *as_lanes(IrType type, Value *value)
{
  if (value->type == IR_MASK)
    return value_call(IR_VECTOR, "bsm_ones", VALUES(value));
  if (value->type == IR_VECTOR)
    return value_call(IR_MASK, "bsm_nonzero", VALUES(value));
  if (type == IR_MASK)
    return value_call(IR_MASK, "bsm_mask_of", VALUES(value_as(IR_BOOL, value)));
  return value_new(VALUE_CONVERT, IR_VECTOR, VALUES(value_as(IR_REAL, value)));
}

Value *value_as(IrType type, Value *value)
{
  if (value->type == type)
    return value;
  if (type == IR_VECTOR || type == IR_MASK)
    return as_lanes(type, value);
  if (value->kind == VALUE_CONSTANT)
    return constant_as(type, value->real);
  if (value->kind == VALUE_CONVERT && value->type == IR_REAL)
    return value_as(type, value->args[0]);
  if (type == IR_BOOL)
    return value_not(value_new(VALUE_EQUAL, IR_BOOL, VALUES(value, constant_as(value->type, 0))));
  return value_new(VALUE_CONVERT, type, VALUES(value));
}

Value *value_number(Value *value)
{
  return value_as(value_has_lanes(value) ? IR_VECTOR : IR_REAL, value);
}

Value *value_truth(Value *value)
{
  return value_as(value_has_lanes(value) ? IR_MASK : IR_BOOL, value);
}

static IrType number_type(const Value *a, const Value *b)
{
  return value_has_lanes(a) || value_has_lanes(b) ? IR_VECTOR : IR_REAL;
}

Value *value_arithmetic(ValueKind kind, Value *a, Value *b)
{
  const IrType type = number_type(a, b);
  return value_new(kind, type, VALUES(value_as(type, a), value_as(type, b)));
}

Value *value_negate(Value *value)
{
  value = value_number(value);
  if (value->kind == VALUE_CONSTANT)
    return value_real(-value->real);
  return value_new(VALUE_NEGATE, value->type, VALUES(value));
}

Value *value_compare(ValueKind kind, Value *a, Value *b)
{
  const IrType type = a->type == IR_INT && b->type == IR_INT ? IR_INT : number_type(a, b);
  Value **args = VALUES(value_as(type, a), value_as(type, b));
  if (type != IR_VECTOR)
    return value_new(kind, IR_BOOL, args);
  const char *order = kind == VALUE_LESS ? "bsm_less" : "bsm_less_equal";
  return value_call(IR_MASK, kind == VALUE_EQUAL ? "bsm_equal" : order, args);
}

Value *value_logic(ValueKind kind, Value *a, Value *b)
{
  const IrType type = number_type(a, b) == IR_VECTOR ? IR_MASK : IR_BOOL;
  return value_new(kind, type, VALUES(value_as(type, a), value_as(type, b)));
}

Value *value_not(Value *value)
{
  value = value_truth(value);
  if (value->type == IR_MASK)
    return value_call(IR_MASK, "bsm_not", VALUES(value));
  if (value->kind == VALUE_CONSTANT)
    return value_bool(!value->integer);
  return value->kind == VALUE_NOT ? value->args[0] : value_new(VALUE_NOT, IR_BOOL, VALUES(value));
}

Value *value_blend(Value *mask, Value *then, Value *otherwise)
{
  if (value_is(then, 0) && !value_is(otherwise, 0))
    return value_blend(value_not(mask), otherwise, then);
  if (value_is(otherwise, 0))
    return value_call(IR_VECTOR, "bsm_keep", VALUES(mask, value_as(IR_VECTOR, then)));
  return value_call(IR_VECTOR, "bsm_select",
                    VALUES(mask, value_as(IR_VECTOR, then), value_as(IR_VECTOR, otherwise)));
}

Value *value_choice(Value *condition, Value *then, Value *otherwise)
{
  if (then->type == IR_BOOL && otherwise->type == IR_BOOL && value_is(otherwise, 0))
    return value_logic(VALUE_AND, condition, then);
  if (then->type == IR_BOOL && otherwise->type == IR_BOOL && value_is(then, 1))
    return value_logic(VALUE_OR, condition, otherwise);
  const IrType type = value_has_lanes(otherwise) ? otherwise->type : then->type;
  return value_new(VALUE_SELECT, type,
                   VALUES(condition, value_as(type, then), value_as(type, otherwise)));
}

static bool is_keep(const Value *value)
{
  return value->kind == VALUE_CALL && strcmp(value->symbol, "bsm_keep") == 0;
}

void value_merge_masks(Value *value, void *unused)
{
  (void)unused;
  while (is_keep(value) && is_keep(value->args[1])) {
    Value **inner = value->args[1]->args;
    value->args = VALUES(value_logic(VALUE_AND, value->args[0], inner[0]), inner[1]);
  }
  if (is_keep(value) && value_is(value->args[1], 1))
    *value = *value_as(IR_VECTOR, value->args[0]);
}

bool value_has_lanes(const Value *value)
{
  return value->type == IR_VECTOR || value->type == IR_MASK;
}

bool value_is(const Value *value, double constant)
{
  if (value->kind == VALUE_CONVERT && value->type == IR_VECTOR)
    value = value->args[0];
  return value->kind == VALUE_CONSTANT && value->real == constant;
}

bool value_is_simple(const Value *value)
{
  return value->kind <= VALUE_FIELD ||
         (value->kind == VALUE_CONVERT && value_is_simple(value->args[0]));
}

bool value_same(const Value *a, const Value *b)
{
  if (a->kind != b->kind || a->type != b->type || a->real != b->real || a->local != b->local ||
      a->field != b->field || a->has_effect || arrlen(a->args) != arrlen(b->args) ||
      (a->symbol && strcmp(a->symbol, b->symbol) != 0))
    return false;
  for (int k = 0; k < arrlen(a->args); k++)
    if (!value_same(a->args[k], b->args[k]))
      return false;
  return true;
}

bool value_has_effect(const Value *value)
{
  if (!value)
    return false;
  each (arg, value->args)
    if (value_has_effect(*arg))
      return true;
  return value->has_effect;
}

void value_walk(Value *value, ValueVisitor *visit, void *context)
{
  if (!value)
    return;
  Value **args = value->args; /* the visitor may replace them */
  visit(value, context);
  each (arg, args)
    value_walk(*arg, visit, context);
}

void code_walk(const Code *code, ValueVisitor *visit, void *context)
{
  value_walk(code->place, visit, context);
  value_walk(code->value, visit, context);
  value_walk(code->limit, visit, context);
}

void code_walk_block(const Code *block, ValueVisitor *visit, void *context)
{
  each (code, block) {
    code_walk(code, visit, context);
    code_walk_block(code->body, visit, context);
    code_walk_block(code->otherwise, visit, context);
  }
}
