/* Rewrites an unknown's factors as the sum of coefficient * statistic, and names the family from
 * the statistics that occur. */
#include "rewrite/conditional.h"

#include <math.h>

#include "algebra/expand.h"
#include "algebra/normal.h"
#include "algebra/print.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "rewrite/limits.h"

typedef enum {
  STATISTIC_POWER,
  STATISTIC_LOG,
  STATISTIC_LOG_COMPLEMENT, /* log(1 - x) */
  STATISTIC_LOG_DET,        /* counted at a matrix's first element */
  STATISTIC_INVERSE,        /* an element of the inverse matrix */
} StatisticKind;

typedef struct {
  StatisticKind kind;
  double power;
  Expr *coefficient;
} Statistic;

typedef struct {
  const Elements *elements;
  Subject subject;
  Statistic *statistics;
} Collection;

static bool is_element(const Collection *c, const Expr *e)
{
  if (e->op != OP_REF || e->variable != c->elements->variable)
    return false;
  each (index, e->args)
    if (subject_involves(c->subject, *index))
      return false;
  return true;
}

static Statistic *find(const Collection *c, StatisticKind kind, double power)
{
  each (statistic, c->statistics)
    if (statistic->kind == kind && statistic->power == power)
      return statistic;
  return NULL;
}

static Expr *coefficient(const Collection *c, StatisticKind kind, double power)
{
  const Statistic *statistic = find(c, kind, power);
  return statistic ? statistic->coefficient : expr_number(0);
}

static bool add(Collection *c, Statistic like, const Term *term, Expr *ref, Expr *scale)
{
  Expr *body = expr_call2(FN_TIMES, term->mask, expr_mul(term->coefficient, scale));
  Expr *gathered = elements_gather(c->elements, OP_SUM, term->scope, ref, body);
  Statistic *known = find(c, like.kind, like.power);
  like.coefficient = gathered;
  if (known)
    known->coefficient = normal_add(known->coefficient, gathered);
  else if (!expr_is(gathered, 0))
    arrput(c->statistics, like);
  return true;
}

static bool add_quadratic(Collection *c, const Term *term)
{
  Affine forms[2];
  if (!quadratic_of(term->part, c->subject, term->scope, forms))
    return false;
  const Term *first = affine_only_slope(&forms[0]), *second = affine_only_slope(&forms[1]);
  if (!first || !second || first->part != second->part)
    return false;
  Expr *linear = expr_add(expr_mul(first->coefficient, forms[1].offset),
                          expr_mul(second->coefficient, forms[0].offset));
  return add(c, (Statistic){STATISTIC_POWER, 2, NULL}, term, first->part,
             expr_mul(first->coefficient, second->coefficient)) &&
         add(c, (Statistic){STATISTIC_POWER, 1, NULL}, term, first->part, linear);
}

/* The element (row, column) of `matrix`, if that is a whole matrix of the unknown's. */
static Expr *matrix_element(const Collection *c, Expr *matrix, Expr *row, Expr *column)
{
  const Expr *inner = matrix->op == OP_ARRAY ? matrix->args[0] : NULL;
  const Expr *ref = inner && inner->op == OP_ARRAY ? inner->args[0] : NULL;
  if (!ref || !is_element(c, ref) || expr_arity(ref) < 2)
    return NULL;
  const int rank = expr_arity(ref);
  for (int k = 0; k < rank - 2; k++)
    if (expr_has_index(ref->args[k], matrix->index) || expr_has_index(ref->args[k], inner->index))
      return NULL;
  const bool whole = ref->args[rank - 2] == expr_index(matrix->index) &&
                     ref->args[rank - 1] == expr_index(inner->index) &&
                     range_at_most(arrlast(ref->variable->axes).hi, matrix->index->hi);
  return whole ? expr_make(OP_ELEMENT, EXPRS(matrix, row, column)) : NULL;
}

static bool add_term(Collection *c, const Term *term)
{
  Expr *part = term->part, *one = expr_number(1), *ref;
  if (expr_is(part, 1))
    return true;
  if (is_element(c, normal_base(part)))
    return add(c, (Statistic){STATISTIC_POWER, normal_exponent(part), NULL}, term,
               normal_base(part), one);
  if (expr_is_call(part, FN_LOG) && is_element(c, part->args[0]))
    return add(c, (Statistic){.kind = STATISTIC_LOG}, term, part->args[0], one);
  if (expr_is_call(part, FN_LOG1P) && is_element(c, ref = normal_scaled(-1, part->args[0])))
    return add(c, (Statistic){.kind = STATISTIC_LOG_COMPLEMENT}, term, ref, one);
  if (part->op == OP_LOG_DET && (ref = matrix_element(c, part->args[0], one, one)))
    return add(c, (Statistic){.kind = STATISTIC_LOG_DET}, term, ref, one);
  if (part->op == OP_ELEMENT && part->args[0]->op == OP_INVERSE &&
      (ref = matrix_element(c, part->args[0]->args[0], part->args[1], part->args[2])))
    return add(c, (Statistic){.kind = STATISTIC_INVERSE}, term, ref, one);
  return add_quadratic(c, term);
}

/* Collects one factor. Returns what stands in the way, or NULL. */
static const char *collect(Collection *c, const Factor *factor)
{
  const int line = factor->statement->span.line;
  Term *terms = expand(factor->value, c->subject, factor->scope);
  if (!terms)
    return format("line %d has too many terms to collect", line);
  each (term, terms) {
    if (add_term(c, term))
      continue;
    const bool several = arrlen(refs_in(term->part, c->elements->variable)) > 1;
    return format(several ? "line %d ties its elements together in %s"
                          : "line %d has the term %s, which fits no known family",
                  line, print_expr(term->part));
  }
  return NULL;
}

static bool only(const Collection *c, const Statistic *allowed, int count)
{
  int found = 0;
  for (int k = 0; k < count; k++)
    found += find(c, allowed[k].kind, allowed[k].power) != NULL;
  return found == arrlen(c->statistics);
}

#define ONLY(c, ...)                                                                               \
  only(c, (Statistic[]){__VA_ARGS__}, sizeof((Statistic[]){__VA_ARGS__}) / sizeof(Statistic))
#define POWER(p)                                                                                   \
  {                                                                                                \
    STATISTIC_POWER, (p), NULL                                                                     \
  }
#define KIND(name)                                                                                 \
  {                                                                                                \
    STATISTIC_##name, 0, NULL                                                                      \
  }

static bool name_family(Conditional *result, Family family, Expr **parameters)
{
  result->family = family;
  each (parameter, parameters)
    arrput(result->parameters, normal_sum(EXPRS(simplify(*parameter))));
  return true;
}

static bool as_normal(Conditional *result, const Collection *c)
{
  if (!find(c, STATISTIC_POWER, 2) || !ONLY(c, POWER(1), POWER(2)))
    return false;
  Expr *precision = normal_sum(EXPRS(normal_scaled(-2, coefficient(c, STATISTIC_POWER, 2))));
  /* Between two bounds a density may be proper and yet curve upward. */
  if (result->lower && result->upper && range_of(precision).lo < 0)
    return false;
  result->pull = coefficient(c, STATISTIC_POWER, 1);
  return name_family(result, FAMILY_NORMAL, EXPRS(expr_div(result->pull, precision), precision));
}

static bool as_beta(Conditional *result, const Collection *c)
{
  if (!result->upper || range_of(result->upper).hi > 1 || !ONLY(c, KIND(LOG), KIND(LOG_COMPLEMENT)))
    return false;
  result->upper = expr_is(result->upper, 1) ? NULL : result->upper;
  return name_family(result, FAMILY_BETA,
                     EXPRS(expr_plus(coefficient(c, STATISTIC_LOG, 0), 1),
                           expr_plus(coefficient(c, STATISTIC_LOG_COMPLEMENT, 0), 1)));
}

/* With y = x^p, the density x^a exp(-r y - s / y) dx is y^((a + 1) / p - 1) exp(-r y - s / y) dy.
 */
static bool as_gamma(Conditional *result, const Collection *c)
{
  double p = 1;
  each (statistic, c->statistics)
    p = statistic->kind == STATISTIC_POWER ? fabs(statistic->power) : p;
  if (!ONLY(c, KIND(LOG), POWER(p), POWER(-p)))
    return false;
  Expr *order = expr_scaled(1 / p, expr_plus(coefficient(c, STATISTIC_LOG, 0), 1));
  Expr *rate = expr_neg(coefficient(c, STATISTIC_POWER, p));
  Expr *scale = expr_neg(coefficient(c, STATISTIC_POWER, -p));
  /* Where a bound keeps it proper, either term may have the wrong sign, and give it two humps. */
  if (!expr_is(scale, 0) && !expr_is(rate, 0) &&
      ((result->upper && range_of(rate).lo < 0) ||
       (!expr_is(result->lower, 0) && range_of(scale).lo < 0)))
    return false;
  result->power = p;
  if (expr_is(scale, 0))
    return name_family(result, FAMILY_GAMMA, EXPRS(order, rate));
  if (expr_is(rate, 0))
    return name_family(result, FAMILY_INVERSE_GAMMA, EXPRS(expr_neg(order), scale));
  return name_family(result, FAMILY_GIG, EXPRS(order, rate, scale));
}

static bool as_scalar(Conditional *result, const Collection *c)
{
  if (as_normal(result, c))
    return true;
  if (!result->lower || range_of(result->lower).lo < 0 ||
      !(as_beta(result, c) || as_gamma(result, c)))
    return false;
  result->lower = expr_is(result->lower, 0) ? NULL : result->lower;
  return true;
}

static bool as_wishart(Conditional *result, const Collection *c)
{
  Expr **first = expr_list(result->elements.ref->args, arrlenu(result->elements.ref->args));
  first[arrlen(first) - 1] = first[arrlen(first) - 2] = expr_number(1);
  Expr *twice = expr_scaled(2, elements_at(&result->elements, coefficient(c, STATISTIC_LOG_DET, 0),
                                           expr_ref(result->elements.variable, first)));
  Expr *size = expr_plus(arrlast(result->elements.variable->axes).hi, 1);
  if (ONLY(c, KIND(LOG_DET), POWER(1)))
    return name_family(
        result, FAMILY_WISHART,
        EXPRS(expr_add(twice, size), expr_scaled(-2, coefficient(c, STATISTIC_POWER, 1))));
  return ONLY(c, KIND(LOG_DET), KIND(INVERSE)) &&
         name_family(result, FAMILY_INVERSE_WISHART,
                     EXPRS(expr_neg(expr_add(twice, size)),
                           expr_scaled(-2, coefficient(c, STATISTIC_INVERSE, 0))));
}

/* The form that all of the unknown's statements give it, each to whole rows; or FORM_CORRELATION,
 * which has no conjugate family. */
static Form common_form(const Joint *joint, const Variable *variable)
{
  Statement **statements = joint_priors(joint, variable);
  const Form form = statements[0]->form == FORM_VECTOR ? FORM_SCALAR : statements[0]->form;
  each (statement, statements) {
    if (((*statement)->form == FORM_VECTOR ? FORM_SCALAR : (*statement)->form) != form)
      return FORM_CORRELATION;
    Index **event = form == FORM_SCALAR ? NULL : (*statement)->event;
    const Expr *target = simplify((*statement)->target);
    for (ptrdiff_t k = 0, axis = expr_arity(target) - arrlen(event); k < arrlen(event); k++, axis++)
      if (target->args[axis] != expr_index(event[k]) || !expr_is(variable->axes[axis].lo, 1) ||
          !range_at_most(variable->axes[axis].hi, event[k]->hi))
        return FORM_CORRELATION;
  }
  return form;
}

static const char *describe(const Collection *c)
{
  static const char *const PATTERNS[] = {"%s", "log(%s)", "log(1 - %s)", "log det %s",
                                         "inverse(%s)"};
  Text text = {0};
  each (statistic, c->statistics) {
    text_add(&text, "%s", statistic == c->statistics ? "" : ", ");
    text_add(&text, PATTERNS[statistic->kind], c->elements->variable->name);
    if (statistic->kind == STATISTIC_POWER && statistic->power != 1)
      text_add(&text, "^%s", print_number(statistic->power));
  }
  return c->statistics
             ? format("no known family has just the statistics %s on its range", text_string(&text))
             : "its density is flat";
}

Conditional conditional_of(const Joint *joint, Variable *variable)
{
  Conditional result = {.elements = elements_of(joint, variable), .power = 1};
  if ((result.reason = joint_obstacle(joint, variable)))
    return result;
  const Form form = common_form(joint, variable);
  Factor *factors = joint_factors_of(joint, variables_just(variable));
  Collection c = {&result.elements, subject_of(variable), NULL};
  each (factor, factors) {
    if (factor->constraint && form != FORM_SCALAR)
      arrput(result.constraints, *factor);
    else if (!factor->constraint && (result.reason = collect(&c, factor)))
      return result;
  }
  if (form == FORM_SCALAR)
    result.constraints = limits_of(&result.elements, factors, &result.lower, &result.upper);
  if (form == FORM_SIMPLEX && ONLY(&c, KIND(LOG)))
    name_family(&result, FAMILY_DIRICHLET, EXPRS(expr_plus(coefficient(&c, STATISTIC_LOG, 0), 1)));
  else if (!(form == FORM_SCALAR && as_scalar(&result, &c)) &&
           !(form == FORM_COVARIANCE && as_wishart(&result, &c)))
    result.reason = describe(&c);
  return result;
}

Conditional conditional_if_normal(Elements elements, const Factor *factors)
{
  Conditional result = {.elements = elements, .power = 1};
  Collection c = {&result.elements, subject_of(elements.variable), NULL};
  each (factor, factors)
    if ((result.reason = collect(&c, factor)))
      return result;
  as_normal(&result, &c);
  return result;
}
