/* Hash-consing of expressions and indices. */
#include "algebra/graph.h"

#include <assert.h>
#include <math.h>
#include <string.h>

Graph *graph_current(void)
{
  Graph **graph = session_graph();
  if (!*graph)
    *graph = session_alloc(sizeof **graph);
  return *graph;
}

/* Every index with this name and range that has been made. */
static Index ***index_family(const char *name, Expr *lo, Expr *hi)
{
  Graph *graph = graph_current();
  char *key = format("%s %d %d", name, lo->id, hi->id);
  if (shgeti(graph->indices, key) < 0)
    shput(graph->indices, key, NULL);
  return &shgetp(graph->indices, key)->value;
}

static Index *index_primed(const char *name, Expr *lo, Expr *hi, int primes)
{
  Index ***family = index_family(name, lo, hi);
  while (arrlen(*family) <= primes) {
    Index *index = NEW(Index, graph_current()->index_count++, name, (int)arrlen(*family), lo, hi);
    arrput(*family, index);
  }
  return (*family)[primes];
}

Index *index_new(const char *name, Expr *lo, Expr *hi)
{
  return index_primed(name, lo, hi, 0);
}

Index *index_apart(Index *like, Expr *const *avoid, int count)
{
  for (int primes = 0;; primes++) {
    Index *index = index_primed(like->name, like->lo, like->hi, primes);
    bool taken = false;
    for (int k = 0; k < count; k++)
      taken = taken || (avoid[k] && expr_has_index(avoid[k], index));
    if (!taken)
      return index;
  }
}

Index *index_unique(Index *like)
{
  const int made = (int)arrlen(*index_family(like->name, like->lo, like->hi));
  return index_primed(like->name, like->lo, like->hi, made);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ (hash >> 29);
}

static uint64_t bits_of(double number)
{
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

static uint64_t hash_of(const Expr *e)
{
  uint64_t hash = mix(mix(e->op * 64U + e->function, bits_of(e->number)), bits_of(e->number) >> 32);
  hash = mix(hash, e->index ? (uint64_t)e->index->id : e->variable ? (uint64_t)e->variable->id : 0);
  for (const char *c = e->symbol; c && *c; c++)
    hash = mix(hash, (unsigned char)*c);
  each (arg, e->args)
    hash = mix(hash, (uint64_t)(*arg)->id);
  return hash;
}

static bool alike(const Expr *a, const Expr *b)
{
  if (a->op != b->op || bits_of(a->number) != bits_of(b->number) || a->index != b->index ||
      a->variable != b->variable || a->function != b->function ||
      arrlen(a->args) != arrlen(b->args))
    return false;
  for (int k = 0; k < arrlen(a->args); k++)
    if (a->args[k] != b->args[k])
      return false;
  return a->symbol == b->symbol || strcmp(a->symbol, b->symbol) == 0;
}

static Expr **find_place(Graph *graph, const Expr *node)
{
  size_t place = hash_of(node) & (graph->capacity - 1);
  while (graph->table[place] && !alike(graph->table[place], node))
    place = (place + 1) & (graph->capacity - 1);
  return &graph->table[place];
}

static void grow(Graph *graph)
{
  Expr **old = graph->table;
  const size_t old_capacity = graph->capacity;
  graph->capacity = old_capacity ? 2 * old_capacity : 4096;
  graph->table = session_alloc(graph->capacity * sizeof(Expr *));
  for (size_t k = 0; k < old_capacity; k++)
    if (old[k])
      *find_place(graph, old[k]) = old[k];
}

static void add_free(Expr *e, Index *index)
{
  assert(index);
  int place = 0;
  while (place < arrlen(e->free) && e->free[place]->id < index->id)
    place++;
  if (place == arrlen(e->free) || e->free[place] != index)
    arrins(e->free, place, index);
}

static void inherit(Expr *e, const Expr *part, const Index *bound)
{
  each (index, part->free)
    if (*index != bound)
      add_free(e, *index);
  e->varies |= part->varies;
  e->random |= part->random;
  e->reads |= part->reads;
  if (e->depth <= part->depth)
    e->depth = part->depth + 1;
}

static bool all_whole(const Expr *e, int from)
{
  for (int k = from; k < arrlen(e->args); k++)
    if (!e->args[k]->whole)
      return false;
  return true;
}

static bool is_whole(const Expr *e)
{
  switch (e->op) {
  case OP_NUMBER: return isfinite(e->number) && e->number == floor(e->number);
  case OP_INDEX:
  case OP_PICK: return true;
  case OP_REF: return e->variable->type != TYPE_REAL && e->variable->type != TYPE_HANDLE;
  case OP_ADD:
  case OP_MUL:
  case OP_SUM:
  case OP_PRODUCT:
  case OP_MINIMUM:
  case OP_MAXIMUM:
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: return all_whole(e, 0);
  case OP_POW: return all_whole(e, 0) && e->args[1]->op == OP_NUMBER && e->args[1]->number >= 0;
  case OP_SELECT: return all_whole(e, 1);
  case OP_CALL:
    switch (e->function) {
    case FN_FLOOR:
    case FN_CEIL:
    case FN_ROUND:
    case FN_IS_NAN: return true;
    case FN_ABS:
    case FN_MIN:
    case FN_MAX:
    case FN_TIMES: return all_whole(e, 0);
    default: return false;
    }
  default: return e->op >= OP_LESS && e->op <= OP_OR;
  }
}

static void derive(Expr *e)
{
  const Index *bound = expr_is_binder(e) ? e->index : NULL;
  for (int k = 0; k < arrlen(e->args); k++)
    inherit(e, e->args[k], k == 0 ? bound : NULL);
  if (e->index) {
    inherit(e, e->index->lo, NULL);
    inherit(e, e->index->hi, NULL);
  }
  if (e->op == OP_INDEX)
    add_free(e, e->index);
  if (e->op == OP_REF) {
    e->varies |= e->variable->storage != STORE_DATA;
    e->reads |= (uint64_t)1 << (e->variable->id % 64);
  }
  if (e->op == OP_DRAW)
    e->random = e->varies = true;
  e->whole = is_whole(e);
}

Expr *graph_intern(Expr node)
{
  Graph *graph = graph_current();
  if (2 * (size_t)graph->node_count >= graph->capacity)
    grow(graph);
  Expr **place = find_place(graph, &node);
  if (!*place) {
    *place = NEW(Expr, .id = graph->node_count++, .op = node.op, .number = node.number,
                 .index = node.index, .variable = node.variable, .function = node.function,
                 .symbol = node.symbol, .args = expr_list(node.args, arrlenu(node.args)));
    derive(*place);
  }
  return *place;
}
