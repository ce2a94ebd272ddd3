/* Reads an expression, and makes the checks that loading makes of a model's own statements. */
#include "runs/asked.h"

#include <math.h>
#include <string.h>

#include "algebra/print.h"
#include "algebra/substitute.h"
#include "rewrite/joint.h"

static const double MOST_ELEMENTS = 1e7;

typedef struct {
  Opened *run;
  Strips *strips;
  Variable **extra;
  Diagnostics diag;
} Asking;

static _Noreturn void give_up(Asking *asking)
{
  const char *text = diag_render(&asking->diag);
  bsm_fail(asking->run->context, "%.*s", (int)strlen(text) - 1, text);
}

/* The first draw in which `fault` holds somewhere in the scope, or -1. */
static int64_t first_fault(Asking *asking, Scope scope, Expr *fault)
{
  Expr *count = scope_sum(scope, fault);
  opened_bind_labels(asking->run, count);
  each (variable, asking->extra)
    if ((*variable)->role == ROLE_INTERNAL && expr_mentions(count, *variable))
      return -1;
  if (opened_lacking(asking->run, count))
    return -1;
  const double *counts = strips_values(asking->strips, count);
  for (int64_t draw = 0; draw < asking->run->draws; draw++)
    if (counts[draw] > 0)
      return draw;
  return -1;
}

typedef struct {
  Expr *fault;
  const char *pattern;
  Expr **shown;
  Text message;
} Example;

static void describe_example(Environment *environment, void *context)
{
  Example *example = context;
  if (example->message.bytes || evaluate(environment, example->fault) == 0)
    return;
  const char *rest = example->pattern;
  each (shown, example->shown) {
    const char *hole = strstr(rest, "{}");
    if (!hole)
      break;
    text_add(&example->message, "%.*s%s", (int)(hole - rest), rest,
             print_number(evaluate(environment, *shown)));
    rest = hole + 2;
  }
  text_add(&example->message, "%s", rest);
}

static void check(Asking *asking, const Condition *condition)
{
  Example example = {expr_not(condition->holds), condition->message, condition->shown, {0}};
  const int64_t draw = first_fault(asking, condition->scope, example.fault);
  if (draw < 0)
    return;
  opened_set_draw(asking->run, draw);
  evaluate_scope(asking->run->environment, condition->scope, NULL, describe_example, &example);
  diag_error(&asking->diag, condition->span, "%s", text_string(&example.message));
  give_up(asking);
}

static void check_use(Asking *asking, const Use *use)
{
  const char *name = use->variable ? format("'%s'", use->variable->name) : "this array";
  for (ptrdiff_t k = 0; k < arrlen(use->indices); k++) {
    Expr *at = use->indices[k], *lo = use->axes[k].lo, *hi = use->axes[k].hi;
    Expr *inside = expr_and(expr_and(expr_less_equal(lo, at), expr_less_equal(at, hi)),
                            expr_equal(at, expr_call1(FN_FLOOR, at)));
    check(asking, &(Condition){use->scope, inside, use->span,
                               format("an index of %s is {}, which is not in {}..{}", name),
                               EXPRS(at, lo, hi)});
  }
  if (use->variable && use->variable->role == ROLE_INPUT && !use->may_be_missing)
    check(asking,
          &(Condition){use->scope,
                       expr_not(expr_call1(FN_IS_NAN, expr_ref(use->variable, use->indices))),
                       use->span, format("this reads a missing value of %s", name), NULL});
}

/* An axis has labels if it runs over a whole label set. */
static bsm_extent extent_of(Opened *run, const Index *index)
{
  const double lo = ceil(evaluate(run->environment, index->lo));
  const double extent = floor(evaluate(run->environment, index->hi)) - lo + 1;
  if (!(fabs(lo) < 0x1p53 && extent <= MOST_ELEMENTS))
    return (bsm_extent){1, (bsm_int)MOST_ELEMENTS + 1, NULL};
  const bsm_words labels = opened_labels(run, index->hi->op == OP_REF ? index->hi->variable : NULL);
  return (bsm_extent){(bsm_int)lo, (bsm_int)fmax(extent, 0),
                      labels.count > 0 && lo >= 1 ? labels.items + (bsm_int)lo - 1 : NULL};
}

static Asked with_elements(Opened *run, const Query *query, const char *origin)
{
  Asked asked = {query, .shape = {.count = 1}};
  Scope scope = NULL;
  each (axis, query->axes) {
    if (asked.shape.rank == BSM_MAX_RANK || (*axis)->lo->free || (*axis)->hi->free)
      bsm_fail(run->context, "%s: the value must be a rectangular array of at most %d dimensions",
               origin, BSM_MAX_RANK);
    const bsm_extent extent = asked.shape.axes[asked.shape.rank++] = extent_of(run, *axis);
    asked.shape.count *= extent.extent;
    if ((double)asked.shape.count > MOST_ELEMENTS)
      bsm_fail(run->context, "%s: the value has over %.0f elements", origin, MOST_ELEMENTS);
    scope = scope_with_index(scope, *axis);
  }
  if (asked.shape.count == 0)
    bsm_fail(run->context, "%s: the value is an array with no elements", origin);
  asked.places = places_of(run, scope);
  return asked;
}

/* A named value that was kept is read from its draws, as what it is made of may have none. */
static Variable **with_kept_names(const Opened *run, Variable **extra)
{
  Variable **variables = NULL;
  each (variable, run->model->variables)
    if ((*variable)->role == ROLE_NAMED && (*variable)->storage == STORE_STATE &&
        opened_draws(run, *variable))
      arrput(variables, *variable);
  each (variable, extra)
    arrput(variables, *variable);
  return variables;
}

Asked asked_read(Opened *run, Strips *strips, const char *origin, const char *text,
                 Variable **extra)
{
  Asking asking = {run, strips, extra, {0}};
  const Source *source = source_from_text(origin, text, &asking.diag);
  const Query *query =
      source ? model_read_expression(run->model, source, with_kept_names(run, extra), &asking.diag)
             : NULL;
  if (!query)
    give_up(&asking);
  opened_bind_labels(run, query->value);
  opened_require(run, opened_lacking(run, query->value), format("'%s'", text));
  const Asked asked = with_elements(run, query, origin);
  each (shape, query->shapes)
    check(&asking, shape);
  each (use, query->uses)
    check_use(&asking, use);
  return asked;
}
