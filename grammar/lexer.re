/* The lexer: from text to tokens. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/number.h"
#include "parser.h"
#include "syntax/habits.h"

typedef struct {
  Diagnostics *diag;
  Span span;      /* of the token in hand */
  int fault_line; /* one fault is enough for a line */
} Lexer;

static int count_characters(const char *text, int length)
{
  int count = 0;
  for (int i = 0; i < length; i++)
    count += ((unsigned char)text[i] & 0xC0) != 0x80;
  return count;
}

static Token token(Lexer *lexer, int kind)
{
  return (Token){kind, lexer->span, NULL};
}

static Token fault(Lexer *lexer, Span span, const char *message)
{
  if (lexer->fault_line != span.line) {
    diag_error(lexer->diag, span, "%s", message);
    habits_hint_at(span, lexer->diag);
  }
  lexer->fault_line = span.line;
  return token(lexer, TOKEN_BSM_YYerror);
}

static Token stray(Lexer *lexer, Span span, int code)
{
  const char *shown = format("'%.*s'", span.end - span.start, span.source->text + span.start);
  if (code <= ' ' || code > '~')
    shown = format("%s (U+%04X)", shown, (unsigned)code);
  return fault(lexer, span, format("unexpected character %s", shown));
}

static bool belongs_in_name(int code)
{
  const utf8proc_category_t category = utf8proc_category(code);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_PC;
}

static Token name(Lexer *lexer, const char *text, int length)
{
  const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
  for (int at = 0; at < length;) {
    utf8proc_int32_t code;
    const int size = (int)utf8proc_iterate(bytes + at, length - at, &code);
    if (!belongs_in_name(code)) {
      Span span = lexer->span;
      span.start += at;
      span.end = span.start + size;
      span.column += count_characters(text, at);
      return stray(lexer, span, code);
    }
    at += size;
  }
  if (length > NAME_LIMIT)
    return fault(lexer, lexer->span, format("a name may have at most %d bytes", NAME_LIMIT));
  utf8proc_uint8_t *composed = NULL;
  utf8proc_map(bytes, length, &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  Node *leaf = node_leaf(NODE_NAME, lexer->span, format("%s", (const char *)composed));
  free(composed);
  return (Token){TOKEN_NAME, lexer->span, leaf};
}

static Token number(Lexer *lexer, const char *text, int length)
{
  Node *leaf = node_leaf(NODE_NUMBER, lexer->span, NULL);
  (void)bsm_number_scan(text, text + length, '.', &leaf->number);
  if (isinf(leaf->number))
    return fault(lexer, lexer->span, "this number is too large; write 'inf' for infinity");
  return (Token){TOKEN_NUMBER, lexer->span, leaf};
}

static Token quoted(Lexer *lexer, const char *text, int length)
{
  char *contents = session_alloc((size_t)length);
  for (int from = 1, to = 0; from < length - 1; from++) {
    from += text[from] == '\\' && strchr("\\\"", text[from + 1]);
    contents[to++] = text[from];
  }
  return (Token){TOKEN_TEXT, lexer->span, node_leaf(NODE_TEXT, lexer->span, contents)};
}

enum { BLANK = -1 };

static Token next_token(Lexer *lexer)
{
  const char *text = lexer->span.source->text + lexer->span.start;
  const unsigned char *cursor = (const unsigned char *)text, *marker = cursor;
#define LENGTH ((int)((const char *)cursor - text))
#define GIVE(made) return lexer->span.end = lexer->span.start + LENGTH, made
#define PLAIN(kind) GIVE(token(lexer, kind))
  /*!re2c
    re2c:yyfill:enable = 0;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;

    digits = [0-9]+;
    exponent = [eE] [+-]? digits;
    letter = [A-Za-z_\x80-\xFF];
    inside = [^"\\\n\x00] | "\\" [^\n\x00];

    [\x00]          { cursor--; PLAIN(TOKEN_YYEOF); }
    [ \t]+ | "#" [^\n\x00]* { PLAIN(BLANK); }
    [\n;]           { PLAIN(TOKEN_END); }

    "data"          { PLAIN(TOKEN_DATA); }
    "report"        { PLAIN(TOKEN_REPORT); }
    "require"       { PLAIN(TOKEN_REQUIRE); }
    "factor"        { PLAIN(TOKEN_FACTOR); }
    "for"           { PLAIN(TOKEN_FOR); }
    "in"            { PLAIN(TOKEN_IN); }
    "if"            { PLAIN(TOKEN_IF); }
    "then"          { PLAIN(TOKEN_THEN); }
    "else"          { PLAIN(TOKEN_ELSE); }
    "fn"            { PLAIN(TOKEN_FN); }
    "and"           { PLAIN(TOKEN_AND); }
    "or"            { PLAIN(TOKEN_OR); }
    "not"           { PLAIN(TOKEN_NOT); }

    ".."            { PLAIN(TOKEN_DOTS); }
    "<="            { PLAIN(TOKEN_LESS_EQUAL); }
    ">="            { PLAIN(TOKEN_GREATER_EQUAL); }
    "=="            { PLAIN(TOKEN_EQUAL); }
    "!="            { PLAIN(TOKEN_NOT_EQUAL); }
    [-+*/^<>=~,:()[\]{}] { PLAIN(text[0]); }

    letter (letter | [0-9])* { GIVE(name(lexer, text, LENGTH)); }
    digits ".."     { cursor -= 2; GIVE(number(lexer, text, LENGTH)); }
    (digits ("." [0-9]*)? | "." digits) exponent? { GIVE(number(lexer, text, LENGTH)); }
    ["] inside* ["] { GIVE(quoted(lexer, text, LENGTH)); }
    ["] inside*     { GIVE(fault(lexer, lexer->span, "this text has no closing quote")); }
    "//" [^\n\x00]* { GIVE(fault(lexer, lexer->span, "unexpected '//'")); }
    *               { GIVE(stray(lexer, lexer->span, text[0])); }
  */
}

Token *lexer_scan(const Source *source, Diagnostics *diag)
{
  Lexer lexer = {diag, {source, 0, 0, 1, 1}, 0};
  Token *tokens = NULL;
  for (;;) {
    const Token next = next_token(&lexer);
    if (next.kind != BLANK)
      arrput(tokens, next);
    if (next.kind == TOKEN_YYEOF)
      return tokens;
    Span *span = &lexer.span;
    const char *text = source->text + span->start;
    span->line += *text == '\n';
    span->column = *text == '\n' ? 1 : span->column + count_characters(text, span->end - span->start);
    span->start = span->end;
  }
}
