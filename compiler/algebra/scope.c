/* Building and summing over scopes. */
#include "algebra/scope.h"

Scope scope_join(Scope outer, Scope inner)
{
  Level *levels = NULL;
  each (level, outer)
    arrput(levels, *level);
  each (level, inner)
    arrput(levels, *level);
  return levels;
}

static Scope with_level(Scope scope, Level level)
{
  Level *inner = NULL;
  arrput(inner, level);
  return scope_join(scope, inner);
}

Scope scope_with_index(Scope scope, Index *index)
{
  return with_level(scope, (Level){.index = index});
}

Scope scope_with_condition(Scope scope, Expr *condition)
{
  return expr_is(condition, 1) ? scope : with_level(scope, (Level){.condition = condition});
}

Index **scope_indices(Scope scope)
{
  Index **indices = NULL;
  each (level, scope)
    if (level->index)
      arrput(indices, level->index);
  return indices;
}

Expr *scope_sum(Scope scope, Expr *body)
{
  for (ptrdiff_t k = arrlen(scope) - 1; k >= 0; k--)
    body = scope[k].index ? expr_sum(scope[k].index, body)
                          : expr_select(scope[k].condition, body, expr_number(0));
  return body;
}

bool scope_varies(Scope scope)
{
  each (level, scope)
    if (level->index ? level->index->lo->varies || level->index->hi->varies
                     : level->condition->varies)
      return true;
  return false;
}
