/* Finding a table's header and separator. The model says what names to expect, so each early line
 * is tried with each separator, and the one that looks most like a header wins. */
#include "base/number.h"
#include "data/table.h"

enum { MOST_LINES_ABOVE = 200 };

/* Marks of a header, from the weightiest. */
enum { NAMES_ANY, NUMBERS_BELOW, NO_COMMENT, NAMES, FITS, WORDS, SIGN_COUNT };

typedef struct {
  bsm_cursor cursor;
  size_t signs[SIGN_COUNT];
} Candidate;

typedef struct {
  size_t cells, words, numbers, names;
  bool last_is_empty;
} Census;

static bool is_number(bsm_span text)
{
  double value = 0;
  return bsm_number_scan(text.start, text.end, '.', &value) == text.end ||
         bsm_number_scan(text.start, text.end, ',', &value) == text.end;
}

static Census take_census(bsm_cursor *cursor, const bsm_wants *wants)
{
  Census census = {0};
  for (bool more = true; more; census.cells++) {
    bsm_cell cell;
    more = bsm_next_cell(cursor, &cell);
    census.last_is_empty = cell.text.start == cell.text.end;
    if (census.last_is_empty)
      continue;
    const bool number = is_number(cell.text);
    census.numbers += number;
    census.words += !number;
    census.names += wants && bsm_wanted(wants, cell.text, true) != BSM_UNREAD;
  }
  return census;
}

static void skip_empty_rows(bsm_cursor *cursor)
{
  while (cursor->at < cursor->end && bsm_at_empty_row(cursor))
    bsm_skip_line(cursor);
}

/* Moves the cursor past the line. */
static Candidate judge(bsm_cursor *cursor, const bsm_wants *wants)
{
  Candidate candidate = {.cursor = *cursor};
  const bool comment = *cursor->at == '#';
  bsm_cursor names = *cursor;
  if (comment) { /* NumPy writes its header as one */
    bsm_skip_line(cursor);
    names.at++;
    names.end = cursor->at;
    candidate.cursor.at++;
  }
  const Census own = take_census(&names, wants);
  if (!comment)
    *cursor = names;
  skip_empty_rows(cursor);
  bsm_cursor next = *cursor;
  const bool last = next.at == next.end;
  const Census below = last ? own : take_census(&next, NULL);
  const bool fits = below.cells == own.cells || (own.cells > 1 && below.cells == own.cells + 1) ||
                    (own.last_is_empty && below.cells + 1 == own.cells);
  candidate.signs[NAMES_ANY] = own.names > 0;
  candidate.signs[NUMBERS_BELOW] = fits && own.numbers == 0 && (last || below.numbers > 0);
  candidate.signs[NO_COMMENT] = !comment;
  candidate.signs[NAMES] = own.names;
  candidate.signs[FITS] = fits;
  candidate.signs[WORDS] = own.words;
  /* A comment is no header if what follows could be one. */
  if (comment && !last && (below.numbers == 0 || !fits))
    candidate.signs[NAMES_ANY] = 0;
  if (last && own.names == 0)
    candidate.signs[NUMBERS_BELOW] = 0;
  return candidate;
}

static bool beats(const Candidate *a, const Candidate *b)
{
  for (int i = 0; i < SIGN_COUNT; i++)
    if (a->signs[i] != b->signs[i])
      return a->signs[i] > b->signs[i];
  return false;
}

static bool is_convincing(const Candidate *candidate)
{
  return candidate->signs[NAMES_ANY] && candidate->signs[NUMBERS_BELOW];
}

static bool is_final(const Candidate *candidate)
{
  return is_convincing(candidate) && candidate->signs[NO_COMMENT];
}

static void try_separator(bsm_span text, char separator, const bsm_wants *wants, Candidate *best)
{
  bsm_cursor cursor = {text.start, text.end, separator, .line = 1};
  skip_empty_rows(&cursor);
  for (int tried = 0; tried < MOST_LINES_ABOVE && cursor.at < cursor.end;) {
    if (is_final(best) && cursor.line > best->cursor.line + 1)
      return;
    const Candidate candidate = judge(&cursor, wants);
    const bool admitted = separator != ' ' || is_convincing(&candidate);
    if (admitted && beats(&candidate, best))
      *best = candidate;
    if (is_final(&candidate))
      return;
    tried += (int)candidate.signs[NO_COMMENT];
  }
}

bsm_cursor bsm_find_header(bsm_span text, const bsm_wants *wants)
{
  Candidate best = {.cursor = {text.start, text.end, ',', .line = 1}};
  for (const char *separator = ",\t;|"; *separator; separator++)
    try_separator(text, *separator, wants, &best);
  if (!best.signs[NAMES_ANY] || !best.signs[NO_COMMENT])
    try_separator(text, ' ', wants, &best);
  return best.cursor;
}
