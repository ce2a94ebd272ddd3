/* Draws from a statement's distribution as the `forward` kernel does, but by the evaluator. */
#include "runs/simulate.h"

#include <math.h>

#include "algebra/substitute.h"
#include "bsm_plain.h"
#include "model/branch.h"
#include "model/density.h"
#include "rewrite/joint.h"

/* Plain draws that are tried before a truncated distribution is inverted. */
enum { REJECTIONS = 40 };

/* A branch of a scalar statement, with the dial in place of its left side. */
typedef struct {
  const Branch *key;
  Branch at_dial;
  double log_constant; /* NaN until it is known to be the same at all indices */
} Dialled;

typedef struct Sampling {
  Dial dial;
  Dialled *branches; /* an stb_ds map */
  double *work;      /* for an integral */
  double *drawn;     /* for a vector or matrix */
} Sampling;

static Sampling *sampling_of(Opened *run)
{
  if (!run->sampling)
    run->sampling =
        NEW(Sampling, opened_dial(run), .work = bsm_allocate(run->context, BSM_INTEGRAL_SIZE));
  return run->sampling;
}

static Dialled *dialled(Opened *run, const Statement *statement, const Branch *branch)
{
  Sampling *sampling = sampling_of(run);
  Dialled *known = hmgetp_null(sampling->branches, branch);
  if (known)
    return known;
  Branch copy = *branch;
  Expr *target = statement->target, *value = sampling->dial.value;
  Expr **parts[] = {&copy.log_density, &copy.log_cdf, &copy.log_ccdf};
  for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
    *parts[k] = *parts[k] ? expr_replace(*parts[k], target, value) : NULL;
  copy.conditions = NULL;
  each (condition, branch->conditions)
    arrput(copy.conditions,
           ((Condition){condition->scope, .holds = expr_replace(condition->holds, target, value)}));
  hmputs(sampling->branches, ((Dialled){branch, copy, NAN}));
  return hmgetp(sampling->branches, branch);
}

static double log_density_at(Opened *run, const Statement *statement, const Branch *branch,
                             double value)
{
  const Branch *at_dial = &dialled(run, statement, branch)->at_dial;
  opened_turn(run, run->sampling->dial, value);
  return density_of_branch(run->environment, statement, at_dial);
}

double simulate_log_constant(Opened *run, const Statement *statement, const Branch *branch)
{
  if (!branch->needs_constant)
    return 0;
  Dialled *known = dialled(run, statement, branch);
  if (!isnan(known->log_constant))
    return known->log_constant;
  double *work = run->sampling->work;
  const double lo = evaluate(run->environment, branch->lower);
  const double hi = evaluate(run->environment, branch->upper);
  for (int count = (int)bsm_integral_begin(work, lo, hi, statement->target->whole); count > 0;
       count = (int)bsm_integral_next(work))
    for (int k = 0; k < count; k++)
      work[k] = log_density_at(run, statement, branch, work[k]);
  if (arrlen(known->at_dial.log_density->free) <= 1 && !branch->lower->free && !branch->upper->free)
    known->log_constant = work[0];
  return work[0];
}

double simulate_log_density(Opened *run, const Statement *statement, double value)
{
  const Branch *branch = density_branch(run->environment, statement);
  if (!branch)
    return NAN;
  branch = branch_uncensored(statement, branch);
  return log_density_at(run, statement, branch, value) -
         simulate_log_constant(run, statement, branch);
}

static double invert(Opened *run, const Statement *statement, const Branch *branch, double lo,
                     double hi)
{
  const Branch *at_dial = &dialled(run, statement, branch)->at_dial;
  double search[BSM_SEARCH_SIZE];
  double value = bsm_search_begin(search, run->rng, lo, hi, statement->target->whole);
  while (!isnan(value)) {
    opened_turn(run, run->sampling->dial, value);
    value = bsm_search_next(search, evaluate(run->environment, at_dial->log_cdf) -
                                        evaluate(run->environment, at_dial->log_ccdf));
  }
  return search[0];
}

/* NULL if there is none. */
static const Branch *branch_to_draw(Opened *run, const Statement *statement)
{
  const Branch *branch = density_branch(run->environment, statement);
  branch = branch ? branch_uncensored(statement, branch) : NULL;
  return branch && branch_can_draw(statement, branch) ? branch : NULL;
}

double simulate_within(Opened *run, const Statement *statement, const Branch *range)
{
  const Branch *branch = branch_uncensored(statement, range);
  const double lo = evaluate(run->environment, range->lower);
  const double hi = evaluate(run->environment, range->upper);
  for (int tries = 0; tries < REJECTIONS; tries++) {
    const double value = evaluate(run->environment, branch->draw);
    if (isnan(value) || (lo <= value && value <= hi))
      return value;
  }
  return invert(run, statement, branch, lo, hi);
}

double simulate_value(Opened *run, const Statement *statement)
{
  const Branch *branch = statement->event ? NULL : branch_to_draw(run, statement);
  if (!branch)
    return NAN;
  return branch->truncated ? simulate_within(run, statement, branch)
                           : evaluate(run->environment, branch->draw);
}

static void store(Opened *run, const Statement *statement, double value)
{
  const Array *array = environment_array(run->environment, statement->target->variable);
  double *element = evaluate_address(run->environment, statement->target);
  if (element && (!array->recorded || isnan(array->recorded[element - array->values]) ||
                  run->saved->record.choices.prior_only))
    *element = value;
}

const double *simulate_array(Opened *run, const Statement *statement, int64_t *rows)
{
  const Branch *branch = branch_to_draw(run, statement);
  const double length = evaluate(run->environment, statement->event[0]->hi);
  const int64_t most = environment_array(run->environment, statement->target->variable)->count;
  *rows = length >= 1 && length <= (double)most ? (int64_t)length : 0;
  Sampling *sampling = sampling_of(run);
  arrsetlen(sampling->drawn, (size_t)(*rows * (arrlen(statement->event) == 2 ? *rows : 1)));
  each (value, sampling->drawn)
    *value = NAN;
  if (branch && *rows > 0)
    evaluate_array_draw(run->environment, branch->draw, sampling->drawn, length);
  return sampling->drawn;
}

static void draw_array(Opened *run, const Statement *statement)
{
  int64_t rows;
  const double *drawn = simulate_array(run, statement, &rows);
  const int64_t columns = arrlen(statement->event) == 2 ? rows : 1;
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++) {
      environment_set_index(run->environment, arrlast(statement->event), (double)column + 1);
      environment_set_index(run->environment, statement->event[0], (double)row + 1);
      store(run, statement, drawn[row * columns + column]);
    }
}

static void run_element(Environment *environment, const Statement *statement, void *context)
{
  if (statement->kind == STATEMENT_DEFINE)
    density_store(environment, statement, NULL);
  else if (statement->event)
    draw_array(context, statement);
  else
    store(context, statement, simulate_value(context, statement));
}

static bool takes_part(const Statement *statement, Variable **variables)
{
  if (statement->kind == STATEMENT_SAMPLE)
    return variables_have(variables, statement->target->variable);
  return statement->kind == STATEMENT_DEFINE && statement->target->variable->declaration->stored &&
         statement->target->variable->storage == STORE_STATE;
}

void simulate_variables(Opened *run, Variable **variables)
{
  bool imputes = false;
  each (variable, variables)
    imputes |= (*variable)->declaration->observed;
  each (group, variables ? run->model->schedule : NULL) {
    const Statement **chosen = NULL;
    each (statement, group->statements)
      if (takes_part(*statement, variables)) {
        arrput(chosen, *statement);
        opened_writable(run, (*statement)->target->variable);
      }
    density_run_group(run->environment, group, chosen, run_element, run);
    (imputes ? environment_freeze : environment_freeze_state)(run->environment);
  }
}

/* The left side, in any element that it stands for, as a value that reads nothing. */
static Expr *hide_target(Expr *e, void *context)
{
  const Statement *statement = context;
  const Expr *target = statement->target;
  if (e->op != OP_REF || e->variable != target->variable)
    return e;
  for (int k = 0; k < expr_arity(e); k++) {
    bool in_event = false;
    each (index, statement->event)
      in_event |= expr_has_index(target->args[k], *index);
    if (!in_event && e->args[k] != target->args[k])
      return e;
  }
  return expr_draw("left", NULL);
}

Expr *simulate_right_side(const Statement *statement)
{
  if (statement->kind != STATEMENT_SAMPLE)
    return statement->value;
  Expr **parts = NULL;
  each (branch, statement->branches) {
    Expr *some[] = {branch->guard, branch->log_density, branch->lower, branch->upper};
    for (size_t k = 0; k < sizeof some / sizeof *some; k++)
      if (some[k])
        arrput(parts, some[k]);
  }
  each (index, statement->target->args)
    if ((*index)->op == OP_REF)
      arrput(parts, *index);
  /* No constructor folds a draw's arguments. */
  return expr_transform(expr_draw("all", parts), hide_target, (void *)statement);
}

Variable **simulate_parents(const Statement *statement)
{
  return expr_variables(simulate_right_side(statement));
}

static void add_ancestors(const Variable *variable, Variable ***seen)
{
  each (statement, variable->declaration->statements) {
    Variable **parents = simulate_parents(*statement);
    each (parent, parents)
      if ((*parent)->storage == STORE_STATE && (*parent)->declaration &&
          !variables_have(*seen, *parent)) {
        arrput(*seen, *parent);
        add_ancestors(*parent, seen);
      }
  }
}

Variable **simulate_ancestors(Variable **variables)
{
  Variable **seen = NULL, **unknowns = NULL;
  each (variable, variables)
    add_ancestors(*variable, &seen);
  each (variable, seen)
    if ((*variable)->role == ROLE_UNKNOWN)
      arrput(unknowns, *variable);
  return unknowns;
}

bool simulate_is_sequence(const Variable *variable)
{
  Variable **ancestors = NULL;
  add_ancestors(variable, &ancestors);
  bool sequence = variables_have(ancestors, variable);
  each (statement, variable->declaration->statements)
    sequence |= (*statement)->event && variable_rank(variable) == 1;
  each (ancestor, variable->role == ROLE_NAMED && !sequence ? ancestors : NULL)
    sequence |= (*ancestor)->role == ROLE_UNKNOWN && simulate_is_sequence(*ancestor);
  return sequence;
}

static void add_lacking(const Opened *run, const Statement *statement, Variable ***all)
{
  Variable **lacking = opened_lacking(run, simulate_right_side(statement));
  each (variable, lacking) {
    if (variables_have(*all, *variable))
      continue;
    arrput(*all, *variable);
    each (definition, (*variable)->declaration->statements)
      add_lacking(run, *definition, all);
  }
}

Variable **simulate_lacking(const Opened *run, const Statement *statement)
{
  Variable **all = NULL;
  add_lacking(run, statement, &all);
  return all;
}
