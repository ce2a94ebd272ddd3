/* Finds the columns that a statement's rows have, and ranks them as predictors. */
#include "report/predictor.h"

#include <stdlib.h>
#include <string.h>

#include "algebra/substitute.h"
#include "report/sample.h"
#include "rewrite/joint.h"
#include "runs/simulate.h"

enum { MOST_COLUMNS = 200, FEW_VALUES = 8 };

static bool is_draw(const Expr *e, const char *name)
{
  return e->op == OP_DRAW && strcmp(e->symbol, format("bsm_%s_draw", name)) == 0;
}

/* The mean of a draw that is a product of means, however it nests; or NULL. */
static Expr *mean_of(Expr *e)
{
  if (!e->random)
    return e;
  if (e->op == OP_LESS && is_draw(e->args[0], "uniform") && !e->args[1]->random)
    return e->args[1];
  if (is_draw(e, "poisson"))
    return mean_of(e->args[0]);
  if (is_draw(e, "gamma") && !e->args[0]->random && !e->args[1]->random)
    return expr_div(e->args[0], e->args[1]);
  if (is_draw(e, "beta") && !e->args[0]->random && !e->args[1]->random)
    return expr_div(e->args[0], expr_add(e->args[0], e->args[1]));
  if (expr_arity(e) != 2 || (e->op != OP_MUL && !is_draw(e, "binomial")) ||
      (e->args[0]->random && e->args[1]->random))
    return NULL;
  Expr *a = mean_of(e->args[0]), *b = mean_of(e->args[1]);
  return a && b ? expr_mul(a, b) : NULL;
}

Expr *predictor_trials(const Branch *branch)
{
  Expr *draw = branch->draw;
  return draw && is_draw(draw, "binomial") && !draw->args[0]->varies && !draw->args[0]->random
             ? draw->args[0]
             : NULL;
}

typedef struct {
  ExprMap *medians;
  int uses;   /* of draws */
  bool shown; /* that the whole is a monotone function of one draw, or symmetric about a point */
} Halving;

static bool halve_draws(Expr *e, void *context)
{
  Halving *halving = context;
  if (e->op == OP_CALL && e->function == FN_ABS && e->random)
    halving->shown = false;
  if (e->op != OP_DRAW)
    return e->random;
  const double median = is_draw(e, "standard_normal")        ? 0
                        : is_draw(e, "uniform")              ? 0.5
                        : is_draw(e, "standard_exponential") ? log(2)
                                                             : NAN;
  halving->uses++;
  hmput(halving->medians, e, expr_number(isnan(median) ? 1 : median));
  halving->shown &= !isnan(median) || halving->uses > 1;
  return false;
}

Expr *predictor_centre(const Branch *branch, const char **name)
{
  if (!branch->draw || branch->truncated || !branch->draw->random)
    return NULL;
  Expr *mean = mean_of(branch->draw);
  *name = mean ? "mean" : "median";
  if (mean || branch->draw->whole)
    return mean;
  /* The median of an increasing function of a draw is that function of its median. */
  Halving halving = {.shown = true};
  expr_walk(branch->draw, halve_draws, &halving);
  const bool known = halving.shown && (halving.uses == 1 || branch->location);
  return known ? expr_replace_all(branch->draw, halving.medians) : NULL;
}

/* A reading in a sum over the rows, as in mean(x), keeps its value. */
static Expr *replace_readings(Expr *e, const Predictor *predictor, Expr *value, ExprMap **done)
{
  Expr *row = predictor->value->args[0], *result = hmget(*done, e);
  if (result || !expr_has_index(e, row->index))
    return result ? result : e;
  if (e->op == OP_REF && e->variable == predictor->variable && e->args[0] == row)
    return predictor->column
               ? expr_select(expr_equal(e->args[1], expr_number(predictor->column)), value, e)
               : value;
  Expr **args = NULL;
  each (arg, e->args)
    arrput(args, replace_readings(*arg, predictor, value, done));
  result = args ? expr_remake(e, args) : e;
  hmput(*done, e, result);
  return result;
}

const Statement *predictor_set(const Statement *statement, const Predictor *predictor, Expr *value)
{
  Statement *copy = session_copy(statement, sizeof *statement);
  ExprMap *done = NULL;
  copy->branches = NULL;
  each (branch, statement->branches) {
    Branch changed = *branch;
    Expr **parts[] = {&changed.guard, &changed.draw,    &changed.lower,
                      &changed.upper, &changed.log_cdf, &changed.log_ccdf};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
      if (*parts[k])
        *parts[k] = replace_readings(*parts[k], predictor, value, &done);
    arrput(copy->branches, changed);
  }
  return copy;
}

typedef struct {
  Predictor predictor;
  double merit;
  ptrdiff_t place;
} Candidate;

typedef struct {
  Opened *run;
  const Points *points;
  Expr *right_side;
  double *outcomes;
  Variable **behind; /* what the priors of the statement's unknowns read */
  bool sequence;     /* the rows follow one another in time, or the like */
  Candidate *candidates;
} Search;

static double *values_of(const Search *search, Expr *e)
{
  double *values = NULL;
  for (int64_t k = 0; k < search->points->count; k++) {
    points_visit(search->run, search->points, k);
    arrput(values, evaluate(search->run->environment, e));
  }
  return values;
}

/* From 1 up, a predictor is sensible. Those with many values and a strong trend come first. */
static void consider(Search *search, Predictor predictor, double merit)
{
  const double *values = values_of(search, predictor.value), *sorted = sample_sorted(values);
  const double trend = fabs(sample_correlation(values, search->outcomes));
  merit +=
      (arrlen(sample_distinct(sorted)) > FEW_VALUES ? 0.5 : 0) + (trend <= 1 ? trend / 2.01 : 0);
  if (arrlen(sample_distinct(sorted)) > 1)
    arrput(search->candidates, ((Candidate){predictor, merit, arrlen(search->candidates)}));
}

typedef struct {
  const Variable *variable;
  Expr *row;
  bool as_value, as_index;
} Reading;

static bool reads_row(const Expr *e, const Reading *reading)
{
  return e->op == OP_REF && e->variable == reading->variable && e->args[0] == reading->row;
}

static bool find_reading(Expr *e, void *context)
{
  Reading *reading = context;
  reading->as_value |= reads_row(e, reading);
  each (arg, e->op == OP_REF || e->op == OP_ELEMENT ? e->args : NULL)
    reading->as_index |=
        arg >= e->args + (e->op == OP_ELEMENT) && expr_mentions(*arg, reading->variable);
  return expr_has_index(e, reading->row->index);
}

static void consider_data(Search *search, Variable *variable, Index *index)
{
  Expr *row = expr_index(index);
  Reading reading = {variable, .row = row};
  expr_walk(search->right_side, find_reading, &reading);
  const bool direct = reading.as_value && !reading.as_index;
  bool in_centre = false;
  each (branch, search->points->statement->branches) {
    const char *name;
    Expr *centre = predictor_centre(branch, &name), *trials = predictor_trials(branch);
    in_centre |= (!centre || expr_mentions(centre, variable)) && !branch->censored &&
                 !(trials && expr_mentions(trials, variable)) &&
                 !expr_mentions(branch->guard, variable);
  }
  const double merit = direct && in_centre                                            ? 3
                       : search->sequence && variables_have(search->behind, variable) ? 2
                                                                                      : 0;
  if (variable_rank(variable) == 1) {
    consider(search,
             (Predictor){variable->name, expr_ref(variable, EXPRS(row)), variable, 0, direct},
             merit);
    return;
  }
  const int64_t columns = environment_array(search->run->environment, variable)->hi[1];
  for (int k = 1; k <= columns && k <= MOST_COLUMNS; k++)
    consider(search,
             (Predictor){format("%s[%d]", variable->name, k),
                         expr_ref(variable, EXPRS(row, expr_number(k))), variable, k, direct},
             merit);
}

static bool has_rows(const Search *search, const Variable *variable, const Index *index)
{
  return variable->role == ROLE_INPUT && !variable->declaration->label_set &&
         variable != search->points->statement->target->variable &&
         (variable_rank(variable) == 1 || variable_rank(variable) == 2) && !index->hi->free &&
         (double)environment_array(search->run->environment, variable)->hi[0] >=
             evaluate(search->run->environment, index->hi) &&
         (variable->axes[0].hi == index->hi || expr_mentions(search->right_side, variable));
}

static bool find_bare_index(Expr *e, void *context)
{
  bool *found = context;
  *found |= e->op == OP_INDEX;
  return e->op != OP_REF && e->free && !expr_is_binder(e) && e->op != OP_ELEMENT;
}

static void look_behind(Search *search)
{
  const Statement *statement = search->points->statement;
  Variable **parents = simulate_parents(statement);
  expr_walk(search->right_side, find_bare_index, &search->sequence);
  each (parent, parents) {
    const bool own = *parent == statement->target->variable;
    if (!own && ((*parent)->storage != STORE_STATE || !simulate_is_sequence(*parent)))
      continue;
    each (index, search->points->indices)
      search->sequence |=
          (*parent)->axes && evaluate(search->run->environment, (*parent)->axes[0].hi) ==
                                 evaluate(search->run->environment, (*index)->hi);
    each (definition, own ? NULL : (*parent)->declaration->statements) {
      Variable **further = simulate_parents(*definition);
      each (variable, further)
        arrput(search->behind, *variable);
    }
  }
}

static int by_merit(const void *a, const void *b)
{
  const Candidate *x = a, *y = b;
  return x->merit != y->merit ? (x->merit > y->merit ? -1 : 1) : (int)(x->place - y->place);
}

Predictor *predictors_of(Opened *run, const Points *points, ptrdiff_t *sensible)
{
  Search search = {run, points, .right_side = simulate_right_side(points->statement)};
  search.outcomes = values_of(&search, expr_make(OP_RECORDED, EXPRS(points->statement->target)));
  look_behind(&search);
  each (index, points->indices) {
    each (variable, run->model->variables)
      if (has_rows(&search, *variable, *index))
        consider_data(&search, *variable, *index);
    consider(&search, (Predictor){(*index)->name, .value = expr_index(*index)}, search.sequence);
  }
  if (search.candidates)
    qsort(search.candidates, arrlenu(search.candidates), sizeof(Candidate), by_merit);
  Predictor *predictors = NULL;
  *sensible = 0;
  each (candidate, search.candidates) {
    arrput(predictors, candidate->predictor);
    *sensible += candidate->merit >= 1;
  }
  return predictors;
}
