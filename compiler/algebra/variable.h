/* Anything that an expression can read: the model's variables and the compiler's own arrays. */
#ifndef BSMC_VARIABLE_H
#define BSMC_VARIABLE_H

#include "base/session.h"
#include "syntax/source.h"

typedef struct Expr Expr;
typedef struct Variable Variable;

typedef enum {
  STORE_DATA,  /* a field of Data: fixed once loaded, and shared by all chains */
  STORE_STATE, /* a field of State: one chain's own */
  STORE_LOCAL, /* a scalar of one procedure, in scope from its first assignment to that block's end
                */
  STORE_PARAMETER, /* an argument of the procedure */
} Storage;

/* Values are doubles whatever their type, but for SIZE, a 64-bit integer, and HANDLE, a pointer. */
typedef enum { TYPE_REAL, TYPE_INT, TYPE_BOOL, TYPE_SIZE, TYPE_HANDLE } Type;

typedef enum {
  ROLE_INTERNAL, /* made by the compiler */
  ROLE_INPUT,    /* read from the data: declared data, a size, or a label's place in its set */
  ROLE_UNKNOWN,
  ROLE_NAMED, /* defined by `=` */
} Role;

typedef struct {
  Expr *lo, *hi;    /* inclusive; they depend on data alone, and on no index */
  Variable *labels; /* the size of the label set that names these places, or NULL */
} Axis;

struct Variable {
  int id; /* in order of making */
  const char *name;
  Span span;
  Role role;
  Storage storage;
  Type type;
  const char *c_type; /* of a handle: what it points to, such as "bsm_rng" */
  Axis *axes;         /* row-major; none for a scalar */
  /* Or, with two axes: the second is cut into vectors, and the first is run through for each. Lanes
   * must go along the second from its start. */
  bool tiled;

  /* Bounds on every element wherever the joint density is positive, or NULL. They depend on data
   * alone. A continuous unknown lies strictly between them. */
  Expr *lower, *upper;
  bool may_have_gaps; /* an element may be missing, where the model does not read it */

  struct Declaration *declaration; /* what else the model says of it; NULL if internal */
  const char *comment;             /* for its field in generated code */
};

/* A new internal variable. Printers make its name unique. */
Variable *variable_new(const char *name, Storage storage, Type type, Axis *axes);
int variable_rank(const Variable *variable);
/* Lets interval analysis take an internal variable to be finite, and never NaN. */
void variable_assume_finite(Variable *variable);

#endif
