/* The ranks of this job, and the few ways in which they talk. Only job.c calls MPI. */
#ifndef BSM_JOB_H
#define BSM_JOB_H

#include "bsm_model.h"

#include <signal.h>
#include <stdbool.h>

/* Between these two, only rank 0 is heard. The second takes this rank's status and gives the one to
 * exit with; if other ranks are left waiting for one that failed, it ends the whole job. */
void bsm_job_start(int *argc, char ***argv);
int bsm_job_end(int status);

bsm_int bsm_job_rank(void);
bsm_int bsm_job_size(void);

/* Every rank must call these in the same order. */
void bsm_job_broadcast(void *bytes, size_t size, bsm_int from);
void bsm_job_add(double *values, bsm_int count);
bool bsm_job_match(uint64_t value);

/* As in bsm_cluster. */
const volatile sig_atomic_t *bsm_job_watch(const volatile sig_atomic_t *own);
double bsm_job_agree(double value);
/* Replaces the values by their means, and heeds signals. It needs room for one more value. */
void bsm_job_average(double *values, bsm_int count);

#endif
