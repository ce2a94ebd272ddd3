/* Computes whole arrays into tables, by the runtime's calls or by recurrences. */
#include <math.h>

#include "passes/hoister.h"
#include "passes/names.h"

enum { LARGEST_IN_LANES = 80 };

static Expr *element1(Expr *vector, Expr *row)
{
  return expr_make(OP_ELEMENT, EXPRS(vector, row));
}

static Expr *element2(Expr *matrix, Expr *row, Expr *column)
{
  return expr_make(OP_ELEMENT, EXPRS(matrix, row, column));
}

bool matrix_is_whole(const Expr *e)
{
  return e->op >= OP_ARRAY && e->op <= OP_SOLVE_TRANSPOSED;
}

static bool is_vector(const Expr *array)
{
  return array->op == OP_ARRAY ? !matrix_is_whole(array->args[0])
                               : array->op == OP_SOLVE || array->op == OP_SOLVE_TRANSPOSED;
}

/* A vector or square matrix in a variable. A matrix whose size changes has a single axis, so that
 * its rows stay adjacent. The table's other axes come first, but for solutions made by
 * `fill_across`. */
typedef struct {
  Expr *first, *rows;
} Table;

static bool is_flat(Expr *rows)
{
  return !is_fixed_range(rows, rows);
}

static Expr *cell(Table table, Expr *row, Expr *column)
{
  Expr **at = expr_list(table.first->args, arrlenu(table.first->args));
  if (!column) {
    at[expr_is(arrlast(at), 1) ? arrlen(at) - 1 : 0] = row;
  } else if (is_flat(table.rows)) {
    arrlast(at) = expr_add(expr_mul(expr_plus(row, -1), table.rows), column);
  } else {
    at[arrlen(at) - 2] = row;
    arrlast(at) = column;
  }
  return expr_ref(table.first->variable, at);
}

static Table table_new(Hoister *h, Expr *array, const Site *site)
{
  Expr *rows = expr_rows(array);
  const bool flat = !is_vector(array) && is_flat(rows);
  const Axis axis = site_axis_for(h, flat ? expr_mul(rows, rows) : rows);
  Axis *axes = NULL;
  arrput(axes, axis);
  if (!is_vector(array) && !flat)
    arrput(axes, axis);
  return (Table){site_variable(site, name_for(array), TYPE_REAL, axes), rows};
}

static Step *loop_of(Index *index, LoopOrder order, Step *body)
{
  Step *steps = NULL;
  steps_loop(&steps, index, order, body);
  return steps;
}

static Step *assignment(Expr *target, Expr *value)
{
  Step *steps = NULL;
  steps_set(&steps, target, value);
  return steps;
}

static Step *copy_steps(const Hoister *h, Table table, Expr *array)
{
  Index *row = block_fresh_index(h, "row", expr_number(1), table.rows);
  Index *column = block_fresh_index(h, "column", expr_number(1), table.rows);
  Expr *r = expr_index(row), *c = expr_index(column);
  if (is_vector(array))
    return loop_of(row, LOOP_ANY_ORDER, assignment(cell(table, r, NULL), element1(array, r)));
  return loop_of(
      row, LOOP_ANY_ORDER,
      loop_of(column, LOOP_ANY_ORDER, assignment(cell(table, r, c), element2(array, r, c))));
}

static Step *solve_steps(const Hoister *h, Table x, Expr *array)
{
  const bool forward = array->op == OP_SOLVE;
  Expr *factor = array->args[0], *one = expr_number(1);
  Index *row = block_fresh_index(h, "row", one, x.rows);
  Expr *r = expr_index(row);
  Index *column = forward ? block_fresh_index(h, "column", one, expr_plus(r, -1))
                          : block_fresh_index(h, "column", expr_plus(r, 1), x.rows);
  Expr *c = expr_index(column);
  Expr *entry = forward ? element2(factor, r, c) : element2(factor, c, r);
  Expr *rest =
      expr_sub(element1(array->args[1], r), expr_sum(column, expr_mul(entry, cell(x, c, NULL))));
  Expr *value = expr_mul(rest, expr_power(element2(factor, r, r), -1));
  return loop_of(row, forward ? LOOP_ASCENDING : LOOP_DESCENDING,
                 assignment(cell(x, r, NULL), value));
}

/* The entry at (r, c), less what the factor's columns before c account for. */
static Expr *remainder_at(const Hoister *h, Table factor, Expr *entry, Expr *r, Expr *c)
{
  Index *before = block_fresh_index(h, "before", expr_number(1), expr_plus(c, -1));
  Expr *b = expr_index(before);
  return expr_sub(entry, expr_sum(before, expr_mul(cell(factor, r, b), cell(factor, c, b))));
}

/* Of the matrix; or if that is NULL, of the lower triangle that the table holds. */
static Step *cholesky_steps(const Hoister *h, Table factor, Expr *matrix)
{
  Index *column = block_fresh_index(h, "column", expr_number(1), factor.rows);
  Expr *c = expr_index(column), *zero = expr_number(0);
  Index *row = block_fresh_index(h, "row", expr_plus(c, 1), factor.rows);
  Expr *r = expr_index(row);
  Expr *diagonal = matrix ? element2(matrix, c, c) : cell(factor, c, c);
  Expr *entry = matrix ? element2(matrix, r, c) : cell(factor, r, c);
  Step *body = NULL, *below = NULL;
  Expr *pivot = steps_let(&body, "pivot", remainder_at(h, factor, diagonal, c, c));
  steps_set(&body, cell(factor, c, c),
            expr_select(expr_less(zero, pivot), expr_power(pivot, 0.5), expr_number(NAN)));
  steps_set(&below, cell(factor, r, c),
            expr_mul(remainder_at(h, factor, entry, r, c), expr_power(cell(factor, c, c), -1)));
  steps_set(&below, cell(factor, c, r), zero);
  steps_loop(&body, row, LOOP_ASCENDING, below);
  return loop_of(column, LOOP_ASCENDING, body);
}

/* Plain loops suit a small matrix in each lane. Large ones wait on memory unless they are factored
 * one at a time, in blocks. */
static Step *batch_cholesky_steps(const Hoister *h, Table factor, Expr *matrix)
{
  if (factor.rows->op == OP_NUMBER && factor.rows->number <= LARGEST_IN_LANES)
    return cholesky_steps(h, factor, matrix);
  Index *row = block_fresh_index(h, "row", expr_number(1), factor.rows);
  Index *column = block_fresh_index(h, "column", expr_number(1), expr_index(row));
  Expr *r = expr_index(row), *c = expr_index(column);
  Step *steps = loop_of(
      row, LOOP_ANY_ORDER,
      loop_of(column, LOOP_ANY_ORDER, assignment(cell(factor, r, c), element2(matrix, r, c))));
  Step *call = NULL;
  steps_call(&call, NULL, "bsm_cholesky_lanes",
             EXPRS(expr_make(OP_ADDRESS, EXPRS(factor.first)), factor.rows));
  steps_if(&steps, expr_less(expr_number(LARGEST_IN_LANES), factor.rows), call,
           cholesky_steps(h, factor, NULL));
  return steps;
}

static Step *call_steps(const char *symbol, Table result, Expr *matrix)
{
  Step *steps = NULL;
  steps_call(&steps, NULL, symbol,
             EXPRS(expr_make(OP_ADDRESS, EXPRS(result.first)), result.rows, matrix));
  return steps;
}

static Step *array_steps(const Hoister *h, Table table, Expr *array)
{
  switch (array->op) {
  case OP_ARRAY: return copy_steps(h, table, array);
  case OP_INVERSE: return call_steps("bsm_inverse", table, array->args[0]);
  case OP_CHOLESKY:
    return h->procedure->batch ? batch_cholesky_steps(h, table, array->args[0])
                               : call_steps("bsm_cholesky", table, array->args[0]);
  default: return solve_steps(h, table, array);
  }
}

static Expr *fill_array(Hoister *h, Expr *array, const Site *site, void *context)
{
  (void)context;
  const Table table = table_new(h, array, site);
  site_open_loops(site);
  hoist_steps(h, array_steps(h, table, array));
  site_close_loops(site);
  return table.first;
}

Expr *matrix_place(Hoister *h, Expr *array)
{
  const Site site = site_find(h, array, COST_DIVISION, NULL);
  Expr *first = site.hoister && !site.indices && !array->free && !block_enclosing_loop(site.block)
                    ? NULL
                    : gather_place(h, array, fill_array);
  return first ? first
               : site_define(h, site.hoister ? site : site_here(h), array, fill_array, NULL);
}

/* Solves for all the rows of the data together, with those in the innermost loop. */
static Expr *fill_across(Hoister *h, Expr *key, const Site *site, void *context)
{
  (void)key;
  Expr *array = context, *rows = expr_rows(array);
  Axis *axes = NULL;
  Expr **first = EXPRS(expr_number(1));
  arrput(axes, site_axis_for(h, rows));
  each (index, site->indices) {
    arrput(axes, ((Axis){.lo = (*index)->lo, .hi = (*index)->hi}));
    arrput(first, expr_index(*index));
  }
  const Expr *made = site_variable(&(Site){h, site->block, NULL}, name_for(array), TYPE_REAL, axes);
  const Table table = {expr_ref(made->variable, first), rows};
  site_open_loops(site);
  Step *steps = solve_steps(h, table, array);
  steps->body = loop_of(block_close(h)->index, LOOP_ANY_ORDER, steps->body);
  hoist_steps(h, steps);
  site_close_loops(site);
  return table.first;
}

/* Just outside the innermost loop that changes a solution's vector, but not its matrix. */
static Site site_across(Hoister *h, Expr *array)
{
  const bool is_solution = array->op == OP_SOLVE || array->op == OP_SOLVE_TRANSPOSED;
  if (!is_solution || h->procedure->cold || h->procedure->batch || h->fills_data ||
      !array->varies || is_flat(expr_rows(array)))
    return (Site){0};
  Index **indices = NULL;
  for (Block *block = h->top; block->outer && !changes_within(h, array, block);
       block = block->outer) {
    if (!block->index || !expr_has_index(array, block->index))
      continue;
    if (!is_fixed_range(block->index->lo, block->index->hi) || arrlen(indices) > 1)
      break;
    arrput(indices, block->index);
    if (!expr_has_index(array->args[0], block->index))
      return site_checked(h, array, (Site){h, block->outer, indices});
  }
  return (Site){0};
}

static Expr *elements_of(Hoister *h, Expr *array)
{
  const Site site = site_across(h, array);
  /* The mark keeps it apart from a table whose vectors are each in one piece. */
  return site.hoister ? site_define(h, site, expr_make(OP_HELD, EXPRS(array)), fill_across, array)
                      : matrix_place(h, array);
}

Expr *matrix_element(Hoister *h, Expr *element)
{
  const Table table = {elements_of(h, element->args[0]), expr_rows(element->args[0])};
  Expr *row = place(h, element->args[1]);
  return cell(table, row, expr_arity(element) > 2 ? place(h, element->args[2]) : NULL);
}
