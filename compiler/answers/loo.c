/* Smooths each observation's weights as its likelihoods are made, so none of them is kept. */
#include "answers/loo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "answers/psis.h"
#include "rewrite/joint.h"
#include "runs/pointwise.h"

/* Among very many observations each moves the posterior little, so fewer draws will do. */
enum { MOST_LIKELIHOODS = 20000000, FEWEST_DRAWS = 1000 };

typedef struct {
  Opened *run;
  Loo loo;
  PsisRoom *room;
  const Points *points;
} Scoring;

static void score_point(int64_t k, const double *log_likelihood, void *context)
{
  Scoring *scoring = context;
  Loo *loo = &scoring->loo;
  const Variable *variable = scoring->points->statement->target->variable;
  const Psis psis = psis_of(scoring->room, log_likelihood);
  const int64_t element = points_element(scoring->run, scoring->points, k);
  const double value = environment_array(scoring->run->environment, variable)->recorded[element];
  arrput(loo->points,
         ((Scored){element, isnan(value) ? INFINITY : value, variable->name, psis.elpd}));
  if (!isfinite(psis.elpd) && !loo->excuse)
    loo->excuse = format("the likelihood of %s is 0, infinite or not a number in some draws",
                         opened_element_name(scoring->run, variable, element));
  loo->parameters += psis.fitted - psis.elpd;
  loo->unreliable += psis.k > loo->limit;
  if (psis.k > loo->worst_k && psis.k > loo->limit)
    loo->worst = format("%s", opened_element_name(scoring->run, variable, element));
  loo->worst_k = fmax(loo->worst_k, psis.k);
}

static int by_identity(const void *first, const void *second)
{
  const Scored *a = first, *b = second;
  if (a->element != b->element)
    return a->element < b->element ? -1 : 1;
  return a->value != b->value ? (a->value < b->value ? -1 : 1) : strcmp(a->name, b->name);
}

/* `less` may be NULL. */
static Estimate total_of(const Scored *points, const Scored *less)
{
  const double count = (double)arrlen(points);
  double sum = 0, squares = 0;
  for (ptrdiff_t k = 0; k < arrlen(points); k++)
    sum += points[k].elpd - (less ? less[k].elpd : 0);
  for (ptrdiff_t k = 0; k < arrlen(points); k++)
    squares += pow(points[k].elpd - (less ? less[k].elpd : 0) - sum / count, 2);
  return (Estimate){sum, sqrt(squares * count / (count - 1))};
}

static Loo excused(const char *excuse)
{
  return (Loo){excuse, .elpd = {NAN, NAN}, .parameters = NAN, .worst_k = NAN};
}

Loo loo_of(Opened *run)
{
  Points *groups = points_observed(run);
  int64_t count = 0;
  each (points, groups)
    count += points->count;
  if (count == 0)
    return excused("no `~` statement observes anything");
  int64_t draws = MOST_LIKELIHOODS / count > FEWEST_DRAWS ? MOST_LIKELIHOODS / count : FEWEST_DRAWS;
  draws = draws < run->draws ? draws : run->draws;

  Strips *strips = strips_new(run, draws);
  Scoring scoring = {run,
                     {.draws = draws, .limit = psis_limit(draws), .worst_k = -INFINITY},
                     .room = psis_room(draws)};
  Loo *loo = &scoring.loo;
  each (points, groups) {
    const Pointwise pointwise = pointwise_of(run, strips, *points);
    if (pointwise.lacking)
      return excused(opened_advice(run, pointwise.lacking, "it"));
    each (variable, pointwise.removed)
      if (!variables_have(loo->removed, *variable))
        arrput(loo->removed, *variable);
    scoring.points = points;
    pointwise_each(strips, draws, &pointwise, score_point, &scoring);
  }
  if (loo->excuse || !loo->points)
    return excused(loo->excuse);
  qsort(loo->points, arrlenu(loo->points), sizeof *loo->points, by_identity);
  loo->elpd = total_of(loo->points, NULL);
  return *loo;
}

Estimate loo_difference(const Loo *a, const Loo *b)
{
  bool same = a->points && arrlen(a->points) == arrlen(b->points);
  for (ptrdiff_t k = 0; same && k < arrlen(a->points); k++)
    same = a->points[k].element == b->points[k].element && a->points[k].value == b->points[k].value;
  return same ? total_of(a->points, b->points) : (Estimate){NAN, NAN};
}
