/* Calls of functions that are written in the language, and the shapes of their parameters. */
#include "model/reader.h"

const char *call_signature(const Node *routine)
{
  Text text = {0};
  each (shaped, routine->parts[0]->parts)
    text_add(&text, "%s%s", text.bytes ? ", " : "", node_base(*shaped)->name);
  return format("%s(%s)", routine->name, text_string(&text));
}

/* The axis that a parameter has inside its routine. */
static Axis bind_size(Reader *r, const Node *size, Axis given, Span span)
{
  if (size->kind == NODE_ALL)
    return given;
  if (size->kind == NODE_NAME && !reader_local(r, size->name)) {
    reader_bind(r, size->name, value_scalar(axis_length(given)))->axis = given;
    return axis_from_one(given);
  }
  Expr *length = reader_whole(r, expression_scalar(r, size, "a size"), size->span, "a size");
  const Axis axis = {expr_number(1), length, NULL};
  reader_agree(r, axis, given, span);
  return axis;
}

void call_bind(Reader *r, const Node *shaped, const char *name, Value value, Span span)
{
  const int rank = node_subscript_count(shaped);
  if (rank && rank != value_rank(value)) {
    r->here.blame = r->here.blame.source ? span : r->here.blame;
    reader_fail(r, span, "'%s' must be %s, but this is %s", name, value_kind(rank),
                value_kind(value_rank(value)));
  } else if (rank) {
    Axis *axes = NULL;
    for (int d = 0; d < rank; d++)
      arrput(axes, bind_size(r, shaped->parts[d + 1], value.axes[d], span));
    value = value_on(value, axes);
  }
  reader_bind(r, name, value);
}

static Value expand(Reader *r, const Routine *function, const Node *call)
{
  Node **parameters = function->node->parts[0]->parts;
  const int count = (int)arrlen(parameters);
  if (arrlen(call->parts) != count) {
    reader_fail(r, call->span, "%s takes %d argument%s, but this gives %d",
                call_signature(function->node), count, count == 1 ? "" : "s",
                (int)arrlen(call->parts));
    return value_none();
  }
  Value *arguments = session_alloc((size_t)count * sizeof *arguments);
  for (int k = 0; k < count; k++)
    arguments[k] = (function->trusted ? expression_value : expression_view)(r, call->parts[k]);
  const Context outer = r->here;
  r->here.locals = NULL;
  if (function->trusted) {
    r->here.blame = reader_place(r, call->span);
    r->here.unchecked = true;
  }
  for (int k = 0; k < count; k++)
    call_bind(r, parameters[k], node_base(parameters[k])->name, arguments[k],
              outer.blame.source ? outer.blame : call->parts[k]->span);
  const int errors = r->diag->errors;
  const Value result = expression_value(r, function->node->parts[1]);
  if (r->diag->errors > errors && !function->trusted && r->nesting < 10)
    diag_note(r->diag, call->span, "in this call of '%s'", call->name);
  r->here = outer;
  return result;
}

Value call_value(Reader *r, const Node *call)
{
  const Routine *function = names_function(r->names, call->name, r->here.blame.source);
  return function ? expand(r, function, call) : builtin_call(r, call);
}
