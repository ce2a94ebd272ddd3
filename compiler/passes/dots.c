/* Tells the sums that are short from those that are long, with sizes known only as symbols. */
#include "passes/factor.h"
#include "passes/hoister.h"

enum { SHORT_LOOP = 8 };

/* What a sum within the loop over `row` reads. */
typedef struct {
  const Hoister *hoister;
  Index *row;
  bool reads_row;      /* of some data */
  bool reads_solution; /* for that row */
  bool is_heavy;
} Dot;

static bool inspect(Expr *e, void *context)
{
  Dot *dot = context;
  dot->is_heavy |= expr_is_binder(e);
  if (e->op == OP_ELEMENT) {
    const Expr *array = e->args[0];
    dot->reads_solution |= (array->op == OP_SOLVE || array->op == OP_SOLVE_TRANSPOSED) &&
                           expr_has_index(array, dot->row);
    return false;
  }
  if (e->op == OP_REF && e->args) {
    dot->reads_row |= !e->varies && expr_has_index(e->args[0], dot->row);
    dot->reads_solution |= set_has(dot->hoister->hoisting->made, e->variable) &&
                           expr_arity(e) > 1 && arrlast(e->args) == expr_index(dot->row);
  }
  return true;
}

/* A sum that is not light work within a loop that could take vectors counts as heavy. */
static Dot dot_of(const Hoister *h, Expr *sum)
{
  const Block *loop = block_enclosing_loop(h->top);
  if (!loop || loop->order != LOOP_ANY_ORDER || expr_has_index(expr_index(sum->index), loop->index))
    return (Dot){.is_heavy = true};
  Dot dot = {.hoister = h, .row = loop->index};
  expr_walk(sum->args[0], inspect, &dot);
  dot.reads_row &= factor_literal_count(loop->index) > SHORT_LOOP && !sum->index->lo->free &&
                   !sum->index->hi->free;
  return dot;
}

bool dot_is_short(const Hoister *h, Expr *sum)
{
  const Dot dot = dot_of(h, sum);
  return !dot.is_heavy &&
         (dot.reads_row || dot.reads_solution || factor_literal_count(sum->index) <= SHORT_LOOP);
}

bool dot_is_over_solution(const Hoister *h, Expr *sum)
{
  const Dot dot = dot_of(h, sum);
  return !dot.is_heavy && dot.reads_solution;
}
