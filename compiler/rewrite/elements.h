/* Going over the elements of an unknown, and gathering for each what the factors say of it. */
#ifndef BSMC_ELEMENTS_H
#define BSMC_ELEMENTS_H

#include "rewrite/joint.h"

typedef struct {
  Variable *variable;
  Scope scope;   /* visits each element once */
  Expr *ref;     /* the current element; each of its arguments is one of the scope's indices */
  Index **probe; /* stands for those indices while factors, which may use the same, are summed */
} Elements;

Elements elements_of(const Joint *joint, Variable *variable);
/* Every place in the variable's axes, whether or not an element is there. */
Elements elements_of_box(const Joint *joint, Variable *variable);
/* Whether the current place of a box holds an element. */
Expr *elements_defined(const Joint *joint, const Elements *elements);

/* The reduction of `body` over the part of `scope` where `ref` is the current element. */
Expr *elements_gather(const Elements *elements, Op op, Scope scope, Expr *ref, Expr *body);
/* The log density that some factors give the current element. Each has `refs[k]` as its element. */
Expr *elements_density(const Elements *elements, const Factor *factors, Expr **refs);
/* `e`, which is in terms of the current element, at the element `ref`. */
Expr *elements_at(const Elements *elements, Expr *e, Expr *ref);

/* The distinct elements of the variable that `e` reads. */
Expr **refs_in(Expr *e, const Variable *variable);
/* The condition that two readings of one variable are of the same element. */
Expr *refs_coincide(const Expr *a, const Expr *b);
/* Whether one reading is a fixed step before another, along one axis or more. */
bool ref_precedes(const Expr *earlier, const Expr *later);
/* Whether each row of the factor can be put down to the element `ref` that it reads. */
bool factor_belongs_to(const Joint *joint, const Factor *factor, Expr *ref);

/* Whether `ref` uses an index that a sum inside `e` binds. */
bool ref_is_bound_in(Expr *e, Expr *ref);

/* A new array with the variable's axes, named after it. */
Variable *companion_of(const Variable *variable, const char *suffix, const char *comment);

#endif
