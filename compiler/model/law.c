/* Reads the block of a distribution: its forms, its value, its lines and its requirements. */
#include "model/law.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/suggest.h"

static const char *const value_types[] = {"real",    "int",        "bool",
                                          "simplex", "covariance", "correlation"};
enum {
  VALUE_REAL,
  VALUE_INT,
  VALUE_BOOL,
  VALUE_SIMPLEX,
  VALUE_COVARIANCE,
  VALUE_CORRELATION,
  VALUE_TYPES
};

static int value_type(const Node *declared)
{
  int k = 0;
  while (declared->parts[1] && k < VALUE_TYPES &&
         strcmp(value_types[k], declared->parts[1]->name) != 0)
    k++;
  return k;
}

Type law_type(const Node *declared)
{
  const int type = value_type(declared);
  return type == VALUE_INT ? TYPE_INT : type == VALUE_BOOL ? TYPE_BOOL : TYPE_REAL;
}

Form law_form(const Node *declared)
{
  switch (value_type(declared)) {
  case VALUE_SIMPLEX: return FORM_SIMPLEX;
  case VALUE_COVARIANCE: return FORM_COVARIANCE;
  case VALUE_CORRELATION: return FORM_CORRELATION;
  default: return node_subscript_count(declared->parts[0]) ? FORM_VECTOR : FORM_SCALAR;
  }
}

const Node *law_declared(const Node *distribution)
{
  each (line, distribution->parts[1]->parts)
    if ((*line)->kind == NODE_VALUE)
      return *line;
  return NULL;
}

static const Node *find_line(const Node *block, const char *name)
{
  each (line, block->parts)
    if ((*line)->kind == NODE_DEFINE && (*line)->parts[0]->kind == NODE_NAME &&
        !strcmp((*line)->parts[0]->name, name))
      return *line;
  return NULL;
}

static int find_parameter(const Node *distribution, const char *name)
{
  Node **parameters = distribution->parts[0]->parts;
  for (int k = 0; k < arrlen(parameters); k++)
    if (!strcmp(node_base(parameters[k])->name, name))
      return k;
  return -1;
}

static bool only_requires(const Node *node)
{
  if (!node || node->kind == NODE_REQUIRE)
    return true;
  if (node->kind != NODE_LIST && node->kind != NODE_FOR && node->kind != NODE_BRANCH)
    return false;
  for (int k = node->kind != NODE_LIST; k < arrlen(node->parts); k++)
    if (!only_requires(node->parts[k]))
      return false;
  return true;
}

static void check_block(const Node *distribution, const Node *block, Diagnostics *diag)
{
  const bool outermost = block == distribution->parts[1];
  each (at, block->parts) {
    const Node *line = *at;
    if (line->kind == NODE_DEFINE && line->parts[0]->kind == NODE_NAME) {
      const char *name = line->parts[0]->name;
      if (find_line(block, name) != line || (outermost && find_parameter(distribution, name) >= 0))
        diag_error(diag, line->parts[0]->span, "'%s' is defined twice", name);
    } else if (line->kind == NODE_FORM && outermost) {
      if (find_parameter(distribution, line->parts[0]->name) < 0)
        diag_error(diag, line->parts[0]->span, "'%s' is not a parameter", line->parts[0]->name);
      check_block(distribution, line->parts[1], diag);
    } else if (line != law_declared(distribution) && !only_requires(line)) {
      diag_error(diag, line->span, "this cannot stand here in a distribution");
      diag_hint(diag,
                "it has one 'value' line, and any number of 'name = ...', 'require' and 'form'");
    }
  }
}

bool law_check(const Node *distribution, Diagnostics *diag)
{
  static const int least_rank[] = {0, 0, 0, 1, 2, 2}, most_rank[] = {1, 1, 0, 1, 2, 2};
  const int errors = diag->errors;
  const Node *declared = law_declared(distribution);
  check_block(distribution, distribution->parts[1], diag);
  if (!find_line(distribution->parts[1], "log_density") &&
      find_parameter(distribution, "log_density") < 0)
    diag_error(diag, distribution->span, "'%s' needs a line 'log_density = ...'",
               distribution->name);
  if (!declared) {
    diag_error(diag, distribution->span,
               "'%s' needs a line that names its value, such as "
               "'value x in [0, inf]'",
               distribution->name);
    return false;
  }
  const int type = value_type(declared), rank = node_subscript_count(declared->parts[0]);
  if (type == VALUE_TYPES)
    diag_error(diag, declared->span,
               "a value is real, int, bool, simplex, covariance or correlation");
  else if (rank < least_rank[type] || rank > most_rank[type])
    diag_error(diag, declared->span, "a value of this type cannot be %s", value_kind(rank));
  return diag->errors == errors;
}

static const Node *find_form(const Node *distribution, const char *name, const char ***names)
{
  each (line, distribution->parts[1]->parts) {
    if ((*line)->kind != NODE_FORM)
      continue;
    if (!strcmp((*line)->name, name))
      return *line;
    arrput(*names, (*line)->name);
  }
  return NULL;
}

static void unknown_keyword(Reader *r, const Law *law, const Node *keyword, const char **names)
{
  const Node *distribution = law->routine->node;
  if (!reader_fail(r, node_name_span(keyword), "%s has no argument '%s'",
                   call_signature(distribution), keyword->name))
    return;
  Text forms = {0};
  each (name, names)
    text_add(&forms, "%s'%s ='", forms.bytes ? " or " : "", *name);
  each (parameter, distribution->parts[0]->parts)
    arrput(names, node_base(*parameter)->name);
  const char *nearest = bsm_nearest(keyword->name, names, arrlenu(names));
  if (nearest)
    diag_hint(r->diag, "did you mean '%s'?", nearest);
  else if (forms.bytes)
    diag_hint(r->diag, "it also takes %s", text_string(&forms));
}

static void match_keyword(Reader *r, Law *law, const Node *keyword)
{
  const char **names = NULL;
  const Node *form = find_form(law->routine->node, keyword->name, &names);
  const int slot = find_parameter(law->routine->node, form ? form->parts[0]->name : keyword->name);
  if (slot < 0) {
    unknown_keyword(r, law, keyword, names);
    return;
  }
  assert(law->arguments);
  Argument *argument = &law->arguments[slot];
  const char *rival = argument->written   ? argument->name
                      : form && law->form ? law->form->name
                                          : NULL;
  if (rival)
    reader_fail(r, keyword->span, "'%s' cannot be given together with '%s'", keyword->name, rival);
  argument->name = keyword->name;
  argument->written = keyword->parts[0];
  law->form = form ? form : law->form;
}

Law law_match(Reader *r, const Node *call)
{
  const Routine *routine = names_distribution(r->names, call->name);
  Law law = {.routine = routine, .call = call, .declared = law_declared(routine->node)};
  each (parameter, routine->node->parts[0]->parts)
    arrput(law.arguments,
           ((Argument){.parameter = *parameter, .name = node_base(*parameter)->name}));
  const int count = (int)arrlen(law.arguments);
  if (arrlen(call->parts) != count)
    reader_fail(r, call->span, "%s takes %d argument%s, but this gives %d",
                call_signature(routine->node), count, count == 1 ? "" : "s",
                (int)arrlen(call->parts));
  each (part, call->parts)
    if ((*part)->kind == NODE_KEYWORD && !r->failed)
      match_keyword(r, &law, *part);
  Node **next = call->parts;
  each (argument, r->failed ? NULL : law.arguments) {
    for (; !argument->written; next++)
      argument->written = (*next)->kind == NODE_KEYWORD ? NULL : *next;
    argument->value = expression_value(r, argument->written);
  }
  return law;
}

static bool is_spread(const Argument *argument)
{
  return node_subscript_count(argument->parameter) == 1 && !value_rank(argument->value) &&
         argument->parameter->parts[1]->kind == NODE_NAME;
}

void law_bind(Reader *r, Law *law)
{
  const Context outer = r->here;
  r->here =
      (Context){.scope = outer.scope, .in_distribution = true, .unchecked = law->routine->trusted};
  each (argument, law->arguments) {
    r->here.blame = law->routine->trusted ? law->call->span : (Span){0};
    if (!is_spread(argument))
      call_bind(r, argument->parameter, argument->name, argument->value, argument->written->span);
  }
  r->here.blame = law->routine->trusted ? law->call->span : (Span){0};
  law->context = r->here;
  r->here = outer;
}

Axis law_axis(Reader *r, const Law *law, int d)
{
  const Node *size = law->declared->parts[0]->parts[d + 1];
  const Context outer = r->here;
  r->here = law->context;
  const Binding *named = size->kind == NODE_NAME ? reader_local(r, size->name) : NULL;
  Axis axis = named ? named->axis : (Axis){0};
  if (!axis.lo && size->kind != NODE_ALL && (named || size->kind != NODE_NAME))
    axis = (Axis){expr_number(1),
                  reader_whole(r, expression_scalar(r, size, "a size"), law->call->span, "a size"),
                  NULL};
  r->here = outer;
  return axis;
}

const Node *law_line(const Law *law, const char *name)
{
  const Node *line = law->form ? find_line(law->form->parts[1], name) : NULL;
  if (!line)
    line = find_line(law->routine->node->parts[1], name);
  return line ? line->parts[1] : NULL;
}

static void bind_lines(Reader *r, const Law *law, const Node *block, Context *context)
{
  each (line, block->parts) {
    const char *name = (*line)->kind == NODE_DEFINE ? (*line)->parts[0]->name : NULL;
    if (!name || (law->form && !strcmp(name, law->form->name)))
      continue;
    Binding *binding = reader_bind(r, name, (Value){0});
    binding->line = (*line)->parts[1];
    binding->context = context;
  }
}

/* Enters the block, where the value is `x`, and the scope is the reader's. */
static void enter(Reader *r, const Law *law, Value x)
{
  const Context outer = r->here;
  Context *context = NEW(Context, 0);
  r->here = law->context;
  r->here.scope = outer.scope;
  r->here.unchecked |= outer.unchecked;
  reader_bind(r, node_base(law->declared->parts[0])->name, x);
  bind_lines(r, law, law->routine->node->parts[1], context);
  if (law->form)
    bind_lines(r, law, law->form->parts[1], context);
  if (value_rank(x)) {
    r->here.drawn_array = law_line(law, "draw");
    r->here.drawn_axes = x.axes;
  }
  *context = r->here;
}

Value law_result(Reader *r, const Law *law, const char *name, Value x)
{
  /* LogDensity has its density as a parameter. */
  if (!law_line(law, name) && strcmp(name, "log_density") != 0)
    return (Value){0};
  const Context outer = r->here;
  enter(r, law, x);
  const Value value = expression_local(r, reader_local(r, name));
  r->here = outer;
  return value;
}

Expr *law_scalar(Reader *r, const Law *law, const char *name, Value x)
{
  const Value value = law_result(r, law, name, x);
  if (!value_rank(value))
    return value.body;
  reader_fail(r, law->call->span, "the '%s' of %s must be a single number, but it is %s", name,
              law->call->name, value_kind(value_rank(value)));
  return expr_number(1);
}

static Axis support_of(Reader *r, const Law *law)
{
  const int type = value_type(law->declared);
  const Node *range = law->declared->parts[1] ? law->declared->parts[1]->parts[1] : NULL;
  if (type == VALUE_BOOL || type == VALUE_SIMPLEX)
    return (Axis){expr_number(0), expr_number(1), NULL};
  if (!range)
    return (Axis){expr_number(-INFINITY), expr_number(INFINITY), NULL};
  const Context outer = r->here;
  enter(r, law, law->value);
  Expr *lower = expression_scalar(r, range->parts[0], "a bound");
  Expr *upper = expression_scalar(r, range->parts[1], "a bound");
  r->here = outer;
  return (Axis){lower, upper, NULL};
}

void law_apply(Reader *r, Law *law, Value value, const Node *left)
{
  const Context outer = r->here;
  r->here = law->context;
  call_bind(r, law->declared->parts[0], node_base(law->declared->parts[0])->name, value,
            left->span);
  law->value = r->here.locals->value;
  law->left = reader_quote(left->span);
  /* One number stands for a vector whose elements are all the same. */
  each (argument, law->arguments) {
    if (!is_spread(argument))
      continue;
    const Binding *size = reader_local(r, argument->parameter->parts[1]->name);
    Value spread = argument->value;
    if (size)
      arrput(spread.axes, ((Axis){expr_number(1), size->value.body, NULL}));
    call_bind(r, argument->parameter, argument->name, spread, argument->written->span);
  }
  law->context = r->here;
  r->here = outer;
  law->support = support_of(r, law);
}

typedef struct {
  Reader *r;
  const Law *law;
  bool on_value;
  const char *replaced; /* a parameter whose requirements the form's own replace */
  Condition **conditions;
} Demands;

/* Where the names in a requirement came from, in the user's words. */
static const char *origins(const Law *law, const Node *demand)
{
  Text text = {0};
  const char *value = node_base(law->declared->parts[0])->name;
  if (node_find_name(demand, value) && strcmp(value, law->left) != 0)
    text_add(&text, "%s = %s", value, law->left);
  each (argument, law->arguments) {
    const char *written = reader_quote(argument->written->span);
    if (node_find_name(demand, argument->name) && strcmp(argument->name, written) != 0 &&
        argument->written->kind != NODE_NUMBER)
      text_add(&text, "%s%s = %s", text.bytes ? ", " : "", argument->name, written);
  }
  return text.bytes ? format(" (%s)", text.bytes) : "";
}

static bool is_literal(const Node *node)
{
  return node->kind == NODE_NUMBER || (node->kind == NODE_NAME && expression_constant(node->name));
}

/* `demand` is the whole test; a message shows the sides of `shown`, if that is a comparison. */
static void add_demand(const Demands *d, const Node *demand, const Node *shown, const char *text)
{
  Reader *r = d->r;
  const char *value = node_base(d->law->declared->parts[0])->name;
  if ((node_find_name(demand, value) != NULL) != d->on_value ||
      (d->replaced && node_find_name(demand, d->replaced)))
    return;
  Condition condition = {.holds = expression_scalar(r, demand, "a requirement"),
                         .span = d->law->call->span};
  Text found = {0};
  const bool numeric =
      node_is_comparison(shown) || (shown->kind == NODE_CALL && !strcmp(shown->name, "is_whole"));
  each (side, numeric ? shown->parts : NULL)
    if (!is_literal(*side)) {
      text_add(&found, "%s %s is {}", found.bytes ? " and" : ", but", reader_quote((*side)->span));
      arrput(condition.shown, expression_scalar(r, *side, "a requirement"));
    }
  condition.message = format("%s needs %s%s%s", d->law->call->name, text, text_string(&found),
                             origins(d->law, shown));
  reader_require(r, d->conditions, condition);
}

static void split_demand(const Demands *d, const Node *node)
{
  static const char *const signs[] = {"<", "<=", ">", ">=", "==", "!="};
  if (node->kind == NODE_AND) {
    split_demand(d, node->parts[0]);
    split_demand(d, node->parts[1]);
  } else if (node_is_chain(node)) {
    Node *middle = node->parts[0]->parts[1];
    const Node *link = NODE(node->kind, node->span, NULL, middle, node->parts[1]);
    split_demand(d, node->parts[0]);
    add_demand(d, link, link,
               format("%s %s %s", reader_quote(middle->span), signs[node->kind - NODE_LESS],
                      reader_quote(node->parts[1]->span)));
  } else {
    /* What follows an `or` is an exception, which the message leaves out. */
    const Node *rule = node->kind == NODE_OR && d->law->routine->trusted ? node->parts[0] : node;
    add_demand(d, node, rule, reader_quote(rule->span));
  }
}

static void add_demands(const Demands *d, const Node *node);

static void add_demands_if(const Demands *d, const Node *block, Expr *condition)
{
  const Scope outer = d->r->here.scope;
  d->r->here.scope = scope_with_condition(outer, condition);
  if (block && !expr_is(condition, 0))
    add_demands(d, block);
  d->r->here.scope = outer;
}

static void add_demands(const Demands *d, const Node *node)
{
  const Context outer = d->r->here;
  if (node->kind == NODE_REQUIRE) {
    split_demand(d, node->parts[0]);
  } else if (node->kind == NODE_LIST) {
    each (line, node->parts)
      add_demands(d, *line);
  } else if (node->kind == NODE_FOR) {
    each (clause, node->parts[0]->parts)
      (void)expression_clause(d->r, *clause, false);
    add_demands(d, node->parts[1]);
  } else if (node->kind == NODE_BRANCH &&
             !(d->replaced && node_find_name(node->parts[0], d->replaced))) {
    Expr *condition = expression_scalar(d->r, node->parts[0], "a condition");
    add_demands_if(d, node->parts[1], condition);
    add_demands_if(d, node->parts[2], expr_not(condition));
  }
  d->r->here = outer;
}

void law_conditions(Reader *r, const Law *law, bool on_value, Condition **conditions)
{
  const Context outer = r->here;
  Demands demands = {r, law, on_value, NULL, conditions};
  enter(r, law, law->value);
  if (law->form) {
    add_demands(&demands, law->form->parts[1]);
    /* The library's forms cannot leave the domain; a user's might, unless it says what it needs. */
    demands.replaced = law->routine->trusted ? law->form->parts[0]->name : NULL;
  }
  add_demands(&demands, law->routine->node->parts[1]);
  r->here = outer;
}
