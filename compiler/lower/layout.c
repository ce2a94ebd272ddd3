/* Decides which fields Data and State have, and where. */
#include "lower/layout.h"

#include <stdlib.h>

#include "algebra/simplify.h"
#include "bsm_model.h"
#include "lower/names.h"

IrType layout_type(const Variable *variable)
{
  if (variable_rank(variable) > 0 || variable->type == TYPE_HANDLE)
    return IR_POINTER;
  return variable->type == TYPE_SIZE ? IR_INT : IR_REAL;
}

const char *layout_pointee(const Variable *variable)
{
  return variable->type == TYPE_HANDLE ? variable->c_type : "double";
}

Field *layout_field(Layout *layout, Variable *variable)
{
  Field *field = hmget(layout->fields, variable);
  if (field)
    return field;
  const bool wide = set_has(layout->wide, variable);
  field = NEW(Field, .name = variable->name, .comment = variable->comment, .variable = variable,
              .type = wide ? IR_POINTER : layout_type(variable),
              .pointee = wide ? "bsm_vec" : layout_pointee(variable));
  hmput(layout->fields, variable, field);
  return field;
}

Variable *layout_scratch(Layout *layout, const char *name, Axis *axes, bool wide)
{
  Variable *scratch = variable_new(name, STORE_STATE, TYPE_REAL, axes);
  if (wide)
    hmput(layout->wide, scratch, true);
  return scratch;
}

void layout_use(Layout *layout, Variable *variable)
{
  hmput(layout->used, variable, true);
}

static void use_field(Value *value, void *layout)
{
  if (value->kind == VALUE_FIELD)
    layout_use(layout, value->field->variable);
}

void layout_use_block(Layout *layout, const Code *block)
{
  code_walk_block(block, use_field, layout);
}

void layout_allocate(Layout *layout, Step **steps, Variable *array, Variable *context)
{
  Expr *count = expr_number(1);
  each (axis, array->axes) {
    const int last_tile = array->tiled && axis > array->axes ? BSM_PADDING : 0;
    Expr *length = index_count(index_new("k", axis->lo, axis->hi));
    count = expr_mul(count, simplify(expr_plus(length, last_tile)));
  }
  /* A handle stands for the array's pointer, which no expression can name. */
  Variable *pointer = variable_new(array->name, array->storage, TYPE_HANDLE, NULL);
  Field *field = layout_field(layout, array);
  hmput(layout->fields, pointer, field);
  steps_call(steps, expr_ref(pointer, NULL),
             set_has(layout->wide, array) ? "bsm_allocate_vectors" : "bsm_allocate",
             EXPRS(expr_ref(context, NULL), count));
}

/* The model's own variables come first, and so keep their names. */
static int by_origin(const void *a, const void *b)
{
  const Variable *first = (*(Field *const *)a)->variable, *second = (*(Field *const *)b)->variable;
  const int internal = (first->role == ROLE_INTERNAL) - (second->role == ROLE_INTERNAL);
  return internal ? internal : first->id - second->id;
}

Field **layout_finish(Layout *layout, Storage storage)
{
  Field **fields = NULL;
  for (int k = 0; k < hmlen(layout->used); k++)
    if (layout->used[k].key->storage == storage)
      arrput(fields, layout_field(layout, layout->used[k].key));
  if (!fields) /* C has no empty structs */
    arrput(fields, layout_field(layout, variable_new("unused", storage, TYPE_REAL, NULL)));
  qsort(fields, arrlenu(fields), sizeof *fields, by_origin);
  Names names = {0};
  for (int k = 0; k < arrlen(fields); k++) {
    fields[k]->name = names_claim(&names, fields[k]->name);
    fields[k]->offset = 8 * k;
  }
  return fields;
}
