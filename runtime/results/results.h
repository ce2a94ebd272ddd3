/* What a run yields: for each variable its shape, its draws and their summaries. Functions that
 * take a context are called within a job (base/context.h). */
#ifndef BSM_RESULTS_H
#define BSM_RESULTS_H

#include "base/pool.h"
#include "data/instance.h"
#include "results/summary.h"

/* One variable. Its columns are its elements, or just those listed. */
typedef struct {
  const char *name;
  bsm_int role, type; /* as in bsm_variable */
  bsm_shape shape;    /* only rank, count, axes and defined are used */
  const char *axis_names[BSM_MAX_RANK];
  bsm_int width;
  const bsm_int *elements; /* the element in each column, ascending; or NULL */
  bool kept;               /* it has draws, and not just a running mean and sd */
  bool exact;              /* its means, sds and quantiles come from a closed form */
  bsm_summary *summaries;  /* of each column */
} bsm_series;

static inline bsm_int bsm_series_element(const bsm_series *series, bsm_int column)
{
  return series->elements ? series->elements[column] : column;
}

/* The draws of a column that does not exist are NaN. */
static inline bool bsm_column_exists(const bsm_series *series, bsm_int column)
{
  return bsm_element_exists(&series->shape, bsm_series_element(series, column));
}

/* "mu", "a[2,3]" or "a[AITKIN]". */
const char *bsm_column_name(bsm_context *context, const bsm_series *series, bsm_int column);

/* What the sampler did for one draw; see bsm_draw. */
typedef struct {
  double log_density;
  float acceptance;
  uint16_t evaluations; /* or the most that it holds */
  uint8_t depth, divergent;
} bsm_step;

/* A stretch of draws. Its arrays are shaped (chain, draw) and (chain, draw, column). */
typedef struct {
  bsm_int first, length;
  bsm_step *steps;
  /* Of each series, or NULL if that is not kept. The list is NULL once the block is shelved. */
  double **values;
  bsm_int shelved_before; /* the draws of each chain that precede it on the shelf */
} bsm_block;

typedef struct bsm_shelf bsm_shelf;

/* Start with the chains and the series, and the rest zero. */
typedef struct {
  bsm_int chains;
  bsm_series *series;
  bsm_int series_count;
  bsm_int length; /* draws in each chain; the last block may have room for more */
  bsm_block *blocks;
  bsm_int block_count;
  const char *spill_folder; /* for draws that outgrow memory; NULL for the system's */
  bool frugal; /* few draws are held in memory, since the folder is known to take them */
  bsm_pool *pool;
  struct bsm_storage *storage;
  bsm_shelf *shelf;
  bool coupled; /* the chains are the walkers of one ensemble, and so not independent */
} bsm_results;

bsm_int bsm_find_series(const bsm_results *results, const char *name); /* or -1 */

/* The block that the next draws go in. If one must be added, it reaches as far towards `goal` draws
 * in each chain as a block may. */
const bsm_block *bsm_results_extend(bsm_context *context, bsm_results *results, bsm_int goal);
/* Forgets the draws. */
void bsm_results_clear(bsm_results *results);

/* How many of a block's draws have been made. */
static inline bsm_int bsm_block_filled(const bsm_results *results, const bsm_block *block)
{
  const bsm_int left = results->length - block->first;
  return left < block->length ? left : block->length;
}

/* Writes the first `count` columns of some rows as rows, `stride` apart. */
void bsm_transpose(const double *rows, bsm_int row_count, bsm_int width, bsm_int count, double *out,
                   bsm_int stride);

/* Copies out the draws of `count` neighbouring columns, `stride` apart, each chain after chain. */
void bsm_results_gather(const bsm_results *results, bsm_int series, bsm_int column, bsm_int count,
                        double *out, bsm_int stride);

#endif
