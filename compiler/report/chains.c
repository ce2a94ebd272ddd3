/* Trace plots, and histograms of each chain's ranks among all the draws. */
#include "random/rng.h"
#include "report/figures.h"
#include "report/markup.h"
#include "results/survey.h"

enum { TRACES = 1, RANKS = 2 };
enum { MOST_CHAINS = 6, TRACE_POINTS = 260, RANK_BINS = 12, HEIGHT = 66, ABOVE = 26, BELOW = 10 };
enum { MOST_DOUBTFUL = 3 };

static int chains_shown(const Report *report)
{
  return (int)fmin((double)report->run->saved->results.chains, MOST_CHAINS);
}

static int64_t trace_step(const Report *report)
{
  return (report->length + TRACE_POINTS - 1) / TRACE_POINTS;
}

/* The places in their chains of some of the draws that diverged. */
static double *divergences(const Opened *run)
{
  const bsm_results *results = &run->saved->results;
  double *places = NULL;
  for (int64_t k = 0; k < run->draws && arrlen(places) < TRACE_POINTS; k++)
    if (results->blocks[0].steps[k].divergent)
      arrput(places, (double)(k % results->length + 1));
  return places;
}

static void draw_trace(const Report *report, Panel panel, const Shown *shown,
                       const double *diverged, bool last)
{
  panel.x = extent_padded((Extent){0, (double)report->run->saved->results.length}, 0);
  panel.y = extent_padded(shown->extent, 0.04);
  panel_y_axis(&panel, NULL, AXIS_GRID | (shown->whole ? AXIS_WHOLE : 0));
  panel_begin(&panel);
  for (int chain = 0; chain < chains_shown(report); chain++) {
    double *x = NULL, *y = NULL;
    for (int64_t k = 0; k < report->length; k += trace_step(report)) {
      arrput(x, (double)(k * report->stride + 1));
      arrput(y, shown->draws[chain * report->length + k]);
    }
    panel_curve(&panel, format("trace stroked chain%d", chain), x, y);
  }
  each (place, diverged)
    svg_line(panel.out, "truth", panel_x(&panel, *place), panel.top + panel.height,
             panel_x(&panel, *place), panel.top + panel.height - 6);
  panel_end(&panel);
  panel_x_axis(&panel, last ? "draw" : NULL, AXIS_WHOLE | (last ? 0 : AXIS_UNLABELLED));
}

/* From 0 to 1. Ties are broken at random, or they would heap up in some of the bins. */
static double *ranks_of(const Report *report, const Shown *shown, int chain)
{
  double *ranks = NULL;
  for (int64_t k = 0; k < report->length; k++) {
    const double value = shown->draws[chain * report->length + k];
    if (!isfinite(value))
      continue;
    const double below = (double)sample_rank(shown->sorted, value);
    const double ties = (double)sample_rank(shown->sorted, nextafter(value, INFINITY)) - below;
    arrput(ranks,
           (below + ties * bsm_rng_uniform(report->run->rng)) / (double)arrlen(shown->sorted));
  }
  return ranks;
}

static void draw_ranks(const Report *report, Panel all, const Shown *shown, bool last)
{
  enum { GAP = 8 };
  const int chains = chains_shown(report);
  const Bins bins = bins_over((Extent){0, 1}, RANK_BINS, false);
  const double *shares[MOST_CHAINS];
  all.x = (Extent){0, 1};
  all.y = (Extent){0, 2.0 / RANK_BINS};
  for (int chain = 0; chain < chains; chain++) {
    shares[chain] = bins_shares(bins, ranks_of(report, shown, chain));
    each (share, shares[chain])
      extent_hold(&all.y, *share);
  }
  for (int chain = 0; chain < chains; chain++) {
    Panel panel = all;
    panel.width = (all.width + GAP) / chains - GAP;
    panel.left += chain * (panel.width + GAP);
    panel_bars(&panel, format("filled chain%d", chain), bins, shares[chain], EXTENT_ALL);
    panel_segment(&panel, "even", 0, 1.0 / RANK_BINS, 1, 1.0 / RANK_BINS);
  }
  if (last)
    svg_text(all.out, "name middle", all.left + all.width / 2, all.top + all.height + 35,
             "rank, low to high, in each chain");
}

/* The shown values, and any others that mix badly. */
static Shown *values_of(const Report *report)
{
  bsm_context *context = report->run->context;
  const bsm_results *results = &report->run->saved->results;
  const bsm_worst goal = {400, 1.01};
  Shown *values = NULL;
  each (shown, report->shown)
    arrput(values, *shown);
  const bsm_columns worst =
      bsm_worst_columns(context, results, bsm_kept_columns(context, results), goal, MOST_DOUBTFUL);
  for (bsm_int k = 0; k < worst.count && !report->options.show; k++) {
    const bsm_series *series = &results->series[worst.items[k].series];
    const bsm_summary *summary = bsm_column_summary(results, worst.items[k]);
    bool wanted = bsm_shortfall((bsm_worst){summary->ess_least, summary->rhat}, goal) > 1;
    each (shown, report->shown)
      wanted &= shown->series != series || shown->column != worst.items[k].column;
    if (wanted)
      arrput(values, report_value(report, series, worst.items[k].column));
  }
  return values;
}

static const char *caption(const Report *report, int parts)
{
  const int64_t step = trace_step(report) * report->stride;
  Text text = {0};
  if (parts & TRACES)
    text_add(&text,
             "Healthy traces overlap in one level, fuzzy band. A chain that drifts, sticks or "
             "keeps to itself has not explored the posterior. ");
  if (parts & RANKS)
    text_add(&text,
             "The ranks of each chain's draws among all the draws should be about level with "
             "the dotted line; a slope or a heap marks a chain that differs from the rest. ");
  if (parts & TRACES && step > 1)
    text_add(&text, "The traces show one draw in %s. ", markup_count(step));
  if (report->run->saved->results.chains > MOST_CHAINS)
    text_add(&text, "Only the first %d chains are shown.", MOST_CHAINS);
  return text_string(&text);
}

static Figure *figure_of(Report *report, int parts, const char *title)
{
  const Shown *values = values_of(report);
  if (!values)
    return report_excuse(report, NOTHING_SHOWN);
  const double *diverged = divergences(report->run);
  const double room = FIGURE_WIDTH - AXIS_ROOM - 6, split = parts == (TRACES | RANKS) ? 500 : room;
  Figure figure = {title, caption(report, parts), .width = FIGURE_WIDTH};
  Panel row = {&figure.body, AXIS_ROOM, KEY_HEIGHT + ABOVE, room, .height = HEIGHT};
  each (shown, values) {
    const bsm_summary *s = &shown->series->summaries[shown->column];
    const bool last = shown == &arrlast(values);
    panel_title(&row, shown->name,
                isfinite(s->rhat) && s->ess_least >= 0 && s->ess_least < 1e15
                    ? format("R-hat %.3f, ESS %s", s->rhat, markup_count((int64_t)s->ess_least))
                    : NULL);
    Panel left = row, right = row;
    left.width = split;
    right.left += parts & TRACES ? split + 24 : 0;
    right.width -= right.left - row.left;
    if (parts & TRACES)
      draw_trace(report, left, shown, diverged, last);
    if (parts & RANKS)
      draw_ranks(report, right, shown, last);
    figure.height = row.top + HEIGHT + 42;
    row.top += HEIGHT + ABOVE + BELOW;
  }
  double x = AXIS_ROOM;
  for (int chain = 0; chain < chains_shown(report); chain++)
    svg_key(&figure.body, &x, KEY_AREA, format("filled chain%d", chain),
            format("chain %d", chain + 1));
  if (diverged && parts & TRACES)
    svg_key(&figure.body, &x, KEY_LINE, "truth", "divergence");
  return figure_alone(figure);
}

Figure *figure_traces(Report *report)
{
  return figure_of(report, TRACES, "Traces");
}

Figure *figure_ranks(Report *report)
{
  return figure_of(report, RANKS, "Ranks");
}

Figure *figure_chains(Report *report)
{
  return figure_of(report, TRACES | RANKS, "Traces and ranks");
}
