/* From an expression to a value, computing each shared part once. */
#include <assert.h>
#include <string.h>

#include "lower/lowering.h"

enum { DRAW_WORK = 10 };

enum { LONGEST_ELEMENT_NAME = 16 };

const char *lower_name(Expr *e)
{
  if (e->op != OP_REF)
    return name_for(e);
  const char *array = e->variable->name;
  if (e->variable->role == ROLE_INTERNAL && strlen(array) > LONGEST_ELEMENT_NAME)
    return "entry";
  const bool is_numbered =
      expr_arity(e) == 1 && e->args[0]->op == OP_NUMBER && e->args[0]->number >= 0;
  return is_numbered ? format("%s_%.0f", array, e->args[0]->number) : array;
}

static bool all_whole(Expr **args)
{
  each (arg, args)
    if (!(*arg)->whole)
      return false;
  return true;
}

static Places places_product(Places a, Places b)
{
  if (places_uniform(a))
    return places_scaled(b, a.first);
  if (places_uniform(b))
    return places_scaled(a, b.first);
  return (Places){.spread = value_arithmetic(VALUE_MULTIPLY, places_value(a), places_value(b))};
}

enum { DEEPEST_INDEX = 12 }; /* these are expanded as trees, with nothing shared */

Places lower_places(Lowering *l, Expr *e)
{
  if (e->op == OP_INDEX) {
    const int depth = index_depth(l, e->index);
    assert(depth >= 0);
    return l->loops[depth]->value;
  }
  if ((e->op == OP_ADD || e->op == OP_MUL) && all_whole(e->args) && e->depth <= DEEPEST_INDEX) {
    Places result = lower_places(l, e->args[0]);
    for (int k = 1; k < expr_arity(e); k++)
      result = (e->op == OP_ADD ? places_sum : places_product)(result, lower_places(l, e->args[k]));
    return result;
  }
  Value *value = lower_expr(l, e);
  return value_has_lanes(value) ? (Places){.spread = value_number(value)}
                                : (Places){.first = whole_of(value)};
}

Whole lower_whole(Lowering *l, Expr *e)
{
  const Places places = lower_places(l, e);
  l->failed |= !places_uniform(places);
  return places.first;
}

static Value *lower_comparison(Lowering *l, ValueKind kind, Expr *a, Expr *b)
{
  if (is_integer(a) && is_integer(b)) {
    const Places left = lower_places(l, a), right = lower_places(l, b);
    if (places_uniform(left) && places_uniform(right))
      return whole_compare(kind, left.first, right.first);
  }
  Value *left = lower_expr(l, a);
  return value_compare(kind, left, lower_expr(l, b));
}

static Value *lower_not(Lowering *l, Expr *e)
{
  if (e->op == OP_EQUAL && expr_is(e->args[1], 0) && !is_integer(e->args[0]))
    return value_truth(lower_expr(l, e->args[0]));
  return value_not(lower_expr(l, e));
}

/* As the runtime's functions take it. */
Value *lower_argument(Lowering *l, Expr *e)
{
  Value *value = lower_expr(l, e);
  l->failed |= value_has_lanes(value);
  return value->type == IR_POINTER ? value : value_as(IR_REAL, value);
}

static Value *lower_draw(Lowering *l, Expr *e)
{
  Value **args = VALUES(lower_expr(l, expr_ref(l->program->rng, NULL)));
  each (arg, e->args) {
    Value *value = lower_argument(l, *arg);
    arrput(args, value);
  }
  Value *draw = value_call(IR_REAL, e->symbol, args);
  draw->has_effect = true;
  if (l->lanes == LANES_NONE)
    return draw;
  l->failed |= l->lanes == LANES_POINTS || (strcmp(e->symbol, "bsm_uniform_draw") != 0 &&
                                            strcmp(e->symbol, "bsm_standard_normal_draw") != 0);
  l->work += DRAW_WORK;
  draw->type = IR_POINTER;
  draw->symbol = format("%ss", e->symbol);
  arrput(draw->args, value_new(VALUE_LANES, IR_INT, NULL));
  return value_call(IR_VECTOR, "bsm_load", VALUES(draw));
}

static Value *compute(Lowering *l, Expr *e)
{
  switch (e->op) {
  case OP_INDEX: return places_value(lower_places(l, e));
  case OP_REF: return memory_read(l, e);
  case OP_ADD: return is_integer(e) ? places_value(lower_places(l, e)) : lower_sum(l, e);
  case OP_MUL: return lower_product(l, e);
  case OP_DIV: {
    Value *above = lower_expr(l, e->args[0]);
    return value_arithmetic(VALUE_DIVIDE, above, lower_expr(l, e->args[1]));
  }
  case OP_POW: return lower_power(l, e);
  case OP_LESS: return lower_comparison(l, VALUE_LESS, e->args[0], e->args[1]);
  case OP_LESS_EQUAL: return lower_comparison(l, VALUE_LESS_EQUAL, e->args[0], e->args[1]);
  case OP_EQUAL: return lower_comparison(l, VALUE_EQUAL, e->args[0], e->args[1]);
  case OP_NOT: return lower_not(l, e->args[0]);
  case OP_AND:
  case OP_OR:
  case OP_SELECT: return lower_branch(l, e);
  case OP_CALL: return lower_function(l, e);
  case OP_DRAW: return lower_draw(l, e);
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: return lower_expr(l, e->args[0]);
  case OP_ADDRESS: return memory_address(l, e->args[0]);
  case OP_TEXT: return NEW(Value, VALUE_TEXT, IR_POINTER, .symbol = e->symbol);
  default:
    assert(expr_is_binder(e) && e->op != OP_ARRAY && "the passes expand whole arrays");
    return lower_binder(l, e);
  }
}

Value *lower_expr(Lowering *l, Expr *e)
{
  if (e->op == OP_NUMBER)
    return value_real(e->number);
  Value *value = known_value(l, e);
  if (value)
    return value;
  value = compute(l, e);
  if (value->type == IR_INT || value->type == IR_POINTER || (e->op == OP_REF && !e->args))
    return value;
  if (value->kind == VALUE_NEGATE && value_is_simple(value->args[0]) && !e->label)
    return value;
  Value *shared = code_share(l, lower_name(e), value);
  if (shared != value && e->label && e->op != OP_REF)
    shared->local->temporary = false;
  known_add(l, e, shared);
  return shared;
}
