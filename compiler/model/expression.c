/* The value of each kind of expression. */
#include <math.h>
#include <string.h>

#include "model/reader.h"
#include "syntax/parse.h"

enum { STEP_LIMIT = 3000000, MEMORY_LIMIT = 400 << 20 };

Expr *expression_constant(const char *name)
{
  if (!strcmp(name, "pi"))
    return expr_number(M_PI);
  return strcmp(name, "inf") ? NULL : expr_number(INFINITY);
}

Value expression_local(Reader *r, Binding *binding)
{
  if (!binding->line)
    return binding->value;
  if (binding->busy) {
    reader_fail(r, binding->line->span, "there is a cycle: '%s' depends on itself", binding->name);
    return value_none();
  }
  const Context outer = r->here;
  r->here = *binding->context;
  binding->busy = true;
  binding->value = expression_value(r, binding->line);
  binding->line = NULL;
  r->here = outer;
  return binding->value;
}

static Value name(Reader *r, const Node *node)
{
  Binding *local = reader_local(r, node->name);
  if (local)
    return expression_local(r, local);
  Symbol *symbol = r->here.blame.source ? NULL : names_symbol(r->names, node->name);
  Expr *constant = expression_constant(node->name);
  if (symbol && !(constant && r->here.in_distribution))
    return access_symbol(r, symbol, node->span);
  if (!constant)
    reader_fail(r, node->span, "'%s' is not defined here", node->name);
  return value_scalar(constant ? constant : expr_number(1));
}

Expr *expression_compare(NodeKind kind, Expr *a, Expr *b)
{
  switch (kind) {
  case NODE_LESS: return expr_less(a, b);
  case NODE_LESS_EQUAL: return expr_less_equal(a, b);
  case NODE_GREATER: return expr_less(b, a);
  case NODE_GREATER_EQUAL: return expr_less_equal(b, a);
  case NODE_EQUAL: return expr_equal(a, b);
  default: return expr_not(expr_equal(a, b));
  }
}

static Expr *combine(NodeKind kind, Expr *a, Expr *b)
{
  switch (kind) {
  case NODE_ADD: return expr_add(a, b);
  case NODE_SUBTRACT: return expr_sub(a, b);
  case NODE_MULTIPLY: return expr_mul(a, b);
  case NODE_DIVIDE: return expr_div(a, b);
  case NODE_POWER: return expr_pow(a, b);
  case NODE_AND: return expr_and(a, b);
  case NODE_OR: return expr_or(a, b);
  default: return expression_compare(kind, a, b);
  }
}

static Value binary(Reader *r, NodeKind kind, Value a, Value b, Span span)
{
  const int left = value_rank(a), right = value_rank(b);
  if (kind == NODE_MULTIPLY && left && right && left + right > 2 &&
      reader_fail(r, span, "'*' cannot stand between %s and %s", value_kind(left),
                  value_kind(right)))
    diag_hint(r->diag, "write 'matmul(a, b)' for the matrix product, or write out the indices");
  Value pair[] = {a, b};
  Axis *axes = value_align(r, pair, 2, span);
  return (Value){.axes = axes, .body = combine(kind, pair[0].body, pair[1].body)};
}

/* Reads what only counts where `condition` is as `wanted`. */
static Value guarded(Reader *r, const Node *node, Value condition, bool wanted)
{
  const Scope outer = r->here.scope;
  Expr *guard = wanted ? condition.body : expr_not(condition.body);
  if (expr_is(guard, 0))
    return value_scalar(guard);
  if (!value_rank(condition))
    r->here.scope = scope_with_condition(outer, guard);
  const Value value = expression_value(r, node);
  r->here.scope = outer;
  return value;
}

/* `last` receives the right operand, which the next link of a chain compares again. */
static Value comparison(Reader *r, const Node *node, Value *last)
{
  const Scope outer = r->here.scope;
  Value earlier = value_scalar(expr_number(1)), left;
  if (node_is_chain(node))
    earlier = comparison(r, node->parts[0], &left);
  else
    left = expression_view(r, node->parts[0]);
  if (!value_rank(earlier))
    r->here.scope = scope_with_condition(outer, earlier.body);
  *last = access_label(r, expression_view(r, node->parts[1]), left.labels);
  left = access_label(r, left, last->labels);
  r->here.scope = outer;
  if (left.labels && last->labels && left.labels != last->labels)
    reader_fail(r, node->span, "this compares a label of '%s' with one of '%s'", left.labels->name,
                last->labels->name);
  return binary(r, NODE_AND, earlier, binary(r, node->kind, left, *last, node->span), node->span);
}

static Value choice(Reader *r, const Node *node)
{
  const Value condition = expression_value(r, node->parts[0]);
  Value parts[] = {condition, guarded(r, node->parts[1], condition, true),
                   guarded(r, node->parts[2], condition, false)};
  Axis *axes = value_align(r, parts, 3, node->span);
  return (Value){.axes = axes,
                 .body = expr_select(parts[0].body, parts[1].body, parts[2].body),
                 .labels = parts[1].labels == parts[2].labels ? parts[1].labels : NULL};
}

static Value operation(Reader *r, const Node *node)
{
  Value a = expression_value(r, node->parts[0]);
  if (node->kind == NODE_NEGATE || node->kind == NODE_NOT)
    return (Value){.axes = a.axes, .body = (node->kind == NODE_NOT ? expr_not : expr_neg)(a.body)};
  const Value b = node->kind == NODE_AND || node->kind == NODE_OR
                      ? guarded(r, node->parts[1], a, node->kind == NODE_AND)
                      : expression_value(r, node->parts[1]);
  return binary(r, node->kind, a, b, node->span);
}

static Value dispatch(Reader *r, const Node *node)
{
  Value last;
  switch (node->kind) {
  case NODE_NUMBER: return value_scalar(expr_number(node->number));
  case NODE_TEXT: return (Value){.text = node};
  case NODE_NAME: return name(r, node);
  case NODE_CALL: return call_value(r, node);
  case NODE_SUBSCRIPT: return access_subscript(r, node);
  case NODE_VECTOR: return array_literal(r, node);
  case NODE_GENERATOR: return array_comprehension(r, node);
  case NODE_IF: return choice(r, node);
  case NODE_KEYWORD:
  case NODE_RANGE:
  case NODE_ALL:
    reader_fail(r, node->span,
                node->kind == NODE_KEYWORD ? "only a distribution takes named arguments"
                                           : "expected a single value here");
    return value_none();
  default: return node_is_comparison(node) ? comparison(r, node, &last) : operation(r, node);
  }
}

static void check_limits(Reader *r, const Node *node)
{
  if (r->steps++ > STEP_LIMIT || session_size() - r->first_size > MEMORY_LIMIT) {
    if (reader_fail(r, node->span,
                    "the model is too large once its functions and named values "
                    "are written out"))
      diag_hint(r->diag, "name a value that is used twice, or write a recurrence over an array");
    r->exhausted = true;
  }
  if (r->nesting > DEPTH_LIMIT)
    reader_fail(r, node->span, "this is nested more than %d operations deep", DEPTH_LIMIT);
}

Value expression_view(Reader *r, const Node *node)
{
  check_limits(r, node);
  if (r->failed)
    return value_none();
  r->nesting++;
  const Value value = dispatch(r, node);
  r->nesting--;
  if (value.body && value.body->depth > EXPRESSION_DEPTH_LIMIT)
    reader_fail(r, node->span, "written out, this is nested more than %d operations deep",
                EXPRESSION_DEPTH_LIMIT);
  if (value_rank(value) > RANK_LIMIT)
    reader_fail(r, node->span, "an array may have at most %d axes", RANK_LIMIT);
  return r->failed ? value_scalar(expr_number(1)) : value;
}

Value expression_value(Reader *r, const Node *node)
{
  return access_read(r, expression_view(r, node));
}

Expr *expression_scalar(Reader *r, const Node *node, const char *what)
{
  const Value value = expression_value(r, node);
  if (value_rank(value))
    reader_fail(r, node->span, "%s must be a single value, but this is %s", what,
                value_kind(value_rank(value)));
  return r->failed ? expr_number(1) : value.body;
}

static Axis loop_range(Reader *r, const Node *range)
{
  if (range->kind == NODE_RANGE)
    return access_range(r, range, NULL);
  const Value set = expression_view(r, range);
  if (set.symbol && set.symbol->kind == SYMBOL_SET)
    return (Axis){expr_number(1), access_read(r, set).body, set.symbol->variable};
  if (reader_fail(r, range->span, "expected a range or a set of labels"))
    diag_hint(r->diag, value_rank(set) ? "write '1..size(%s)'" : "write '1..%s'",
              span_text(range->span));
  return (Axis){expr_number(1), expr_number(1), NULL};
}

static Expr *of_data(Reader *r, Expr *e, const Node *clause)
{
  if (!e->varies)
    return access_recorded(e);
  if (clause->kind == NODE_LOOP) {
    if (reader_fail(r, clause->span, "the bounds of a plate cannot depend on an unknown"))
      diag_hint(r->diag, "loop up to a fixed limit, and use 'if ... then ... else' inside");
  } else if (reader_fail(r, clause->span,
                         "a condition around statements cannot depend on an unknown")) {
    diag_hint(r->diag, "write 'x ~ if c then D1(...) else D2(...)', or 'x = if c then a else b'");
  }
  return expr_number(1);
}

Axis expression_clause(Reader *r, const Node *clause, bool on_data)
{
  if (clause->kind != NODE_LOOP) {
    Expr *condition = expression_scalar(r, clause, "a condition");
    r->here.scope =
        scope_with_condition(r->here.scope, on_data ? of_data(r, condition, clause) : condition);
    return (Axis){0};
  }
  Axis axis = loop_range(r, clause->parts[0]);
  if (on_data) {
    axis.lo = of_data(r, axis.lo, clause);
    axis.hi = of_data(r, axis.hi, clause);
  }
  Expr *index = reader_loop(r, clause->name, axis.lo, axis.hi);
  reader_bind(r, clause->name, (Value){.body = index, .labels = axis.labels});
  return axis;
}
