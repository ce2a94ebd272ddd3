/* A BUGS model as it is written, in the syntax tree of .bsm.
 *
 * Three things are its own. The name of a NODE_DEFINE is the link function on its left, if it has
 * one. I(lo, hi) is a NODE_CENSORING, and an end that it or T(lo, hi) leaves out is NULL. `a %*% b`
 * is a call of "%*%". */
#ifndef BSMC_BUGS_H
#define BSMC_BUGS_H

#include "syntax/parse.h"

typedef struct {
  Node **declarations; /* after `var` */
  Node *data, *model;  /* lists of statements; `data` may be NULL */
  Span *comments;
} BugsFile;

/* NULL after an error. */
const BugsFile *bugs_parse(const Source *source, Diagnostics *diag);

/* What the lexer and the parser share. */
typedef struct {
  Diagnostics *diag;
  Span span; /* of the token in hand */
  int depth; /* of brackets */
  BugsFile file;
} BugsParser;

int bugs_next_token(BugsParser *parser, Node **leaf);

#endif
