/* The posterior predictive check: the data beside data that the fitted model simulates. */
#include "model/density.h"
#include "report/figures.h"
#include "report/markup.h"
#include "runs/points.h"
#include "runs/simulate.h"

enum {
  MOST_FIGURES = 6,
  MOST_COMPONENTS = 3,
  MOST_POINTS = 1500,
  MOST_REPLICATES = 400,
  MOST_BINS = 32
};
enum { MEAN, SD, LEAST, GREATEST, STATISTICS };
enum { TOP = KEY_HEIGHT + 22, HEIGHT = 210, MAIN_WIDTH = 440, GAP = 26 };

static const char *const STATISTIC_NAMES[] = {"mean", "sd", "least", "greatest"};

typedef struct {
  Points points;
  Variable **redrawn; /* their draws were not kept */
  const char *name;
  int64_t component; /* of a vector, from 0 */
  bool censored;
  double *observed;
  double **replicates;
} Check;

static double statistic(const double *values, int which)
{
  double count = 0, mean = 0, squares = 0;
  Extent extent = EXTENT_EMPTY;
  each (value, values) {
    if (!isfinite(*value))
      continue;
    const double step = *value - mean;
    mean += step / ++count;
    squares += step * (*value - mean);
    extent =
        (Extent){*value < extent.lo ? *value : extent.lo, *value > extent.hi ? *value : extent.hi};
  }
  const double all[] = {count > 0 ? mean : NAN, sqrt(squares / (count - 1)), extent.lo, extent.hi};
  return all[which];
}

/* A censored value is drawn from the range that it is known to lie in. */
static void read_observed(Report *report, Check *check)
{
  Opened *run = report->run;
  const Statement *statement = check->points.statement;
  Expr *recorded = expr_make(OP_RECORDED, EXPRS(statement->target));
  opened_set_draw(run, run->draws / 2);
  simulate_variables(run, check->redrawn);
  for (int64_t k = 0; k < check->points.count; k++) {
    points_visit(run, &check->points, k);
    if (statement->event)
      environment_set_index(run->environment, statement->event[0], (double)check->component + 1);
    const Branch *branch = density_branch(run->environment, statement);
    const bool censored = branch && branch->censored;
    check->censored |= censored;
    arrput(check->observed, censored ? simulate_within(run, statement, branch)
                                     : evaluate(run->environment, recorded));
  }
}

static double *replicate_once(Opened *run, const Check *check)
{
  double *values = NULL;
  const Statement *statement = check->points.statement;
  if (!statement->event)
    points_replicate(run, &check->points, arraddnptr(values, check->points.count));
  for (int64_t k = 0, rows; statement->event && k < check->points.count; k++) {
    points_visit(run, &check->points, k);
    const double *drawn = simulate_array(run, statement, &rows);
    arrput(values, check->component < rows ? drawn[check->component] : NAN);
  }
  return values;
}

static void replicate(Report *report, Check *check)
{
  Opened *run = report->run;
  const int64_t start = environment_work(run->environment);
  for (int64_t k = 0; k < MOST_REPLICATES && report_affords(report, start, k); k++) {
    opened_set_draw(run, report_scattered(report, k));
    simulate_variables(run, check->redrawn);
    double *values = replicate_once(run, check);
    if (!isnan(statistic(values, MEAN)))
      arrput(check->replicates, values);
  }
}

static Bins bins_of(const Check *check)
{
  double *pooled = NULL;
  for (ptrdiff_t k = 0; k < arrlen(check->replicates) && arrlen(pooled) < MOST_POINTS; k++)
    each (value, check->replicates[k])
      arrput(pooled, *value);
  Extent extent = sample_extent(sample_sorted(check->observed));
  const double *sorted = sample_sorted(pooled), width = extent.hi - extent.lo;
  extent_hold(&extent, fmax(sample_quantile(sorted, 0.005), extent.lo - width - 1));
  extent_hold(&extent, fmin(sample_quantile(sorted, 0.995), extent.hi + width + 1));
  const bool whole = check->points.statement->target->whole;
  const double most = fmin(MOST_BINS, 4 + 1.3 * sqrt((double)check->points.count));
  return bins_over(extent, (int)most + (whole ? 4 : 0), whole);
}

static void draw_distribution(const Check *check, Text *out)
{
  const Bins bins = bins_of(check);
  const double count = (double)check->points.count, *observed = bins_shares(bins, check->observed);
  double **shares = NULL, *counts = NULL;
  each (values, check->replicates)
    arrput(shares, bins_shares(bins, *values));
  Panel panel = {out, AXIS_ROOM, TOP - 14, MAIN_WIDTH, HEIGHT + 14, bins_extent(bins), {0, 1}};
  Bands bands = {0};
  for (int bin = 0; bin < bins.count; bin++) {
    double *values = NULL;
    each (row, shares)
      arrput(values, count * (*row)[bin]);
    bands_add(&bands, bins.lo + (bin + 0.5) * bins.width, sample_spread(values));
    arrput(counts, count * observed[bin]);
    extent_hold(&panel.y, 1.05 * fmax(arrlast(bands.upper), arrlast(counts)));
  }
  const Expr *target = check->points.statement->target;
  panel_y_axis(&panel, "count", AXIS_GRID | AXIS_WHOLE);
  panel_x_axis(&panel, check->name, target->whole ? AXIS_WHOLE : 0);
  const double half = bins.width * fmin(0.46, 0.04 * bins.count);
  panel_boxes(&panel, "pale", bands.x, half, bands.lower, bands.upper);
  panel_boxes(&panel, "light", bands.x, half, bands.low, bands.high);
  panel_dots(&panel, "datum", bands.x, counts);
}

/* Ties count as half. */
static double share_above(const double *sorted, double value)
{
  const ptrdiff_t below = sample_rank(sorted, value - 1e-12 * fabs(value));
  const ptrdiff_t up_to = sample_rank(sorted, nextafter(value + 1e-12 * fabs(value), INFINITY));
  return 1 - (double)(below + up_to) / (2 * (double)arrlen(sorted));
}

/* Gives the share of the replicates that are above the data. */
static double draw_statistic(Panel panel, const Check *check, int which, const char *name,
                             const double *sorted)
{
  const double observed = statistic(check->observed, which), above = share_above(sorted, observed);
  const bool whole = check->points.statement->target->whole && which >= LEAST;
  Extent extent = sample_extent(sorted);
  extent_hold(&extent, observed);
  const Bins bins = bins_over(extent, 20, whole);
  const double *shares = bins_shares(bins, sorted);
  panel.x = extent_padded(bins_extent(bins), 0.04);
  panel.y = (Extent){0, 1e-9};
  each (share, shares)
    extent_hold(&panel.y, 1.05 * *share);
  panel_title(&panel, name, format("%.0f%% above", 100 * above));
  panel_bars(&panel, "light", bins, shares, EXTENT_ALL);
  panel_x_axis(&panel, NULL, whole ? AXIS_WHOLE : 0);
  panel_upright(&panel, "exact", observed);
  return above;
}

static double *statistics_of(const Check *check, int which)
{
  double *values = NULL;
  each (replicate, check->replicates)
    arrput(values, statistic(*replicate, which));
  return sample_sorted(values);
}

/* Gives the names of those that the model misses, or "". */
static const char *draw_statistics(const Check *check, Text *out)
{
  const double left = AXIS_ROOM + MAIN_WIDTH + 2 * GAP;
  const double width = (FIGURE_WIDTH - 6 - left - GAP) / 2, height = (HEIGHT - 54) / 2.0;
  Text missed = {0};
  for (int which = 0, place = 0; which < STATISTICS; which++) {
    const double *sorted = statistics_of(check, which);
    if (arrlen(sorted) == 0 ||
        (sorted[0] == arrlast(sorted) && sorted[0] == statistic(check->observed, which)))
      continue;
    const int row = place / 2, column = place++ % 2;
    const Panel panel = {out, left + column * (width + GAP), TOP + row * (height + 54), width,
                         .height = height};
    if (fabs(draw_statistic(panel, check, which, STATISTIC_NAMES[which], sorted) - 0.5) > 0.49)
      text_add(&missed, "%s%s", missed.bytes ? ", " : "", STATISTIC_NAMES[which]);
  }
  return text_string(&missed);
}

static const char *caption(const Check *check, const char *missed)
{
  Text text = {0};
  text_add(&text, "The fitted model simulated the data %td times. ", arrlen(check->replicates));
  if (check->points.count == 1)
    text_add(&text, "If it suits them, the line is not far out in a tail. ");
  else
    text_add(&text, "If it suits them, most dots are within the boxes, and no line is far out in a "
                    "tail of its histogram. ");
  if (*missed)
    text_add(&text, "Here the simulations seldom or never match the data in: %s. ", missed);
  if (check->points.count < check->points.total)
    text_add(&text, "This uses %s of the %s values, chosen at random. ",
             markup_count(check->points.count), markup_count(check->points.total));
  if (check->censored)
    text_add(&text,
             "Each censored value was filled in with one draw from the model, which flatters "
             "the fit. ");
  text_add(&text, "%s", report_redrawn(check->redrawn));
  return text_string(&text);
}

static Figure draw_check(const Check *check)
{
  const Statement *statement = check->points.statement;
  Figure figure = {format("Predictive check of %s, line %d", check->name, statement->span.line),
                   .width = FIGURE_WIDTH, .height = TOP + HEIGHT + 42};
  double x = AXIS_ROOM;
  if (check->points.count == 1) {
    const Panel panel = {&figure.body, AXIS_ROOM, TOP, MAIN_WIDTH, .height = HEIGHT * 0.6};
    draw_statistic(panel, check, LEAST, check->name, statistics_of(check, LEAST));
    figure.height = TOP + panel.height + 22;
    figure.caption = caption(check, "");
  } else {
    draw_distribution(check, &figure.body);
    figure.caption = caption(check, draw_statistics(check, &figure.body));
    svg_key(&figure.body, &x, KEY_DOT, "dot datum", "data");
    svg_key(&figure.body, &x, KEY_AREA, "light", "50% of simulations");
    svg_key(&figure.body, &x, KEY_AREA, "pale", "95%");
    x = AXIS_ROOM + MAIN_WIDTH + 2 * GAP;
  }
  svg_key(&figure.body, &x, KEY_LINE, "exact", "data");
  svg_key(&figure.body, &x, KEY_AREA, "light", "simulations");
  return figure;
}

/* A vector is checked one component at a time. */
static Check *checks_of(Opened *run, const Statement *statement)
{
  Check check = {points_of(run, statement, MOST_POINTS), simulate_lacking(run, statement),
                 .name = statement->target->variable->name},
        *checks = NULL;
  if (check.points.count == 0 || arrlen(statement->event) > 1)
    return NULL;
  points_visit(run, &check.points, 0);
  const double count = statement->event ? evaluate(run->environment, statement->event[0]->hi) : 1;
  for (int k = 0; k < count && k < MOST_COMPONENTS; k++) {
    check.component = k;
    if (statement->event)
      check.name = format("component %d of %s", k + 1, statement->target->variable->name);
    arrput(checks, check);
  }
  return checks;
}

Figure *figure_check(Report *report)
{
  const Statement **statements = points_statements(report->run->model);
  Figure *figures = NULL;
  each (statement, statements) {
    Check *checks = arrlen(figures) < MOST_FIGURES ? checks_of(report->run, *statement) : NULL;
    each (check, checks) {
      replicate(report, check);
      if (!check->replicates)
        continue;
      read_observed(report, check);
      arrput(figures, draw_check(check));
    }
  }
  return figures ? figures
                 : report_excuse(report,
                                 "The model observes no numbers or vectors that it can simulate.");
}
