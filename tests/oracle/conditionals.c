/* The densities of derived conditionals, from their textbook formulas. */
#include <math.h>

#include "bsm_math.h"
#include "checks.h"

static Expr *log_of(Expr *x)
{
  return expr_call1(FN_LOG, x);
}

static Expr *lgamma_of(Expr *x)
{
  return expr_call1(FN_LGAMMA, x);
}

/* log x^(a - 1) */
static Expr *log_power(Expr *x, Expr *a)
{
  return expr_call2(FN_TIMES, expr_plus(a, -1), log_of(x));
}

static Expr *log_gamma(Expr *x, Expr *shape, Expr *rate, bool normalised)
{
  Expr *kernel = expr_sub(log_power(x, shape), expr_mul(rate, x));
  return normalised ? expr_add(kernel, expr_sub(expr_mul(shape, log_of(rate)), lgamma_of(shape)))
                    : kernel;
}

/* Each element takes an equal share of the log determinant. */
static Expr *log_wishart(const Conditional *c)
{
  Expr *x = c->elements.ref, *row = x->args[expr_arity(x) - 2], *column = arrlast(x->args);
  Expr *size = row->index->hi;
  Expr *whole = expr_reduce(OP_ARRAY, row->index, expr_reduce(OP_ARRAY, column->index, x));
  Expr *power = expr_sub(c->parameters[0], expr_plus(size, 1));
  if (c->family == FAMILY_INVERSE_WISHART) {
    power = expr_neg(expr_add(c->parameters[0], expr_plus(size, 1)));
    x = expr_make(OP_ELEMENT, EXPRS(expr_make(OP_INVERSE, EXPRS(whole)), row, column));
  }
  Expr *share = expr_div(expr_make(OP_LOG_DET, EXPRS(whole)), expr_power(size, 2));
  return expr_scaled(0.5, expr_sub(expr_mul(power, share), expr_mul(c->parameters[1], x)));
}

static Expr *log_family(const Conditional *c, Expr *y)
{
  Expr *a = c->parameters[0], *b = c->parameters[arrlen(c->parameters) > 1];
  const bool whole = !c->lower && !c->upper;
  switch (c->family) {
  case FAMILY_NORMAL:
    return expr_scaled(0.5, expr_sub(log_of(expr_scaled(0.5 / M_PI, b)),
                                     expr_mul(b, expr_power(expr_sub(y, a), 2))));
  case FAMILY_GAMMA: return log_gamma(y, a, b, whole);
  case FAMILY_INVERSE_GAMMA:
    return expr_sub(log_gamma(expr_power(y, -1), a, b, whole), expr_scaled(2, log_of(y)));
  case FAMILY_GIG: return expr_sub(log_gamma(y, a, b, false), expr_div(c->parameters[2], y));
  case FAMILY_BETA: {
    Expr *kernel = expr_add(log_power(y, a), log_power(expr_sub(expr_number(1), y), b));
    Expr *constant = expr_sub(lgamma_of(expr_add(a, b)), expr_add(lgamma_of(a), lgamma_of(b)));
    return whole ? expr_add(kernel, constant) : kernel;
  }
  case FAMILY_DIRICHLET: return log_power(y, a);
  default: return log_wishart(c);
  }
}

double log_conditional(Specimen *specimen, const Conditional *c)
{
  Expr *x = c->elements.ref, *density = log_family(c, expr_power(x, c->power));
  if (c->pull)
    density =
        expr_select(expr_equal(c->parameters[1], expr_number(0)), expr_mul(c->pull, x), density);
  if (c->power != 1)
    density = expr_add(density, expr_scaled(c->power - 1, log_of(x)));
  Expr *inside = expr_and(c->lower ? expr_less_equal(c->lower, x) : expr_number(1),
                          c->upper ? expr_less_equal(x, c->upper) : expr_number(1));
  Expr *total = scope_sum(c->elements.scope, expr_select(inside, density, expr_number(-INFINITY)));
  return evaluate(specimen->environment, expr_add(total, factors_density(c->constraints)));
}

/* A walk over the elements in order, with the log weight of the paths to each value so far. */
typedef struct {
  const Finite *finite;
  double *paths;
  double chosen, total, previous;
} Walk;

static void close_chain(Walk *walk)
{
  double sum = walk->paths ? -INFINITY : 0;
  each (path, walk->paths)
    sum = bsm_log_add(sum, *path);
  walk->total += sum;
  walk->paths = NULL;
}

static double transition(Environment *environment, const Finite *finite, double from)
{
  environment_set_index(environment, finite->previous, from);
  return evaluate(environment, finite->log_transition);
}

static void visit_element(Environment *environment, void *context)
{
  Walk *walk = context;
  const Finite *finite = walk->finite;
  const Expr *time = finite->log_transition ? arrlast(finite->elements.ref->args) : NULL;
  if (!time || evaluate(environment, expr_equal((Expr *)time, time->index->lo)) != 0)
    close_chain(walk);
  const double lo = evaluate(environment, finite->value->lo),
               hi = evaluate(environment, finite->value->hi);
  const double current = evaluate(environment, finite->elements.ref);
  double *paths = NULL;
  for (int k = 0; k <= hi - lo; k++) {
    environment_set_index(environment, finite->value, lo + k);
    const double own = evaluate(environment, finite->log_weight);
    double arriving = walk->paths ? -INFINITY : 0;
    for (int from = 0; from < arrlen(walk->paths); from++)
      arriving =
          bsm_log_add(arriving, walk->paths[from] + transition(environment, finite, lo + from));
    arrput(paths, own + arriving);
    if (lo + k == current)
      walk->chosen += own + (walk->paths ? transition(environment, finite, walk->previous) : 0);
  }
  walk->paths = paths;
  walk->previous = current;
}

double log_finite(Specimen *specimen, const Finite *finite)
{
  Walk walk = {.finite = finite};
  evaluate_scope(specimen->environment, finite->elements.scope, NULL, visit_element, &walk);
  close_chain(&walk);
  return walk.chosen - walk.total;
}
