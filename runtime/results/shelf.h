/* Blocks of draws in nameless files, so that the disk bounds a long run and memory does not.
 * Functions that take a context are called within a job (base/context.h). */
#ifndef BSM_SHELF_H
#define BSM_SHELF_H

#include "results/results.h"

/* Room for the values of one block, of at most `length` draws in each chain. Every call gives the
 * same room, once the block that last had it is on the shelf. */
double *bsm_shelf_room(bsm_context *context, bsm_results *results, bsm_int length);
/* Gives back the files. NULL is allowed. */
void bsm_shelf_clear(bsm_shelf *shelf);

/* One chain's draws of one series, in a block that is on the shelf. */
typedef struct {
  const bsm_results *results;
  const bsm_block *block;
  bsm_int series, chain;
} bsm_shelved;

/* Reads `count` neighbouring columns, `stride` apart. */
bool bsm_shelf_read(bsm_shelved draws, bsm_int column, bsm_int count, double *out, bsm_int stride);

#endif
