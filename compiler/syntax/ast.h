/* The syntax tree. Each kind's comment lists its parts; one in brackets may be NULL. */
#ifndef BSMC_AST_H
#define BSMC_AST_H

#include "base/session.h"
#include "syntax/source.h"

typedef enum {
  NODE_NUMBER,
  NODE_TEXT,
  NODE_NAME,
  NODE_CALL,      /* the arguments */
  NODE_KEYWORD,   /* the value of a named argument */
  NODE_SUBSCRIPT, /* the array, then each subscript */
  NODE_RANGE,     /* lo, hi */
  NODE_ALL,       /* the subscript `:` */
  NODE_VECTOR,    /* the elements */
  NODE_GENERATOR, /* a list of loops and conditions, the body */
  NODE_LOOP,      /* a range, or the name of a set */
  NODE_IF,        /* condition, then, else: of values or of distributions */
  NODE_NEGATE,
  NODE_NOT,
  NODE_ADD,
  NODE_SUBTRACT,
  NODE_MULTIPLY,
  NODE_DIVIDE,
  NODE_POWER,
  NODE_AND,
  NODE_OR,
  NODE_LESS,
  NODE_LESS_EQUAL,
  NODE_GREATER,
  NODE_GREATER_EQUAL,
  NODE_EQUAL,
  NODE_NOT_EQUAL,

  NODE_LIST,
  NODE_TRUNCATED, /* distribution, range */
  NODE_CENSORING, /* range, [condition] */
  NODE_SAMPLE,    /* left side, distribution, [censoring] */
  NODE_DEFINE,    /* left side, value */
  NODE_REPORT,    /* left side, [value] */
  NODE_REQUIRE,
  NODE_FACTOR,
  NODE_FOR,          /* a list of loops and conditions, a list of statements */
  NODE_BRANCH,       /* condition, a list of statements, [another] */
  NODE_DATA,         /* a list of items, [type] */
  NODE_ITEM,         /* a name with any dimensions, [default] */
  NODE_TYPE,         /* [name of a label set], [range] */
  NODE_FUNCTION,     /* a list of parameters, the body */
  NODE_UPDATE,       /* a list of names, the method's name */
  NODE_INCLUDE,      /* the path */
  NODE_DISTRIBUTION, /* a list of parameters, a list of statements */
  NODE_VALUE,        /* a name with any dimensions, [type] */
  NODE_FORM,         /* the name of the parameter that it replaces, a list of statements */
} NodeKind;

typedef struct Node {
  NodeKind kind;
  Span span;
  const char *name; /* or the contents of a text */
  double number;
  struct Node **parts;
  int depth;
  bool parenthesised;
} Node;

/* A node with the parts given. */
#define NODE(kind, span, name, ...)                                                                \
  node_new(kind, span, name, (Node *const[]){__VA_ARGS__},                                         \
           sizeof((Node *const[]){__VA_ARGS__}) / sizeof(Node *))
Node *node_new(NodeKind kind, Span span, const char *name, Node *const *parts, size_t count);
Node *node_leaf(NodeKind kind, Span span, const char *name);
Node *node_append(Node *node, Node *part);
/* Turns a list into a node of another kind with the same parts. */
Node *node_from_list(Node *list, NodeKind kind, Span span, const char *name);
/* A choice of distribution. A range after its last alternative alone truncates them all. */
Node *node_choice(Span span, Node *condition, Node *then, Node *otherwise);

bool node_is_comparison(const Node *node);
/* Whether it is the last link of a chain, as in `a < b < c`. */
bool node_is_chain(const Node *node);
/* Of `x` or `x[i, j]`: the node `x`, and how many subscripts follow it. */
const Node *node_base(const Node *node);
int node_subscript_count(const Node *node);
/* The place of the name that a node starts with. */
Span node_name_span(const Node *node);
/* The first use of a name below `node`, or NULL. */
const Node *node_find_name(const Node *node, const char *name);

#endif
