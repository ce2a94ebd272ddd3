/* The data, with the fitted curve and its bands, against a predictor. */
#include <string.h>

#include "random/rng.h"
#include "report/figures.h"
#include "report/markup.h"
#include "report/trend.h"
#include "runs/simulate.h"

enum { MOST_FIGURES = 4, MOST_POINTS = 2000, MOST_NAMED = 8, HEIGHT = 320 };

/* A prediction of 0 or 1 has no useful band. */
static bool is_binary(const Trend *trend)
{
  bool binary = trend->points.statement->target->whole && trend->centre_name;
  for (ptrdiff_t k = 0; k < arrlen(trend->fresh.x); k++)
    binary &= trend->fresh.lower[k] >= 0 && trend->fresh.upper[k] <= 1;
  each (y, trend->y)
    binary &= *y == 0 || *y == 1;
  return binary;
}

static double *jittered(bsm_rng *rng, const double *values, double reach)
{
  double *moved = NULL;
  each (value, values)
    arrput(moved, *value + reach * (2 * bsm_rng_uniform(rng) - 1));
  return moved;
}

/* All of the data, and as much of the bands as leaves the data room. */
static Extent upright_extent(const Trend *trend)
{
  Extent data = EXTENT_EMPTY;
  for (ptrdiff_t k = 0; k < arrlen(trend->y); k++)
    extent_hold(&data, isnan(trend->y[k]) ? trend->censored_y[k] : trend->y[k]);
  const Extent most = extent_padded(data, 0.5);
  for (ptrdiff_t k = 0; k < arrlen(trend->fresh.x); k++) {
    if (isfinite(trend->fresh.lower[k]))
      extent_hold(&data, fmax(trend->fresh.lower[k], most.lo));
    if (isfinite(trend->fresh.upper[k]))
      extent_hold(&data, fmin(trend->fresh.upper[k], most.hi));
  }
  return data;
}

static double least_gap(const double *sorted)
{
  double gap = INFINITY;
  for (ptrdiff_t k = 1; k < arrlen(sorted); k++)
    gap = fmin(gap, sorted[k] - sorted[k - 1]);
  return gap;
}

static void draw_band(const Panel *panel, const char *style, const double *x, double half,
                      const double *lo, const double *hi)
{
  if (half > 0)
    panel_boxes(panel, style, x, half, lo, hi);
  else
    panel_band(panel, style, x, lo, hi);
}

static void draw_key(const Trend *trend, Text *out, const char *dots)
{
  double x = AXIS_ROOM;
  svg_key(out, &x, KEY_DOT, format("dot %s", dots), "data");
  if (arrlen(sample_sorted(trend->censored_y)) > 0)
    svg_key(out, &x, KEY_DOT, "dot truth some", "censored");
  svg_key(out, &x, KEY_LINE, "line",
          format("fitted %s", trend->centre_name ? trend->centre_name : "median"));
  if (trend->centre_name)
    svg_key(out, &x, KEY_AREA, "deep veil", "its 95% interval");
  if (!is_binary(trend))
    svg_key(out, &x, KEY_AREA, "pale", "95% of new data");
}

static void draw_fit(const Report *report, const Trend *trend, Text *out)
{
  const Expr *target = trend->points.statement->target;
  const Bands *curve = trend->centre_name ? &trend->centre : &trend->fresh;
  const bool binary = is_binary(trend);
  const double half = trend->few ? 0.3 * least_gap(curve->x) : 0;
  Panel panel = panel_wide(out, HEIGHT, extent_padded(upright_extent(trend), 0.05));
  each (x, curve->x) {
    extent_hold(&panel.x, *x - 1.5 * half);
    extent_hold(&panel.x, *x + 1.5 * half);
  }
  panel.x = extent_padded(panel.x, 0.015);
  const char *name = target->variable->name;
  panel_y_axis(&panel, trend->proportions ? format("%s, as a share", name) : name,
               AXIS_GRID | (target->whole && !binary && !trend->proportions ? AXIS_WHOLE : 0));
  panel_x_axis(&panel, trend->predictor.name,
               trend->few || trend->predictor.value->whole ? AXIS_WHOLE : 0);
  const double *x = jittered(report->run->rng, trend->x, 0.9 * half);
  const ptrdiff_t count = arrlen(x);
  const char *dots = count > 600 ? "datum many" : count > 30 ? "datum some" : "datum";
  panel_begin(&panel);
  if (!binary)
    draw_band(&panel, "pale", curve->x, half, trend->fresh.lower, trend->fresh.upper);
  if (trend->centre_name)
    draw_band(&panel, "deep veil", curve->x, half, curve->lower, curve->upper);
  panel_dots(&panel, dots, x, jittered(report->run->rng, trend->y, binary ? 0.025 : 0));
  panel_dots(&panel, "truth some", x, trend->censored_y);
  for (ptrdiff_t k = 0; trend->few && k < arrlen(curve->x); k++)
    panel_segment(&panel, "line", curve->x[k] - half, curve->middle[k], curve->x[k] + half,
                  curve->middle[k]);
  if (!trend->few)
    panel_curve(&panel, "line", curve->x, curve->middle);
  panel_end(&panel);
  draw_key(trend, out, count > 30 ? "datum some" : "datum");
}

static const char *names_of(const Predictor *predictors, const char *except)
{
  Text text = {0};
  int count = 0;
  each (predictor, predictors)
    if (strcmp(predictor->name, except) != 0 && count++ <= MOST_NAMED)
      text_add(&text, "%s%s", count > 1 ? ", " : "", count > MOST_NAMED ? "…" : predictor->name);
  return text_string(&text);
}

static const char *caption(const Trend *trend, const Predictor *predictors)
{
  Text text = {0};
  const bool moved = trend->averaged && !trend->few;
  if (is_binary(trend))
    text_add(&text, "The line is the probability of a 1, and should be high where the 1s gather. ");
  else
    text_add(&text, "About 19 in 20 of the data should be in the pale band, all the way across. %s",
             moved || trend->few
                 ? ""
                 : "A run of points to one side of the line is a pattern that the model misses. ");
  if (moved)
    text_add(&text,
             "The rows differ in other ways too, so the line is their average with %s set to "
             "each value in turn; the data may stray from it where those differences go with %s. ",
             trend->predictor.name, trend->predictor.name);
  else if (trend->averaged)
    text_add(&text, "Each line is an average over the rows with that value. ");
  if (trend->few || is_binary(trend))
    text_add(&text, "The points are shaken a little to tell them apart. ");
  if (trend->points.count < trend->points.total)
    text_add(&text, "It shows %s of the %s rows, chosen at random. ",
             markup_count(trend->points.count), markup_count(trend->points.total));
  text_add(&text, "%s", report_redrawn(trend->redrawn));
  if (arrlen(predictors) > 2)
    text_add(&text, "--predictor also takes %s.", names_of(predictors, trend->predictor.name));
  return text_string(&text);
}

/* A sequence drawn afresh from its prior would have nothing to do with the data. */
static bool lacks_sequence(Variable **lacking)
{
  each (variable, lacking)
    if ((*variable)->role == ROLE_UNKNOWN && simulate_is_sequence(*variable))
      return true;
  return false;
}

static const Predictor *choose(const char *wanted, const Predictor *predictors, ptrdiff_t sensible)
{
  each (predictor, predictors)
    if (wanted ? strcmp(predictor->name, wanted) == 0 : sensible > 0)
      return predictor;
  return NULL;
}

Figure *figure_fit(Report *report)
{
  Opened *run = report->run;
  const Statement **statements = points_statements(run->model);
  const char *wanted = report->options.predictor, *choices = "", *excuse = NULL;
  Figure *figures = NULL;
  each (statement, statements) {
    if ((*statement)->event || arrlen(figures) == MOST_FIGURES)
      continue;
    Trend trend = {points_of(run, *statement, MOST_POINTS),
                   .redrawn = simulate_lacking(run, *statement)};
    ptrdiff_t sensible;
    const Predictor *predictors = predictors_of(run, &trend.points, &sensible);
    const Predictor *chosen = choose(wanted, predictors, sensible);
    choices = predictors ? names_of(predictors, "") : choices;
    if (chosen && lacks_sequence(trend.redrawn))
      excuse = format("%s.", opened_advice(run, trend.redrawn, "The fitted curve"));
    if (!chosen || lacks_sequence(trend.redrawn))
      continue;
    trend.predictor = *chosen;
    trend_compute(report, &trend);
    const char *name = (*statement)->target->variable->name;
    excuse = format("The model has no way to simulate %s.", name);
    if (arrlen(sample_sorted(trend.fresh.middle)) == 0)
      continue;
    Figure figure = {format("%s against %s", name, chosen->name), caption(&trend, predictors),
                     .width = FIGURE_WIDTH, .height = KEY_HEIGHT + HEIGHT + 42};
    draw_fit(report, &trend, &figure.body);
    arrput(figures, figure);
  }
  if (wanted && !figures && !excuse)
    bsm_fail(run->context, "--predictor: the observed rows have no column '%s' that varies%s%s",
             wanted, *choices ? "; they have " : "", choices);
  report->expected = excuse != NULL;
  if (!excuse)
    excuse = *choices ? format("No predictor stands out; --predictor takes %s.", choices)
                      : "The model observes no rows to plot.";
  return figures ? figures : report_excuse(report, excuse);
}
