/* The arena, on pages straight from the system, and failure by longjmp. */
#include "base/context.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  LINE = 64,
  CHUNK = 4 << 20,
  HUGE_PAGE = 2 << 20,
  LARGE = 512 << 10,
  WORTH_HUGE_PAGES =
      8 << 20, /* the first touch of one can take milliseconds in a virtual machine */
};

#define MOST_BYTES 0x1p40

/* A mapping, or a cleanup to call. */
typedef struct Resource {
  struct Resource *next;
  void (*cleanup)(void *);
  void *pointer;
  size_t size;
} Resource;

struct bsm_context {
  char *next, *end;
  Resource *cleanups, *memory; /* a cleanup may read what was allocated after it */
  size_t large_count;
  void *owner;
  pthread_mutex_t turn;
  jmp_buf *way_out;
  bsm_error *error;
};

static size_t round_up(size_t size, size_t unit)
{
  return (size + unit - 1) & ~(unit - 1);
}

static char *aligned(char *pointer, size_t unit)
{
  return pointer + (-(uintptr_t)pointer & (unit - 1));
}

static char *map(size_t size)
{
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

bsm_context *bsm_context_new(void *owner)
{
  char *chunk = map(CHUNK);
  if (!chunk)
    return NULL;
  bsm_context *context = (bsm_context *)chunk;
  *context = (bsm_context){
      .next = chunk + sizeof *context,
      .end = chunk + CHUNK - LINE,
      .owner = owner,
      .turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
  };
  return context;
}

static void give_back(const Resource *link)
{
  while (link) {
    const Resource resource = *link; /* a mapping holds its own record */
    if (resource.cleanup)
      resource.cleanup(resource.pointer);
    else
      munmap(resource.pointer, resource.size);
    link = resource.next;
  }
}

void bsm_context_free(bsm_context *context)
{
  if (!context)
    return;
  give_back(context->cleanups);
  give_back(context->memory);
  munmap(context, CHUNK);
}

void *bsm_context_owner(const bsm_context *context)
{
  return context->owner;
}

static bool attempt(bsm_context *context, bsm_job *job, void *argument)
{
  jmp_buf way_out;
  context->way_out = &way_out;
  if (setjmp(way_out))
    return false;
  job(context, argument);
  return true;
}

bool bsm_context_try(bsm_context *context, bsm_job *job, void *argument, bsm_error *error)
{
  pthread_mutex_lock(&context->turn);
  jmp_buf *outer_way_out = context->way_out;
  bsm_error *outer_error = context->error;
  context->error = error;
  const bool done = attempt(context, job, argument);
  context->way_out = outer_way_out;
  context->error = outer_error;
  pthread_mutex_unlock(&context->turn);
  return done;
}

bsm_error *bsm_context_error(bsm_context *context)
{
  return context->error;
}

void bsm_abandon(bsm_context *context)
{
  longjmp(*context->way_out, 1);
}

void bsm_fail(bsm_context *context, const char *pattern, ...)
{
  char text[BSM_ERROR_SIZE];
  va_list arguments;
  va_start(arguments, pattern);
  (void)vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  bsm_error_add(context->error, "%s", text);
  bsm_abandon(context);
}

_Noreturn static void refuse(bsm_context *context, double bytes)
{
  bsm_fail(context, "not enough memory for an array of %.0f MB", bytes / 1e6);
}

/* Maps `size` bytes, after a line that holds the record of the mapping. */
static char *map_owned(bsm_context *context, size_t size)
{
  char *pages = map(LINE + size);
  if (!pages)
    refuse(context, (double)size);
  Resource *record = (Resource *)pages;
  *record = (Resource){.next = context->memory, .pointer = pages, .size = LINE + size};
  context->memory = record;
  return pages + LINE;
}

/* A block with a mapping to itself. Starts are staggered, or arrays read in step would share cache
 * sets. */
static void *take_large(bsm_context *context, size_t size)
{
  const size_t stagger = context->large_count++ % 13 * 5 * LINE;
  const size_t used = stagger + size + LINE;
  if (size < WORTH_HUGE_PAGES)
    return map_owned(context, used) + stagger;
  char *room = map_owned(context, round_up(used, HUGE_PAGE) + HUGE_PAGE);
  char *start = aligned(room, HUGE_PAGE);
  madvise(start, (used + HUGE_PAGE - LARGE) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return start + stagger;
}

static void *take_small(bsm_context *context, size_t size, size_t unit)
{
  if (aligned(context->next, unit) + size > context->end) {
    context->next = map_owned(context, CHUNK);
    context->end = context->next + CHUNK - LINE;
  }
  char *block = aligned(context->next, unit);
  context->next = block + size;
  return block;
}

static void hold(bsm_context *context, Resource **list, void (*cleanup)(void *), void *pointer)
{
  Resource *record = take_small(context, sizeof *record, sizeof(void *));
  *record = (Resource){.next = *list, .cleanup = cleanup, .pointer = pointer};
  *list = record;
}

static void *take_apart(bsm_context *context, size_t size)
{
  void *block;
  if (posix_memalign(&block, LINE, size) != 0)
    refuse(context, (double)size);
  hold(context, &context->memory, free, block);
  return memset(block, 0, size);
}

static void *take(bsm_context *context, size_t size, size_t unit)
{
  if (size >= LARGE)
    return take_large(context, size);
  return BSM_BLOCKS_APART ? take_apart(context, size) : take_small(context, size, unit);
}

void *bsm_allocate_bytes(bsm_context *context, size_t count, size_t size)
{
  if ((double)count * (double)size > MOST_BYTES)
    refuse(context, (double)count * (double)size);
  return take(context, count * size, 16);
}

double *bsm_allocate(bsm_context *context, double count)
{
  if (!(count * sizeof(double) <= MOST_BYTES))
    refuse(context, count * sizeof(double));
  const size_t padded = (count > 0 ? (size_t)count : 0) + (size_t)2 * BSM_PADDING;
  return (double *)take(context, padded * sizeof(double), LINE) + BSM_PADDING;
}

void *bsm_grow(bsm_context *context, void *list, size_t count, size_t size)
{
  enum { FIRST = 4 };
  if (count == 0)
    return list ? list : bsm_allocate_bytes(context, FIRST, size);
  if (count < FIRST || (count & (count - 1)) != 0)
    return list;
  return memcpy(bsm_allocate_bytes(context, 2 * count, size), list, count * size);
}

void bsm_release(void *bytes, size_t size)
{
  if (size < LARGE)
    return;
  const size_t page = (size_t)getpagesize();
  char *first = aligned(bytes, page);
  madvise(first, (size - (size_t)(first - (char *)bytes)) / page * page, MADV_DONTNEED);
}

void bsm_expect_writes(void *bytes, size_t size)
{
  const size_t page = (size_t)getpagesize();
  char *first = aligned(bytes, page);
  if (size >= 4 * page)
    madvise(first, size - (size_t)(first - (char *)bytes), MADV_POPULATE_WRITE);
}

char *bsm_copy_text(bsm_context *context, const char *text, size_t length)
{
  return memcpy(take(context, length + 1, 1), text, length);
}

char *bsm_format(bsm_context *context, const char *pattern, ...)
{
  char *text = NULL;
  va_list arguments;
  va_start(arguments, pattern);
  const int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (length < 0)
    bsm_fail(context, "not enough memory");
  hold(context, &context->memory, free, text);
  return text;
}

void bsm_defer(bsm_context *context, void (*cleanup)(void *), void *resource)
{
  hold(context, &context->cleanups, cleanup, resource);
}
