/* Moves a statement into a scope with other loops. Uses and shapes keep scopes of their own. */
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

void rescope_statement(Statement *statement, Scope scope, ExprMap *renamed)
{
  each (index, statement->event)
    *index = rescope_index(*index, &renamed);
  rename_in(&statement->target, renamed);
  rename_in(&statement->value, renamed);
  each (branch, statement->branches) {
    Expr **parts[] = {&branch->guard,    &branch->log_density, &branch->lower,
                      &branch->upper,    &branch->log_cdf,     &branch->log_ccdf,
                      &branch->location, &branch->scale,       &branch->draw};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
      rename_in(parts[k], renamed);
    each (condition, branch->conditions)
      rescope_condition(condition, arrlen(statement->scope), scope, &renamed);
  }
  statement->scope = scope;
}
