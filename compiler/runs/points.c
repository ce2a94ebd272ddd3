/* Lists the places where a statement applies, and evaluates it at each. */
#include "runs/points.h"

#include <math.h>

#include "model/density.h"
#include "random/rng.h"
#include "runs/simulate.h"
#include "runs/strips.h"

typedef struct {
  Opened *run;
  Points *points;
  Expr *gaps; /* NULL for an unknown */
  Expr **indices;
  int64_t seen, wanted;
} Listing;

const Statement **points_statements(const Model *model)
{
  const Statement **observed = NULL;
  each (statement, model->statements)
    if ((*statement)->kind == STATEMENT_SAMPLE &&
        (*statement)->target->variable->declaration->observed)
      arrput(observed, *statement);
  return observed;
}

static bool is_point(Environment *environment, const Listing *listing)
{
  if (!listing->gaps || evaluate(environment, listing->gaps) == 0)
    return true;
  const Branch *branch = density_branch(environment, listing->points->statement);
  return branch && branch->censored;
}

static void count_point(Environment *environment, void *context)
{
  const Listing *listing = context;
  listing->points->total += is_point(environment, listing);
}

/* Taking each with the chance that is left gives a uniform sample, in order. */
static void take_point(Environment *environment, void *context)
{
  Listing *listing = context;
  Points *points = listing->points;
  const int64_t needed = listing->wanted - points->count;
  if (needed == 0 || !is_point(environment, listing))
    return;
  const int64_t left = points->total - listing->seen++;
  if (needed < left && bsm_rng_below(listing->run->rng, left) >= needed)
    return;
  double *place = points->places + points->count++ * arrlen(points->indices);
  each (index, listing->indices)
    *place++ = evaluate(environment, *index);
}

static void find_constants(Opened *run, Points *points)
{
  const Statement *statement = points->statement;
  each (branch, statement->branches) {
    if (!branch->needs_constant)
      continue;
    if (!points->constants)
      points->constants = bsm_allocate(run->context, (double)points->count);
    for (int64_t k = 0; k < points->count; k++) {
      points_visit(run, points, k);
      if (density_branch(run->environment, statement) == branch)
        points->constants[k] = simulate_log_constant(run, statement, branch);
    }
  }
}

Points points_of(Opened *run, const Statement *statement, int64_t most)
{
  Points points = {statement, .indices = scope_indices(statement->scope)};
  Listing listing = {.run = run, .points = &points};
  if (statement->target->variable->declaration->observed)
    listing.gaps = density_gaps(statement, expr_make(OP_RECORDED, EXPRS(statement->target)));
  each (index, points.indices)
    arrput(listing.indices, expr_index(*index));
  evaluate_scope(run->environment, statement->scope, NULL, count_point, &listing);
  listing.wanted = points.total < most ? points.total : most;
  points.places = bsm_allocate(run->context, (double)(listing.wanted * arrlen(points.indices)));
  evaluate_scope(run->environment, statement->scope, NULL, take_point, &listing);
  find_constants(run, &points);
  return points;
}

Points *points_observed(Opened *run)
{
  const Statement **statements = points_statements(run->model);
  Points *groups = NULL;
  each (statement, statements) {
    const Points points = points_of(run, *statement, INT64_MAX);
    if (points.count > 0)
      arrput(groups, points);
  }
  return groups;
}

void points_visit(Opened *run, const Points *points, int64_t k)
{
  places_visit(run, (Places){points->indices, points->places, points->count}, k);
}

int64_t points_element(Opened *run, const Points *points, int64_t k)
{
  const Statement *statement = points->statement;
  points_visit(run, points, k);
  each (index, statement->event)
    environment_set_index(run->environment, *index, 1);
  const double *element = evaluate_address(run->environment, statement->target);
  if (!element)
    bsm_fail(run->context, "%s: the saved run is damaged: %s", run->saved->folder,
             environment_take_fault(run->environment));
  return element - environment_array(run->environment, statement->target->variable)->values;
}

Variable **points_lacking(const Opened *run, const Statement *statement)
{
  return opened_lacking(run, simulate_right_side(statement));
}

void points_replicate(Opened *run, const Points *points, double *out)
{
  for (int64_t k = 0; k < points->count; k++) {
    points_visit(run, points, k);
    out[k] = simulate_value(run, points->statement);
  }
}
