/* Arithmetic on indices. */
#include "lower/whole.h"

/* Absurd constants wrap round, rather than overflow. */
static int64_t multiply_add(int64_t a, int64_t times, int64_t b)
{
  return (int64_t)((uint64_t)a + (uint64_t)times * (uint64_t)b);
}

Whole whole_of(Value *value)
{
  value = value_as(IR_INT, value);
  if (value->kind == VALUE_CONSTANT)
    return (Whole){.constant = value->integer};
  Whole whole = {0};
  arrput(whole.multiples, ((Multiple){value, 1}));
  return whole;
}

bool whole_is(Whole a, int64_t constant)
{
  return arrlen(a.multiples) == 0 && a.constant == constant;
}

static void add_multiple(Whole *whole, Value *value, int64_t times)
{
  for (int k = 0; k < arrlen(whole->multiples); k++) {
    Multiple *like = &whole->multiples[k];
    if (!value_same(like->value, value))
      continue;
    like->times = multiply_add(like->times, 1, times);
    if (like->times == 0)
      arrdel(whole->multiples, k);
    return;
  }
  if (times != 0)
    arrput(whole->multiples, ((Multiple){value, times}));
}

Whole whole_sum(Whole a, int64_t times, Whole b)
{
  Whole sum = {.constant = multiply_add(a.constant, times, b.constant)};
  each (multiple, a.multiples)
    arrput(sum.multiples, *multiple);
  each (multiple, b.multiples)
    add_multiple(&sum, multiple->value, multiply_add(0, times, multiple->times));
  return sum;
}

Whole whole_plus(Whole a, int64_t constant)
{
  return (Whole){multiply_add(a.constant, 1, constant), a.multiples};
}

static Value *operation(ValueKind kind, Value *a, Value *b)
{
  return value_new(kind, IR_INT, VALUES(a, b));
}

Whole whole_product(Whole a, Whole b)
{
  if (arrlen(a.multiples) == 0)
    return whole_sum((Whole){0}, a.constant, b);
  if (arrlen(b.multiples) == 0)
    return whole_product(b, a);
  return whole_of(operation(VALUE_MULTIPLY, whole_value(a), whole_value(b)));
}

/* The multiples of one sign, made positive. */
static Whole part(Whole a, int sign)
{
  Whole kept = {0};
  each (multiple, a.multiples)
    if ((multiple->times > 0) == (sign > 0))
      arrput(kept.multiples, ((Multiple){multiple->value, multiply_add(0, sign, multiple->times)}));
  return kept;
}

static Value *join(Value *so_far, ValueKind kind, Whole positive)
{
  each (multiple, positive.multiples) {
    Value *term = multiple->value;
    if (multiple->times != 1)
      term = operation(VALUE_MULTIPLY, value_int(multiple->times), term);
    so_far = so_far ? operation(kind, so_far, term) : term;
  }
  return so_far;
}

Value *whole_value(Whole a)
{
  Value *added = join(NULL, VALUE_ADD, part(a, 1));
  Value *value = join(added ? added : value_int(a.constant), VALUE_SUBTRACT, part(a, -1));
  if (!added || a.constant == 0)
    return value;
  return a.constant > 0
             ? operation(VALUE_ADD, value, value_int(a.constant))
             : operation(VALUE_SUBTRACT, value, value_int(multiply_add(0, -1, a.constant)));
}

Value *whole_compare(ValueKind kind, Whole a, Whole b)
{
  const Whole gap = whole_sum(b, -1, a);
  Whole left = part(gap, -1), right = part(gap, 1);
  if (left.multiples)
    right.constant = gap.constant;
  else if (right.multiples)
    left.constant = multiply_add(0, -1, gap.constant);
  else
    return value_bool(gap.constant == 0 ? kind != VALUE_LESS
                                        : kind != VALUE_EQUAL && gap.constant > 0);
  return value_compare(kind, whole_value(left), whole_value(right));
}

bool places_uniform(Places a)
{
  return !a.spread && whole_is(a.step, 0);
}

bool places_adjacent(Places a)
{
  return !a.spread && whole_is(a.step, 1);
}

static Value *spread_sum(Value *a, Value *b)
{
  if (a && b)
    return value_arithmetic(VALUE_ADD, a, b);
  return a ? a : b;
}

static Value *spread_scaled(Value *spread, Whole factor)
{
  if (!spread || whole_is(factor, 0))
    return NULL;
  return whole_is(factor, 1) ? spread
                             : value_arithmetic(VALUE_MULTIPLY, spread, whole_value(factor));
}

Places places_sum(Places a, Places b)
{
  return (Places){whole_sum(a.first, 1, b.first), whole_sum(a.step, 1, b.step),
                  spread_sum(a.spread, b.spread)};
}

Places places_scaled(Places a, Whole factor)
{
  return (Places){whole_product(a.first, factor), whole_product(a.step, factor),
                  spread_scaled(a.spread, factor)};
}

Value *places_value(Places a)
{
  if (places_uniform(a))
    return whole_value(a.first);
  Value *lanes = value_call(IR_VECTOR, "bsm_lane_numbers", NULL);
  Value *varying = spread_sum(a.spread, spread_scaled(lanes, a.step));
  if (whole_is(a.first, 0))
    return varying;
  if (arrlen(a.first.multiples) == 0 && a.first.constant < 0)
    return value_arithmetic(VALUE_SUBTRACT, varying, value_real(-(double)a.first.constant));
  return value_arithmetic(VALUE_ADD, varying, whole_value(a.first));
}
