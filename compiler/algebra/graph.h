/* The session's interned nodes, and results remembered about them. Private to algebra/. */
#ifndef BSMC_GRAPH_H
#define BSMC_GRAPH_H

#include "algebra/range.h"
#include "algebra/substitute.h"

/* What one traversal has noted of each node. Its memory serves the next traversal too. */
typedef struct Notes {
  struct Notes *next; /* among the idle */
  int64_t traversal;
  struct Note {
    int64_t traversal;
    Expr *value;
  } * by_id;
  int capacity;
} Notes;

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
  Notes *idle_notes;
} Graph;

Graph *graph_current(void);

/* The one node with this op, payload and arguments. */
Expr *graph_intern(Expr node);

#endif
