/* The corner plot: each pair of shown values against each other. */
#include "random/rng.h"
#include "report/contour.h"
#include "report/figures.h"

enum { MOST_CHOSEN = 6, MOST_ASKED = 10, DOTS = 6000, MOST_DOTS = 1200, FEWEST_FOR_CONTOURS = 400 };
enum { GAP = 10, LARGEST_CELL = 210, BINS = 28 };

typedef struct {
  const Shown *shown;
  Extent extent;
  double *dots, *diverged;
} Side;

static Side side_of(const Report *report, const Shown *shown, int64_t dots)
{
  const Opened *run = report->run;
  const double margin = shown->whole ? 0.5 : 0;
  const Extent extent = {shown->extent.lo - margin, shown->extent.hi + margin};
  Side side = {shown, .extent = extent_padded(extent, 0.04)};
  const int64_t count = arrlen(shown->draws), step = (count + dots - 1) / dots;
  for (int64_t k = 0; k < count; k++) {
    const bool diverged = run->saved->results.blocks[0].steps[report_draw(report, k)].divergent;
    if (diverged && arrlen(side.diverged) < dots / 4)
      arrput(side.diverged, shown->draws[k]);
    else if (k % step == 0)
      arrput(side.dots, shown->draws[k] + 1.2 * margin * (bsm_rng_uniform(run->rng) - 0.5));
  }
  return side;
}

static void draw_single(Panel panel, const Shown *shown)
{
  const Bins bins = bins_over(shown->extent, BINS, shown->whole);
  const double *shares = bins_shares(bins, shown->draws);
  panel.y = (Extent){0, 1e-9};
  each (share, shares)
    extent_hold(&panel.y, 1.08 * *share);
  panel_bars(&panel, "deep", bins, shares, EXTENT_ALL);
  panel_upright(&panel, "truth", shown->truth);
}

static void draw_pair(const Panel *panel, const Side *across, const Side *up)
{
  static const double SHARES[] = {0.5, 0.9};
  const double *x = across->shown->draws, *y = up->shown->draws;
  panel_begin(panel);
  panel_dots(panel, "draw", across->dots, up->dots);
  for (int k = 0; k < 2; k++)
    if (!across->shown->whole && !up->shown->whole && arrlen(x) >= FEWEST_FOR_CONTOURS) {
      const Contour contour = contour_of(x, y, panel->x, panel->y, SHARES[k]);
      panel_curve(panel, "contour", contour.x, contour.y);
    }
  panel_dots(panel, "datum small", across->diverged, up->diverged);
  panel_upright(panel, "truth", across->shown->truth);
  panel_segment(panel, "truth", panel->x.lo, up->shown->truth, panel->x.hi, up->shown->truth);
  panel_end(panel);
  svg_rectangle(panel->out, "frame", panel->left, panel->top, panel->width, panel->height);
  const double r = sample_correlation(x, y);
  if (isfinite(r) && fabs(r) >= 0.2)
    svg_text(panel->out, r > 0 ? "" : "end", panel->left + (r > 0 ? 5 : panel->width - 5),
             panel->top + 14, format("r = %s", scale_fixed(r, 2)));
}

static void draw_cell(Panel panel, const Side *sides, int row, int column)
{
  const Side *across = &sides[column], *up = &sides[row];
  const bool bottom = row == arrlen(sides) - 1;
  panel.x = across->extent;
  panel.y = up->extent;
  if (row == column) {
    draw_single(panel, across->shown);
  } else {
    draw_pair(&panel, across, up);
    panel_y_axis(&panel, column == 0 ? up->shown->name : NULL,
                 (column == 0 ? 0 : AXIS_UNLABELLED) | (up->shown->whole ? AXIS_WHOLE : 0));
  }
  panel_x_axis(&panel, bottom ? across->shown->name : NULL,
               (bottom ? 0 : AXIS_UNLABELLED) | (across->shown->whole ? AXIS_WHOLE : 0));
}

Figure *figure_corner(Report *report)
{
  const int count =
      (int)fmin((double)arrlen(report->shown), report->options.show ? MOST_ASKED : MOST_CHOSEN);
  if (count < 2)
    return report_excuse(report, "A corner plot needs the draws of two values that vary.");
  Side *sides = NULL;
  bool any_truth = false;
  for (int k = 0; k < count; k++) {
    const int64_t dots = (int64_t)fmin(2.0 * DOTS / (count * (count - 1)), MOST_DOTS);
    arrput(sides, side_of(report, &report->shown[k], dots));
    any_truth |= isfinite(report->shown[k].truth);
  }
  const double cell = fmin(floor((FIGURE_WIDTH - AXIS_ROOM - 6.0 + GAP) / count), LARGEST_CELL);
  const double height = floor(cell * 0.86);
  Figure figure = {
      "Values in pairs",
      "A round cloud means that the two values are known separately. A slanted ridge means that "
      "the data pin down a combination of them better than either; a funnel, a curve or a second "
      "cloud means that a mean and an sd are a poor summary.",
      .width = AXIS_ROOM + count * cell, .height = KEY_HEIGHT + count * height + 32};
  for (int row = 0; row < count; row++)
    for (int column = 0; column <= row; column++)
      draw_cell((Panel){&figure.body, AXIS_ROOM + column * cell, KEY_HEIGHT + row * height,
                        cell - GAP, .height = height - GAP},
                sides, row, column);
  double x = AXIS_ROOM;
  svg_key(&figure.body, &x, KEY_DOT, "dot thin some", "draws");
  svg_key(&figure.body, &x, KEY_LINE, "contour", "50% and 90% regions");
  if (any_truth)
    svg_key(&figure.body, &x, KEY_LINE, "truth", "true value");
  if (sides[0].diverged)
    svg_key(&figure.body, &x, KEY_DOT, "dot datum small", "divergence");
  return figure_alone(figure);
}
