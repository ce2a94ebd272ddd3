/* A checked model: variables, and statements over plates whose arrays and functions have been
 * expanded into scalar expressions. Nothing here is simplified. */
#ifndef BSMC_MODEL_H
#define BSMC_MODEL_H

#include "algebra/scope.h"

typedef enum {
  INPUT_VALUE,
  INPUT_SIZE,      /* first met as a dimension, or the nameless length of an axis */
  INPUT_LABEL_SET, /* its value is the number of labels */
  INPUT_LABEL,     /* a label that the model quotes; its value is its place in the set */
} InputKind;

typedef struct Statement Statement;

typedef struct Declaration {
  Statement **statements; /* those that define its elements, or observe them */
  bool reported;
  bool observed; /* data, or named from data alone, that stand left of a `~` */
  bool covered;  /* its statements provably define each element of its axes once */
  bool given;    /* some of its readings are marked OP_GIVEN */
  /* A named value is seen through, so that no expression reads it, unless it is stored: a
   * recurrence, a long table of constants, a large one, or one whose left side cannot be solved.
   * It is in Data if it depends on data alone, and in State otherwise. */
  bool stored;

  /* Inputs. Each axis runs from 1 to a number or to a TYPE_SIZE input. A whole scalar that is not
   * observed has TYPE_SIZE. Declared bounds are in the variable's lower and upper. */
  InputKind kind;
  Variable *label_set;      /* of `label of SET`, and of INPUT_LABEL */
  const char *label;        /* of INPUT_LABEL */
  const char *default_json; /* a default, or a fixed set's members; or NULL */
} Declaration;

/* Something that must hold throughout `scope`. For a branch's, that is its statement's scope, the
 * branch's guard, and any further levels. A shape's scope is whole in itself, like a use's. */
typedef struct {
  Scope scope;
  Expr *holds;
  Span span;
  const char *message; /* what is wrong if it fails; each {} stands for one of `shown` */
  Expr **shown;
} Condition;

/* One reading of an element, as written: before a named value was seen through. */
typedef struct {
  Scope scope;        /* whole in itself: the plates, `if`, `and`, `or` and generators around it */
  Variable *variable; /* NULL for an array with no name, such as a literal or a slice */
  Axis *axes;         /* here the bounds may use the scope's indices */
  Expr **indices;
  Span span;
  bool may_be_missing; /* in missing(), or the left side of a `~` */
} Use;

typedef enum { FORM_SCALAR, FORM_VECTOR, FORM_SIMPLEX, FORM_COVARIANCE, FORM_CORRELATION } Form;

typedef enum { OF_VALUE, OF_LOG, OF_LOGIT } Scaling;

/* One distribution applied to a statement's left side. A choice of distribution gives a branch for
 * each alternative, and censoring one more for the censored rows. */
typedef struct {
  Expr *guard; /* exactly one branch's holds; it may depend on unknowns */
  const char *distribution;
  bool discrete;
  Expr *log_density; /* normalised, truncation included; valid where the conditions hold */
  /* Parameters in their domains, and the value in its support and truncation range. The density is
   * zero where one fails. One that depends on data alone is an error on loading. */
  Condition *conditions;
  Expr *lower, *upper; /* the support cut by the truncation, ends included; may be infinite */
  bool truncated;
  bool censored;
  /* If it is, a missing value that must be imputed has this log density, this support before it is
   * censored, and this many of the first conditions. */
  Expr *gap_density, *gap_lower, *gap_upper;
  int gap_conditions;
  bool normalised; /* false for Flat, and for a Density taken as written */
  /* A Density to be normalised numerically: exp(log_density) integrates to a constant of the data.
   */
  bool needs_constant;

  /* Before truncation, as functions of the left side; NULL where there is none. */
  Expr *log_cdf, *log_ccdf; /* P(X <= x) and P(X > x) */
  /* A scalar: an expression with OP_DRAW nodes. An array: one OP_DRAW whose arguments are scalars
   * and whole arrays, for `symbol(rng, double *out, double rows, args...)`. Or NULL. */
  Expr *draw;

  /* For a location-scale family, (x - location) / scale has a fixed distribution; otherwise NULL.
   * For a vector, they are a whole vector and a whole lower triangular matrix. */
  Expr *location, *scale;
  Scaling scaling; /* of what they are the location and scale */
} Branch;

typedef enum {
  STATEMENT_SAMPLE,
  STATEMENT_DEFINE,
  STATEMENT_REQUIRE,
  STATEMENT_FACTOR
} StatementKind;

struct Statement {
  StatementKind kind;
  Span span;
  const char *text; /* as written, on one line, without its plates */
  Scope scope; /* depends on data alone. Elementwise array statements get loops of their own. */

  Expr *target;  /* SAMPLE, DEFINE: the OP_REF of one element */
  Index **event; /* SAMPLE of a vector or matrix: its indices, from 1, free only in `target` */
  Form form;
  Branch *branches;
  Expr *censoring[2]; /* its lower and upper end, infinite in other rows; NULL if there is none */

  Expr *value; /* DEFINE, REQUIRE, FACTOR */

  Use *uses;
  Condition *shapes; /* lengths that must agree; they depend on data alone */
  /* It defines an unknown with a normalised density and a draw, which reaches no data, `require` or
   * `factor`; or a named value that depends on such an unknown. All of a variable's statements
   * agree. */
  bool prediction;
};

/* Statements that run together, in order, inside the first `shared` levels of their scopes, which
 * are the same. Any group but a recurrence is one statement. */
typedef struct {
  Statement **statements;
  int shared;
  bool recurrence;    /* an element depends on others that the group defines */
  Index **descending; /* the loops that must run from hi to lo */
} Group;

typedef enum { METHOD_GIBBS, METHOD_METROPOLIS, METHOD_SLICE, METHOD_NUTS } Method;

typedef struct {
  Span span;
  Variable **variables;
  Method method;
} Override;

typedef struct {
  const Source *source;
  const Source **included;
  Include *includes;      /* one for each `include`, in the order of reading */
  Variable **variables;   /* in order of first appearance */
  Statement **statements; /* in source order */
  Group *schedule;        /* every statement, each after those it depends on */
  Condition *shapes;      /* of declarations: dimensions given by expressions */
  Override *overrides;
  struct Names *names; /* the front end's own, for reading expressions later */
} Model;

#endif
