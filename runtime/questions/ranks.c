/* Tests ranks for uniformity, and draws their histograms for a terminal or as SVG. */
#include "questions/ranks.h"

#include "base/text.h"
#include "bsm_math.h"
#include "results/table.h"

#include <inttypes.h>

enum { MOST_ROWS = 16, MOST_PANELS = 48, ACROSS = 4, PANEL_WIDTH = 220, PANEL_HEIGHT = 140 };
enum { BAR_WIDTH = 12, PLOT_HEIGHT = 90, MARGIN = 14 };

void bsm_ranks_add(bsm_ranks *ranks, double rank)
{
  ranks->count++;
  ranks->bins[(int)fmin(rank * BSM_RANK_BINS, BSM_RANK_BINS - 1)]++;
  const double x = 2 * rank - 1;
  double before = 1, legendre = x;
  for (int degree = 1; degree <= BSM_RANK_TERMS; degree++) {
    ranks->terms[degree - 1] += sqrt(2 * degree + 1) * legendre;
    const double next = ((2 * degree + 1) * x * legendre - degree * before) / (degree + 1);
    before = legendre;
    legendre = next;
  }
}

double bsm_ranks_p_value(const bsm_ranks *ranks)
{
  double squares = 0;
  for (int k = 0; k < BSM_RANK_TERMS; k++)
    squares += ranks->terms[k] * ranks->terms[k];
  return ranks->count > 0 ? exp(bsm_log_gamma_q(BSM_RANK_TERMS / 2.0, squares / ranks->count / 2))
                          : 1;
}

const char *bsm_ranks_symptom(const bsm_ranks *ranks)
{
  static const char *const symptoms[BSM_RANK_TERMS][2] = {
      {"too high", "too low"},
      {"too wide", "too narrow"},
      {"wrongly skewed", "wrongly skewed"},
      {"wrong in its tails", "wrong in its tails"}};
  int worst = 0;
  for (int k = 1; k < BSM_RANK_TERMS; k++)
    if (fabs(ranks->terms[k]) > fabs(ranks->terms[worst]))
      worst = k;
  return symptoms[worst][ranks->terms[worst] > 0];
}

/* Keeps the `most` with the least p-values, in their own order. */
static bsm_rank_plot narrow(bsm_context *context, bsm_rank_plot plot, bsm_int most)
{
  if (plot.count <= most)
    return plot;
  double *p_values = bsm_allocate(context, (double)plot.count);
  for (bsm_int k = 0; k < plot.count; k++)
    p_values[k] = bsm_ranks_p_value(&plot.list[k]);
  for (bsm_int taken = 0; taken < most; taken++) {
    bsm_int least = 0;
    for (bsm_int k = 1; k < plot.count; k++)
      least = p_values[k] < p_values[least] ? k : least;
    p_values[least] = INFINITY;
  }
  bsm_ranks *list = BSM_NEW(context, bsm_ranks, most);
  for (bsm_int k = 0, kept = 0; k < plot.count; k++)
    if (isinf(p_values[k]))
      list[kept++] = plot.list[k];
  return (bsm_rank_plot){list, most, plot.level};
}

/* The count that reaches the top of the plot. */
static double scale_of(const bsm_ranks *ranks)
{
  double top = fmax(1, 2 * ranks->count / BSM_RANK_BINS);
  for (int bin = 0; bin < BSM_RANK_BINS; bin++)
    top = fmax(top, ranks->bins[bin]);
  return top;
}

void bsm_ranks_write_text(bsm_context *context, bsm_rank_plot plot, FILE *file)
{
  static const char bars[][4] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const bsm_rank_plot shown = narrow(context, plot, MOST_ROWS);
  int width = 0;
  for (const bsm_ranks *r = shown.list; r < shown.list + shown.count; r++)
    width = bsm_text_width(r->name) > width ? bsm_text_width(r->name) : width;
  fprintf(file, "%*s  %-*s  p-value\n", width, "", BSM_RANK_BINS, "ranks");
  for (const bsm_ranks *r = shown.list; r < shown.list + shown.count; r++) {
    bsm_write_text(r->name, file);
    fprintf(file, "%*s  ", width - bsm_text_width(r->name), "");
    for (int bin = 0; bin < BSM_RANK_BINS; bin++)
      fputs(bars[lround(8 * r->bins[bin] / scale_of(r))], file);
    const double p_value = bsm_ranks_p_value(r);
    fprintf(file, "  %7.2g%s%s\n", p_value, p_value < plot.level ? "  the posterior is " : "",
            p_value < plot.level ? bsm_ranks_symptom(r) : "");
  }
  if (shown.count < plot.count)
    fprintf(file, "... %" PRId64 " more, with greater p-values\n", plot.count - shown.count);
}

static void write_xml_text(const char *text, FILE *file)
{
  for (const char *end = text + strlen(text); text < end;) {
    const size_t length = bsm_utf8_length(text, end);
    const bool no_character = strncmp(text, "\xef\xbf", 2) == 0 && (unsigned char)text[2] >= 0xbe;
    if (length == 0 || (unsigned char)*text < ' ' || no_character)
      fputc('?', file);
    else if (strchr("<>&", *text))
      fprintf(file, "&#%d;", *text);
    else
      fwrite(text, 1, length, file);
    text += length ? length : 1;
  }
}

static void write_box(int x, int width, double lo, double hi, const char *colour, FILE *file)
{
  const long top = lround(PLOT_HEIGHT * fmin(hi, 1)), bottom = lround(PLOT_HEIGHT * fmax(lo, 0));
  fprintf(file, "<rect x=\"%d\" y=\"%ld\" width=\"%d\" height=\"%ld\" fill=\"%s\"/>\n", x,
          PLOT_HEIGHT + MARGIN - top, width, top - bottom, colour);
}

/* The grey band holds 99% of the bars of uniform ranks. */
static void write_panel(const bsm_ranks *ranks, double level, FILE *file)
{
  const double top = scale_of(ranks), p_value = bsm_ranks_p_value(ranks);
  const double mean = ranks->count / BSM_RANK_BINS,
               reach = 2.58 * sqrt(mean * (1 - 1.0 / BSM_RANK_BINS));
  fputs("<text>", file);
  write_xml_text(ranks->name, file);
  fprintf(file, " (p = %.2g)</text>\n", p_value);
  write_box(0, BSM_RANK_BINS * BAR_WIDTH, (mean - reach) / top, (mean + reach) / top, "#ddd", file);
  for (int bin = 0; bin < BSM_RANK_BINS; bin++)
    write_box(bin * BAR_WIDTH + 2, BAR_WIDTH - 4, 0, ranks->bins[bin] / top,
              p_value < level ? "#c0392b" : "#3b6ea5", file);
}

void bsm_ranks_write_svg(bsm_context *context, bsm_rank_plot plot, FILE *file)
{
  plot = narrow(context, plot, MOST_PANELS);
  const int count = (int)plot.count;
  fprintf(file,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
          "font-family=\"sans-serif\" "
          "font-size=\"12\">\n<title>Ranks of the true values among posterior draws</title>\n"
          "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
          (count < ACROSS ? count : ACROSS) * PANEL_WIDTH,
          (count + ACROSS - 1) / ACROSS * PANEL_HEIGHT);
  for (int k = 0; k < count; k++) {
    fprintf(file, "<g transform=\"translate(%d %d)\">\n", k % ACROSS * PANEL_WIDTH + MARGIN,
            k / ACROSS * PANEL_HEIGHT + 2 * MARGIN);
    write_panel(&plot.list[k], plot.level, file);
    fputs("</g>\n", file);
  }
  fputs("</svg>\n", file);
}
