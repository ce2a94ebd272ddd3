/* Chooses the values that a report shows, and gathers their draws. */
#include "report/report.h"

#include <string.h>

#include "base/suggest.h"
#include "report/truth.h"
#include "rewrite/joint.h"

enum {
  MOST_DRAWS = 8000,
  MOST_SHOWN = 12,
  MOST_ASKED = 60,
  SMALL_ARRAY = 6,
  FEWEST_DRAWS = 24,
  WORK = 2500000,
};

int64_t report_draw(const Report *report, int64_t k)
{
  return k / report->length * report->run->saved->results.length +
         k % report->length * report->stride;
}

double report_truth(const Report *report, const char *element)
{
  Truth *truths = report->truths;
  const ptrdiff_t place = truths ? shgeti(truths, element) : -1;
  return place < 0 ? NAN : truths[place].value;
}

Shown report_value(const Report *report, const bsm_series *series, int64_t column)
{
  const bsm_results *results = &report->run->saved->results;
  const double *draws = results->blocks[0].values[series - results->series];
  Shown shown = {bsm_column_name(report->run->context, series, column), series, column,
                 .whole = true};
  arrsetcap(shown.draws, (size_t)(results->chains * report->length));
  for (int64_t k = 0; k < results->chains * report->length; k++) {
    const double value = draws[report_draw(report, k) * series->width + column];
    arrput(shown.draws, value);
    shown.whole &= isnan(value) || value == floor(value);
  }
  shown.sorted = sample_sorted(shown.draws);
  shown.extent = sample_extent(shown.sorted);
  shown.truth = report_truth(report, shown.name);
  extent_hold(&shown.extent, shown.truth);
  return shown;
}

/* The two halves of a symmetric matrix have the same summaries. */
static bool is_worth_showing(const Report *report, const bsm_series *series, int64_t column)
{
  const bsm_summary *summary = &series->summaries[column];
  if (!bsm_column_exists(series, column) || summary->sd == 0 || isnan(summary->median))
    return false;
  each (shown, report->shown)
    if (shown->series == series &&
        (shown->column == column ||
         (series->shape.rank > 1 && series->summaries[shown->column].mean == summary->mean)))
      return false;
  return true;
}

static void show_some(Report *report, const bsm_series *series, int64_t most)
{
  for (int64_t column = 0; series->kept && column < series->width && most > 0; column++)
    if (arrlen(report->shown) < MOST_SHOWN && is_worth_showing(report, series, column)) {
      const Shown shown = report_value(report, series, column);
      arrput(report->shown, shown);
      most--;
    }
}

/* Single values come first, then small arrays, and large ones only for want of anything else. */
static void choose_shown(Report *report)
{
  const bsm_results *results = &report->run->saved->results;
  const bsm_series *end = results->series + results->series_count;
  for (const bsm_series *series = results->series; series < end; series++)
    if (series->shape.rank == 0)
      show_some(report, series, 1);
    else if (series->width > 2 || (series->width == 2 && !series->kept))
      arrput(report->arrays, series);
  for (const bsm_series *series = results->series; series < end; series++)
    if (series->width <= SMALL_ARRAY)
      show_some(report, series, SMALL_ARRAY);
  for (const bsm_series *series = results->series; series < end; series++)
    show_some(report, series, 3 - arrlen(report->shown));
}

static const bsm_series *find_series(const Report *report, const char *name)
{
  const Opened *run = report->run;
  const bsm_results *results = &run->saved->results;
  const bsm_int found = bsm_find_series(results, name);
  if (found >= 0)
    return &results->series[found];
  Variable *variable = opened_variable(run, name), **lacking = NULL;
  if (variable && variable->role != ROLE_INPUT)
    arrput(lacking, variable);
  opened_require(run, lacking, "--show");
  bsm_suggestion suggestion = {.word = name};
  for (bsm_int s = 0; s < results->series_count; s++)
    bsm_suggest(&suggestion, results->series[s].name);
  bsm_fail(run->context, "--show: the run has no result named '%s'%s", name,
           suggestion.best ? format("; did you mean '%s'?", suggestion.best) : "");
}

static void show_named(Report *report, const char *name)
{
  const bsm_series *series = find_series(report, format("%.*s", (int)strcspn(name, "["), name));
  const bool element = strchr(name, '[');
  bool found = !element;
  if (!element && series->width > 1)
    arrput(report->arrays, series);
  for (int64_t column = 0; column < series->width; column++) {
    if (!bsm_column_exists(series, column) ||
        (element && strcmp(name, bsm_column_name(report->run->context, series, column)) != 0))
      continue;
    found = true;
    if (series->kept && arrlen(report->shown) < MOST_ASKED) {
      const Shown shown = report_value(report, series, column);
      arrput(report->shown, shown);
    }
  }
  if (!found)
    bsm_fail(report->run->context, "--show: %s has no element %s", series->name, name);
}

/* A comma between brackets belongs to the name. */
static void show_list(Report *report, const char *list)
{
  while (*(list += strspn(list, ", "))) {
    size_t length = strcspn(list, ",[");
    if (list[length] == '[')
      length += strcspn(list + length, "]");
    length += list[length] == ']';
    show_named(report, format("%.*s", (int)length, list));
    list += length;
  }
}

Report *report_new(Opened *run, ReportOptions options)
{
  const bsm_results *results = &run->saved->results;
  const int64_t stride = (run->draws + MOST_DRAWS - 1) / MOST_DRAWS;
  Report *report =
      NEW(Report, run, options, (results->length + stride - 1) / stride, .stride = stride);
  for (bsm_int s = 0; s < results->series_count; s++)
    report->kept += results->series[s].kept ? results->series[s].width : 0;
  each (argument, options.truths)
    truth_read(report, *argument);
  each (list, options.show)
    show_list(report, *list);
  if (!options.show)
    choose_shown(report);
  return report;
}

Figure *report_excuse(Report *report, const char *excuse)
{
  report->excuse = excuse;
  return NULL;
}

const char *report_redrawn(Variable **variables)
{
  return variables ? format("The draws of %s were not kept, so new ones were drawn from the model "
                            "each time. ",
                            variables_names(variables))
                   : "";
}

bool report_affords(const Report *report, int64_t start, int64_t done)
{
  return done < FEWEST_DRAWS || environment_work(report->run->environment) - start < WORK;
}

/* Steps of the golden ratio leave no large gap, wherever they stop. */
int64_t report_scattered(const Report *report, int64_t k)
{
  return (int64_t)(fmod(0.5 + (double)k * 0.6180339887498949, 1) * (double)report->run->draws);
}
