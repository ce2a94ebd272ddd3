/* The fields of Data and State. */
#ifndef BSMC_LAYOUT_H
#define BSMC_LAYOUT_H

#include "lower/uses.h"
#include "lower/values.h"

typedef struct {
  struct {
    Variable *key;
    Field *value;
  } * fields;
  VariableSet *wide; /* arrays with a vector for each element */
  VariableSet *used;
} Layout;

IrType layout_type(const Variable *variable); /* of the variable itself: an array is a pointer */
const char *layout_pointee(const Variable *variable);
Field *layout_field(Layout *layout, Variable *variable);

/* A new array in State. */
Variable *layout_scratch(Layout *layout, const char *name, Axis *axes, bool wide);

/* Only the fields that are used take part in the rest. */
void layout_use(Layout *layout, Variable *variable);
void layout_use_block(Layout *layout, const Code *block);
/* The step that allocates an array. */
void layout_allocate(Layout *layout, Step **steps, Variable *array, Variable *context);
/* Orders, names and places the fields of one struct. */
Field **layout_finish(Layout *layout, Storage storage);

#endif
