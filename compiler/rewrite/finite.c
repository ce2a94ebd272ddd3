/* Splits factors on a finite unknown: f(z) is the sum over v of [z = v] f(v). */
#include "rewrite/finite.h"

#include <assert.h>
#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/statistics.h"

enum { LARGEST_TABLE = 1000, MOST_NEIGHBOURS = 8 };

/* Factors, and the element that each is put down to. */
typedef struct {
  Factor *factors;
  Expr **refs;
} Owned;

static void own(Owned *owned, const Factor *factor, Expr *ref)
{
  arrput(owned->factors, *factor);
  arrput(owned->refs, ref);
}

Expr *local_density(const Joint *joint, const Elements *elements)
{
  Factor *factors = joint_factors_of(joint, variables_just(elements->variable));
  if (variable_rank(elements->variable) == 0)
    return factors_density(factors);
  if (variables_have(joint->hidden, elements->variable))
    return NULL;
  Owned owned = {0};
  each (factor, factors) {
    Expr **refs = refs_in(factor->value, elements->variable);
    if (arrlen(refs) != 1 || !factor_belongs_to(joint, factor, refs[0]))
      return NULL;
    own(&owned, factor, refs[0]);
  }
  return elements_density(elements, owned.factors, owned.refs);
}

typedef struct {
  const Variable *variable;
  bool found;
} FactorialSearch;

static bool find_factorial(Expr *e, void *context)
{
  FactorialSearch *search = context;
  search->found |= expr_is_call(e, FN_LGAMMA) && expr_mentions(e, search->variable);
  return e->varies;
}

/* A count whose limit the data set may be in the millions, and has one hump that slices find. */
static bool has_short_support(const Variable *variable, const Factor *factors)
{
  if (!variable->lower || !variable->upper || !range_finite(variable->lower) ||
      !range_finite(variable->upper))
    return false;
  const Expr *span = simplify(expr_sub(variable->upper, variable->lower));
  if (span->op == OP_NUMBER)
    return span->number < LARGEST_TABLE;
  FactorialSearch search = {variable, false};
  each (factor, factors)
    expr_walk(factor->value, find_factorial, &search);
  return !search.found && variable->lower->whole && variable->upper->whole;
}

/* Whether `later` is the element after `earlier` along the last axis. */
static bool follows(const Expr *later, const Expr *earlier)
{
  for (int k = 0; k + 1 < expr_arity(later); k++)
    if (later->args[k] != earlier->args[k])
      return false;
  return expr_is(simplify(expr_sub(arrlast(later->args), arrlast(earlier->args))), 1);
}

static bool sort_factor(const Joint *joint, const Finite *finite, Factor factor, Owned *single,
                        Owned *pairs)
{
  Expr **refs = refs_in(factor.value, finite->elements.variable);
  if (arrlen(refs) == 2 && follows(refs[1], refs[0]))
    refs = EXPRS(refs[1], refs[0]);
  if (arrlen(refs) > 2 || (arrlen(refs) == 2 && !follows(refs[0], refs[1])))
    return false;
  ExprMap *values = NULL;
  for (int k = 0; k < arrlen(refs); k++) {
    if (!factor_belongs_to(joint, &factor, refs[k]))
      return false;
    hmput(values, refs[k], expr_index(k == 0 ? finite->value : finite->previous));
  }
  factor.value = simplify(expr_replace_all(factor.value, values));
  /* With its value known, a change point or a model choice may leave sums of data alone. */
  Factor *pieces = NULL;
  if (refs[0]->free)
    arrput(pieces, factor);
  else
    factors_add_statistics(&pieces, &factor);
  each (piece, pieces)
    own(arrlen(refs) == 1 ? single : pairs, piece, refs[0]);
  return true;
}

/* Data that no statement observes are in their array all the same, and factors may read them. */
static bool has_unobserved_places(const Joint *joint, const Variable *variable)
{
  const Slot *slot = frame_slot(joint->frame, variable);
  return slot->imputed && slot->defined;
}

/* A held element has just the value that it holds, as has a datum that nothing observes. A place
 * with nothing in it has just the least. */
static Expr *restricted(const Joint *joint, const Finite *finite, Expr *log_weight)
{
  Expr *value = expr_index(finite->value), *never = expr_number(-INFINITY),
       *ref = finite->elements.ref;
  const Slot *slot = frame_slot(joint->frame, ref->variable);
  Expr *held = expr_make(OP_HELD, EXPRS(ref));
  Expr *allowed = joint->masked ? expr_or(expr_ref(slot->free, ref->args), expr_equal(held, value))
                                : expr_number(1);
  Expr *defined = elements_defined(joint, &finite->elements);
  if (has_unobserved_places(joint, ref->variable)) {
    Expr *datum = expr_ref(slot->variable, ref->args);
    Expr *only = expr_select(expr_call1(FN_IS_NAN, datum), finite->value->lo, datum);
    return expr_select(expr_select(defined, allowed, expr_equal(only, value)), log_weight, never);
  }
  log_weight = expr_select(allowed, log_weight, never);
  if (!finite->log_transition)
    return log_weight;
  return expr_select(defined, log_weight,
                     expr_select(expr_equal(value, finite->value->lo), expr_number(0), never));
}

/* An index that none of the factors' plates is. */
static Index *index_beside(const Factor *factors, Index *like)
{
  Expr **taken = NULL;
  each (factor, factors)
    each (index, scope_indices(factor->scope))
      arrput(taken, expr_index(*index));
  return index_apart(like, taken, (int)arrlen(taken));
}

static Finite finite_start(const Joint *joint, Variable *variable, const Factor *factors)
{
  Finite finite = {.elements = elements_of(joint, variable)};
  if (variables_have(joint->hidden, variable))
    finite.reason = format("it enters the recurrence %s", variables_names(joint->stored));
  else if (!has_short_support(variable, factors))
    finite.reason = "it has too many possible values for a table";
  if (finite.reason)
    return finite;
  Expr *lo = simplify(variable->lower), *hi = simplify(variable->upper);
  finite.value = index_beside(factors, index_new(format("%s_value", variable->name), lo, hi));
  finite.previous = index_beside(factors, index_new(format("%s_before", variable->name), lo, hi));
  return finite;
}

/* The factor as the element `refs[own]` sees it. A row that reads one element twice counts at the
 * first reading. */
static Factor as_seen_by(const Finite *finite, Factor factor, Expr **refs, int own)
{
  ExprMap *values = NULL;
  for (int k = 0; k < arrlen(refs); k++) {
    Expr *same = k == own ? expr_number(1) : refs_coincide(refs[k], refs[own]);
    if (k < own)
      factor.scope = scope_with_condition(factor.scope, expr_not(same));
    else
      hmput(values, refs[k], expr_select(same, expr_index(finite->value), refs[k]));
  }
  factor.value = simplify(expr_replace_all(factor.value, values));
  return factor;
}

Finite finite_in_turn(const Joint *joint, Variable *variable)
{
  const Factor *factors = joint_factors_of(joint, variables_just(variable));
  Finite finite = finite_start(joint, variable, factors);
  Owned seen = {0};
  each (factor, finite.reason ? NULL : factors) {
    Expr **refs = refs_in(factor->value, variable);
    for (int k = 0; k < arrlen(refs); k++) {
      /* A constraint on several elements may leave no single one free to change. */
      bool plain =
          factor_belongs_to(joint, factor, refs[k]) && arrlen(refs) <= MOST_NEIGHBOURS &&
          !(factor->constraint && factor->statement->kind == STATEMENT_REQUIRE && arrlen(refs) > 1);
      each (index, refs[k]->args)
        plain = plain && !expr_mentions(*index, variable);
      if (!plain)
        return finite;
      const Factor piece = as_seen_by(&finite, *factor, refs, k);
      own(&seen, &piece, refs[k]);
    }
  }
  finite.in_turn = true;
  finite.log_weight =
      seen.factors ? elements_density(&finite.elements, seen.factors, seen.refs) : NULL;
  return finite;
}

Finite finite_of(const Joint *joint, Variable *variable)
{
  const Factor *factors = joint_factors_of(joint, variables_just(variable));
  Finite finite = finite_start(joint, variable, factors);
  if (finite.reason)
    return finite;
  Owned single = {0}, pairs = {0};
  each (factor, factors)
    if (!sort_factor(joint, &finite, *factor, &single, &pairs)) {
      finite.reason = format("line %d ties its elements together", factor->statement->span.line);
      return finite;
    }
  if (pairs.factors || has_unobserved_places(joint, variable))
    finite.elements = elements_of_box(joint, variable);
  if (pairs.factors)
    finite.log_transition = elements_density(&finite.elements, pairs.factors, pairs.refs);
  finite.log_weight =
      restricted(joint, &finite, elements_density(&finite.elements, single.factors, single.refs));
  return finite;
}

/* A chain's loops but the last, and that last one, which is time. */
static Scope chains_of(const Finite *chain, Index **time)
{
  Scope outer = NULL;
  *time = arrlast(chain->elements.ref->args)->index;
  assert(*time);
  each (level, chain->elements.scope)
    if (level->index != *time)
      outer = scope_with_index(outer, level->index);
  return outer;
}

/* An element of an array whose axes are the chain's and then a value. */
static Expr *cell(Variable *array, const Finite *chain, Expr *time, Expr *value)
{
  Expr **at = expr_list(chain->elements.ref->args, arrlenu(chain->elements.ref->args));
  arrlast(at) = time;
  if (value)
    arrput(at, value);
  return simplify(expr_ref(array, at));
}

static Variable *table_of(const Finite *chain, const char *suffix, const char *comment)
{
  Variable *table = companion_of(chain->elements.variable, suffix, comment);
  table->axes = NULL;
  each (axis, chain->elements.variable->axes)
    arrput(table->axes, *axis);
  arrput(table->axes, ((Axis){chain->value->lo, chain->value->hi, NULL}));
  return table;
}

static Expr *sharpened(Expr *sharpness, Expr *log_weight)
{
  return simplify(expr_mul(sharpness, log_weight));
}

/* Where the steps between elements end: an axis from 1 to max(1, n) has those up to n. */
static Expr *last_of(const Index *time)
{
  for (int k = 0; k < 2 && expr_is_call(time->hi, FN_MAX); k++)
    if (time->hi->args[k] == time->lo)
      return time->hi->args[1 - k];
  return time->hi;
}

Variable *finite_filter(Step **steps, const Finite *chain, Expr *sharpness)
{
  Index *time = NULL;
  Scope outer = chains_of(chain, &time), values = scope_with_index(NULL, chain->value);
  Variable *own = table_of(chain, "weight", "the log weight of each value, neighbours aside");
  Variable *filtered = table_of(chain, "filtered", "the log weight of the paths to each value");
  Index *later = index_new(time->name, simplify(expr_plus(time->lo, 1)), last_of(time));
  Expr *v = expr_index(chain->value), *t = expr_index(later);

  Step *weigh = NULL, *start = NULL, *advance = NULL, *each_value = NULL, *each_chain = NULL;
  steps_set(&weigh, cell(own, chain, expr_index(time), v), sharpened(sharpness, chain->log_weight));
  steps_within(steps, scope_join(values, chain->elements.scope), LOOP_ANY_ORDER, weigh);

  steps_set(&start, cell(filtered, chain, time->lo, v), cell(own, chain, time->lo, v));
  steps_within(
      &each_chain,
      scope_join(scope_with_condition(NULL, simplify(expr_less_equal(time->lo, time->hi))), values),
      LOOP_ANY_ORDER, start);
  Expr *path = expr_add(cell(filtered, chain, expr_plus(t, -1), expr_index(chain->previous)),
                        sharpened(sharpness, expr_substitute(chain->log_transition, time, t)));
  steps_set(&advance, cell(filtered, chain, t, v),
            simplify(expr_add(cell(own, chain, t, v),
                              expr_reduce(OP_LOG_SUM_EXP, chain->previous, path))));
  steps_within(&each_value, values, LOOP_ANY_ORDER, advance);
  steps_loop(&each_chain, later, LOOP_ASCENDING, each_value);
  steps_within(steps, outer, LOOP_ASCENDING, each_chain);
  return filtered;
}

/* Two values need only the difference of their log weights, in which common terms cancel. */
static void pick(Step **steps, Expr *target, Index *value, Expr *log_weight)
{
  Expr *uniform = expr_draw("bsm_uniform_draw", NULL);
  if (!expr_is(simplify(expr_sub(value->hi, value->lo)), 1)) {
    steps_set(steps, target, expr_pick(value, log_weight, steps_let(steps, "uniform", uniform)));
    return;
  }
  Expr *log_odds = simplify(expr_sub(expr_substitute(log_weight, value, value->hi),
                                     expr_substitute(log_weight, value, value->lo)));
  Expr *chance = expr_call1(FN_INV_LOGIT, steps_let(steps, "log_odds", log_odds));
  steps_set(steps, target, expr_add(value->lo, expr_less(uniform, chance)));
}

/* Backward sampling: each element is drawn given the one after it. */
static void draw_chain(Step **steps, const Finite *chain, Expr *sharpness)
{
  Variable *filtered = finite_filter(steps, chain, sharpness), *variable = chain->elements.variable;
  Index *time = NULL;
  Scope outer = chains_of(chain, &time);
  Index *earlier = index_new(time->name, time->lo, simplify(expr_plus(last_of(time), -1)));
  Expr *t = expr_index(earlier), *next = expr_plus(t, 1);

  Step *last = NULL, *back = NULL, *each_chain = NULL;
  pick(&last, cell(variable, chain, time->hi, NULL), chain->value,
       cell(filtered, chain, time->hi, expr_index(chain->value)));
  steps_if(&each_chain, simplify(expr_less_equal(time->lo, time->hi)), last, NULL);
  Expr *onward = expr_substitute(expr_substitute(chain->log_transition, time, next), chain->value,
                                 cell(variable, chain, next, NULL));
  pick(&back, cell(variable, chain, t, NULL), chain->previous,
       normal_add(cell(filtered, chain, t, expr_index(chain->previous)),
                  sharpened(sharpness, onward)));
  steps_loop(&each_chain, earlier, LOOP_DESCENDING, back);
  steps_within(steps, outer, LOOP_ASCENDING, each_chain);
}

void finite_draw(Step **steps, const Finite *finite, Expr *sharpness)
{
  if (finite->log_transition) {
    draw_chain(steps, finite, sharpness);
    return;
  }
  Step *body = NULL;
  pick(&body, finite->elements.ref, finite->value, sharpened(sharpness, finite->log_weight));
  steps_within(steps, finite->elements.scope, finite->in_turn ? LOOP_ASCENDING : LOOP_ANY_ORDER,
               body);
}
