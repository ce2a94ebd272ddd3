/* Sums of data * unknown, where the unknown part is shared by many rows. */
#include "rewrite/statistics.h"

#include <math.h>

#include "algebra/domain.h"
#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

Separated term_separated(const Term *term)
{
  each (level, term->scope)
    if (level->index ? expr_index(level->index)->varies : level->condition->varies)
      return (Separated){0};
  if (term->mask->varies && term->mask->whole)
    return (Separated){0};
  Expr **data = NULL, **unknown = NULL;
  each (factor, normal_factors(normal_product(EXPRS(term->mask, term->coefficient, term->part)))) {
    if ((*factor)->varies)
      arrput(unknown, *factor);
    else
      arrput(data, *factor);
  }
  Expr *product = expr_make(OP_MUL, data);
  if (!term->mask->varies) /* a mask of 0 hides whatever the rest of the data are */
    product =
        normal_call(FN_TIMES, EXPRS(term->mask, normal_mul(product, normal_power(term->mask, -1))));
  return (Separated){product, expr_make(OP_MUL, unknown)};
}

static bool uses_any(const Expr *e, Index *const *indices)
{
  each (index, indices)
    if (expr_has_index(e, *index))
      return true;
  return false;
}

typedef struct {
  Index **rows;
  Expr *key;
  const Axis *axis;
} KeySearch;

/* Only where it is always read: loading has then checked that every row is in some group. */
static bool find_key(Expr *e, void *context)
{
  KeySearch *search = context;
  if (search->key || !e->varies || expr_is_binder(e))
    return false;
  for (int k = 0; e->op == OP_REF && k < expr_arity(e); k++)
    if (e->args[k]->op == OP_REF && !e->args[k]->varies && uses_any(e->args[k], search->rows)) {
      search->key = e->args[k];
      search->axis = &e->variable->axes[k];
    }
  return e->op != OP_SELECT && e->op != OP_AND && e->op != OP_OR;
}

bool group_rows(Grouping *grouping, Scope rows, Expr **unknowns)
{
  KeySearch search = {.rows = scope_indices(rows)};
  each (unknown, unknowns)
    expr_walk(*unknown, find_key, &search);
  *grouping = (Grouping){.key = search.key};
  if (search.key) {
    Expr **taken = expr_list(unknowns, arrlenu(unknowns));
    each (row, search.rows)
      arrput(taken, expr_index(*row));
    Index *like = index_new("group", simplify(search.axis->lo), simplify(search.axis->hi));
    grouping->group = index_apart(like, taken, (int)arrlen(taken));
    arrput(grouping->kept, grouping->group);
  }
  bool safe = true;
  each (unknown, unknowns) {
    if (search.key)
      *unknown = simplify(expr_replace(*unknown, search.key, expr_index(grouping->group)));
    safe = safe && reads_safely(*unknown);
  }
  bool sums_rows = false;
  each (row, search.rows) {
    bool used = false;
    each (unknown, unknowns)
      used = used || expr_has_index(*unknown, *row);
    if (used)
      arrput(grouping->kept, *row);
    if (used && search.key && expr_has_index(search.key, *row))
      return false;
    sums_rows = sums_rows || !used;
  }
  return safe && sums_rows;
}

static bool is_kept(const Grouping *grouping, const Index *index)
{
  each (kept, grouping->kept)
    if (*kept == index)
      return true;
  return false;
}

/* Data that add up to 0 would hide that `unknown` has no value. This is NaN there, and else 0. */
static Expr *hidden_nan(const Term *term, Scope rows, Expr *unknown)
{
  Expr *zero = expr_number(0), *domain = domain_of(unknown, NULL);
  Term unmasked = *term;
  unmasked.mask = expr_number(1);
  const Range data = range_of(term_separated(&unmasked).data);
  if (expr_is(domain, 1) || data.lo > 0 || data.hi < 0)
    return zero;
  Expr *unread = all_over(rows, term->mask->varies ? zero : expr_equal(term->mask, zero));
  return expr_select(expr_or(unread, domain), zero, expr_number(NAN));
}

/* The sum over rows of data * unknown is, for each group, (the sum of its data) * unknown. */
static bool add_linear(Factor **factors, const Factor *factor, const Term *term)
{
  const Separated parts = term_separated(term);
  if (!parts.data)
    return false;
  Expr **unknown = EXPRS(parts.unknown);
  Grouping grouping;
  if (!group_rows(&grouping, term->scope, unknown))
    return false;
  Scope groups = NULL, rows = NULL;
  each (kept, grouping.kept)
    groups = scope_with_index(groups, *kept);
  each (level, term->scope) {
    if (level->condition)
      rows = scope_with_condition(rows, level->condition);
    else if (!is_kept(&grouping, level->index))
      rows = scope_with_index(rows, level->index);
  }
  if (grouping.key)
    rows = scope_with_condition(rows, expr_equal(grouping.key, expr_index(grouping.group)));
  Expr *value = expr_call2(FN_TIMES, sum_over(rows, parts.data), unknown[0]);
  each (part, EXPRS(value, hidden_nan(term, rows, unknown[0])))
    factors_add(factors, (Factor){groups, *part, false, factor->statement, factor->cost});
  return true;
}

/* Adds `e` as statistics, if all of it can be. Without a joint, squares are left alone. */
static bool add_reduced(Factor **factors, const Joint *joint, const Factor *factor, Expr *e,
                        int most_terms)
{
  const Subject subject = {.rows = scope_indices(factor->scope)};
  Term *terms = expand(e, subject, factor->scope);
  if (!terms || arrlen(terms) > most_terms)
    return false;
  Factor *reduced = NULL;
  each (term, terms)
    if (!add_linear(&reduced, factor, term) &&
        !(joint && factors_add_compressed(&reduced, joint, factor, term)))
      return false;
  each (piece, reduced)
    arrput(*factors, *piece);
  return true;
}

static void add_statistics(Factor **factors, const Joint *joint, const Factor *factor)
{
  if (factor->constraint || !scope_indices(factor->scope) || !factor->value->varies) {
    arrput(*factors, *factor);
    return;
  }
  /* A linear predictor that must be computed for each row anyway is not worth taking apart. */
  enum { FEW_TERMS = 2, MANY_TERMS = 64 };
  Expr **left = NULL, **linear = NULL;
  each (term, normal_terms(factor->value))
    if (!add_reduced(factors, joint, factor, *term, FEW_TERMS)) {
      Factor *trial = NULL;
      if (add_reduced(&trial, NULL, factor, *term, MANY_TERMS))
        arrput(linear, *term);
      else
        arrput(left, *term);
    }
  if (!left && add_reduced(factors, NULL, factor, normal_sum(linear), MANY_TERMS))
    return;
  Factor rest = *factor;
  rest.value = normal_add(normal_sum(left), normal_sum(linear));
  factors_add(factors, rest);
}

void factors_add_statistics(Factor **factors, const Factor *factor)
{
  add_statistics(factors, NULL, factor);
}

Joint joint_with_statistics(const Joint *joint)
{
  Joint reduced = *joint;
  reduced.factors = NULL;
  each (factor, joint->factors)
    add_statistics(&reduced.factors, joint, factor);
  return reduced;
}
