/* Summarising many columns of draws on the pool, and finding those that mix worst. */
#ifndef BSM_SURVEY_H
#define BSM_SURVEY_H

#include "base/pool.h"
#include "results/results.h"

typedef struct {
  bsm_int series, column;
} bsm_column;

typedef struct {
  bsm_column *items;
  bsm_int count;
} bsm_columns;

static inline const bsm_summary *bsm_column_summary(const bsm_results *results, bsm_column column)
{
  return &results->series[column.series].summaries[column.column];
}

/* Those that exist and have draws. */
bsm_columns bsm_kept_columns(bsm_context *context, const bsm_results *results);

/* Brings the columns' summaries up to date, leaving exact figures alone. There must be draws. */
void bsm_survey(bsm_context *context, bsm_results *results, bsm_pool *pool, bsm_columns columns);

/* The least ESS and the greatest R-hat of the columns that vary; NaN if none does. */
typedef struct {
  double ess, rhat;
} bsm_worst;

bsm_worst bsm_worst_of(const bsm_results *results, bsm_columns columns);

/* How many times as many draws it would take to do as well as `goal`; 0 for NaN figures. */
double bsm_shortfall(bsm_worst worst, bsm_worst goal);

/* Up to `most` of the columns that vary, from the greatest shortfall down. */
bsm_columns bsm_worst_columns(bsm_context *context, const bsm_results *results, bsm_columns columns,
                              bsm_worst goal, bsm_int most);

/* Whether some chain began far below every log density in the later half of the draws. */
bool bsm_began_low(const bsm_results *results);
/* Whether that needs this draw's log density: the first, and a few in each doubling of the run. */
bool bsm_is_witness(const bsm_results *results, bsm_int draw);

bsm_int bsm_count_divergences(const bsm_results *results);

#endif
