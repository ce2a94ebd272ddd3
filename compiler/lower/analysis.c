/* What lowering needs to know of an expression before it writes code for it. */
#include <math.h>

#include "algebra/range.h"
#include "lower/lowering.h"

int index_depth(const Lowering *l, const Index *index)
{
  int depth = (int)arrlen(l->loops) - 1;
  while (depth >= 0 && l->loops[depth]->index != index)
    depth--;
  return depth;
}

/* Products of sizes are left out, since they could overflow. */
bool is_integer(const Expr *e)
{
  switch (e->op) {
  case OP_NUMBER: return e->whole && fabs(e->number) < 0x1p20;
  case OP_INDEX: return true;
  case OP_REF: return e->variable->type == TYPE_SIZE && !e->args;
  case OP_MUL:
    return expr_arity(e) == 2 && e->args[0]->op == OP_NUMBER && e->args[1]->op <= OP_REF &&
           is_integer(e->args[0]) && is_integer(e->args[1]);
  case OP_ADD:
    if (e->depth > 8)
      return false;
    each (arg, e->args)
      if (!is_integer(*arg))
        return false;
    return true;
  default: return false;
  }
}

/* It may say yes of what turns out to be uniform. */
bool is_varying(const Lowering *l, Expr *e)
{
  if (l->lanes == LANES_ROWS && (e->random || expr_has_index(e, l->loops[l->rows_depth]->index)))
    return true;
  return l->lanes != LANES_NONE && uses_any_of(l->varying, e);
}

static bool is_among(Index **indices, const Index *index)
{
  each (member, indices)
    if (*member == index)
      return true;
  return false;
}

/* Whether `e` has the same value all through an open loop, and before and after it. */
bool is_invariant(const Lowering *l, int depth, Expr *e, Index **apart_from)
{
  each (index, e->free) {
    const int bound_at = index_depth(l, *index);
    if ((bound_at < 0 || bound_at >= depth) && !is_among(apart_from, *index))
      return false;
  }
  Variable **variables = expr_variables(e);
  each (variable, variables) {
    const Home *home = home_of(l, *variable);
    if (set_has(l->loops[depth]->uses.written, *variable) || (home && home->depth > depth))
      return false;
  }
  return !e->random;
}

/* An index read from an array is not trusted, as that element may be missing. */
static bool is_in_bounds(Lowering *l, Expr *ref)
{
  if (hmgeti(l->in_bounds, ref) < 0) {
    bool plain = true;
    each (index, ref->args)
      plain &= is_integer(*index);
    const bool verdict = plain && range_in_bounds(ref);
    hmput(l->in_bounds, ref, verdict);
  }
  return hmget(l->in_bounds, ref);
}

typedef struct {
  Lowering *l;
  bool safe;
} Safety;

static bool check_safety(Expr *e, void *context)
{
  Safety *safety = context;
  if (!safety->safe || known_value(safety->l, e))
    return false;
  if (expr_is_binder(e) || e->op == OP_DRAW ||
      (e->op == OP_REF && e->args && !is_in_bounds(safety->l, e) && !memory_selects(safety->l, e)))
    safety->safe = false;
  return safety->safe;
}

bool is_safe(Lowering *l, Expr *e)
{
  Safety safety = {l, true};
  expr_walk(e, check_safety, &safety);
  return safety.safe;
}

int64_t literal_count(Expr *lo, Expr *hi)
{
  if (lo->op != OP_NUMBER || hi->op != OP_NUMBER || !is_integer(lo) || !is_integer(hi))
    return -1;
  return (int64_t)fmax(0, hi->number - lo->number + 1);
}

/* Whether each lane has a variable to itself. */
static bool is_private(const Lowering *l, const Variable *variable)
{
  return l->lanes == LANES_POINTS || (variable->storage == STORE_LOCAL && !home_of(l, variable));
}

static void spread_varying(Lowering *l, const Step *steps, bool diverged)
{
  each (step, steps) {
    const bool varying = diverged || (step->value && is_varying(l, step->value));
    if (varying && step->target && is_private(l, step->target->variable))
      hmput(l->varying, step->target->variable, true);
    spread_varying(l, step->body, varying);
    spread_varying(l, step->otherwise, varying);
  }
}

void find_varying(Lowering *l, const Step *steps)
{
  ptrdiff_t before;
  do {
    before = hmlen(l->varying);
    spread_varying(l, steps, false);
  } while (hmlen(l->varying) > before);
}

typedef struct {
  ExprCounts *seen, *divisors;
} Divisions;

static bool count_divisions(Expr *e, void *context)
{
  Divisions *divisions = context;
  if (hmget(divisions->seen, e))
    return false;
  hmput(divisions->seen, e, 1);
  each (arg, e->args) {
    const Expr *power = *arg;
    if (power->op == OP_POW && power->args[1]->op == OP_NUMBER && power->args[1]->number < 0) {
      const int count = hmget(divisions->divisors, power->args[0]) + 1;
      hmput(divisions->divisors, power->args[0], count);
    }
  }
  return true;
}

ExprCounts *find_divisors(const Step *steps)
{
  Divisions divisions = {0};
  uses_walk_operands(steps, count_divisions, &divisions);
  return divisions.divisors;
}

/* Whether State can have an array over this range. */
bool has_scratch(const Lowering *l, const Index *index)
{
  return l->state && !l->procedure->cold && !index->lo->varies && !index->hi->varies &&
         arrlen(index->lo->free) == 0 && arrlen(index->hi->free) == 0 && index->lo->whole &&
         index->hi->whole;
}
