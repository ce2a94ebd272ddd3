/* The grammar of .bsm. Actions only build nodes; syntax/layout.c has already dealt with line ends
 * and with the words that are keywords only in context. */
%require "3.7"
%define api.pure full
%define api.prefix {bsm_yy}
%define api.token.prefix {TOKEN_}
%define api.value.type {Node *}
%define api.location.type {Span}
%define parse.error custom
%define parse.lac full
%locations
%param {Parser *parser}
%expect 0

%code requires {
#include "syntax/tokens.h"
}

%code {
/* Room for the deepest tree that syntax/parse.c allows, whatever it is made of. */
#define YYMAXDEPTH 20000

#define YYLLOC_DEFAULT(whole, parts, count)                                                        \
  do {                                                                                             \
    (whole) = YYRHSLOC(parts, (count) ? 1 : 0);                                                    \
    (whole).end = YYRHSLOC(parts, count).end;                                                      \
  } while (0)

#define LIST(span, ...) NODE(NODE_LIST, span, NULL, __VA_ARGS__)
#define EMPTY(span) node_leaf(NODE_LIST, span, NULL)
#define OF(kind, span, ...) NODE(NODE_##kind, span, NULL, __VA_ARGS__)

static int yylex(Node **value, Span *span, Parser *parser)
{
  const Token token = parser_next(parser);
  *value = token.leaf;
  *span = token.span;
  return token.kind;
}

/* Bison calls this only when its stack is full. */
static void yyerror(const Span *span, Parser *parser, const char *message)
{
  (void)message;
  diag_error(parser->diag, *span, "this is nested too deeply");
}
}

%token STATEMENTS EXPRESSION
%token NAME "a name" NUMBER "a number" TEXT "a quoted text" END "the end of the line"
%token DATA "'data'" REPORT "'report'" REQUIRE "'require'" FACTOR "'factor'" FOR "'for'" IN "'in'"
%token IF "'if'" THEN "'then'" ELSE "'else'" FN "'fn'" AND "'and'" OR "'or'" NOT "'not'"
%token DOTS "'..'" LESS_EQUAL "'<='" GREATER_EQUAL "'>='" EQUAL "'=='" NOT_EQUAL "'!='"
%token UPDATE "'update'" WITH "'with'" INCLUDE "'include'" CENSORED "'censored'" WHEN "'when'"
%token OF "'of'" DISTRIBUTION "'distribution'" VALUE "'value'" FORM "'form'"

%precedence ELSE
%left OR
%left AND
%precedence NOT
%left '<' '>' LESS_EQUAL GREATER_EQUAL EQUAL NOT_EQUAL
%left '+' '-'
%left '*' '/'
%precedence SIGN
%right '^'

%%

start
  : STATEMENTS statements                 { parser->result = $2; }
  | EXPRESSION expr                       { parser->result = $2; }
  ;

statements
  : line                                  { $$ = $1 ? LIST(@$, $1) : EMPTY(@$); }
  | statements end line                   { $$ = $3 ? node_append($1, $3) : $1; }
  ;

end: END                                  { yyerrok; };

line
  : %empty                                { $$ = NULL; }
  | statement
  | error                                 { $$ = NULL; }
  | error block                           { $$ = NULL; }
  ;

block: '{' statements '}'                 { $$ = $2; };

statement
  : simple
  | simple clauses                        { $$ = OF(FOR, @$, $2, LIST(@1, $1)); }
  | clauses block                         { $$ = OF(FOR, @$, $1, $2); }
  | branch
  | DATA data                             { $$ = $2; }
  | DATA items                            { $$ = OF(DATA, @$, $2, NULL); }
  | DATA data ',' items                   { $$ = node_append($2, OF(DATA, @4, $4, NULL)); }
  | FN NAME parameters '=' expr           { $$ = NODE(NODE_FUNCTION, @2, $2->name, $3, $5); }
  | UPDATE names WITH NAME                { $$ = OF(UPDATE, @$, $2, $4); }
  | INCLUDE TEXT                          { $$ = OF(INCLUDE, @$, $2); }
  | DISTRIBUTION NAME parameters block    { $$ = NODE(NODE_DISTRIBUTION, @2, $2->name, $3, $4); }
  | VALUE shaped                          { $$ = OF(VALUE, @$, $2, NULL); }
  | VALUE shaped type                     { $$ = OF(VALUE, @$, $2, $3); }
  | FORM NAME FOR NAME block              { $$ = NODE(NODE_FORM, @2, $2->name, $4, $5); }
  ;

simple
  : operand '~' law censoring             { $$ = OF(SAMPLE, @$, $1, $3, $4); }
  | operand '=' expr                      { $$ = OF(DEFINE, @$, $1, $3); }
  | REPORT operand '=' expr               { $$ = OF(REPORT, @$, $2, $4); }
  | REPORT operand                        { $$ = OF(REPORT, @$, $2, NULL); }
  | REQUIRE expr                          { $$ = OF(REQUIRE, @$, $2); }
  | FACTOR expr                           { $$ = OF(FACTOR, @$, $2); }
  ;

branch
  : IF expr block                         { $$ = OF(BRANCH, @$, $2, $3, NULL); }
  | IF expr block ELSE block              { $$ = OF(BRANCH, @$, $2, $3, $5); }
  | IF expr block ELSE branch             { $$ = OF(BRANCH, @$, $2, $3, LIST(@5, $5)); }
  ;

clauses
  : FOR loop                              { $$ = LIST(@$, $2); }
  | clauses ',' loop                      { $$ = node_append($1, $3); }
  | clauses FOR loop                      { $$ = node_append($1, $3); }
  | clauses IF expr                       { $$ = node_append($1, $3); }
  ;

loop
  : NAME IN range                         { $$ = NODE(NODE_LOOP, @$, $1->name, $3); }
  | NAME IN expr                          { $$ = NODE(NODE_LOOP, @$, $1->name, $3); }
  ;

range: expr DOTS expr                     { $$ = OF(RANGE, @$, $1, $3); };
bounds: IN interval                       { $$ = $2; };
interval: '[' expr ',' expr ']'           { $$ = OF(RANGE, @$, $2, $4); };

law
  : plain_law
  | plain_law bounds                      { $$ = OF(TRUNCATED, @$, $1, $2); }
  | IF expr THEN law ELSE law             { $$ = node_choice(@$, $2, $4, $6); }
  ;

plain_law
  : call
  | '(' law ')'                           { $$ = $2; $$->parenthesised = true; }
  ;

censoring
  : %empty                                { $$ = NULL; }
  | CENSORED bounds                       { $$ = OF(CENSORING, @$, $2, NULL); }
  | CENSORED bounds WHEN expr             { $$ = OF(CENSORING, @$, $2, $4); }
  ;

data
  : items type                            { $$ = LIST(@$, OF(DATA, @$, $1, $2)); }
  | data ',' items type                   { $$ = node_append($1, OF(DATA, @3, $3, $4)); }
  ;

items
  : item                                  { $$ = LIST(@$, $1); }
  | items ',' item                        { $$ = node_append($1, $3); }
  ;

item
  : shaped                                { $$ = OF(ITEM, @$, $1, NULL); }
  | shaped '=' expr                       { $$ = OF(ITEM, @$, $1, $3); }
  ;

type
  : bounds                                { $$ = NODE(NODE_TYPE, @$, "real", NULL, $1); }
  | ':' NAME                              { $$ = NODE(NODE_TYPE, @2, $2->name, NULL, NULL); }
  | ':' NAME bounds                       { $$ = NODE(NODE_TYPE, @2, $2->name, NULL, $3); }
  | ':' NAME OF NAME                      { $$ = NODE(NODE_TYPE, @2, $2->name, $4, NULL); }
  ;

shaped
  : NAME
  | dimensions ']'                        { $$->span = @$; }
  ;

dimensions
  : NAME '[' subscript                    { $$ = OF(SUBSCRIPT, @$, $1, $3); }
  | dimensions ',' subscript              { $$ = node_append($1, $3); }
  ;

parameters
  : '(' ')'                               { $$ = EMPTY(@$); }
  | '(' shapes ')'                        { $$ = $2; }
  ;

shapes
  : shaped                                { $$ = LIST(@$, $1); }
  | shapes ',' shaped                     { $$ = node_append($1, $3); }
  ;

names
  : NAME                                  { $$ = LIST(@$, $1); }
  | names ',' NAME                        { $$ = node_append($1, $3); }
  ;

expr
  : operand
  | IF expr THEN expr ELSE expr           { $$ = OF(IF, @$, $2, $4, $6); }
  | expr OR expr                          { $$ = OF(OR, @$, $1, $3); }
  | expr AND expr                         { $$ = OF(AND, @$, $1, $3); }
  | NOT expr                              { $$ = OF(NOT, @$, $2); }
  | expr '<' expr                         { $$ = OF(LESS, @$, $1, $3); }
  | expr '>' expr                         { $$ = OF(GREATER, @$, $1, $3); }
  | expr LESS_EQUAL expr                  { $$ = OF(LESS_EQUAL, @$, $1, $3); }
  | expr GREATER_EQUAL expr               { $$ = OF(GREATER_EQUAL, @$, $1, $3); }
  | expr EQUAL expr                       { $$ = OF(EQUAL, @$, $1, $3); }
  | expr NOT_EQUAL expr                   { $$ = OF(NOT_EQUAL, @$, $1, $3); }
  | expr '+' expr                         { $$ = OF(ADD, @$, $1, $3); }
  | expr '-' expr                         { $$ = OF(SUBTRACT, @$, $1, $3); }
  | expr '*' expr                         { $$ = OF(MULTIPLY, @$, $1, $3); }
  | expr '/' expr                         { $$ = OF(DIVIDE, @$, $1, $3); }
  | '-' expr %prec SIGN                   { $$ = OF(NEGATE, @$, $2); }
  | '+' expr %prec SIGN                   { $$ = $2; }
  | expr '^' expr                         { $$ = OF(POWER, @$, $1, $3); }
  ;

operand
  : NAME
  | NUMBER
  | TEXT
  | call
  | '(' expr ')'                          { $$ = $2; $$->parenthesised = true; }
  | '[' elements ']'                      { $$ = node_from_list($2, NODE_VECTOR, @$, NULL); }
  | '[' generator ']'                     { $$ = $2; $$->span = @$; }
  | subscripts ']'                        { $$->span = @$; }
  ;

subscripts
  : operand '[' subscript                 { $$ = OF(SUBSCRIPT, @$, $1, $3); }
  | subscripts ',' subscript              { $$ = node_append($1, $3); }
  ;

subscript
  : expr
  | range
  | ':'                                   { $$ = node_leaf(NODE_ALL, @$, NULL); }
  ;

elements
  : expr                                  { $$ = LIST(@$, $1); }
  | elements ',' expr                     { $$ = node_append($1, $3); }
  ;

generator: expr clauses                   { $$ = OF(GENERATOR, @$, $2, $1); };

call
  : NAME '(' ')'                          { $$ = node_leaf(NODE_CALL, @$, $1->name); }
  | NAME '(' arguments ')'                { $$ = node_from_list($3, NODE_CALL, @$, $1->name); }
  | NAME '(' generator ')'                { $$ = NODE(NODE_CALL, @$, $1->name, $3); }
  ;

arguments
  : argument                              { $$ = LIST(@$, $1); }
  | arguments ',' argument                { $$ = node_append($1, $3); }
  ;

argument
  : expr
  | NAME '=' expr                         { $$ = NODE(NODE_KEYWORD, @$, $1->name, $3); }
  ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser)
{
  yysymbol_kind_t kinds[YYNTOKENS];
  const char *expected[YYNTOKENS];
  const int count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
  for (int i = 0; i < count; i++)
    expected[i] = yysymbol_name(kinds[i]);
  parser_unexpected(parser, expected, count);
  return 0;
}
