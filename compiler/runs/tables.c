/* Columns of draws are turned when they are first read, a cache line of them at a time. */
#include "runs/tables.h"

#include <math.h>
#include <stdlib.h>

#include "results/storage.h"

enum { GROUP = 8 };

double *table_room(Opened *run, int64_t count)
{
  return bsm_storage_table(run->context, &run->storage, (size_t)(count + 1) * sizeof(double));
}

Table *table_new(Opened *run, const Variable *variable, int64_t count)
{
  Table *table = NEW(Table, run, environment_array(run->environment, variable),
                     .draws = opened_draws(run, variable), .count = count);
  table->series = table->draws ? opened_series(run, variable) : NULL;
  const int64_t width = table->series ? table->series->width : table->array->count;
  table->rows = table_room(run, width * strip_padded(count));
  table->turned = session_alloc((size_t)(width / GROUP + 1));
  return table;
}

static void turn_group(Table *table, int64_t first)
{
  const int64_t width = table->series ? table->series->width : table->array->count;
  const int64_t end = first + GROUP < width ? first + GROUP : width;
  const int64_t length = strip_padded(table->count);
  for (int64_t k = 0; k < length; k++) {
    int64_t draw = k < table->count ? k : table->count - 1;
    if (table->count < table->run->draws)
      draw = opened_spread(table->run, draw, table->count);
    for (int64_t column = first; column < end; column++)
      table->rows[column * length + k] = table->draws ? table->draws[draw * width + column] : NAN;
  }
  table->turned[first / GROUP] = true;
}

static int by_element(const void *a, const void *b)
{
  return (*(const bsm_int *)a > *(const bsm_int *)b) - (*(const bsm_int *)a < *(const bsm_int *)b);
}

double *table_row(Table *table, int64_t element)
{
  int64_t column = element;
  const bsm_int *gaps = table->series ? table->series->elements : NULL;
  if (gaps) {
    const bsm_int *gap =
        bsearch(&element, gaps, (size_t)table->series->width, sizeof *gaps, by_element);
    if (!gap)
      return NULL;
    column = gap - gaps;
  }
  if (!table->turned[column / GROUP])
    turn_group(table, column / GROUP * GROUP);
  return table->rows + column * strip_padded(table->count);
}
