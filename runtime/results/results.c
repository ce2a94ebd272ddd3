/* Draws are stored in blocks, as they are saved, and turned on their side when they are read. */
#include "results/results.h"

#include "base/context.h"
#include "results/storage.h"

#include <string.h>

enum { BLOCK_BYTES = 64 << 20, FETCH_AHEAD = 16 };

const char *bsm_column_name(bsm_context *context, const bsm_series *series, bsm_int column)
{
  const bsm_int element = bsm_series_element(series, column);
  char text[128];
  const size_t length = bsm_element_name(series->name, &series->shape, element, text, sizeof text);
  if (length < sizeof text)
    return bsm_copy_text(context, text, length);
  char *name = BSM_NEW(context, char, length + 1);
  bsm_element_name(series->name, &series->shape, element, name, length + 1);
  return name;
}

bsm_int bsm_find_series(const bsm_results *results, const char *name)
{
  for (bsm_int s = 0; s < results->series_count; s++)
    if (strcmp(results->series[s].name, name) == 0)
      return s;
  return -1;
}

static bsm_int bytes_in_a_draw(const bsm_results *results)
{
  size_t bytes = sizeof(bsm_step);
  for (bsm_int s = 0; s < results->series_count; s++)
    bytes += results->series[s].kept ? results->series[s].width * sizeof(double) : 0;
  return results->chains * (bsm_int)bytes;
}

const bsm_block *bsm_results_extend(bsm_context *context, bsm_results *results, bsm_int goal)
{
  if (results->block_count > 0) {
    const bsm_block *last = &results->blocks[results->block_count - 1];
    if (last->first + last->length > results->length)
      return last;
  }
  const bsm_int draw_bytes = bytes_in_a_draw(results);
  const bsm_int most = BLOCK_BYTES / draw_bytes + 1;
  bsm_block block = {.first = results->length, .length = goal - results->length};
  block.length = block.length < most ? block.length : most;
  const bsm_int rows = results->chains * block.length;

  block.steps = bsm_storage_draws(context, &results->storage, results->spill_folder,
                                  block.length * draw_bytes);
  block.values = BSM_NEW(context, double *, results->series_count);
  double *next = (double *)(block.steps + rows);
  for (bsm_int s = 0; s < results->series_count; s++)
    if (results->series[s].kept) {
      block.values[s] = next;
      next += rows * results->series[s].width;
    }
  *BSM_APPEND(context, results->blocks, results->block_count) = block;
  return &results->blocks[results->block_count - 1];
}

void bsm_results_clear(bsm_results *results)
{
  bsm_storage_clear(results->storage);
  results->blocks = NULL;
  results->block_count = results->length = 0;
}

static void transpose(const double *rows, bsm_int row_count, bsm_int width, bsm_int count,
                      double *out, bsm_int stride)
{
  if (count == 1) {
    for (bsm_int row = 0; row < row_count; row++)
      out[row] = rows[row * width];
    return;
  }
  for (bsm_int row = 0; row < row_count; row++, rows += width) {
    if (row + FETCH_AHEAD < row_count) {
      __builtin_prefetch(rows + FETCH_AHEAD * width);
      __builtin_prefetch(rows + FETCH_AHEAD * width + count - 1);
    }
    for (bsm_int k = 0; k < count; k++)
      out[k * stride + row] = rows[k];
  }
}

void bsm_results_gather(const bsm_results *results, bsm_int series, bsm_int column, bsm_int count,
                        double *out, bsm_int stride)
{
  const bsm_int width = results->series[series].width;
  for (bsm_int b = 0; b < results->block_count; b++) {
    const bsm_block *block = &results->blocks[b];
    for (bsm_int chain = 0; chain < results->chains; chain++)
      transpose(block->values[series] + chain * block->length * width + column,
                bsm_block_filled(results, block), width, count,
                out + chain * results->length + block->first, stride);
  }
}
