/* Sums a model's log density statement by statement and element by element. */
#include "model/density.h"

#include <math.h>

typedef struct {
  const Statement *statement;
  double sum;
} Tally;

typedef struct {
  const Group *group;
  bool data_only;
} Pass;

/* Levels `from` to `to` - 1. */
static Scope part_of(Scope scope, ptrdiff_t from, ptrdiff_t to)
{
  Level *part = NULL;
  for (ptrdiff_t k = from; k < to; k++)
    arrput(part, scope[k]);
  return part;
}

static bool is_computed(const Statement *statement, bool data_only)
{
  if (statement->kind != STATEMENT_DEFINE)
    return false;
  const Variable *variable = statement->target->variable;
  return variable->declaration->stored && (!data_only || variable->storage == STORE_DATA);
}

static void store_element(Environment *environment, void *context)
{
  const Statement *statement = context;
  double *element = evaluate_address(environment, statement->target);
  if (element)
    *element = evaluate(environment, statement->value);
}

static void store_in_shared_scope(Environment *environment, void *context)
{
  const Pass *pass = context;
  each (statement, pass->group->statements) {
    Scope scope = (*statement)->scope;
    if (is_computed(*statement, pass->data_only))
      evaluate_scope(environment, part_of(scope, pass->group->shared, arrlen(scope)),
                     pass->group->descending, store_element, *statement);
  }
}

void density_compute_named(Environment *environment, const Model *model, bool data_only)
{
  each (group, model->schedule) {
    bool any = false;
    each (statement, group->statements) {
      if (!is_computed(*statement, data_only))
        continue;
      any = true;
      if (!environment_array(environment, (*statement)->target->variable))
        environment_bind(environment, (*statement)->target->variable, NULL);
    }
    if (any)
      evaluate_scope(environment, part_of(group->statements[0]->scope, 0, group->shared),
                     group->descending, store_in_shared_scope, &(Pass){group, data_only});
  }
}

typedef struct {
  Expr *holds;
  bool failed;
} Trial;

static void try_condition(Environment *environment, void *context)
{
  Trial *trial = context;
  trial->failed |= evaluate(environment, trial->holds) == 0;
}

static bool fails(Environment *environment, const Statement *statement, const Condition *condition)
{
  Trial trial = {condition->holds, false};
  Scope inner = part_of(condition->scope, arrlen(statement->scope), arrlen(condition->scope));
  evaluate_scope(environment, inner, NULL, try_condition, &trial);
  return trial.failed;
}

static bool is_missing(Environment *environment, const Statement *statement)
{
  if (!statement->target->variable->declaration->observed)
    return false;
  Expr *gaps = expr_call1(FN_IS_NAN, statement->target);
  for (ptrdiff_t k = arrlen(statement->event) - 1; k >= 0; k--)
    gaps = expr_sum(statement->event[k], gaps);
  return evaluate(environment, gaps) > 0;
}

static double sample_density(Environment *environment, const Statement *statement)
{
  each (branch, statement->branches) {
    if (evaluate(environment, branch->guard) == 0)
      continue;
    if (!branch->censored && is_missing(environment, statement))
      return 0;
    each (condition, branch->conditions)
      if (fails(environment, statement, condition))
        return -INFINITY;
    return evaluate(environment, branch->log_density);
  }
  return -INFINITY;
}

static void add_element(Environment *environment, void *context)
{
  Tally *tally = context;
  const Statement *statement = tally->statement;
  if (statement->kind == STATEMENT_SAMPLE)
    tally->sum += sample_density(environment, statement);
  else if (statement->kind == STATEMENT_FACTOR)
    tally->sum += evaluate(environment, statement->value);
  else if (evaluate(environment, statement->value) == 0)
    tally->sum = -INFINITY;
}

double density_of_statement(Environment *environment, const Statement *statement)
{
  Tally tally = {statement, 0};
  if (statement->kind != STATEMENT_DEFINE)
    evaluate_scope(environment, statement->scope, NULL, add_element, &tally);
  return isnan(tally.sum) ? -INFINITY : tally.sum;
}

double density_of_model(Environment *environment, const Model *model, bool with_predictions)
{
  density_compute_named(environment, model, false);
  double sum = 0;
  each (statement, model->statements)
    if (with_predictions || !(*statement)->prediction)
      sum += density_of_statement(environment, *statement);
  return isnan(sum) ? -INFINITY : sum;
}
