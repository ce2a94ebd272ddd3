/* Variable elimination, one unknown at a time. */
#include "rewrite/remove.h"

#include <math.h>

#include "algebra/expand.h"
#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/chain.h"
#include "rewrite/columns.h"

/* Each removal multiplies the work of the factors that it merges. */
enum { HIGHEST_COST = 300, COST_OF_UNKNOWN_RANGE = 10, COST_OF_INTEGRAL = 6, COST_OF_COLUMNS = 3 };
/* Short sums are written out, so a long chain of scalars would multiply the code as well. */
enum { MANY_REMOVALS = 24, COST_AMONG_MANY = 8 };

static double cost_of(const Factor *factors)
{
  double cost = 1;
  each (factor, factors)
    cost = fmax(cost, factor->cost);
  return cost;
}

static Joint without(const Joint *joint, const Variable *variable)
{
  Joint rest = *joint;
  rest.unknowns = NULL;
  rest.factors = NULL;
  arrsetcap(rest.factors, arrlenu(joint->factors) + 8);
  each (unknown, joint->unknowns)
    if (*unknown != variable)
      arrput(rest.unknowns, *unknown);
  each (factor, joint->factors)
    if (!expr_mentions(factor->value, variable))
      arrput(rest.factors, *factor);
  return rest;
}

static Variable **variables_with(Variable **variables, Variable *more)
{
  Variable **all = variables_just(more);
  each (variable, variables)
    if (*variable != more)
      arrput(all, *variable);
  return all;
}

/* Adds steps that compute `table`. Algebra can no longer see the unknowns that `inputs` read. */
static void add_recurrence(Joint *rest, const Step *steps, Variable *table, const Factor *inputs)
{
  Step *all = NULL;
  steps_append(&all, rest->recurrences);
  steps_append(&all, steps);
  rest->recurrences = all;
  rest->stored = variables_with(rest->stored, table);
  each (factor, inputs)
    each (read, expr_variables(factor->value))
      if (variables_have(rest->unknowns, *read))
        rest->hidden = variables_with(rest->hidden, *read);
}

/* A chain becomes a recurrence, which finds the total weight of its paths. */
static Factor sum_of_paths(Joint *rest, const Finite *chain, const Factor *merged)
{
  const ChainTotal total = chain_total(rest, chain);
  add_recurrence(rest, total.steps, total.table, merged);
  return total.factor;
}

bool joint_sum_out_one(Joint *joint, Variable *variable, Removal **removals)
{
  const Finite finite = finite_of(joint, variable);
  if (!finite.log_weight)
    return false;
  const Expr *count = simplify(index_count(finite.value));
  const Factor *factors = joint_factors_of(joint, variables_just(variable));
  const double merged = cost_of(factors);
  const double cost = merged * (count->op == OP_NUMBER ? count->number : COST_OF_UNKNOWN_RANGE);
  if (merged > 1 && cost > (arrlen(*removals) < MANY_REMOVALS ? HIGHEST_COST : COST_AMONG_MANY))
    return false;
  Joint rest = without(joint, variable);
  Factor total =
      finite.log_transition
          ? sum_of_paths(&rest, &finite, factors)
          : (Factor){finite.elements.scope,
                     .value = expr_reduce(OP_LOG_SUM_EXP, finite.value, finite.log_weight)};
  total.statement = joint_priors(joint, variable)[0];
  total.cost = cost;
  factors_add(&rest.factors, total);
  arrput(*removals, ((Removal){variable, .finite = session_copy(&finite, sizeof finite)}));
  *joint = rest;
  return true;
}

/* Children go before their parents, and arrays before scalars, which keeps merged factors small. */
Joint joint_sum_out(const Joint *joint, Removal **removals)
{
  Joint rest = *joint;
  for (int arrays = 1; arrays >= 0; arrays--)
    for (ptrdiff_t k = arrlen(joint->unknowns) - 1; k >= 0; k--) {
      Variable *variable = joint->unknowns[k];
      if (variable->type != TYPE_REAL && (variable_rank(variable) > 0) == arrays)
        joint_sum_out_one(&rest, variable, removals);
    }
  return rest;
}

static Expr *at_mean(Expr *e, void *context)
{
  const Conditional *conditional = context;
  if (e->op != OP_REF || e->variable != conditional->elements.variable)
    return e;
  return elements_at(&conditional->elements, conditional->parameters[0], e);
}

/* What is left of a factor once its statistics of the unknown are taken away. A normal's factors
 * are taken at the conditional mean instead, which keeps their squares whole, and so their digits.
 */
static void add_remainder(Factor **factors, const Factor *factor, const Conditional *conditional)
{
  Factor left = *factor;
  left.cost *= COST_OF_INTEGRAL;
  if (conditional->family == FAMILY_NORMAL) {
    left.value = expr_transform(factor->value, at_mean, (void *)conditional);
    factors_add(factors, left);
    return;
  }
  const Subject subject = subject_of(conditional->elements.variable);
  each (term, expand(factor->value, subject, factor->scope)) {
    /* A product of affine forms whose slopes cancel leaves that of their offsets. */
    Affine forms[2];
    if (quadratic_of(term->part, subject, term->scope, forms))
      term->coefficient = expr_mul(term->coefficient, expr_mul(forms[0].offset, forms[1].offset));
    else if (!expr_is(term->part, 1))
      continue;
    left.scope = term->scope;
    left.value = term_coefficient(term);
    factors_add(factors, left);
  }
}

static Expr *lgamma_of(Expr *x)
{
  return expr_call1(FN_LGAMMA, x);
}

/* The log of the integral of what add_remainder leaves out; NULL if it is not known. */
static Expr *log_normaliser(const Conditional *conditional)
{
  if (conditional->family == FAMILY_NONE || conditional->lower || conditional->upper ||
      conditional->constraints || conditional->power != 1)
    return NULL;
  Expr *a = conditional->parameters[0], *b = arrlast(conditional->parameters);
  switch (conditional->family) {
  case FAMILY_NORMAL:
    return expr_scaled(0.5, expr_sub(expr_number(log(2 * M_PI)), expr_call1(FN_LOG, b)));
  case FAMILY_GAMMA:
  case FAMILY_INVERSE_GAMMA: return expr_sub(lgamma_of(a), expr_mul(a, expr_call1(FN_LOG, b)));
  case FAMILY_BETA:
    return expr_sub(expr_add(lgamma_of(a), lgamma_of(b)), lgamma_of(expr_add(a, b)));
  default: return NULL;
  }
}

/* Appends the integral of the factors, which all read the unknown. False if it is not known. */
static bool add_integral(Factor **rest, const Factor *factors, const Conditional *conditional,
                         const Statement *prior)
{
  const double cost = cost_of(factors) * COST_OF_INTEGRAL;
  Expr *normaliser = log_normaliser(conditional);
  if (!normaliser || cost > HIGHEST_COST)
    return false;
  each (factor, factors)
    if (!factor->constraint) /* no bound is left, so these always hold */
      add_remainder(rest, factor, conditional);
  factors_add(rest, (Factor){conditional->elements.scope, normaliser, false, prior, cost});
  return true;
}

static Conditional *joined_conditional(const Columns *columns, Conditional apart)
{
  apart.elements.variable = columns->variable;
  apart.elements.ref = columns_joined(columns, apart.elements.ref);
  apart.pull = columns_joined(columns, apart.pull);
  apart.parameters = EXPRS(columns_joined(columns, apart.parameters[0]), apart.parameters[1]);
  return session_copy(&apart, sizeof apart);
}

/* From the last column to the first, and then only if all of them go. */
static void integrate_columns(Joint *joint, Variable *variable, Removal **removals)
{
  const Columns columns = columns_of(joint, variable);
  if (!columns.list)
    return;
  Factor *left = columns.factors;
  each (factor, left)
    factor->cost *= COST_OF_COLUMNS;
  Removal *further = NULL;
  for (ptrdiff_t k = arrlen(columns.list) - 1; k >= 0; k--) {
    Factor *own = NULL, *others = NULL;
    each (factor, left) {
      if (expr_mentions(factor->value, columns.list[k].variable))
        arrput(own, *factor);
      else
        arrput(others, *factor);
    }
    const Conditional conditional = conditional_if_normal(columns.list[k], own);
    if (!add_integral(&others, own, &conditional, joint_priors(joint, variable)[0]) ||
        expr_mentions(columns_joined(&columns, conditional.parameters[1]), variable))
      return;
    arrput(further, ((Removal){variable, .conditional = joined_conditional(&columns, conditional),
                               .goes_on = k > 0}));
    left = others;
  }
  *joint = without(joint, variable);
  each (factor, left)
    arrput(joint->factors, *factor);
  each (removal, further)
    arrput(*removals, *removal);
}

bool joint_integrate_out_one(Joint *joint, Variable *variable, Removal **removals)
{
  const Conditional conditional = conditional_of(joint, variable);
  if (conditional.family == FAMILY_NONE)
    return false;
  Joint rest = without(joint, variable);
  if (!add_integral(&rest.factors, joint_factors_of(joint, variables_just(variable)), &conditional,
                    joint_priors(joint, variable)[0]))
    return false;
  arrput(*removals,
         ((Removal){variable, .conditional = session_copy(&conditional, sizeof conditional)}));
  *joint = rest;
  return true;
}

static void integrate_out(Joint *joint, Variable *variable, Removal **removals)
{
  const Factor *factors = joint_factors_of(joint, variables_just(variable));
  if (variable->type == TYPE_REAL && cost_of(factors) * COST_OF_INTEGRAL <= HIGHEST_COST &&
      !joint_integrate_out_one(joint, variable, removals))
    integrate_columns(joint, variable, removals);
}

static void integrate_series(Joint *joint, Variable *variable, Removal **removals)
{
  GaussianSeries *series = gaussian_series_of(joint, variable);
  if (!series)
    return;
  Factor *factors = joint_factors_of(joint, variables_just(variable));
  Joint rest = without(joint, variable);
  add_recurrence(&rest, series->filter, series->mean, factors);
  add_recurrence(&rest, series->means, series->mean, series->normalisers);
  each (factor, factors) {
    factor->value = expr_redirect(factor->value, variable, series->mean);
    if (!factor->constraint)
      arrput(rest.factors, *factor);
  }
  each (factor, series->normalisers)
    arrput(rest.factors, *factor);
  arrput(*removals, ((Removal){variable, .series = series}));
  *joint = rest;
}

/* Scalars are cheaper to sample than to integrate, unless that leaves nothing to sample. */
Joint joint_integrate_out(const Joint *joint, Removal **removals)
{
  Joint rest = *joint;
  for (ptrdiff_t k = arrlen(joint->unknowns) - 1; k >= 0; k--)
    if (variable_rank(joint->unknowns[k]) > 0)
      integrate_out(&rest, joint->unknowns[k], removals);
  each (unknown, rest.unknowns)
    integrate_series(&rest, *unknown, removals);
  Joint bare = rest;
  Removal *further = NULL;
  for (ptrdiff_t k = arrlen(rest.unknowns) - 1; k >= 0; k--) {
    integrate_out(&bare, rest.unknowns[k], &further);
    if (arrlen(bare.unknowns) > k)
      return rest;
  }
  each (removal, further)
    arrput(*removals, *removal);
  return bare;
}
