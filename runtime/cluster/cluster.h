/* All that a run knows of the other ranks of an MPI job. An ordinary executable has no cluster.
 *
 * Every rank runs the same command and makes the same decisions, so each of these is called by all
 * of them in turn. What depends on the clock goes through `agree`. */
#ifndef BSM_CLUSTER_CLUSTER_H
#define BSM_CLUSTER_CLUSTER_H

#include "run/run.h"

struct bsm_cluster {
  bool leads;             /* this rank prints and saves */
  const bsm_share *share; /* of the rows; NULL if every rank has them all */
  /* Settles the options, and returns whether this rank has a part in the command. */
  bool (*begin)(bsm_call *call, const bsm_command *command);
  void (*admit)(bsm_call *call, bsm_instance *instance); /* once it is loaded */
  /* Gives a flag that is set on all ranks at once, soon after `own` is set on any. */
  const volatile sig_atomic_t *(*watch)(const volatile sig_atomic_t *own);
  double (*agree)(double value); /* the leader's */
  /* Does the task for each chain, on some rank, and leaves every rank with the chains' new states
   * and their draws up to `end`. */
  void (*advance)(bsm_run *run, const bsm_block *block, bsm_int end, bsm_task *task, void *shared);
};

/* bsm_main, as one rank of a cluster. */
int bsm_main_among(const bsm_cluster *cluster, const bsm_model *model, int argc, char **argv);

#endif
