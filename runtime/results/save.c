/* A run is written out of sight, each file as a task of its own, and then put in place. */
#include "results/save.h"

#include "base/context.h"
#include "results/folder.h"
#include "results/npy.h"
#include "results/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DATA, RECORD, STATE, STEPS, FIRST_SERIES, BUFFER_SIZE = 32 << 10 };

static const char *const fixed_files[] = {BSM_DATA_FILE, BSM_RECORD_FILE, BSM_STATE_FILE,
                                          BSM_STEPS_FILE};

static _Noreturn void fail(bsm_context *context, const char *folder, int fault)
{
  bsm_fail(context, "%s: cannot save the run there: %s", folder, strerror(fault));
}

/* The names of a run's files, with NULL for a series that has none. */
static const char **files_of(bsm_context *context, const bsm_results *results)
{
  const char **files = BSM_NEW(context, const char *, FIRST_SERIES + results->series_count);
  memcpy((void *)files, (const void *)fixed_files, sizeof fixed_files);
  for (bsm_int s = 0; s < results->series_count; s++)
    if (results->series[s].kept)
      files[FIRST_SERIES + s] = bsm_npy_path(context, results->series[s].name, s);
  return files;
}

static bool keeps(const bsm_results *results, const char *name)
{
  const bsm_int series = bsm_find_series(results, name);
  return series >= 0 && results->series[series].kept;
}

typedef struct {
  const char *folder;
  const bsm_results *results; /* or NULL */
} Earlier;

static void read_earlier(bsm_context *context, void *argument)
{
  Earlier *earlier = argument;
  earlier->results = &bsm_saved_read_record(context, earlier->folder)->results;
}

/* Of a folder that exists: the run that is in it, or NULL if it is empty. */
static const bsm_results *check_contents(bsm_context *context, const char *folder,
                                         const bsm_results *results)
{
  if (access(folder, R_OK | W_OK | X_OK) != 0)
    fail(context, folder, errno);
  if (!bsm_folder_is_used(context, folder))
    return NULL;
  Earlier earlier = {folder, NULL};
  bsm_error reason = {""};
  if (!bsm_context_try(context, read_earlier, &earlier, &reason))
    bsm_fail(
        context,
        "%s: this folder holds other files, and no run to replace; name a new or empty one\n%s",
        folder, reason.text);
  struct stat status;
  if (lstat(bsm_format(context, "%s/draws", folder), &status) == 0 && !S_ISDIR(status.st_mode))
    bsm_fail(context, "%s/draws: this is no ordinary folder, and will not be replaced", folder);
  const char **files = files_of(context, results) + FIRST_SERIES;
  for (bsm_int s = 0; s < results->series_count; s++)
    if (files[s] && bsm_folder_has(context, folder, files[s]) &&
        !keeps(earlier.results, results->series[s].name))
      bsm_fail(context, "%s/%s: this is no part of the earlier run, and will not be overwritten",
               folder, files[s]);
  return earlier.results;
}

static bool exists(bsm_context *context, const char *folder)
{
  struct stat status;
  if (stat(folder, &status) != 0) {
    if (errno != ENOENT || !*folder || lstat(folder, &status) == 0)
      fail(context, folder, errno);
    return false;
  }
  if (!S_ISDIR(status.st_mode))
    bsm_fail(context, "%s: this is a file, and will not be overwritten; a run needs a folder",
             folder);
  return true;
}

static const char *parent_of(bsm_context *context, const char *folder)
{
  return dirname(bsm_copy_text(context, folder, strlen(folder)));
}

const char *bsm_save_check(bsm_context *context, const char *folder, const bsm_results *results)
{
  if (exists(context, folder)) {
    check_contents(context, folder, results);
    return folder;
  }
  const char *parent = parent_of(context, folder);
  if (access(parent, W_OK | X_OK) != 0)
    fail(context, folder, errno);
  return parent;
}

typedef struct {
  const bsm_saving *saving;
  int staging;
  const char **files;
  int *faults; /* of each file: an errno, or 0 */
} Writing;

typedef struct {
  const bsm_saving *saving;
  FILE *stream;
} RecordJob;

static void record_job(bsm_context *context, void *argument)
{
  const RecordJob *job = argument;
  bsm_write_record(context, job->saving->record, job->saving->results, job->stream);
}

/* The caller's context belongs to another thread. */
static bool write_record(const bsm_saving *saving, FILE *stream)
{
  bsm_context *context = bsm_context_new(NULL);
  const bool written = context && bsm_context_try(context, record_job, &(RecordJob){saving, stream},
                                                  &(bsm_error){""});
  bsm_context_free(context);
  return written;
}

static bool write_stream(const bsm_saving *saving, bsm_int index, int file)
{
  const int copy = dup(file);
  FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");
  if (!stream) {
    if (copy >= 0)
      close(copy);
    return false;
  }
  char buffer[BUFFER_SIZE];
  setvbuf(stream, buffer, _IOFBF, sizeof buffer);
  __fsetlocking(stream, FSETLOCKING_BYCALLER);
  bool written = true;
  if (index == DATA)
    bsm_instance_write_json(saving->instance, NULL, stream);
  else if (index == RECORD)
    written = write_record(saving, stream);
  else
    fwrite(saving->state.start, 1, bsm_span_length(saving->state), stream);
  written &= !ferror(stream);
  return fclose(stream) == 0 && written;
}

static bool write_contents(const bsm_saving *saving, bsm_int index, int file)
{
  if (index < STEPS)
    return write_stream(saving, index, file);
  return bsm_npy_write(file, saving->results, index == STEPS ? BSM_STEPS : index - FIRST_SERIES);
}

static void write_file(void *shared, bsm_int index)
{
  const Writing *writing = shared;
  if (!writing->files[index])
    return;
  errno = 0;
  const int file = openat(writing->staging, writing->files[index],
                          O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const bool written = file >= 0 && write_contents(writing->saving, index, file) &&
                       (!writing->saving->durable || fdatasync(file) == 0);
  if (file < 0 || close(file) != 0 || !written)
    writing->faults[index] = errno ? errno : EIO;
}

/* Writes the run to a new folder, and renames that. It returns an errno, or 0. */
static int write_folder(bsm_context *context, const char *staging, const char *target,
                        const bsm_saving *saving, bsm_pool *pool)
{
  const bsm_int count = FIRST_SERIES + saving->results->series_count;
  Writing writing = {saving, -1, files_of(context, saving->results), BSM_NEW(context, int, count)};
  if (mkdir(staging, 0777) != 0)
    return errno;
  writing.staging = open(staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  int fault = writing.staging < 0 || mkdirat(writing.staging, "draws", 0777) != 0 ? errno : 0;
  if (!fault)
    bsm_pool_run(pool, count, write_file, &writing);
  if (writing.staging >= 0)
    close(writing.staging);
  for (bsm_int i = 0; i < count && !fault; i++)
    fault = writing.faults[i];
  if (!fault && rename(staging, target) != 0)
    fault = errno;
  if (fault)
    bsm_folder_discard(context, staging);
  return fault;
}

typedef struct {
  const char *folder;
  const bsm_saving *saving;
  bsm_pool *pool;
} Replacing;

static void replace(bsm_context *context, void *argument)
{
  const Replacing *job = argument;
  const char *folder = job->folder;
  const bsm_results *earlier = check_contents(context, folder, job->saving->results);
  const char *staging = bsm_format(context, "%s/" BSM_STAGING, folder);
  bsm_folder_settle(context, folder);
  bsm_folder_discard(context, staging);
  const int fault = write_folder(context, staging, bsm_format(context, "%s/" BSM_STAGED, folder),
                                 job->saving, job->pool);
  if (fault)
    fail(context, folder, fault);
  if (earlier) {
    const char **files = files_of(context, earlier);
    for (bsm_int i = FIRST_SERIES; i < FIRST_SERIES + earlier->series_count; i++)
      if (files[i])
        unlink(bsm_format(context, "%s/%s", folder, files[i]));
  }
  bsm_folder_settle(context, folder);
}

void bsm_save(bsm_context *context, const char *folder, const bsm_saving *saving, bsm_pool *pool)
{
  if (!exists(context, folder)) {
    const char *staging =
        bsm_format(context, "%s/" BSM_STAGING "-%d", parent_of(context, folder), (int)getpid());
    bsm_folder_discard(context, staging);
    const int fault = write_folder(context, staging, folder, saving, pool);
    if (fault)
      fail(context, folder, fault);
    return;
  }
  /* Runs that save to the same folder take turns. */
  const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    fail(context, folder, errno);
  flock(lock, LOCK_EX);
  bsm_error reason = {""};
  const bool saved = bsm_context_try(context, replace, &(Replacing){folder, saving, pool}, &reason);
  close(lock);
  if (!saved)
    bsm_fail(context, "%s", reason.text);
}
