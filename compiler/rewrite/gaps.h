/* Integrates out the gaps in imputed data. Rows are then told apart by which of their values are
 * missing, and each pattern has sufficient statistics of its own. */
#ifndef BSMC_GAPS_H
#define BSMC_GAPS_H

#include "rewrite/remove.h"

/* The joint is the model's, imputing. False, leaving it in no useful state, unless all gaps go. */
bool joint_close_gaps(Joint *joint, Removal **removals);

#endif
