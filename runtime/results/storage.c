/* Room comes in ordinary pages. A virtual machine may have lent its free huge pages to the host,
 * and getting one back takes several times as long as touching the same memory in small ones. */
#include "results/storage.h"

#include "base/context.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LINE = 64, STRETCH = 2 << 20, MOST_IN_MEMORY = 256 << 20 };

typedef struct {
  char *start;
  size_t size;
} Mapping;

struct bsm_storage {
  Mapping *mappings;
  size_t mapping_count;
  Mapping unused; /* the end of the last mapping */
  size_t in_memory;
  Mapping scratch;
  int file; /* or -1 */
  off_t file_size;
};

static size_t round_up(size_t size, size_t unit)
{
  return (size + unit - 1) / unit * unit;
}

void bsm_storage_clear(bsm_storage *store)
{
  if (!store)
    return;
  for (size_t i = 0; i < store->mapping_count; i++)
    munmap(store->mappings[i].start, store->mappings[i].size);
  if (store->file >= 0)
    close(store->file);
  *store = (bsm_storage){.file = -1};
}

static void clear(void *store)
{
  bsm_storage_clear(store);
}

static bsm_storage *opened(bsm_context *context, bsm_storage **store)
{
  if (!*store) {
    *store = BSM_NEW(context, bsm_storage, 1);
    (*store)->file = -1;
    bsm_defer(context, clear, *store);
  }
  return *store;
}

static char *map(bsm_context *context, bsm_storage *store, size_t size, int file, off_t offset)
{
  const int kind = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, kind, file, offset);
  if (start == MAP_FAILED)
    bsm_fail(context, "there is not enough memory for the draws: ask for fewer, or --keep less");
  *BSM_APPEND(context, store->mappings, store->mapping_count) = (Mapping){start, size};
  return start;
}

static char *take_memory(bsm_context *context, bsm_storage *store, size_t size)
{
  size = round_up(size, LINE);
  if (size > store->unused.size) {
    const size_t whole = round_up(size, STRETCH);
    store->unused = (Mapping){map(context, store, whole, -1, 0), whole};
  }
  char *start = store->unused.start;
  store->unused = (Mapping){start + size, store->unused.size - size};
  return start;
}

/* The disk's room is claimed first, since a mapped page that finds none would end the process. */
static char *take_file(bsm_context *context, bsm_storage *store, const char *folder, size_t size)
{
  if (!folder)
    folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
  if (store->file < 0) {
    char *path = bsm_format(context, "%s/.bsm-draws-XXXXXX", folder);
    store->file = mkostemp(path, O_CLOEXEC);
    if (store->file >= 0)
      unlink(path);
  }
  size = round_up(size, STRETCH);
  const off_t offset = store->file_size;
  const int fault = store->file < 0 ? errno : posix_fallocate(store->file, offset, (off_t)size);
  if (fault)
    bsm_fail(context, "%s: cannot hold the draws there: %s", folder, strerror(fault));
  store->file_size += (off_t)size;
  return map(context, store, size, store->file, offset);
}

void *bsm_storage_draws(bsm_context *context, bsm_storage **store, const char *folder, size_t size)
{
  bsm_storage *s = opened(context, store);
  if (s->in_memory + size > MOST_IN_MEMORY)
    return take_file(context, s, folder, size);
  s->in_memory += size;
  return take_memory(context, s, size);
}

void *bsm_storage_scratch(bsm_context *context, bsm_storage **store, size_t size)
{
  bsm_storage *s = opened(context, store);
  if (size > s->scratch.size) {
    bsm_release(s->scratch.start, s->scratch.size);
    size *= 2; /* the next check has more draws, and pages cost nothing until they are touched */
    s->scratch = (Mapping){take_memory(context, s, size), size};
  }
  return s->scratch.start;
}
