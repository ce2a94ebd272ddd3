/* Gives vector loops over the rows of a matrix of data a copy in tiles, so that each column
 * of a few rows is one vector, and the whole is read in order. */
#include "algebra/range.h"
#include "passes/factor.h"
#include "passes/hoister.h"

enum { FEWEST_ROWS = 16 };

typedef struct {
  Hoister *data;
  Index *lanes;
} Transposer;

static Expr *fill_transposed(Hoister *h, Expr *e, const Site *site, void *context)
{
  (void)h, (void)context;
  Expr *copy = site_variable(site, format("%s_tiled", e->variable->name), e->variable->type, NULL);
  copy->variable->tiled = true;
  /* Rows go outermost, so that the original is read in order. */
  Step *set = NULL, *row = NULL;
  steps_set(&set, copy, e);
  steps_loop(&row, site->indices[0], LOOP_ASCENDING, set);
  steps_loop(&site->block->steps, site->indices[1], LOOP_ASCENDING, row);
  return copy;
}

static Expr *transposed(Expr *e, void *context)
{
  const Transposer *t = context;
  if (e->op != OP_REF || e->variable->storage != STORE_DATA || expr_arity(e) != 2 ||
      e->args[0] != expr_index(t->lanes) || expr_has_index(e->args[1], t->lanes))
    return e;
  const Axis *axes = e->variable->axes;
  Expr *first = t->lanes->lo;
  if (!is_fixed_range(first, first) || !first->whole || !range_at_most(axes[0].lo, first))
    return e;
  Site site = {t->data, t->data->root, NULL};
  arrput(site.indices, index_new("column", axes[1].lo, axes[1].hi));
  arrput(site.indices, index_new("row", first, axes[0].hi));
  Expr *element =
      expr_ref(e->variable, EXPRS(expr_index(site.indices[1]), expr_index(site.indices[0])));
  Expr *copy = site_define(t->data, site, element, fill_transposed, NULL);
  return expr_ref(copy->variable, EXPRS(e->args[1], e->args[0]));
}

static Expr *transpose_reads(Expr *e, void *context)
{
  return expr_transform(e, transposed, context);
}

static bool is_vector_loop(const Step *step)
{
  return step->kind == STEP_LOOP && step->order == LOOP_ANY_ORDER;
}

static bool is_call(const Step *step)
{
  return step->kind == STEP_CALL;
}

static bool is_innermost_vector_loop(const Step *step)
{
  each (inner, step->body)
    if (effects_any(inner, is_vector_loop) || effects_any(inner, is_call))
      return false;
  return is_vector_loop(step);
}

/* How a loop within a loop over rows uses matrices. */
typedef struct {
  Index *row, *column;
  bool reads_data, has_other;
} Nest;

static void note_matrix(Expr *ref, int use, void *context)
{
  (void)use;
  Nest *nest = context;
  if (!expr_has_index(ref, nest->row) || !expr_has_index(ref, nest->column))
    return;
  const bool is_data = ref->variable->storage == STORE_DATA && expr_arity(ref) == 2 &&
                       ref->args[0] == expr_index(nest->row) &&
                       ref->args[1] == expr_index(nest->column);
  *(is_data ? &nest->reads_data : &nest->has_other) = true;
}

/* A table of outcomes mostly has many rows and few columns, so lanes are better spent on the rows.
 */
static void prefer_rows(Step *loop)
{
  if (!is_vector_loop(loop) || factor_literal_count(loop->index) < FEWEST_ROWS ||
      effects_hidden(loop))
    return;
  each (inner, loop->body) {
    Nest nest = {loop->index, inner->index, false, false};
    if (is_innermost_vector_loop(inner) && !expr_has_index(expr_index(inner->index), loop->index))
      effects_visit(inner, note_matrix, &nest);
    if (nest.reads_data && !nest.has_other && effects_slow(inner))
      inner->order = LOOP_ASCENDING;
  }
}

static void transpose_steps(Hoister *data, Step *steps)
{
  each (step, steps) {
    prefer_rows(step);
    if (is_innermost_vector_loop(step)) {
      step->body = steps_map(step->body, transpose_reads, &(Transposer){data, step->index});
    } else {
      transpose_steps(data, step->body);
      transpose_steps(data, step->otherwise);
    }
  }
}

void hoist_transposes(Hoisting *hoisting, Procedure *procedure)
{
  if (!procedure->cold && !procedure->batch && procedure->section != SECTION_LOADING)
    transpose_steps(procedure->needs_complete_data ? hoisting->complete_data : hoisting->data,
                    procedure->steps);
}
