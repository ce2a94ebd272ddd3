/* From steps to statements. */
#include <string.h>

#include "lower/lowering.h"

/* The one call that takes a whole batch, with the number of its lanes. It does no harm to those
 * that are masked off. */
static void lower_batch_call(Lowering *l, const Step *step)
{
  Expr *first = step->args[0]->args[0];
  const Home *home = home_of(l, first->variable);
  Value *lanes = home && home->wide ? value_new(VALUE_LANES, IR_INT, NULL) : value_int(1);
  Value *call = value_call(
      IR_VOID, step->text,
      VALUES(memory_start(l, first), lower_argument(l, step->args[1]), value_as(IR_REAL, lanes)));
  call->has_effect = true;
  code_add(l, (Code){CODE_CALL, .value = call});
  known_forget(l, first->variable);
}

static void lower_call(Lowering *l, const Step *step)
{
  if (strcmp(step->text, "bsm_cholesky_lanes") == 0) {
    lower_batch_call(l, step);
    return;
  }
  Value *call = value_call(IR_VOID, step->text, NULL);
  call->has_effect = true;
  each (arg, step->args) {
    Value *value = lower_argument(l, *arg);
    arrput(call->args, value);
  }
  l->failed |= l->mask != NULL;
  if (step->target) {
    call->type = step->target->variable->type == TYPE_HANDLE ? IR_POINTER : IR_REAL;
    memory_write(l, step->target, call, CODE_ASSIGN);
  } else {
    code_add(l, (Code){CODE_CALL, .value = call});
  }
  each (arg, step->args)
    if ((*arg)->op == OP_ADDRESS)
      known_forget(l, (*arg)->args[0]->variable);
}

static Code *lower_block(Lowering *l, const Step *steps)
{
  const Outer outer = code_open(l);
  lower_steps(l, steps);
  return code_close(l, outer);
}

/* Whether the steps do no harm, and cost little, with every lane masked off. */
static bool are_safe(Lowering *l, const Step *steps)
{
  each (step, steps)
    if (step->kind > STEP_ADD ||
        (step->kind != STEP_COMMENT && !(is_safe(l, step->value) && is_safe(l, step->target))))
      return false;
  return true;
}

static void lower_masked(Lowering *l, Value *condition, const Step *steps)
{
  if (arrlen(steps) == 0)
    return;
  /* What is known makes a step safe only until something is written. */
  Known *known = l->known;
  l->known = NULL;
  const bool guarded = !are_safe(l, steps);
  l->known = known;
  const Outer outer = code_open_masked(l, condition);
  lower_steps(l, steps);
  code_close_masked(l, outer, guarded);
}

static void lower_if(Lowering *l, const Step *step)
{
  const ptrdiff_t before = arrlen(l->known);
  Value *condition = value_truth(lower_root(l, step->value));
  known_forget_draws(l, before);
  if (!value_has_lanes(condition)) {
    Code *body = lower_block(l, step->body), *otherwise = lower_block(l, step->otherwise);
    code_add(l, (Code){CODE_IF, .value = condition, .body = body, .otherwise = otherwise});
    return;
  }
  if (step->otherwise) /* the first side may change what the condition read */
    condition = code_declare(l, "holds", IR_MASK, condition);
  lower_masked(l, condition, step->body);
  lower_masked(l, value_not(condition), step->otherwise);
}

static void lower_return(Lowering *l, const Step *step)
{
  Value *value = step->value ? value_number(lower_root(l, step->value)) : NULL;
  l->failed |= l->lanes == LANES_ROWS;
  if (l->lanes == LANES_POINTS && value)
    batch_return(l, value);
  else
    code_add(l, (Code){CODE_RETURN, .value = value});
}

static void lower_step(Lowering *l, const Step *step)
{
  switch (step->kind) {
  case STEP_COMMENT: code_add(l, (Code){CODE_COMMENT, .text = step->text}); break;
  case STEP_SET: memory_write(l, step->target, lower_root(l, step->value), CODE_ASSIGN); break;
  case STEP_ADD: accumulate(l, step->target, step->value); break;
  case STEP_CALL: lower_call(l, step); break;
  case STEP_LOOP: lower_loop(l, step); break;
  case STEP_IF: lower_if(l, step); break;
  case STEP_WHILE: lower_while(l, step); break;
  case STEP_RETURN: lower_return(l, step); break;
  }
}

void lower_steps(Lowering *l, const Step *steps)
{
  ExprCounts *certain = l->certain;
  l->certain = NULL;
  each (step, steps) {
    const ptrdiff_t before = arrlen(l->known);
    lower_step(l, step);
    known_forget_draws(l, before);
  }
  l->certain = certain;
}
