/* Draws from a conditional of a known family. */
#include <assert.h>
#include <math.h>

#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "plan/update.h"

static const struct {
  const char *name;
  const char *parameters[3];
  const char *draw;
} FAMILIES[] = {
    [FAMILY_NORMAL] = {"Normal", {"mean", "precision"}, "bsm_normal_draw"},
    [FAMILY_GAMMA] = {"Gamma", {"shape", "rate"}, "bsm_gamma_draw"},
    [FAMILY_INVERSE_GAMMA] = {"InverseGamma", {"shape", "scale"}, "bsm_gamma_draw"},
    [FAMILY_GIG] = {"GeneralisedInverseGaussian", {"order", "rate", "scale"}, "bsm_gig_draw"},
    [FAMILY_BETA] = {"Beta", {"a", "b"}, "bsm_beta_draw"},
    [FAMILY_DIRICHLET] = {"Dirichlet", {"alpha"}, "bsm_dirichlet_draw"},
    [FAMILY_WISHART] = {"Wishart", {"df", "rate"}, "bsm_wishart_draw"},
    [FAMILY_INVERSE_WISHART] = {"InverseWishart", {"df", "scale"}, "bsm_inverse_wishart_draw"},
};

const char *family_name(Family family)
{
  return FAMILIES[family].name;
}

const char *family_parameter(Family family, int which)
{
  return FAMILIES[family].parameters[which];
}

Expr *conjugate_lower(const Conditional *c)
{
  return c->lower ? c->lower : expr_number(c->family == FAMILY_NORMAL ? -INFINITY : 0);
}

Expr *conjugate_upper(const Conditional *c)
{
  return c->upper ? c->upper
                  : expr_number(
                        c->family == FAMILY_BETA || c->family == FAMILY_DIRICHLET ? 1 : INFINITY);
}

/* What is left of a cut Normal with no precision: an exponential, measured from a bound. */
static Expr *sloping_draw(const Conditional *c)
{
  Expr *width = expr_sub(conjugate_upper(c), conjugate_lower(c));
  Expr *rate = simplify(c->lower ? expr_neg(c->pull) : c->pull);
  Expr *along =
      expr_draw("bsm_gamma_draw_between", EXPRS(expr_number(1), rate, expr_number(0), width));
  return c->lower ? expr_add(c->lower, along) : expr_sub(c->upper, along);
}

static Expr *scalar_draw(Step **steps, const Conditional *c)
{
  Expr **args = NULL;
  for (int k = 0; k < arrlen(c->parameters); k++) {
    Expr *parameter = steps_let(steps, family_parameter(c->family, k), c->parameters[k]);
    arrput(args, parameter);
  }
  assert(args);
  const bool cut = c->lower || c->upper;
  const bool may_slope = c->family == FAMILY_NORMAL && !range_positive(c->parameters[1]);
  Expr *slopes = may_slope ? expr_equal(args[1], expr_number(0)) : NULL;
  if (c->family == FAMILY_NORMAL) {
    args[1] = expr_power(args[1], -0.5);
    if (!cut)
      return expr_add(args[0], expr_mul(args[1], expr_draw("bsm_standard_normal_draw", NULL)));
  }
  /* An inverse gamma is the reciprocal of a gamma. */
  const double power = c->family == FAMILY_INVERSE_GAMMA ? -c->power : c->power;
  if (cut) {
    arrput(args, expr_power(power > 0 ? conjugate_lower(c) : conjugate_upper(c), power));
    arrput(args, expr_power(power > 0 ? conjugate_upper(c) : conjugate_lower(c), power));
  }
  const char *symbol = format("%s%s", FAMILIES[c->family].draw, cut ? "_between" : "");
  Expr *draw = expr_power(expr_draw(symbol, args), 1 / power);
  return slopes ? expr_select(slopes, sloping_draw(c), draw) : draw;
}

static Expr *is_refused(const Conditional *c)
{
  Expr *allowed = expr_number(1);
  each (factor, c->constraints) {
    /* After one scalar's draw, only the rows that read it can have changed. */
    Expr **refs = refs_in(factor->value, c->elements.variable);
    const bool local = c->family < FAMILY_DIRICHLET && arrlen(refs) == 1 &&
                       !ref_is_bound_in(factor->value, refs[0]);
    Expr *failures = local ? elements_gather(&c->elements, OP_SUM, factor->scope, refs[0],
                                             expr_not(factor->value))
                           : NULL;
    allowed =
        expr_and(allowed, local ? expr_not(failures) : all_over(factor->scope, factor->value));
  }
  return expr_not(allowed);
}

/* Refusing a draw that breaks a constraint is a Metropolis-Hastings step with this proposal. */
static void draw_scalars(Step **steps, const Conditional *c)
{
  Step *body = NULL, *undo = NULL;
  Expr *x = c->elements.ref;
  if (c->constraints)
    steps_set(&undo, x, steps_let(&body, "before", x));
  steps_set(&body, x, scalar_draw(&body, c));
  steps_if(&body, is_refused(c), undo, NULL);
  steps_within(steps, c->elements.scope, c->constraints ? LOOP_ASCENDING : LOOP_ANY_ORDER, body);
}

static void copy_elements(Step **steps, const Elements *elements, Expr *target, Expr *value)
{
  Step *body = NULL;
  steps_set(&body, target, value);
  steps_within(steps, elements->scope, LOOP_ANY_ORDER, body);
}

/* One call for each vector or matrix, which takes up the last axis or two. */
static void draw_arrays(Step **steps, const Conditional *c, const Program *program)
{
  Expr *x = c->elements.ref;
  const int last = (int)arrlen(c->parameters) - 1, event_rank = last + 1;
  Expr *parameter =
      expr_ref(companion_of(x->variable, family_parameter(c->family, last), NULL), x->args);
  copy_elements(steps, &c->elements, parameter, c->parameters[last]);

  ExprMap *first = NULL;
  for (int k = expr_arity(x) - event_rank; k < expr_arity(x); k++)
    hmput(first, x->args[k], expr_number(1));
  Scope rows = NULL;
  each (level, c->elements.scope) {
    if (level->condition)
      rows = scope_with_condition(rows, expr_replace_all(level->condition, first));
    else if (hmgeti(first, expr_index(level->index)) < 0)
      rows = scope_with_index(rows, level->index);
  }
  Expr **args =
      EXPRS(expr_ref(program->rng, NULL), expr_make(OP_ADDRESS, EXPRS(expr_replace_all(x, first))),
            arrlast(x->variable->axes).hi);
  if (last > 0)
    arrput(args, c->parameters[0]);
  arrput(args, expr_make(OP_ADDRESS, EXPRS(expr_replace_all(parameter, first))));
  Step *body = NULL;
  steps_call(&body, NULL, FAMILIES[c->family].draw, args);
  steps_within(steps, rows, LOOP_ASCENDING, body);
}

void conjugate_draw(Step **steps, const Conditional *c, const Program *program)
{
  if (c->family < FAMILY_DIRICHLET) {
    draw_scalars(steps, c);
    return;
  }
  Expr *x = c->elements.ref;
  Step *undo = NULL;
  if (c->constraints) {
    Expr *before = expr_ref(companion_of(x->variable, "before", "to go back to"), x->args);
    copy_elements(steps, &c->elements, before, x);
    copy_elements(&undo, &c->elements, x, before);
  }
  draw_arrays(steps, c, program);
  steps_if(steps, is_refused(c), undo, NULL);
}

/* With no data, a sloping prior such as the exponential leaves a density that is no normal's. */
static bool may_be_a_slope(const Conditional *c)
{
  const Variable *variable = c->elements.variable;
  if (c->family != FAMILY_NORMAL || !(c->lower || c->upper) || range_positive(c->parameters[1]))
    return false;
  each (statement, variable->declaration ? variable->declaration->statements : NULL)
    each (branch, (*statement)->branches)
      if (expr_mentions(branch->log_density, variable))
        return true;
  return false;
}

/* For a Dirichlet, the sum of the other elements' alphas. */
static Expr *second_parameter(const Conditional *c)
{
  if (c->family != FAMILY_DIRICHLET)
    return c->family == FAMILY_NORMAL ? expr_power(c->parameters[1], -0.5) : c->parameters[1];
  Index *own = arrlast(c->elements.ref->args)->index, *any = index_unique(own);
  Expr *total = expr_sum(any, expr_substitute(c->parameters[0], own, expr_index(any)));
  return expr_sub(total, c->parameters[0]);
}

bool conjugate_parameters(Step **steps, const Conditional *c, Variable *out)
{
  if (c->family == FAMILY_GIG || c->family > FAMILY_DIRICHLET || c->power != 1 || may_be_a_slope(c))
    return false;
  Expr **numbers =
      EXPRS(c->parameters[0], second_parameter(c), conjugate_lower(c), conjugate_upper(c));
  Step *body = NULL;
  for (int k = 0; k < arrlen(numbers); k++) {
    Expr **at = expr_list(c->elements.ref->args, arrlenu(c->elements.ref->args));
    arrput(at, expr_number(k));
    steps_set(&body, expr_ref(out, at), numbers[k]);
  }
  steps_within(steps, c->elements.scope, LOOP_ANY_ORDER, body);
  return true;
}
