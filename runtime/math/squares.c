/* Sums of squares, compressed by a streaming QR factorisation. Rows wait in a queue. When it is
 * full, each group's rows are folded into its triangle by Householder reflections. */
#include "base/context.h"
#include "bsm_linear.h"
#include "math/dense.h"
#include "math/loops.h"

#include <math.h>
#include <string.h>

/* A block of rows is held by column. Its spacing keeps columns out of each other's cache sets. */
enum { BLOCK = 128, SPACING = BLOCK + 8, LONGEST_QUEUE = 2048, PANEL = 16 };

struct bsm_squares {
  bsm_int groups, columns;
  double *triangles; /* [group][row][column] */
  bsm_int queued, capacity;
  double *queue;
  int *latest;  /* by group: its last row in the queue, from 1; or 0 */
  int *earlier; /* by row: the same for the row before it */
  bsm_int *owners;
  double *block, *products;
};

bsm_squares *bsm_squares_new(bsm_context *context, double groups, double columns)
{
  bsm_squares *s = BSM_NEW(context, bsm_squares, 1);
  s->triangles = bsm_allocate(context, groups * columns * columns);
  s->groups = (bsm_int)groups;
  s->columns = (bsm_int)columns;
  s->capacity = (bsm_int)fmin(LONGEST_QUEUE, fmax(BLOCK, 8 * groups));
  s->queue = bsm_allocate(context, (double)s->capacity * columns);
  s->latest = BSM_NEW(context, int, s->groups);
  s->earlier = BSM_NEW(context, int, s->capacity);
  s->owners = BSM_NEW(context, bsm_int, s->capacity);
  s->block = bsm_allocate(context, SPACING * columns);
  s->products = bsm_allocate(context, PANEL * columns);
  return s;
}

/* For numbers whose squares overflow or underflow. */
static double careful_length(bsm_int n, const double *x)
{
  double length = 0;
  for (bsm_int i = 0; i < n; i++)
    length = hypot(length, x[i]);
  return length;
}

/* Turns x into the v, and returns the tau, for which I - tau (1, v)(1, v)' moves all of the vector
 * (pivot, x) into the pivot. */
BSM_INLINE double make_reflection(bsm_int n, double *pivot, double *x)
{
  const double square = bsm_loop_dot(n, x, x);
  const double total = square + *pivot * *pivot;
  double length = sqrt(total);
  if (!(square > 1e-280 && total < 1e280)) {
    length = careful_length(n, x);
    if (length < 1e-300)
      return 0;
    length = hypot(length, *pivot);
  }
  length = copysign(length, *pivot);
  const double head = *pivot + length;
  const double scale = 1 / head;
  for (bsm_int i = 0; i < n; i++)
    x[i] *= scale;
  *pivot = -length;
  return head / length;
}

/* Applies a panel's reflections to all later columns at once, as two matrix products. */
BSM_INLINE void reflect_rest(bsm_squares *s, double *r, bsm_int rows, bsm_int first,
                             const double *taus)
{
  const bsm_int rest = s->columns - first - PANEL;
  const double *v = s->block + first * SPACING;
  double *x = s->block + (first + PANEL) * SPACING;
  bsm_fill(PANEL * rest, 0, s->products);
  bsm_add_product(PANEL, rest, rows, 1, (bsm_view){v, SPACING, 1}, (bsm_view){x, 1, SPACING},
                  s->products, rest);
  for (bsm_int j = 0; j < PANEL; j++) {
    double *w = s->products + j * rest;
    double *row = r + (first + j) * s->columns + first + PANEL;
    for (bsm_int k = 0; k < j; k++)
      bsm_loop_axpy(rest, -bsm_loop_dot(rows, v + j * SPACING, v + k * SPACING),
                    s->products + k * rest, w);
    for (bsm_int i = 0; i < rest; i++) {
      w[i] = taus[j] * (w[i] + row[i]);
      row[i] -= w[i];
    }
  }
  bsm_add_product(rest, rows, PANEL, -1, (bsm_view){s->products, 1, rest},
                  (bsm_view){v, SPACING, 1}, x, SPACING);
}

BSM_INLINE void fold_rows(bsm_squares *s, double *r, bsm_int rows)
{
  const bsm_int columns = s->columns;
  for (bsm_int first = 0, end = 0; first < columns; first = end) {
    end = columns - first > 4 * (bsm_int)PANEL ? first + PANEL : columns;
    double taus[4 * PANEL];
    for (bsm_int j = first; j < end; j++) {
      double *v = s->block + j * SPACING;
      const double tau = taus[j - first] = make_reflection(rows, r + j * columns + j, v);
      for (bsm_int k = j + 1; k < end; k++) {
        double *x = s->block + k * SPACING;
        const double w = tau * (r[j * columns + k] + bsm_loop_dot(rows, v, x));
        r[j * columns + k] -= w;
        bsm_loop_axpy(rows, -w, v, x);
      }
    }
    if (end < columns)
      reflect_rest(s, r, rows, first, taus);
  }
}

BSM_KERNEL static void empty_queue(bsm_squares *s)
{
  const bsm_int columns = s->columns;
  for (bsm_int i = 0; i < s->queued; i++) {
    int *latest = &s->latest[s->owners[i]];
    while (*latest != 0) {
      bsm_int rows = 0;
      for (; *latest != 0 && rows < BLOCK; rows++, *latest = s->earlier[*latest - 1])
        for (bsm_int j = 0; j < columns; j++)
          s->block[j * SPACING + rows] = s->queue[(*latest - 1) * columns + j];
      double *r = s->triangles + s->owners[i] * columns * columns;
      if (rows == BLOCK) /* a known length unrolls the loops */
        fold_rows(s, r, BLOCK);
      else
        fold_rows(s, r, rows);
    }
  }
  s->queued = 0;
}

void bsm_squares_add(bsm_squares *squares, double group, const double *row)
{
  const bsm_int at = squares->queued++;
  const bsm_int owner = (bsm_int)group;
  memcpy(squares->queue + at * squares->columns, row, squares->columns * sizeof *row);
  squares->owners[at] = owner;
  squares->earlier[at] = squares->latest[owner];
  squares->latest[owner] = (int)squares->queued;
  if (squares->queued == squares->capacity)
    empty_queue(squares);
}

void bsm_squares_finish(bsm_squares *squares, double *triangles)
{
  empty_queue(squares);
  const bsm_int n = squares->columns;
  for (bsm_int group = 0; group < squares->groups; group++)
    for (bsm_int i = 0; i < n; i++) {
      const double *row = squares->triangles + (group * n + i) * n;
      const double sign = row[i] < 0 ? -1 : 1;
      for (bsm_int j = 0; j < n; j++)
        triangles[(i * n + j) * squares->groups + group] = j < i ? 0 : sign * row[j];
    }
}
