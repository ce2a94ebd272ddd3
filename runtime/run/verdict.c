/* Whether a run's results can be trusted, and if not, which values are in doubt and why. */
#include "run/run.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { NAMED = 4 };

/* For a run that was not held to a goal: below the first it is doubtful, and below the second it
 * only earns a warning. */
static const bsm_worst tolerable = {100, 1.05};
static const bsm_worst good = {400, BSM_RHAT_GOAL};

typedef enum { REMARK, DOUBT } Weight;

__attribute__((format(printf, 3, 4))) static void warn(bsm_run *run, Weight weight,
                                                       const char *pattern, ...)
{
  char text[BSM_ERROR_SIZE];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  bsm_words *warnings = &run->record.warnings;
  const char **items = (const char **)warnings->items;
  *BSM_APPEND(run->context, items, warnings->count) = bsm_format(run->context, "%s", text);
  warnings->items = items;
  run->record.trusted &= weight == REMARK;
}

static const char *name_of(const bsm_run *run, bsm_column column)
{
  return bsm_column_name(run->context, &run->results.series[column.series], column.column);
}

static const bsm_variable *variable_of(const bsm_run *run, bsm_int series)
{
  const bsm_model *model = run->call->model;
  return &model->variables[bsm_find_variable(model, run->results.series[series].name)];
}

const char *bsm_name_worst(const bsm_run *run, const bsm_check *check)
{
  const char *names = NULL;
  for (bsm_int i = 0; i < check->worst_columns.count && i < NAMED; i++) {
    const char *name = name_of(run, check->worst_columns.items[i]);
    names = names ? bsm_format(run->context, "%s, %s", names, name) : name;
  }
  return names;
}

/* "tau (R-hat 1.210, ESS 14), mu (...)": the worst of those that fall short of the standard. */
static const char *list_short(const bsm_run *run, bsm_worst standard)
{
  const bsm_columns worst =
      bsm_worst_columns(run->context, &run->results, run->columns, standard, NAMED + 1);
  const char *list = "";
  for (bsm_int i = 0; i < worst.count; i++) {
    const bsm_summary *s = bsm_column_summary(&run->results, worst.items[i]);
    if (i > 0 && bsm_shortfall((bsm_worst){s->ess_least, s->rhat}, standard) <= 1)
      break;
    list = i == NAMED
               ? bsm_format(run->context, "%s and others", list)
               : bsm_format(run->context, "%s%s%s (R-hat %.4g, ESS %.0f)", list, i ? ", " : "",
                            name_of(run, worst.items[i]), s->rhat, s->ess_least);
  }
  return list;
}

static const char *likely_cause(const bsm_run *run, const bsm_check *check)
{
  for (bsm_int i = 0; i < check->worst_columns.count && i < NAMED; i++) {
    const bsm_variable *variable = variable_of(run, check->worst_columns.items[i].series);
    if (variable->role == BSM_UNKNOWN && !variable->proper)
      return bsm_format(
          run->context,
          "the prior of %s is improper, and the posterior may be too; try a proper one",
          variable->name);
  }
  return check->worst.rhat > tolerable.rhat
             ? "the chains are in different places; the posterior may have several modes, or the "
               "data may not tell these unknowns apart"
             : "the chains move too slowly; try firmer priors, another --method or a larger --thin";
}

static void judge_mixing(bsm_run *run, const bsm_check *check)
{
  const bsm_int length = run->results.length;
  const bsm_worst goal = {run->schedule.ess, BSM_RHAT_GOAL};
  if (goal.ess > 0 && check->met)
    return;
  if (check->hopeless) {
    warn(run, DOUBT, "after %" PRId64 " draws in each chain, the goal is out of reach for %s",
         length, list_short(run, goal));
    warn(run, DOUBT, "%s", likely_cause(run, check));
  } else if (run->independent) {
    return;
  } else if (length < 4) {
    warn(run, DOUBT, "there are too few draws to tell whether the chains have converged");
  } else if (bsm_shortfall(check->worst, tolerable) > 1) {
    warn(run, DOUBT, "the chains have not converged for %s", list_short(run, tolerable));
  } else if (bsm_shortfall(check->worst, good) > 1) {
    warn(run, REMARK, "more draws are advisable for %s", list_short(run, good));
  }
}

/* Underflow, and the fixed entries of a correlation matrix or a simplex, give constant 0s and 1s.
 */
static bool is_frozen(const bsm_run *run, const bsm_series *series)
{
  if (series->role != BSM_UNKNOWN || series->type != BSM_REAL || !series->kept ||
      series->shape.held > 0 || run->independent || run->results.length < 4)
    return false;
  bool frozen = false;
  for (bsm_int column = 0; column < series->width; column++) {
    const bsm_summary *summary = &series->summaries[column];
    if (bsm_column_exists(series, column) && summary->sd != 0)
      return false;
    frozen |= isnormal(summary->mean) && summary->mean != 1;
  }
  return frozen;
}

static void judge_values(bsm_run *run, bsm_int index)
{
  const bsm_series *series = &run->results.series[index];
  const Weight weight =
      series->role == BSM_UNKNOWN || series->role == BSM_PREDICTION ? DOUBT : REMARK;
  if (is_frozen(run, series))
    warn(run, DOUBT, "%s never moved", series->name);
  for (bsm_int column = 0; column < series->width; column++) {
    const bsm_summary *summary = &series->summaries[column];
    if (!bsm_column_exists(series, column) || isfinite(summary->mean) ||
        (series->exact && !isnan(summary->median)))
      continue;
    const char *name =
        bsm_format(run->context, "%s (line %" PRId64 ")", name_of(run, (bsm_column){index, column}),
                   variable_of(run, index)->line);
    if (series->exact)
      warn(run, DOUBT, "the posterior of %s is improper", name);
    else if (isnan(summary->median))
      warn(run, weight, "%s is not a finite number in some draws, so it has no summary%s", name,
           series->role == BSM_PREDICTION
               ? "; a parameter of its distribution may leave its domain, which the other "
                 "summaries do not allow for: keep it inside with a prior or a `require`"
               : "");
    else
      warn(run, REMARK, "%s is infinite in some draws, so it has no mean", name);
    return;
  }
}

static void judge_sampler(bsm_run *run, bsm_verdict verdict, const char *message)
{
  const Weight weight = verdict == BSM_GO_ON ? REMARK : DOUBT;
  if (!*message && weight == DOUBT)
    message = "the sampler did not suit this posterior";
  if (!*message && run->record.divergences > 0)
    warn(run, REMARK, "%" PRId64 " of the transitions diverged", run->record.divergences);
  while (*message) {
    const int length = (int)strcspn(message, "\n");
    warn(run, weight, "%.*s", length, message);
    message += length + (message[length] != '\0');
  }
}

void bsm_judge(bsm_run *run, const bsm_check *check, bsm_verdict verdict, const char *message)
{
  run->record.warnings = (bsm_words){0};
  run->record.trusted = true;
  const bsm_ending ending = run->record.ending;
  if (ending != BSM_FINISHED)
    warn(run, ending == BSM_OUT_OF_TIME ? REMARK : DOUBT,
         "the run %s after %" PRId64 " draws in each chain%s",
         ending == BSM_OUT_OF_TIME   ? "was out of time"
         : ending == BSM_INTERRUPTED ? "was interrupted"
                                     : "was saved unfinished",
         run->results.length, run->output ? "; --resume goes on with it" : "");
  judge_sampler(run, verdict, message);
  judge_mixing(run, check);
  /* A check would have discarded these draws, but the run ended between checks. */
  if (!run->independent && bsm_began_low(&run->results))
    warn(run, DOUBT, "warm-up ended too soon, and the first draws lie far from the rest");
  for (bsm_int s = 0; s < run->results.series_count; s++)
    judge_values(run, s);
}
