/* Gives a factor a second form, over tables of its distinct rows. */
#include "rewrite/merge.h"

#include "algebra/range.h"
#include "algebra/reads.h"
#include "algebra/simplify.h"
#include "algebra/softplus.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"

/* A group's row may have a number for each row of the data, which says whether that belongs to it.
 * To compare such rows would take time and memory that go as the square of the data. */
enum { MOST_COLUMNS = 24, MOST_NUMBERS_IN_A_ROW = 1000 };

/* The parts of a factor that depend on the row and on data alone. */
typedef struct {
  Index *row;
  Expr **columns;
  bool promising;
  bool costly; /* each row takes a logarithm, an exponential or the like */
} Columns;

static bool find_measurement(Expr *e, void *context)
{
  const Variable *read = e->op == OP_REF ? e->variable : NULL;
  if (read && read->type == TYPE_REAL && read->declaration && e->free)
    *(bool *)context |= read->declaration->observed || arrlen(e->free) > 1;
  return true;
}

/* Measured outcomes and matrices of predictors seldom repeat, and are not worth the code. */
static bool is_usable(Expr *column, const Index *row)
{
  bool measured = false;
  expr_walk(column, find_measurement, &measured);
  each (index, column->free)
    if (*index != row && arrlen(expr_index(*index)->free) > 1)
      return false;
  return column->reads && !measured;
}

static bool find_columns(Expr *e, void *context)
{
  Columns *found = context;
  if (!expr_has_index(e, found->row))
    return false;
  const bool scalar = e->op < OP_ARRAY || e->op > OP_SOLVE_TRANSPOSED;
  if (e->op == OP_INDEX || !scalar ||
      (expr_is_binder(e) && expr_has_index(expr_index(e->index), found->row))) {
    found->promising = false;
  } else if (!e->varies) {
    found->promising = found->promising && is_usable(e, found->row);
    arrput(found->columns, e);
  }
  found->costly |= e->varies && e->op == OP_CALL && e->function != FN_TIMES;
  return e->varies && found->promising;
}

/* The loops other than the row's that a column runs over. */
static Scope inner_loops(const Expr *column, const Index *row)
{
  Scope scope = NULL;
  each (index, column->free)
    if (*index != row)
      scope = scope_with_index(scope, *index);
  return scope;
}

static Expr *table_element(const char *name, Type type, Scope inner, Index *kind)
{
  Variable *table = variable_new(name, STORE_DATA, type, NULL);
  Expr **at = NULL;
  each (index, scope_indices(scope_with_index(inner, kind))) {
    arrput(table->axes, ((Axis){(*index)->lo, (*index)->hi, NULL}));
    arrput(at, expr_index(*index));
  }
  return expr_ref(table, at);
}

/* A table of the column's values, with what is known of their range. That takes in the 0 which
 * stands for a read that its guard would have skipped. */
static Expr *copy_of(Expr *column, const Index *row, Index *kind)
{
  const Variable *read = expr_variables(column)[0];
  const Type type = expr_is_condition(column) ? TYPE_BOOL : column->whole ? TYPE_INT : TYPE_REAL;
  Expr *copy = table_element(format("%s_merged", read->name), type, inner_loops(column, row), kind);
  copy->variable->may_have_gaps = !expr_is(range_presence(column), 1);
  Expr *stored = reads_checked(column);
  const Range range = range_of(stored);
  if (range_finite(stored)) {
    const bool plain = stored->op == OP_REF;
    copy->variable->lower = plain && read->lower ? read->lower : expr_number(range.lo);
    copy->variable->upper = plain && read->upper ? read->upper : expr_number(range.hi);
  }
  return copy;
}

static Expr *address_of_first(const Expr *element)
{
  return expr_make(OP_ADDRESS, EXPRS(expr_ref(element->variable, EXPRS(expr_number(1)))));
}

/* The distinct rows of a plate, as loading finds them. */
typedef struct {
  Index *kind;         /* its range is empty if too few rows repeat */
  Expr *first, *count; /* of the rows of that kind */
} Kinds;

static Expr *numbers_in_a_row(const Columns *found)
{
  Expr *total = expr_number(0);
  each (column, found->columns) {
    Expr *count = expr_number(1);
    each (index, scope_indices(inner_loops(*column, found->row)))
      count = expr_mul(count, index_count(*index));
    total = expr_add(total, count);
  }
  return simplify(total);
}

static Expr *write_search(Step **steps, const Joint *joint, const Factor *factor,
                          const Columns *found)
{
  Variable *handle = variable_new("repeats", STORE_LOCAL, TYPE_HANDLE, NULL);
  handle->c_type = "bsm_repeats";
  Expr *repeats = expr_ref(handle, NULL);
  steps_comment(steps, format("%s: rows that are alike.", factor->statement->text));
  steps_call(steps, repeats, "bsm_repeats_new",
             EXPRS(expr_ref(joint->frame->program->context, NULL), index_count(found->row)));
  Step *body = NULL;
  each (column, found->columns) {
    Step *call = NULL;
    steps_call(&call, NULL, "bsm_repeats_add", EXPRS(repeats, reads_checked(*column)));
    steps_within(&body, inner_loops(*column, found->row), LOOP_ASCENDING, call);
  }
  steps_call(&body, NULL, "bsm_repeats_end_row", EXPRS(repeats, expr_index(found->row)));
  Expr *narrow = expr_less_equal(numbers_in_a_row(found), expr_number(MOST_NUMBERS_IN_A_ROW));
  steps_within(steps, scope_join(scope_with_condition(NULL, narrow), factor->scope), LOOP_ASCENDING,
               body);
  return repeats;
}

/* Columns may use the indices of sums around them, so this is no plain replacement. `known` starts
 * with each column's copy. */
static Expr *with_copies(Expr *e, const Index *row, ExprMap **known)
{
  if (!expr_has_index(e, row))
    return e;
  Expr *result = hmget(*known, e);
  if (result)
    return result;
  Expr **args = NULL;
  each (arg, e->args) {
    Expr *changed = with_copies(*arg, row, known);
    arrput(args, changed);
  }
  result = expr_remake(e, args);
  hmput(*known, e, result);
  return result;
}

static Kinds find_kinds(const Joint *joint, const Factor *factor, const Columns *found)
{
  Step **steps = &joint_loading(joint)->steps;
  Expr *repeats = write_search(steps, joint, factor, found);
  Variable *size = variable_new("kinds", STORE_DATA, TYPE_SIZE, NULL);
  size->lower = expr_number(0);
  size->comment =
      format("distinct rows of line %d, or 0 if they are not merged", factor->statement->span.line);
  Expr *kinds = expr_ref(size, NULL);
  steps_call(steps, kinds, "bsm_repeats_count", EXPRS(repeats));
  Index *kind = index_unique(index_new("kind", expr_number(1), kinds));
  Expr *first = table_element("first_row", TYPE_INT, NULL, kind);
  Expr *count = table_element("rows_alike", TYPE_INT, NULL, kind);
  count->variable->lower = expr_number(1);
  steps_call(steps, NULL, "bsm_repeats_finish",
             EXPRS(repeats, address_of_first(first), address_of_first(count)));
  return (Kinds){kind, first, count};
}

static void add_both_forms(Factor **factors, const Joint *joint, Factor factor,
                           const Columns *found)
{
  const Kinds kinds = find_kinds(joint, &factor, found);
  Step *body = NULL;
  ExprMap *copies = NULL;
  each (column, found->columns) {
    Step *set = NULL;
    Expr *copy = copy_of(*column, found->row, kinds.kind);
    steps_set(&set, copy, expr_substitute(reads_checked(*column), found->row, kinds.first));
    steps_within(&body, inner_loops(*column, found->row), LOOP_ASCENDING, set);
    hmput(copies, *column, copy);
  }
  steps_loop(&joint_loading(joint)->steps, kinds.kind, LOOP_ASCENDING, body);
  Expr *merged = with_copies(factor.value, found->row, &copies);

  factors_add(factors, (Factor){scope_with_index(NULL, kinds.kind), expr_mul(kinds.count, merged),
                                false, factor.statement, factor.cost});
  factor.scope = scope_join(scope_with_condition(NULL, expr_equal(kinds.kind->hi, expr_number(0))),
                            factor.scope);
  arrput(*factors, factor);
}

/* None if the rows cannot be merged, or are unlikely to repeat. */
static Columns columns_of_rows(const Factor *factor)
{
  Index **loops = scope_indices(factor->scope);
  if (arrlen(loops) != 1)
    return (Columns){0};
  Columns found = {loops[0], .promising = true};
  expr_walk(factor->value, find_columns, &found);
  return found.promising && arrlen(found.columns) <= MOST_COLUMNS ? found : (Columns){0};
}

Joint joint_with_merged_rows(const Joint *joint)
{
  Joint result = *joint;
  result.factors = NULL;
  each (factor, joint->factors) {
    /* Copies of their weights would not show that a pair belongs to one outcome. */
    Factor paired = *factor;
    paired.value = softplus_paired(factor->value);
    const Columns found = columns_of_rows(&paired);
    if (found.columns && found.costly && !factor->constraint)
      add_both_forms(&result.factors, joint, paired, &found);
    else
      arrput(result.factors, *factor);
  }
  return result;
}

Expr *rows_represented(const Joint *joint, const Factor *factor)
{
  const Columns found = columns_of_rows(factor);
  if (!found.columns || joint->masked)
    return expr_number(1);
  const Kinds kinds = find_kinds(joint, factor, &found);
  Expr *count = table_element("rows_represented", TYPE_INT, NULL, found.row);
  count->variable->lower = expr_number(0);
  count->variable->comment = "the first of several rows that are alike stands for them all";
  Step **steps = &joint_loading(joint)->steps, *each_row = NULL, *each_kind = NULL;
  steps_set(&each_row, count, expr_equal(kinds.kind->hi, expr_number(0)));
  steps_loop(steps, found.row, LOOP_ANY_ORDER, each_row);
  steps_set(&each_kind, expr_substitute(count, found.row, kinds.first), kinds.count);
  steps_loop(steps, kinds.kind, LOOP_ASCENDING, each_kind);
  return count;
}
