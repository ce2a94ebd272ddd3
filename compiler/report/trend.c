/* A direct predictor is set to each value of a grid; for any other, the rows are the grid. */
#include "report/trend.h"

#include <stdlib.h>

#include "model/branch.h"
#include "model/density.h"
#include "random/rng.h"
#include "runs/simulate.h"

enum { GRID = 33, FEW_VALUES = 8, MOST_DRAWS = 500, MOST_PLACES = 300 };
enum { ROWS_AVERAGED = 3000, FRESH_PER_DRAW = 8 };

/* What is gathered at one value of the predictor. */
typedef struct {
  double x;
  int64_t row;   /* that it is, or for a direct predictor */
  int64_t *rows; /* those that stand for it */
  double *centres, *fresh;
} Place;

typedef struct {
  Opened *run;
  const Trend *trend;
  const Statement *statement;
  Expr **centres, **trials; /* of each branch; any may be NULL */
  Dial dial;
  int64_t averaged; /* the most rows at each place */
  Place *places;
} Work;

/* At the current indices: the branch that a new observation would come from, or -1. */
static ptrdiff_t branch_now(const Work *work)
{
  const Branch *branch = density_branch(work->run->environment, work->statement);
  return branch ? branch_uncensored(work->statement, branch) - work->statement->branches : -1;
}

static double scaled(const Work *work, ptrdiff_t branch, double value)
{
  if (!work->trend->proportions)
    return value;
  return branch < 0 ? NAN : value / evaluate(work->run->environment, work->trials[branch]);
}

static double centre_at(const Work *work, int64_t row)
{
  points_visit(work->run, &work->trend->points, row);
  const ptrdiff_t branch = branch_now(work);
  if (branch < 0 || !work->centres[branch])
    return NAN;
  return scaled(work, branch, evaluate(work->run->environment, work->centres[branch]));
}

static double fresh_at(const Work *work, int64_t row)
{
  points_visit(work->run, &work->trend->points, row);
  return scaled(work, branch_now(work), simulate_value(work->run, work->statement));
}

static void prepare(Work *work, Trend *trend)
{
  const Predictor *predictor = &trend->predictor;
  work->statement = trend->points.statement;
  if (predictor->direct) {
    work->dial = opened_dial(work->run);
    work->statement = predictor_set(work->statement, predictor, work->dial.value);
  }
  trend->proportions = true;
  bool censored = false;
  const size_t size = arrlenu(work->statement->branches) * sizeof(Expr *);
  work->centres = session_alloc(size);
  work->trials = session_alloc(size);
  each (branch, work->statement->branches) {
    const char *name = NULL;
    Expr *centre = predictor_centre(branch, &name), *trials = predictor_trials(branch);
    work->centres[branch - work->statement->branches] = centre;
    work->trials[branch - work->statement->branches] = trials;
    trend->centre_name = centre ? name : trend->centre_name;
    trend->proportions &=
        trials && !(predictor->direct && expr_mentions(trials, work->dial.value->variable));
    censored |= branch->censored;
  }
  each (index, predictor->direct ? trend->points.indices : NULL)
    for (ptrdiff_t k = 0; k < arrlen(work->statement->branches); k++) {
      const Branch *branch = &work->statement->branches[k];
      const Expr *shown = trend->proportions ? branch->draw->args[1] : work->centres[k];
      trend->averaged |= (shown && expr_has_index(shown, *index)) ||
                         (!censored && expr_has_index(branch->guard, *index));
    }
}

static void read_data(const Work *work, Trend *trend)
{
  Environment *environment = work->run->environment;
  const Statement *statement = trend->points.statement;
  Expr *x = expr_make(OP_RECORDED, EXPRS(trend->predictor.value));
  Expr *y = expr_make(OP_RECORDED, EXPRS(statement->target));
  for (int64_t k = 0; k < trend->points.count; k++) {
    points_visit(work->run, &trend->points, k);
    const Branch *branch = density_branch(environment, statement);
    const double value =
        branch ? scaled(work, branch - statement->branches, evaluate(environment, y)) : NAN;
    arrput(trend->x, evaluate(environment, x));
    arrput(trend->y, branch && branch->censored ? NAN : value);
    arrput(trend->censored_y, branch && branch->censored ? value : NAN);
  }
}

static int by_x(const void *a, const void *b)
{
  const Place *one = a, *other = b;
  return one->x != other->x ? (one->x < other->x ? -1 : 1) : (int)(one->row - other->row);
}

static void choose_rows(Work *work, const Trend *trend)
{
  Place *all = NULL;
  for (int64_t k = 0; k < trend->points.count; k++)
    if (isfinite(trend->x[k]))
      arrput(all, ((Place){trend->x[k], .row = k}));
  if (!all)
    return;
  qsort(all, arrlenu(all), sizeof *all, by_x);
  const ptrdiff_t count = arrlen(all) < MOST_PLACES ? arrlen(all) : MOST_PLACES;
  for (ptrdiff_t k = 0; k < count; k++)
    arrput(work->places, all[k * (arrlen(all) - 1) / (count > 1 ? count - 1 : 1)]);
}

static void choose_grid(Work *work, Trend *trend)
{
  const double *values = sample_distinct(sample_sorted(trend->x));
  bool whole = true;
  each (value, values)
    whole &= *value == floor(*value);
  /* Between the values of a count or a flag, the model may mean nothing. */
  trend->few = whole && arrlen(values) <= FEW_VALUES && 2 * arrlen(values) <= trend->points.count;
  const bool discrete = trend->few || (whole && trend->predictor.variable->type != TYPE_REAL);
  const ptrdiff_t count = discrete && arrlen(values) < GRID ? arrlen(values) : GRID;
  for (ptrdiff_t k = 0; arrlen(values) > 1 && k < count; k++) {
    const double share = (double)k / (double)(count - 1);
    const double x = discrete ? values[k * (arrlen(values) - 1) / (count - 1)]
                              : (1 - share) * values[0] + share * arrlast(values);
    arrput(work->places, ((Place){.x = x}));
    for (int64_t row = 0; row < trend->points.count; row++)
      if (!trend->few || trend->x[row] == x)
        arrput(arrlast(work->places).rows, row);
  }
  work->averaged = trend->averaged ? ROWS_AVERAGED / (count + 1) : 1;
}

/* Every place gets the same random numbers, so that the bands are smooth. */
static void gather(const Work *work, Place *place, const bsm_rng *rng)
{
  const Trend *trend = work->trend;
  const int64_t count = arrlen(place->rows), used = count < work->averaged ? count : work->averaged;
  *work->run->rng = *rng;
  if (!trend->predictor.direct) {
    arrput(place->centres, centre_at(work, place->row));
    for (int k = 0; k < FRESH_PER_DRAW / 2; k++)
      arrput(place->fresh, fresh_at(work, place->row));
    return;
  }
  opened_turn(work->run, work->dial, place->x);
  double sum = 0, known = 0;
  for (int64_t k = 0; k < used; k++) {
    const double centre = centre_at(work, place->rows[(2 * k + 1) * count / (2 * used)]);
    sum += isnan(centre) ? 0 : centre;
    known += !isnan(centre);
  }
  arrput(place->centres, sum / known);
  for (int k = 0; k < FRESH_PER_DRAW * (trend->averaged ? 4 : 1); k++)
    arrput(place->fresh, fresh_at(work, place->rows[bsm_rng_below(work->run->rng, count)]));
}

void trend_compute(Report *report, Trend *trend)
{
  Opened *run = report->run;
  Work work = {run, .trend = trend};
  prepare(&work, trend);
  opened_set_draw(run, 0);
  simulate_variables(run, trend->redrawn);
  read_data(&work, trend);
  if (trend->predictor.direct)
    choose_grid(&work, trend);
  else
    choose_rows(&work, trend);
  const int64_t start = environment_work(run->environment);
  for (int64_t k = 0; k < MOST_DRAWS && report_affords(report, start, k); k++) {
    opened_set_draw(run, report_scattered(report, k));
    simulate_variables(run, trend->redrawn);
    bsm_rng rng;
    bsm_rng_start(&rng, bsm_rng_bits(run->rng), 0);
    each (place, work.places)
      gather(&work, place, &rng);
  }
  each (place, work.places) {
    bands_add(&trend->centre, place->x, sample_spread(place->centres));
    bands_add(&trend->fresh, place->x, sample_spread(place->fresh));
  }
}
