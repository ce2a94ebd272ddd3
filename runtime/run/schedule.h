/* When a run checks its draws against its goal, and when it gives up. Only the draws decide, so
 * that a seed fixes where the run stops. Call these within a job (base/context.h). */
#ifndef BSM_SCHEDULE_H
#define BSM_SCHEDULE_H

#include "results/survey.h"

#define BSM_RHAT_GOAL 1.01

enum { BSM_SUSPECTS = 12 };

/* Plain data with no padding, which a saved run holds as it is. */
typedef struct {
  double ess;      /* the goal; or 0 for a fixed length, which is checked once */
  bsm_int next;    /* the length of each chain at the next check */
  bsm_int likely;  /* and at the end, as far as can be told */
  bsm_int surveys; /* how many checks have looked at every column */
  bsm_int suspect_count;
  bsm_column suspects[BSM_SUSPECTS]; /* the columns to look at first */
} bsm_schedule;

/* `ess_per_draw` and `cost` are the sampler's forecasts. */
bsm_schedule bsm_schedule_for_ess(const bsm_results *results, bsm_columns columns, double ess,
                                  double ess_per_draw, double cost);
bsm_schedule bsm_schedule_for_length(bsm_int length);

typedef struct {
  bsm_worst worst;
  bsm_columns worst_columns;
  bool complete; /* every column's summary is up to date */
  bool met;      /* the run may stop */
  bool hopeless; /* it should, though the goal is not met */
} bsm_check;

/* Looks at every column. It leaves the schedule alone. */
bsm_check bsm_check_all(bsm_context *context, const bsm_schedule *schedule, bsm_results *results,
                        bsm_columns columns, bsm_pool *pool);
/* The check that is due, which ends early if the suspects fall short. It sets the next one. */
bsm_check bsm_check_due(bsm_context *context, bsm_schedule *schedule, bsm_results *results,
                        bsm_columns columns, bsm_pool *pool);

#endif
