/* A block lies chain by chain, and then column by column, since summaries want a few columns of
 * every block. Chains take turns among several files, as only one thread can write to each. */
#include "results/shelf.h"

#include "base/context.h"
#include "base/file.h"
#include "results/storage.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FILES = 4, COLUMNS_AT_ONCE = 8 };

typedef struct {
  int descriptor, fault; /* an errno, or 0 */
  size_t size;
  double *turned; /* room for one chain's part of a block */
} File;

struct bsm_shelf {
  File files[FILES];
  bsm_int file_count;
  bsm_int *first_columns, width; /* of each series, and of all */
  double *room;
  bsm_int draws; /* in each chain, of the blocks so far */
};

void bsm_shelf_clear(bsm_shelf *shelf)
{
  while (shelf && shelf->file_count > 0)
    close(shelf->files[--shelf->file_count].descriptor);
}

static void clear(void *shelf)
{
  bsm_shelf_clear(shelf);
}

static bsm_shelf *open_shelf(bsm_context *context, bsm_results *results, bsm_int length)
{
  bsm_shelf *shelf = BSM_NEW(context, bsm_shelf, 1);
  bsm_defer(context, clear, shelf);
  shelf->first_columns = BSM_NEW(context, bsm_int, results->series_count);
  for (bsm_int s = 0; s < results->series_count; s++) {
    shelf->first_columns[s] = shelf->width;
    shelf->width += results->series[s].kept ? results->series[s].width : 0;
  }
  const size_t part = (size_t)(length * shelf->width) * sizeof(double);
  shelf->room = bsm_storage_memory(context, &results->storage, results->chains * part);
  while (shelf->file_count < FILES && shelf->file_count < results->chains) {
    const int descriptor = bsm_storage_file(context, results->spill_folder);
    File *file = &shelf->files[shelf->file_count++];
    file->descriptor = descriptor;
    file->turned = bsm_storage_memory(context, &results->storage, part);
  }
  return shelf;
}

/* Appends the last block's chains that belong in one file. */
static void put_chains(void *shared, bsm_int index)
{
  const bsm_results *results = shared;
  const bsm_shelf *shelf = results->shelf;
  const bsm_block *block = &results->blocks[results->block_count - 1];
  const bsm_int length = block->length;
  File *file = &results->shelf->files[index];
  for (bsm_int chain = index; chain < results->chains && !file->fault; chain += FILES) {
    for (bsm_int s = 0; s < results->series_count; s++) {
      const bsm_int width = results->series[s].width;
      if (block->values[s])
        bsm_transpose(block->values[s] + chain * length * width, length, width, width,
                      file->turned + shelf->first_columns[s] * length, length);
    }
    if (!bsm_append_bytes(file->descriptor, &file->size, file->turned,
                          (size_t)(length * shelf->width) * sizeof(double)))
      file->fault = errno;
  }
}

static void put_last_block(bsm_context *context, bsm_results *results)
{
  bsm_shelf *shelf = results->shelf;
  bsm_pool_run(results->pool, shelf->file_count, put_chains, results);
  for (bsm_int f = 0; f < shelf->file_count; f++)
    if (shelf->files[f].fault)
      bsm_storage_fail(context, results->spill_folder, shelf->files[f].fault);
  bsm_block *block = &results->blocks[results->block_count - 1];
  block->values = NULL;
  block->shelved_before = shelf->draws;
  shelf->draws += block->length;
}

double *bsm_shelf_room(bsm_context *context, bsm_results *results, bsm_int length)
{
  if (results->shelf)
    put_last_block(context, results);
  else
    results->shelf = open_shelf(context, results, length);
  return results->shelf->room;
}

bool bsm_shelf_read(bsm_shelved draws, bsm_int column, bsm_int count, double *out, bsm_int stride)
{
  const bsm_shelf *shelf = draws.results->shelf;
  const bsm_int index = draws.chain % FILES, length = draws.block->length;
  const bsm_int chains_in_file = (draws.results->chains - index + FILES - 1) / FILES;
  const bsm_int before =
      draws.block->shelved_before * chains_in_file + draws.chain / FILES * length;
  const bsm_int first =
      before * shelf->width + (shelf->first_columns[draws.series] + column) * length;
  /* Columns that lie end to end are read as one. */
  const size_t size = (size_t)(stride == length ? count * length : length) * sizeof *out;
  const bsm_int pieces = stride == length ? 1 : count;
  for (bsm_int done = 0; done < pieces;) {
    const off_t offset = (first + done * length) * (off_t)sizeof *out;
    struct iovec places[COLUMNS_AT_ONCE];
    int used = 0;
    for (; used < COLUMNS_AT_ONCE && done < pieces; done++)
      places[used++] = (struct iovec){out + done * stride, size};
    if (preadv(shelf->files[index].descriptor, places, used, offset) != (ssize_t)(used * size))
      return false;
  }
  return true;
}
