/* One distribution, applied to its arguments. Private to the front end. */
#ifndef BSMC_LAW_H
#define BSMC_LAW_H

#include "model/reader.h"

typedef struct {
  const Node *parameter;
  const char *name; /* the parameter's, or that of the form which replaces it */
  const Node *written;
  Value value;
} Argument;

typedef struct {
  const Routine *routine;
  const Node *call, *form;
  const Node *declared; /* its `value` line */
  Argument *arguments;
  const char *left; /* the left side, as written */
  Context context;  /* with its parameters bound */
  Value value;
  Axis support;
} Law;

/* law.c */
const Node *law_declared(const Node *distribution);
Type law_type(const Node *declared);
Form law_form(const Node *declared);
/* Matches and reads the arguments of a call. */
Law law_match(Reader *r, const Node *call);
/* Binds the arguments, each now of its parameter's rank; law_axis then gives what they say of the
 * value's axes, and law_apply binds the value. */
void law_bind(Reader *r, Law *law);
Axis law_axis(Reader *r, const Law *law, int d);
void law_apply(Reader *r, Law *law, Value value, const Node *left);
const Node *law_line(const Law *law, const char *name); /* its right side, or NULL */
/* A line's value at `x`; its body is NULL if there is no such line. */
Value law_result(Reader *r, const Law *law, const char *name, Value x);
Expr *law_scalar(Reader *r, const Law *law, const char *name, Value x);

/* The `require` lines that mention the value, or the others. */
void law_conditions(Reader *r, const Law *law, bool on_value, Condition **conditions);

/* probability.c: the functions log_density(D(...), x) and log_cdf(D(...), x). */
Value law_evaluate(Reader *r, const Node *call);

/* tails.c. Each gives NULL if the distribution has no CDF. */
Expr *tail_below(Reader *r, const Law *law, Expr *x);      /* log P(X <= x) */
Expr *tail_above(Reader *r, const Law *law, Expr *x);      /* log P(X > x) */
Expr *tail_between(Reader *r, const Law *law, Axis range); /* both ends included */

#endif
