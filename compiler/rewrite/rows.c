/* Checks the model as it was written, so that a refusal can name the statement. */
#include "rewrite/rows.h"

#include <string.h>

#include "algebra/simplify.h"
#include "algebra/substitute.h"

bool variable_is_by_row(const Variable *variable, const Variable *count)
{
  return variable->axes && expr_mentions(variable->axes[0].hi, count);
}

bool index_is_by_row(const Index *index, const Variable *count)
{
  return expr_reads_rows(index->lo, count) || expr_reads_rows(index->hi, count);
}

bool expr_reads_rows(Expr *e, const Variable *count)
{
  each (read, expr_variables(e)) {
    if (*read == count)
      return true;
    each (axis, (*read)->axes)
      if (expr_mentions(axis->hi, count))
        return true;
  }
  return false;
}

const char *rows_refusal(const Model *model, Span span, const char *reason)
{
  return format("%s:%d: --shard cannot split this model by rows, because %s",
                basename(model->source->path), span.line, reason);
}

typedef struct {
  Variable *count;
  Index *row; /* of the statement in hand, or NULL outside the plate */
  const char *reason;
} Check;

static void refuse(Check *check, const char *reason)
{
  check->reason = check->reason ? check->reason : reason;
}

static bool is_all_rows(const Check *check, Expr *lo, Expr *hi)
{
  return expr_is(simplify(lo), 1) && simplify(hi) == expr_ref(check->count, NULL);
}

static void check_expr(Check *check, Expr *e);

static void check_element(Check *check, const Expr *e)
{
  if (simplify(e->args[0]) != (check->row ? expr_index(check->row) : NULL))
    refuse(check, format(check->row ? "a row depends on another row of '%s'"
                                    : "a row of '%s' is used outside the loop over the rows, as "
                                      "the start of a recurrence is",
                         e->variable->name));
  for (int k = 1; k < expr_arity(e); k++)
    check_expr(check, e->args[k]);
}

static bool check_node(Expr *e, void *context)
{
  Check *check = context;
  if (e->op == OP_REF && variable_is_by_row(e->variable, check->count)) {
    check_element(check, e);
    return false;
  }
  if (e->op == OP_REF && e->variable == check->count)
    refuse(check, format("this uses %s, the number of rows", check->count->name));
  if (e->op == OP_INDEX && e->index == check->row)
    refuse(check, format("this uses the row's number, %s, other than to pick that row's values",
                         check->row->name));
  if (expr_is_binder(e)) {
    if (expr_mentions(e->index->lo, check->count) || expr_mentions(e->index->hi, check->count))
      refuse(check, "this takes a mean, a sum or the like over all the rows; if that is of data "
                    "alone, compute it beforehand and pass it as data");
    check_expr(check, e->index->lo);
    check_expr(check, e->index->hi);
  }
  return !check->reason;
}

static bool find_reduction(Expr *e, void *context)
{
  if (expr_is_binder(e) && expr_mentions(e->index->hi, ((Check *)context)->count))
    check_node(e, context);
  return true;
}

/* A mean also divides by the number of rows, but that is not the better reason. */
static void check_expr(Check *check, Expr *e)
{
  if (!e || check->reason)
    return;
  expr_walk(e, find_reduction, check);
  expr_walk(e, check_node, check);
}

static void check_scope(Check *check, Scope scope, ptrdiff_t from)
{
  for (ptrdiff_t k = from; k < arrlen(scope); k++) {
    Index *index = scope[k].index;
    if (!index) {
      check_expr(check, scope[k].condition);
    } else if (!expr_mentions(index->lo, check->count) && !expr_mentions(index->hi, check->count)) {
      check_expr(check, index->lo);
      check_expr(check, index->hi);
    } else if (check->row || from > 0) {
      refuse(check, "this ties each row to the others");
    } else if (!is_all_rows(check, index->lo, index->hi)) {
      refuse(check, format("this loop takes only some of the rows 1..%s, as a recurrence does",
                           check->count->name));
    } else {
      check->row = index;
    }
  }
}

static void check_statement(Check *check, const Statement *statement)
{
  check->row = NULL;
  check_scope(check, statement->scope, 0);
  each (index, statement->event)
    if (index_is_by_row(*index, check->count))
      refuse(check, "the rows have one joint distribution");
  check_expr(check, statement->target);
  check_expr(check, statement->value);
  each (branch, statement->branches) {
    check_expr(check, branch->guard);
    check_expr(check, branch->log_density);
    each (condition, branch->conditions) {
      check_scope(check, condition->scope, arrlen(statement->scope));
      check_expr(check, condition->holds);
    }
  }
  const Variable *target = statement->target ? statement->target->variable : NULL;
  if (check->row && target && !variable_is_by_row(target, check->count))
    refuse(check, format("the rows share '%s', which their loop defines", target->name));
}

static void check_variable(Check *check, const Variable *variable)
{
  const bool by_row = variable_is_by_row(variable, check->count);
  each (axis, variable->axes) {
    const bool first = by_row && axis == variable->axes;
    if (first ? !is_all_rows(check, axis->lo, axis->hi)
              : expr_reads_rows(axis->lo, check->count) || expr_reads_rows(axis->hi, check->count))
      refuse(check, format("the size of '%s' depends on the rows, other than by having 1..%s as "
                           "its first axis",
                           variable->name, check->count->name));
  }
  /* The runtime knows what to leave out by the name of its first axis. */
  const Declaration *declaration = variable->declaration;
  const bool seen = variable->role != ROLE_NAMED || declaration->reported || declaration->observed;
  if (by_row && seen && variable->axes[0].hi->variable != check->count)
    refuse(check,
           format("the length of '%s' is not plainly %s", variable->name, check->count->name));
  const bool own_bounds = variable->role == ROLE_INPUT || !by_row;
  each (bound, EXPRS(variable->lower, variable->upper))
    if (own_bounds && *bound && expr_reads_rows(*bound, check->count))
      refuse(check, format("the range of '%s' depends on the rows", variable->name));
}

static const char *refusal_for(const Model *model, Variable *count)
{
  Check check = {.count = count};
  each (statement, model->statements) {
    check_statement(&check, *statement);
    if (check.reason)
      return rows_refusal(model, (*statement)->span, check.reason);
  }
  each (variable, model->variables) {
    check_variable(&check, *variable);
    if (check.reason)
      return rows_refusal(model, (*variable)->span, check.reason);
  }
  return NULL;
}

/* The input that is the length of observed data's first axis, or NULL. */
static Variable *length_of(const Variable *variable)
{
  if (!variable->declaration->observed || !variable->axes)
    return NULL;
  const Expr *hi = simplify(variable->axes[0].hi);
  const bool plain = hi->op == OP_REF && !hi->args && hi->variable->role == ROLE_INPUT;
  return plain && hi->variable->declaration->kind != INPUT_LABEL_SET ? hi->variable : NULL;
}

Rows rows_of(const Model *model)
{
  const char *first = NULL;
  each (variable, model->variables) {
    Variable *count = length_of(*variable);
    const char *refusal = count ? refusal_for(model, count) : NULL;
    if (count && !refusal)
      return (Rows){count, NULL};
    first = first ? first : refusal;
  }
  return (Rows){NULL, first ? first
                            : rows_refusal(model, (Span){.line = 1},
                                           "it observes no array whose length the data give")};
}
