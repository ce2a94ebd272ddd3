/* Products and triangular solves. */
#include "math/dense.h"

#include "math/loops.h"

void bsm_fill(bsm_int n, double value, double *x)
{
  for (bsm_int i = 0; i < n; i++)
    x[i] = value;
}

BSM_KERNEL static double dot(bsm_int n, const double *x, const double *y)
{
  return bsm_loop_dot(n, x, y);
}

double bsm_dot(bsm_int n, const double *x, const double *y)
{
  return dot(n, x, y);
}

BSM_KERNEL static void axpy(bsm_int n, double a, const double *x, double *y)
{
  bsm_loop_axpy(n, a, x, y);
}

void bsm_axpy(bsm_int n, double a, const double *x, double *y)
{
  axpy(n, a, x, y);
}

BSM_KERNEL static void matrix_times(bsm_int rows, bsm_int columns, const double *a, const double *x,
                                    double *y)
{
  for (bsm_int i = 0; i < rows; i++)
    y[i] = bsm_loop_dot(columns, a + i * columns, x);
}

void bsm_matrix_times(bsm_int rows, bsm_int columns, const double *a, const double *x, double *y)
{
  matrix_times(rows, columns, a, x, y);
}

BSM_KERNEL static void transpose_times(bsm_int rows, bsm_int columns, const double *a,
                                       const double *x, double *y)
{
  bsm_fill(columns, 0, y);
  for (bsm_int i = 0; i < rows; i++)
    bsm_loop_axpy(columns, x[i], a + i * columns, y);
}

void bsm_transpose_times(bsm_int rows, bsm_int columns, const double *a, const double *x, double *y)
{
  transpose_times(rows, columns, a, x, y);
}

BSM_KERNEL static void lower_times(bsm_int n, const double *l, const double *x, double *y)
{
  for (bsm_int i = 0; i < n; i++)
    y[i] = bsm_loop_dot(i + 1, l + i * n, x);
}

void bsm_lower_times(bsm_int n, const double *l, const double *x, double *y)
{
  lower_times(n, l, x, y);
}

BSM_KERNEL static void lower_transpose_times(bsm_int n, const double *l, const double *x, double *y)
{
  for (bsm_int i = 0; i < n; i++) {
    bsm_loop_axpy(i, x[i], l + i * n, y);
    y[i] = x[i] * l[i * n + i];
  }
}

void bsm_lower_transpose_times(bsm_int n, const double *l, const double *x, double *y)
{
  lower_transpose_times(n, l, x, y);
}

/* The solves multiply by a reciprocal, which need not wait for the element before. */
BSM_KERNEL static void lower_solve(bsm_int n, const double *l, double *x)
{
  for (bsm_int i = 0; i < n; i++)
    x[i] = (x[i] - bsm_loop_dot(i, l + i * n, x)) * (1 / l[i * n + i]);
}

void bsm_lower_solve(bsm_int n, const double *l, double *x)
{
  lower_solve(n, l, x);
}

BSM_KERNEL static void lower_transpose_solve(bsm_int n, const double *l, double *x)
{
  for (bsm_int i = n - 1; i >= 0; i--) {
    x[i] *= 1 / l[i * n + i];
    bsm_loop_axpy(i, -x[i], l + i * n, x);
  }
}

void bsm_lower_transpose_solve(bsm_int n, const double *l, double *x)
{
  lower_transpose_solve(n, l, x);
}

/* A product is made of tiles that fit in registers, from panels of B that fit in the first cache
 * and bands of A that fit in the second. */
enum { HALF = 8, WIDTH = 2 * HALF, HEIGHT = 4, DEPTH = 128, BAND = 256, COPY = 4096 };

BSM_INLINE void pack_panel(bsm_int depth, bsm_int width, const double *b, bsm_int down,
                           bsm_int across, double *restrict panel)
{
  for (bsm_int k = 0; k < depth; k++) {
    if (width == WIDTH && across == 1)
      __builtin_memcpy(panel + k * WIDTH, b + k * down, WIDTH * sizeof *b);
    else
      for (bsm_int j = 0; j < WIDTH; j++)
        panel[k * WIDTH + j] = j < width ? b[k * down + j * across] : 0;
  }
}

BSM_INLINE void multiply_tile(bsm_int depth, const double *const a[HEIGHT],
                              const double *restrict panel, double tile[restrict HEIGHT][WIDTH])
{
  const double *a0 = a[0];
  const double *a1 = a[1];
  const double *a2 = a[2];
  const double *a3 = a[3];
#ifndef __clang__ /* it cannot vectorise an outer loop, and warns if asked to */
#pragma omp simd
#endif
  for (int j = 0; j < HALF; j++) {
    /* An array would not stay in registers. */
    double l0 = 0, l1 = 0, l2 = 0, l3 = 0, r0 = 0, r1 = 0, r2 = 0, r3 = 0;
    bsm_int k = 0;
    do {
      const double left = panel[k * WIDTH + j];
      const double right = panel[k * WIDTH + HALF + j];
      l0 += a0[k] * left;
      r0 += a0[k] * right;
      l1 += a1[k] * left;
      r1 += a1[k] * right;
      l2 += a2[k] * left;
      r2 += a2[k] * right;
      l3 += a3[k] * left;
      r3 += a3[k] * right;
    } while (++k < depth);
    tile[0][j] = l0;
    tile[1][j] = l1;
    tile[2][j] = l2;
    tile[3][j] = l3;
    tile[0][HALF + j] = r0;
    tile[1][HALF + j] = r1;
    tile[2][HALF + j] = r2;
    tile[3][HALF + j] = r3;
  }
}

/* The rows of A are contiguous. */
BSM_KERNEL static void add_panel_product(bsm_int rows, bsm_int width, bsm_int depth, double scale,
                                         bsm_view a, bsm_view b, double *c, bsm_int stride)
{
  _Alignas(64) double panel[DEPTH * WIDTH];
  _Alignas(64) double tile[HEIGHT][WIDTH];
  pack_panel(depth, width, b.at, b.down, b.across, panel);
  for (bsm_int top = 0; top < rows; top += HEIGHT) {
    const double *from[HEIGHT];
    for (int i = 0; i < HEIGHT; i++)
      from[i] = a.at + bsm_fewer(top + i, rows - 1) * a.down;
    multiply_tile(depth, from, panel, tile);
    for (bsm_int i = 0; i < bsm_fewer(HEIGHT, rows - top); i++) {
      if (width == WIDTH)
        bsm_loop_axpy(WIDTH, scale, tile[i], c + (top + i) * stride);
      else
        bsm_loop_axpy(width, scale, tile[i], c + (top + i) * stride);
    }
  }
}

static bsm_view part_from(bsm_view view, bsm_int row, bsm_int column)
{
  view.at += row * view.down + column * view.across;
  return view;
}

static bsm_view with_contiguous_rows(bsm_view a, bsm_int rows, bsm_int depth, double *copy)
{
  if (a.across == 1)
    return a;
  for (bsm_int k = 0; k < depth; k++)
    for (bsm_int i = 0; i < rows; i++)
      copy[i * depth + k] = a.at[i * a.down + k * a.across];
  return (bsm_view){copy, depth, 1};
}

void bsm_add_product(bsm_int rows, bsm_int columns, bsm_int inner, double scale, bsm_view a,
                     bsm_view b, double *c, bsm_int stride)
{
  double copy[COPY];
  for (bsm_int k = 0; k < inner; k += DEPTH) {
    const bsm_int depth = bsm_fewer(DEPTH, inner - k);
    const bsm_int band = a.across == 1 ? BAND : bsm_fewer(BAND, COPY / depth);
    for (bsm_int i = 0; i < rows; i += band) {
      const bsm_int height = bsm_fewer(band, rows - i);
      const bsm_view part = with_contiguous_rows(part_from(a, i, k), height, depth, copy);
      for (bsm_int j = 0; j < columns; j += WIDTH)
        add_panel_product(height, bsm_fewer(WIDTH, columns - j), depth, scale, part,
                          part_from(b, k, j), c + i * stride + j, stride);
    }
  }
}

bool bsm_all_zero(bsm_int n, const double *x)
{
  for (bsm_int i = 0; i < n; i++)
    if (x[i] != 0)
      return false;
  return true;
}
