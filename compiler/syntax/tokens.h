/* What the lexer, the layout pass and the parser share. */
#ifndef BSMC_TOKENS_H
#define BSMC_TOKENS_H

#include "syntax/parse.h"

typedef struct {
  int kind; /* as in parser.y; TOKEN_BSM_YYerror stands for a fault already reported */
  Span span;
  Node *leaf; /* of a name, a number or a text */
} Token;

typedef struct {
  Diagnostics *diag;
  Token *tokens;
  int next;
  Node *result;
} Parser;

/* Every token, line ends included, and last the end of the text. */
Token *lexer_scan(const Source *source, Diagnostics *diag);

/* Matches brackets, drops the line ends that end no statement, and finds the words that are
 * keywords only where they stand. NULL if braces do not match or brackets nest too deeply. */
Token *layout_apply(const Token *tokens, Diagnostics *diag);

Token parser_next(Parser *parser);
/* Reports the token just read. `expected` describes what could have stood there. */
void parser_unexpected(Parser *parser, const char *const *expected, int count);

#endif
