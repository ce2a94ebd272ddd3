/* Draws are stored in blocks, as they are saved, and turned on their side when they are read. */
#include "results/results.h"

#include "base/context.h"
#include "results/shelf.h"
#include "results/storage.h"

#include <math.h>
#include <string.h>

/* In bytes of draws. */
enum { FRUGAL_MEMORY = 4 << 20, SMALL_BLOCK = 512 << 10, LARGE_BLOCK = 64 << 20 };
enum { FEWEST_SHELVED = 48, LINE = 8 };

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
  bsm_int width = 0;
  for (bsm_int s = 0; s < results->series_count; s++)
    width += results->series[s].kept ? results->series[s].width : 0;
  return results->chains * width * (bsm_int)sizeof(double);
}

/* Reading the shelf takes a call for each block, so those are not too short. */
static bsm_int longest_for_shelf(bsm_int draw_bytes)
{
  const bsm_int wanted = SMALL_BLOCK / draw_bytes + FEWEST_SHELVED,
                most = LARGE_BLOCK / draw_bytes + 1;
  return wanted < most ? wanted : most;
}

const bsm_block *bsm_results_extend(bsm_context *context, bsm_results *results, bsm_int goal)
{
  if (results->block_count > 0) {
    const bsm_block *last = &results->blocks[results->block_count - 1];
    if (last->first + last->length > results->length)
      return last;
  }
  const bsm_int draw_bytes = bytes_in_a_draw(results);
  bsm_block block = {.first = results->length, .length = goal - results->length};
  double *next;
  const bsm_int most_in_memory = results->frugal ? FRUGAL_MEMORY : BSM_MOST_IN_MEMORY;
  if (draw_bytes > 0 && (results->shelf || goal * draw_bytes > most_in_memory)) {
    const bsm_int longest = longest_for_shelf(draw_bytes);
    block.length = block.length < longest ? block.length : longest;
    next = bsm_shelf_room(context, results, longest);
  } else {
    next = bsm_storage_memory(context, &results->storage, block.length * draw_bytes);
  }
  const bsm_int rows = results->chains * block.length;
  block.steps = bsm_storage_memory(context, &results->storage, rows * sizeof(bsm_step));
  block.values = BSM_NEW(context, double *, results->series_count);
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
  bsm_shelf_clear(results->shelf);
  bsm_storage_clear(results->storage);
  results->shelf = NULL;
  results->blocks = NULL;
  results->block_count = results->length = 0;
}

void bsm_transpose(const double *rows, bsm_int row_count, bsm_int width, bsm_int count, double *out,
                   bsm_int stride)
{
  bsm_int first = 0;
  for (; first + LINE <= count; first += LINE)
    for (bsm_int row = 0; row < row_count; row++)
#pragma GCC unroll 8
      for (bsm_int k = 0; k < LINE; k++)
        out[(first + k) * stride + row] = rows[row * width + first + k];
  for (; first < count; first++)
    for (bsm_int row = 0; row < row_count; row++)
      out[first * stride + row] = rows[row * width + first];
}

void bsm_results_gather(const bsm_results *results, bsm_int series, bsm_int column, bsm_int count,
                        double *out, bsm_int stride)
{
  const bsm_int width = results->series[series].width;
  for (const bsm_block *block = results->blocks; block < results->blocks + results->block_count;
       block++)
    for (bsm_int chain = 0; chain < results->chains; chain++) {
      double *part = out + chain * results->length + block->first;
      if (block->values)
        bsm_transpose(block->values[series] + chain * block->length * width + column,
                      bsm_block_filled(results, block), width, count, part, stride);
      else if (!bsm_shelf_read((bsm_shelved){results, block, series, chain}, column, count, part,
                               stride))
        for (bsm_int k = 0; k < count; k++)
          part[k * stride] = NAN; /* no figure is then given */
    }
}
