/* Each distinct node is computed once for every value of its free indices. */
#include "passes/work.h"

enum { CALL_WORK = 20, UNKNOWN_EXTENT = 8 };

typedef struct {
  struct {
    int key;
  } * seen;
  struct {
    int key;
    Expr *passes;
    double value;
  } * terms; /* the work in one pass, by the number of passes */
} Count;

static Expr *extent_of(const Index *index)
{
  Expr *count = index_count(index);
  return count->free || count->varies ? expr_number(UNKNOWN_EXTENT) : count;
}

static Expr *passes_of(const Expr *e)
{
  Expr *passes = expr_number(1);
  each (index, e->free)
    passes = expr_mul(passes, extent_of(*index));
  return passes;
}

static void add_work(Count *count, Expr *passes, double work)
{
  if (hmgeti(count->terms, passes->id) < 0)
    hmputs(count->terms, ((__typeof__(*count->terms)){passes->id, passes, 0}));
  hmgetp(count->terms, passes->id)->value += work;
}

static double work_of_function(Function function)
{
  switch (function) {
  case FN_ABS:
  case FN_FLOOR:
  case FN_CEIL:
  case FN_MIN:
  case FN_MAX:
  case FN_IS_NAN:
  case FN_TIMES: return 1;
  case FN_EXP:
  case FN_LOG:
  case FN_LOG1P:
  case FN_EXPM1:
  case FN_INV_LOGIT: return CALL_WORK;
  case FN_SOFTPLUS:
  case FN_LOG_ADD: return 2 * CALL_WORK;
  default: return 5 * CALL_WORK;
  }
}

static void count_expr(Count *count, Expr *e)
{
  if (!e || !e->varies || hmgeti(count->seen, e->id) >= 0)
    return;
  hmputs(count->seen, ((__typeof__(*count->seen)){e->id}));
  if (e->op == OP_CALL)
    add_work(count, passes_of(e), work_of_function(e->function));
  else if (e->op == OP_LOG_SUM_EXP)
    add_work(count, passes_of(e->args[0]), 2 * CALL_WORK);
  else if (e->op == OP_DIV || e->op == OP_POW)
    add_work(count, passes_of(e), 3);
  else if (e->op != OP_REF)
    add_work(count, passes_of(e), expr_arity(e) > 2 ? expr_arity(e) - 1 : 1);
  each (argument, e->args)
    count_expr(count, *argument);
}

/* A call's numbers that depend on data alone are taken to be the rows of its matrices. */
static void count_call(Count *count, const Step *step)
{
  Expr *passes = expr_number(1), *rows = NULL;
  bool has_address = false;
  each (argument, step->args) {
    const Expr *e = *argument;
    has_address |= e->op == OP_ADDRESS;
    passes = e->free ? passes_of(e) : passes;
    if (!rows && e->whole && !e->varies && !e->free && e->op != OP_ADDRESS)
      rows = *argument;
    count_expr(count, *argument);
  }
  add_work(count, passes, CALL_WORK);
  if (rows && has_address)
    add_work(count, expr_mul(passes, expr_power(rows, 3)), 1);
}

static void count_steps(Count *count, const Step *steps)
{
  each (step, steps) {
    count_expr(count, step->value);
    if (step->kind == STEP_CALL)
      count_call(count, step);
    count_steps(count, step->body);
    count_steps(count, step->otherwise);
  }
}

Expr *work_of(const Step *steps)
{
  Count count = {0};
  count_steps(&count, steps);
  Expr *work = expr_number(0);
  for (ptrdiff_t k = 0; k < hmlen(count.terms); k++)
    work = expr_add(work, expr_scaled(count.terms[k].value, count.terms[k].passes));
  return work;
}
