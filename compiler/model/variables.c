/* Settles an unknown or a named value from its statements: axes, type, bounds and storage. */
#include <math.h>

#include "algebra/range.h"
#include "model/reader.h"

/* A named value that is deeper or larger than this is stored, so that chains of them stay small. */
enum { DEEPEST_SEEN_THROUGH = 200, LARGEST_SEEN_THROUGH = 4000, MOST_NESTED_SUMS = 4 };

static void fail_rank(Reader *r, const Definition *definition, ptrdiff_t rank)
{
  const Symbol *symbol = definition->symbol;
  if (reader_fail(r, definition->node->parts[0]->span,
                  "'%s' is defined twice: here as %s, and elsewhere as %s", symbol->name,
                  value_kind((int)arrlen(definition->region.at)), value_kind((int)rank)))
    diag_note(r->diag, symbol->span, "it is first defined here");
}

void variable_sketch(Reader *r, const Definition *definition)
{
  Symbol *symbol = definition->symbol;
  Region *alone = NULL;
  arrput(alone, definition->region);
  if (!symbol->sketched)
    symbol->variable->axes = region_axes(alone);
  else if (variable_rank(symbol->variable) != arrlen(definition->region.at))
    fail_rank(r, definition, variable_rank(symbol->variable));
  symbol->sketched = true;
}

/* Where a statement that is not read yet will reach, if it is shaped like `sibling`. */
static Region foreseen(Reader *r, const Definition *definition, const Definition *sibling)
{
  Definition copy = *definition;
  Place **ranges = NULL;
  copy.places = NULL;
  each (place, definition->places)
    arrput(copy.places, *place);
  while (sibling && arrlen(copy.places) < arrlen(sibling->places))
    arrput(copy.places, (Place){0});
  for (int d = 0; d < arrlen(copy.places); d++) {
    if (copy.places[d].at)
      continue;
    const bool told = sibling && d < arrlen(sibling->places);
    Axis axis = told ? sibling->places[d].range : (Axis){0};
    if (axis.lo && (arrlen(axis.lo->free) || arrlen(axis.hi->free)))
      axis = (Axis){0};
    statement_fill(r, &copy.places[d], axis, definition->node->parts[0]->span);
    arrput(ranges, &copy.places[d]);
  }
  r->here.scope = definition->statement->scope;
  (void)statement_loops(r, ranges, arrlen(ranges));
  return (Region){r->here.scope, statement_indices(&copy)};
}

static const Definition *first_read(const Symbol *symbol)
{
  each (definition, symbol->definitions)
    if ((*definition)->done && !(*definition)->failed)
      return *definition;
  return symbol->whole ? first_read(symbol->whole) : NULL;
}

/* An axis that labels index runs over their whole set, unless it may reach beyond it. */
static Axis *labelled(const Symbol *symbol, const Region *regions, Axis *axes)
{
  for (int d = 0; d < arrlen(axes); d++) {
    Variable *set = NULL;
    each (definition, symbol->definitions)
      if (d < arrlen((*definition)->places) && (*definition)->places[d].range.labels)
        set = (*definition)->places[d].range.labels;
    const Axis whole = {expr_number(1), set ? expr_ref(set, NULL) : NULL, set};
    each (region, regions)
      if (set &&
          !(range_at_most(whole.lo, region->at[d]) && range_at_most(region->at[d], whole.hi)))
        set = NULL;
    if (set)
      axes[d] = whole;
  }
  return axes;
}

/* Gives the variable its axes, and returns the region of each statement; NULL after a fault. */
static Region *set_axes(Reader *r, Symbol *symbol)
{
  reader_start(r);
  Region *regions = NULL;
  const Definition *sibling = first_read(symbol);
  each (at, symbol->definitions) {
    Definition *definition = *at;
    r->failed |= definition->failed || symbol->failed;
    if (!definition->done && !r->failed)
      definition->region = foreseen(r, definition, sibling);
    if (regions && arrlen(definition->region.at) != arrlen(regions[0].at))
      fail_rank(r, definition, arrlen(regions[0].at));
    arrput(regions, definition->region);
  }
  symbol->readable = true;
  symbol->failed = r->failed;
  if (r->failed)
    return NULL;
  symbol->variable->axes = labelled(symbol, regions, region_axes(regions));
  return regions;
}

static bool all_values(const Symbol *symbol, bool (*test)(const Expr *))
{
  each (definition, symbol->definitions)
    if ((*definition)->done && !(*definition)->failed && !test((*definition)->statement->value))
      return false;
  return true;
}

static bool is_whole(const Expr *e)
{
  return e->whole;
}

static bool is_fixed(const Expr *e)
{
  return !e->varies;
}

/* What is left of `room` once `e` is written out with nothing shared; negative if it does not fit.
 */
static int room_after(const Expr *e, int room)
{
  room--;
  for (int k = 0; k < expr_arity(e) && room >= 0; k++)
    room = room_after(e->args[k], room);
  return room;
}

/* How deep its sums of unknowns go. Each level of a power of a matrix doubles the loops. */
static int nested_sums(const Expr *e)
{
  int most = 0;
  each (arg, e->varies ? e->args : NULL) {
    const int own = nested_sums(*arg);
    most = own > most ? own : most;
  }
  return most + (e->op == OP_SUM && e->varies);
}

static bool is_small(const Expr *e)
{
  return e->depth <= DEEPEST_SEEN_THROUGH && room_after(e, LARGEST_SEEN_THROUGH) >= 0 &&
         nested_sums(e) <= MOST_NESTED_SUMS;
}

void variable_publish(Reader *r, Symbol *symbol)
{
  Variable *variable = symbol->variable;
  (void)set_axes(r, symbol);
  if (symbol->kind != SYMBOL_NAMED)
    return;
  variable->declaration->stored = true;
  variable->storage = symbol->random ? STORE_STATE : STORE_DATA;
  variable->type = !symbol->real && all_values(symbol, is_whole) ? TYPE_INT : TYPE_REAL;
}

static bool is_nonempty(Scope scope)
{
  each (level, scope)
    if (level->condition || expr_is(region_at_most(level->index->lo, level->index->hi), 0))
      return false;
  return true;
}

/* The overlaps that depend on the data are found on loading. */
static void check_overlaps(Reader *r, const Symbol *symbol, const Region *regions)
{
  for (int later = 1; later < arrlen(regions) && !r->failed; later++)
    for (int earlier = 0; earlier < later; earlier++) {
      const Region a = regions[earlier], b = regions[later];
      const bool twice = (expr_is(region_contains(a, b.at, NULL), 1) && is_nonempty(b.scope)) ||
                         (expr_is(region_contains(b, a.at, NULL), 1) && is_nonempty(a.scope));
      const Span left = symbol->definitions[later]->node->parts[0]->span;
      if (twice && reader_fail(r, left, "'%s' is defined twice", span_text(left)))
        diag_note(r->diag, symbol->definitions[earlier]->node->parts[0]->span,
                  "it is first defined here");
    }
}

static void set_bounds(Variable *variable)
{
  Expr *lower = expr_number(INFINITY), *upper = expr_number(-INFINITY);
  const bool discrete = variable->type != TYPE_REAL;
  each (at, variable->declaration->statements) {
    const Statement *statement = *at;
    each (branch, statement->branches) {
      lower = region_widen(lower, statement->scope, branch->lower, false, discrete);
      upper = region_widen(upper, statement->scope, branch->upper, true, discrete);
    }
    if (statement->value) {
      const Range range = range_of(statement->value);
      lower = region_outer(lower, expr_number(range.maybe_nan ? -INFINITY : range.lo), false);
      upper = region_outer(upper, expr_number(range.maybe_nan ? INFINITY : range.hi), true);
    }
  }
  variable->lower = expr_is(lower, -INFINITY) ? NULL : lower;
  variable->upper = expr_is(upper, INFINITY) ? NULL : upper;
  range_forget();
}

static void settle_named(Symbol *symbol, const Region *regions)
{
  Variable *variable = symbol->variable;
  const bool fixed = all_values(symbol, is_fixed);
  bool stored =
      symbol->observations || arrlen(regions) > SHORT_TABLE || !all_values(symbol, is_small);
  symbol->labels = symbol->definitions[0]->labels;
  each (definition, symbol->definitions) {
    stored = stored || !region_is_solvable((*definition)->region) ||
             (fixed && (*definition)->long_table);
    if ((*definition)->labels != symbol->labels)
      symbol->labels = NULL;
  }
  variable->declaration->stored = stored;
  variable->storage = fixed ? STORE_DATA : STORE_STATE;
  variable->type = all_values(symbol, expr_is_condition) ? TYPE_BOOL
                   : all_values(symbol, is_whole)        ? TYPE_INT
                                                         : TYPE_REAL;
}

void variable_finish(Reader *r, Symbol *symbol)
{
  Variable *variable = symbol->variable;
  Declaration *declaration = variable->declaration;
  const bool published = symbol->readable;
  const Region *regions = set_axes(r, symbol);
  symbol->finished = true;
  if (!regions)
    return;
  declaration->covered = region_covers(regions, variable->axes);
  if (!declaration->covered)
    check_overlaps(r, symbol, regions);
  symbol->failed = r->failed;
  declaration->reported = symbol->reported;
  declaration->observed = symbol->observations != NULL;
  if (symbol->kind == SYMBOL_NAMED && !published)
    settle_named(symbol, regions);
  else if (symbol->kind == SYMBOL_NAMED)
    symbol->misjudged = variable->type == TYPE_INT && !all_values(symbol, is_whole);
  each (definition, symbol->definitions) {
    (*definition)->statement->target = expr_ref(variable, (*definition)->region.at);
    arrput(declaration->statements, (*definition)->statement);
  }
  if (symbol->kind == SYMBOL_UNKNOWN ||
      (declaration->stored && !published && !declaration->observed))
    set_bounds(variable);
}
