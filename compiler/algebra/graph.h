/* The session's interned nodes, and results remembered about them. Private to algebra/. */
#ifndef BSMC_GRAPH_H
#define BSMC_GRAPH_H

#include "algebra/range.h"
#include "algebra/substitute.h"

typedef struct Graph {
  Expr **table; /* open addressing; the capacity is a power of two */
  size_t capacity;
  int node_count, variable_count, index_count, draw_count;
  struct {
    char *key;
    Index **value; /* by primes */
  } * indices;
  struct {
    Expr *key;
    Range value;
  } * ranges;
  ExprMap *simplified;
} Graph;

Graph *graph_current(void);

/* The one node with this op, payload and arguments. */
Expr *graph_intern(Expr node);

#endif
