/* The full conditional of a continuous unknown, found by collecting its statistics. */
#ifndef BSMC_CONDITIONAL_H
#define BSMC_CONDITIONAL_H

#include "rewrite/elements.h"

typedef enum {
  FAMILY_NONE,
  FAMILY_NORMAL,          /* mean, precision */
  FAMILY_GAMMA,           /* shape, rate */
  FAMILY_INVERSE_GAMMA,   /* shape, scale */
  FAMILY_GIG,             /* order, rate, scale */
  FAMILY_BETA,            /* a, b */
  FAMILY_DIRICHLET,       /* the current element's alpha */
  FAMILY_WISHART,         /* df, the current element of the rate */
  FAMILY_INVERSE_WISHART, /* df, the current element of the scale */
} Family;

/* In terms of the current element. No parameter or bound mentions the unknown. */
typedef struct {
  Elements elements;
  Family family;
  double power; /* it is x^power that has the family; always positive */
  Expr **parameters;
  Expr *pull; /* of a normal: mean * precision, which exists even where the precision is 0 */
  Expr *lower, *upper; /* of x; NULL at the family's own end */
  Factor *constraints; /* those that are no interval: a draw that breaks one is refused */
  const char *reason;  /* why there is no family */
} Conditional;

Conditional conditional_of(const Joint *joint, Variable *variable);
/* The same from these factors, none a constraint, if it is a Normal on the whole line. */
Conditional conditional_if_normal(Elements elements, const Factor *factors);

#endif
