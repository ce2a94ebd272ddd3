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
  const char *name = format("%s_%s", target->variable->name, descends ? "next" : "previous");
  carry.carried = expr_ref(variable_new(name, STORE_LOCAL, target->variable->type, NULL), NULL);
  Step *body = steps_map(loop->body, rewrite, &carry);
  if (!carry.used)
    return;
  steps_set(&body, carry.carried, target);
  loop->body = body;
  Expr *first = expr_substitute(carry.previous, index, descends ? index->hi : index->lo);
  steps_set(before, carry.carried,
            expr_select(expr_less_equal(index->lo, index->hi), first, expr_number(0)));
}

Step *carry_recurrences(const Step *steps)
{
  Step *result = NULL;
  each (old, steps) {
    Step step = *old;
    step.body = carry_recurrences(old->body);
    step.otherwise = carry_recurrences(old->otherwise);
    if (step.kind == STEP_LOOP && step.order != LOOP_ANY_ORDER && is_integer(step.index->lo) &&
        is_integer(step.index->hi))
      each (inner, old->body)
        if (inner->kind == STEP_SET)
          carry_target(&result, &step, inner->target);
    arrput(result, step);
  }
  return result;
}
