/* Chooses where each value is computed, and makes the variables that hold it. */
#include "algebra/range.h"
#include "algebra/sums.h"
#include "passes/hoister.h"

bool is_fixed_range(Expr *lo, Expr *hi)
{
  return !lo->free && !hi->free && !lo->varies && !hi->varies;
}

static int own_cost(const Expr *e)
{
  switch (e->op) {
  case OP_MUL: return expr_arity(e) - 1 - expr_is(e->args[0], -1);
  case OP_ADD: return expr_arity(e) - 1;
  case OP_POW: return expr_is(e->args[1], 2) || expr_is(e->args[1], 3) ? 1 : COST_DIVISION;
  case OP_CALL: return function_is_costly(e->function) ? COST_DIVISION : COST_ADDITION;
  case OP_DIV: return COST_DIVISION;
  case OP_SELECT: return COST_ADDITION;
  default: return expr_is_binder(e) ? COST_DIVISION : 0;
  }
}

/* Parts that change less often than the whole are computed elsewhere, and do not count. */
static void add_cost(const Expr *e, const Expr *whole, int *cost, int *budget)
{
  if (e->op == OP_REF || e->op == OP_ELEMENT || e->varies != whole->varies ||
      arrlen(e->free) < arrlen(whole->free) || --*budget < 0)
    return;
  *cost += own_cost(e);
  each (arg, e->args)
    if (*cost < COST_DIVISION)
      add_cost(*arg, whole, cost, budget);
}

int cost_of(const Hoister *h, Expr *e)
{
  if (h->procedure->cold)
    return expr_is_binder(e) ? COST_DIVISION : 0;
  int cost = 0, budget = 64;
  add_cost(e, e, &cost, &budget);
  /* Lowering needs to see the arithmetic of indices. */
  return e->whole && cost < COST_DIVISION ? 0 : cost;
}

typedef struct {
  Index **indices;
  bool found;
} Cover;

static bool find_cover(Expr *e, void *context)
{
  Cover *cover = context;
  each (index, cover->indices)
    if (!expr_has_index(e, *index))
      return false;
  cover->found |= e->op == OP_REF;
  return !cover->found;
}

bool table_pays(Expr *e, int cost, Index **indices)
{
  Cover cover = {indices, arrlen(indices) < 2};
  if (cost >= COST_DIVISION && !cover.found)
    expr_walk(e, find_cover, &cover);
  return cost >= COST_DIVISION && cover.found;
}

static Index **joined_indices(Index **first, Index **second)
{
  Index **all = NULL;
  each (index, first)
    arrput(all, *index);
  each (index, second)
    arrput(all, *index);
  return all;
}

Hoister *site_data_hoister(const Hoister *h)
{
  return h->procedure->needs_complete_data ? h->hoisting->complete_data : h->hoisting->data;
}

static Site data_site(Hoister *h, Expr *e, int cost, Index **extra)
{
  Index **indices = NULL;
  for (const Block *block = h->top; block; block = block->outer) {
    if (!block->index || !expr_has_index(e, block->index))
      continue;
    if (!is_fixed_range(block->index->lo, block->index->hi))
      return (Site){0};
    arrins(indices, 0, block->index);
  }
  if (!table_pays(e, cost, indices))
    return (Site){0};
  Hoister *data = site_data_hoister(h);
  return (Site){data, data->root, joined_indices(indices, extra)};
}

static bool site_pays(const Block *block, Expr *e, int cost, Index **indices)
{
  if (indices)
    return table_pays(e, cost, indices);
  /* The first step inside an expression turns it into statements. */
  const bool in_expression = block->kind == BLOCK_FOLD || block->kind == BLOCK_CHOICE;
  return cost >= (in_expression && !block->steps ? COST_DIVISION : COST_ADDITION);
}

static Site outermost_site(Hoister *h, Expr *e, int cost, Index **extra)
{
  Site site = {0};
  if (cost == 0 || e->random)
    return site;
  if (!e->varies && !h->fills_data && !h->procedure->cold)
    site = data_site(h, e, cost, extra);
  if (site.hoister)
    return site;
  Index **indices = NULL;
  for (Block *block = h->top; block->outer && !changes_within(h, e, block); block = block->outer) {
    if (block->index && expr_has_index(e, block->index)) {
      if (!is_fixed_range(block->index->lo, block->index->hi))
        break;
      arrins(indices, 0, block->index);
      /* Other tables may need the same factors. */
      if (block->fills_table && e->op == OP_CHOLESKY && table_pays(e, cost, indices))
        site = (Site){h, block->outer, joined_indices(indices, extra)};
    } else if (block_is_loop(block) && site_pays(block->outer, e, cost, indices)) {
      site = (Site){h, block->outer, joined_indices(indices, extra)};
    }
  }
  return site;
}

static bool reads_array(const Expr *e)
{
  each (arg, e->args)
    if (e->op == OP_REF || reads_array(*arg))
      return true;
  return false;
}

typedef struct {
  bool is_guarded, found;
} Doubt;

static bool find_doubtful_bound(Expr *e, void *context)
{
  Doubt *doubt = context;
  for (int k = 0; k < 2 && expr_is_binder(e); k++) {
    Expr *bound = k ? e->index->hi : e->index->lo;
    doubt->found |= !reads_safely(bound) || (doubt->is_guarded && reads_array(bound));
  }
  return !doubt->found;
}

/* The bounds of a sum get no checks, and may be missing or out of range where a guard fails. */
static bool may_move(const Hoister *h, Expr *e, const Site *site)
{
  Doubt doubt = {0};
  for (const Block *block = h->top; block && block != site->block; block = block->outer)
    doubt.is_guarded |= block->kind == BLOCK_BRANCH || block->kind == BLOCK_CHOICE;
  expr_walk(e, find_doubtful_bound, &doubt);
  return !doubt.found;
}

Site site_checked(const Hoister *h, Expr *e, Site site)
{
  return site.hoister && may_move(h, e, &site) ? site : (Site){0};
}

Site site_find(Hoister *h, Expr *e, int cost, Index **extra)
{
  return site_checked(h, e, outermost_site(h, e, cost, extra));
}

Site site_here(Hoister *h)
{
  return (Site){h, h->top, NULL};
}

/* Tables that differ only in the names of their indices have the same key. */
static Expr *renamed(Expr *e, Index **indices, bool to_key)
{
  ExprMap *names = NULL;
  for (int k = 0; k < arrlen(indices); k++) {
    Expr *own = expr_index(indices[k]);
    Expr *common = expr_index(index_new(format("#%d", k), indices[k]->lo, indices[k]->hi));
    hmput(names, to_key ? own : common, to_key ? common : own);
  }
  return expr_replace_all(e, names);
}

static Expr *find_defined(Hoister *h, const Block *block, Expr *key, Expr *e)
{
  Expr *found = NULL;
  for (; block && !found; block = block->outer)
    found = known_find(h, block->defined, key, e);
  if (!found && h == h->hoisting->complete_data)
    found = known_find(h, h->hoisting->data->root->defined, key, e);
  return found;
}

Expr *site_define(Hoister *h, Site site, Expr *e, Fill *fill, void *context)
{
  Hoister *owner = site.hoister;
  Expr *key = renamed(e, site.indices, true);
  Expr *found = find_defined(owner, site.block, key, e);
  if (found)
    return renamed(found, site.indices, false);
  Block *top = owner->top;
  const bool moved = owner->moved;
  owner->moved = moved || owner != h || site.block != top;
  owner->top = site.block;
  Expr *value = fill(owner, e, &site, context);
  known_put(owner, &site.block->defined, key, renamed(value, site.indices, true));
  owner->top = top;
  owner->moved = moved;
  return value;
}

static Storage storage_at(const Site *site, const Axis *axes)
{
  const Hoister *h = site->hoister;
  if (!axes)
    return h->fills_data && site->block == h->root ? STORE_DATA : STORE_LOCAL;
  return h->procedure->section == SECTION_LOADING ? STORE_DATA : STORE_STATE;
}

Expr *site_variable(const Site *site, const char *name, Type type, Axis *axes)
{
  Axis *all = NULL;
  Expr **first = NULL;
  each (index, site->indices) {
    arrput(all, ((Axis){.lo = (*index)->lo, .hi = (*index)->hi}));
    arrput(first, expr_index(*index));
  }
  each (axis, axes) {
    arrput(all, *axis);
    arrput(first, axis->lo);
  }
  Hoisting *hoisting = site->hoister->hoisting;
  Variable *variable = variable_new(name, storage_at(site, all), type, all);
  hmput(hoisting->made, variable, true);
  /* The passes of the loops around a table take turns with it. */
  for (Block *block = site->block; block && all; block = block->outer)
    if (block->order == LOOP_ANY_ORDER)
      block->order = LOOP_ASCENDING;
  return expr_ref(variable, first);
}

void site_open_loops(const Site *site)
{
  each (index, site->indices)
    block_open(site->hoister, BLOCK_LOOP, *index, NULL)->fills_table = true;
}

void site_close_loops(const Site *site)
{
  Hoister *h = site->hoister;
  while (h->top != site->block) {
    const Block *loop = block_close(h);
    steps_loop(&h->top->steps, loop->index, loop->order, loop->steps);
  }
}

static Expr *fill_size(Hoister *h, Expr *e, const Site *site, void *context)
{
  (void)site, (void)context;
  Expr *size = expr_ref(variable_new("longest", STORE_DATA, TYPE_SIZE, NULL), NULL);
  h->moved = true;
  Expr *value = place(h, e);
  steps_set(&h->top->steps, size, value);
  return size;
}

Axis site_axis_for(Hoister *h, Expr *count)
{
  Expr *one = expr_number(1), *zero = expr_number(0);
  if (is_fixed_range(one, count))
    return (Axis){.lo = one, .hi = count};
  Expr *longest = expr_call2(FN_MAX, count->varies ? range_upper(count) : count, zero);
  while (longest->free)
    longest = expr_reduce(OP_MAXIMUM, arrlast(longest->free), longest);
  longest = expr_call2(FN_MAX, longest, zero);
  const bool loading = h->procedure->section == SECTION_LOADING;
  Hoister *owner = loading ? h : h->hoisting->data;
  Site site = {owner, owner->root, NULL};
  return (Axis){.lo = one,
                .hi = site_define(h, site, expr_make(OP_HELD, EXPRS(longest)), fill_size, NULL)};
}
