/* Finds, from data alone, the elements that a reading could reach over all values of the unknowns.
 */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "kernels/checks.h"

enum { MOST_ENUMERATED = 3, DEEPEST_ROUNDING = 8 };

static Expr *restated(const Frame *frame, Expr *e, ExprMap *moved)
{
  return expr_replace_all(frame_at_gaps(frame, e), moved);
}

/* Whether it never reaches its bounds: a continuous unknown, scaled or shifted by data. */
static bool is_open(const Expr *e)
{
  if (e->op == OP_REF)
    return e->variable->role == ROLE_UNKNOWN && !e->whole;
  if ((e->op != OP_ADD && e->op != OP_MUL) || e->depth > DEEPEST_ROUNDING)
    return false;
  int varying = 0, open = 0;
  each (arg, e->args) {
    varying += (*arg)->varies;
    open += is_open(*arg);
  }
  return varying == 1 && open == 1;
}

/* Finds the floor(a / b) of a mod(a, b) whose b is known. */
static bool find_quotient(Expr *e, void *context)
{
  const Expr *ratio = expr_is_call(e, FN_FLOOR) ? e->args[0] : NULL;
  if (ratio && ratio->op == OP_DIV && ratio->args[0]->varies && ratio->args[0]->whole &&
      !ratio->args[1]->varies && ratio->args[1]->whole)
    *(Expr **)context = e;
  return e->op == OP_ADD || e->op == OP_MUL;
}

/* The end of a sum of a remainder and something known; or NULL. */
static Expr *remainder_end(Expr *sum, bool upper)
{
  Expr *quotient = NULL;
  expr_walk(sum, find_quotient, &quotient);
  if (!quotient)
    return NULL;
  Expr *a = quotient->args[0]->args[0], *b = quotient->args[0]->args[1];
  Expr *rest = simplify(expr_sub(sum, expr_sub(a, expr_mul(b, quotient))));
  if (rest->varies)
    return NULL;
  return upper ? expr_add(rest, expr_plus(b, -1))
               : expr_select(expr_less(expr_number(0), b), rest, expr_number(-INFINITY));
}

/* Sees through the rounding that makes an index of a continuous unknown, as in 1 + floor(K * u). */
static Expr *rounded_end(Expr *e, bool upper)
{
  Expr *remainder = e->varies && e->op == OP_ADD ? remainder_end(e, upper) : NULL;
  if (remainder)
    return remainder;
  if (e->varies && e->op == OP_ADD && e->depth <= DEEPEST_ROUNDING)
    return range_bound_of_sum(e, upper, rounded_end);
  if (!e->varies || e->op != OP_CALL || (e->function != FN_FLOOR && e->function != FN_CEIL))
    return upper ? range_upper(e) : range_lower(e);
  Expr *inner = simplify(e->args[0]), *end = upper ? range_upper(inner) : range_lower(inner);
  if (is_open(inner) && upper == (e->function == FN_FLOOR))
    return expr_plus(expr_call1(upper ? FN_CEIL : FN_FLOOR, end), upper ? -1 : 1);
  return expr_call1(e->function, end);
}

Expr *reach_end(Expr *index, bool upper)
{
  if (!index->varies)
    return index;
  Expr *end = rounded_end(index, upper);
  /* An index is whole, so a fractional or an open end can be rounded inwards. */
  const Range range = range_of(index);
  if (end->op == OP_NUMBER && upper)
    return expr_number(fmin(floor(end->number), range.hi_open ? ceil(range.hi) - 1 : range.hi));
  if (end->op == OP_NUMBER)
    return expr_number(fmax(ceil(end->number), range.lo_open ? floor(range.lo) + 1 : range.lo));
  return end->whole ? end : expr_call1(upper ? FN_FLOOR : FN_CEIL, end);
}

static void add_guard(Reach *reach, Expr *condition)
{
  Expr **parts = NULL;
  if (condition->varies)
    checks_split(condition, &parts);
  else
    arrput(parts, condition);
  each (part, parts)
    if ((*part)->varies)
      arrput(reach->guards, *part);
    else
      reach->scope = scope_with_condition(reach->scope, *part);
}

/* An index whose bounds are unknown is one more discrete unknown. */
static Expr *as_unknown(Reach *reach, const Index *index, Expr *lo, Expr *hi)
{
  Variable *variable = variable_new(index->name, STORE_STATE, TYPE_INT, NULL);
  Expr *first = reach_end(lo, false), *last = reach_end(hi, true);
  variable->lower = expr_is_infinite(first) ? NULL : first;
  variable->upper = expr_is_infinite(last) ? NULL : last;
  Expr *ref = expr_ref(variable, NULL);
  add_guard(reach, expr_and(expr_less_equal(lo, ref), expr_less_equal(ref, hi)));
  return ref;
}

Reach reach_of(const Frame *frame, Scope scope, Expr **indices)
{
  Reach reach = {0};
  ExprMap *moved = NULL;
  each (level, scope) {
    if (!level->index) {
      add_guard(&reach, restated(frame, level->condition, moved));
      continue;
    }
    Expr *old = expr_index(level->index);
    Expr *lo = restated(frame, level->index->lo, moved);
    Expr *hi = restated(frame, level->index->hi, moved);
    if (lo->varies || hi->varies) {
      Expr *unknown = as_unknown(&reach, level->index, lo, hi);
      hmput(moved, old, unknown);
    } else {
      reach.scope = scope_with_index(reach.scope, level->index);
    }
  }
  each (index, indices) {
    Expr *restated_index = restated(frame, *index, moved);
    arrput(reach.indices, restated_index);
  }
  return reach;
}

bool reach_varies(const Reach *reach)
{
  bool varies = arrlen(reach->guards) > 0;
  each (index, reach->indices)
    varies |= (*index)->varies;
  return varies;
}

static Expr *tighter(Expr *end, Expr *other, bool upper)
{
  if (expr_is_infinite(end) || expr_is_infinite(other))
    return expr_is_infinite(end) ? other : end;
  return expr_call2(upper ? FN_MIN : FN_MAX, end, other);
}

/* One end of a discrete unknown's range. Where it has none, a guard may give it one. */
static Expr *guarded_end(const Reach *reach, Expr *ref, bool upper)
{
  Expr *end = reach_end(ref, upper);
  if (!expr_is_infinite(end))
    return end;
  each (guard, reach->guards) {
    const bool negated = (*guard)->op == OP_NOT;
    const Expr *test = negated ? (*guard)->args[0] : *guard;
    const bool ordered = test->op == OP_LESS || test->op == OP_LESS_EQUAL;
    const bool equal = test->op == OP_EQUAL && !negated;
    for (int side = 0; side < 2 && (ordered || equal); side++)
      if (test->args[side] == ref && (equal || (side == 0) == (upper != negated))) {
        Expr *other = upper ? range_upper(test->args[!side]) : range_lower(test->args[!side]);
        end = tighter(end, expr_call1(upper ? FN_FLOOR : FN_CEIL, other), upper);
      }
  }
  return end;
}

typedef struct {
  const Reach *reach;
  Expr *found;
} Search;

static bool find_discrete(Expr *e, void *context)
{
  Search *search = context;
  if (search->found || !e->varies || expr_is_binder(e))
    return false;
  if (e->op == OP_REF && e->variable->storage != STORE_DATA && e->whole &&
      !expr_is_infinite(guarded_end(search->reach, e, false)) &&
      !expr_is_infinite(guarded_end(search->reach, e, true)))
    search->found = e;
  return true;
}

static Reach with_loop_for(const Reach *reach, Expr *ref)
{
  const bool imputed = ref->variable->role == ROLE_INTERNAL && expr_arity(ref) > 0;
  Index *index =
      index_unique(index_new(imputed ? "imputed" : ref->variable->name,
                             guarded_end(reach, ref, false), guarded_end(reach, ref, true)));
  Reach looped = {.scope = scope_with_index(reach->scope, index)};
  each (guard, reach->guards)
    add_guard(&looped, expr_replace(*guard, ref, expr_index(index)));
  each (old, reach->indices) {
    Expr *replaced = expr_replace(*old, ref, expr_index(index));
    arrput(looped.indices, replaced);
  }
  return looped;
}

Reach reach_enumerated(Reach reach)
{
  for (int round = 0; round < MOST_ENUMERATED; round++) {
    Search search = {&reach, NULL};
    each (index, reach.indices)
      expr_walk(*index, find_discrete, &search);
    each (guard, reach.guards)
      expr_walk(*guard, find_discrete, &search);
    if (!search.found)
      break;
    reach = with_loop_for(&reach, search.found);
  }
  return reach;
}

Reach reach_on_axes(Reach reach, const Axis *axes)
{
  Reach fixed = {.scope = reach.scope};
  for (int k = 0; k < arrlen(reach.indices); k++) {
    Expr *at = reach.indices[k];
    if (at->varies) {
      Expr *lo = simplify(tighter(axes[k].lo, reach_end(at, false), false));
      Expr *hi = simplify(tighter(axes[k].hi, reach_end(at, true), true));
      Index *index = index_unique(index_new("index", lo, hi));
      fixed.scope = scope_with_index(fixed.scope, index);
      at = expr_index(index);
    } else if (reach.guards) {
      Expr *inside = expr_and(expr_less_equal(axes[k].lo, at), expr_less_equal(at, axes[k].hi));
      fixed.scope = scope_with_condition(fixed.scope, simplify(inside));
    }
    arrput(fixed.indices, at);
  }
  return fixed;
}
