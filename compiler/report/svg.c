/* Writes marks, axes and whole figures as SVG. */
#include "report/svg.h"

#include "report/markup.h"

/* The colours are Okabe and Ito's, which stay apart under the common kinds of colour blindness. */
const char SVG_STYLE[] =
    "svg{font:11px 'Helvetica Neue',Arial,'Liberation Sans',sans-serif}"
    "svg text{fill:#57616c}"
    "svg path{fill:none;stroke-linejoin:round}"
    "svg .middle{text-anchor:middle}svg .end{text-anchor:end}"
    "svg .name{font-size:13px;fill:#1c2530}svg .strong{font-weight:600}"
    "svg .axis{stroke:#8b949e}svg .grid{stroke:#e8ebee}svg .frame{fill:none;stroke:#ccd2d8}"
    "svg .pale{fill:#dbeaf5}svg .light{fill:#b3d3ea}svg .deep{fill:#5fa2cf}"
    "svg .line{stroke:#0072b2;stroke-width:2}svg .contour{stroke:#00507d;stroke-linecap:round}"
    "svg .thin{stroke:#8cbcdd;stroke-width:1.3}svg .thick{stroke:#3b8dc2;stroke-width:4}"
    "svg .prior{stroke:#d98a00;stroke-width:1.8;stroke-dasharray:5 3}"
    "svg .exact{stroke:#1c2530;stroke-width:1.5}svg .even{stroke:#1c2530;stroke-dasharray:2 2}"
    "svg .truth{stroke:#d55e00;stroke-width:1.8}"
    "svg .dot{stroke-linecap:round;stroke-width:6.5}svg .small{stroke-width:3}"
    "svg .centre{stroke:#00507d}svg .datum{stroke:#1c2530}svg .draw{stroke:#8cbcdd;stroke-width:2}"
    "svg .some{stroke-width:4.5;opacity:.7}svg .many{stroke-width:2.6;opacity:.45}"
    "svg .fine{stroke-width:1.6}svg .veil{opacity:.6}"
    "svg .halo{stroke:#f6f8fa;stroke-width:3;paint-order:stroke}"
    "svg .trace{stroke-width:.7;opacity:.8}"
    "svg .chain0{color:#0072b2}svg .chain1{color:#e69f00}svg .chain2{color:#009e73}"
    "svg .chain3{color:#cc79a7}svg .chain4{color:#56b4e9}svg .chain5{color:#57616c}"
    "svg .stroked{stroke:currentColor}svg .filled{fill:currentColor;opacity:.8}"
    "svg .plate{fill:#f6f8fa;stroke:#b6bec7}svg .edge{stroke:#6b7580;stroke-width:1.1}"
    "svg .arrow{fill:#6b7580}svg .unknown{fill:#fff;stroke:#0072b2;stroke-width:1.4}"
    "svg .observed{fill:#b3d3ea;stroke:#0072b2;stroke-width:1.4}"
    "svg .named{fill:#fff;stroke:#6b7580}svg .given{fill:#e3e7eb}";

/* Far enough outside any figure, and within what renderers can draw. */
static const double FAR = 5000;

const char *svg_element(const Figure *figure)
{
  return format("<svg viewBox=\"0 0 %.0f %.0f\" width=\"%.0f\" role=\"img\" aria-label=\"%s\">\n"
                "%s</svg>\n",
                figure->width, figure->height, figure->width, markup_escape(figure->title),
                text_string(&figure->body));
}

const char *svg_document(const Figure *figures)
{
  enum { MARGIN = 16, HEADING = 26 };
  Text body = {0};
  double width = 0, top = MARGIN;
  each (figure, figures) {
    svg_text(&body, "name strong", MARGIN, top + NAME_SIZE, figure->title);
    text_add(&body, "<g transform=\"translate(%d %.0f)\"><desc>%s</desc>\n%s</g>\n", MARGIN,
             top + HEADING, markup_escape(figure->caption), text_string(&figure->body));
    width = fmax(width, figure->width + 2 * MARGIN);
    top += HEADING + figure->height + MARGIN;
  }
  return format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %.0f %.0f\" "
                "width=\"%.0f\" height=\"%.0f\">\n<style>%s</style>\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                width, top, width, top, SVG_STYLE, text_string(&body));
}

/* A tenth of a pixel is close enough. Whole numbers print several times as fast as doubles. */
static void add_point(Text *out, char command, double x, double y)
{
  const int across = (int)(10 * fmin(fmax(x, 0), FAR) + 0.5);
  const int down = (int)(10 * fmin(fmax(y, 0), FAR * 100) + 0.5);
  text_add(out, "%c%d.%d %d.%d", command, across / 10, across % 10, down / 10, down % 10);
}

void svg_text(Text *out, const char *style, double x, double y, const char *text)
{
  text_add(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", style, x, y,
           markup_escape(text));
}

static void open_path(Text *out, const char *style)
{
  text_add(out, "<path class=\"%s\" d=\"", style);
}

static void close_path(Text *out)
{
  text_add(out, "\"/>\n");
}

void svg_line(Text *out, const char *style, double x0, double y0, double x1, double y1)
{
  if (isnan(x0 + y0 + x1 + y1))
    return;
  open_path(out, style);
  add_point(out, 'M', x0, y0);
  add_point(out, 'L', x1, y1);
  close_path(out);
}

void svg_rectangle(Text *out, const char *style, double x, double y, double width, double height)
{
  text_add(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>\n",
           style, x, y, width, height);
}

void svg_key(Text *out, double *x, KeyShape shape, const char *style, const char *label)
{
  const double y = 9, width = shape == KEY_DOT ? 8 : 18;
  if (shape == KEY_AREA)
    svg_rectangle(out, style, *x, y - 5, width, 10);
  else if (shape == KEY_LINE)
    svg_line(out, style, *x, y, *x + width, y);
  else
    svg_line(out, style, *x + 4, y, *x + 4, y);
  svg_text(out, "", *x + width + 6, y + 4, label);
  *x += width + 26 + markup_width(label, LABEL_SIZE);
}

static double clamp(double place)
{
  return isnan(place) ? place : fmin(fmax(place, -FAR), FAR);
}

Panel panel_wide(Text *out, double height, Extent y)
{
  return (Panel){out, AXIS_ROOM, KEY_HEIGHT, FIGURE_WIDTH - AXIS_ROOM - 6, height, EXTENT_EMPTY, y};
}

double panel_x(const Panel *panel, double x)
{
  return panel->left + clamp((x - panel->x.lo) / (panel->x.hi - panel->x.lo) * panel->width);
}

double panel_y(const Panel *panel, double y)
{
  return panel->top + clamp((panel->y.hi - y) / (panel->y.hi - panel->y.lo) * panel->height);
}

static double widest_label(const Tick *ticks)
{
  double widest = 0;
  each (tick, ticks)
    widest = fmax(widest, markup_width(tick->label, LABEL_SIZE));
  return widest;
}

/* As many ticks as have room for their labels. */
static Tick *ticks_across(const Panel *panel, bool whole)
{
  for (int most = (int)fmin(panel->width / 36 + 1, 12);; most--) {
    Tick *ticks = scale_ticks(panel->x, most, whole);
    if (arrlen(ticks) < 2 ||
        panel_x(panel, ticks[1].value) - panel_x(panel, ticks[0].value) > widest_label(ticks) + 9)
      return ticks;
  }
}

void panel_x_axis(const Panel *panel, const char *name, int flags)
{
  const double bottom = panel->top + panel->height, right = panel->left + panel->width;
  const Tick *ticks = ticks_across(panel, flags & AXIS_WHOLE);
  each (tick, ticks) {
    const double x = panel_x(panel, tick->value), half = markup_width(tick->label, LABEL_SIZE) / 2;
    if (flags & AXIS_GRID)
      svg_line(panel->out, "grid", x, panel->top, x, bottom);
    svg_line(panel->out, "axis", x, bottom, x, bottom + 4);
    if (!(flags & AXIS_UNLABELLED) && x - half > panel->left - 5 && x + half < right + 5)
      svg_text(panel->out, "middle", x, bottom + 16, tick->label);
  }
  svg_line(panel->out, "axis", panel->left, bottom, right, bottom);
  if (name)
    svg_text(panel->out, "name middle", panel->left + panel->width / 2, bottom + 35,
             markup_shorten(name, NAME_SIZE, panel->width));
}

void panel_y_axis(const Panel *panel, const char *name, int flags)
{
  const int most = (int)(panel->height / 42) + 3;
  const Tick *ticks = scale_ticks(panel->y, most, flags & AXIS_WHOLE);
  if (arrlen(ticks) < 2)
    ticks = scale_ticks(panel->y, most + 1, flags & AXIS_WHOLE);
  const double room = AXIS_ROOM - (name ? 22 : 8);
  /* Long labels get smaller, since cutting them would lose the digits in which they differ. */
  text_add(panel->out, "<g font-size=\"%.1f\">\n",
           LABEL_SIZE * fmin(1, room / fmax(1, widest_label(ticks))));
  each (tick, ticks) {
    const double y = panel_y(panel, tick->value);
    if (flags & AXIS_GRID)
      svg_line(panel->out, "grid", panel->left, y, panel->left + panel->width, y);
    else
      svg_line(panel->out, "axis", panel->left - 4, y, panel->left, y);
    if (!(flags & AXIS_UNLABELLED))
      svg_text(panel->out, "end", panel->left - 7, y + 4, tick->label);
  }
  text_add(panel->out, "</g>\n");
  if (!name)
    return;
  text_add(panel->out, "<g transform=\"translate(%.1f %.1f) rotate(-90)\">",
           panel->left - AXIS_ROOM + NAME_SIZE - 1, panel->top + panel->height / 2);
  svg_text(panel->out, "name middle", 0, 0, markup_shorten(name, NAME_SIZE, panel->height));
  text_add(panel->out, "</g>\n");
}

void panel_title(const Panel *panel, const char *title, const char *remark)
{
  const double taken = remark ? markup_width(remark, LABEL_SIZE) + 10 : 0;
  const bool both = remark && panel->width - taken >= fmin(markup_width(title, NAME_SIZE + 1), 90);
  svg_text(panel->out, "name strong", panel->left, panel->top - 8,
           markup_shorten(title, NAME_SIZE + 1, panel->width - (both ? taken : 0)));
  if (both)
    svg_text(panel->out, "end", panel->left + panel->width, panel->top - 8, remark);
}

/* An inner <svg> clips without the page-wide id that a <clipPath> needs. */
void panel_begin(const Panel *panel)
{
  const double x = panel->left, y = panel->top, width = panel->width, height = panel->height;
  text_add(panel->out,
           "<svg x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" "
           "viewBox=\"%.1f %.1f %.1f %.1f\">\n",
           x, y, width, height, x, y, width, height);
}

void panel_end(const Panel *panel)
{
  text_add(panel->out, "</svg>\n");
}

static void add_datum(const Panel *panel, char command, double x, double y)
{
  add_point(panel->out, command, panel_x(panel, x), panel_y(panel, y));
}

void panel_curve(const Panel *panel, const char *style, const double *x, const double *y)
{
  open_path(panel->out, style);
  bool joined = false;
  for (ptrdiff_t k = 0; k < arrlen(x); k++) {
    const bool shown = isfinite(x[k]) && isfinite(y[k]);
    if (shown)
      add_datum(panel, joined ? ' ' : 'M', x[k], y[k]);
    joined = shown;
  }
  close_path(panel->out);
}

void panel_dots(const Panel *panel, const char *style, const double *x, const double *y)
{
  open_path(panel->out, format("dot %s", style));
  for (ptrdiff_t k = 0; k < arrlen(x); k++)
    if (x[k] >= panel->x.lo && x[k] <= panel->x.hi && y[k] >= panel->y.lo && y[k] <= panel->y.hi) {
      add_datum(panel, 'M', x[k], y[k]);
      text_add(panel->out, "h0");
    }
  close_path(panel->out);
}

void panel_band(const Panel *panel, const char *style, const double *x, const double *lo,
                const double *hi)
{
  open_path(panel->out, style);
  char command = 'M';
  for (ptrdiff_t step = 0, count = arrlen(x); step < 2 * count; step++) {
    const ptrdiff_t k = step < count ? step : 2 * count - 1 - step;
    if (!isfinite(x[k]) || !isfinite(lo[k]) || !isfinite(hi[k]))
      continue;
    add_datum(panel, command, x[k], step < count ? hi[k] : lo[k]);
    command = ' ';
  }
  close_path(panel->out);
}

static void add_box(const Panel *panel, double x, double half_width, double lo, double hi)
{
  add_datum(panel, 'M', x - half_width, lo);
  add_datum(panel, ' ', x - half_width, hi);
  add_datum(panel, ' ', x + half_width, hi);
  add_datum(panel, ' ', x + half_width, lo);
}

void panel_boxes(const Panel *panel, const char *style, const double *x, double half_width,
                 const double *lo, const double *hi)
{
  open_path(panel->out, style);
  for (ptrdiff_t k = 0; k < arrlen(x); k++)
    if (lo[k] < hi[k])
      add_box(panel, x[k], half_width, lo[k], hi[k]);
  close_path(panel->out);
}

void panel_bars(const Panel *panel, const char *style, Bins bins, const double *heights,
                Extent part)
{
  const double gap = bins.width * (bins.count < 16 ? 0.06 : 0.04);
  open_path(panel->out, style);
  for (int bin = 0; bin < bins.count; bin++) {
    const double middle = bins.lo + (bin + 0.5) * bins.width;
    if (heights[bin] > 0 && middle >= part.lo && middle <= part.hi)
      add_box(panel, middle, bins.width / 2 - gap, 0, heights[bin]);
  }
  close_path(panel->out);
}

void panel_segment(const Panel *panel, const char *style, double x0, double y0, double x1,
                   double y1)
{
  svg_line(panel->out, style, panel_x(panel, x0), panel_y(panel, y0), panel_x(panel, x1),
           panel_y(panel, y1));
}

void panel_upright(const Panel *panel, const char *style, double x)
{
  if (x >= panel->x.lo && x <= panel->x.hi)
    panel_segment(panel, style, x, panel->y.lo, x, panel->y.hi);
}
