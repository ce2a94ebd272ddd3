/* Runs hoisting over the steps of a procedure. */
#include "algebra/softplus.h"
#include "passes/factor.h"
#include "passes/hoister.h"
#include "passes/logs.h"
#include "passes/quadratic_forms.h"
#include "passes/total.h"

static Hoister *data_hoister(Hoisting *hoisting, bool complete)
{
  Hoister *h = hoister_new(
      hoisting, NEW(Procedure, .section = SECTION_LOADING, .needs_complete_data = complete));
  h->fills_data = true;
  return h;
}

Hoisting *hoisting_new(Program *program)
{
  Hoisting *hoisting = NEW(Hoisting, .program = program);
  hoisting->data = data_hoister(hoisting, false);
  hoisting->complete_data = data_hoister(hoisting, true);
  return hoisting;
}

void hoisting_finish(Hoisting *hoisting)
{
  steps_append(&hoisting->program->precompute->steps, hoisting->data->root->steps);
  steps_append(&hoisting->program->precompute_complete->steps,
               hoisting->complete_data->root->steps);
}

VariableSet *hoisting_tables(const Hoisting *hoisting)
{
  return hoisting->made;
}

static void note_writes(Hoister *h, const Step *step)
{
  VariableSet *written = NULL;
  effects_collect(step, USE_SET | USE_ADD, &written);
  for (int k = 0; k < hmlen(written); k++)
    note_write(h, written[k].key);
}

static void hoist_loop(Hoister *h, const Step *step)
{
  block_open(h, BLOCK_LOOP, step->index, NULL)->order = step->order;
  /* In any other loop, a pass sees only what it has written itself. */
  if (step->order != LOOP_ANY_ORDER)
    note_writes(h, step);
  hoist_steps(h, step->body);
  const Block *loop = block_close(h);
  steps_loop(&h->top->steps, step->index, loop->order, loop->steps);
}

static Step *hoist_branch(Hoister *h, Expr *condition, const Step *steps)
{
  /* The steps may change what the condition reads. */
  block_open(h, BLOCK_BRANCH, NULL, condition->varies ? NULL : condition);
  hoist_steps(h, steps);
  return block_close(h)->steps;
}

static void hoist_if(Hoister *h, const Step *step)
{
  Expr *condition = place(h, step->value);
  Step *body = hoist_branch(h, step->value, step->body);
  Step *otherwise = hoist_branch(h, expr_not(step->value), step->otherwise);
  steps_if(&h->top->steps, condition, body, otherwise);
}

static void hoist_while(Hoister *h, const Step *step)
{
  block_open(h, BLOCK_LOOP, NULL, NULL)->order = LOOP_ASCENDING;
  note_writes(h, step);
  Expr *condition = place(h, step->value);
  if (!h->top->steps) {
    hoist_steps(h, step->body);
    const Block *loop = block_close(h);
    steps_while(&h->top->steps, condition, loop->steps);
    return;
  }
  /* The condition takes steps, which must run before each test. */
  Expr *going = steps_let(&h->top->outer->steps, "going", expr_number(1));
  steps_set(&h->top->steps, going, condition);
  Step *body = hoist_branch(h, step->value, step->body);
  steps_if(&h->top->steps, going, body, NULL);
  const Block *loop = block_close(h);
  steps_while(&h->top->steps, going, loop->steps);
}

static const char *comment_on(const TotalPart *part)
{
  enum { MOST_QUOTED = 12 };
  Text text = {0};
  const int count = (int)arrlen(part->sources);
  for (int k = 0; k < count && k < MOST_QUOTED; k++)
    text_add(&text, "%s%s", k ? "\n" : "", part->sources[k]);
  if (count > MOST_QUOTED)
    text_add(&text, "\nAnd %d more.", count - MOST_QUOTED);
  return text_string(&text);
}

/* One accumulator serves all sums, and a gradient can be taken in the loops that add to it. */
static void hoist_total(Hoister *h, const Step *step)
{
  Expr *total = steps_let(&h->top->steps, "total", expr_number(0));
  each (part, total_parts(step->value, h->procedure->sources)) {
    const ptrdiff_t before = arrlen(h->top->steps);
    place_addition(h, total, part->value);
    if (!part->sources || arrlen(h->top->steps) == before)
      continue;
    /* The comment stays next to the step that adds, and goes along if that is moved or fused. */
    const Step last = arrpop(h->top->steps);
    steps_comment(&h->top->steps, comment_on(part));
    arrput(h->top->steps, last);
  }
  steps_return(&h->top->steps, total);
}

static void hoist_simple(Hoister *h, const Step *step)
{
  Step placed = *step;
  placed.args = NULL;
  each (arg, step->args) {
    Expr *value = place(h, *arg);
    arrput(placed.args, value);
  }
  if (step->value)
    placed.value = place(h, step->value);
  if (step->target)
    placed.target = place_indices(h, step->target);
  arrput(h->top->steps, placed);
  note_writes(h, step);
}

void hoist_steps(Hoister *h, const Step *steps)
{
  const int outer_step = h->step_began;
  each (step, steps) {
    h->step_began = ++h->time;
    if (step->kind == STEP_LOOP)
      hoist_loop(h, step);
    else if (step->kind == STEP_IF)
      hoist_if(h, step);
    else if (step->kind == STEP_WHILE)
      hoist_while(h, step);
    else if (step->kind == STEP_RETURN && (h->procedure->gradient || h->procedure->batch))
      hoist_total(h, step);
    else
      hoist_simple(h, step);
  }
  h->step_began = outer_step;
}

static Expr *prepared(Expr *e, void *context)
{
  const Procedure *procedure = context;
  e = factor_sums(softplus_paired(quadratic_forms_expand(e, context)), context);
  return !procedure->cold && (procedure->gradient || procedure->batch) ? logs_combined(e) : e;
}

/* The sources of the terms of `old`, for those that have taken their places in `e`. */
static TermSources *moved_sources(TermSources *sources, Expr *old, Expr *e)
{
  TermSources *moved = NULL;
  const char *whole = hmget(sources, old);
  if (whole)
    hmput(moved, e, whole);
  else if (old->op == OP_ADD && e->op == OP_ADD && expr_arity(old) == expr_arity(e))
    for (int k = 0; k < expr_arity(e); k++) {
      const char *source = hmget(sources, old->args[k]);
      hmput(moved, e->args[k], source);
    }
  return moved;
}

void hoist_procedure(Hoisting *hoisting, Procedure *procedure)
{
  /* What loads runs once, and before the shared tables are filled. */
  Procedure how = *procedure;
  how.cold |= procedure->section == SECTION_LOADING || procedure == hoisting->program->allocate;
  hoisting->source = procedure;
  Hoister *h = hoister_new(hoisting, &how);
  const Step *steps = steps_map(procedure->steps, prepared, &how);
  if (how.sources)
    how.sources = moved_sources(how.sources, arrlast(procedure->steps).value, arrlast(steps).value);
  hoist_steps(h, steps);
  procedure->steps = h->root->steps;
}
