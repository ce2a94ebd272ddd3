/* What the parts of lowering share while they work on one procedure.
 *
 * Values that differ from lane to lane are "varying", and are vectors or masks; the rest are
 * "uniform". Lanes hold either the passes of one loop ("rows"), or the points of a batch. Code for
 * lanes is simply attempted: whatever cannot be done sets `failed`, and the attempt is dropped. */
#ifndef BSMC_LOWERING_H
#define BSMC_LOWERING_H

#include "algebra/substitute.h"
#include "kernels/program.h"
#include "lower/layout.h"
#include "lower/whole.h"
#include "passes/names.h"

/* Where a variable lives, if not in the field of its own name. */
typedef struct {
  Variable *variable;
  Value *place; /* a scalar's, or a pointer to the elements */
  bool wide;    /* the elements are vectors */
  bool summed;  /* and reading one gives the sum of its lanes */
  Value *mask;  /* in force where it was declared; the other lanes never matter */
  int depth;    /* how many loops were open there */
} Home;

typedef enum { GATHER_SUM, GATHER_LOGS, GATHER_LOG1PS } Gathering;

/* Additions to `target` that are collected during a loop, and made after it. */
typedef struct {
  Expr *target;
  Gathering gathering;
  Expr *coefficient; /* of the logs */
  bool vanishes;     /* they count for nothing if the coefficient is 0 */
  Value *place;
  Index **across; /* inner indices of the target; if there are any, `array` has their axes */
  Variable *array;
} Accumulator;

typedef struct {
  Index *index; /* NULL for a while loop */
  Places value;
  Uses uses;
  Accumulator *accumulators;
} Loop;

typedef struct {
  Expr *expr; /* NULL once a draw is out of date */
  Value *value;
  int time; /* when it was last found to be current */
} Known;

typedef struct {
  Expr *key;
  int value;
} ExprCounts;

typedef enum { LANES_NONE, LANES_ROWS, LANES_POINTS } Lanes;

typedef struct {
  const Program *program;
  const Procedure *procedure;
  Layout *layout;
  Value *data, *state;
  Code *code; /* the block being written */

  Home *homes;
  Loop **loops; /* those that are open, outermost first */
  Known *known;
  struct {
    void *key; /* a variable or an index */
    int value;
  } * changed_at;
  int clock;
  ExprCounts *known_at;  /* 1 + an expression's latest place in `known` */
  ExprCounts *divisors;  /* how many expressions divide by each one */
  ExprCounts *in_bounds; /* the verdicts of range_in_bounds */
  ExprCounts *certain;   /* what the expression being lowered evaluates in any case */

  Lanes lanes;
  int rows_depth; /* the place in `loops` of the one whose passes are in lanes */
  VariableSet *varying;
  Value *mask;       /* the lanes that count, of which there is at least one; NULL for all */
  Value *pending;    /* the points that have no result yet, if some may return early */
  int masked_values; /* how many have been made that are right only under their mask */
  bool failed;
  int work, scattered; /* rough costs of arithmetic on lanes, and of memory that is not adjacent */
} Lowering;

/* code.c: the code being written, and what is known at its end. */
typedef struct {
  Code *code;
  Value *mask;
  ptrdiff_t homes, known;
  int masked_values;
} Outer;

void code_add(Lowering *l, Code code);
Value *code_declare(Lowering *l, const char *name, IrType type, Value *value);
Value *code_share(Lowering *l, const char *name, Value *value); /* for use more than once */
Outer code_open(Lowering *l);
Code *code_close(Lowering *l, Outer outer);
/* A block for just the lanes of `condition`; if `guarded`, it is skipped when there are none. */
Outer code_open_masked(Lowering *l, Value *condition);
void code_close_masked(Lowering *l, Outer outer, bool guarded);
Value *code_mask(const Lowering *l);
Home *home_of(const Lowering *l, const Variable *variable);
void home_add(Lowering *l, Variable *variable, Value *place, bool wide);
Value *known_value(Lowering *l, Expr *e);
void known_add(Lowering *l, Expr *e, Value *value);
void known_forget(Lowering *l, void *variable_or_index); /* all that depends on it */
void known_forget_draws(Lowering *l, ptrdiff_t since);

/* analysis.c */
int index_depth(const Lowering *l, const Index *index); /* its place in `loops`, or -1 */
bool is_integer(const Expr *e);                         /* indices, sizes and their sums */
bool is_varying(const Lowering *l, Expr *e);
bool is_invariant(const Lowering *l, int depth, Expr *e, Index **apart_from);
bool is_safe(Lowering *l, Expr *e);        /* it may be evaluated where nothing asks for it */
int64_t literal_count(Expr *lo, Expr *hi); /* or -1 */
void find_varying(Lowering *l, const Step *steps);
ExprCounts *find_divisors(const Step *steps);
bool has_scratch(const Lowering *l, const Index *index);

/* expression.c, arithmetic.c, branch.c and binder.c. A value comes in whichever type suits it. */
Value *lower_expr(Lowering *l, Expr *e);
Value *lower_argument(Lowering *l, Expr *e);
Places lower_places(Lowering *l, Expr *e);
Whole lower_whole(Lowering *l, Expr *e);
const char *lower_name(Expr *e);
Value *lower_sum(Lowering *l, Expr *e);
Value *lower_product(Lowering *l, Expr *e);
Value *lower_power(Lowering *l, Expr *e);
Value *lower_function(Lowering *l, Expr *e);
Value *lower_root(Lowering *l, Expr *e); /* all of a step's value, or of a branch */
void lower_certain_parts(Lowering *l, Expr *e);
Value *lower_branch(Lowering *l, Expr *e);
Value *lower_binder(Lowering *l, Expr *e);

/* memory.c */
typedef struct {
  Value *start, *step; /* in doubles; NULL if the elements are not evenly spaced */
  bool lanes;          /* each is a whole vector */
} Run;

Run memory_run(Lowering *l, Expr *ref, Index *index); /* the elements as the index goes by */
Value *memory_field(Lowering *l, Variable *variable);
bool memory_selects(const Lowering *l, const Expr *ref); /* reading it needs no address */
Value *memory_read(Lowering *l, Expr *ref);
Value *memory_start(Lowering *l, Expr *ref); /* an address, though the element may have lanes */
Value *memory_address(Lowering *l, Expr *ref);
void memory_write(Lowering *l, Expr *ref, Value *value, CodeKind kind);

/* statement.c, loop.c, rows.c and accumulate.c */
void lower_steps(Lowering *l, const Step *steps);
void lower_loop(Lowering *l, const Step *step);
void lower_while(Lowering *l, const Step *step);
bool rows_suit(const Step *loop);
void accumulate(Lowering *l, Expr *target, Expr *value);
void accumulators_begin(Lowering *l, const Loop *loop);
void accumulators_end(Lowering *l, const Loop *loop);

/* batch.c */
void batch_begin(Lowering *l, const Step *steps);
void batch_return(Lowering *l, Value *value);

/* unroll.c and carry.c rewrite the steps first. */
Step *carry_recurrences(const Step *steps);
Step *unroll_short_loops(const Procedure *procedure, const Step *steps);

/* tidy.c */
void tidy_kernel(Kernel *kernel);

#endif
