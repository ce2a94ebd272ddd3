/* Finds the distinct rows of a table, by hashing. */
#include <stdbool.h>
#include <string.h>

#include "base/context.h"
#include "bsm_linear.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A weighted row costs up to twice a plain one. Rows are taken not to repeat if none of the first
 * few thousand does. */
enum { LEAST_SAVING = 2, TRIAL_ROWS = 4096 };

typedef struct {
  double name, count;
} Kind;

struct bsm_repeats {
  bsm_context *context;
  double *row, *values; /* the row being added, and one row of each kind */
  Kind *kinds;
  size_t *slots; /* a kind's number plus 1, or 0 */
  size_t column, width, rows;
  size_t value_count, kind_count, slot_count, most_kinds;
  bool given_up;
};

bsm_repeats *bsm_repeats_new(bsm_context *context, double rows)
{
  bsm_repeats *repeats = BSM_NEW(context, bsm_repeats, 1);
  repeats->context = context;
  repeats->most_kinds = (size_t)rows / LEAST_SAVING;
  repeats->slot_count = 2;
  while (repeats->slot_count < 2 * (repeats->most_kinds + 1))
    repeats->slot_count *= 2;
  repeats->slots = BSM_NEW(context, size_t, repeats->slot_count);
  return repeats;
}

void bsm_repeats_add(bsm_repeats *repeats, double value)
{
  if (repeats->column == repeats->width)
    (void)BSM_APPEND(repeats->context, repeats->row, repeats->width);
  repeats->row[repeats->column++] = value;
}

static size_t *slot_of(const bsm_repeats *repeats, const double *row)
{
  const size_t bytes = repeats->width * sizeof *row, mask = repeats->slot_count - 1;
  size_t place = XXH3_64bits(row, bytes) & mask;
  while (repeats->slots[place] &&
         memcmp(repeats->values + (repeats->slots[place] - 1) * repeats->width, row, bytes) != 0)
    place = (place + 1) & mask;
  return &repeats->slots[place];
}

void bsm_repeats_end_row(bsm_repeats *repeats, double name)
{
  repeats->rows++;
  repeats->column = 0;
  if (repeats->given_up || repeats->width == 0)
    return;
  size_t *slot = slot_of(repeats, repeats->row);
  if (*slot) {
    repeats->kinds[*slot - 1].count++;
    return;
  }
  for (size_t k = 0; k < repeats->width; k++)
    *BSM_APPEND(repeats->context, repeats->values, repeats->value_count) = repeats->row[k];
  *BSM_APPEND(repeats->context, repeats->kinds, repeats->kind_count) = (Kind){name, 1};
  *slot = repeats->kind_count;
  repeats->given_up = repeats->kind_count > repeats->most_kinds ||
                      (repeats->rows == TRIAL_ROWS && repeats->kind_count == TRIAL_ROWS);
}

double bsm_repeats_count(const bsm_repeats *repeats)
{
  const bool pays = !repeats->given_up && LEAST_SAVING * repeats->kind_count <= repeats->rows;
  return pays ? (double)repeats->kind_count : 0;
}

void bsm_repeats_finish(const bsm_repeats *repeats, double *names, double *counts)
{
  for (size_t k = 0; k < (size_t)bsm_repeats_count(repeats); k++) {
    names[k] = repeats->kinds[k].name;
    counts[k] = repeats->kinds[k].count;
  }
}
