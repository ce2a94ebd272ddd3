/* A procedure at many points at once: each lane has its own arguments, and its own copy of all that
 * the procedure sets. */
#include "lower/lowering.h"

typedef struct {
  Uses so_far;
  VariableSet *inherited; /* what may be read before this procedure has set it */
} Flow;

static void follow_step(Flow *flow, const Step *step, bool conditional, bool looped)
{
  Step own = *step;
  own.body = own.otherwise = NULL;
  Uses uses = {0};
  uses_add_step(&uses, &own);
  for (int k = 0; k < hmlen(uses.read); k++)
    if (!set_has(flow->so_far.set, uses.read[k].key))
      hmput(flow->inherited, uses.read[k].key, true);
  /* A table of the compiler's own is read only where it was set. */
  const bool is_table =
      step->target && step->target->args && step->target->variable->role == ROLE_INTERNAL;
  if (step->target && !set_has(flow->so_far.set, step->target->variable) &&
      (step->kind == STEP_ADD || (conditional && !is_table) || (looped && !step->target->args)))
    hmput(flow->inherited, step->target->variable, true);
  uses_add_step(&flow->so_far, &own);
  conditional |= step->kind == STEP_IF || step->kind == STEP_WHILE;
  each (inner, step->body)
    follow_step(flow, inner, conditional, true);
  each (inner, step->otherwise)
    follow_step(flow, inner, conditional, true);
}

static void copy_array(Lowering *l, Variable *copy, Variable *original)
{
  Scope scope = NULL;
  Expr **indices = NULL;
  each (axis, original->axes) {
    Index *index = index_unique(index_new("k", axis->lo, axis->hi));
    scope = scope_with_index(scope, index);
    arrput(indices, expr_index(index));
  }
  Step *body = NULL, *steps = NULL;
  steps_set(&body, expr_ref(copy, indices), expr_ref(original, indices));
  steps_within(&steps, scope, LOOP_ASCENDING, body);
  lower_steps(l, steps);
}

static void make_private(Lowering *l, Variable *variable, bool inherited)
{
  if (variable_rank(variable) == 0) {
    if (inherited)
      memory_write(l, expr_ref(variable, NULL), memory_field(l, variable), CODE_ASSIGN);
    return;
  }
  const bool wide = set_has(l->varying, variable);
  const char *name = format("%s_%s", variable->name, wide ? "lanes" : "copy");
  Variable *copy = layout_scratch(l->layout, name, variable->axes, wide);
  home_add(l, copy, memory_field(l, copy), wide);
  if (inherited)
    copy_array(l, copy, variable);
  home_add(l, variable, memory_field(l, copy), wide);
}

void batch_begin(Lowering *l, const Step *steps)
{
  Flow flow = {0};
  each (step, steps)
    follow_step(&flow, step, false, false);
  l->lanes = LANES_POINTS;
  each (argument, l->procedure->batch) {
    l->failed |= set_has(flow.so_far.written, argument->variable);
    hmput(l->varying, argument->variable, true);
    home_add(l, argument->variable, memory_field(l, argument->companion), true);
  }
  find_varying(l, steps);
  for (int k = 0; k < hmlen(flow.so_far.written); k++) {
    Variable *variable = flow.so_far.written[k].key;
    if (variable->storage == STORE_STATE)
      make_private(l, variable, set_has(flow.inherited, variable));
  }
  if (flow.so_far.returns > 1)
    l->pending = code_declare(l, "pending", IR_MASK, code_mask(l));
}

void batch_return(Lowering *l, Value *value)
{
  Value *mask = l->mask && l->pending ? value_logic(VALUE_AND, l->pending, l->mask)
                : l->pending          ? l->pending
                                      : l->mask;
  Value **args = VALUES(home_of(l, l->procedure->parameters[0])->place, value_as(IR_VECTOR, value));
  if (mask)
    arrins(args, 0, mask);
  Value *store = value_call(IR_VOID, mask ? "bsm_store_if" : "bsm_store", args);
  store->has_effect = true;
  code_add(l, (Code){CODE_CALL, .value = store});
  if (!l->mask)
    code_add(l, (Code){.kind = CODE_RETURN});
  else if (l->pending)
    code_add(l, (Code){CODE_ASSIGN, .place = l->pending,
                       .value = value_logic(VALUE_AND, l->pending, value_not(l->mask))});
}
