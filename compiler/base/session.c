/* The arena behind a session. */
#include "base/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 20, ALIGNMENT = 16 };

typedef struct Block {
  struct Block *previous;
  size_t used, capacity;
  size_t total; /* the capacity of this block and all before it */
  _Alignas(ALIGNMENT) char bytes[];
} Block;

static _Thread_local struct {
  Block *block;
  struct Graph *graph;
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
  session.graph = NULL;
}

struct Graph **session_graph(void)
{
  return &session.graph;
}

size_t session_size(void)
{
  return session.block ? session.block->total : 0;
}

static void add_block(size_t needed)
{
  const size_t capacity = needed > BLOCK_SIZE ? needed : BLOCK_SIZE;
  Block *block = calloc(1, sizeof *block + capacity);
  if (!block) {
    (void)fputs("bsmc: out of memory\n", stderr);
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
  const size_t needed = ALIGNMENT + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (!session.block || session.block->capacity - session.block->used < needed)
    add_block(needed);
  char *start = session.block->bytes + session.block->used;
  session.block->used += needed;
  memcpy(start, &size, sizeof size);
  return start + ALIGNMENT;
}

void *session_realloc(void *old, size_t size)
{
  void *grown = session_alloc(size);
  if (old) {
    size_t old_size;
    memcpy(&old_size, (char *)old - ALIGNMENT, sizeof old_size);
    memcpy(grown, old, old_size < size ? old_size : size);
  }
  return grown;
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
