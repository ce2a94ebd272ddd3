/* Drops what nothing reads, zeros that are only added to, and locals that are constants. */
#include "passes/tidy.h"

#include "algebra/substitute.h"
#include "passes/effects.h"

static Step *reversed(Step *steps)
{
  for (ptrdiff_t k = 0, last = arrlen(steps) - 1; k < last; k++, last--) {
    const Step step = steps[k];
    steps[k] = steps[last];
    steps[last] = step;
  }
  return steps;
}

typedef struct {
  VariableSet *read; /* by the steps that are kept so far, going backwards */
  int first_private;
} Liveness;

static bool is_live(const Liveness *live, Variable *variable)
{
  const bool is_private = variable->storage == STORE_LOCAL ||
                          (variable->storage == STORE_STATE && variable->id >= live->first_private);
  return !is_private || set_has(live->read, variable);
}

static Step *used_steps(const Step *steps, Liveness *live);

/* A loop's earlier steps can read what its later ones wrote. */
static Step *used_in_loop(const Step *body, Liveness *live)
{
  for (;;) {
    const ptrdiff_t before = hmlen(live->read);
    Step *used = used_steps(body, live);
    if (hmlen(live->read) == before)
      return used;
  }
}

static bool is_used(Step *step, Liveness *live)
{
  switch (step->kind) {
  case STEP_SET:
  case STEP_ADD: return is_live(live, step->target->variable);
  case STEP_IF:
    step->body = used_steps(step->body, live);
    step->otherwise = used_steps(step->otherwise, live);
    return step->body || step->otherwise;
  case STEP_LOOP: step->body = used_in_loop(step->body, live); return step->body != NULL;
  case STEP_WHILE:
    effects_collect(&(Step){.value = step->value}, USE_READ, &live->read);
    step->body = used_in_loop(step->body, live);
    return true;
  default: return true;
  }
}

static Step *used_steps(const Step *steps, Liveness *live)
{
  Step *used = NULL;
  for (ptrdiff_t k = arrlen(steps) - 1; k >= 0; k--) {
    Step step = steps[k];
    if (!is_used(&step, live))
      continue;
    arrput(used, step);
    step.body = step.otherwise = NULL;
    effects_collect(&step, USE_READ, &live->read);
  }
  return reversed(used);
}

Step *tidy_unused(const Step *steps, int first_private)
{
  return used_steps(steps, &(Liveness){.first_private = first_private});
}

/* For each variable, where it was set to 0, if no step has mentioned it since. */
typedef struct {
  Variable *key;
  ptrdiff_t value;
} Zeros;

static void forget(Expr *ref, int use, void *context)
{
  (void)use;
  Zeros **zeros = context;
  if (*zeros)
    (void)hmdel(*zeros, ref->variable);
}

static bool is_plain_zero(const Step *step)
{
  if (step->kind != STEP_SET || !expr_is(step->value, 0))
    return false;
  each (arg, step->target->args)
    if ((*arg)->op != OP_INDEX)
      return false;
  return true;
}

static bool is_exit(const Step *step)
{
  return step->kind == STEP_RETURN;
}

Step *tidy_first_additions(const Step *steps)
{
  Step *all = NULL, *kept = NULL;
  bool *dropped = session_alloc(arrlenu(steps) * sizeof *dropped);
  Zeros *zeros = NULL;
  each (original, steps) {
    Step step = *original;
    step.body = tidy_first_additions(step.body);
    step.otherwise = tidy_first_additions(step.otherwise);
    const ptrdiff_t at = step.kind == STEP_ADD ? hmgeti(zeros, step.target->variable) : -1;
    if (at >= 0 && steps[zeros[at].value].target == step.target &&
        !expr_mentions(step.value, step.target->variable)) {
      dropped[zeros[at].value] = true;
      step.kind = STEP_SET;
    }
    effects_visit(&step, forget, &zeros);
    if (effects_any(&step, is_exit))
      zeros = NULL;
    if (is_plain_zero(&step))
      hmput(zeros, step.target->variable, arrlen(all));
    arrput(all, step);
  }
  for (ptrdiff_t k = 0; k < arrlen(all); k++)
    if (!dropped[k])
      arrput(kept, all[k]);
  arrfree(all);
  return kept;
}

typedef struct {
  VariableSet *written, *rewritten;
  ExprMap *numbers;
  int first_private;
} Constants;

static void note_writing(Expr *ref, int use, void *context)
{
  Constants *c = context;
  if (use != USE_READ && set_has(c->written, ref->variable))
    hmput(c->rewritten, ref->variable, true);
  if (use != USE_READ)
    hmput(c->written, ref->variable, true);
}

static Expr *number_for(Expr *e, void *context)
{
  Constants *c = context;
  Expr *number = e->op == OP_REF ? hmget(c->numbers, e) : NULL;
  return number ? number : e;
}

static Expr *with_numbers(Expr *e, void *context)
{
  return expr_transform(e, number_for, context);
}

static bool is_constant(Constants *c, const Step *step)
{
  Variable *variable = step->kind == STEP_SET ? step->target->variable : NULL;
  return variable && variable->storage == STORE_LOCAL && variable->id >= c->first_private &&
         step->value->op == OP_NUMBER && !set_has(c->rewritten, variable);
}

static Step *without_constants(Constants *c, const Step *steps)
{
  Step *kept = NULL;
  each (original, steps) {
    Step *head = NULL;
    arrput(head, *original);
    head->body = head->otherwise = NULL;
    Step *mapped = steps_map(head, with_numbers, c), step = *mapped;
    arrfree(head);
    arrfree(mapped);
    step.body = without_constants(c, original->body);
    step.otherwise = without_constants(c, original->otherwise);
    if (is_constant(c, &step))
      hmput(c->numbers, step.target, step.value);
    else if (step.kind == STEP_IF)
      steps_if(&kept, step.value, step.body, step.otherwise);
    else
      arrput(kept, step);
  }
  return kept;
}

Step *tidy_constants(const Step *steps, int first_private)
{
  Constants c = {.first_private = first_private};
  each (step, steps)
    effects_visit(step, note_writing, &c);
  return without_constants(&c, steps);
}
