/* Shortcuts for steady Gaussian blocks, held to the mean and covariance from a dense matrix. */
#include "math/dense.h"
#include "math/gaussian/shortcut.h"
#include "numbers.h"

#include <string.h>

/* The elements: an intercept, two slopes, and three factors. The last level of each has no rows. */
enum { MU, BETA, A = 3, B = A + 13, C = B + 9, SIZE = C + 4, ROWS = 70, GROUPS = 5, MOVES = 6000 };
static const bsm_int ends[] = {BETA, A, B, C, SIZE};
static const double multipliers[GROUPS] = {0.3, 2.5, 0.7, 4.1, 1.9};

typedef enum { CROSSED, CENTRED, NESTED, SLOPES, PAIRS, PRODUCTS, ONE_FACTOR, FAR, CHAIN } Design;

typedef struct {
  bsm_gaussian *block;
  /* For each group, its log density is -(x' precision x - 2 pull' x + squares) / 2. */
  double precisions[GROUPS][SIZE * SIZE], pulls[GROUPS][SIZE], squares[GROUPS];
  double factor[SIZE * SIZE], mean[SIZE];
  bsm_shortcut *shortcut;
} Case;

typedef struct {
  double offset, slopes[SIZE];
} Form;

static void give(const Case *c, const Form *form)
{
  for (int j = 0; j < SIZE; j++)
    if (form->slopes[j] != 0)
      bsm_gaussian_coefficient(c->block, j, form->slopes[j]);
}

static void add_product(Case *c, int group, double weight, const Form *a, const Form *b)
{
  bsm_gaussian_group(c->block, group);
  if (a != b) {
    give(c, a);
    bsm_gaussian_end_first(c->block, a->offset);
  }
  give(c, b);
  bsm_gaussian_end_square(c->block, b->offset, weight);
  c->squares[group] += weight * a->offset * b->offset;
  for (int i = 0; i < SIZE; i++) {
    c->pulls[group][i] -= weight * (a->offset * b->slopes[i] + b->offset * a->slopes[i]) / 2;
    for (int j = 0; j < SIZE; j++)
      c->precisions[group][i * SIZE + j] +=
          weight * (a->slopes[i] * b->slopes[j] + b->slopes[i] * a->slopes[j]) / 2;
  }
}

static void add_priors(Case *c, Design design)
{
  for (int j = 0; j < (design == ONE_FACTOR ? B : SIZE); j++) {
    Form form = {.offset = 0.5};
    form.slopes[j] = 1;
    if (design == CENTRED && j >= A && j < B)
      form.slopes[MU] = -1;
    add_product(c, (j >= A) + (j >= B) + (j >= C), 1, &form, &form);
  }
  for (int j = B; j < C && design == PRODUCTS; j++) {
    Form pair[2] = {{.offset = 1}, {.offset = -2}};
    pair[0].slopes[j] = pair[1].slopes[j - B + A] = 1;
    add_product(c, 2, 0.8, &pair[0], &pair[1]);
  }
}

static Form make_row(Design design, int i, bsm_rng *rng)
{
  bsm_int a = bsm_rng_below(rng, 12), b = bsm_rng_below(rng, 8), c = bsm_rng_below(rng, 3);
  if (design == NESTED)
    c = b % 3;
  if (design == SLOPES)
    b = a = a % 8;
  if (design == CHAIN) {
    a = (i % 15 + 1) / 2;
    b = i % 15 / 2;
  }
  Form form = {.offset = bsm_rng_normal(rng) - (design == FAR ? 1e12 : 3)};
  form.slopes[MU] = design != CENTRED;
  form.slopes[BETA] = 4 + bsm_rng_normal(rng);
  form.slopes[BETA + 1] = design == CHAIN ? 0 : sin((double)a);
  form.slopes[A + a] = 1;
  if (design == PAIRS)
    form.slopes[A + (a + 1 + b) % 12] = -0.5;
  if (design != ONE_FACTOR) {
    form.slopes[B + b] = design == SLOPES ? form.slopes[BETA] : 1;
    form.slopes[C + c] = 1;
  }
  return form;
}

/* Returns the log of the integral of the density, but for a constant. */
static double solve(Case *c, int size, const double *weights)
{
  double log_mass = 0;
  bsm_fill((bsm_int)size * size, 0, c->factor);
  bsm_fill(size, 0, c->mean);
  for (int g = 0; g < GROUPS; g++) {
    for (bsm_int i = 0; i < size; i++)
      bsm_axpy(size, weights[g], c->precisions[g] + i * SIZE, c->factor + i * size);
    bsm_axpy(size, weights[g], c->pulls[g], c->mean);
    log_mass -= weights[g] * c->squares[g] / 2;
  }
  EXPECT(bsm_cholesky_in_place(size, c->factor), "the design is improper");
  bsm_lower_solve(size, c->factor, c->mean);
  for (bsm_int i = 0; i < size; i++)
    log_mass += c->mean[i] * c->mean[i] / 2 - log(c->factor[i * (size + 1)]);
  bsm_lower_transpose_solve(size, c->factor, c->mean);
  return log_mass;
}

static Case *new_case(bsm_context *context, Design design, bool rounding)
{
  Case *c = BSM_NEW(context, Case, 1);
  c->block = bsm_gaussian_new(context, SIZE);
  for (int g = 0; g < GROUPS; g++)
    bsm_gaussian_multiplier(c->block, g, multipliers[g]);
  bsm_gaussian_begin(c->block);
  add_priors(c, design);
  bsm_rng rng = stream(1);
  for (int i = 0; i < ROWS; i++) {
    const Form row = make_row(design, i, &rng);
    add_product(c, GROUPS - 1, i % 3, &row, &row);
  }
  EXPECT(bsm_block_order(c->block, multipliers), "it cannot be ordered");
  c->shortcut =
      rounding ? bsm_rounding_new(context, c->block) : bsm_crossing_new(context, c->block, ends);
  return c;
}

typedef struct {
  Design design;
  bool rounding;
} Trial;

static const Trial trials[] = {{CROSSED, false}, {CENTRED, false},   {NESTED, false},
                               {SLOPES, false},  {PAIRS, false},     {PRODUCTS, false},
                               {CROSSED, true},  {ONE_FACTOR, true}, {ONE_FACTOR, false}};

/* Whitened draws must have the moments of standard normals, and forget as fast as is claimed. */
static void check_moments(bsm_context *context, void *argument)
{
  const Trial *trial = argument;
  Case *c = new_case(context, trial->design, trial->rounding);
  const int size = trial->design == ONE_FACTOR ? B : SIZE;
  solve(c, size, multipliers);
  const double correlation = c->shortcut->correlation(c->shortcut, c->block);
  EXPECT(correlation < 0.8, "the correlation is %g", correlation);
  bsm_rng rng = stream(2);
  double x[SIZE] = {NAN, 1e6}, z[SIZE], last[SIZE] = {0};
  double means[SIZE] = {0}, lagged[SIZE] = {0}, products[SIZE][SIZE] = {{0}};
  for (int k = -100; k < MOVES; k++) {
    EXPECT(c->shortcut->move(c->shortcut, c->block, &rng, x), "the move was refused");
    double gap[SIZE];
    for (int j = 0; j < size; j++)
      gap[j] = x[j] - c->mean[j];
    bsm_lower_transpose_times(size, c->factor, gap, z);
    for (int j = 0; j < size && k >= 0; j++) {
      means[j] += z[j] / MOVES;
      lagged[j] += z[j] * last[j] / MOVES;
      bsm_axpy(size, z[j] / MOVES, z, products[j]);
    }
    memcpy(last, z, size * sizeof *z);
  }
  const double error = 4.5 * sqrt((1 + correlation) / (1 - correlation) / MOVES);
  for (int j = 0; j < size; j++) {
    EXPECT_WITHIN(means[j], 0, error);
    EXPECT_WITHIN(lagged[j], 0, correlation + error);
    for (int k = 0; k <= j; k++)
      EXPECT_WITHIN(products[j][k], j == k, j == k ? sqrt(2) * error : error);
  }
  EXPECT(size == SIZE || x[SIZE - 1] == 0, "an element in no term has moved");
}

START_TEST(moves_have_the_right_moments)
{
  Trial trial = trials[_i];
  in_context(check_moments, &trial);
}

/* A resumed run has none of what a shortcut keeps. */
static void check_history(bsm_context *context, void *argument)
{
  const Trial *trial = argument;
  Case *used = new_case(context, trial->design, trial->rounding);
  double x[2][SIZE] = {{0}};
  for (int k = 0; k < 20; k++) {
    Case *pair[] = {used, new_case(context, trial->design, trial->rounding)};
    used->shortcut->correlation(used->shortcut, used->block);
    for (int side = 0; side < 2; side++) {
      bsm_rng rng = stream(k);
      bsm_gaussian_multiplier(pair[side]->block, 1, exp(2 * cos(k * k)));
      pair[side]->block->shortcut = k % 7 == 6 ? NULL : pair[side]->shortcut;
      bsm_gaussian_draw(pair[side]->block, &rng, x[side]);
    }
    for (int j = 0; j < SIZE; j++)
      EXPECT_WITHIN(x[0][j], x[1][j], 0);
  }
}

START_TEST(earlier_moves_change_nothing)
{
  Trial trial = trials[_i];
  in_context(check_history, &trial);
}

static void compare_masses(void *visitor, int part)
{
  Case *c = visitor;
  EXPECT(part == 0, "one factor has made two parts");
  const double excess = bsm_crossing_log_mass(c->shortcut, c->block) - solve(c, B, multipliers);
  for (int g = 0; g < GROUPS; g++) {
    bsm_gaussian_multiplier(c->block, g, 3.0 / (g + 1));
    EXPECT_WITHIN(bsm_crossing_log_mass(c->shortcut, c->block),
                  solve(c, B, c->block->multipliers) + excess, 1e-8);
  }
}

static void check_mass(bsm_context *context, void *argument)
{
  (void)argument;
  Case *c = new_case(context, ONE_FACTOR, false);
  bsm_rng rng = stream(3);
  double x[SIZE] = {1, 2, 3, 4};
  bsm_crossing_set_visit(c->shortcut, compare_masses, c);
  EXPECT(c->shortcut->move(c->shortcut, c->block, &rng, x), "the move was refused");
  EXPECT(c->block->multipliers[0] == 3, "it was not visited");
}

START_TEST(a_part_is_integrated_out)
{
  in_context(check_mass, NULL);
}

static void check_refusals(bsm_context *context, void *argument)
{
  (void)argument;
  bsm_rng rng = stream(4);
  double x[SIZE] = {0};
  for (int rounding = 0; rounding < 2; rounding++) {
    Case *c = new_case(context, FAR, rounding);
    EXPECT(!c->shortcut->move(c->shortcut, c->block, &rng, x), "data near 1e12 were taken");
    c = new_case(context, CROSSED, rounding);
    bsm_gaussian_multiplier(c->block, GROUPS - 1, 1e14);
    EXPECT(!c->shortcut->move(c->shortcut, c->block, &rng, x), "lost pivots were taken");
  }
  EXPECT(bsm_all_zero(SIZE, x), "a refused move changed a value");
  EXPECT(!new_case(context, PRODUCTS, true)->shortcut, "products were rounded");
  const Case *chain = new_case(context, CHAIN, false);
  bsm_gaussian_multiplier(chain->block, GROUPS - 1, 1e3);
  EXPECT(chain->shortcut->correlation(chain->shortcut, chain->block) > 0.85,
         "a poorly connected design seems to mix");
}

START_TEST(unsuitable_blocks_are_noticed)
{
  in_context(check_refusals, NULL);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("shortcut");
  tcase_add_loop_test(tests, moves_have_the_right_moments, 0, COUNT(trials));
  tcase_add_loop_test(tests, earlier_moves_change_nothing, 0, COUNT(trials));
  tcase_add_test(tests, a_part_is_integrated_out);
  tcase_add_test(tests, unsuitable_blocks_are_noticed);
  return suite_of("shortcut", tests);
}
