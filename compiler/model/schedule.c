/* Puts each statement after those whose elements it reads, and reports cycles. */
#include "model/schedule.h"

#include <assert.h>

#include "model/components.h"

typedef struct {
  Model *model;
  Diagnostics *diag;
  Definition **definitions;
  struct {
    Variable *key;
    int *value;
  } * writers;
  Reading *readings;

  int reader; /* the statement in hand, */
  struct {
    struct Visit {
      Expr *e;
      Scope scope;
    } key;
    bool value;
  } * seen;
} Scheduler;

/* Past this many visits in one statement, guards are no longer told apart. */
enum { VISIT_LIMIT = 2000 };

static void add_readings(Scheduler *s, Expr *element, Scope scope)
{
  each (writer, hmget(s->writers, element->variable)) {
    const Definition *definition = s->definitions[*writer];
    Expr *overlap = region_contains(definition->region, element->args, scope);
    const bool observed = element->variable->role == ROLE_INPUT;
    if (!expr_is(overlap, 0))
      arrput(s->readings, ((Reading){s->reader, *writer, scope, element, overlap, observed}));
  }
}

static void visit(Scheduler *s, Expr *e, Scope scope);

static void visit_binder(Scheduler *s, Expr *e, Scope scope)
{
  Expr **taken = NULL;
  each (outer, scope_indices(scope))
    arrput(taken, expr_index(*outer));
  Index *index = index_apart(e->index, taken, (int)arrlen(taken));
  visit(s, index->lo, scope);
  visit(s, index->hi, scope);
  visit(s, expr_substitute(e->args[0], e->index, expr_index(index)),
        scope_with_index(scope, index));
}

static void visit(Scheduler *s, Expr *e, Scope scope)
{
  const bool careful = hmlen(s->seen) < VISIT_LIMIT;
  const struct Visit key = {e, careful ? scope : NULL};
  if (!e->reads || hmgeti(s->seen, key) >= 0)
    return;
  hmput(s->seen, key, true);
  if (e->op == OP_REF)
    add_readings(s, e, scope);
  if (e->op == OP_RECORDED && e->args[0]->op == OP_REF && e->args[0]->variable->role == ROLE_INPUT)
    e = e->args[0];
  if (expr_is_binder(e)) {
    visit_binder(s, e, scope);
    return;
  }
  for (int k = 0; k < expr_arity(e); k++) {
    const bool guarded = careful && k && (e->op == OP_SELECT || e->op == OP_AND || e->op == OP_OR);
    const bool negated = e->op == OP_OR || k == 2;
    visit(s, e->args[k],
          guarded ? scope_with_condition(scope, negated ? expr_not(e->args[0]) : e->args[0])
                  : scope);
  }
}

static void visit_statement(Scheduler *s, const Definition *definition)
{
  const Statement *statement = definition->statement;
  s->seen = NULL;
  each (input, definition->inputs)
    visit(s, *input, statement->scope);
  each (level, statement->scope)
    visit(s, level->index ? expr_add(level->index->lo, level->index->hi) : level->condition,
          statement->scope);
  if (!statement->target)
    return;
  if (statement->kind == STATEMENT_SAMPLE && statement->target->variable->role == ROLE_NAMED)
    visit(s, statement->target, definition->region.scope);
  each (index, statement->target->args)
    visit(s, *index, definition->region.scope);
}

static int place_of(const int *members, int member)
{
  int lo = 0, hi = (int)arrlen(members);
  while (lo < hi) {
    const int middle = (lo + hi) / 2;
    if (members[middle] < member)
      lo = middle + 1;
    else
      hi = middle;
  }
  return lo < arrlen(members) && members[lo] == member ? lo : -1;
}

Reading *schedule_within(const int *members, const Reading *readings)
{
  Reading *within = NULL;
  each (reading, readings)
    if (place_of(members, reading->reader) >= 0 && place_of(members, reading->writer) >= 0)
      arrput(within, *reading);
  return within;
}

int **schedule_components(const int *members, const Reading *readings)
{
  if (!members)
    return NULL;
  int **needs = NULL;
  for (int k = 0; k < arrlen(members); k++)
    arrput(needs, NULL);
  assert(needs);
  each (reading, readings)
    arrput(needs[place_of(members, reading->reader)], place_of(members, reading->writer));
  int **components = components_of(needs);
  each (component, components)
    each (member, *component)
      *member = members[*member];
  return components;
}

typedef struct {
  Variable *key;
  bool value;
} VariableSet;

/* Adds the named values that were seen through on the way from `statement` to the cycle. */
static void add_go_betweens(const Statement *statement, Variable *read, VariableSet **cycle)
{
  each (use, statement->uses) {
    Variable *named = use->variable;
    if (!named || named->role != ROLE_NAMED || hmgeti(*cycle, named) >= 0)
      continue;
    each (other, named->declaration->stored ? NULL : named->declaration->statements)
      if (expr_mentions((*other)->value, read)) {
        hmput(*cycle, named, true);
        add_go_betweens(*other, read, cycle);
      }
  }
}

static void report_cycle(Scheduler *s, const Reading *readings)
{
  enum { MOST_SHOWN = 8 };
  VariableSet *cycle = NULL;
  each (reading, readings) {
    const Statement *statement = s->definitions[reading->reader]->statement;
    hmput(cycle, statement->target->variable, true);
    add_go_betweens(statement, reading->element->variable, &cycle);
  }
  const int count = (int)hmlen(cycle);
  Text names = {0};
  for (int k = 0; k < count; k++)
    text_add(&names, "%s'%s'", !k ? "" : k == count - 1 ? " and " : ", ", cycle[k].key->name);
  diag_error(s->diag, s->definitions[readings->reader]->statement->span, "there is a cycle: %s %s",
             text_string(&names), count == 1 ? "depends on itself" : "depend on each other");
  for (int k = 1; k < count && k < MOST_SHOWN; k++)
    diag_note(s->diag, cycle[k].key->span, "'%s' is defined here", cycle[k].key->name);
  diag_hint(s->diag, "each element must follow from earlier ones; for a density in which unknowns "
                     "pull on one another, give them 'Flat()' priors and write a 'factor'");
}

static void add_group(Scheduler *s, Group group)
{
  if (group.recurrence) {
    arrput(s->model->schedule, group);
    return;
  }
  each (statement, group.statements) {
    Group alone = {0};
    arrput(alone.statements, *statement);
    arrput(s->model->schedule, alone);
  }
}

/* Whether a prior reads outcomes in the same way for each of its elements, as in mean(y) or y[1].
 */
static bool sums_up_outcomes(const Scheduler *s, const Reading *reading)
{
  const Statement *reader = s->definitions[reading->reader]->statement;
  each (index, scope_indices(reader->scope))
    if (expr_has_index(reading->element, *index))
      return false;
  return reading->observed && !reader->target->variable->declaration->observed;
}

/* Cuts a cycle through data, and returns the readings that still bind. The first choice is to cut
 * at such a prior, which then rests on the outcomes that were given even when others are drawn. */
static Reading *cut_at_data(const Scheduler *s, const Reading *readings)
{
  Reading *uncut = NULL, *binding = NULL;
  each (reading, readings) {
    if (sums_up_outcomes(s, reading))
      rescope_read_as_given(s->definitions[reading->reader]->statement, reading->element->variable);
    else
      arrput(uncut, *reading);
    if (!reading->observed)
      arrput(binding, *reading);
  }
  return arrlen(uncut) < arrlen(readings) ? uncut : binding;
}

static void schedule(Scheduler *s, const int *members, const Reading *readings);

static void schedule_component(Scheduler *s, const int *members, const Reading *readings)
{
  Group group = {0};
  const Reading *cycle = NULL;
  bool optional = false;
  each (reading, readings)
    optional |= reading->observed;
  if (!readings)
    arrput(group.statements, s->definitions[members[0]]->statement);
  if (!readings || recurrence_order(s->definitions, members, readings, optional, &group, &cycle))
    add_group(s, group);
  else if (optional)
    schedule(s, members, cut_at_data(s, readings));
  else
    report_cycle(s, cycle);
}

static void schedule(Scheduler *s, const int *members, const Reading *readings)
{
  int **components = schedule_components(members, readings);
  int *home = session_alloc(arrlenu(s->definitions) * sizeof *home);
  Reading **within = session_alloc(arrlenu(components) * sizeof *within);
  for (int k = 0; k < arrlen(components); k++)
    each (member, components[k])
      home[*member] = k;
  each (reading, readings)
    if (home[reading->reader] == home[reading->writer])
      arrput(within[home[reading->reader]], *reading);
  for (int k = 0; k < arrlen(components); k++)
    schedule_component(s, components[k], within[k]);
}

static bool writes(const Statement *statement)
{
  const Variable *variable = statement->target ? statement->target->variable : NULL;
  if (!variable || variable->role != ROLE_NAMED)
    return variable;
  return statement->kind == STATEMENT_DEFINE && variable->declaration->stored;
}

void schedule_model(Model *model, Diagnostics *diag)
{
  Scheduler s = {.model = model, .diag = diag, .definitions = model->names->definitions};
  int *all = NULL;
  for (int k = 0; k < arrlen(s.definitions); k++) {
    const Statement *statement = s.definitions[k]->statement;
    arrput(all, k);
    if (!writes(statement))
      continue;
    int *writers = hmget(s.writers, statement->target->variable);
    arrput(writers, k);
    hmput(s.writers, statement->target->variable, writers);
  }
  for (s.reader = 0; s.reader < arrlen(s.definitions); s.reader++)
    visit_statement(&s, s.definitions[s.reader]);
  schedule(&s, all, s.readings);
}
