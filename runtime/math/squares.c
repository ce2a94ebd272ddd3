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
  bsm_int groups, leading, columns;
  bsm_squares *pooled; /* one group, all of whose columns lead; or NULL */
  double *triangles;   /* [group][row][column] */
  bsm_int queued, capacity;
  double *queue;
  int *latest;  /* by group: its last row in the queue, from 1; or 0 */
  int *earlier; /* by row: the same for the row before it */
  bsm_int *owners;
  double *block, *products;
};

static bsm_squares *new_level(bsm_context *context, double groups, double leading, double columns)
{
  bsm_squares *s = BSM_NEW(context, bsm_squares, 1);
  s->triangles = bsm_allocate(context, groups * leading * columns);
  s->groups = (bsm_int)groups;
  s->leading = (bsm_int)leading;
  s->columns = (bsm_int)columns;
  s->capacity = (bsm_int)fmin(LONGEST_QUEUE, fmax(BLOCK, 8 * groups));
  s->queue = bsm_allocate(context, (double)s->capacity * columns);
  s->latest = BSM_NEW(context, int, s->groups);
  s->earlier = BSM_NEW(context, int, s->capacity);
  s->owners = BSM_NEW(context, bsm_int, s->capacity);
  s->block = bsm_allocate(context, SPACING * columns);
  s->products = bsm_allocate(context, 2 * PANEL * columns);
  return s;
}

bsm_squares *bsm_squares_new(bsm_context *context, double groups, double leading, double columns)
{
  bsm_squares *s = new_level(context, groups, leading, columns);
  if (leading < columns)
    s->pooled = new_level(context, 1, columns - leading, columns - leading);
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
  double *dots = s->products + PANEL * rest; /* of each column from `first` with each reflection */
  bsm_fill(PANEL * (PANEL + rest), 0, dots);
  bsm_add_product(PANEL + rest, PANEL, rows, 1, (bsm_view){v, SPACING, 1},
                  (bsm_view){v, 1, SPACING}, dots, PANEL);
  for (bsm_int j = 0; j < PANEL; j++) {
    double *w = s->products + j * rest;
    double *row = r + (first + j) * s->columns + first + PANEL;
    for (bsm_int i = 0; i < rest; i++)
      w[i] = dots[(PANEL + i) * PANEL + j];
    for (bsm_int k = 0; k < j; k++)
      bsm_loop_axpy(rest, -dots[j * PANEL + k], s->products + k * rest, w);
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
  for (bsm_int first = 0, end = 0; first < s->leading; first = end) {
    const bool blocked = s->leading - first > 4 * (bsm_int)PANEL;
    end = blocked ? first + PANEL : s->leading;
    double taus[4 * PANEL];
    for (bsm_int j = first; j < end; j++) {
      double *v = s->block + j * SPACING;
      const double tau = taus[j - first] = make_reflection(rows, r + j * columns + j, v);
      for (bsm_int k = j + 1; k < (blocked ? end : columns); k++) {
        double *x = s->block + k * SPACING;
        const double w = tau * (r[j * columns + k] + bsm_loop_dot(rows, v, x));
        r[j * columns + k] -= w;
        bsm_loop_axpy(rows, -w, v, x);
      }
    }
    if (blocked)
      reflect_rest(s, r, rows, first, taus);
  }
}

/* The place of a new row. Whoever fills it must then empty the queue if it is full. */
BSM_INLINE double *enqueue(bsm_squares *s, bsm_int owner)
{
  const bsm_int at = s->queued++;
  s->owners[at] = owner;
  s->earlier[at] = s->latest[owner];
  s->latest[owner] = (int)s->queued;
  return s->queue + at * s->columns;
}

static void empty_queue(bsm_squares *s);

/* Passes on what the block's rows still hold beyond the leading columns. */
static void pool_rows(const bsm_squares *s, bsm_int rows)
{
  for (bsm_int i = 0; i < rows; i++) {
    double *row = enqueue(s->pooled, 0);
    for (bsm_int j = s->leading; j < s->columns; j++)
      row[j - s->leading] = s->block[j * SPACING + i];
    if (s->pooled->queued == s->pooled->capacity)
      empty_queue(s->pooled);
  }
}

/* Folds a group's latest rows, as many as fit in a block, and counts them. */
BSM_KERNEL static bsm_int fold_group(bsm_squares *s, bsm_int owner)
{
  const bsm_int columns = s->columns;
  bsm_int rows = 0;
  int at = s->latest[owner];
  for (; at != 0 && rows < BLOCK; rows++, at = s->earlier[at - 1])
    for (bsm_int j = 0; j < columns; j++)
      s->block[j * SPACING + rows] = s->queue[(at - 1) * columns + j];
  s->latest[owner] = at;
  double *r = s->triangles + owner * s->leading * columns;
  if (rows == BLOCK) /* a known length unrolls the loops */
    fold_rows(s, r, BLOCK);
  else
    fold_rows(s, r, rows);
  return rows;
}

static void empty_queue(bsm_squares *s)
{
  for (bsm_int i = 0; i < s->queued; i++)
    while (s->latest[s->owners[i]] != 0) {
      const bsm_int rows = fold_group(s, s->owners[i]);
      if (s->pooled)
        pool_rows(s, rows);
    }
  s->queued = 0;
}

void bsm_squares_add(bsm_squares *squares, double group, const double *row)
{
  const bool direct = squares->leading == 0 && squares->pooled;
  bsm_squares *s = direct ? squares->pooled : squares;
  memcpy(enqueue(s, direct ? 0 : (bsm_int)group), row, s->columns * sizeof *row);
  if (s->queued == s->capacity)
    empty_queue(s);
}

static void write_triangles(bsm_squares *s, double *out)
{
  empty_queue(s);
  const bsm_int n = s->columns;
  for (bsm_int group = 0; group < s->groups; group++)
    for (bsm_int i = 0; i < s->leading; i++) {
      const double *row = s->triangles + (group * s->leading + i) * n;
      const double sign = row[i] < 0 ? -1 : 1;
      for (bsm_int j = 0; j < n; j++)
        out[(i * n + j) * s->groups + group] = j < i ? 0 : sign * row[j];
    }
}

void bsm_squares_finish(bsm_squares *squares, double *own, double *pooled)
{
  write_triangles(squares, own);
  if (squares->pooled)
    write_triangles(squares->pooled, pooled);
}
