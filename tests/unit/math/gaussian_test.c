/* Gaussian blocks. A draw x is right if its gradient g = b - A x is Normal(0, A). The tests check
 * that through sums taken term by term, with no factorisation of their own. */
#include "bsm_linear.h"
#include "math/dense.h"
#include "numbers.h"

/* Receives a model's terms, for the block or, if there is none, to sum (x - y)' A (x - y) and the
 * slope of the log density at x along `along`, with the variance that this slope should have. */
typedef struct {
  bsm_gaussian *block;
  const double *x, *y, *along;
  long double distance, slope, variance;
  long double now[3], first[3]; /* a form at x, at x - y, and along the direction */
  bool product;
} sink;

static void coefficient(sink *s, bsm_int element, double c)
{
  if (s->block) {
    bsm_gaussian_coefficient(s->block, (double)element, c);
    return;
  }
  s->now[0] += (long double)c * s->x[element];
  s->now[1] += c * ((long double)s->x[element] - s->y[element]);
  s->now[2] += (long double)c * s->along[element];
}

static void end_first(sink *s, double offset)
{
  if (s->block)
    bsm_gaussian_end_first(s->block, offset);
  s->now[0] += offset;
  for (int i = 0; i < 3; i++) {
    s->first[i] = s->now[i];
    s->now[i] = 0;
  }
  s->product = true;
}

static void end_square(sink *s, double offset, double weight)
{
  if (s->block)
    bsm_gaussian_end_square(s->block, offset, weight);
  s->now[0] += offset;
  const long double *first = s->product ? s->first : s->now;
  s->distance += weight * first[1] * s->now[1];
  s->slope -= weight * (first[0] * s->now[2] + first[2] * s->now[0]) / 2;
  s->variance += weight * first[2] * s->now[2];
  s->now[0] = s->now[1] = s->now[2] = 0;
  s->product = false;
}

static void priors(sink *s, bsm_int size, double weight)
{
  for (bsm_int j = 0; j < size; j++) {
    coefficient(s, j, 1);
    end_square(s, -0.5, weight);
  }
}

typedef struct model model;
struct model {
  void (*terms)(const model *m, sink *s, bsm_rng *data, double weight);
  bsm_int size, rows;
  double prior, weight, shift;
  int sweeps;
};

static void regression(const model *m, sink *s, bsm_rng *data, double weight)
{
  priors(s, m->size, m->prior);
  for (bsm_int i = 0; i < m->rows; i++) {
    for (bsm_int j = 0; j < m->size; j++)
      coefficient(s, j, j == 0 ? 1 : m->shift + bsm_rng_normal(data));
    end_square(s, bsm_rng_normal(data) - 3, weight);
  }
}

static void uneven_regression(const model *m, sink *s, bsm_rng *data, double weight)
{
  regression(m, s, data, weight);
  regression(m, s, data, 1);
}

/* An intercept, a slope, and two sets of effects. */
static void crossed(const model *m, sink *s, bsm_rng *data, double weight)
{
  const bsm_int half = (m->size - 2) / 2;
  priors(s, m->size, m->prior);
  for (bsm_int i = 0; i < m->rows; i++) {
    coefficient(s, 0, 1);
    coefficient(s, 1, m->shift + bsm_rng_normal(data));
    coefficient(s, 2 + bsm_rng_below(data, half), 1);
    coefficient(s, 2 + half + bsm_rng_below(data, half), 1);
    end_square(s, bsm_rng_normal(data) - 3, weight);
  }
}

/* A second-order random walk, whose middle element is given twice, seen at `rows` times. */
static void walk(const model *m, sink *s, bsm_rng *data, double weight)
{
  for (bsm_int t = 2; t < m->size; t++) {
    coefficient(s, t, 1);
    coefficient(s, t - 1, -1);
    coefficient(s, t - 1, -1);
    coefficient(s, t - 2, 1);
    end_square(s, 0, m->prior);
  }
  for (bsm_int i = 0; i < m->rows; i++) {
    coefficient(s, i * (m->size / m->rows), 1);
    end_square(s, bsm_rng_normal(data) - m->shift, weight);
  }
}

static void products(const model *m, sink *s, bsm_rng *data, double weight)
{
  priors(s, m->size, m->prior);
  for (bsm_int i = 0; i < m->rows; i++) {
    coefficient(s, bsm_rng_below(data, m->size), 1);
    coefficient(s, bsm_rng_below(data, m->size), 0.5);
    end_first(s, bsm_rng_normal(data));
    coefficient(s, bsm_rng_below(data, m->size), -1);
    end_square(s, bsm_rng_normal(data), i % 2 ? weight : -weight);
  }
}

static const model models[] = {
    {regression, 1, 5, 1, 1, 0, 1000},        {regression, 4, 9, 0.1, 2, 0, 1000},
    {regression, 70, 150, 1, 2, 0, 200},      {uneven_regression, 20, 30, 1, 9, 0, 400},
    {regression, 40, 10, 1e-4, 2500, 0, 400}, {regression, 40, 10, 1e-12, 2500, 0, 400},
    {regression, 2, 50, 1e-24, 1, 1e9, 1000}, {regression, 12, 50, 1e-24, 1, 1e9, 400},
    {crossed, 20, 15, 1, 2, 0, 1000},         {crossed, 400, 900, 1, 2, 0, 200},
    {crossed, 100, 300, 1e-14, 2, 1e4, 200},  {crossed, 8000, 24000, 1, 1, 0, 20},
    {crossed, 8000, 24000, 1e-12, 1, 0, 2},   {walk, 5000, 5000, 4, 1, 1e9, 40},
    {walk, 5000, 2, 1e3, 1, 0, 40},           {products, 3, 4, 9, 1, 0, 1000},
    {products, 200, 200, 9, 1, 0, 200}};

/* The data change every few sweeps, and the weight every other sweep. */
static void feed(const model *m, sink *s, int sweep)
{
  enum { PERIOD = 10 };
  bsm_rng data = stream(100 + sweep / PERIOD);
  m->terms(m, s, &data, m->weight * (sweep % 4 < 2 ? 1 : 1.5));
}

static void draw(const model *m, bsm_gaussian *block, bsm_rng *rng, int sweep, double *x)
{
  bsm_gaussian_begin(block);
  feed(m, &(sink){.block = block}, sweep);
  bsm_gaussian_draw(block, rng, x);
}

static void check_model(bsm_context *context, void *argument)
{
  const model *m = argument;
  bsm_gaussian *block = bsm_gaussian_new(context, (double)m->size);
  bsm_rng rng = stream(0);
  double *x = normals(&rng, 3 * m->size);
  double *y = x + m->size;
  double *along = y + m->size;
  double distance = 0;
  double slopes = 0;
  for (int sweep = 0; sweep < m->sweeps; sweep++) {
    draw(m, block, &rng, sweep, x);
    bsm_fill(m->size, sweep % 2 ? NAN : 1e12, y);
    draw(m, block, &rng, sweep, y);
    sink sums = {.x = x, .y = y, .along = along};
    feed(m, &sums, sweep);
    distance += (double)sums.distance / 2;
    slopes += (double)(sums.slope * sums.slope / sums.variance);
    /* A difference of draws is a direction that weighs the wide axes as much as the narrow. */
    for (bsm_int j = 0; j < m->size; j++)
      along[j] = x[j] - y[j];
  }
  const double count = (double)m->size * m->sweeps;
  EXPECT_WITHIN(distance / count, 1, 4.5 * sqrt(2 / count));
  EXPECT_WITHIN(slopes / m->sweeps, 1, 4.5 * sqrt(2.0 / m->sweeps));
  free(x);
}

START_TEST(draws_have_the_right_mean_and_spread)
{
  model m = models[_i];
  in_context(check_model, &m);
}

/* What a block has kept from earlier sweeps must not show, or a resumed run would differ. */
static void check_history(bsm_context *context, void *argument)
{
  const model *m = argument;
  bsm_gaussian *used = bsm_gaussian_new(context, (double)m->size);
  double *x = calloc(2 * m->size, sizeof *x);
  for (int sweep = 7; sweep < 12; sweep++) {
    bsm_rng rng = stream(sweep);
    bsm_rng copy = rng;
    draw(m, used, &rng, sweep, x);
    draw(m, bsm_gaussian_new(context, (double)m->size), &copy, sweep, x + m->size);
    for (bsm_int j = 0; j < m->size; j++)
      EXPECT_WITHIN(x[j], x[m->size + j], 0);
  }
  free(x);
}

START_TEST(earlier_sweeps_change_nothing)
{
  model m = models[_i];
  in_context(check_history, &m);
}

static void check_odd_terms(bsm_context *context, void *argument)
{
  (void)argument;
  bsm_rng rng = stream(0);
  bsm_gaussian *block = bsm_gaussian_new(context, 3);
  double x[] = {0, 7, 0};
  bsm_gaussian_begin(block);
  bsm_gaussian_draw(block, &rng, x);
  for (int round = 0; round < 4; round++) {
    const bool proper = round % 2 == 1;
    bsm_gaussian_begin(block);
    bsm_gaussian_coefficient(block, 0, 1);
    bsm_gaussian_coefficient(block, 2, -1.0 / 3);
    bsm_gaussian_end_square(block, 0, 1e12);
    bsm_gaussian_coefficient(block, 0, NAN);
    bsm_gaussian_end_square(block, NAN, 0);
    bsm_gaussian_coefficient(block, 2, 1);
    bsm_gaussian_end_square(block, 0, proper ? 1e12 : 0);
    bsm_gaussian_linear(block, 2, 6e12);
    bsm_gaussian_draw(block, &rng, x);
    EXPECT_WITHIN(x[0], proper ? 2 : NAN, 1e-5);
    EXPECT_WITHIN(x[1], 7, 0);
    EXPECT_WITHIN(x[2], proper ? 6 : NAN, 1e-5);
  }
}

START_TEST(improper_unmentioned_weightless_and_linear_terms)
{
  in_context(check_odd_terms, NULL);
}

Suite *test_suite(void)
{
  TCase *tests = tcase_create("gaussian");
  tcase_add_loop_test(tests, draws_have_the_right_mean_and_spread, 0, COUNT(models));
  tcase_add_loop_test(tests, earlier_sweeps_change_nothing, 0, COUNT(models));
  tcase_add_test(tests, improper_unmentioned_weightless_and_linear_terms);
  return suite_of("gaussian", tests);
}
