/* Walks an expression once for a strip of draws. What is the same in every draw is left to the
 * direct evaluator, and so is a whole expression with matrices or loops that differ by draw. */
#include "runs/strips.h"

#include <math.h>
#include <string.h>

#include "algebra/substitute.h"
#include "model/density.h"
#include "runs/tables.h"

enum { LONGEST_STRIP = 8192, BLOCK_VALUES = 1 << 22, BATCH = 32 };

typedef struct Node {
  Expr *e;
  struct Node **args;
  bool differs;    /* from draw to draw */
  bool one_by_one; /* it, or a part of it, has no form for strips */
  Table *table;
  double *room;
  /* The value holds during one epoch, while the free indices stay at these places. */
  Strip value;
  int64_t epoch;
  double *places;
} Node;

struct Strips {
  Opened *run;
  const StripMath *math;
  int64_t count;
  int64_t first, length; /* the current strip */
  int64_t epoch;
  double *values;
  double *block; /* for expressions that are evaluated one draw at a time */
  struct {
    Expr *key;
    Node *value;
  } * nodes, *roots;
  struct {
    const Variable *key;
    Table *value;
  } * tables;
};

Strips *strips_new(Opened *run, int64_t count)
{
  return NEW(Strips, run, strip_math(), count, .values = table_room(run, strip_padded(count)));
}

/* ---- Places ---- */

typedef struct {
  Places places;
  double *values;
} Listing;

static void list_place(Environment *environment, void *context)
{
  Listing *listing = context;
  each (index, listing->places.indices)
    arrput(listing->values, environment_index(environment, *index));
  listing->places.count++;
}

Places places_of(Opened *run, Scope scope)
{
  Listing listing = {.places = {.indices = scope_indices(scope)}};
  evaluate_scope(run->environment, scope, NULL, list_place, &listing);
  listing.places.values = listing.values;
  return listing.places;
}

void places_visit(Opened *run, Places places, int64_t place)
{
  const ptrdiff_t count = arrlen(places.indices);
  /* An outer index that stays as it is leaves what depends on it alone up to date. */
  for (ptrdiff_t k = 0; k < count; k++)
    environment_move_index(run->environment, places.indices[k], places.values[place * count + k]);
}

/* ---- One strip ---- */

static Strip strip_of(Strips *strips, Node *node);

static Strip all(double value)
{
  return (Strip){NULL, value};
}

static Strip apply(const Strips *strips, int operation, Node *node, Strip a, Strip b, Strip c)
{
  if (!strips->math->apply(operation, strips->length, (Strip[]){a, b, c}, node->room))
    for (int64_t k = 0; k < strips->length; k++) {
      const double x[] = {strip_at(a, k), strip_at(b, k), strip_at(c, k)};
      node->room[k] = operation == STRIP_POWER ? pow(x[0], x[1]) : function_apply(operation, x);
    }
  return (Strip){node->room, 0};
}

static Strip argument(Strips *strips, const Node *node, int k)
{
  return k < arrlen(node->args) ? strip_of(strips, node->args[k]) : all(0);
}

static Strip apply_to_arguments(Strips *strips, int operation, Node *node)
{
  const Strip a = argument(strips, node, 0);
  if (operation == FN_TIMES && !a.values && a.same == 0)
    return a;
  const Strip b = argument(strips, node, 1);
  return apply(strips, operation, node, a, b, argument(strips, node, 2));
}

/* Where an element is in its array, or -1. */
static int64_t offset_at(const Array *array, const Strip *indices, int64_t draw)
{
  int64_t offset = 0;
  for (ptrdiff_t k = 0; k < arrlen(array->lo); k++) {
    const double at = strip_at(indices[k], draw);
    if (!(at >= (double)array->lo[k] && at <= (double)array->hi[k] && at == (double)(int64_t)at))
      return -1;
    offset = offset * (array->hi[k] - array->lo[k] + 1) + ((int64_t)at - array->lo[k]);
  }
  return offset;
}

static Strip element_at(const Strips *strips, const Node *node, const Array *array, int64_t offset)
{
  if (offset < 0)
    return all(NAN);
  const double *row = node->table ? table_row(node->table, offset) : NULL;
  return row ? (Strip){row + strips->first, 0} : all(array->values[offset]);
}

static Strip read_element(Strips *strips, Node *node)
{
  const Array *array = environment_array(strips->run->environment, node->e->variable);
  if (!array)
    return all(NAN);
  Strip indices[BSM_MAX_RANK + 1] = {0};
  bool scattered = false;
  for (int k = 0; k < arrlen(node->args); k++) {
    indices[k] = argument(strips, node, k);
    scattered |= indices[k].values != NULL;
  }
  if (!scattered)
    return element_at(strips, node, array, offset_at(array, indices, 0));
  for (int64_t k = 0; k < strips->length; k++)
    node->room[k] = strip_at(element_at(strips, node, array, offset_at(array, indices, k)), k);
  return (Strip){node->room, 0};
}

static Strip fold(Strips *strips, int operation, Node *node)
{
  Strip result = argument(strips, node, 0);
  for (int k = 1; k < arrlen(node->args); k++) {
    const Strip next = argument(strips, node, k);
    if (result.values || next.values)
      result = apply(strips, operation, node, result, next, all(0));
    else
      result.same = operation == STRIP_ADD ? result.same + next.same : result.same * next.same;
  }
  return result;
}

/* A branch that no draw takes is not evaluated if the data alone rule it out. */
static Strip choose(Strips *strips, Node *node)
{
  const Strip condition = argument(strips, node, 0);
  if (condition.values)
    return apply_to_arguments(strips, STRIP_SELECT, node);
  const Strip taken = argument(strips, node, condition.same != 0 ? 1 : 2);
  return taken.values ? apply(strips, STRIP_COPY, node, taken, all(0), all(0)) : taken;
}

/* The terms of a dot product of data and unknowns, waiting to be added together. */
typedef struct {
  double weights[BATCH];
  const double *rows[BATCH];
  int count;
} Batch;

static void flush(const Strips *strips, Batch *batch, double *sum)
{
  strips->math->add_rows(strips->length, batch->count, batch->weights, batch->rows, sum);
  batch->count = 0;
}

/* Only a row of a table stays as it is while the loop goes on. */
static bool join_batch(Strips *strips, const Node *term, Batch *batch)
{
  if (term->e->op != OP_MUL || arrlen(term->args) != 2)
    return false;
  Node *weight = term->args[term->args[0]->differs], *unknown = term->args[!term->args[0]->differs];
  if (weight->differs || !unknown->table)
    return false;
  const double *row = strip_of(strips, unknown).values;
  if (!row || row == unknown->room)
    return false;
  batch->weights[batch->count] = strip_of(strips, weight).same;
  batch->rows[batch->count++] = row;
  return true;
}

static Strip reduce(Strips *strips, int operation, double start, Node *node)
{
  Environment *environment = strips->run->environment;
  const Index *index = node->e->index;
  const double lo = ceil(evaluate(environment, index->lo));
  const double count = floor(evaluate(environment, index->hi)) - lo + 1;
  if (!(count < INT32_MAX))
    return all(NAN);
  const Strip result = apply(strips, STRIP_COPY, node, all(start), all(0), all(0));
  Batch batch = {.count = 0};
  for (int k = 0; k < count; k++) {
    environment_set_index(environment, index, lo + k);
    if (operation == STRIP_ADD && join_batch(strips, node->args[0], &batch)) {
      if (batch.count == BATCH)
        flush(strips, &batch, node->room);
      continue;
    }
    const Strip term = argument(strips, node, 0);
    if (!term.values && term.same == start)
      continue;
    apply(strips, k == 0 ? STRIP_COPY : operation, node, term, result, all(0));
    /* The least and the greatest pass over a NaN in their first argument. */
    for (int64_t d = 0; (operation == FN_MIN || operation == FN_MAX) && d < strips->length; d++)
      node->room[d] = isnan(strip_at(term, d)) ? NAN : node->room[d];
  }
  flush(strips, &batch, node->room);
  return result;
}

static Strip compute(Strips *strips, Node *node)
{
  switch (node->e->op) {
  case OP_REF: return read_element(strips, node);
  case OP_ADD: return fold(strips, STRIP_ADD, node);
  case OP_MUL: return fold(strips, STRIP_MULTIPLY, node);
  case OP_DIV: return apply_to_arguments(strips, STRIP_DIVIDE, node);
  case OP_POW: return apply_to_arguments(strips, STRIP_POWER, node);
  case OP_LESS: return apply_to_arguments(strips, STRIP_LESS, node);
  case OP_LESS_EQUAL: return apply_to_arguments(strips, STRIP_LESS_EQUAL, node);
  case OP_NOT: /* its missing second argument is 0 */
  case OP_EQUAL: return apply_to_arguments(strips, STRIP_EQUAL, node);
  case OP_AND:
  case OP_OR:
  case OP_SELECT: return choose(strips, node);
  case OP_CALL: return apply_to_arguments(strips, (int)node->e->function, node);
  case OP_SUM: return reduce(strips, STRIP_ADD, 0, node);
  case OP_PRODUCT: return reduce(strips, STRIP_MULTIPLY, 1, node);
  case OP_MINIMUM: return reduce(strips, FN_MIN, INFINITY, node);
  case OP_MAXIMUM: return reduce(strips, FN_MAX, -INFINITY, node);
  case OP_LOG_SUM_EXP: return reduce(strips, FN_LOG_ADD, -INFINITY, node);
  default: return apply_to_arguments(strips, STRIP_COPY, node);
  }
}

static Strip strip_of(Strips *strips, Node *node)
{
  Environment *environment = strips->run->environment;
  Expr *e = node->e;
  if (e->op == OP_INDEX)
    return all(environment_index(environment, e->index));
  if (!node->differs)
    return all(evaluate(environment, e));
  bool current = node->epoch == strips->epoch;
  for (ptrdiff_t k = 0; k < arrlen(e->free); k++) {
    const double place = environment_index(environment, e->free[k]);
    current &= node->places[k] == place;
    node->places[k] = place;
  }
  if (!current)
    node->value = compute(strips, node);
  node->epoch = strips->epoch;
  return node->value;
}

/* Every draw, at the current indices. */
static void evaluate_into(Strips *strips, Node *node, double *out)
{
  const int64_t total = strip_padded(strips->count);
  for (strips->first = 0; strips->first < total; strips->first += LONGEST_STRIP) {
    strips->length = total - strips->first < LONGEST_STRIP ? total - strips->first : LONGEST_STRIP;
    strips->epoch += total > LONGEST_STRIP;
    const Strip arguments[3] = {strip_of(strips, node)};
    strips->math->apply(STRIP_COPY, strips->length, arguments, out + strips->first);
  }
}

/* ---- Making nodes ---- */

static Table *table_of(Strips *strips, const Variable *variable);

static Expr **operands_of(Expr *e)
{
  if (e->op != OP_AND && e->op != OP_OR)
    return e->op == OP_RECORDED ? NULL : e->args;
  Expr *second = expr_is_condition(e->args[1]) ? e->args[1] : expr_not(expr_not(e->args[1]));
  return e->op == OP_AND ? EXPRS(e->args[0], second, expr_number(0))
                         : EXPRS(e->args[0], expr_number(1), second);
}

static Node *node_of(Strips *strips, Expr *e)
{
  Node *node = hmget(strips->nodes, e);
  if (node)
    return node;
  node = NEW(Node, e, .table = e->op == OP_REF ? table_of(strips, e->variable) : NULL);
  node->differs = node->table != NULL;
  Expr **operands = operands_of(e);
  each (operand, operands) {
    Node *part = node_of(strips, *operand);
    arrput(node->args, part);
    node->differs |= part->differs;
    node->one_by_one |= part->one_by_one;
  }
  if (expr_is_binder(e) &&
      (node_of(strips, e->index->lo)->differs || node_of(strips, e->index->hi)->differs))
    node->differs = node->one_by_one = true;
  node->one_by_one |=
      e->random || (node->differs && e->op >= OP_PICK && e->op != OP_HELD && e->op != OP_GIVEN);
  if (node->differs && !node->one_by_one) {
    const int64_t length = strips->count < LONGEST_STRIP ? strips->count : LONGEST_STRIP;
    node->room = bsm_allocate(strips->run->context, (double)strip_padded(length));
    node->places = session_alloc(arrlenu(e->free) * sizeof(double));
  }
  hmput(strips->nodes, e, node);
  return node;
}

/* With an index of its own, a loop cannot overwrite a strip that is in use outside it. */
static Expr *with_own_index(Expr *e, void *context)
{
  (void)context;
  if (e->op < OP_SUM || e->op > OP_LOG_SUM_EXP)
    return e;
  Index *own = index_unique(e->index);
  return expr_reduce(e->op, own, expr_substitute(e->args[0], e->index, expr_index(own)));
}

static Node *root_of(Strips *strips, Expr *e)
{
  Node *root = hmget(strips->roots, e);
  if (!root) {
    root = node_of(strips, expr_transform(e, with_own_index, NULL));
    hmput(strips->roots, e, root);
  }
  return root;
}

/* ---- Tables that are computed ---- */

typedef struct {
  Strips *strips;
  Expr *target, *value;
} Definition;

static void store_element(Environment *environment, void *context)
{
  const Definition *definition = context;
  Strips *strips = definition->strips;
  Table *table = hmget(strips->tables, definition->target->variable);
  const double *element = evaluate_address(environment, definition->target);
  if (element)
    evaluate_into(strips, root_of(strips, definition->value),
                  table_row(table, element - table->array->values));
}

static void store_statement(Environment *environment, const Statement *statement, void *strips)
{
  store_element(environment, &(Definition){strips, statement->target, statement->value});
}

static void add_table(Strips *strips, const Variable *variable)
{
  Table *table = table_new(strips->run, variable, strips->count);
  hmput(strips->tables, variable, table);
}

static void set_draw(Strips *strips, int64_t k)
{
  opened_set_draw(strips->run, opened_spread(strips->run, k < strips->count ? k : strips->count - 1,
                                             strips->count));
}

static void copy_draw_by_draw(Strips *strips, Table *table)
{
  for (int64_t k = 0; k < strip_padded(strips->count); k++) {
    set_draw(strips, k);
    for (int64_t element = 0; element < table->array->count; element++)
      table_row(table, element)[k] = table->array->values[element];
  }
}

static bool is_computed(const Opened *run, const Variable *variable)
{
  return variable->role == ROLE_NAMED && variable->storage == STORE_STATE &&
         variable->declaration->stored && !opened_draws(run, variable);
}

/* All the model's recurrences are computed together, since they may read one another. */
static void compute_stored(Strips *strips)
{
  Opened *run = strips->run;
  each (variable, run->model->variables)
    if (is_computed(run, *variable))
      add_table(strips, *variable);
  each (group, run->model->schedule) {
    const Statement **chosen = NULL;
    bool one_by_one = false;
    each (statement, group->statements)
      if ((*statement)->kind == STATEMENT_DEFINE &&
          is_computed(run, (*statement)->target->variable)) {
        arrput(chosen, *statement);
        one_by_one |= root_of(strips, (*statement)->value)->one_by_one;
      }
    strips->epoch++;
    if (!one_by_one)
      density_run_group(run->environment, group, chosen, store_statement, strips);
    each (statement, one_by_one ? chosen : NULL)
      copy_draw_by_draw(strips, table_of(strips, (*statement)->target->variable));
  }
}

/* NULL if the variable is the same in every draw. */
static Table *table_of(Strips *strips, const Variable *variable)
{
  if (!hmget(strips->tables, variable)) {
    if (opened_draws(strips->run, variable))
      add_table(strips, variable);
    else if (is_computed(strips->run, variable))
      compute_stored(strips);
  }
  return hmget(strips->tables, variable);
}

bool strips_define(Strips *strips, Expr *target, Expr *value, Scope scope, Index **descending)
{
  environment_bind(strips->run->environment, target->variable, NULL);
  add_table(strips, target->variable);
  if (root_of(strips, value)->one_by_one)
    return false;
  strips->epoch++;
  evaluate_scope(strips->run->environment, scope, descending, store_element,
                 &(Definition){strips, target, value});
  return true;
}

/* ---- Whole expressions ---- */

/* Many places share each setting of a draw, and so its Cholesky factors. */
static void each_by_draw(Strips *strips, Expr *e, Places places, StripVisitor *visit, void *context)
{
  const int64_t length = strip_padded(strips->count), most = BLOCK_VALUES / length + 1;
  if (!strips->block)
    strips->block = table_room(strips->run, most * length);
  for (int64_t first = 0; first < places.count; first += most) {
    const int64_t count = places.count - first < most ? places.count - first : most;
    for (int64_t k = 0; k < length; k++) {
      set_draw(strips, k);
      for (int64_t place = 0; place < count; place++) {
        places_visit(strips->run, places, first + place);
        strips->block[place * length + k] = evaluate(strips->run->environment, e);
      }
    }
    for (int64_t place = 0; place < count; place++)
      visit(first + place, strips->block + place * length, context);
  }
}

void strips_each(Strips *strips, Expr *e, Places places, StripVisitor *visit, void *context)
{
  Node *root = root_of(strips, e);
  if (root->one_by_one) {
    each_by_draw(strips, e, places, visit, context);
    return;
  }
  strips->epoch++;
  for (int64_t place = 0; place < places.count; place++) {
    places_visit(strips->run, places, place);
    evaluate_into(strips, root, strips->values);
    visit(place, strips->values, context);
  }
}

static void note_values(int64_t place, const double *values, void *context)
{
  (void)place;
  *(const double **)context = values;
}

const double *strips_values(Strips *strips, Expr *e)
{
  const double *values = NULL;
  strips_each(strips, e, (Places){.count = 1}, note_values, (void *)&values);
  return values;
}
