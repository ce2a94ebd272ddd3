/* Runs the lexer and the parser, and words their errors. */
#include <string.h>

#include "parser.h"
#include "syntax/habits.h"
#include "syntax/load.h"

Token parser_next(Parser *parser)
{
  if (parser->next < arrlen(parser->tokens))
    parser->next++;
  return parser->tokens[parser->next - 1];
}

static bool is_listed(const char *word, const char *const *words, int count)
{
  for (int i = 0; i < count; i++)
    if (!strcmp(words[i], word))
      return true;
  return false;
}

/* What a reader would say could come next, or NULL if that is too much to list. */
static const char *summarise(const char *const *expected, int count)
{
  if (is_listed("'data'", expected, count))
    return "a statement";
  if (is_listed("a number", expected, count))
    return "a value";
  if (is_listed("'~'", expected, count))
    return "'~' or '='";
  static const char *const wanted[] = {"a name", "'then'", "'else'", "'{'", "')'",
                                       "']'",    "'in'",   "'with'", "','", "'='"};
  const char *line_end = "the end of the line";
  if (is_listed(line_end, expected, count))
    return line_end;
  for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
    if (is_listed(wanted[i], expected, count))
      return wanted[i];
  return count == 1 ? expected[0] : NULL;
}

static const char *describe(const Token *token)
{
  if (token->kind == TOKEN_YYEOF)
    return "the end of the text";
  if (token->span.source->text[token->span.start] == '\n')
    return "the end of the line";
  return format("'%s'", span_text(token->span));
}

static bool is_reserved(const Token *token)
{
  return token->kind >= TOKEN_DATA && token->kind <= TOKEN_NOT;
}

void parser_unexpected(Parser *parser, const char *const *expected, int count)
{
  Diagnostics *diag = parser->diag;
  const Token *met = &parser->tokens[parser->next - 1], *before = met - 1;
  const char *wanted = summarise(expected, count);
  Span span = met->span;
  if (met->kind == TOKEN_YYEOF && before->span.source)
    span = before->span;
  if (wanted)
    diag_error(diag, span, "expected %s, but found %s", wanted, describe(met));
  else
    diag_error(diag, span, "did not expect %s here", describe(met));

  if (habits_hint_at(span, diag))
    return;
  if (is_reserved(met) && is_listed("a name", expected, count))
    diag_hint(diag, "%s is a reserved word, so it cannot be a name", describe(met));
  else if (is_reserved(before) && (met->kind == '~' || met->kind == '='))
    diag_hint(diag, "%s is a reserved word, so it cannot be a name", describe(before));
  else if (met->kind == '=' && is_listed("'=='", expected, count))
    diag_hint(diag, "to compare two values, write '=='");
  else if (before->kind == TOKEN_NUMBER && (met->kind == TOKEN_NAME || met->kind == '('))
    diag_hint(diag, "a product needs '*', as in '2 * x'");
}

bool parse_check_depth(const Node *node, Diagnostics *diag)
{
  if (node->depth <= DEPTH_LIMIT)
    return true;
  const Node *deepest = node;
  each (part, node->parts)
    if (node->kind == NODE_LIST && *part && (*part)->depth == node->depth - 1)
      deepest = *part;
  diag_error(diag, deepest->span, "this is nested more than %d operations deep", DEPTH_LIMIT);
  diag_hint(diag, "name its parts, or write a long sum as 'sum(... for k in 1..K)'");
  return false;
}

static void cite_original(Token *token)
{
  const int *lines = token->span.source->lines;
  if (token->span.line > arrlen(lines))
    return;
  token->span.line = lines[token->span.line - 1];
  if (token->leaf)
    token->leaf->span.line = token->span.line;
}

static const Node *parse(const Source *source, int goal, Diagnostics *diag)
{
  const int errors = diag->errors;
  const Token *tokens = layout_apply(lexer_scan(source, diag), diag);
  if (!tokens)
    return NULL;
  Parser parser = {.diag = diag};
  arrput(parser.tokens, ((Token){goal, {source, 0, 0, 1, 1}, NULL}));
  each (token, tokens)
    if (goal == TOKEN_STATEMENTS || token->kind != TOKEN_END)
      arrput(parser.tokens, *token);
  each (token, source->lines ? parser.tokens : NULL)
    cite_original(token);
  (void)bsm_yyparse(&parser);
  return diag->errors == errors && parse_check_depth(parser.result, diag) ? parser.result : NULL;
}

const Node *parse_statements(const Source *source, Diagnostics *diag)
{
  return parse(source, TOKEN_STATEMENTS, diag);
}

const Node *parse_expression(const Source *source, Diagnostics *diag)
{
  return parse(source, TOKEN_EXPRESSION, diag);
}
