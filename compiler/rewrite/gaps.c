/* Splits each factor on the tests for gaps that it makes, before and after integrating. */
#include "rewrite/gaps.h"

#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/statistics.h"

/* Each test doubles a factor. */
enum { MOST_VARIABLES = 2, MOST_TESTS = 3 };

typedef struct {
  Index **rows;
  Expr *test;
} Search;

static bool is_of_one_row(const Search *search, const Expr *e)
{
  ptrdiff_t known = 0;
  each (row, search->rows)
    known += expr_has_index(e, *row);
  return known == arrlen(e->free);
}

static bool find_test(Expr *e, void *context)
{
  Search *search = context;
  if (!search->test && !e->varies && expr_tested_for_gap(e) && is_of_one_row(search, e) &&
      reads_safely(e))
    search->test = e;
  return !search->test;
}

/* NULL if the scope leaves it open. */
static Expr *outcome_in(Scope scope, Expr *test)
{
  each (level, scope)
    each (condition, level->condition ? conjuncts_of(level->condition) : NULL)
      if (*condition == test || *condition == expr_not(test))
        return expr_number(*condition == test);
  return NULL;
}

static void add_patterns(Factor **factors, Factor factor, int tests_left)
{
  Search search = {scope_indices(factor.scope), NULL};
  expr_walk(factor.value, find_test, &search);
  Expr *test = search.test, *known = test ? outcome_in(factor.scope, test) : NULL;
  if (!test || (!known && tests_left == 0)) {
    factors_add(factors, factor);
    return;
  }
  for (int missing = 0; missing <= 1; missing++) {
    if (known && !expr_is(known, missing))
      continue;
    Factor part = factor;
    part.value = simplify(expr_replace(factor.value, test, expr_number(missing)));
    if (!known)
      part.scope = scope_with_condition(factor.scope, missing ? test : expr_not(test));
    /* A test within a sum's bounds is out of reach, and would be found again. */
    if (part.value == factor.value)
      factors_add(factors, part);
    else
      add_patterns(factors, part, tests_left - !known);
  }
}

static void split(Joint *joint)
{
  const Factor *whole = joint->factors;
  joint->factors = NULL;
  each (factor, whole)
    add_patterns(&joint->factors, *factor, MOST_TESTS);
}

/* NULL unless each is real, wholly observed, and read directly. */
static Variable **imputed_variables(const Joint *joint)
{
  Variable **imputed = NULL;
  each (slot, joint->frame->slots) {
    if (slot->replayed || (slot->imputed && (slot->defined || slot->value->type != TYPE_REAL)))
      return NULL;
    if (slot->imputed)
      arrput(imputed, slot->value);
  }
  return arrlen(imputed) <= MOST_VARIABLES && !joint->stored ? imputed : NULL;
}

bool joint_close_gaps(Joint *joint, Removal **removals)
{
  Variable **imputed = imputed_variables(joint);
  if (!imputed)
    return false;
  joint->only_gaps = true;
  Factor *factors = NULL;
  each (old, joint->factors) {
    Factor factor = *old;
    Expr *value = frame_only_at_gaps(joint->frame, factor.value);
    factor.value =
        simplify(expr_replace(value, expr_ref(joint->frame->prior_only, NULL), expr_number(0)));
    arrput(factors, factor);
  }
  joint->factors = factors;
  split(joint);
  each (variable, imputed) {
    if (!joint_integrate_out_one(joint, *variable, removals))
      return false;
    split(joint);
  }
  *joint = joint_with_statistics(joint);
  return true;
}
