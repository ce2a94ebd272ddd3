/* Writes out loops and binders that have only a few passes, so that their values stay in registers
 * and their conditions on the index fold away. */
#include "lower/lowering.h"

enum { MOST_PASSES = 4, MOST_NODES = 200 };

/* Loops and draws count as too large. */
static bool count_node(Expr *e, void *context)
{
  int *count = context;
  *count += expr_is_binder(e) || e->op == OP_DRAW ? MOST_NODES : 1;
  return *count < MOST_NODES;
}

static int64_t passes_of(const Index *index)
{
  const int64_t count = literal_count(index->lo, index->hi);
  return count >= 1 && count <= MOST_PASSES ? count : 0;
}

typedef struct {
  Index *index;
  double value;
} Pass;

static Expr *in_pass(Expr *e, void *context)
{
  const Pass *pass = context;
  return expr_substitute(e, pass->index, expr_number(pass->value));
}

/* The second is picked unless the first has more than `uniform` of the weight. */
static Expr *pick_of_two(const Expr *e, Expr **terms)
{
  Expr *odds = expr_call1(FN_EXP, expr_sub(terms[1], terms[0]));
  return expr_add(e->index->lo,
                  expr_less_equal(expr_number(1), expr_mul(e->args[1], expr_plus(odds, 1))));
}

static Expr *unroll_binder(Expr *e, void *context)
{
  const Procedure *procedure = context;
  if (!expr_is_binder(e) || !passes_of(e->index))
    return e;
  int size = 0;
  expr_walk(e->args[0], count_node, &size);
  if (size >= MOST_NODES)
    return e;
  Expr **terms = EXPRS(in_pass(e->args[0], &(Pass){e->index, e->index->lo->number}));
  for (int k = 1; k < passes_of(e->index); k++)
    arrput(terms, in_pass(e->args[0], &(Pass){e->index, e->index->lo->number + k}));
  switch (e->op) {
  case OP_SUM: return expr_make(OP_ADD, terms);
  case OP_PRODUCT: return expr_make(OP_MUL, terms);
  case OP_LOG_SUM_EXP:
    for (int k = 1; k < arrlen(terms); k++)
      terms[0] = expr_call2(FN_LOG_ADD, terms[0], terms[k]);
    return terms[0];
  case OP_PICK:
    return arrlen(terms) == 2 && procedure->section == SECTION_UPDATES ? pick_of_two(e, terms) : e;
  default: return e;
  }
}

static Expr *unroll_binders(Expr *e, void *procedure)
{
  return expr_transform(e, unroll_binder, procedure);
}

static void count_step(const Step *step, void *context)
{
  *(int *)context += step->index || step->kind == STEP_WHILE ? MOST_NODES : 1;
}

static bool is_short(const Step *step)
{
  if (step->kind != STEP_LOOP || !passes_of(step->index))
    return false;
  int size = 0;
  uses_walk_steps(step->body, count_step, &size);
  uses_walk_operands(step->body, count_node, &size);
  return size < MOST_NODES;
}

/* Only loops within loops run often enough to be worth it. */
static Step *unroll_steps(const Step *steps, bool looped)
{
  Step *result = NULL;
  each (old, steps) {
    Step step = *old;
    step.body = unroll_steps(old->body, looped || old->kind == STEP_LOOP);
    step.otherwise = unroll_steps(old->otherwise, looped);
    if (!looped || !is_short(&step)) {
      arrput(result, step);
      continue;
    }
    const bool descends = step.order == LOOP_DESCENDING;
    for (int k = 0; k < passes_of(step.index); k++) {
      Pass pass = {step.index, descends ? step.index->hi->number - k : step.index->lo->number + k};
      steps_append(&result, steps_map(step.body, in_pass, &pass));
    }
  }
  return result;
}

Step *unroll_short_loops(const Procedure *procedure, const Step *steps)
{
  return unroll_steps(steps_map(steps, unroll_binders, (void *)procedure), false);
}
