/* Finds what steps read and write. */
#include "passes/effects.h"

#include "algebra/substitute.h"

bool set_has(VariableSet *set, Variable *variable)
{
  return set && hmgeti(set, variable) >= 0;
}

typedef struct {
  void (*visit)(Expr *ref, int use, void *context);
  void *context;
} Visitor;

static bool visit_read(Expr *e, void *context)
{
  const Visitor *v = context;
  if (e->op == OP_ADDRESS)
    v->visit(e->args[0], USE_SET, v->context);
  if (e->op == OP_REF)
    v->visit(e, USE_READ, v->context);
  return e->reads != 0;
}

static void visit_reads(Visitor *v, Expr *e)
{
  if (e)
    expr_walk(e, visit_read, v);
}

void effects_visit(const Step *step, void (*visit)(Expr *ref, int use, void *context),
                   void *context)
{
  Visitor v = {visit, context};
  visit_reads(&v, step->value);
  each (arg, step->args)
    visit_reads(&v, *arg);
  if (step->index)
    visit_reads(&v, expr_index(step->index));
  if (step->target) {
    each (arg, step->target->args)
      visit_reads(&v, *arg);
    visit(step->target, step->kind == STEP_ADD ? USE_ADD : USE_SET, context);
  }
  each (inner, step->body)
    effects_visit(inner, visit, context);
  each (inner, step->otherwise)
    effects_visit(inner, visit, context);
}

typedef struct {
  int uses;
  VariableSet **set;
} Collector;

static void collect(Expr *ref, int use, void *context)
{
  const Collector *c = context;
  if (use & c->uses)
    hmput(*c->set, ref->variable, true);
}

void effects_collect(const Step *step, int uses, VariableSet **set)
{
  effects_visit(step, collect, &(Collector){uses, set});
}

bool effects_any(const Step *step, bool (*test)(const Step *step))
{
  if (test(step))
    return true;
  each (inner, step->body)
    if (effects_any(inner, test))
      return true;
  each (inner, step->otherwise)
    if (effects_any(inner, test))
      return true;
  return false;
}

static bool is_hidden(const Step *step)
{
  return step->kind == STEP_CALL || step->kind == STEP_RETURN || step->kind == STEP_WHILE ||
         (step->value && step->value->random) || (step->target && step->target->random);
}

bool effects_hidden(const Step *step)
{
  return effects_any(step, is_hidden);
}

static bool find_slow(Expr *e, void *found)
{
  const bool is_root = e->op == OP_POW && !e->args[1]->whole;
  *(bool *)found |= e->varies && (is_root || (e->op == OP_CALL && function_is_costly(e->function)));
  return e->varies && !*(bool *)found;
}

static bool is_slow(const Step *step)
{
  bool found = false;
  if (step->value)
    expr_walk(step->value, find_slow, &found);
  return found;
}

bool effects_slow(const Step *step)
{
  return effects_any(step, is_slow);
}
