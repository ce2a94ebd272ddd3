/* Keeps compiled models by a digest of what they were built from. An entry appears by a rename, so
 * runs that overlap never see half of one. */
#include "cli/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/session.h"
#include "cli/cli.h"
#include "cli/toolchain.h"

static const char PREFIX[] = "model-";
enum { KEPT_SECONDS = 30 * 24 * 60 * 60 };

/* Or NULL. */
static char *cache_folder(void)
{
  const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (cache && *cache)
    return format("%s/bsmc", cache);
  return home && *home ? format("%s/.cache/bsmc", home) : NULL;
}

static const char *entry_path(const char *folder, const char *key)
{
  const XXH128_hash_t digest = XXH3_128bits(key, strlen(key));
  return format("%s/%s%016llx%016llx", folder, PREFIX, (unsigned long long)digest.high64,
                (unsigned long long)digest.low64);
}

const char *cache_entry(const char *key)
{
  const char *folder = cache_folder();
  return folder ? entry_path(folder, key) : NULL;
}

int cache_find(const char *key)
{
  const char *entry = cache_entry(key);
  return entry ? open(entry, O_RDONLY | O_CLOEXEC) : -1;
}

static bool make_writable(char *folder)
{
  for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    (void)mkdir(folder, S_IRWXU);
    *slash = '/';
  }
  (void)mkdir(folder, S_IRWXU);
  return access(folder, W_OK | X_OK) == 0;
}

static void remove_stale(const char *folder)
{
  DIR *entries = opendir(folder);
  if (!entries)
    return;
  const time_t oldest = time(NULL) - KEPT_SECONDS;
  for (const struct dirent *entry; (entry = readdir(entries));) {
    struct stat file;
    if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0 &&
        fstatat(dirfd(entries), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
        file.st_atime < oldest && file.st_mtime < oldest)
      (void)unlinkat(dirfd(entries), entry->d_name, 0);
  }
  (void)closedir(entries);
}

int cache_build(const char *key, const char *c_text)
{
  char *folder = cache_folder();
  const bool kept = folder && make_writable(folder);
  const char *temporary = getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir;
  char *work = format("%s/building-XXXXXX", kept ? folder : temporary);
  if (!mkdtemp(work)) {
    (void)cli_fault(
        "cannot make a folder to build in, %s: %s. Set XDG_CACHE_HOME to a writable one", work,
        strerror(errno));
    return -1;
  }
  const char *built = format("%s/model", work);
  int executable = -1;
  if (toolchain_build(c_text, built, (BuildOptions){0}) == STATUS_OK) {
    executable = open(built, O_RDONLY | O_CLOEXEC);
    if (executable < 0)
      (void)cli_fault("the C compiler made no executable: %s", strerror(errno));
  }
  if (executable >= 0 && kept && rename(built, entry_path(folder, key)) == 0)
    remove_stale(folder);
  (void)unlink(built);
  (void)rmdir(work);
  return executable;
}

void cache_prepare(void)
{
  char *folder = cache_folder();
  if (folder && make_writable(folder))
    remove_stale(folder);
}

static bool part_path(char path[PATH_MAX], const char *entry, const char *part)
{
  return snprintf(path, PATH_MAX, "%s.%s", entry, part) < PATH_MAX;
}

/* A part starts with its digest, so that one damaged by a crash is made again, and never run. */
Bytes cache_read(const char *entry, const char *part)
{
  char path[PATH_MAX];
  FILE *file = part_path(path, entry, part) ? fopen(path, "rbe") : NULL;
  if (!file)
    return (Bytes){0};
  Bytes bytes = {0};
  XXH64_hash_t digest;
  struct stat status;
  if (fstat(fileno(file), &status) == 0 && fread(&digest, sizeof digest, 1, file) == 1) {
    bytes.start = malloc(status.st_size);
    bytes.size = bytes.start ? fread(bytes.start, 1, status.st_size, file) : 0;
  }
  (void)fclose(file);
  if (bytes.size > 0 && XXH3_64bits(bytes.start, bytes.size) == digest)
    return bytes;
  free(bytes.start);
  return (Bytes){0};
}

void cache_write(const char *entry, const char *part, Bytes bytes)
{
  char path[PATH_MAX], draft[PATH_MAX];
  const bool named = part_path(path, entry, part) && part_path(draft, entry, "XXXXXX");
  const int file = named ? mkostemp(draft, O_CLOEXEC) : -1;
  if (file < 0)
    return;
  const XXH64_hash_t digest = XXH3_64bits(bytes.start, bytes.size);
  const bool written = write(file, &digest, sizeof digest) == sizeof digest &&
                       write(file, bytes.start, bytes.size) == (ssize_t)bytes.size;
  if (close(file) != 0 || !written || rename(draft, path) != 0)
    (void)unlink(draft);
}
