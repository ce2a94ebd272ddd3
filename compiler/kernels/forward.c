/* Writes `forward`, which computes named values and draws unknowns from their priors, in order. */
#include <math.h>
#include <string.h>

#include "algebra/domain.h"
#include "algebra/simplify.h"
#include "algebra/substitute.h"
#include "bsm_plain.h"
#include "kernels/parts.h"
#include "model/branch.h"

/* Plain draws that are tried before a truncated distribution is inverted. Inverting takes about 60
 * evaluations of the distribution function, each dearer than a draw. */
enum { REJECTIONS = 40 };

typedef struct {
  Plain *plain;
  const Frame *frame;
  Variable *wanted, *search;
  const Statement *statement; /* that is being written */
  bool tests_inside;          /* each statement of the group tests `wanted` for itself */
} Forward;

static Variable *array_new(const char *name, Storage storage, Expr *lo, Expr *hi)
{
  Axis *axes = NULL;
  arrput(axes, ((Axis){lo, hi, NULL}));
  return variable_new(name, storage, TYPE_REAL, axes);
}

static Expr *local_new(const char *name)
{
  return expr_ref(variable_new(name, STORE_LOCAL, TYPE_REAL, NULL), NULL);
}

static Expr *rng_of(const Forward *forward)
{
  return expr_ref(forward->frame->program->rng, NULL);
}

/* Under `if not missing(x[i])` an outcome is read without being imputed; but it may be left out. */
static Expr *drawn_if_left_out(Expr *e, void *context)
{
  const Slot *slot = e->op == OP_REF ? frame_slot(context, e->variable) : NULL;
  if (!slot || !slot->given || slot->imputed || e->variable != slot->variable)
    return e;
  Expr *left_out = expr_and(expr_call1(FN_IS_NAN, e),
                            expr_not(expr_call1(FN_IS_NAN, expr_ref(slot->given, e->args))));
  return expr_select(left_out, expr_ref(slot->value, e->args), e);
}

/* An expression of the model, as this procedure reads it. */
static Expr *current(const Forward *forward, Expr *e)
{
  e = expr_transform(frame_imputing(forward->frame, e), drawn_if_left_out, (void *)forward->frame);
  return fitted_keep(forward->plain, forward->statement, e);
}

/* Where the density has no value, a draw must have none. */
static Expr *formula(const Forward *forward, Expr *e)
{
  return simplify(domain_kept(current(forward, e)));
}

bool forward_draws(const Variable *variable)
{
  each (statement, variable->declaration->statements)
    each (branch, (*statement)->branches)
      if (!branch_can_draw(*statement, branch_uncensored(*statement, branch)))
        return false;
  return true;
}

/* Whether the parameters that depend on unknowns are in their domains. */
static Expr *in_domain(const Forward *forward, const Branch *branch)
{
  const Statement *statement = forward->statement;
  Expr *holds = expr_number(1);
  each (condition, branch->conditions) {
    const bool own_loops =
        arrlen(scope_indices(condition->scope)) > arrlen(scope_indices(statement->scope));
    const bool reads_value = statement->event
                                 ? expr_mentions(condition->holds, statement->target->variable)
                                 : expr_replace(condition->holds, statement->target,
                                                local_new("value")) != condition->holds;
    if (own_loops || reads_value || !frame_imputing(forward->frame, condition->holds)->varies)
      continue;
    Expr *part = formula(forward, condition->holds);
    for (ptrdiff_t k = arrlen(condition->scope) - 1; k >= arrlen(statement->scope); k--)
      if (condition->scope[k].condition != branch->guard)
        part = expr_or(expr_not(current(forward, condition->scope[k].condition)), part);
    holds = expr_and(holds, part);
  }
  return holds;
}

static bool is_draw(const Expr *e, const char *symbol)
{
  return e->op == OP_DRAW && strcmp(e->symbol, symbol) == 0;
}

static bool find_draws(Expr *e, void *context)
{
  Expr ***draws = context;
  if (e->op == OP_DRAW && (!*draws || arrlast(*draws) != e))
    arrput(*draws, e);
  return e->random;
}

/* The runtime's own truncated draw, if the plain draw is one that has such a form; or NULL. */
static Expr *draw_between(const Branch *branch)
{
  Expr *draw = branch->draw, **draws = NULL;
  if (is_draw(draw, "bsm_gamma_draw") || is_draw(draw, "bsm_beta_draw"))
    return draw->args[0]->random || draw->args[1]->random
               ? NULL
               : expr_draw(format("%s_between", draw->symbol),
                           EXPRS(draw->args[0], draw->args[1], branch->lower, branch->upper));
  expr_walk(draw, find_draws, &draws);
  if (arrlen(draws) != 1 || !is_draw(draws[0], "bsm_standard_normal_draw") || !branch->location ||
      simplify(draw) != simplify(expr_add(branch->location, expr_mul(branch->scale, draws[0]))))
    return NULL;
  return expr_draw("bsm_normal_draw_between",
                   EXPRS(branch->location, branch->scale, branch->lower, branch->upper));
}

static Step *inversion(Forward *forward, const Branch *branch, Expr *value, Expr *lo, Expr *hi)
{
  if (!forward->search)
    forward->search =
        array_new("search", STORE_STATE, expr_number(0), expr_number(BSM_SEARCH_SIZE - 1));
  Expr *target = forward->statement->target;
  Expr *result = expr_ref(forward->search, EXPRS(expr_number(0)));
  Expr *address = expr_make(OP_ADDRESS, EXPRS(result));
  Expr *log_odds =
      expr_sub(simplify(current(forward, expr_replace(branch->log_cdf, target, value))),
               simplify(current(forward, expr_replace(branch->log_ccdf, target, value))));
  Step *steps = NULL, *body = NULL;
  steps_call(&steps, value, "bsm_search_begin",
             EXPRS(address, rng_of(forward), lo, hi, expr_number(target->whole)));
  steps_call(&body, value, "bsm_search_next", EXPRS(address, log_odds));
  steps_while(&steps, expr_not(expr_call1(FN_IS_NAN, value)), body);
  steps_set(&steps, value, result);
  return steps;
}

/* Rejection, and then inversion: either is exact, so the mixture of the two is. */
static Expr *truncated_draw(Step **steps, Forward *forward, const Branch *branch)
{
  Expr *lo = local_new("lo"), *hi = local_new("hi");
  Expr *value = local_new("value"), *tries = local_new("tries");
  steps_set(steps, lo, current(forward, branch->lower));
  steps_set(steps, hi, current(forward, branch->upper));
  steps_set(steps, value, expr_number(NAN));
  steps_set(steps, tries, expr_number(0));
  Expr *outside = expr_not(expr_and(expr_less_equal(lo, value), expr_less_equal(value, hi)));
  Step *attempt = NULL;
  steps_set(&attempt, value, formula(forward, branch->draw));
  steps_add(&attempt, tries, expr_number(1));
  steps_while(steps, expr_and(outside, expr_less(tries, expr_number(REJECTIONS))), attempt);
  steps_if(steps, outside, inversion(forward, branch, value, lo, hi), NULL);
  return value;
}

/* A guess is a start for the sampler, and must not pass for a prediction. */
static void guess(Step **steps, const Forward *forward, Expr *element, Expr *lo, Expr *hi)
{
  const Slot *slot = frame_slot(forward->frame, element->variable);
  if (slot->variable->declaration->observed && !slot->imputed) {
    steps_set(steps, element, expr_number(NAN));
    return;
  }
  steps_call(steps, element, "bsm_guess_between",
             EXPRS(rng_of(forward), lo ? current(forward, lo) : expr_number(-INFINITY),
                   hi ? current(forward, hi) : expr_number(INFINITY), expr_number(element->whole)));
}

static void draw_scalar(Step **steps, Forward *forward, const Branch *branch, Expr *element)
{
  if (!branch_can_draw(forward->statement, branch)) {
    guess(steps, forward, element, branch->lower, branch->upper);
    return;
  }
  Expr *draw = branch->truncated ? draw_between(branch) : branch->draw;
  draw = draw ? formula(forward, draw) : truncated_draw(steps, forward, branch);
  steps_set(steps, element, expr_select(in_domain(forward, branch), draw, expr_number(NAN)));
}

static void for_free_elements(Step **steps, const Forward *forward, const Slot *slot, Step *body)
{
  const Statement *statement = forward->statement;
  Step *guarded = NULL;
  steps_if(&guarded, expr_ref(slot->free, statement->target->args), body, NULL);
  Scope scope = NULL;
  each (index, statement->event)
    scope = scope_with_index(scope, *index);
  steps_within(steps, scope, LOOP_ASCENDING, guarded);
}

static void guess_array(Step **steps, Forward *forward, const Branch *branch, Expr *element)
{
  const Statement *statement = forward->statement;
  Expr *row = expr_index(statement->event[0]), *column = expr_index(arrlast(statement->event));
  if (statement->form == FORM_SIMPLEX)
    steps_set(steps, element, expr_div(expr_number(1), statement->event[0]->hi));
  else if (statement->form == FORM_VECTOR)
    guess(steps, forward, element, branch->lower, branch->upper);
  else
    steps_set(steps, element, expr_equal(row, column));
}

/* The draw goes to a scratch array: the left side may be a column, or be partly held. */
static void draw_array(Step **steps, Forward *forward, const Branch *branch, const Slot *slot)
{
  const Statement *statement = forward->statement;
  Expr *element = expr_ref(slot->value, statement->target->args);
  Step *body = NULL;
  if (!branch_can_draw(statement, branch)) {
    guess_array(&body, forward, branch, element);
    for_free_elements(steps, forward, slot, body);
    return;
  }
  Expr *rows = statement->event[0]->hi, *size = rows, *place = expr_index(statement->event[0]);
  if (arrlen(statement->event) == 2) {
    size = expr_mul(rows, rows);
    place = expr_add(expr_mul(expr_plus(place, -1), rows), expr_index(statement->event[1]));
  }
  if (arrlen(size->free) > 0) {
    size = expr_number(1);
    each (axis, slot->variable->axes)
      size = expr_mul(size, index_count(index_new("k", axis->lo, axis->hi)));
  }
  Variable *scratch =
      array_new(format("%s_draw", slot->variable->name), STORE_STATE, expr_number(1), size);
  Expr *start = expr_make(OP_ADDRESS, EXPRS(expr_ref(scratch, EXPRS(expr_number(1)))));
  Expr **args = EXPRS(rng_of(forward), start, rows);
  each (arg, branch->draw->args) {
    Expr *parameter = formula(forward, *arg);
    arrput(args, parameter);
  }
  steps_call(steps, NULL, branch->draw->symbol, args);
  steps_set(&body, element, expr_ref(scratch, EXPRS(place)));
  for_free_elements(steps, forward, slot, body);
}

/* Branches `first` onwards, as a chain of ifs. */
static Step *draw_branches(Forward *forward, const Slot *slot, ptrdiff_t first)
{
  const Statement *statement = forward->statement;
  const Branch *branch = branch_uncensored(statement, &statement->branches[first]);
  Step *steps = NULL;
  if (statement->event)
    draw_array(&steps, forward, branch, slot);
  else
    draw_scalar(&steps, forward, branch, expr_ref(slot->value, statement->target->args));
  bool alone = true;
  for (ptrdiff_t k = first + 1; k < arrlen(statement->branches); k++)
    alone &= branch_uncensored(statement, &statement->branches[k]) == branch;
  if (alone)
    return steps;
  Step *choice = NULL;
  steps_if(&choice, current(forward, statement->branches[first].guard), steps,
           draw_branches(forward, slot, first + 1));
  return choice;
}

static Expr *is_wanted(const Forward *forward, const Statement *statement)
{
  const Slot *slot = frame_slot(forward->frame, statement->target->variable);
  return expr_ref(forward->wanted, EXPRS(expr_number(slot->number)));
}

static bool takes_part(const Statement *statement)
{
  return statement->kind == STATEMENT_SAMPLE ||
         (statement->kind == STATEMENT_DEFINE &&
          !statement->target->variable->declaration->observed);
}

static void write_element(Step **steps, const Statement *statement, void *context)
{
  Forward *forward = context;
  if (!takes_part(statement))
    return;
  forward->statement = statement;
  const Slot *slot = frame_slot(forward->frame, statement->target->variable);
  Step *body = NULL;
  if (statement->kind == STATEMENT_DEFINE) {
    const bool in_data =
        slot->variable->declaration->stored && slot->value != slot->variable && !slot->replayed;
    steps_set(&body, expr_ref(slot->value, statement->target->args),
              in_data ? statement->target : current(forward, statement->value));
  } else if (statement->event) {
    body = draw_branches(forward, slot, 0);
  } else {
    for_free_elements(&body, forward, slot, draw_branches(forward, slot, 0));
  }
  steps_if(steps, forward->tests_inside ? is_wanted(forward, statement) : expr_number(1), body,
           NULL);
}

static void write_group(Step **steps, Forward *forward, const Group *group)
{
  Step *body = NULL;
  forward->tests_inside = arrlen(group->statements) > 1;
  frame_run_group(&body, forward->frame, group, write_element, forward);
  if (!body)
    return;
  each (statement, group->statements)
    steps_comment(steps, format("Line %d: %s", (*statement)->span.line, (*statement)->text));
  steps_if(steps, forward->tests_inside ? expr_number(1) : is_wanted(forward, group->statements[0]),
           body, NULL);
}

/* Whether it runs for every kept draw, and not only to find starting points. */
static bool is_hot(const Model *model)
{
  each (statement, model->statements)
    if ((*statement)->prediction || ((*statement)->kind == STATEMENT_DEFINE &&
                                     (*statement)->target->variable->declaration->reported))
      return true;
  return false;
}

/* A named value may come before the statement that shows its summary to be part of the fit. */
static void find_summaries(Forward *forward)
{
  each (statement, forward->frame->model->statements)
    each (branch, (*statement)->prediction ? NULL : (*statement)->branches) {
      forward->statement = *statement;
      if (branch->draw)
        current(forward, branch->draw);
    }
}

Procedure *forward_write(Plain *plain)
{
  const Frame *frame = plain->frame;
  Forward forward = {.plain = plain, .frame = frame};
  find_summaries(&forward);
  forward.wanted = array_new("wanted", STORE_PARAMETER, expr_number(0),
                             expr_number((double)arrlen(frame->slots) - 1));
  Procedure *procedure = frame_procedure(
      frame, SECTION_PLAIN, "forward",
      "Computes each wanted named value, and draws the free elements of each wanted variable.");
  arrput(procedure->parameters, frame->program->rng);
  arrput(procedure->parameters, forward.wanted);
  each (group, frame->model->schedule)
    write_group(&procedure->steps, &forward, group);
  procedure->cold = !is_hot(frame->model);
  return procedure;
}
