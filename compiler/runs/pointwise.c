/* If F(z) is all that the rest of the model says of an unknown z, an observation's likelihood
 * without z is the sum over z of exp(F(z) + L(z)), over the sum of exp(F(z)). */
#include "runs/pointwise.h"

#include <math.h>
#include <string.h>

#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "model/density.h"
#include "rewrite/finite.h"
#include "runs/integral.h"

/* The log likelihood is `with` less `without`. */
typedef struct {
  Opened *run;
  Strips *strips;
  const Statement *statement;
  Joint whole, rest; /* `rest` lacks the statement, and the factors of what has been removed */
  Expr *with, *without;
  Variable **removed;
} Ratio;

static Scope scope_after(Scope scope, ptrdiff_t first)
{
  Level *inner = NULL;
  for (ptrdiff_t k = first; k < arrlen(scope); k++)
    arrput(inner, scope[k]);
  return inner;
}

/* Loading has checked the conditions on data alone. */
static Expr *likelihood_of(const Statement *statement)
{
  Expr *never = expr_number(-INFINITY), *result = NULL;
  each (branch, statement->branches) {
    Expr *allowed = expr_number(1);
    each (condition, branch->conditions) {
      Scope inner = scope_after(condition->scope, arrlen(statement->scope));
      if (condition->holds->varies || scope_varies(inner) || branch->guard->varies)
        allowed = expr_and(allowed, all_over(inner, simplify(condition->holds)));
    }
    Expr *density = expr_select(allowed, simplify(branch->log_density), never);
    result = result ? expr_select(branch->guard, density, result) : density;
  }
  return result;
}

static Expr *is_point(const Statement *statement)
{
  Expr *point = expr_not(density_gaps(statement, expr_make(OP_RECORDED, EXPRS(statement->target))));
  each (branch, statement->branches)
    if (branch->censored)
      point = expr_or(point, branch->guard);
  return point;
}

/* What the statement's other observations say of an element that they share with this one. */
static Expr *from_siblings(const Statement *statement, Expr *ref)
{
  ExprMap *renamed = NULL;
  Scope scope = NULL;
  Expr *same_row = expr_number(1), *same_element = expr_number(1);
  each (level, statement->scope) {
    const Index *old = level->index;
    if (!old) {
      scope = scope_with_condition(scope, expr_replace_all(level->condition, renamed));
      continue;
    }
    Index *index = index_unique(index_new(old->name, expr_replace_all(old->lo, renamed),
                                          expr_replace_all(old->hi, renamed)));
    hmput(renamed, expr_index(level->index), expr_index(index));
    scope = scope_with_index(scope, index);
    same_row = expr_and(same_row, expr_equal(expr_index(index), expr_index(level->index)));
  }
  each (at, ref->args)
    same_element = expr_and(same_element, expr_equal(expr_replace_all(*at, renamed), *at));
  scope = scope_with_condition(scope, simplify(same_element));
  scope = scope_with_condition(
      scope, expr_and(expr_not(same_row), expr_replace_all(is_point(statement), renamed)));
  Expr *sibling = expr_replace_all(likelihood_of(statement), renamed);
  return sum_over(scope, simplify(expr_replace(sibling, expr_replace_all(ref, renamed), ref)));
}

static bool belongs_to_one(const Statement *statement, const Expr *ref)
{
  Index **indices = scope_indices(statement->scope);
  each (index, indices) {
    bool found = false;
    each (at, ref->args)
      found |= *at == expr_index(*index);
    if (!found)
      return false;
  }
  return true;
}

static bool is_held(const Opened *run, const Variable *variable)
{
  const bsm_words fix = run->saved->record.choices.fix;
  for (size_t k = 0; k < fix.count; k++) {
    const bsm_span name = {fix.items[k], fix.items[k] + strcspn(fix.items[k], "[=")};
    if (bsm_span_is(bsm_trim(name), variable->name))
      return true;
  }
  return false;
}

/* The one element of the variable that the likelihood reads, which the data choose; or NULL. */
static Expr *only_element(const Ratio *ratio, const Variable *variable)
{
  Expr *both = expr_draw("both", EXPRS(ratio->with, ratio->without));
  Expr **refs = refs_in(both, variable);
  if (arrlen(refs) != 1 || !refs[0]->free || ref_is_bound_in(both, refs[0]))
    return NULL;
  each (at, refs[0]->args)
    if ((*at)->varies)
      return NULL;
  return refs[0];
}

/* The integrals of a Density are not saved. */
static bool is_bound(const Ratio *ratio, Expr *e)
{
  Variable **variables = expr_variables(e);
  each (variable, variables)
    if (!environment_array(ratio->run->environment, *variable))
      return false;
  return true;
}

static Expr *at_value(Expr *e, const Finite *finite, Index *value)
{
  return expr_substitute(e, finite->value, expr_index(value));
}

static Expr *cell_of(Variable *table, const Finite *chain, Expr *time, Index *value)
{
  Expr **at = expr_list(chain->elements.ref->args, arrlenu(chain->elements.ref->args));
  arrlast(at) = time;
  arrput(at, expr_index(value));
  return expr_ref(table, at);
}

/* For each time and value, the log weight of all the paths that come before it, or after it. NULL
 * if it cannot be computed. */
static Expr *paths_beside(const Ratio *ratio, const Finite *chain, bool after)
{
  const Variable *variable = chain->elements.variable;
  Axis *axes = NULL;
  each (axis, variable->axes)
    arrput(axes, *axis);
  arrput(axes, ((Axis){chain->value->lo, chain->value->hi, NULL}));
  Variable *table = variable_new("paths", STORE_STATE, TYPE_REAL, axes);
  Expr *now = arrlast(chain->elements.ref->args), *next = expr_plus(now, after ? 1 : -1);
  Index *time = now->index, *other = index_unique(chain->value), **descending = NULL;

  ExprMap *moved = NULL;
  hmput(moved, expr_index(chain->previous), expr_index(after ? chain->value : other));
  hmput(moved, expr_index(chain->value), expr_index(after ? other : chain->value));
  hmput(moved, now, after ? next : now);
  Expr *weight = expr_substitute(at_value(chain->log_weight, chain, other), time, next);
  Expr *step = expr_add(expr_add(weight, expr_replace_all(chain->log_transition, moved)),
                        cell_of(table, chain, next, other));
  Expr *value = expr_select(expr_equal(now, after ? time->hi : time->lo), expr_number(0),
                            expr_reduce(OP_LOG_SUM_EXP, other, step));
  if (after)
    arrput(descending, time);
  Expr *cell = cell_of(table, chain, now, chain->value);
  const bool known =
      is_bound(ratio, weight) && !opened_lacking(ratio->run, value) &&
      strips_define(ratio->strips, cell, value,
                    scope_with_index(chain->elements.scope, chain->value), descending);
  return known ? cell : NULL;
}

/* F for a state of a hidden Markov chain, whose other states are summed out too; or NULL. */
static Expr *weight_in_chain(const Ratio *ratio, const Finite *rest)
{
  const Finite whole = finite_of(&ratio->whole, rest->elements.variable);
  if (!whole.log_transition || ratio->removed)
    return NULL;
  Expr *before = paths_beside(ratio, &whole, false);
  Expr *after = before ? paths_beside(ratio, &whole, true) : NULL;
  if (!after)
    return NULL;
  Expr *paths = at_value(expr_add(before, after), &whole, rest->value);
  return expr_add(rest->log_weight, elements_at(&whole.elements, paths, rest->elements.ref));
}

static Expr *summed(Expr *e, Expr *ref, Index *value, Expr *weight)
{
  Expr *term = expr_add(weight, expr_replace(e, ref, expr_index(value)));
  /* Where a value is impossible, the likelihood given it need not be a number. */
  term = expr_select(expr_equal(weight, expr_number(-INFINITY)), weight, term);
  return expr_reduce(OP_LOG_SUM_EXP, value, term);
}

static bool sum_out(Ratio *ratio, Expr *ref, Expr *siblings)
{
  const Finite finite = finite_of(&ratio->rest, ref->variable);
  if (!finite.log_weight || (finite.log_transition && !belongs_to_one(ratio->statement, ref)))
    return false;
  Expr *weight = finite.log_transition ? weight_in_chain(ratio, &finite) : finite.log_weight;
  if (!weight || !is_bound(ratio, weight))
    return false;
  Index *value = index_unique(finite.value);
  weight = elements_at(&finite.elements, at_value(weight, &finite, value), ref);
  weight = expr_add(weight, expr_replace(siblings, ref, expr_index(value)));
  ratio->with = summed(ratio->with, ref, value, weight);
  ratio->without = summed(ratio->without, ref, value, weight);
  return true;
}

static bool has_only_its_prior(const Joint *joint, Variable *variable)
{
  Factor *factors = joint_factors_of(joint, variables_just(variable));
  each (factor, factors) {
    const Statement *statement = factor->statement;
    if (statement->kind != STATEMENT_SAMPLE || statement->target->variable != variable)
      return false;
    each (branch, statement->branches)
      if (!branch->normalised)
        return false;
  }
  return true;
}

static bool integrate_out(Ratio *ratio, Expr *ref, Expr *siblings)
{
  const Elements elements = elements_of(&ratio->rest, ref->variable);
  Expr *weight = local_density(&ratio->rest, &elements);
  if (!weight || !is_bound(ratio, weight))
    return false;
  weight = expr_add(elements_at(&elements, weight, ref), siblings);
  Expr *both = expr_add(weight, ratio->with), *with = integral_closed(&ratio->whole, ref, both);
  Expr *without = NULL;
  if (expr_is(siblings, 0))
    without = has_only_its_prior(&ratio->rest, ref->variable)
                  ? expr_number(0)
                  : integral_closed(&ratio->rest, ref, weight);
  with = with ? with : integral_numerical(ratio->run, ref, both);
  without = without ? without : integral_numerical(ratio->run, ref, weight);
  if (!with || !without)
    return false;
  ratio->with = with;
  ratio->without = without;
  return true;
}

static void note_removed(Ratio *ratio, Variable *variable)
{
  Factor *left = NULL;
  each (factor, ratio->rest.factors)
    if (!expr_mentions(factor->value, variable))
      arrput(left, *factor);
  ratio->rest.factors = left;
  arrput(ratio->removed, variable);
}

/* Draws of a shared discrete element may never take a value that just one observation rules out,
 * so no weights could bring it back. */
static bool should_remove_shared(const Ratio *ratio, const Expr *ref)
{
  bool direct = true;
  each (at, ref->args)
    direct &= (*at)->op == OP_INDEX;
  return !opened_draws(ratio->run, ref->variable) || (direct && ref->variable->type != TYPE_REAL);
}

static bool remove_unknown(Ratio *ratio, Variable *variable, bool shared)
{
  Expr *ref = is_held(ratio->run, variable) ? NULL : only_element(ratio, variable);
  if (!ref || belongs_to_one(ratio->statement, ref) == shared ||
      (shared && !should_remove_shared(ratio, ref)))
    return false;
  Expr *siblings = shared ? from_siblings(ratio->statement, ref) : expr_number(0);
  if (!(variable->type == TYPE_REAL ? integrate_out : sum_out)(ratio, ref, siblings))
    return false;
  note_removed(ratio, variable);
  return true;
}

/* One continuous unknown and any number of discrete ones that are the observation's own; failing
 * those, one that it shares with a few others. Children go before their parents. */
static void remove_unknowns(Ratio *ratio)
{
  Variable **unknowns = ratio->whole.unknowns;
  for (ptrdiff_t k = arrlen(unknowns) - 1; k >= 0 && !ratio->removed; k--)
    if (unknowns[k]->type == TYPE_REAL)
      remove_unknown(ratio, unknowns[k], false);
  for (ptrdiff_t k = arrlen(unknowns) - 1; k >= 0; k--)
    if (unknowns[k]->type != TYPE_REAL)
      remove_unknown(ratio, unknowns[k], false);
  for (ptrdiff_t k = arrlen(unknowns) - 1; k >= 0 && !ratio->removed; k--)
    remove_unknown(ratio, unknowns[k], true);
}

/* The gaps of data are needed only where the statement's own right side reads them. */
static Variable **lacking_for(const Opened *run, const Statement *statement, Expr *value)
{
  Variable **all = opened_lacking(run, value), **direct = points_lacking(run, statement);
  Variable **lacking = NULL;
  each (variable, all)
    if ((*variable)->role == ROLE_UNKNOWN || variables_have(direct, *variable))
      arrput(lacking, *variable);
  return lacking;
}

Pointwise pointwise_of(Opened *run, Strips *strips, Points points)
{
  const Statement *statement = points.statement;
  Expr *plain = likelihood_of(statement);
  Ratio ratio = {run,           strips,
                 statement,     joint_of_model(frame_new(run->model), false),
                 .with = plain, .without = expr_number(0)};
  ratio.rest = ratio.whole;
  ratio.rest.factors = NULL;
  each (factor, ratio.whole.factors)
    if (factor->statement != statement)
      arrput(ratio.rest.factors, *factor);
  if (!points.constants)
    remove_unknowns(&ratio);
  Expr *value = expr_sub(ratio.with, ratio.without);
  if (!lacking_for(run, statement, value))
    return (Pointwise){points, value, ratio.removed, NULL};
  return (Pointwise){points, plain, NULL, lacking_for(run, statement, plain)};
}

typedef struct {
  const double *constants;
  double *values; /* an stb_ds array */
  StripVisitor *visit;
  void *context;
} Normalising;

static void normalise(int64_t point, const double *values, void *context)
{
  const Normalising *normalising = context;
  each (value, normalising->values)
    *value = *values++ - normalising->constants[point];
  normalising->visit(point, normalising->values, normalising->context);
}

void pointwise_each(Strips *strips, int64_t count, const Pointwise *pointwise, StripVisitor *visit,
                    void *context)
{
  const Points *points = &pointwise->points;
  const Places places = {points->indices, points->places, points->count};
  if (!points->constants) {
    strips_each(strips, pointwise->value, places, visit, context);
    return;
  }
  Normalising normalising = {points->constants, NULL, visit, context};
  arrsetlen(normalising.values, (size_t)strip_padded(count));
  strips_each(strips, pointwise->value, places, normalise, &normalising);
}
