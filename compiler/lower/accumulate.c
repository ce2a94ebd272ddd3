/* Additions within loops over lanes. Each lane keeps its own sum until the loop ends, and a sum of
 * logs is kept as a product. */
#include <math.h>

#include "algebra/range.h"
#include "lower/lowering.h"

enum { DEEPEST_LOG = 6, LOG_WORK = 20 };

/* Whether additions to `target` can wait until the end of an open loop. */
static bool can_wait(const Lowering *l, int depth, Expr *target, Index **across)
{
  const Uses *uses = &l->loops[depth]->uses;
  const Home *home = home_of(l, target->variable);
  if (uses->returns || set_has(uses->read, target->variable) ||
      set_has(uses->set, target->variable) ||
      (home ? home->depth > depth : target->variable->storage == STORE_LOCAL))
    return false;
  each (index, target->args)
    if (!is_invariant(l, depth, *index, across))
      return false;
  return true;
}

static Loop *outermost_wait(const Lowering *l, int deepest, Expr *target, Expr *coefficient)
{
  for (int depth = 0; depth <= deepest; depth++)
    if (can_wait(l, depth, target, NULL) && is_invariant(l, depth, coefficient, NULL))
      return l->loops[depth];
  return NULL;
}

static Accumulator *find_accumulator(Lowering *l, Loop *loop, Accumulator wanted)
{
  each (old, loop->accumulators)
    if (old->target == wanted.target && old->gathering == wanted.gathering &&
        old->coefficient == wanted.coefficient && old->vanishes == wanted.vanishes)
      return old;
  const bool plain = wanted.gathering == GATHER_SUM;
  const char *name = plain ? format("%s_lanes", wanted.target->variable->name) : "logs";
  if (wanted.across) {
    Axis *axes = NULL;
    each (index, wanted.across)
      arrput(axes, ((Axis){.lo = (*index)->lo, .hi = (*index)->hi}));
    wanted.array = layout_scratch(l->layout, name, axes, true);
    wanted.place = memory_field(l, wanted.array);
  } else {
    wanted.place = value_local(NEW(Local, .name = name, .type = plain ? IR_VECTOR : IR_LOGS));
  }
  arrput(loop->accumulators, wanted);
  return &arrlast(loop->accumulators);
}

/* Gives the accumulator a variable of its own, in the block being written. */
static Expr *house(Lowering *l, const Accumulator *sum)
{
  Variable *variable = sum->array ? sum->array : variable_new("sum", STORE_LOCAL, TYPE_REAL, NULL);
  home_add(l, variable, sum->place, sum->array != NULL);
  arrlast(l->homes).mask = NULL;
  Expr **indices = NULL;
  each (index, sum->across)
    arrput(indices, expr_index(*index));
  return expr_ref(variable, indices);
}

/* The indices of loops within the rows that `target` depends on; NULL if no array can span them. */
static Index **inner_indices(const Lowering *l, const Expr *target)
{
  Index **indices = NULL;
  each (index, target->free) {
    if (index_depth(l, *index) <= l->rows_depth)
      continue;
    if (!has_scratch(l, *index))
      return NULL;
    arrput(indices, *index);
  }
  return indices;
}

/* Where the lanes can keep their own sums for a target that they share; or the target itself. */
static Expr *lane_sum_for(Lowering *l, Expr *target)
{
  Accumulator wanted = {.target = target, .coefficient = expr_number(1)};
  Loop *loop = outermost_wait(l, l->rows_depth, target, wanted.coefficient);
  if (!loop) {
    wanted.across = inner_indices(l, target);
    if (!wanted.across || !can_wait(l, l->rows_depth, target, wanted.across))
      return target;
    loop = l->loops[l->rows_depth];
  }
  return house(l, find_accumulator(l, loop, wanted));
}

/* The function that puts off this log, or NULL. */
static const char *deferral_of(Lowering *l, Expr *e)
{
  if (e->op != OP_CALL || known_value(l, e) || !is_varying(l, e))
    return NULL;
  switch (e->function) {
  case FN_LOG: return "bsm_logs_add";
  case FN_LOG1P: return range_of(e->args[0]).lo >= 0 ? "bsm_log1ps_add" : "bsm_log1ps_add_any";
  case FN_SOFTPLUS: return "bsm_log1ps_add_softplus";
  case FN_LOG_ADD: return "bsm_log1ps_add_log_add";
  default: return NULL;
  }
}

static bool is_constant_factor(Lowering *l, Expr *e)
{
  return is_invariant(l, (int)arrlen(l->loops) - 1, e, NULL);
}

/* If `e` is a product with just one factor that changes in the loop: that factor. */
static Expr *changing_factor(Lowering *l, Expr *e, Accumulator *sum)
{
  if (e->op == OP_CALL && e->function == FN_TIMES && is_constant_factor(l, e->args[0]) &&
      sum->coefficient->op == OP_NUMBER && e->args[1]->op == OP_CALL) {
    sum->coefficient = expr_mul(sum->coefficient, e->args[0]);
    sum->vanishes = true;
    return deferral_of(l, e->args[1]) ? e->args[1] : NULL;
  }
  Expr *changing = NULL;
  for (int k = 0; e->op == OP_MUL && k < expr_arity(e); k++) {
    if (is_constant_factor(l, e->args[k]))
      sum->coefficient = expr_mul(sum->coefficient, e->args[k]);
    else if (changing)
      return NULL;
    else
      changing = e->args[k];
  }
  return changing;
}

typedef struct {
  Expr *log;
  const char *symbol;
  Accumulator sum;
} LogTerm;

typedef struct {
  LogTerm *logs;
  Expr **choices; /* selects with logs on some side, each times its coefficient */
  Expr **rest;
} Terms;

static bool has_logs(const Terms *terms)
{
  return terms->logs || terms->choices;
}

static Terms split_terms(Lowering *l, Expr *e, Accumulator sum, int depth);

static void add_terms(Terms *terms, const Terms *more)
{
  each (log, more->logs)
    arrput(terms->logs, *log);
  each (choice, more->choices)
    arrput(terms->choices, *choice);
  each (term, more->rest)
    arrput(terms->rest, *term);
}

static void split_parts(Lowering *l, Terms *terms, Expr *e, Accumulator sum, int depth)
{
  /* An infinite coefficient cannot be multiplied out, and an unknown one should not be. */
  if (e->op == OP_ADD && sum.coefficient->op == OP_NUMBER) {
    each (arg, e->args) {
      const Terms part = split_terms(l, *arg, sum, depth + 1);
      add_terms(terms, &part);
    }
  } else if (e->op == OP_SELECT) {
    const Terms then = split_terms(l, e->args[1], sum, depth + 1);
    const Terms otherwise = split_terms(l, e->args[2], sum, depth + 1);
    /* Lanes would have to work out both sides, each with a product of its own. */
    if (has_logs(&then) != has_logs(&otherwise) || (has_logs(&then) && !is_varying(l, e->args[0])))
      arrput(terms->choices, expr_select(e->args[0], expr_mul(sum.coefficient, e->args[1]),
                                         expr_mul(sum.coefficient, e->args[2])));
  } else {
    Expr *factor = changing_factor(l, e, &sum);
    if (factor)
      *terms = split_terms(l, factor, sum, depth + 1);
  }
}

/* Splits the coefficient of `sum` times `e`. */
static Terms split_terms(Lowering *l, Expr *e, Accumulator sum, int depth)
{
  Terms terms = {0};
  const char *symbol = deferral_of(l, e);
  if (symbol && outermost_wait(l, (int)arrlen(l->loops) - 1, sum.target, sum.coefficient)) {
    sum.gathering = e->function == FN_LOG ? GATHER_LOGS : GATHER_LOG1PS;
    arrput(terms.logs, ((LogTerm){e, symbol, sum}));
  } else if (depth < DEEPEST_LOG && !known_value(l, e)) {
    split_parts(l, &terms, e, sum, depth);
  }
  return has_logs(&terms) ? terms : (Terms){.rest = EXPRS(expr_mul(sum.coefficient, e))};
}

static void add_log(Lowering *l, const LogTerm *term)
{
  Value **args = VALUES(code_mask(l), NULL);
  each (arg, term->log->args) {
    Value *value = value_as(IR_VECTOR, lower_root(l, *arg));
    arrput(args, value);
  }
  Loop *loop =
      outermost_wait(l, (int)arrlen(l->loops) - 1, term->sum.target, term->sum.coefficient);
  args[1] = find_accumulator(l, loop, term->sum)->place;
  code_add(l,
           (Code){CODE_ASSIGN, .place = args[1], .value = value_call(IR_LOGS, term->symbol, args)});
  l->work += LOG_WORK;
}

static void add_choice(Lowering *l, Expr *target, Expr *choice)
{
  Step *sides[2] = {0}, *steps = NULL;
  for (int k = 0; k < 2; k++)
    if (!expr_is(choice->args[k + 1], 0))
      steps_add(&sides[k], target, choice->args[k + 1]);
  steps_if(&steps, choice->args[0], sides[0], sides[1]);
  lower_steps(l, steps);
}

/* Deals with the logs among the terms of `value`, and returns the rest. */
static Expr *add_logs(Lowering *l, Expr *target, Expr *value)
{
  const Accumulator sum = {.target = target, .coefficient = expr_number(1)};
  const Terms terms = split_terms(l, value, sum, 0);
  each (log, terms.logs)
    add_log(l, log);
  each (choice, terms.choices)
    add_choice(l, target, *choice);
  return expr_make(OP_ADD, terms.rest);
}

void accumulate(Lowering *l, Expr *target, Expr *value)
{
  /* A product rounds to a part in 10^16 of 1, not of its log: that suits only densities. */
  if (l->lanes != LANES_NONE && arrlen(l->loops) > 0 && l->procedure->section != SECTION_LOADING &&
      !value->random) {
    Expr *rest = add_logs(l, target, value);
    if (rest != value && expr_is(rest, 0))
      return;
    value = rest;
  }
  Value *term = lower_root(l, value);
  memory_write(l, l->lanes == LANES_ROWS ? lane_sum_for(l, target) : target, term, CODE_ADD);
}

static Step *within(Index **indices, Step *body)
{
  Scope scope = NULL;
  each (index, indices)
    scope = scope_with_index(scope, *index);
  Step *steps = NULL;
  steps_within(&steps, scope, LOOP_ASCENDING, body);
  return steps;
}

static Value *logs_call(const Accumulator *sum, IrType type, const char *verb, Value **args)
{
  const char *kind = sum->gathering == GATHER_LOGS ? "logs" : "log1ps";
  return value_call(type, format("bsm_%s_%s", kind, verb), args);
}

void accumulators_begin(Lowering *l, const Loop *loop)
{
  each (sum, loop->accumulators) {
    if (sum->array) {
      Step *clear = NULL;
      steps_set(&clear, house(l, sum), expr_number(0));
      lower_steps(l, within(sum->across, clear));
    } else {
      Value *start = sum->gathering == GATHER_SUM ? value_as(IR_VECTOR, value_real(0))
                                                  : logs_call(sum, IR_LOGS, "begin", NULL);
      code_add(l, (Code){CODE_DECLARE, .local = sum->place->local, .value = start});
    }
  }
}

static Expr *total_of(Lowering *l, Accumulator sum)
{
  if (sum.array) {
    Expr *element = house(l, &sum);
    arrlast(l->homes).summed = true;
    return element;
  }
  if (sum.gathering != GATHER_SUM)
    sum.place = logs_call(&sum, IR_VECTOR, "end", VALUES(sum.place));
  if (l->lanes == LANES_NONE)
    sum.place = value_call(IR_REAL, "bsm_sum", VALUES(sum.place));
  sum.place = code_share(l, sum.gathering == GATHER_SUM ? "sum" : "sum_of_logs", sum.place);
  Expr *total = house(l, &sum);
  if (l->lanes != LANES_NONE)
    hmput(l->varying, total->variable, true);
  return total;
}

/* A loop that added nothing must change nothing, whatever its coefficient or its target. */
void accumulators_end(Lowering *l, const Loop *loop)
{
  each (sum, loop->accumulators) {
    Expr *total = total_of(l, *sum), *coefficient = sum->coefficient;
    Expr *term =
        sum->vanishes ? expr_call2(FN_TIMES, coefficient, total) : expr_mul(coefficient, total);
    const bool harmless =
        coefficient->op == OP_NUMBER && isfinite(coefficient->number) && is_safe(l, sum->target);
    Step *add = NULL, *guarded = NULL;
    steps_add(&add, sum->target, term);
    steps_if(&guarded, total, add, NULL);
    lower_steps(l, within(sum->across, harmless ? add : guarded));
  }
}
