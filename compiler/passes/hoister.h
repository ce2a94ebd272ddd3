/* What the parts of hoisting share: the blocks that are open, and the sites at which values go.
 *
 * Steps are rewritten in order. A block is appended to the one around it only when it closes, so a
 * step added to an outer block comes just before the loop that is being written. */
#ifndef BSMC_HOISTER_H
#define BSMC_HOISTER_H

#include "algebra/substitute.h"
#include "passes/hoist.h"

typedef enum {
  BLOCK_ROOT,
  BLOCK_LOOP,   /* a loop or a sum; a `while` has no index */
  BLOCK_FOLD,   /* any other binder */
  BLOCK_BRANCH, /* of an `if` */
  BLOCK_CHOICE, /* a branch of a select */
} BlockKind;

/* An stb_ds map of what stands for an expression, until one of its variables is written. */
typedef struct {
  Expr *key, *value;
  int time;
} Known;

typedef struct Block {
  struct Block *outer;
  BlockKind kind;
  Index *index;
  LoopOrder order;
  bool fills_table; /* a loop over an axis of one */
  Expr *condition;
  bool is_relied_on; /* a read within goes unchecked on the strength of the condition */
  int entered;       /* the time */
  Step *steps;
  Known *defined;
  Known *placed[2]; /* without and with checks on reads */
} Block;

typedef struct {
  Expr *key;
  int last_write, as_of;
} Stamp;

typedef struct Hoister {
  Hoisting *hoisting;
  const Procedure *procedure;
  bool fills_data; /* it writes the shared tables, and not a procedure of the planner's */
  Block *root, *top;
  bool moved; /* what is being placed has left its guards, so its reads need checks */

  int time, last_write, step_began;
  struct {
    Variable *key;
    int value;
  } * written;
  Stamp *stamps;
} Hoister;

struct Hoisting {
  Program *program;
  const Procedure *source; /* the one being rewritten */
  Hoister *data, *complete_data;
  VariableSet *made;
};

/* Where a value is computed: in a block, once for each value of some indices. */
typedef struct {
  Hoister *hoister; /* NULL if there is nowhere better */
  Block *block;
  Index **indices;
} Site;

/* Rough costs, in additions. A table pays from COST_DIVISION up. */
enum { COST_ADDITION = 1, COST_DIVISION = 4 };

/* blocks.c */
Hoister *hoister_new(Hoisting *hoisting, const Procedure *procedure);
Block *block_open(Hoister *h, BlockKind kind, Index *index, Expr *condition);
Block *block_close(Hoister *h);
bool block_is_loop(const Block *block);
Block *block_enclosing_loop(Block *block); /* itself included; or NULL */
bool block_binds(const Block *block, const Index *index);
/* Whether an open block's condition implies this one; if so, it is marked as relied on. */
bool block_relies_on(Block *block, const Expr *condition);
/* An index that no open block binds. */
Index *block_fresh_index(const Hoister *h, const char *name, Expr *lo, Expr *hi);
void note_write(Hoister *h, Variable *variable);
/* Whether `e` can differ between passes of a loop that is open. */
bool changes_within(Hoister *h, Expr *e, const Block *block);
Expr *known_find(Hoister *h, Known *known, Expr *key, Expr *e);
void known_put(Hoister *h, Known **known, Expr *key, Expr *value);

/* sites.c */
bool is_fixed_range(Expr *lo, Expr *hi);
int cost_of(const Hoister *h, Expr *e);
/* A table over several indices pays only if some array that it reads is as large. */
bool table_pays(Expr *e, int cost, Index **indices);
/* The outermost site that pays. `extra` are free in `e`, but bound by no block. */
Site site_find(Hoister *h, Expr *e, int cost, Index **extra);
/* The site if `e` can safely go there, and otherwise none. */
Site site_checked(const Hoister *h, Expr *e, Site site);
Site site_here(Hoister *h);
Hoister *site_data_hoister(const Hoister *h);
/* Writes the steps that compute `e` in the open block, and returns what then reads it. */
typedef Expr *Fill(Hoister *h, Expr *e, const Site *site, void *context);
/* Fills `e` at the site, unless it is known there already. */
Expr *site_define(Hoister *h, Site site, Expr *e, Fill *fill, void *context);
/* The first element, at the site's indices, of a new variable that has further `axes`. */
Expr *site_variable(const Site *site, const char *name, Type type, Axis *axes);
void site_open_loops(const Site *site);
void site_close_loops(const Site *site);
/* An axis from 1 that is long enough for `count` at any value of its indices. */
Axis site_axis_for(Hoister *h, Expr *count);

/* place.c: `e` in terms of what has been computed ahead of it. */
Expr *place(Hoister *h, Expr *e);
/* `read`, which is placed already, where `in_range` holds; and otherwise `e` itself. */
Expr *place_with_fallback(Hoister *h, Expr *in_range, Expr *read, Expr *e);
Expr *place_indices(Hoister *h, Expr *ref);
/* Adds `e` to a local, by loops where it holds sums. */
void place_addition(Hoister *h, Expr *target, Expr *e);

/* dots.c: whether a sum is short, so that the loop around it is the better one to vectorise. */
bool dot_is_short(const Hoister *h, Expr *sum);
bool dot_is_over_solution(const Hoister *h, Expr *sum);

/* hoist.c */
void hoist_steps(Hoister *h, const Step *steps);

/* keys.c: each gives NULL if `e` is not of its kind. */
Expr *scatter_place(Hoister *h, Expr *e);
Expr *gather_place(Hoister *h, Expr *e, Fill *fill);

/* matrices.c */

bool matrix_is_whole(const Expr *e);
/* The first element of a table that holds this whole array. */
Expr *matrix_place(Hoister *h, Expr *array);
Expr *matrix_element(Hoister *h, Expr *element);

#endif
