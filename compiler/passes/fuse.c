/* Makes one pass over a range out of several. */
#include "algebra/substitute.h"
#include "passes/effects.h"
#include "passes/tidy.h"

/* These bound the search, and the body that the C compiler must find registers for. */
enum { STEPS_SEARCHED = 64, LONGEST_BODY = 48 };

/* How a step uses one variable. */
typedef struct {
  Variable *key;
  int uses;
  Expr *element; /* if it is always the same one */
} Access;

/* A step, with the comments before it. */
typedef struct {
  Step *comments;
  Step step;
  Access *accesses;
  bool is_fixed; /* nothing moves past it */
  bool scatters; /* it adds at a place that its data choose, which vectors do badly */
  bool is_nested;
  bool is_slow;
} Item;

static void note_access(Expr *ref, int use, void *context)
{
  Item *item = context;
  const ptrdiff_t at = hmgeti(item->accesses, ref->variable);
  if (at < 0) {
    hmputs(item->accesses, ((Access){ref->variable, use, ref}));
  } else {
    item->accesses[at].uses |= use;
    if (item->accesses[at].element != ref)
      item->accesses[at].element = NULL;
  }
  each (arg, ref->args)
    item->scatters |= use == USE_ADD && (*arg)->op != OP_INDEX && (*arg)->free && (*arg)->reads;
}

static bool is_loop(const Step *step)
{
  return step->kind == STEP_LOOP;
}

static Item item_of(Step *comments, Step step)
{
  Item item = {.comments = comments, .step = step, .is_fixed = effects_hidden(&step)};
  effects_visit(&step, note_access, &item);
  item.is_slow = is_loop(&step) && effects_slow(&step);
  each (inner, step.body)
    item.is_nested |= effects_any(inner, is_loop);
  return item;
}

static bool uses_clash(int a, int b)
{
  return (a | b) != USE_READ && (a | b) != USE_ADD;
}

static bool is_own_element(const Expr *element, Index *index)
{
  for (int k = 0; element && k < expr_arity(element); k++)
    if (element->args[k] == expr_index(index))
      return true;
  return false;
}

/* Whether their order matters. Within one pass of `index`, each element of that pass may be shared.
 */
static bool clash(Item *a, Item *b, Index *index)
{
  if (a->is_fixed || b->is_fixed)
    return true;
  for (int k = 0; k < hmlen(b->accesses); k++) {
    const Access *second = &b->accesses[k];
    const ptrdiff_t at = hmgeti(a->accesses, second->key);
    if (at < 0 || !uses_clash(a->accesses[at].uses, second->uses))
      continue;
    if (!index || a->accesses[at].element != second->element ||
        !is_own_element(second->element, index))
      return true;
  }
  return false;
}

static bool are_alike(const Item *a, const Item *b)
{
  const Step *first = &a->step, *second = &b->step;
  return first->kind == STEP_LOOP && first->order == LOOP_ANY_ORDER &&
         first->index->lo == second->index->lo && first->index->hi == second->index->hi &&
         a->scatters == b->scatters && a->is_nested == b->is_nested &&
         arrlen(first->body) + arrlen(second->body) <= LONGEST_BODY;
}

typedef struct {
  Index *old, *replacement;
} Renaming;

static Expr *rename_index(Expr *e, void *context)
{
  const Renaming *r = context;
  return expr_substitute(e, r->old, expr_index(r->replacement));
}

/* An inner loop would hide the new index, or has bounds that would have to change too. */
static bool resists_renaming(const Step *steps, const Renaming *r)
{
  each (step, steps) {
    if (step->index &&
        (step->index == r->replacement || expr_has_index(expr_index(step->index), r->old)))
      return true;
    if (resists_renaming(step->body, r) || resists_renaming(step->otherwise, r))
      return true;
  }
  return false;
}

/* The same loop over another index of the same range. */
static bool rename_loop(Item *item, Index *index)
{
  Renaming r = {item->step.index, index};
  if (r.old == index)
    return true;
  if (resists_renaming(item->step.body, &r))
    return false;
  Step step = item->step;
  step.index = index;
  step.body = steps_map(step.body, rename_index, &r);
  *item = item_of(item->comments, step);
  return true;
}

static bool clashes_with_any(Item *items, Item *item)
{
  each (earlier, items)
    if (clash(earlier, item, NULL))
      return true;
  return false;
}

/* Joins `loop` to items[at]. Of the items between, those that need the first loop go after both. */
static bool join(Item **items, ptrdiff_t at, Item loop)
{
  Item first = (*items)[at], *before = NULL, *after = NULL;
  /* An index with no primes is likely to be the model's own. */
  const bool renamed = loop.step.index->primes < first.step.index->primes
                           ? rename_loop(&first, loop.step.index)
                           : rename_loop(&loop, first.step.index);
  if (!renamed || clash(&first, &loop, loop.step.index))
    return false;
  /* A processor overlaps only a few passes, so it runs two short chains of latency sooner than one
   * long one. */
  if (first.is_slow && loop.is_slow && clash(&first, &loop, NULL))
    return false;
  for (ptrdiff_t k = at + 1; k < arrlen(*items); k++) {
    Item *between = &(*items)[k];
    if (clash(&first, between, NULL) || clashes_with_any(after, between))
      arrput(after, *between);
    else
      arrput(before, *between);
  }
  if (clashes_with_any(after, &loop))
    return false;
  Step fused = first.step;
  fused.body = NULL;
  steps_append(&fused.body, first.step.body);
  steps_append(&fused.body, loop.comments);
  steps_append(&fused.body, loop.step.body);
  hmfree(first.accesses);
  hmfree(loop.accesses);
  arrsetlen(*items, at);
  each (item, before)
    arrput(*items, *item);
  arrput(*items, item_of(first.comments, fused));
  each (item, after)
    arrput(*items, *item);
  return true;
}

static void add_item(Item **items, Item item)
{
  const bool may_fuse = is_loop(&item.step) && item.step.order == LOOP_ANY_ORDER && !item.is_fixed;
  const ptrdiff_t count = arrlen(*items);
  for (ptrdiff_t at = count - 1; may_fuse && at >= 0 && at >= count - STEPS_SEARCHED; at--) {
    Item *earlier = &(*items)[at];
    if (are_alike(earlier, &item) && join(items, at, item))
      return;
    if (earlier->is_fixed ||
        (is_loop(&earlier->step) && are_alike(earlier, &item) && clash(earlier, &item, NULL)))
      break;
  }
  arrput(*items, item);
}

Step *tidy_fuse(const Step *steps)
{
  Item *items = NULL;
  Step *comments = NULL, *fused = NULL;
  each (step, steps) {
    if (step->kind == STEP_COMMENT) {
      arrput(comments, *step);
    } else {
      add_item(&items, item_of(comments, *step));
      comments = NULL;
    }
  }
  each (item, items) {
    hmfree(item->accesses);
    item->step.body = tidy_fuse(item->step.body);
    item->step.otherwise = tidy_fuse(item->step.otherwise);
    steps_append(&fused, item->comments);
    arrput(fused, item->step);
  }
  steps_append(&fused, comments);
  return fused;
}
