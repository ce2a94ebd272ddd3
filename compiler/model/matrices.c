/* The functions of vectors and matrices. */
#include "model/reader.h"

/* Argument k, which must have a rank from `least` to `most`. */
static Value argument(Reader *r, const Node *call, int k, int least, int most)
{
  const Value value = expression_value(r, call->parts[k]);
  if (value_rank(value) < least || value_rank(value) > most)
    reader_fail(r, call->parts[k]->span, "'%s' needs %s%s%s here, but this is %s", call->name,
                value_kind(least), least < most ? " or " : "", least < most ? value_kind(most) : "",
                value_kind(value_rank(value)));
  return value;
}

static Axis *pair_of(Axis rows, Axis columns)
{
  Axis *axes = NULL;
  arrput(axes, rows);
  arrput(axes, columns);
  return axes;
}

Value matrix_product(Reader *r, const Node *call)
{
  if (!builtin_check_count(r, call, 2, 2))
    return value_none();
  const Value a = argument(r, call, 0, 1, 2), b = argument(r, call, 1, 1, 2);
  if (r->failed)
    return value_none();
  Axis *axes = axes_part(a.axes, 0, value_rank(a) - 1);
  Expr **left = axis_holes(axes);
  const Axis inner = arrlast(a.axes);
  reader_agree(r, inner, b.axes[0], call->span);

  const Scope outer = r->here.scope;
  Expr *k = reader_loop_over(r, "klm", inner);
  Expr **right = EXPRS(axis_move(k, inner, b.axes[0]));
  arrput(left, k);
  if (value_rank(b) == 2) {
    arrput(axes, b.axes[1]);
    arrput(right, axis_hole(axes, value_rank(a) - 1));
  }
  Expr *body = reader_fold(r, outer, OP_SUM, expr_mul(value_at(a, left), value_at(b, right)));
  r->here.scope = outer;
  return (Value){.axes = axes, .body = body};
}

Value matrix_transpose(Reader *r, const Node *call)
{
  const Value m = builtin_check_count(r, call, 1, 1) ? argument(r, call, 0, 2, 2) : value_none();
  if (r->failed)
    return value_none();
  Axis *axes = pair_of(m.axes[1], m.axes[0]);
  return value_pick(m, EXPRS(axis_hole(axes, 1), axis_hole(axes, 0)), axes);
}

Value matrix_diagonal(Reader *r, const Node *call)
{
  const Value x = builtin_check_count(r, call, 1, 1) ? argument(r, call, 0, 1, 2) : value_none();
  if (r->failed)
    return value_none();
  Expr *row = axis_hole(x.axes, 0);
  if (value_rank(x) == 2) {
    reader_agree(r, x.axes[0], x.axes[1], call->span);
    return value_pick(x, EXPRS(row, axis_move(row, x.axes[0], x.axes[1])), axes_part(x.axes, 0, 1));
  }
  Axis *axes = pair_of(x.axes[0], x.axes[0]);
  Expr *body = expr_select(expr_equal(row, axis_hole(axes, 1)), x.body, expr_number(0));
  return (Value){.axes = axes, .body = body};
}

/* An operation that stays whole in the graph: on a square matrix, and perhaps a vector. */
Value matrix_operation(Reader *r, const Node *call, Op op)
{
  const int count = op == OP_SOLVE || op == OP_MAHALANOBIS ? 2 : 1;
  const int matrix_at = op == OP_MAHALANOBIS;
  Axis *all = NULL;
  Expr **arrays = NULL;
  for (int k = 0; k < count && builtin_check_count(r, call, count, count); k++) {
    const int rank = k == matrix_at ? 2 : 1;
    const Value value = argument(r, call, k, rank, rank);
    each (axis, value.axes)
      arrput(all, axis_from_one(*axis));
    arrput(arrays, value_whole_array(r, value, call->span));
  }
  if (r->failed || !all)
    return value_none();
  each (axis, all)
    reader_agree(r, all[0], *axis, call->span);
  Expr *whole = expr_make(op, arrays);
  if (op == OP_LOG_DET || op == OP_MAHALANOBIS)
    return value_scalar(whole);
  Axis *axes = axes_part(pair_of(all[0], all[0]), 0, op == OP_SOLVE ? 1 : 2);
  Expr **element = EXPRS(whole);
  each (hole, axis_holes(axes))
    arrput(element, *hole);
  return (Value){.axes = axes, .body = expr_make(OP_ELEMENT, element)};
}
