/* Small files and pipes are read into the arena; large files are mapped. */
#include "base/file.h"

#include "base/context.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WORTH_MAPPING = 32 << 10, VERY_LARGE = 32 << 20, OVERHANG = 64, PIPE_BUFFER = 64 << 10 };

struct bsm_mapping {
  int descriptor;
  struct stat status;
  char *pages;
};

static void close_file(void *resource)
{
  const bsm_mapping *file = resource;
  if (file->pages)
    munmap(file->pages, (size_t)file->status.st_size + OVERHANG);
  if (file->descriptor > STDIN_FILENO)
    close(file->descriptor);
}

_Noreturn static void cannot_read(bsm_context *context, const char *path)
{
  bsm_fail(context, "cannot read %s: %s", path, strerror(errno));
}

/* The file is laid over zeroed pages, which provide the overhang. */
static bsm_span map_pages(bsm_context *context, bsm_mapping *file, const char *path)
{
  const size_t size = (size_t)file->status.st_size;
  char *pages = mmap(NULL, size + OVERHANG, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED)
    cannot_read(context, path);
  file->pages = pages;
  const int flags = MAP_PRIVATE | MAP_FIXED | (size < VERY_LARGE ? MAP_POPULATE : 0);
  if (mmap(pages, size, PROT_READ, flags, file->descriptor, 0) == MAP_FAILED)
    cannot_read(context, path);
  return (bsm_span){pages, pages + size};
}

static bsm_span copy_bytes(bsm_context *context, const bsm_mapping *file, const char *path)
{
  size_t room = file->status.st_size > 0 ? (size_t)file->status.st_size + 1 : PIPE_BUFFER;
  char *bytes = BSM_NEW(context, char, room + OVERHANG);
  size_t used = 0;
  for (;;) {
    const ssize_t count = read(file->descriptor, bytes + used, room - used);
    if (count == 0)
      return (bsm_span){bytes, bytes + used};
    if (count < 0 && errno != EINTR)
      cannot_read(context, path);
    used += count > 0 ? (size_t)count : 0;
    if (used == room) {
      char *full = bytes;
      room *= 2;
      bytes = memcpy(BSM_NEW(context, char, room + OVERHANG), full, used);
      bsm_release(full, used);
    }
  }
}

bsm_span bsm_map_file(bsm_context *context, const char *path, const bsm_mapping **mapping)
{
  const bool piped = strcmp(path, "-") == 0;
  bsm_mapping *file = BSM_NEW(context, bsm_mapping, 1);
  bsm_defer(context, close_file, file);
  file->descriptor = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
  if (file->descriptor < 0 || fstat(file->descriptor, &file->status) != 0)
    cannot_read(context, path);
  const bool large = S_ISREG(file->status.st_mode) && file->status.st_size >= WORTH_MAPPING;
  *mapping = large && !piped ? file : NULL;
  return *mapping ? map_pages(context, file, path) : copy_bytes(context, file, path);
}

bsm_span bsm_read_file(bsm_context *context, const char *path)
{
  const bsm_mapping *mapping = NULL;
  return bsm_map_file(context, path, &mapping);
}

void bsm_mapping_passed(const bsm_mapping *mapping, bsm_span part)
{
  if (mapping && mapping->status.st_size >= VERY_LARGE)
    bsm_release(mapping->pages + (part.start - mapping->pages), bsm_span_length(part));
}

bool bsm_mapping_intact(const bsm_mapping *mapping)
{
  struct stat now;
  return !mapping ||
         (fstat(mapping->descriptor, &now) == 0 && now.st_size == mapping->status.st_size &&
          now.st_mtim.tv_sec == mapping->status.st_mtim.tv_sec &&
          now.st_mtim.tv_nsec == mapping->status.st_mtim.tv_nsec);
}

/* The system caches a longer write in larger pages, which a virtual machine can be slow to get.
 * Writes end on multiples of the longest, so that each fills whole pages. */
bool bsm_append_bytes(int file, size_t *offset, const void *start, size_t size)
{
  enum { LONGEST_WRITE = 32 << 10 };
  const char *bytes = start;
  while (size > 0) {
    const size_t most = LONGEST_WRITE - *offset % LONGEST_WRITE;
    const ssize_t written = write(file, bytes, size < most ? size : most);
    if (written < 0)
      return false;
    bytes += written;
    size -= written;
    *offset += written;
  }
  return true;
}
