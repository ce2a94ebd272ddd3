/* An interval for each element of an array: in labelled rows, or side by side if there are many. */
#include <stdlib.h>

#include "report/figures.h"
#include "report/markup.h"
#include "runs/simulate.h"

enum { MOST_ARRAYS = 12, MOST_ROWS = 30, MOST_ELEMENTS = 400, QUARTILE_DRAWS = 400 };
enum { ROW = 18, HEIGHT = 220, LONGEST_NAME = 260 };

typedef struct {
  int64_t column;
  Spread spread;
  double truth;
} Element;

typedef struct {
  const bsm_series *series;
  Element *elements;
  int64_t count;           /* before some were left out */
  bool only_means;         /* an interval of whole numbers, from a mean and an sd, would mislead */
  bool in_order;           /* neighbours belong together, as in a time series */
  const Variable *outcome; /* to plot the means against; or NULL */
  Extent extent;
  bool any_truth;
} Listing;

static int by_middle(const void *a, const void *b)
{
  const Element *x = a, *y = b;
  if (x->spread.middle != y->spread.middle)
    return x->spread.middle < y->spread.middle ? -1 : 1;
  return (x->column > y->column) - (x->column < y->column);
}

static Spread spread_of(const Listing *listing, const bsm_summary *s)
{
  if (listing->only_means)
    return (Spread){NAN, NAN, s->mean, NAN, NAN};
  if (!listing->series->kept)
    return (Spread){s->mean - 2 * s->sd, NAN, s->mean, NAN, s->mean + 2 * s->sd};
  return (Spread){s->lower, NAN, s->median, NAN, s->upper};
}

static void complete(const Report *report, Listing *listing, Element *element)
{
  const Opened *run = report->run;
  const bsm_series *series = listing->series;
  const double *draws = run->saved->results.blocks[0].values[series - run->saved->results.series];
  if (draws && !listing->only_means) {
    const int64_t count = run->draws < QUARTILE_DRAWS ? run->draws : QUARTILE_DRAWS;
    double *some = NULL;
    arrsetcap(some, (size_t)count);
    for (int64_t k = 0; k < count; k++)
      arrput(some, draws[opened_spread(run, k, count) * series->width + element->column]);
    const Spread spread = sample_spread(some);
    element->spread.low = spread.low;
    element->spread.high = spread.high;
  }
  element->truth = report_truth(report, bsm_column_name(run->context, series, element->column));
  listing->any_truth |= isfinite(element->truth);
  const double ends[] = {element->spread.lower, element->spread.middle, element->spread.upper,
                         element->truth};
  for (size_t k = 0; k < sizeof ends / sizeof *ends; k++)
    extent_hold(&listing->extent, ends[k]);
}

static Listing listing_of(const Report *report, const bsm_series *series)
{
  const Variable *variable = opened_variable(report->run, series->name);
  Listing listing = {series, .extent = EXTENT_EMPTY};
  listing.in_order = variable && series->shape.rank == 1 && !series->shape.axes[0].labels &&
                     !series->elements && simulate_is_sequence(variable);
  listing.only_means = series->type == BSM_BOOL || (series->type != BSM_REAL && !series->kept);
  bool binary = series->type != BSM_REAL;
  for (int64_t column = 0; column < series->width; column++)
    binary &= !(series->summaries[column].upper - series->summaries[column].lower > 1);
  listing.only_means |= binary;
  Element *all = NULL;
  for (int64_t column = 0; column < series->width; column++) {
    const Spread spread = spread_of(&listing, &series->summaries[column]);
    if (bsm_column_exists(series, column) && !isnan(spread.middle))
      arrput(all, ((Element){column, spread, NAN}));
  }
  listing.count = arrlen(all);
  if (all && !listing.in_order &&
      (listing.count > MOST_ROWS || (series->shape.rank == 1 && series->shape.axes[0].labels)))
    qsort(all, arrlenu(all), sizeof *all, by_middle);
  const int64_t shown = listing.count < MOST_ELEMENTS ? listing.count : MOST_ELEMENTS;
  for (int64_t k = 0; all && k < shown; k++) {
    arrput(listing.elements, all[shown == 1 ? 0 : k * (listing.count - 1) / (shown - 1)]);
    complete(report, &listing, &arrlast(listing.elements));
  }
  return listing;
}

static const char *name_of(const Report *report, const Listing *listing, const Element *element)
{
  return bsm_column_name(report->run->context, listing->series, element->column);
}

static double draw_rows(const Report *report, const Listing *listing, Text *out)
{
  double left = AXIS_ROOM;
  each (element, listing->elements)
    left = fmax(left, markup_width(name_of(report, listing, element), NAME_SIZE) + 14);
  left = fmin(left, LONGEST_NAME + 14);
  const double count = (double)listing->count;
  const Panel panel = {out,
                       left,
                       KEY_HEIGHT,
                       FIGURE_WIDTH - left - 6,
                       ROW * count + 6,
                       extent_padded(listing->extent, 0.03),
                       {count - 0.35, -0.65}};
  panel_x_axis(&panel, NULL, AXIS_GRID);
  panel_upright(&panel, "axis", 0);
  each (element, listing->elements) {
    const Spread s = element->spread;
    const double y = (double)(element - listing->elements);
    svg_text(out, "name end", left - 10, panel_y(&panel, y) + 4,
             markup_shorten(name_of(report, listing, element), NAME_SIZE, LONGEST_NAME));
    panel_segment(&panel, "thin", s.lower, y, s.upper, y);
    panel_segment(&panel, "thick", s.low, y, s.high, y);
    panel_segment(&panel, "dot centre", s.middle, y, s.middle, y);
    panel_segment(&panel, "truth", element->truth, y - 0.33, element->truth, y + 0.33);
  }
  return panel.top + panel.height + 22;
}

/* Upright lines from `lo` to `hi`, as one path. */
static void draw_strokes(const Panel *panel, const char *style, const double *x, const double *lo,
                         const double *hi)
{
  double *across = NULL, *up = NULL;
  for (ptrdiff_t k = 0; k < arrlen(x); k++)
    for (int end = 0; end < 3; end++) {
      arrput(across, x[k]);
      arrput(up, end == 0 ? lo[k] : end == 1 ? hi[k] : NAN);
    }
  panel_curve(panel, style, across, up);
}

static double draw_columns(const Listing *listing, Text *out)
{
  const ptrdiff_t shown = arrlen(listing->elements);
  Panel panel = panel_wide(out, HEIGHT, extent_padded(listing->extent, 0.04));
  Bands bands = {0};
  double *truths = NULL;
  for (ptrdiff_t k = 0; k < shown; k++) {
    const Element *element = &listing->elements[k];
    const double x = listing->in_order
                         ? (double)(listing->series->shape.axes[0].lo + element->column)
                         : 1 + (double)(k * (listing->count - 1)) / (double)(shown - 1);
    bands_add(&bands, x, element->spread);
    arrput(truths, element->truth);
    extent_hold(&panel.x, x);
  }
  panel.x = extent_padded(panel.x, 0.012);
  panel_y_axis(&panel, listing->series->name, AXIS_GRID);
  panel_x_axis(&panel, listing->in_order ? "index" : "elements, from lowest to highest",
               AXIS_WHOLE);
  if (listing->in_order) {
    panel_band(&panel, "pale", bands.x, bands.lower, bands.upper);
    panel_band(&panel, "light", bands.x, bands.low, bands.high);
    panel_curve(&panel, "line", bands.x, bands.middle);
  } else {
    draw_strokes(&panel, "thin", bands.x, bands.lower, bands.upper);
    draw_strokes(&panel, shown > 150 ? "thick fine" : "thick", bands.x, bands.low, bands.high);
    panel_dots(&panel, shown > 100 ? "centre small" : "centre", bands.x, bands.middle);
  }
  panel_dots(&panel, "truth small", bands.x, truths);
  return panel.top + panel.height + 42;
}

/* The observed column that has a row for each element of an array of classes; or NULL. */
static const Variable *outcome_of(const Opened *run, const Listing *listing)
{
  const Variable *array = opened_variable(run, listing->series->name);
  if (!array || !listing->only_means || listing->in_order || listing->count <= MOST_ROWS ||
      variable_rank(array) != 1 || listing->series->elements)
    return NULL;
  each (variable, run->model->variables)
    if ((*variable)->declaration->observed && (*variable)->type == TYPE_REAL &&
        variable_rank(*variable) == 1 && (*variable)->axes[0].lo == array->axes[0].lo &&
        (*variable)->axes[0].hi == array->axes[0].hi)
      return *variable;
  return NULL;
}

static double draw_against(const Opened *run, const Listing *listing, Text *out)
{
  const double *recorded = environment_array(run->environment, listing->outcome)->recorded;
  Panel panel = panel_wide(out, HEIGHT * 0.75, extent_padded(listing->extent, 0.06));
  double *x = NULL, *y = NULL, *truths = NULL;
  each (element, listing->elements) {
    arrput(x, recorded[element->column]);
    arrput(y, element->spread.middle);
    arrput(truths, element->truth);
    extent_hold(&panel.x, arrlast(x));
  }
  panel.x = extent_padded(panel.x, 0.02);
  panel_y_axis(&panel, format("mean of %s", listing->series->name), AXIS_GRID);
  panel_x_axis(&panel, listing->outcome->name, 0);
  panel_dots(&panel, "centre some", x, y);
  panel_dots(&panel, "truth small", x, truths);
  return panel.top + panel.height + 42;
}

static void draw_key(const Listing *listing, Text *out)
{
  const bool kept = listing->series->kept, bands = listing->in_order && listing->count > MOST_ROWS;
  const KeyShape shape = bands ? KEY_AREA : KEY_LINE;
  double x = AXIS_ROOM;
  svg_key(out, &x, bands ? KEY_LINE : KEY_DOT, bands ? "line" : "dot centre",
          kept && !listing->only_means ? "median" : "mean");
  if (kept && !listing->only_means)
    svg_key(out, &x, shape, bands ? "light" : "thick", "50%");
  if (!listing->only_means)
    svg_key(out, &x, shape, bands ? "pale" : "thin", kept ? "95%" : "two sds either way");
  if (listing->any_truth)
    svg_key(out, &x, KEY_LINE, "truth", "true value");
}

static const char *caption(const Report *report, const Listing *listing)
{
  const Element *elements = listing->elements;
  Text text = {0};
  text_add(&text, "%s ",
           listing->only_means ? "The mean of each element; for one that is 0 or 1, that is the "
                                 "probability of 1."
           : listing->in_order && listing->count > MOST_ROWS
               ? "The intervals widen where the data say less."
               : "Elements whose intervals overlap widely may well be alike.");
  if (listing->outcome)
    text_add(&text, "Each is shown against its row's %s. ", listing->outcome->name);
  else if (listing->count > MOST_ROWS && !listing->in_order)
    text_add(&text, "The lowest is %s and the highest %s. ", name_of(report, listing, elements),
             name_of(report, listing, &arrlast(elements)));
  if (arrlen(elements) < listing->count)
    text_add(&text, "These are %td of the %s, evenly spaced. ", arrlen(elements),
             markup_count(listing->count));
  if (!listing->series->kept)
    text_add(&text, "The draws were not kept; --keep keeps them.");
  return text_string(&text);
}

Figure *figure_intervals(Report *report)
{
  Figure *figures = NULL;
  each (series, report->arrays) {
    if (arrlen(figures) == MOST_ARRAYS)
      break;
    Listing listing = listing_of(report, *series);
    if (listing.count < 2)
      continue;
    listing.outcome = outcome_of(report->run, &listing);
    Figure figure = {format("The elements of %s", (*series)->name), caption(report, &listing),
                     .width = FIGURE_WIDTH};
    figure.height = listing.outcome              ? draw_against(report->run, &listing, &figure.body)
                    : listing.count <= MOST_ROWS ? draw_rows(report, &listing, &figure.body)
                                                 : draw_columns(&listing, &figure.body);
    draw_key(&listing, &figure.body);
    arrput(figures, figure);
  }
  return figures ? figures
                 : report_excuse(
                       report, "The results have no array of over two elements; --show takes any.");
}
