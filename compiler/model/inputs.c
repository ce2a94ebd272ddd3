/* The variables that come from the data: their types, dimensions, bounds, defaults and labels. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/suggest.h"
#include "model/reader.h"

enum { DEFAULT_LIMIT = 100000 };

Variable *input_variable(const char *name, Span span, Role role, Type type)
{
  Variable *variable =
      variable_new(name, role == ROLE_INPUT ? STORE_DATA : STORE_STATE, type, NULL);
  variable->span = span;
  variable->role = role;
  variable->declaration = NEW(Declaration, .covered = role == ROLE_INPUT);
  return variable;
}

static Variable *count_variable(const char *name, Span span, InputKind kind)
{
  Variable *count = input_variable(name, span, ROLE_INPUT, TYPE_SIZE);
  count->declaration->kind = kind;
  count->lower = expr_number(kind == INPUT_LABEL);
  return count;
}

static Variable *nameless_input(Reader *r, const char *name, Span span, InputKind kind)
{
  while (names_symbol(r->names, name))
    name = format("%s_", name);
  Variable *variable = count_variable(name, span, kind);
  arrput(r->made, variable);
  return variable;
}

static Expr *fixed_label(Reader *r, const Symbol *set, const Node *text)
{
  bsm_suggestion nearest = {.word = text->name};
  Node **members = set->item->parts[1]->parts;
  for (int k = 0; k < arrlen(members); k++) {
    if (members[k]->kind == NODE_TEXT && !strcmp(members[k]->name, text->name))
      return expr_number(k + 1);
    if (members[k]->kind == NODE_TEXT)
      bsm_suggest(&nearest, members[k]->name);
  }
  if (reader_fail(r, text->span, "\"%s\" is not among '%s'", text->name, set->name) && nearest.best)
    diag_hint(r->diag, "did you mean \"%s\"?", nearest.best);
  return expr_number(1);
}

Expr *input_label(Reader *r, Variable *set, const Node *text)
{
  Symbol *symbol = names_symbol(r->names, set->name);
  if (symbol->item)
    return fixed_label(r, symbol, text);
  each (label, symbol->quoted)
    if (!strcmp((*label)->declaration->label, text->name))
      return expr_ref(*label, NULL);
  const char *name = format("%s_label%d", set->name, (int)arrlen(symbol->quoted) + 1);
  Variable *label = nameless_input(r, name, text->span, INPUT_LABEL);
  label->declaration->label_set = set;
  label->declaration->label = text->name;
  label->upper = expr_ref(set, NULL);
  arrput(symbol->quoted, label);
  return expr_ref(label, NULL);
}

static void write_elements(Reader *r, bsm_json_writer *json, Value value, Span span, int *count)
{
  const Expr *leading = value_rank(value) ? axis_length(value.axes[0]) : value.body;
  if (leading->op != OP_NUMBER || isnan(leading->number))
    reader_fail(r, span, "a default must be made of constants");
  if (++*count > DEFAULT_LIMIT)
    reader_fail(r, span, "a default may hold at most %d numbers", DEFAULT_LIMIT);
  if (!value_rank(value)) {
    bsm_json_number(json, leading->number);
    return;
  }
  bsm_json_open(json, '[');
  Axis *rows = axes_part(value.axes, 0, 1);
  for (int k = 0; k < leading->number && !r->failed; k++)
    write_elements(r, json, value_row(r, value, rows, EXPRS(expr_plus(rows->lo, k)), span), span,
                   count);
  bsm_json_close(json, ']');
}

/* Literals are written as they stand, which is quicker than looking up each element. */
static int write_default(Reader *r, bsm_json_writer *json, const Node *node, bool of_labels)
{
  int rank = 0, count = 0;
  if (node->kind == NODE_VECTOR) {
    bsm_json_open(json, '[');
    each (part, node->parts)
      rank = 1 + write_default(r, json, *part, of_labels);
    bsm_json_close(json, ']');
  } else if (node->kind == NODE_TEXT && of_labels) {
    bsm_json_string(json, node->name);
  } else {
    const Value value = expression_value(r, node);
    write_elements(r, json, value, node->span, &count);
    rank = value_rank(value);
  }
  return rank;
}

/* Returns its rank. */
static int set_default(Reader *r, Symbol *symbol)
{
  char *text = NULL;
  size_t length = 0;
  bsm_json_writer json = {.file = open_memstream(&text, &length)};
  if (!json.file) {
    reader_fail(r, symbol->span, "out of memory");
    return 0;
  }
  const int rank =
      write_default(r, &json, symbol->item->parts[1], symbol->kind == SYMBOL_SET || symbol->labels);
  (void)fclose(json.file);
  symbol->variable->declaration->default_json = format("%.*s", (int)strcspn(text, "\n"), text);
  free(text);
  return rank;
}

static void declare_members(Reader *r, Symbol *set)
{
  struct {
    const char *key;
    bool value;
  } *seen = NULL;
  if (set->type || node_subscript_count(set->item->parts[0]))
    reader_fail(r, set->span, "a set of labels takes no type and no size");
  each (member, set->item->parts[1]->parts) {
    if ((*member)->kind != NODE_TEXT)
      reader_fail(r, (*member)->span, "each member of a set is a quoted label");
    else if (shgeti(seen, (*member)->name) >= 0)
      reader_fail(r, (*member)->span, "this label is listed twice");
    else
      shput(seen, (*member)->name, true);
  }
  (void)set_default(r, set);
  set->variable->lower = set->variable->upper = expr_number((double)shlen(seen));
}

static Type declared_type(Reader *r, const Symbol *symbol)
{
  static const char *const words[] = {"real", "int", "bool", "label"};
  static const Type types[] = {TYPE_REAL, TYPE_INT, TYPE_BOOL, TYPE_INT};
  const Node *type = symbol->type;
  if (!type)
    return TYPE_REAL;
  if (!strcmp(type->name, "label") != (type->parts[0] != NULL))
    reader_fail(r, type->span, "a label is declared with its set, as in 'label of counties'");
  for (int k = 0; k < 4; k++)
    if (!strcmp(type->name, words[k]))
      return types[k];
  const char *nearest = bsm_nearest(type->name, words, 4);
  if (reader_fail(r, type->span, "there is no type '%s'", type->name))
    diag_hint(r->diag, "%s",
              nearest ? format("did you mean '%s'?", nearest)
                      : "the types are real, int, bool and label of SET");
  return TYPE_REAL;
}

static Expr *from_data(Reader *r, const Node *node, const char *what)
{
  Expr *e = expression_scalar(r, node, what);
  if (e->varies)
    reader_fail(r, node->span, "%s of data cannot depend on an unknown", what);
  return r->failed ? expr_number(1) : access_recorded(e);
}

static Axis free_axis(Reader *r, const Symbol *symbol, int d)
{
  const char *name = format("%s_size%d", symbol->name, d + 1);
  return (Axis){expr_number(1), expr_ref(nameless_input(r, name, symbol->span, INPUT_SIZE), NULL),
                NULL};
}

static Axis declared_axis(Reader *r, const Symbol *symbol, int d, const Node *size)
{
  if (size->kind == NODE_ALL)
    return free_axis(r, symbol, d);
  if (size->kind == NODE_RANGE && reader_fail(r, size->span, "data arrays start at 1"))
    diag_hint(r->diag, "give just the length, as in 'data %s[n]'", symbol->name);
  Expr *length = reader_whole(r, from_data(r, size, "a dimension"), size->span, "a dimension");
  if (length->op == OP_NUMBER && length->number < 0)
    reader_fail(r, size->span, "a dimension cannot be negative");
  Variable *count =
      length->op == OP_REF && length->variable->type == TYPE_SIZE ? length->variable : NULL;
  if (count && !count->lower)
    count->lower = expr_number(0);
  if (length->op == OP_NUMBER || count)
    return (Axis){expr_number(1), length,
                  count && count->declaration->kind == INPUT_LABEL_SET ? count : NULL};
  const Axis axis = free_axis(r, symbol, d);
  const char *message = format("'%s' has length {} where its declaration says %s, which is {}",
                               symbol->name, reader_quote(size->span));
  reader_require(
      r, &r->shapes,
      (Condition){NULL, expr_equal(axis.hi, length), size->span, message, EXPRS(axis.hi, length)});
  return axis;
}

static void set_bounds(Reader *r, const Symbol *symbol)
{
  Variable *variable = symbol->variable;
  const Node *range = symbol->type ? symbol->type->parts[1] : NULL;
  if (variable->type == TYPE_BOOL || symbol->labels) {
    variable->lower = expr_number(symbol->labels != NULL);
    variable->upper = symbol->labels ? expr_ref(symbol->labels, NULL) : expr_number(1);
  }
  if (!range)
    return;
  Expr *lower = from_data(r, range->parts[0], "a bound");
  Expr *upper = from_data(r, range->parts[1], "a bound");
  if (expr_is(expr_less_equal(lower, upper), 0))
    reader_fail(r, range->span, "this range is empty");
  variable->lower = expr_is(lower, -INFINITY) ? variable->lower : lower;
  variable->upper = expr_is(upper, INFINITY) ? variable->upper : upper;
}

static void declare_data(Reader *r, Symbol *symbol)
{
  const Node *shaped = symbol->item->parts[0], *given = symbol->item->parts[1];
  Variable *variable =
      input_variable(symbol->name, symbol->span, ROLE_INPUT, declared_type(r, symbol));
  symbol->variable = variable;
  if (symbol->type && symbol->type->parts[0])
    symbol->labels = names_symbol(r->names, symbol->type->parts[0]->name)->variable;
  variable->declaration->label_set = symbol->labels;
  variable->declaration->observed = symbol->observations != NULL;

  const int declared = node_subscript_count(shaped),
            rank = given ? set_default(r, symbol) : declared;
  if (declared && declared != rank)
    reader_fail(r, given->span, "'%s' is %s, but its default is %s", symbol->name,
                value_kind(declared), value_kind(rank));
  if (rank > RANK_LIMIT)
    reader_fail(r, symbol->span, "an array may have at most %d axes", RANK_LIMIT);
  for (int d = 0; d < rank && !r->failed; d++) {
    const Axis axis =
        declared ? declared_axis(r, symbol, d, shaped->parts[d + 1]) : free_axis(r, symbol, d);
    arrput(variable->axes, axis);
  }
  if (!rank && !symbol->type && symbol->counts)
    variable->type = TYPE_INT;
  if (!rank && variable->type == TYPE_INT && !symbol->observations)
    variable->type = TYPE_SIZE;
  set_bounds(r, symbol);
}

void input_declare(Reader *r, Symbol *symbol)
{
  reader_start(r);
  if (symbol->kind == SYMBOL_DATA)
    declare_data(r, symbol);
  else
    symbol->variable = count_variable(symbol->name, symbol->span,
                                      symbol->kind == SYMBOL_SET ? INPUT_LABEL_SET : INPUT_SIZE);
  if (symbol->kind == SYMBOL_SET && symbol->item)
    declare_members(r, symbol);
  each (condition, r->shapes)
    arrput(r->model->shapes, *condition);
  symbol->failed = r->failed;
  symbol->readable = true;
}
