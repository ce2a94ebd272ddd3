/* `bsmc query`: summarises an expression of a saved run's draws and data. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/cli.h"
#include "results/survey.h"
#include "results/table.h"
#include "runs/asked.h"

enum { BLOCK_VALUES = 1 << 20 };

typedef struct {
  const char *folder, *text;
  bool json;
} Request;

/* Elements are summarised a block at a time, so that a long array needs little memory. */
typedef struct {
  Opened *run;
  bsm_series value;
  bsm_pool *pool;
  bsm_results block; /* a series for each element */
  bsm_column *columns;
  bsm_int filled;
  bsm_int undefined, first_undefined, undefined_draws;
} Tally;

static void free_pool(void *pool)
{
  bsm_pool_free(pool);
}

static Tally tally_new(Opened *run, const Asked *asked)
{
  bsm_context *context = run->context;
  const bsm_results *saved = &run->saved->results;
  const bsm_int count = asked->shape.count, fitting = BLOCK_VALUES / run->draws + 1;
  const bsm_int most = count < fitting ? count : fitting;
  bsm_block *block =
      NEW(bsm_block, .length = saved->length, .values = BSM_NEW(context, double *, most));
  Tally tally = {
      run,
      {"value", .type = asked->query->value->whole ? BSM_INT : BSM_REAL, asked->shape,
       .width = count, .kept = true, .summaries = BSM_NEW(context, bsm_summary, count)},
      bsm_pool_new(bsm_pool_processors()),
      {saved->chains, BSM_NEW(context, bsm_series, most), most, saved->length, block, 1,
       .coupled = saved->coupled},
      .columns = BSM_NEW(context, bsm_column, most),
  };
  bsm_defer(context, free_pool, tally.pool);
  for (bsm_int k = 0; k < most; k++) {
    block->values[k] = bsm_allocate(context, (double)run->draws);
    tally.columns[k].series = k;
  }
  return tally;
}

static void add_element(int64_t element, const double *values, void *argument)
{
  Tally *tally = argument;
  bsm_int undefined = 0;
  for (int64_t draw = 0; draw < tally->run->draws; draw++)
    undefined += isnan(values[draw]) != 0;
  if (undefined > 0 && tally->undefined++ == 0) {
    tally->first_undefined = element;
    tally->undefined_draws = undefined;
  }
  memcpy(tally->block.blocks->values[tally->filled], values,
         (size_t)tally->run->draws * sizeof *values);
  tally->block.series[tally->filled++] =
      (bsm_series){.width = 1, .summaries = &tally->value.summaries[element]};
  if (tally->filled == tally->block.series_count || element + 1 == tally->value.width) {
    bsm_survey(tally->run->context, &tally->block, tally->pool,
               (bsm_columns){tally->columns, tally->filled});
    tally->filled = 0;
  }
}

static void report_undefined(const Tally *tally)
{
  bsm_context *context = tally->run->context;
  const char *message = format("%s is not a number in %" PRId64 " of the %" PRId64
                               " draws, as from the log of a negative "
                               "number, 0 / 0 or an element that the model does not define",
                               bsm_column_name(context, &tally->value, tally->first_undefined),
                               tally->undefined_draws, tally->run->draws);
  if (tally->undefined == tally->value.width)
    bsm_fail(context, "query: %s", message);
  cli_warn("%" PRId64 " of the elements have no summary: %s", tally->undefined, message);
}

/* A probability of 0 or 1 from draws has no error beside it, and is not exact. */
static void warn_of_rarity(const Opened *run, const Expr *value, const bsm_series *series)
{
  const bsm_summary *summary = series->summaries;
  if (series->width == 1 && value->varies && expr_is_condition(value) && summary->sd == 0)
    cli_warn("this %s in none of the %" PRId64 " draws; it would take more, from a larger --ess, "
             "to say how rarely it does",
             summary->mean == 0 ? "holds" : "fails", run->draws);
}

static void answer(bsm_context *context, void *argument)
{
  const Request *request = argument;
  Opened *run = opened_read(context, request->folder);
  Strips *strips = strips_new(run, run->draws);
  const Asked asked = asked_read(run, strips, "query", request->text, NULL);
  Tally tally = tally_new(run, &asked);
  strips_each(strips, asked.query->value, asked.places, add_element, &tally);
  if (tally.undefined > 0)
    report_undefined(&tally);

  const bsm_results results = {tally.block.chains, &tally.value, 1, .length = tally.block.length};
  if (request->json) {
    bsm_json_writer writer = {.file = stdout, .indented = 2};
    bsm_json_open(&writer, '{');
    bsm_json_string(bsm_json_key(&writer, "expression"), request->text);
    bsm_write_variables(context, &results, &writer);
    bsm_json_close(&writer, '}');
  } else {
    bsm_write_table(context, &results, stdout);
  }
  cli_flush(context);
  warn_of_rarity(run, asked.query->value, &tally.value);
  bsm_write_warnings(&run->saved->record, stderr);
}

/* An expression may start with a minus, so only the one option is taken for an option. */
int query_command(int argc, char **argv)
{
  Request request = {0};
  const char **words = NULL;
  for (int k = 1; k < argc; k++) {
    if (strcmp(argv[k], "--json") == 0)
      request.json = true;
    else if (strncmp(argv[k], "--", 2) != 0)
      arrput(words, argv[k]);
    else if (argv[k][2] != '\0')
      return cli_misuse("unknown option '%s'; query has only --json", argv[k]);
  }
  if (arrlen(words) != 2)
    return cli_misuse("name a saved run and one expression, in quotes: bsmc query RUN 'theta > 0'");
  request.folder = words[0];
  request.text = words[1];
  return cli_job(answer, &request);
}
