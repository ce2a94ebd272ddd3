/* Procedures: loops and assignments whose right sides are expressions. The planner writes them
 * without a thought for speed; passes/ and lower/ make them fast. */
#ifndef BSMC_STEP_H
#define BSMC_STEP_H

#include "algebra/scope.h"
#include "algebra/substitute.h"

typedef enum {
  STEP_COMMENT,
  STEP_SET,  /* target = value */
  STEP_ADD,  /* target += value */
  STEP_CALL, /* [target =] symbol(args): a number goes as a double, a handle or address as a pointer
              */
  STEP_LOOP, /* body, for each value of index */
  STEP_IF,   /* if value then body else otherwise */
  STEP_WHILE,  /* body, for as long as value holds */
  STEP_RETURN, /* value, or nothing */
} StepKind;

typedef enum {
  LOOP_ANY_ORDER, /* no pass reads what another writes; several may add to one element */
  LOOP_ASCENDING,
  LOOP_DESCENDING,
} LoopOrder;

typedef struct Step {
  StepKind kind;
  Expr *target; /* an OP_REF */
  Expr *value;
  const char *text; /* a comment, or a call's symbol */
  Expr **args;
  Index *index;
  LoopOrder order;
  struct Step *body, *otherwise; /* stb_ds arrays */
} Step;

void steps_comment(Step **steps, const char *text);
void steps_set(Step **steps, Expr *target, Expr *value);
void steps_add(Step **steps, Expr *target, Expr *value);
void steps_call(Step **steps, Expr *target, const char *symbol, Expr **args);
void steps_loop(Step **steps, Index *index, LoopOrder order, Step *body);
void steps_if(Step **steps, Expr *condition, Step *body, Step *otherwise);
void steps_while(Step **steps, Expr *condition, Step *body);
void steps_return(Step **steps, Expr *value);
void steps_append(Step **steps, const Step *more);
/* `body` inside the scope's loops and guards. */
void steps_within(Step **steps, Scope scope, LoopOrder order, Step *body);
/* Gives `value` a name in a new local, and returns the expression that reads it. */
Expr *steps_let(Step **steps, const char *name, Expr *value);

/* A copy with every expression passed through `change`: targets, values and arguments. */
Step *steps_map(const Step *steps, Expr *(*change)(Expr *e, void *context), void *context);
/* A copy with each key replaced by its value. */
Step *steps_replaced(const Step *steps, ExprMap *replacements);

#endif
