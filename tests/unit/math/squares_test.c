/* Compressed sums of squares, against the sums themselves. */
#include "bsm_linear.h"
#include "numbers.h"

typedef struct {
  bsm_int rows, groups, leading, columns;
  double scale, shift;
} table;

static const table tables[] = {
    {0, 1, 0, 3, 1, 0},       {0, 0, 1, 3, 1, 0},       {1, 1, 1, 1, 1, 0},
    {2, 1, 0, 5, 1, 0},       {1000, 1, 0, 25, 1, 0},   {300, 1, 0, 131, 1, 0},
    {400, 2, 70, 90, 1, 0},   {9000, 7, 4, 4, 1, 0},    {9000, 7, 1, 4, 1, 0},
    {9000, 5000, 3, 5, 1, 0}, {500, 2, 2, 4, 1e200, 0}, {500, 2, 2, 4, 1e-200, 0},
    {5000, 1, 0, 4, 1, 1e9},  {5000, 30, 1, 4, 1, 1e9}};

/* The square of a row's product with u, from column `first` on. */
static long double square(const table *t, const double *row, bsm_int step, const double *u,
                          bsm_int first)
{
  long double value = 0;
  for (bsm_int j = first; j < t->columns; j++)
    value += (long double)row[(j - first) * step] * u[j] / t->scale;
  return value * value;
}

/* One u for each group. Its intercept takes away the shift. */
static double *coefficients(const table *t, bsm_rng *rng)
{
  double *all = normals(rng, (t->groups + 1) * t->columns);
  for (double *u = all; u < all + t->groups * t->columns; u += t->columns) {
    for (bsm_int j = t->leading; j < t->columns; j++)
      u[j] = all[j];
    for (bsm_int j = 1; j < t->columns; j++)
      u[0] -= t->shift * u[j];
  }
  return all;
}

/* The first column is constant, and the third repeats the second. */
static void check_table(bsm_context *context, void *argument)
{
  const table *t = argument;
  const bsm_int n = t->columns;
  const bsm_int rest = n - t->leading;
  bsm_rng rng = stream(0);
  double *u = coefficients(t, &rng);
  double *row = normals(&rng, n);
  long double wanted = 0;
  bsm_squares *squares = bsm_squares_new(context, (double)t->groups, (double)t->leading, (double)n);
  for (bsm_int i = 0; i < t->rows; i++) {
    const bsm_int group = bsm_rng_below(&rng, t->groups);
    for (bsm_int j = 0; j < n; j++)
      row[j] = j == 2 ? row[1] : t->scale * (j == 0 ? 1 : t->shift + bsm_rng_normal(&rng));
    wanted += square(t, row, 1, u + group * n, 0);
    bsm_squares_add(squares, (double)group, row);
  }
  double *own = normals(&rng, t->leading * n * t->groups);
  double *pooled = normals(&rng, rest * rest);
  bsm_squares_finish(squares, own, pooled);
  long double got = 0;
  for (bsm_int group = 0; group < t->groups; group++)
    for (bsm_int i = 0; i < t->leading; i++)
      got += square(t, own + i * n * t->groups + group, t->groups, u + group * n, 0);
  for (bsm_int i = 0; i < rest; i++) {
    got += square(t, pooled + i * rest, 1, u, t->leading);
    EXPECT(i == 0 || pooled[i * rest + i - 1] == 0, "row %d is not triangular", (int)i);
  }
  EXPECT_CLOSE((double)got, (double)wanted, 1e-13 + 1e-15 * t->shift);
  free(u);
  free(row);
  free(own);
  free(pooled);
}

START_TEST(triangles_give_the_sums)
{
  table t = tables[_i];
  in_context(check_table, &t);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("squares");
  tcase_add_loop_test(tests, triangles_give_the_sums, 0, COUNT(tables));
  return suite_of("squares", tests);
}
