/* The open blocks, and a clock that tells which of them wrote what. */
#include "algebra/sums.h"
#include "passes/hoister.h"

Hoister *hoister_new(Hoisting *hoisting, const Procedure *procedure)
{
  Block *root = NEW(Block, .kind = BLOCK_ROOT);
  return NEW(Hoister, .hoisting = hoisting, .procedure = procedure, .root = root, .top = root);
}

Block *block_open(Hoister *h, BlockKind kind, Index *index, Expr *condition)
{
  h->top = NEW(Block, .outer = h->top, .kind = kind, .index = index, .condition = condition,
               .entered = ++h->time);
  return h->top;
}

Block *block_close(Hoister *h)
{
  Block *closed = h->top;
  h->top = closed->outer;
  return closed;
}

bool block_is_loop(const Block *block)
{
  return block->kind == BLOCK_LOOP || block->kind == BLOCK_FOLD;
}

Block *block_enclosing_loop(Block *block)
{
  while (block && !block_is_loop(block))
    block = block->outer;
  return block;
}

bool block_binds(const Block *block, const Index *index)
{
  while (block && block->index != index)
    block = block->outer;
  return block != NULL;
}

bool block_relies_on(Block *block, const Expr *condition)
{
  for (; block; block = block->outer) {
    Expr **conjuncts = block->condition ? conjuncts_of(block->condition) : NULL;
    each (conjunct, conjuncts)
      if (*conjunct == condition) {
        block->is_relied_on = true;
        return true;
      }
  }
  return false;
}

Index *block_fresh_index(const Hoister *h, const char *name, Expr *lo, Expr *hi)
{
  Expr **taken = NULL;
  for (const Block *block = h->top; block; block = block->outer)
    if (block->index)
      arrput(taken, expr_index(block->index));
  return index_apart(index_new(name, lo, hi), taken, (int)arrlen(taken));
}

void note_write(Hoister *h, Variable *variable)
{
  h->last_write = ++h->time;
  hmput(h->written, variable, h->last_write);
}

static int later(int a, int b)
{
  return a > b ? a : b;
}

/* When a variable that `e` reads was last written; 0 if never. */
static int last_write(Hoister *h, Expr *e)
{
  if (!e->reads || !h->written)
    return 0;
  const ptrdiff_t known = hmgeti(h->stamps, e);
  if (known >= 0 && h->stamps[known].as_of == h->last_write)
    return h->stamps[known].last_write;
  int time = e->op == OP_REF ? hmget(h->written, e->variable) : 0;
  if (e->index)
    time = later(last_write(h, e->index->lo), last_write(h, e->index->hi));
  each (arg, e->args)
    time = later(time, last_write(h, *arg));
  hmputs(h->stamps, ((Stamp){e, time, h->last_write}));
  return time;
}

bool changes_within(Hoister *h, Expr *e, const Block *block)
{
  return e->random || last_write(h, e) > block->entered;
}

Expr *known_find(Hoister *h, Known *known, Expr *key, Expr *e)
{
  const ptrdiff_t at = known ? hmgeti(known, key) : -1;
  if (at < 0 || last_write(h, e) > known[at].time)
    return NULL;
  /* Each step draws anew, and steps tick the clock. */
  return e->random && known[at].time < h->step_began ? NULL : known[at].value;
}

void known_put(Hoister *h, Known **known, Expr *key, Expr *value)
{
  hmputs(*known, ((Known){key, value, h->time}));
}
