/* Proves that a density has one mode: each of its terms is a concave function of an affine form. */
#include "algebra/expand.h"
#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/softplus.h"
#include "plan/target.h"

/* 1 if the part is convex in its one argument, -1 if concave, and 0 if that is not known. */
static int curvature_of(const Expr *part)
{
  if (normal_exponent(part) == 2 || expr_is_call(part, FN_EXP) || expr_is_call(part, FN_SOFTPLUS) ||
      expr_is_call(part, FN_ABS))
    return 1;
  return expr_is_call(part, FN_LOG) || expr_is_call(part, FN_LOG1P) ||
                 expr_is_call(part, FN_LOG_PHI)
             ? -1
             : 0;
}

/* The counts in a distribution's density were found not to be negative on loading. */
static bool has_sign(Expr *coefficient, int sign, const Factor *factor)
{
  Expr **rest = EXPRS(expr_number(sign));
  each (part, normal_factors(coefficient)) {
    const bool count =
        (*part)->op == OP_REF && (*part)->whole && factor->statement->kind == STATEMENT_SAMPLE;
    if (!count)
      arrput(rest, *part);
  }
  return range_of(normal_product(rest)).lo >= 0;
}

static bool is_concave(const Factor *factor, Subject subject)
{
  Expr *e = factor->value;
  if (factor->constraint)
    return (e->op == OP_LESS || e->op == OP_LESS_EQUAL) &&
           affine_of(simplify(expr_sub(e->args[1], e->args[0])), subject, factor->scope).offset;
  Term *terms = expand(simplify(softplus_paired(e)), subject, factor->scope);
  each (term, terms) {
    if (affine_of(term->part, subject, term->scope).offset)
      continue;
    const int curvature = curvature_of(term->part);
    if (!curvature || !affine_of(term->part->args[0], subject, term->scope).offset ||
        !has_sign(term_coefficient(term), -curvature, factor))
      return false;
  }
  return terms != NULL;
}

bool joint_is_log_concave(const Joint *joint)
{
  each (unknown, joint->unknowns)
    if ((*unknown)->type != TYPE_REAL)
      return false;
  each (factor, joint->factors) {
    Subject subject = {0};
    each (read, expr_variables(factor->value))
      if ((*read)->storage != STORE_DATA)
        arrput(subject.variables, *read);
    if (subject.variables && !is_concave(factor, subject))
      return false;
  }
  return !joint->stored;
}
