/* The block being written: its statements, its variables, and the values already computed. */
#include "lower/lowering.h"

void code_add(Lowering *l, Code code)
{
  arrput(l->code, code);
}

Value *code_declare(Lowering *l, const char *name, IrType type, Value *value)
{
  Local *local = NEW(Local, .name = name, .type = type);
  code_add(l, (Code){CODE_DECLARE, .local = local, .value = value ? value_as(type, value) : NULL});
  return value_local(local);
}

/* A temporary is used only while nothing that it read has changed, so it can move to its use. */
Value *code_share(Lowering *l, const char *name, Value *value)
{
  if (value_is_simple(value) || value->type == IR_POINTER)
    return value;
  Value *shared = code_declare(l, name, value->type, value);
  shared->local->temporary = true;
  l->work += value_has_lanes(value);
  return shared;
}

Outer code_open(Lowering *l)
{
  const Outer outer = {l->code, l->mask, arrlen(l->homes), arrlen(l->known), l->masked_values};
  l->code = NULL;
  return outer;
}

Code *code_close(Lowering *l, Outer outer)
{
  Code *block = l->code;
  l->code = outer.code;
  l->mask = outer.mask;
  arrsetlen(l->homes, outer.homes);
  arrsetlen(l->known, outer.known);
  return block;
}

Outer code_open_masked(Lowering *l, Value *condition)
{
  Value *mask = l->mask ? value_logic(VALUE_AND, l->mask, condition) : condition;
  mask = code_declare(l, "chosen", IR_MASK, mask);
  const Outer outer = code_open(l);
  l->mask = mask;
  return outer;
}

void code_close_masked(Lowering *l, Outer outer, bool guarded)
{
  Value *any = value_call(IR_BOOL, "bsm_any", VALUES(l->mask));
  if (!guarded && l->masked_values == outer.masked_values)
    outer.known = arrlen(l->known); /* they are still in scope, and right in every lane */
  Code *block = code_close(l, outer);
  if (guarded)
    code_add(l, (Code){CODE_IF, .value = any, .body = block});
  else
    each (code, block)
      code_add(l, *code);
}

Value *code_mask(const Lowering *l)
{
  return l->mask ? l->mask : value_call(IR_MASK, "bsm_all_lanes", NULL);
}

Home *home_of(const Lowering *l, const Variable *variable)
{
  for (ptrdiff_t k = arrlen(l->homes) - 1; k >= 0; k--)
    if (l->homes[k].variable == variable)
      return &l->homes[k];
  return NULL;
}

void home_add(Lowering *l, Variable *variable, Value *place, bool wide)
{
  const Home home = {variable, place, wide, .mask = l->mask, .depth = (int)arrlen(l->loops)};
  arrput(l->homes, home);
}

static bool is_current(Lowering *l, Known *known)
{
  each (index, known->expr->free)
    if (hmget(l->changed_at, (void *)*index) > known->time)
      return false;
  Variable **variables = known->time < l->clock ? expr_variables(known->expr) : NULL;
  each (variable, variables)
    if (hmget(l->changed_at, (void *)*variable) > known->time)
      return false;
  known->time = l->clock;
  return true;
}

Value *known_value(Lowering *l, Expr *e)
{
  const int at = hmget(l->known_at, e) - 1;
  Known *known = at >= 0 && at < arrlen(l->known) ? &l->known[at] : NULL;
  return known && known->expr == e && is_current(l, known) ? known->value : NULL;
}

void known_add(Lowering *l, Expr *e, Value *value)
{
  arrput(l->known, ((Known){e, value, l->clock}));
  hmput(l->known_at, e, (int)arrlen(l->known));
}

void known_forget(Lowering *l, void *variable_or_index)
{
  l->clock++;
  hmput(l->changed_at, variable_or_index, l->clock);
}

void known_forget_draws(Lowering *l, ptrdiff_t since)
{
  for (ptrdiff_t k = since; k < arrlen(l->known); k++)
    if (l->known[k].expr && l->known[k].expr->random)
      l->known[k].expr = NULL;
}
