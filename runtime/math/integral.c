/* Integrates a density of one variable, whose scale and place are not known, on the log scale.
 *
 * It scans points at every scale for the highest, and closes in on that. Panels then grow
 * geometrically from the peak, from zero and from the ends of the range, so that sharp peaks, poles
 * at the ends and long tails are all resolved. The panels that disagree most with their halves are
 * split until the total is settled. A sum over whole numbers is the same with other rules. */
#include "bsm_plain.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
  MOST_POINTS = 4096,
  MOST_PANELS = 5000,
  ZOOM_POINTS = 17,
  MOST_ZOOMS = 24,
  NODES = 5,
  PANEL_POINTS = 3 * NODES,               /* a rule on the whole, and on each half */
  BATCH = MOST_POINTS / PANEL_POINTS - 1, /* panels */
};

/* Gauss-Legendre, on [0, 1]. */
static const double NODE[NODES] = {0.046910077030668004, 0.23076534494715845, 0.5,
                                   0.76923465505284155, 0.95308992296933200};
static const double WEIGHT[NODES] = {0.11846344252809454, 0.23931433524968324, 0.28444444444444444,
                                     0.23931433524968324, 0.11846344252809454};

static const double TOLERANCE = 1e-11;
static const double ACCEPTABLE = 1e-4; /* of a total that panels or doubles ran out on */
static const double FARTHEST = 1e100;

/* For whole numbers, the cell of k runs from k - 1/2 to k + 1/2. */
typedef struct {
  double lo, hi;
  double log_area, log_error; /* NaN until it is measured */
} Panel;

typedef enum { SCANNING, MEASURING } Stage;

typedef struct __attribute__((may_alias)) {
  double values[MOST_POINTS];
  double points[MOST_POINTS];
  Panel panels[MOST_PANELS];
  double lo, hi;
  int count, panel_count, zooms;
  Stage stage;
  bool whole;
} Integral;

static_assert(sizeof(Integral) <= BSM_INTEGRAL_SIZE * sizeof(double), "the integral must fit");

static int compare(const void *a, const void *b)
{
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static void add_point(Integral *integral, double x)
{
  if (x >= integral->lo && x <= integral->hi && integral->count < MOST_POINTS)
    integral->points[integral->count++] = x;
}

/* Points either side of `centre`, at distances that grow by a factor of 2, and of 16 where they
 * are far from 1. */
static void add_rays(Integral *integral, double centre)
{
  add_point(integral, centre);
  double distance = integral->whole ? 1 : fmax(1e-300, 1024 * DBL_EPSILON * fabs(centre));
  while (distance < FARTHEST) {
    add_point(integral, centre - distance);
    add_point(integral, centre + distance);
    distance *= distance > 1e-12 && distance < 1e12 ? 2 : 16;
  }
}

static void sort_points(Integral *integral)
{
  qsort(integral->points, (size_t)integral->count, sizeof(double), compare);
  int kept = 0;
  for (int k = 0; k < integral->count; k++)
    if (kept == 0 || integral->points[k] != integral->points[kept - 1])
      integral->points[kept++] = integral->points[k];
  integral->count = kept;
}

static void lay_grid(Integral *integral, double centre, int even_points)
{
  integral->count = 0;
  for (int k = 0; k <= even_points; k++)
    add_point(integral, integral->lo + (integral->hi - integral->lo) * k / even_points);
  add_point(integral, integral->hi);
  add_rays(integral, centre);
  if (centre != 0)
    add_rays(integral, 0);
  if (integral->lo != 0 && integral->lo > -FARTHEST)
    add_rays(integral, integral->lo);
  if (integral->hi != 0 && integral->hi < FARTHEST)
    add_rays(integral, integral->hi);
}

static double ask(Integral *integral)
{
  for (int k = 0; k < integral->count; k++)
    integral->values[k] = integral->points[k];
  return integral->count;
}

static double ask_scan(Integral *integral)
{
  for (int k = 0; integral->whole && k < integral->count; k++)
    integral->points[k] = fmin(round(integral->points[k]), floor(integral->hi));
  for (int k = 0; integral->whole && k < integral->count; k++)
    integral->points[k] = fmax(integral->points[k], ceil(integral->lo));
  sort_points(integral);
  return ask(integral);
}

static double finish(Integral *integral, double log_area)
{
  integral->values[0] = log_area;
  return 0;
}

double bsm_integral_begin(double *work, double lo, double hi, double whole)
{
  Integral *integral = (Integral *)work;
  integral->whole = whole != 0;
  integral->lo = fmax(integral->whole ? ceil(lo) - 0.5 : lo, -FARTHEST);
  integral->hi = fmin(integral->whole ? floor(hi) + 0.5 : hi, FARTHEST);
  integral->stage = SCANNING;
  integral->zooms = integral->panel_count = 0;
  if (isnan(lo) || isnan(hi) || !(integral->lo < integral->hi))
    return finish(integral, -INFINITY);
  lay_grid(integral, 0, 1024);
  return ask_scan(integral);
}

/* A panel with so few whole numbers is summed term by term. */
static bool is_summed(const Integral *integral, const Panel *panel)
{
  return integral->whole && panel->hi - panel->lo <= PANEL_POINTS;
}

static double middle_of(const Integral *integral, const Panel *panel)
{
  const double middle = panel->lo + (panel->hi - panel->lo) / 2;
  return integral->whole ? floor(middle) + 0.5 : middle;
}

static double point_of(const Integral *integral, const Panel *panel, int k)
{
  if (is_summed(integral, panel))
    return fmin(panel->lo + 0.5 + k, panel->hi - 0.5);
  const double middle = middle_of(integral, panel);
  const double lo = k / NODES == 2 ? middle : panel->lo, hi = k / NODES == 1 ? middle : panel->hi;
  const double x = lo + (hi - lo) * NODE[k % NODES];
  return integral->whole ? round(x) : x;
}

static double ask_panels(Integral *integral)
{
  integral->count = 0;
  for (int p = 0; p < integral->panel_count && integral->count < BATCH * PANEL_POINTS; p++)
    for (int k = 0; isnan(integral->panels[p].log_area) && k < PANEL_POINTS; k++)
      integral->points[integral->count++] = point_of(integral, &integral->panels[p], k);
  return ask(integral);
}

static double start_measuring(Integral *integral, double peak)
{
  lay_grid(integral, peak, 32);
  for (int k = 0; integral->whole && k < integral->count; k++)
    integral->points[k] = fmin(floor(integral->points[k]) + 0.5, integral->hi);
  sort_points(integral);
  for (int k = 1; k < integral->count; k++)
    integral->panels[integral->panel_count++] =
        (Panel){integral->points[k - 1], integral->points[k], NAN, NAN};
  integral->stage = MEASURING;
  return ask_panels(integral);
}

static double scan(Integral *integral)
{
  int best = 0;
  for (int k = 1; k < integral->count; k++)
    if (integral->values[k] > integral->values[best])
      best = k;
  const double peak = integral->points[best];
  const double lo = integral->points[best > 0 ? best - 1 : best];
  const double hi = integral->points[best + 1 < integral->count ? best + 1 : best];
  if (++integral->zooms == MOST_ZOOMS || hi - lo <= (integral->whole ? 2 : 1e-13 * fabs(peak)))
    return start_measuring(integral, peak);
  integral->count = 0;
  add_point(integral, peak);
  for (int k = 0; k < ZOOM_POINTS; k++)
    add_point(integral, lo + (hi - lo) * k / (ZOOM_POINTS - 1));
  return ask_scan(integral);
}

static void measure(const Integral *integral, Panel *panel, const double *values)
{
  double top = -DBL_MAX, coarse = 0, fine = 0;
  for (int k = 0; k < PANEL_POINTS; k++)
    top = fmax(top, values[k]);
  const double middle = middle_of(integral, panel);
  const double widths[] = {panel->hi - panel->lo, middle - panel->lo, panel->hi - middle};
  for (int k = 0; k < PANEL_POINTS; k++) {
    const double height = exp(values[k] - top);
    if (is_summed(integral, panel))
      coarse = fine += k < widths[0] ? height : 0;
    else
      *(k < NODES ? &coarse : &fine) += height * WEIGHT[k % NODES] * widths[k / NODES];
  }
  panel->log_area = top + log(fine);
  panel->log_error = top + log(fabs(fine - coarse));
}

static double log_total(const Integral *integral, bool of_errors)
{
  double top = -DBL_MAX, sum = 0;
  for (int p = 0; p < integral->panel_count; p++)
    top = fmax(top, of_errors ? integral->panels[p].log_error : integral->panels[p].log_area);
  for (int p = 0; p < integral->panel_count; p++)
    sum += exp((of_errors ? integral->panels[p].log_error : integral->panels[p].log_area) - top);
  return top + log(sum);
}

/* Halves the panels whose errors are near the worst; false if none can be halved. */
static bool split_worst(Integral *integral, double log_area)
{
  const int count = integral->panel_count;
  double worst = -INFINITY;
  for (int pass = 0; pass < 2; pass++)
    for (int p = 0; p < count && integral->panel_count < MOST_PANELS; p++) {
      Panel *panel = &integral->panels[p];
      const double middle = middle_of(integral, panel);
      if (!(panel->log_error > log_area + log(TOLERANCE)) ||
          panel->hi - panel->lo < fmax(1e-300, 256 * DBL_EPSILON * fabs(middle)))
        continue;
      worst = fmax(worst, panel->log_error);
      if (pass == 1 && panel->log_error > worst - 4) {
        integral->panels[integral->panel_count++] = (Panel){middle, panel->hi, NAN, NAN};
        *panel = (Panel){panel->lo, middle, NAN, NAN};
      }
    }
  return integral->panel_count > count;
}

/* A density whose last panel before an open end still holds mass has no integral. */
static bool diverges(const Integral *integral, double log_area)
{
  for (int p = 0; p < integral->panel_count; p++) {
    const Panel *panel = &integral->panels[p];
    if (fmax(-panel->lo, panel->hi) > FARTHEST / 256 &&
        panel->log_area > log_area + log(ACCEPTABLE))
      return true;
  }
  return false;
}

static double refine(Integral *integral)
{
  int used = 0;
  for (int p = 0; p < integral->panel_count && used < integral->count; p++)
    if (isnan(integral->panels[p].log_area)) {
      measure(integral, &integral->panels[p], &integral->values[used]);
      used += PANEL_POINTS;
    }
  if (ask_panels(integral) > 0)
    return integral->count;
  const double log_area = log_total(integral, false);
  if (diverges(integral, log_area))
    return finish(integral, INFINITY);
  if (split_worst(integral, log_area))
    return ask_panels(integral);
  const bool unsettled = log_total(integral, true) > log_area + log(ACCEPTABLE);
  return finish(integral, unsettled ? NAN : log_area);
}

double bsm_integral_next(double *work)
{
  Integral *integral = (Integral *)work;
  /* A pole has no width, and a density that is negative or undefined counts as zero. */
  for (int k = 0; k < integral->count; k++)
    if (!(integral->values[k] < INFINITY))
      integral->values[k] = -INFINITY;
  return integral->stage == SCANNING ? scan(integral) : refine(integral);
}
