/* Evaluates expressions directly, remembering each node's value until one of its indices moves. */
#include "algebra/evaluate.h"

#include <math.h>
#include <string.h>

#include "algebra/draws.h"
#include "algebra/evaluator.h"
#include "algebra/print.h"
#include "bsm_math.h"

typedef struct {
  double value;
  int64_t time;
  bool bound;
} Place;

struct Environment {
  Array **arrays; /* by the ids of variables, indices and nodes */
  Place *places;
  Memo **memos;
  int64_t clock, call_time;
  int64_t work;
  int64_t data_time, state_time; /* when they were frozen, or 0 */
  bool recorded;                 /* under an OP_RECORDED */
  bsm_rng *rng;
  const char *fault;
};

/* The longest loop, and the largest array, that is not taken for a mistake. */
static const double LARGEST_COUNT = 4e9;

#define reach(array, id)                                                                           \
  while (arrlen(array) <= (id))                                                                    \
  memset(arraddnptr(array, 1), 0, sizeof *(array))

static double value_of(Environment *environment, Expr *e);

double environment_fail(Environment *environment, const char *fault)
{
  if (!environment->fault)
    environment->fault = fault;
  return NAN;
}

Environment *environment_new(bsm_rng *rng)
{
  return NEW(Environment, .rng = rng);
}

const char *environment_take_fault(Environment *environment)
{
  const char *fault = environment->fault;
  environment->fault = NULL;
  return fault;
}

Array *environment_array(Environment *environment, const Variable *variable)
{
  return variable->id < arrlen(environment->arrays) ? environment->arrays[variable->id] : NULL;
}

Array *environment_bind_ranges(Environment *environment, const Variable *variable, double *values,
                               const int64_t *lo, const int64_t *hi)
{
  Array *array = NEW(Array, .count = 1);
  for (int k = 0; k < variable_rank(variable); k++) {
    arrput(array->lo, lo[k]);
    arrput(array->hi, hi[k]);
    array->count *= hi[k] < lo[k] ? 0 : hi[k] - lo[k] + 1;
  }
  array->values = values ? values : session_alloc((size_t)array->count * sizeof(double));
  reach(environment->arrays, variable->id);
  environment->arrays[variable->id] = array;
  return array;
}

/* Gives an empty range where the ends are not numbers, or are too far apart. */
static void range_between(Environment *environment, Expr *lo, Expr *hi, int64_t *first,
                          int64_t *last)
{
  const double from = ceil(value_of(environment, lo)), to = floor(value_of(environment, hi));
  *first = 1;
  *last = 0;
  if (fabs(from) < 0x1p53 && fabs(to) < 0x1p53 && to - from < LARGEST_COUNT) {
    *first = (int64_t)from;
    *last = (int64_t)to;
  } else if (!(to < from) && !environment->fault) {
    environment_fail(environment,
                     format("cannot count from %s to %s", print_number(from), print_number(to)));
  }
}

static void begin_call(Environment *environment)
{
  environment->call_time = ++environment->clock;
}

int64_t environment_work(const Environment *environment)
{
  return environment->work;
}

void environment_freeze(Environment *environment)
{
  environment->data_time = environment->state_time = ++environment->clock;
}

void environment_freeze_state(Environment *environment)
{
  environment->state_time = ++environment->clock;
}

Array *environment_bind(Environment *environment, const Variable *variable, double *values)
{
  const size_t size = (size_t)variable_rank(variable) * sizeof(int64_t);
  int64_t *lo = session_alloc(size), *hi = session_alloc(size);
  begin_call(environment);
  for (int k = 0; k < variable_rank(variable); k++)
    range_between(environment, variable->axes[k].lo, variable->axes[k].hi, &lo[k], &hi[k]);
  return environment_bind_ranges(environment, variable, values, lo, hi);
}

static Place place_of(const Environment *environment, const Index *index)
{
  return index->id < arrlen(environment->places) ? environment->places[index->id] : (Place){0};
}

double environment_index(const Environment *environment, const Index *index)
{
  return place_of(environment, index).value;
}

static void move_index(Environment *environment, const Index *index, Place place)
{
  reach(environment->places, index->id);
  place.time = ++environment->clock;
  environment->places[index->id] = place;
}

void environment_set_index(Environment *environment, const Index *index, double value)
{
  move_index(environment, index, (Place){.value = value, .bound = true});
}

void environment_move_index(Environment *environment, const Index *index, double value)
{
  const Place place = place_of(environment, index);
  if (!place.bound || place.value != value)
    environment_set_index(environment, index, value);
}

/* Where an element is in its array, or -1. */
static int64_t offset_of(Environment *environment, const Array *array, Expr *ref)
{
  if (!array) {
    if (!environment->fault)
      environment_fail(environment, format("'%s' has no value", ref->variable->name));
    return -1;
  }
  int64_t offset = 0;
  for (int k = 0; k < expr_arity(ref); k++) {
    const double at = value_of(environment, ref->args[k]);
    if (!(at >= (double)array->lo[k] && at <= (double)array->hi[k] && at == floor(at))) {
      if (!environment->fault)
        environment_fail(environment, format("an index of '%s' is %s, outside %lld..%lld",
                                             ref->variable->name, print_number(at),
                                             (long long)array->lo[k], (long long)array->hi[k]));
      return -1;
    }
    offset = offset * (array->hi[k] - array->lo[k] + 1) + ((int64_t)at - array->lo[k]);
  }
  return offset;
}

static double read_element(Environment *environment, Expr *ref)
{
  const Array *array = environment_array(environment, ref->variable);
  const int64_t offset = offset_of(environment, array, ref);
  if (offset < 0)
    return NAN;
  return (environment->recorded && array->recorded ? array->recorded : array->values)[offset];
}

static double combine(Op op, double so_far, double next)
{
  if (isnan(so_far) || isnan(next))
    return NAN;
  switch (op) {
  case OP_SUM: return so_far + next;
  case OP_PRODUCT: return so_far * next;
  case OP_MINIMUM: return fmin(so_far, next);
  case OP_MAXIMUM: return fmax(so_far, next);
  default: return bsm_log_add(so_far, next);
  }
}

static double reduce(Environment *environment, Op op, const Expr *e)
{
  double result = op == OP_SUM ? 0 : op == OP_PRODUCT ? 1 : op == OP_MINIMUM ? INFINITY : -INFINITY;
  const Place outer = place_of(environment, e->index);
  int64_t first, last;
  range_between(environment, e->index->lo, e->index->hi, &first, &last);
  for (int64_t k = first; k <= last; k++) {
    environment_set_index(environment, e->index, (double)k);
    result = combine(op, result, value_of(environment, e->args[0]));
  }
  move_index(environment, e->index, outer);
  return result;
}

static double pick(Environment *environment, const Expr *e)
{
  const double goal = value_of(environment, e->args[1]);
  const double log_total = reduce(environment, OP_LOG_SUM_EXP, e);
  const Place outer = place_of(environment, e->index);
  int64_t first, last;
  range_between(environment, e->index->lo, e->index->hi, &first, &last);
  double picked = NAN, running = 0;
  for (int64_t k = first; k <= last && running <= goal; k++) {
    environment_set_index(environment, e->index, (double)k);
    const double weight = exp(value_of(environment, e->args[0]) - log_total);
    if (weight > 0)
      picked = (double)k;
    running += weight;
  }
  move_index(environment, e->index, outer);
  return picked;
}

static bool is_array(const Expr *e)
{
  if (e->op == OP_HELD || e->op == OP_RECORDED)
    return is_array(e->args[0]);
  return e->op >= OP_ARRAY && e->op <= OP_SOLVE_TRANSPOSED;
}

void memo_append(Memo *memo, const Memo *more)
{
  each (element, more->elements)
    arrput(memo->elements, *element);
}

static void fill_array(Environment *environment, const Expr *e, Memo *memo)
{
  const Place outer = place_of(environment, e->index);
  int64_t first, last;
  range_between(environment, e->index->lo, e->index->hi, &first, &last);
  for (int64_t k = first; k <= last; k++) {
    environment_set_index(environment, e->index, (double)k);
    const Memo *row = memo_of(environment, e->args[0]);
    if (is_array(e->args[0]))
      memo_append(memo, row);
    else
      arrput(memo->elements, row->value);
  }
  memo->rows = last < first ? 0 : last - first + 1;
  move_index(environment, e->index, outer);
}

static DrawArguments draw_arguments(Environment *environment, const Expr *e)
{
  DrawArguments arguments = {0};
  for (int k = 0; k < expr_arity(e) && k < DRAW_ARGUMENTS; k++) {
    const Memo *memo = memo_of(environment, e->args[k]);
    arguments.numbers[k] = memo->value;
    arguments.arrays[k] = memo->elements;
  }
  return arguments;
}

static double draw(Environment *environment, const Expr *e, double *out, double rows)
{
  const DrawArguments arguments = draw_arguments(environment, e);
  double value = NAN;
  if (!environment->rng ||
      !draw_by_name(e->symbol, environment->rng, &arguments, out ? out : &value, out ? rows : 1))
    return environment_fail(environment, format("%s cannot be called here", e->symbol));
  return value;
}

static double fold(Environment *environment, const Expr *e)
{
  double result = value_of(environment, e->args[0]);
  for (int k = 1; k < expr_arity(e); k++) {
    const double next = value_of(environment, e->args[k]);
    result = e->op == OP_ADD ? result + next : result * next;
  }
  return result;
}

static double call(Environment *environment, const Expr *e)
{
  double arguments[3] = {0};
  for (int k = 0; k < expr_arity(e); k++)
    arguments[k] = value_of(environment, e->args[k]);
  return function_apply(e->function, arguments);
}

static double index_value(Environment *environment, const Index *index)
{
  const Place place = place_of(environment, index);
  if (place.bound)
    return place.value;
  return environment->fault
             ? NAN
             : environment_fail(environment, format("the index '%s' has no value", index->name));
}

static double scalar(Environment *environment, Expr *e)
{
#define ARG(k) value_of(environment, e->args[k])
  switch (e->op) {
  case OP_NUMBER: return e->number;
  case OP_INDEX: return index_value(environment, e->index);
  case OP_REF: return read_element(environment, e);
  case OP_ADD:
  case OP_MUL: return fold(environment, e);
  case OP_DIV: return ARG(0) / ARG(1);
  case OP_POW: return expr_is(e->args[1], 0.5) ? sqrt(ARG(0)) : pow(ARG(0), ARG(1));
  case OP_LESS: return ARG(0) < ARG(1);
  case OP_LESS_EQUAL: return ARG(0) <= ARG(1);
  case OP_EQUAL: return ARG(0) == ARG(1);
  case OP_NOT: return ARG(0) == 0;
  case OP_AND: return ARG(0) != 0 && ARG(1) != 0;
  case OP_OR: return ARG(0) != 0 || ARG(1) != 0;
  case OP_SELECT: return ARG(0) != 0 ? ARG(1) : ARG(2);
  case OP_CALL: return call(environment, e);
  case OP_DRAW: return draw(environment, e, NULL, 0);
  case OP_SUM:
  case OP_PRODUCT:
  case OP_MINIMUM:
  case OP_MAXIMUM:
  case OP_LOG_SUM_EXP: return reduce(environment, e->op, e);
  case OP_PICK: return pick(environment, e);
  case OP_ELEMENT: return matrix_read(environment, e);
  case OP_LOG_DET: return matrix_log_det(environment, e);
  case OP_MAHALANOBIS: return matrix_mahalanobis(environment, e);
  default: return environment_fail(environment, "an address or a text is not a number");
  }
#undef ARG
}

static void fill_marked(Environment *environment, const Expr *e, Memo *memo)
{
  const bool outer = environment->recorded;
  environment->recorded |= e->op == OP_RECORDED;
  const Memo *inner = memo_of(environment, e->args[0]);
  environment->recorded = outer;
  memo->value = inner->value;
  memo->rows = inner->rows;
  memo_append(memo, inner);
}

static bool is_current(const Environment *environment, const Expr *e, const Memo *memo)
{
  const int64_t frozen = e->random   ? 0
                         : e->varies ? environment->state_time
                                     : environment->data_time;
  if (memo->time < (frozen ? frozen : environment->call_time) ||
      memo->recorded != environment->recorded)
    return false;
  each (index, e->free)
    if (memo->time < place_of(environment, *index).time)
      return false;
  return true;
}

/* The mean of a column of X is asked for again in every row, after those of the other columns. */
static double scalar_or_total(Environment *environment, Expr *e, Memo *memo)
{
  if (!environment->data_time || e->varies || e->random || environment->recorded ||
      !expr_is_binder(e) || arrlen(e->free) != 1)
    return scalar(environment, e);
  const double key = index_value(environment, e->free[0]);
  const Total *known = hmgetp_null(memo->totals, key);
  if (known && known->time == environment->data_time)
    return known->value;
  Total total = {key, scalar(environment, e), environment->data_time};
  hmputs(memo->totals, total);
  return total.value;
}

Memo *memo_of(Environment *environment, Expr *e)
{
  reach(environment->memos, e->id);
  if (!environment->memos[e->id])
    environment->memos[e->id] = session_alloc(sizeof(Memo));
  Memo *memo = environment->memos[e->id];
  if (is_current(environment, e, memo))
    return memo;
  if (memo->elements)
    stbds_header(memo->elements)->length = 0;
  switch (e->op) {
  case OP_ARRAY: fill_array(environment, e, memo); break;
  case OP_CHOLESKY:
  case OP_INVERSE: matrix_fill(environment, e, memo); break;
  case OP_SOLVE:
  case OP_SOLVE_TRANSPOSED: matrix_fill_solution(environment, e, memo); break;
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: fill_marked(environment, e, memo); break;
  default: memo->value = scalar_or_total(environment, e, memo);
  }
  environment->work++;
  memo->time = environment->clock;
  memo->recorded = environment->recorded;
  return memo;
}

static double value_of(Environment *environment, Expr *e)
{
  return e->op == OP_NUMBER ? e->number : memo_of(environment, e)->value;
}

double evaluate(Environment *environment, Expr *e)
{
  begin_call(environment);
  return value_of(environment, e);
}

const double *evaluate_array(Environment *environment, Expr *e, int64_t *count)
{
  begin_call(environment);
  const Memo *memo = memo_of(environment, e);
  if (count)
    *count = arrlen(memo->elements);
  return memo->elements;
}

double *evaluate_address(Environment *environment, Expr *ref)
{
  begin_call(environment);
  const Array *array = environment_array(environment, ref->variable);
  const int64_t offset = offset_of(environment, array, ref);
  return offset < 0 ? NULL : array->values + offset;
}

void evaluate_array_draw(Environment *environment, Expr *e, double *out, double rows)
{
  begin_call(environment);
  (void)draw(environment, e, out, rows);
}

typedef struct {
  Scope scope;
  Index **descending;
  void (*visit)(Environment *environment, void *context);
  void *context;
} Tour;

static void tour_from(Environment *environment, const Tour *tour, int depth)
{
  if (depth == arrlen(tour->scope)) {
    tour->visit(environment, tour->context);
    return;
  }
  const Level *level = &tour->scope[depth];
  begin_call(environment);
  if (!level->index) {
    if (value_of(environment, level->condition) != 0)
      tour_from(environment, tour, depth + 1);
    return;
  }
  bool backwards = false;
  each (index, tour->descending)
    backwards |= *index == level->index;
  const Place outer = place_of(environment, level->index);
  int64_t first, last;
  range_between(environment, level->index->lo, level->index->hi, &first, &last);
  for (int64_t k = first; k <= last; k++) {
    environment_set_index(environment, level->index, (double)(backwards ? first + last - k : k));
    tour_from(environment, tour, depth + 1);
  }
  move_index(environment, level->index, outer);
}

void evaluate_scope(Environment *environment, Scope scope, Index **descending,
                    void (*visit)(Environment *environment, void *context), void *context)
{
  tour_from(environment, &(Tour){scope, descending, visit, context}, 0);
}
