/* Reading the rows of a table into its columns. */
#include "data/table.h"

#include "data/decimal.h"

#include <math.h>

enum { STRETCH = 4 << 20 };

typedef struct {
  bsm_context *context;
  bsm_sheet *sheet;
  bsm_cursor cursor;
  size_t width;       /* cells in the header, without empty ones at its end */
  bool has_row_names; /* rows start with a cell that has no header, as R's write.table leaves */
  bsm_marks marks;
  char point; /* once the table has shown its decimal mark; until then, what no number holds */
  bsm_int row;
  bsm_int slot; /* where its values go */
  bool shared;  /* only the rows of `cut` are kept; the others pass through the slot after them */
  bsm_cut cut;
} Table;

typedef struct {
  size_t cells, filled; /* `filled` ends at the last cell that is not empty */
  bool starts_quoted;
} Extent;

static Extent measure_row(bsm_cursor cursor)
{
  Extent extent = {0};
  for (bool more = true; more;) {
    bsm_cell cell;
    more = bsm_next_cell(&cursor, &cell);
    if (extent.cells++ == 0)
      extent.starts_quoted = cell.quoted;
    if (cell.text.start != cell.text.end)
      extent.filled = extent.cells;
  }
  return extent;
}

/* A row may start with a # too, as in "#3,12.5". */
static bool at_comment(const Table *t)
{
  const char *p = t->cursor.at;
  if (*p != '#')
    return false;
  const bsm_cursor line = {p, p + strcspn(p, "\r\n"), t->cursor.separator, 0, false};
  return bsm_is_space(p[1]) || p[1] == '#' || measure_row(line).cells < t->width;
}

/* Moves to the next row, and returns whether there is one. */
static bool find_row(Table *t)
{
  bsm_int blank_line = 0;
  for (; t->cursor.at < t->cursor.end; bsm_skip_line(&t->cursor)) {
    if (bsm_at_empty_row(&t->cursor))
      blank_line = blank_line ? blank_line : t->cursor.line;
    else if (!at_comment(t))
      break;
  }
  const bool found = t->cursor.at < t->cursor.end;
  if (found && blank_line && t->sheet->count == 1 && !t->has_row_names) {
    bsm_entry_fault(t->context, t->sheet->entries[0], -1,
                    bsm_format(t->context,
                               "line %ld is blank, which in one column could be a missing value or "
                               "no row at all; write NA there, or delete the line",
                               (long)blank_line));
  }
  return found;
}

static void read_header(Table *t, const bsm_wants *wants)
{
  for (bool more = true; more;) {
    bsm_cell cell;
    more = bsm_next_cell(&t->cursor, &cell);
    const bsm_span name = bsm_cell_text(t->context, cell);
    bsm_entry *column = bsm_entry_new(t->context, t->sheet, name, bsm_wanted(wants, name, true));
    column->rank = 1;
    t->width = name.start == name.end ? t->width : t->sheet->count;
  }
  const bsm_cursor body = t->cursor;
  while (t->cursor.at < t->cursor.end && (bsm_at_empty_row(&t->cursor) || at_comment(t)))
    bsm_skip_line(&t->cursor);
  /* Among commas, an extra cell could as well be half of a number, unless the first is quoted. */
  const Extent first = measure_row(t->cursor);
  t->has_row_names = first.cells == t->sheet->count + 1 && first.filled == first.cells &&
                     (first.starts_quoted || t->cursor.separator != ',');
  t->cursor = body;
}

static size_t most_rows(const Table *t)
{
  size_t rows = 1;
  for (const char *p = t->cursor.at; p < t->cursor.end; p += STRETCH) {
    const bsm_span part = {p, t->cursor.end - p > STRETCH ? p + STRETCH : t->cursor.end};
    rows += bsm_count_byte(part, '\n');
    bsm_mapping_passed(t->sheet->mapping, part);
    if (part.end == t->cursor.end)
      break;
  }
  /* Each row has a byte for each cell, which bounds a wide table with many blank lines. */
  const size_t most = (size_t)(t->cursor.end - t->cursor.at) / (t->width ? t->width : 1) + 1;
  return rows < most ? rows : most;
}

static void allocate_columns(Table *t, size_t rows)
{
  for (size_t i = 0; i < t->sheet->count; i++) {
    bsm_entry *column = t->sheet->entries[i];
    column->room = (bsm_int)rows;
    if (column->reading == BSM_UNREAD)
      continue;
    column->values = bsm_allocate(t->context, (double)column->room);
    bsm_expect_writes(column->values, (size_t)column->room * sizeof(double));
  }
}

/* Needed only where lines end with a bare CR, which the first count leaves out. */
static void enlarge_columns(Table *t)
{
  for (size_t i = 0; i < t->sheet->count; i++)
    if (t->sheet->entries[i]->values)
      bsm_entry_enlarge(t->context, t->sheet->entries[i], t->row);
    else
      t->sheet->entries[i]->room *= 4;
}

static bool is_missing_label(bsm_cell cell)
{
  return !cell.quoted && (bsm_span_is(cell.text, "NA") || bsm_span_is(cell.text, "NaN") ||
                          bsm_span_is(cell.text, "null"));
}

static double cell_value(Table *t, bsm_entry *column, bsm_cell cell)
{
  double value = NAN;
  if (column->problem)
    return NAN;
  if (column->reading == BSM_AS_TEXT && is_missing_label(cell))
    return NAN;
  if (column->reading != BSM_AS_TEXT &&
      bsm_read_marked(&t->marks, (bsm_doubt){column, t->row, cell.text}, &value)) {
    if (t->marks.decimal[0])
      t->point = '.';
    else if (t->marks.decimal[1] && t->cursor.separator != ',')
      t->point = ',';
    return value;
  }
  return bsm_entry_value(t->context, column, t->row, bsm_cell_text(t->context, cell));
}

/* Reads a cell into its column, and returns whether the row has another. */
static inline bool read_cell(Table *t, bsm_entry *column)
{
  bsm_cursor *cursor = &t->cursor;
  if (column->reading == BSM_AS_NUMBERS || column->reading == BSM_AS_FLAGS) {
    const char *end = bsm_scan_decimal(cursor->at, t->point, &column->values[t->slot]);
    if (end && *end == cursor->separator && *end != ' ') {
      cursor->at = end + 1;
      return true;
    }
    if (end && end[*end == '\r'] == '\n') {
      cursor->at = end + (*end == '\r') + 1;
      cursor->line++;
      return false;
    }
  }
  bsm_cell cell;
  const bool more = bsm_next_cell(cursor, &cell);
  if (column->reading != BSM_UNREAD)
    column->values[t->slot] = cell_value(t, column, cell);
  return more;
}

_Noreturn static void refuse_row(const Table *t, bsm_cursor start)
{
  const size_t cells = measure_row(start).cells;
  const bsm_span line = {start.at, start.at + strcspn(start.at, "\r\n")};
  bsm_fail(t->context, "%s, row %ld (line %ld): '%s' has %zu cell%s, but the header has %zu%s",
           t->sheet->name, (long)t->row + 1, (long)start.line, bsm_excerpt(t->context, line), cells,
           cells == 1 ? "" : "s", t->width + t->has_row_names,
           cells > t->width && start.separator == ','
               ? "; a comma within a cell, decimal or not, needs quotes around the cell"
               : "");
}

static void note_line(Table *t)
{
  bsm_sheet *sheet = t->sheet;
  const bsm_landmark *last = t->row ? &sheet->landmarks[sheet->landmark_count - 1] : NULL;
  if (!last || t->cursor.line - last->line != t->row - last->row)
    *BSM_APPEND(t->context, sheet->landmarks, sheet->landmark_count) =
        (bsm_landmark){t->row, t->cursor.line};
}

static void read_row(Table *t)
{
  const bsm_cursor start = t->cursor;
  bsm_cell cell;
  bool more = !t->has_row_names || bsm_next_cell(&t->cursor, &cell);
  size_t count = 0;
  for (; more && count < t->sheet->count; count++)
    more = read_cell(t, t->sheet->entries[count]);
  bool fits = count >= t->width;
  while (more) {
    more = bsm_next_cell(&t->cursor, &cell);
    fits = fits && cell.text.start == cell.text.end;
  }
  if (t->cursor.unclosed)
    bsm_fail(t->context, "%s, row %ld (line %ld): a quote is opened and never closed",
             t->sheet->name, (long)t->row + 1, (long)start.line);
  if (!fits)
    refuse_row(t, start);
}

/* Returns a cursor at the last row. */
static bsm_cursor read_rows(Table *t)
{
  bsm_cursor last = t->cursor;
  const char *passed = last.at;
  t->sheet->landmark_count = 0;
  for (t->row = 0; find_row(t); t->row++) {
    const bsm_int kept = t->row - t->cut.first;
    t->slot = !t->shared || (kept >= 0 && kept < t->cut.count) ? kept : t->cut.count;
    if (t->slot == t->sheet->entries[0]->room)
      enlarge_columns(t);
    if (t->cursor.at - passed > STRETCH) {
      bsm_mapping_passed(t->sheet->mapping, (bsm_span){passed, t->cursor.at});
      passed = t->cursor.at;
    }
    last = t->cursor;
    note_line(t);
    read_row(t);
  }
  return last;
}

static bool says_total(bsm_cursor cursor)
{
  static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
  for (bool more = true; more;) {
    bsm_cell cell;
    more = bsm_next_cell(&cursor, &cell);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
      if (bsm_same_but_case(cell.text.start, bsm_span_length(cell.text), words[i]))
        return true;
  }
  return false;
}

/* A last row that says "Total", and adds up, would pass for an observation. */
static void refuse_total(Table *t, bsm_entry *column)
{
  if (column->reading != BSM_AS_NUMBERS || !column->values || t->row < 3)
    return;
  double sum = 0;
  for (bsm_int row = 0; row + 1 < t->row; row++)
    sum += isnan(column->values[row]) ? 0 : column->values[row];
  if (fabs(sum - column->values[t->row - 1]) < 0.01 * fabs(sum))
    bsm_entry_fault(t->context, column, t->row - 1,
                    "this row could be an observation or the total of those above; delete it if it "
                    "is the total, and otherwise rename it");
}

/* A table need not be held whole if all its columns run over the shared rows, and it has no
 * "Total" to add up. A first reading, which keeps nothing, counts the rows. */
static void cut_table(Table *t, const bsm_wants *wants)
{
  const bsm_share *share = t->sheet->share;
  for (size_t i = 0; i < t->sheet->count; i++) {
    const bsm_entry *column = t->sheet->entries[i];
    if (column->reading != BSM_UNREAD &&
        !bsm_wanted_in_part(wants, bsm_span_of(column->name), true))
      return;
  }
  const bsm_cursor body = t->cursor;
  t->shared = true;
  allocate_columns(t, 1);
  const bool total = says_total(read_rows(t));
  t->cursor = body;
  t->shared = !total && bsm_reader_may_cut(share, t->row);
  if (t->shared)
    t->cut = bsm_cut_of(share, t->row);
}

void bsm_read_table(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants)
{
  Table t = {.context = context, .sheet = sheet, .cursor = bsm_find_header(text, wants)};
  t.point = '0';
  sheet->is_table = true;
  read_header(&t, wants);
  bool wanted = false;
  for (size_t i = 0; i < sheet->count; i++)
    wanted = wanted || sheet->entries[i]->reading != BSM_UNREAD;
  if (!wanted)
    return;
  if (sheet->share)
    cut_table(&t, wants);
  allocate_columns(&t, t.shared ? (size_t)t.cut.count + 1 : most_rows(&t));
  const bsm_cursor body = t.cursor;
  const bsm_cursor last = read_rows(&t);
  if (bsm_settle_marks(context, &t.marks, body.separator)) {
    t.cursor = body;
    read_rows(&t);
  }
  const bool total = says_total(last);
  for (size_t i = 0; i < sheet->count; i++) {
    sheet->entries[i]->count = sheet->entries[i]->extents[0] = t.shared ? t.cut.count : t.row;
    sheet->entries[i]->cut = t.cut;
    if (t.shared && sheet->entries[i]->values)
      sheet->entries[i]->values[t.cut.count] = 0;
    if (total)
      refuse_total(&t, sheet->entries[i]);
  }
}
