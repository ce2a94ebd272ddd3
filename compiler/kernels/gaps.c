/* Finds the missing values that a model reads. It follows the expanded expressions, so that a named
 * value reads only where it is itself read. */
#include "algebra/range.h"
#include "kernels/checks.h"

/* An element of an input, under the loops and conditions that stand between it and an expression.
 */
typedef struct {
  Scope scope;
  Expr *ref;
  bool recorded, given; /* it is so marked */
} Reading;

typedef struct {
  Expr *key;
  Reading *value;
} Readings;

/* Past this many ways of reaching one element, it counts as read wherever it exists. */
enum { MOST_ROUTES = 8 };

static bool starts_with(Scope scope, Scope start)
{
  for (ptrdiff_t k = 0; k < arrlen(start); k++)
    if (k >= arrlen(scope) || !checks_same_level(&scope[k], &start[k]))
      return false;
  return true;
}

static bool covers(const Reading *wide, const Reading *narrow)
{
  return wide->ref == narrow->ref && wide->recorded == narrow->recorded &&
         wide->given == narrow->given && starts_with(narrow->scope, wide->scope);
}

static Expr *exists(Expr *ref)
{
  Expr *holds = expr_number(1);
  for (int k = 0; k < expr_arity(ref) && !range_in_bounds(ref); k++) {
    const Axis *axis = &ref->variable->axes[k];
    holds = expr_and(holds, expr_and(expr_less_equal(axis->lo, ref->args[k]),
                                     expr_less_equal(ref->args[k], axis->hi)));
  }
  return holds;
}

static Scope loops_of(Scope scope)
{
  Scope loops = NULL;
  each (index, scope_indices(scope))
    loops = scope_with_index(loops, *index);
  return loops;
}

static void add_reading(Reading **readings, Reading reading)
{
  int routes = 0;
  each (old, *readings)
    routes += old->ref == reading.ref;
  if (routes >= MOST_ROUTES)
    reading.scope = scope_with_condition(loops_of(reading.scope), exists(reading.ref));
  each (old, *readings)
    if (covers(old, &reading))
      return;
  for (ptrdiff_t k = arrlen(*readings) - 1; k >= 0; k--)
    if (covers(&reading, &(*readings)[k]))
      arrdel(*readings, k);
  arrput(*readings, reading);
}

static Reading within(Scope outer, Reading reading)
{
  reading.scope = scope_join(outer, reading.scope);
  return reading;
}

static void add_within(Reading **readings, Scope outer, const Reading *more)
{
  each (reading, more)
    add_reading(readings, within(outer, *reading));
}

static Reading *readings_of(Readings **known, Expr *e);

/* What both branches read is read whatever the condition. */
static void add_branches(Reading **readings, Expr *condition, const Reading *then,
                         const Reading *otherwise)
{
  each (one, then)
    each (other, otherwise)
      if (covers(one, other) || covers(other, one))
        add_reading(readings, covers(one, other) ? *other : *one);
  for (int side = 0; side < 2; side++)
    each (reading, side ? otherwise : then) {
      bool common = false;
      each (old, *readings)
        common |= covers(old, reading);
      Scope guard = scope_with_condition(NULL, side ? expr_not(condition) : condition);
      if (!common)
        add_reading(readings, within(guard, *reading));
    }
}

static bool reads_input(const Expr *e)
{
  return e->op == OP_REF && e->variable->role == ROLE_INPUT && e->variable->type != TYPE_SIZE;
}

static Reading *find_readings(Readings **known, Expr *e)
{
  Reading *readings = NULL;
  const Expr *tested = expr_tested_for_gap(e);
  if (e->op == OP_SELECT || e->op == OP_AND || e->op == OP_OR) {
    add_within(&readings, NULL, readings_of(known, e->args[0]));
    Reading *then = e->op == OP_OR ? NULL : readings_of(known, e->args[1]);
    Reading *otherwise = e->op == OP_AND ? NULL : readings_of(known, arrlast(e->args));
    add_branches(&readings, e->args[0], then, otherwise);
  } else if (expr_is_binder(e)) {
    add_within(&readings, NULL, readings_of(known, e->index->lo));
    add_within(&readings, NULL, readings_of(known, e->index->hi));
    add_within(&readings, scope_with_index(NULL, e->index), readings_of(known, e->args[0]));
  } else {
    each (arg, (tested ? tested : e)->args)
      add_within(&readings, NULL, readings_of(known, *arg));
  }
  if (reads_input(e))
    add_reading(&readings, (Reading){.ref = e});
  each (reading, readings) {
    reading->recorded |= e->op == OP_RECORDED;
    reading->given |= e->op == OP_GIVEN && reading->ref == e->args[0];
  }
  return readings;
}

static Reading *readings_of(Readings **known, Expr *e)
{
  if (!e->reads)
    return NULL;
  if (hmgeti(*known, e) < 0) {
    Reading *readings = find_readings(known, e);
    hmput(*known, e, readings);
  }
  return hmget(*known, e);
}

/* Whether the loops run over every element of the variable, and nothing else. */
static bool sweeps_all(const Reach *reach, const Variable *variable)
{
  if (arrlen(reach->scope) != variable_rank(variable))
    return false;
  each (level, reach->scope) {
    int axes = 0;
    for (int k = 0; level->index && k < variable_rank(variable); k++)
      axes += reach->indices[k] == expr_index(level->index) &&
              level->index->lo == variable->axes[k].lo && level->index->hi == variable->axes[k].hi;
    if (axes != 1)
      return false;
  }
  return true;
}

static Span place_of_reading(const Statement *statement, const Variable *variable)
{
  each (use, statement->uses)
    if (use->variable == variable && !use->may_be_missing)
      return use->span;
  return statement->span;
}

/* Stands for "no element is missing" among the conditions that are known. */
static Condition completeness(const Variable *variable)
{
  return (Condition){.holds = expr_text(variable->name)};
}

static bool is_complete(const Checks *checks, const Variable *variable)
{
  each (known, checks->known)
    if (known->holds == completeness(variable).holds)
      return true;
  return false;
}

static void check_given(Checks *checks, Scope scope, Expr *ref)
{
  Variable *variable = ref->variable;
  const Reach reach = reach_on_axes(reach_of(checks->frame, scope, ref->args), variable->axes);
  Scope left_out = scope_with_condition(NULL, expr_ref(checks->frame->prior_only, NULL));
  checks_add(checks,
             (Condition){scope_join(left_out, reach.scope),
                         expr_not(expr_call1(FN_IS_NAN, expr_ref(variable, reach.indices))),
                         place_of_reading(checks->statement, variable),
                         format("this prior rests on a value of '%s' that is missing, so it "
                                "cannot be found apart from the outcomes",
                                variable->name),
                         NULL});
}

/* `filled` marks the elements that are imputed if they are missing, or is NULL. */
static void check_reading(Checks *checks, Scope scope, Expr *ref, Variable *filled)
{
  Variable *variable = ref->variable;
  if (is_complete(checks, variable))
    return;
  const Reach reach = reach_on_axes(reach_of(checks->frame, scope, ref->args), variable->axes);
  const Span span = place_of_reading(checks->statement, variable);
  if (!filled && sweeps_all(&reach, variable)) {
    Expr **args = checks_place(checks, span);
    arrput(args, expr_text(variable->name));
    Step *call = NULL;
    steps_call(&call, NULL, "bsm_check_complete", args);
    checks_put(checks, NULL, call);
    (void)checks_learn(checks, completeness(variable));
    variable->may_have_gaps = false;
    return;
  }
  Expr *holds = expr_not(expr_call1(FN_IS_NAN, expr_ref(variable, reach.indices)));
  if (filled)
    holds = expr_or(holds, expr_ref(filled, reach.indices));
  checks_add(checks,
             (Condition){reach.scope, holds, span,
                         format("the model reads a missing value of '%s'", variable->name), NULL});
}

void gaps_check(Checks *checks, Scope scope, Expr *e, bool imputing)
{
  Readings *known = NULL;
  each (reading, readings_of(&known, e)) {
    const Slot *slot = imputing ? frame_slot(checks->frame, reading->ref->variable) : NULL;
    if (slot && slot->given && reading->given)
      check_given(checks, scope_join(scope, reading->scope), reading->ref);
    if (slot && (reading->recorded || !slot->defined || reading->ref == checks->statement->target))
      continue;
    check_reading(checks, scope_join(scope, reading->scope), reading->ref,
                  slot ? slot->defined : NULL);
  }
}

void gaps_check_type(Checks *checks, const Slot *slot)
{
  Variable *variable = slot->variable;
  const bool whole = slot->value->type != TYPE_REAL, mixed = frame_has_law(variable, !whole);
  Expr **at = NULL;
  Scope elements = checks_every_element(variable, &at);
  Expr *x = expr_ref(variable, at), *gap = expr_call1(FN_IS_NAN, x);
  const char *name = checks_element(variable);
  if (mixed)
    checks_add(checks, (Condition){elements, expr_not(gap), variable->span,
                                   format("%s is missing, and cannot be imputed: the model takes "
                                          "'%s' to be both discrete and continuous",
                                          name, variable->name),
                                   at});
  if (whole && !x->whole && slot->defined)
    checks_add(checks,
               (Condition){elements, expr_or(gap, expr_equal(x, expr_call1(FN_FLOOR, x))),
                           variable->span,
                           format("%s is not whole, though '%s' has a discrete distribution", name,
                                  variable->name),
                           at});
}

void gaps_check_axes(Checks *checks, Expr *e, Span span)
{
  Readings *known = NULL;
  each (reading, readings_of(&known, e))
    checks_add(checks, (Condition){reading->scope, exists(reading->ref), span,
                                   format("this reads %s, which does not exist",
                                          checks_element(reading->ref->variable)),
                                   reading->ref->args});
}

Expr *gaps_among(Expr *e, bool observed)
{
  Readings *known = NULL;
  Expr *any = expr_number(0);
  each (reading, readings_of(&known, e))
    if (reading->ref->variable->declaration->observed == observed && !reading->ref->varies &&
        !scope_varies(reading->scope))
      any = expr_or(any, scope_sum(reading->scope, expr_call1(FN_IS_NAN, reading->ref)));
  return any;
}
