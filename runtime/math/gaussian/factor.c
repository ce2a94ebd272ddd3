/* The Cholesky factor of a Gaussian block's precision matrix, made straight from its terms.
 *
 * Forming the matrix squares the condition number. When that leaves too few digits, the work is
 * done again in twice the precision. This is as accurate as QR, and also serves sparse factors and
 * terms that are not squares. */
#include "math/dense.h"
#include "math/gaussian/wide.h"
#include "math/loops.h"

#include <string.h>

/* The condition numbers up to which each precision leaves a draw right to far within its spread. */
static const double plain_limit = 1e10;
static const double wide_limit = 1e27;

enum { BATCH = 64, SHORTEST_LONG = 8, STRIP = 64 };

void bsm_factor_free(bsm_factor *factor)
{
  void *arrays[] = {factor->columns.high, factor->columns.low, factor->tail.high,
                    factor->tail.low,     factor->work.high,   factor->work.low,
                    factor->reciprocals,  factor->diagonal,    factor->waiting,
                    factor->next_waiting, factor->next_row,    factor->gram,
                    factor->batch};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    free(arrays[i]);
}

static bool zeroed(double **array, bsm_int count)
{
  if (!BSM_RESIZE(*array, count))
    return false;
  memset(*array, 0, count * sizeof **array);
  return true;
}

static bool clear_numbers(bsm_numbers *numbers, bsm_int count, bool precise)
{
  return zeroed(&numbers->high, count) && (!precise || zeroed(&numbers->low, count));
}

/* An array whose size has not changed stays where it is. */
static bool make_room(bsm_factor *f, const bsm_pattern *p, bool precise)
{
  if (p->sparse > 0) {
    if (!clear_numbers(&f->columns, p->rows.starts[p->sparse], precise) ||
        !BSM_RESIZE(f->reciprocals, p->sparse) || !BSM_RESIZE(f->waiting, p->sparse) ||
        !BSM_RESIZE(f->next_waiting, p->sparse) || !BSM_RESIZE(f->next_row, p->sparse))
      return false;
    memset(f->waiting, -1, p->sparse * sizeof *f->waiting);
  }
  return clear_numbers(&f->tail, (bsm_int)p->tail * p->tail, precise) &&
         clear_numbers(&f->work, p->count, precise) && BSM_RESIZE(f->diagonal, p->count);
}

/* Long squares reach the tail as dense rows, and other forms entry by entry. */
static bool is_long(const bsm_form *form, int index, const bsm_pattern *p)
{
  const int length = form->end - form->start;
  return length >= SHORTEST_LONG && length > p->tail / 8 && form->partner == index;
}

/* Adds to a row as long as the tail. */
BSM_INLINE void add_tail_part(bsm_numbers numbers, bsm_int row, wide multiple, const bsm_form *form,
                              const bsm_pattern *p, const bsm_quadratic *terms, bool precise)
{
  for (int e = form->start; e < form->end; e++)
    if (p->places[e] >= p->sparse)
      wide_add_product(numbers, row * p->tail + p->places[e] - p->sparse, multiple,
                       wide_of(terms->coefficients[e]), precise);
}

BSM_INLINE void add_short_form(bsm_factor *f, const bsm_form *form, const bsm_pattern *p,
                               const bsm_quadratic *terms, bool precise)
{
  for (int e = form->start; e < form->end; e++)
    if (p->places[e] >= p->sparse)
      add_tail_part(f->tail, p->places[e] - p->sparse,
                    wide_times(wide_of(form->weight), wide_of(terms->coefficients[e]), precise),
                    &terms->forms[form->partner], p, terms, precise);
}

/* Adds multiple x x' to the tail's lower triangle from `first` on, where x is in the work vector,
 * and clears x. */
BSM_INLINE void add_wide_square(bsm_factor *f, bsm_int n, bsm_int first, double multiple)
{
  const bsm_numbers tail = f->tail;
  const bsm_numbers x = f->work;
  while (first < n && x.high[first] == 0)
    first++;
  for (bsm_int i = first; i < n; i++) {
    const wide scaled = wide_times(wide_of(multiple), wide_get(x, i, true), true);
#pragma omp simd
    for (bsm_int j = first; j <= i; j++)
      wide_add_product(tail, i * n + j, scaled, wide_get(x, j, true), true);
  }
  for (bsm_int i = first; i < n; i++)
    wide_set(x, i, wide_of(0), true);
}

/* The batch is `count` rows, and BATCH rows further on, the same with their weights. */
static void add_batch(bsm_factor *f, bsm_int n, bsm_int count)
{
  for (bsm_int i = 0; i < n; i += STRIP) {
    const bsm_int rows = bsm_fewer(STRIP, n - i);
    bsm_add_product(rows, i + rows, count, 1, (bsm_view){f->batch + BATCH * n + i, 1, n},
                    (bsm_view){f->batch, n, 1}, f->gram + i * n, n);
  }
}

static bool find_gram(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms, double unit)
{
  const bsm_int n = p->tail;
  if (!zeroed(&f->gram, n * n) || !BSM_RESIZE(f->batch, n * 2 * BATCH))
    return false;
  bsm_int count = 0;
  for (int i = 0; i < terms->form_count; i++) {
    const bsm_form *form = &terms->forms[i];
    if (!is_long(form, i, p) || form->weight == 0)
      continue;
    double *row = f->batch + count * n;
    bsm_fill(n, 0, row);
    add_tail_part((bsm_numbers){row, NULL}, 0, wide_of(1), form, p, terms, false);
    const double weight = form->weight / unit;
    for (bsm_int j = 0; j < n; j++)
      row[BATCH * n + j] = weight * row[j];
    if (++count == BATCH) {
      add_batch(f, n, count);
      count = 0;
    }
  }
  add_batch(f, n, count);
  return true;
}

/* In a regression the long squares share one weight, and only that changes between sweeps. */
static bool add_long_squares(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms)
{
  double unit = 0;
  bool shared = true;
  bool seen = false;
  for (int i = 0; i < terms->form_count; i++)
    if (is_long(&terms->forms[i], i, p)) {
      shared &= !seen || terms->forms[i].weight == unit;
      unit = seen && !shared ? 1 : terms->forms[i].weight;
      seen = true;
    }
  if (unit == 0)
    return true;
  if (!(shared && f->gram_is_current) && !find_gram(f, p, terms, unit))
    return false;
  f->gram_is_current = shared;
  bsm_axpy((bsm_int)p->tail * p->tail, unit, f->gram, f->tail.high);
  return true;
}

BSM_INLINE bool assemble_tail(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms,
                              bool precise)
{
  bool any_long = false;
  for (int i = 0; i < terms->form_count && p->tail > 0; i++) {
    const bsm_form *form = &terms->forms[i];
    if (form->weight == 0)
      continue;
    if (!is_long(form, i, p)) {
      add_short_form(f, form, p, terms, precise);
    } else if (precise) {
      add_tail_part(f->work, 0, wide_of(1), form, p, terms, true);
      add_wide_square(f, p->tail, 0, form->weight);
    } else {
      any_long = true;
    }
  }
  if (any_long && !add_long_squares(f, p, terms))
    return false;
  for (bsm_int i = 0; i < p->tail; i++)
    f->diagonal[p->sparse + i] = f->tail.high[i * p->tail + i];
  return true;
}

/* Puts column j of the precision matrix, from the diagonal down, in the work vector. */
BSM_INLINE void assemble_column(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms,
                                int j, bool precise)
{
  for (bsm_int k = p->entries.starts[j]; k < p->entries.starts[j + 1]; k++) {
    const int entry = p->entries.items[k];
    const bsm_form *form = &terms->forms[p->owners[entry]];
    if (form->weight == 0)
      continue;
    const bsm_form *partner = &terms->forms[form->partner];
    const wide multiple =
        wide_times(wide_of(form->weight), wide_of(terms->coefficients[entry]), precise);
    for (int e = partner->start; e < partner->end; e++)
      if (p->places[e] >= j)
        wide_add_product(f->work, p->places[e], multiple, wide_of(terms->coefficients[e]), precise);
  }
  f->diagonal[j] = f->work.high[j];
}

/* A finished column waits on the list of the next column that it affects: that of its item `at`.
 * When only rows of the tail are left, it updates the tail. */
BSM_INLINE void pass_on(bsm_factor *f, const bsm_pattern *p, int column, bsm_int at, bool precise)
{
  const int *rows = p->rows.items;
  const bsm_int end = p->rows.starts[column + 1];
  if (at < end && rows[at] < p->sparse) {
    f->next_row[column] = at;
    f->next_waiting[column] = f->waiting[rows[at]];
    f->waiting[rows[at]] = column;
    return;
  }
  for (bsm_int i = at; i < end; i++) {
    const wide multiple = wide_negated(wide_get(f->columns, i, precise));
    const bsm_int row = (bsm_int)(rows[i] - p->sparse) * p->tail - p->sparse;
    for (bsm_int k = at; k <= i; k++)
      wide_add_product(f->tail, row + rows[k], multiple, wide_get(f->columns, k, precise), precise);
  }
}

BSM_INLINE bool factor_column(bsm_factor *f, const bsm_pattern *p, int j, bool precise)
{
  const int *rows = p->rows.items;
  for (int earlier = f->waiting[j]; earlier >= 0;) {
    const int next = f->next_waiting[earlier];
    const bsm_int at = f->next_row[earlier];
    const wide multiple = wide_negated(wide_get(f->columns, at, precise));
    for (bsm_int k = at; k < p->rows.starts[earlier + 1]; k++)
      wide_add_product(f->work, rows[k], multiple, wide_get(f->columns, k, precise), precise);
    pass_on(f, p, earlier, at + 1, precise);
    earlier = next;
  }
  const wide pivot = wide_get(f->work, j, precise);
  if (!(pivot.high > 0 && pivot.high < INFINITY))
    return false;
  const wide reciprocal = wide_reciprocal_root(pivot, precise);
  f->reciprocals[j] = reciprocal.high;
  wide_set(f->work, j, wide_of(0), precise);
  for (bsm_int k = p->rows.starts[j]; k < p->rows.starts[j + 1]; k++) {
    wide_set(f->columns, k, wide_times(wide_get(f->work, rows[k], precise), reciprocal, precise),
             precise);
    wide_set(f->work, rows[k], wide_of(0), precise);
  }
  pass_on(f, p, j, p->rows.starts[j], precise);
  return true;
}

BSM_INLINE bool factor_wide_tail(bsm_factor *f, bsm_int n)
{
  for (bsm_int j = 0; j < n; j++) {
    const wide pivot = wide_get(f->tail, j * n + j, true);
    if (!(pivot.high > 0 && pivot.high < INFINITY))
      return false;
    const wide reciprocal = wide_reciprocal_root(pivot, true);
    for (bsm_int i = j; i < n; i++) {
      const wide scaled = wide_times(wide_get(f->tail, i * n + j, true), reciprocal, true);
      f->tail.high[i * n + j] = scaled.high + scaled.low;
      wide_set(f->work, i, scaled, true);
    }
    add_wide_square(f, n, j + 1, -1);
  }
  return true;
}

/* The trace of the scaled matrix's inverse, estimated from one fixed vector of scrambled signs. */
static double estimate_condition(const bsm_factor *f, const bsm_pattern *p)
{
  double *probe = f->work.high;
  uint32_t scramble = 1;
  for (int i = 0; i < p->count; i++) {
    scramble = scramble * 1664525 + 1013904223;
    probe[i] = (double)(scramble >> 31) * 2 - 1;
  }
  bsm_factor_transpose_solve(f, p, probe);
  double sum = 0;
  for (int i = 0; i < p->count; i++)
    sum += f->diagonal[i] * probe[i] * probe[i];
  return sum;
}

BSM_INLINE bool factor_within(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms,
                              bool precise)
{
  if (!make_room(f, p, precise) || !assemble_tail(f, p, terms, precise))
    return false;
  for (int j = 0; j < p->sparse; j++) {
    assemble_column(f, p, terms, j, precise);
    if (!factor_column(f, p, j, precise))
      return false;
  }
  if (!(precise ? factor_wide_tail(f, p->tail) : bsm_cholesky_in_place(p->tail, f->tail.high)))
    return false;
  f->condition = estimate_condition(f, p);
  return f->condition < (precise ? wide_limit : plain_limit);
}

BSM_KERNEL static bool factor_wide(bsm_factor *f, const bsm_pattern *p, const bsm_quadratic *terms)
{
  return factor_within(f, p, terms, true);
}

bool bsm_factor_compute(bsm_factor *factor, const bsm_pattern *pattern, const bsm_quadratic *terms)
{
  return factor_within(factor, pattern, terms, false) || factor_wide(factor, pattern, terms);
}

void bsm_factor_solve(const bsm_factor *factor, const bsm_pattern *pattern, double *x)
{
  const bsm_lists *rows = &pattern->rows;
  for (int j = 0; j < pattern->sparse; j++) {
    const double solved = x[j] *= factor->reciprocals[j];
    for (bsm_int k = rows->starts[j]; k < rows->starts[j + 1]; k++)
      x[rows->items[k]] -= solved * factor->columns.high[k];
  }
  bsm_lower_solve(pattern->tail, factor->tail.high, x + pattern->sparse);
}

void bsm_factor_transpose_solve(const bsm_factor *factor, const bsm_pattern *pattern, double *x)
{
  const bsm_lists *rows = &pattern->rows;
  bsm_lower_transpose_solve(pattern->tail, factor->tail.high, x + pattern->sparse);
  for (int j = pattern->sparse - 1; j >= 0; j--) {
    double sum = x[j];
    for (bsm_int k = rows->starts[j + 1] - 1; k >= rows->starts[j]; k--)
      sum -= factor->columns.high[k] * x[rows->items[k]];
    x[j] = sum * factor->reciprocals[j];
  }
}
