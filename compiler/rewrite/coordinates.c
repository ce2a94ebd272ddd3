/* Chooses a map for each statement of a continuous unknown, and rewrites the density to suit. */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "rewrite/limits.h"
#include "rewrite/transform.h"

typedef struct {
  const Statement *statement;
  Step *constrain, *unconstrain;
} Written;

/* Series and intercepts, which no other prior reads, wait until all that they read is known. */
typedef enum { TURN_ORDINARY, TURN_SERIES, TURN_INTERCEPT } Turn;

/* A plate of effects, and the intercept whose coordinate takes in their mean. */
typedef struct {
  const Statement *effects;
  Expr *intercept, *mean;
} Pairing;

typedef struct {
  const Joint *joint;
  Unconstrained result;
  Written *written;
  Pairing *pairings;
  Variable **series; /* those standardised by a filter */
  Filter *filters;
  Variable **ordered; /* each element is bounded by an earlier one */
  Turn turn;
  bool logs_settled; /* the transforms are written, so no more logarithms can be stored */
  bool backward;
  bool skips_recurrences;
} Mapping;

static Mapped *mapped_of(const Mapping *m, const Variable *variable)
{
  each (mapped, m->result.mapped)
    if (mapped->coordinates->variable == variable)
      return mapped;
  return NULL;
}

static Coordinates *coordinates_of(Coordinates ***made, Variable *variable)
{
  each (known, *made)
    if ((*known)->variable == variable)
      return *known;
  Coordinates *c = NEW(Coordinates, .variable = variable);
  c->raw = companion_of(variable, "raw", "on the whole real line");
  variable_assume_finite(c->raw);
  c->gradient = companion_of(variable, "raw_gradient", NULL);
  c->points = companion_of(variable, "points", "raw, for each lane");
  arrput(*made, c);
  return c;
}

/* Reads log(x) and log(1 - x) from arrays of their own. Imputed data do without, since they may
 * have elements that no statement, and so no transform, sets. */
static Expr *read_stored_log(Expr *e, void *context)
{
  const bool complement = expr_is_call(e, FN_LOG1P);
  if (!complement && !expr_is_call(e, FN_LOG))
    return e;
  Expr *x = complement ? normal_scaled(-1, e->args[0]) : e->args[0];
  const Mapped *mapped = x->op == OP_REF ? mapped_of(context, x->variable) : NULL;
  const Expr *bound = !mapped ? NULL : complement ? x->variable->upper : x->variable->lower;
  if (!bound || !expr_is(bound, complement) || x->variable->role != ROLE_UNKNOWN)
    return e;
  Coordinates *c = mapped->coordinates;
  if (((const Mapping *)context)->logs_settled && !(complement ? c->log_complement : c->log_value))
    return e;
  return complement ? transform_companion(&c->log_complement, "log_complement", "log(1 - x)", x)
                    : transform_companion(&c->log_value, "log", NULL, x);
}

static Expr *with_stored_logs(Expr *e, void *mapping)
{
  return expr_transform(e, read_stored_log, mapping);
}

/* What holds whichever branch is taken: the variable's bound, and any censoring. */
static Expr *common_end(const Transform *t, bool upper)
{
  Expr *none = expr_number(upper ? INFINITY : -INFINITY), *cut = t->statement->censoring[upper];
  Expr *outer = upper ? t->x->variable->upper : t->x->variable->lower;
  if (!cut || cut->varies)
    return outer ? outer : none;
  cut = expr_select(expr_ref(t->joint->frame->use_factors, NULL), cut, none);
  return joint_reading(t->joint, outer ? expr_call2(upper ? FN_MIN : FN_MAX, outer, cut) : cut);
}

static Expr *support_end(const Transform *t, bool upper)
{
  Expr *none = expr_number(upper ? INFINITY : -INFINITY), *end = NULL;
  each (branch, t->statement->branches) {
    Expr *own = joint_support_end(t->joint, branch, upper);
    end = end ? expr_select(branch->guard, own ? own : none, end) : own ? own : none;
  }
  end = joint_reading(t->joint, end);
  return joint_provides(t->joint, end) ? end : common_end(t, upper);
}

static Expr *tighter(Function function, Expr *end, Expr *required)
{
  if (!required || required->varies)
    return end;
  return expr_is_infinite(end) ? required : simplify(expr_call2(function, end, required));
}

/* A `require` that bounds an element by data is a wall, which a transform removes. */
static void find_interval(const Transform *t, Expr **lower, Expr **upper)
{
  *lower = support_end(t, false);
  *upper = support_end(t, true);
  Factor *required = NULL;
  each (factor, t->joint->factors)
    if (factor->statement->kind == STATEMENT_REQUIRE &&
        expr_mentions(factor->value, t->x->variable))
      arrput(required, *factor);
  if (!required)
    return;
  const Elements elements = elements_of(t->joint, t->x->variable);
  Expr *least, *most;
  limits_of(&elements, required, &least, &most);
  *lower = tighter(FN_MAX, *lower, least ? simplify(elements_at(&elements, least, t->x)) : NULL);
  *upper = tighter(FN_MIN, *upper, most ? simplify(elements_at(&elements, most, t->x)) : NULL);
}

static void pair_with_intercept(Mapping *m, const Joint *written, Coordinates *c)
{
  const Variable *variable = c->variable;
  Statement **statements = joint_priors(m->joint, variable);
  const Statement *plate = statements[0];
  const Branch *branch = plate->branches;
  if (arrlen(statements) != 1 || arrlen(plate->scope) != 1 || !plate->scope[0].index ||
      plate->form != FORM_SCALAR || arrlen(branch) != 1 || !branch->scale ||
      !branch->scale->varies || branch->scale->free || branch->scaling != OF_VALUE)
    return;
  Expr *location = joint_reading(m->joint, branch->location);
  Expr *intercept = joint_provides(m->joint, location) && !expr_mentions(location, variable)
                        ? intercept_of(m->joint, written, variable)
                        : NULL;
  Expr *x = joint_reading(m->joint, plate->target);
  if (intercept && !variables_have(m->joint->hidden, variable))
    arrput(m->pairings,
           ((Pairing){plate, intercept,
                      mean_of_effects(c, x, plate->scope[0].index, expr_sub(x, location))}));
}

static bool has_intercept(const Mapping *m, const Statement *statement)
{
  each (pairing, m->pairings)
    if (pairing->effects == statement)
      return true;
  return false;
}

/* The means that the element `x` takes in; NULL if its variable holds no intercept. */
static Expr *shift_of(const Mapping *m, const Expr *x)
{
  Expr *shift = NULL;
  each (pairing, m->pairings) {
    if (pairing->intercept->variable != x->variable)
      continue;
    Expr *same = refs_coincide(x, pairing->intercept);
    shift =
        expr_add(shift ? shift : expr_number(0), expr_select(same, pairing->mean, expr_number(0)));
  }
  return shift;
}

static bool is_read_by_priors(const Joint *joint, const Variable *variable)
{
  each (unknown, joint->unknowns)
    each (statement, *unknown != variable ? joint_priors(joint, *unknown) : NULL)
      each (use, (*statement)->uses)
        if (use->variable == variable || (use->variable && use->variable->role == ROLE_NAMED &&
                                          use->variable->storage != STORE_DATA))
          return true;
  return false;
}

static bool start_standardising(Mapping *m, Mapped *mapped, Scaling scaling)
{
  if (mapped->standardised)
    return true;
  Step *fit = standardise_fit(m->joint, mapped->coordinates, scaling);
  steps_append(&m->result.fit_parabolas, fit);
  return mapped->standardised = fit != NULL;
}

static void filter_series(Mapping *m, Mapped *mapped)
{
  Variable *variable = mapped->coordinates->variable;
  if (!is_series(m->joint, variable) || is_read_by_priors(m->joint, variable) ||
      !start_standardising(m, mapped, OF_VALUE))
    return;
  const Elements elements = elements_of(m->joint, variable);
  arrput(m->series, variable);
  arrput(m->filters, series_filter(m->joint, &elements,
                                   standardise_parabola(mapped->coordinates, elements.ref)));
}

static const Filter *filter_of(const Mapping *m, const Variable *variable)
{
  for (int k = 0; k < arrlen(m->series); k++)
    if (m->series[k] == variable)
      return &m->filters[k];
  return NULL;
}

/* The location or the scale of whichever branch is taken; NULL unless all have one of a kind. */
static Expr *standard_part(const Transform *t, bool scale)
{
  const Branch *first = t->statement->branches;
  Expr *part = NULL;
  each (branch, t->statement->branches) {
    if (!branch->scale || branch->scaling != first->scaling ||
        (part && t->statement->form != FORM_SCALAR))
      return NULL;
    Expr *own = scale ? branch->scale : branch->location;
    part = part ? expr_select(branch->guard, own, part) : own;
  }
  return joint_reading(t->joint, part);
}

static bool try_standardising(Mapping *m, Transform *t, Expr *lower, Expr *upper)
{
  const Branch *branch = t->statement->branches;
  const bool vector = t->statement->form == FORM_VECTOR;
  const bool bounded = !expr_is(lower, branch->scaling == OF_VALUE ? -INFINITY : 0) ||
                       !expr_is(upper, branch->scaling == OF_LOGIT ? 1 : INFINITY);
  Expr *location = standard_part(t, false), *scale = standard_part(t, true);
  if (!scale || t->x->variable->role != ROLE_UNKNOWN || (vector && t->joint->masked) ||
      (bounded && (vector || branch->scaling != OF_VALUE)))
    return false;
  /* In a series of shares, it would make each step wait for the last, and gains little. */
  if (branch->scaling == OF_LOGIT && expr_mentions(scale, t->x->variable))
    return false;
  const Filter *filter = filter_of(m, t->x->variable);
  /* From a bound at the location, as of a HalfNormal, the scale only shifts the logarithm. */
  const bool funnel = scale->varies && !(bounded && (location == lower || location == upper));
  if (!(funnel || (filter && !bounded)) || !joint_provides(t->joint, location) ||
      !joint_provides(t->joint, scale) ||
      !start_standardising(m, mapped_of(m, t->x->variable), branch->scaling))
    return false;
  mapped_of(m, t->x->variable)->separate =
      !vector && !bounded && !filter && branch->scaling != OF_LOGIT;
  if (vector)
    standardise_vector(t, location, scale);
  else if (bounded)
    standardise_bounded(t, location, scale, lower, upper);
  else if (has_intercept(m, t->statement))
    standardise_effects(t, location, scale);
  else
    standardise_scalar(
        t, filter ? filter_at(filter, t->x) : standardise_parabola(t->coordinates, t->x), location,
        scale, branch->scaling);
  return true;
}

static bool has_discrete_unknown(const Model *model)
{
  each (variable, model->variables)
    if ((*variable)->role == ROLE_UNKNOWN && (*variable)->type != TYPE_REAL)
      return true;
  return false;
}

/* Cutpoints crowd against their order, so it goes into the transform. A mixture's components keep
 * their own coordinates, which the search for modes exchanges. */
static Expr *above_earlier_elements(Mapping *m, const Transform *t, Expr *lower)
{
  Variable *variable = t->x->variable;
  if (m->joint->masked || t->statement->event || arrlen(joint_priors(m->joint, variable)) != 1 ||
      variables_have(m->joint->hidden, variable) || is_series(m->joint, variable) ||
      has_discrete_unknown(m->joint->frame->model))
    return lower;
  const Elements elements = elements_of(m->joint, variable);
  Expr *earlier = elements.ref == t->x ? limit_by_order(&elements, m->joint->factors) : NULL;
  if (!earlier)
    return lower;
  arrput(m->ordered, variable);
  return expr_is(lower, -INFINITY) ? earlier : expr_call2(FN_MAX, lower, earlier);
}

/* Makes the loops that set an ordered variable run in order. True if the steps set one. */
static bool keep_order(const Mapping *m, Step *steps)
{
  bool sets = false;
  each (step, steps) {
    const bool inside = keep_order(m, step->body);
    if (inside && step->kind == STEP_LOOP)
      step->order = LOOP_ASCENDING;
    sets = sets || inside ||
           (step->kind == STEP_SET && variables_have(m->ordered, step->target->variable));
  }
  return sets;
}

static void choose_transform(Mapping *m, Transform *t)
{
  if (t->statement->form == FORM_SIMPLEX) {
    transform_simplex(t);
  } else if (t->statement->form == FORM_COVARIANCE || t->statement->form == FORM_CORRELATION) {
    transform_matrix(t);
  } else {
    Expr *lower, *upper;
    find_interval(t, &lower, &upper);
    lower = above_earlier_elements(m, t, lower);
    Expr *shift = expr_is(lower, -INFINITY) && expr_is(upper, INFINITY) ? shift_of(m, t->x) : NULL;
    if (shift)
      transform_shifted(t, shift);
    else if (!try_standardising(m, t, lower, upper))
      transform_interval(t, lower, upper, NULL);
  }
}

static bool same_scope(Scope a, Scope b)
{
  if (arrlen(a) != arrlen(b))
    return false;
  for (int k = 0; k < arrlen(a); k++)
    if (a[k].index != b[k].index || a[k].condition != b[k].condition)
      return false;
  return true;
}

static void map_statement(Mapping *m, const Statement *statement, Coordinates *coordinates,
                          Variable *use_jacobian)
{
  Transform t = {m->joint, statement, coordinates, .x = joint_reading(m->joint, statement->target)};
  choose_transform(m, &t);
  arrput(m->written, ((Written){statement, t.constrain, t.unconstrain}));

  Scope scope = joint_scope(m->joint, statement->scope);
  Expr *log_jacobian = t.log_jacobian;
  if (m->joint->masked)
    log_jacobian = expr_mul(expr_ref(use_jacobian, NULL), log_jacobian);
  /* In one sum with the prior, much of the Jacobian cancels. */
  each (factor, m->result.joint.factors)
    if (factor->statement == statement && !factor->constraint && same_scope(factor->scope, scope)) {
      factor->value =
          simplify(expr_add(expr_replace_all(factor->value, t.identities), log_jacobian));
      log_jacobian = expr_number(0);
    }
  factors_add(&m->result.joint.factors, (Factor){scope, log_jacobian, .statement = statement});
}

static Turn turn_of(const Mapping *m, const Expr *target)
{
  return shift_of(m, target)              ? TURN_INTERCEPT
         : filter_of(m, target->variable) ? TURN_SERIES
                                          : TURN_ORDINARY;
}

static void write_statement(Step **steps, const Statement *statement, void *context)
{
  const Mapping *m = context;
  if (!statement->target || turn_of(m, statement->target) != m->turn)
    return;
  if (!m->skips_recurrences)
    joint_refresh_statement(steps, statement, (void *)m->joint);
  each (written, m->written)
    if (written->statement == statement)
      steps_append(steps, m->backward ? written->unconstrain : written->constrain);
}

/* In the order of the schedule, since a bound or a scale may be another unknown. */
static Step *in_order(Mapping *m, bool backward)
{
  Step *steps = NULL;
  m->backward = backward;
  for (m->turn = TURN_ORDINARY; m->turn <= TURN_INTERCEPT; m->turn++) {
    each (filter, m->turn == TURN_SERIES ? m->filters : NULL)
      steps_append(&steps, filter->steps);
    each (group, m->joint->frame->model->schedule)
      frame_run_group(&steps, m->joint->frame, group, write_statement, m);
  }
  keep_order(m, steps);
  return steps;
}

static bool sets_log(const Mapping *m, const Step *step)
{
  each (mapped, step->kind == STEP_SET ? m->result.mapped : NULL)
    if (step->target->variable == mapped->coordinates->log_value ||
        step->target->variable == mapped->coordinates->log_complement)
      return true;
  return false;
}

static Step *without_logs(const Mapping *m, const Step *steps)
{
  Step *kept = NULL;
  each (old, steps) {
    Step step = *old;
    step.body = without_logs(m, old->body);
    step.otherwise = without_logs(m, old->otherwise);
    if (!sets_log(m, old))
      arrput(kept, step);
  }
  return kept;
}

static Expr *note_recurrence(Expr *e, void *context)
{
  Mapping *m = context;
  m->skips_recurrences &= !variables_read_by(m->joint->stored, e);
  return e;
}

Unconstrained joint_unconstrained(const Joint *joint, Coordinates ***made, Variable *use_jacobian)
{
  Mapping m = {joint, .result = {.joint = *joint}};
  each (unknown, joint->unknowns)
    if ((*unknown)->type == TYPE_REAL)
      arrput(m.result.mapped, ((Mapped){.coordinates = coordinates_of(made, *unknown)}));

  if (!joint->masked) {
    const Joint written = joint_of_model(joint->frame, false);
    each (mapped, m.result.mapped) {
      pair_with_intercept(&m, &written, mapped->coordinates);
      filter_series(&m, mapped);
    }
  }

  /* This first pass finds which logarithms are needed, so that the transforms set them. */
  m.result.joint.factors = NULL;
  each (factor, joint->factors) {
    with_stored_logs(factor->value, &m);
    arrput(m.result.joint.factors, *factor);
  }
  m.result.joint.recurrences = steps_map(joint->recurrences, with_stored_logs, &m);
  each (mapped, m.result.mapped)
    each (statement, joint_priors(joint, mapped->coordinates->variable))
      map_statement(&m, *statement, mapped->coordinates, use_jacobian);
  m.logs_settled = true;
  each (factor, m.result.joint.factors)
    factor->value = with_stored_logs(factor->value, &m);

  Step *forward = in_order(&m, false);
  m.result.prepare = steps_map(forward, with_stored_logs, &m);
  /* `constrain` runs for every kept draw, so it leaves out recurrences that no transform reads. */
  m.skips_recurrences = true;
  each (written, m.written)
    steps_map(written->constrain, note_recurrence, &m);
  each (filter, m.filters)
    steps_map(filter->steps, note_recurrence, &m);
  if (m.skips_recurrences)
    joint_refresh(joint, &m.result.refresh);
  m.result.constrain = without_logs(&m, in_order(&m, false));
  m.skips_recurrences = false;
  m.result.unconstrain = in_order(&m, true);
  return m.result;
}
