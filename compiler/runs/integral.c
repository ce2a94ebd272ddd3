/* A closed form where the conditional has a family, and otherwise a rule of fixed length that
 * finds the integrand's mode and width in each draw. */
#include "runs/integral.h"

#include <math.h>

#include "algebra/expand.h"
#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/conditional.h"

enum { SEARCH_STEPS = 5, NODES_EACH_SIDE = 8 };
static const double SPACING = 0.75, LONGEST_STEP = 4;

static Expr *log_of(Expr *x)
{
  return expr_call1(FN_LOG, x);
}

/* The log density of a Gamma at x = shape / rate, or of an inverse Gamma at x = scale / shape. */
static Expr *log_gamma_at(Expr *shape, Expr *x)
{
  Expr *height = expr_sub(expr_mul(shape, expr_plus(log_of(shape), -1)), log_of(x));
  return expr_sub(height, expr_call1(FN_LGAMMA, shape));
}

static Expr *log_beta_at(Expr *a, Expr *b, Expr *x)
{
  Expr *powers = expr_add(expr_mul(expr_plus(a, -1), log_of(x)),
                          expr_mul(expr_plus(b, -1), expr_call1(FN_LOG1P, expr_neg(x))));
  return expr_add(powers, expr_sub(expr_call2(FN_LOG_RISING, a, b), expr_call1(FN_LGAMMA, b)));
}

/* The integral is the integrand over the normalised density, at any one point. */
Expr *integral_closed(const Joint *joint, Expr *ref, Expr *log_density)
{
  const Conditional c = conditional_of(joint, ref->variable);
  if (c.family == FAMILY_NONE || c.lower || c.upper || c.constraints || c.power != 1)
    return NULL;
  Expr *a = elements_at(&c.elements, c.parameters[0], ref);
  Expr *b = elements_at(&c.elements, arrlast(c.parameters), ref);
  Expr *point, *height;
  switch (c.family) {
  case FAMILY_NORMAL:
    point = a;
    height = expr_scaled(0.5, log_of(expr_scaled(1 / (2 * M_PI), b)));
    break;
  case FAMILY_GAMMA:
  case FAMILY_INVERSE_GAMMA:
    point = c.family == FAMILY_GAMMA ? expr_div(a, b) : expr_div(b, a);
    height = log_gamma_at(a, point);
    break;
  case FAMILY_BETA:
    point = expr_div(a, expr_add(a, b));
    height = log_beta_at(a, b, point);
    break;
  default: return NULL;
  }
  return expr_sub(expr_replace(log_density, ref, point), height);
}

/* The integrand as a function of `u`, which runs over the whole line, and where most of it lies. */
typedef struct {
  Expr *u, *log_density;
  Expr *centre, *width;
} Hump;

static Expr *bound(Expr *e)
{
  return e && !expr_is_infinite(e) ? e : NULL;
}

static Hump unbounded(Expr *ref, Expr *log_density, Expr *mean, Expr *sd)
{
  Expr *u = expr_ref(variable_new("u", STORE_STATE, TYPE_REAL, NULL), NULL);
  Expr *lo = bound(ref->variable->lower), *hi = bound(ref->variable->upper);
  Expr *value = u, *log_slope = expr_number(0), *centre = mean;
  if (lo && hi) {
    Expr *span = expr_sub(hi, lo);
    value = expr_add(lo, expr_mul(span, expr_call1(FN_INV_LOGIT, u)));
    log_slope = expr_sub(expr_add(log_of(span), u), expr_scaled(2, expr_call1(FN_SOFTPLUS, u)));
    centre = log_of(expr_div(expr_sub(mean, lo), expr_sub(hi, mean)));
  } else if (lo || hi) {
    value = expr_add(lo ? lo : hi, expr_scaled(lo ? 1 : -1, expr_call1(FN_EXP, u)));
    log_slope = u;
    centre = log_of(expr_call1(FN_ABS, expr_sub(mean, lo ? lo : hi)));
  }
  Expr *width = expr_div(sd, expr_call1(FN_EXP, expr_replace(log_slope, u, centre)));
  return (Hump){u, simplify(expr_add(expr_replace(log_density, ref, value), log_slope)), centre,
                lo || hi ? expr_call2(FN_MIN, width, expr_number(2)) : width};
}

/* Smooth concave functions of affine forms, as in generalised linear models. */
static bool has_one_mode(const Hump *hump)
{
  const Subject subject = subject_of(hump->u->variable);
  Term *terms = expand(hump->log_density, subject, NULL);
  each (term, terms) {
    const Expr *part = term->part;
    const bool simple = normal_exponent(part) == 2 || expr_is_call(part, FN_EXP) ||
                        expr_is_call(part, FN_SOFTPLUS) || expr_is_call(part, FN_LOG_PHI);
    if (!affine_of(simple ? part->args[0] : term->part, subject, term->scope).offset)
      return false;
  }
  return terms != NULL;
}

static Expr *height_at(const Hump *hump, double widths)
{
  return expr_replace(hump->log_density, hump->u,
                      expr_add(hump->centre, expr_scaled(widths, hump->width)));
}

static Expr *clamped(Expr *x, double lo, double hi)
{
  return expr_call2(FN_MIN, expr_number(hi), expr_call2(FN_MAX, expr_number(lo), x));
}

/* Moves to the top of the parabola through three points, and takes its width. */
static void climb(Hump *hump)
{
  Expr *left = height_at(hump, -1), *right = height_at(hump, 1);
  Expr *bend = expr_sub(expr_scaled(2, height_at(hump, 0)), expr_add(left, right));
  bend = expr_call2(FN_MAX, expr_number(1 / (LONGEST_STEP * LONGEST_STEP)), bend);
  Expr *step = expr_div(expr_sub(right, left), expr_scaled(2, bend));
  hump->centre =
      expr_add(hump->centre, expr_mul(hump->width, clamped(step, -LONGEST_STEP, LONGEST_STEP)));
  hump->width = expr_mul(hump->width, expr_power(bend, -0.5));
}

/* The trapezium rule in t, where u is 2 sinh(t / 2) widths from the centre. */
static Expr *log_area(const Hump *hump)
{
  Expr *sum = NULL;
  for (int k = -NODES_EACH_SIDE; k <= NODES_EACH_SIDE; k++) {
    const double half = SPACING * k / 2;
    Expr *term = expr_plus(height_at(hump, 2 * sinh(half)), log(SPACING * cosh(half)));
    sum = sum ? expr_call2(FN_LOG_ADD, sum, term) : term;
  }
  return expr_add(sum, log_of(hump->width));
}

/* The search starts from the posterior mean and sd, which a run has even without the draws. */
Expr *integral_numerical(Opened *run, Expr *ref, Expr *log_density)
{
  const bsm_series *series = opened_series(run, ref->variable);
  if (!series)
    return NULL;
  Variable *mean = variable_new("mean", STORE_DATA, TYPE_REAL, ref->variable->axes);
  Variable *sd = variable_new("sd", STORE_DATA, TYPE_REAL, ref->variable->axes);
  double *means = environment_bind(run->environment, mean, NULL)->values;
  double *sds = environment_bind(run->environment, sd, NULL)->values;
  for (bsm_int k = 0; k < series->width; k++) {
    means[k] = series->summaries[k].mean;
    sds[k] = series->summaries[k].sd;
  }
  Hump hump = unbounded(ref, log_density, expr_ref(mean, ref->args), expr_ref(sd, ref->args));
  if (!has_one_mode(&hump))
    return NULL;
  for (int step = 0; step < SEARCH_STEPS; step++)
    climb(&hump);
  return log_area(&hump);
}
