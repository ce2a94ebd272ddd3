/* Writes out every sum and distance along the last axis, so that each reading names its column. */
#include "rewrite/columns.h"

#include "algebra/elimination.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

/* With a third, the formulas grow so long that compiling them takes seconds. */
enum { COLUMNS = 2 };

static bool is_short(const Index *index)
{
  return expr_is(index->lo, 1) && index->hi->op == OP_NUMBER && index->hi->number >= 1 &&
         index->hi->number <= LARGEST_FORMULA;
}

static Expr *written_out(Expr *e, void *context)
{
  const Variable *variable = context;
  if (!expr_mentions(e, variable))
    return e;
  if (e->op == OP_MAHALANOBIS && array_is_small(e->args[1]))
    return formula_of_quadratic(e);
  if (e->op == OP_ELEMENT && e->args[0]->op == OP_SOLVE && array_is_small(e->args[0]) &&
      e->args[1]->op == OP_NUMBER && e->args[1]->number >= 1 &&
      e->args[1]->number <= expr_rows(e->args[0])->number)
    return formula_of_solution(e->args[0], (int)e->args[1]->number);
  if (e->op != OP_SUM || !is_short(e->index))
    return e;
  Expr **terms = NULL;
  for (int k = 1; k <= (int)e->index->hi->number; k++)
    arrput(terms, expr_transform(expr_substitute(e->args[0], e->index, expr_number(k)), written_out,
                                 context));
  return expr_make(OP_ADD, terms);
}

/* A loop over the columns becomes a sum, with all that is inside it. */
static Factor factor_written_out(Factor factor, Variable *variable)
{
  Level *outer = NULL, *inner = NULL;
  each (level, factor.scope) {
    bool picks_column = false;
    each (ref, level->index ? refs_in(factor.value, variable) : NULL)
      picks_column |= expr_has_index(arrlast((*ref)->args), level->index);
    if (inner || picks_column)
      arrput(inner, *level);
    else
      arrput(outer, *level);
  }
  factor.scope = outer;
  factor.value = simplify(expr_transform(scope_sum(inner, factor.value), written_out, variable));
  return factor;
}

static Expr *parted(Expr *e, void *context)
{
  const Columns *columns = context;
  if (e->op != OP_REF || e->variable != columns->variable)
    return e;
  for (int k = 0; k < arrlen(columns->list); k++)
    if (expr_is(arrlast(e->args), k + 1))
      return expr_ref(columns->list[k].variable, expr_list(e->args, arrlenu(e->args) - 1));
  return e;
}

static Expr *joined(Expr *e, void *context)
{
  const Columns *columns = context;
  for (int k = 0; k < arrlen(columns->list); k++)
    if (e->op == OP_REF && e->variable == columns->list[k].variable) {
      Expr **at = expr_list(e->args, arrlenu(e->args));
      arrput(at, expr_number(k + 1));
      return expr_ref(columns->variable, at);
    }
  return e;
}

Expr *columns_joined(const Columns *columns, Expr *e)
{
  return expr_transform(e, joined, (void *)columns);
}

/* `all` has its columns in its innermost loop. */
static Elements column_of(const Elements *all)
{
  Axis *axes = NULL;
  Level *scope = NULL;
  Index **probe = NULL;
  for (int k = 0; k + 1 < variable_rank(all->variable); k++) {
    arrput(axes, all->variable->axes[k]);
    arrput(probe, all->probe[k]);
  }
  for (ptrdiff_t k = 0; k + 1 < arrlen(all->scope); k++)
    arrput(scope, all->scope[k]);
  Variable *column = variable_new(all->variable->name, STORE_STATE, TYPE_REAL, axes);
  variable_assume_finite(column);
  return (Elements){column, scope, expr_ref(column, expr_list(all->ref->args, arrlenu(axes))),
                    probe};
}

Columns columns_of(const Joint *joint, Variable *variable)
{
  const bool bounded = (variable->lower && !expr_is_infinite(variable->lower)) ||
                       (variable->upper && !expr_is_infinite(variable->upper));
  if (variable_rank(variable) < 2 || bounded || joint_obstacle(joint, variable) ||
      joint_priors(joint, variable)[0]->form > FORM_VECTOR)
    return (Columns){0};
  const Elements all = elements_of(joint, variable);
  const Index *last = arrlast(all.scope).index;
  if (!last || last != arrlast(all.ref->args)->index || !expr_is(last->lo, 1) ||
      !expr_is(last->hi, COLUMNS))
    return (Columns){0};
  Columns columns = {.variable = variable};
  for (int k = 0; k < COLUMNS; k++)
    arrput(columns.list, column_of(&all));
  each (factor, joint_factors_of(joint, variables_just(variable))) {
    if (factor->constraint)
      return (Columns){0};
    Factor apart = factor_written_out(*factor, variable);
    apart.value = simplify(expr_transform(apart.value, parted, &columns));
    if (expr_mentions(apart.value, variable))
      return (Columns){0};
    arrput(columns.factors, apart);
  }
  return columns;
}
