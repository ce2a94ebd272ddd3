/* Sums a model's log density statement by statement and element by element. */
#include "model/density.h"

#include <math.h>

typedef struct {
  const Statement *statement;
  double sum;
} Tally;

typedef struct {
  const Statement *statement;
  Scope scope; /* the levels that its group does not share */
  StatementVisitor *visit;
  void *context;
} Member;

typedef struct {
  const Group *group;
  Member *members;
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

static void run_member(Environment *environment, void *context)
{
  const Member *member = context;
  member->visit(environment, member->statement, member->context);
}

static void run_members(Environment *environment, void *context)
{
  const Pass *pass = context;
  each (member, pass->members)
    evaluate_scope(environment, member->scope, pass->group->descending, run_member, member);
}

void density_run_group(Environment *environment, const Group *group, const Statement **chosen,
                       StatementVisitor *visit, void *context)
{
  Pass pass = {group, NULL};
  each (statement, chosen) {
    Scope scope = (*statement)->scope;
    arrput(pass.members,
           ((Member){*statement, part_of(scope, group->shared, arrlen(scope)), visit, context}));
  }
  if (chosen)
    evaluate_scope(environment, part_of(chosen[0]->scope, 0, group->shared), group->descending,
                   run_members, &pass);
}

void density_store(Environment *environment, const Statement *statement, void *context)
{
  (void)context;
  double *element = evaluate_address(environment, statement->target);
  if (element)
    *element = evaluate(environment, statement->value);
}

void density_compute_named(Environment *environment, const Model *model, bool data_only)
{
  each (group, model->schedule) {
    const Statement **chosen = NULL;
    each (statement, group->statements) {
      if (!is_computed(*statement, data_only))
        continue;
      arrput(chosen, *statement);
      if (!environment_array(environment, (*statement)->target->variable))
        environment_bind(environment, (*statement)->target->variable, NULL);
    }
    density_run_group(environment, group, chosen, density_store, NULL);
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
  /* Most conditions have at most guards of their own, which need no scope to be made. */
  ptrdiff_t level = arrlen(statement->scope);
  for (; level < arrlen(condition->scope) && !condition->scope[level].index; level++)
    if (evaluate(environment, condition->scope[level].condition) == 0)
      return false;
  Trial trial = {condition->holds, false};
  Scope inner = part_of(condition->scope, level, arrlen(condition->scope));
  evaluate_scope(environment, inner, NULL, try_condition, &trial);
  return trial.failed;
}

const Branch *density_branch(Environment *environment, const Statement *statement)
{
  each (branch, statement->branches)
    if (evaluate(environment, branch->guard) != 0)
      return branch;
  return NULL;
}

double density_of_branch(Environment *environment, const Statement *statement, const Branch *branch)
{
  each (condition, branch->conditions)
    if (fails(environment, statement, condition))
      return -INFINITY;
  return evaluate(environment, branch->log_density);
}

Expr *density_gaps(const Statement *statement, Expr *element)
{
  Expr *gaps = expr_call1(FN_IS_NAN, element);
  for (ptrdiff_t k = arrlen(statement->event) - 1; k >= 0; k--)
    gaps = expr_sum(statement->event[k], gaps);
  return gaps;
}

static bool is_missing(Environment *environment, const Statement *statement)
{
  if (!statement->target->variable->declaration->observed)
    return false;
  return evaluate(environment, density_gaps(statement, statement->target)) > 0;
}

static double sample_density(Environment *environment, const Statement *statement)
{
  const Branch *branch = density_branch(environment, statement);
  if (!branch)
    return -INFINITY;
  if (!branch->censored && is_missing(environment, statement))
    return 0;
  return density_of_branch(environment, statement, branch);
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
