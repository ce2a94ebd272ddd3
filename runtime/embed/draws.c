/* Sampling for a fit, and reading what it drew. */
#include "embed/fit.h"

#include <inttypes.h>

static void sample_job(bsm_context *context, void *argument)
{
  bsm_fit *fit = argument;
  bsm_start_pool(&fit->sampling);
  const bsm_run *run = fit->run = bsm_sample_quietly(&fit->sampling, &fit->stop);
  fit->column_names = BSM_NEW(context, const char *, run->columns.count);
  for (bsm_int k = 0; k < run->columns.count; k++) {
    const bsm_column column = run->columns.items[k];
    fit->column_names[k] =
        bsm_column_name(context, &run->results.series[column.series], column.column);
  }
  if (run->instance->warning)
    bsm_error_add(&fit->message, "%s", run->instance->warning);
  for (size_t k = 0; k < run->record.warnings.count; k++)
    bsm_error_add(&fit->message, "%s", run->record.warnings.items[k]);
}

int bsm_fit_sample(bsm_fit *fit)
{
  bsm_close_call(&fit->sampling);
  bsm_open_call(fit, &fit->sampling, sample_job, fit);
  fit->stop = 0;
  return fit->sampling.status;
}

void bsm_fit_stop(bsm_fit *fit)
{
  fit->stop = SIGINT;
}

int64_t bsm_fit_columns(const bsm_fit *fit)
{
  return fit->sampling.context ? fit->run->columns.count : 0;
}

int64_t bsm_fit_chains(const bsm_fit *fit)
{
  return fit->sampling.context ? fit->run->results.chains : 0;
}

int64_t bsm_fit_length(const bsm_fit *fit)
{
  return fit->sampling.context ? fit->run->results.length : 0;
}

const char *bsm_fit_column_name(const bsm_fit *fit, int64_t column)
{
  return column >= 0 && column < bsm_fit_columns(fit) ? fit->column_names[column] : NULL;
}

int64_t bsm_fit_find_column(const bsm_fit *fit, const char *name)
{
  for (int64_t column = 0; column < bsm_fit_columns(fit); column++)
    if (strcmp(fit->column_names[column], name) == 0)
      return column;
  return -1;
}

static int check_column(bsm_fit *fit, int64_t column)
{
  if (bsm_fit_column_name(fit, column))
    return bsm_accept_call(fit);
  return bsm_refuse_call(fit, "there is no column %" PRId64 " among the %" PRId64 " with draws",
                         column, bsm_fit_columns(fit));
}

int bsm_fit_draws(bsm_fit *fit, int64_t column, double *draws)
{
  if (check_column(fit, column) != BSM_FIT_OK)
    return BSM_FIT_MISUSE;
  const bsm_column place = fit->run->columns.items[column];
  bsm_results_gather(&fit->run->results, place.series, place.column, 1, draws, 0);
  return BSM_FIT_OK;
}

int bsm_fit_summary(bsm_fit *fit, int64_t column, bsm_fit_figures *figures)
{
  if (check_column(fit, column) != BSM_FIT_OK)
    return BSM_FIT_MISUSE;
  const bsm_summary *s = bsm_column_summary(&fit->run->results, fit->run->columns.items[column]);
  *figures = (bsm_fit_figures){s->mean, s->sd,       s->lower,    s->median, s->upper,
                               s->mcse, s->ess_bulk, s->ess_tail, s->rhat};
  return BSM_FIT_OK;
}
