/* Searches that compare heights and use no slopes, and so have no scale of their own. */
#include "answers/minimise.h"

#include <math.h>
#include <string.h>

#include "base/session.h"

enum { VALLEYS = 3, MOST_SECTIONS = 200, STEPS_PER_DIMENSION = 200 };

bool minimise_improves(double height, double other)
{
  return height < other && (isinf(other) || other - height > 1e-13 * fabs(other));
}

typedef struct {
  Curve *curve;
  void *context;
  double tolerance;
} Line;

static Spot spot_at(const Line *line, double x)
{
  return (Spot){x, line->curve(x, line->context)};
}

/* Golden sections of a bracket around `best`. */
static Spot narrow(const Line *line, double lo, Spot best, double hi)
{
  for (int step = 0; step < MOST_SECTIONS; step++) {
    if (hi - lo <= fmin(line->tolerance, 1e-6 * fabs(best.x)))
      break;
    const double far = best.x - lo > hi - best.x ? lo : hi;
    const Spot trial = spot_at(line, best.x + 0.381966011250105 * (far - best.x));
    if (trial.x == best.x)
      break;
    const bool better = minimise_improves(trial.height, best.height);
    *((trial.x < best.x) == better ? &hi : &lo) = better ? best.x : trial.x;
    best = better ? trial : best;
  }
  return best;
}

/* Doubles its step outwards from the end `best`, for as long as the curve falls. */
static Spot go_beyond(const Line *line, double inner, Spot best, double step)
{
  for (; isfinite(best.x + step); step *= 2) {
    const Spot next = spot_at(line, best.x + step);
    if (next.height == -INFINITY)
      break;
    if (!(next.height < best.height))
      return narrow(line, fmin(inner, next.x), best, fmax(inner, next.x));
    inner = best.x;
    best = next;
  }
  return (Spot){copysign(INFINITY, step), -INFINITY};
}

static Spot descend(const Line *line, const Spot *spots, ptrdiff_t k)
{
  const ptrdiff_t last = arrlen(spots) - 1;
  const double span = spots[last].x - spots[0].x;
  if (k == 0 || k == last)
    return go_beyond(line, spots[k == 0 ? 1 : last - 1].x, spots[k], k == 0 ? -span : span);
  return narrow(line, spots[k - 1].x, spots[k], spots[k + 1].x);
}

/* The lowest spot that no neighbour is below and that has not been tried; or -1. */
static ptrdiff_t next_valley(const Spot *spots, const bool *tried)
{
  ptrdiff_t best = -1;
  for (ptrdiff_t k = 0; k < arrlen(spots); k++) {
    const double left = k > 0 ? spots[k - 1].height : INFINITY;
    const double right = k + 1 < arrlen(spots) ? spots[k + 1].height : INFINITY;
    const double height = spots[k].height;
    if (!tried[k] && height <= fmin(left, right) && height < fmax(left, right) &&
        (best < 0 || height < spots[best].height))
      best = k;
  }
  return best;
}

Spot minimise_curve(Curve *curve, void *context, const double *marks, Spot start, double tolerance)
{
  const Line line = {curve, context, tolerance};
  Spot *spots = NULL, best = start;
  each (mark, marks)
    arrput(spots, spot_at(&line, *mark));
  bool *tried = session_alloc(arrlenu(spots));
  for (int valley = 0; valley < VALLEYS && arrlen(spots) > 1; valley++) {
    const ptrdiff_t k = next_valley(spots, tried);
    if (k < 0)
      break;
    tried[k] = true;
    const Spot found = descend(&line, spots, k);
    best = minimise_improves(found.height, best.height) ? found : best;
  }
  return best;
}

typedef struct {
  double *x, height;
} Corner;

typedef struct {
  Surface *surface;
  void *context;
  int size;
  Corner *corners; /* from the lowest up */
  double *centre;  /* of all but the highest */
} Simplex;

static void order_corners(Simplex *simplex)
{
  Corner *corners = simplex->corners;
  for (int k = 1; k <= simplex->size; k++)
    for (int j = k; j > 0 && corners[j].height < corners[j - 1].height; j--) {
      const Corner lower = corners[j];
      corners[j] = corners[j - 1];
      corners[j - 1] = lower;
    }
  for (int d = 0; d < simplex->size; d++) {
    simplex->centre[d] = 0;
    for (int k = 0; k < simplex->size; k++)
      simplex->centre[d] += corners[k].x[d] / simplex->size;
  }
}

static void place(const Simplex *simplex, Corner *corner, const double *from, const double *to,
                  double share)
{
  for (int d = 0; d < simplex->size; d++)
    corner->x[d] = from[d] + share * (to[d] - from[d]);
  corner->height = simplex->surface(corner->x, simplex->context);
}

static void step_simplex(Simplex *simplex, Corner *mirrored, Corner *other)
{
  Corner *corners = simplex->corners, *worst = &corners[simplex->size], *taken = mirrored;
  place(simplex, mirrored, simplex->centre, worst->x, -1);
  if (mirrored->height < corners[0].height) {
    place(simplex, other, simplex->centre, worst->x, -2);
    taken = other->height < mirrored->height ? other : mirrored;
  } else if (mirrored->height >= worst[-1].height) {
    place(simplex, other, simplex->centre, worst->x, mirrored->height < worst->height ? -0.5 : 0.5);
    taken = other->height < fmin(mirrored->height, worst->height) ? other : NULL;
  }
  if (taken) {
    const Corner old = *worst;
    *worst = *taken;
    *taken = old;
  }
  for (int k = 1; !taken && k <= simplex->size; k++)
    place(simplex, &corners[k], corners[0].x, corners[k].x, 0.5);
}

double minimise_surface(Surface *surface, void *context, double *x, const double *steps)
{
  const int size = (int)arrlen(x);
  const size_t bytes = (size_t)size * sizeof *x;
  /* Two more corners are for trials. */
  Corner *corners = session_alloc((size_t)(size + 3) * sizeof *corners);
  for (int k = 0; k < size + 3; k++) {
    corners[k].x = session_copy(x, bytes);
    if (k >= 1 && k <= size)
      corners[k].x[k - 1] += steps[k - 1];
    corners[k].height = surface(corners[k].x, context);
  }
  const double first = corners[0].height;
  Simplex simplex = {surface, context, size, corners, session_alloc(bytes)};
  order_corners(&simplex);
  for (int step = 0; step < STEPS_PER_DIMENSION * size &&
                     minimise_improves(corners[0].height, corners[size].height);
       step++) {
    step_simplex(&simplex, &corners[size + 1], &corners[size + 2]);
    order_corners(&simplex);
  }
  if (!minimise_improves(corners[0].height, first))
    return first;
  memcpy(x, corners[0].x, bytes);
  return corners[0].height;
}
