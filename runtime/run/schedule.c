/* A full check can cost as much as the draws, so the first is placed where it should just pass. */
#include "run/schedule.h"

#include <math.h>
#include <string.h>

/* Stopping a little past the goal costs less than falling short and checking again. */
static const double aim = 1.18;
static const double least_growth = 1.08, most_growth = 4;

/* Lengths of a chain, and the operations that one column's check takes for each draw. */
enum { SHORTEST = 50, EARLY_CHECK = 1000, LATEST_FIRST_CHECK = 8192, CHECK_COST = 100 };

/* A run is hopeless once it has this many draws in all, or this many numbers, unless it has gained
 * an effective draw for every so many. */
enum { PATIENCE = 200000, LEAST_PATIENCE = 8000, PATIENCE_IN_NUMBERS = 1 << 25 };
enum { MOST_DRAWS_FOR_ONE = 2000, LEAST_HOPEFUL_ESS = 30 };

/* An ESS is an estimate, with a relative error near 1 / sqrt(ESS). This is the factor by which the
 * least of so many columns' estimates typically falls short of the truth. */
static double bad_luck(bsm_int columns, double ess)
{
  const double deviations = sqrt(2 * log(3 * fmax(1, (double)columns))) - 0.8;
  return 1 + 5 * deviations / sqrt(fmax(ess, 400));
}

/* Even, so that the chains split in halves. */
static bsm_int as_length(const bsm_results *results, double length)
{
  const bsm_int longest = BSM_MOST_DRAWS / results->chains;
  return (bsm_int)fmin(fmax(length, SHORTEST) + 1, (double)longest) / 2 * 2;
}

/* The first column of each series, where a model's slowest unknowns tend to be, and an even spread
 * of the rest. */
static void guess_suspects(bsm_schedule *schedule, bsm_columns columns)
{
  bsm_int count = 0;
  for (bsm_int i = 0; i < columns.count && count < BSM_SUSPECTS * 2 / 3; i++)
    if (i == 0 || columns.items[i].series != columns.items[i - 1].series)
      schedule->suspects[count++] = columns.items[i];
  const bsm_int places = BSM_SUSPECTS - count;
  for (bsm_int k = 1; k <= places && columns.count > BSM_SUSPECTS; k++) {
    const bsm_column *column = &columns.items[k * (columns.count - 1) / places];
    if (column->series == column[-1].series)
      schedule->suspects[count++] = *column;
  }
  schedule->suspect_count = count;
}

bsm_schedule bsm_schedule_for_ess(const bsm_results *results, bsm_columns columns, double ess,
                                  double ess_per_draw, double cost)
{
  const double draws = aim * ess * bad_luck(columns.count, ess) / fmin(fmax(ess_per_draw, 0.01), 1);
  const double length = draws / (double)results->chains;
  /* Where draws cost far more than a look at them, look early: to mend the forecast, or to give up
   * a poor method. */
  const bool costly = cost > 20 * CHECK_COST * fmin((double)columns.count, BSM_SUSPECTS);
  const double first = costly ? fmin(0.6 * length, EARLY_CHECK) : fmin(length, LATEST_FIRST_CHECK);
  bsm_schedule schedule = {ess, as_length(results, first), .likely = as_length(results, length)};
  guess_suspects(&schedule, columns);
  return schedule;
}

bsm_schedule bsm_schedule_for_length(bsm_int length)
{
  return (bsm_schedule){.next = length, .likely = length};
}

static bsm_worst goal_of(const bsm_schedule *schedule)
{
  return (bsm_worst){schedule->ess > 0 ? schedule->ess : 400, BSM_RHAT_GOAL};
}

static bsm_check look_at(bsm_context *context, const bsm_schedule *schedule, bsm_results *results,
                         bsm_columns columns, bsm_pool *pool)
{
  bsm_survey(context, results, pool, columns);
  return (bsm_check){bsm_worst_of(results, columns),
                     .worst_columns = bsm_worst_columns(context, results, columns,
                                                        goal_of(schedule), BSM_SUSPECTS)};
}

bsm_check bsm_check_all(bsm_context *context, const bsm_schedule *schedule, bsm_results *results,
                        bsm_columns columns, bsm_pool *pool)
{
  bsm_check check = look_at(context, schedule, results, columns, pool);
  const bool reached = results->length >= 4 && !(check.worst.ess < schedule->ess) &&
                       !(check.worst.rhat > BSM_RHAT_GOAL);
  check.complete = true;
  check.met = schedule->ess > 0 ? reached : results->length == schedule->next;
  return check;
}

static bool is_hopeless(const bsm_results *results, bsm_int columns, bsm_worst worst)
{
  const double draws = (double)(results->chains * results->length);
  const double patience = fmin(PATIENCE, PATIENCE_IN_NUMBERS / (double)columns);
  /* In a chain that mixes, R-hat is seldom above 1 + 10 / ESS. */
  const double worth = fmin(worst.ess, worst.rhat > BSM_RHAT_GOAL ? 10 / (worst.rhat - 1) : draws);
  return draws >= fmax(patience, LEAST_PATIENCE) &&
         worth < fmax(draws / MOST_DRAWS_FOR_ONE, LEAST_HOPEFUL_ESS);
}

/* How many times as many draws the goal should take, from a look at `seen` of the columns. */
static double growth_needed(const bsm_schedule *schedule, bsm_worst worst, bsm_int seen,
                            bsm_int columns)
{
  worst.ess *= bad_luck(seen, worst.ess) / bad_luck(columns, schedule->ess);
  return bsm_shortfall(worst, goal_of(schedule));
}

bsm_check bsm_check_due(bsm_context *context, bsm_schedule *schedule, bsm_results *results,
                        bsm_columns columns, bsm_pool *pool)
{
  bsm_check check = {0};
  double growth = 0;
  if (schedule->suspect_count > 0 && columns.count > 2 * (bsm_int)BSM_SUSPECTS) {
    const bsm_columns suspects = {schedule->suspects, schedule->suspect_count};
    check = look_at(context, schedule, results, suspects, pool);
    const bsm_int stand_for = schedule->surveys > 0 ? columns.count : suspects.count;
    growth = growth_needed(schedule, check.worst, stand_for, columns.count);
  }
  if (growth <= 1) {
    check = bsm_check_all(context, schedule, results, columns, pool);
    if (check.met)
      return check;
    growth = growth_needed(schedule, check.worst, columns.count, columns.count);
    schedule->surveys++;
    schedule->suspect_count = check.worst_columns.count;
    memcpy(schedule->suspects, check.worst_columns.items,
           check.worst_columns.count * sizeof(bsm_column));
  }
  const double length = (double)results->length;
  growth = fmax(aim * growth, least_growth);
  schedule->likely = as_length(results, length * growth);
  /* A long way is not gone in one step, as the forecast improves along it. */
  schedule->next =
      as_length(results, length * (growth > most_growth ? fmin(growth / 2, most_growth) : growth));
  check.hopeless =
      schedule->next <= results->length || is_hopeless(results, columns.count, check.worst);
  return check;
}
