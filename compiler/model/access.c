/* Reading variables: subscripts, labels, the record of each use, and seeing through names. */
#include "algebra/print.h"
#include "model/reader.h"

Value access_symbol(Reader *r, Symbol *symbol, Span span)
{
  r->failed |= symbol->failed;
  if (r->here.in_distribution)
    reader_fail(r, span, "a distribution cannot read the model's '%s'", symbol->name);
  if (!symbol->readable)
    reader_fail(r, span, "there is a cycle here: the size of '%s' depends on itself", symbol->name);
  if (r->failed)
    return value_none();
  Axis *axes = symbol->variable->axes;
  return (Value){.axes = axes,
                 .symbol = symbol,
                 .at = axis_holes(axes),
                 .span = span,
                 .labels = symbol->labels};
}

void access_record(Reader *r, Use use)
{
  if (r->here.unchecked)
    return;
  use.scope = r->here.scope;
  use.span = reader_place(r, use.span);
  arrput(r->uses, use);
  for (int d = 0; d < arrlen(use.indices) && !scope_has_guard(use.scope); d++) {
    const Axis axis = use.axes[d];
    const Expr *index = use.indices[d];
    const bool below = axis.lo->op == OP_NUMBER && index->number < axis.lo->number;
    const bool above = axis.hi->op == OP_NUMBER && index->number > axis.hi->number;
    if (index->op == OP_NUMBER && (below || above))
      reader_fail(r, use.span, "index %s is out of range in '%s': it runs over %s..%s",
                  print_number(index->number), span_text(use.span), print_expr(axis.lo),
                  print_expr(axis.hi));
  }
}

/* Records a use of the elements `at`, for every place on the holes' axes. */
static void record_all(Reader *r, Axis *holes, Use use)
{
  const Scope outer = r->here.scope;
  const Value view = {.axes = holes, .at = use.indices};
  use.indices = value_pick(view, reader_loops(r, holes), NULL).at;
  access_record(r, use);
  r->here.scope = outer;
}

static Expr *see_through(const Symbol *symbol, Expr **at)
{
  Expr **conditions = NULL, **values = NULL;
  each (definition, symbol->definitions) {
    const Region region = (*definition)->region;
    Expr *applies = arrlen(symbol->definitions) > 1 ? region_contains(region, at, NULL) : NULL;
    if (applies && expr_is(applies, 0))
      continue;
    arrput(conditions, applies);
    arrput(values, expr_replace_all((*definition)->statement->value, region_solve(region, at)));
  }
  /* An element that no statement defines is an error on loading, so the last needs no test. */
  Expr *e = values ? arrpop(values) : expr_number(0);
  for (ptrdiff_t k = arrlen(values) - 1; k >= 0; k--)
    e = expr_select(conditions[k], values[k], e);
  if (e->op > OP_REF && !e->label)
    e->label = symbol->name;
  return e;
}

static Expr *elements_of(Reader *r, Value view, bool may_be_missing)
{
  Variable *variable = view.symbol->variable;
  record_all(r, view.axes,
             (Use){NULL, variable, variable->axes, view.at, view.span, may_be_missing});
  if (view.symbol->definitions && variable->role == ROLE_NAMED && !variable->declaration->stored)
    return see_through(view.symbol, view.at);
  return expr_ref(variable, view.at);
}

Value access_read(Reader *r, Value value)
{
  if (value.text)
    return access_label(r, value, NULL);
  if (!value.symbol)
    return value;
  return (Value){.axes = value.axes, .body = elements_of(r, value, false), .labels = value.labels};
}

Expr *access_missing(Reader *r, Value view)
{
  Expr *element = elements_of(r, view, true);
  return expr_call1(FN_IS_NAN, expr_make(OP_RECORDED, EXPRS(element)));
}

static Expr *mark_recorded(Expr *e, void *context)
{
  (void)context;
  const bool observed =
      e->op == OP_REF && e->variable->declaration && e->variable->declaration->observed;
  return observed ? expr_make(OP_RECORDED, EXPRS(e)) : e;
}

Expr *access_recorded(Expr *e)
{
  return expr_transform(e, mark_recorded, NULL);
}

static Variable *only_set(const Names *names)
{
  Variable *set = NULL;
  each (symbol, names->symbols) {
    if ((*symbol)->kind != SYMBOL_SET)
      continue;
    if (set)
      return NULL;
    set = (*symbol)->variable;
  }
  return set;
}

Value access_label(Reader *r, Value value, Variable *labels)
{
  if (!value.text)
    return access_read(r, value);
  Variable *set = labels ? labels : only_set(r->names);
  if (set)
    return (Value){.body = input_label(r, set, value.text), .labels = set};
  if (reader_fail(r, value.text->span, "it is not clear which set this label belongs to"))
    diag_hint(r->diag, "a label may index an array over a set, or be compared with data that are "
                       "declared as 'label of SET'");
  return value_none();
}

Value access_index(Reader *r, const Node *node, Variable *labels)
{
  Value index = access_label(r, expression_view(r, node), labels);
  if (index.labels && labels && index.labels != labels)
    reader_fail(r, node->span, "this is a label of '%s', but the array runs over '%s'",
                index.labels->name, labels->name);
  if (value_rank(index) > 1)
    reader_fail(r, node->span, "an index cannot be %s", value_kind(value_rank(index)));
  if (r->failed)
    return value_none();
  if (!index.body->whole) {
    const Scope outer = r->here.scope;
    Expr *element = value_at(index, reader_loops(r, index.axes));
    Expr *whole = reader_whole(r, element, node->span, "an index");
    r->here.scope = outer;
    index.body = index.axes ? expr_call1(FN_FLOOR, index.body) : whole;
  }
  return index;
}

static bool find_real(Expr *e, void *context)
{
  *(bool *)context |= !e->whole;
  return e->op != OP_INDEX && e->op != OP_REF;
}

/* An end that is rounded from a real number may be infinite, or too large for an integer. */
static void require_countable(Reader *r, Expr *end, Span span)
{
  bool rounded = false;
  expr_walk(end, find_real, &rounded);
  Expr *countable = expr_less(expr_call1(FN_ABS, end), expr_number(1e15));
  if (rounded && !end->varies)
    reader_require(
        r, &r->shapes,
        (Condition){NULL, countable, span, "the end of a range cannot be {}", EXPRS(end)});
}

Axis access_range(Reader *r, const Node *range, Variable *labels)
{
  Expr *ends[2];
  for (int k = 0; k < 2; k++) {
    const Node *node = range->parts[k];
    const Value end = access_label(r, expression_view(r, node), labels);
    if (value_rank(end))
      reader_fail(r, node->span, "the end of a range cannot be %s", value_kind(value_rank(end)));
    ends[k] =
        r->failed ? expr_number(1) : reader_whole(r, end.body, node->span, "the end of a range");
    require_countable(r, ends[k], node->span);
  }
  return (Axis){ends[0], ends[1], NULL};
}

/* The index that a subscript gives; it adds to `axes` if it keeps the axis. */
static Expr *subscript(Reader *r, const Node *node, Axis axis, Axis **axes)
{
  const int d = (int)arrlen(*axes);
  if (!node || node->kind == NODE_ALL || node->kind == NODE_RANGE) {
    const Axis range = node && node->kind == NODE_RANGE ? access_range(r, node, axis.labels) : axis;
    arrput(*axes, node ? axis_from_one(range) : range);
    return axis_move(axis_hole(*axes, d), (*axes)[d], range);
  }
  const Value index = access_index(r, node, axis.labels);
  if (!value_rank(index))
    return index.body;
  arrput(*axes, index.axes[0]);
  return value_at(index, EXPRS(axis_hole(*axes, d)));
}

Value access_subscript(Reader *r, const Node *node)
{
  const Value base = expression_view(r, node->parts[0]);
  const int count = node_subscript_count(node), rank = value_rank(base);
  if (count > rank) {
    const char *name = span_text(node->parts[0]->span);
    if (rank)
      reader_fail(r, node->span, "'%s' is %s, so it cannot take %d indices", name, value_kind(rank),
                  count);
    else
      reader_fail(r, node->span, "'%s' is a single number, so it cannot take an index", name);
    return value_none();
  }
  Axis *axes = NULL;
  Expr **indices = NULL;
  for (int d = 0; d < rank; d++) {
    Expr *index = subscript(r, d < count ? node->parts[d + 1] : NULL, base.axes[d], &axes);
    arrput(indices, index);
  }
  if (!base.symbol || base.sliced)
    record_all(r, axes, (Use){.axes = base.axes, .indices = indices, .span = node->span});
  Value part = value_pick(base, indices, axes);
  part.sliced = true;
  part.span = node->span;
  return part;
}
