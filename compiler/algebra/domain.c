/* Finds what an expression needs in order to have a value, as written and in its normal form. */
#include "algebra/domain.h"

#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

/* Conditions, each under a key that is the same however the operation behind it is spelled. */
typedef ExprMap Needs;

/* Whether it is NaN whenever an argument is. */
static bool is_strict(const Expr *e)
{
  if (e->op == OP_CALL)
    return e->function != FN_TIMES && e->function != FN_MIN && e->function != FN_MAX &&
           e->function != FN_IS_NAN;
  return e->op == OP_ADD || e->op == OP_MUL || e->op == OP_DIV || e->op == OP_POW;
}

static bool may_be_undefined(Expr *e)
{
  const bool scalar = e->op < OP_ARRAY || (e->op >= OP_ELEMENT && e->op <= OP_MAHALANOBIS);
  return scalar && e->op != OP_NUMBER && !e->random && range_of(e).maybe_nan;
}

/* What must not be negative, if it is a root or a logarithm; or NULL. */
static Expr *radicand_of(Expr *e)
{
  if (expr_is_call(e, FN_LOG1P))
    return normal_add(e->args[0], expr_number(1));
  const double exponent = normal_exponent(e);
  return expr_is_call(e, FN_LOG) || exponent != floor(exponent) ? e->args[0] : NULL;
}

/* A continuous divisor is as good as never 0. */
static bool may_divide_by_zero(Expr *e)
{
  Expr *base = normal_base(e);
  return normal_exponent(e) < 0 && base->whole && base->varies && !range_positive(base);
}

static Expr *is_number(Expr *e)
{
  return expr_not(expr_call1(FN_IS_NAN, e));
}

/* Adds what one node of a normal form needs. */
static bool add_needs(Expr *e, void *context)
{
  Needs **needs = context;
  Expr *zero = expr_number(0), *radicand = radicand_of(e), *base = normal_base(e);
  if (radicand && range_of(radicand).lo < 0)
    hmput(*needs, simplify(expr_less(zero, radicand)), expr_less_equal(zero, radicand));
  else if (may_divide_by_zero(e))
    hmput(*needs, expr_equal(base, zero), expr_not(expr_equal(base, zero)));
  else if (!radicand && e->op != OP_ADD && e->op != OP_MUL && base == e && may_be_undefined(e)) {
    bool inherited = false;
    each (arg, is_strict(e) ? e->args : NULL)
      inherited |= may_be_undefined(*arg);
    if (!inherited)
      hmput(*needs, e, is_number(e));
  }
  return is_strict(e);
}

/* Adds what one node needs, as written. Sums and products need nothing of their own. */
static bool add_written_needs(Expr *e, void *needs)
{
  if (e->op == OP_DIV)
    expr_walk(normal_power(simplify(e->args[1]), -1), add_needs, needs);
  else if (e->op != OP_ADD && e->op != OP_MUL && may_be_undefined(e))
    expr_walk(simplify(e), add_needs, needs);
  if (e->op == OP_POW && e->args[1]->op == OP_NUMBER) /* it may cancel its own argument's power */
    add_needs(expr_pow(simplify(e->args[0]), e->args[1]), needs);
  return is_strict(e);
}

/* `e` is a whole piece of arithmetic, within which the normal form moves things about. */
static Expr *guarded(Expr *e)
{
  if (!is_strict(e) || !may_be_undefined(e))
    return e;
  Needs *written = NULL, *left = NULL;
  expr_walk(e, add_written_needs, (void *)&written);
  expr_walk(simplify(e), add_needs, (void *)&left);
  Expr *defined = expr_number(1);
  for (int k = 0; k < hmlen(written); k++)
    if (hmgeti(left, written[k].key) < 0)
      defined = expr_and(defined, written[k].value);
  return expr_add(e, expr_select(defined, expr_number(0), expr_number(NAN)));
}

static Expr *with_guarded_arguments(Expr *e, void *context)
{
  (void)context;
  /* A draw's formula is a piece of arithmetic only below its random parts. */
  if ((is_strict(e) && !e->random) || !e->args || e->op == OP_REF)
    return e;
  Expr **args = NULL;
  each (arg, e->args) {
    Expr *kept = guarded(*arg);
    arrput(args, kept);
  }
  return expr_remake(e, args);
}

Expr *domain_kept(Expr *e)
{
  return guarded(expr_transform(e, with_guarded_arguments, NULL));
}

/* A matrix that is read whole was drawn positive definite, or checked on loading. */
static bool is_computed_matrix(const Expr *e)
{
  while (e->op == OP_ARRAY)
    e = e->args[0];
  return e->op != OP_REF;
}

/* Whether it can make NaN of arguments that are numbers, other than as a root or a logarithm. */
static bool has_own_domain(Expr *e)
{
  switch (e->op) {
  case OP_NUMBER: return isnan(e->number);
  case OP_REF: return e->variable->role == ROLE_NAMED && e->varies && !e->whole;
  case OP_POW: return e->args[1]->op != OP_NUMBER && range_of(e->args[0]).lo < 0;
  case OP_LOG_DET: return e->varies && is_computed_matrix(e->args[0]);
  case OP_CALL:
    return e->function == FN_ASIN || e->function == FN_ACOS || e->function == FN_INV_PHI ||
           e->function == FN_LOG10;
  case OP_MUL:
    each (factor, e->args)
      if (may_divide_by_zero(*factor))
        return true;
    return false;
  default: return false;
  }
}

typedef struct {
  Expr **facts;
  ExprMap *domains;
} Known;

static bool may_be_negative(const Known *known, Expr *e)
{
  each (fact, known->facts)
    if (((*fact)->op == OP_LESS || (*fact)->op == OP_LESS_EQUAL) &&
        simplify(expr_sub((*fact)->args[1], (*fact)->args[0])) == e)
      return false;
  return range_of(e).lo < 0;
}

static Expr *domain_in(Known *known, Expr *e);

static Expr *find_domain(Known *known, Expr *e)
{
  Expr *always = expr_number(1), *radicand = radicand_of(e);
  if (has_own_domain(e))
    return is_number(e);
  if (e->op == OP_SELECT) {
    Expr *then = domain_in(known, e->args[1]);
    return expr_select(e->args[0], then, domain_in(known, e->args[2]));
  }
  if (e->op >= OP_SUM && e->op <= OP_LOG_SUM_EXP) {
    Expr *body = domain_in(known, e->args[0]);
    return body == always ? always : all_over(scope_with_index(NULL, e->index), body);
  }
  Expr *domain = always;
  each (arg, is_strict(e) || e->op == OP_CALL ? e->args : NULL)
    domain = expr_and(domain, domain_in(known, *arg));
  if (expr_is_call(e, FN_TIMES))
    return expr_or(expr_equal(e->args[0], expr_number(0)), domain);
  if (!is_strict(e))
    return domain == always ? always : is_number(e);
  return radicand && may_be_negative(known, radicand)
             ? expr_and(domain, expr_less_equal(expr_number(0), radicand))
             : domain;
}

static Expr *domain_in(Known *known, Expr *e)
{
  if (hmgeti(known->domains, e) < 0) {
    Expr *domain = find_domain(known, e);
    hmput(known->domains, e, domain);
  }
  return hmget(known->domains, e);
}

Expr *domain_of(Expr *e, Expr **facts)
{
  return simplify(domain_in(&(Known){facts, NULL}, e));
}
