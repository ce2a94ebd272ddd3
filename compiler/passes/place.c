/* Rewrites one expression: moves its parts to their sites, and turns its sums into loops. */
#include "algebra/derivative.h"
#include "algebra/range.h"

#include "algebra/reads.h"
#include "passes/hoister.h"
#include "passes/names.h"

static Expr *expand(Hoister *h, Expr *e);

static Type type_of(const Expr *e)
{
  return expr_is_condition(e) ? TYPE_BOOL : e->whole ? TYPE_INT : TYPE_REAL;
}

static Expr *new_local(Hoister *h, Expr *meaning, Expr *value)
{
  const Type type = meaning->whole ? TYPE_INT : TYPE_REAL;
  Expr *local = expr_ref(variable_new(name_for(meaning), STORE_LOCAL, type, NULL), NULL);
  steps_set(&h->top->steps, local, value);
  return local;
}

/* What is known of a value that never changes stays known under its name. */
static Expr *bounded_local(Hoister *h, Expr *meaning, Expr *value)
{
  Expr *local = new_local(h, meaning, value);
  if (!value->whole && range_finite(value)) {
    local->variable->lower = expr_number(range_of(value).lo);
    local->variable->upper = expr_number(range_of(value).hi);
  }
  return local;
}

static Expr *fill_value(Hoister *h, Expr *e, const Site *site, void *context)
{
  (void)context;
  const bool is_local = !site->indices && !(h->fills_data && site->block == h->root);
  if (is_local) {
    Expr *value = expand(h, e);
    return value->op == OP_REF || value->op == OP_NUMBER ? value : bounded_local(h, e, value);
  }
  Expr *target = site_variable(site, name_for(e), type_of(e), NULL);
  target->variable->comment = formula_for(e);
  site_open_loops(site);
  Expr *value = expand(h, e);
  steps_set(&h->top->steps, target, value);
  site_close_loops(site);
  return target;
}

static Expr **place_all(Hoister *h, Expr **args)
{
  Expr **placed = NULL;
  each (arg, args) {
    Expr *value = place(h, *arg);
    arrput(placed, value);
  }
  return placed;
}

Expr *place_indices(Hoister *h, Expr *ref)
{
  return expr_remake(ref, place_all(h, ref->args));
}

static Expr *expand_read(Hoister *h, Expr *e)
{
  Expr **checks = NULL;
  if (h->moved && !(e->op == OP_REF && set_has(h->hoisting->made, e->variable))) {
    Expr **conditions = reads_conditions(e);
    each (condition, conditions)
      if (!block_relies_on(h->top, *condition))
        arrput(checks, *condition);
  }
  Expr *read = e->op == OP_REF ? place_indices(h, e) : matrix_element(h, e);
  return expr_select(reads_all(place_all(h, checks)), read, expr_number(0));
}

/* Selects. */

static Block *place_branch(Hoister *h, Expr *condition, Expr **value)
{
  block_open(h, BLOCK_CHOICE, NULL, condition);
  *value = place(h, *value);
  return block_close(h);
}

/* A select of placed values, as an `if` around the steps that they need. */
static Expr *choice_by_steps(Hoister *h, Expr *e, Expr **args, Step *taken, Step *other)
{
  const bool has_default = args[2]->op == OP_NUMBER && !other;
  Expr *result = new_local(h, e, has_default ? args[2] : expr_number(0));
  steps_set(&taken, result, args[1]);
  if (!has_default)
    steps_set(&other, result, args[2]);
  steps_if(&h->top->steps, args[0], taken, other);
  return result;
}

static Expr *expand_choice(Hoister *h, Expr *e, Expr *then, Expr *otherwise)
{
  Expr *condition = place(h, e->args[0]);
  Step *taken = place_branch(h, e->args[0], &then)->steps;
  Step *other = place_branch(h, expr_not(e->args[0]), &otherwise)->steps;
  Expr **args = EXPRS(condition, then, otherwise);
  if (taken || other)
    return choice_by_steps(h, e, args, taken, other);
  return expr_remake(e,
                     e->op == OP_SELECT ? args : EXPRS(condition, args[e->op == OP_AND ? 1 : 2]));
}

Expr *place_with_fallback(Hoister *h, Expr *in_range, Expr *read, Expr *e)
{
  if (expr_is(in_range, 1))
    return read;
  Expr *condition = place(h, in_range);
  block_open(h, BLOCK_CHOICE, NULL, NULL);
  Expr **args = EXPRS(condition, read, e->args ? expand(h, e) : e);
  Step *other = block_close(h)->steps;
  return other ? choice_by_steps(h, e, args, NULL, other) : expr_make(OP_SELECT, args);
}

static Expr *truth(Expr *e)
{
  return expr_not(expr_not(e));
}

/* Binders. */

/* The same binder, over an index that hides no other. */
static Expr *unshadowed(Hoister *h, Expr *e)
{
  if (!block_binds(h->top, e->index))
    return e;
  Index *index = index_unique(e->index);
  Expr *body = expr_substitute(e->args[0], e->index, expr_index(index));
  return e->op == OP_PICK ? expr_pick(index, body, e->args[1]) : expr_reduce(e->op, index, body);
}

/* Whether binders stay in their expressions: steps in a fold would make it need a table. */
static bool stays_inline(const Hoister *h)
{
  for (const Block *block = h->top; block; block = block->outer)
    if (block->kind == BLOCK_FOLD && !block->steps && block_enclosing_loop(block->outer))
      return true;
  return h->procedure->cold;
}

static void add_sum(Hoister *h, Expr *target, Expr *e)
{
  block_open(h, BLOCK_LOOP, e->index, NULL);
  place_addition(h, target, e->args[0]);
  const Block *loop = block_close(h);
  steps_loop(&h->top->steps, e->index, loop->order, loop->steps);
}

static Expr *expand_sum(Hoister *h, Expr *e)
{
  if (!stays_inline(h) && !dot_is_short(h, e)) {
    Expr *total = new_local(h, e, expr_number(0));
    add_sum(h, total, e);
    return total;
  }
  block_open(h, BLOCK_LOOP, e->index, NULL);
  Expr *body = place(h, e->args[0]);
  Block *loop = block_close(h);
  if (!loop->steps)
    return expr_remake(e, EXPRS(body));
  Expr *total = new_local(h, e, expr_number(0));
  steps_add(&loop->steps, total, body);
  steps_loop(&h->top->steps, e->index, loop->order, loop->steps);
  return total;
}

/* A table of the terms of a fold, for when they take steps to compute. */
static Expr *tabulated(Hoister *h, Expr *e, Block *loop, Expr *term)
{
  Index *index = e->index;
  Axis *axes = NULL;
  Expr *at = expr_index(index);
  if (is_fixed_range(index->lo, index->hi)) {
    arrput(axes, ((Axis){.lo = index->lo, .hi = index->hi}));
  } else {
    arrput(axes, site_axis_for(h, index_count(index)));
    at = expr_plus(expr_sub(at, index->lo), 1);
  }
  const Site site = site_here(h);
  Expr *first = site_variable(&site, name_for(e->args[0]), TYPE_REAL, axes);
  Expr *element = expr_ref(first->variable, EXPRS(at));
  steps_set(&loop->steps, element, term);
  steps_loop(&h->top->steps, index, loop->order, loop->steps);
  return element;
}

static Expr *expand_fold(Hoister *h, Expr *e)
{
  block_open(h, BLOCK_FOLD, e->index, NULL);
  Expr *term = place(h, e->args[0]);
  Block *loop = block_close(h);
  Expr **args = EXPRS(loop->steps ? tabulated(h, e, loop, term) : term);
  if (e->op == OP_PICK) {
    Expr *uniform = place(h, e->args[1]);
    arrput(args, uniform);
  }
  return expr_remake(e, args);
}

/* Sums and products of many arguments. */

/* `e` with the arguments that pass the test as one, if that one can be moved; or NULL. */
static Expr *grouped(Hoister *h, Expr *e, const Block *loop, bool always)
{
  Expr **members = NULL, **others = NULL;
  each (arg, e->args) {
    const bool member =
        loop ? !changes_within(h, *arg, loop) && !(loop->index && expr_has_index(*arg, loop->index))
             : !(*arg)->varies && !(*arg)->random;
    if (member)
      arrput(members, *arg);
    else
      arrput(others, *arg);
  }
  if (arrlen(members) < 2 || !others)
    return NULL;
  Expr *group = expr_make(e->op, members);
  if (is_negation(group))
    return NULL;
  if (!(always && group->free) && !site_find(h, group, cost_of(h, group), NULL).hoister)
    return NULL;
  const ptrdiff_t at = always || e->op == OP_MUL ? 0 : arrlen(others);
  arrins(others, at, group);
  return expr_remake(e, others);
}

/* Data go with data first. That keeps the most digits in (y - centre) - small, and in a batch it
 * is scalar work. */
static Expr *regrouped(Hoister *h, Expr *e)
{
  if (h->procedure->cold || e->whole || expr_arity(e) < 3)
    return NULL;
  Expr *result = grouped(h, e, NULL, true);
  for (const Block *block = h->top; block && !result; block = block->outer)
    if (block_is_loop(block))
      result = grouped(h, e, block, false);
  return result ? result : grouped(h, e, NULL, false);
}

/* Places the parts of `e`, which itself stays. */
static Expr *expand(Hoister *h, Expr *e)
{
  switch (e->op) {
  case OP_REF:
  case OP_ELEMENT: return expand_read(h, e);
  case OP_ADDRESS: return expr_remake(e, EXPRS(place_indices(h, e->args[0])));
  case OP_SELECT: return expand_choice(h, e, e->args[1], e->args[2]);
  case OP_AND: return expand_choice(h, e, truth(e->args[1]), expr_number(0));
  case OP_OR: return expand_choice(h, e, expr_number(1), truth(e->args[1]));
  case OP_SUM: return expand_sum(h, unshadowed(h, e));
  case OP_ADD:
  case OP_MUL: {
    Expr *better = regrouped(h, e);
    return better ? expand(h, better) : expr_remake(e, place_all(h, e->args));
  }
  default:
    return expr_is_binder(e) ? expand_fold(h, unshadowed(h, e))
                             : expr_remake(e, place_all(h, e->args));
  }
}

/* `e` from a table or an outer block; NULL if it is best computed where it is. */
static Expr *place_elsewhere(Hoister *h, Expr *e)
{
  Expr *result = scatter_place(h, e);
  if (result)
    return result;
  if (is_negation(e))
    return NULL;
  const int cost = cost_of(h, e);
  const Site site = site_find(h, e, cost, NULL);
  const bool is_best = site.hoister && (!site.indices || site.hoister != h);
  if (!is_best && cost >= COST_DIVISION && (e->op == OP_CALL || e->op == OP_POW || e->index))
    result = gather_place(h, e, fill_value);
  return result || !site.hoister ? result : site_define(h, site, e, fill_value, NULL);
}

static Expr *place_anew(Hoister *h, Expr *e)
{
  if (matrix_is_whole(e))
    return expr_make(OP_ADDRESS, EXPRS(matrix_place(h, e)));
  Expr *result = place_elsewhere(h, e);
  if (result)
    return result;
  if (expr_is_binder(e) && e->op != OP_PICK && !stays_inline(h))
    return site_define(h, site_here(h), e, fill_value, NULL);
  return expand(h, e);
}

Expr *place(Hoister *h, Expr *e)
{
  if (!e->args)
    return e;
  for (Block *block = h->top;; block = block->outer) {
    Expr *known = known_find(h, block->placed[h->moved], e, e);
    if (known)
      return known;
    if (block->kind != BLOCK_CHOICE)
      break;
  }
  Expr *result = place_anew(h, e);
  /* The branches of a select share what needs no step of theirs, and no guard. */
  Block *home = h->top;
  while (home->kind == BLOCK_CHOICE && !home->steps && !home->is_relied_on)
    home = home->outer;
  known_put(h, &home->placed[h->moved], e, result);
  return result;
}

/* Additions. */

static bool is_times(const Expr *e)
{
  return e->op == OP_CALL && e->function == FN_TIMES;
}

typedef struct {
  bool calls_count, found;
} Work;

static bool find_work(Expr *e, void *context)
{
  Work *work = context;
  work->found |= e->varies && (expr_is_binder(e) || (work->calls_count && e->op == OP_CALL));
  return e->varies && !work->found;
}

/* Whether a guarded term of a loop is better as an `if`, whose steps and derivatives then share
 * their work. */
static bool is_guarded_work(const Hoister *h, Expr *e)
{
  if (e->op != OP_SELECT || !expr_is(e->args[2], 0) || e->random || h->procedure->cold ||
      !block_enclosing_loop(h->top))
    return false;
  Work work = {.calls_count = h->procedure->gradient != NULL};
  expr_walk(e->args[1], find_work, &work);
  return work.found;
}

/* Whether `e` is linear in a sum, or in guarded work, that can go straight to an accumulator. */
static bool holds_sum(const Hoister *h, Expr *e, int depth)
{
  if (is_guarded_work(h, e))
    return true;
  if (e->op == OP_SUM)
    return (e->varies || h->fills_data) && !dot_is_over_solution(h, e);
  const bool scales = h->procedure->gradient && (e->op == OP_MUL || is_times(e));
  if (depth == 0 || e->random || (e->op != OP_ADD && e->op != OP_SELECT && !scales))
    return false;
  int count = 0;
  for (int k = e->op == OP_SELECT; k < expr_arity(e); k++)
    count += holds_sum(h, e->args[k], depth - 1);
  return scales ? count == 1 && !(is_times(e) && holds_sum(h, e->args[0], depth - 1)) : count > 0;
}

enum { SUM_DEPTH = 8 };

static Expr *scaled_within(Hoister *h, Expr *factor, Expr *e)
{
  if (e->op == OP_SUM) {
    e = unshadowed(h, e);
    return expr_sum(e->index, expr_mul(factor, e->args[0]));
  }
  if (e->op != OP_ADD && e->op != OP_SELECT)
    return expr_mul(factor, e);
  Expr **args = expr_list(e->args, arrlenu(e->args));
  for (int k = e->op == OP_SELECT; k < expr_arity(e); k++)
    args[k] = expr_is(args[k], 0) ? args[k] : expr_mul(factor, args[k]);
  return expr_make(e->op, args);
}

/* A product, with its other factors taken inside the one that holds a sum. */
static Expr *distributed(Hoister *h, Expr *e)
{
  Expr *zero = expr_number(0);
  if (is_times(e) && !e->args[0]->whole)
    return NULL;
  if (is_times(e))
    return expr_select(expr_equal(e->args[0], zero), zero, expr_mul(e->args[0], e->args[1]));
  int at = 0;
  while (!holds_sum(h, e->args[at], SUM_DEPTH))
    at++;
  Expr *factor = derivative_partial(e, at), *rest = e->args[at];
  if (rest->op != OP_MUL && !is_times(rest))
    return scaled_within(h, factor, rest);
  rest = distributed(h, rest);
  return rest ? scaled_within(h, factor, rest) : NULL;
}

static void add_branches(Hoister *h, Expr *target, Expr *e)
{
  Expr *condition = place(h, e->args[0]);
  Step *branches[2];
  for (int k = 0; k < 2; k++) {
    block_open(h, BLOCK_BRANCH, NULL, k ? expr_not(e->args[0]) : e->args[0]);
    place_addition(h, target, e->args[1 + k]);
    branches[k] = block_close(h)->steps;
  }
  steps_if(&h->top->steps, condition, branches[0], branches[1]);
}

static void add_value(Hoister *h, Expr *target, Expr *value)
{
  if (!expr_is(value, 0))
    steps_add(&h->top->steps, target, value);
}

static void add_terms(Hoister *h, Expr *target, Expr *e)
{
  Expr **plain = NULL, **sums = NULL;
  each (term, e->args)
    if (holds_sum(h, *term, SUM_DEPTH))
      arrput(sums, *term);
    else
      arrput(plain, *term);
  add_value(h, target, place(h, expr_make(OP_ADD, plain)));
  each (term, sums)
    place_addition(h, target, *term);
}

void place_addition(Hoister *h, Expr *target, Expr *e)
{
  Expr *value = holds_sum(h, e, SUM_DEPTH) ? place_elsewhere(h, e) : place(h, e);
  if (value)
    add_value(h, target, value);
  else if (e->op == OP_SUM)
    add_sum(h, target, unshadowed(h, e));
  else if (e->op == OP_SELECT)
    add_branches(h, target, e);
  else if (e->op == OP_ADD)
    add_terms(h, target, e);
  else if ((value = distributed(h, e)))
    place_addition(h, target, value);
  else
    add_value(h, target, place(h, e));
}
