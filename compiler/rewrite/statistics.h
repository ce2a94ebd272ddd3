/* Sufficient statistics: sums over rows that depend on data alone, and so move to load time. */
#ifndef BSMC_STATISTICS_H
#define BSMC_STATISTICS_H

#include "algebra/expand.h"
#include "rewrite/joint.h"

/* The same density, with as little as possible left inside the loops over rows. */
Joint joint_with_statistics(const Joint *joint);
void factors_add_statistics(Factor **factors, const Factor *factor);

/* A term as data * unknown. */
typedef struct {
  Expr *data, *unknown; /* NULL if the term's mask or scope varies */
} Separated;
Separated term_separated(const Term *term);

/* The rows of a factor, sorted into groups that share their unknowns. */
typedef struct {
  Expr *key;    /* data that say which group a row is in, or NULL */
  Index *group; /* runs over the key's values */
  Index **kept; /* loops that the unknowns use directly, and `group` */
} Grouping;

/* Finds the grouping that all of `unknowns` allow, and rewrites them in terms of it. False if it
 * would leave no rows to sum. Indices outside `rows` are ignored. */
bool group_rows(Grouping *grouping, Scope rows, Expr **unknowns);

/* Replaces a sum of squares over rows by a few squares. False if the term is not such a sum. */
bool factors_add_compressed(Factor **factors, const Joint *joint, const Factor *factor,
                            const Term *term);

#endif
