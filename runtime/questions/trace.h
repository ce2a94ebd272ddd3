/* Running the sampler for a command's own use, with the draws kept in memory. */
#ifndef BSM_TRACE_H
#define BSM_TRACE_H

#include "base/pool.h"
#include "results/mixing.h"
#include "samplers/sampler.h"

/* Writes the numbers that are kept of a chain's State. */
typedef void bsm_trace_reader(void *shared, bsm_int chain, State *state, double *row);

/* The caller sets the fields up to `pool`, and leaves the rest zero. */
typedef struct {
  bsm_context *context;
  bsm_sampler *sampler;
  bsm_int chains, width;
  bsm_trace_reader *read;
  void *shared;
  bsm_pool *pool;
  bsm_int length;
  double *rows;      /* shaped (draw, chain, column) */
  double ess, rhat;  /* of the worst column */
  const char *doubt; /* why the sampler distrusts the draws, or NULL */
} bsm_trace;

static inline double *bsm_trace_row(const bsm_trace *trace, bsm_int draw, bsm_int chain)
{
  return trace->rows + (draw * trace->chains + chain) * trace->width;
}

/* Warms up if need be, and draws until every column has this ESS and the chains agree, or until
 * more would cost too much. If there are no draws to be had, it abandons the job. */
void bsm_trace_extend(bsm_trace *trace, double ess);
/* Whether the draws that the caller has since taken from the sampler itself can be used. If not,
 * and there is no doubt, the sampler has changed its method: extend the trace again. */
bool bsm_trace_is_sound(bsm_trace *trace);

/* Of values that lie chain after chain, which it rescales; NaN if they are all the same. `scratch`
 * has bsm_mixing_room(chains, length) doubles. */
bsm_mixing bsm_mixing_of_any(bsm_chains chains, double *values);

#endif
