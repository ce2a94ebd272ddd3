/* The quick path for a JSON array that holds nothing but plain numbers. Counting commas tells its
 * size and where each piece of it belongs, so the pieces are read in place and in parallel. What it
 * cannot read is left to the general parser, which also has the messages. */
#include "base/number.h"
#include "base/pool.h"
#include "data/decimal.h"
#include "data/sheet.h"

#include <math.h>

enum { PIECE = 128 << 10, PIECES_FOR_A_THREAD = 8 };

typedef struct {
  bsm_span text; /* it starts at the array's first bracket, or just after a comma */
  bsm_int first, count;
  bool read;
} Piece;

typedef struct {
  const bsm_mapping *mapping;
  int rank;
  bsm_int extents[BSM_MAX_RANK];
  bsm_int strides[BSM_MAX_RANK]; /* how many numbers one array at this depth holds */
  const bsm_share *share;        /* if only a share is needed */
  bsm_cut cut;
  bsm_int first; /* the element that `values` starts with */
  double *values;
  Piece *pieces;
  size_t piece_count;
} Array;

static inline const char *skip_space(const char *p)
{
  while (*p <= ' ' && bsm_is_space(*p))
    p++;
  return p;
}

/* A member's value ends before the next key, or before the end of the text. */
static const char *last_bracket(bsm_span rest)
{
  const char *quote = memchr(rest.start, '"', bsm_span_length(rest));
  const char *p = quote ? quote : rest.end;
  while (p > rest.start && (bsm_is_space(p[-1]) || p[-1] == ',' || p[-1] == '}'))
    p--;
  return p > rest.start && p[-1] == ']' ? p - 1 : NULL;
}

static inline bool ends_number(char c)
{
  return c == ',' || c == ']' || bsm_is_space(c);
}

static const char *scan_other(const char *p, const char *end, double *value)
{
  if (memcmp(p, "null", 4) == 0) {
    *value = NAN;
    return p + 4;
  }
  if (!bsm_is_digit(p[*p == '-']))
    return NULL;
  p = bsm_number_scan(p, end, '.', value);
  return p && p[-1] != '.' ? p : NULL;
}

static inline const char *scan_number(const char *p, const char *end, double *value)
{
  const char *first = p + (*p == '-');
  if ((first[0] == '0') & bsm_is_digit(first[1]))
    return NULL;
  const char *after = bsm_scan_decimal(p, '.', value);
  return after && ends_number(*after) ? after : scan_other(p, end, value);
}

/* Passes a bracket for each array that has an edge just before element `at`. */
static const char *pass_brackets(const Array *array, bsm_int at, const char *p, char bracket)
{
  for (int axis = array->rank - 1; axis >= 0 && at % array->strides[axis] == 0; axis--) {
    p = skip_space(p);
    if (*p++ != bracket)
      return NULL;
  }
  return p;
}

/* Reads `count` numbers with commas between them. */
static const char *scan_run(const char *p, const char *end, double *values, bsm_int count)
{
  for (const double *last = values + count - 1;; values++) {
    p = scan_number(skip_space(p), end, values);
    if (!p || values == last)
      return p;
    if (*p != ',')
      p = skip_space(p);
    if (*p++ != ',')
      return NULL;
  }
}

static bool scan_piece(const Array *array, const Piece *piece)
{
  const bsm_int width = array->extents[array->rank - 1], stop = piece->first + piece->count;
  const char *p = piece->text.start;
  for (bsm_int at = piece->first; at < stop;) {
    const bsm_int in_row = width - at % width, run = in_row < stop - at ? in_row : stop - at;
    p = pass_brackets(array, at, p, '[');
    p = p ? scan_run(p, piece->text.end, array->values + (at - array->first), run) : NULL;
    at += run;
    p = p ? pass_brackets(array, at, p, ']') : NULL;
    if (p && at < array->strides[0]) {
      p = skip_space(p);
      p = *p == ',' ? p + 1 : NULL;
    }
    if (!p)
      return false;
  }
  return p == piece->text.end;
}

static void read_piece(void *shared, bsm_int index)
{
  const Array *array = shared;
  Piece *piece = &array->pieces[index];
  bsm_expect_writes(array->values + (piece->first - array->first),
                    (size_t)piece->count * sizeof(double));
  piece->read = scan_piece(array, piece);
  bsm_mapping_passed(array->mapping, piece->text);
}

static void count_piece(void *shared, bsm_int index)
{
  const Array *array = shared;
  Piece *piece = &array->pieces[index];
  piece->count = (bsm_int)bsm_count_byte(piece->text, ',') + (piece->text.end[-1] == ']');
  if (array->share)
    bsm_mapping_passed(array->mapping, piece->text);
}

static void cut_pieces(bsm_context *context, Array *array, bsm_span text)
{
  array->pieces = BSM_NEW(context, Piece, bsm_span_length(text) / PIECE + 1);
  while (text.start < text.end) {
    const size_t left = bsm_span_length(text);
    const char *comma = left > PIECE ? memchr(text.start + PIECE, ',', left - PIECE) : NULL;
    const char *end = comma ? comma + 1 : text.end;
    array->pieces[array->piece_count++].text = (bsm_span){text.start, end};
    text.start = end;
  }
}

/* Finds the rank, and the strides within the first row. */
static bool measure(Array *array, bsm_span text)
{
  const char *p = text.start;
  for (; *p == '['; p = skip_space(p + 1))
    if (++array->rank > BSM_MAX_RANK)
      return false;
  bsm_int commas = 0;
  for (int depth = array->rank, unmeasured = depth - 1; unmeasured > 0; p++) {
    if (p == text.end)
      return false;
    commas += *p == ',';
    depth += (*p == '[') - (*p == ']');
    if (depth == unmeasured)
      array->strides[unmeasured--] = commas + 1;
  }
  return true;
}

static bsm_int row_width(const Array *array)
{
  return array->strides[0] / array->extents[0];
}

/* Drops the pieces that lie outside the share, and counts the elements of the rest. */
static bsm_int choose_pieces(Array *array)
{
  if (!array->share || !bsm_reader_may_cut(array->share, array->extents[0]))
    return array->strides[0];
  array->cut = bsm_cut_of(array->share, array->extents[0]);
  const bsm_int start = array->cut.first * row_width(array);
  const bsm_int end = start + array->cut.count * row_width(array);
  for (; array->pieces->first + array->pieces->count <= start; array->piece_count--)
    array->pieces++;
  while (array->pieces[array->piece_count - 1].first >= end)
    array->piece_count--;
  const Piece *last = &array->pieces[array->piece_count - 1];
  array->first = array->pieces->first;
  return last->first + last->count - array->first;
}

static void trim_to_share(const Array *array, bsm_entry *entry)
{
  entry->cut = array->cut;
  entry->extents[0] = array->cut.count;
  entry->count = array->cut.count * row_width(array);
  entry->json = (bsm_span){0};
  memmove(entry->values, entry->values + (array->cut.first * row_width(array) - array->first),
          (size_t)entry->count * sizeof(double));
  memset(entry->values + entry->count, 0, BSM_PADDING * sizeof(double));
}

static bool read_pieces(bsm_context *context, Array *array, bsm_pool *pool)
{
  bsm_pool_run(pool, (bsm_int)array->piece_count, count_piece, array);
  for (size_t i = 0; i < array->piece_count; i++) {
    array->pieces[i].first = array->strides[0];
    array->strides[0] += array->pieces[i].count;
  }
  for (int axis = 0; axis < array->rank; axis++) {
    const bsm_int inner = axis + 1 < array->rank ? array->strides[axis + 1] : 1;
    if (array->strides[axis] % inner != 0)
      return false;
    array->extents[axis] = array->strides[axis] / inner;
  }
  array->values = bsm_allocate(context, (double)choose_pieces(array));
  bsm_pool_run(pool, (bsm_int)array->piece_count, read_piece, array);
  for (size_t i = 0; i < array->piece_count; i++)
    if (!array->pieces[i].read)
      return false;
  return true;
}

static void free_pool(void *place)
{
  bsm_pool **pool = (bsm_pool **)place;
  bsm_pool_free(*pool);
  *pool = NULL;
}

static bool read_array(bsm_context *context, bsm_entry *entry, bsm_span text)
{
  Array array = {.mapping = entry->sheet->mapping,
                 .share = entry->shared ? entry->sheet->share : NULL};
  if (!measure(&array, text))
    return false;
  cut_pieces(context, &array, text);
  bsm_pool **pool = BSM_NEW(context, bsm_pool *, 1);
  const bsm_int useful = (bsm_int)array.piece_count / PIECES_FOR_A_THREAD;
  if (useful > 1) {
    const bsm_int allowed = entry->sheet->threads ? entry->sheet->threads : bsm_pool_processors();
    bsm_defer(context, free_pool, (void *)pool);
    *pool = bsm_pool_new(useful < allowed ? useful : allowed);
  }
  const bool read = read_pieces(context, &array, *pool);
  free_pool((void *)pool);
  if (!read)
    return false;
  entry->rank = array.rank;
  memcpy(entry->extents, array.extents, sizeof array.extents);
  entry->count = array.strides[0];
  entry->values = array.values;
  entry->json = text;
  if (array.cut.rows)
    trim_to_share(&array, entry);
  return true;
}

const char *bsm_read_number_array(bsm_context *context, bsm_entry *entry, bsm_span rest)
{
  const char *last = last_bracket(rest);
  if (!last)
    return NULL;
  const bsm_span text = {rest.start, last + 1};
  if (entry->reading == BSM_UNREAD) {
    const bool whole = bsm_count_byte(text, '[') == bsm_count_byte(text, ']') &&
                       !memchr(text.start, '{', bsm_span_length(text));
    return whole ? last : NULL;
  }
  return entry->reading != BSM_AS_TEXT && read_array(context, entry, text) ? last : NULL;
}
