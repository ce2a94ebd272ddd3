/* A `~` statement: its alternatives, the shape of its left side, and the branches they give. */
#include <math.h>
#include <string.h>

#include "model/law.h"

typedef struct {
  Value lo, hi;
  Span span;
} Bounds;

/* One distribution of a choice, where its guard holds. */
typedef struct {
  Value guard;
  Law law;
  Bounds *truncations;
} Alternative;

typedef struct {
  Reader *r;
  Definition *definition;
  const Node *left;
  Alternative *alternatives;
  Value lost; /* where it is censored, to `censoring` */
  Bounds censoring;
  Axis *batch; /* the axes over which it is repeated, element by element */
  Expr **batch_indices;
  bool observed;
} Sample;

static Bounds read_bounds(Reader *r, const Node *range)
{
  const Value lo = expression_value(r, range->parts[0]);
  return (Bounds){lo, expression_value(r, range->parts[1]), range->span};
}

static Value both(Reader *r, Value a, Value b, Span span)
{
  Value pair[] = {a, b};
  Axis *axes = value_align(r, pair, 2, span);
  return (Value){.axes = axes, .body = expr_and(pair[0].body, pair[1].body)};
}

static void add_alternatives(Sample *s, const Node *node, Value guard, Bounds *truncations)
{
  Reader *r = s->r;
  const Scope outer = r->here.scope;
  if (node->kind == NODE_CALL) {
    const Alternative alternative = {guard, law_match(r, node), truncations};
    arrput(s->alternatives, alternative);
  } else if (node->kind == NODE_TRUNCATED) {
    Bounds *more = NULL;
    each (bounds, truncations)
      arrput(more, *bounds);
    const Bounds bounds = read_bounds(r, node->parts[1]);
    arrput(more, bounds);
    add_alternatives(s, node->parts[0], guard, more);
  } else {
    Value condition = expression_value(r, node->parts[0]);
    for (int k = 1; k <= 2; k++, condition.body = expr_not(condition.body)) {
      r->here.scope = value_rank(condition) ? outer : scope_with_condition(outer, condition.body);
      if (!expr_is(condition.body, 0))
        add_alternatives(s, node->parts[k], both(r, guard, condition, node->span), truncations);
    }
  }
  r->here.scope = outer;
}

static void read_censoring(Sample *s, const Node *node)
{
  Reader *r = s->r;
  const Scope outer = r->here.scope;
  if (!s->observed && reader_fail(r, node->span, "only data can be censored"))
    diag_hint(r->diag, "to keep an unknown within a range, leave out the word 'censored'");
  s->lost = node->parts[1] ? expression_value(r, node->parts[1]) : value_scalar(expr_number(1));
  s->lost.body = access_recorded(s->lost.body);
  if (!value_rank(s->lost))
    r->here.scope = scope_with_condition(outer, s->lost.body);
  s->censoring = read_bounds(r, node->parts[0]);
  s->censoring.lo.body = access_recorded(s->censoring.lo.body);
  s->censoring.hi.body = access_recorded(s->censoring.hi.body);
  r->here.scope = outer;
}

/* Something that the right side reads, which has `rank` axes for each element of the batch. */
typedef struct {
  Value *value;
  int rank;
  Span span;
} Operand;

static Operand *operands_of(Sample *s)
{
  Operand *operands = NULL;
  const Span whole = s->definition->node->span;
  each (alternative, s->alternatives) {
    arrput(operands, ((Operand){&alternative->guard, 0, whole}));
    each (argument, alternative->law.arguments)
      arrput(operands, ((Operand){&argument->value, node_subscript_count(argument->parameter),
                                  argument->written->span}));
    each (bounds, alternative->truncations) {
      arrput(operands, ((Operand){&bounds->lo, 0, bounds->span}));
      arrput(operands, ((Operand){&bounds->hi, 0, bounds->span}));
    }
  }
  arrput(operands, ((Operand){&s->lost, 0, whole}));
  if (s->censoring.lo.body) {
    arrput(operands, ((Operand){&s->censoring.lo, 0, s->censoring.span}));
    arrput(operands, ((Operand){&s->censoring.hi, 0, s->censoring.span}));
  }
  return operands;
}

static int event_rank(const Sample *s)
{
  const Law *first = &s->alternatives[0].law;
  each (alternative, s->alternatives)
    if (law_form(alternative->law.declared) != law_form(first->declared))
      reader_fail(s->r, alternative->law.call->span, "%s and %s give different kinds of value",
                  first->call->name, alternative->law.call->name);
  return node_subscript_count(first->declared->parts[0]);
}

/* Opens the loops of an elementwise statement, and returns the ranges that remain. */
static Place **open_batch(Sample *s, const Operand *operands, int rank)
{
  Reader *r = s->r;
  Axis *given = NULL;
  each (operand, operands)
    if (value_rank(*operand->value) - operand->rank > arrlen(given))
      given = axes_part(operand->value->axes, 0, value_rank(*operand->value) - operand->rank);
  Place **ranges = statement_ranges(r, s->definition, (int)arrlen(given) + rank), **event = NULL;
  const int count = (int)arrlen(ranges) - rank;
  if (count < 0 &&
      reader_fail(r, s->left->span, "%s gives %s, but '%s' is %s",
                  s->alternatives[0].law.call->name, value_kind(rank), reader_quote(s->left->span),
                  value_kind((int)arrlen(ranges))) &&
      !s->observed)
    diag_hint(r->diag, "write the left side with all its ranges, as in 'x[t, 1..K]'");
  each (operand, operands) {
    const int extra = value_rank(*operand->value) - operand->rank;
    if (extra > 0 && extra != count &&
        reader_fail(r, operand->span, "this is %s, which does not fit the left side, %s",
                    value_kind(value_rank(*operand->value)), value_kind((int)arrlen(ranges))))
      diag_hint(r->diag, "is an index missing?");
  }
  for (int d = 0; d < arrlen(ranges) && !r->failed; d++) {
    if (d >= count) {
      arrput(event, ranges[d]);
      continue;
    }
    statement_fill(r, ranges[d], given ? given[d] : (Axis){0}, s->left->span);
    arrput(s->batch, ranges[d]->range);
  }
  if (!r->failed)
    s->batch_indices = statement_loops(r, ranges, count);
  return event;
}

/* `[i] for i in 1..n` on the left, with an array on the right, is far likelier a slip than meant.
 */
static void check_implied_axes(const Sample *s, const Operand *operands)
{
  const Definition *definition = s->definition;
  if (s->observed || !node_subscript_count(s->left) || !arrlen(s->batch) ||
      arrlen(definition->places) <= node_subscript_count(s->left) + event_rank(s))
    return;
  each (operand, operands)
    if (value_rank(*operand->value) > operand->rank && !definition->symbol->readable) {
      diag_warning(s->r->diag, operand->span, "this is %s, so each '%s' is one too",
                   value_kind(value_rank(*operand->value)), reader_quote(s->left->span));
      diag_hint(s->r->diag, "is an index missing? If not, add a ':' on the left");
      return;
    }
}

static void take_elements(Sample *s, const Operand *operands, Scope plates)
{
  Reader *r = s->r;
  const Scope inner = r->here.scope;
  r->here.scope = plates;
  each (operand, operands)
    if (value_rank(*operand->value) > operand->rank)
      *operand->value = value_row(r, *operand->value, s->batch, s->batch_indices, operand->span);
  r->here.scope = inner;
}

/* Makes the statement's target, and returns it as a value. */
static Value make_target(Sample *s, Place **event)
{
  Reader *r = s->r;
  Definition *definition = s->definition;
  Statement *statement = definition->statement;
  Variable *variable = definition->symbol->variable;
  statement->scope = r->here.scope;
  Axis *axes = NULL;
  ExprMap *holes = NULL;
  for (int d = 0; d < arrlen(event); d++) {
    statement_fill(r, event[d], law_axis(r, &s->alternatives[0].law, d), s->left->span);
    arrput(axes, axis_from_one(event[d]->range));
    Expr *index = reader_loop_over(r, "rcabuv", axes[d]), *hole = axis_hole(axes, d);
    event[d]->at = axis_move(index, axes[d], event[d]->range);
    arrput(statement->event, index->index);
    hmput(holes, index, hole);
  }
  definition->region = (Region){r->here.scope, statement_indices(definition)};
  if (!definition->symbol->readable)
    variable_sketch(r, definition);
  if (r->failed)
    return value_scalar(expr_number(1));
  statement->target = expr_ref(variable, definition->region.at);
  if (s->observed)
    access_record(
        r, (Use){NULL, variable, variable->axes, definition->region.at, s->left->span, true});
  r->here.scope = statement->scope;
  return (Value){.axes = axes, .body = expr_replace_all(statement->target, holes)};
}

static Axis intersect(Axis a, Expr *lo, Expr *hi)
{
  return (Axis){region_outer(a.lo, lo, true), region_outer(a.hi, hi, false), NULL};
}

/* `whose` names the range in the message. */
static void require_within(const Sample *s, const Law *law, Axis range, const char *whose,
                           Condition **conditions)
{
  Reader *r = s->r;
  const Scope outer = r->here.scope;
  Expr *x = value_at(law->value, reader_loops(r, law->value.axes));
  const char *what = value_rank(law->value) ? format("an element of %s", law->left) : law->left;
  for (int upper = 0; upper < 2; upper++) {
    Expr *end = upper ? range.hi : range.lo;
    const char *message = format("%s is {}, which is outside %s: that %s at {}", what, whose,
                                 upper ? "ends" : "starts");
    if (!expr_is(end, upper ? INFINITY : -INFINITY))
      reader_require(r, conditions,
                     (Condition){NULL, upper ? expr_less_equal(x, end) : expr_less_equal(end, x),
                                 s->left->span, message, EXPRS(x, end)});
  }
  r->here.scope = outer;
}

static void require_whole(const Sample *s, const Law *law, Condition **conditions)
{
  Reader *r = s->r;
  const Scope outer = r->here.scope;
  Expr *x = value_at(law->value, reader_loops(r, law->value.axes));
  const char *message = format("%s is {}, but %s gives whole numbers", law->left, law->call->name);
  reader_require(
      r, conditions,
      (Condition){NULL, expr_equal(x, expr_call1(FN_FLOOR, x)), s->left->span, message, EXPRS(x)});
  r->here.scope = outer;
}

static void require_order(const Sample *s, Bounds bounds, bool strictly, Condition **conditions)
{
  Expr *lo = bounds.lo.body, *hi = bounds.hi.body;
  const char *message =
      format("the range '%s' is empty: it runs from {} to {}", reader_quote(bounds.span));
  if (!expr_is(lo, -INFINITY) && !expr_is(hi, INFINITY))
    reader_require(s->r, conditions,
                   (Condition){NULL, (strictly ? expr_less : expr_less_equal)(lo, hi), bounds.span,
                               message, EXPRS(lo, hi)});
}

static Expr *mass_of(const Sample *s, const Law *law, Axis range, Span span)
{
  Expr *mass = value_rank(law->value) ? NULL : tail_between(s->r, law, range);
  if (!mass && reader_fail(s->r, span, "%s has no CDF, so it cannot be truncated or censored",
                           law->call->name))
    diag_hint(s->r->diag, "%s",
              law->routine->trusted ? "use 'require' to rule values out"
                                    : "give it a line 'log_cdf = ...'");
  if (mass && expr_is(mass, -INFINITY) && !scope_has_guard(s->r->here.scope))
    reader_fail(s->r, span, "%s gives this range no probability", law->call->name);
  return mass ? mass : expr_number(0);
}

static Expr *whole_result(Reader *r, const Law *law, const char *name)
{
  const Value value = law_result(r, law, name, law->value);
  return value.body ? value_whole_array(r, value, law->call->span) : NULL;
}

static void add_extras(Reader *r, const Law *law, Branch *branch)
{
  if (!value_rank(law->value)) {
    branch->log_cdf = tail_below(r, law, law->value.body);
    branch->log_ccdf = tail_above(r, law, law->value.body);
  }
  branch->draw = law_scalar(r, law, "draw", law->value);
  if (branch->draw && value_rank(law->value) && branch->draw->op != OP_DRAW)
    reader_fail(r, law->call->span,
                "an array's draw must be one call, such as 'dirichlet_draw(alpha)'");
  static const char *const shifts[] = {
      [OF_VALUE] = "shift", [OF_LOG] = "log_shift", [OF_LOGIT] = "logit_shift"};
  branch->scaling = law_line(law, shifts[OF_LOG])     ? OF_LOG
                    : law_line(law, shifts[OF_LOGIT]) ? OF_LOGIT
                                                      : OF_VALUE;
  if (law_line(law, "stretch"))
    branch->location = whole_result(r, law, shifts[branch->scaling]);
  if (branch->location)
    branch->scale = whole_result(r, law, "stretch");
}

/* Whether nothing varies in `e` but the statement's own left side. */
static bool varies_alone(Expr *e, Expr *target)
{
  return !expr_replace(e, target, expr_index(index_new("?", expr_number(0), expr_number(0))))
              ->varies;
}

static void normalise(const Sample *s, const Alternative *alternative, Axis range, Branch *branch)
{
  const Law *law = &alternative->law;
  const Node *how = law_line(law, "normalise");
  if (how) {
    branch->needs_constant = how->kind == NODE_TEXT && !strcmp(how->name, "numerically") &&
                             varies_alone(branch->log_density, law->value.body) &&
                             !branch->lower->varies && !branch->upper->varies;
    branch->normalised = branch->needs_constant;
  } else if (branch->truncated) {
    branch->log_density =
        expr_sub(branch->log_density, mass_of(s, law, range, alternative->truncations->span));
  }
}

static Branch observed_branch(const Sample *s, const Alternative *alternative, Branch branch,
                              Axis range)
{
  Reader *r = s->r;
  const Law *law = &alternative->law;
  if (law_type(law->declared) != TYPE_REAL && !law->value.body->whole)
    require_whole(s, law, &branch.conditions);
  require_within(s, law, law->support, format("the support of %s", law->call->name),
                 &branch.conditions);
  law_conditions(r, law, true, &branch.conditions);
  require_within(s, law, range, "the range that it is truncated to", &branch.conditions);
  branch.log_density = law_scalar(r, law, "log_density", law->value);
  return branch;
}

static Branch censored_branch(const Sample *s, const Alternative *alternative, Branch branch,
                              Axis range)
{
  const Law *law = &alternative->law;
  Expr *lo = s->censoring.lo.body, *hi = s->censoring.hi.body;
  const Axis known = intersect((Axis){branch.lower, branch.upper, NULL}, lo, hi);
  require_order(s, s->censoring, law_type(law->declared) == TYPE_REAL, &branch.conditions);
  branch.censored = true;
  branch.lower = known.lo;
  branch.upper = known.hi;
  range = intersect(range, lo, hi);
  if (branch.truncated)
    require_order(s, (Bounds){value_scalar(range.lo), value_scalar(range.hi), s->censoring.span},
                  false, &branch.conditions);
  branch.log_density = mass_of(s, law, range, s->censoring.span);
  return branch;
}

static void add_branch(const Sample *s, const Alternative *alternative, bool censored)
{
  Reader *r = s->r;
  Statement *statement = s->definition->statement;
  const Law *law = &alternative->law;
  Branch branch = {
      .distribution = law->call->name, .normalised = true, .truncated = alternative->truncations};
  branch.guard =
      expr_and(alternative->guard.body, censored ? s->lost.body : expr_not(s->lost.body));
  if (expr_is(branch.guard, 0))
    return;
  r->here.scope = scope_with_condition(statement->scope, branch.guard);
  law_conditions(r, law, false, &branch.conditions);
  Axis range = {expr_number(-INFINITY), expr_number(INFINITY), NULL};
  each (bounds, alternative->truncations) {
    require_order(s, *bounds, law_type(law->declared) == TYPE_REAL, &branch.conditions);
    range = intersect(range, bounds->lo.body, bounds->hi.body);
  }
  Axis support = intersect(law->support, range.lo, range.hi);
  const bool discrete = branch.discrete = law_type(law->declared) != TYPE_REAL;
  branch.lower = discrete && !support.lo->whole ? expr_call1(FN_CEIL, support.lo) : support.lo;
  branch.upper = discrete && !support.hi->whole ? expr_call1(FN_FLOOR, support.hi) : support.hi;
  if (censored) {
    branch.log_density = law_scalar(r, law, "log_density", law->value);
    normalise(s, alternative, range, &branch);
    branch.gap_density = branch.log_density;
    branch.gap_lower = branch.lower;
    branch.gap_upper = branch.upper;
    branch.gap_conditions = (int)arrlen(branch.conditions);
  }
  branch = (censored ? censored_branch : observed_branch)(s, alternative, branch, range);
  normalise(s, alternative, range, &branch);
  add_extras(r, law, &branch);
  arrput(statement->branches, branch);
  r->here.scope = statement->scope;
}

static void warn_of_tiny_sd(const Sample *s, const Law *law)
{
  each (argument, s->observed ? NULL : law->arguments) {
    const Expr *sd = argument->value.body;
    bool positional = false;
    each (part, law->call->parts)
      positional |= *part == argument->written;
    if (!positional || strcmp(argument->name, "sd") != 0 || sd->op != OP_NUMBER ||
        sd->number <= 0 || sd->number >= 1e-4)
      continue;
    const char *written = reader_quote(argument->written->span);
    diag_warning(s->r->diag, argument->written->span,
                 "an sd of %s makes this prior very narrow; BUGS writes a precision here", written);
    diag_hint(s->r->diag, "write 'precision = %s' for a vague prior, or 'sd = %s' if you mean it",
              written, written);
  }
}

/* A Density is written in terms of its own left side, which is no cycle. */
static void note_inputs(const Sample *s, const Operand *operands)
{
  Expr ***inputs = &s->definition->inputs;
  Expr *stand_in = expr_index(index_new("?", expr_number(0), expr_number(0)));
  each (operand, operands) {
    Expr *input = value_total(s->r, *operand->value);
    each (alternative, s->alternatives)
      each (argument, alternative->law.arguments) {
        if (&argument->value != operand->value)
          continue;
        if (law_line(&alternative->law, "normalise"))
          input = expr_replace(input, s->definition->statement->target, stand_in);
        input = expr_select(alternative->guard.body, input, stand_in);
      }
    arrput(*inputs, input);
  }
}

void sample_read(Reader *r, Definition *definition)
{
  const Node *node = definition->node;
  Sample s = {.r = r,
              .definition = definition,
              .left = node->parts[0],
              .lost = value_scalar(expr_number(0)),
              .observed = definition->symbol->variable->declaration->observed};
  const Scope plates = r->here.scope;
  add_alternatives(&s, node->parts[1], value_scalar(expr_number(1)), NULL);
  if (node->parts[2])
    read_censoring(&s, node->parts[2]);
  if (r->failed)
    return;
  const Operand *operands = operands_of(&s);
  Place **event = open_batch(&s, operands, event_rank(&s));
  if (r->failed)
    return;
  check_implied_axes(&s, operands);
  take_elements(&s, operands, plates);
  const Scope scope = r->here.scope;
  each (alternative, s.alternatives) {
    r->here.scope = scope_with_condition(scope, alternative->guard.body);
    law_bind(r, &alternative->law);
  }
  r->here.scope = scope;
  const Value x = make_target(&s, event);
  each (alternative, r->failed ? NULL : s.alternatives) {
    law_apply(r, &alternative->law, x, s.left);
    warn_of_tiny_sd(&s, &alternative->law);
    for (int censored = 0; censored < 2 && !r->failed; censored++)
      add_branch(&s, alternative, censored);
  }
  if (node->parts[2]) {
    Expr **ends = definition->statement->censoring;
    ends[0] = expr_select(s.lost.body, s.censoring.lo.body, expr_number(-INFINITY));
    ends[1] = expr_select(s.lost.body, s.censoring.hi.body, expr_number(INFINITY));
  }
  definition->statement->form = law_form(s.alternatives[0].law.declared);
  if (!r->failed)
    note_inputs(&s, operands);
}

static void add_calls(const Node *law, const Node ***calls)
{
  if (law->kind == NODE_CALL)
    arrput(*calls, law);
  else
    add_calls(law->parts[law->kind == NODE_IF], calls);
  if (law->kind == NODE_IF)
    add_calls(law->parts[2], calls);
}

Type sample_type(Reader *r, const Symbol *symbol)
{
  const Node **calls = NULL;
  each (definition, symbol->definitions)
    add_calls((*definition)->node->parts[1], &calls);
  Type all = TYPE_BOOL;
  each (call, calls) {
    const Type type = law_type(law_declared(names_distribution(r->names, (*call)->name)->node));
    if (call > calls && (type == TYPE_REAL) != (all == TYPE_REAL) &&
        reader_fail(r, (*call)->span, "the unknown '%s' cannot be both discrete and continuous",
                    symbol->name)) {
      diag_note(r->diag, calls[0]->span, "this distribution is of the other kind");
      diag_hint(r->diag, "use two unknowns, and a named value that chooses between them");
    }
    all = type == TYPE_BOOL ? all : type;
  }
  return all;
}
