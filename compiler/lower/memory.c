/* Reading and writing variables, one element or one in each lane. */
#include <assert.h>

#include "lower/lowering.h"

enum { LONGEST_SELECTED_ARRAY = 4 };

typedef struct {
  Home home;
  bool is_array;
  Places offset;
} Access;

Value *memory_field(Lowering *l, Variable *variable)
{
  Value *owner = variable->storage == STORE_DATA ? l->data : l->state;
  assert(owner && variable->storage <= STORE_STATE && "a variable is out of scope");
  Field *field = layout_field(l->layout, variable);
  return NEW(Value, VALUE_FIELD, field->type, .field = field, .args = VALUES(owner));
}

static Whole length_of(Lowering *l, const Axis *axis)
{
  const Whole lo = lower_whole(l, axis->lo);
  return whole_plus(whole_sum(lower_whole(l, axis->hi), -1, lo), 1);
}

/* Counted from the start of the axis. */
static Places places_on(Lowering *l, Expr *ref, int axis)
{
  Places places = lower_places(l, ref->args[axis]);
  places.first = whole_sum(places.first, -1, lower_whole(l, ref->variable->axes[axis].lo));
  return places;
}

static Whole lane_count(void)
{
  return whole_of(value_new(VALUE_LANES, IR_INT, NULL));
}

static Places offset_in_tiles(Lowering *l, Expr *ref)
{
  assert(arrlen(ref->args) == 2);
  const Whole columns = length_of(l, ref->variable->axes);
  Places row = places_on(l, ref, 1);
  row.first = places_adjacent(row)
                  ? whole_product(row.first, columns)
                  : whole_of(value_call(IR_INT, "bsm_tiled_row",
                                        VALUES(whole_value(row.first), whole_value(columns))));
  return places_sum(row, places_scaled(places_on(l, ref, 0), lane_count()));
}

static Places offset_of(Lowering *l, Expr *ref)
{
  if (ref->variable->tiled)
    return offset_in_tiles(l, ref);
  Places offset = {0};
  for (int k = 0; k < arrlen(ref->args); k++) {
    if (k > 0)
      offset = places_scaled(offset, length_of(l, &ref->variable->axes[k]));
    offset = places_sum(offset, places_on(l, ref, k));
  }
  return offset;
}

static Access access_of(Lowering *l, Expr *ref)
{
  const Home *home = home_of(l, ref->variable);
  Access access = {.home = home ? *home : (Home){.place = memory_field(l, ref->variable)}};
  access.is_array = ref->args || access.home.wide;
  access.offset = offset_of(l, ref);
  l->failed |= access.home.wide && !places_uniform(access.offset);
  return access;
}

/* The place of the first lane's element. */
static Value *place_of(const Access *access)
{
  if (!access->is_array)
    return access->home.place;
  return value_element(access->home.wide ? IR_VECTOR : IR_REAL, access->home.place,
                       whole_value(access->offset.first));
}

/* The mask, the array and the places, for elements that are not adjacent. */
static Value **scattered_arguments(Lowering *l, const Access *access)
{
  l->scattered++;
  l->masked_values++;
  /* Lanes that have returned, or whose density is zero, may hold any index. */
  l->failed |= l->lanes == LANES_POINTS;
  return VALUES(code_mask(l), access->home.place, places_value(access->offset));
}

/* Comparisons are quicker than a gather, for so few elements. */
bool memory_selects(const Lowering *l, const Expr *ref)
{
  if (expr_arity(ref) != 1 || is_integer(ref->args[0]) || !is_varying(l, ref->args[0]))
    return false;
  const int64_t count = literal_count(ref->variable->axes[0].lo, ref->variable->axes[0].hi);
  return count > 0 && count <= LONGEST_SELECTED_ARRAY;
}

static Value *select_element(Lowering *l, Expr *ref)
{
  const int64_t count = literal_count(ref->variable->axes[0].lo, ref->variable->axes[0].hi);
  const double last = ref->variable->axes[0].hi->number;
  Expr *element = expr_ref(ref->variable, EXPRS(expr_number(last)));
  for (int k = 1; k < count; k++) {
    Expr *at = expr_number(last - k);
    element =
        expr_select(expr_equal(ref->args[0], at), expr_ref(ref->variable, EXPRS(at)), element);
  }
  return lower_expr(l, element);
}

Value *memory_read(Lowering *l, Expr *ref)
{
  if (memory_selects(l, ref))
    return select_element(l, ref);
  const Access access = access_of(l, ref);
  if (access.home.summed)
    return value_call(IR_REAL, "bsm_sum", VALUES(place_of(&access)));
  if (places_uniform(access.offset))
    return place_of(&access);
  if (places_adjacent(access.offset))
    return value_call(IR_VECTOR, "bsm_load", VALUES(value_address(place_of(&access))));
  return value_call(IR_VECTOR, "bsm_gather", scattered_arguments(l, &access));
}

Run memory_run(Lowering *l, Expr *ref, Index *index)
{
  if (ref->op != OP_REF || !ref->args ||
      (ref->variable->tiled && expr_has_index(ref->args[1], index)))
    return (Run){0};
  each (arg, ref->args)
    if (!is_integer(*arg))
      return (Run){0};
  const Access first = access_of(l, expr_substitute(ref, index, index->lo));
  Expr *second = expr_substitute(ref, index, expr_plus(index->lo, 1));
  Run run = {.lanes = first.home.wide || places_adjacent(first.offset)};
  if (!run.lanes && !places_uniform(first.offset))
    return (Run){0};
  Whole step = whole_sum(offset_of(l, second).first, -1, first.offset.first);
  if (first.home.wide)
    step = whole_product(step, lane_count());
  run.start = value_address(place_of(&first));
  run.step = whole_value(step);
  return run;
}

static void declare(Lowering *l, Variable *variable, Value *value)
{
  const bool varying = l->lanes != LANES_NONE && set_has(l->varying, variable);
  l->failed |= !varying && value_has_lanes(value);
  Value *place =
      code_declare(l, variable->name, varying ? IR_VECTOR : layout_type(variable), value);
  place->local->pointee = layout_pointee(variable);
  home_add(l, variable, place, false);
}

/* A batch keeps the scalars of State that it sets in locals. */
static bool is_undeclared(const Lowering *l, const Expr *ref)
{
  return (ref->variable->storage == STORE_LOCAL || (l->lanes == LANES_POINTS && !ref->args)) &&
         !home_of(l, ref->variable);
}

Value *memory_start(Lowering *l, Expr *ref)
{
  const Access access = access_of(l, ref);
  l->failed |= !places_uniform(access.offset);
  return value_address(place_of(&access));
}

Value *memory_address(Lowering *l, Expr *ref)
{
  if (ref->variable->storage == STORE_LOCAL && is_undeclared(l, ref))
    declare(l, ref->variable, value_real(0));
  const Access access = access_of(l, ref);
  Value *place = place_of(&access);
  l->failed |= value_has_lanes(place) || !places_uniform(access.offset);
  return value_address(place);
}

static void call_for_effect(Lowering *l, const char *symbol, Value **args, Value *last)
{
  arrput(args, value_as(IR_VECTOR, last));
  Value *call = value_call(IR_VOID, symbol, args);
  call->has_effect = true;
  code_add(l, (Code){CODE_CALL, .value = call});
}

static void write_lanes(Lowering *l, const Access *access, Value *value, CodeKind kind)
{
  if (!places_adjacent(access->offset)) {
    call_for_effect(l, kind == CODE_ADD ? "bsm_scatter_add" : "bsm_scatter",
                    scattered_arguments(l, access), value);
    return;
  }
  call_for_effect(l, kind == CODE_ADD ? "bsm_add_if" : "bsm_store_if",
                  VALUES(code_mask(l), value_address(place_of(access))), value);
}

static void write_place(Lowering *l, const Access *access, Value *value, CodeKind kind)
{
  Value *place = place_of(access);
  if (place->type == IR_VECTOR) {
    if (l->mask && l->mask != access->home.mask)
      value = value_blend(l->mask, value, kind == CODE_ADD ? value_real(0) : place);
  } else if (l->lanes == LANES_ROWS && access->home.depth <= l->rows_depth) {
    /* The lanes share this place. */
    l->failed |= kind != CODE_ADD;
    value = value_call(IR_REAL, "bsm_sum", VALUES(value_blend(l->mask, value, value_real(0))));
  } else {
    l->failed |= value_has_lanes(value);
  }
  code_add(l, (Code){kind, .place = place, .value = value_as(place->type, value)});
}

/* Whether to keep what is stored in an element, since reading it back would wait for the store. */
static bool is_worth_keeping(const Lowering *l, const Expr *ref)
{
  each (index, ref->args)
    if (!is_integer(*index))
      return false;
  return ref->args &&
         (arrlen(l->loops) == 0 || set_has(arrlast(l->loops)->uses.read, ref->variable));
}

static bool is_temporary(const Value *value)
{
  return value->kind == VALUE_LOCAL && value->local->temporary;
}

/* A copy that no later step can change, named after the array. */
static Value *kept_copy(Lowering *l, const Expr *ref, Value *value)
{
  if (value->kind == VALUE_CONSTANT)
    return value;
  if (!is_temporary(value)) {
    value = code_declare(l, NULL, value->type, value);
    value->local->temporary = true;
  }
  value->local->name = ref->variable->name;
  return value;
}

void memory_write(Lowering *l, Expr *ref, Value *value, CodeKind kind)
{
  if (is_undeclared(l, ref)) {
    l->masked_values++;
    declare(l, ref->variable, value);
    known_forget(l, ref->variable);
    return;
  }
  const Access access = access_of(l, ref);
  const bool keep = is_worth_keeping(l, ref);
  if (keep && kind == CODE_ADD && places_adjacent(access.offset)) {
    value = value_arithmetic(VALUE_ADD, lower_expr(l, ref), value);
    kind = CODE_ASSIGN;
  }
  if (keep && kind == CODE_ASSIGN)
    value = kept_copy(l, ref, value);
  else if (kind == CODE_ASSIGN && !ref->args && ref->variable->storage != STORE_LOCAL &&
           is_temporary(value))
    value->local->name = ref->variable->name;
  (places_uniform(access.offset) ? write_place : write_lanes)(l, &access, value, kind);
  known_forget(l, ref->variable);
  if (keep && kind == CODE_ASSIGN) {
    l->masked_values++;
    known_add(l, ref, value);
  }
}
