/* Compresses a sum of squares over rows, (x . u)^2 with x data and u unknown, into |R u|^2, where R
 * is the triangle of the rows' QR factorisation. Unlike x'x, it keeps the digits of data far from
 * 0.
 *
 * With groups, the columns of a group's own unknowns come first. Each group then has that many rows
 * of R, and the rest are pooled. */
#include <math.h>

#include "algebra/normal.h"
#include "algebra/range.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "algebra/sums.h"
#include "rewrite/statistics.h"

enum { MOST_COLUMNS = 256, MOST_WRITTEN_OUT = 4 };

/* One column, or with `run` a run of them. */
typedef struct {
  Expr *data, *unknown;
  Index *run;
  Expr *start;  /* from 0 */
  bool certain; /* every row reads it */
} Column;

typedef struct {
  Scope rows;
  Expr *weight; /* data, never negative */
  Expr *scale;  /* what multiplies every square of a group */
  Column *columns;
  Grouping grouping;
  Expr *leading, *width; /* how many columns are a group's own, and how many there are */
} Squares;

/* A group with no rows multiplies it by 0, which would not hide a NaN or an infinity. Continuous
 * unknowns are as good as never at a pole. */
static bool has_value_everywhere(Expr *unknown)
{
  each (factor, normal_factors(unknown)) {
    bool discrete = false;
    each (read, expr_variables(*factor))
      discrete |= (*read)->storage != STORE_DATA && (*read)->type != TYPE_REAL;
    if ((*factor)->varies && (discrete ? !range_finite(*factor) : range_of(*factor).maybe_nan))
      return false;
  }
  return true;
}

static bool add_column(Squares *squares, const Term *term)
{
  const Separated parts = term_separated(term);
  if (!parts.data || !has_value_everywhere(parts.unknown))
    return false;
  Column column = {.unknown = parts.unknown,
                   .certain = arrlen(term->scope) == arrlen(squares->rows)};
  Scope summed = NULL;
  for (ptrdiff_t k = arrlen(squares->rows); k < arrlen(term->scope); k++) {
    const Level level = term->scope[k];
    if (level.condition)
      summed = scope_with_condition(summed, level.condition);
    else if (!expr_has_index(parts.unknown, level.index))
      summed = scope_with_index(summed, level.index);
    else if (column.run || arrlen(expr_index(level.index)->free) > 1)
      return false;
    else
      column.run = level.index;
  }
  column.data = sum_over(summed, parts.data);
  each (known, squares->columns)
    if (known->unknown == column.unknown && known->run == column.run) {
      known->data = normal_add(known->data, column.data);
      return true;
    }
  arrput(squares->columns, column);
  return arrlen(squares->columns) <= MOST_COLUMNS;
}

/* Splits the term into weight * scale * base^2, and returns the base. */
static Expr *take_square(Squares *squares, const Term *term, Subject subject)
{
  const Separated parts = term_separated(term);
  if (!parts.data)
    return NULL;
  Expr *base = NULL, **scale = NULL, **weight = NULL;
  each (factor, normal_factors(parts.unknown)) {
    const bool square = normal_exponent(*factor) == 2 && normal_base(*factor)->op == OP_ADD;
    if (!base && square && subject_involves(subject, *factor))
      base = normal_base(*factor);
    else
      arrput(scale, *factor);
  }
  each (factor, normal_factors(parts.data)) {
    if ((*factor)->free)
      arrput(weight, *factor);
    else
      arrput(scale, *factor);
  }
  squares->weight = expr_make(OP_MUL, weight);
  squares->scale = normal_product(scale);
  return range_of(squares->weight).lo >= 0 && has_value_everywhere(squares->scale) ? base : NULL;
}

/* Whether each row has one key, which names one of the groups. */
static bool key_sorts_rows(const Squares *squares)
{
  Expr *key = squares->grouping.key;
  const Index *group = squares->grouping.group;
  ptrdiff_t row_indices = 0;
  each (row, scope_indices(squares->rows))
    row_indices += expr_has_index(key, *row);
  bool checked = expr_has_index(squares->scale, group);
  each (column, squares->columns)
    checked = checked || (column->certain && expr_has_index(column->unknown, group));
  return row_indices == arrlen(key->free) &&
         (checked || (reads_safely(key) && range_within(group->lo, key, group->hi)));
}

static bool find_groups(Squares *squares)
{
  Expr **unknowns = EXPRS(squares->scale);
  each (column, squares->columns)
    arrput(unknowns, column->unknown);
  if (!group_rows(&squares->grouping, squares->rows, unknowns))
    return false;
  squares->scale = unknowns[0];
  for (int k = 0; k < arrlen(squares->columns); k++)
    squares->columns[k].unknown = unknowns[k + 1];
  Index **kept = squares->grouping.kept;
  if (arrlen(kept) > 1 || (kept && arrlen(expr_index(kept[0])->free) > 1))
    return false;
  if (kept && !squares->grouping.key)
    squares->grouping.key = expr_index(squares->grouping.group = kept[0]);
  return !kept || key_sorts_rows(squares);
}

/* 0 for a group's own columns, 1 for shared ones, and 2 for the constant. */
static int rank_of(const Squares *squares, const Column *column)
{
  const Index *group = squares->grouping.group;
  if (group && expr_has_index(column->unknown, group))
    return 0;
  return column->unknown->varies ? 1 : 2;
}

static void order_columns(Squares *squares)
{
  Column *ordered = NULL;
  Expr *place = expr_number(0);
  for (int rank = 0; rank <= 2; rank++) {
    each (column, squares->columns) {
      if (rank_of(squares, column) != rank)
        continue;
      column->start = place;
      place = simplify(expr_add(place, column->run ? index_count(column->run) : expr_number(1)));
      arrput(ordered, *column);
    }
    if (rank == 0)
      squares->leading = place;
  }
  squares->columns = ordered;
  squares->width = place;
  if (squares->grouping.group && expr_has_index(squares->scale, squares->grouping.group))
    squares->leading = place;
}

static Expr *place_of(const Column *column)
{
  if (!column->run)
    return column->start;
  return simplify(expr_add(column->start, expr_sub(expr_index(column->run), column->run->lo)));
}

static Axis axis_of(Expr *count)
{
  return (Axis){expr_number(0), simplify(expr_plus(count, -1)), NULL};
}

static Variable *table_of(const char *name, const char *comment, const Axis *axes, int rank)
{
  Axis *list = NULL;
  for (int k = 0; k < rank; k++)
    arrput(list, axes[k]);
  Variable *table = variable_new(name, STORE_DATA, TYPE_REAL, list);
  table->comment = comment;
  variable_assume_finite(table);
  return table;
}

static Expr *start_of(Variable *table)
{
  Expr **first = NULL;
  each (axis, table->axes)
    arrput(first, axis->lo);
  return expr_make(OP_ADDRESS, EXPRS(expr_ref(table, first)));
}

static void write_loading(Step **steps, const Squares *squares, const Program *program,
                          Variable *own, Variable *pooled)
{
  Index *group = squares->grouping.group;
  Variable *row =
      table_of(format("%s_row", pooled->name), NULL, (Axis[]){axis_of(squares->width)}, 1);
  Variable *handle = variable_new("squares", STORE_LOCAL, TYPE_HANDLE, NULL);
  handle->c_type = "bsm_squares";
  Expr *sums = expr_ref(handle, NULL);
  steps_call(steps, sums, "bsm_squares_new",
             EXPRS(expr_ref(program->context, NULL),
                   group ? simplify(index_count(group)) : expr_number(1), squares->leading,
                   squares->width));
  Step *body = NULL;
  each (column, squares->columns) {
    Step *entry = NULL;
    steps_set(&entry, expr_ref(row, EXPRS(place_of(column))),
              normal_mul(normal_power(squares->weight, 0.5), column->data));
    steps_within(&body, column->run ? scope_with_index(NULL, column->run) : NULL, LOOP_ASCENDING,
                 entry);
  }
  Expr *which = group ? simplify(expr_sub(squares->grouping.key, group->lo)) : expr_number(0);
  steps_call(&body, NULL, "bsm_squares_add", EXPRS(sums, which, start_of(row)));
  steps_within(steps, squares->rows, LOOP_ASCENDING, body);
  steps_call(steps, NULL, "bsm_squares_finish", EXPRS(sums, start_of(own), start_of(pooled)));
}

/* Row `r` of a triangle, times the unknowns. The pooled triangle lacks the leading columns. */
static Expr *row_of(const Squares *squares, Variable *triangle, Expr *r, bool pooled)
{
  Expr **terms = NULL;
  each (column, squares->columns) {
    if (pooled && rank_of(squares, column) == 0)
      continue;
    Expr *place =
        pooled ? simplify(expr_sub(place_of(column), squares->leading)) : place_of(column);
    if (expr_is(simplify(expr_less(place, r)), 1))
      continue;
    Expr **at = pooled ? EXPRS(r, place) : EXPRS(r, place, expr_index(squares->grouping.group));
    Expr *term = expr_mul(expr_ref(triangle, at), column->unknown);
    arrput(terms, column->run ? expr_sum(column->run, term) : term);
  }
  return expr_make(OP_ADD, terms);
}

static void add_rows(Factor **factors, const Squares *squares, Factor like, Variable *triangle,
                     bool pooled)
{
  Expr *last = triangle->axes[0].hi, **rows = NULL;
  like.scope = pooled ? NULL : scope_with_index(NULL, squares->grouping.group);
  if (last->op == OP_NUMBER && last->number < MOST_WRITTEN_OUT) {
    for (int r = 0; r <= last->number; r++)
      arrput(rows, expr_number(r));
  } else {
    Index *r = index_unique(index_new("row", expr_number(0), last));
    like.scope = scope_with_index(like.scope, r);
    arrput(rows, expr_index(r));
  }
  each (r, rows) {
    Expr *square = expr_power(row_of(squares, triangle, *r, pooled), 2);
    like.value = expr_mul(squares->scale, square);
    factors_add(factors, like);
  }
}

bool factors_add_compressed(Factor **factors, const Joint *joint, const Factor *factor,
                            const Term *term)
{
  Squares squares = {.rows = term->scope};
  const Subject subject = {.rows = scope_indices(term->scope)};
  Expr *base = take_square(&squares, term, subject);
  Term *terms = base ? expand(base, (Subject){.variables = joint->unknowns}, term->scope) : NULL;
  if (!terms)
    return false;
  each (column, terms)
    if (!add_column(&squares, column))
      return false;
  if (!find_groups(&squares))
    return false;
  order_columns(&squares);

  const Statement *statement = factor->statement;
  const char *name = statement->target ? statement->target->variable->name : "factor";
  const char *comment = format("R of the QR factorisation of line %d's rows", statement->span.line);
  Index *group = squares.grouping.group;
  const Axis groups = group ? (Axis){group->lo, group->hi, NULL} : axis_of(expr_number(1));
  const Axis shared = axis_of(simplify(expr_sub(squares.width, squares.leading)));
  Variable *own = table_of(format("%s_group_squares", name), comment,
                           (Axis[]){axis_of(squares.leading), axis_of(squares.width), groups}, 3);
  Variable *pooled = table_of(format("%s_squares", name), comment, (Axis[]){shared, shared}, 2);

  Program *program = joint->frame->program;
  Procedure *loading = joint_loading(joint);
  steps_comment(&loading->steps, format("%s: its sum of squares, compressed.", statement->text));
  write_loading(&loading->steps, &squares, program, own, pooled);
  if (group)
    add_rows(factors, &squares, *factor, own, false);
  add_rows(factors, &squares, *factor, pooled, true);
  return true;
}
