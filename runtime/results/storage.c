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

enum { LINE = 64, STRETCH = 2 << 20 };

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

void *bsm_storage_memory(bsm_context *context, bsm_storage **handle, size_t size)
{
  bsm_storage *store = opened(context, handle);
  size = round_up(size, LINE);
  if (size > store->unused.size) {
    const size_t whole = round_up(size, STRETCH);
    store->unused = (Mapping){map(context, store, whole, -1, 0), whole};
  }
  char *start = store->unused.start;
  store->unused = (Mapping){start + size, store->unused.size - size};
  return start;
}

static const char *or_temporary(const char *folder)
{
  return folder ? folder : getenv("TMPDIR") ? getenv("TMPDIR") : "/var/tmp";
}

void bsm_storage_fail(bsm_context *context, const char *folder, int fault)
{
  bsm_fail(context, "%s: cannot hold the draws there: %s", or_temporary(folder), strerror(fault));
}

int bsm_storage_file(bsm_context *context, const char *folder)
{
  char *path = bsm_format(context, "%s/.bsm-draws-XXXXXX", or_temporary(folder));
  const int file = mkostemp(path, O_CLOEXEC);
  if (file < 0)
    bsm_storage_fail(context, folder, errno);
  unlink(path);
  return file;
}

/* The disk's room is claimed first, since a mapped page that finds none would end the process. */
static char *take_file(bsm_context *context, bsm_storage *store, size_t size)
{
  if (store->file < 0)
    store->file = bsm_storage_file(context, NULL);
  size = round_up(size, STRETCH);
  const off_t offset = store->file_size;
  const int fault = posix_fallocate(store->file, offset, (off_t)size);
  if (fault)
    bsm_storage_fail(context, NULL, fault);
  store->file_size += (off_t)size;
  return map(context, store, size, store->file, offset);
}

void *bsm_storage_table(bsm_context *context, bsm_storage **store, size_t size)
{
  bsm_storage *s = opened(context, store);
  if (s->in_memory + size > BSM_MOST_IN_MEMORY)
    return take_file(context, s, size);
  s->in_memory += size;
  return bsm_storage_memory(context, store, size);
}

void *bsm_storage_scratch(bsm_context *context, bsm_storage **store, size_t size)
{
  bsm_storage *s = opened(context, store);
  if (size > s->scratch.size) {
    bsm_release(s->scratch.start, s->scratch.size);
    size *= 2; /* the next check has more draws, and pages cost nothing until they are touched */
    s->scratch = (Mapping){bsm_storage_memory(context, store, size), size};
  }
  return s->scratch.start;
}
