/* The lexer of BUGS. It sets comments aside for the printer. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "bugs_parser.h"

enum { BLANK = -1 };

static int fault(BugsParser *parser, const char *message)
{
  diag_error(parser->diag, parser->span, "%s", message);
  return BUGS_BUGS_YYerror;
}

static int name(BugsParser *parser, const char *text, int length, Node **leaf)
{
  if (length >= NAME_LIMIT)
    return fault(parser, format("a name may have at most %d bytes", NAME_LIMIT - 1));
  *leaf = node_leaf(NODE_NAME, parser->span, format("%.*s", length, text));
  return BUGS_NAME;
}

static int number(BugsParser *parser, const char *text, int length, Node **leaf)
{
  *leaf = node_leaf(NODE_NUMBER, parser->span, NULL);
  (void)bsm_number_scan(text, text + length, '.', &(*leaf)->number);
  return isinf((*leaf)->number) ? fault(parser, "this number is too large") : BUGS_NUMBER;
}

static int comment(BugsParser *parser)
{
  arrput(parser->file.comments, parser->span);
  return BLANK;
}

static int bracket(BugsParser *parser, char which)
{
  parser->depth += strchr("([{", which) ? 1 : -1;
  if (parser->depth > BRACKET_LIMIT)
    return fault(parser, format("brackets may be nested at most %d deep", BRACKET_LIMIT));
  return which;
}

static int next_token(BugsParser *parser, Node **leaf)
{
  const char *text = parser->span.source->text + parser->span.start;
  const unsigned char *cursor = (const unsigned char *)text, *marker = cursor;
#define LENGTH ((int)((const char *)cursor - text))
#define GIVE(kind) return parser->span.end = parser->span.start + LENGTH, kind
#define OUTERMOST(kind) GIVE(parser->depth ? name(parser, text, LENGTH, leaf) : (kind))
  /*!re2c
    re2c:yyfill:enable = 0;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;

    space = [ \t\n\f] | "\xC2\xA0";
    digits = [0-9]+;

    [\x00]          { cursor--; GIVE(BUGS_YYEOF); }
    space+          { GIVE(BLANK); }
    "#" [^\n\x00]*  { GIVE(comment(parser)); }
    "/*" ([^*\x00] | "*"+ [^*/\x00])* "*"+ "/" { GIVE(comment(parser)); }
    "/*"            { GIVE(fault(parser, "this comment has no end")); }

    "var"           { OUTERMOST(BUGS_VAR); }
    "data"          { OUTERMOST(BUGS_DATA); }
    "model"         { OUTERMOST(BUGS_MODEL); }
    "for"           { GIVE(BUGS_FOR); }
    "in"            { GIVE(BUGS_IN); }
    "T" space* "("  { cursor = (const unsigned char *)text + 1; GIVE(BUGS_TRUNCATED); }
    [IC] space* "(" { cursor = (const unsigned char *)text + 1; GIVE(BUGS_CENSORED); }

    "<-" | "="      { GIVE(BUGS_ARROW); }
    "<="            { GIVE(BUGS_LESS_EQUAL); }
    ">="            { GIVE(BUGS_GREATER_EQUAL); }
    "=="            { GIVE(BUGS_EQUAL); }
    "!="            { GIVE(BUGS_NOT_EQUAL); }
    "&&"            { GIVE(BUGS_AND); }
    "||"            { GIVE(BUGS_OR); }
    "**"            { GIVE('^'); }
    "%" [^% \n\x00]{0,8} "%" { *leaf = node_leaf(NODE_NAME, parser->span, format("%.*s", LENGTH, text));
                      GIVE(BUGS_SPECIAL); }
    [()[\]{}]       { GIVE(bracket(parser, text[0])); }
    [-+*/^<>~,:;!]  { GIVE(text[0]); }

    [A-Za-z] [A-Za-z0-9._]* { GIVE(name(parser, text, LENGTH, leaf)); }
    (digits ("." [0-9]*)? | "." digits) ([eE] [+-]? digits)? {
                      GIVE(number(parser, text, LENGTH, leaf)); }
    [^\x00] [\x80-\xBF]* { GIVE(fault(parser, format("unexpected character '%.*s'", LENGTH, text))); }
  */
}

int bugs_next_token(BugsParser *parser, Node **leaf)
{
  Span *span = &parser->span;
  int kind = BLANK;
  while (kind == BLANK) {
    for (; span->start < span->end; span->start++) {
      const char byte = span->source->text[span->start];
      span->line += byte == '\n';
      span->column = byte == '\n' ? 1 : span->column + ((byte & 0xC0) != 0x80);
    }
    kind = next_token(parser, leaf);
  }
  return kind;
}
