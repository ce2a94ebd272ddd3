/* Finds the intercept that a plate of effects is added to.
 *
 * The data then see only the sum of the intercept and the effects' mean, and say nothing of that
 * mean by itself. Taking the sum as the intercept's coordinate leaves the mean to its prior. */
#include <math.h>

#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/transform.h"

typedef struct {
  const Variable *effects;
  Expr *intercept, *step;
} Exchange;

static Expr *exchanged(Expr *e, void *context)
{
  const Exchange *exchange = context;
  if (e == exchange->intercept)
    return expr_sub(e, exchange->step);
  return e->op == OP_REF && e->variable == exchange->effects ? expr_add(e, exchange->step) : e;
}

static const Variable *defined_by(const Factor *factor)
{
  const Expr *target = factor->statement->target;
  return target && target->variable->role == ROLE_UNKNOWN ? target->variable : NULL;
}

/* Whether only their own priors notice when the effects rise and the intercept falls as much. No
 * other prior may read the intercept, since it is computed last. */
static bool can_exchange(const Joint *written, const Variable *effects, Expr *intercept)
{
  Exchange exchange = {effects, intercept,
                       expr_ref(variable_new("step", STORE_LOCAL, TYPE_REAL, NULL), NULL)};
  each (factor, written->factors) {
    const Variable *owner = defined_by(factor);
    const bool reads_intercept = expr_mentions(factor->value, intercept->variable);
    if (owner && owner != intercept->variable && reads_intercept)
      return false;
    if (owner == intercept->variable || owner == effects ||
        !(reads_intercept || expr_mentions(factor->value, effects)))
      continue;
    if (expr_mentions(simplify(expr_transform(factor->value, exchanged, &exchange)),
                      exchange.step->variable))
      return false;
  }
  return true;
}

static bool is_plain_real(const Joint *joint, Variable *variable)
{
  if (variable->type != TYPE_REAL || !variables_have(joint->unknowns, variable) ||
      variables_have(joint->hidden, variable) || is_series(joint, variable))
    return false;
  each (statement, joint_priors(joint, variable)) {
    const Branch *branch = (*statement)->branches;
    if ((*statement)->form != FORM_SCALAR || arrlen(branch) != 1 ||
        (branch->scale && branch->scale->varies) ||
        (branch->lower && !expr_is(branch->lower, -INFINITY)) ||
        (branch->upper && !expr_is(branch->upper, INFINITY)))
      return false;
  }
  return true;
}

static bool is_fixed_element(const Expr *ref)
{
  each (index, ref->args)
    if ((*index)->op != OP_NUMBER)
      return false;
  return true;
}

Expr *intercept_of(const Joint *joint, const Joint *written, const Variable *effects)
{
  each (factor, written->factors) {
    if (defined_by(factor) || !expr_mentions(factor->value, effects))
      continue;
    each (variable, expr_variables(factor->value))
      each (ref, is_plain_real(joint, *variable) ? refs_in(factor->value, *variable) : NULL)
        if (is_fixed_element(*ref) && can_exchange(written, effects, *ref))
          return *ref;
    return NULL;
  }
  return NULL;
}
