/* Expansion into terms, and affine forms. */
#include "algebra/expand.h"

#include "algebra/normal.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

enum { MOST_STEPS = 20000, MOST_SPLITS = 64 };

Subject subject_of(Variable *variable)
{
  Subject subject = {0};
  arrput(subject.variables, variable);
  return subject;
}

bool subject_involves(Subject subject, Expr *e)
{
  each (variable, subject.variables)
    if (expr_mentions(e, *variable))
      return true;
  each (row, subject.rows)
    if (e->varies && expr_has_index(e, *row))
      return true;
  return false;
}

Expr *term_coefficient(const Term *term)
{
  return normal_call(FN_TIMES, EXPRS(term->mask, term->coefficient));
}

typedef struct {
  Subject subject;
  Term *terms;
  int steps, splits;
} Expansion;

static void add_terms(Expansion *x, Expr *e, Term outer);

static bool involves(const Expansion *x, Expr *e)
{
  return subject_involves(x->subject, e);
}

static void add_branches(Expansion *x, Expr *condition, Expr *then, Expr *otherwise, Term outer)
{
  Term inner = outer;
  inner.scope = scope_with_condition(outer.scope, condition);
  add_terms(x, then, inner);
  inner.scope = scope_with_condition(outer.scope, expr_not(condition));
  add_terms(x, otherwise, inner);
}

typedef struct {
  const Expansion *expansion;
  Expr *found;
} ChoiceSearch;

/* Looks only where a choice is always evaluated, and under no binder. */
static bool find_choice(Expr *e, void *context)
{
  ChoiceSearch *search = context;
  if (search->found || !involves(search->expansion, e))
    return false;
  if (e->op == OP_SELECT && !involves(search->expansion, e->args[0]))
    search->found = e;
  return e->op != OP_SELECT && e->op != OP_AND && e->op != OP_OR && !expr_is_binder(e);
}

/* f(if c then a else b) = if c then f(a) else f(b), which may expand further. */
static void add_part(Expansion *x, Expr *part, Term outer)
{
  ChoiceSearch search = {x, NULL};
  expr_walk(part, find_choice, &search);
  Expr *choice = search.found;
  if (choice && x->splits++ < MOST_SPLITS) {
    add_branches(x, choice->args[0], simplify(expr_replace(part, choice, choice->args[1])),
                 simplify(expr_replace(part, choice, choice->args[2])), outer);
    return;
  }
  outer.part = part;
  arrput(x->terms, outer);
}

static void add_product(Expansion *x, Expr *e, Term outer)
{
  Expr **involved = NULL, **others = EXPRS(outer.coefficient);
  each (factor, e->args) {
    if (involves(x, *factor))
      arrput(involved, *factor);
    else
      arrput(others, *factor);
  }
  outer.coefficient = normal_product(others);
  if (arrlen(involved) > 1)
    add_part(x, expr_make(OP_MUL, involved), outer);
  else
    add_terms(x, expr_make(OP_MUL, involved), outer);
}

static void add_masked(Expansion *x, Expr *e, Term outer)
{
  Expr *mask = e->args[0], *value = e->args[1];
  if (!involves(x, mask)) {
    outer.mask = normal_call(FN_TIMES, EXPRS(outer.mask, mask));
    add_terms(x, value, outer);
  } else if (!mask->whole) { /* a continuous mask is as good as never 0 */
    add_terms(x, normal_mul(mask, value), outer);
  } else {
    add_part(x, e, outer);
  }
}

static Index *index_outside(Index *like, const Term *outer, Expr *e)
{
  Expr **taken = EXPRS(e, outer->mask, outer->coefficient);
  each (index, scope_indices(outer->scope))
    arrput(taken, expr_index(*index));
  return index_apart(like, taken, (int)arrlen(taken));
}

static void add_sum(Expansion *x, Expr *e, Term outer)
{
  if (involves(x, e->index->lo) || involves(x, e->index->hi)) {
    add_part(x, e, outer);
    return;
  }
  Index *index = index_outside(e->index, &outer, e);
  outer.scope = scope_with_index(outer.scope, index);
  add_terms(x, simplify(expr_substitute(e->args[0], e->index, expr_index(index))), outer);
}

static Expr *element_of(Expr *whole, Expr *row, Expr *column)
{
  return expr_make(OP_ELEMENT, column ? EXPRS(whole, row, column) : EXPRS(whole, row));
}

/* r' C^-1 r, and an element of L^-1 v, as sums over the elements of an inverse. */
static Expr *through_inverse(Expr *e, const Term *outer)
{
  const bool solves = e->op == OP_ELEMENT;
  Expr *matrix = solves ? e->args[0]->args[0] : e->args[1];
  Expr *vector = solves ? e->args[0]->args[1] : e->args[0];
  Expr *inverse = expr_make(OP_INVERSE, EXPRS(matrix));
  Index *a = index_outside(index_new("a", expr_number(1), expr_rows(matrix)), outer, e);
  Index *b = index_outside(index_new("b", expr_number(1), expr_rows(matrix)), outer, e);
  Expr *row = solves ? e->args[1] : expr_index(a);
  Expr *term =
      expr_mul(element_of(inverse, row, expr_index(b)), element_of(vector, expr_index(b), NULL));
  if (solves)
    return simplify(expr_sum(b, term));
  return simplify(expr_sum(a, expr_sum(b, expr_mul(element_of(vector, row, NULL), term))));
}

static void add_terms(Expansion *x, Expr *e, Term outer)
{
  if (expr_is(e, 0) || x->steps++ > MOST_STEPS)
    return;
  const bool opens_matrices = x->subject.variables != NULL;
  if (!involves(x, e)) {
    outer.coefficient = normal_mul(outer.coefficient, e);
    arrput(x->terms, outer);
  } else if (e->op == OP_ADD) {
    each (term, e->args)
      add_terms(x, *term, outer);
  } else if (e->op == OP_MUL) {
    add_product(x, e, outer);
  } else if (expr_is_call(e, FN_TIMES)) {
    add_masked(x, e, outer);
  } else if (e->op == OP_SUM) {
    add_sum(x, e, outer);
  } else if (e->op == OP_SELECT && !involves(x, e->args[0])) {
    add_branches(x, e->args[0], e->args[1], e->args[2], outer);
  } else if (opens_matrices &&
             (e->op == OP_MAHALANOBIS || (e->op == OP_ELEMENT && e->args[0]->op == OP_SOLVE))) {
    add_terms(x, through_inverse(e, &outer), outer);
  } else {
    add_part(x, e, outer);
  }
}

Term *expand(Expr *e, Subject subject, Scope scope)
{
  Expansion x = {.subject = subject};
  Expr *one = expr_number(1);
  arrsetcap(x.terms, 4);
  add_terms(&x, e, (Term){scope, one, one, one});
  return x.steps > MOST_STEPS ? NULL : x.terms;
}

static bool is_element(Expr *part, Subject subject)
{
  if (part->op != OP_REF)
    return false;
  each (index, part->args)
    if (subject_involves(subject, *index))
      return false;
  return true;
}

/* Moves into the coefficient every level that the element does not need. */
static Term condensed(Term term)
{
  ptrdiff_t needed = arrlen(term.scope);
  while (needed > 0 &&
         !(term.scope[needed - 1].index && expr_has_index(term.part, term.scope[needed - 1].index)))
    needed--;
  Level *outer = NULL, *inner = NULL;
  for (ptrdiff_t k = 0; k < arrlen(term.scope); k++) {
    if (k < needed)
      arrput(outer, term.scope[k]);
    else
      arrput(inner, term.scope[k]);
  }
  if (inner && !reads_safely(term.part)) { /* the guards may be what keeps it in range */
    outer = (Level *)term.scope;
    inner = NULL;
  }
  return (Term){outer, expr_number(1), sum_over(inner, term_coefficient(&term)), term.part};
}

static void add_slope(Term **slopes, Term slope)
{
  each (known, *slopes)
    if (known->part == slope.part && !known->scope && !slope.scope) {
      known->coefficient = normal_add(known->coefficient, slope.coefficient);
      return;
    }
  arrput(*slopes, slope);
}

Affine affine_of(Expr *e, Subject subject, Scope scope)
{
  Term *terms = expand(e, subject, scope);
  if (!terms)
    return (Affine){0};
  Affine affine = {0};
  Expr **offsets = NULL;
  each (term, terms) {
    Level *inner = NULL;
    for (ptrdiff_t k = arrlen(scope); k < arrlen(term->scope); k++)
      arrput(inner, term->scope[k]);
    term->scope = inner;
    if (expr_is(term->part, 1))
      arrput(offsets, sum_over(inner, term_coefficient(term)));
    else if (is_element(term->part, subject))
      add_slope(&affine.slopes, condensed(*term));
    else
      return (Affine){0};
  }
  affine.offset = normal_sum(offsets);
  return affine;
}

const Term *affine_only_slope(const Affine *affine)
{
  return arrlen(affine->slopes) == 1 && !affine->slopes[0].scope ? affine->slopes : NULL;
}

bool quadratic_of(Expr *part, Subject subject, Scope scope, Affine factors[2])
{
  if (normal_exponent(part) == 2) {
    factors[0] = factors[1] = affine_of(normal_base(part), subject, scope);
  } else if (part->op == OP_MUL && expr_arity(part) == 2) {
    factors[0] = affine_of(part->args[0], subject, scope);
    factors[1] = affine_of(part->args[1], subject, scope);
  } else {
    return false;
  }
  return factors[0].offset && factors[1].offset;
}
