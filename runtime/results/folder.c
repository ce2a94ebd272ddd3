/* Finding, moving and removing the files of a saved run. */
#include "results/folder.h"

#include "base/context.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char *join(bsm_context *context, const char *folder, const char *name)
{
  return bsm_format(context, "%s/%s", folder, name);
}

bool bsm_folder_has(bsm_context *context, const char *folder, const char *name)
{
  struct stat status;
  return lstat(join(context, folder, name), &status) == 0;
}

/* A list that ends with NULL. It is empty if the path is no folder, or is a link to one. */
static const char **list(bsm_context *context, const char *path)
{
  const char **names = NULL;
  size_t count = 0;
  struct stat status;
  DIR *folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode) ? opendir(path) : NULL;
  if (folder) {
    for (const struct dirent *entry; (entry = readdir(folder));)
      if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
        *BSM_APPEND(context, names, count) = bsm_format(context, "%s", entry->d_name);
    closedir(folder);
  }
  *BSM_APPEND(context, names, count) = NULL;
  return names;
}

bool bsm_folder_is_used(bsm_context *context, const char *folder)
{
  for (const char **name = list(context, join(context, folder, ".")); *name; name++)
    if (strcmp(*name, BSM_STAGING) != 0)
      return true;
  return false;
}

const char *bsm_folder_find(bsm_context *context, const char *folder, const char *name)
{
  const char *staged = join(context, BSM_STAGED, name);
  char *path = join(context, folder, bsm_folder_has(context, folder, staged) ? staged : name);
  struct stat status;
  if (lstat(path, &status) != 0) {
    if (strcmp(name, BSM_RECORD_FILE) == 0)
      bsm_fail(context, "%s: this is not a saved run (%s: %s)", folder, path, strerror(errno));
    bsm_fail(context, "%s: the saved run is damaged: %s", path, strerror(errno));
  }
  bool plain = S_ISREG(status.st_mode);
  for (char *slash = path + strlen(folder); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    plain &= lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    *slash = '/';
  }
  if (!plain)
    bsm_fail(context, "%s: a saved run holds only ordinary files, and no links", path);
  return path;
}

static void unmap(void *mapping)
{
  const bsm_span *span = mapping;
  munmap((void *)span->start, span->end - span->start);
}

bsm_span bsm_folder_map(bsm_context *context, const char *folder, const char *name)
{
  const char *path = bsm_folder_find(context, folder, name);
  bsm_span *span = BSM_NEW(context, bsm_span, 1);
  const int file = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0)
    bsm_fail(context, "%s: %s", path, strerror(errno));
  const off_t size = lseek(file, 0, SEEK_END);
  const char *start = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  const char *fault = size == 0 ? "the saved run is damaged: this is empty" : strerror(errno);
  close(file);
  if (start == MAP_FAILED)
    bsm_fail(context, "%s: %s", path, fault);
  *span = (bsm_span){start, start + size};
  bsm_defer(context, unmap, span);
  return *span;
}

static void move_files(bsm_context *context, const char *from, const char *to)
{
  for (const char **name = list(context, from); *name; name++) {
    const char *target = join(context, to, *name);
    /* Renaming over a file would have some file systems wait for the disk. */
    unlink(target);
    if (rename(join(context, from, *name), target) != 0)
      bsm_fail(context, "%s: cannot save the run: %s", target, strerror(errno));
  }
  rmdir(from);
}

void bsm_folder_settle(bsm_context *context, const char *folder)
{
  const char *staged = join(context, folder, BSM_STAGED);
  struct stat status;
  if (lstat(staged, &status) != 0 || !S_ISDIR(status.st_mode))
    return;
  const char *staged_draws = join(context, staged, "draws");
  const char *draws = join(context, folder, "draws");
  if (rename(staged_draws, draws) != 0)
    move_files(context, staged_draws, draws);
  move_files(context, staged, folder);
}

static void remove_files(bsm_context *context, const char *folder)
{
  for (const char **name = list(context, folder); *name; name++)
    unlink(join(context, folder, *name));
  rmdir(folder);
}

void bsm_folder_discard(bsm_context *context, const char *staging)
{
  struct stat status;
  if (lstat(staging, &status) != 0 || !S_ISDIR(status.st_mode))
    return;
  remove_files(context, join(context, staging, "draws"));
  remove_files(context, staging);
}
