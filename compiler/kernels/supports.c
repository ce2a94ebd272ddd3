/* Finds the bounds of the copies of observed data; and, where data are imputed, those of the
 * unknowns again, since the reader took all data to be present. */
#include <math.h>

#include "algebra/range.h"
#include "kernels/parts.h"
#include "model/region.h"

/* One end of the supports of a variable's statements; NULL if there is none. */
static Expr *support_end(const Frame *frame, const Variable *variable, bool upper)
{
  const bool exactly = variable->role == ROLE_UNKNOWN && variable->type != TYPE_REAL;
  Expr *bound = expr_number(upper ? -INFINITY : INFINITY);
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches) {
      Expr *end = branch->censored ? (upper ? branch->gap_upper : branch->gap_lower)
                                   : (upper ? branch->upper : branch->lower);
      bound = region_widen(bound, (*statement)->scope, frame_at_gaps(frame, end), upper, exactly);
    }
  return expr_is_infinite(bound) ? NULL : bound;
}

/* The bound, widened to take in every value that was recorded. */
static Expr *widened(Variable *variable, Expr *bound, bool upper)
{
  if (!bound || bound == (upper ? variable->upper : variable->lower))
    return bound;
  Expr **at = NULL;
  each (axis, variable->axes)
    arrput(at, expr_index(index_unique(index_new("k", axis->lo, axis->hi))));
  Expr *x = expr_ref(variable, at), *extreme = expr_select(expr_call1(FN_IS_NAN, x), bound, x);
  for (ptrdiff_t k = arrlen(at) - 1; k >= 0; k--)
    extreme = expr_reduce(upper ? OP_MAXIMUM : OP_MINIMUM, at[k]->index, extreme);
  return expr_call2(upper ? FN_MAX : FN_MIN, bound, extreme);
}

/* An element that nothing observes need not be in any support. Whole numbers need their bounds all
 * the same, for tables and indices, so theirs are widened. */
static Expr *bound_of(const Frame *frame, const Slot *slot, bool upper)
{
  if (!slot->variable->declaration->observed || !slot->defined)
    return support_end(frame, slot->variable, upper);
  return slot->value->type == TYPE_REAL
             ? NULL
             : widened(slot->variable, support_end(frame, slot->variable, upper), upper);
}

static void set_bounds(Variable *variable, Expr *lower, Expr *upper)
{
  if (lower != variable->lower || upper != variable->upper)
    range_forget();
  variable->lower = lower;
  variable->upper = upper;
}

static bool is_open(const Frame *frame, const Slot *slot)
{
  return slot->variable->role == ROLE_UNKNOWN ? frame->prior_only != NULL
                                              : slot->variable->declaration->observed;
}

/* In order, since one variable's bounds may rest on another's. */
void supports_find(const Frame *frame)
{
  each (slot, frame->slots)
    if (is_open(frame, slot))
      set_bounds(slot->value, NULL, NULL);
  each (group, frame->model->schedule)
    each (statement, group->statements) {
      const Slot *slot =
          (*statement)->branches ? frame_slot(frame, (*statement)->target->variable) : NULL;
      if (slot && is_open(frame, slot)) {
        Expr *lower = bound_of(frame, slot, false);
        set_bounds(slot->value, lower, bound_of(frame, slot, true));
      }
    }
}
