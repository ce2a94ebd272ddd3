/* Makes the constants from which the descriptor is built. */
#include "kernels/frame.h"

Constant constant_of_kind(const char *field, ConstantKind kind)
{
  return (Constant){.kind = kind, .field = field};
}

Constant constant_integer(const char *field, int64_t value, const char *spelling)
{
  return (Constant){.kind = CONSTANT_INTEGER, .field = field, .integer = value, .text = spelling};
}

Constant constant_text(const char *field, const char *text)
{
  return (Constant){.kind = CONSTANT_TEXT, .field = field, .text = text};
}

Constant constant_field(const char *field, Variable *variable)
{
  return (Constant){.kind = CONSTANT_FIELD, .field = field, .variable = variable};
}

Constant constant_procedure(const char *field, Procedure *procedure)
{
  return (Constant){.kind = CONSTANT_PROCEDURE, .field = field, .procedure = procedure};
}

Constant constant_list(const char *field, const char *c_type, Constant *items)
{
  return (Constant){.kind = CONSTANT_LIST, .field = field, .c_type = c_type, .items = items};
}

Constant constant_record(const char *field, const char *c_type, size_t size, const Constant *items,
                         size_t count)
{
  Constant record = {.kind = CONSTANT_RECORD, .field = field, .c_type = c_type, .size = size};
  for (size_t k = 0; k < count; k++)
    arrput(record.items, items[k]);
  return record;
}
