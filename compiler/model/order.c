/* Reads a model's statements in an order in which what each mentions is ready.
 *
 * Names that depend on one another are read together. When none of their statements can be read,
 * one name on a cycle is published: its axes are settled early, and if it is a named value it is
 * stored, so that the others can read it without seeing through it. */
#include "model/components.h"
#include "model/reader.h"

static bool is_defined(const Symbol *symbol)
{
  return symbol->kind == SYMBOL_UNKNOWN || symbol->kind == SYMBOL_NAMED;
}

static bool is_sample(const Definition *definition)
{
  return definition->node->kind == NODE_SAMPLE && !definition->copied;
}

static bool reads_random(const Symbol *symbol)
{
  each (definition, symbol->definitions)
    each (mention, is_sample(*definition) ? NULL : (*definition)->mentions)
      if (mention->symbol->random && !mention->shape_only)
        return true;
  return symbol->kind == SYMBOL_UNKNOWN;
}

static void mark_random(Symbol **group)
{
  for (bool changed = true; changed;) {
    changed = false;
    each (symbol, group)
      if (!(*symbol)->random && reads_random(*symbol))
        changed = (*symbol)->random = true;
  }
}

/* Its single indices only: what its ranges hold is not known yet. */
static Region outline(const Definition *definition)
{
  Region region = {definition->statement->scope, NULL};
  each (place, definition->places) {
    Index *index =
        place->range.lo ? index_unique(index_new("i", place->range.lo, place->range.hi)) : NULL;
    region.scope = index ? scope_with_index(region.scope, index) : region.scope;
    arrput(region.at, index ? expr_index(index) : place->at);
  }
  return region;
}

/* A `~` on a named value observes it, unless it gives the array further, unknown, elements. */
static bool observes(const Symbol *symbol, const Definition *sample)
{
  each (other, symbol->random ? NULL : symbol->definitions)
    if (!is_sample(*other) && !region_disjoint(outline(*other), outline(sample)))
      return true;
  return false;
}

/* Moves `a[j] ~ D` to `a_free[j] ~ D`, and returns `a[j] = a_free[j]`. */
static Definition *split_off(Reader *r, Symbol *symbol, Definition *sample)
{
  if (!symbol->drawn) {
    const char *name = format("%s_free", symbol->name);
    while (names_symbol(r->names, name))
      name = format("%s_", name);
    symbol->drawn = declare_symbol(r->names, name, sample->node->parts[0]->span, SYMBOL_UNKNOWN);
    symbol->drawn->whole = symbol;
    symbol->reported = true;
  }
  Definition *copy = NEW(Definition, .node = sample->node, .clauses = sample->clauses,
                         .symbol = symbol, .copied = sample);
  arrput(copy->mentions, ((Mention){symbol->drawn, false}));
  sample->symbol = symbol->drawn;
  arrput(symbol->drawn->definitions, sample);
  arrput(r->names->definitions, copy);
  statement_open(r, copy);
  return copy;
}

static void sort_samples(Reader *r, Symbol *symbol)
{
  Definition **kept = NULL;
  each (definition, symbol->definitions) {
    if (!is_sample(*definition))
      arrput(kept, *definition);
    else if (observes(symbol, *definition))
      arrput(symbol->observations, *definition);
    else
      arrput(kept, split_off(r, symbol, *definition));
  }
  symbol->definitions = kept;
  reader_start(r);
  if (symbol->observations && symbol->drawn)
    reader_fail(r, symbol->observations[0]->node->parts[0]->span,
                "this element is defined twice: with '=' and with '~'");
  symbol->failed |= r->failed;
}

/* A name that the statement waits for, or NULL. */
static Symbol *awaited(const Mention *mentions)
{
  each (mention, mentions)
    if (!mention->symbol->readable)
      return mention->symbol;
  return NULL;
}

static bool advance(Reader *r, Symbol *symbol)
{
  bool progress = false, waiting = false;
  each (definition, symbol->definitions) {
    if ((*definition)->done)
      continue;
    if (awaited((*definition)->mentions)) {
      waiting = true;
      continue;
    }
    statement_read(r, *definition);
    progress = true;
  }
  if (!waiting)
    variable_finish(r, symbol);
  return progress || !waiting;
}

static Symbol *blocker(const Symbol *symbol)
{
  each (definition, symbol->definitions)
    if (!(*definition)->done)
      return awaited((*definition)->mentions);
  return NULL;
}

/* An unknown costs nothing to publish, and a statement already read tells the shape. */
static int merit(const Symbol *symbol)
{
  bool started = false;
  each (definition, symbol->definitions)
    started |= (*definition)->done;
  return 2 * (symbol->kind == SYMBOL_UNKNOWN) + started;
}

static Symbol *cycle_breaker(Symbol *waiting, ptrdiff_t group_size)
{
  for (ptrdiff_t k = 0; k < group_size; k++)
    waiting = blocker(waiting);
  Symbol *best = waiting;
  for (Symbol *next = blocker(waiting); next != waiting; next = blocker(next))
    if (merit(next) > merit(best))
      best = next;
  return best;
}

static void read_group(Reader *r, Symbol **group)
{
  each (at, group) {
    Symbol *symbol = *at;
    const bool unknown = symbol->kind == SYMBOL_UNKNOWN;
    reader_start(r);
    symbol->variable =
        input_variable(symbol->name, symbol->span, unknown ? ROLE_UNKNOWN : ROLE_NAMED,
                       unknown ? sample_type(r, symbol) : TYPE_REAL);
    symbol->failed |= r->failed;
  }
  for (;;) {
    Symbol *waiting = NULL;
    bool progress = false;
    each (symbol, group) {
      if (!(*symbol)->finished)
        progress |= advance(r, *symbol);
      if (!(*symbol)->finished)
        waiting = *symbol;
    }
    if (!waiting)
      return;
    if (!progress)
      variable_publish(r, cycle_breaker(waiting, arrlen(group)));
  }
}

static void open_group(Reader *r, Symbol **group)
{
  each (symbol, group)
    (*symbol)->readable = (*symbol)->sketched = (*symbol)->finished = false;
  each (symbol, group)
    each (definition, (*symbol)->definitions)
      statement_open(r, *definition);
}

/* A recurrence is taken to be whole if it starts so; if that was wrong, it is read again. */
static bool must_reread(Symbol **group)
{
  bool misjudged = false;
  each (symbol, group) {
    misjudged |= (*symbol)->misjudged;
    (*symbol)->real |= (*symbol)->misjudged;
    (*symbol)->misjudged = false;
  }
  return misjudged;
}

static void read_component(Reader *r, const int *members)
{
  Symbol **group = NULL, **drawn = NULL;
  each (member, members) {
    Symbol *symbol = r->names->symbols[*member];
    if (is_defined(symbol))
      arrput(group, symbol);
    else if (!symbol->readable)
      input_declare(r, symbol);
  }
  mark_random(group);
  open_group(r, group);
  each (symbol, group) {
    if ((*symbol)->kind == SYMBOL_NAMED)
      sort_samples(r, *symbol);
    if ((*symbol)->drawn)
      arrput(drawn, (*symbol)->drawn);
  }
  each (symbol, drawn)
    arrput(group, *symbol);
  mark_random(group);
  read_group(r, group);
  while (must_reread(group)) {
    open_group(r, group);
    read_group(r, group);
  }
}

static int *needs_of(const Symbol *symbol)
{
  int *needs = NULL;
  each (mention, symbol->mentions)
    arrput(needs, mention->symbol->id);
  each (definition, symbol->definitions)
    each (mention, (*definition)->mentions)
      arrput(needs, mention->symbol->id);
  return needs;
}

void order_read_all(Reader *r)
{
  int **needs = NULL;
  each (symbol, r->names->symbols) {
    arrput(needs, needs_of(*symbol));
    if ((*symbol)->kind == SYMBOL_SET)
      input_declare(r, *symbol);
  }
  each (component, components_of(needs))
    read_component(r, *component);
  each (at, r->names->definitions) {
    Definition *definition = *at;
    if (definition->done)
      continue;
    statement_open(r, definition);
    statement_read(r, definition);
    if (definition->symbol)
      arrput(definition->symbol->variable->declaration->statements, definition->statement);
  }
}
