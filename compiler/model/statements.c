/* What all statements share: plates and a left side. Also `=`, `require` and `factor`. */
#include <assert.h>

#include "model/reader.h"

static bool is_observation(const Definition *definition)
{
  each (observation, definition->symbol->observations)
    if (*observation == definition)
      return true;
  return false;
}

static Expr *of_data(Reader *r, Expr *e, Span span)
{
  if (e->varies)
    reader_fail(r, span, "an index on the left side cannot depend on an unknown");
  return r->failed ? expr_number(1) : access_recorded(e);
}

static Place place_of(Reader *r, const Node *node, Variable *labels)
{
  if (node->kind == NODE_ALL)
    return (Place){0};
  if (node->kind == NODE_RANGE) {
    const Axis range = access_range(r, node, labels);
    return (Place){
        .range = {of_data(r, range.lo, node->span), of_data(r, range.hi, node->span), NULL}};
  }
  const Value index = access_index(r, node, labels);
  if (value_rank(index))
    reader_fail(r, node->span, "an index on the left side cannot be a vector");
  return (Place){.at = of_data(r, index.body, node->span), .range.labels = index.labels};
}

/* A loop that moves nothing on the left side repeats the same element. */
static void check_loops(Reader *r, const Definition *definition)
{
  Expr *moved = expr_number(0);
  each (place, definition->places)
    if (place->at || place->range.lo)
      moved = expr_add(moved, place->at ? place->at : expr_add(place->range.lo, place->range.hi));
  each (level, r->here.scope)
    if (level->condition)
      moved = expr_add(moved, level->condition);
  const Node *left = definition->node->parts[0];
  each (index, scope_indices(r->here.scope))
    if (!expr_has_index(moved, *index) && (*index)->lo != (*index)->hi &&
        reader_fail(r, left->span, "'%s' is %s more than once: again for each '%s'",
                    span_text(left->span), is_observation(definition) ? "observed" : "defined",
                    (*index)->name))
      diag_hint(r->diag, "move this outside the plate, or give it the index '%s'", (*index)->name);
}

static void resume(Reader *r, const Definition *definition)
{
  reader_start(r);
  r->here = (Context){.scope = definition->statement->scope, .locals = definition->indices};
  r->uses = definition->statement->uses;
  r->shapes = definition->statement->shapes;
  r->failed |= definition->failed;
}

static void suspend(const Reader *r, Definition *definition)
{
  definition->statement->uses = r->uses;
  definition->statement->shapes = r->shapes;
  definition->failed = r->failed;
}

static StatementKind kind_of(const Definition *definition)
{
  switch (definition->node->kind) {
  case NODE_SAMPLE: return definition->copied ? STATEMENT_DEFINE : STATEMENT_SAMPLE;
  case NODE_REQUIRE: return STATEMENT_REQUIRE;
  case NODE_FACTOR: return STATEMENT_FACTOR;
  default: return STATEMENT_DEFINE;
  }
}

void statement_open(Reader *r, Definition *definition)
{
  const Node *node = definition->node;
  const Symbol *symbol = definition->symbol;
  reader_start(r);
  each (clause, definition->clauses)
    (void)expression_clause(r, *clause, true);
  definition->statement = NEW(Statement, .kind = kind_of(definition), .span = node->span,
                              .text = span_text(node->span), .scope = r->here.scope);
  definition->indices = r->here.locals;
  definition->places = NULL;
  definition->inputs = NULL;
  definition->done = false;
  const Axis *axes = symbol && symbol->readable && symbol->variable ? symbol->variable->axes : NULL;
  for (int d = 0; symbol && d < node_subscript_count(node->parts[0]); d++) {
    const Place place =
        place_of(r, node->parts[0]->parts[d + 1], d < arrlen(axes) ? axes[d].labels : NULL);
    arrput(definition->places, place);
  }
  if (symbol)
    check_loops(r, definition);
  suspend(r, definition);
}

/* The axes that the left side must have, if they are settled. */
static const Variable *settled(const Definition *definition)
{
  assert(definition->symbol);
  return definition->symbol->readable ? definition->symbol->variable : NULL;
}

Place **statement_ranges(Reader *r, Definition *definition, int count)
{
  const Variable *variable = settled(definition);
  const Node *left = definition->node->parts[0];
  int ranges = 0;
  each (place, definition->places)
    ranges += !place->at;
  if (variable && arrlen(definition->places) > variable_rank(variable))
    reader_fail(r, left->span, "'%s' is %s, so it has too many indices here", variable->name,
                value_kind(variable_rank(variable)));
  while (variable ? arrlen(definition->places) < variable_rank(variable) : ranges++ < count)
    arrput(definition->places, (Place){0});
  if (arrlen(definition->places) > RANK_LIMIT)
    reader_fail(r, left->span, "an array may have at most %d axes", RANK_LIMIT);

  Place **open = NULL;
  for (int d = 0; d < arrlen(definition->places) && !r->failed; d++) {
    Place *place = &definition->places[d];
    if (!place->at && !place->range.lo && variable)
      place->range = variable->axes[d];
    if (!place->at)
      arrput(open, place);
  }
  return open;
}

void statement_fill(Reader *r, Place *place, Axis axis, Span span)
{
  if (place->range.lo)
    return;
  if (!axis.lo && reader_fail(r, span, "nothing says how long this is"))
    diag_hint(r->diag, "give its range, as in 'x[1..K]'");
  if (axis.lo && (axis.lo->varies || axis.hi->varies))
    reader_fail(r, span, "the size of this array would depend on an unknown");
  place->range = r->failed
                     ? (Axis){expr_number(1), expr_number(1), NULL}
                     : (Axis){access_recorded(axis.lo), access_recorded(axis.hi), axis.labels};
}

Expr **statement_loops(Reader *r, Place **ranges, ptrdiff_t count)
{
  Expr **indices = NULL;
  for (int d = 0; d < count; d++) {
    ranges[d]->at = reader_loop_over(r, "ijklmpqs", ranges[d]->range);
    arrput(indices, ranges[d]->at);
  }
  return indices;
}

Expr **statement_indices(const Definition *definition)
{
  Expr **indices = NULL;
  each (place, definition->places)
    arrput(indices, place->at);
  return indices;
}

static void read_define(Reader *r, Definition *definition)
{
  const Node *left = definition->node->parts[0];
  Value value = expression_value(r, definition->node->parts[1]);
  Place **ranges = statement_ranges(r, definition, value_rank(value));
  if (value_rank(value) && value_rank(value) != arrlen(ranges) &&
      reader_fail(r, definition->node->span, "the left side is %s, but the right side is %s",
                  value_kind((int)arrlen(ranges)), value_kind(value_rank(value))))
    diag_hint(r->diag, "write the left side with all its ranges, as in 'x[t, 1..K]'");
  Axis *axes = NULL;
  for (int d = 0; d < arrlen(ranges) && !r->failed; d++) {
    statement_fill(r, ranges[d], value_rank(value) ? value.axes[d] : (Axis){0}, left->span);
    arrput(axes, ranges[d]->range);
  }
  if (r->failed)
    return;
  Expr **indices = statement_loops(r, ranges, arrlen(ranges));
  const Scope inner = r->here.scope;
  r->here.scope = definition->statement->scope;
  if (value_rank(value))
    value = value_row(r, value, axes, indices, definition->node->span);
  definition->statement->scope = inner;
  definition->statement->value = value.body;
  definition->labels = value.labels;
  definition->region = (Region){inner, statement_indices(definition)};
}

static void read_copy(Reader *r, Definition *definition)
{
  Variable *drawn = definition->copied->symbol->variable;
  r->failed |= definition->copied->symbol->failed;
  while (!r->failed && arrlen(definition->places) < variable_rank(drawn))
    arrput(definition->places, (Place){0});
  Place **ranges = NULL;
  for (int d = 0; d < arrlen(definition->places) && !r->failed; d++)
    if (!definition->places[d].at) {
      statement_fill(r, &definition->places[d], drawn->axes[d], definition->node->span);
      arrput(ranges, &definition->places[d]);
    }
  if (r->failed)
    return;
  (void)statement_loops(r, ranges, arrlen(ranges));
  definition->region = (Region){r->here.scope, statement_indices(definition)};
  definition->statement->scope = r->here.scope;
  definition->statement->value = expr_ref(drawn, definition->region.at);
}

/* A `require` or a `factor` holds for each element of an array. */
static void read_term(Reader *r, Definition *definition)
{
  const Value value = expression_value(r, definition->node->parts[0]);
  each (axis, value.axes)
    if (axis->lo->varies || axis->hi->varies)
      reader_fail(r, definition->node->span, "the size of this array depends on an unknown");
  definition->statement->value = value_at(value, reader_loops(r, value.axes));
  definition->statement->scope = r->here.scope;
}

static void read_right_side(Reader *r, Definition *definition)
{
  switch (definition->statement->kind) {
  case STATEMENT_SAMPLE: sample_read(r, definition); break;
  case STATEMENT_DEFINE: (definition->copied ? read_copy : read_define)(r, definition); break;
  default: read_term(r, definition);
  }
}

void statement_read(Reader *r, Definition *definition)
{
  resume(r, definition);
  Statement *statement = definition->statement;
  r->saw_long_table = false;
  if (definition->symbol)
    r->failed |= definition->symbol->failed && definition->symbol->readable;
  if (!r->failed)
    read_right_side(r, definition);
  if (statement->value)
    arrput(definition->inputs, statement->value);
  definition->long_table = r->saw_long_table;
  definition->done = true;
  suspend(r, definition);
}
