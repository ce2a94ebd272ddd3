/* Keeps an element in a local while one pass of a loop adds to it and reads it back. */
#include "algebra/substitute.h"
#include "passes/effects.h"
#include "passes/tidy.h"

/* How the steps of a loop's body use one array. */
typedef struct {
  Variable *key;
  Expr *element; /* NULL unless it is always the same */
  int first_use;
  ptrdiff_t first, last; /* steps */
  bool is_added_to;
  bool is_surely_written;
} Usage;

typedef struct {
  Usage *usages;
  const Step *body;
  ptrdiff_t at;
} Survey;

static void note_use(Expr *ref, int use, void *context)
{
  Survey *s = context;
  if (!ref->args)
    return;
  if (hmgeti(s->usages, ref->variable) < 0)
    hmputs(s->usages, ((Usage){ref->variable, ref, use, .first = s->at}));
  Usage *usage = hmgetp(s->usages, ref->variable);
  usage->element = usage->element == ref ? ref : NULL;
  usage->last = s->at;
  usage->is_added_to |= use == USE_ADD;
  usage->is_surely_written |= s->body[s->at].target == ref;
}

static bool is_worth_a_local(const Usage *usage, Index *index)
{
  return usage->element && expr_arity(usage->element) == 1 &&
         usage->element->args[0] == expr_index(index) && usage->is_added_to &&
         usage->is_surely_written && usage->first < usage->last;
}

static Step *promoted_body(const Step *loop)
{
  Survey s = {.body = loop->body};
  for (; s.at < arrlen(loop->body); s.at++)
    effects_visit(&loop->body[s.at], note_use, &s);
  Step *loads = NULL, *stores = NULL;
  ExprMap *locals = NULL;
  for (int k = 0; k < hmlen(s.usages); k++) {
    const Usage *usage = &s.usages[k];
    if (!is_worth_a_local(usage, loop->index))
      continue;
    Expr *local = expr_ref(variable_new(usage->key->name, STORE_LOCAL, TYPE_REAL, NULL), NULL);
    hmput(locals, usage->element, local);
    if (usage->first_use != USE_SET || loop->body[usage->first].kind != STEP_SET)
      steps_set(&loads, local, usage->element);
    steps_set(&stores, usage->element, local);
  }
  if (!locals)
    return loop->body;
  steps_append(&loads, steps_replaced(loop->body, locals));
  steps_append(&loads, stores);
  return loads;
}

Step *tidy_promote(const Step *steps)
{
  Step *result = NULL;
  each (original, steps) {
    Step step = *original;
    step.body = tidy_promote(step.body);
    step.otherwise = tidy_promote(step.otherwise);
    if (step.kind == STEP_LOOP && !effects_hidden(&step))
      step.body = promoted_body(&step);
    arrput(result, step);
  }
  return result;
}
