/* Reverses steps. A step that only adds to the returned total has weight 1, so its derivatives are
 * taken on the spot, in the same pass. Other steps are reversed at the end of their block, and a
 * reversed loop first recomputes what was private to each pass. */
#include "passes/gradient.h"

#include "algebra/normal.h"
#include "passes/adjoint.h"
#include "passes/factor.h"

/* An stb_ds map of how often steps mention each variable. */
typedef struct {
  Variable *key;
  int value;
} Mentions;

typedef struct {
  Adjoints adjoints;
  Variable *total;
  VariableSet *tables;
  Mentions *mentions;    /* in the whole procedure */
  VariableSet *in_scope; /* locals */
  VariableSet *cleared;  /* the variables whose adjoints some block sets to 0 */
  const Step *loop;      /* the innermost that is open */
  const Step *whole;
} Gradient;

/* Which variables a block still has to write; all of them unless it is being recomputed. */
typedef struct {
  bool all;
  VariableSet *only;
} Kept;

static Step *differentiate(Gradient *g, const Step *steps, Kept kept);

/* The variable that a step writes. The calls of matrices.c take their result first. */
static Expr *result_of(const Step *step)
{
  const bool by_address = step->kind == STEP_CALL && step->args && step->args[0]->op == OP_ADDRESS;
  return by_address ? step->args[0]->args[0] : step->target;
}

static Expr *operand_of(const Step *step)
{
  return step->kind == STEP_CALL ? arrlast(step->args) : step->value;
}

static bool mark_active(Adjoints *a, VariableSet *useful, const Step *steps)
{
  bool changed = false;
  each (step, steps) {
    changed |= mark_active(a, useful, step->body);
    changed |= mark_active(a, useful, step->otherwise);
    const Expr *result = result_of(step);
    if (result && set_has(useful, result->variable) && !set_has(a->active, result->variable) &&
        adjoint_is_active(a, operand_of(step))) {
      hmput(a->active, result->variable, true);
      a->is_active = NULL;
      changed = true;
    }
  }
  return changed;
}

/* Adds the variables that the useful ones are computed from. */
static void mark_useful(VariableSet **useful, const Step *steps)
{
  for (ptrdiff_t k = arrlen(steps) - 1; k >= 0; k--) {
    mark_useful(useful, steps[k].body);
    mark_useful(useful, steps[k].otherwise);
    const Expr *result = result_of(&steps[k]);
    if (result && set_has(*useful, result->variable))
      effects_collect(&steps[k], USE_READ, useful);
  }
}

static Variable *adjoint_variable(const Variable *variable)
{
  const Storage storage = variable->axes ? STORE_STATE : STORE_LOCAL;
  return variable_new(format("%s_grad", variable->name), storage, TYPE_REAL, variable->axes);
}

static void clear(Step **steps, Variable *variable)
{
  static const char *const names[] = {"i", "j", "k", "l"};
  Scope scope = NULL;
  Expr **at = NULL;
  for (int k = 0; k < variable_rank(variable); k++) {
    const Axis *axis = &variable->axes[k];
    Index *index = index_unique(index_new(names[k % 4], axis->lo, axis->hi));
    scope = scope_with_index(scope, index);
    arrput(at, expr_index(index));
  }
  Step *body = NULL;
  steps_set(&body, expr_ref(variable, at), expr_number(0));
  steps_within(steps, scope, LOOP_ANY_ORDER, body);
}

static void count_mention(Expr *ref, int use, void *context)
{
  (void)use;
  Mentions **mentions = context;
  const int before = hmget(*mentions, ref->variable);
  hmput(*mentions, ref->variable, before + 1);
}

/* The locals and tables that belong to one pass of a loop, or to a branch. */
static VariableSet *private_to(Gradient *g, const Step *step)
{
  Mentions *within = NULL;
  VariableSet *private = NULL;
  effects_visit(step, count_mention, &within);
  for (int k = 0; k < hmlen(within); k++) {
    Variable *variable = within[k].key;
    if (variable->storage == STORE_LOCAL
            ? !set_has(g->in_scope, variable)
            : variable->storage == STORE_STATE && set_has(g->tables, variable) &&
                  within[k].value == hmget(g->mentions, variable))
      hmput(private, variable, true);
  }
  return private;
}

static bool only_adds_to_total(Gradient *g, const Step *step)
{
  VariableSet *written = NULL, *private = private_to(g, step);
  effects_collect(step, USE_SET | USE_ADD, &written);
  for (int k = 0; k < hmlen(written); k++)
    if (written[k].key != g->total && !set_has(private, written[k].key))
      return false;
  return true;
}

static void append_kept(Step **steps, const Step *step, Kept kept)
{
  const Expr *result = result_of(step);
  Step copy = *step;
  if (!kept.all) {
    copy.body = copy.otherwise = NULL;
    each (inner, step->body)
      append_kept(&copy.body, inner, kept);
    each (inner, step->otherwise)
      append_kept(&copy.otherwise, inner, kept);
  }
  if (kept.all || copy.body || copy.otherwise || (result && set_has(kept.only, result->variable)))
    arrput(*steps, copy);
}

/* A block of a loop or an `if`. It first clears the adjoints of its own tables. */
static Step *differentiate_block(Gradient *g, Step *block, Kept kept)
{
  Step *steps = NULL, *body = differentiate(g, block, kept);
  VariableSet *private = private_to(g, &(Step){.body = block});
  for (int k = 0; k < hmlen(private); k++) {
    Variable *variable = private[k].key;
    if (variable->axes && set_has(g->adjoints.active, variable) && !set_has(g->cleared, variable)) {
      hmput(g->cleared, variable, true);
      clear(&steps, hmget(g->adjoints.adjoints, variable));
    }
  }
  steps_append(&steps, body);
  return steps;
}

static Step differentiate_within(Gradient *g, const Step *step, Kept kept)
{
  Step result = *step;
  const Step *outer = g->loop;
  g->loop = step->kind == STEP_LOOP ? step : outer;
  result.body = differentiate_block(g, step->body, kept);
  result.otherwise = differentiate_block(g, step->otherwise, kept);
  g->loop = outer;
  return result;
}

static void reverse_block(Gradient *g, Step **steps, const Step *step)
{
  VariableSet *private = private_to(g, step);
  Step *reversed = NULL;
  arrput(reversed, differentiate_within(g, step, (Kept){.only = private}));
  if (step->kind == STEP_LOOP && step->order != LOOP_ANY_ORDER)
    reversed->order = step->order == LOOP_ASCENDING ? LOOP_DESCENDING : LOOP_ASCENDING;
  /* The recomputed locals are new variables, since loops may be fused later. */
  ExprMap *locals = NULL;
  for (int k = 0; k < hmlen(private); k++) {
    Variable *old = private[k].key;
    if (!old->axes)
      hmput(locals, expr_ref(old, NULL),
            expr_ref(variable_new(old->name, STORE_LOCAL, old->type, NULL), NULL));
  }
  steps_append(steps, locals ? steps_replaced(reversed, locals) : reversed);
}

static bool may_use_vectors(const Step *loop)
{
  enum { WRITTEN_OUT = 4 };
  return loop->order == LOOP_ANY_ORDER && factor_literal_count(loop->index) > WRITTEN_OUT;
}

static void reverse_assignment(Gradient *g, Step **steps, const Step *step)
{
  Adjoints *a = &g->adjoints;
  if (!adjoint_is_active(a, step->value))
    return;
  Weight weight = {expr_number(1), adjoint_of(a, step->target)};
  if (weight.amount->args && step->value->op != OP_REF)
    weight.amount = steps_let(steps, weight.amount->variable->name, weight.amount);
  /* Nothing may have used the value, and a table can hold elements that mean nothing. */
  const bool is_table = set_has(g->tables, step->target->variable);
  if (step->value->op != OP_REF && (is_table || !adjoint_is_smooth(a, step->value)))
    weight.guard = expr_not(expr_equal(weight.amount, expr_number(0)));
  /* Scalar code tests the guard once; vector code blends, and shares work between steps. */
  Expr *test = expr_number(1);
  if (g->loop && !may_use_vectors(g->loop)) {
    test = weight.guard;
    weight.guard = expr_number(1);
  }
  Step *spread = NULL;
  adjoint_spread(a, &spread, step->value, step->kind == STEP_SET ? step->target : NULL, weight,
                 g->loop != NULL);
  steps_if(steps, test, spread, NULL);
}

static Expr *adjoint_address(Gradient *g, const Expr *address)
{
  return expr_make(OP_ADDRESS, EXPRS(adjoint_of(&g->adjoints, address->args[0])));
}

static void reverse_call(Gradient *g, Step **steps, const Step *step)
{
  Expr *result = step->args[0], *rows = step->args[1], *matrix = step->args[2];
  steps_call(steps, NULL, format("%s_adjoint", step->text),
             EXPRS(adjoint_address(g, matrix), rows, result, adjoint_address(g, result)));
}

static Step *reverse(Gradient *g, const Step *step)
{
  Step *steps = NULL;
  const Expr *result = result_of(step);
  if (step->kind == STEP_LOOP || step->kind == STEP_IF)
    reverse_block(g, &steps, step);
  else if (result && result->variable == g->total)
    adjoint_spread(&g->adjoints, &steps, step->value, NULL,
                   (Weight){expr_number(1), expr_number(1)}, g->loop != NULL);
  else if (result && set_has(g->adjoints.active, result->variable))
    (step->kind == STEP_CALL ? reverse_call : reverse_assignment)(g, &steps, step);
  return steps;
}

/* Brings a local into scope at its first assignment, and its adjoint with it. */
static bool declare(Gradient *g, Step **steps, const Step *step)
{
  Variable *variable = step->kind == STEP_SET ? step->target->variable : NULL;
  if (!variable || variable->storage != STORE_LOCAL || set_has(g->in_scope, variable))
    return false;
  hmput(g->in_scope, variable, true);
  if (variable != g->total && set_has(g->adjoints.active, variable)) {
    Variable *adjoint = adjoint_variable(variable);
    hmput(g->adjoints.adjoints, variable, adjoint);
    clear(steps, adjoint);
  }
  return true;
}

static Step *differentiate(Gradient *g, const Step *steps, Kept kept)
{
  Step *forward = NULL, **backward = NULL;
  Variable **declared = NULL;
  each (step, steps) {
    const bool is_block = step->kind == STEP_LOOP || step->kind == STEP_IF;
    if (is_block && only_adds_to_total(g, step)) {
      const Step fused = differentiate_within(g, step, kept);
      arrput(forward, fused);
      continue;
    }
    append_kept(&forward, step, kept);
    if (declare(g, &forward, step))
      arrput(declared, step->target->variable);
    Step *reversed = reverse(g, step);
    if (step->target && step->target->variable == g->total)
      steps_append(&forward, reversed);
    else
      arrput(backward, reversed);
  }
  Step *chain = NULL;
  while (arrlen(backward) > 0)
    steps_append(&chain, arrpop(backward));
  if (chain && steps == g->whole)
    steps_comment(&forward, "The chain rule, back through the steps above.");
  steps_append(&forward, chain);
  each (variable, declared)
    (void)hmdel(g->in_scope, *variable);
  return forward;
}

/* The ends of a range may be infinite, and a condition on data or indices may hide a gap. */
static bool find_doubt(Expr *e, void *context)
{
  const Expr *test = e->op == OP_SELECT ? e->args[0] : NULL;
  if (e->op != OP_REF && e->args && expr_is_condition(e))
    test = e;
  *(bool *)context |= expr_is_call(e, FN_LOG_SUBTRACT) || (test && !test->varies);
  return true;
}

static Expr *note_doubts(Expr *e, void *context)
{
  expr_walk(e, find_doubt, context);
  return e;
}

static void find_adjoints(Gradient *g, const Procedure *procedure)
{
  Adjoints *a = &g->adjoints;
  each (argument, procedure->gradient) {
    hmput(a->active, argument->variable, true);
    hmput(a->adjoints, argument->variable, argument->companion);
  }
  VariableSet *useful = NULL;
  hmput(useful, g->total, true);
  for (ptrdiff_t known = 0; known < hmlen(useful);) {
    known = hmlen(useful);
    mark_useful(&useful, procedure->steps);
  }
  while (mark_active(a, useful, procedure->steps))
    continue;
  for (int k = 0; k < hmlen(a->active); k++) {
    Variable *variable = a->active[k].key;
    if (variable->storage != STORE_LOCAL && hmgeti(a->adjoints, variable) < 0)
      hmput(a->adjoints, variable, adjoint_variable(variable));
  }
  (void)steps_map(procedure->steps, note_doubts, &a->doubts_data);
}

/* The first use of each of some variables. */
typedef struct {
  VariableSet *waiting;
  struct {
    Variable *key;
    Expr *value; /* the element, or NULL if the step uses several */
  } * found;
} FirstUses;

static void note_first_use(Expr *ref, int use, void *context)
{
  (void)use;
  FirstUses *uses = context;
  if (!set_has(uses->waiting, ref->variable))
    return;
  Expr *element = hmgeti(uses->found, ref->variable) < 0 || hmget(uses->found, ref->variable) == ref
                      ? ref
                      : NULL;
  hmput(uses->found, ref->variable, element);
}

static bool covers(const Step *step, const Expr *element)
{
  if (!element || step->kind != STEP_LOOP || expr_arity(element) != 1)
    return false;
  const Axis *axis = element->variable->axes;
  return element->args[0] == expr_index(step->index) && axis->lo == step->index->lo &&
         axis->hi == step->index->hi;
}

/* Sets each adjoint to 0 just before its first use: element by element, in a loop over them all. */
static Step *with_clearing(const Step *steps, VariableSet *adjoints)
{
  Step *result = NULL;
  each (step, steps) {
    FirstUses uses = {.waiting = adjoints};
    effects_visit(step, note_first_use, &uses);
    Step copy = *step, *comment = NULL;
    copy.body = NULL;
    if (step->kind == STEP_LOOP && result && arrlast(result).kind == STEP_COMMENT)
      arrput(comment, arrpop(result));
    for (int k = 0; k < hmlen(uses.found); k++) {
      if (covers(step, uses.found[k].value))
        steps_set(&copy.body, uses.found[k].value, expr_number(0));
      else
        clear(&result, uses.found[k].key);
      (void)hmdel(adjoints, uses.found[k].key);
    }
    steps_append(&copy.body, step->body);
    steps_append(&result, comment);
    arrput(result, copy);
  }
  for (int k = 0; k < hmlen(adjoints); k++)
    clear(&result, adjoints[k].key);
  return result;
}

void gradient_add(Procedure *procedure, VariableSet *tables)
{
  const Step ending = arrpop(procedure->steps);
  Gradient g = {.total = ending.value->variable, .tables = tables, .whole = procedure->steps};
  each (step, procedure->steps)
    effects_visit(step, count_mention, &g.mentions);
  find_adjoints(&g, procedure);
  Step *steps = differentiate(&g, procedure->steps, (Kept){.all = true});
  VariableSet *uncleared = NULL;
  for (int k = 0; k < hmlen(g.adjoints.active); k++) {
    Variable *variable = g.adjoints.active[k].key;
    if (variable->storage != STORE_LOCAL && !set_has(g.cleared, variable)) {
      Variable *adjoint = hmget(g.adjoints.adjoints, variable);
      hmput(uncleared, adjoint, true);
    }
  }
  procedure->steps = with_clearing(steps, uncleared);
  arrput(procedure->steps, ending);
  procedure->gradient = NULL;
}
