/* Rows that have the same data, and no unknowns of their own, have the same density. */
#ifndef BSMC_MERGE_H
#define BSMC_MERGE_H

#include "rewrite/joint.h"

/* The same density. Where loading finds that a factor's rows repeat, it counts each kind once. */
Joint joint_with_merged_rows(const Joint *joint);

/* For work on each row that the factor's value describes: how many rows the current one stands for,
 * which is 0 if an earlier one is alike. */
Expr *rows_represented(const Joint *joint, const Factor *factor);

#endif
