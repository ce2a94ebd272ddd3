/* Summaries of the variables that steps touch. */
#include "lower/uses.h"

#include "algebra/substitute.h"

bool uses_any_of(VariableSet *set, Expr *e)
{
  if (!set || !e->reads)
    return false;
  Variable **variables = expr_variables(e);
  each (variable, variables)
    if (set_has(set, *variable))
      return true;
  return false;
}

void uses_walk_steps(const Step *steps, void (*visit)(const Step *step, void *context),
                     void *context)
{
  each (step, steps) {
    visit(step, context);
    uses_walk_steps(step->body, visit, context);
    uses_walk_steps(step->otherwise, visit, context);
  }
}

static Expr **operands_of(const Step *step)
{
  Expr **operands = step->index ? EXPRS(step->index->lo, step->index->hi) : NULL;
  if (step->value)
    arrput(operands, step->value);
  each (arg, step->args)
    arrput(operands, *arg);
  if (step->target)
    each (index, step->target->args)
      arrput(operands, *index);
  return operands;
}

void uses_walk_operands(const Step *steps, bool (*visit)(Expr *e, void *context), void *context)
{
  each (step, steps) {
    Expr **operands = operands_of(step);
    each (operand, operands)
      expr_walk(*operand, visit, context);
    uses_walk_operands(step->body, visit, context);
    uses_walk_operands(step->otherwise, visit, context);
  }
}

static void count_return(const Step *step, void *uses)
{
  ((Uses *)uses)->returns += step->kind == STEP_RETURN;
}

void uses_add_step(Uses *uses, const Step *step)
{
  effects_collect(step, USE_READ, &uses->read);
  effects_collect(step, USE_SET, &uses->set);
  effects_collect(step, USE_SET | USE_ADD, &uses->written);
  count_return(step, uses);
  uses_walk_steps(step->body, count_return, uses);
  uses_walk_steps(step->otherwise, count_return, uses);
}

Uses uses_of(const Step *steps)
{
  Uses uses = {0};
  each (step, steps)
    uses_add_step(&uses, step);
  return uses;
}
