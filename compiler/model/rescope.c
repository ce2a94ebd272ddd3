/* Changes a statement to suit its place in the schedule. Uses and shapes stay as written. */
#include "model/schedule.h"

static Index *rescope_index(Index *index, ExprMap **renamed)
{
  Expr *lo = expr_replace_all(index->lo, *renamed), *hi = expr_replace_all(index->hi, *renamed);
  Expr *old = expr_index(index);
  bool clashes = false;
  for (int k = 0; k < hmlen(*renamed); k++)
    clashes |= (*renamed)[k].value == old && (*renamed)[k].key != old;
  if (hmgeti(*renamed, old) < 0 && (clashes || lo != index->lo || hi != index->hi)) {
    Expr *fresh = expr_index(index_unique(index_new(index->name, lo, hi)));
    hmput(*renamed, old, fresh);
  }
  return expr_replace_all(old, *renamed)->index;
}

Scope rescope_levels(Scope levels, ExprMap **renamed)
{
  Scope scope = NULL;
  each (level, levels)
    scope = level->index
                ? scope_with_index(scope, rescope_index(level->index, renamed))
                : scope_with_condition(scope, expr_replace_all(level->condition, *renamed));
  return scope;
}

static void rename_in(Expr **e, ExprMap *renamed)
{
  if (*e)
    *e = expr_replace_all(*e, renamed);
}

static void rescope_condition(Condition *condition, ptrdiff_t depth, Scope scope, ExprMap **renamed)
{
  Level *inner = NULL;
  for (ptrdiff_t k = depth; k < arrlen(condition->scope); k++)
    arrput(inner, condition->scope[k]);
  condition->scope = scope_join(scope, rescope_levels(inner, renamed));
  rename_in(&condition->holds, *renamed);
  each (shown, condition->shown)
    rename_in(shown, *renamed);
}

/* The places of its expressions, other than its target and its conditions; some hold NULL. */
static Expr ***formulas_of(Statement *statement)
{
  Expr ***formulas = NULL;
  arrput(formulas, &statement->value);
  each (branch, statement->branches) {
    Expr **parts[] = {&branch->guard,    &branch->log_density, &branch->lower,
                      &branch->upper,    &branch->log_cdf,     &branch->log_ccdf,
                      &branch->location, &branch->scale,       &branch->draw};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
      arrput(formulas, parts[k]);
  }
  return formulas;
}

void rescope_statement(Statement *statement, Scope scope, ExprMap *renamed)
{
  each (index, statement->event)
    *index = rescope_index(*index, &renamed);
  rename_in(&statement->target, renamed);
  each (formula, formulas_of(statement))
    rename_in(*formula, renamed);
  each (branch, statement->branches)
    each (condition, branch->conditions)
      rescope_condition(condition, arrlen(statement->scope), scope, &renamed);
  statement->scope = scope;
}

static Expr *mark_given(Expr *e, void *data)
{
  if (e->op == OP_RECORDED && e->args[0]->op == OP_GIVEN)
    return expr_remake(e, EXPRS(e->args[0]->args[0]));
  return e->op == OP_REF && e->variable == data ? expr_make(OP_GIVEN, EXPRS(e)) : e;
}

void rescope_read_as_given(Statement *statement, Variable *data)
{
  Expr ***formulas = formulas_of(statement);
  each (branch, statement->branches)
    each (condition, branch->conditions) {
      Level *levels = NULL;
      each (level, condition->scope)
        arrput(levels, *level);
      condition->scope = levels;
      for (ptrdiff_t k = arrlen(statement->scope); k < arrlen(levels); k++)
        arrput(formulas, &levels[k].condition);
      arrput(formulas, &condition->holds);
    }
  each (formula, formulas)
    if (**formula)
      **formula = expr_transform(**formula, mark_given, data);
  data->declaration->given = true;
}
