/* Array values, and the scope in which they are read. */
#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "algebra/print.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "model/reader.h"

Span reader_place(const Reader *r, Span span)
{
  return r->here.blame.source ? r->here.blame : span;
}

/* Says whether the fault was reported, so that a hint may follow. */
bool reader_fail(Reader *r, Span span, const char *pattern, ...)
{
  if (r->failed)
    return false;
  char text[1024];
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  diag_error(r->diag, reader_place(r, span), "%s", text);
  r->failed = true;
  return true;
}

const char *reader_quote(Span span)
{
  enum { LONGEST = 80 };
  const char *text = span_text(span);
  Text quote = {0};
  int k = 0;
  for (; text[k] && (k < LONGEST || (text[k] & 0xC0) == 0x80); k++)
    text_add(&quote, text[k] == '{' && text[k + 1] == '}' ? "%c " : "%c", text[k]);
  return format("%s%s", text_string(&quote), text[k] ? "..." : "");
}

void reader_start(Reader *r)
{
  r->here = (Context){0};
  r->uses = NULL;
  r->shapes = NULL;
  r->failed = r->exhausted;
}

Binding *reader_bind(Reader *r, const char *name, Value value)
{
  r->here.locals = NEW(Binding, .name = name, .outer = r->here.locals, .value = value);
  return r->here.locals;
}

Binding *reader_local(const Reader *r, const char *name)
{
  Binding *binding = r->here.locals;
  while (binding && strcmp(binding->name, name) != 0)
    binding = binding->outer;
  return binding;
}

static Index *index_outside(Scope scope, const char *name, Expr *lo, Expr *hi)
{
  Expr **taken = NULL;
  each (level, scope)
    if (level->index)
      arrput(taken, expr_index(level->index));
  return index_apart(index_new(name, lo, hi), taken, (int)arrlen(taken));
}

static Expr *widened(Expr *bound, Expr *(*limit)(Expr *))
{
  Expr *wide = limit(bound);
  return wide->whole && (wide->op != OP_NUMBER || isfinite(wide->number)) ? wide : bound;
}

Expr *reader_loop(Reader *r, const char *name, Expr *lo, Expr *hi)
{
  Index *index =
      index_outside(r->here.scope, name, widened(lo, range_lower), widened(hi, range_upper));
  Expr *at = expr_index(index);
  Scope scope = scope_with_index(r->here.scope, index);
  if (index->lo != lo)
    scope = scope_with_condition(scope, expr_less_equal(lo, at));
  if (index->hi != hi)
    scope = scope_with_condition(scope, expr_less_equal(at, hi));
  r->here.scope = scope;
  return at;
}

/* The first of these letters that names no index of the scope. */
static const char *unused_name(Scope scope, const char *letters)
{
  each (index, scope_indices(scope))
    if (letters[1] && (*index)->name[0] == letters[0] && !(*index)->name[1])
      return unused_name(scope, letters + 1);
  return format("%c", letters[0]);
}

Expr *reader_loop_over(Reader *r, const char *letters, Axis axis)
{
  return reader_loop(r, unused_name(r->here.scope, letters), axis.lo, axis.hi);
}

Expr **reader_loops(Reader *r, const Axis *axes)
{
  Expr **indices = NULL;
  for (int d = 0; d < arrlen(axes); d++)
    arrput(indices, reader_loop_over(r, "kjilmpqs", axes[d]));
  return indices;
}

Expr *reader_fold(const Reader *r, Scope outer, Op op, Expr *body)
{
  const double identity = op == OP_SUM       ? 0
                          : op == OP_PRODUCT ? 1
                          : op == OP_MINIMUM ? INFINITY
                                             : -INFINITY;
  for (ptrdiff_t k = arrlen(r->here.scope) - 1; k >= arrlen(outer); k--) {
    const Level level = r->here.scope[k];
    body = level.index ? expr_reduce(op, level.index, body)
                       : expr_select(level.condition, body, expr_number(identity));
  }
  return body;
}

/* The message with its values filled in, or NULL if one of them is not a constant. */
static const char *spelt_out(const Condition *condition)
{
  Text text = {0};
  const char *rest = condition->message;
  each (shown, condition->shown) {
    const char *gap = strstr(rest, "{}");
    if ((*shown)->op != OP_NUMBER || !gap)
      return NULL;
    text_add(&text, "%.*s%s", (int)(gap - rest), rest, print_number((*shown)->number));
    rest = gap + 2;
  }
  text_add(&text, "%s", rest);
  return text_string(&text);
}

void reader_require(Reader *r, Condition **conditions, Condition condition)
{
  if (condition.holds->op == OP_NUMBER && condition.holds->number != 0)
    return;
  condition.scope = r->here.scope;
  condition.span = reader_place(r, condition.span);
  const bool hopeless = expr_is(condition.holds, 0) && !scope_has_guard(condition.scope);
  const char *message = hopeless ? spelt_out(&condition) : NULL;
  if (message)
    reader_fail(r, condition.span, "%s", message);
  else
    arrput(*conditions, condition);
}

void reader_agree(Reader *r, Axis a, Axis b, Span span)
{
  Expr *first = axis_length(a), *second = axis_length(b);
  if (a.labels && b.labels && a.labels != b.labels)
    reader_fail(r, span, "this pairs an array over '%s' with one over '%s'", a.labels->name,
                b.labels->name);
  if (first == second)
    return;
  if (first->varies || second->varies) {
    reader_fail(r, span, "these lengths depend on unknowns, and may differ");
    return;
  }
  const char *message = format("lengths must agree in '%s', but they are {} and {}",
                               reader_quote(reader_place(r, span)));
  reader_require(r, &r->shapes,
                 (Condition){NULL, expr_equal(first, second), span, message, EXPRS(first, second)});
}

Expr *reader_whole(Reader *r, Expr *e, Span span, const char *what)
{
  if (e->op == OP_NUMBER && !(fabs(e->number) < 1e15)) {
    reader_fail(r, span, "%s cannot be %s", what, print_number(e->number));
    return expr_number(1);
  }
  if (e->whole)
    return e;
  if (e->varies && reader_fail(r, span, "%s must be a whole number, and this may not be", what))
    diag_hint(r->diag, "use a discrete distribution, or 'floor', 'round' or 'div'");
  Expr *rounded = expr_call1(FN_FLOOR, e);
  const char *message = format("%s must be a whole number, but %s is {}", what, reader_quote(span));
  reader_require(r, &r->shapes, (Condition){NULL, expr_equal(e, rounded), span, message, EXPRS(e)});
  return rounded;
}

Expr *axis_length(Axis axis)
{
  return region_outer(expr_number(0), axis_from_one(axis).hi, true);
}

Axis axis_from_one(Axis axis)
{
  if (expr_is(axis.lo, 1))
    return axis;
  return (Axis){expr_number(1), simplify(expr_plus(expr_sub(axis.hi, axis.lo), 1)), NULL};
}

Expr *axis_move(Expr *index, Axis from, Axis to)
{
  return expr_add(index, simplify(expr_sub(to.lo, from.lo)));
}

/* No name in a model starts with '#', so a hole is never an index of a scope. */
Expr *axis_hole(const Axis *axes, int d)
{
  return expr_index(index_new(format("#%d", d), axes[d].lo, axes[d].hi));
}

Expr **axis_holes(const Axis *axes)
{
  Expr **holes = NULL;
  for (int d = 0; d < arrlen(axes); d++)
    arrput(holes, axis_hole(axes, d));
  return holes;
}

Axis *axes_part(const Axis *axes, ptrdiff_t from, ptrdiff_t to)
{
  Axis *part = NULL;
  for (ptrdiff_t d = from; d < to; d++)
    arrput(part, axes[d]);
  return part;
}

Value value_scalar(Expr *e)
{
  return (Value){.body = e};
}

Value value_none(void)
{
  return value_scalar(expr_number(1));
}

int value_rank(Value value)
{
  return (int)arrlen(value.axes);
}

const char *value_kind(int rank)
{
  static const char *const kinds[] = {"a number", "a vector", "a matrix"};
  return rank < 3 ? kinds[rank] : format("an array with %d axes", rank);
}

Value value_pick(Value value, Expr **indices, Axis *axes)
{
  ExprMap *holes = NULL;
  for (int d = 0; d < value_rank(value); d++) {
    Expr *hole = axis_hole(value.axes, d);
    assert(indices);
    if (hole != indices[d])
      hmput(holes, hole, indices[d]);
  }
  Expr **at = NULL;
  each (index, value.at)
    arrput(at, expr_replace_all(*index, holes));
  value.at = at;
  value.axes = axes;
  if (value.body)
    value.body = expr_replace_all(value.body, holes);
  return value;
}

Expr *value_at(Value value, Expr **indices)
{
  return value_pick(value, indices, NULL).body;
}

Value value_on(Value value, Axis *axes)
{
  Expr **indices = NULL;
  for (int d = 0; d < value_rank(value); d++)
    arrput(indices, axis_move(axis_hole(axes, d), axes[d], value.axes[d]));
  value.sliced = true;
  return value_pick(value, indices, axes);
}

Value value_row(Reader *r, Value value, const Axis *axes, Expr **indices, Span span)
{
  Axis *rest = axes_part(value.axes, arrlen(axes), value_rank(value));
  Expr **all = NULL;
  for (int d = 0; d < arrlen(axes); d++) {
    reader_agree(r, axes[d], value.axes[d], span);
    arrput(all, axis_move(indices[d], axes[d], value.axes[d]));
  }
  each (hole, axis_holes(rest))
    arrput(all, *hole);
  return value_pick(value, all, rest);
}

Axis *value_align(Reader *r, Value *values, int count, Span span)
{
  Axis *axes = NULL;
  for (int k = 0; k < count; k++) {
    const int rank = value_rank(values[k]);
    if (!axes)
      axes = axes_part(values[k].axes, 0, rank);
    if (rank && rank != arrlen(axes)) {
      reader_fail(r, span, "this pairs %s with %s, element by element",
                  value_kind((int)arrlen(axes)), value_kind(rank));
      return NULL;
    }
    for (int d = 0; d < rank; d++) {
      const Axis other = values[k].axes[d];
      reader_agree(r, axes[d], other, span);
      if (axes[d].lo != other.lo)
        axes[d] = axis_from_one(axes[d]);
      else if (other.labels)
        axes[d] = other;
    }
  }
  for (int k = 0; k < count; k++)
    if (value_rank(values[k]))
      values[k] = value_on(values[k], axes);
  return axes;
}

Expr *value_whole_array(Reader *r, Value value, Span span)
{
  Scope scope = r->here.scope;
  Expr **indices = NULL;
  for (int d = 0; d < value_rank(value); d++) {
    const Axis axis = axis_from_one(value.axes[d]);
    if (axis.hi->varies)
      reader_fail(r, span, "the size of this array depends on an unknown");
    Index *index = index_outside(scope, unused_name(scope, "rcabuv"), axis.lo, axis.hi);
    scope = scope_with_index(scope, index);
    arrput(indices, axis_move(expr_index(index), axis, value.axes[d]));
  }
  Reader inside = {.here.scope = scope};
  return reader_fold(&inside, r->here.scope, OP_ARRAY, value_at(value, indices));
}

Expr *value_total(Reader *r, Value value)
{
  const Scope outer = r->here.scope;
  Expr *element = value_at(value, reader_loops(r, value.axes));
  Expr *total = reader_fold(r, outer, OP_SUM, element);
  r->here.scope = outer;
  return total;
}
