/* As softplus(-x) = softplus(x) - x, either of a pair can stand for both. The one with the greater
 * weight does: were the other's weight 0, two huge terms would have to cancel at a large x, and
 * would swallow the rest of the density first. */
#include "algebra/softplus.h"

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"

/* weight * softplus(x) */
typedef struct {
  Expr *weight, *x;
} Multiple;

static bool take_factors(Expr *e, Multiple *found)
{
  if (!e->varies) {
    found->weight = expr_mul(found->weight, e);
    return true;
  }
  if (expr_is_call(e, FN_SOFTPLUS) && !found->x) {
    found->x = e->args[0];
    return true;
  }
  bool taken = e->op == OP_MUL;
  each (factor, e->args)
    taken = taken && take_factors(*factor, found);
  return taken;
}

/* Its `x` is NULL if the term is no such thing. */
static Multiple multiple_in(Expr *term)
{
  Multiple found = {expr_number(1), NULL};
  return take_factors(term, &found) ? found : (Multiple){0};
}

/* Whether one of the weights is `total` and the other 0, as for a Bernoulli outcome. */
static bool is_all_or_nothing(Expr *weight, Expr *total)
{
  if (total->op != OP_NUMBER || total->number == 0)
    return false;
  Expr *share = simplify(expr_scaled(1 / total->number, weight));
  return share->whole && range_of(share).lo >= 0 && range_of(share).hi <= 1;
}

static Expr *joined(Expr *a, Expr *b, Expr *x)
{
  Expr *total = simplify(expr_add(a, b));
  if (is_all_or_nothing(a, total)) {
    Expr *sign = simplify(expr_scaled(1 / total->number, expr_sub(a, b)));
    return expr_mul(total, expr_call1(FN_SOFTPLUS, expr_mul(sign, x)));
  }
  Expr *turned = simplify(expr_less(expr_call1(FN_ABS, a), expr_call1(FN_ABS, b)));
  Expr *signed_x = expr_mul(expr_select(turned, expr_number(-1), expr_number(1)), x);
  return expr_sub(expr_mul(total, expr_call1(FN_SOFTPLUS, signed_x)),
                  expr_mul(expr_select(turned, a, b), signed_x));
}

static Expr *pair_terms(Expr *e, void *context)
{
  (void)context;
  if (e->op != OP_ADD || !e->varies)
    return e;
  struct {
    Expr *key;
    ptrdiff_t value;
  } *single = NULL;
  Expr **terms = NULL;
  each (term, e->args) {
    const Multiple second = multiple_in(*term);
    Expr *opposite = terms && second.x ? simplify(expr_neg(second.x)) : NULL;
    if (opposite && hmgeti(single, opposite) >= 0) {
      Expr **place = &terms[hmget(single, opposite)];
      const Multiple first = multiple_in(*place);
      /* The argument that is written without a leading minus reads better. */
      *place = normal_coefficient(normal_terms(opposite)[0]) < 0
                   ? joined(second.weight, first.weight, second.x)
                   : joined(first.weight, second.weight, first.x);
      (void)hmdel(single, opposite);
      continue;
    }
    if (second.x)
      hmput(single, simplify(second.x), arrlen(terms));
    arrput(terms, *term);
  }
  return arrlen(terms) < expr_arity(e) ? expr_make(OP_ADD, terms) : e;
}

Expr *softplus_paired(Expr *e)
{
  return expr_transform(e, pair_terms, NULL);
}
