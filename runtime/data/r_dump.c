/* Reading what R's dump and dput write, and the list(...) of WinBUGS. */
#include "base/number.h"
#include "data/sheet.h"

#include <math.h>

/* Ranges index what else a file holds, so they are held in proportion to its size. */
enum { DEEPEST = 50, FREE_RANGE = 1000 * 1000, RANGE_PER_BYTE = 10 };

typedef enum { END, WORD, STRING, ARROW, MARK } Kind; /* a word is a name or a number */

typedef struct {
  Kind kind;
  bsm_span text;
  bool starts_line;
} Token;

typedef struct {
  bsm_context *context;
  bsm_sheet *sheet;
  const bsm_wants *wants;
  bsm_span text;
  const char *at; /* just after the token */
  Token token;
  int depth;
  double ranged; /* how many values the ranges have made */
} Parser;

/* ---- Tokens ---- */

static bool is_word_byte(char c)
{
  const char lower = bsm_lower(c);
  return (lower >= 'a' && lower <= 'z') || bsm_is_digit(c) || c == '.' || c == '_' || (c & 0x80);
}

static const char *word_end(const char *p)
{
  p += *p == '-' || *p == '+';
  const bool number = bsm_is_digit(*p) || *p == '.';
  while (is_word_byte(*p) || (number && (*p == '-' || *p == '+') && bsm_lower(p[-1]) == 'e'))
    p++;
  return p;
}

static void advance(Parser *p)
{
  const char *at = p->at, *end = p->text.end;
  bool starts_line = false;
  while (at < end && (bsm_is_space(*at) || *at == '#')) {
    starts_line = starts_line || *at == '\n' || *at == '\r';
    at += *at == '#' ? strcspn(at, "\r\n") : 1;
  }
  Token token = {MARK, {at, at + 1}, starts_line};
  if (at >= end) {
    token = (Token){END, {end, end}, true};
  } else if (*at == '"' || *at == '\'' || *at == '`') {
    const char *close = at + 1;
    while (close < end && *close != *at)
      close += *close == '\\' && close + 1 < end ? 2 : 1;
    token = (Token){STRING, {at + 1, close}, starts_line};
  } else if (at[0] == '<' && at[1] == '-') {
    token = (Token){ARROW, {at, at + 2}, starts_line};
  } else if (is_word_byte(at[*at == '-' || *at == '+'])) {
    token = (Token){WORD, {at, word_end(at)}, starts_line};
  }
  p->token = token;
  p->at = token.text.end + (token.kind == STRING && token.text.end < end);
}

static bool is_mark(Token token, char mark)
{
  return token.kind == MARK && *token.text.start == mark;
}

static bool accept(Parser *p, char mark)
{
  const bool found = is_mark(p->token, mark);
  if (found)
    advance(p);
  return found;
}

static Token peek(const Parser *p)
{
  Parser ahead = *p;
  advance(&ahead);
  return ahead.token;
}

static bool at_name(const Parser *p)
{
  return p->token.kind == WORD || p->token.kind == STRING;
}

static bool at_call(const Parser *p, const char *name)
{
  return p->token.kind == WORD && bsm_span_is(p->token.text, name) && is_mark(peek(p), '(');
}

_Noreturn static void unexpected(const Parser *p, const char *expected)
{
  const char *place = p->token.text.start;
  const char *found = bsm_excerpt(p->context, (bsm_span){place, place + strcspn(place, "\r\n")});
  bsm_fail(p->context, "%s, line %zu: expected %s in this R data, but found %s", p->sheet->name,
           bsm_count_byte((bsm_span){p->text.start, place}, '\n') + 1, expected,
           p->token.kind == END ? "the end" : bsm_format(p->context, "'%s'", found));
}

/* Passes `name(`. */
static bool enter(Parser *p, const char *name)
{
  if (!at_call(p, name))
    return false;
  if (++p->depth > DEEPEST)
    bsm_fail(p->context, "%s: the R data are nested more than %d deep", p->sheet->name, DEEPEST);
  advance(p);
  advance(p);
  return true;
}

/* Passes the comma before the next argument, and its `name =`, if any; or the closing bracket. */
static bool next_argument(Parser *p, bool first, bsm_span *name)
{
  if (accept(p, ')')) {
    p->depth--;
    return false;
  }
  if (!first && !accept(p, ','))
    unexpected(p, "a comma or a )");
  *name = bsm_span_of("");
  if (at_name(p) && *p->at != ',' && is_mark(peek(p), '=')) {
    *name = p->token.text;
    advance(p);
    advance(p);
  }
  return true;
}

static void skip_value(Parser *p)
{
  bsm_int depth = 0;
  do {
    if (p->token.kind == END)
      unexpected(p, depth > 0 ? "a closing bracket" : "a value");
    depth += is_mark(p->token, '(') + is_mark(p->token, '{') + is_mark(p->token, '[');
    depth -= is_mark(p->token, ')') + is_mark(p->token, '}') + is_mark(p->token, ']');
    advance(p);
  } while (depth > 0 || is_mark(p->token, '{') ||
           !(p->token.kind == END || (p->token.starts_line && p->depth == 0) ||
             is_mark(p->token, ',') || is_mark(p->token, ')') || is_mark(p->token, ';')));
}

/* ---- Vectors ---- */

static bsm_span unescape(const Parser *p, bsm_span text)
{
  if (!memchr(text.start, '\\', bsm_span_length(text)))
    return text;
  char *plain = BSM_NEW(p->context, char, bsm_span_length(text)), *out = plain;
  for (const char *c = text.start; c < text.end; c++) {
    c += *c == '\\' && strchr("\\\"'`", c[1]);
    *out++ = *c;
  }
  return (bsm_span){plain, out};
}

static bsm_span without_suffix(bsm_span word)
{
  if (bsm_span_length(word) > 1 && word.end[-1] == 'L' && bsm_is_digit(word.end[-2]))
    word.end--;
  return word;
}

static double take_whole(Parser *p)
{
  const bsm_span word = without_suffix(p->token.text);
  double value = 0;
  if (p->token.kind != WORD || bsm_number_scan(word.start, word.end, '.', &value) != word.end ||
      value != floor(value) || fabs(value) > 0x1p53)
    unexpected(p, "a whole number");
  advance(p);
  return value;
}

static void read_range(Parser *p, bsm_entry *entry)
{
  const double from = take_whole(p);
  advance(p);
  const double to = take_whole(p), step = to < from ? -1 : 1;
  const size_t most = FREE_RANGE + RANGE_PER_BYTE * bsm_span_length(p->text);
  p->ranged += fabs(to - from) + 1;
  if (p->ranged > (double)most)
    bsm_fail(p->context, "%s: the ranges in a file of this size may hold at most %zu values",
             bsm_entry_place(p->context, entry, -1), most);
  for (bsm_int i = 0; i <= (bsm_int)fabs(to - from); i++) {
    const double value = from + step * (double)i;
    if (entry->reading == BSM_AS_TEXT)
      bsm_entry_add_text(p->context, entry, bsm_span_of(bsm_number(value).text));
    else
      bsm_entry_add(p->context, entry, value);
  }
}

static void read_atom(Parser *p, bsm_entry *entry)
{
  const bsm_span text = p->token.text;
  if (!at_name(p) || *p->at == '(')
    unexpected(p, "a number, a string, c(...) or structure(...)");
  if (p->token.kind == STRING)
    bsm_entry_add_text(p->context, entry, unescape(p, text));
  else if (bsm_span_is(text, "NA") || (bsm_span_length(text) > 3 && !memcmp(text.start, "NA_", 3)))
    bsm_entry_add(p->context, entry, NAN);
  else if (bsm_span_is(text, "T") || bsm_span_is(text, "F"))
    bsm_entry_add_text(p->context, entry, bsm_span_of(*text.start == 'T' ? "TRUE" : "FALSE"));
  else if (!bsm_span_is(text, "NULL"))
    bsm_entry_add_text(p->context, entry, without_suffix(text));
  advance(p);
}

/* Names are kept only while they are all there and distinct. */
static void name_place(Parser *p, bsm_entry *entry, int axis, bsm_span name)
{
  if (!entry->keys)
    entry->keys = BSM_NEW(p->context, bsm_dictionary, BSM_MAX_RANK);
  bsm_intern(p->context, &entry->keys[axis], bsm_trim(name));
}

static void read_items(Parser *p, bsm_entry *entry)
{
  bsm_span name;
  if (enter(p, "c")) {
    for (bool first = true; next_argument(p, first, &name); first = false) {
      if (name.start != name.end)
        name_place(p, entry, 0, unescape(p, name));
      read_items(p, entry);
    }
  } else if (enter(p, "integer") || enter(p, "numeric") || enter(p, "double") ||
             enter(p, "logical") || enter(p, "character")) {
    for (bool first = true; next_argument(p, first, &name); first = false)
      if (take_whole(p) != 0)
        bsm_entry_fault(p->context, entry, -1, "write its values out, with c(...)");
  } else if (*p->at != ',' && is_mark(peek(p), ':')) {
    read_range(p, entry);
  } else {
    read_atom(p, entry);
  }
}

static void read_vector(Parser *p, bsm_entry *entry)
{
  bsm_entry_open(p->context, entry);
  read_items(p, entry);
  bsm_entry_close(p->context, entry);
}

/* ---- Attributes ---- */

static bsm_entry read_attribute(Parser *p, const bsm_entry *of, bsm_reading reading)
{
  bsm_entry attribute = {.sheet = p->sheet, .name = of->name, .reading = reading};
  read_vector(p, &attribute);
  if (attribute.problem)
    bsm_fail(p->context, "%s", attribute.problem);
  return attribute;
}

static bsm_span word_at(const bsm_entry *entry, bsm_int element)
{
  const double word = entry->values[element];
  return bsm_span_of(isnan(word) ? "" : entry->words.words[(size_t)word]);
}

static void read_names(Parser *p, bsm_entry *entry, int axis)
{
  const bsm_entry names = read_attribute(p, entry, BSM_AS_TEXT);
  for (bsm_int i = 0; i < names.count && axis < BSM_MAX_RANK; i++)
    name_place(p, entry, axis, word_at(&names, i));
}

/* A factor's values are places among its levels. Read as numbers, they stay so. */
static void read_levels(Parser *p, bsm_entry *entry)
{
  const bsm_entry levels = read_attribute(p, entry, BSM_AS_TEXT), codes = *entry;
  entry->words = (bsm_dictionary){0};
  for (bsm_int e = 0; e < entry->count && !entry->problem; e++) {
    double code = codes.values[e], level = 0;
    if (isnan(code))
      continue;
    if (entry->reading == BSM_AS_TEXT && !bsm_number_parse(word_at(&codes, e).start, &code))
      code = 0;
    if (!(code >= 1 && code <= (double)levels.count)) {
      bsm_entry_fault(p->context, entry, e, "the factor has no such level");
      break;
    }
    const bsm_span label = word_at(&levels, (bsm_int)code - 1);
    if (entry->reading != BSM_AS_NUMBERS)
      entry->values[e] = bsm_entry_value(p->context, entry, e, label);
    else if (bsm_number_parse(label.start, &level) && level != code)
      bsm_entry_fault(
          p->context, entry, e,
          bsm_format(p->context,
                     "this factor could mean its level, %s, or its code, %s; convert it "
                     "to numbers in R, or declare it as a label",
                     label.start, bsm_number(code).text));
  }
}

static void transpose(Parser *p, bsm_entry *entry)
{
  double *values = bsm_allocate(p->context, (double)entry->count);
  for (bsm_int from = 0; from < entry->count; from++) {
    bsm_int rest = from, to = 0;
    for (int axis = 0; axis < entry->rank; axis++) {
      to = to * entry->extents[axis] + rest % entry->extents[axis];
      rest /= entry->extents[axis];
    }
    values[to] = entry->values[from];
  }
  bsm_release(entry->values, (size_t)entry->count * sizeof *values);
  entry->values = values;
}

/* R fills an array by columns, and WinBUGS, which writes `.Data =` in a bare list, by rows. */
static void read_dimensions(Parser *p, bsm_entry *entry, bool has_data_tag)
{
  const char *start = p->token.text.start;
  const bsm_entry dim = read_attribute(p, entry, BSM_AS_NUMBERS);
  double count = dim.count >= 1 && dim.count <= BSM_MAX_RANK ? 1 : NAN;
  for (bsm_int axis = 0; axis < dim.count; axis++) {
    const double extent = dim.values[axis];
    count *= extent >= 0 && extent <= 0x1p40 && extent == floor(extent) ? extent : NAN;
  }
  if (count != (double)entry->count)
    bsm_entry_fault(p->context, entry, -1, "its dimensions do not match its number of values");
  const bool from_r = start + strcspn(start, "L:") < p->token.text.start;
  if (p->sheet->is_list && !has_data_tag && !from_r && dim.count > 1)
    bsm_entry_fault(
        p->context, entry, -1,
        "it could be filled by rows, as in WinBUGS, or by columns, as in R; write "
        "structure(.Data = c(...), ...) for rows, or name <- structure(...) for columns");
  if (entry->problem)
    return;
  entry->rank = (int)dim.count;
  for (int axis = 0; axis < entry->rank; axis++)
    entry->extents[axis] = (bsm_int)dim.values[axis];
  if (!(p->sheet->is_list && has_data_tag))
    transpose(p, entry);
}

static bool is_either(bsm_span name, const char *modern, const char *old)
{
  return bsm_span_is(name, modern) || bsm_span_is(name, old);
}

static void read_structure(Parser *p, bsm_entry *entry)
{
  bsm_span name;
  if (!next_argument(p, true, &name))
    unexpected(p, "a value within structure()");
  const bool has_data_tag = bsm_span_is(name, ".Data");
  read_vector(p, entry);
  while (next_argument(p, false, &name)) {
    if (is_either(name, "dim", ".Dim")) {
      read_dimensions(p, entry, has_data_tag);
    } else if (is_either(name, "levels", ".Label")) {
      read_levels(p, entry);
    } else if (is_either(name, "names", ".Names")) {
      read_names(p, entry, 0);
    } else if (is_either(name, "dimnames", ".Dimnames") && enter(p, "list")) {
      for (int axis = 0; next_argument(p, axis == 0, &name); axis++)
        read_names(p, entry, axis);
    } else {
      skip_value(p);
    }
  }
}

/* ---- Statements ---- */

static void read_named(Parser *p, bsm_span name, bool assigned);

static bool at_list(const Parser *p)
{
  Parser ahead = *p;
  enter(&ahead, "structure");
  return at_call(&ahead, "list");
}

/* The members of a list or a data frame are entries in their own right. */
static void read_list(Parser *p)
{
  bsm_span name;
  const bool wrapped = enter(p, "structure");
  enter(p, "list");
  for (bool first = true; next_argument(p, first, &name); first = false)
    read_named(p, name, false);
  while (wrapped && next_argument(p, false, &name))
    skip_value(p);
}

static void read_named(Parser *p, bsm_span name, bool assigned)
{
  const bsm_reading reading = bsm_wanted(p->wants, name, false);
  if (assigned && reading == BSM_UNREAD && at_list(p)) {
    const size_t first = p->sheet->count;
    read_list(p);
    for (size_t i = first; i < p->sheet->count; i++)
      p->sheet->entries[i]->nested = true;
    return;
  }
  bsm_entry *entry = bsm_entry_new(p->context, p->sheet, name, reading);
  if (reading == BSM_UNREAD)
    skip_value(p);
  else if (enter(p, "structure"))
    read_structure(p, entry);
  else
    read_vector(p, entry);
}

/* A member of some list gives way to a value that is assigned to the same name. */
static void drop_shadowed(Parser *p)
{
  bsm_sheet *sheet = p->sheet;
  bsm_dictionary assigned = {0};
  for (size_t i = 0; i < sheet->count; i++)
    if (!sheet->entries[i]->nested)
      bsm_intern(p->context, &assigned, bsm_span_of(sheet->entries[i]->name));
  size_t kept = 0;
  for (size_t i = 0; i < sheet->count; i++) {
    bsm_entry *entry = sheet->entries[i];
    if (!entry->nested || bsm_look_up(&assigned, bsm_span_of(entry->name)) < 0)
      sheet->entries[kept++] = entry;
  }
  sheet->count = kept;
}

static bool at_assignment(const Parser *p, bool or_equals)
{
  const Token next = peek(p);
  return at_name(p) && (next.kind == ARROW || (or_equals && is_mark(next, '=')));
}

bool bsm_looks_like_r(bsm_span text, bool or_equals)
{
  Parser p = {.text = text, .at = text.start};
  advance(&p);
  if (!at_assignment(&p, or_equals))
    return at_list(&p);
  advance(&p);
  advance(&p);
  return at_name(&p); /* unlike the "sep=;" above some tables */
}

void bsm_read_r(bsm_context *context, bsm_sheet *sheet, bsm_span text, const bsm_wants *wants)
{
  Parser p = {context, sheet, wants, text, .at = text.start};
  advance(&p);
  while (p.token.kind != END) {
    sheet->is_list = at_list(&p);
    if (sheet->is_list) {
      read_list(&p);
    } else if (at_assignment(&p, true)) {
      const bsm_span name = p.token.text;
      advance(&p);
      advance(&p);
      read_named(&p, name, true);
    } else {
      unexpected(&p, "name <- value");
    }
    if (!accept(&p, ';') && !p.token.starts_line)
      unexpected(&p, "the end of the line");
  }
  drop_shadowed(&p);
}
