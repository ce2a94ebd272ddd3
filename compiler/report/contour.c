/* Smooths a two-way histogram, and traces a level of it by marching squares. */
#include "report/contour.h"

#include <string.h>

enum { CELLS = 32, SMOOTHINGS = 4 };

typedef double Grid[CELLS][CELLS];

typedef struct {
  double x, y;
} Place;

/* The histogram is of x and of what y adds to a line on x, so that a thin ridge stays thin. */
typedef struct {
  Bins across, up;
  double slope, pivot;
} Frame;

static Frame frame_of(const double *x, const double *y, Extent across, Extent up)
{
  const double r = sample_correlation(x, y);
  Frame frame = {bins_over(extent_padded(across, 0.05), CELLS, false),
                 .pivot = (across.lo + across.hi) / 2};
  frame.slope = fabs(r) > 0.3 ? r * (up.hi - up.lo) / (across.hi - across.lo) : 0;
  Extent rest = EXTENT_EMPTY;
  for (ptrdiff_t k = 0; k < arrlen(x); k++)
    if (x[k] >= across.lo && x[k] <= across.hi && y[k] >= up.lo && y[k] <= up.hi)
      extent_hold(&rest, y[k] - frame.slope * (x[k] - frame.pivot));
  frame.up = bins_over(extent_padded(rest, 0.05), CELLS, false);
  return frame;
}

/* Averages along the rows, and transposes. */
static void smooth(Grid grid)
{
  Grid next;
  for (int i = 0; i < CELLS; i++)
    for (int j = 0; j < CELLS; j++)
      next[j][i] = (grid[i][j - (j > 0)] + 2 * grid[i][j] + grid[i][j + (j < CELLS - 1)]) / 4;
  memcpy(grid, next, sizeof next);
}

static void add_place(Contour *contour, const Frame *frame, Place place)
{
  const double x = frame->across.lo + (place.x + 0.5) * frame->across.width;
  arrput(contour->x, x);
  arrput(contour->y,
         frame->up.lo + (place.y + 0.5) * frame->up.width + frame->slope * (x - frame->pivot));
}

static void cross_square(Contour *contour, const Frame *frame, Grid grid, int i, int j,
                         double level)
{
  static const int CORNERS[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
  int crossings = 0;
  for (int side = 0; side < 4; side++) {
    const int *a = CORNERS[side], *b = CORNERS[side + 1];
    const double from = grid[i + a[0]][j + a[1]], to = grid[i + b[0]][j + b[1]];
    if ((from < level) == (to < level))
      continue;
    const double t = (level - from) / (to - from);
    add_place(contour, frame, (Place){i + a[0] + t * (b[0] - a[0]), j + a[1] + t * (b[1] - a[1])});
    if (++crossings % 2 == 0)
      add_place(contour, frame, (Place){NAN, NAN});
  }
}

static bool find_cell(const Frame *frame, double x, double y, int *i, int *j)
{
  *i = bins_find(frame->across, x);
  *j = bins_find(frame->up, y - frame->slope * (x - frame->pivot));
  return *i >= 0 && *j >= 0;
}

/* The level goes by the counts before smoothing, which would spread them outward. */
static double level_holding(Grid counts, Grid smoothed, double wanted)
{
  double lo = 0, hi = wanted;
  for (int halving = 0; halving < 24; halving++) {
    const double level = (lo + hi) / 2;
    double held = 0;
    for (int i = 0; i < CELLS; i++)
      for (int j = 0; j < CELLS; j++)
        held += smoothed[i][j] >= level ? counts[i][j] : 0;
    *(held >= wanted ? &lo : &hi) = level;
  }
  return lo;
}

Contour contour_of(const double *x, const double *y, Extent across, Extent up, double share)
{
  const Frame frame = frame_of(x, y, across, up);
  Grid counts = {0}, smoothed;
  for (ptrdiff_t k = 0; k < arrlen(x); k++) {
    int i, j;
    if (find_cell(&frame, x[k], y[k], &i, &j))
      counts[i][j]++;
  }
  memcpy(smoothed, counts, sizeof counts);
  for (int pass = 0; pass < 2 * SMOOTHINGS; pass++)
    smooth(smoothed);
  const double level = level_holding(counts, smoothed, share * (double)arrlen(x));
  Contour contour = {0};
  for (int i = 0; i < CELLS - 1; i++)
    for (int j = 0; j < CELLS - 1; j++)
      cross_square(&contour, &frame, smoothed, i, j, level);
  return contour;
}
