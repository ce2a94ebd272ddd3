/* The front end's passes, in order. */
#include "model/read.h"

#include <string.h>

#include "algebra/range.h"
#include "base/suggest.h"
#include "model/reader.h"
#include "syntax/parse.h"

static void read_method(const Node *name, Override *override, Diagnostics *diag)
{
  static const char *const methods[] = {"gibbs", "metropolis", "slice", "nuts"};
  for (override->method = METHOD_GIBBS; override->method <= METHOD_NUTS; override->method++)
    if (!strcmp(methods[override->method], name->name))
      return;
  const char *nearest = bsm_nearest(name->name, methods, METHOD_NUTS + 1);
  diag_error(diag, name->span, "there is no method '%s'", name->name);
  diag_hint(diag, "%s",
            nearest ? format("did you mean '%s'?", nearest)
                    : "the methods are gibbs, metropolis, slice and nuts");
}

static bool is_overridden(const Model *model, const Variable *variable)
{
  each (override, model->overrides)
    each (other, override->variables)
      if (*other == variable)
        return true;
  return false;
}

static void read_update(Model *model, const Node *node, Diagnostics *diag)
{
  arrput(model->overrides, (Override){.span = node->span});
  Override *override = &arrlast(model->overrides);
  read_method(node->parts[1], override, diag);
  each (name, node->parts[0]->parts) {
    const Symbol *symbol = names_symbol(model->names, (*name)->name);
    symbol = symbol && symbol->drawn ? symbol->drawn : symbol;
    if (!symbol)
      mentions_undefined(model->names, *name, NULL, diag);
    else if (symbol->kind != SYMBOL_UNKNOWN)
      diag_error(diag, (*name)->span, "'%s' is not an unknown, so it has no update", symbol->name);
    else if (is_overridden(model, symbol->variable))
      diag_error(diag, (*name)->span, "the update of '%s' is chosen twice", symbol->name);
    else
      arrput(override->variables, symbol->variable);
  }
}

/* Sizes come first, since the others' axes read them. */
static void list_variables(Model *model, Variable **nameless)
{
  for (int sizes = 1; sizes >= 0; sizes--) {
    each (symbol, model->names->symbols)
      if (((*symbol)->variable->type == TYPE_SIZE) == sizes)
        arrput(model->variables, (*symbol)->variable);
    each (variable, sizes ? nameless : NULL)
      arrput(model->variables, *variable);
  }
}

Model *model_read(const Source *source, Diagnostics *diag)
{
  const int errors = diag->errors;
  const Node *statements = parse_statements(source, diag);
  if (!statements)
    return NULL;
  Model *model = NEW(Model, .source = source);
  model->names = declare_model(model, statements, diag);
  if (!model->names)
    return NULL;
  mentions_find(model->names, diag);
  if (diag->errors > errors)
    return NULL;

  Reader reader = {
      .diag = diag, .model = model, .names = model->names, .first_size = session_size()};
  order_read_all(&reader);
  each (update, model->names->updates)
    read_update(model, *update, diag);
  if (diag->errors > errors)
    return NULL;
  list_variables(model, reader.made);
  each (definition, model->names->definitions)
    arrput(model->statements, (*definition)->statement);
  schedule_model(model, diag);
  if (diag->errors > errors)
    return NULL;
  predictions_mark(model);
  range_forget();
  return model;
}

static Names *with_extra(const Names *names, Variable **extra)
{
  Names *copy = NEW(Names, .functions = names->functions, .distributions = names->distributions,
                    .library_functions = names->library_functions,
                    .library_distributions = names->library_distributions);
  each (symbol, names->symbols) {
    arrput(copy->symbols, *symbol);
    shput(copy->table, (*symbol)->name, *symbol);
  }
  each (variable, extra) {
    Symbol *symbol = declare_symbol(copy, (*variable)->name, (*variable)->span, SYMBOL_UNKNOWN);
    symbol->variable = *variable;
    symbol->readable = true;
  }
  return copy;
}

Query *model_read_expression(const Model *model, const Source *source, Variable **extra,
                             Diagnostics *diag)
{
  const int errors = diag->errors;
  const Node *node = parse_expression(source, diag);
  Reader reader = {
      .diag = diag, .names = with_extra(model->names, extra), .first_size = session_size()};
  if (node)
    mentions_check(reader.names, node, diag);
  if (!node || diag->errors > errors)
    return NULL;
  const Value value = expression_value(&reader, node);
  each (axis, value.axes)
    if (axis->lo->varies || axis->hi->varies)
      reader_fail(&reader, node->span, "the size of this array depends on an unknown");
  if (reader.failed)
    return NULL;
  Expr *element = value_at(value, reader_loops(&reader, value.axes));
  return NEW(Query, element, scope_indices(reader.here.scope), reader.uses, reader.shapes);
}
