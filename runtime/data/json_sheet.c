/* Reading JSON data: an object of arrays, or a table in one of the forms that pandas writes.
 *
 *   {"x": [1, 2]}   {"x": {"0": 1, "1": 2}}   [{"x": 1}, {"x": 2}]   {"data": [{"x": 1}, ...]}
 *   {"columns": ["x"], "data": [[1], [2]]}    and one record to a line
 *
 * No input can be called `data`, which is a reserved word. */
#include "base/json_events.h"
#include "data/sheet.h"

#include <math.h>

typedef struct {
  bsm_context *context;
  bsm_sheet *sheet;
  const bsm_wants *wants;
  bsm_span text;
  int depth;
  size_t values; /* outermost ones */

  bsm_entry *entry; /* the one that takes the value being read, or NULL between members */
  int entry_depth;  /* where that value started */
  bsm_entry ignored;

  int rows_depth; /* inside the list of rows, or -1 outside it */
  bool rows_follow;
  bsm_dictionary names; /* of the columns, in the order of the sheet's entries from `first` */
  size_t first;
  bsm_int row;
  size_t column; /* the next cell of a row that is a plain array */
  bsm_entry *headers;
} Reader;

static bool is_container(bsm_json_type type)
{
  return type == BSM_JSON_ARRAY || type == BSM_JSON_OBJECT;
}

static void begin_member(Reader *r, bsm_entry *entry)
{
  r->entry = entry;
  r->entry_depth = r->depth;
}

static void pad_column(Reader *r, bsm_entry *column)
{
  while (column->reading != BSM_UNREAD && !column->problem && column->seen[0] < r->row)
    bsm_entry_add(r->context, column, NAN);
}

static bsm_entry *column_named(Reader *r, bsm_span name)
{
  name = bsm_trim(name);
  const size_t place = r->first + (size_t)bsm_intern(r->context, &r->names, name);
  if (place == r->sheet->count)
    bsm_entry_open(r->context,
                   bsm_entry_new(r->context, r->sheet, name, bsm_wanted(r->wants, name, true)));
  bsm_entry *column = r->sheet->entries[place];
  pad_column(r, column);
  if (column->seen[0] > r->row)
    bsm_entry_fault(r->context, column, r->row, "the row has this key twice");
  return column;
}

static void begin_rows(Reader *r, int depth)
{
  r->rows_depth = depth;
  r->names = (bsm_dictionary){0};
  r->first = r->sheet->count;
  r->row = 0;
}

static void end_rows(Reader *r)
{
  for (size_t i = r->first; i < r->sheet->count; i++) {
    pad_column(r, r->sheet->entries[i]);
    bsm_entry_close(r->context, r->sheet->entries[i]);
  }
  r->sheet->is_table = r->first == 0;
  r->rows_depth = -1;
}

/* A cell of a row that is a plain array belongs to the next of the "columns". */
static bsm_entry *next_cell(Reader *r)
{
  const bsm_entry *headers = r->headers;
  if (!headers || headers->problem)
    return &r->ignored;
  if (r->column >= (size_t)headers->count)
    bsm_fail(r->context, "%s, row %ld: there are more values than \"columns\"", r->sheet->name,
             (long)r->row + 1);
  const double word = headers->values[r->column++];
  return isnan(word) ? &r->ignored
                     : column_named(r, bsm_span_of(headers->words.words[(size_t)word]));
}

static void on_key(void *reader, bsm_span key)
{
  Reader *r = reader;
  if (r->entry) {
    bsm_entry_key(r->context, r->entry, key);
  } else if (r->rows_depth >= 0) {
    begin_member(r, column_named(r, key));
  } else if (bsm_span_is(key, "data")) {
    r->rows_follow = true;
  } else {
    bsm_reading reading = bsm_wanted(r->wants, bsm_trim(key), false);
    const bool lists_headers = reading == BSM_UNREAD && bsm_span_is(key, "columns");
    reading = lists_headers ? BSM_AS_TEXT : reading;
    begin_member(r, bsm_entry_new(r->context, r->sheet, bsm_trim(key), reading));
    r->entry->shared = bsm_wanted_in_part(r->wants, bsm_trim(key), false);
    r->headers = lists_headers ? r->entry : r->headers;
  }
}

/* A value that is not within a member: the document, the list of rows, a row, or a cell. */
static void on_frame(Reader *r, bsm_json_type type)
{
  const bool rows_follow = r->rows_follow;
  r->rows_follow = false;
  if (r->depth == r->rows_depth && is_container(type))
    r->column = 0;
  else if (r->rows_depth >= 0 && r->depth > r->rows_depth)
    begin_member(r, next_cell(r));
  else if (r->rows_depth < 0 && type == BSM_JSON_ARRAY && (r->depth == 0 || rows_follow))
    begin_rows(r, r->depth + 1);
  else if (r->depth > 0 || type != BSM_JSON_OBJECT)
    begin_member(r, &r->ignored);
}

static void on_value(void *reader, bsm_json_type type, bsm_span text)
{
  Reader *r = reader;
  r->values += r->depth == 0;
  if (!r->entry)
    on_frame(r, type);
  if (is_container(type)) {
    r->depth++;
    if (r->entry)
      bsm_entry_open(r->context, r->entry);
    return;
  }
  if (type == BSM_JSON_NULL)
    bsm_entry_add(r->context, r->entry, NAN);
  else
    bsm_entry_add_text(r->context, r->entry, text);
  if (r->depth == r->entry_depth)
    r->entry = NULL;
}

static void on_close(void *reader)
{
  Reader *r = reader;
  r->depth--;
  if (r->entry) {
    if (!r->entry->json.start && !r->entry->cut.rows)
      bsm_entry_close(r->context, r->entry);
    if (r->depth == r->entry_depth)
      r->entry = NULL;
  } else if (r->depth == r->rows_depth) {
    r->row++;
  } else if (r->depth < r->rows_depth) {
    end_rows(r);
  }
}

static const char *on_array(void *reader, const char *bracket)
{
  Reader *r = reader;
  if (!r->entry || r->rows_depth >= 0 || r->depth != r->entry_depth + 1)
    return NULL;
  return bsm_read_number_array(r->context, r->entry, (bsm_span){bracket, r->text.end});
}

static const bsm_json_events events = {on_value, on_key, on_close, on_array};

/* Whether the first line is a whole object, and another starts on the next. */
static bool has_record_lines(bsm_span text)
{
  enum { LONGEST_RECORD = 64 << 10 };
  text = bsm_trim(text);
  const size_t length = bsm_span_length(text);
  const char *end = memchr(text.start, '\n', length < LONGEST_RECORD ? length : LONGEST_RECORD);
  return end && *text.start == '{' && bsm_trim((bsm_span){text.start, end}).end[-1] == '}' &&
         *bsm_trim((bsm_span){end, text.end}).start == '{';
}

void bsm_read_json(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants)
{
  Reader r = {.context = context, .sheet = sheet, .wants = wants, .text = text, .rows_depth = -1};
  r.ignored.sheet = sheet;
  sheet->has_row_keys = true;
  if (has_record_lines(text))
    begin_rows(&r, 0);
  bsm_json_stream(context, sheet->name, text, &events, &r);
  if (r.rows_depth == 0)
    end_rows(&r);
  else if (r.values > 1)
    bsm_fail(context, "%s: there is more than one JSON value, and not one to a line", sheet->name);
  if (sheet->count == 0 && *bsm_trim(text).start != '{')
    bsm_fail(context, "%s: its values have no names; write an object, as in {\"y\": [1, 2]}",
             sheet->name);
}

void bsm_read_json_value(bsm_context *context, bsm_entry *entry, bsm_span text)
{
  bsm_sheet rest = {.name = bsm_entry_place(context, entry, -1)};
  const bsm_wants nothing = {0};
  Reader r = {.context = context, .sheet = &rest, .wants = &nothing, .text = text, .entry = entry};
  r.ignored.sheet = &rest;
  r.rows_depth = -1;
  bsm_json_stream(context, rest.name, text, &events, &r);
  if (r.values > 1)
    bsm_fail(context, "%s: there is more than one value", rest.name);
}
