/* The first pass: enters every name, and lists the statements with the plates around them. */
#include <stdlib.h>
#include <string.h>

#include "library/library.h"
#include "model/symbols.h"
#include "syntax/load.h"
#include "syntax/parse.h"

enum { INCLUDE_LIMIT = 100, STATEMENT_LIMIT = 10000 };

typedef struct {
  Names *names;
  Model *model;
  Diagnostics *diag;
  const char **files; /* the real paths of those read so far */
} Declarer;

Symbol *names_symbol(Names *names, const char *name)
{
  return shget(names->table, name);
}

Routine *names_function(Names *names, const char *name, bool in_library)
{
  Routine *own = in_library ? NULL : shget(names->functions, name);
  return own ? own : shget(names->library_functions, name);
}

Routine *names_distribution(Names *names, const char *name)
{
  Routine *own = shget(names->distributions, name);
  return own ? own : shget(names->library_distributions, name);
}

Symbol *declare_symbol(Names *names, const char *name, Span span, SymbolKind kind)
{
  Symbol *symbol =
      NEW(Symbol, .id = (int)arrlen(names->symbols), .name = name, .span = span, .kind = kind);
  arrput(names->symbols, symbol);
  shput(names->table, name, symbol);
  return symbol;
}

static void declare_routine(Declarer *d, const Node *node, bool trusted)
{
  Names *names = d->names;
  Routines **table = node->kind == NODE_FUNCTION
                         ? (trusted ? &names->library_functions : &names->functions)
                         : (trusted ? &names->library_distributions : &names->distributions);
  const Routine *earlier = shget(*table, node->name);
  if (earlier) {
    diag_error(d->diag, node->span, "'%s' is defined twice", node->name);
    diag_note(d->diag, earlier->node->span, "it is first defined here");
    return;
  }
  Routine *routine = NEW(Routine, .node = node, .trusted = trusted);
  shput(*table, node->name, routine);
}

static bool lists_labels(const Node *item)
{
  const Node *given = item->parts[1];
  return given && given->kind == NODE_VECTOR && given->parts[0]->kind == NODE_TEXT;
}

static void declare_data(Declarer *d, const Node *data)
{
  each (item, data->parts[0]->parts) {
    const Node *name = node_base((*item)->parts[0]);
    const Symbol *earlier = names_symbol(d->names, name->name);
    if (earlier) {
      diag_error(d->diag, name->span, "'%s' is declared twice", name->name);
      diag_note(d->diag, earlier->span, "it is first declared here");
      continue;
    }
    Symbol *symbol = declare_symbol(d->names, name->name, name->span,
                                    lists_labels(*item) ? SYMBOL_SET : SYMBOL_DATA);
    symbol->item = *item;
    symbol->type = data->parts[1];
  }
}

static void declare_all(Declarer *d, const Node *node, const Node **clauses);

static bool is_new_file(Declarer *d, const char *path)
{
  char *real = realpath(path, NULL);
  const char *key = format("%s", real ? real : path);
  free(real);
  each (file, d->files)
    if (!strcmp(*file, key))
      return false;
  arrput(d->files, key);
  return true;
}

static const Source *saved_include(Declarer *d, const Node *name)
{
  const Include *saved = d->model->source->includes;
  const ptrdiff_t next = arrlen(d->model->includes);
  if (next >= arrlen(saved) || strcmp(saved[next].name, name->name) != 0) {
    diag_error(d->diag, name->span, "the run does not hold the text of this file");
    return NULL;
  }
  if (!*saved[next].text)
    return NULL;
  arrput(d->files, name->name);
  return source_from_text(name->name, saved[next].text, d->diag);
}

static void include(Declarer *d, const Node *name)
{
  const char *from = name->span.source->path, *slash = strrchr(from, '/');
  const int folder = slash && name->name[0] != '/' ? (int)(slash - from) + 1 : 0;
  const char *path = format("%.*s%s", folder, from, name->name);
  if (arrlen(d->files) > INCLUDE_LIMIT) {
    diag_error(d->diag, name->span, "a model may include at most %d files", INCLUDE_LIMIT);
    return;
  }
  const Source *source = d->model->source->sealed ? saved_include(d, name)
                         : is_new_file(d, path)   ? source_load_at(path, name->span, d->diag)
                                                  : NULL;
  arrput(d->model->includes, ((Include){name->name, source ? source->text : ""}));
  const Node *statements = source ? parse_statements(source, d->diag) : NULL;
  if (!statements)
    return;
  arrput(d->model->included, source);
  declare_all(d, statements, NULL);
}

static const Node **with_clauses(const Node **clauses, Node *const *more, ptrdiff_t count)
{
  const Node **all = NULL;
  each (clause, clauses)
    arrput(all, *clause);
  for (ptrdiff_t k = 0; k < count; k++)
    arrput(all, more[k]);
  return all;
}

static void declare_outermost(Declarer *d, const Node *node)
{
  switch (node->kind) {
  case NODE_DATA: declare_data(d, node); break;
  case NODE_UPDATE: arrput(d->names->updates, node); break;
  case NODE_INCLUDE: include(d, node->parts[0]); break;
  default: declare_routine(d, node, false);
  }
}

static void declare_all(Declarer *d, const Node *node, const Node **clauses)
{
  if (arrlen(clauses) > BRACKET_LIMIT) {
    diag_error(d->diag, node->span, "plates and conditions may be nested at most %d deep",
               BRACKET_LIMIT);
    return;
  }
  switch (node->kind) {
  case NODE_LIST:
    each (part, node->parts)
      declare_all(d, *part, clauses);
    break;
  case NODE_FOR:
    declare_all(d, node->parts[1],
                with_clauses(clauses, node->parts[0]->parts, arrlen(node->parts[0]->parts)));
    break;
  case NODE_BRANCH: {
    Node *negation = NODE(NODE_NOT, node->parts[0]->span, NULL, node->parts[0]);
    declare_all(d, node->parts[1], with_clauses(clauses, node->parts, 1));
    if (node->parts[2])
      declare_all(d, node->parts[2], with_clauses(clauses, &negation, 1));
    break;
  }
  case NODE_SAMPLE:
  case NODE_DEFINE:
  case NODE_REPORT:
  case NODE_REQUIRE:
  case NODE_FACTOR:
    if (arrlen(d->names->definitions) == STATEMENT_LIMIT)
      diag_error(d->diag, node->span, "a model may have at most %d statements", STATEMENT_LIMIT);
    arrput(d->names->definitions, NEW(Definition, .node = node, .clauses = clauses));
    break;
  case NODE_VALUE:
  case NODE_FORM: diag_error(d->diag, node->span, "this belongs inside a 'distribution'"); break;
  default:
    if (clauses)
      diag_error(d->diag, node->span, "this cannot stand inside a 'for' or an 'if'");
    else
      declare_outermost(d, node);
  }
}

static void declare_set(Declarer *d, const Node *name)
{
  const Symbol *symbol = names_symbol(d->names, name->name);
  if (!symbol) {
    declare_symbol(d->names, name->name, name->span, SYMBOL_SET);
  } else if (symbol->kind != SYMBOL_SET) {
    diag_error(d->diag, name->span, "'%s' is data, so it cannot name a set of labels", name->name);
    diag_hint(d->diag, "give the set a name of its own, as in 'label of %s_set'", name->name);
  }
}

static bool gives_value(const Node *node)
{
  return node->kind == NODE_DEFINE || (node->kind == NODE_REPORT && node->parts[1]);
}

static bool is_named(Declarer *d, const char *name)
{
  each (definition, d->names->definitions) {
    const Node *node = (*definition)->node, *base = node_base(node->parts[0]);
    if (gives_value(node) && base->kind == NODE_NAME && !strcmp(base->name, name))
      return true;
  }
  return false;
}

static void declare_dimensions(Declarer *d, const Node *shaped)
{
  for (int k = 1; k <= node_subscript_count(shaped); k++) {
    const Node *size = shaped->parts[k];
    if (size->kind != NODE_NAME)
      continue;
    if (!names_symbol(d->names, size->name) && !is_named(d, size->name))
      declare_symbol(d->names, size->name, size->span, SYMBOL_SIZE);
    Symbol *symbol = names_symbol(d->names, size->name);
    if (symbol)
      symbol->counts = true;
  }
}

static bool check_left_side(Declarer *d, const Node *node)
{
  const Node *left = node->parts[0];
  if (node_base(left)->kind == NODE_NAME)
    return true;
  diag_error(d->diag, left->span, "the left side must be a name, or an element such as 'x[i, j]'");
  if (node->kind == NODE_SAMPLE)
    diag_hint(d->diag, "name the value first, as in 'z = %s', and then write 'z ~ ...'",
              span_text(left->span));
  else if (left->kind == NODE_CALL)
    diag_hint(d->diag, "put a link's inverse on the right, as in 'p = inv_logit(...)'; a function "
                       "is defined with 'fn'");
  return false;
}

static void attach(Declarer *d, Definition *definition)
{
  const Node *node = definition->node, *name = node_base(node->parts[0]);
  Symbol *symbol = names_symbol(d->names, name->name);
  if (!symbol)
    symbol = declare_symbol(d->names, name->name, name->span, SYMBOL_UNKNOWN);
  definition->symbol = symbol;
  symbol->reported |= node->kind == NODE_REPORT;
  if (symbol->kind == SYMBOL_UNKNOWN || symbol->kind == SYMBOL_NAMED) {
    arrput(symbol->definitions, definition);
    if (gives_value(node))
      symbol->kind = SYMBOL_NAMED;
  } else if (symbol->kind == SYMBOL_DATA && node->kind == NODE_SAMPLE) {
    arrput(symbol->observations, definition);
  } else {
    diag_error(d->diag, name->span, "'%s' comes from the data, so this would define it twice",
               name->name);
    diag_note(d->diag, symbol->span, "it is declared here");
    if (symbol->kind == SYMBOL_SIZE && node->kind == NODE_SAMPLE)
      diag_hint(d->diag, "to observe it, declare 'data %s: int'", name->name);
  }
}

/* `report x` keeps a value that is defined elsewhere. */
static void mark_reported(Declarer *d, const Node *left)
{
  Symbol *symbol = left->kind == NODE_NAME ? names_symbol(d->names, left->name) : NULL;
  if (symbol && (symbol->kind == SYMBOL_NAMED || symbol->kind == SYMBOL_UNKNOWN))
    symbol->reported = true;
  else if (symbol || left->kind != NODE_NAME)
    diag_error(d->diag, left->span, "give this a name, as in 'report result = %s'",
               span_text(left->span));
  else
    mentions_undefined(d->names, left, NULL, d->diag);
}

static void attach_all(Declarer *d)
{
  Definition **all = d->names->definitions;
  const Node **reports = NULL;
  d->names->definitions = NULL;
  each (definition, all) {
    const Node *node = (*definition)->node;
    if (node->kind == NODE_REPORT && !gives_value(node)) {
      arrput(reports, node->parts[0]);
      continue;
    }
    arrput(d->names->definitions, *definition);
    if ((gives_value(node) || node->kind == NODE_SAMPLE) && check_left_side(d, node))
      attach(d, *definition);
  }
  each (left, reports)
    mark_reported(d, *left);
}

Names *declare_model(Model *model, const Node *statements, Diagnostics *diag)
{
  Declarer d = {.names = NEW(Names, 0), .model = model, .diag = diag};
  each (routine, library_parse()->parts)
    declare_routine(&d, *routine, true);
  const int errors = diag->errors;
  (void)is_new_file(&d, model->source->path);
  declare_all(&d, statements, NULL);
  if (diag->errors > errors)
    return NULL;

  Symbol **symbols = NULL;
  each (symbol, d.names->symbols)
    arrput(symbols, *symbol);
  each (data, symbols)
    if ((*data)->type && (*data)->type->parts[0])
      declare_set(&d, (*data)->type->parts[0]);
  each (data, symbols)
    declare_dimensions(&d, (*data)->item->parts[0]);
  attach_all(&d);
  return d.names;
}
