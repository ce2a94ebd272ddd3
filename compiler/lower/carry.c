/* Keeps the latest value of a recurrence in a local. Each pass waits for the one before it, so a
 * trip through memory, or any arithmetic after the carried term, would lengthen every pass. */
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "lower/lowering.h"

typedef struct {
  Expr *target, *previous; /* what a pass sets, and what the pass before it set */
  int axis;                /* the one that the loop runs along */
  Expr *carried;
  bool possible, used;
} Carry;

/* The axis whose index is the loop's own, if no other depends on it or can change; or -1. */
static int running_axis(const Step *loop, const Expr *target)
{
  int axis = -1;
  for (int k = 0; k < expr_arity(target); k++) {
    Expr *index = target->args[k];
    if (index == expr_index(loop->index) && axis < 0)
      axis = k;
    else if (!is_integer(index) || index->varies || expr_has_index(index, loop->index))
      return -1;
  }
  return axis;
}

/* A pass must write only its own part of the array, and no inner loop may hide an index. */
static void check_step(const Step *step, void *context)
{
  Carry *carry = context;
  const Expr *target = step->target;
  if (step->kind == STEP_CALL || (step->index && expr_has_index(carry->target, step->index)) ||
      (target && target->variable == carry->target->variable &&
       target->args[carry->axis] != carry->target->args[carry->axis]))
    carry->possible = false;
}

static bool check_binder(Expr *e, void *context)
{
  Carry *carry = context;
  carry->possible &= !expr_is_binder(e) || !expr_has_index(carry->target, e->index);
  return true;
}

static Expr *carried_last(const Carry *carry, Expr *e)
{
  Expr **args = NULL;
  for (int carried = 0; carried < 2; carried++)
    each (arg, e->args)
      if (expr_mentions(*arg, carry->carried->variable) == carried)
        arrput(args, *arg);
  return expr_remake(e, args);
}

static Expr *use_carried(Expr *e, void *context)
{
  Carry *carry = context;
  if (e->variable == carry->target->variable && simplify(e) == carry->previous) {
    carry->used = true;
    return carry->carried;
  }
  return (e->op == OP_ADD || e->op == OP_MUL) && expr_arity(e) > 2 ? carried_last(carry, e) : e;
}

static Expr *rewrite(Expr *e, void *carry)
{
  return expr_transform(e, use_carried, carry);
}

static Expr *new_local(const Variable *array, const char *suffix)
{
  const char *name = format("%s_%s", array->name, suffix);
  return expr_ref(variable_new(name, STORE_LOCAL, array->type, NULL), NULL);
}

/* Sets the local to what `element` is in the first pass, if there is one. */
static void start_off(Step **before, const Step *loop, Expr *local, Expr *element)
{
  Index *index = loop->index;
  Expr *first =
      expr_substitute(element, index, loop->order == LOOP_DESCENDING ? index->hi : index->lo);
  steps_set(before, local,
            expr_select(expr_less_equal(index->lo, index->hi), first, expr_number(0)));
}

/* Changes the loop, and adds to `before` the step that starts the local off. */
static void carry_target(Step **before, Step *loop, Expr *target)
{
  Carry carry = {target, .axis = running_axis(loop, target), .possible = true};
  if (carry.axis < 0)
    return;
  Index *index = loop->index;
  const bool descends = loop->order == LOOP_DESCENDING;
  Expr **indices = expr_list(target->args, arrlenu(target->args));
  indices[carry.axis] = expr_plus(expr_index(index), descends ? 1 : -1);
  carry.previous = simplify(expr_ref(target->variable, indices));
  uses_walk_steps(loop->body, check_step, &carry);
  uses_walk_operands(loop->body, check_binder, &carry);
  if (!carry.possible || !range_in_bounds(carry.previous))
    return;
  carry.carried = new_local(target->variable, descends ? "next" : "previous");
  Step *body = steps_map(loop->body, rewrite, &carry);
  if (!carry.used)
    return;
  steps_set(&body, carry.carried, target);
  loop->body = body;
  start_off(before, loop, carry.carried, carry.previous);
}

/* An adjoint runs the other way: a pass reads `current`, and adds to what the next pass reads. */
typedef struct {
  Expr *current, *ahead;
  Expr *current_local, *ahead_local;
  bool possible;
} Relay;

static void check_use(Expr *ref, int use, void *context)
{
  Relay *relay = context;
  if (ref->variable == relay->current->variable)
    relay->possible &= (ref == relay->current && use == USE_READ) ||
                       (use == USE_ADD && simplify(ref) == relay->ahead);
}

static Expr *use_relayed(Expr *e, void *context)
{
  const Relay *relay = context;
  if (e->variable == relay->current->variable && e != relay->current)
    return relay->ahead_local;
  return expr_replace(e, relay->current, relay->current_local);
}

static bool find_binder(Expr *e, void *context)
{
  Relay *relay = context;
  relay->possible &= !expr_is_binder(e);
  return true;
}

static bool is_loop_or_return(const Step *step)
{
  return step->kind == STEP_LOOP || step->kind == STEP_RETURN;
}

static void relay_array(Step **before, Step *loop, Variable *array)
{
  Index *index = loop->index;
  const bool descends = loop->order == LOOP_DESCENDING;
  Relay relay = {expr_ref(array, EXPRS(expr_index(index))),
                 simplify(expr_ref(array, EXPRS(expr_plus(expr_index(index), descends ? -1 : 1)))),
                 .possible = true};
  effects_visit(loop, check_use, &relay);
  uses_walk_operands(loop->body, find_binder, &relay);
  each (step, loop->body)
    relay.possible &= !effects_any(step, is_loop_or_return);
  if (!relay.possible || !range_in_bounds(relay.current) || !range_in_bounds(relay.ahead))
    return;
  relay.current_local = new_local(array, "now");
  relay.ahead_local = new_local(array, "ahead");
  start_off(before, loop, relay.current_local, relay.current);
  Step *body = NULL;
  steps_set(&body, relay.ahead_local, relay.ahead);
  steps_append(&body, steps_map(loop->body, use_relayed, &relay));
  steps_set(&body, relay.ahead, relay.ahead_local);
  steps_set(&body, relay.current_local, relay.ahead_local);
  loop->body = body;
}

static void carry_loop(Step **before, Step *loop)
{
  const Step *body = loop->body;
  const Uses uses = uses_of(body);
  each (step, body)
    if (step->kind == STEP_SET)
      carry_target(before, loop, step->target);
  for (int k = 0; k < hmlen(uses.written); k++)
    if (variable_rank(uses.written[k].key) == 1 && set_has(uses.read, uses.written[k].key))
      relay_array(before, loop, uses.written[k].key);
}

static bool is_fixed(const Expr *bound)
{
  return bound->whole && !bound->varies;
}

Step *carry_recurrences(const Step *steps)
{
  Step *result = NULL;
  each (old, steps) {
    Step step = *old;
    step.body = carry_recurrences(old->body);
    step.otherwise = carry_recurrences(old->otherwise);
    if (step.kind == STEP_LOOP && step.order != LOOP_ANY_ORDER && is_fixed(step.index->lo) &&
        is_fixed(step.index->hi))
      carry_loop(&result, &step);
    arrput(result, step);
  }
  return result;
}
