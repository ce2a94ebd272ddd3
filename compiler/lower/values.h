/* Making values of the typed form, and walking over code. */
#ifndef BSMC_VALUES_H
#define BSMC_VALUES_H

#include "lower/ir.h"

#define VALUES(...)                                                                                \
  value_list((Value *const[]){__VA_ARGS__}, sizeof((Value *const[]){__VA_ARGS__}) / sizeof(Value *))
Value **value_list(Value *const *items, size_t count);

Value *value_new(ValueKind kind, IrType type, Value **args);
Value *value_int(int64_t integer);
Value *value_real(double real);
Value *value_bool(bool holds);
Value *value_local(Local *local);
Value *value_element(IrType type, Value *array, Value *offset);
Value *value_address(Value *place);
Value *value_call(IrType type, const char *symbol, Value **args);

/* These convert their operands as needed, and work on lanes if any operand has them. */
Value *value_as(IrType type, Value *value);
Value *value_number(Value *value); /* a real or a vector */
Value *value_truth(Value *value);  /* a bool or a mask */
Value *value_arithmetic(ValueKind kind, Value *a, Value *b);
Value *value_negate(Value *value);
Value *value_compare(ValueKind kind, Value *a, Value *b);
Value *value_logic(ValueKind kind, Value *a, Value *b);
Value *value_not(Value *value);
Value *value_blend(Value *mask, Value *then, Value *otherwise);
Value *value_choice(Value *condition, Value *then, Value *otherwise); /* by a bool */
/* A visitor, which makes one bsm_keep of one within another. */
void value_merge_masks(Value *value, void *unused);

bool value_has_lanes(const Value *value);
bool value_is(const Value *value, double constant);
bool value_is_simple(const Value *value); /* no dearer to write out again than to name */
bool value_same(const Value *a, const Value *b);
bool value_has_effect(const Value *value);

/* Visit each value once for each time that it occurs, parents first. The second takes just the
 * statement's own values, and the third all within a block. */
typedef void ValueVisitor(Value *value, void *context);
void value_walk(Value *value, ValueVisitor *visit, void *context);
void code_walk(const Code *code, ValueVisitor *visit, void *context);
void code_walk_block(const Code *block, ValueVisitor *visit, void *context);

#endif
