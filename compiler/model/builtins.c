/* The functions that the compiler itself provides: primitives, reductions, questions and draws. */
#include <string.h>

#include "model/law.h"

bool builtin_check_count(Reader *r, const Node *call, int least, int most)
{
  const int count = (int)arrlen(call->parts);
  if (count < least || count > most)
    reader_fail(r, call->span, "'%s' takes %s argument%s, but this gives %d", call->name,
                least == most ? format("%d", most) : format("%d or %d", least, most),
                most == 1 ? "" : "s", count);
  return !r->failed;
}

static Value primitive(Reader *r, const Node *call, Function function)
{
  const int count = function_arity(function);
  if (!builtin_check_count(r, call, count, count))
    return value_none();
  Value values[3];
  for (int k = 0; k < count; k++)
    values[k] = expression_value(r, call->parts[k]);
  Axis *axes = value_align(r, values, count, call->span);
  Expr **arguments = NULL;
  for (int k = 0; k < count; k++)
    arrput(arguments, values[k].body);
  return (Value){.axes = axes, .body = expr_call(function, arguments)};
}

/* Opens loops over the terms of a reduction, and returns one of them. */
static Expr *open_terms(Reader *r, const Node *call)
{
  if (!builtin_check_count(r, call, 1, 1))
    return expr_number(1);
  const Node *terms = call->parts[0];
  if (terms->kind == NODE_GENERATOR) {
    each (clause, terms->parts[0]->parts)
      (void)expression_clause(r, *clause, false);
    r->here.in_generator = true;
  }
  const Value value = expression_value(r, terms->kind == NODE_GENERATOR ? terms->parts[1] : terms);
  if (terms->kind != NODE_GENERATOR && !value_rank(value) &&
      reader_fail(r, terms->span, "'%s' takes an array, but this is a single number", call->name))
    diag_hint(r->diag, "write '%s(x)' for a whole array, or '%s(x[i] for i in 1..n)'", call->name,
              call->name);
  return value_at(value, reader_loops(r, value.axes));
}

static Value reduce(Reader *r, const Node *call, Op op)
{
  if (arrlen(call->parts) == 2 && (op == OP_MINIMUM || op == OP_MAXIMUM))
    return primitive(r, call, op == OP_MINIMUM ? FN_MIN : FN_MAX);
  if (arrlen(call->parts) == 2 && op == OP_LOG_SUM_EXP)
    return primitive(r, call, FN_LOG_ADD);
  const Context outer = r->here;
  Expr *term = open_terms(r, call);
  Expr *result = reader_fold(r, outer.scope, op, term);
  r->here = outer;
  return value_scalar(result);
}

static Expr *count_terms(const Reader *r, Scope outer)
{
  const Level *last = &r->here.scope[arrlen(outer)];
  if (arrlen(r->here.scope) == arrlen(outer) + 1 && last->index)
    return index_count(last->index);
  return reader_fold(r, outer, OP_SUM, expr_number(1));
}

static Value moment(Reader *r, const Node *call, bool spread)
{
  const Context outer = r->here;
  Expr *term = open_terms(r, call), *result = term;
  if (!r->failed) {
    Expr *count = count_terms(r, outer.scope);
    result = expr_div(reader_fold(r, outer.scope, OP_SUM, term), count);
    Expr *squares = reader_fold(r, outer.scope, OP_SUM, expr_power(expr_sub(term, result), 2));
    if (spread)
      result = expr_power(expr_div(squares, expr_plus(count, -1)), 0.5);
  }
  r->here = outer;
  return value_scalar(result);
}

static Value mean(Reader *r, const Node *call)
{
  return moment(r, call, false);
}

static Value sd(Reader *r, const Node *call)
{
  return moment(r, call, true);
}

/* The axis that size(x) or size(x, d) asks about. */
static Axis asked_axis(Reader *r, const Node *call)
{
  const Axis none = {expr_number(1), expr_number(1), NULL};
  if (!builtin_check_count(r, call, 1, 2))
    return none;
  const Value array = expression_view(r, call->parts[0]);
  if (array.symbol && array.symbol->kind == SYMBOL_SET)
    return (Axis){none.lo, access_read(r, array).body, NULL};
  const int rank = value_rank(array);
  const bool told = arrlen(call->parts) == 2;
  const Expr *d = told ? expression_scalar(r, call->parts[1], "an axis") : none.lo;
  if (!rank)
    reader_fail(r, call->span, "'%s' takes an array, but this is a single number", call->name);
  else if (!told && rank > 1)
    reader_fail(r, call->span,
                "this is %s, so say which axis: '%s(x, 1)' is for rows, and "
                "'%s(x, 2)' for columns",
                value_kind(rank), call->name, call->name);
  else if (d->op != OP_NUMBER || !d->whole || d->number < 1 || d->number > rank)
    reader_fail(r, call->span, "the axis must be a constant from 1 to %d", rank);
  return r->failed ? none : array.axes[(int)d->number - 1];
}

static Value size(Reader *r, const Node *call)
{
  return value_scalar(axis_length(asked_axis(r, call)));
}

static Value first_index(Reader *r, const Node *call)
{
  return value_scalar(asked_axis(r, call).lo);
}

static Value last_index(Reader *r, const Node *call)
{
  return value_scalar(asked_axis(r, call).hi);
}

static Value missing(Reader *r, const Node *call)
{
  const Value view =
      builtin_check_count(r, call, 1, 1) ? expression_view(r, call->parts[0]) : value_none();
  if (view.symbol && view.symbol->kind == SYMBOL_DATA)
    return (Value){.axes = view.axes, .body = access_missing(r, view)};
  reader_fail(r, call->span, "'missing' takes data, as in 'missing(y[i])'");
  return value_none();
}

static Value is_whole(Reader *r, const Node *call)
{
  const Value x =
      builtin_check_count(r, call, 1, 1) ? expression_value(r, call->parts[0]) : value_none();
  Expr *test = x.body->whole ? expr_number(1) : expr_equal(x.body, expr_call1(FN_FLOOR, x.body));
  return (Value){.axes = x.axes, .body = test};
}

static Value known(Reader *r, const Node *call)
{
  const Value x =
      builtin_check_count(r, call, 1, 1) ? expression_value(r, call->parts[0]) : value_none();
  return value_scalar(expr_number(!x.body->varies));
}

static bool check_draw(Reader *r, const Node *call, int count)
{
  if (!r->here.in_distribution && reader_fail(r, call->span, "only a distribution may draw"))
    diag_hint(r->diag, "write 'x ~ Normal(0, 1)' or the like, and then use 'x'");
  if (r->here.in_generator)
    reader_fail(r, call->span, "a draw cannot stand inside a generator");
  return builtin_check_count(r, call, count, count);
}

static Value index_draw(Reader *r, const Node *call)
{
  const Value weights = check_draw(r, call, 1) ? expression_value(r, call->parts[0]) : value_none();
  if (value_rank(weights) != 1) {
    reader_fail(r, call->span, "'index_draw' takes a vector of log weights");
    return value_none();
  }
  const Scope outer = r->here.scope;
  Expr **at = reader_loops(r, weights.axes);
  /* A guard may follow the loop. */
  Expr *weight =
      reader_fold(r, scope_with_index(outer, at[0]->index), OP_LOG_SUM_EXP, value_at(weights, at));
  r->here.scope = outer;
  return value_scalar(expr_pick(at[0]->index, weight, expr_draw("bsm_uniform_draw", NULL)));
}

typedef struct {
  const char *name;
  Value (*special)(Reader *r, const Node *call);
  Op op;              /* of a reduction, or an operation on matrices */
  const char *symbol; /* of a draw in the runtime, */
  const char *ranks;  /* and the rank of each of its arguments */
} Builtin;

static const Builtin builtins[] = {
    {"sum", .op = OP_SUM},
    {"prod", .op = OP_PRODUCT},
    {"min", .op = OP_MINIMUM},
    {"max", .op = OP_MAXIMUM},
    {"log_sum_exp", .op = OP_LOG_SUM_EXP},
    {"mean", .special = mean},
    {"sd", .special = sd},
    {"size", .special = size},
    {"first_index", .special = first_index},
    {"last_index", .special = last_index},
    {"missing", .special = missing},
    {"is_whole", .special = is_whole},
    {"known", .special = known},
    {"log_density", .special = law_evaluate},
    {"log_cdf", .special = law_evaluate},
    {"matmul", .special = matrix_product},
    {"transpose", .special = matrix_transpose},
    {"diag", .special = matrix_diagonal},
    {"cholesky", .op = OP_CHOLESKY},
    {"inverse", .op = OP_INVERSE},
    {"solve_lower", .op = OP_SOLVE},
    {"log_det", .op = OP_LOG_DET},
    {"mahalanobis", .op = OP_MAHALANOBIS},
    {"index_draw", .special = index_draw},
    {"uniform_draw", .symbol = "bsm_uniform_draw", .ranks = ""},
    {"normal_draw", .symbol = "bsm_standard_normal_draw", .ranks = ""},
    {"exponential_draw", .symbol = "bsm_standard_exponential_draw", .ranks = ""},
    {"gamma_draw", .symbol = "bsm_gamma_draw", .ranks = "00"},
    {"beta_draw", .symbol = "bsm_beta_draw", .ranks = "00"},
    {"poisson_draw", .symbol = "bsm_poisson_draw", .ranks = "0"},
    {"binomial_draw", .symbol = "bsm_binomial_draw", .ranks = "00"},
    {"von_mises_draw", .symbol = "bsm_von_mises_draw", .ranks = "00"},
    {"dirichlet_draw", .symbol = "bsm_dirichlet_draw", .ranks = "1", .op = OP_ARRAY},
    {"multinomial_draw", .symbol = "bsm_multinomial_draw", .ranks = "01", .op = OP_ARRAY},
    {"mv_normal_draw", .symbol = "bsm_mv_normal_draw", .ranks = "12", .op = OP_ARRAY},
    {"mv_student_t_draw", .symbol = "bsm_mv_student_t_draw", .ranks = "012", .op = OP_ARRAY},
    {"wishart_draw", .symbol = "bsm_wishart_draw", .ranks = "02", .op = OP_ARRAY},
    {"inverse_wishart_draw", .symbol = "bsm_inverse_wishart_draw", .ranks = "02", .op = OP_ARRAY},
    {"lkj_draw", .symbol = "bsm_lkj_draw", .ranks = "0", .op = OP_ARRAY},
};

enum { BUILTIN_COUNT = sizeof builtins / sizeof *builtins };

static Value draw(Reader *r, const Node *call, const Builtin *builtin)
{
  Expr **arguments = NULL;
  if (!check_draw(r, call, (int)strlen(builtin->ranks)))
    return value_none();
  if ((builtin->op == OP_ARRAY) != (r->here.drawn_array == call))
    reader_fail(r, call->span,
                "an array's draw is one call, such as 'dirichlet_draw(alpha)', and "
                "such a call serves nothing else");
  for (int k = 0; builtin->ranks[k]; k++) {
    const Value argument = expression_value(r, call->parts[k]);
    const int rank = builtin->ranks[k] - '0';
    if (value_rank(argument) != rank)
      reader_fail(r, call->parts[k]->span, "this must be %s", value_kind(rank));
    each (axis, r->here.drawn_axes && rank ? argument.axes : NULL)
      reader_agree(r, *axis, r->here.drawn_axes[0], call->span);
    arrput(arguments, value_whole_array(r, argument, call->span));
  }
  return value_scalar(expr_draw(builtin->symbol, arguments));
}

static const Builtin *find(const char *name)
{
  for (int k = 0; k < BUILTIN_COUNT; k++)
    if (!strcmp(builtins[k].name, name))
      return &builtins[k];
  return NULL;
}

static Function find_primitive(const char *name)
{
  Function function = 0;
  while (function < FN_COUNT && strcmp(function_name(function), name) != 0)
    function++;
  return function;
}

bool builtin_exists(const char *name)
{
  return find(name) || find_primitive(name) < FN_COUNT;
}

const char **builtin_names(void)
{
  const char **names = NULL;
  for (Function function = 0; function < FN_COUNT; function++)
    arrput(names, function_name(function));
  for (int k = 0; k < BUILTIN_COUNT; k++)
    arrput(names, builtins[k].name);
  return names;
}

Value builtin_call(Reader *r, const Node *call)
{
  const Builtin *builtin = find(call->name);
  if (!builtin)
    return primitive(r, call, find_primitive(call->name));
  if (builtin->special)
    return builtin->special(r, call);
  if (builtin->symbol)
    return draw(r, call, builtin);
  return (builtin->op < OP_ARRAY ? reduce : matrix_operation)(r, call, builtin->op);
}
