/* Values that rows reach through a key, such as their group: a table over the key's range is filled
 * once, by a scatter if the value is a sum over the rows that match, and each use reads it. */
#include <math.h>

#include "algebra/range.h"
#include "algebra/reads.h"
#include "algebra/sums.h"
#include "passes/factor.h"
#include "passes/hoister.h"
#include "passes/names.h"

enum { MASKED_KEYS = 4, WIDEST_KEY = 1000000, KEYS_TRIED = 4, NODES_SEARCHED = 200 };

/* The condition inside == outside, of which only the first depends on the row. */
typedef struct {
  Expr *inside, *outside;
  Index *slot;      /* over the values that the table has room for */
  bool is_complete; /* no row has a value outside that range */
} Key;

/* The sum of `value` over the rows that meet the conditions and match the keys. */
typedef struct {
  Index **rows;
  Expr **conditions;
  Key *keys;
  Expr *value;
} Scatter;

static bool has_any_index(const Expr *e, Index **indices)
{
  each (index, indices)
    if (expr_has_index(e, *index))
      return true;
  return false;
}

static bool is_among(const Index *index, Index **indices)
{
  each (other, indices)
    if (*other == index)
      return true;
  return false;
}

static Scatter peel(Hoister *h, Expr *e)
{
  Scatter s = {0};
  for (;;) {
    if (e->op == OP_SUM) {
      /* Equal sums share a table even if their indices were told apart. */
      Index *row = block_fresh_index(h, e->index->name, e->index->lo, e->index->hi);
      if (is_among(row, s.rows))
        row = index_unique(row);
      arrput(s.rows, row);
      e = expr_substitute(e->args[0], e->index, expr_index(row));
    } else if (e->op == OP_SELECT && expr_is(e->args[2], 0)) {
      Expr **conjuncts = conjuncts_of(e->args[0]);
      each (conjunct, conjuncts)
        arrput(s.conditions, *conjunct);
      e = e->args[1];
    } else if (e->op == OP_EQUAL) {
      arrput(s.conditions, e);
      e = expr_number(1);
    } else {
      s.value = e;
      return s;
    }
  }
}

static bool changes_in_a_loop(Hoister *h, Expr *e)
{
  for (const Block *block = h->top; block; block = block->outer)
    if (block_is_loop(block) && changes_within(h, e, block))
      return true;
  return e->free != NULL;
}

typedef struct {
  const Key *key;
  const Axis *axis;
} AxisSearch;

static bool find_axis(Expr *e, void *context)
{
  AxisSearch *search = context;
  for (int k = 0; k < expr_arity(e) && e->op == OP_REF && !search->axis; k++) {
    const Variable *used = e->args[k]->variable;
    if (used && (used == search->key->inside->variable || used == search->key->outside->variable))
      search->axis = &e->variable->axes[k];
  }
  return !search->axis;
}

static void find_axis_in(Expr *ref, int use, void *context)
{
  (void)use;
  find_axis(ref, context);
}

static bool is_table_range(Expr *lo, Expr *hi)
{
  const bool is_vast = (lo->op == OP_NUMBER && !(lo->number > -WIDEST_KEY)) ||
                       (hi->op == OP_NUMBER && !(hi->number < WIDEST_KEY));
  return is_fixed_range(lo, hi) && lo->whole && hi->whole && !is_vast;
}

/* An axis that the key indexes somewhere in the procedure. */
static const Axis *indexed_axis(const Hoister *h, const Key *key)
{
  AxisSearch search = {key, NULL};
  each (step, h->hoisting->source->steps)
    if (!search.axis)
      effects_visit(step, find_axis_in, &search);
  return search.axis;
}

/* One end of the values of a key, over all rows. */
static Expr *end_of(Expr *key, bool upper)
{
  const Variable *variable = key->variable;
  Expr *end = variable ? (upper ? variable->upper : variable->lower) : NULL;
  if (!end)
    end = upper ? range_upper(key) : range_lower(key);
  return end->free ? expr_number(upper ? range_of(key).hi : range_of(key).lo) : end;
}

static bool choose_slot(Hoister *h, Key *key)
{
  Expr *outside = key->outside;
  if (outside->op == OP_INDEX && is_fixed_range(outside->index->lo, outside->index->hi)) {
    key->slot = index_unique(outside->index);
    return true;
  }
  const Axis *axis = indexed_axis(h, key);
  Expr *lo = end_of(key->inside, false), *hi = end_of(key->inside, true);
  key->is_complete = is_table_range(lo, hi);
  if (!key->is_complete && axis)
    lo = axis->lo, hi = axis->hi;
  if (!key->is_complete && !axis)
    lo = end_of(outside, false), hi = end_of(outside, true);
  key->slot = is_table_range(lo, hi) ? index_unique(index_new("key", lo, hi)) : NULL;
  return key->slot != NULL;
}

static bool match_key(Hoister *h, const Scatter *s, Expr *condition, Key *key)
{
  if (condition->op != OP_EQUAL)
    return false;
  const bool first = has_any_index(condition->args[0], s->rows);
  *key = (Key){.inside = condition->args[!first], .outside = condition->args[first]};
  if (!has_any_index(key->inside, s->rows) || has_any_index(key->outside, s->rows) ||
      !key->inside->whole || !key->outside->whole || !changes_in_a_loop(h, key->outside))
    return false;
  Expr *outside = key->outside;
  if (outside->op == OP_ADD && expr_arity(outside) == 2) {
    const int shift = outside->args[1]->op == OP_NUMBER;
    if (outside->args[shift]->op == OP_NUMBER) {
      key->inside = expr_sub(key->inside, outside->args[shift]);
      key->outside = outside->args[!shift];
    }
  }
  return choose_slot(h, key);
}

/* Moves the conditions that are keys to `keys`, and rids the rest of their outer sides. */
static void find_keys(Hoister *h, Scatter *s)
{
  for (int k = 0; k < arrlen(s->conditions); k++) {
    Key key;
    if (!match_key(h, s, s->conditions[k], &key))
      continue;
    arrput(s->keys, key);
    arrdel(s->conditions, k);
    k--;
    each (condition, s->conditions)
      *condition = expr_replace(*condition, key.outside, key.inside);
    s->value = expr_replace(s->value, key.outside, key.inside);
  }
}

/* A few masked passes, each in vectors, beat one scalar pass. Data are summed only once anyway. */
static bool masks_are_faster(const Scatter *s)
{
  double passes = 1;
  each (key, s->keys)
    passes *= key->outside->op == OP_INDEX ? factor_literal_count(key->slot) : INFINITY;
  return passes <= MASKED_KEYS;
}

/* One element of the table, as an expression. */
static Expr *slot_sum(const Scatter *s)
{
  Expr *guard = reads_all(s->conditions);
  each (key, s->keys)
    guard = expr_and(guard, expr_equal(key->inside, expr_index(key->slot)));
  Expr *sum = expr_select(guard, s->value, expr_number(0));
  for (ptrdiff_t k = arrlen(s->rows) - 1; k >= 0; k--)
    sum = expr_sum(s->rows[k], sum);
  return sum;
}

static Step *within_loops(Index **indices, ptrdiff_t count, Step *body)
{
  for (ptrdiff_t k = count - 1; k >= 0; k--) {
    Step *loop = NULL;
    steps_loop(&loop, indices[k], LOOP_ANY_ORDER, body);
    body = loop;
  }
  return body;
}

static Expr *fill_scatter(Hoister *h, Expr *e, const Site *site, void *context)
{
  const Scatter *s = context;
  const ptrdiff_t outer = arrlen(site->indices) - arrlen(s->keys);
  Expr *element = site_variable(site, name_for(e), e->whole ? TYPE_INT : TYPE_REAL, NULL);
  Step *clear = NULL, *add = NULL, *pass = NULL;
  steps_set(&clear, element, expr_number(0));
  hoist_steps(h, within_loops(site->indices, arrlen(site->indices), clear));

  Expr **at = expr_list(element->args, (size_t)outer);
  Expr **conditions = expr_list(s->conditions, arrlenu(s->conditions));
  each (key, s->keys) {
    arrput(at, key->inside);
    reads_require(&conditions, key->slot->lo, key->inside, key->slot->hi);
  }
  steps_add(&add, expr_ref(element->variable, at), s->value);
  if (conditions)
    steps_if(&pass, reads_all(conditions), add, NULL);
  Step *rows = within_loops(s->rows, arrlen(s->rows), conditions ? pass : add);
  hoist_steps(h, within_loops(site->indices, outer, rows));
  return element;
}

/* The table's element at the outer sides of the keys. */
static Expr *look_up(Hoister *h, const Scatter *s, Expr *e, Expr *element)
{
  ExprMap *at = NULL;
  Expr **checks = NULL;
  bool is_complete = true;
  each (key, s->keys) {
    const ptrdiff_t before = arrlen(checks);
    reads_require(&checks, key->slot->lo, key->outside, key->slot->hi);
    is_complete &= key->is_complete || arrlen(checks) == before;
    hmput(at, expr_index(key->slot), key->outside);
  }
  Expr *read = place_indices(h, expr_replace_all(element, at));
  return place_with_fallback(h, reads_all(checks), read, is_complete ? expr_number(0) : e);
}

Expr *scatter_place(Hoister *h, Expr *e)
{
  if (e->op != OP_SUM || e->random || !block_enclosing_loop(h->top))
    return NULL;
  Scatter s = peel(h, e);
  find_keys(h, &s);
  if (!s.keys || (e->varies && masks_are_faster(&s)))
    return NULL;
  Index **slots = NULL;
  each (key, s.keys)
    arrput(slots, key->slot);
  Expr *sum = slot_sum(&s);
  const Site site = site_find(h, sum, COST_DIVISION, slots);
  /* It pays only if the table serves many keys. */
  each (key, s.keys)
    each (index, key->outside->free)
      if (expr_has_index(sum, *index) && arrlen(key->outside->free) == 1)
        return NULL;
  return site.hoister ? look_up(h, &s, e, site_define(h, site, sum, fill_scatter, &s)) : NULL;
}

/* Gathers. */

typedef struct {
  Expr *key;
  const Axis *axis;
} Gather;

typedef struct {
  const Expr *whole;
  Gather *found;
  int budget;
} GatherSearch;

static bool is_free_in(const Expr *part, const Expr *whole)
{
  each (index, part->free)
    if (!expr_has_index(whole, *index))
      return false;
  return true;
}

static bool find_gathers(Expr *e, void *context)
{
  GatherSearch *search = context;
  for (int k = 0; k < expr_arity(e) && e->op == OP_REF; k++)
    if (e->args[k]->op == OP_REF && is_free_in(e->args[k], search->whole))
      arrput(search->found, ((Gather){e->args[k], &e->variable->axes[k]}));
  return arrlen(search->found) < KEYS_TRIED && --search->budget > 0;
}

/* Whether computing `e` surely reads an array at the key, which proves the key in range. */
static bool is_always_read(const Expr *e, Gather gather, int *budget)
{
  const bool is_lazy = e->op == OP_SELECT || e->op == OP_AND || e->op == OP_OR;
  if (--*budget < 0 || (expr_is_binder(e) && e->op != OP_ARRAY))
    return false;
  for (int k = 0; k < (is_lazy ? 1 : expr_arity(e)); k++)
    if ((e->op == OP_REF && e->args[k] == gather.key && &e->variable->axes[k] == gather.axis) ||
        is_always_read(e->args[k], gather, budget))
      return true;
  return false;
}

static Expr *try_gather(Hoister *h, Expr *e, Gather gather, Fill *fill)
{
  if (!changes_in_a_loop(h, gather.key))
    return NULL;
  Index *slot = index_unique(index_new("key", gather.axis->lo, gather.axis->hi));
  Expr *each_key = expr_replace(e, gather.key, expr_index(slot));
  if (!expr_has_index(each_key, slot) || has_any_index(each_key, gather.key->free) ||
      !table_pays(each_key, COST_DIVISION, each_key->free))
    return NULL;
  Index **slots = NULL;
  arrput(slots, slot);
  const Site site = site_find(h, each_key, COST_DIVISION, slots);
  if (!site.hoister || block_enclosing_loop(site.block))
    return NULL;
  Expr **checks = NULL;
  reads_require(&checks, slot->lo, gather.key, slot->hi);
  /* Where the key is out of range, the value then means nothing, and any element will do. */
  const bool needs_key = !checks || is_always_read(e, gather, &(int){NODES_SEARCHED});
  if (!needs_key && matrix_is_whole(e))
    return NULL;
  Expr *element = site_define(h, site, each_key, fill, NULL), *key = gather.key;
  if (needs_key && h->moved)
    key = expr_select(reads_all(checks), key, slot->lo);
  Expr *read = place_indices(h, expr_substitute(element, slot, key));
  return needs_key ? read : place_with_fallback(h, reads_all(checks), read, e);
}

Expr *gather_place(Hoister *h, Expr *e, Fill *fill)
{
  if (e->random || !block_enclosing_loop(h->top))
    return NULL;
  GatherSearch search = {e, NULL, NODES_SEARCHED};
  expr_walk(e, find_gathers, &search);
  Expr *result = NULL;
  each (gather, search.found)
    if (!result)
      result = try_gather(h, e, *gather, fill);
  return result;
}
