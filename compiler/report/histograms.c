/* A histogram of each shown value, with its prior and its exact density. */
#include "report/densities.h"
#include "report/figures.h"
#include "report/markup.h"

enum { BINS = 36, FEW_BINS = 12, GAP = 28, ABOVE = 26, BELOW = 34 };

static double highest(const double *heights)
{
  double most = 0;
  each (height, heights)
    most = isfinite(*height) ? fmax(most, *height) : most;
  return most;
}

/* The median and the interval, to about a hundredth of its width. */
static const char *describe(const Shown *shown)
{
  const bsm_summary *s = &shown->series->summaries[shown->column];
  if (shown->whole && shown->extent.lo >= 0 && shown->extent.hi <= 1)
    return format("probability %s", scale_number(s->mean));
  const int decimals = shown->whole ? 0 : (int)fmax(0, 2.2 - log10(s->upper - s->lower));
  if (!(s->upper > s->lower) || decimals > 7 || fmax(-s->lower, s->upper) > 1e8)
    return format("%s", scale_number(s->median));
  return format("%s  (%s to %s)", scale_fixed(s->median, decimals), scale_fixed(s->lower, decimals),
                scale_fixed(s->upper, decimals));
}

static void draw_histogram(Panel panel, const Shown *shown, Bins bins, Curve prior, Curve exact)
{
  const bsm_summary *summary = &shown->series->summaries[shown->column];
  const double *shares = bins_shares(bins, shown->draws);
  const double tallest = fmax(highest(shares), 1e-9);
  panel.x = extent_padded(bins_extent(bins), 0.02);
  panel.y = (Extent){
      0, 1.06 * fmin(fmax(tallest, fmax(highest(prior.y), highest(exact.y))), 1.5 * tallest)};
  panel_title(&panel, shown->name, describe(shown));
  panel_begin(&panel);
  panel_bars(&panel, "light", bins, shares, EXTENT_ALL);
  panel_bars(&panel, "deep", bins, shares, (Extent){summary->lower, summary->upper});
  panel_curve(&panel, "exact", exact.x, exact.y);
  panel_upright(&panel, "truth", shown->truth);
  panel_end(&panel);
  panel_x_axis(&panel, NULL, shown->whole ? AXIS_WHOLE : 0);
  /* A low prior lies along the axis, and must not be hidden by it. */
  panel.top -= 1;
  panel_begin(&panel);
  if (bins.count <= FEW_BINS)
    for (ptrdiff_t k = 0; k < arrlen(prior.x); k++)
      panel_segment(&panel, "prior", prior.x[k] - 0.44, prior.y[k], prior.x[k] + 0.44, prior.y[k]);
  else
    panel_curve(&panel, "prior", prior.x, prior.y);
  panel_end(&panel);
}

static const char *caption(const Report *report, int priors)
{
  const ptrdiff_t count = arrlen(report->shown);
  Text text = {0};
  text_add(&text, "Where each value probably lies, with its median and 95%% interval.");
  if (priors > 0)
    text_add(&text, " The prior is on the same scale. If it is low and level, the data have done "
                    "the work; if it has the shape of the bars, they have said little.");
  if (priors < count)
    text_add(&text, " A prior that is improper, or cannot be simulated quickly, is not drawn.");
  if (count < report->kept && !report->options.show)
    text_add(&text, " These are %td of the %s kept values; --show chooses others.", count,
             markup_count(report->kept));
  return text_string(&text);
}

Figure *figure_histograms(Report *report)
{
  const int count = (int)arrlen(report->shown);
  if (count == 0)
    return report_excuse(report, NOTHING_SHOWN);
  const int columns = count == 4 ? 2 : count < 3 ? count : 3;
  const double width = count == 1 ? 600 : (FIGURE_WIDTH - 12.0 - GAP * (columns - 1)) / columns;
  const double height = columns == 1 ? 210 : columns == 2 ? 150 : 112;
  Bins *bins = session_alloc((size_t)count * sizeof *bins);
  for (int k = 0; k < count; k++) {
    const Shown *shown = &report->shown[k];
    bins[k] = bins_over(shown->extent, shown->whole ? 2 * BINS : BINS, shown->whole);
  }
  const Curve *priors = densities_prior(report, bins);
  Figure figure = {"Posterior distributions", .width = count == 1 ? width + 12 : FIGURE_WIDTH};
  int prior_count = 0;
  bool any_exact = false, any_truth = false;
  for (int k = 0; k < count; k++) {
    const Shown *shown = &report->shown[k];
    const Curve exact = densities_exact(report, shown, bins[k]);
    const int row = k / columns;
    const Panel panel = {&figure.body, 6 + k % columns * (width + GAP),
                         KEY_HEIGHT + ABOVE + row * (ABOVE + height + BELOW), width,
                         .height = height};
    draw_histogram(panel, shown, bins[k], priors[k], exact);
    figure.height = panel.top + height + 22;
    prior_count += priors[k].x != NULL;
    any_exact |= exact.x != NULL;
    any_truth |= isfinite(shown->truth);
  }
  double x = 6;
  svg_key(&figure.body, &x, KEY_AREA, "deep", "posterior, central 95%");
  if (any_exact)
    svg_key(&figure.body, &x, KEY_LINE, "exact", "exact density");
  if (prior_count > 0)
    svg_key(&figure.body, &x, KEY_LINE, "prior", "prior");
  if (any_truth)
    svg_key(&figure.body, &x, KEY_LINE, "truth", "true value");
  figure.caption = caption(report, prior_count);
  return figure_alone(figure);
}
