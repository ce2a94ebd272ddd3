/* Summaries of the variables that steps touch. */
#include "lower/uses.h"

#include "algebra/substitute.h"

bool variables_have(VariableSet *set, Variable *variable)
{
  return set && hmgeti(set, variable) >= 0;
}

bool variables_meet(VariableSet *set, Expr *e)
{
  if (!set || !e->reads)
    return false;
  Variable **variables = expr_variables(e);
  each (variable, variables)
    if (variables_have(set, *variable))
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

Expr **uses_operands(const Step *step)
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
    Expr **operands = uses_operands(step);
    each (operand, operands)
      expr_walk(*operand, visit, context);
    uses_walk_operands(step->body, visit, context);
    uses_walk_operands(step->otherwise, visit, context);
  }
}

static void note_step(const Step *step, void *context)
{
  Uses *uses = context;
  Expr **operands = uses_operands(step);
  each (operand, operands) {
    Variable **variables = expr_variables(*operand);
    each (variable, variables)
      hmput(uses->read, *variable, true);
    if ((*operand)->op == OP_ADDRESS)
      hmput(uses->written, (*operand)->args[0]->variable, true);
  }
  if (step->target)
    hmput(uses->written, step->target->variable, true);
  if (step->target && step->kind != STEP_ADD)
    hmput(uses->set, step->target->variable, true);
  uses->returns += step->kind == STEP_RETURN;
}

void uses_add_step(Uses *uses, const Step *step)
{
  note_step(step, uses);
  uses_walk_steps(step->body, note_step, uses);
  uses_walk_steps(step->otherwise, note_step, uses);
}

Uses uses_of(const Step *steps)
{
  Uses uses = {0};
  uses_walk_steps(steps, note_step, &uses);
  return uses;
}
