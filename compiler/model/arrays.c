/* Vectors that are written out, and comprehensions. */
#include <assert.h>

#include "model/reader.h"

enum { LONGEST_CHAIN = 4 };

/* Element `index` of items first..last, counted from 1: a chain of tests, or a search if long. */
static Expr *choose(Expr *index, Expr **items, int first, int last)
{
  assert(items);
  if (first == last)
    return items[first - 1];
  const bool chain = last - first < LONGEST_CHAIN;
  const int split = chain ? first : (first + last) / 2;
  Expr *test = (chain ? expr_equal : expr_less_equal)(index, expr_number(split));
  return expr_select(test, choose(index, items, first, split),
                     choose(index, items, split + 1, last));
}

/* An element's body, in terms of the holes that follow the `leading` axes. */
static Expr *nested(Value element, Axis *axes, int leading)
{
  assert(axes);
  Expr **indices = NULL;
  for (int d = 0; d < value_rank(element); d++)
    arrput(indices, axis_move(axis_hole(axes, leading + d), axes[leading + d], element.axes[d]));
  return value_at(element, indices);
}

Value array_literal(Reader *r, const Node *node)
{
  const int count = (int)arrlen(node->parts);
  Axis *axes = NULL;
  Expr **items = NULL;
  int numbers = count;
  arrput(axes, ((Axis){expr_number(1), expr_number(count), NULL}));
  each (part, node->parts) {
    const Value element = expression_value(r, *part);
    if (part == node->parts)
      each (axis, element.axes) {
        arrput(axes, axis_from_one(*axis));
        numbers *= axis->hi->op == OP_NUMBER && axis->hi->number < 100 ? (int)axis->hi->number : 1;
        numbers = numbers > SHORT_TABLE ? SHORT_TABLE + 1 : numbers;
      }
    if (value_rank(element) != arrlen(axes) - 1)
      reader_fail(r, (*part)->span, "this is %s, but the first element is %s",
                  value_kind(value_rank(element)), value_kind((int)arrlen(axes) - 1));
    if (r->failed)
      return element;
    for (int d = 0; d < value_rank(element); d++)
      reader_agree(r, axes[d + 1], element.axes[d], node->span);
    arrput(items, nested(element, axes, 1));
  }
  r->saw_long_table |= numbers > SHORT_TABLE;
  return (Value){.axes = axes, .body = choose(axis_hole(axes, 0), items, 1, count)};
}

static bool is_ragged(const Axis *axes, Expr **indices)
{
  each (axis, axes)
    each (index, indices)
      if (expr_has_index(axis->lo, (*index)->index) || expr_has_index(axis->hi, (*index)->index))
        return true;
  return false;
}

Value array_comprehension(Reader *r, const Node *node)
{
  const Context outer = r->here;
  Axis *ranges = NULL, *axes = NULL;
  Expr **indices = NULL;
  each (clause, node->parts[0]->parts) {
    if ((*clause)->kind != NODE_LOOP) {
      reader_fail(r, (*clause)->span, "only a reduction such as 'sum' can leave elements out");
      break;
    }
    const Axis range = expression_clause(r, *clause, false);
    arrput(ranges, range);
    arrput(indices, r->here.locals->value.body);
  }
  r->here.in_generator = true;
  const Value element = expression_value(r, node->parts[1]);
  r->here = outer;
  if (is_ragged(ranges, indices) || is_ragged(element.axes, indices))
    reader_fail(r, node->span, "the rows of an array must all have the same range");
  if (r->failed)
    return element;

  each (range, ranges)
    arrput(axes, axis_from_one(*range));
  each (axis, element.axes)
    arrput(axes, axis_from_one(*axis));
  assert(axes);
  ExprMap *holes = NULL;
  for (int d = 0; d < arrlen(ranges); d++) {
    Expr *place = axis_move(axis_hole(axes, d), axes[d], ranges[d]);
    hmput(holes, indices[d], place);
  }
  Expr *body = expr_replace_all(nested(element, axes, (int)arrlen(ranges)), holes);
  return (Value){.axes = axes, .body = body, .labels = element.labels};
}
