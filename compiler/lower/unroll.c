/* Writes out loops and binders that have only a few passes, so that their values stay in registers
 * and their conditions on the index fold away. */
#include "algebra/simplify.h"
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
  Expr *value;
} Pass;

static Expr *in_pass(Expr *e, void *context)
{
  const Pass *pass = context;
  return expr_substitute(e, pass->index, pass->value);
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
  Expr **terms = EXPRS(in_pass(e->args[0], &(Pass){e->index, e->index->lo}));
  for (int k = 1; k < passes_of(e->index); k++)
    arrput(terms, in_pass(e->args[0], &(Pass){e->index, expr_plus(e->index->lo, k)}));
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

/* The loop's body over another range, or at one value if `narrowed` is NULL. */
static Step *moved_body(const Step *loop, Index *narrowed)
{
  Pass pass = {loop->index, narrowed ? expr_index(narrowed) : loop->index->lo};
  Step *moved = steps_map(loop->body, in_pass, &pass), *body = NULL;
  each (step, moved) {
    if (step->kind == STEP_IF)
      steps_if(&body, simplify(step->value), step->body, step->otherwise);
    else
      arrput(body, *step);
  }
  return body;
}

static bool is_loop(const Step *step)
{
  return step->kind == STEP_LOOP;
}

static int count_ifs(const Step *steps)
{
  int count = 0;
  each (step, steps)
    count += (step->kind == STEP_IF) + count_ifs(step->body) + count_ifs(step->otherwise);
  return count;
}

/* A recurrence often treats its first pass apart. Done on its own, it leaves the rest no test. */
static void add_peeled(Step **steps, Step loop)
{
  Index *index = loop.index;
  bool simple = loop.order != LOOP_ANY_ORDER && index->lo->op == OP_NUMBER &&
                is_integer(index->lo) && index->hi->whole && !index->hi->varies;
  each (step, loop.body)
    simple &= !effects_any(step, is_loop);
  Index *rest =
      simple ? index_unique(index_new(index->name, expr_plus(index->lo, 1), index->hi)) : NULL;
  Step *body = rest ? moved_body(&loop, rest) : NULL;
  if (!rest || count_ifs(body) >= count_ifs(moved_body(&loop, index))) {
    arrput(*steps, loop);
    return;
  }
  if (loop.order == LOOP_DESCENDING)
    steps_loop(steps, rest, loop.order, body);
  steps_if(steps, expr_less_equal(index->lo, index->hi), moved_body(&loop, NULL), NULL);
  if (loop.order == LOOP_ASCENDING)
    steps_loop(steps, rest, loop.order, body);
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
      if (step.kind == STEP_LOOP)
        add_peeled(&result, step);
      else
        arrput(result, step);
      continue;
    }
    const bool descends = step.order == LOOP_DESCENDING;
    for (int k = 0; k < passes_of(step.index); k++) {
      Pass pass = {step.index,
                   descends ? expr_plus(step.index->hi, -k) : expr_plus(step.index->lo, k)};
      steps_append(&result, steps_map(step.body, in_pass, &pass));
    }
  }
  return result;
}

Step *unroll_short_loops(const Procedure *procedure, const Step *steps)
{
  return unroll_steps(steps_map(steps, unroll_binders, (void *)procedure), false);
}
