/* Turns conditions into compact steps: each is tested once, and fails with one call. */
#include "kernels/checks.h"

#include <string.h>

#include "algebra/print.h"
#include "algebra/range.h"
#include "algebra/substitute.h"

enum { MOST_TRACED = 3 };

void checks_section(Checks *checks, const char *heading)
{
  checks->statement = NULL;
  checks->heading = heading;
}

void checks_turn_to(Checks *checks, const Statement *statement)
{
  checks->statement = statement;
  checks->heading = format("Line %d: %s", statement->span.line, statement->text);
}

bool checks_same_level(const Level *a, const Level *b)
{
  return a->index == b->index && a->condition == b->condition;
}

static bool opens(const Step *step, const Level *level)
{
  if (level->index)
    return step->kind == STEP_LOOP && step->index == level->index && step->order == LOOP_ASCENDING;
  return step->kind == STEP_IF && step->value == level->condition && !step->otherwise;
}

void checks_put(Checks *checks, Scope scope, Step *body)
{
  if (arrlen(body) == 0)
    return;
  if (checks->heading)
    steps_comment(&checks->steps, checks->heading);
  checks->heading = NULL;
  Step **steps = &checks->steps;
  Level *rest = NULL;
  each (level, scope)
    if (!rest && arrlen(*steps) && opens(&arrlast(*steps), level))
      steps = &arrlast(*steps).body;
    else
      arrput(rest, *level);
  steps_within(steps, rest, LOOP_ASCENDING, body);
}

/* Whether `inner` is `outer` with more levels among its own. */
static bool encloses(Scope outer, Scope inner)
{
  ptrdiff_t matched = 0;
  each (level, inner)
    matched += matched < arrlen(outer) && checks_same_level(level, &outer[matched]);
  return matched == arrlen(outer);
}

bool checks_learn(Checks *checks, Condition condition)
{
  each (known, checks->known)
    if (known->holds == condition.holds && encloses(known->scope, condition.scope))
      return false;
  arrput(checks->known, condition);
  return true;
}

static bool needs_index(const Condition *condition, const Level *loop)
{
  bool needed = expr_has_index(condition->holds, loop->index);
  each (shown, condition->shown)
    needed |= !(*shown)->varies && expr_has_index(*shown, loop->index);
  for (const Level *level = loop + 1; level < condition->scope + arrlen(condition->scope); level++)
    needed |=
        expr_has_index(level->index ? expr_index(level->index) : level->condition, loop->index);
  return needed;
}

/* A loop that changes nothing in a condition matters only if it is empty. */
static Scope without_idle_loops(const Condition *condition)
{
  Scope scope = NULL;
  each (level, condition->scope)
    if (!level->index)
      scope = scope_with_condition(scope, level->condition);
    else if (needs_index(condition, level))
      scope = scope_with_index(scope, level->index);
    else
      scope = scope_with_condition(scope, expr_less_equal(level->index->lo, level->index->hi));
  return scope;
}

void checks_add(Checks *checks, Condition condition)
{
  if (condition.holds->op == OP_NUMBER && condition.holds->number != 0)
    return;
  /* An unknown has no value yet, so its formula stands in for it. */
  Text message = {0};
  Expr **shown = NULL;
  const char *rest = condition.message;
  each (value, condition.shown) {
    const char *hole = strstr(rest, "{}");
    if (!hole)
      break;
    text_add(&message, "%.*s%s", (int)(hole - rest), rest,
             (*value)->varies ? print_expr(*value) : "{}");
    if (!(*value)->varies)
      arrput(shown, *value);
    rest = hole + 2;
  }
  condition.message = format("%s%s", text_string(&message), rest);
  condition.shown = shown;
  condition.scope = without_idle_loops(&condition);
  if (!checks_learn(checks, condition))
    return;
  Step *body = NULL;
  checks_fail_unless(&body, checks, condition, NULL);
  checks_put(checks, condition.scope, body);
}

typedef struct {
  const Frame *frame;
  Expr **refs;
} Trace;

/* Collects the inputs that are read whatever the values are, so that their indices are safe. */
static bool find_input(Expr *e, void *context)
{
  Trace *trace = context;
  if (e->op == OP_SELECT)
    expr_walk(e->args[0], find_input, trace);
  if (e->op != OP_REF)
    return e->op != OP_SELECT && e->op != OP_INDEX && !expr_is_binder(e);
  const Slot *slot = frame_slot(trace->frame, e->variable);
  Variable *variable = slot ? slot->variable : e->variable;
  if (variable->role != ROLE_INPUT || variable->declaration->kind != INPUT_VALUE)
    return true;
  Expr *ref = expr_ref(variable, e->args);
  bool seen = arrlen(trace->refs) == MOST_TRACED;
  each (old, trace->refs)
    seen |= *old == ref;
  if (!seen)
    arrput(trace->refs, ref);
  return true;
}

static bool is_in_model(const Checks *checks, Span span)
{
  return span.source == checks->frame->model->source;
}

/* A place in a library or an included file gives way to the statement that led there. */
static Span blamed(const Checks *checks, Span span)
{
  return is_in_model(checks, span) || !checks->statement ? span : checks->statement->span;
}

Expr **checks_place(const Checks *checks, Span span)
{
  span = blamed(checks, span);
  return EXPRS(expr_ref(checks->frame->program->context, NULL),
               expr_number(is_in_model(checks, span) ? span.line : 0), expr_number(span.column));
}

/* The message with its place if the runtime cannot show that, and with the loops' positions. */
static const char *full_message(const Checks *checks, const Condition *condition, Expr ***values)
{
  Text text = {0};
  const Span span = blamed(checks, condition->span);
  if (span.source && !is_in_model(checks, span))
    text_add(&text, "%s:%d:%d: error: ", basename(span.source->path), span.line, span.column);
  text_add(&text, "%s", condition->message);
  /* Braces in a quoted label must not make the runtime read a value that is not there. */
  ptrdiff_t holes = 0;
  for (char *hole = strstr(text.bytes, "{}"); hole; hole = strstr(hole + 2, "{}"), holes++)
    if (holes < arrlen(condition->shown))
      arrput(*values, condition->shown[holes]);
    else
      hole[0] = hole[1] = '?';
  Index **indices = scope_indices(condition->scope);
  each (index, indices) {
    text_add(&text, "%s%s = {}", index == indices ? " (where " : ", ", (*index)->name);
    arrput(*values, expr_index(*index));
  }
  return format("%s%s", text.bytes, indices ? ")" : "");
}

void checks_fail_unless(Step **steps, const Checks *checks, Condition condition, Expr *evidence)
{
  Trace trace = {checks->frame, NULL};
  each (shown, condition.shown)
    expr_walk(*shown, find_input, &trace);
  if (evidence || !trace.refs)
    expr_walk(evidence ? evidence : condition.holds, find_input, &trace);

  Expr **values = NULL, **args = checks_place(checks, condition.span);
  arrput(args, expr_text(full_message(checks, &condition, &values)));
  Text names = {0};
  each (ref, trace.refs) {
    text_add(&names, "%s%s", ref == trace.refs ? "" : " ", (*ref)->variable->name);
    each (index, (*ref)->args)
      arrput(values, *index);
  }
  arrput(args, expr_text(text_string(&names)));
  each (value, values)
    arrput(args, *value);
  Step *failure = NULL;
  steps_call(&failure, NULL, "bsm_check_failed", args);
  steps_if(steps, expr_not(condition.holds), failure, NULL);
}

void checks_split(Expr *condition, Expr ***parts)
{
  if (condition->op == OP_AND) {
    checks_split(condition->args[0], parts);
    checks_split(condition->args[1], parts);
  } else if (condition->op == OP_NOT && condition->args[0]->op == OP_OR) {
    checks_split(expr_not(condition->args[0]->args[0]), parts);
    checks_split(expr_not(condition->args[0]->args[1]), parts);
  } else {
    arrput(*parts, condition);
  }
}

Scope checks_every_element(const Variable *variable, Expr ***at)
{
  Scope elements = NULL;
  each (axis, variable->axes) {
    Index *index = index_apart(index_new("i", axis->lo, axis->hi), *at, (int)arrlen(*at));
    elements = scope_with_index(elements, index);
    arrput(*at, expr_index(index));
  }
  return elements;
}

const char *checks_element(const Variable *variable)
{
  Text text = {0};
  for (int k = 0; k < variable_rank(variable); k++)
    text_add(&text, "%s{}", k ? ", " : "");
  return text.bytes ? format("%s[%s]", variable->name, text.bytes) : variable->name;
}
