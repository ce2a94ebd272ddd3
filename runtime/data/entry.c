/* Building an entry from a stream of brackets, keys and values. */
#include "base/number.h"
#include "data/sheet.h"

#include <math.h>

enum { LONGEST_LABEL = 4096 };

bsm_entry *bsm_entry_new(bsm_context *context, bsm_sheet *sheet, bsm_span name, bsm_reading how)
{
  bsm_entry *entry = BSM_NEW(context, bsm_entry, 1);
  entry->sheet = sheet;
  entry->name = bsm_copy_text(context, name.start, bsm_span_length(name));
  entry->reading = how;
  *BSM_APPEND(context, sheet->entries, sheet->count) = entry;
  return entry;
}

static bool stopped(const bsm_entry *entry)
{
  return entry->reading == BSM_UNREAD || entry->problem;
}

void bsm_entry_fault(bsm_context *context, bsm_entry *entry, bsm_int element, const char *reason)
{
  if (!entry->problem)
    entry->problem =
        bsm_format(context, "%s: %s", bsm_entry_place(context, entry, element), reason);
}

static void uneven_depth(bsm_context *context, bsm_entry *entry)
{
  bsm_entry_fault(context, entry, -1, "it mixes single values with arrays");
}

void bsm_entry_open(bsm_context *context, bsm_entry *entry)
{
  if (stopped(entry))
    return;
  if (entry->has_rank && entry->depth == entry->rank) {
    uneven_depth(context, entry);
  } else if (entry->depth == BSM_MAX_RANK) {
    bsm_entry_fault(context, entry, -1,
                    bsm_format(context, "it has more than %d dimensions", BSM_MAX_RANK));
  } else {
    if (entry->depth > 0)
      entry->seen[entry->depth - 1]++;
    if (entry->depth == entry->rank)
      entry->extents[entry->rank++] = -1;
    entry->seen[entry->depth++] = 0;
  }
}

void bsm_entry_key(bsm_context *context, bsm_entry *entry, bsm_span key)
{
  if (stopped(entry))
    return;
  if (!entry->keys)
    entry->keys = BSM_NEW(context, bsm_dictionary, BSM_MAX_RANK);
  const int axis = entry->depth - 1;
  if (bsm_intern(context, &entry->keys[axis], bsm_trim(key)) != entry->seen[axis])
    bsm_entry_fault(context, entry, -1,
                    bsm_format(context,
                               "the key '%s' is repeated, or is not where other rows have it",
                               bsm_excerpt(context, key)));
}

void bsm_entry_close(bsm_context *context, bsm_entry *entry)
{
  if (stopped(entry))
    return;
  const int axis = --entry->depth;
  entry->has_rank = true;
  if (entry->extents[axis] < 0)
    entry->extents[axis] = entry->seen[axis];
  if (entry->extents[axis] != entry->seen[axis])
    bsm_entry_fault(context, entry, -1,
                    bsm_format(context, "row %ld has %ld values where the first has %ld",
                               (long)entry->seen[0], (long)entry->seen[axis],
                               (long)entry->extents[axis]));
}

void bsm_entry_enlarge(bsm_context *context, bsm_entry *entry, bsm_int used)
{
  double *old = entry->values;
  const size_t size = (size_t)used * sizeof *old;
  entry->room = entry->room ? 4 * entry->room : 8;
  entry->values = bsm_allocate(context, (double)entry->room);
  if (old) {
    memcpy(entry->values, old, size);
    bsm_release(old, size);
  }
}

void bsm_entry_add(bsm_context *context, bsm_entry *entry, double value)
{
  if (stopped(entry))
    return;
  if (entry->depth != entry->rank) {
    uneven_depth(context, entry);
    return;
  }
  entry->has_rank = true;
  if (entry->depth > 0)
    entry->seen[entry->depth - 1]++;
  if (entry->count == entry->room)
    bsm_entry_enlarge(context, entry, entry->count);
  entry->values[entry->count++] = value;
}

void bsm_entry_add_text(bsm_context *context, bsm_entry *entry, bsm_span text)
{
  if (!stopped(entry))
    bsm_entry_add(context, entry, bsm_entry_value(context, entry, entry->count, text));
}

static bool is_among(bsm_span text, const char *const *words)
{
  for (; *words; words++)
    if (bsm_same_but_case(text.start, bsm_span_length(text), *words))
      return true;
  return false;
}

bool bsm_is_missing(bsm_span text)
{
  static const char *const words[] = {"",     "na",   "nan",  "null", "n/a",
                                      "#n/a", "<na>", "none", ".",    NULL};
  return is_among(text, words);
}

/* 1, 0, or -1 for neither. A single letter counts only where a bool is declared. */
static int truth_of(bsm_span text, bool letters)
{
  static const char *const yes[] = {"t", "y", "true", "yes", NULL};
  static const char *const no[] = {"f", "n", "false", "no", NULL};
  const int first = letters ? 0 : 2;
  if (is_among(text, yes + first))
    return 1;
  return is_among(text, no + first) ? 0 : -1;
}

static bool scan_whole(bsm_span text, double *value)
{
  static const char minus[] = "\xE2\x88\x92"; /* U+2212, the typographer's minus */
  const size_t length = sizeof minus - 1;
  const bool negative = bsm_span_length(text) > length && memcmp(text.start, minus, length) == 0 &&
                        bsm_is_digit(text.start[length]);
  if (bsm_number_scan(text.start + (negative ? length : 0), text.end, '.', value) != text.end)
    return false;
  *value = negative ? -*value : *value;
  return true;
}

static bool is_readable(bsm_span text)
{
  return bsm_is_utf8(text) && !memchr(text.start, '\0', bsm_span_length(text));
}

static void reject(bsm_context *context, bsm_entry *entry, bsm_int element, bsm_span text)
{
  if (entry->problem)
    return;
  const char *reason = entry->reading == BSM_AS_FLAGS ? "is not true or false" : "is not a number";
  if (!is_readable(text))
    reason = "is not UTF-8 text; name the file's encoding, as in --encoding windows-1252";
  else if (entry->reading == BSM_AS_TEXT)
    reason = bsm_format(context, "is longer than a label may be, %d bytes", LONGEST_LABEL);
  bsm_entry_fault(context, entry, element,
                  bsm_format(context, "'%s' %s", bsm_excerpt(context, text), reason));
}

double bsm_entry_value(bsm_context *context, bsm_entry *entry, bsm_int element, bsm_span text)
{
  text = bsm_trim(text);
  if (entry->reading == BSM_AS_TEXT) {
    if (text.start == text.end)
      return NAN;
    const size_t known = entry->words.count;
    const bsm_int word = bsm_intern(context, &entry->words, text);
    if (entry->words.count > known && (!is_readable(text) || bsm_span_length(text) > LONGEST_LABEL))
      reject(context, entry, element, text);
    return (double)word;
  }
  double value = 0;
  if (scan_whole(text, &value))
    return isnan(value) ? NAN : value;
  const int truth = truth_of(text, entry->reading == BSM_AS_FLAGS);
  if (truth >= 0)
    return truth;
  if (!bsm_is_missing(text))
    reject(context, entry, element, text);
  return NAN;
}
