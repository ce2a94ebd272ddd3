/* Writes an expression as a guarded sum of coefficient * part, where only the parts involve some
 * subject. It never multiplies out a square, or a product of two sums that involve the subject. */
#ifndef BSMC_EXPAND_H
#define BSMC_EXPAND_H

#include "algebra/scope.h"

/* Either some variables, or whatever both varies and uses one of some indices. */
typedef struct {
  Variable **variables;
  Index **rows;
} Subject;

Subject subject_of(Variable *variable);
bool subject_involves(Subject subject, Expr *e);

/* The sum over `scope` of times(mask, coefficient * part). */
typedef struct {
  Scope scope;
  Expr *mask;
  Expr *coefficient;
  Expr *part; /* 1 for what does not involve the subject */
} Term;

Expr *term_coefficient(const Term *term); /* with its mask */

/* The terms of `e`, which is in the normal form, summed over `scope`: each term's scope begins
 * with it. NULL if there would be too many. */
Term *expand(Expr *e, Subject subject, Scope scope);

/* offset + the sum of `slopes`, whose parts are elements of the subject's variables. */
typedef struct {
  Term *slopes; /* their scopes do not include the outer one */
  Expr *offset; /* NULL if the expression is not affine */
} Affine;

Affine affine_of(Expr *e, Subject subject, Scope scope);

/* The slope of a form in just one element, or NULL. */
const Term *affine_only_slope(const Affine *affine);

/* Splits a part into the two affine factors that it is the product of, if it is. A square has one
 * factor twice. */
bool quadratic_of(Expr *part, Subject subject, Scope scope, Affine factors[2]);

#endif
