/* Traversal, and substitution that avoids capture. */
#include "algebra/substitute.h"

#include "algebra/graph.h"

static Notes *notes_take(void)
{
  Graph *graph = graph_current();
  Notes *notes = graph->idle_notes ? graph->idle_notes : NEW(Notes, 0);
  graph->idle_notes = notes->next;
  notes->traversal++;
  return notes;
}

static void notes_return(Notes *notes)
{
  Graph *graph = graph_current();
  notes->next = graph->idle_notes;
  graph->idle_notes = notes;
}

static Expr *noted(const Notes *notes, const Expr *e)
{
  const bool is_noted =
      e->id < notes->capacity && notes->by_id[e->id].traversal == notes->traversal;
  return is_noted ? notes->by_id[e->id].value : NULL;
}

static void note(Notes *notes, const Expr *e, Expr *value)
{
  if (e->id >= notes->capacity) {
    notes->capacity = 2 * (e->id + 1);
    notes->by_id = session_realloc(notes->by_id, (size_t)notes->capacity * sizeof *notes->by_id);
  }
  notes->by_id[e->id] = (struct Note){notes->traversal, value};
}

typedef struct {
  bool (*visit)(Expr *e, void *context);
  void *context;
  Notes *seen;
} Walk;

static void walk(Walk *w, Expr *e)
{
  if (e->args) {
    if (noted(w->seen, e))
      return;
    note(w->seen, e, e);
  }
  if (!w->visit(e, w->context))
    return;
  if (e->index) {
    walk(w, e->index->lo);
    walk(w, e->index->hi);
  }
  each (arg, e->args)
    walk(w, *arg);
}

void expr_walk(Expr *e, bool (*visit)(Expr *e, void *context), void *context)
{
  Walk w = {visit, context, notes_take()};
  walk(&w, e);
  notes_return(w.seen);
}

/* The binder `like`, over another index. */
static Expr *rebind(const Expr *like, Index *index, Expr **args)
{
  Expr binder = *like;
  binder.index = index;
  return expr_remake(&binder, args);
}

/* An index like the binder's with these bounds, that is free neither in it nor in `avoid`. */
static Index *index_moved(Expr *binder, Expr *lo, Expr *hi, Expr **avoid)
{
  avoid = expr_list(avoid, arrlenu(avoid));
  arrput(avoid, binder);
  return index_apart(index_new(binder->index->name, lo, hi), avoid, (int)arrlen(avoid));
}

typedef struct {
  Expr *(*change)(Expr *e, void *context);
  void *context;
  Notes *done;
} Transform;

static Expr *transform(Transform *t, Expr *e)
{
  Expr *result = noted(t->done, e);
  if (result)
    return result;
  Expr *like = e;
  if (expr_is_binder(e)) {
    Expr *lo = transform(t, e->index->lo), *hi = transform(t, e->index->hi);
    if (lo != e->index->lo || hi != e->index->hi) {
      Index *index = index_moved(e, lo, hi, NULL);
      Expr **args = expr_list(e->args, arrlenu(e->args));
      args[0] = expr_substitute(args[0], e->index, expr_index(index));
      like = rebind(e, index, args);
    }
  }
  Expr **args = NULL;
  bool same = true;
  each (arg, like->args) {
    Expr *changed = transform(t, *arg);
    same = same && changed == *arg;
    arrput(args, changed);
  }
  if (same)
    arrfree(args);
  result = t->change(same ? like : expr_remake(like, args), t->context);
  note(t->done, e, result);
  return result;
}

Expr *expr_transform(Expr *e, Expr *(*change)(Expr *e, void *context), void *context)
{
  Transform t = {change, context, notes_take()};
  Expr *result = transform(&t, e);
  notes_return(t.done);
  return result;
}

typedef struct {
  ExprMap *replacements;
  ExprMap *done;
} Replace;

static Expr *replace(Replace *r, Expr *e);

/* False only if `part` cannot occur in `e`. */
static bool may_contain(const Expr *e, const Expr *part)
{
  if ((e->reads & part->reads) != part->reads || e->depth < part->depth)
    return false;
  each (index, part->free)
    if (!expr_has_index(e, *index))
      return false;
  return true;
}

static Expr *replace_under_binder(Replace *r, Expr *e)
{
  Index *old = e->index;
  Replace inner = {0};
  Expr **values = NULL;
  bool captures = false;
  for (int k = 0; k < hmlen(r->replacements); k++) {
    const ExprMap entry = r->replacements[k];
    /* A key with the binder's index free means an outer index of that name. */
    if (expr_has_index(entry.key, old) || !may_contain(e->args[0], entry.key))
      continue;
    hmput(inner.replacements, entry.key, entry.value);
    arrput(values, entry.value);
    captures = captures || expr_has_index(entry.value, old);
  }
  Expr *lo = replace(r, old->lo), *hi = replace(r, old->hi);
  Index *index = old;
  if (captures || lo != old->lo || hi != old->hi) {
    index = index_moved(e, lo, hi, values);
    hmput(inner.replacements, expr_index(old), expr_index(index));
  }
  const bool unchanged = index == old && hmlen(inner.replacements) == hmlen(r->replacements);
  Expr **args = EXPRS(replace(unchanged ? r : &inner, e->args[0]));
  if (e->op == OP_PICK)
    arrput(args, replace(r, e->args[1]));
  return rebind(e, index, args);
}

static Expr *replace(Replace *r, Expr *e)
{
  Expr *result = hmget(r->replacements, e);
  if (result || !e->args || (result = hmget(r->done, e)))
    return result ? result : e;
  bool relevant = false;
  for (int k = 0; k < hmlen(r->replacements) && !relevant; k++)
    relevant = may_contain(e, r->replacements[k].key);
  if (!relevant)
    return e;
  if (expr_is_binder(e)) {
    result = replace_under_binder(r, e);
  } else {
    Expr **args = NULL;
    each (arg, e->args)
      arrput(args, replace(r, *arg));
    result = expr_remake(e, args);
  }
  hmput(r->done, e, result);
  return result;
}

Expr *expr_replace_all(Expr *e, ExprMap *replacements)
{
  return replacements ? replace(&(Replace){replacements, NULL}, e) : e;
}

Expr *expr_replace(Expr *e, Expr *old, Expr *replacement)
{
  ExprMap *replacements = NULL;
  hmput(replacements, old, replacement);
  return old == replacement ? e : expr_replace_all(e, replacements);
}

Expr *expr_substitute(Expr *e, Index *index, Expr *value)
{
  return expr_has_index(e, index) ? expr_replace(e, expr_index(index), value) : e;
}

typedef struct {
  Variable *old, *replacement;
} Redirect;

static Expr *redirect(Expr *e, void *context)
{
  const Redirect *r = context;
  if (e->op == OP_RECORDED && expr_mentions(e, r->replacement)) /* undo what was done below */
    return expr_remake(e, EXPRS(expr_redirect(e->args[0], r->replacement, r->old)));
  return e->op == OP_REF && e->variable == r->old ? expr_ref(r->replacement, e->args) : e;
}

Expr *expr_redirect(Expr *e, Variable *old, Variable *replacement)
{
  return expr_mentions(e, old) ? expr_transform(e, redirect, &(Redirect){old, replacement}) : e;
}
