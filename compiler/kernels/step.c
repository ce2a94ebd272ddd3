/* Building procedures' steps. */
#include "kernels/step.h"

static void append(Step **steps, Step step)
{
  arrput(*steps, step);
}

void steps_comment(Step **steps, const char *text)
{
  append(steps, (Step){.kind = STEP_COMMENT, .text = text});
}

void steps_set(Step **steps, Expr *target, Expr *value)
{
  append(steps, (Step){.kind = STEP_SET, .target = target, .value = value});
}

void steps_add(Step **steps, Expr *target, Expr *value)
{
  if (!expr_is(value, 0))
    append(steps, (Step){.kind = STEP_ADD, .target = target, .value = value});
}

void steps_call(Step **steps, Expr *target, const char *symbol, Expr **args)
{
  append(steps, (Step){.kind = STEP_CALL, .target = target, .text = symbol, .args = args});
}

void steps_loop(Step **steps, Index *index, LoopOrder order, Step *body)
{
  if (arrlen(body))
    append(steps, (Step){.kind = STEP_LOOP, .index = index, .order = order, .body = body});
}

void steps_if(Step **steps, Expr *condition, Step *body, Step *otherwise)
{
  if (condition->op == OP_NUMBER)
    steps_append(steps, condition->number != 0 ? body : otherwise);
  else if (arrlen(body))
    append(steps,
           (Step){.kind = STEP_IF, .value = condition, .body = body, .otherwise = otherwise});
  else if (arrlen(otherwise))
    steps_if(steps, expr_not(condition), otherwise, NULL);
}

void steps_while(Step **steps, Expr *condition, Step *body)
{
  append(steps, (Step){.kind = STEP_WHILE, .value = condition, .body = body});
}

void steps_return(Step **steps, Expr *value)
{
  append(steps, (Step){.kind = STEP_RETURN, .value = value});
}

void steps_append(Step **steps, const Step *more)
{
  each (step, more)
    append(steps, *step);
}

void steps_within(Step **steps, Scope scope, LoopOrder order, Step *body)
{
  for (ptrdiff_t k = arrlen(scope) - 1; k >= 0; k--) {
    Step *outer = NULL;
    if (scope[k].index)
      steps_loop(&outer, scope[k].index, order, body);
    else
      steps_if(&outer, scope[k].condition, body, NULL);
    body = outer;
  }
  steps_append(steps, body);
}

Expr *steps_let(Step **steps, const char *name, Expr *value)
{
  Expr *local =
      expr_ref(variable_new(name, STORE_LOCAL, value->whole ? TYPE_INT : TYPE_REAL, NULL), NULL);
  steps_set(steps, local, value);
  return local;
}

Step *steps_map(const Step *steps, Expr *(*change)(Expr *e, void *context), void *context)
{
  Step *mapped = NULL;
  each (old, steps) {
    Step step = *old;
    step.target = old->target ? change(old->target, context) : NULL;
    step.value = old->value ? change(old->value, context) : NULL;
    step.args = NULL;
    each (arg, old->args) {
      Expr *changed = change(*arg, context);
      arrput(step.args, changed);
    }
    step.body = steps_map(old->body, change, context);
    step.otherwise = steps_map(old->otherwise, change, context);
    append(&mapped, step);
  }
  return mapped;
}

static Expr *replaced(Expr *e, void *replacements)
{
  return expr_replace_all(e, replacements);
}

Step *steps_replaced(const Step *steps, ExprMap *replacements)
{
  return steps_map(steps, replaced, replacements);
}
