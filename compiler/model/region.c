/* Reasoning about the elements that statements define. */
#include "model/region.h"

#include <math.h>

#include "algebra/range.h"
#include "algebra/simplify.h"
#include "model/reader.h"

Expr *region_at_most(Expr *a, Expr *b)
{
  if (a->op == OP_NUMBER && b->op == OP_NUMBER)
    return expr_less_equal(a, b);
  if (range_at_most(a, b))
    return expr_number(1);
  const bool above = a->whole && b->whole && range_at_most(expr_plus(b, 1), a);
  return above ? expr_number(0) : expr_less_equal(a, b);
}

Expr *region_outer(Expr *a, Expr *b, bool greatest)
{
  const double neutral = greatest ? -INFINITY : INFINITY;
  if (expr_is(a, neutral) || expr_is(b, -neutral))
    return b;
  if (expr_is(b, neutral) || expr_is(a, -neutral))
    return a;
  if (a->op != OP_NUMBER || b->op != OP_NUMBER) {
    if (range_at_most(a, b))
      return greatest ? b : a;
    if (range_at_most(b, a))
      return greatest ? a : b;
  }
  const Function function = greatest ? FN_MAX : FN_MIN;
  if (a->op == OP_CALL && a->function == function &&
      range_at_most(greatest ? a->args[1] : b, greatest ? b : a->args[1]))
    a = a->args[0];
  return expr_call2(function, a, b);
}

bool scope_has_guard(Scope scope)
{
  each (level, scope)
    if (level->condition)
      return true;
  return false;
}

static Expr *same(Expr *a, Expr *b)
{
  if (a == b)
    return expr_number(1);
  const bool apart = expr_is(region_at_most(a, b), 0) || expr_is(region_at_most(b, a), 0);
  return apart ? expr_number(0) : expr_equal(a, b);
}

/* 1 or -1 if `e` is that many times `index` plus an `offset` that lacks it; otherwise 0. */
static int slope(Expr *e, Index *index, Expr **offset)
{
  for (int sign = 1; sign >= -1; sign -= 2) {
    *offset = simplify(expr_sub(e, expr_scaled(sign, expr_index(index))));
    if (!expr_has_index(*offset, index))
      return sign;
  }
  return 0;
}

/* The loop that alone moves a subscript, in steps of one; or NULL. */
static Index *mover(Expr *at, int *sign, Expr **offset)
{
  each (index, at ? at->free : NULL)
    if ((*sign = slope(at, *index, offset)) && !arrlen((*offset)->free))
      return *index;
  return NULL;
}

ExprMap *region_solve(Region region, Expr **indices)
{
  ExprMap *solution = NULL;
  for (int d = 0; d < arrlen(region.at) && d < arrlen(indices); d++) {
    int sign;
    Expr *offset;
    Index *index = mover(region.at[d], &sign, &offset);
    Expr *key = index ? expr_index(index) : NULL;
    if (key && indices[d] && hmgeti(solution, key) < 0) {
      Expr *value = sign > 0 ? expr_sub(indices[d], offset) : expr_sub(offset, indices[d]);
      hmput(solution, key, value);
    }
  }
  return solution;
}

static bool solves_all(Region region, ExprMap *solution)
{
  return hmlen(solution) == arrlen(scope_indices(region.scope));
}

bool region_is_solvable(Region region)
{
  return solves_all(region, region_solve(region, region.at));
}

static bool contradicts(Expr *a, Expr *b)
{
  if (a->op == OP_LESS && b->op == OP_LESS_EQUAL)
    return a->args[0] == b->args[1] && a->args[1] == b->args[0];
  return a->op == OP_NOT && a->args[0] == b;
}

static Expr *given(Expr *condition, Scope known)
{
  each (level, known) {
    if (level->condition == condition)
      return expr_number(1);
    if (level->condition &&
        (contradicts(level->condition, condition) || contradicts(condition, level->condition)))
      return expr_number(0);
  }
  return condition;
}

/* For a region whose subscripts cannot be solved: looks through all of it. */
static Expr *search(Region region, Expr **indices)
{
  ExprMap *stand_ins = NULL;
  Expr *found = expr_number(1);
  for (int d = 0; d < arrlen(region.at) && d < arrlen(indices); d++) {
    if (!region.at[d] || !indices[d])
      continue;
    Expr *stand_in = expr_index(index_new(format("?%d", d), expr_number(0), expr_number(0)));
    hmput(stand_ins, stand_in, indices[d]);
    found = expr_and(found, expr_equal(region.at[d], stand_in));
  }
  return expr_replace_all(expr_less(expr_number(0), scope_sum(region.scope, found)), stand_ins);
}

static bool plainly_apart(Expr **a, Expr **b)
{
  for (int d = 0; d < arrlen(a) && d < arrlen(b); d++)
    if (a[d] && b[d] && a[d] != b[d] && a[d]->op == OP_NUMBER && b[d]->op == OP_NUMBER)
      return true;
  return false;
}

Expr *region_contains(Region region, Expr **indices, Scope known)
{
  if (plainly_apart(region.at, indices))
    return expr_number(0);
  ExprMap *solution = region_solve(region, indices);
  if (!solves_all(region, solution))
    return search(region, indices);
  Expr *holds = expr_number(1);
  each (level, region.scope) {
    if (level->condition) {
      holds = expr_and(holds, given(expr_replace_all(level->condition, solution), known));
      continue;
    }
    Expr *value = expr_replace_all(expr_index(level->index), solution);
    holds = expr_and(holds, region_at_most(expr_replace_all(level->index->lo, solution), value));
    holds = expr_and(holds, region_at_most(value, expr_replace_all(level->index->hi, solution)));
  }
  for (int d = 0; d < arrlen(region.at) && d < arrlen(indices); d++)
    if (region.at[d] && indices[d])
      holds =
          expr_and(holds, given(same(indices[d], expr_replace_all(region.at[d], solution)), known));
  return holds;
}

bool region_disjoint(Region a, Region b)
{
  return expr_is(region_contains(a, b.at, b.scope), 0) ||
         expr_is(region_contains(b, a.at, a.scope), 0);
}

/* Moves each loop of `e` to its end, as far as `e` follows it in steps of one. */
static Expr *at_ends(Scope scope, Expr *e, bool greatest)
{
  for (ptrdiff_t k = arrlen(scope) - 1; k >= 0; k--) {
    Index *index = scope[k].index;
    Expr *offset;
    if (!index || !expr_has_index(e, index))
      continue;
    const int sign = slope(e, index, &offset);
    if (!sign)
      return NULL;
    e = expr_substitute(e, index, (sign > 0) == greatest ? index->hi : index->lo);
  }
  return simplify(e);
}

Expr *region_extreme(Scope scope, Expr *e, bool greatest)
{
  Expr *end = arrlen(e->free) ? at_ends(scope, e, greatest) : e;
  if (end)
    return end;
  for (ptrdiff_t k = arrlen(scope) - 1; k >= 0; k--)
    e = scope[k].index
            ? expr_reduce(greatest ? OP_MAXIMUM : OP_MINIMUM, scope[k].index, e)
            : expr_select(scope[k].condition, e, expr_number(greatest ? -INFINITY : INFINITY));
  return e;
}

static Expr *end_of_axis(Region region, int d, bool greatest)
{
  Expr *end = region_extreme(region.scope, region.at[d], greatest);
  if (end->op != OP_MINIMUM && end->op != OP_MAXIMUM && end->op != OP_SELECT)
    return end;
  return expr_call1(FN_FLOOR, expr_call2(greatest ? FN_MAX : FN_MIN, expr_number(!greatest), end));
}

Axis *region_axes(const Region *regions)
{
  Axis *axes = NULL;
  for (int d = 0; d < arrlen(regions[0].at); d++) {
    Axis axis = {expr_number(INFINITY), expr_number(-INFINITY), NULL};
    each (region, regions) {
      axis.lo = region_outer(axis.lo, end_of_axis(*region, d, false), false);
      axis.hi = region_outer(axis.hi, end_of_axis(*region, d, true), true);
    }
    arrput(axes, axis);
  }
  return axes;
}

/* Its sides, if it is a box that it visits once; otherwise NULL. */
static Axis *as_box(Region region)
{
  if (scope_has_guard(region.scope) || !region_is_solvable(region))
    return NULL;
  Axis *sides = NULL;
  ptrdiff_t moving = 0;
  for (int d = 0; d < arrlen(region.at); d++) {
    if (arrlen(region.at[d]->free) > 1)
      return NULL;
    moving += arrlen(region.at[d]->free);
    arrput(sides, ((Axis){end_of_axis(region, d, false), end_of_axis(region, d, true), NULL}));
  }
  return moving == arrlen(region.scope) ? sides : NULL;
}

/* Whether the boxes span every axis but d, and follow one another along it. */
static bool tile(Axis **boxes, const Axis *axes, int d)
{
  struct {
    Expr *key;
    Axis *value;
  } *by_start = NULL, *by_end = NULL;
  each (box, boxes) {
    for (int other = 0; other < arrlen(axes); other++)
      if (other != d && ((*box)[other].lo != axes[other].lo || (*box)[other].hi != axes[other].hi))
        return false;
    Expr *start = simplify((*box)[d].lo), *end = simplify(expr_plus((*box)[d].hi, 1));
    hmput(by_start, start, *box + d);
    hmput(by_end, end, *box + d);
  }
  if (arrlen(boxes) == 1)
    return true;
  const Axis *piece = NULL;
  for (int k = 0; k < hmlen(by_start); k++)
    if (hmgeti(by_end, by_start[k].key) < 0)
      piece = by_start[k].value;
  /* A piece whose length may be negative makes its neighbours overlap, unless it has just one. */
  ptrdiff_t count = 0, doubtful = 0;
  for (; piece && count < arrlen(boxes); count++) {
    Expr *next = simplify(expr_plus(piece->hi, 1));
    if (!range_at_most(piece->lo, next))
      doubtful += count == 0 || count == arrlen(boxes) - 1 ? 1 : 2;
    piece = hmget(by_start, next);
  }
  return count == arrlen(boxes) && (doubtful == 0 || (doubtful == 1 && count <= 2));
}

bool region_covers(const Region *regions, const Axis *axes)
{
  if (!arrlen(axes))
    return arrlen(regions) == 1 && !arrlen(regions[0].scope);
  Axis **boxes = NULL, *least = region_axes(regions);
  for (int d = 0; d < arrlen(axes); d++)
    if (least[d].lo != axes[d].lo || least[d].hi != axes[d].hi)
      return false;
  each (region, regions) {
    Axis *box = as_box(*region);
    if (!box)
      return false;
    arrput(boxes, box);
  }
  for (int d = 0; d < arrlen(axes); d++)
    if (tile(boxes, axes, d))
      return true;
  return false;
}

Expr *region_widen(Expr *bound, Scope scope, Expr *e, bool upper, bool exactly)
{
  Expr *end = (upper ? range_upper : range_lower)(e);
  if (arrlen(end->free) && exactly && !scope_has_guard(scope))
    end = region_extreme(scope, access_recorded(end), upper);
  if (arrlen(end->free))
    end = expr_number(upper ? range_of(end).hi : range_of(end).lo);
  return region_outer(bound, access_recorded(end), upper);
}
