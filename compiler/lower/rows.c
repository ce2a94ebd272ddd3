/* Chooses, in a nest of loops, the one whose passes should go in lanes. */
#include "lower/lowering.h"

enum { FEWEST_ROWS = 4 };

/* How the elements that a loop touches depend on its index. */
typedef struct {
  const Index *index;
  int strided;     /* it picks a row of a matrix */
  int along_input; /* it runs along the last axis of an input, so it may well be long */
} Pattern;

static bool note_access(Expr *e, void *context)
{
  Pattern *pattern = context;
  for (int k = 0; e->op == OP_REF && k < expr_arity(e); k++) {
    if (!is_integer(e->args[k]) || !expr_has_index(e->args[k], pattern->index))
      continue;
    if (k < expr_arity(e) - 1)
      pattern->strided++;
    else
      pattern->along_input += e->variable->storage == STORE_DATA;
  }
  return expr_has_index(e, pattern->index);
}

static void note_target(const Step *step, void *pattern)
{
  if (step->target)
    note_access(step->target, pattern);
}

static Pattern pattern_of(const Index *index, const Step *body)
{
  Pattern pattern = {.index = index};
  uses_walk_operands(body, note_access, &pattern);
  uses_walk_steps(body, note_target, &pattern);
  return pattern;
}

static bool is_candidate(const Step *step)
{
  if (step->kind != STEP_LOOP || step->order != LOOP_ANY_ORDER)
    return false;
  const int64_t count = literal_count(step->index->lo, step->index->hi);
  return count < 0 || count >= FEWEST_ROWS;
}

typedef struct {
  Pattern outer;
  bool inner_is_better;
} Contest;

static void compare_loop(const Step *step, void *context)
{
  Contest *contest = context;
  if (!is_candidate(step))
    return;
  const Pattern inner = pattern_of(step->index, step->body);
  const Pattern outer = pattern_of(contest->outer.index, step->body);
  contest->inner_is_better |=
      inner.strided < outer.strided ||
      (inner.strided == outer.strided && inner.along_input && !contest->outer.along_input);
}

static bool compare_sum(Expr *e, void *contest)
{
  if (e->op == OP_SUM) {
    Step *body = NULL;
    steps_return(&body, e->args[0]);
    compare_loop(&(Step){STEP_LOOP, .index = e->index, .body = body}, contest);
  }
  return true;
}

bool rows_suit(const Step *loop)
{
  if (!is_candidate(loop))
    return false;
  Contest contest = {.outer = pattern_of(loop->index, loop->body)};
  uses_walk_steps(loop->body, compare_loop, &contest);
  uses_walk_operands(loop->body, compare_sum, &contest);
  return !contest.inner_is_better;
}
