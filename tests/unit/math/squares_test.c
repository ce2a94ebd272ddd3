/* Compressed sums of squares, against the sums themselves. */
#include "bsm_linear.h"
#include "numbers.h"

typedef struct {
  bsm_int rows, groups, columns;
  double scale, shift;
} table;

static const table tables[] = {{0, 1, 3, 1, 0},       {1, 1, 1, 1, 0},       {2, 1, 5, 1, 0},
                               {1000, 1, 25, 1, 0},   {300, 1, 131, 1, 0},   {9000, 7, 4, 1, 0},
                               {9000, 5000, 3, 1, 0}, {500, 2, 4, 1e200, 0}, {500, 2, 4, 1e-200, 0},
                               {5000, 1, 4, 1, 1e9}};

/* The first column is constant, and the third repeats the second. */
static void check_table(bsm_context *context, void *argument)
{
  const table *t = argument;
  const bsm_int n = t->columns;
  bsm_rng rng = stream(0);
  double *u = normals(&rng, n);
  double *row = normals(&rng, n);
  u[0] = 0;
  for (bsm_int j = 1; j < n; j++)
    u[0] -= t->shift * u[j];
  u[0] += 0.5;
  long double *sums = calloc(t->groups, sizeof *sums);
  bsm_squares *squares = bsm_squares_new(context, (double)t->groups, (double)n);
  for (bsm_int i = 0; i < t->rows; i++) {
    const bsm_int group = bsm_rng_below(&rng, t->groups);
    long double value = 0;
    for (bsm_int j = 0; j < n; j++) {
      row[j] = j == 2 ? row[1] : t->scale * (j == 0 ? 1 : t->shift + bsm_rng_normal(&rng));
      value += (long double)row[j] * u[j] / t->scale;
    }
    sums[group] += value * value;
    bsm_squares_add(squares, (double)group, row);
  }
  double *r = normals(&rng, n * n * t->groups);
  bsm_squares_finish(squares, r);
  for (bsm_int group = 0; group < t->groups; group++) {
    long double sum = 0;
    for (bsm_int i = 0; i < n; i++) {
      long double value = 0;
      for (bsm_int j = 0; j < n; j++) {
        EXPECT(j >= i || r[(i * n + j) * t->groups + group] == 0, "not triangular");
        value += (long double)r[(i * n + j) * t->groups + group] * u[j] / t->scale;
      }
      sum += value * value;
    }
    EXPECT_WITHIN((double)sum, (double)sums[group],
                  (1e-12 + 1e-15 * t->shift) * (1 + (double)sums[group]));
  }
  free(u);
  free(row);
  free(sums);
  free(r);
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
