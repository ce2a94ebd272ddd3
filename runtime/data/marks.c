/* Telling decimal marks from marks between thousands, by what the whole table shows. */
#include "base/number.h"
#include "data/table.h"

enum { POINT, COMMA, LONGEST = 64 };

/* The length of the mark between thousands at p: a point, a comma, an apostrophe or a space. */
static size_t mark_length(const char *p)
{
  if (memcmp(p, "\xC2\xA0", 2) == 0)
    return 2;
  if (memcmp(p, "\xE2\x80\xAF", 3) == 0 || memcmp(p, "\xE2\x80\x99", 3) == 0)
    return 3;
  return *p == '.' || *p == ',' || *p == ' ' || *p == '\'';
}

static size_t digits_at(const char *p, const char *end)
{
  size_t count = 0;
  while (p + count < end && bsm_is_digit(p[count]))
    count++;
  return count;
}

/* A number that starts with groups of thousands. */
typedef struct {
  char mark;
  int groups;
  char plain[LONGEST]; /* all of it, without those marks */
  bool has_rest;
} Grouped;

static Grouped ungroup(bsm_span text)
{
  Grouped number = {0};
  const char *p = text.start + (*text.start == '-' || *text.start == '+');
  const size_t leading = digits_at(p, text.end);
  if (leading < 1 || leading > 3 || *p == '0' || bsm_span_length(text) >= LONGEST)
    return number;
  p += leading;
  char *out = mempcpy(number.plain, text.start, (size_t)(p - text.start));
  number.mark = *p;
  const size_t length = mark_length(p);
  for (; length > 0 && *p == number.mark && digits_at(p + length, text.end) == 3; number.groups++) {
    out = mempcpy(out, p + length, 3);
    p += length + 3;
  }
  memcpy(out, p, (size_t)(text.end - p));
  number.has_rest = p < text.end;
  return number;
}

/* Reads a number with at most one mark, which is decimal, and notes which it is. */
static bool read_decimal(bsm_span text, double *value, int *mark)
{
  const bool comma = memchr(text.start, ',', bsm_span_length(text));
  *mark = comma ? COMMA : -1;
  if (memchr(text.start, '.', bsm_span_length(text)))
    *mark = POINT;
  return bsm_number_scan(text.start, text.end, comma ? ',' : '.', value) == text.end;
}

bool bsm_read_marked(bsm_marks *marks, bsm_doubt cell, double *value)
{
  int mark = -1;
  const Grouped number = ungroup(cell.text);
  if (read_decimal(cell.text, value, &mark)) {
    if (mark < 0)
      return false;
    if (number.groups == 0 || number.has_rest)
      marks->decimal[mark] = true;
    else if (marks->grouping[mark] && !marks->decimal[mark])
      return bsm_number_parse(number.plain, value);
    else if (!marks->doubt[mark].column)
      marks->doubt[mark] = cell;
    return true;
  }
  if (number.groups == 0 || strchr(number.plain, number.mark) ||
      !read_decimal(bsm_span_of(number.plain), value, &mark))
    return false;
  if (mark >= 0)
    marks->decimal[mark] = true;
  if (number.mark == '.' || number.mark == ',')
    marks->grouping[number.mark == ','] = true;
  return true;
}

static void name_both(bsm_context *context, bsm_doubt doubt)
{
  double decimal = 0;
  int mark = 0;
  read_decimal(doubt.text, &decimal, &mark);
  bsm_entry_fault(context, doubt.column, doubt.row,
                  bsm_format(context,
                             "'%s' could be %s, with a mark between thousands, or the decimal %s; "
                             "write it as one of these",
                             bsm_excerpt(context, doubt.text), ungroup(doubt.text).plain,
                             bsm_number(decimal).text));
}

/* With no sign to the contrary, semicolons go with decimal commas, and all else with points. */
static bool is_decimal(const bsm_marks *marks, int mark, char separator)
{
  if (marks->decimal[mark])
    return !marks->grouping[mark];
  const bool other_seen = marks->decimal[!mark] || marks->doubt[!mark].column;
  return marks->grouping[!mark] || (!other_seen && (mark == COMMA) == (separator == ';'));
}

bool bsm_settle_marks(bsm_context *context, bsm_marks *marks, char separator)
{
  bool again = false;
  for (int mark = POINT; mark <= COMMA; mark++) {
    if (!marks->doubt[mark].column)
      continue;
    if (marks->grouping[mark] && !marks->decimal[mark])
      again = true;
    else if (!is_decimal(marks, mark, separator))
      name_both(context, marks->doubt[mark]);
  }
  marks->doubt[POINT] = marks->doubt[COMMA] = (bsm_doubt){0};
  return again;
}
