/* Constructors of expressions, and simple questions about them. */
#include "algebra/graph.h"

#include <assert.h>
#include <math.h>

Expr **expr_list(Expr *const *items, size_t count)
{
  Expr **list = NULL;
  for (size_t k = 0; k < count; k++)
    arrput(list, items[k]);
  return list;
}

static bool is_number(const Expr *e)
{
  return e->op == OP_NUMBER;
}

static Expr *node(Op op, Expr **args)
{
  return graph_intern((Expr){.op = op, .args = args});
}

/* The graph keeps a copy of the arguments, so a list that was made only for it can go. */
static Expr *node_spending(Op op, Expr **args)
{
  Expr *e = node(op, args);
  arrfree(args);
  return e;
}

static Expr *binary(Op op, Expr *a, Expr *b)
{
  return node_spending(op, EXPRS(a, b));
}

Expr *expr_number(double value)
{
  /* There is one zero and one NaN. */
  return graph_intern((Expr){.op = OP_NUMBER, .number = isnan(value) ? NAN : value + 0.0});
}

Expr *expr_index(Index *index)
{
  return graph_intern((Expr){.op = OP_INDEX, .index = index});
}

Expr *expr_ref(Variable *variable, Expr **indices)
{
  assert(arrlen(indices) == variable_rank(variable));
  return graph_intern((Expr){.op = OP_REF, .variable = variable, .args = indices});
}

Expr *expr_add(Expr *a, Expr *b)
{
  if (is_number(a) && is_number(b))
    return expr_number(a->number + b->number);
  if (expr_is(a, 0) || expr_is(b, 0))
    return expr_is(a, 0) ? b : a;
  /* Whole numbers add exactly, so (i + 1) - 1 is i. */
  if (is_number(b) && b->whole && a->op == OP_ADD && a->whole && expr_arity(a) == 2 &&
      is_number(a->args[1]))
    return expr_plus(a->args[0], a->args[1]->number + b->number);
  if (is_number(a) && a->whole && b->whole)
    return expr_add(b, a);
  return binary(OP_ADD, a, b);
}

Expr *expr_sub(Expr *a, Expr *b)
{
  return a == b && a->whole ? expr_number(0) : expr_add(a, expr_neg(b));
}

Expr *expr_neg(Expr *a)
{
  if (a->op == OP_MUL && expr_arity(a) == 2 && is_number(a->args[0]))
    return expr_scaled(-a->args[0]->number, a->args[1]);
  return expr_scaled(-1, a);
}

Expr *expr_mul(Expr *a, Expr *b)
{
  if (is_number(a) && is_number(b))
    return expr_number(a->number * b->number);
  if (is_number(b))
    return expr_mul(b, a);
  if (expr_is(a, 1))
    return b;
  return expr_is(a, 0) && b->whole ? a : binary(OP_MUL, a, b);
}

Expr *expr_div(Expr *a, Expr *b)
{
  if (is_number(a) && is_number(b))
    return expr_number(a->number / b->number);
  return expr_is(b, 1) ? a : binary(OP_DIV, a, b);
}

Expr *expr_pow(Expr *base, Expr *exponent)
{
  if (is_number(base) && is_number(exponent))
    return expr_number(pow(base->number, exponent->number));
  if (expr_is(exponent, 0))
    return expr_number(1);
  return expr_is(exponent, 1) ? base : binary(OP_POW, base, exponent);
}

Expr *expr_plus(Expr *a, double constant)
{
  return expr_add(a, expr_number(constant));
}

Expr *expr_scaled(double constant, Expr *a)
{
  return expr_mul(expr_number(constant), a);
}

Expr *expr_power(Expr *base, double exponent)
{
  return expr_pow(base, expr_number(exponent));
}

static Expr *compare(Op op, Expr *a, Expr *b)
{
  if (!is_number(a) || !is_number(b))
    return binary(op, a, b);
  const bool less = a->number < b->number, equal = a->number == b->number;
  return expr_number(op == OP_LESS ? less : op == OP_EQUAL ? equal : less || equal);
}

Expr *expr_less(Expr *a, Expr *b)
{
  return compare(OP_LESS, a, b);
}

Expr *expr_less_equal(Expr *a, Expr *b)
{
  return compare(OP_LESS_EQUAL, a, b);
}

Expr *expr_equal(Expr *a, Expr *b)
{
  return compare(OP_EQUAL, a, b);
}

Expr *expr_not(Expr *a)
{
  if (is_number(a))
    return expr_number(a->number == 0);
  return a->op == OP_NOT && expr_is_condition(a->args[0]) ? a->args[0] : node(OP_NOT, EXPRS(a));
}

static Expr *truth(Expr *a)
{
  return expr_is_condition(a) ? a : expr_not(expr_not(a));
}

Expr *expr_and(Expr *a, Expr *b)
{
  if (expr_is(a, 0) || expr_is(b, 0))
    return expr_number(0);
  if (is_number(a) || is_number(b) || a == b)
    return truth(is_number(a) ? b : a);
  return binary(OP_AND, a, b);
}

Expr *expr_or(Expr *a, Expr *b)
{
  if (expr_is(a, 0) || expr_is(b, 0) || a == b)
    return truth(expr_is(a, 0) ? b : a);
  return is_number(a) || is_number(b) ? expr_number(1) : binary(OP_OR, a, b);
}

Expr *expr_select(Expr *condition, Expr *then, Expr *otherwise)
{
  if (is_number(condition))
    return condition->number != 0 ? then : otherwise;
  return then == otherwise ? then : node(OP_SELECT, EXPRS(condition, then, otherwise));
}

Expr *expr_call(Function function, Expr **args)
{
  assert(arrlen(args) == function_arity(function));
  double values[3] = {0};
  int known = 0;
  for (; known < arrlen(args) && is_number(args[known]); known++)
    values[known] = args[known]->number;
  if (known == arrlen(args))
    return expr_number(function_apply(function, values));
  if (function == FN_TIMES && known == 1)
    return values[0] == 0 ? args[0] : expr_mul(args[0], args[1]);
  if ((function == FN_MIN || function == FN_MAX) && args[0] == args[1])
    return args[0];
  return graph_intern((Expr){.op = OP_CALL, .function = function, .args = args});
}

Expr *expr_call1(Function function, Expr *a)
{
  return expr_call(function, EXPRS(a));
}

Expr *expr_call2(Function function, Expr *a, Expr *b)
{
  return expr_call(function, EXPRS(a, b));
}

Expr *expr_draw(const char *symbol, Expr **args)
{
  const double serial = ++graph_current()->draw_count;
  return graph_intern((Expr){.op = OP_DRAW, .number = serial, .symbol = symbol, .args = args});
}

Expr *expr_text(const char *text)
{
  return graph_intern((Expr){.op = OP_TEXT, .symbol = text});
}

Expr *expr_reduce(Op op, Index *index, Expr *body)
{
  if (op == OP_SUM && expr_is(body, 0))
    return body;
  return graph_intern((Expr){.op = op, .index = index, .args = EXPRS(body)});
}

Expr *expr_sum(Index *index, Expr *body)
{
  return expr_reduce(OP_SUM, index, body);
}

Expr *expr_pick(Index *index, Expr *log_weight, Expr *uniform)
{
  return graph_intern((Expr){.op = OP_PICK, .index = index, .args = EXPRS(log_weight, uniform)});
}

static Expr *element(Expr **args)
{
  Expr *array = args[0];
  for (int k = 1; k < arrlen(args); k++) {
    if (array->op != OP_ARRAY) {
      Expr **rest = EXPRS(array);
      for (; k < arrlen(args); k++)
        arrput(rest, args[k]);
      return node(OP_ELEMENT, rest);
    }
    array = expr_substitute(array->args[0], array->index, args[k]);
  }
  return array;
}

/* A sum or product of three or more, without its identities. */
static Expr *variadic(Op op, Expr **args)
{
  const double identity = op == OP_MUL;
  Expr **kept = NULL;
  each (arg, args)
    if (!expr_is(*arg, identity))
      arrput(kept, *arg);
  if (arrlen(kept) > 2)
    return node_spending(op, kept);
  Expr *first = kept ? kept[0] : expr_number(identity), *second = arrlen(kept) > 1 ? kept[1] : NULL;
  arrfree(kept);
  return !second ? first : op == OP_ADD ? expr_add(first, second) : expr_mul(first, second);
}

Expr *expr_make(Op op, Expr **args)
{
  switch (op) {
  case OP_ADD:
  case OP_MUL: return variadic(op, args);
  case OP_DIV: return expr_div(args[0], args[1]);
  case OP_POW: return expr_pow(args[0], args[1]);
  case OP_LESS:
  case OP_LESS_EQUAL:
  case OP_EQUAL: return compare(op, args[0], args[1]);
  case OP_NOT: return expr_not(args[0]);
  case OP_AND: return expr_and(args[0], args[1]);
  case OP_OR: return expr_or(args[0], args[1]);
  case OP_SELECT: return expr_select(args[0], args[1], args[2]);
  case OP_ELEMENT: return element(args);
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: return is_number(args[0]) || args[0]->op == op ? args[0] : node(op, args);
  default: return node(op, args);
  }
}

static Expr *remade(const Expr *like, Expr **args)
{
  switch (like->op) {
  case OP_CALL: return expr_call(like->function, args);
  case OP_NUMBER:
  case OP_INDEX:
  case OP_REF:
  case OP_DRAW:
  case OP_PICK:
  case OP_TEXT: {
    Expr copy = *like;
    copy.args = args;
    return graph_intern(copy);
  }
  default:
    return like->index ? expr_reduce(like->op, like->index, args[0]) : expr_make(like->op, args);
  }
}

Expr *expr_remake(const Expr *like, Expr **args)
{
  Expr *e = remade(like, args);
  if (!e->label && e->op == like->op && e->op > OP_REF)
    e->label = like->label;
  return e;
}

Expr *index_count(const Index *index)
{
  Expr *count = expr_add(index->hi, expr_sub(expr_number(1), index->lo));
  const Variable *size = count->op == OP_REF ? count->variable : NULL;
  if (size && size->lower && is_number(size->lower) && size->lower->number >= 0)
    return count;
  return expr_call2(FN_MAX, expr_number(0), count);
}

int expr_arity(const Expr *e)
{
  return (int)arrlen(e->args);
}

bool expr_is(const Expr *e, double value)
{
  return is_number(e) && e->number == value;
}

bool expr_is_infinite(const Expr *e)
{
  return is_number(e) && isinf(e->number);
}

bool expr_is_binder(const Expr *e)
{
  return e->op >= OP_SUM && e->op <= OP_ARRAY;
}

bool expr_is_condition(const Expr *e)
{
  switch (e->op) {
  case OP_NUMBER: return e->number == 0 || e->number == 1;
  case OP_REF: return e->variable->type == TYPE_BOOL;
  case OP_CALL: return e->function == FN_IS_NAN;
  case OP_HELD:
  case OP_GIVEN:
  case OP_RECORDED: return expr_is_condition(e->args[0]);
  default: return e->op >= OP_LESS && e->op <= OP_OR;
  }
}

bool expr_has_index(const Expr *e, const Index *index)
{
  each (free, e->free)
    if (*free == index)
      return true;
  return false;
}

typedef struct {
  const Variable *variable;
  uint64_t bit;
  bool found;
} Search;

static bool search(Expr *e, void *context)
{
  Search *sought = context;
  sought->found |= e->variable == sought->variable;
  return !sought->found && (e->reads & sought->bit);
}

bool expr_mentions(Expr *e, const Variable *variable)
{
  Search sought = {variable, (uint64_t)1 << (variable->id % 64), false};
  if (!(e->reads & sought.bit))
    return false;
  if (graph_current()->variable_count <= 64)
    return true;
  expr_walk(e, search, &sought);
  return sought.found;
}

static bool list_variable(Expr *e, void *context)
{
  struct {
    Variable *key;
    bool value;
  } **seen = context;
  if (e->op == OP_REF)
    hmput(*seen, e->variable, true);
  return e->reads != 0;
}

Variable **expr_variables(Expr *e)
{
  struct {
    Variable *key;
    bool value;
  } *seen = NULL;
  expr_walk(e, list_variable, &seen);
  Variable **variables = NULL;
  for (int k = 0; k < hmlen(seen); k++)
    arrput(variables, seen[k].key);
  hmfree(seen);
  return variables;
}

Expr *expr_rows(const Expr *array)
{
  return array->op == OP_ARRAY ? array->index->hi : expr_rows(array->args[0]);
}

Expr *expr_tested_for_gap(const Expr *e)
{
  if (e->op != OP_CALL || e->function != FN_IS_NAN)
    return NULL;
  Expr *tested = e->args[0]->op == OP_RECORDED ? e->args[0]->args[0] : e->args[0];
  return tested->op == OP_REF ? tested : NULL;
}
