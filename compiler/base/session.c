/* The arena behind a session. */
#include "base/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/context.h"

enum { BLOCK_SIZE = BSM_BLOCKS_APART ? 0 : 1 << 20, ALIGNMENT = 16 };

typedef struct Block {
  struct Block *previous;
  size_t used, capacity;
  size_t total; /* the capacity of this block and all before it */
  _Alignas(ALIGNMENT) char bytes[];
} Block;

static _Thread_local struct Session {
  Block *block;
  struct Graph *graph;
  void *spares[4 * 64]; /* lists of freed allocations, by size */
  size_t limit;
  const char *complaint;
} session;

void session_begin(void)
{
  session_end();
}

void session_end(void)
{
  while (session.block) {
    Block *previous = session.block->previous;
    free(session.block);
    session.block = previous;
  }
  session = (struct Session){0};
}

struct Graph **session_graph(void)
{
  return &session.graph;
}

size_t session_size(void)
{
  return session.block ? session.block->total : 0;
}

void session_limit(size_t size, const char *complaint)
{
  session.limit = size;
  session.complaint = complaint;
}

static void add_block(size_t needed)
{
  const size_t capacity = needed > BLOCK_SIZE ? needed : BLOCK_SIZE;
  const bool allowed = !session.limit || session_size() + capacity <= session.limit;
  Block *block = allowed ? calloc(1, sizeof *block + capacity) : NULL;
  if (!block) {
    (void)fprintf(stderr, "%s\n", allowed ? "bsmc: out of memory" : session.complaint);
    exit(1);
  }
  block->previous = session.block;
  block->capacity = capacity;
  block->total = session_size() + capacity;
  session.block = block;
}

/* Each allocation is preceded by its size, which session_realloc needs. */
void *session_alloc(size_t size)
{
  const size_t needed = ALIGNMENT + size + (BSM_BLOCKS_APART ? 0 : -size % ALIGNMENT);
  if (!session.block || session.block->capacity - session.block->used < needed)
    add_block(needed);
  char *start = session.block->bytes + session.block->used;
  session.block->used += needed;
  memcpy(start, &size, sizeof size);
  return start + ALIGNMENT;
}

static size_t size_of(const void *allocation)
{
  size_t size;
  memcpy(&size, (const char *)allocation - ALIGNMENT, sizeof size);
  return size;
}

/* Rounds a size up to 5, 6, 7 or 8 times a power of two, and gives the list for that size. */
static void **spares_for(size_t *size)
{
  const size_t below = (*size > ALIGNMENT ? *size : ALIGNMENT) - 1;
  const int shift = 61 - __builtin_clzll(below);
  *size = ((below >> shift) + 1) << shift;
  return &session.spares[4 * shift + (below >> shift) % 4];
}

/* What has been outgrown is not freed, since a copy of the old pointer may still be read. */
void *session_realloc(void *old, size_t size)
{
  void **spares = spares_for(&size), *grown = *spares;
  if (grown) {
    *spares = *(void **)grown;
    memset(grown, 0, size);
  } else {
    grown = session_alloc(size);
  }
  return old ? memcpy(grown, old, size_of(old) < size ? size_of(old) : size) : grown;
}

void session_free(void *old)
{
  if (!old)
    return;
  void **spares = spares_for(&(size_t){size_of(old)});
  *(void **)old = *spares;
  *spares = old;
}

void *session_copy(const void *bytes, size_t size)
{
  return memcpy(session_alloc(size), bytes, size);
}

static void append(Text *text, const char *pattern, va_list arguments)
{
  va_list again;
  va_copy(again, arguments);
  const size_t length = (size_t)vsnprintf(NULL, 0, pattern, again);
  va_end(again);
  (void)vsnprintf(arraddnptr(text->bytes, length + 1), length + 1, pattern, arguments);
  (void)arrpop(text->bytes);
}

void text_add(Text *text, const char *pattern, ...)
{
  va_list arguments;
  va_start(arguments, pattern);
  append(text, pattern, arguments);
  va_end(arguments);
}

const char *text_string(const Text *text)
{
  return text->bytes ? text->bytes : "";
}

char *format(const char *pattern, ...)
{
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  append(&text, pattern, arguments);
  va_end(arguments);
  return text.bytes;
}
