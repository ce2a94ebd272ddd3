/* Integrates a Density when the data are loaded, to find its constant. */
#include <math.h>

#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "bsm_plain.h"
#include "kernels/checks.h"

static Variable *workspace(const Statement *statement)
{
  Axis *axes = NULL;
  arrput(axes, ((Axis){expr_number(0), expr_number(BSM_INTEGRAL_SIZE - 1), NULL}));
  return variable_new(format("%s_integral", statement->target->variable->name), STORE_DATA,
                      TYPE_REAL, axes);
}

/* The log density at `point`, or -inf where a condition fails. */
static Expr *integrand(const Statement *statement, const Branch *branch, Expr *point)
{
  Expr *allowed = expr_number(1);
  each (condition, branch->conditions)
    if (!scope_indices(condition->scope) ||
        arrlen(scope_indices(condition->scope)) == arrlen(scope_indices(statement->scope)))
      allowed = expr_and(allowed, condition->holds);
  Expr *density = expr_select(allowed, branch->log_density, expr_number(-INFINITY));
  return simplify(expr_replace(density, statement->target, point));
}

static Step *integration(const Normaliser *normaliser)
{
  const Branch *branch = normaliser->branch;
  Variable *work = workspace(normaliser->statement);
  Expr *first = expr_ref(work, EXPRS(expr_number(0)));
  Expr *address = expr_make(OP_ADDRESS, EXPRS(first));
  Expr *count = expr_ref(variable_new("points", STORE_LOCAL, TYPE_INT, NULL), NULL);
  Index *index = index_new("point", expr_number(0), expr_plus(count, -1));
  Expr *point = expr_ref(work, EXPRS(expr_index(index)));

  Step *steps = NULL, *round = NULL, *body = NULL;
  steps_call(&steps, count, "bsm_integral_begin",
             EXPRS(address, branch->lower, branch->upper,
                   expr_number(normaliser->statement->target->whole)));
  steps_set(&body, point, integrand(normaliser->statement, branch, point));
  steps_loop(&round, index, LOOP_ASCENDING, body);
  steps_call(&round, count, "bsm_integral_next", EXPRS(address));
  steps_while(&steps, expr_less(expr_number(0), count), round);
  steps_set(&steps, normaliser->value, first);
  return steps;
}

/* The constant is found once, so all that it rests on must stay as it was loaded. */
static void refuse_imputed(Checks *checks, Scope scope, const Normaliser *normaliser)
{
  const Frame *frame = checks->frame;
  const Branch *branch = normaliser->branch;
  Expr *point = expr_ref(variable_new("x", STORE_LOCAL, TYPE_REAL, NULL), NULL);
  Expr *density = expr_replace(branch->log_density, normaliser->statement->target, point);
  Expr *parts = expr_make(OP_ADD, EXPRS(density, branch->lower, branch->upper));
  Expr *imputing = frame_imputing(frame, parts), *moves = gaps_among(parts, true);
  if (imputing == parts)
    return;
  Expr *prior_only = expr_ref(frame->prior_only, NULL);
  each (read, expr_variables(expr_replace(imputing, prior_only, expr_number(1))))
    if ((*read)->storage == STORE_STATE)
      moves = expr_or(prior_only, gaps_among(parts, true));
  checks_add(checks, (Condition){scope, expr_not(moves), normaliser->statement->span,
                                 "this density is normalised once, on loading, so it cannot read "
                                 "outcomes that are missing or left out. Write it with its "
                                 "constant, as a `distribution`",
                                 NULL});
}

void normalise_compute(Checks *checks, const Normaliser *normaliser)
{
  const Statement *statement = normaliser->statement;
  Expr *guard = normaliser->branch->guard;
  Scope scope = expr_arity(normaliser->value) ? statement->scope : NULL;
  if (!guard->varies)
    scope = scope_with_condition(scope, guard);
  checks_turn_to(checks, statement);
  refuse_imputed(checks, scope, normaliser);
  Step *steps = integration(normaliser);
  Expr *area = normaliser->value;
  checks_fail_unless(&steps, checks,
                     (Condition){scope, expr_less(expr_call1(FN_ABS, area), expr_number(INFINITY)),
                                 statement->span,
                                 "this density cannot be normalised: its integral comes to {}. "
                                 "Give it a range on which it is proper, as in `in [0, 1]`",
                                 EXPRS(expr_call1(FN_EXP, area))},
                     NULL);
  checks_put(checks, scope, steps);
}
