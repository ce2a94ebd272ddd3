/* Choices within an expression, which must not evaluate the side that they do not take. */
#include "lower/lowering.h"

static void find_certain(ExprCounts **certain, Expr *e);

static void find_in_both(ExprCounts **certain, Expr *a, Expr *b)
{
  ExprCounts *first = NULL, *second = NULL;
  find_certain(&first, a);
  find_certain(&second, b);
  for (int k = 0; k < hmlen(first); k++)
    if (hmget(second, first[k].key))
      hmput(*certain, first[k].key, 1);
  hmfree(first);
  hmfree(second);
}

/* Selects within branches are searched only so deep, which keeps this from being exponential. */
enum { DEEPEST_COMPARED = 12 };

static void find_certain(ExprCounts **certain, Expr *e)
{
  if (e->op <= OP_INDEX || hmget(*certain, e))
    return;
  hmput(*certain, e, 1);
  if (e->op == OP_PICK)
    find_certain(certain, e->args[1]);
  if (expr_is_binder(e) || e->op == OP_ADDRESS)
    return;
  const bool lazy = e->op >= OP_AND && e->op <= OP_SELECT;
  for (int k = 0; k < (lazy ? 1 : expr_arity(e)); k++)
    find_certain(certain, e->args[k]);
  if (e->op == OP_SELECT && e->depth <= DEEPEST_COMPARED)
    find_in_both(certain, e->args[1], e->args[2]);
}

Value *lower_root(Lowering *l, Expr *e)
{
  ExprCounts *outer = l->certain;
  l->certain = NULL;
  find_certain(&l->certain, e);
  Value *value = lower_expr(l, e);
  hmfree(l->certain);
  l->certain = outer;
  return value;
}

static bool lower_if_certain(Expr *e, void *context)
{
  Lowering *l = context;
  if (!hmget(l->certain, e))
    return !known_value(l, e);
  lower_expr(l, e);
  return false;
}

/* Computes now, for all to share, those parts of `e` that will be needed in any case. */
void lower_certain_parts(Lowering *l, Expr *e)
{
  expr_walk(e, lower_if_certain, l);
}

/* The same for what one side is sure to need, and the other may. */
static void lower_common_parts(Lowering *l, Expr *then, Expr *otherwise)
{
  ExprCounts *outer = l->certain;
  l->certain = NULL;
  find_in_both(&l->certain, then, otherwise);
  lower_certain_parts(l, then);
  hmfree(l->certain);
  l->certain = outer;
  lower_certain_parts(l, then);
  lower_certain_parts(l, otherwise);
}

static Value *as_result(const Expr *e, Value *value)
{
  return e->op == OP_SELECT ? value_number(value) : value_truth(value);
}

typedef struct {
  Lowering *l;
  int operations;
} Cost;

enum { MOST_WASTED = 6 }; /* operations, on a side that may not be taken */

static bool add_cost(Expr *e, void *context)
{
  Cost *cost = context;
  if (e->op <= OP_REF || known_value(cost->l, e))
    return false;
  const bool dear =
      e->op == OP_CALL || e->op == OP_DIV || (e->op == OP_POW && !expr_is(e->args[1], 2));
  cost->operations += dear ? MOST_WASTED + 1 : 1;
  return cost->operations <= MOST_WASTED;
}

static bool is_cheap(Lowering *l, Expr *side)
{
  Cost cost = {l, 0};
  expr_walk(side, add_cost, &cost);
  return !l->procedure->cold && cost.operations <= MOST_WASTED && is_safe(l, side);
}

static Value *choose_uniformly(Lowering *l, Expr *e, Value *condition, Expr *const *sides)
{
  if (is_cheap(l, sides[0]) && is_cheap(l, sides[1])) {
    Value *then = as_result(e, lower_expr(l, sides[0]));
    return value_choice(condition, then, as_result(e, lower_expr(l, sides[1])));
  }
  Code *blocks[2];
  Value *values[2];
  for (int k = 0; k < 2; k++) {
    const Outer outer = code_open(l);
    values[k] = as_result(e, lower_root(l, sides[k]));
    blocks[k] = code_close(l, outer);
  }
  const IrType type = values[value_has_lanes(values[1])]->type;
  Value *result = code_declare(l, lower_name(e), type, NULL);
  result->local->temporary = !e->label;
  for (int k = 0; k < 2; k++)
    arrput(blocks[k], ((Code){CODE_ASSIGN, .place = result, .value = value_as(type, values[k])}));
  code_add(l, (Code){CODE_IF, .value = condition, .body = blocks[0], .otherwise = blocks[1]});
  return result;
}

/* The value of `side` in the lanes of `mask`, and anything in the others. */
static Value *lower_side(Lowering *l, const Expr *e, Expr *side, Value *mask)
{
  if (is_safe(l, side))
    return lower_expr(l, side);
  const IrType type = e->op == OP_SELECT ? IR_VECTOR : IR_MASK;
  Value *result = code_declare(l, lower_name(side), type, value_real(0));
  const Outer outer = code_open_masked(l, mask);
  Value *value = value_as(type, lower_root(l, side));
  code_add(l, (Code){CODE_ASSIGN, .place = result, .value = value});
  code_close_masked(l, outer, true);
  return result;
}

static Value *choose_by_lane(Lowering *l, Expr *e, Value *mask, Expr *const *sides)
{
  Value *then = lower_side(l, e, sides[0], mask);
  Value *otherwise = lower_side(l, e, sides[1], value_not(mask));
  if (e->op == OP_SELECT)
    return value_blend(mask, then, otherwise);
  return e->op == OP_AND ? value_logic(VALUE_AND, mask, then)
                         : value_logic(VALUE_OR, mask, otherwise);
}

Value *lower_branch(Lowering *l, Expr *e)
{
  Expr *const sides[] = {e->op == OP_OR ? expr_number(1) : e->args[1],
                         e->op == OP_AND ? expr_number(0) : arrlast(e->args)};
  Value *condition = code_share(l, "holds", value_truth(lower_expr(l, e->args[0])));
  if (condition->kind == VALUE_CONSTANT)
    return as_result(e, lower_root(l, sides[!condition->integer]));
  lower_common_parts(l, sides[0], sides[1]);
  return (value_has_lanes(condition) ? choose_by_lane : choose_uniformly)(l, e, condition, sides);
}
