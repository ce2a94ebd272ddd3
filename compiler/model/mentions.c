/* The second pass: checks that every name is defined, and notes what depends on what. */
#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "model/reader.h"
#include "syntax/habits.h"
#include "syntax/parse.h"

typedef struct {
  Names *names;
  Diagnostics *diag;
  const char **locals;
  struct {
    Symbol *key;
    bool value; /* more than its shape is needed */
  } * found;
  bool shape_only, in_distribution;
  int depth; /* of the functions that are being checked */
} Search;

static void walk(Search *s, const Node *node);
static void walk_law(Search *s, const Node *law);

static void hint_at_nearest(const bsm_suggestion *nearest, Diagnostics *diag)
{
  const char *habit = habits_for_name(nearest->word);
  if (habit && !(nearest->best && strlen(nearest->word) == 1))
    diag_hint(diag, "write %s", habit);
  else if (nearest->best)
    diag_hint(diag, "did you mean '%s'?", nearest->best);
}

static void suggest_routines(bsm_suggestion *nearest, const Routines *routines)
{
  for (int k = 0; k < shlen(routines); k++)
    bsm_suggest(nearest, routines[k].key);
}

void mentions_undefined(Names *names, const Node *name, const char **locals, Diagnostics *diag)
{
  diag_error(diag, name->span, "'%s' is not defined", name->name);
  if (diag->dropping)
    return;
  bsm_suggestion nearest = {.word = name->name};
  each (local, locals)
    bsm_suggest(&nearest, *local);
  each (symbol, names->symbols)
    bsm_suggest(&nearest, (*symbol)->name);
  if (nearest.best || (strlen(name->name) > 1 && habits_for_name(name->name)))
    hint_at_nearest(&nearest, diag);
  else
    diag_hint(diag,
              "declare it with 'data %s', give it a prior with '~', or make it an index "
              "with 'for %s in 1..n'",
              name->name, name->name);
}

static void add(Search *s, Symbol *symbol, bool shape_only)
{
  const bool needed = hmget(s->found, symbol) || !(shape_only || s->shape_only);
  hmput(s->found, symbol, needed);
}

static Mention *found(const Search *s)
{
  Mention *mentions = NULL;
  for (int k = 0; k < hmlen(s->found); k++)
    arrput(mentions, ((Mention){s->found[k].key, !s->found[k].value}));
  return mentions;
}

static bool is_local(const Search *s, const char *name)
{
  each (local, s->locals)
    if (!strcmp(*local, name))
      return true;
  return false;
}

static Symbol *walk_name(Search *s, const Node *node)
{
  if (is_local(s, node->name))
    return NULL;
  Symbol *symbol = names_symbol(s->names, node->name);
  if (symbol && !s->in_distribution) {
    add(s, symbol, false);
    return symbol;
  }
  if (expression_constant(node->name))
    return NULL;
  if (symbol) {
    diag_error(s->diag, node->span, "a distribution cannot read the model's '%s'", node->name);
    diag_hint(s->diag, "make it a parameter");
  } else {
    mentions_undefined(s->names, node, s->locals, s->diag);
  }
  return NULL;
}

/* Enters a parameter, and the sizes that it names. */
static void add_shaped(Search *s, const Node *shaped)
{
  arrput(s->locals, node_base(shaped)->name);
  for (int k = 1; k <= node_subscript_count(shaped); k++)
    if (shaped->parts[k]->kind == NODE_NAME)
      arrput(s->locals, shaped->parts[k]->name);
    else
      walk(s, shaped->parts[k]);
}

static void add_parameters(Search *s, const Node *list)
{
  each (shaped, list->parts) {
    const Node *name = node_base(*shaped);
    for (Node *const *earlier = list->parts; earlier < shaped; earlier++)
      if (!strcmp(node_base(*earlier)->name, name->name))
        diag_error(s->diag, name->span, "there are two parameters named '%s'", name->name);
    add_shaped(s, *shaped);
  }
}

static void check_function(Search *caller, Routine *function, Span call)
{
  if (function->trusted || function->state == CHECKED)
    return;
  if (function->state == CHECKING) {
    diag_error(caller->diag, call, "'%s' calls itself, and a function may not recurse",
               function->node->name);
    diag_hint(caller->diag, "write a recurrence over an array, as in 'x[t] = ... x[t - 1]'");
    return;
  }
  const int depth = caller->depth + function->node->depth;
  if (depth > DEPTH_LIMIT) {
    diag_error(caller->diag, call, "these calls are nested more than %d operations deep",
               DEPTH_LIMIT);
    return;
  }
  Search s = {.names = caller->names, .diag = caller->diag, .depth = depth};
  function->state = CHECKING;
  add_parameters(&s, function->node->parts[0]);
  walk(&s, function->node->parts[1]);
  function->mentions = found(&s);
  function->state = CHECKED;
}

static void unknown_function(Search *s, const Node *call)
{
  const Span span = node_name_span(call);
  if (names_distribution(s->names, call->name)) {
    diag_error(s->diag, span, "'%s' is a distribution, so it belongs after a '~'", call->name);
    diag_hint(s->diag, "write 'x ~ %s(...)', and then use 'x'", call->name);
    return;
  }
  diag_error(s->diag, span, "there is no function '%s'", call->name);
  bsm_suggestion nearest = {.word = call->name};
  suggest_routines(&nearest, s->names->functions);
  suggest_routines(&nearest, s->names->library_functions);
  each (name, builtin_names())
    bsm_suggest(&nearest, *name);
  if (names_symbol(s->names, call->name))
    diag_hint(s->diag, "an index goes in square brackets, as in '%s[i]', and a product needs '*'",
              call->name);
  else
    hint_at_nearest(&nearest, s->diag);
}

static void walk_call(Search *s, const Node *call)
{
  Routine *function = names_function(s->names, call->name, false);
  if (function) {
    check_function(s, function, node_name_span(call));
    each (mention, function->mentions)
      add(s, mention->symbol, mention->shape_only);
  } else if (!builtin_exists(call->name)) {
    unknown_function(s, call);
  }
  const bool outer = s->shape_only;
  const bool takes_law = !function && call->parts && call->parts[0]->kind == NODE_CALL &&
                         (!strcmp(call->name, "log_density") || !strcmp(call->name, "log_cdf"));
  each (argument, call->parts) {
    s->shape_only = outer || (!function && argument == call->parts &&
                              (*argument)->kind == NODE_NAME && !strcmp(call->name, "size"));
    (takes_law && argument == call->parts ? walk_law : walk)(s, *argument);
  }
  s->shape_only = outer;
}

static void unknown_distribution(Search *s, const Node *call)
{
  diag_error(s->diag, node_name_span(call), "there is no distribution '%s'", call->name);
  bsm_suggestion nearest = {.word = call->name};
  suggest_routines(&nearest, s->names->distributions);
  suggest_routines(&nearest, s->names->library_distributions);
  if (!nearest.best && (builtin_exists(call->name) || names_function(s->names, call->name, false)))
    diag_hint(s->diag, "'%s' is a function; to name a value, write '=' for '~'", call->name);
  else
    hint_at_nearest(&nearest, s->diag);
}

static void walk_law(Search *s, const Node *law)
{
  if (law->kind == NODE_CALL && !names_distribution(s->names, law->name))
    unknown_distribution(s, law);
  for (int k = 0; k < arrlen(law->parts); k++) {
    const bool nested = law->kind == NODE_IF ? k > 0 : law->kind == NODE_TRUNCATED && k == 0;
    (nested ? walk_law : walk)(s, law->parts[k]);
  }
}

/* In `1..T` or `1..T - 1`, T can only be whole. */
static void walk_end(Search *s, const Node *end)
{
  while ((end->kind == NODE_ADD || end->kind == NODE_SUBTRACT) &&
         end->parts[1]->kind == NODE_NUMBER &&
         end->parts[1]->number == floor(end->parts[1]->number))
    end = end->parts[0];
  Symbol *symbol = end->kind == NODE_NAME ? walk_name(s, end) : NULL;
  if (symbol)
    symbol->counts = true;
  if (end->kind != NODE_NAME)
    walk(s, end);
}

static void walk_loop(Search *s, const Node *loop)
{
  const Node *range = loop->parts[0];
  if (range->kind != NODE_RANGE)
    walk(s, range);
  each (end, range->kind == NODE_RANGE ? range->parts : NULL)
    walk_end(s, *end);
  arrput(s->locals, loop->name);
}

static void walk(Search *s, const Node *node)
{
  if (!node)
    return;
  const size_t outer = arrlenu(s->locals);
  switch (node->kind) {
  case NODE_NAME: (void)walk_name(s, node); break;
  case NODE_CALL: walk_call(s, node); break;
  case NODE_LOOP: walk_loop(s, node); break;
  case NODE_TYPE: walk(s, node->parts[1]); break;
  default: each (part, node->parts) walk(s, *part);
  }
  if (node->kind == NODE_GENERATOR || node->kind == NODE_FOR)
    arrsetlen(s->locals, outer);
}

static void walk_subscripts(Search *s, const Node *left)
{
  for (int k = 1; k <= node_subscript_count(left); k++)
    walk(s, left->parts[k]);
}

static void walk_definition(Search *s, const Definition *definition)
{
  const Node *node = definition->node;
  each (clause, definition->clauses)
    walk(s, *clause);
  if (node->kind == NODE_REQUIRE || node->kind == NODE_FACTOR) {
    walk(s, node->parts[0]);
    return;
  }
  const Node *name = node_base(node->parts[0]);
  if (name->kind == NODE_NAME && is_local(s, name->name))
    diag_error(s->diag, name->span, "'%s' is an index here, so it cannot be defined", name->name);
  walk_subscripts(s, node->parts[0]);
  (node->kind == NODE_SAMPLE ? walk_law : walk)(s, node->parts[1]);
  if (node->kind == NODE_SAMPLE)
    walk(s, node->parts[2]);
}

static void walk_data(Search *s, const Symbol *symbol)
{
  walk_subscripts(s, symbol->item->parts[0]);
  walk(s, symbol->item->parts[1]);
  each (part, symbol->type ? symbol->type->parts : NULL)
    walk(s, *part);
}

/* A distribution's block, or that of one of its forms. */
static void walk_block(Search *s, const Node *block)
{
  const size_t outer = arrlenu(s->locals);
  each (line, block->parts)
    if ((*line)->kind == NODE_VALUE ||
        ((*line)->kind == NODE_DEFINE && (*line)->parts[0]->kind == NODE_NAME))
      add_shaped(s, (*line)->parts[0]);
  each (line, block->parts) {
    if ((*line)->kind != NODE_FORM) {
      walk(s, *line);
      continue;
    }
    arrput(s->locals, (*line)->name);
    walk_block(s, (*line)->parts[1]);
    (void)arrpop(s->locals);
  }
  arrsetlen(s->locals, outer);
}

void mentions_find(Names *names, Diagnostics *diag)
{
  const Search fresh = {.names = names, .diag = diag};
  for (int k = 0; k < shlen(names->functions); k++) {
    Search s = fresh;
    check_function(&s, names->functions[k].value, names->functions[k].value->node->span);
  }
  for (int k = 0; k < shlen(names->distributions); k++) {
    const Node *node = names->distributions[k].value->node;
    Search s = {.names = names, .diag = diag, .in_distribution = true};
    add_parameters(&s, node->parts[0]);
    if (law_check(node, diag))
      walk_block(&s, node->parts[1]);
  }
  each (symbol, names->symbols) {
    Search s = fresh;
    if ((*symbol)->item)
      walk_data(&s, *symbol);
    (*symbol)->mentions = found(&s);
  }
  each (definition, names->definitions) {
    Search s = fresh;
    walk_definition(&s, *definition);
    (*definition)->mentions = found(&s);
  }
}

void mentions_check(Names *names, const Node *expression, Diagnostics *diag)
{
  walk(&(Search){.names = names, .diag = diag}, expression);
}
