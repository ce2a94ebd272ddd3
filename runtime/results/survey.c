/* Neighbouring columns share cache lines, so each thread takes several of them at a time. */
#include "results/survey.h"

#include "base/context.h"
#include "results/storage.h"
#include "results/walkers.h"

#include <math.h>
#include <stdatomic.h>

enum { WIDEST_TILE = 8, MOST_TILE_DRAWS = 1 << 22, MOST_SCRATCH = 1 << 26 };

bsm_columns bsm_kept_columns(bsm_context *context, const bsm_results *results)
{
  bsm_int most = 0;
  for (bsm_int s = 0; s < results->series_count; s++)
    most += results->series[s].kept ? results->series[s].width : 0;
  bsm_columns columns = {BSM_NEW(context, bsm_column, most), 0};
  for (bsm_int s = 0; s < results->series_count; s++)
    for (bsm_int column = 0; results->series[s].kept && column < results->series[s].width; column++)
      if (bsm_column_exists(&results->series[s], column))
        columns.items[columns.count++] = (bsm_column){s, column};
  return columns;
}

typedef struct {
  const bsm_results *results;
  bsm_columns columns;
  bsm_summariser summariser;
  bsm_int tile, stride;
  double *scratch;
  bsm_int room; /* of each thread */
  _Atomic bsm_int next;
} Survey;

static void record(const bsm_series *series, bsm_int column, bsm_summary summary)
{
  bsm_summary *old = &series->summaries[column];
  if (series->exact) {
    summary.mean = old->mean;
    summary.sd = old->sd;
    summary.lower = old->lower;
    summary.median = old->median;
    summary.upper = old->upper;
    summary.mcse = 0;
  }
  *old = summary;
}

static bsm_int count_neighbours(const bsm_column *columns, bsm_int most)
{
  bsm_int count = 1;
  while (count < most && columns[count].series == columns->series &&
         columns[count].column == columns->column + count)
    count++;
  return count;
}

static bsm_summary summarise(const Survey *survey, double *draws, double *scratch)
{
  return (survey->results->coupled ? bsm_summarise_walkers : bsm_summarise)(survey->summariser,
                                                                            draws, scratch);
}

static void survey_tile(const Survey *survey, const bsm_column *columns, bsm_int left,
                        double *draws)
{
  double *scratch = draws + survey->tile * survey->stride;
  while (left > 0) {
    const bsm_int count = count_neighbours(columns, left);
    bsm_results_gather(survey->results, columns->series, columns->column, count, draws,
                       survey->stride);
    for (bsm_int k = 0; k < count; k++)
      record(&survey->results->series[columns->series], columns->column + k,
             summarise(survey, draws + k * survey->stride, scratch));
    columns += count;
    left -= count;
  }
}

static void take_tiles(void *shared, bsm_int worker)
{
  Survey *survey = shared;
  for (;;) {
    const bsm_int first = atomic_fetch_add(&survey->next, survey->tile);
    const bsm_int left = survey->columns.count - first;
    if (left <= 0)
      return;
    survey_tile(survey, survey->columns.items + first, left < survey->tile ? left : survey->tile,
                survey->scratch + worker * survey->room);
  }
}

/* The greatest count from 1 up that is within both limits. */
static bsm_int within(bsm_int limit, bsm_int other_limit)
{
  const bsm_int least = limit < other_limit ? limit : other_limit;
  return least > 1 ? least : 1;
}

void bsm_survey(bsm_context *context, bsm_results *results, bsm_pool *pool, bsm_columns columns)
{
  if (columns.count == 0)
    return;
  const bsm_int threads = within(bsm_pool_threads(pool), columns.count);
  Survey survey = {results, columns, .summariser = {results->chains, results->length, NULL}};
  /* An odd number of cache lines, so that a tile's columns fall in different sets of the cache. */
  survey.stride = (results->chains * results->length + 7) / 8 * 8 | 8;
  survey.tile =
      within(within(WIDEST_TILE, columns.count / (8 * threads)), MOST_TILE_DRAWS / survey.stride);
  survey.room = survey.tile * survey.stride +
                (results->coupled ? bsm_walkers_room : bsm_summary_room)(survey.summariser);
  const bsm_int workers = within(threads, MOST_SCRATCH / survey.room);

  survey.summariser.scores = bsm_storage_scratch(
      context, &results->storage, (survey.stride + workers * survey.room) * sizeof(double));
  survey.scratch = survey.summariser.scores + survey.stride;
  if (!results->coupled)
    bsm_summariser_prepare(survey.summariser);
  bsm_pool_run(pool, workers, take_tiles, &survey);
}

static bsm_worst figures_of(const bsm_results *results, bsm_column column)
{
  const bsm_summary *summary = bsm_column_summary(results, column);
  return (bsm_worst){summary->ess_least, summary->rhat};
}

bsm_worst bsm_worst_of(const bsm_results *results, bsm_columns columns)
{
  bsm_worst worst = {NAN, NAN};
  for (bsm_int i = 0; i < columns.count; i++) {
    const bsm_worst figures = figures_of(results, columns.items[i]);
    worst = (bsm_worst){fmin(worst.ess, figures.ess), fmax(worst.rhat, figures.rhat)};
  }
  return worst;
}

/* In a chain that mixes, R-hat's excess over 1 falls as the draws rise. */
double bsm_shortfall(bsm_worst worst, bsm_worst goal)
{
  return fmax(0, fmax(goal.ess / worst.ess, (worst.rhat - 1) / (goal.rhat - 1)));
}

bsm_columns bsm_worst_columns(bsm_context *context, const bsm_results *results, bsm_columns columns,
                              bsm_worst goal, bsm_int most)
{
  bsm_columns worst = {BSM_NEW(context, bsm_column, most + 1), 0};
  double *shortfalls = BSM_NEW(context, double, most + 1);
  for (bsm_int i = 0; i < columns.count; i++) {
    const double shortfall = bsm_shortfall(figures_of(results, columns.items[i]), goal);
    bsm_int place = worst.count;
    for (; place > 0 && shortfalls[place - 1] < shortfall; place--) {
      worst.items[place] = worst.items[place - 1];
      shortfalls[place] = shortfalls[place - 1];
    }
    worst.items[place] = columns.items[i];
    shortfalls[place] = shortfall;
    worst.count += shortfall > 0 && worst.count < most;
  }
  return worst;
}

enum { FEWEST_DRAWS = 50, WITNESSES = 16 };

bool bsm_is_witness(const bsm_results *results, bsm_int draw)
{
  if (2 * draw < FEWEST_DRAWS)
    return draw == 0;
  bsm_int stride = 1;
  while (2 * stride * WITNESSES <= draw * results->chains && 2 * stride <= draw)
    stride *= 2;
  return draw % stride == 0;
}

/* A chain's first draw is as likely as any other to be the lowest, and hardly by such a margin. The
 * range of a few witnesses falls short of that of all the draws, so it counts for more. */
bool bsm_began_low(const bsm_results *results)
{
  const double margin = 10;
  if (results->length < FEWEST_DRAWS)
    return false;
  double first = INFINITY, lowest = INFINITY, highest = -INFINITY, count = 0;
  for (const bsm_block *block = results->blocks; block < results->blocks + results->block_count;
       block++)
    for (bsm_int chain = 0; chain < results->chains; chain++)
      for (bsm_int d = 0; d < bsm_block_filled(results, block); d++) {
        const double log_density = block->steps[chain * block->length + d].log_density;
        first = block->first + d == 0 && log_density < first ? log_density : first;
        if (2 * (block->first + d) < results->length || isnan(log_density))
          continue;
        lowest = log_density < lowest ? log_density : lowest;
        highest = log_density > highest ? log_density : highest;
        count++;
      }
  return count > 1 && first < lowest - margin - (highest - lowest) * fmax(0.5, WITNESSES / count);
}

bsm_int bsm_count_divergences(const bsm_results *results)
{
  bsm_int count = 0;
  for (const bsm_block *block = results->blocks; block < results->blocks + results->block_count;
       block++)
    for (bsm_int chain = 0; chain < results->chains; chain++)
      for (bsm_int d = 0; d < bsm_block_filled(results, block); d++)
        count += block->steps[chain * block->length + d].divergent != 0;
  return count;
}
