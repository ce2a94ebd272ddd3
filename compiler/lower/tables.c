/* Resolves the descriptor: fields become offsets, and what it points to becomes tables. */
#include "lower/tables.h"

#include "lower/names.h"

void tables_find_uses(const Constant *constant, Layout *layout, KernelMap **kernels)
{
  if (constant->kind == CONSTANT_FIELD && constant->variable)
    layout_use(layout, constant->variable);
  if (constant->kind == CONSTANT_PROCEDURE && constant->procedure)
    hmput(*kernels, constant->procedure, NULL);
  each (item, constant->items)
    tables_find_uses(item, layout, kernels);
}

typedef struct {
  Kernels *result;
  Layout *layout;
  KernelMap *kernels;
  Names names;
  struct {
    const Constant *key;
    Table *value;
  } * named; /* by their items, so that a record given twice is one table */
} Resolver;

static Datum resolve(Resolver *r, const Constant *constant, const char *owner);

static Datum integer(int64_t value, const char *spelling)
{
  return (Datum){value || spelling ? DATUM_INTEGER : DATUM_ZERO, .integer = value,
                 .text = spelling};
}

static Datum field_of(Resolver *r, Variable *variable)
{
  if (!variable)
    return integer(0, NULL);
  const Field *field = layout_field(r->layout, variable);
  const char *owner = variable->storage == STORE_DATA ? "Data" : "State";
  return integer(field->offset + 1, format("BSM_FIELD(%s, %s)", owner, field->name));
}

/* `owner` starts the names of the tables below it; those of a list's records have none. */
static Datum record_of(Resolver *r, const Constant *record, const char *owner)
{
  Datum datum = {DATUM_RECORD, .integer = (int64_t)record->size};
  each (item, record->items) {
    Datum member = resolve(r, item, owner);
    member.field = item->field;
    arrput(datum.items, member);
  }
  return datum;
}

static Datum table_of(Resolver *r, const Constant *constant, const char *owner)
{
  if (arrlen(constant->items) == 0)
    return integer(0, NULL);
  Table *table = owner ? hmget(r->named, constant->items) : NULL;
  if (table)
    return (Datum){DATUM_TABLE, .table = table};
  table = NEW(Table, .c_type = constant->c_type, .is_array = constant->kind == CONSTANT_LIST);
  const char *name = owner && constant->field ? format("%s_%s", owner, constant->field) : owner;
  if (!table->is_array)
    arrput(table->items,
           record_of(r, constant, constant->field && owner ? constant->field : owner));
  else
    each (item, constant->items)
      arrput(table->items,
             item->kind == CONSTANT_RECORD ? record_of(r, item, NULL) : resolve(r, item, NULL));
  if (name) {
    table->name = names_claim(&r->names, name);
    hmput(r->named, constant->items, table);
  }
  arrput(r->result->tables, table);
  return (Datum){DATUM_TABLE, .table = table};
}

static Datum resolve(Resolver *r, const Constant *constant, const char *owner)
{
  switch (constant->kind) {
  case CONSTANT_INTEGER: return integer(constant->integer, constant->text);
  case CONSTANT_REAL: return (Datum){DATUM_REAL, .real = constant->real};
  case CONSTANT_TEXT:
    return (Datum){constant->text ? DATUM_TEXT : DATUM_ZERO, .text = constant->text};
  case CONSTANT_FIELD: return field_of(r, constant->variable);
  case CONSTANT_PROCEDURE: {
    Kernel *kernel = hmget(r->kernels, constant->procedure);
    return (Datum){kernel ? DATUM_KERNEL : DATUM_ZERO, .kernel = kernel};
  }
  case CONSTANT_DATA_SIZE: return integer(8 * arrlen(r->result->data), "sizeof(Data)");
  case CONSTANT_STATE_SIZE: return integer(8 * arrlen(r->result->state), "sizeof(State)");
  case CONSTANT_LANES: return (Datum){.kind = DATUM_LANES};
  default: return table_of(r, constant, owner);
  }
}

void tables_add(Kernels *result, const Constant *descriptor, Layout *layout, KernelMap *kernels)
{
  Resolver r = {.result = result, .layout = layout, .kernels = kernels};
  names_reserve_functions(&r.names);
  each (kernel, result->kernels)
    (*kernel)->name = names_claim(&r.names, (*kernel)->name);
  Constant root = *descriptor;
  root.field = NULL;
  table_of(&r, &root, "model");
}
