/* Rows that have the same data, and no unknowns of their own, have the same density. */
#ifndef BSMC_MERGE_H
#define BSMC_MERGE_H

#include "rewrite/joint.h"

/* The same density. Where loading finds that a factor's rows repeat, it counts each kind once. */
Joint joint_with_merged_rows(const Joint *joint);

#endif
