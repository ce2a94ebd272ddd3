/* Standardises an unknown whose prior's scale is itself unknown, which removes the funnel.
 *
 * The prior and a parabola that stands for the data, pull x - precision x^2 / 2, together make a
 * normal; raw is x's z-score under it. With no data that is non-centring, and with much data it is
 * centring, element by element. */
#include "algebra/derivative.h"
#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/transform.h"

static Expr *precision_at(Coordinates *c, Expr *ref)
{
  Expr *precision =
      transform_companion(&c->precision, "precision", "of the data, fitted in warm-up", ref);
  c->precision->lower = expr_number(0);
  return precision;
}

static Expr *pull_at(Coordinates *c, Expr *ref)
{
  return transform_companion(&c->pull, "pull", "of the data, fitted in warm-up", ref);
}

static Expr *deviation_at(Coordinates *c, Expr *ref)
{
  return transform_companion(&c->deviation, "deviation", "from the prior's centre, in its scale",
                             ref);
}

/* The parabola's slope at the prior's location. */
static Expr *slope_at(Coordinates *c, Expr *ref, Expr *location)
{
  return expr_sub(pull_at(c, ref), expr_mul(precision_at(c, ref), location));
}

Parabola standardise_parabola(Coordinates *c, Expr *ref)
{
  return (Parabola){precision_at(c, ref), pull_at(c, ref)};
}

Expr *mean_of_effects(Coordinates *c, Expr *x, Index *plate, Expr *e)
{
  const double least = 1e-100; /* makes the weights equal until a precision is fitted */
  Expr *weight = expr_plus(precision_at(c, x), least);
  Expr *total = expr_call2(FN_MAX, expr_number(least), expr_sum(plate, weight));
  return expr_div(expr_sum(plate, expr_mul(weight, e)), total);
}

/* All deviations move by one offset, which makes their mean that of raw. It multiplies the Jacobian
 * by the mean of 1 / spread. */
void standardise_effects(Transform *t, Expr *location, Expr *scale)
{
  Coordinates *c = t->coordinates;
  Index *plate = t->statement->scope[0].index;
  Expr *x = t->x, *raw = transform_raw(t, x), *deviation = deviation_at(c, x);
  const Fit fit = parabola_fit(standardise_parabola(c, x), location, scale);
  Expr *moved = expr_add(fit.centre, expr_mul(fit.spread, raw));
  Expr *value = expr_add(location, expr_mul(scale, deviation));
  steps_set(
      &t->constrain, deviation,
      simplify(expr_add(moved, mean_of_effects(c, x, plate, simplify(expr_sub(raw, moved))))));
  transform_set(t, &t->constrain, x, value);

  Expr *current = expr_div(expr_sub(x, location), scale);
  Expr *unshifted = expr_div(expr_sub(current, fit.centre), fit.spread);
  Expr *stretch = mean_of_effects(c, x, plate, expr_power(fit.spread, -1));
  Expr *offset = expr_div(mean_of_effects(c, x, plate, expr_sub(unshifted, current)), stretch);
  transform_set_raw(t, &t->unconstrain, x, expr_sub(unshifted, expr_div(offset, fit.spread)));

  t->log_jacobian = expr_add(expr_add(expr_call1(FN_LOG, scale), expr_call1(FN_LOG, fit.spread)),
                             expr_div(expr_call1(FN_LOG, stretch), index_count(plate)));
  hmput(t->identities, x, value);
}

static Expr *scaled(Scaling scaling, Expr *x)
{
  return scaling == OF_VALUE ? x
         : scaling == OF_LOG ? log_of(x)
                             : expr_sub(log_of(x), log_complement_of(x));
}

static Expr *unscaled(Scaling scaling, Expr *y)
{
  return scaling == OF_VALUE ? y : expr_call1(scaling == OF_LOG ? FN_EXP : FN_INV_LOGIT, y);
}

/* The log of the slope of `unscaled`. */
static Expr *log_slope_of(Scaling scaling, Expr *y)
{
  Expr *x = unscaled(scaling, y);
  return scaling == OF_VALUE ? expr_number(0)
         : scaling == OF_LOG ? y
                             : expr_add(log_of(x), log_complement_of(x));
}

void standardise_scalar(Transform *t, Parabola parabola, Expr *location, Expr *scale,
                        Scaling scaling)
{
  Coordinates *c = t->coordinates;
  Expr *x = t->x, *y = scaled(scaling, x), *deviation = deviation_at(c, x);
  const Fit fit = parabola_fit(parabola, location, scale);
  Expr *centre = fit.centre, *spread = fit.spread;
  Expr *current = expr_div(expr_sub(y, location), scale);
  Expr *value = expr_add(location, expr_mul(scale, deviation));

  Expr *held = expr_replace(current, x, expr_make(OP_HELD, EXPRS(x)));
  Expr *moved = expr_add(centre, expr_mul(spread, transform_raw(t, x)));
  steps_set(&t->constrain, deviation, simplify(transform_if_free(t, x, moved, held)));
  transform_set(t, &t->constrain, x, unscaled(scaling, value));
  transform_set_raw(t, &t->unconstrain, x, expr_div(expr_sub(current, centre), spread));

  Expr *log_slope = expr_add(expr_call1(FN_LOG, scale), expr_call1(FN_LOG, spread));
  t->log_jacobian =
      transform_if_free(t, x, expr_add(log_slope, log_slope_of(scaling, value)), expr_number(0));
  hmput(t->identities, y, value);
}

void standardise_bounded(Transform *t, Expr *location, Expr *scale, Expr *lower, Expr *upper)
{
  const Fit fit = parabola_fit(standardise_parabola(t->coordinates, t->x), location, scale);
  const Fit normal = {expr_add(location, expr_mul(scale, fit.centre)), expr_mul(scale, fit.spread)};
  transform_interval(t, lower, upper, &normal);
}

static Expr *at(Expr *whole, Index *row, Index *column)
{
  return expr_make(OP_ELEMENT, column ? EXPRS(whole, expr_index(row), expr_index(column))
                                      : EXPRS(whole, expr_index(row)));
}

static Expr *vector_of(Index *index, Expr *body)
{
  return expr_reduce(OP_ARRAY, index, body);
}

static Index *index_from(const char *name, Expr *lo, Expr *hi)
{
  return index_unique(index_new(name, lo, hi));
}

typedef struct {
  Expr *scale, *length2;
  Transform *transform;
} Distance;

/* The prior's own distance is the length of the deviation. */
static bool note_distance(Expr *e, void *context)
{
  const Distance *distance = context;
  if (e->op == OP_MAHALANOBIS && distance->scale->op == OP_CHOLESKY &&
      e->args[1] == distance->scale->args[0] &&
      expr_mentions(e->args[0], distance->transform->x->variable))
    hmput(distance->transform->identities, e, distance->length2);
  return e->op != OP_MAHALANOBIS;
}

/* x = location + L deviation. With R R' = I + L' diag(precision) L, the deviation is
 * R^-T (raw + R^-1 L' slope). */
void standardise_vector(Transform *t, Expr *location, Expr *scale)
{
  Coordinates *c = t->coordinates;
  Index *a = t->statement->event[0], *b = index_from("b", a->lo, a->hi);
  Index *below = index_from("c", expr_index(a), a->hi),
        *before = index_from("c", a->lo, expr_index(a));
  Expr *x = t->x, *x_below = expr_substitute(x, a, expr_index(below)),
       *deviation = deviation_at(c, x);

  Expr *weighted =
      expr_mul(at(scale, below, a), expr_mul(precision_at(c, x_below), at(scale, below, b)));
  Expr *information = expr_add(expr_equal(expr_index(a), expr_index(b)), expr_sum(below, weighted));
  Expr *root = expr_make(OP_CHOLESKY, EXPRS(vector_of(a, vector_of(b, information))));
  Expr *slope = expr_sum(
      below, expr_mul(at(scale, below, a), slope_at(c, x_below, at(location, below, NULL))));
  Expr *centre = at(expr_make(OP_SOLVE, EXPRS(root, vector_of(a, slope))), a, NULL);
  Expr *moved = expr_make(OP_SOLVE_TRANSPOSED,
                          EXPRS(root, vector_of(a, expr_add(transform_raw(t, x), centre))));

  Scope event = scope_with_index(NULL, a);
  Step *deviate = NULL, *place = NULL, *back = NULL;
  steps_set(&deviate, deviation, simplify(at(moved, a, NULL)));
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, deviate);
  Expr *shift = expr_mul(at(scale, a, before), expr_substitute(deviation, a, expr_index(before)));
  transform_set(t, &place, x, expr_add(at(location, a, NULL), expr_sum(before, shift)));
  steps_within(&t->constrain, event, LOOP_ANY_ORDER, place);

  Expr *current =
      expr_make(OP_SOLVE, EXPRS(scale, vector_of(a, expr_sub(x, at(location, a, NULL)))));
  Expr *turned = expr_sum(below, expr_mul(at(root, below, a), at(current, below, NULL)));
  transform_set_raw(t, &back, x, expr_sub(turned, centre));
  steps_within(&t->unconstrain, event, LOOP_ANY_ORDER, back);

  t->log_jacobian = expr_sum(
      a, expr_sub(expr_call1(FN_LOG, at(scale, a, a)), expr_call1(FN_LOG, at(root, a, a))));
  Distance distance = {scale, expr_sum(a, expr_power(deviation, 2)), t};
  each (factor, t->joint->factors)
    if (factor->statement == t->statement)
      expr_walk(factor->value, note_distance, &distance);
}

static Expr *solved_sum(Expr *e, void *context)
{
  (void)context;
  return e->op == OP_SUM ? sum_over(scope_with_index(NULL, e->index), e->args[0]) : e;
}

/* Adds a factor's first and second derivatives by the current element, through a sum's index. */
static bool add_bound_derivatives(const Elements *elements, const Factor *factor,
                                  Expr **derivatives)
{
  Expr **probes = NULL;
  ExprMap *current = NULL;
  for (int k = 0; k < arrlen(elements->probe); k++) {
    arrput(probes, expr_index(elements->probe[k]));
    hmput(current, probes[k], elements->ref->args[k]);
  }
  Expr *e = factor->value;
  for (int order = 0; order < 2; order++) {
    if (!(e = expr_derivative(e, expr_ref(elements->variable, probes))))
      return false;
    e = expr_transform(simplify(e), solved_sum, NULL);
    derivatives[order] =
        expr_add(derivatives[order], expr_replace_all(sum_over(factor->scope, e), current));
  }
  return true;
}

/* The same for each element that the factor reads, as if they were always different ones. */
static bool add_derivatives(const Elements *elements, const Factor *factor, Expr **derivatives)
{
  Expr **refs = refs_in(factor->value, elements->variable);
  each (ref, refs)
    if (ref_is_bound_in(factor->value, *ref))
      return add_bound_derivatives(elements, factor, derivatives);
  Expr *alone = expr_ref(variable_new("x", STORE_LOCAL, TYPE_REAL, NULL), NULL);
  each (ref, refs) {
    Expr *e = expr_replace(factor->value, *ref, alone);
    for (int order = 0; order < 2; order++) {
      if (!(e = expr_derivative(e, alone)))
        return false;
      Expr *gathered =
          elements_gather(elements, OP_SUM, factor->scope, *ref, expr_replace(e, alone, *ref));
      derivatives[order] = expr_add(derivatives[order], gathered);
    }
  }
  return true;
}

Step *standardise_fit(const Joint *joint, Coordinates *coordinates, Scaling scaling)
{
  const Elements elements = elements_of(joint, coordinates->variable);
  Expr *x = elements.ref, **derivatives = EXPRS(expr_number(0), expr_number(0));
  /* A crowded unknown is simply non-centred. */
  each (factor, variables_have(joint->crowded, x->variable) ? NULL : joint->factors) {
    const Expr *target = factor->statement->target;
    const bool own = target && target->variable == x->variable && factor->cost == 1;
    if (!own && !factor->constraint && expr_mentions(factor->value, x->variable) &&
        !add_derivatives(&elements, factor, derivatives))
      return NULL;
  }
  Expr *slope = derivatives[0], *bend = derivatives[1], *y = scaled(scaling, x);
  if (scaling != OF_VALUE) {
    /* The first derivative of x by y, and the second over the first. */
    Expr *one = expr_number(1), *rate = scaling == OF_LOG ? x : expr_mul(x, expr_sub(one, x));
    Expr *growth = scaling == OF_LOG ? one : expr_sub(one, expr_scaled(2, x));
    slope = expr_mul(slope, rate);
    bend = expr_add(expr_mul(bend, expr_power(rate, 2)), expr_mul(slope, growth));
  }
  Step *body = NULL, *steps = NULL;
  Expr *precision =
      steps_let(&body, "precision", expr_call2(FN_MAX, simplify(expr_neg(bend)), expr_number(0)));
  steps_set(&body, precision_at(coordinates, x), precision);
  steps_set(&body, pull_at(coordinates, x), expr_add(simplify(slope), expr_mul(precision, y)));
  steps_within(&steps, elements.scope, LOOP_ANY_ORDER, body);
  return steps;
}
