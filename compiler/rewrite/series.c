/* Passes what the data say back along a series. Working with precisions, and never with their
 * differences, keeps the digits when the steps are tiny. */
#include "rewrite/series.h"

#include <math.h>

#include "algebra/expand.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/conditional.h"

/* One statement of a series. */
typedef struct {
  Scope scope;
  Expr *x, *location, *scale;
} Link;

static Link link_of(const Joint *joint, const Statement *statement)
{
  return (Link){joint_scope(joint, statement->scope), joint_reading(joint, statement->target),
                joint_reading(joint, statement->branches->location),
                joint_reading(joint, statement->branches->scale)};
}

static Expr *information_of(Parabola parabola, Expr *scale)
{
  return expr_plus(expr_mul(parabola.precision, expr_power(scale, 2)), 1);
}

static Expr *slope_at(Parabola parabola, Expr *x)
{
  return expr_sub(parabola.pull, expr_mul(parabola.precision, x));
}

Fit parabola_fit(Parabola parabola, Expr *location, Expr *scale)
{
  Expr *information = information_of(parabola, scale);
  return (Fit){expr_div(expr_mul(scale, slope_at(parabola, location)), information),
               expr_power(information, -0.5)};
}

bool is_series(const Joint *joint, Variable *variable)
{
  if (variable->role != ROLE_UNKNOWN || variables_have(joint->hidden, variable))
    return false;
  bool linked = false;
  each (statement, joint_priors(joint, variable)) {
    const Branch *branch = (*statement)->branches;
    if ((*statement)->form != FORM_SCALAR || arrlen(branch) != 1 || !branch->scale ||
        branch->scaling != OF_VALUE || branch->truncated)
      return false;
    const Link link = link_of(joint, *statement);
    if (expr_mentions(link.scale, variable) || !joint_provides(joint, link.location) ||
        !joint_provides(joint, link.scale))
      return false;
    if (!expr_mentions(link.location, variable))
      continue;
    const Affine form = affine_of(link.location, subject_of(variable), link.scope);
    if (!affine_only_slope(&form) || !ref_precedes(form.slopes->part, link.x))
      return false;
    linked = true;
  }
  return linked;
}

Parabola filter_at(const Filter *filter, const Expr *ref)
{
  return (Parabola){expr_ref(filter->precision, ref->args), expr_ref(filter->pull, ref->args)};
}

Filter series_filter(const Joint *joint, const Elements *elements, Parabola own)
{
  Variable *variable = elements->variable;
  Filter filter = {companion_of(variable, "ahead_precision", "from its data and all that follow"),
                   companion_of(variable, "ahead_pull", "from its data and all that follow"), NULL};
  filter.precision->lower = expr_number(0);
  variable_assume_finite(filter.pull);
  each (statement, joint_priors(joint, variable)) {
    const Link link = link_of(joint, *statement);
    const Affine form = affine_of(link.location, subject_of(variable), link.scope);
    if (!form.slopes)
      continue;
    const Parabola later = filter_at(&filter, link.x);
    Expr *earlier = form.slopes->part, *slope = form.slopes->coefficient;
    Expr *gain = expr_div(slope, information_of(later, link.scale));
    own.precision =
        expr_add(own.precision, elements_gather(elements, OP_SUM, link.scope, earlier,
                                                expr_mul(gain, expr_mul(slope, later.precision))));
    own.pull = expr_add(own.pull, elements_gather(elements, OP_SUM, link.scope, earlier,
                                                  expr_mul(gain, slope_at(later, form.offset))));
  }
  Step *body = NULL;
  const Parabola here = filter_at(&filter, elements->ref);
  steps_set(&body, here.precision, simplify(own.precision));
  steps_set(&body, here.pull, simplify(own.pull));
  steps_within(&filter.steps, elements->scope, LOOP_DESCENDING, body);
  return filter;
}

static Expr *log_normal(Expr *x, Expr *mean, Expr *sd)
{
  Expr *square = expr_power(expr_div(expr_sub(x, mean), sd), 2);
  return expr_plus(expr_sub(expr_scaled(-0.5, square), expr_call1(FN_LOG, sd)),
                   -0.5 * log(2 * M_PI));
}

/* The joint without the variable's own priors; false if one of those is not normal. */
static bool without_normal_priors(Joint *rest, const Joint *joint, const Variable *variable)
{
  *rest = *joint;
  rest->factors = NULL;
  each (statement, joint_priors(joint, variable)) {
    const Link link = link_of(joint, *statement);
    Expr *density = joint_reading(joint, (*statement)->branches->log_density);
    if (expr_mentions(simplify(expr_sub(density, log_normal(link.x, link.location, link.scale))),
                      variable))
      return false;
  }
  each (factor, joint->factors) {
    const Expr *target = factor->statement->target;
    const bool own = target && target->variable == variable && !factor->constraint;
    if (own && factor->cost > 1 && expr_mentions(factor->value, variable))
      return false;
    if (!own)
      arrput(rest->factors, *factor);
  }
  return true;
}

typedef struct {
  const Joint *joint;
  Variable *variable;
  Filter filter;
  Variable *written; /* the variable itself, for a draw, or else its mean */
} Pass;

/* An element's mean and sd, given the one before it. */
static Fit conditional_at(const Pass *pass, const Link *link)
{
  const Fit fit = parabola_fit(filter_at(&pass->filter, link->x), link->location, link->scale);
  return (Fit){simplify(expr_add(link->location, expr_mul(link->scale, fit.centre))),
               simplify(expr_mul(link->scale, fit.spread))};
}

static void write_element(Step **steps, const Statement *statement, void *context)
{
  const Pass *pass = context;
  if (statement->kind != STATEMENT_SAMPLE || statement->target->variable != pass->variable)
    return;
  const Link link = link_of(pass->joint, statement);
  const Fit fit = conditional_at(pass, &link);
  if (pass->written == pass->variable)
    steps_set(
        steps, link.x,
        expr_add(fit.centre, expr_mul(fit.spread, expr_draw("bsm_standard_normal_draw", NULL))));
  else
    steps_set(steps, expr_ref(pass->written, link.x->args),
              expr_redirect(fit.centre, pass->variable, pass->written));
}

static Step *forward_pass(Pass pass, Variable *written)
{
  Step *steps = NULL;
  pass.written = written;
  each (group, pass.joint->frame->model->schedule)
    frame_run_group(&steps, pass.joint->frame, group, write_element, &pass);
  return steps;
}

GaussianSeries *gaussian_series_of(const Joint *joint, Variable *variable)
{
  Joint rest;
  if (!is_series(joint, variable) || !without_normal_priors(&rest, joint, variable))
    return NULL;
  const Conditional data = conditional_of(&rest, variable);
  if (data.family != FAMILY_NORMAL || data.lower || data.upper || data.constraints ||
      range_of(data.parameters[1]).lo < 0)
    return NULL;
  const Pass pass = {
      joint, variable,
      series_filter(joint, &data.elements, (Parabola){data.parameters[1], data.pull}), NULL};
  GaussianSeries *series =
      NEW(GaussianSeries, companion_of(variable, "mean", "given the other unknowns"),
          pass.filter.steps, .log_density = expr_number(0));
  variable_assume_finite(series->mean);
  series->means = forward_pass(pass, series->mean);
  series->draw = forward_pass(pass, variable);
  each (statement, joint_priors(joint, variable)) {
    const Link link = link_of(joint, *statement);
    const Fit fit = conditional_at(&pass, &link);
    factors_add(&series->normalisers,
                (Factor){link.scope, expr_neg(log_normal(link.x, link.x, fit.spread)),
                         .statement = *statement});
    series->log_density = expr_add(
        series->log_density, scope_sum(link.scope, log_normal(link.x, fit.centre, fit.spread)));
  }
  return series;
}
