/* Cutting a table's text into rows and cells. */
#include "data/table.h"

static bool is_line_end(char c)
{
  return c == '\n' || c == '\r';
}

static bool is_padding(const bsm_cursor *cursor, char c)
{
  return c == ' ' || (c == '\t' && cursor->separator != '\t');
}

static const char *skip_padding(const bsm_cursor *cursor, const char *p)
{
  while (is_padding(cursor, *p))
    p++;
  return p;
}

static bool ends_cell(const bsm_cursor *cursor, const char *p)
{
  return *p == cursor->separator || is_line_end(*p) || p >= cursor->end ||
         (*p == '\t' && cursor->separator == ' ');
}

/* A line ends with LF, CRLF or CR; or with CR CR LF, where CRLF was translated once too often. */
static void pass_line_end(bsm_cursor *cursor, const char *p)
{
  if (p[0] == '\r' && p[1] == '\r' && p[2] == '\n')
    p += 2;
  else if (p[0] == '\r' && p[1] == '\n')
    p++;
  cursor->at = p < cursor->end ? p + 1 : cursor->end;
  cursor->line++;
}

void bsm_skip_line(bsm_cursor *cursor)
{
  const char *p = cursor->at;
  while (p < cursor->end && !is_line_end(*p))
    p++;
  pass_line_end(cursor, p);
}

/* Returns where the cell ends, or NULL if its opening quote is only text, as in `"Big" Jim`. */
static const char *scan_quoted(bsm_cursor *cursor, const char *opening, bsm_cell *cell)
{
  bsm_int lines = 0;
  bool backslashes = false; /* the cell escapes its quotes as R's write.table does */
  for (const char *p = opening + 1; p < cursor->end; p++) {
    lines += *p == '\n';
    if (*p != '"' || (backslashes && p[-1] == '\\'))
      continue;
    if (p[1] == '"') {
      p++;
      continue;
    }
    const char *after = cursor->separator == ' ' ? p + 1 : skip_padding(cursor, p + 1);
    if (ends_cell(cursor, after)) {
      *cell = (bsm_cell){bsm_trim((bsm_span){opening + 1, p}), true};
      cursor->line += lines;
      return after;
    }
    if (p[-1] != '\\')
      return NULL;
    backslashes = true;
  }
  cursor->unclosed = true;
  return NULL;
}

bool bsm_next_cell(bsm_cursor *cursor, bsm_cell *cell)
{
  const char *start = skip_padding(cursor, cursor->at);
  const char *p = *start == '"' && !cursor->unclosed ? scan_quoted(cursor, start, cell) : NULL;
  if (!p) {
    for (p = start; !ends_cell(cursor, p);)
      p++;
    *cell = (bsm_cell){bsm_trim((bsm_span){start, p}), false};
  }
  if (cursor->separator == ' ')
    p = skip_padding(cursor, p);
  if (p >= cursor->end || is_line_end(*p)) {
    pass_line_end(cursor, p);
    return false;
  }
  cursor->at = p + (cursor->separator != ' ');
  return true;
}

bool bsm_at_empty_row(const bsm_cursor *cursor)
{
  const char *p = cursor->at;
  if (*p > '"' && *p != cursor->separator)
    return false;
  bsm_cursor ahead = *cursor;
  bsm_cell cell;
  size_t count = 0;
  for (bool more = true; more; count++) {
    more = bsm_next_cell(&ahead, &cell);
    if (cell.text.start != cell.text.end)
      return false;
  }
  return count > 1 || !cell.quoted; /* a lone "" is how pandas writes a gap in one column */
}

bsm_span bsm_cell_text(bsm_context *context, bsm_cell cell)
{
  if (!cell.quoted || !memchr(cell.text.start, '"', bsm_span_length(cell.text)))
    return cell.text;
  char *text = BSM_NEW(context, char, bsm_span_length(cell.text) + 1), *out = text;
  for (const char *p = cell.text.start; p < cell.text.end; p++) {
    const bool escapes = *p == '"' || (*p == '\\' && (p + 2 == cell.text.end || p[2] != '"'));
    if (escapes && p + 1 < cell.text.end && p[1] == '"')
      p++;
    *out++ = *p;
  }
  return (bsm_span){text, out};
}
