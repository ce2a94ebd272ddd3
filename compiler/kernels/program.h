/* All that is generated for a model: procedures, and the descriptor that bsm.h declares. */
#ifndef BSMC_PROGRAM_H
#define BSMC_PROGRAM_H

#include "kernels/step.h"

/* Sections of the generated file, which opens with the tables, what is prominent and the updates.
 */
typedef enum { SECTION_LOADING, SECTION_PLAIN, SECTION_DENSITIES, SECTION_UPDATES } Section;

/* A variable that a procedure is differentiated by, or evaluated at many points of. */
typedef struct {
  Variable *variable;
  Variable *companion; /* same axes: it receives the gradient, or holds the points */
} Argument;

/* An stb_ds map from the terms of a sum to the statements that they come from, in words. */
typedef struct {
  Expr *key;
  const char *value;
} TermSources;

/* Every procedure takes Data and State before its own parameters, but those of SECTION_LOADING,
 * which take only Data, and may write it. */
typedef struct Procedure {
  const char *name;
  const char *comment; /* may have several lines */
  Section section;
  Variable **parameters; /* a handle is a pointer, an array `double *`, a scalar `double` */
  bool returns_value;    /* a double */
  Step *steps;
  TermSources *sources; /* of the value that a gradient's last step returns, for comments */
  bool prominent;       /* a reader wants it early in the file */

  bool cold;                /* seldom runs, so compile time matters more than its speed */
  bool needs_complete_data; /* never runs if data that the model reads are missing */

  /* The steps set each element at most once, and end by returning a value: also store its gradient
   * by these. passes/ does it, and clears this. */
  Argument *gradient;
  /* Evaluate at BSM_LANES points at once. Element e of lane l of an argument is read from
   * companion[e * BSM_LANES + l]; what the steps set is private; and the results go to the one
   * parameter. If that cannot be done, the procedure is dropped, and is NULL in the descriptor. */
  Argument *batch;
  /* An empty procedure, which passes/ makes return a rough count of this one's operations. */
  struct Procedure *counter;
} Procedure;

/* A constant initialiser, which every printer turns into the same bytes. Each field of a
 * descriptor is 8 bytes wide; a record gives its leading fields, in order, and the rest are 0. */
typedef enum {
  CONSTANT_INTEGER, /* printed as `text`, an enumerator or macro, if that is given */
  CONSTANT_REAL,
  CONSTANT_TEXT,      /* or NULL */
  CONSTANT_FIELD,     /* a bsm_field: where `variable` is; none if that is NULL */
  CONSTANT_PROCEDURE, /* or NULL */
  CONSTANT_RECORD,    /* a pointer to one `c_type`, whose fields are `items` */
  CONSTANT_LIST,      /* a pointer to `items`, each a `c_type`; records are laid out in place */
  CONSTANT_DATA_SIZE,
  CONSTANT_STATE_SIZE,
  CONSTANT_LANES,
} ConstantKind;

typedef struct Constant {
  ConstantKind kind;
  const char *field; /* its name in the enclosing record */
  int64_t integer;
  double real;
  const char *text;
  Variable *variable;
  Procedure *procedure;
  const char *c_type;
  size_t size; /* of a record */
  struct Constant *items;
} Constant;

/* Data and State hold the variables that procedures or the descriptor mention. Lowering allocates
 * them: an array in Data just before the first step of a loading procedure that mentions it, unless
 * it is an input; those in State in `allocate`. */
typedef struct {
  const char *heading; /* the opening comment */
  Procedure **procedures;
  /* Each takes a bsm_context. The passes add tables that depend on data alone to the two that
   * precompute; lowering writes `allocate`. All three are among `procedures`. */
  Procedure *precompute, *precompute_complete, *allocate;
  Variable *rng, *context; /* the handles, as parameters; OP_DRAW uses `rng` */
  Constant descriptor;     /* a bsm_model */
} Program;

#endif
