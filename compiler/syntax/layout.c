/* Between lexer and parser: brackets, line ends, and words that are keywords only in context. */
#include <string.h>

#include "parser.h"

typedef struct {
  Diagnostics *diag;
  Token *out;
  int *brackets; /* places in `out` of the open ( and [ */
  Span *braces;
  Span misaligned; /* the first { whose } stands further left than its line starts */
} Layout;

static bool is_among(int kind, const int *kinds)
{
  while (*kinds && *kinds != kind)
    kinds++;
  return *kinds;
}

#define AMONG(kind, ...) is_among(kind, (const int[]){__VA_ARGS__, 0})

static bool ends_operand(int kind)
{
  return AMONG(kind, TOKEN_NAME, TOKEN_NUMBER, TOKEN_TEXT, ')', ']');
}

static bool only_in_statements(int kind)
{
  return kind == TOKEN_YYEOF || AMONG(kind, '~', '{', '}', TOKEN_DATA, TOKEN_REPORT, TOKEN_REQUIRE,
                                      TOKEN_FACTOR, TOKEN_FN);
}

static int last_kind(const Layout *layout)
{
  return arrlen(layout->out) ? arrlast(layout->out).kind : TOKEN_END;
}

static char first_byte(Span span)
{
  return span.source->text[span.start];
}

/* No two operands ever stand side by side, which tells these words from names. */
static int word_kind(const Layout *layout, const Token *word)
{
  static const struct {
    const char *word;
    int kind;
    bool leads;
  } words[] = {{"update", TOKEN_UPDATE, true}, {"include", TOKEN_INCLUDE, true},
               {"value", TOKEN_VALUE, true},   {"distribution", TOKEN_DISTRIBUTION, true},
               {"form", TOKEN_FORM, true},     {"censored", TOKEN_CENSORED, false},
               {"when", TOKEN_WHEN, false},    {"with", TOKEN_WITH, false},
               {"of", TOKEN_OF, false}};
  const int before = last_kind(layout);
  const bool leading = AMONG(before, TOKEN_END, '{') && AMONG(word[1].kind, TOKEN_NAME, TOKEN_TEXT);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if ((words[i].leads ? leading : ends_operand(before)) &&
        !strcmp(word->leaf->name, words[i].word))
      return words[i].kind;
  return TOKEN_NAME;
}

static bool statement_goes_on(const Layout *layout, const Token *line_end)
{
  const int before = last_kind(layout);
  if (arrlen(layout->brackets) || before == TOKEN_END)
    return true;
  if (!ends_operand(before) && !AMONG(before, '}', TOKEN_BSM_YYerror))
    return true;
  while (line_end->kind == TOKEN_END)
    line_end++;
  return AMONG(line_end->kind, TOKEN_THEN, TOKEN_ELSE, '{');
}

/* Reports the innermost open bracket, and lets parsing resume at the line of `met`. */
static void abandon_brackets(Layout *layout, const Token *met)
{
  const Span opener = layout->out[arrlast(layout->brackets)].span;
  if (opener.line == met->span.line && met->kind >= TOKEN_DATA && met->kind <= TOKEN_FN)
    diag_error(layout->diag, met->span, "this word is reserved, so it cannot be a name");
  else
    diag_error(layout->diag, opener, "this '%c' is never closed", first_byte(opener));

  Token *kept = NULL;
  for (ptrdiff_t i = layout->brackets[0]; i < arrlen(layout->out); i++)
    if (met->span.line > opener.line && layout->out[i].span.line == met->span.line)
      arrput(kept, layout->out[i]);
  arrsetlen(layout->out, (size_t)layout->brackets[0]);
  arrput(layout->out, ((Token){TOKEN_BSM_YYerror, opener, NULL}));
  if (met->span.line > opener.line)
    arrput(layout->out, ((Token){TOKEN_END, opener, NULL}));
  each (token, kept)
    arrput(layout->out, *token);
  layout->brackets = NULL;
}

static bool close_bracket(Layout *layout, const Token *closer)
{
  if (!arrlen(layout->brackets))
    return true; /* the parser reports it */
  const Token opener = layout->out[arrpop(layout->brackets)];
  if (opener.kind == (closer->kind == ')' ? '(' : '['))
    return true;
  diag_error(layout->diag, closer->span, "expected '%c' before this '%c'",
             opener.kind == '(' ? ')' : ']', closer->kind);
  diag_note(layout->diag, opener.span, "this '%c' is still open", opener.kind);
  layout->out[arrlen(layout->out) - 1].kind = TOKEN_BSM_YYerror;
  layout->brackets = NULL;
  return false;
}

/* -1 far along a line, which spares long lines a search. */
static int indentation(Span span)
{
  if (span.column > BRACKET_LIMIT)
    return -1;
  int start = span.start;
  while (start > 0 && span.source->text[start - 1] != '\n')
    start--;
  return (int)strspn(span.source->text + start, " \t");
}

static void close_brace(Layout *layout, Span closer)
{
  if (!arrlen(layout->braces))
    return;
  const Span opener = arrpop(layout->braces);
  if (!layout->misaligned.source && closer.column <= indentation(opener))
    layout->misaligned = opener;
}

static void place(Layout *layout, const Token *token)
{
  Token placed = *token;
  if (arrlen(layout->brackets) && only_in_statements(token->kind))
    abandon_brackets(layout, token);
  switch (token->kind) {
  case TOKEN_NAME: placed.kind = word_kind(layout, token); break;
  case '(':
  case '[': arrput(layout->brackets, (int)arrlen(layout->out)); break;
  case ')':
  case ']': placed.kind = close_bracket(layout, token) ? token->kind : TOKEN_BSM_YYerror; break;
  case '{': arrput(layout->braces, token->span); break;
  case '}': close_brace(layout, token->span); break;
  case TOKEN_END:
    if (first_byte(token->span) == '\n' && statement_goes_on(layout, token))
      return;
    break;
  default: break;
  }
  arrput(layout->out, placed);
}

Token *layout_apply(const Token *tokens, Diagnostics *diag)
{
  Layout layout = {.diag = diag};
  each (token, tokens) {
    if (token > tokens && token->kind == TOKEN_END && token[-1].kind == TOKEN_END)
      continue;
    place(&layout, token);
    if (arrlen(layout.brackets) + arrlen(layout.braces) > BRACKET_LIMIT) {
      diag_error(diag, token->span, "brackets may be nested at most %d deep", BRACKET_LIMIT);
      return NULL;
    }
  }
  if (!arrlen(layout.braces))
    return layout.out;
  diag_error(diag, arrlast(layout.braces), "this '{' is never closed");
  if (layout.misaligned.source)
    diag_note(diag, layout.misaligned, "going by the indentation, this one lacks its '}'");
  return NULL;
}
