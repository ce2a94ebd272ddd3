/* Marks the unknowns that nothing in the posterior depends on, and what follows from them. */
#include "model/reader.h"

typedef struct {
  Variable *key;
  bool value;
} VariableSet;

static Variable **variables_read(const Definition *definition)
{
  Variable **all = NULL;
  each (input, definition->inputs)
    each (variable, expr_variables(*input))
      arrput(all, *variable);
  return all;
}

static bool can_be_drawn(const Statement *statement)
{
  each (branch, statement->branches) {
    const bool invertible = !branch->truncated || branch->log_cdf;
    if (!branch->normalised || !branch->draw || !invertible)
      return false;
  }
  return true;
}

static bool shapes_posterior(const Statement *statement)
{
  if (statement->kind != STATEMENT_SAMPLE)
    return statement->kind != STATEMENT_DEFINE;
  return statement->target->variable->role != ROLE_UNKNOWN || !can_be_drawn(statement);
}

static void need(VariableSet **needed, Variable *variable)
{
  hmput(*needed, variable, true);
}

static VariableSet *needed_variables(Names *names)
{
  VariableSet *needed = NULL;
  each (definition, names->definitions) {
    const Statement *statement = (*definition)->statement;
    if (!shapes_posterior(statement))
      continue;
    if (statement->target)
      need(&needed, statement->target->variable);
    each (variable, variables_read(*definition))
      need(&needed, *variable);
  }
  /* The set keeps its order, so it is its own queue. */
  for (int k = 0; k < hmlen(needed); k++) {
    const Symbol *symbol = names_symbol(names, needed[k].key->name);
    each (definition, symbol ? symbol->definitions : NULL)
      each (variable, variables_read(*definition))
        need(&needed, *variable);
  }
  return needed;
}

static bool is_prediction(const Variable *variable)
{
  Statement **statements = variable->declaration->statements;
  return statements && statements[0]->prediction;
}

static void mark(Variable *variable)
{
  each (statement, variable->declaration->statements)
    (*statement)->prediction = true;
}

static bool reads_prediction(const Statement *statement)
{
  each (variable, expr_variables(statement->value))
    if (is_prediction(*variable))
      return true;
  return false;
}

void predictions_mark(Model *model)
{
  VariableSet *needed = needed_variables(model->names);
  each (variable, model->variables)
    if ((*variable)->role == ROLE_UNKNOWN && hmgeti(needed, *variable) < 0)
      mark(*variable);
  for (bool changed = true; changed;) {
    changed = false;
    each (group, model->schedule)
      each (statement, group->statements)
        if ((*statement)->kind == STATEMENT_DEFINE && !(*statement)->prediction &&
            reads_prediction(*statement)) {
          mark((*statement)->target->variable);
          changed = true;
        }
  }
}
