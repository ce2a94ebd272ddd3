/* The grammar of BUGS, as JAGS, WinBUGS and OpenBUGS write it. import/bugs.h describes the tree. */
%require "3.7"
%define api.pure full
%define api.prefix {bugs_yy}
%define api.token.prefix {BUGS_}
%define api.value.type {Node *}
%define api.location.type {Span}
%define parse.error detailed
%define parse.lac full
%locations
%param {BugsParser *parser}
%expect 0

%code requires {
#include "import/bugs.h"
}

%code {
#define YYLLOC_DEFAULT(whole, parts, count) ((whole) = joined(parts, count))

#define LIST(span, ...) NODE(NODE_LIST, span, NULL, __VA_ARGS__)
#define EMPTY(span) node_leaf(NODE_LIST, span, NULL)
#define OF(kind, span, ...) NODE(NODE_##kind, span, NULL, __VA_ARGS__)

static Span joined(const Span *parts, int count)
{
  Span whole = parts[count ? 1 : 0];
  whole.end = parts[count].end;
  return whole;
}

static int yylex(Node **value, Span *span, BugsParser *parser)
{
  const int kind = bugs_next_token(parser, value);
  *span = parser->span;
  return kind;
}

static void yyerror(const Span *span, BugsParser *parser, const char *message)
{
  diag_error(parser->diag, *span, "%s", message);
}
}

%token NAME "name" NUMBER "number" SPECIAL "'%*%'" ARROW "'<-'"
%token VAR "'var'" DATA "'data'" MODEL "'model'" FOR "'for'" IN "'in'"
%token TRUNCATED "'T('" CENSORED "'I('" AND "'&&'" OR "'||'"
%token LESS_EQUAL "'<='" GREATER_EQUAL "'>='" EQUAL "'=='" NOT_EQUAL "'!='"

%left OR
%left AND
%precedence '!'
%nonassoc '<' '>' LESS_EQUAL GREATER_EQUAL EQUAL NOT_EQUAL
%nonassoc ':'
%left '+' '-'
%left '*' '/'
%left SPECIAL
%precedence SIGN
%right '^'

%%

file: declarations data model;

declarations
  : %empty
  | declarations VAR variables semicolon
  ;

variables
  : variable                              { arrput(parser->file.declarations, $1); }
  | variables ',' variable                { arrput(parser->file.declarations, $3); }
  ;

data
  : %empty
  | DATA block                            { parser->file.data = $2; }
  ;

model: MODEL semicolon block semicolon    { parser->file.model = $3; };

semicolon: %empty | ';';

block: '{' statements '}'                 { $$ = $2; $$->span = @$; };

statements
  : %empty                                { $$ = EMPTY(@$); }
  | statements statement                  { $$ = node_append($1, $2); }
  | statements ';'
  ;

statement
  : variable '~' law                      { $$ = OF(SAMPLE, @$, $1, $3, NULL); }
  | variable '~' law CENSORED bounds      { $$ = OF(SAMPLE, @$, $1, $3, OF(CENSORING, @4, $5)); }
  | variable ARROW expr                   { $$ = OF(DEFINE, @$, $1, $3); }
  | NAME '(' variable ')' ARROW expr      { $$ = NODE(NODE_DEFINE, @$, $1->name, $3, $6); }
  | loop block                            { $$ = OF(FOR, @$, LIST(@1, $1), $2); }
  | loop statement                        { $$ = OF(FOR, @$, LIST(@1, $1), LIST(@2, $2)); }
  ;

loop: FOR '(' NAME IN expr ')'            { $$ = NODE(NODE_LOOP, @$, $3->name, $5); };

law
  : call
  | call TRUNCATED bounds                 { $$ = OF(TRUNCATED, @$, $1, $3); }
  ;

bounds: '(' bound ',' bound ')'           { $$ = OF(RANGE, @$, $2, $4); };

bound
  : %empty                                { $$ = NULL; }
  | expr
  ;

expr
  : variable
  | call
  | NUMBER
  | '(' expr ')'                          { $$ = $2; $$->parenthesised = true; }
  | expr OR expr                          { $$ = OF(OR, @$, $1, $3); }
  | expr AND expr                         { $$ = OF(AND, @$, $1, $3); }
  | '!' expr                              { $$ = OF(NOT, @$, $2); }
  | expr '<' expr                         { $$ = OF(LESS, @$, $1, $3); }
  | expr '>' expr                         { $$ = OF(GREATER, @$, $1, $3); }
  | expr LESS_EQUAL expr                  { $$ = OF(LESS_EQUAL, @$, $1, $3); }
  | expr GREATER_EQUAL expr               { $$ = OF(GREATER_EQUAL, @$, $1, $3); }
  | expr EQUAL expr                       { $$ = OF(EQUAL, @$, $1, $3); }
  | expr NOT_EQUAL expr                   { $$ = OF(NOT_EQUAL, @$, $1, $3); }
  | expr ':' expr                         { $$ = OF(RANGE, @$, $1, $3); }
  | expr '+' expr                         { $$ = OF(ADD, @$, $1, $3); }
  | expr '-' expr                         { $$ = OF(SUBTRACT, @$, $1, $3); }
  | expr '*' expr                         { $$ = OF(MULTIPLY, @$, $1, $3); }
  | expr '/' expr                         { $$ = OF(DIVIDE, @$, $1, $3); }
  | expr SPECIAL expr                     { $$ = NODE(NODE_CALL, @$, $2->name, $1, $3); }
  | '-' expr %prec SIGN                   { $$ = OF(NEGATE, @$, $2); }
  | '+' expr %prec SIGN                   { $$ = $2; }
  | expr '^' expr                         { $$ = OF(POWER, @$, $1, $3); }
  ;

variable
  : NAME
  | subscripts ']'                        { $$->span = @$; }
  ;

subscripts
  : NAME '[' subscript                    { $$ = OF(SUBSCRIPT, @$, $1, $3); }
  | subscripts ',' subscript              { $$ = node_append($1, $3); }
  ;

subscript
  : %empty                                { $$ = node_leaf(NODE_ALL, @$, NULL); }
  | expr
  ;

call
  : NAME '(' ')'                          { $$ = node_leaf(NODE_CALL, @$, $1->name); }
  | NAME '(' arguments ')'                { $$ = node_from_list($3, NODE_CALL, @$, $1->name); }
  ;

arguments
  : expr                                  { $$ = LIST(@$, $1); }
  | arguments ',' expr                    { $$ = node_append($1, $3); }
  ;

%%

const BugsFile *bugs_parse(const Source *source, Diagnostics *diag)
{
  BugsParser *parser = NEW(BugsParser, .diag = diag, .span = {source, 0, 0, 1, 1});
  if (yyparse(parser) != 0)
    return NULL;
  const BugsFile *file = &parser->file;
  bool shallow = parse_check_depth(file->model, diag);
  shallow = shallow && (!file->data || parse_check_depth(file->data, diag));
  each (declaration, file->declarations)
    shallow = shallow && parse_check_depth(*declaration, diag);
  return shallow ? file : NULL;
}
