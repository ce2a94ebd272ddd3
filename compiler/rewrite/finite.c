/* Splits factors on a finite unknown: f(z) is the sum over v of [z = v] f(v). */
#include "rewrite/finite.h"

#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/chain.h"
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
  finite.reason = joint_obstacle(joint, variable);
  if (!finite.reason && !has_short_support(variable, factors))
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

/* Two values need only the difference of their log weights, in which common terms cancel. */
void finite_pick(Step **steps, Expr *target, Index *value, Expr *log_weight)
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

void finite_draw(Step **steps, const Finite *finite, Expr *sharpness)
{
  if (finite->log_transition) {
    chain_draw(steps, finite, sharpness);
    return;
  }
  Step *body = NULL;
  finite_pick(&body, finite->elements.ref, finite->value,
              simplify(expr_mul(sharpness, finite->log_weight)));
  steps_within(steps, finite->elements.scope, finite->in_turn ? LOOP_ASCENDING : LOOP_ANY_ORDER,
               body);
}
