/* What code built with --mpi sees of the runtime, beyond bsm.h. */
#ifndef BSM_CLUSTER_H
#define BSM_CLUSTER_H

#include "bsm_model.h"

/* A model compiled a second time, for ranks that each hold a share of its rows. */
typedef struct {
  const bsm_model *model; /* or NULL */
  const char *refusal;    /* why there is none */
  const char *rows;       /* the input that counts them */
  /* Its densities still visit the rows, and count a rank's own once for each rank, so the true
   * density is their mean. Otherwise they read only statistics of all the rows. */
  bsm_int partial;
  bsm_int always; /* --shard need not be given */
} bsm_split;

int bsm_cluster_main(const bsm_model *whole, const bsm_split *split, int argc, char **argv);

/* For loading a split model. Every rank must make the same calls. */
double bsm_count_shares(void);
void bsm_add_shares(double *values, double count);
/* Replaces what bsm_squares_finish wrote for one rank's rows by the same for all the rows. */
void bsm_merge_shares(bsm_context *context, double groups, double leading, double columns,
                      double *own, double *pooled);

#endif
