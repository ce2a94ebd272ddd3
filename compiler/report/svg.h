/* Drawing in SVG. A `style` is a class of the style sheet; all other text is escaped here. */
#ifndef BSMC_SVG_H
#define BSMC_SVG_H

#include "report/sample.h"

enum { FIGURE_WIDTH = 880, LABEL_SIZE = 11, NAME_SIZE = 13, KEY_HEIGHT = 28 };

typedef struct {
  const char *title, *caption; /* plain text */
  Text body;
  double width, height;
} Figure;

extern const char SVG_STYLE[];

/* For a page that has SVG_STYLE. */
const char *svg_element(const Figure *figure);
/* A file with the figures, an stb_ds array, one below another. */
const char *svg_document(const Figure *figures);

/* ---- In pixels ---- */

void svg_text(Text *out, const char *style, double x, double y, const char *text);
void svg_line(Text *out, const char *style, double x0, double y0, double x1, double y1);
void svg_rectangle(Text *out, const char *style, double x, double y, double width, double height);

typedef enum { KEY_AREA, KEY_LINE, KEY_DOT } KeyShape;

/* Adds an entry to the key along the top of a figure, and moves `x` past it. */
void svg_key(Text *out, double *x, KeyShape shape, const char *style, const char *label);

/* ---- In the units of the data ---- */

typedef struct {
  Text *out;
  double left, top, width, height;
  Extent x, y;
} Panel;

double panel_x(const Panel *panel, double x);
double panel_y(const Panel *panel, double y);

enum { AXIS_WHOLE = 1, AXIS_GRID = 2, AXIS_UNLABELLED = 4 };

/* `name` may be NULL. The upright axis needs AXIS_ROOM to its left. */
enum { AXIS_ROOM = 64 };
/* One that fills a figure's width below its key. Its extent across is still empty. */
Panel panel_wide(Text *out, double height, Extent y);
void panel_x_axis(const Panel *panel, const char *name, int flags);
void panel_y_axis(const Panel *panel, const char *name, int flags);
void panel_title(const Panel *panel, const char *title, const char *remark);

/* What is drawn between these two is cut to the panel. */
void panel_begin(const Panel *panel);
void panel_end(const Panel *panel);

/* The coordinates are stb_ds arrays. Points that are not finite are left out. */
void panel_curve(const Panel *panel, const char *style, const double *x, const double *y);
void panel_dots(const Panel *panel, const char *style, const double *x, const double *y);
void panel_band(const Panel *panel, const char *style, const double *x, const double *lo,
                const double *hi);
void panel_boxes(const Panel *panel, const char *style, const double *x, double half_width,
                 const double *lo, const double *hi);
/* A bar for each bin whose middle is within `part`. */
void panel_bars(const Panel *panel, const char *style, Bins bins, const double *heights,
                Extent part);
void panel_segment(const Panel *panel, const char *style, double x0, double y0, double x1,
                   double y1);
void panel_upright(const Panel *panel, const char *style, double x);

#define EXTENT_ALL ((Extent){-INFINITY, INFINITY})

#endif
