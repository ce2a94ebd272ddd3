/* The parts of a cluster. */
#ifndef BSM_CLUSTER_PARTS_H
#define BSM_CLUSTER_PARTS_H

#include "bsm_cluster.h"
#include "cluster/cluster.h"
#include "cluster/job.h"

/* ---- chains.c: two forms of bsm_cluster.advance ---- */

/* Each rank moves some of the chains. */
void bsm_advance_apart(bsm_run *run, const bsm_block *block, bsm_int end, bsm_task *task,
                       void *shared);
/* Each rank moves them all, since every density needs every rank. */
void bsm_advance_in_step(bsm_run *run, const bsm_block *block, bsm_int end, bsm_task *task,
                         void *shared);

/* ---- densities.c ---- */

/* The plan, with each density averaged over the ranks. A process may have only one. */
const bsm_plan *bsm_averaged_plan(const bsm_plan *partial);
/* Makes it ready for the data. */
void bsm_averaged_plan_load(bsm_context *context, const bsm_instance *instance);

#endif
